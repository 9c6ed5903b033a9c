#pragma once

#include <bit>
#include <cstring>

#include "base/numbers.hpp"
#include "graph/command.hpp"
#include "runtime/resource_state.hpp"

// Matching bindings to a program's slots. Passes given as data do it as they are declared, callbacks as they draw.

namespace weft::detail {

class Declaration;

/// Why a binding does not fit its slot.
enum class Misfit : std::uint8_t { none, kind, size, numbers, access, unusable, stale_data, other_device, reported };

/// Where bindings for one program go.
struct Bound {
  const Build* build = nullptr;
  Entry* entries = nullptr;
  std::byte* constants = nullptr;
  std::byte* uniforms = nullptr;
  std::uint64_t stamp = 0;
  SlotTable::Mask mask{};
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

/// Binds anything that is neither a value nor a resource of the frame.
Misfit bind_object(Bound& bound, const SlotTable::Target& target, const Binding& binding);

/// Binds one thing to the slot that it names. For a resource of the frame, `use(access)` declares or checks the
/// access, and says whether it may go ahead.
template <class OnUse>
Misfit bind(Bound& bound, const SlotTable::Target& target, const Binding& binding, OnUse use) {
  using Role = SlotTable::Role;
  if (binding.kind <= Binding::Kind::use) {
    if (target.access == Access::none) [[unlikely]] {
      return target.role == Role::unused ? Misfit::none : Misfit::kind;
    }
    const Access said = binding.use.access;
    if (said != Access::none && !allows(said, target.access)) [[unlikely]] {
      return Misfit::access;
    }
    Entry& entry = bound.entries[target.entry];
    entry.object = nullptr;
    entry.id = 0;
    std::memcpy(&entry.id, &binding.use.range, sizeof(Range));
    entry.index = Version{binding.use.resource.bits}.resource();
    entry.kind = Entry::Kind::declared;
    bound.mask.add(target.binds);
    return use(said != Access::none ? said : target.access) ? Misfit::none : Misfit::reported;
  }
  if (target.role == Role::unused) {
    return Misfit::none;
  }
  if (binding.kind != Binding::Kind::value) {
    return bind_object(bound, target, binding);
  }
  if (target.role == Role::resource) [[unlikely]] {
    return Misfit::kind;
  }
  if (binding.size < target.bytes || binding.size > target.most_bytes) [[unlikely]] {
    return Misfit::size;
  }
  if (binding.numbers == target.wrong_numbers) [[unlikely]] {
    return Misfit::numbers;
  }
  std::byte* to = bound.constants + target.offset;
  if (target.entry != SlotTable::no_entry) {
    if (bound.entries[target.entry].kind != Entry::Kind::none) [[unlikely]] {
      if (target.role == Role::member) {
        return Misfit::kind;
      }
      bound.entries[target.entry] = {};
    }
    to = bound.uniforms + target.offset;
  }
  if (binding.size == 4) {
    std::memcpy(to, &binding.small, 4);
  } else {
    std::memcpy(to, binding.value(), target.bytes);
  }
  bound.mask.add(target.binds);
  return Misfit::none;
}

/// Whether everything that the program needs has been bound.
inline bool complete(const Bound& bound) {
  const SlotTable::Mask required = bound.build->slots.required;
  return ((required.low & ~bound.mask.low) | (required.high & ~bound.mask.high)) == 0;
}

[[gnu::cold]] Error unknown_slot(const Build& build, const Binding& binding);
[[gnu::cold]] Error unbound_slots(const Bound& bound);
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
