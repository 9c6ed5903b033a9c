#pragma once

#include <string_view>

#include "vulkan/api.hpp"

// vkd3d 2.1 makes a few Vulkan calls wrongly for Direct3D calls that are right.

namespace weft::d3d12::vkd3d {

/// A warning that its barriers on a volume would mean something else with `maintenance9`, which it does not turn on.
inline constexpr std::string_view excused_warning = "layerCount-compatibility";

/// Stands in for `vkGetDeviceProcAddr`, and gives functions that mend those calls. It needs the system's loader.
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL mending_loader(VkDevice device, const char* name);

}  // namespace weft::d3d12::vkd3d
