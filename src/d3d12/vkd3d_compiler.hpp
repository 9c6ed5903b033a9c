#pragma once

#include <memory>

#include "d3d12/compiler.hpp"

namespace weft::d3d12::vkd3d {

/// vkd3d-shader, or an error if that is missing or too old.
Result<std::unique_ptr<HlslCompiler>> open_compiler();

}  // namespace weft::d3d12::vkd3d
