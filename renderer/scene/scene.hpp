#pragma once

#include <array>
#include <cstdint>
#include <glm/vec4.hpp>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "renderer/camera.hpp"
#include "weft/binding.hpp"

// A scene as plain data on the CPU. Colours are linear, except in pictures that say otherwise.

namespace renderer {

inline constexpr float endless = std::numeric_limits<float>::max();

struct Vertex {
  glm::vec3 position{0};
  glm::vec3 normal{0};   ///< With zero, triangles are flat.
  glm::vec4 tangent{0};  ///< With zero, it follows from the texture coordinates. `w` is the bitangent's sign.
  glm::vec4 uv{0};       ///< Two sets of texture coordinates.
  glm::vec4 color{1};
};

/// Triangles that run counter-clockwise when seen from the front.
struct Mesh {
  std::vector<Vertex> vertices{};
  std::vector<std::uint32_t> indices{};
};

/// Rows of 8-bit RGBA texels, from the top.
struct Picture {
  std::string name{};
  std::uint32_t width = 1;
  std::uint32_t height = 1;
  std::vector<std::uint8_t> texels{255, 255, 255, 255};
};

/// The textures that a material can have, with glTF's meanings. The first two hold sRGB colours.
enum class MapKind : std::uint8_t { base_color, emissive, metal_rough, normal, occlusion };
inline constexpr std::size_t map_kinds = 5;

/// How a material uses a picture.
struct Map {
  std::uint32_t picture = 0;  ///< An index into `Scene::pictures`.
  weft::Sampler sampler = weft::sampler::repeat;
  bool second_uv = false;
  /// The coordinates are the products of these with (u, v, 1).
  glm::vec3 u{1, 0, 0};
  glm::vec3 v{0, 1, 0};
};

enum class Alpha : std::uint8_t { opaque, mask, blend };

/// A metallic-roughness material.
struct Material {
  glm::vec4 base_color{1};
  glm::vec3 emissive{0};
  float metallic = 0;
  float roughness = 1;
  float normal_scale = 1;
  float occlusion_strength = 1;
  Alpha alpha = Alpha::opaque;
  float alpha_cutoff = 0.5F;
  bool double_sided = false;
  /// Whether reflections and glow keep their strength where a blended surface is clear, as on glass.
  bool glass = false;
  bool unlit = false;      ///< It shows its base colour, whatever the light.
  float translucency = 0;  ///< How much sunlight comes through from behind, as in a leaf.
  std::array<std::optional<Map>, map_kinds> maps{};

  std::optional<Map>& map(MapKind kind) { return maps[static_cast<std::size_t>(kind)]; }
};

/// A mesh in the world.
struct Object {
  std::uint32_t mesh = 0;
  std::uint32_t material = 0;
  glm::mat4 transform{1};
  /// It is drawn while its origin is at least as far from the eye as the first, and nearer than the second.
  glm::vec2 distances{0, endless};
};

/// A point or spot light, laid out as in lights.glsl.
struct Light {
  glm::vec3 position{0};
  float range = 1;
  glm::vec3 color{1};  ///< What a surface one metre away receives.
  float radius = 0.1F;
  /// The share that shines in a direction is the square of the product of this with (direction, 1), from 0 to 1.
  glm::vec4 cone{0, 0, 0, 1};
};

/// A picture that is projected on objects.
struct Decal {
  /// Places the box from -1 to 1. The picture lies in its xy plane, and lands on surfaces that face its +z.
  glm::mat4 transform{1};
  std::uint32_t picture = 0;
  glm::vec4 color{1};     ///< Multiplies the picture.
  glm::vec3 emissive{0};  ///< Multiplies the picture too.
};

/// A source of glowing particles, laid out as in particles.glsl. They start at rest, and the air carries them.
struct Emitter {
  glm::vec3 position{0};
  float radius = 0;       ///< Of the level disc on which they are born.
  glm::vec3 velocity{0};  ///< Of the air, in metres a second.
  float swirl = 0;        ///< The air's speed around `axis`.
  glm::vec3 color{1};     ///< What the brightest adds to the picture at its middle.
  float size = 0.02F;     ///< The radius of the largest.
  float rate = 10;        ///< Births in a second.
  float life = 1;         ///< In seconds, up to `longest_life`. Each lives for half of it or more.
  float pull = 0;         ///< The air's speed towards `axis`, for each metre from it.
  float turbulence = 0;   ///< The speed of its eddies.
  glm::vec3 axis{0};      ///< A point of the upright line that the air turns around.
  float trail = 0;        ///< A particle is drawn as long as its way in this many seconds.
};

/// Where grass grows: a square around the origin.
struct Meadow {
  float half_width = 1;
  std::uint32_t resolution = 1;
  /// Rows along x, for rising z. Each holds the ground's height, the blades' length (0 for none), how dry they are
  /// and the share that bears flowers.
  std::vector<glm::vec4> texels{glm::vec4(0)};
};

/// What lies between the eye and the surfaces. Densities are the share of light that is lost in a metre.
struct Air {
  float fog_density = 0;    ///< At a height of 0.
  float fog_height = 10;    ///< Over which it thins to 1 / e.
  float fog_radius = 1000;  ///< Of the bank of fog around the origin.
  float haze_density = 0;
  float cloud_cover = 0;  ///< From 0 to 1.
};

inline constexpr std::size_t max_lights = 128;
/// What the emitters of a scene may have alive: the sum of `rate * life + 1`.
inline constexpr std::uint32_t max_particles = 16'384;
inline constexpr float longest_life = 60;

struct Scene {
  std::vector<Mesh> meshes{};
  std::vector<Picture> pictures{};
  std::vector<Material> materials{};
  std::vector<Object> objects{};
  std::vector<Light> lights{};  ///< At most `max_lights`.
  std::vector<Decal> decals{};
  std::vector<Emitter> emitters{};
  std::optional<Meadow> meadow{};
  Air air{};
  glm::vec3 ground_color{0.2F};  ///< Tints the light that comes from below.
  float shadow_distance = 30;
  float occlusion_radius = 0.5F;
  /// Where the camera and the sun start.
  Camera camera{};
  Angles sun{40, 35};

  /// These give the index of what they add.
  std::uint32_t add(Mesh mesh) { return append(meshes, std::move(mesh)); }
  std::uint32_t add(Picture picture) { return append(pictures, std::move(picture)); }
  std::uint32_t add(const Material& material) { return append(materials, material); }

 private:
  template <class T>
  static std::uint32_t append(std::vector<T>& items, T item) {
    items.push_back(std::move(item));
    return static_cast<std::uint32_t>(items.size() - 1);
  }
};

}  // namespace renderer
