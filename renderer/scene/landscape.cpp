#include "renderer/scene/landscape.hpp"

#include <glm/geometric.hpp>

#include "renderer/scene/noise.hpp"
#include "renderer/scene/pictures.hpp"
#include "renderer/scene/shapes.hpp"
#include "renderer/scene/terrain.hpp"

namespace renderer {

namespace {

using shapes::place;
using terrain::ground;

constexpr glm::vec3 up{0, 1, 0};
constexpr glm::vec3 rune_color{0.12F, 0.75F, 1};
constexpr glm::vec3 flame_color{1, 0.42F, 0.1F};
constexpr float ring_radius = 6.8F;

/// The point at an azimuth and a distance from the clearing's middle.
glm::vec2 around(float azimuth, float radius) {
  const glm::vec3 direction = Angles{azimuth, 0}.direction();
  return glm::vec2(direction.x, direction.z) * radius;
}

/// What several parts of the scene are made of.
struct Kit {
  std::uint32_t sphere;
  std::uint32_t stone;
  std::uint32_t bronze;
  std::uint32_t glass;
};

Kit add_kit(Scene& scene, std::uint32_t bumps) {
  Material stone{.base_color = {0.5F, 0.46F, 0.41F, 1}, .roughness = 0.8F};
  stone.map(MapKind::base_color) = Map{scene.add(pictures::stone())};
  stone.map(MapKind::normal) = Map{bumps};
  return {scene.add(shapes::sphere()), scene.add(stone),
          scene.add(Material{.base_color = {0.9F, 0.58F, 0.25F, 1}, .metallic = 1, .roughness = 0.3F}),
          scene.add(Material{.base_color = {0.1F, 0.4F, 0.7F, 0.45F},
                             .emissive = rune_color * 0.3F,
                             .roughness = 0.1F,
                             .alpha = Alpha::blend,
                             .glass = true})};
}

void add_stone_ring(Scene& scene, const Kit& kit) {
  const std::array uprights{scene.add(shapes::rock({0.72F, 2.3F, 0.42F}, 7, 8, 1)),
                            scene.add(shapes::rock({0.78F, 2.3F, 0.45F}, 6, 8, 2))};
  const std::uint32_t lintel = scene.add(shapes::rock({2.15F, 0.38F, 0.52F}, 8, 7, 3));
  const std::uint32_t moss = scene.add(pictures::stain());
  // Each upright's own z points at the middle of the ring.
  const auto raise = [&](std::uint32_t mesh, float azimuth, float height, float tilt) {
    const glm::vec3 foot = ground(around(azimuth, ring_radius));
    scene.objects.push_back({mesh, kit.stone, place(foot + up * (height - 2.3F), {tilt, -azimuth, tilt / 2})});
    scene.decals.push_back({.transform = place(foot + up * 0.4F, {0, 10, 0}, {1.1F, 1.2F, 1.1F}),
                            .picture = moss,
                            .color = {0.09F, 0.16F, 0.03F, 0.9F}});
  };

  std::uint32_t seed = 0;
  for (const float azimuth : {-50.0F, 27.0F, 82.0F}) {
    for (const std::uint32_t side : {0, 1}) {
      const float own = azimuth + (side == 0 ? -10.5F : 10.5F);
      raise(uprights[side], own, 4.1F, 0);
      scene.decals.push_back(
          {.transform = place(ground(around(own, ring_radius - 0.4F)) + up * 2.4F, {0, -own, 0}, {0.24F, 1.2F, 0.4F}),
           .picture = scene.add(pictures::rune_column(++seed)),
           .color = {rune_color, 1},
           .emissive = rune_color * 4.5F});
    }
    const glm::vec3 top = ground(around(azimuth, ring_radius - 0.1F)) + up * 4.33F;
    scene.objects.push_back({lintel, kit.stone, place(top, {0, -azimuth, 0})});
  }

  // Towards the camera the ring has fallen into ruin.
  raise(uprights[1], -92, 3.5F, -5);
  raise(uprights[0], 122, 1.7F, 9);
  raise(uprights[0], -120, 2.1F, -8);
  scene.objects.push_back({lintel, kit.stone, place(ground(around(-148, 7.0F)) + up * 0.25F, {14, -48, 5})});
}

void add_rocks(Scene& scene, const Kit& kit) {
  Random random(5);
  const std::uint32_t flagstone = scene.add(shapes::rock({0.46F, 0.14F, 0.46F}, 7, 3, 4));
  for (int row = 1; row <= 4; ++row) {
    const int count = 6 * row + 1;
    for (int i = 0; i < count; ++i) {
      const float azimuth =
          360.0F * static_cast<float>(i) / static_cast<float>(count) + 23.0F * static_cast<float>(row);
      const glm::vec3 at = ground(around(azimuth, 0.93F * static_cast<float>(row))) - up * random(0.04F, 0.08F);
      scene.objects.push_back({flagstone, kit.stone, place(at, {random(-2, 2), -azimuth, random(-2, 2)})});
    }
  }

  const std::uint32_t boulder = scene.add(shapes::rock({1, 0.65F, 0.8F}, 2.8F, 5, 5));
  const std::uint32_t pebble = scene.add(shapes::rock({1, 0.55F, 0.75F}, 2.5F, 2, 6));
  const auto drop = [&](std::uint32_t mesh, glm::vec2 at, float size) {
    const glm::vec3 degrees{random(-15, 15), random(0, 360), random(-15, 15)};
    scene.objects.push_back({mesh, kit.stone, place(ground(at) + up * size * 0.2F, degrees, glm::vec3(size))});
  };
  drop(boulder, {4.9F, 9.4F}, 0.7F);
  drop(boulder, {-2.2F, 9.2F}, 0.45F);
  for (int i = 0; i < 24; ++i) {
    const glm::vec2 polar{random(-140, 130), random(10, 40)};
    drop(boulder, around(polar.x, polar.y), random(0.35F, 1.2F));
  }
  for (int i = 0; i < 110; ++i) {
    const float z = random(4, 26);
    const float x = terrain::path(z) + random(-0.9F, 0.9F);
    drop(pebble, {x, z}, 0.025F + 0.1F * std::pow(random(0, 1), 4.0F));
  }
}

void add_altar(Scene& scene, const Kit& kit) {
  constexpr glm::vec3 heart{0, 2.05F, 0};
  const std::uint32_t ring = scene.add(shapes::ring(0.04F));
  scene.objects.insert(
      scene.objects.end(),
      {{scene.add(shapes::rock({0.5F, 0.55F, 0.5F}, 5, 7, 7)), kit.stone, place(up * 0.4F)},
       {scene.add(shapes::rock({0.8F, 0.14F, 0.8F}, 4, 4, 8)), kit.stone, place(up * 0.95F)},
       {ring, kit.bronze, place(heart, {90, 32, 0}, glm::vec3(0.98F))},
       {ring, kit.bronze, place(heart, {18, 0, 24}, glm::vec3(0.9F))},
       {ring, kit.bronze, place(heart, {62, -48, 0}, glm::vec3(0.8F))},
       {kit.sphere, scene.add(Material{.emissive = rune_color * 36.0F}), place(heart, {0, 0, 0}, glm::vec3(0.17F))},
       {kit.sphere, kit.glass, place(heart, {0, 0, 0}, glm::vec3(0.56F))}});
  scene.lights.push_back({heart, 9, rune_color * 9.0F, 0.3F});
  scene.decals.push_back({.transform = place({0, 0, 0}, {-90, 0, 0}, {3.9F, 3.9F, 0.3F}),
                          .picture = scene.add(pictures::rune_circle()),
                          .color = {rune_color, 1},
                          .emissive = rune_color * 2.5F});
}

void add_sparks(Scene& scene) {
  // Three ribbons of sparks wind up from the circle's rim and around the orb, each in a veil of light.
  for (const float azimuth : {0.0F, 120.0F, 240.0F}) {
    Emitter ribbon{.position = ground(around(azimuth, 3.6F)) + up * 0.1F,
                   .radius = 0.25F,
                   .velocity = up * 0.85F,
                   .swirl = 2.6F,
                   .color = rune_color * 16.0F,
                   .size = 0.013F,
                   .rate = 130,
                   .life = 9,
                   .pull = 0.72F,
                   .turbulence = 0.3F,
                   .trail = 0.015F};
    scene.emitters.push_back(ribbon);
    ribbon.color = glm::vec3(0.0F, 0.42F, 1) * 0.17F;
    ribbon.size = 0.24F;
    ribbon.rate = 45;
    ribbon.trail = 0.15F;
    scene.emitters.push_back(ribbon);
  }
  // Stray motes rise out of a glow that lies on the stones.
  scene.emitters.push_back({.position = up * 0.1F,
                            .radius = 3.7F,
                            .velocity = up * 0.4F,
                            .swirl = 0.4F,
                            .color = rune_color * 10.0F,
                            .size = 0.016F,
                            .rate = 35,
                            .life = 5,
                            .turbulence = 0.4F});
  scene.emitters.push_back({.position = up * 0.2F,
                            .radius = 3.2F,
                            .velocity = up * 0.06F,
                            .swirl = 0.4F,
                            .color = rune_color * 0.09F,
                            .size = 0.9F,
                            .rate = 12,
                            .life = 6,
                            .turbulence = 0.15F});
}

void add_lanterns(Scene& scene, const Kit& kit) {
  const std::uint32_t pillar = scene.add(shapes::rock({0.15F, 0.45F, 0.15F}, 6, 5, 9));
  const std::uint32_t box = scene.add(shapes::box(glm::vec3(1)));
  const std::uint32_t iron =
      scene.add(Material{.base_color = {0.1F, 0.08F, 0.07F, 1}, .metallic = 1, .roughness = 0.5F});
  const std::uint32_t flame = scene.add(Material{.emissive = flame_color * 50.0F});
  const std::uint32_t pane = scene.add(Material{
      .base_color = {1, 0.6F, 0.25F, 0.3F}, .emissive = flame_color * 3.0F, .roughness = 0.2F, .alpha = Alpha::blend});
  for (const glm::vec2 beside :
       {glm::vec2(-1.25F, 5.6F), {1.3F, 6.4F}, {-1.2F, 9.2F}, {1.5F, 10.6F}, {-1.2F, 19}, {1.2F, 24}}) {
    const glm::vec3 foot = ground({terrain::path(beside.y) + beside.x, beside.y});
    const glm::mat4 lantern = place(foot + up * 0.9F, {0, beside.y * 47, 0});
    const auto part = [&](std::uint32_t mesh, std::uint32_t material, glm::vec3 at, glm::vec3 scale) {
      scene.objects.push_back({mesh, material, lantern * place(at, {0, 0, 0}, scale)});
    };
    part(pillar, kit.stone, up * -0.58F, {1, 1, 1});
    part(box, iron, up * -0.125F, {0.105F, 0.02F, 0.105F});
    part(box, iron, up * 0.125F, {0.125F, 0.012F, 0.125F});
    part(kit.sphere, iron, up * 0.135F, {0.095F, 0.06F, 0.095F});
    for (const glm::vec3 corner : {glm::vec3(1, 0, 1), {1, 0, -1}, {-1, 0, 1}, {-1, 0, -1}}) {
      part(box, iron, corner * 0.085F, {0.009F, 0.12F, 0.009F});
    }
    part(kit.sphere, flame, up * -0.02F, {0.025F, 0.045F, 0.025F});
    part(box, pane, {0, 0, 0}, {0.083F, 0.115F, 0.083F});
    scene.lights.push_back({lantern[3], 4, flame_color * 3.5F, 0.2F});
    scene.emitters.push_back({.position = lantern[3],
                              .radius = 0.08F,
                              .velocity = {0.12F, 0.45F, 0.07F},
                              .color = flame_color * 30.0F,
                              .size = 0.007F,
                              .rate = 6,
                              .life = 3,
                              .turbulence = 0.5F,
                              .trail = 0.05F});
  }
}

void add_fireflies(Scene& scene) {
  for (const glm::vec2 at : {glm::vec2(-7, 4), {-3.5F, 8}, {6, 5}}) {
    scene.emitters.push_back({.position = ground(at) + up * 0.6F,
                              .radius = 3.5F,
                              .color = {10, 11, 1.5F},
                              .size = 0.016F,
                              .rate = 6,
                              .life = 8,
                              .turbulence = 0.35F});
  }
}

void add_forest(Scene& scene) {
  const std::uint32_t needles = scene.add(Material{.roughness = 0.9F, .double_sided = true, .translucency = 0.3F});
  const std::array fine{scene.add(shapes::spruce(1, 26, 7)), scene.add(shapes::spruce(2, 22, 7))};
  const std::uint32_t medium = scene.add(shapes::spruce(4, 14, 2));
  const std::uint32_t coarse = scene.add(shapes::spruce(3, 4, 1));
  Random random(11);
  const auto plant = [&](glm::vec2 at, float height) {
    const glm::mat4 transform = place(ground(at), {random(-2, 2), random(0, 360), 0}, glm::vec3(height));
    scene.objects.push_back({fine[random(0, 1) < 0.5F ? 0 : 1], needles, transform, {0, 80}});
    scene.objects.push_back({medium, needles, transform, {80, 220}});
    scene.objects.push_back({coarse, needles, transform, {220, endless}});
  };

  // These stand between the clearing and the sun, with gaps for its shafts: azimuth, distance and height.
  for (const glm::vec3 tree : {glm::vec3(-82, 16, 17),
                               {-68, 21, 21},
                               {-60, 17, 12},
                               {-53, 30, 22},
                               {-49, 22, 18},
                               {-47, 42, 23},
                               {-37, 29, 19},
                               {-27, 47, 15},
                               {-24, 36, 11},
                               {-19, 56, 15},
                               {-62, 40, 22},
                               {-40, 64, 18},
                               {-52, 58, 24},
                               {-30, 75, 17},
                               {58, 22, 17},
                               {72, 18, 18},
                               {44, 33, 13},
                               {55, 38, 19},
                               {33, 52, 14}}) {
    plant(around(tree.x, tree.y), tree.z);
  }
  // The rest leave the view to the mountains open.
  for (int i = 0; i < 3600; ++i) {
    const glm::vec3 tree{random(-180, 180), 28 + 520 * std::pow(random(0, 1), 1.15F), random(10, 21)};
    const glm::vec2 at = around(tree.x, tree.y);
    if ((std::abs(tree.x + 5) > 66 || tree.y > 125) && (tree.y < 170 || noise(at * 0.011F, 2) > -0.15F)) {
      plant(at, tree.z);
    }
  }
}

}  // namespace

Scene landscape() {
  Scene scene{.air = {.fog_density = 0.0042F,
                      .fog_height = 24,
                      .fog_radius = 25,
                      .haze_density = 0.00055F,
                      .cloud_cover = 0.57F},
              .ground_color = {0.14F, 0.17F, 0.06F},
              .shadow_distance = 130,
              .occlusion_radius = 1,
              .camera = {.target = {-0.3F, 3.0F, 0}, .distance = 15.8F, .angles = {-10, 2.5F}, .field_of_view = 46},
              .sun = {-30, 17}};
  const std::uint32_t bumps = scene.add(pictures::bumps());
  const Kit kit = add_kit(scene, bumps);
  terrain::add(scene, bumps);
  add_stone_ring(scene, kit);
  add_rocks(scene, kit);
  add_altar(scene, kit);
  add_sparks(scene);
  add_lanterns(scene, kit);
  add_fireflies(scene);
  add_forest(scene);
  return scene;
}

}  // namespace renderer
