// Windows, through DXGI's flip model.

#include "d3d12/convert.hpp"
#include "d3d12/resources.hpp"

// After d3d12/api.hpp, which says how COM's methods are declared.
#include <dxgi1_5.h>

#include <algorithm>

namespace weft::d3d12 {
namespace {

/// One on the screen, one waiting, and one being drawn.
constexpr UINT buffer_count = 3;

struct BackFormat {
  Format format;
  /// The flip model has no sRGB buffers, but takes an sRGB target view of a plain one.
  Format stored;
};

/// The first is the default.
constexpr std::array<BackFormat, 6> back_formats{{
    {Format::bgra8_srgb, Format::bgra8_unorm},
    {Format::rgba8_srgb, Format::rgba8_unorm},
    {Format::bgra8_unorm, Format::bgra8_unorm},
    {Format::rgba8_unorm, Format::rgba8_unorm},
    {Format::rgb10a2_unorm, Format::rgb10a2_unorm},
    {Format::rgba16_float, Format::rgba16_float},
}};

Result<Extent> client_size(HWND window) {
  RECT area{};
  if (GetClientRect(window, &area) == 0) {
    return fail(ErrorCode::surface_lost, "the window is gone");
  }
  return Extent{static_cast<std::uint32_t>(area.right), static_cast<std::uint32_t>(area.bottom)};
}

class FlipChain final : public rhi::Swapchain {
 public:
  FlipChain(Device& device, HWND window, PresentMode mode) : Swapchain(device), window_(window), mode_(mode) {}

  Status take_buffers(Com<IDXGISwapChain3> handle, Extent size, BackFormat format) {
    handle_ = std::move(handle);
    size_ = size;
    const Usage usage = Usage::color | Usage::copy_src | Usage::copy_dst |
                        (format.format == format.stored ? Usage::sampled : Usage::none);
    for (UINT i = 0; i < buffer_count; ++i) {
      WEFT_TRY_SET(auto buffer,
                   make<ID3D12Resource>("GetBuffer", [&](auto&&... made) { return handle_->GetBuffer(i, made...); }));
      images_.push_back(std::make_unique<NativeImage>(device_of(*this),
                                                      rhi::ImageDesc{{.size = size, .format = format.format}, usage}));
      images_.back()->adopt(std::move(buffer), D3D12_HEAP_TYPE_DEFAULT);
    }
    return {};
  }

  /// Lets go of the buffers, which the GPU has finished with, and gives up the swapchain.
  Com<IDXGISwapChain3> surrender() {
    images_.clear();
    return std::move(handle_);
  }

  /// The queue waits by itself for a buffer that is still on the screen.
  Result<rhi::Acquired> acquire() override {
    WEFT_TRY_SET(const Extent size, client_size(window_));
    if (size != size_) {
      return rhi::Acquired::out_of_date;
    }
    current_ = handle_->GetCurrentBackBufferIndex();
    return rhi::Acquired::image;
  }

  rhi::Image& image() override { return *images_[current_]; }

  Result<rhi::Acquired> present() override {
    const HRESULT result = handle_->Present(mode_ == PresentMode::vsync ? 1 : 0,
                                            mode_ == PresentMode::immediate ? DXGI_PRESENT_ALLOW_TEARING : 0);
    device_of(*this).pass_messages();
    WEFT_TRY(outcome(result, "Present"));
    return rhi::Acquired::image;
  }

 private:
  HWND window_;
  PresentMode mode_;
  Com<IDXGISwapChain3> handle_;
  Extent size_{};
  std::vector<std::unique_ptr<NativeImage>> images_;
  UINT current_ = 0;
};

class WindowSurface final : public rhi::Surface {
 public:
  WindowSurface(Device& device, HWND window, Com<IDXGIFactory2> factory)
      : Surface(device), window_(window), factory_(std::move(factory)) {
    BOOL allowed = FALSE;
    const Com<IDXGIFactory5> newer = query<IDXGIFactory5>(*factory_);
    tears_ = newer &&
             SUCCEEDED(newer->CheckFeatureSupport(DXGI_FEATURE_PRESENT_ALLOW_TEARING, &allowed, sizeof(allowed))) &&
             allowed != FALSE;
  }

