#include "example.hpp"

#include <stb/stb_image_write.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>
#include <vector>
#include <weft/glfw.hpp>

namespace example {
namespace {

constexpr std::uint32_t headless_frames = 10;

GLFWwindow* open_window(weft::Extent size, const char* title) {
  if (glfwInit() == GLFW_FALSE) {
    return nullptr;
  }
  glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
  return glfwCreateWindow(static_cast<int>(size.width), static_cast<int>(size.height), title, nullptr, nullptr);
}

weft::Window make_window(const weft::Gpu& gpu, const Session& session) {
  if (session.glfw() != nullptr) {
    return weft::glfw::window(gpu, session.glfw());
  }
  return gpu.window({.width = session.size().width, .height = session.size().height});
}

}  // namespace

void quit(const weft::Error& error) {
  std::fprintf(stderr, "%s\n", error.text().c_str());
  std::fflush(nullptr);
  // Worker threads may still be running, so static objects must stay as they are.
  std::_Exit(EXIT_FAILURE);
}

Session::Session(int argc, char** argv, const char* name) {
  bool headless = false;
  std::pair size{size_.width, size_.height};
  CLI::App cli(std::string("The ") + name + " example of Weft");
  cli.set_version_flag("--version", WEFT_VERSION);
  cli.add_flag("--headless", headless, "Draw to an image, not to a window");
  cli.add_flag("--validate", gpu_options_.validate, "Turn on validation, and fail on any message");
  cli.add_option("--backend", gpu_options_.backend, "The executor");
  cli.add_option("--size", size, "The size in pixels, as WxH")->delimiter('x')->check(CLI::Range(1, 16384));
  cli.add_option("--frames", frames_, "Stop after this many frames")->check(CLI::PositiveNumber);
  cli.add_option("--out", out_, "Save the last frame to this PNG file");
  try {
    cli.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::exit(cli.exit(error));
  }
  size_ = {size.first, size.second};

  if (!headless) {
    glfw_.reset(open_window(size_, name));
    if (glfw_ == nullptr) {
      out_ = out_.empty() ? std::string(name) + ".png" : out_;
      std::fprintf(stderr, "There is no display, so the picture goes to %s\n", out_.c_str());
    }
  }
  if (frames_ == 0 && (glfw_ == nullptr || !out_.empty())) {
    frames_ = headless_frames;
  }
}

void Session::CloseWindow::operator()(GLFWwindow* window) const {
  glfwDestroyWindow(window);
  glfwTerminate();
}

bool Session::next() {
  if (glfw_ != nullptr && !weft::glfw::poll(glfw())) {
    return false;
  }
  return ++frames_begun_ <= frames_ || frames_ == 0;
}

weft::Extent Session::size() const { return glfw_ != nullptr ? weft::glfw::size(glfw()) : size_; }

void Session::save(std::span<const std::byte> texels, weft::Extent size, weft::Format format) const {
  const bool blue_first = format == weft::Format::bgra8_srgb || format == weft::Format::bgra8_unorm;
  std::vector<std::byte> rgb;
  for (std::size_t i = 0; i < texels.size(); i += 4) {
    rgb.insert(rgb.end(), {texels[blue_first ? i + 2 : i], texels[i + 1], texels[blue_first ? i : i + 2]});
  }
  if (stbi_write_png(out_.c_str(), static_cast<int>(size.width), static_cast<int>(size.height), 3, rgb.data(), 0) ==
      0) {
    quit({weft::ErrorCode::file_error, "cannot write '" + out_ + "'"});
  }
}

App::App(int argc, char** argv, const char* name)
    : session(argc, argv, name),
      gpu(check(weft::Gpu::create(session.gpu_options()))),
      window(make_window(gpu, session)) {
  check(window.status());
}

bool App::next() {
  if (!session.next()) {
    return false;
  }
  const weft::Extent size = session.size();
  window.resize(size.width, size.height);
  return true;
}

void App::submit(weft::Frame& frame, weft::Image screen) {
  const weft::ImageDesc desc = frame.describe(screen);
  const weft::Readback picture = session.wants_picture() ? frame.readback("picture", screen) : weft::Readback{};
  frame.present(screen);
  check(frame.submit());
  if (picture) {
    session.save(check(picture.wait()), {desc.size.width, desc.size.height}, desc.format);
  }
}

int App::finish() const {
  check(gpu.wait_idle());
  return gpu.stats().validation_messages == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace example
