#pragma once

#include <cstdint>

#include "d3d12/api.hpp"
#include "weft/plan.hpp"

// Which flags, states and heaps Weft's resources have. Nothing here needs a device.

namespace weft::d3d12 {

using States = D3D12_RESOURCE_STATES;

inline constexpr States common_state = D3D12_RESOURCE_STATE_COMMON;

/// Depth and multisampled images can always be targets: only so can they be cleared, and Direct3D demands it.
D3D12_RESOURCE_FLAGS image_flags(const ImageShape& shape, Usage usage);
D3D12_RESOURCE_FLAGS buffer_flags(Usage usage);

/// Whether an image with these flags has metadata, which must be initialised when it gets its memory.
inline bool is_target(D3D12_RESOURCE_FLAGS flags) {
  return (flags & (D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET | D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL)) != 0;
}

/// The state in which an image is created, and which a transient is in between its lives, whatever plan ran last.
/// A target's is the one in which it can be discarded. Any other's is legal on each queue that can write it.
States resting_state(D3D12_RESOURCE_FLAGS flags);

/// The state of an image in a layout, on the graphics queue. All ways of reading in one layout are combined.
States image_state(Layout layout, D3D12_RESOURCE_FLAGS flags);

/// The state in which a buffer allows all these accesses. Shaders read storage through shader resource views.
States buffer_state(Accesses accesses, Stage stages);

/// The states that a queue's command lists can use, enter and leave.
States supported_states(Queue queue);

/// What a heap may hold. On resource heap tier 2, all transients share heaps of `anything`.
enum class HeapClass : std::uint8_t { anything, buffers, targets, other_images };

HeapClass heap_class(ResourceKind kind, D3D12_RESOURCE_FLAGS flags, std::uint32_t heap_tier);
D3D12_HEAP_FLAGS heap_flags(HeapClass heap_class);

/// Depth and stencil are subresources of their own.
inline std::uint32_t plane_count(const ImageShape& shape) { return info(shape.format).stencil ? 2 : 1; }

inline std::uint32_t subresource(const ImageShape& shape, std::uint32_t level, std::uint32_t slice,
                                 std::uint32_t plane = 0) {
  return level + (slice + plane * shape.layers) * shape.mips;
}

inline bool is_whole(Range range, const ImageShape& shape) {
  return range.mip_count == shape.mips && range.layer_count == shape.layers;
}

/// Calls `visit(mip, layer)` for all of a range whose counts are spelled out.
template <class Visit>
void for_each_in(Range range, const Visit& visit) {
  for (std::uint32_t slice = range.first_layer; slice < std::uint32_t{range.first_layer} + range.layer_count; ++slice) {
    for (std::uint32_t level = range.first_mip; level < std::uint32_t{range.first_mip} + range.mip_count; ++level) {
      visit(level, slice);
    }
  }
}

}  // namespace weft::d3d12
