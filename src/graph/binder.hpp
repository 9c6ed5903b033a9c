#pragma once

#include <array>
#include <bit>
#include <cstring>

#include "base/numbers.hpp"
#include "graph/command.hpp"
#include "runtime/resource_state.hpp"

// Matching bindings to a program's slots. Passes given as data do it as they are declared, callbacks as they draw.

namespace weft::detail {

class Declaration;

/// Why a binding does not fit its slot.
enum class Misfit : std::uint8_t { none, kind, size, numbers, access, unusable, stale_data, other_device };

/// Where bindings for one program go.
struct Bound {
  const Build* build = nullptr;
  Entry* entries = nullptr;
  std::byte* constants = nullptr;
  std::byte* uniforms = nullptr;
  std::uint64_t stamp = 0;
};

inline std::uint64_t sampler_bits(const Sampler& sampler) {
  return std::bit_cast<std::uint64_t>(sampler) ^ std::bit_cast<std::uint64_t>(Sampler{});
}

inline Sampler sampler_from(std::uint64_t bits) {
  return std::bit_cast<Sampler>(bits ^ std::bit_cast<std::uint64_t>(Sampler{}));
}

inline Range range_from(std::uint64_t bits) {
  Range range;
  std::memcpy(static_cast<void*>(&range), &bits, sizeof(range));
  return range;
}

// A binding is nearly always a resource of the frame, a value or a texture, that fits. Those are bound inline,
// without a call; the first half of each pair says whether it can be.

inline bool resource_fits(const SlotTable::Target& target, const Binding& binding) {
  return binding.kind <= Binding::Kind::use && (target.sayable >> (index_of(binding.use.access) & 31U) & 1U) != 0;
}

inline void bind_resource(Entry& entry, std::uint64_t handle, UseTail use) {
  entry.object = nullptr;
  entry.id = use.range_bits();
  entry.index = Version{handle}.resource();
  entry.kind = Entry::Kind::declared;
}

/// Only a value has a size, so nothing else passes.
inline bool size_fits(const SlotTable::Target& target, const Binding& binding) {
  return binding.size - target.bytes < target.sizes;
}

inline bool value_fits(const SlotTable::Target& target, const Binding& binding) {
  return size_fits(target, binding) && binding.numbers != target.wrong_numbers;
}

/// Whether it is a block, or part of one, that has been bound to a buffer.
inline bool has_buffer(const SlotTable::Target& target, const Entry* entries) {
  return target.entry != SlotTable::no_entry && entries[target.entry].kind != Entry::Kind::none;
}

/// Copies a value to its place in a room. It makes no call, which would cost its callers their registers.
[[gnu::always_inline]] inline void bind_value(const SlotTable::Target& target, const Binding& binding,
                                              std::byte* room) {
  std::byte* to = room + target.offset;
  const std::size_t bytes = target.bytes;
  const auto copy_ends = [&]<std::size_t Each>(const std::byte* from) {
    std::memcpy(to, from, Each);
    std::memcpy(to + bytes - Each, from + bytes - Each, Each);
  };
  if (binding.size == 4) {
    std::memcpy(to, binding.small.data(), 4);
  } else if (bytes >= 8 && binding.size <= Binding::inline_bytes) {
    copy_ends.operator()<8>(binding.small.data());
  } else if (const auto* from = static_cast<const std::byte*>(binding.value()); bytes >= 32) {
    for (std::size_t done = 32; done + 32 < bytes; done += 32) {
      std::memcpy(to + done, from + done, 32);
    }
    copy_ends.operator()<32>(from);
  } else if (bytes >= 16) {
    copy_ends.operator()<16>(from);
  } else {
    for (std::size_t i = 0; i < bytes; ++i) {
      to[i] = from[i];
    }
  }
}

inline const ObjectState* state_of(const Binding& binding) {
  switch (binding.kind) {
    case Binding::Kind::texture: return static_cast<const ImageState*>(binding.object);
    case Binding::Kind::static_buffer: return static_cast<const BufferState*>(binding.object);
    default: return static_cast<const TableState*>(binding.object);
  }
}

/// The texture, static buffer or table of a binding, if it fits; or else null.
inline rhi::Object* fixed_that_fits(const SlotTable::Target& target, const Binding& binding,
                                    const rhi::Device& device) {
  if (binding.kind != target.fixed_kind || writes(target.access) || !usable(state_of(binding))) {
    return nullptr;
  }
  rhi::Object* object = state_of(binding)->object.get();
  return &object->owner() == &device ? object : nullptr;
}

/// Gives whether that changes the entry.
inline bool bind_fixed(Entry& entry, rhi::Object& object) {
  const bool changes = entry.id != object.id() || entry.kind != Entry::Kind::fixed;
  entry = {&object, object.id(), entry.extra, 0, Entry::Kind::fixed};
  return changes;
}

/// Binds samplers and data, and says what is wrong with a binding that fits in none of the ways above.
[[gnu::noinline]] Misfit bind_other(const Bound& bound, const SlotTable::Target& target, const Binding& binding);

/// What a binding that has been bound adds to the mask. A combined slot's sampler does not stand in for its image.
inline SlotTable::Mask bound_by(const SlotTable::Target& target, const Binding& binding) {
  const bool beside_image = binding.kind == Binding::Kind::sampler && target.access != Access::none;
  return beside_image ? SlotTable::Mask{} : target.binds;
}

/// Whether everything that the program needs has been bound.
inline bool complete(const Build& build, SlotTable::Mask bound) { return bound == build.slots.required; }

[[gnu::cold]] Error unknown_slot(const Build& build, const Binding& binding);
[[gnu::cold]] Error unbound_slots(const Build& build, SlotTable::Mask bound);
[[gnu::cold]] Error misfit_error(const Declaration& frame, Misfit misfit, const Build& build,
                                 const SlotTable::Target& target, const Binding& binding);
/// Why `state`, which may be null, has no build.
[[gnu::cold]] Error why_no_build(const PipelineState* state);

/// The build of a pipeline, or null if it has none for this device yet.
inline const Build* finished_build_on(const rhi::Device& device, const PipelineState* state) {
  const Build* build = state != nullptr ? state->latest() : nullptr;
  return build != nullptr && &build->native->owner() == &device ? build : nullptr;
}

/// The same, after waiting for its first build.
inline const Build* build_on(const rhi::Device& device, const PipelineState* state) {
  return state != nullptr && state->build() != nullptr ? finished_build_on(device, state) : nullptr;
}

/// The work groups that run at least `threads` threads of a kernel.
inline Extent groups_for(const Build& kernel, Extent threads) {
  const Extent group = kernel.program.group_size;
  return {divide_up(threads.width, group.width), divide_up(threads.height, group.height),
          divide_up(threads.depth, group.depth)};
}

/// What a slot takes, as in "it takes ...".
std::string_view what_fits(shader::SlotKind kind);

}  // namespace weft::detail
