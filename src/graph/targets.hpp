#pragma once

#include "graph/declaration.hpp"

namespace weft::detail {

/// How many clear values the record of a pass with these targets holds.
std::size_t clear_count(const Targets& targets);

/// Adds the uses of the pass being declared as attachments, with the multisampled and depth images that Weft makes
/// for it. `clears` has room for `clear_count` values.
void declare_targets(Declaration& frame, const Targets& targets, StoredClear* clears, Where where);

/// The same for a pass that has only this target, and starts it in this way.
void declare_target(Declaration& frame, const ColorTarget& target, Start start, StoredClear* clear, Where where);

inline StoredClear store(ClearColor color) { return {color.bits, index_of(color.scalar)}; }

inline StoredClear store(ClearDepth depth) { return {{std::bit_cast<std::uint32_t>(depth.depth), depth.stencil}}; }

}  // namespace weft::detail
