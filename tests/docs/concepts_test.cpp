// The code of docs/concepts.md.

#include "support/gpu_test.hpp"

namespace {

using testing::ElementsAre;
using weft::test::values;

class Concepts : public weft::test::GpuTest {
 protected:
  weft::Kernel make_scale() {
    return gpu().kernel({weft::Shader::glsl(R"(#version 450
      layout(local_size_x = 64) in;
      layout(binding = 0) buffer Numbers { float at[]; } numbers;
      layout(push_constant) uniform Constants { float factor; };

      void main() {
        if (gl_GlobalInvocationID.x < numbers.at.length()) numbers.at[gl_GlobalInvocationID.x] *= factor;
      })")});
  }
};

TEST_F(Concepts, FramesAndVersions) {
  weft::Gpu& gpu = this->gpu();
  const weft::Kernel scale = make_scale();

  weft::Frame frame = gpu.frame();
  weft::Buffer numbers = frame.buffer("numbers", 3 * sizeof(float));
  frame.upload("fill", numbers, std::array{1.0F, 2.0F, 3.0F});

  const weft::Buffer before = numbers;
  frame.dispatch("double", scale, {{"numbers", numbers}, {"factor", 2.0F}}, weft::threads(3));
  const weft::Readback now = frame.readback("now", numbers);      // 2, 4, 6
  const weft::Readback earlier = frame.readback("then", before);  // 1, 2, 3: it runs before "double"

  const weft::Status status = frame.submit();

  ASSERT_OK(status);
  EXPECT_THAT(values<float>(now), ElementsAre(2, 4, 6));
  EXPECT_THAT(values<float>(earlier), ElementsAre(1, 2, 3));
}

TEST_F(Concepts, Placeholders) {
  const weft::Kernel scale = make_scale();
  weft::Frame frame = gpu().frame();
  weft::Buffer numbers = frame.buffer("numbers", sizeof(float));

  weft::Buffer later = frame.buffer_placeholder("later");
  frame.dispatch("consumer", scale, {{"numbers", later}, {"factor", 2.0F}}, weft::threads(1));
  frame.upload("producer", numbers, std::array{5.0F});
  frame.fulfil(later, numbers);

  const weft::Readback ticket = frame.readback("back", later);
  ASSERT_OK(frame.submit());
  EXPECT_THAT(values<float>(ticket), ElementsAre(10));
}

TEST_F(Concepts, CallbacksAndLastingResources) {
  weft::Gpu& gpu = this->gpu();
  const weft::Kernel scale = make_scale();
  const weft::LastingBuffer state = gpu.buffer("state", std::array{1.0F, 2.0F, 3.0F});
  for (const float expected : {2.0F, 4.0F}) {
    weft::Frame frame = gpu.frame();
    weft::Buffer numbers = frame.import(state);

    frame.pass("double", {.async = true}, {weft::update(numbers)}, [&](weft::Commands& commands) {
      commands.pipeline(scale);
      commands.bind({{"numbers", numbers}, {"factor", 2.0F}});
      commands.dispatch(weft::threads(3));
    });

    const weft::Readback ticket = frame.readback("back", numbers);
    ASSERT_OK(frame.submit());
    EXPECT_THAT(values<float>(ticket), ElementsAre(expected, 2 * expected, 3 * expected));
  }
}

TEST_F(Concepts, TexturesAndHeadlessWindows) {
  weft::Gpu& gpu = this->gpu();
  const weft::Pipeline tile = gpu.pipeline({.fragment = weft::Shader::glsl(R"(
      uniform sampler2D bricks;
      out vec4 color;
      void main() { color = texture(bricks, gl_FragCoord.xy / 2); })")});
  const std::array<std::uint32_t, 4> texels{0xFF0000FF, 0xFF00FF00, 0xFFFF0000, 0xFFFFFFFF};
  const weft::Texture bricks =
      gpu.texture("bricks", {.format = weft::Format::rgba8_srgb, .size = {2, 2}, .mips = weft::all_mips}, texels);
  const weft::Window window = gpu.window({.width = 64, .height = 48});

  weft::Frame frame = gpu.frame();
  weft::Image screen = frame.acquire(window);
  frame.fullscreen("tile", tile, screen, {{"bricks", bricks}, {"bricks", weft::sampler::repeat}});
  const weft::Readback shot = frame.readback("shot", screen);
  const weft::Result<std::span<const std::byte>> pixels = frame.submit().and_then([&] { return shot.wait(); });

  ASSERT_OK(pixels);
  const std::vector<std::uint32_t> seen = values<std::uint32_t>(shot);
  ASSERT_EQ(seen.size(), 64 * 48);
  EXPECT_EQ((std::array{seen[2], seen[3], seen[64 + 2], seen[64 + 3]}), texels);
}

TEST_F(Concepts, History) {
  const weft::Pipeline fade = gpu().pipeline({.fragment = weft::Shader::glsl(R"(
      uniform sampler2D previous;
      uniform Constants { bool valid; };
      out vec4 color;
      void main() { color = valid ? texelFetch(previous, ivec2(0), 0) / 2 : vec4(1); })")});
  const weft::Window window = gpu().window({.width = 1, .height = 1});
  weft::History history;
  for (const int half : {0x3C00, 0x3800, 0x3400}) {
    weft::Frame frame = gpu().frame();
    weft::Image screen = frame.acquire(window);

    weft::HistoryImages trail =
        frame.history("trail", history, {.format = weft::Format::rgba16_float, .size = weft::relative(screen)});
    frame.fullscreen("fade", fade, trail.current, {{"previous", trail.previous}, {"valid", trail.valid}});
    frame.keep(trail.current);

    frame.blit("show", trail.current, screen);
    const weft::Readback ticket = frame.readback("back", trail.current);
    ASSERT_OK(frame.submit());
    EXPECT_THAT(values<std::uint16_t>(ticket), testing::Each(half));
  }
}

}  // namespace
