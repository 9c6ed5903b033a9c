#pragma once

#include <string>
#include <string_view>

#include "d3d12/check/trace.hpp"

// The rules that need no history. Each `why_not` gives the end of a sentence, or nothing if all is well.

namespace weft::d3d12::check {

inline constexpr States write_states =
    States::render_target | States::unordered_access | States::depth_write | States::copy_dest | States::resolve_dest;

/// The size of the pages that a buffer takes whole, and a heap's usual alignment.
inline constexpr std::uint64_t page_bytes = 65536;

/// Whether it can be a render or depth target, and so has metadata that must be initialised.
inline bool is_target(const Resource& resource) {
  return any(resource.allows, Allows::render_target | Allows::depth_stencil);
}

/// Whether it returns to the common state after each `ExecuteCommandLists`, whatever was done to it.
inline bool always_decays(const Resource& resource) {
  return resource.buffer || any(resource.allows, Allows::simultaneous_access);
}

/// What a type of queue can use, enter and leave.
States supported_states(Queue queue);

/// What an access on this queue can promote it to from the common state.
States promotable_states(const Resource& resource, Queue queue);

std::string_view why_not_in(const Resource& resource, States state);
/// `heap` is null unless it is placed in a known one.
std::string_view why_not_created(const Resource& resource, const Heap* heap);
std::string_view why_not_created(const Heap& heap, std::uint32_t tier);

/// As in Microsoft's headers, without the prefix.
std::string name_of(States states);
/// "direct", "compute" or "copy".
std::string_view name_of(Queue queue);

}  // namespace weft::d3d12::check
