#include <algorithm>
#include <cmath>
#include <glm/packing.hpp>

#include "renderer/scene/gpu_scene.hpp"

namespace renderer {

namespace {

// These agree with grass.vert.
constexpr float patch_width = 2;
constexpr std::uint32_t blade_vertices = 7;
constexpr float blades_in_patch = 1024;
constexpr float full_distance = 4;
constexpr float last_distance = 64;

constexpr float patch_radius = patch_width * 0.71F;

/// How many of a patch's blades are left at a distance.
std::uint32_t blades_at(float distance) {
  const float share = std::pow(full_distance / std::max(distance, full_distance), 1.4F);
  return static_cast<std::uint32_t>(std::ceil(blades_in_patch * share));
}

/// A blade's vertices are three pairs up its sides, then its tip.
constexpr std::array<std::uint32_t, 15> blade_indices{0, 1, 2, 2, 1, 3, 2, 3, 4, 4, 3, 5, 4, 5, 6};

std::vector<std::uint32_t> patch_indices() {
  std::vector<std::uint32_t> indices;
  for (std::uint32_t blade = 0; blade < blades_at(0); ++blade) {
    for (const std::uint32_t corner : blade_indices) {
      indices.push_back(blade * blade_vertices + corner);
    }
  }
  return indices;
}

/// The patches on which anything grows.
std::vector<Bounds> find_patches(const Meadow& meadow) {
  const auto across = static_cast<std::uint32_t>(2 * meadow.half_width / patch_width);
  std::vector<Bounds> patches;
  for (std::uint32_t patch = 0; patch < across * across; ++patch) {
    const glm::uvec2 cell{patch % across, patch / across};
    const glm::uvec2 first = cell * meadow.resolution / across;
    const glm::uvec2 last = glm::min((cell + 1U) * meadow.resolution / across, meadow.resolution - 1);
    float low = endless;
    float high = -endless;
    float longest = 0;
    for (std::uint32_t z = first.y; z <= last.y; ++z) {
      for (std::uint32_t x = first.x; x <= last.x; ++x) {
        const glm::vec4& texel = meadow.texels[z * meadow.resolution + x];
        low = std::min(low, texel.x);
        high = std::max(high, texel.x);
        longest = std::max(longest, texel.y);
      }
    }
    if (longest > 0) {
      const glm::vec2 middle = (glm::vec2(cell) + 0.5F) * patch_width - meadow.half_width;
      const glm::vec3 center{middle.x, (low + high) / 2, middle.y};
      patches.push_back({center, patch_radius + (high - low) / 2 + 1.5F * longest, center});
    }
  }
  return patches;
}

}  // namespace

GpuGrass GpuGrass::upload(const weft::Gpu& gpu, const Meadow& meadow) {
  // A level holds the blades that the nearest corner of its nearest patch needs, so nothing pops between levels.
  static constexpr std::array<float, 9> distances{0, 7, 9.5F, 13, 17, 23, 32, 45, last_distance};
  const std::vector<Bounds> patches = find_patches(meadow);
  std::vector<Batch> batches;
  std::vector<Bounds> bounds;
  for (std::size_t level = 0; level + 1 < distances.size() && !patches.empty(); ++level) {
    const std::uint32_t blades = blades_at(distances[level] - patch_radius);
    batches.push_back({.count = blades * static_cast<std::uint32_t>(blade_indices.size()),
                       .instances = static_cast<std::uint32_t>(patches.size()),
                       .first_instance = static_cast<std::uint32_t>(bounds.size())});
    for (const Bounds& patch : patches) {
      bounds.emplace_back(patch).distances = {distances[level], distances[level + 1]};
    }
  }

  std::vector<glm::uvec2> halves;
  halves.reserve(meadow.texels.size());
  for (const glm::vec4& texel : meadow.texels) {
    halves.emplace_back(glm::packHalf2x16({texel.x, texel.y}), glm::packHalf2x16({texel.z, texel.w}));
  }
  const weft::ImageDesc desc{.format = weft::Format::rgba16_float, .size = {meadow.resolution, meadow.resolution}};
  return {gpu.texture("meadow", desc, halves), meadow.half_width, gpu.static_buffer("grass indices", patch_indices()),
          BatchList::upload(gpu, std::move(batches), bounds)};
}

}  // namespace renderer
