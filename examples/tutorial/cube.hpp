#pragma once

#include <cstdint>
#include <glm/geometric.hpp>
#include <glm/mat3x3.hpp>
#include <vector>

namespace example {

struct Vertex {
  glm::vec3 position;
  glm::vec3 normal;
};

struct Mesh {
  std::vector<Vertex> vertices;
  std::vector<std::uint32_t> indices;
};

/// A cube of side 1 around the origin: 36 indices, counter-clockwise from outside.
inline Mesh make_cube() {
  Mesh cube;
  const glm::mat3 axes(1);
  for (int face = 0; face < 6; ++face) {
    const glm::vec3 normal = axes[face % 3] * (face < 3 ? 1.0F : -1.0F);
    const glm::vec3 right = axes[(face + 1) % 3];
    const glm::vec3 up = glm::cross(normal, right);
    for (const std::uint32_t corner : {0, 1, 2, 0, 2, 3}) {
      cube.indices.push_back(4 * face + corner);
    }
    for (const glm::vec3 corner : {-right - up, right - up, right + up, up - right}) {
      cube.vertices.push_back({0.5F * (normal + corner), normal});
    }
  }
  return cube;
}

}  // namespace example
