#pragma once

#include <functional>
#include <memory>

#include "observers.hpp"
#include "options.hpp"
#include "panel.hpp"
#include "stats.hpp"
#include "weft/inspector.hpp"

namespace demo {

/// An error that is only a message.
inline tl::unexpected<weft::Error> failure(weft::ErrorCode code, std::string message) {
  return tl::unexpected(weft::Error{code, std::move(message)});
}

/// What the demo does in a window and without one. An ImGui context must be current while it lives.
class Demo {
 public:
  /// Uploads the scene. It fails if the device lacks something that the options ask for.
  static weft::Result<Demo> create(weft::Gpu& gpu, const renderer::Scene& scene, const Options& options);

  /// Draws and submits a frame, to the image that `target` brings into it. `ImGuiIO` holds the input and the time.
  weft::Status draw(const std::function<weft::Image(weft::Frame&)>& target);

  /// Prints the statistics and writes the report and the trace, if they were asked for.
  weft::Status finish();

  Controls controls;
  /// Someone is watching: the panel shows the frame rate, and pipelines are built before they are needed.
  bool live = false;

 private:
  Demo(weft::Gpu& gpu, renderer::GpuScene scene) : gpu_(&gpu), scene_(std::move(scene)), renderer_(gpu), ui_(gpu) {}

  weft::Gpu* gpu_;
  renderer::GpuScene scene_;
  renderer::Renderer renderer_;
  weft::ImGuiRenderer ui_;
  weft::Inspector inspector_;
  Observers observers_;
  std::optional<Stats> stats_;
  bool prepared_ = false;
};

/// Draws frames to an image, and writes the last as a PNG.
weft::Status run_headless(weft::Gpu& gpu, Demo& demo, const Options& options);

/// Draws to a window until it is closed; or as `run_headless` does, if there is no display.
weft::Status run_in_window(weft::Gpu& gpu, Demo& demo, const Options& options);

}  // namespace demo
