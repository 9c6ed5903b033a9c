#pragma once

#include "shader/binary.hpp"

namespace weft::d3d12::vkd3d {

/// Whether a function takes a pointer to shared memory, which `flatten_shared` cannot follow.
bool passes_shared(const shader::Binary& binary);

/// The compiler loses steps of the way to an array that lies within another, or in a struct, in shared memory. So each
/// scalar or vector that a shared variable's type is made of gets an array of its own, with one dimension.
void flatten_shared(shader::Binary& binary);

}  // namespace weft::d3d12::vkd3d
