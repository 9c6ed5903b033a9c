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

constexpr bool is_storage_write(Access access) {
  return access == Access::storage_write || access == Access::storage_write_part ||
         access == Access::storage_read_write;
}

/// Whether a pass that declares `declared` may do `needed`.
constexpr bool allows(Access declared, Access needed) {
  return declared == needed || (is_storage_write(declared) && is_storage_write(needed)) ||
         (declared == Access::storage_read_write && needed == Access::storage_read) ||
         (declared == Access::copy_dst_part && needed == Access::copy_dst);
}

/// For each access that a shader makes, the set of accesses that a named binding may say that it is.
inline constexpr std::array<std::uint32_t, access_count> may_be_said = [] {
  std::array<std::uint32_t, access_count> sets{};
  for (unsigned needed = 1; needed < access_count; ++needed) {
    for (unsigned said = 0; said < access_count; ++said) {
      sets[needed] |= said == 0 || allows(static_cast<Access>(said), static_cast<Access>(needed)) ? 1U << said : 0;
    }
  }
  return sets;
}();

// A binding is nearly always a resource of the frame or a value, that fits. Those two are bound inline, without a
// call; the first half of each pair says whether it can be.

inline bool resource_fits(const SlotTable::Target& target, UseTail use) {
  return (may_be_said[index_of(target.access)] >> (index_of(use.access()) & 31U) & 1U) != 0;
}

/// The use that a named binding of a pass declares.
inline UseTail use_of(const SlotTable::Target& target, UseTail said) {
  return {said.range_bits(), said.access() != Access::none ? said.access() : target.access, target.stages};
}

inline void bind_resource(Entry& entry, std::uint64_t handle, UseTail use) {
  entry.object = nullptr;
  entry.id = use.range_bits();
  entry.index = Version{handle}.resource();
  entry.kind = Entry::Kind::declared;
}

inline bool value_fits(const SlotTable::Target& target, const Binding& binding, const Entry* entries) {
  return target.role >= SlotTable::Role::block && binding.size - target.bytes <= target.most_bytes - target.bytes &&
         binding.numbers != target.wrong_numbers &&
         (target.entry == SlotTable::no_entry || entries[target.entry].kind == Entry::Kind::none);
}

inline void bind_value(const SlotTable::Target& target, const Binding& binding, std::byte* constants,
                       std::byte* uniforms) {
  std::byte* to = (target.entry == SlotTable::no_entry ? constants : uniforms) + target.offset;
  if (binding.size == 4 && target.bytes == 4) [[likely]] {
    std::memcpy(to, &binding.small, 4);
  } else {
    std::memcpy(to, binding.value(), target.bytes);
  }
}

inline bool small_constant_fits(const SlotTable::Target& target, const Binding& binding) {
  return binding.size == target.small_bytes && binding.numbers != target.wrong_numbers;
}

/// Copies a value of one to four words.
inline void copy_small(std::byte* to, const Binding& binding) {
  const std::byte* from = binding.small.data();
  if (binding.size == 4) {
    std::memcpy(to, from, 4);
  } else {
    std::memcpy(to, from, 8);
    std::memcpy(to + binding.size - 8, from + binding.size - 8, 8);
  }
}

/// Binds, or says what is wrong with, anything but a resource or a value that fits.
[[gnu::noinline]] Misfit bind_other(const Bound& bound, const SlotTable::Target& target, const Binding& binding);

/// What a binding that has been bound adds to the mask. A combined slot's sampler does not stand in for its image.
inline SlotTable::Mask bound_by(const SlotTable::Target& target, const Binding& binding) {
  const bool beside_image = binding.kind == Binding::Kind::sampler && target.access != Access::none;
  return beside_image ? SlotTable::Mask{} : target.binds;
}

/// Whether everything that the program needs has been bound.
inline bool complete(const Build& build, SlotTable::Mask bound) {
  const SlotTable::Mask required = build.slots.required;
  return ((required.low & ~bound.low) | (required.high & ~bound.high)) == 0;
}

[[gnu::cold]] Error unknown_slot(const Build& build, const Binding& binding);
[[gnu::cold]] Error unbound_slots(const Build& build, SlotTable::Mask bound);
[[gnu::cold]] Error misfit_error(const Declaration& frame, Misfit misfit, const Build& build,
                                 const SlotTable::Target& target, const Binding& binding);
/// Why `state`, which may be null, has no build.
[[gnu::cold]] Error why_no_build(const PipelineState* state);

/// The build of a pipeline, or null if it has none for this device.
inline const Build* build_on(const rhi::Device& device, const PipelineState* state) {
  const Build* build = state != nullptr ? state->build() : nullptr;
  return build != nullptr && &build->native->owner() == &device ? build : nullptr;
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
