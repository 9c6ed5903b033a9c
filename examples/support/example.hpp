#pragma once

// What the examples share: their arguments, a window or an image in its place, and a PNG of the last frame.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <weft/weft.hpp>

struct GLFWwindow;

namespace example {

/// Prints the error and ends the program.
[[noreturn]] void quit(const weft::Error& error);

/// The value of a result that succeeded.
template <class T>
T check(weft::Result<T> result) {
  if (!result) {
    quit(result.error());
  }
  if constexpr (!std::is_void_v<T>) {
    return std::move(*result);
  }
}

/// The command line, and the desktop window that it asks for. Without a display, a run is headless.
class Session {
 public:
  Session(int argc, char** argv, const char* name);

  /// Handles the window's events, and says whether to draw another frame.
  bool next();
  /// Whether this frame's picture should go to `save`.
  [[nodiscard]] bool wants_picture() const { return !out_.empty() && frames_begun_ == frames_; }
  /// Writes tightly packed texels of an 8-bit RGBA or BGRA format to the file that --out names.
  void save(std::span<const std::byte> texels, weft::Extent size, weft::Format format) const;

  /// The number of this frame, from 0.
  [[nodiscard]] std::uint32_t frame() const { return frames_begun_ - 1; }
  [[nodiscard]] weft::Extent size() const;
  /// Null in a headless run.
  [[nodiscard]] GLFWwindow* glfw() const { return glfw_.get(); }
  /// What --backend and --validate ask for.
  [[nodiscard]] const weft::GpuOptions& gpu_options() const { return gpu_options_; }

 private:
  struct CloseWindow {
    void operator()(GLFWwindow* window) const;
  };

  weft::GpuOptions gpu_options_;
  weft::Extent size_{640, 480};
  std::string out_;
  std::uint32_t frames_ = 0;  ///< 0 runs until the window is closed.
  std::uint32_t frames_begun_ = 0;
  std::unique_ptr<GLFWwindow, CloseWindow> glfw_;
};

/// A session with a device and a swapchain.
class App {
 public:
  App(int argc, char** argv, const char* name);

  /// Says whether to draw another frame.
  bool next();
  /// Presents `screen` and submits the frame.
  void submit(weft::Frame& frame, weft::Image screen);
  /// The program's exit code: a failure if validation had anything to say.
  [[nodiscard]] int finish() const;

  Session session;
  weft::Gpu gpu;
  weft::Window window;
};

}  // namespace example
