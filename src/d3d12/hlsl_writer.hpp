#pragma once

#include "d3d12/hlsl.hpp"

namespace weft::d3d12 {

/// One stage in HLSL for shader model 5.1, whose entry point is `main`.
struct Hlsl {
  std::string text;
  SystemValues system = SystemValues::none;
  bool picks_compared_mip = false;  ///< As in `Bytecode`.
};

/// `stage` is the SPIR-V of one of its modules. `registers` has the first of each of the program's slots.
Result<Hlsl> write_hlsl(const shader::Program& program, std::span<const std::uint32_t> stage,
                        std::span<const Register> registers);

/// Direct3D joins stages by the registers that the compiler packs their signatures into, not by location. This gives
/// the pixel shader all of the vertex shader's outputs, in their order, and both the same interpolation.
void match_signatures(std::string& vertex, std::string& pixel);

}  // namespace weft::d3d12
