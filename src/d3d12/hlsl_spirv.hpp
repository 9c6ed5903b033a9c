#pragma once

#include "shader/binary.hpp"

namespace weft::d3d12 {

/// A vertex shader's layer is an ordinary output at this location, since SPIRV-Cross refuses the built-in.
inline constexpr std::uint32_t layer_location = 1000;

/// Says in other ways what HLSL or SPIRV-Cross cannot say.
Result<shader::Words> fit_for_hlsl(std::span<const std::uint32_t> spirv);

}  // namespace weft::d3d12
