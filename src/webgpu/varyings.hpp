#pragma once

#include <map>

#include "shader/binary.hpp"
#include "shader/program.hpp"

namespace weft::webgpu {

inline bool is_chain(const shader::Instruction& instruction) {
  return instruction.op == spv::OpAccessChain || instruction.op == spv::OpInBoundsAccessChain;
}

/// The types of a composite's parts; none for a scalar or a vector.
inline shader::Words parts_of(const shader::Binary& binary, const shader::Instruction& type) {
  switch (type.op) {
    case spv::OpTypeStruct: return type.operands;
    case spv::OpTypeMatrix: return shader::Words(type.operands[1], type.operands[0]);
    case spv::OpTypeArray: return shader::Words(binary.constant(type.operands[1]).value_or(0), type.operands[0]);
    default: return {};
  }
}

/// The vertex inputs whose formats wgpu-native lacks, by location. Each is fetched as one word.
using PackedInputs = std::map<std::uint32_t, Format>;

inline bool is_packed_input(Format format) { return format == Format::bgra8_unorm || format == Format::rgb10a2_unorm; }

/// WebGPU passes only scalars and vectors into and out of a stage, and wants a fragment's outputs as wide as their
/// targets. Any other input or output becomes a private variable, which the entry point fills from such pieces as it
/// begins, or copies to them as it returns. So does a packed input.
void split_varyings(shader::Binary& binary, shader::Stages stage, const PackedInputs& packed);

// These two take modules whose varyings are split.

/// In Vulkan only the fragment shader says how a value is interpolated, and in WebGPU the vertex shader must agree.
void match_interpolation(shader::Binary& vertex, const shader::Binary& fragment);

/// Discards a fragment whose first output has less than half an alpha, which is alpha to coverage for one sample.
void cut_out(shader::Binary& fragment);

}  // namespace weft::webgpu
