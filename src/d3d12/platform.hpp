#pragma once

#include <memory>
#include <string>

#include "d3d12/api.hpp"
#include "d3d12/compiler.hpp"
#include "rhi/device.hpp"

// All that differs between Windows (windows_platform.cpp) and vkd3d (vkd3d_platform.cpp). Events are not among it: on
// both, `ID3D12Fence::SetEventOnCompletion` blocks when it is given none.

namespace weft::d3d12 {

/// A blob's text, without the zero that ends it.
inline std::string_view text_in(ID3DBlob& blob) { return bytes_in(blob).substr(0, bytes_in(blob).find('\0')); }

/// What a device runs on.
struct Adapter {
  std::string name;
  std::string driver;
  bool software = false;
};

/// A device and its runtime. It outlives everything made on the device. Any thread may use it.
class Platform {
 public:
  /// Opens the best device whose name has `rhi::wanted_device(options)`. With `options.validate`, the debug layer (on
  /// vkd3d, Vulkan's validation) reports to `log`, which outlives the platform.
  static Result<std::unique_ptr<Platform>> create(const GpuOptions& options, rhi::Device& log);
  /// Shares the user's device. Validation needs one that was made with the debug layer on.
  static Result<std::unique_ptr<Platform>> adopt(ID3D12Device& device, const GpuOptions& options, rhi::Device& log);

  Platform() = default;
  Platform(const Platform&) = delete;
  Platform(Platform&&) = delete;
  Platform& operator=(const Platform&) = delete;
  Platform& operator=(Platform&&) = delete;
  virtual ~Platform() = default;

  [[nodiscard]] virtual ID3D12Device& device() const = 0;
  [[nodiscard]] virtual const Adapter& adapter() const = 0;
  [[nodiscard]] virtual const HlslCompiler& compiler() const = 0;
  /// A root signature of version 1.0, as `CreateRootSignature` takes it.
  [[nodiscard]] virtual Result<Com<ID3DBlob>> serialize(const D3D12_ROOT_SIGNATURE_DESC& desc) const = 0;
  /// Passes on what validation has queued. Call it after submitting and after waiting.
  virtual void pass_messages() = 0;

 protected:
  using Serialize = HRESULT (*)(const D3D12_ROOT_SIGNATURE_DESC*, D3D_ROOT_SIGNATURE_VERSION, ID3DBlob**, ID3DBlob**);

  static Result<Com<ID3DBlob>> serialize_with(Serialize function, const D3D12_ROOT_SIGNATURE_DESC& desc) {
    ID3DBlob* made = nullptr;
    ID3DBlob* reason = nullptr;
    const HRESULT result = function(&desc, D3D_ROOT_SIGNATURE_VERSION_1_0, &made, &reason);
    Com<ID3DBlob> blob(made);
    if (const Com<ID3DBlob> message(reason); FAILED(result) && message) {
      return fail(ErrorCode::driver_error, "the root signature was refused: {}", text_in(*message));
    }
    WEFT_TRY(outcome(result, "D3D12SerializeRootSignature"));
    return blob;
  }
};

}  // namespace weft::d3d12
