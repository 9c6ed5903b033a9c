#include <array>
#include <cstdlib>

#include "base/failure.hpp"
#include "d3d12/backend.hpp"
#include "live/capture.hpp"
#include "runtime/native.hpp"
#include "vulkan/backend.hpp"
#include "webgpu/backend.hpp"

namespace weft {
namespace {

struct Backend {
  std::string_view name;
  Result<std::unique_ptr<rhi::Device>> (*open)(const GpuOptions& options);
};

/// The first is the default.
constexpr std::array backends{
    Backend{"vulkan", vulkan::open_device},
#ifdef WEFT_HAS_WEBGPU
    Backend{"webgpu", webgpu::open_device},
#endif
#ifdef WEFT_HAS_D3D12
    Backend{"d3d12", d3d12::open_device},
#endif
    Backend{"null", vulkan::open_null_device},
};

}  // namespace

Result<Gpu> Gpu::create(const GpuOptions& options) {
  const char* variable = std::getenv("WEFT_BACKEND");
  const std::string wanted = options.backend.empty() && variable != nullptr ? variable : options.backend;
  std::string names;
  for (const Backend& backend : backends) {
    if (wanted.empty() || wanted == backend.name) {
      WEFT_TRY_SET(std::unique_ptr<rhi::Device> device, backend.open(options));
      return detail::make_gpu(std::move(device), options).and_then([&](Gpu gpu) {
        return live::capture_if_asked(std::move(gpu), options);
      });
    }
    names.append(names.empty() ? "" : ", ").append(backend.name);
  }
  return fail(ErrorCode::unsupported, "this build of Weft has no executor named '{}', only: {}", wanted, names);
}

}  // namespace weft
