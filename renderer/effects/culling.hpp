#pragma once

#include <algorithm>

#include "renderer/scene/gpu_scene.hpp"
#include "renderer/shaders.hpp"

namespace renderer {

/// What is left of a `BatchList` in one frustum.
struct Visible {
  weft::Buffer draws;      ///< An `IndirectIndexedDraw` for each batch.
  weft::Buffer instances;  ///< From each batch's `first_instance` on, the numbers of those that are drawn.

  [[nodiscard]] weft::BufferRef draw(std::size_t batch) const {
    return {draws, batch * sizeof(weft::IndirectIndexedDraw)};
  }
};

/// Frustum culling and levels of detail on the GPU, for indirect draws.
class Culling {
 public:
  explicit Culling(const weft::Gpu& gpu) : kernel_(gpu.kernel(shader("cull.comp"))) {}

  /// Keeps what lies in the frustum, at the level of detail for its distance from `eye`.
  Visible cull(weft::Frame& frame, weft::Name name, const BatchList& list, const glm::mat4& clip_from_world,
               glm::vec3 eye) const {
    const auto batches = static_cast<std::uint32_t>(list.batches.size());
    const std::uint64_t instances = list.bounds_buffer.bytes() / sizeof(Bounds);
    Visible visible{frame.buffer("draws", list.batch_buffer.bytes()),
                    frame.buffer("instances", instances * sizeof(std::uint32_t))};
    frame.dispatch(name, kernel_,
                   {{"clip_from_world", clip_from_world},
                    {"eye", eye},
                    {"batch_count", batches},
                    {"batches", list.batch_buffer},
                    {"bounds", list.bounds_buffer},
                    {"draws", weft::overwrite(visible.draws)},
                    {"instances", weft::overwrite(visible.instances)}},
                   weft::groups(std::clamp(batches, 1U, groups_in_row), batches / groups_in_row + 1));
    return visible;
  }

 private:
  static constexpr std::uint32_t groups_in_row = 65'535;  ///< As in cull.comp.

  weft::Kernel kernel_;
};

}  // namespace renderer
