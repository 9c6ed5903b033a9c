#pragma once

#include <functional>

#include "renderer/scene/scene.hpp"

// Meshes that are made by formulas, around the origin.

namespace renderer::shapes {

/// Adds a sheet of quads to `mesh`, with smooth normals. `at` gives the vertex for coordinates from 0 to 1, and is
/// also asked a step beyond them. Seen from the front, x runs to the right and y up.
void add_sheet(Mesh& mesh, glm::uvec2 quads, const std::function<Vertex(glm::vec2)>& at);

/// A box with flat faces.
Mesh box(glm::vec3 half_size);

/// A sphere of radius 1.
Mesh sphere();

/// A ring of radius 1 around the y axis.
Mesh ring(float thickness);

/// A weathered block. With a `squareness` of 2 it is round, and with 10 nearly a box.
Mesh rock(glm::vec3 half_size, float squareness, std::uint32_t detail, float seed);

/// A spruce of height 1 that stands on the origin. Its material must be double-sided.
Mesh spruce(std::uint32_t seed, int whorls, int twigs);

/// Scales, then turns by degrees about x, z and y, then moves.
glm::mat4 place(glm::vec3 position, glm::vec3 degrees = glm::vec3(0), glm::vec3 scale = glm::vec3(1));

}  // namespace renderer::shapes
