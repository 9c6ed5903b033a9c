#include "base/failure.hpp"
#include "weft/gpu.hpp"

namespace weft {

Result<Gpu> Gpu::create(const GpuOptions& options) {
  return fail(ErrorCode::unsupported, "this build of Weft has no executor named '{}'", options.backend);
}

}  // namespace weft
