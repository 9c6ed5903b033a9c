#pragma once

#include <memory>

#include "rhi/device.hpp"

// The executor, for code that includes no Direct3D header.

namespace weft::d3d12 {

Result<std::unique_ptr<rhi::Device>> open_device(const GpuOptions& options);

}  // namespace weft::d3d12
