#pragma once

#include "shader/binary.hpp"

namespace weft::webgpu {

/// Says in other ways what wgpu's reader of SPIR-V takes without complaint, and gives another meaning.
Result<shader::Binary> avoid_misreadings(shader::Binary binary);

}  // namespace weft::webgpu
