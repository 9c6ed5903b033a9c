#pragma once

#include "shader/binary.hpp"

namespace weft::d3d12 {

/// A vertex shader's layer is an ordinary output at this location, since SPIRV-Cross refuses the built-in.
inline constexpr std::uint32_t layer_location = 1000;

/// If an instruction gives signed integers, has it give unsigned ones, which are then cast.
void pass_through_unsigned(shader::Binary& binary, shader::Instruction& instruction);

/// The module with all its code in the entry point.
Result<shader::Binary> inlined(const shader::Binary& binary);

struct Fitted {
  shader::Words spirv;
  bool picks_compared_mip = false;  ///< As in `Bytecode`.
};

/// Says in other ways what HLSL or SPIRV-Cross cannot say.
Result<Fitted> fit_for_hlsl(std::span<const std::uint32_t> spirv);

}  // namespace weft::d3d12
