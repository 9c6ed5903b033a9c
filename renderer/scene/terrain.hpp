#pragma once

#include "renderer/scene/scene.hpp"

// The land of the default scene: a clearing with a path, in wooded hills under mountains. Points are (x, z).

namespace renderer::terrain {

float height(glm::vec2 at);

/// The point of the ground above or below `at`.
inline glm::vec3 ground(glm::vec2 at) { return {at.x, height(at), at.y}; }

/// The x of the path's middle.
float path(float z);

/// Adds the ground and its grass.
void add(Scene& scene, std::uint32_t bumps);

}  // namespace renderer::terrain
