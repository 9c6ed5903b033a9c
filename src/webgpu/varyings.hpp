#pragma once

#include "shader/pieces.hpp"
#include "shader/program.hpp"

namespace weft::webgpu {

using shader::PackedInputs;

/// Whether wgpu-native lacks it as the format of an attribute.
inline bool is_packed_input(Format format) { return format == Format::bgra8_unorm || format == Format::rgb10a2_unorm; }

/// WebGPU passes only scalars and vectors into and out of a stage, and wants a fragment's outputs as wide as their
/// targets. This splits any other input or output, and each packed input.
void split_varyings(shader::Binary& binary, shader::Stages stage, const PackedInputs& packed);

// These two take modules whose varyings are split.

/// In Vulkan only the fragment shader says how a value is interpolated, and in WebGPU the vertex shader must agree.
void match_interpolation(shader::Binary& vertex, const shader::Binary& fragment);

/// Discards a fragment whose first output has less than half an alpha, which is alpha to coverage for one sample.
void cut_out(shader::Binary& fragment);

}  // namespace weft::webgpu
