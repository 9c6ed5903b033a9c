#include "renderer/scene/shapes.hpp"

#include <glm/ext/matrix_transform.hpp>

#include "renderer/scene/noise.hpp"

namespace renderer::shapes {

namespace {

constexpr glm::vec3 up{0, 1, 0};

/// Calls `visit` with each of a cube's faces, as its right, up and outward axes.
template <class Visit>
void for_each_face(const Visit& visit) {
  const glm::mat3 axes(1);
  for (int axis = 0; axis < 3; ++axis) {
    for (const float side : {-1.0F, 1.0F}) {
      visit(glm::mat3(axes[(axis + 1) % 3] * side, axes[(axis + 2) % 3], axes[axis] * side));
    }
  }
}

void add_triangle(Mesh& mesh, const std::array<Vertex, 3>& corners) {
  for (const Vertex& corner : corners) {
    mesh.indices.push_back(static_cast<std::uint32_t>(mesh.vertices.size()));
    mesh.vertices.push_back(corner);
  }
}

/// A branch sags and rises again at its tip, and its twigs hang down on both sides.
void add_branch(Mesh& mesh, Random& random, float height, float length, int twigs) {
  const glm::vec3 out = Angles{random(0, 360), 0}.direction();
  const float sag = random(0.45F, 0.8F) - 0.9F * height * height;
  const glm::vec3 color = glm::mix(glm::vec3(0.022F, 0.055F, 0.018F), {0.06F, 0.1F, 0.022F}, random(0, 1));
  const auto spine = [&](float t) { return up * height + (out * t + up * t * (0.32F * t - sag)) * length; };
  const auto point = [&](glm::vec3 position, float t) {
    return Vertex{.position = position, .color = {color * (0.4F + t), 1}};
  };
  const float step = 1 / static_cast<float>(twigs);
  for (int twig = 0; twig < twigs; ++twig) {
    const float t = static_cast<float>(twig) * step;
    for (const float side : {-1.0F, 1.0F}) {
      const float reach = length * (1 - 0.7F * t) * random(0.22F, 0.42F);
      const glm::vec3 aside = glm::cross(out, up) * side - up * random(0.2F, 1.3F);
      const glm::vec3 tip = spine(t + 0.5F * step + 0.15F) + aside * reach;
      add_triangle(mesh, {point(spine(t), t), point(spine(t + 1.15F * step), t + step), point(tip, t + 0.5F)});
    }
  }
}

}  // namespace

void add_sheet(Mesh& mesh, glm::uvec2 quads, const std::function<Vertex(glm::vec2)>& at) {
  // The border gives the vertices at the edge the normals that a neighbouring sheet has there.
  const std::uint32_t stride = quads.x + 3;
  std::vector<Vertex> bordered(std::size_t{stride} * (quads.y + 3));
  for (std::uint32_t i = 0; i < bordered.size(); ++i) {
    bordered[i] = at((glm::vec2(i % stride, i / stride) - 1.0F) / glm::vec2(quads));
  }
  for (std::uint32_t y = 0; y <= quads.y; ++y) {
    for (std::uint32_t x = 0; x <= quads.x; ++x) {
      const std::uint32_t from = (y + 1) * stride + x + 1;
      const glm::vec3 normal = glm::cross(bordered[from + 1].position - bordered[from - 1].position,
                                          bordered[from + stride].position - bordered[from - stride].position);
      const auto here = static_cast<std::uint32_t>(mesh.vertices.size());
      const std::uint32_t above = here + quads.x + 1;
      mesh.vertices.emplace_back(bordered[from]).normal = glm::length(normal) > 1e-9F ? glm::normalize(normal) : up;
      if (x < quads.x && y < quads.y) {
        mesh.indices.insert(mesh.indices.end(), {here, here + 1, above + 1, here, above + 1, above});
      }
    }
  }
}

Mesh box(glm::vec3 half_size) {
  Mesh mesh;
  for_each_face([&](const glm::mat3& face) {
    add_sheet(mesh, {1, 1}, [&](glm::vec2 at) {
      return Vertex{.position = face * glm::vec3(at * 2.0F - 1.0F, 1) * half_size, .uv = {at, 0, 0}};
    });
  });
  return mesh;
}

Mesh sphere() {
  Mesh mesh;
  for_each_face([&](const glm::mat3& face) {
    add_sheet(mesh, {8, 8},
              [&](glm::vec2 at) { return Vertex{glm::normalize(face * glm::vec3(at * 2.0F - 1.0F, 1))}; });
  });
  for (Vertex& vertex : mesh.vertices) {
    vertex.normal = vertex.position;
  }
  return mesh;
}

Mesh ring(float thickness) {
  Mesh mesh;
  add_sheet(mesh, {64, 8}, [&](glm::vec2 at) {
    const float azimuth = -360 * at.x;
    return Vertex{Angles{azimuth, 0}.direction() + Angles{azimuth, 360 * at.y}.direction() * thickness};
  });
  return mesh;
}

Mesh rock(glm::vec3 half_size, float squareness, std::uint32_t detail, float seed) {
  const float thinnest = std::min({half_size.x, half_size.y, half_size.z});
  Mesh mesh;
  for_each_face([&](const glm::mat3& face) {
    const glm::vec2 extent = glm::abs(half_size * face);
    const glm::uvec2 quads = glm::ceil(glm::sqrt(extent / thinnest) * static_cast<float>(detail));
    add_sheet(mesh, quads, [&](glm::vec2 at) {
      const glm::vec3 on_cube = face * glm::vec3(at * 2.0F - 1.0F, 1);
      const glm::vec3 powers = glm::pow(glm::abs(on_cube), glm::vec3(squareness));
      const glm::vec3 smooth = on_cube / std::pow(powers.x + powers.y + powers.z, 1 / squareness) * half_size;
      const glm::vec3 grain = smooth / thinnest + seed * 17;
      const float dent = 0.3F * noise(grain * 0.3F) + 0.16F * (0.2F - std::abs(noise(grain * 0.7F, 3)));
      const float shade = 1 + 0.45F * noise(grain * glm::vec3(1.3F, 0.3F, 1.3F), 3) + dent;
      return Vertex{.position = smooth + glm::normalize(on_cube) * dent * thinnest,
                    .uv = {at * extent + seed * 0.37F, 0, 0},
                    .color = {glm::vec3(shade), 1}};
    });
  });
  return mesh;
}

Mesh spruce(std::uint32_t seed, int whorls, int twigs) {
  Mesh mesh;
  add_sheet(mesh, {std::min(2 + twigs, 7), 1}, [](glm::vec2 at) {
    return Vertex{
        .position = Angles{-360 * at.x, 0}.direction() * (0.017F - 0.016F * at.y) + up * (1.05F * at.y - 0.05F),
        .color = {0.07F, 0.045F, 0.03F, 1}};
  });
  Random random(seed);
  const int branches = 6 * whorls;
  for (int branch = 0; branch < branches; ++branch) {
    const float rise = static_cast<float>(branch) / static_cast<float>(branches);
    const float length = (0.015F + 0.19F * (1 - rise)) * random(0.65F, 1.1F);
    add_branch(mesh, random, 0.2F + 0.79F * rise, length, twigs);
  }
  return mesh;
}

glm::mat4 place(glm::vec3 position, glm::vec3 degrees, glm::vec3 scale) {
  glm::mat4 transform = glm::translate(glm::mat4(1), position);
  for (const int axis : {1, 2, 0}) {
    transform = glm::rotate(transform, glm::radians(degrees[axis]), glm::mat3(1)[axis]);
  }
  return glm::scale(transform, scale);
}

}  // namespace renderer::shapes
