// Shows a step of docs/tutorial.md in a window.

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <weft/glfw.hpp>

#include "tutorial.hpp"

namespace {

constexpr const char* usage = "usage: tutorial [STEP [FRAMES]], where STEP is from 1 to 4";

weft::Status run(GLFWwindow* handle, int step, std::uint64_t frames) {
  weft::Result<weft::Gpu> gpu = weft::Gpu::create({.shader_paths = {SHADER_FOLDER}, .hot_reload = true});
  if (!gpu) {
    return tl::unexpected(gpu.error());
  }
  const weft::Window window = weft::glfw::window(*gpu, handle);
  const tutorial::Painter paint = tutorial::make_painter(*gpu, step);

  while (weft::glfw::poll(window, handle)) {
    weft::Frame frame = gpu->frame();
    weft::Image screen = frame.acquire(window);
    paint(frame, screen);
    frame.present(screen);
    if (weft::Status status = frame.submit(); !status) {
      return status;
    }
    if (gpu->graph().stats().frames == frames) {
      break;
    }
  }
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  if (const std::string_view first = argc > 1 ? argv[1] : ""; first == "--help" || first == "--version") {
    std::puts(first == "--help" ? usage : VERSION);
    return EXIT_SUCCESS;
  }
  const int step = argc > 1 ? std::atoi(argv[1]) : 4;
  const int frames = argc > 2 ? std::atoi(argv[2]) : 0;
  if (step < 1 || step > 4) {
    std::fprintf(stderr, "%s\n", usage);
    return EXIT_FAILURE;
  }

  glfwInit();
  glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
  GLFWwindow* handle = glfwCreateWindow(960, 540, "Tutorial", nullptr, nullptr);
  if (handle == nullptr) {
    std::fputs("There is no display\n", stderr);
    return EXIT_FAILURE;
  }
  const weft::Status status = run(handle, step, frames);
  if (!status) {
    std::fprintf(stderr, "%s\n", status.error().text().c_str());
  }
  glfwTerminate();
  return status ? EXIT_SUCCESS : EXIT_FAILURE;
}
