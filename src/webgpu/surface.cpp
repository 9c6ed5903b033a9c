#include "webgpu/surface.hpp"

#include <algorithm>

#include "rhi/refusals.hpp"
#include "webgpu/convert.hpp"
#include "webgpu/lowering.hpp"

// wgpu-native aborts on whatever it refuses of a surface, so everything is checked first.

namespace weft::webgpu {
namespace {

using Kind = weft::Surface::Kind;

#if defined(_WIN32)
constexpr std::array platform_kinds{Kind::win32};
#elif defined(__APPLE__)
constexpr std::array platform_kinds{Kind::metal};
#else
constexpr std::array platform_kinds{Kind::xlib, Kind::wayland};
#endif

/// What a surface offers on an adapter.
struct Offer {
  std::vector<WGPUTextureFormat> formats;
  std::vector<WGPUPresentMode> modes;
  WGPUTextureUsage usage = 0;
};

Result<Offer> offer_of(WGPUSurface surface, WGPUAdapter adapter) {
  WGPUSurfaceCapabilities given{};
  if (wgpuSurfaceGetCapabilities(surface, adapter, &given) != WGPUStatus_Success) {
    return fail(ErrorCode::surface_lost, "WebGPU cannot tell what the surface offers");
  }
  Offer offer{{given.formats, given.formats + given.formatCount},
              {given.presentModes, given.presentModes + given.presentModeCount},
              given.usages};
  wgpuSurfaceCapabilitiesFreeMembers(given);
  if (offer.formats.empty()) {
    return fail(ErrorCode::surface_lost, "the window is gone, or this device cannot present to it");
  }
  return offer;
}

class Surface final : public rhi::Surface {
 public:
  Surface(Device& device, Owned<WGPUSurface> handle, std::uint64_t window)
      : rhi::Surface(device), handle_(std::move(handle)), window_(window) {}
  Surface(const Surface&) = delete;
  Surface(Surface&&) = delete;
  Surface& operator=(const Surface&) = delete;
  Surface& operator=(Surface&&) = delete;

  ~Surface() override {
    if (configured_) {
      const auto lock = device_of(*this).lock_queue();
      std::erase(device_of(*this).windows(), window_);
    }
  }

  Result<std::unique_ptr<rhi::Swapchain>> create_swapchain(const WindowDesc& desc, rhi::Swapchain* old) override {
    Device& device = device_of(*this);
    if (old != nullptr) {
      static_cast<Swapchain*>(old)->release();
    }
    if (desc.width == 0 || desc.height == 0) {
      return nullptr;
    }
    if (std::max(desc.width, desc.height) > device.limits().maxTextureDimension2D) {
      return fail(ErrorCode::unsupported, "a window of {}x{} is beyond this device's {} pixels a side", desc.width,
                  desc.height, device.limits().maxTextureDimension2D);
    }
    WEFT_TRY_SET(const Offer offer, offer_of(handle_.get(), device.handles().adapter));
    const std::array formats{desc.format, Format::bgra8_srgb, Format::rgba8_srgb};
    const auto* format =
        std::ranges::find_first_of(formats, offer.formats, {}, [](Format ours) { return to_webgpu(ours); });
    if (format == formats.end()) {
      return fail(ErrorCode::unsupported, "the surface has no 8-bit sRGB format");
    }
    // In the order of `PresentMode`.
    constexpr std::array modes{WGPUPresentMode_Fifo, WGPUPresentMode_Mailbox, WGPUPresentMode_Immediate};
    const WGPUPresentMode mode = modes.at(index_of(desc.mode));
    // Not for shaders: groups are kept from frame to frame, and the texture is not.
    const Usage usage = usage_of_texture(offer.usage, *format) & (Usage::color | Usage::copy_src | Usage::copy_dst);
    const WGPUSurfaceConfiguration configuration{
        .device = device.handle(),
        .format = to_webgpu(*format),
        .usage = texture_usage(usage),
        .width = desc.width,
        .height = desc.height,
        .alphaMode = WGPUCompositeAlphaMode_Auto,
        .presentMode = std::ranges::count(offer.modes, mode) != 0 ? mode : WGPUPresentMode_Fifo};
    // Configuring waits for the queue to be empty, and fails if it then is not.
    const auto lock = device.lock_queue();
    WEFT_TRY(device.confirm_alive());
    if (!configured_) {
      if (std::ranges::count(device.windows(), window_) != 0) {
        return fail(ErrorCode::invalid_call, "another Window already shows pictures in the same window");
      }
      device.windows().push_back(window_);
      configured_ = true;
    }
    wgpuSurfaceConfigure(handle_.get(), &configuration);
    return std::make_unique<Swapchain>(device, handle_.get(),
                                       rhi::ImageDesc{{.size = {desc.width, desc.height}, .format = *format}, usage});
  }

