#include "demo.hpp"

#include <fmt/format.h>

#include <chrono>
#include <glm/geometric.hpp>

namespace demo {

namespace {

weft::Result<renderer::Settings> choose_settings(const weft::Gpu& gpu, const renderer::Scene& scene,
                                                 const Options& options) {
  renderer::Settings settings = options.settings;
  settings.sun = options.sun.value_or(scene.sun);
  settings.samples = options.samples.value_or(renderer::Renderer::supports(gpu, 4) ? 4 : 1);
  if (!renderer::Renderer::supports(gpu, settings.samples)) {
    std::vector<std::uint32_t> counts(renderer::sample_counts.begin(), renderer::sample_counts.end());
    std::erase_if(counts, [&](std::uint32_t count) { return !renderer::Renderer::supports(gpu, count); });
    return failure(weft::ErrorCode::unsupported,
                   fmt::format("--msaa {} is not possible on {}, which has {}", settings.samples, gpu.info().name,
                               fmt::join(counts, ", ")));
  }
  if (settings.view == renderer::ViewMode::wireframe && !gpu.info().features.wireframe) {
    return failure(weft::ErrorCode::unsupported, "--view wireframe is not possible on " + gpu.info().name);
  }
  return settings;
}

}  // namespace

weft::Result<Demo> Demo::create(weft::Gpu& gpu, const renderer::Scene& scene, const Options& options) {
  const weft::Result<renderer::Settings> settings = choose_settings(gpu, scene, options);
  if (!settings) {
    return tl::unexpected(settings.error());
  }
  weft::Result<renderer::GpuScene> uploaded = renderer::GpuScene::upload(gpu, scene);
  if (!uploaded) {
    return tl::unexpected(uploaded.error());
  }
  Demo demo(gpu, std::move(*uploaded));
  demo.controls = {{.camera = scene.camera, .settings = *settings}, options.fly, options.cascades};
  if (options.eye || options.target) {
    demo.controls.inputs.camera.aim(options.eye.value_or(scene.camera.eye()),
                                    options.target.value_or(scene.camera.target));
  }
  if (options.stats) {
    demo.stats_.emplace();
  }
  demo.controls.inspector = options.inspect || !options.inspect_image.empty();
  demo.inspector_.choice().image = options.inspect_image;
  return demo.observers_.start(gpu, options).map([&] { return std::move(demo); });
}

weft::Status Demo::draw(const std::function<weft::Image(weft::Frame&)>& target) {
  weft::Frame frame = gpu_->frame();
  weft::Image screen = target(frame);
  const auto start = std::chrono::steady_clock::now();

  ImGui::NewFrame();
  const bool shows_ui = controls.inputs.settings.shows(renderer::Effect::ui);
  if (shows_ui) {
    show_panel(controls, *gpu_, live);
  }
  steer(controls);
  controls.inputs.scene = &scene_;
  controls.inputs.time = static_cast<float>(ImGui::GetTime());

  const renderer::Outputs outputs = renderer_.draw(frame, screen, controls.inputs);
  if (controls.cascades) {
    show_cascades(frame, ui_, outputs.cascades);
  }
  if (controls.inspector && shows_ui) {
    inspector_.show(frame, ui_, &controls.inspector);
  }
  ImGui::Render();
  ui_.draw(frame, screen, *ImGui::GetDrawData());
  const weft::Format format = frame.describe(screen).format;
  weft::Status status = frame.submit();

  if (stats_) {
    stats_->add(gpu_->graph(),
                std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
  observers_.add(gpu_->graph());
  if (live && status && !std::exchange(prepared_, true)) {
    renderer_.prepare(*gpu_, format);
  }
  return status;
}

weft::Status Demo::finish() {
  return observers_.finish(gpu_->graph()).and_then([&] { return stats_ ? stats_->print(*gpu_) : weft::Status(); });
}

}  // namespace demo
