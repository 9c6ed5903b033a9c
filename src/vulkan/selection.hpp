#pragma once

#include <array>
#include <optional>
#include <string>

#include "rhi/device.hpp"
#include "vulkan/api.hpp"
#include "weft/vulkan.hpp"

namespace weft::vulkan {

/// A physical device that serves, and how to open it.
struct Candidate {
  VkPhysicalDevice device = VK_NULL_HANDLE;
  std::string name;
  DeviceFeatures features;
  /// The family of each `Queue` that it has.
  std::array<std::optional<std::uint32_t>, queue_count> families{};
};

/// What the user asks of a device.
struct Wishes {
  std::string name;  ///< Part of its name, in any case.
  std::span<const char* const> extensions;
  std::vector<const char*> instance_extensions;
};

/// The best device that serves. It logs why each other was skipped, and says so in the error if all were.
Result<Candidate> select_device(const Functions& vk, const Wishes& wishes, const rhi::Device& log);

std::vector<VkQueueFamilyProperties> queue_families(const Functions& vk, VkPhysicalDevice device);

/// Whether the family does all that Weft gives to `queue`.
bool serves(const VkQueueFamilyProperties& family, Queue queue);

}  // namespace weft::vulkan
