#pragma once

#include "shader/binary.hpp"
#include "vulkan/device.hpp"

namespace weft::vulkan {

/// Refuses a stage that needs a feature which is not turned on. Drivers build such shaders, and then misbehave.
/// `binary` is the module's.
Status check_features(const shader::Program& program, const shader::Module& module, const shader::Binary& binary,
                      const Device& device);

}  // namespace weft::vulkan