 private:
  Owned<WGPUSurface> handle_;
  std::uint64_t window_;
  bool configured_ = false;
};

WGPUSurface open_surface(WGPUInstance instance, const weft::Surface& window) {
  const auto open = [instance](const auto& source) {
    const WGPUSurfaceDescriptor descriptor{.nextInChain = &source.chain};
    return wgpuInstanceCreateSurface(instance, &descriptor);
  };
  void* pointer = reinterpret_cast<void*>(static_cast<std::uintptr_t>(window.window));
  switch (window.kind) {
    case Kind::xlib:
      return open(
          WGPUSurfaceSourceXlibWindow{{.sType = WGPUSType_SurfaceSourceXlibWindow}, window.display, window.window});
    case Kind::wayland:
      return open(
          WGPUSurfaceSourceWaylandSurface{{.sType = WGPUSType_SurfaceSourceWaylandSurface}, window.display, pointer});
    case Kind::win32:
      return open(WGPUSurfaceSourceWindowsHWND{{.sType = WGPUSType_SurfaceSourceWindowsHWND}, window.display, pointer});
    case Kind::metal: return open(WGPUSurfaceSourceMetalLayer{{.sType = WGPUSType_SurfaceSourceMetalLayer}, pointer});
    default: wgpuSurfaceAddRef(static_cast<WGPUSurface>(pointer)); return static_cast<WGPUSurface>(pointer);
  }
}

}  // namespace

Result<std::unique_ptr<rhi::Surface>> Device::create_surface(const weft::Surface& window) {
  if (window.kind != Kind::native && std::ranges::count(platform_kinds, window.kind) == 0) {
    return fail(ErrorCode::unsupported, "this platform has no surface of that kind");
  }
  WEFT_TRY(rhi::check_names_window(window));
  Owned<WGPUSurface> surface(open_surface(instance_.get(), window));
  WEFT_TRY(offer_of(surface.get(), adapter_.get()));
  return std::make_unique<Surface>(*this, std::move(surface), window.window);
}

Result<rhi::Acquired> Swapchain::acquire() {
  const Device& device = device_of(*this);
  release();
  WEFT_TRY(device.confirm_alive());
  WGPUSurfaceTexture next{};
  wgpuSurfaceGetCurrentTexture(surface_, &next);
  if (next.texture != nullptr) {
    // Also when it is suboptimal: only the user can tell WebGPU a better size.
    WEFT_TRY(device.checked([&] { image_.exchange(Owned<WGPUTexture>(next.texture)); }));
    return rhi::Acquired::image;
  }
  if (next.status == WGPUSurfaceGetCurrentTextureStatus_Outdated ||
      next.status == WGPUSurfaceGetCurrentTextureStatus_Timeout) {
    return rhi::Acquired::out_of_date;
  }
  return fail(ErrorCode::surface_lost, "the surface gives no more images");
}

// On a lost device, wgpu-native aborts as it takes back an image, and as it releases a surface whose image is out.
void Swapchain::abandon_with_surface(Owned<WGPUTexture> texture) {
  abandon(std::move(texture));
  wgpuSurfaceAddRef(surface_);
}

void Swapchain::release() {
  if (Owned<WGPUTexture> unshown = image_.exchange(nullptr); unshown && !device_of(*this).confirm_alive()) {
    abandon_with_surface(std::move(unshown));
  }
}

Result<Owned<WGPUCommandBuffer>> Swapchain::clear() {
  const Device& device = device_of(*this);
  return device.create([&] {
    const Owned<WGPUCommandEncoder> encoder(wgpuDeviceCreateCommandEncoder(device.handle(), nullptr));
    const Owned<WGPUTextureView> view(wgpuTextureCreateView(image_.handle(), nullptr));
    clear_view(encoder.get(), view.get(), image_.desc().shape.format, {});
    return wgpuCommandEncoderFinish(encoder.get(), nullptr);
  });
}

Result<rhi::Acquired> Swapchain::present() {
  const Device& device = device_of(*this);
  WEFT_TRY(device.alive());
  const WGPUStatus status = wgpuSurfacePresent(surface_);
  Owned<WGPUTexture> shown = image_.exchange(nullptr);
  if (status == WGPUStatus_Success) {
    return rhi::Acquired::image;
  }
  if (Status alive = device.confirm_alive(); !alive) {
    abandon_with_surface(std::move(shown));
    return Failure(std::move(alive.error()));
  }
  // Releasing it would make wgpu-native discard what the surface no longer has, and abort.
  abandon(std::move(shown));
  return fail(ErrorCode::surface_lost, "the image could not be presented");
}

}  // namespace weft::webgpu
