// What particles must show, before a black wall at z = 0.

#include "studio.hpp"

namespace renderer::test {

namespace {

class Particles : public PictureTest {
 protected:
  Particles() {
    add_box({0, 0, -1}, {20, 20, 1}, {.base_color = {0, 0, 0, 1}, .unlit = true});
    inputs.settings.samples = 1;
    for (const Effect effect : {Effect::bloom, Effect::fog, Effect::shadows, Effect::ssao, Effect::taa}) {
      inputs.settings.set_shown(effect, false);
    }
  }
};

TEST_F(Particles, DriftWithTheAirUntilTheirLivesEnd) {
  scene.emitters = {{.position = {-1.5F, 1, 0.5F}, .velocity = {2, 0, 0}, .size = 0.1F, .rate = 200, .life = 1.3F}};
  for (const int frames : {1, 12}) {
    frame_seconds = 0.25F;
    const Shot shot = shoot(frames);
    EXPECT_GT(shot.grey(pixel({-1, 1, 0.5F})), 200) << frames;
    // The oldest has come about two metres.
    EXPECT_LT(shot.grey(pixel({0.7F, 1, 0.5F})), 3) << frames;
    EXPECT_LT(shot.grey(pixel({-1.8F, 1, 0.5F})), 3) << frames;
    EXPECT_LT(shot.grey(pixel({-1, 0.7F, 0.5F})), 3) << frames;
  }
  EXPECT_LT(shoot_without(Effect::particles).grey(pixel({-1, 1, 0.5F})), 3);
}

// One long frame makes every particle anew, so a particle that compaction lost, doubled or moved would show.
TEST_F(Particles, AreTheSameAtAnyFrameRateEvenInAFullPool) {
  for (const float x : {-1.2F, 1.2F}) {
    scene.emitters.push_back({.position = {x, -1.2F, 1},
                              .radius = 0.9F,
                              .color = glm::vec3(0.1F),
                              .rate = max_particles / 4.0F - 1,
                              .life = 2});
  }
  inputs.camera.aim({0, 4, 4}, {0, -1, 1});
  size = {256, 192};
  // Particles that move take steps of other lengths, so only those at rest agree exactly.
  for (const auto& [speed, tolerance, share] : {std::tuple{0.0F, 2, 0.0}, {1.5F, 20, 0.005}}) {
    for (Emitter& emitter : scene.emitters) {
      emitter.velocity.y = speed;
    }
    frame_seconds = 2.5F;
    const Shot at_once = shoot(2);
    frame_seconds = 0.5F;
    EXPECT_LE(share_changed(at_once, shoot(6), tolerance), share) << speed;
    EXPECT_GT(share_changed(at_once, shoot(), tolerance), share + 0.01) << "the test can tell two moments apart";
  }
}

TEST_F(Particles, FadeAsTheySinkIntoASurface) {
  const auto brightness = [&](float z) {
    scene.emitters = {{.position = {0, 0, z}, .color = glm::vec3(0.01F), .size = 0.4F}};
    return shoot().grey(pixel({0, 0, z}));
  };
  const int clear_of_it = brightness(0.5F);
  EXPECT_GT(clear_of_it, 60);
  EXPECT_NEAR(brightness(1), clear_of_it, 4);
  EXPECT_THAT(brightness(0.1F), testing::AllOf(testing::Gt(10), testing::Lt(clear_of_it - 20)));
  EXPECT_LT(brightness(-0.01F), 2);
}

TEST_F(Particles, TooManyAndEndlessOnesAreRefused) {
  const auto is_refused = [&](const Emitter& emitter, std::string_view why) {
    scene.emitters = {emitter};
    return weft::test::fails_with(GpuScene::upload(gpu(), scene), weft::ErrorCode::limit_exceeded, {why});
  };
  EXPECT_TRUE(is_refused({.rate = max_particles}, "16384 particles"));
  EXPECT_TRUE(is_refused({.life = 61}, "60 seconds"));
  EXPECT_TRUE(is_refused({.rate = 0}, "rate above 0"));
  EXPECT_TRUE(is_refused({.rate = NAN}, "rate above 0"));
}

}  // namespace

}  // namespace renderer::test
