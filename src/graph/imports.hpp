#pragma once

#include "graph/declaration.hpp"

namespace weft::detail {

/// As `Frame::import`, for any resource's state, which may be null. Gives the bits of the handle.
std::uint64_t import(GraphState& graph, ResourceState* state, const ImportOptions& options, Where where);

/// Refuses a window, a history or a readback for a frame that is not open, and gives the reason. Only the end of a
/// frame lets go of those, so they would become part of the next one.
[[gnu::cold]] Error reject_late(Declaration& frame, Where where);

}  // namespace weft::detail
