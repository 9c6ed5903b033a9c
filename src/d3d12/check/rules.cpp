#include "d3d12/check/rules.hpp"

#include <array>
#include <bit>

#include "base/numbers.hpp"
#include "d3d12/check/checker.hpp"

namespace weft::d3d12::check {
namespace {

constexpr States shader_resource = States::pixel_shader_resource | States::non_pixel_shader_resource;
constexpr States copy_states = States::copy_source | States::copy_dest;
constexpr States depth_states = States::depth_read | States::depth_write;
constexpr States resolve_states = States::resolve_source | States::resolve_dest;
constexpr States buffer_states = States::vertex_and_constant_buffer | States::index_buffer | States::indirect_argument;
constexpr States all_states = States::generic_read | write_states | depth_states | resolve_states;

/// What the resource's dimension and flags let it be in.
States possible_states(const Resource& resource) {
  States states = copy_states | (resource.buffer ? buffer_states : resolve_states);
  states |= any(resource.allows, Allows::no_shader_resource) ? States::common : shader_resource;
  states |= any(resource.allows, Allows::render_target) ? States::render_target : States::common;
  states |= any(resource.allows, Allows::depth_stencil) ? depth_states : States::common;
  states |= any(resource.allows, Allows::unordered_access) ? States::unordered_access : States::common;
  return states;
}

std::string_view why_not_flagged(const Resource& resource) {
  const auto has = [&](Allows flags) { return any(resource.allows, flags); };
  if (resource.buffer && without(resource.allows, Allows::unordered_access) != Allows::nothing) {
    return "is a buffer with a texture's flags";
  }
  if (has(Allows::depth_stencil) &&
      has(Allows::render_target | Allows::unordered_access | Allows::simultaneous_access)) {
    return "is a depth target that also allows render targets, unordered access or simultaneous access";
  }
  if (has(Allows::no_shader_resource) && !has(Allows::depth_stencil)) {
    return "denies shader resource views, but is no depth target";
  }
  if (resource.samples > 1 && (!is_target(resource) || has(Allows::unordered_access | Allows::simultaneous_access))) {
    return "is multisampled, and is no target or allows unordered or simultaneous access";
  }
  if (resource.type != HeapType::device && (!resource.buffer || resource.allows != Allows::nothing)) {
    return "lies in an upload or readback heap, but is a texture or allows unordered access";
  }
  return {};
}

std::string_view why_not_placed(const Resource& resource, const Heap& heap) {
  const Denies category = is_target(resource) ? Denies::targets : Denies::other_textures;
  if (any(heap.denies, resource.buffer ? Denies::buffers : category)) {
    return "lies in a heap that denies its category";
  }
  const std::uint64_t least = resource.buffer || resource.samples > 1 || is_target(resource) ? page_bytes : 4096;
  const std::uint64_t heap_alignment = heap.alignment != 0 ? heap.alignment : page_bytes;
  if (resource.alignment < least || resource.alignment > heap_alignment || resource.offset % resource.alignment != 0) {
    return "is not aligned, or lies in a heap that is not";
  }
  if (resource.offset > heap.bytes || resource.bytes > heap.bytes - resource.offset) {
    return "reaches beyond its heap";
  }
  return {};
}

}  // namespace

States supported_states(Queue queue) {
  switch (queue) {
    case Queue::graphics: return all_states;
    case Queue::compute:
      return copy_states | States::unordered_access | States::non_pixel_shader_resource |
             States::vertex_and_constant_buffer | States::indirect_argument;
    default: return copy_states;
  }
}

States promotable_states(const Resource& resource, Queue queue) {
  if (always_decays(resource)) {
    return without(all_states, depth_states);
  }
  // Depth targets are said never to be promoted, yet a copy queue has no other way to reach anything.
  const bool never = any(resource.allows, Allows::depth_stencil) && queue != Queue::transfer;
  return never ? States::common : shader_resource | copy_states;
}

std::string_view why_not_in(const Resource& resource, States state) {
  if (any(state, write_states) && !std::has_single_bit(index_of(state))) {
    return "a state that writes stands alone";
  }
  if (!contains(possible_states(resource), state)) {
    return "its dimension or its flags rule that out";
  }
  if (resource.type == HeapType::upload && !contains(States::generic_read, state)) {
    return "an upload heap is only read";
  }
  if (resource.type == HeapType::readback && state != States::copy_dest) {
    return "a readback heap is only copied to";
  }
  return {};
}

std::string_view why_not_created(const Resource& resource, const Heap* heap) {
  if (const std::string_view reason = why_not_flagged(resource); !reason.empty()) {
    return reason;
  }
  if (!why_not_in(resource, resource.state).empty() ||
      (resource.type == HeapType::upload && resource.state != States::generic_read)) {
    return "starts in a state that it cannot start in";
  }
  return heap != nullptr ? why_not_placed(resource, *heap) : std::string_view{};
}

std::string_view why_not_created(const Heap& heap, std::uint32_t tier) {
  const int denied = std::popcount(index_of(heap.denies));
  if (denied == 3 || (tier == 1 && denied != 2)) {
    return "must hold some category of resources, and on heap tier 1 only one";
  }
  if (heap.bytes == 0 || (heap.alignment != 0 && heap.alignment != page_bytes && heap.alignment != 64 * page_bytes)) {
    return "is empty, or aligned to neither 64 KiB nor 4 MiB";
  }
  return {};
}

std::string name_of(States states) {
  static constexpr std::array<std::string_view, 14> names{"VERTEX_AND_CONSTANT_BUFFER",
                                                          "INDEX_BUFFER",
                                                          "RENDER_TARGET",
                                                          "UNORDERED_ACCESS",
                                                          "DEPTH_WRITE",
                                                          "DEPTH_READ",
                                                          "NON_PIXEL_SHADER_RESOURCE",
                                                          "PIXEL_SHADER_RESOURCE",
                                                          "STREAM_OUT",
                                                          "INDIRECT_ARGUMENT",
                                                          "COPY_DEST",
                                                          "COPY_SOURCE",
                                                          "RESOLVE_DEST",
                                                          "RESOLVE_SOURCE"};
  std::string text;
  for (unsigned bits = index_of(states); bits != 0; bits &= bits - 1) {
    const auto bit = static_cast<std::size_t>(std::countr_zero(bits));
    text.append(text.empty() ? "" : " | ").append(bit < names.size() ? names[bit] : "an unknown state");
  }
  return text.empty() ? "COMMON" : text;
}

std::string_view name_of(Queue queue) { return std::array{"direct", "compute", "copy"}[index_of(queue)]; }

std::string_view to_string(Rule rule) {
  static constexpr std::array names{"malformed",           "creation",      "illegal_state",
                                    "state_before",        "missing_state", "wrong_queue",
                                    "missing_uav_barrier", "missing_fence", "missing_aliasing_barrier",
                                    "uninitialised",       "lost_contents", "released_in_use"};
  static_assert(names.size() == index_of(Rule::released_in_use) + 1);
  return names[index_of(rule)];
}

}  // namespace weft::d3d12::check
