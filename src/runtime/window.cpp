#include "runtime/window.hpp"

#include "base/failure.hpp"
#include "runtime/device_state.hpp"
#include "runtime/native.hpp"

namespace weft {
namespace detail {

WindowState::WindowState(std::shared_ptr<DeviceState> device, const WindowDesc& desc)
    : device_(std::move(device)), desc_(desc) {
  if (desc.surface.kind != Surface::Kind::none) {
    status_ = device_->rhi().create_surface(desc.surface).map([&](std::unique_ptr<rhi::Surface> surface) {
      surface_ = std::move(surface);
    });
  }
}

WindowState::~WindowState() {
  // The user destroys the platform's window next, so its swapchains must go now.
  if (surface_) {
    static_cast<void>(device_->wait_idle());
  }
}

Result<rhi::Image*> WindowState::acquire(const DeviceState& device) {
  WEFT_TRY(status_);
  if (&device != device_.get()) {
    return fail(ErrorCode::invalid_handle, "the window belongs to another device");
  }
  WEFT_TRY_SET(current_, surface_ ? acquire_from_surface() : acquire_offscreen());
  minimised_ = current_ == nullptr;
  if (current_ != nullptr) {
    last_shape_ = current_->desc().shape;
  }
  return current_;
}

Result<rhi::Image*> WindowState::acquire_offscreen() {
  if (desc_.width == 0 || desc_.height == 0) {
    return nullptr;
  }
  if (stale_) {
    const bool drawable = any(device_->rhi().support(desc_.format).usage, Usage::color);
    const ImageShape shape{.size = {desc_.width, desc_.height}, .format = drawable ? desc_.format : Format::rgba8_srgb};
    // Like a swapchain's image, it comes to every frame as presenting leaves it.
    offscreen_ = device_->make_image("screen", shape, Usage::none, {}, {.exit = State{Access::present}});
  }
  stale_ = !offscreen_.status();
  WEFT_TRY(offscreen_.status());
  return image_of(offscreen_.state());
}

Result<rhi::Image*> WindowState::acquire_from_surface() {
  std::erase_if(replaced_, [](const Replaced& old) { return old.frames.expired(); });
  // A window that is being dragged can outdate a new swapchain at once; then the frame is skipped.
  constexpr int attempts = 3;
  for (int attempt = 0; attempt < attempts && !acquired_; ++attempt) {
    if (stale_ || !swapchain_) {
      WEFT_TRY(replace_swapchain());
    }
    if (!swapchain_) {
      break;
    }
    stale_ = true;
    WEFT_TRY_SET(const rhi::Acquired result, swapchain_->acquire());
    stale_ = result != rhi::Acquired::image;
    acquired_ = result != rhi::Acquired::out_of_date;
  }
  return acquired_ ? &swapchain_->image() : nullptr;
}

Status WindowState::replace_swapchain() {
  auto made = surface_->create_swapchain(desc_, swapchain_.get());
  if (swapchain_) {
    auto frames = std::make_shared<char>();
    replaced_.push_back({std::move(swapchain_), frames});
    device_->graveyard().bury(as_retirable(std::move(frames)));
  }
  WEFT_TRY_SET(swapchain_, std::move(made));
  return {};
}

Status WindowState::present() {
  acquired_ = false;
  const Result<rhi::Acquired> result = swapchain_->present();
  stale_ = stale_ || !result || *result != rhi::Acquired::image;
  return result.map([](rhi::Acquired) {});
}

void WindowState::abandon() {
  acquired_ = false;
  stale_ = true;
}

}  // namespace detail

Window Gpu::window(const WindowDesc& desc) const {
  return detail::Internals::own<Window>(std::make_shared<detail::WindowState>(device_, desc));
}

Status Window::status() const {
  return *this ? state()->status() : fail(ErrorCode::invalid_handle, "the window is empty");
}

void Window::resize(std::uint32_t width, std::uint32_t height) const {
  if (*this) {
    state()->set(&WindowDesc::width, width);
    state()->set(&WindowDesc::height, height);
  }
}

void Window::set_format(Format format) const {
  if (*this) {
    state()->set(&WindowDesc::format, format);
  }
}

void Window::set_mode(PresentMode mode) const {
  if (*this) {
    state()->set(&WindowDesc::mode, mode);
  }
}

bool Window::minimised() const { return *this && state()->minimised(); }

}  // namespace weft
