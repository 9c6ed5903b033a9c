#include <fmt/core.h>

#include <atomic>
#include <filesystem>

#include "demo.hpp"
#include "renderer/gltf/gltf.hpp"
#include "renderer/scene/landscape.hpp"
#include "renderer/scene/stage.hpp"
#include "renderer/shaders.hpp"

namespace demo {

namespace {

weft::Result<renderer::Scene> load_scene(const std::string& path, weft::Size size) {
  if (path.empty()) {
    return renderer::landscape();
  }
  return renderer::load_gltf(path).map([&](renderer::Model model) {
    for (const std::string& warning : model.warnings) {
      fmt::print(stderr, "weft-demo: warning: {}: {}\n", path, warning);
    }
    return renderer::stage(std::move(model.scene), static_cast<float>(size.width) / static_cast<float>(size.height));
  });
}

/// Finds the usual mistakes before the frames are drawn, which can take long.
weft::Status check_outputs(const Options& options) {
  for (const std::filesystem::path path : {options.out, options.report, options.trace}) {
    const auto cannot_write = [&](const char* why) {
      return failure(weft::ErrorCode::file_error, fmt::format("cannot write {}: {}", path.string(), why));
    };
    std::error_code error;
    if (path.has_parent_path() && !std::filesystem::is_directory(path.parent_path(), error)) {
      return cannot_write("its folder does not exist");
    }
    if (std::filesystem::equivalent(path, options.model, error)) {
      return cannot_write("it is the model");
    }
  }
  return {};
}

weft::Status run(const Options& options) {
  const weft::Result<renderer::Scene> scene = load_scene(options.model, options.size);
  if (!scene) {
    return tl::unexpected(scene.error());
  }
  weft::Result<weft::Gpu> gpu = weft::Gpu::create(options.gpu);
  if (!gpu) {
    return tl::unexpected(gpu.error());
  }
  const std::unique_ptr<ImGuiContext, void (*)(ImGuiContext*)> context(ImGui::CreateContext(), ImGui::DestroyContext);
  ImGui::GetIO().IniFilename = nullptr;
  return Demo::create(*gpu, *scene, options).and_then([&](Demo demo) {
    return options.headless ? run_headless(*gpu, demo, options) : run_in_window(*gpu, demo, options);
  });
}

int run_and_report(Options options) {
  // Counting here, and not with `Gpu::stats`, includes what validation says when the device is closed.
  std::atomic<int> messages = 0;
  options.gpu.log = [&messages](weft::Severity severity, std::string_view text) {
    if (severity != weft::Severity::info) {
      fmt::print(stderr, "weft-demo: {}\n", text);
      ++messages;
    }
  };
  options.gpu.hot_reload = !renderer::shader_folder().empty();
  options.gpu.graph.profile = options.stats ? weft::Profile::passes : weft::Profile::off;

  if (const weft::Status status = check_outputs(options).and_then([&] { return run(options); }); !status) {
    fmt::print(stderr, "weft-demo: {}\n", status.error().text());
    return 1;
  }
  if (options.gpu.validate && messages > 0) {
    fmt::print(stderr, "weft-demo: validation gave {} messages\n", messages.load());
    return 1;
  }
  return 0;
}

}  // namespace

}  // namespace demo

int main(int argc, char** argv) {
  auto parsed = demo::parse_options(argc, argv);
  if (const int* status = std::get_if<int>(&parsed)) {
    return *status;
  }
  return demo::run_and_report(std::get<demo::Options>(std::move(parsed)));
}
