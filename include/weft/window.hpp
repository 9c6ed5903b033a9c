#pragma once

#include <cstdint>

#include "weft/lasting.hpp"

namespace weft {

/// A window of the platform's. It must outlive the `Window` made from it.
struct Surface {
  /// The window system, which says what `display` and `window` hold.
  enum class Kind : std::uint8_t {
    none,     ///< No window: frames are drawn to an image of the same size.
    xlib,     ///< `display` is a `Display*`, `window` a `Window`.
    wayland,  ///< `display` is a `wl_display*`, `window` a `wl_surface*`.
    win32,    ///< `display` is an `HINSTANCE`, `window` an `HWND`.
    metal,    ///< `window` is a `CAMetalLayer*`.
    native,   ///< `window` is the executor's own surface, such as a `VkSurfaceKHR`. It stays the user's.
  };

  Kind kind = Kind::none;
  void* display = nullptr;
  std::uint64_t window = 0;
};

/// When a presented image is shown. A mode that the surface lacks falls back to `vsync`.
enum class PresentMode : std::uint8_t { vsync, mailbox, immediate };

/// A window to draw to.
struct WindowDesc {
  Surface surface{};
  /// The size in pixels. It counts where the surface does not fix its own, and 0 means minimised.
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  /// With `undefined`, or one that the surface lacks, it is 8-bit sRGB: shaders write linear colours.
  Format format = Format::undefined;
  PresentMode mode = PresentMode::vsync;
};

namespace detail {
class WindowState;
}

/// A swapchain. Changes take effect at the next `Frame::acquire`, which also notices by itself when the surface is
/// out of date. One frame at a time may use it. Copies share it; letting go of the last waits for its frames.
class Window : public detail::Shared<detail::WindowState> {
 public:
  /// Why it could not be created, or success.
  [[nodiscard]] Status status() const;
  /// Says how large the window is now. Calling it every frame costs nothing.
  void resize(std::uint32_t width, std::uint32_t height) const;
  /// As `WindowDesc::format`.
  void set_format(Format format) const;
  /// As `WindowDesc::mode`.
  void set_mode(PresentMode mode) const;
  /// Whether the last acquire found nothing to draw to. That frame's passes for this window were culled.
  [[nodiscard]] bool minimised() const;
};

}  // namespace weft
