#pragma once

#include <memory>

#include "rhi/device.hpp"

// The executor, for code that includes no Vulkan header.

namespace weft::vulkan {

Result<std::unique_ptr<rhi::Device>> open_device(const GpuOptions& options);
Result<std::unique_ptr<rhi::Device>> open_null_device(const GpuOptions& options);

}  // namespace weft::vulkan
