#pragma once

#include "shader/binary.hpp"

namespace weft::webgpu {

/// Whether a struct's member is a matrix, or arrays of them, whose rows lie one after another.
inline bool is_row_major(const shader::Binary& binary, shader::Id type, std::uint32_t member) {
  return binary.member_decoration(type, member, spv::DecorationRowMajor).has_value();
}

/// WebGPU's matrices lie by columns. wgpu transposes a row-major one where it alone is loaded, but not in a struct or
/// an array, and never as it is stored. So each becomes its transpose in its buffer, and every access turns it.
void store_by_columns(shader::Binary& binary);

}  // namespace weft::webgpu
