#pragma once

#include <memory>

#include "d3d12/compiler.hpp"

namespace weft::d3d12::windows {

/// The system's d3dcompiler.
std::unique_ptr<HlslCompiler> open_compiler();

}  // namespace weft::d3d12::windows
