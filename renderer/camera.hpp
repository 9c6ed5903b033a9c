#pragma once

#include <glm/mat4x4.hpp>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>

namespace renderer {

/// A direction, in degrees. The world has y up, and is measured in metres.
struct Angles {
  float azimuth = 0;    ///< 0 is along -z, and 90 along +x.
  float elevation = 0;  ///< Above the horizon.

  [[nodiscard]] glm::vec3 direction() const;
  friend bool operator==(const Angles&, const Angles&) = default;
};

/// A perspective camera that looks at a point. It has no far plane, and its depth is reversed.
struct Camera {
  glm::vec3 target{0};
  float distance = 5;
  Angles angles{};           ///< Where it looks.
  float field_of_view = 42;  ///< In degrees, across the picture's shorter side.
  float near_plane = 0.05F;

  [[nodiscard]] glm::vec3 forward() const { return angles.direction(); }
  [[nodiscard]] glm::vec3 right() const;
  [[nodiscard]] glm::vec3 up() const;
  [[nodiscard]] glm::vec3 eye() const { return target - forward() * distance; }
  /// Half the picture's width and height, one metre from the eye.
  [[nodiscard]] glm::vec2 half_extent(float aspect) const;
  /// `jitter` moves the picture, in clip space.
  [[nodiscard]] glm::mat4 clip_from_world(float aspect, glm::vec2 jitter = {0, 0}) const;

  /// Puts the eye at `from` and the target at `to`.
  void aim(glm::vec3 from, glm::vec3 to);
  /// Turns around the target.
  void orbit(Angles by);
  /// Turns around the eye.
  void look(Angles by);
  /// Moves to the right, up and forward.
  void fly(glm::vec3 by);
};

}  // namespace renderer
