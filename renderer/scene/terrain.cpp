#include "renderer/scene/terrain.hpp"

#include <glm/geometric.hpp>

#include "renderer/scene/noise.hpp"
#include "renderer/scene/pictures.hpp"
#include "renderer/scene/shapes.hpp"

namespace renderer::terrain {

namespace {

using glm::smoothstep;

/// 1 where feet have worn the grass away.
float bare(glm::vec2 at) {
  const float from_path = at.y > 0 ? std::abs(at.x - path(at.y)) - 0.6F : endless;
  const float outside = std::min(from_path, glm::length(at) - 4.2F);
  return outside > 2 ? 0 : 1 - smoothstep(0.0F, 0.55F, outside + 0.35F * noise(at * 1.1F, 2));
}

float dryness(glm::vec2 at) { return smoothstep(-0.25F, 0.6F, noise(at * 0.13F + 5.0F, 3)); }

glm::vec3 color(glm::vec3 position) {
  const glm::vec2 at{position.x, position.z};
  const float radius = glm::length(at);
  // Under the grass the ground is dark. Farther out, it takes over the grass's colour.
  const glm::vec3 grass =
      glm::mix(glm::vec3(0.09F, 0.17F, 0.03F), {0.24F, 0.23F, 0.06F}, dryness(at / (1 + radius / 200)));
  glm::vec3 result = grass * glm::mix(0.55F, 1.0F, smoothstep(25.0F, 70.0F, radius));
  result = glm::mix(result, {0.36F, 0.26F, 0.16F}, bare(at));
  if (radius > 300) {
    const float level = position.y + 150 * noise(at * 0.006F, 3);
    result = glm::mix(result, {0.025F, 0.055F, 0.025F}, smoothstep(300.0F, 700.0F, radius));
    result = glm::mix(result, {0.2F, 0.18F, 0.17F}, smoothstep(110.0F, 220.0F, level));
    result = glm::mix(result, {1, 1, 1}, smoothstep(300.0F, 330.0F, level));
  }
  return result;
}

Meadow meadow() {
  Meadow meadow{.half_width = 48, .resolution = 320, .texels = {}};
  for (std::uint32_t i = 0; i < meadow.resolution * meadow.resolution; ++i) {
    const glm::vec2 texel(i % meadow.resolution, i / meadow.resolution);
    const glm::vec2 at = ((texel + 0.5F) / static_cast<float>(meadow.resolution) * 2.0F - 1.0F) * meadow.half_width;
    const float radius = glm::length(at);
    const float length =
        (0.46F + 0.28F * noise(at * 0.45F, 3)) * glm::mix(0.45F, 1.0F, smoothstep(5.0F, 12.0F, radius));
    meadow.texels.emplace_back(height(at), length * (1 - bare(at)) * (1 - smoothstep(40.0F, 48.0F, radius)),
                               dryness(at), 0.06F * smoothstep(0.0F, 0.5F, noise(at * 0.3F + 9.0F)));
  }
  return meadow;
}

}  // namespace

float height(glm::vec2 at) {
  const float radius = glm::length(at);
  float result = 1.25F * smoothstep(7.0F, 21.0F, at.y) + 0.9F * smoothstep(6.0F, 28.0F, radius) * noise(at * 0.06F, 3);
  if (radius > 45) {
    result += smoothstep(45.0F, 320.0F, radius) * (42 * noise(at * 0.0037F, 4) - 20);
  }
  if (radius > 600) {
    result += smoothstep(600.0F, 2800.0F, radius) * 780 * ridges(at * 0.00055F + 3.0F, 6);
  }
  return result;
}

float path(float z) { return 0.1F * z + 1.1F * std::sin(0.27F * z - 2.2F) * smoothstep(4.0F, 10.0F, z); }

void add(Scene& scene, std::uint32_t bumps) {
  Material soil{.roughness = 0.95F, .normal_scale = 0.55F};
  soil.map(MapKind::base_color) = Map{scene.add(pictures::soil())};
  soil.map(MapKind::normal) = Map{bumps};
  Material crags = soil;
  crags.normal_scale = 2;
  for (const MapKind kind : {MapKind::base_color, MapKind::normal}) {
    crags.map(kind)->u /= 500;
    crags.map(kind)->v /= 500;
  }
  const std::array materials{scene.add(soil), scene.add(crags)};

  // A disc whose quads grow with their distance from the clearing, in pieces that can be culled.
  constexpr glm::uvec2 pieces{12, 4};
  for (std::uint32_t piece = 0; piece < pieces.x * pieces.y; ++piece) {
    Mesh mesh;
    shapes::add_sheet(mesh, {40, 18 + 14 * (piece / pieces.x)}, [&](glm::vec2 within) {
      const glm::vec2 polar = (glm::vec2(piece % pieces.x, piece / pieces.x) + within) / glm::vec2(pieces);
      const glm::vec3 flat = Angles{360 * glm::fract(polar.x), 0}.direction() * 4.0F * (std::pow(1100.0F, polar.y) - 1);
      const glm::vec3 position = ground({flat.x, flat.z});
      return Vertex{.position = position, .uv = glm::vec4(flat.x, flat.z, 0, 0) / 2.5F, .color = {color(position), 1}};
    });
    scene.objects.push_back({scene.add(std::move(mesh)), materials[piece / pieces.x == pieces.y - 1 ? 1 : 0]});
  }
  scene.meadow = meadow();
}

}  // namespace renderer::terrain
