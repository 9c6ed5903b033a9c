#pragma once

#include <memory>
#include <optional>

#include "vulkan/api.hpp"
#include "weft/vulkan.hpp"

namespace weft::vulkan {

/// One bit for each memory type whose heap has at least this size.
std::uint32_t types_that_hold(const VkPhysicalDeviceMemoryProperties& memory, VkDeviceSize bytes);

/// The best of the memory types that `request` allows and whose heap can hold it. Lazily allocated memory is taken
/// only if it is asked for.
std::optional<std::uint32_t> best_memory_type(const VkPhysicalDeviceMemoryProperties& memory,
                                              const MemoryRequest& request);

/// `vk` has its device's functions.
std::shared_ptr<Allocator> make_plain_allocator(const Functions& vk, VkPhysicalDevice device);

/// VMA if Weft was built with it, or else the plain one.
Result<std::shared_ptr<Allocator>> make_default_allocator(const Functions& vk, VkPhysicalDevice device);

}  // namespace weft::vulkan
