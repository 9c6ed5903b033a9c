#pragma once

#include <optional>
#include <span>
#include <string>

#include "vulkan/api.hpp"
#include "weft/vulkan.hpp"

namespace weft::vulkan {

/// See the public `usable_features`. `offered` are the device's extensions.
Result<DeviceFeatures> usable_features(const Functions& vk, VkPhysicalDevice device,
                                       std::span<const VkExtensionProperties> offered,
                                       std::span<const char* const> instance_extensions);

/// What `info` turns on, whichever structures it uses for that. The extensions' names stay `info`'s.
DeviceFeatures enabled_features(const VkDeviceCreateInfo& info);

/// The required features that `features` lacks, joined by commas.
std::string missing_features(const DeviceFeatures& features);

/// The feature that a SPIR-V capability needs and `enabled` lacks, or an empty name if it lacks none. Nothing if the
/// capability belongs to no feature that Weft knows.
std::optional<std::string_view> feature_lacking_for(std::uint32_t capability, const DeviceFeatures& enabled);

/// Whether `info` turns on the feature at this place in a structure of this type.
bool turns_on(const VkDeviceCreateInfo& info, VkStructureType type, std::size_t place = 0);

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