  /// A window has one swapchain at a time, so the old one is resized. That needs its frames to have finished.
  Result<std::unique_ptr<rhi::Swapchain>> create_swapchain(const WindowDesc& desc, rhi::Swapchain* old) override {
    Device& device = device_of(*this);
    Com<IDXGISwapChain3> handle;
    if (old != nullptr) {
      WEFT_TRY(device.wait_idle());
      handle = static_cast<FlipChain*>(old)->surrender();
    }
    WEFT_TRY_SET(const Extent size, client_size(window_));
    if (size.width == 0 || size.height == 0) {
      return nullptr;
    }
    const auto wanted = std::ranges::find(back_formats, desc.format, &BackFormat::format);
    const BackFormat format = wanted != back_formats.end() ? *wanted : back_formats[0];
    const DXGI_FORMAT stored = native_format(format.stored);
    if (handle) {
      WEFT_TRY(outcome(handle->ResizeBuffers(buffer_count, size.width, size.height, stored, flags()), "ResizeBuffers"));
    } else {
      WEFT_TRY_SET(handle, create_handle(size, stored));
    }
    const PresentMode mode = desc.mode == PresentMode::immediate && !tears_ ? PresentMode::vsync : desc.mode;
    auto chain = std::make_unique<FlipChain>(device, window_, mode);
    WEFT_TRY(chain->take_buffers(std::move(handle), size, format));
    return chain;
  }

 private:
  [[nodiscard]] UINT flags() const { return tears_ ? DXGI_SWAP_CHAIN_FLAG_ALLOW_TEARING : 0; }

  Result<Com<IDXGISwapChain3>> create_handle(Extent size, DXGI_FORMAT format) {
    const DXGI_SWAP_CHAIN_DESC1 desc{.Width = size.width,
                                     .Height = size.height,
                                     .Format = format,
                                     .SampleDesc = {1, 0},
                                     .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT | DXGI_USAGE_SHADER_INPUT,
                                     .BufferCount = buffer_count,
                                     .SwapEffect = DXGI_SWAP_EFFECT_FLIP_DISCARD,
                                     .Flags = flags()};
    IDXGISwapChain1* made = nullptr;
    WEFT_TRY(outcome(factory_->CreateSwapChainForHwnd(device_of(*this).queue(Queue::graphics), window_, &desc, nullptr,
                                                      nullptr, &made),
                     "CreateSwapChainForHwnd"));
    const Com<IDXGISwapChain1> first(made);
    // Exclusive fullscreen would need the buffers resized behind the runtime's back, and forbids tearing.
    factory_->MakeWindowAssociation(window_, DXGI_MWA_NO_ALT_ENTER);
    return make<IDXGISwapChain3>("QueryInterface", [&](auto&&... other) { return first->QueryInterface(other...); });
  }

  HWND window_;
  Com<IDXGIFactory2> factory_;
  bool tears_ = false;
};

}  // namespace

Result<std::unique_ptr<rhi::Surface>> Device::create_surface(const weft::Surface& window) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  auto* handle = reinterpret_cast<HWND>(static_cast<std::uintptr_t>(window.window));
  if (window.kind != weft::Surface::Kind::win32 || IsWindow(handle) == 0) {
    return fail(ErrorCode::unsupported, "Direct3D 12 presents only to a window of Win32's");
  }
  WEFT_TRY_SET(auto factory, make<IDXGIFactory2>("CreateDXGIFactory2",
                                                 [](auto&&... made) { return CreateDXGIFactory2(0, made...); }));
  return std::make_unique<WindowSurface>(*this, handle, std::move(factory));
}

}  // namespace weft::d3d12
