#include "studio.hpp"

namespace renderer::test {

namespace {

class StudioEnvironment : public testing::Environment {
 public:
  void SetUp() override { studio.emplace().open(); }
  void TearDown() override { studio->close(); }

  std::optional<Studio> studio;
};

// GoogleTest owns it.
auto* const environment = static_cast<StudioEnvironment*>(testing::AddGlobalTestEnvironment(new StudioEnvironment));

}  // namespace

PictureTest::PictureTest() {
  inputs.settings.shadow_size = 256;
  inputs.settings.sun = {90, 45};
  inputs.camera.aim({0, 0, 5}, {0, 0, 0});
}

void PictureTest::TearDown() {
  gpu().graph().set_options({.verify = true});
  EXPECT_THAT(environment->studio->take_messages(), testing::IsEmpty());
}

weft::Gpu& PictureTest::gpu() { return environment->studio->gpu(); }

Shot PictureTest::shoot(int frames, const std::function<void(int)>& before) {
  const weft::Result<GpuScene> uploaded = GpuScene::upload(gpu(), scene);
  EXPECT_OK(uploaded);
  Renderer& renderer = *environment->studio->renderer;
  renderer.cut();
  weft::Readback ticket;
  for (int i = 0; uploaded && i < frames; ++i) {
    if (before) {
      before(i);
    }
    weft::Frame frame = gpu().frame();
    weft::Image target = frame.image("target", {.format = weft::Format::rgba8_srgb, .size = size});
    renderer.draw(frame, target, {&*uploaded, inputs.camera, inputs.settings, static_cast<float>(i) * frame_seconds});
    ticket = frame.readback("picture", target);
    EXPECT_OK(frame.submit());
  }
  return {static_cast<int>(size.width), static_cast<int>(size.height), weft::test::values<std::uint8_t>(ticket)};
}

Shot PictureTest::shoot_without(Effect effect, int frames) {
  inputs.settings.set_shown(effect, false);
  Shot shot = shoot(frames);
  inputs.settings.set_shown(effect, true);
  return shot;
}

glm::ivec2 PictureTest::pixel(glm::vec3 point) const {
  const glm::vec2 pixels(size.width, size.height);
  const glm::vec4 clip = inputs.camera.clip_from_world(pixels.x / pixels.y) * glm::vec4(point, 1);
  return (glm::vec2(clip.x, -clip.y) / clip.w * 0.5F + 0.5F) * pixels;
}

void PictureTest::add_box(glm::vec3 center, glm::vec3 half_size, const Material& material) {
  scene.objects.push_back({scene.add(shapes::box(half_size)), scene.add(material), shapes::place(center)});
}

void PictureTest::use(Scene chosen) {
  scene = std::move(chosen);
  inputs.camera = scene.camera;
  inputs.settings.sun = scene.sun;
}

}  // namespace renderer::test
