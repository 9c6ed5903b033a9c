#pragma once

#include "renderer/renderer.hpp"
#include "renderer/scene/shapes.hpp"
#include "shot.hpp"
#include "support/gpu_test.hpp"

namespace renderer::test {

/// One device and one renderer for all the tests of a program, since building the pipelines takes longer than any test.
/// It is checked as `GpuTest` checks each test's own.
class Studio : public weft::test::GpuTest {
 public:
  void open() {
    SetUp();
    if (!HasFatalFailure()) {
      renderer.emplace(gpu());
    }
  }

  void close() {
    renderer.reset();
    TearDown();
  }

  using GpuTest::gpu;
  using GpuTest::take_messages;
  std::optional<Renderer> renderer;

 private:
  void TestBody() override {}
};

/// A test that draws `scene` with `inputs`.
class PictureTest : public testing::Test {
 protected:
  PictureTest();
  void TearDown() override;

  static weft::Gpu& gpu();

  /// The last of some frames that follow a cut. `before` is called with the number of each.
  Shot shoot(int frames = 1, const std::function<void(int)>& before = {});
  /// The same with an effect hidden.
  Shot shoot_without(Effect effect, int frames = 1);

  /// Where the camera sees a point.
  [[nodiscard]] glm::ivec2 pixel(glm::vec3 point) const;

  void add_box(glm::vec3 center, glm::vec3 half_size, const Material& material = {});
  /// Takes a scene's camera and sun too.
  void use(Scene chosen);

  Scene scene;
  Inputs inputs;
  weft::Size size{128, 96};
  float frame_seconds = 1.0F / 60;
};

}  // namespace renderer::test
