#pragma once

#include <glm/vec4.hpp>

#include "renderer/camera.hpp"
#include "weft/frame.hpp"

namespace renderer {

/// The block `view` of view.glsl.
struct ViewBlock {
  glm::mat4 clip_from_world;
  glm::mat4 previous_clip_from_world;  ///< Without jitter.
  glm::vec3 eye;
  float near_plane;
  glm::vec3 right;  ///< These two reach the picture's edge one metre from the eye.
  float time;
  glm::vec3 up;
  float previous_time;
  glm::vec3 forward;
  float noise_shift;  ///< From 0 to 1. It changes with each frame while TAA is there to average it.
  glm::vec2 size;
  glm::vec2 jitter;
};

/// This frame's camera, as effects need it.
struct View {
  Camera camera;
  weft::Size size;
  glm::mat4 clip_from_world;
  weft::Data block;  ///< Holds a `ViewBlock`.

  [[nodiscard]] float aspect() const { return static_cast<float>(size.width) / static_cast<float>(size.height); }
  [[nodiscard]] weft::Size half_size() const { return {(size.width + 1) / 2, (size.height + 1) / 2}; }
};

}  // namespace renderer
