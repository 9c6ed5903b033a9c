#pragma once

#include <vector>

#include "renderer/scene/scene.hpp"
#include "weft/gpu.hpp"

namespace renderer {

/// What is culled, as in cull.comp.
struct Bounds {
  glm::vec3 center;
  float radius;
  glm::vec3 origin;  ///< What `distances` are measured to.
  float unused = 0;
  glm::vec2 distances;
  glm::vec2 padding{0};
};

/// Instances that one indirect draw shows, as in cull.comp. `first_instance` is an index into their `Bounds`.
using Batch = weft::IndirectIndexedDraw;

/// Batches, ready for `Culling`.
struct BatchList {
  std::vector<Batch> batches;
  weft::StaticBuffer batch_buffer;
  weft::StaticBuffer bounds_buffer;

  static BatchList upload(const weft::Gpu& gpu, std::vector<Batch> batches, const std::vector<Bounds>& bounds);
};

/// The pipeline that a material needs, in the order of drawing.
enum class Technique : std::uint8_t { one_sided, two_sided, masked, blended };
inline constexpr std::size_t techniques = 4;

/// The block `material` of material.glsl.
struct MaterialBlock {
  glm::vec4 base_color;
  glm::vec3 emissive;
  float metallic;
  float roughness;
  float normal_scale;
  float occlusion_strength;
  float alpha_cutoff;
  float translucency;
  std::uint32_t double_sided;
  std::uint32_t flags;                       ///< 1 for `Material::glass`, and 2 for `Material::unlit`.
  std::uint32_t maps;                        ///< A bit for each `MapKind` that it has.
  std::array<glm::vec4, 2 * map_kinds> uvs;  ///< `Map::u`, with `second_uv` after it, and `Map::v`.
};

struct GpuMaterial {
  Technique technique;
  MaterialBlock block;
  std::array<weft::Texture, map_kinds> textures;
  std::array<weft::Sampler, map_kinds> samplers;
};

/// Every object of a scene.
struct GpuObjects {
  /// What the CPU needs to know of a batch. Each blended object has a batch of its own, so that they can be sorted.
  struct Info {
    std::uint32_t material;
    glm::vec3 center;  ///< Of its first instance.
  };

  weft::StaticBuffer vertices;
  weft::StaticBuffer indices;
  weft::StaticBuffer transforms;
  std::vector<GpuMaterial> materials;
  BatchList list;  ///< Sorted by technique.
  std::vector<Info> infos;
};

/// A meadow, as square patches that each come in several levels of detail.
struct GpuGrass {
  weft::Texture meadow;
  float half_width = 1;
  weft::StaticBuffer indices;
  BatchList list;  ///< A batch for each level.

  static GpuGrass upload(const weft::Gpu& gpu, const Meadow& meadow);
};

struct GpuDecal {
  Decal decal;
  weft::Texture texture;
};

struct GpuEmitters {
  std::vector<Emitter> all;
  weft::StaticBuffer buffer;
};

/// A scene on the device. Nothing in it changes, so no pass needs to declare any of it.
struct GpuScene {
  GpuObjects objects;
  GpuGrass grass;
  weft::StaticBuffer lights;
  std::uint32_t light_count = 0;
  std::vector<GpuDecal> decals;
  GpuEmitters emitters;
  Air air;
  glm::vec3 ground_color;
  float shadow_distance;
  float occlusion_radius;

  /// Fails if the device cannot hold the scene.
  static weft::Result<GpuScene> upload(const weft::Gpu& gpu, const Scene& scene);
};

}  // namespace renderer
