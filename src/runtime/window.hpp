#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "rhi/device.hpp"

namespace weft::detail {

/// A surface, and the swapchain that suits it now.
///
/// An image that was acquired for a frame that failed stays acquired, and goes to the next frame.
class WindowState {
 public:
  WindowState(std::shared_ptr<DeviceState> device, const WindowDesc& desc);
  WindowState(const WindowState&) = delete;
  WindowState(WindowState&&) = delete;
  WindowState& operator=(const WindowState&) = delete;
  WindowState& operator=(WindowState&&) = delete;
  ~WindowState();

  /// The image for a frame of `device` to draw to, or null while the window has no area.
  Result<rhi::Image*> acquire(const DeviceState& device);
  /// Shows the acquired image, whose frame has been submitted. The caller holds the submit mutex.
  Status present();
  /// Starts afresh with the next frame, since this one was submitted only in part.
  void abandon();

  /// Changes one wish for the next swapchain.
  template <class T>
  void set(T WindowDesc::* field, T value) {
    stale_ = stale_ || desc_.*field != value;
    desc_.*field = value;
  }

  [[nodiscard]] const Status& status() const { return status_; }
  [[nodiscard]] bool minimised() const { return minimised_; }
  /// What the last `acquire` gave.
  [[nodiscard]] rhi::Image* current() const { return current_; }
  [[nodiscard]] const ImageShape& last_shape() const { return last_shape_; }
  [[nodiscard]] rhi::Swapchain* swapchain() const { return swapchain_.get(); }
  /// The image that stands for the screen where there is no surface.
  [[nodiscard]] const LastingImage& offscreen() const { return offscreen_; }

 private:
  /// A swapchain whose frames may still run. It does not wait in the graveyard, which any thread sweeps: on Win32,
  /// destroying it may wait for the window's thread, while that waits for a lock of the sweeper's.
  struct Replaced {
    std::unique_ptr<rhi::Swapchain> swapchain;
    /// What waits there in its place.
    std::weak_ptr<const void> frames;
  };

  Result<rhi::Image*> acquire_offscreen();
  Result<rhi::Image*> acquire_from_surface();
  Status replace_swapchain();

  std::shared_ptr<DeviceState> device_;
  WindowDesc desc_;
  Status status_;
  std::unique_ptr<rhi::Surface> surface_;
  std::unique_ptr<rhi::Swapchain> swapchain_;
  std::vector<Replaced> replaced_;
  LastingImage offscreen_;
  rhi::Image* current_ = nullptr;
  ImageShape last_shape_{.format = Format::rgba8_srgb};
  bool stale_ = true;
  bool acquired_ = false;
  bool minimised_ = false;
};

}  // namespace weft::detail
