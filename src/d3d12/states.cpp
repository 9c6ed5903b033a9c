#include "d3d12/states.hpp"

#include <array>

#include "base/numbers.hpp"

namespace weft::d3d12 {
namespace {

constexpr States in_pixel_shaders = D3D12_RESOURCE_STATE_PIXEL_SHADER_RESOURCE;
constexpr States in_other_shaders = D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE;

States when(bool condition, States states) { return condition ? states : common_state; }

}  // namespace

D3D12_RESOURCE_FLAGS image_flags(const ImageShape& shape, Usage usage) {
  if (info(shape.format).depth) {
    return D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL;
  }
  const bool target = any(usage, Usage::color) || shape.samples > 1;
  return buffer_flags(usage) | (target ? D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET : D3D12_RESOURCE_FLAG_NONE);
}

D3D12_RESOURCE_FLAGS buffer_flags(Usage usage) {
  return any(usage, Usage::storage) ? D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS : D3D12_RESOURCE_FLAG_NONE;
}

States resting_state(D3D12_RESOURCE_FLAGS flags) {
  if ((flags & D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL) != 0) {
    return D3D12_RESOURCE_STATE_DEPTH_WRITE;
  }
  if ((flags & D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET) != 0) {
    return D3D12_RESOURCE_STATE_RENDER_TARGET;
  }
  // Most storage images end up sampled, and the way from there to the common state is a costly one.
  return when((flags & D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS) != 0, in_other_shaders);
}

States image_state(Layout layout, D3D12_RESOURCE_FLAGS flags) {
  switch (layout) {
    case Layout::undefined: return resting_state(flags);
    case Layout::read_only:
      return when((flags & D3D12_RESOURCE_FLAG_DENY_SHADER_RESOURCE) == 0, in_pixel_shaders | in_other_shaders) |
             when((flags & D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL) != 0, D3D12_RESOURCE_STATE_DEPTH_READ);
    case Layout::storage: return D3D12_RESOURCE_STATE_UNORDERED_ACCESS;
    case Layout::color: return D3D12_RESOURCE_STATE_RENDER_TARGET;
    case Layout::depth: return D3D12_RESOURCE_STATE_DEPTH_WRITE;
    case Layout::copy_src: return D3D12_RESOURCE_STATE_COPY_SOURCE;
    case Layout::copy_dst: return D3D12_RESOURCE_STATE_COPY_DEST;
    case Layout::present: break;
  }
  return common_state;
}

States buffer_state(Accesses accesses, Stage stages) {
  if (any(accesses, bit(Access::copy_dst) | bit(Access::copy_dst_part))) {
    return D3D12_RESOURCE_STATE_COPY_DEST;
  }
  if (any(accesses, write_accesses)) {
    return D3D12_RESOURCE_STATE_UNORDERED_ACCESS;
  }
  const bool stored = any(accesses, bit(Access::storage_read));
  // A kernel of the executor's may read indirect arguments first.
  return when(any(accesses, bit(Access::indirect)), D3D12_RESOURCE_STATE_INDIRECT_ARGUMENT | in_other_shaders) |
         when(stored && any(stages, Stage::fragment), in_pixel_shaders) |
         when(stored && any(stages, Stage::vertex | Stage::compute), in_other_shaders) |
         when(any(accesses, bit(Access::uniform) | bit(Access::vertex)),
              D3D12_RESOURCE_STATE_VERTEX_AND_CONSTANT_BUFFER) |
         when(any(accesses, bit(Access::index)), D3D12_RESOURCE_STATE_INDEX_BUFFER) |
         when(any(accesses, bit(Access::copy_src)), D3D12_RESOURCE_STATE_COPY_SOURCE);
}

States supported_states(Queue queue) {
  const States copying = D3D12_RESOURCE_STATE_COPY_SOURCE | D3D12_RESOURCE_STATE_COPY_DEST;
  const States computing = copying | in_other_shaders | D3D12_RESOURCE_STATE_UNORDERED_ACCESS |
                           D3D12_RESOURCE_STATE_VERTEX_AND_CONSTANT_BUFFER | D3D12_RESOURCE_STATE_INDIRECT_ARGUMENT;
  const States drawing = computing | in_pixel_shaders | D3D12_RESOURCE_STATE_INDEX_BUFFER |
                         D3D12_RESOURCE_STATE_RENDER_TARGET | D3D12_RESOURCE_STATE_DEPTH_WRITE |
                         D3D12_RESOURCE_STATE_DEPTH_READ | D3D12_RESOURCE_STATE_RESOLVE_SOURCE |
                         D3D12_RESOURCE_STATE_RESOLVE_DEST;
  return std::array{drawing, computing, copying}[index_of(queue)];
}

HeapClass heap_class(ResourceKind kind, D3D12_RESOURCE_FLAGS flags, std::uint32_t heap_tier) {
  if (heap_tier >= 2) {
    return HeapClass::anything;
  }
  if (kind == ResourceKind::buffer) {
    return HeapClass::buffers;
  }
  return is_target(flags) ? HeapClass::targets : HeapClass::other_images;
}

D3D12_HEAP_FLAGS heap_flags(HeapClass heap_class) {
  constexpr std::array flags{D3D12_HEAP_FLAG_ALLOW_ALL_BUFFERS_AND_TEXTURES, D3D12_HEAP_FLAG_ALLOW_ONLY_BUFFERS,
                             D3D12_HEAP_FLAG_ALLOW_ONLY_RT_DS_TEXTURES, D3D12_HEAP_FLAG_ALLOW_ONLY_NON_RT_DS_TEXTURES};
  return flags[index_of(heap_class)];
}

}  // namespace weft::d3d12
