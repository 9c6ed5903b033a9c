#include <malloc.h>

#include <algorithm>

#include "random/sketch.hpp"
#include "support/gpu_test.hpp"

namespace weft::test {
namespace {

/// Frames that keep changing their shapes, their resources and their options, so that every cache keeps missing.
class RestlessProgram {
 public:
  explicit RestlessProgram(Gpu& gpu)
      : gpu_(gpu),
        window_(gpu.window({.width = 64, .height = 64})),
        kernel_(gpu.kernel(KernelDesc{Shader::glsl(R"(#version 450
          layout(local_size_x = 8, local_size_y = 8) in;
          layout(binding = 0) uniform sampler2D source;
          layout(binding = 1) uniform sampler2D extra;
          layout(binding = 2, rgba16f) writeonly uniform image2D result;
          layout(binding = 3) uniform Tint { vec4 tint; };
          void main() {
            ivec2 at = ivec2(gl_GlobalInvocationID.xy);
            imageStore(result, at, tint * texelFetch(source, at, 0) * texelFetch(extra, ivec2(0), 0));
          })")})) {}

  Status run_frame() {
    if (dice_.percent(30)) {
      window_.resize(16 + dice_.below(1000), 16 + dice_.below(1000));
    }
    if (!texture_ || dice_.percent(5)) {
      texture_ = gpu_.texture("texture", {Format::rgba8_unorm}, bytes_of(dice_.below(256)));
      lasting_ = gpu_.buffer("lasting", 4 + 4 * dice_.below(1000));
    }
    if (dice_.percent(1)) {
      gpu_.graph().set_options({.cached_plans = dice_.pick({0U, 2U, 8U}), .verify = false});
    }
    Frame frame = gpu_.frame();
    Image screen = frame.acquire(window_);
    const ImageDesc desc{Format::rgba16_float, relative(screen)};
    HistoryImages history = frame.history("history", history_, desc);
    Image color = history.previous;
    for (std::uint32_t filters = dice_.below(3); filters > 0; --filters) {
      Image next = frame.image("filtered " + std::to_string(dice_.below(1'000'000)), desc);
      const std::array<float, 4> tint{static_cast<float>(dice_.below(100))};
      frame.dispatch("filter", kernel_,
                     {{"source", color}, {"extra", texture_}, {"result", overwrite(next)}, {"tint", tint}});
      color = next;
    }
    frame.copy("keep", color, history.current);
    frame.keep(history.current);
    frame.blit("show", color, screen);
    if (dice_.percent(10)) {
      Buffer buffer = frame.import(lasting_);
      frame.upload("upload", buffer, bytes_of(dice_.below(256)));
      ticket_ = frame.readback("fetch", buffer);
    }
    return dice_.percent(2) ? Status{} : frame.submit();
  }

 private:
  Gpu& gpu_;
  Dice dice_{1};
  Window window_;
  Kernel kernel_;
  Texture texture_;
  LastingBuffer lasting_;
  History history_;
  Readback ticket_;
};

struct Peaks {
  std::uint64_t objects = 0;
  std::uint64_t device_bytes = 0;
  std::uint64_t host_bytes = 0;
};

TEST(Endurance, AHundredThousandChangingFramesLeaveMemoryFlat) {
  Result<Gpu> gpu = Gpu::create({.backend = "null", .graph = {.verify = false}});
  ASSERT_OK(gpu);
  RestlessProgram program(*gpu);
  std::array<Peaks, 5> fifths{};
  for (Peaks& peaks : fifths) {
    for (int frame = 0; frame < 20'000; ++frame) {
      ASSERT_OK(program.run_frame());
      if (frame % 50 == 0) {
        const struct mallinfo2 heap = mallinfo2();
        peaks = {std::max(peaks.objects, gpu->stats().objects), std::max(peaks.device_bytes, gpu->stats().memory_bytes),
                 std::max<std::uint64_t>(peaks.host_bytes, heap.uordblks + heap.hblkhd)};
      }
    }
  }
  EXPECT_GT(gpu->graph().stats().plans_built, 50'000U);
  // Peaks of a random program vary. Leaking one object or sixteen bytes in each frame would be far beyond this.
  EXPECT_LT(fifths.back().objects, fifths.front().objects * 3 / 2);
  EXPECT_LT(fifths.back().device_bytes, fifths.front().device_bytes * 3 / 2);
  EXPECT_LT(fifths.back().host_bytes, fifths.front().host_bytes + 500'000);
}

}  // namespace
}  // namespace weft::test
