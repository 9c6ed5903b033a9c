#pragma once

#include <memory>

#include "rhi/device.hpp"

// The executor, for code that includes no WebGPU header.

namespace weft::webgpu {

Result<std::unique_ptr<rhi::Device>> open_device(const GpuOptions& options);

}  // namespace weft::webgpu
