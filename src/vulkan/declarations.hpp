#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstddef>
#include <cstdint>

// What Weft uses of Vulkan beyond vulkan_core.h 1.3.239: later extensions, provisional ones, and those whose headers
// need a window system's. The names differ from Vulkan's, so that newer headers can declare them too.

namespace weft::vulkan {

// VK_EXT_layer_settings

inline constexpr const char* layer_settings_extension = "VK_EXT_layer_settings";

/// VkLayerSettingEXT, for one VkBool32.
struct LayerSetting {
  const char* layer = nullptr;
  const char* name = nullptr;
  std::int32_t type = 0;
  std::uint32_t count = 1;
  const void* values = nullptr;
};

/// VkLayerSettingsCreateInfoEXT
struct LayerSettingsCreateInfo {
  std::int32_t type = 1000496000;
  const void* next = nullptr;
  std::uint32_t count = 0;
  const LayerSetting* settings = nullptr;
};

// VK_KHR_portability_subset

inline constexpr const char* portability_subset_extension = "VK_KHR_portability_subset";
inline constexpr auto portability_subset_features = static_cast<VkStructureType>(1000163000);
/// Places among those features.
inline constexpr std::size_t multisample_array_image = 5;
inline constexpr std::size_t mutable_comparison_samplers = 6;
inline constexpr std::size_t sample_rate_interpolation_functions = 10;

/// VkPhysicalDevicePortabilitySubsetPropertiesKHR
struct PortabilitySubsetProperties {
  std::int32_t type = 1000163001;
  void* next = nullptr;
  std::uint32_t stride_alignment = 0;
};

// VK_EXT_dynamic_rendering_unused_attachments

inline constexpr const char* unused_attachments_extension = "VK_EXT_dynamic_rendering_unused_attachments";
inline constexpr auto unused_attachments_features = static_cast<VkStructureType>(1000499000);

// Surfaces

/// The create info of an Xlib, a Wayland or a Win32 surface: each has two members of a pointer's size.
struct SurfaceCreateInfo {
  VkStructureType type{};
  const void* next = nullptr;
  VkFlags flags = 0;
  /// `Display*`, `wl_display*` or `HINSTANCE`; or `CAMetalLayer*`, with which Metal's create info ends.
  std::uintptr_t first = 0;
  std::uintptr_t second = 0;  ///< `Window`, `wl_surface*` or `HWND`.
};

using CreateSurfaceFunction = VkResult(VKAPI_PTR*)(VkInstance, const SurfaceCreateInfo*, const VkAllocationCallbacks*,
                                                   VkSurfaceKHR*);

struct WindowSystem {
  const char* extension;
  const char* function;
  VkStructureType type;
};

/// In the order of `Surface::Kind`, from `xlib` on.
inline constexpr std::array<WindowSystem, 4> window_systems{{
    {"VK_KHR_xlib_surface", "vkCreateXlibSurfaceKHR", VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR},
    {"VK_KHR_wayland_surface", "vkCreateWaylandSurfaceKHR", VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR},
    {"VK_KHR_win32_surface", "vkCreateWin32SurfaceKHR", VK_STRUCTURE_TYPE_WIN32_SURFACE_CREATE_INFO_KHR},
    {"VK_EXT_metal_surface", "vkCreateMetalSurfaceEXT", VK_STRUCTURE_TYPE_METAL_SURFACE_CREATE_INFO_EXT},
}};

}  // namespace weft::vulkan
