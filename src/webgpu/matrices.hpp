#pragma once

#include "shader/binary.hpp"

namespace weft::webgpu {

/// A type as the shader declares it, and how the matrices lie in the member that it is or lies in.
struct Declared {
  shader::Id type = 0;
  bool row_major = false;
  std::uint32_t matrix_stride = 0;

  friend auto operator<=>(const Declared&, const Declared&) = default;
};

/// A struct's member, or any element, column or component.
Declared part_of(const shader::Binary& binary, Declared whole, std::uint32_t index);

/// The bytes from one of a matrix's stored vectors to the next, after `restate_matrices`.
std::uint32_t stored_stride(const shader::Binary& binary, Declared matrix);

/// WebGPU's matrices lie by columns, and columns of two numbers lie close. wgpu transposes a row-major matrix where it
/// alone is loaded, but not in a struct or an array, and never as it is stored. In an array it also ignores the stride.
/// So each matrix gets the type that describes its bytes, transposed or with longer columns, and every access turns it.
void restate_matrices(shader::Binary& binary);

}  // namespace weft::webgpu
