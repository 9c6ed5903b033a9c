#pragma once

#include <span>
#include <string>

#include "vulkan/api.hpp"
#include "weft/vulkan.hpp"

namespace weft::vulkan {

/// See the public `usable_features`. With `surfaces`, it includes swapchains.
Result<DeviceFeatures> usable_features(const Functions& vk, VkPhysicalDevice device,
                                       std::span<const VkExtensionProperties> extensions, bool surfaces);

/// What `info` turns on, whichever structures it uses for that. The extensions' names stay `info`'s.
DeviceFeatures enabled_features(const VkDeviceCreateInfo& info);

/// The required features that `features` lacks, joined by commas.
std::string missing_features(const DeviceFeatures& features);

/// Fails if the module declares a capability whose feature is not turned on: drivers need not notice that.
Status check_capabilities(std::span<const std::uint32_t> spirv, const DeviceFeatures& enabled);

/// The structure of this type in a `pNext` chain, or null.
template <class T>
const T* find_in_chain(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && link->sType != type) {
    link = link->pNext;
  }
  return reinterpret_cast<const T*>(link);
}

Result<std::vector<VkExtensionProperties>> device_extensions(const Functions& vk, VkPhysicalDevice device);

}  // namespace weft::vulkan
