// A newcomer's usual mistakes. Each error must say how to mend it.

#include "support/gpu_test.hpp"

namespace weft::test {
namespace {

using enum ErrorCode;

class FirstMistakes : public GpuTest {
 protected:
  /// Dispatches a kernel that adds a weight to a counter, with one of its bindings replaced.
  Status add(Frame& frame, const Binding& mistake) {
    const Kernel kernel = gpu().kernel(Shader::glsl(R"(
      uniform Constants { uint which; float weights[4]; };
      buffer Counter { float counter; };
      void main() { counter += weights[which]; })"));
    const std::array<float, 16> weights{};
    Buffer counter = frame.import(gpu().buffer("counter", 4));
    std::vector<Binding> bindings{{"which", 0U}, {"weights", weights}, {"counter", counter}};
    std::erase_if(bindings, [&](const Binding& binding) { return binding.slot.hash == mistake.slot.hash; });
    bindings.push_back(mistake);
    frame.dispatch("add", kernel, bindings, {.threads = Extent{}, .side_effect = true});
    return frame.submit();
  }

  Pipeline show_depth() {
    return gpu().pipeline({.fragment = Shader::glsl(R"(
      uniform sampler2D depth;
      out vec4 color;
      void main() { color = texelFetch(depth, ivec2(0), 0); })")});
  }
};

TEST_F(FirstMistakes, ANumberOf64Bits) {
  Frame frame = gpu().frame();
  EXPECT_TRUE(fails_with(add(frame, {"which", std::uint64_t{1}}), slot_mismatch, {"'which'", "cast to 32 bits"}));
}

TEST_F(FirstMistakes, AnArrayWithoutPadding) {
  Frame frame = gpu().frame();
  EXPECT_TRUE(fails_with(add(frame, {"weights", std::array<float, 4>{}}), slot_mismatch, {"'weights'", "to 16 bytes"}));
}

TEST_F(FirstMistakes, AValueForAStorageBuffer) {
  Frame frame = gpu().frame();
  EXPECT_TRUE(fails_with(add(frame, {"counter", 0.0F}), slot_mismatch, {"'counter'", "Frame::data"}));
}

TEST_F(FirstMistakes, ACounterThatIsNotCleared) {
  Frame frame = gpu().frame();
  EXPECT_TRUE(fails_with(add(frame, {"counter", frame.buffer("new", 4)}), read_of_nothing, {"'new'", "clear it"}));
}

TEST_F(FirstMistakes, SamplingTheDepthTarget) {
  for (const bool mended : {false, true}) {
    Frame frame = gpu().frame();
    Image color = frame.import(gpu().image("color", {Format::rgba8_unorm}));
    Image depth = frame.import(gpu().image("depth", {Format::d32_float}));
    frame.draw("soft", {.color = {color}, .depth = mended ? read_only(depth) : DepthTarget(depth)}, show_depth(),
               {{"depth", depth}, {"depth", sampler::nearest}}, {.count = 3});
    const Status status = frame.submit();
    EXPECT_TRUE(mended ? testing::AssertionResult(status.has_value())
                       : fails_with(status, conflicting_uses, {"'depth'", "weft::read_only"}));
  }
}

TEST_F(FirstMistakes, ArgumentsThatThePassDoesNotDeclare) {
  Frame frame = gpu().frame();
  Image color = frame.import(gpu().image("color", {Format::rgba8_unorm}));
  const Image depth = frame.import(gpu().image("depth", {Format::d32_float}));
  const Buffer arguments = frame.import(gpu().buffer("arguments", sizeof(IndirectDraw)));
  frame.raster("many", {.color = {color}}, {{"depth", depth}, {"depth", sampler::nearest}}, [&](Draw& draw) {
    draw.pipeline(show_depth());
    draw.draw({.indirect = arguments});
  });
  EXPECT_TRUE(fails_with(frame.submit(), undeclared_resource, {"'arguments'", "weft::indirect"}));
}

TEST_F(FirstMistakes, ATargetThatIsNotCleared) {
  const Pipeline white = gpu().pipeline({.fragment = Shader::glsl("out vec4 c; void main() { c = vec4(1); }")});
  const auto draw = [&](Start start) {
    Frame frame = gpu().frame();
    Image color = frame.image("color", {Format::rgba8_unorm});
    frame.draw("white", {.color = {{color, start}}, .side_effect = true}, white, {}, {.count = 3});
    return frame.submit();
  };
  EXPECT_TRUE(fails_with(draw(Start::keep), read_of_nothing, {"'color'", "clear value", "Start::discard"}));
  EXPECT_OK(draw(Start::discard));
}

TEST_F(FirstMistakes, DrawingToACopyOfTheScreensHandle) {
  const Window window = gpu().window({.width = 1, .height = 1});
  Frame frame = gpu().frame();
  const Image screen = frame.acquire(window);
  Image copy = screen;
  frame.raster("fill", {.color = {{copy, clear()}}});
  frame.present(screen);
  EXPECT_TRUE(fails_with(frame.submit(), final_version_overwritten, {"'screen'", "Image&"}));
}

TEST_F(FirstMistakes, StoringToTheScreen) {
  const Window window = gpu().window({.width = 1, .height = 1});
  Frame frame = gpu().frame();
  Image screen = frame.acquire(window);
  frame.pass("fill", {}, {overwrite(screen)}, [](Commands&) {});
  EXPECT_TRUE(fails_with(frame.submit(), invalid_access, {"'screen'", "rgba8_srgb", "blit"}));
}

TEST_F(FirstMistakes, TexelsOfThreeChannels) {
  EXPECT_TRUE(fails_with(gpu().texture("rgb", {Format::rgba8_srgb, {2, 2}}, std::array<char, 12>{}).status(),
                         invalid_resource, {"takes 16 bytes of rgba8_srgb, but was given 12"}));
}

TEST_F(FirstMistakes, AKernelsFileIsNamedByAnyText) {
  EXPECT_TRUE(fails_with(gpu().kernel(std::string("lost.comp")).status(), shader_not_found, {"'lost.comp'"}));
  take_messages();
}

TEST(ErrorText, NamesALineOnce) {
  const std::source_location here = std::source_location::current();
  const std::source_location below = std::source_location::current();
  EXPECT_THAT((Error{.where = here, .other = here}.text()), testing::Not(testing::HasSubstr("note")));
  EXPECT_THAT((Error{.where = here, .other = below}.text()), testing::HasSubstr("note"));
}

}  // namespace
}  // namespace weft::test
