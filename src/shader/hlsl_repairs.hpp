#pragma once

#include "shader/binary.hpp"

namespace weft::shader {

/// Mends what glslang 12 makes of HLSL, where it gives an operation GLSL's meaning or operands that are not valid.
void repair_hlsl(Binary& binary);

/// glslang numbers what passes between stages in the order of declaration, whatever its semantics say. So this moves
/// each semantic from its decoration, which would need a device extension, to the end of its variable's name:
/// "color:COLOR0". `between_stages` is the storage class of those variables, and other semantics are dropped.
void name_semantics(Binary& binary, spv::StorageClass between_stages);

}  // namespace weft::shader
