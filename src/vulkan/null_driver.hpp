#pragma once

#include <vulkan/vulkan_core.h>

namespace weft::vulkan {

inline constexpr const char* null_device_name = "Null device";

/// The `vkGetInstanceProcAddr` of a driver that does nothing. It has one device with every feature and one queue, whose
/// work is finished once it is submitted. Mapped memory is real. It has the functions in `Functions`, but no surfaces.
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL null_loader(VkInstance instance, const char* name);

}  // namespace weft::vulkan
