#pragma once

#include "graph/declaration.hpp"

namespace weft::detail {

/// As `Frame::fullscreen`, for a pipeline's state, which may be null.
void add_fullscreen(const Frame& owner, Name name, const PipelineState* pipeline, const ColorTarget& target,
                    Bindings bindings, Where where);

}  // namespace weft::detail
