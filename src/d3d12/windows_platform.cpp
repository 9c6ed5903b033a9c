#include "d3d12/platform.hpp"
#include "d3d12/windows_compiler.hpp"
#include "rhi/rules.hpp"

// After d3d12/api.hpp, which says how Windows' types are declared.
#include <d3d12sdklayers.h>
#include <dxgi1_6.h>

#include <mutex>
#include <vector>

namespace weft::d3d12 {
namespace {

Result<Com<IDXGIFactory6>> make_factory() {
  return make<IDXGIFactory6>("CreateDXGIFactory2", [](auto&&... made) { return CreateDXGIFactory2(0, made...); });
}

Adapter describe(IDXGIAdapter1& adapter) {
  DXGI_ADAPTER_DESC1 desc{};
  adapter.GetDesc1(&desc);
  std::array<char, sizeof(desc.Description) * 2> name{};
  WideCharToMultiByte(CP_UTF8, 0, desc.Description, -1, name.data(), static_cast<int>(name.size()), nullptr, nullptr);
  LARGE_INTEGER version{};
  adapter.CheckInterfaceSupport(iid<IDXGIDevice>(), &version);
  return {.name = name.data(),
          .driver = fmt::format("{}.{}.{}.{}", HIWORD(version.HighPart), LOWORD(version.HighPart),
                                HIWORD(version.LowPart), LOWORD(version.LowPart)),
          .software = (desc.Flags & DXGI_ADAPTER_FLAG_SOFTWARE) != 0};
}

/// The layer is the whole process's, and turning it on removes the devices that were made without it.
Status enable_debug_layer() {
  const auto debug = make<ID3D12Debug>("D3D12GetDebugInterface", D3D12GetDebugInterface);
  if (!debug) {
    return fail(ErrorCode::unsupported,
                "Direct3D's debug layer is not installed: it comes with Windows' optional feature Graphics Tools");
  }
  (*debug)->EnableDebugLayer();
  return {};
}

Result<Com<ID3D12Device>> open_best(const GpuOptions& options, const rhi::Device& log) {
  WEFT_TRY_SET(const auto factory, make_factory());
  const std::string wanted = rhi::wanted_device(options);
  std::string reasons;
  for (UINT i = 0;; ++i) {
    const auto adapter = make<IDXGIAdapter1>("EnumAdapterByGpuPreference", [&](auto&&... made) {
      return factory->EnumAdapterByGpuPreference(i, DXGI_GPU_PREFERENCE_HIGH_PERFORMANCE, made...);
    });
    if (!adapter) {
      return fail(ErrorCode::no_device, "no Direct3D 12 device serves{}", i == 0 ? ": there is none" : reasons);
    }
    const std::string name = describe(**adapter).name;
    Result<Com<ID3D12Device>> device = fail(ErrorCode::no_device, "its name does not contain '{}'", wanted);
    if (rhi::is_wanted(name, wanted)) {
      device = make<ID3D12Device>("D3D12CreateDevice", [&](auto&&... made) {
        return D3D12CreateDevice(adapter->get(), D3D_FEATURE_LEVEL_11_0, made...);
      });
    }
    if (device) {
      return device;
    }
    const std::string reason = fmt::format("skipped '{}': {}", name, device.error().message);
    log.log(Severity::info, reason);
    reasons += "; " + reason;
  }
}

/// Warnings of what Weft does on purpose.
bool is_intended(D3D12_MESSAGE_ID id) {
  // `D3D12_MESSAGE_ID_NON_OPTIMAL_BARRIER_ONLY_EXECUTE_COMMAND_LISTS`, which older headers lack.
  constexpr int only_barriers = 1356;
  switch (static_cast<int>(id)) {
    // Clear values are not known when transients are made.
    case D3D12_MESSAGE_ID_CLEARRENDERTARGETVIEW_MISMATCHINGCLEARVALUE:
    case D3D12_MESSAGE_ID_CLEARDEPTHSTENCILVIEW_MISMATCHINGCLEARVALUE:
    // One pipeline serves any pass.
    case D3D12_MESSAGE_ID_CREATEGRAPHICSPIPELINESTATE_RENDERTARGETVIEW_NOT_SET:
    case D3D12_MESSAGE_ID_CREATEGRAPHICSPIPELINESTATE_DEPTHSTENCILVIEW_NOT_SET:
    // Transient buffers share addresses.
    case D3D12_MESSAGE_ID_HEAP_ADDRESS_RANGE_INTERSECTS_MULTIPLE_BUFFERS:
    // A batch may only hand images over, and one call may take an image back and move it on.
    case only_barriers:
    case D3D12_MESSAGE_ID_RESOURCE_BARRIER_DUPLICATE_SUBRESOURCE_TRANSITIONS: return true;
    default: return false;
  }
}

class Windows final : public Platform {
 public:
  Windows(ID3D12Device& device, Adapter adapter, Com<ID3D12InfoQueue> messages, rhi::Device& log)
      : log_(&log), device_(share(device)), adapter_(std::move(adapter)), messages_(std::move(messages)) {}
  Windows(const Windows&) = delete;
  Windows(Windows&&) = delete;
  Windows& operator=(const Windows&) = delete;
  Windows& operator=(Windows&&) = delete;
  ~Windows() override { pass_messages(); }

