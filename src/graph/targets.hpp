#pragma once

#include "graph/declaration.hpp"

namespace weft::detail {

inline StoredClear store(ClearColor color) { return {color.bits, index_of(color.scalar)}; }

inline StoredClear store(ClearDepth depth) { return {{std::bit_cast<std::uint32_t>(depth.depth), depth.stencil}}; }

/// Whether a number lies from 0 to 1, which one that is not a number does not.
constexpr bool is_depth(float value) { return value >= 0 && value <= 1; }

/// How many clear values the record of a pass with these targets holds.
inline std::size_t clear_count(const Targets& targets) {
  bool clears = targets.depth.start == Start::clear;
  for (const Target& target : targets.color.items()) {
    clears = clears || target.start == Start::clear;
  }
  return clears ? targets.color.items().size() + 1 : 0;
}

/// Adds the uses of the pass being declared as attachments, with the multisampled and depth images that Weft makes
/// for it. `clears` has room for `clear_count` values.
void declare_targets(Declaration& frame, const Targets& targets, StoredClear* clears, Where where);

/// The accesses of one kind of attachment.
struct Role {
  Access write;
  Access read_write;
  std::uint8_t resolve_detail;
};

inline constexpr Role depth_role{Access::depth_write, Access::depth_read_write, 0};

constexpr Role color_role(std::size_t number) {
  return {Access::color_write, Access::color_read_write, static_cast<std::uint8_t>(number + 1)};
}

/// A target is one mip, unless its range asks for more, which the planner refuses.
inline void add_target_use(Declaration& frame, const Mention& image, const Range& range, Access access,
                           std::uint8_t detail) {
  std::uint32_t low = 0;
  std::memcpy(&low, &range, sizeof(low));
  const std::uint64_t bits = low | std::uint64_t{range.layer_count} << 32U | (range.mip_count == 0 ? 0x100U : 0U);
  frame.put_use(frame.uses.append(), image, UseTail(bits, access, detail));
}

[[gnu::noinline]] void attach_resolve(Declaration& frame, const Target& target, Role role);
[[gnu::cold]] void reject_read_only(Declaration& frame, const ColorTarget& target, Where where);

/// Adds the uses of one attachment, which starts in this way.
[[gnu::always_inline]] inline void attach(Declaration& frame, const Target& target, Start start, Role role) {
  const Access written = start == Start::keep ? role.read_write : role.write;
  add_target_use(frame, target.image, target.range, start == Start::read_only ? Access::depth_read : written,
                 start == Start::clear ? UseDecl::cleared : 0);
  if (target.resolve.bits != 0) [[unlikely]] {
    attach_resolve(frame, target, role);
  }
}

/// Stores a colour target's clear value, if it has one.
inline void start_color(Declaration& frame, const ColorTarget& target, StoredClear* clear, Where where) {
  if (target.start == Start::clear) {
    *clear = store(target.value);
  } else if (target.start == Start::read_only) [[unlikely]] {
    reject_read_only(frame, target, where);
  }
}

}  // namespace weft::detail
