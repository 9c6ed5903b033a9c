#pragma once

#include "shader/binary.hpp"

namespace weft::shader {

/// For translators to other languages, which misread some of SPIR-V's control flow. The result has no phis, no case
/// that runs on into another, and no branch from within a switch to beyond its end. It is only for wgpu and
/// SPIRV-Cross, which keep a value for a block that its definition no longer dominates.
Result<Binary> plain_control_flow(Binary binary);

}  // namespace weft::shader