  [[nodiscard]] ID3D12Device& device() const override { return *device_; }
  [[nodiscard]] const Adapter& adapter() const override { return adapter_; }
  [[nodiscard]] const HlslCompiler& compiler() const override { return *compiler_; }
  [[nodiscard]] Result<Com<ID3DBlob>> serialize(const D3D12_ROOT_SIGNATURE_DESC& desc) const override {
    return serialize_with(D3D12SerializeRootSignature, desc);
  }

  void pass_messages() override {
    if (!messages_) {
      return;
    }
    const std::lock_guard lock(mutex_);
    for (UINT64 i = 0; i < messages_->GetNumStoredMessages(); ++i) {
      pass_message(i);
    }
    messages_->ClearStoredMessages();
  }

 private:
  void pass_message(UINT64 index) {
    SIZE_T bytes = 0;
    messages_->GetMessage(index, nullptr, &bytes);
    // Its text follows it.
    std::vector<D3D12_MESSAGE> room((bytes / sizeof(D3D12_MESSAGE)) + 1);
    if (FAILED(messages_->GetMessage(index, room.data(), &bytes))) {
      return;
    }
    const D3D12_MESSAGE& message = room[0];
    if (message.Severity <= D3D12_MESSAGE_SEVERITY_WARNING && !is_intended(message.ID)) {
      const bool warning = message.Severity == D3D12_MESSAGE_SEVERITY_WARNING;
      log_->log_validation(warning ? Severity::warning : Severity::error, message.pDescription);
    }
  }

  rhi::Device* log_;
  std::unique_ptr<HlslCompiler> compiler_ = windows::open_compiler();
  Com<ID3D12Device> device_;
  Adapter adapter_;
  Com<ID3D12InfoQueue> messages_;
  std::mutex mutex_;
};

}  // namespace

Result<std::unique_ptr<Platform>> Platform::create(const GpuOptions& options, rhi::Device& log) {
  if (options.validate) {
    WEFT_TRY(enable_debug_layer());
  }
  WEFT_TRY_SET(const auto device, open_best(options, log));
  return adopt(*device, options, log);
}

Result<std::unique_ptr<Platform>> Platform::adopt(ID3D12Device& device, const GpuOptions& options, rhi::Device& log) {
  Com<ID3D12InfoQueue> messages = options.validate ? query<ID3D12InfoQueue>(device) : nullptr;
  if (options.validate && !messages) {
    return fail(ErrorCode::unsupported, "validation needs a device that was made with the debug layer on");
  }
  WEFT_TRY_SET(const auto factory, make_factory());
  WEFT_TRY_SET(const auto adapter, make<IDXGIAdapter1>("EnumAdapterByLuid", [&](auto&&... made) {
                 return factory->EnumAdapterByLuid(device.GetAdapterLuid(), made...);
               }));
  return std::make_unique<Windows>(device, describe(*adapter), std::move(messages), log);
}

}  // namespace weft::d3d12
