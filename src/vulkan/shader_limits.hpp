#pragma once

#include "vulkan/device.hpp"

// Refusing shaders that are beyond the device's limits. Drivers build many such without a word, and then misbehave.

namespace weft::vulkan {

/// One stage's work groups, memory, inputs and outputs.
Status check_demands(const shader::Module& module, const Facts& facts);

/// The descriptors of each stage, and of all together.
Status check_slot_counts(const shader::Program& program, const Device& device);

/// Each stage's images and buffers, among which a fragment shader's colour targets count.
Status check_stage_resources(const shader::Program& program, std::uint32_t color_targets,
                             const VkPhysicalDeviceLimits& limits);

}  // namespace weft::vulkan
