// The picture at the end of each step of docs/tutorial.md.

#include "../../examples/tutorial/tutorial.hpp"

#include "support/gpu_test.hpp"

namespace weft::test {
namespace {

using Color = std::array<float, 4>;

class Tutorial : public GpuTest {
 protected:
  [[nodiscard]] GpuOptions options() const override { return {.shader_paths = {SHADER_FOLDER}}; }

  void draw(int step) {
    const tutorial::Painter paint = tutorial::make_painter(gpu(), step);
    Frame frame = gpu().frame();
    Image screen = frame.image("screen", {Format::rgba16_float, {width, height}});
    paint(frame, screen);
    Image floats = frame.image("floats", {Format::rgba32_float, {width, height}});
    frame.blit("convert", screen, floats);
    const Readback ticket = frame.readback("picture", floats);
    ASSERT_OK(frame.submit());
    pixels_ = values<Color>(ticket);
  }

  /// The colour at a fraction of the picture's width and height.
  [[nodiscard]] Color at(double x, double y) const {
    return pixels_.at(static_cast<std::size_t>(y * height) * width + static_cast<std::size_t>(x * width));
  }

  static auto is(float red, float green, float blue) {
    return testing::Pointwise(testing::FloatNear(0.03F), Color{red, green, blue, 1});
  }

 private:
  static constexpr std::uint32_t width = 192;
  static constexpr std::uint32_t height = 108;
  std::vector<Color> pixels_;
};

// The sun stands 4 / sqrt(26) high, and the ambient light is 0.2.
constexpr float lit_floor = 0.6F * (0.2F + 0.7845F);
constexpr float dark_floor = 0.6F * 0.2F;

TEST_F(Tutorial, Triangle) {
  draw(1);
  EXPECT_THAT(at(0.1, 0.1), is(0, 0, 0));
  EXPECT_THAT(at(0.5, 0.22), is(0.9F, 0.05F, 0.05F));
}

TEST_F(Tutorial, Scene) {
  draw(2);
  EXPECT_THAT(at(0.02, 0.02), is(0.1F, 0.2F, 0.4F));
  EXPECT_THAT(at(0.52, 0.48), is(lit_floor, lit_floor, lit_floor));
  EXPECT_THAT(at(0.41, 0.42), is(0.317F, 0.04F, 0.04F));
}

TEST_F(Tutorial, Shadows) {
  draw(3);
  EXPECT_THAT(at(0.52, 0.48), is(dark_floor, dark_floor, dark_floor));
  EXPECT_THAT(at(0.45, 0.7), is(lit_floor, lit_floor, lit_floor));
  EXPECT_THAT(at(0.41, 0.42), is(0.317F, 0.04F, 0.04F));
}

TEST_F(Tutorial, PostProcessing) {
  draw(4);
  EXPECT_THAT(at(0.02, 0.02), is(0.095F, 0.181F, 0.33F));
  // The grey floor turns warm beside the bright box.
  const Color floor = at(0.68, 0.69);
  EXPECT_GT(floor[0], floor[2] + 0.02F);
  EXPECT_LT(at(0.68, 0.52)[0], 1);
}

}  // namespace
}  // namespace weft::test
