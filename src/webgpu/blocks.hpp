#pragma once

#include "webgpu/matrices.hpp"

// WebGPU's rules for the layout of a buffer's block, in which nothing is rounded up to 16.

namespace weft::webgpu {

std::uint32_t alignment_of(const shader::Binary& binary, Declared declared);

/// Names a member that lies where WebGPU cannot have it. wgpu would refuse it by its number, or read other bytes.
Status check_blocks(const shader::Binary& binary);

}  // namespace weft::webgpu
