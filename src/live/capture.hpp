#pragma once

#include "weft/gpu.hpp"

namespace weft::live {

/// Has `gpu` save a frame of any of its graphs, if the environment variable WEFT_CAPTURE names a file.
Result<Gpu> capture_if_asked(Gpu gpu, const GpuOptions& options);

}  // namespace weft::live
