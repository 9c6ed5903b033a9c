// Draws a picture of two pixels, and checks them. With EXECUTOR, it uses that component alone.

#include <cstdio>
#include <cstring>
#include <weft/weft.hpp>

#ifdef EXECUTOR
#include EXECUTOR_HEADER
#else
#define EXECUTOR Gpu
#endif

int main() {
  weft::Result<weft::Gpu> gpu = weft::EXECUTOR::create({.cache_directory = ""});
  if (!gpu) {
    std::puts(gpu.error().text().c_str());
    return 1;
  }
  const weft::Pipeline halves = gpu->pipeline({.fragment = weft::Shader::glsl(R"(#version 450
      layout(location = 0) in vec2 uv;
      layout(location = 0) out vec4 color;
      void main() { color = vec4(uv.x < 0.5, uv.x > 0.5, 0, 1); })")});

  weft::Frame frame = gpu->frame();
  weft::Image picture = frame.image("picture", {.format = weft::Format::rgba8_unorm, .size = {2, 1}});
  frame.fullscreen("halves", halves, picture);
  const weft::Readback ticket = frame.readback("pixels", picture);
  const auto pixels = frame.submit().and_then([&] { return ticket.wait(); });
  if (!pixels) {
    std::puts(pixels.error().text().c_str());
    return 1;
  }
  return pixels->size() == 8 && std::memcmp(pixels->data(), "\xFF\0\0\xFF\0\xFF\0\xFF", 8) == 0 ? 0 : 1;
}
