#pragma once

#include "graph/declaration.hpp"

namespace weft::detail {

/// As `Frame::import`, for any resource's state, which may be null. Gives the bits of the handle.
std::uint64_t import(GraphState& graph, ResourceState* state, const ImportOptions& options, Where where);

}  // namespace weft::detail
