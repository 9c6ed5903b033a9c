#pragma once

#include "vulkan/device.hpp"

namespace weft::vulkan {

/// Fails if the shaders need a feature that is not turned on, or go beyond a limit. Drivers need not notice either.
Status check_shaders(const shader::Program& program, const Device& device);

}  // namespace weft::vulkan
