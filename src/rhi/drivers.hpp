#pragma once

#include "weft/gpu.hpp"

// Faults of drivers, which show through whichever executor runs on them.

namespace weft::rhi {

/// Mesa's software driver. It applies a draw's count also to later indirect draws of the list that have none.
inline bool is_lavapipe(const DeviceInfo& device) { return device.driver.starts_with("llvmpipe Mesa "); }

/// Debian 12's software driver. It resolves only into layer 0, and ignores the offset of indices in indirect draws.
inline bool is_lavapipe_22(const DeviceInfo& device) { return device.driver.starts_with("llvmpipe Mesa 22."); }

/// Keeps NVIDIA's Vulkan driver in the process for good, if it is loaded now. The loader unloads a driver with its
/// last instance, and this one then leaves static thread-local storage behind, of which there is enough for some 40
/// loads. It stays as it would if the program kept another instance.
void keep_drivers_loaded();

}  // namespace weft::rhi
