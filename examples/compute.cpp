// A kernel paints the Mandelbrot set and counts the pixels inside it. The count comes back by a ticket, which never
// stalls a frame, and gives the set's area: about 1.51.

#include <cstdio>
#include <cstring>

#include "support/example.hpp"

namespace {

// The picture spans 3.2 by 2.4.
constexpr double pictured_area = 3.2 * 2.4;

constexpr const char* mandelbrot_kernel = R"(#version 450
  layout(local_size_x = 8, local_size_y = 8) in;
  layout(binding = 0, rgba16f) uniform writeonly image2D picture;
  layout(binding = 1) buffer Tally { uint inside; uint all; } tally;
  void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(picture);
    if (any(greaterThanEqual(pixel, size))) return;
    vec2 c = vec2(-2.2, -1.2) + vec2(3.2, 2.4) * (vec2(pixel) + 0.5) / vec2(size), z = c;
    int steps = 0;
    for (; steps < 500 && dot(z, z) < 4; ++steps) z = vec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    atomicAdd(tally.inside, steps == 500 ? 1 : 0);
    atomicAdd(tally.all, 1);
    imageStore(picture, pixel, vec4(steps == 500 ? vec3(0) : pow(vec3(min(steps / 40.0, 1)), vec3(2, 1.4, 0.7)), 1));
  })";

struct Tally {
  std::uint32_t inside = 0;
  std::uint32_t all = 0;
};

double area_of(const weft::Readback& ticket) {
  Tally tally;
  std::memcpy(&tally, example::check(ticket.wait()).data(), sizeof(tally));
  return pictured_area * tally.inside / tally.all;
}

}  // namespace

int main(int argc, char** argv) {
  example::App app(argc, argv, "compute");
  const weft::Kernel mandelbrot = app.gpu.kernel(weft::Shader::glsl(mandelbrot_kernel));

  weft::Readback ticket;
  bool printed = false;
  while (app.next()) {
    weft::Frame frame = app.gpu.frame();
    weft::Image screen = frame.acquire(app.window);
    weft::Image picture =
        frame.image("picture", {.format = weft::Format::rgba16_float, .size = weft::relative(screen)});
    weft::Buffer tally = frame.buffer("tally", sizeof(Tally));
    frame.clear("reset", tally);
    // The shader says what is read and written, and the image how many threads to run.
    frame.dispatch("mandelbrot", mandelbrot, {{"picture", weft::overwrite(picture)}, {"tally", tally}});
    frame.blit("show", picture, screen);
    if (!ticket) {
      ticket = frame.readback("count", tally);
    }
    app.submit(frame, screen);

    if (!printed && ticket.ready()) {
      std::printf("area: %.3f\n", area_of(ticket));
      printed = true;
    }
  }
  if (ticket && !printed) {
    std::printf("area: %.3f\n", area_of(ticket));
  }
  return app.finish();
}
