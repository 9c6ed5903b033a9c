// A warm frame allocates nothing. This program replaces `operator new` to count, on a driver that does nothing.

#include "../../apps/weft/allocations.hpp"

#include "conformance/conformance.hpp"

namespace weft::test {
namespace {

class WarmFrames : public Conformance {
 protected:
  /// WEFT_TEST_COUNT_ON names another executor, whose validation must then be off.
  [[nodiscard]] GpuOptions options() const override {
    const char* other = std::getenv("WEFT_TEST_COUNT_ON");
    return {.backend = other != nullptr ? other : "null"};
  }

  /// The allocations in 200 frames, after some to warm up.
  template <class Declare>
  std::uint64_t count_allocations(Declare declare) {
    // Long enough for the staging memory of the first uploads to be released.
    constexpr std::uint32_t cold = 48;
    std::uint64_t before = 0;
    for (std::uint32_t i = 0; i < cold + 200; ++i) {
      before = i == cold ? cli::allocation_count() : before;
      Frame frame = gpu().frame();
      declare(frame, i);
      if (const Status status = frame.submit(); !status) {
        ADD_FAILURE() << status.error().text();
        break;
      }
    }
    return cli::allocation_count() - before;
  }
};

TEST_F(WarmFrames, TheCountWorks) {
  std::unique_ptr<int> kept;
  EXPECT_EQ(count_allocations([&](Frame&, std::uint32_t) { kept = std::make_unique<int>(); }), 200U);
}

TEST_F(WarmFrames, OfPlainPassesThatToggleAllocateNothing) {
  const auto declare = [](Frame& frame, std::uint32_t number) {
    Buffer buffer = frame.buffer("buffer", 64);
    frame.pass("first", {}, {overwrite(buffer)}, [](Commands&) {});
    for (std::uint32_t i = 0; i < 50 + number % 3; ++i) {
      frame.pass("next", {.side_effect = true}, {update(buffer)},
                 [bulk = std::array<char, 500>{}](Commands&) { static_cast<void>(bulk); });
    }
  };
  EXPECT_EQ(count_allocations(declare), 0U);
}

TEST_F(WarmFrames, OfAWholeRendererAllocateNothing) {
  const Pipeline shower = show();
  const Pipeline material = fragment(R"(
    layout(binding = 0) uniform Material { vec4 tint; };
    layout(binding = 1) uniform texture2D albedo;
    void main() { color = tint * texelFetch(albedo, ivec2(0), 0); })");
  const Kernel adder = add();
  const std::array textures{gpu().texture("a", rgba8(1, 1), Words{red}), gpu().texture("b", rgba8(1, 1), Words{blue})};
  const LastingBuffer lasting = gpu().buffer("lasting", 16);
  const Window window = gpu().window({.width = 64, .height = 64});
  const std::string name = "a name that is not a literal, and is long";
  History history;
  const auto declare = [&](Frame& frame, std::uint32_t number) {
    const Frame::Group group = frame.group(name);
    Image screen = frame.acquire(window);
    Buffer buffer = frame.import(lasting);
    frame.upload("upload", buffer, bytes_of(number));
    frame.dispatch(name, adder, {{"source", frame.data(unpack(number))}, {"result", buffer}, {"amount", number}},
                   threads(4));
    const Image later = frame.image_placeholder("later");
    HistoryImages trail = frame.history("trail", history, {Format::rgba16_float, relative(screen)});
    frame.fullscreen("trail", shower, trail.current, {{"source", later}});
    frame.keep(trail.current);
    Image scene = frame.image("scene", {Format::rgba16_float, relative(screen), all_mips});
    frame.raster("scene", {.color = {{scene, clear(unpack(number))}}, .depth = clear_depth(), .samples = 4}, {},
                 [&](Draw& draw) {
                   draw.pipeline(material);
                   for (std::uint32_t i = 0; i < 100; ++i) {
                     draw.bind({{"albedo", textures[i % 2]}, {"tint", unpack(i + number)}});
                     draw.draw(3);
                   }
                 });
    frame.generate_mips("mips", scene);
    frame.fulfil(later, scene);
    frame.blit("show", trail.current, screen);
    frame.present(screen);
  };
  EXPECT_EQ(count_allocations(declare), 0U);
}

}  // namespace
}  // namespace weft::test
