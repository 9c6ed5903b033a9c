#pragma once

#include "shader/binary.hpp"
#include "shader/program.hpp"

namespace weft::webgpu {

inline bool is_chain(const shader::Instruction& instruction) {
  return instruction.op == spv::OpAccessChain || instruction.op == spv::OpInBoundsAccessChain;
}

/// WebGPU passes only scalars and vectors into and out of a stage, and wants a fragment's outputs as wide as their
/// targets. Any other input or output becomes a private variable, which the entry point fills from such pieces as it
/// begins, or copies to them as it returns.
void split_varyings(shader::Binary& binary, shader::Stages stage);

}  // namespace weft::webgpu
