// What each effect must show, in scenes of a few boxes.

#include "studio.hpp"

namespace renderer::test {

namespace {

constexpr Material grey{.base_color = {0.5F, 0.5F, 0.5F, 1}};
constexpr Material black{.base_color = {0, 0, 0, 1}, .unlit = true};
constexpr Material white{.unlit = true};

class Effects : public PictureTest {
 protected:
  /// A floor at a height of 0, seen from above and in front.
  void add_floor() {
    add_box({0, -1, 0}, {60, 1, 60}, grey);
    inputs.camera.aim({0, 5, 6}, {0, 0, 0});
  }

  /// A white square, turned a little, before a black wall.
  void add_slanted_square() {
    add_box({0, 0, -2}, {20, 20, 1}, black);
    add_box({0, 0, 0}, {1, 1, 0.001F}, white);
    scene.objects.back().transform = shapes::place({0, 0, 0}, {0, 0, 17});
    inputs.settings.set_shown(Effect::bloom, false);
  }

  static int half_covered(const Shot& shot) {
    return shot.count([&](glm::ivec2 at) { return shot.grey(at) > 40 && shot.grey(at) < 215; });
  }
};

TEST_F(Effects, ABoxShadesTheFloorAwayFromTheSunAndNowhereElse) {
  add_floor();
  add_box({1, 2, 0}, {0.6F, 0.1F, 0.6F}, grey);
  const Shot shot = shoot();
  const Shot without = shoot_without(Effect::shadows);
  const glm::ivec2 shaded = pixel({-1, 0, 0});
  const glm::ivec2 lit = pixel({1, 0, 0});
  EXPECT_LT(shot.grey(shaded), shot.grey(lit) - 40);
  EXPECT_NEAR(without.grey(shaded), without.grey(lit), 6);
  EXPECT_NEAR(shot.grey(lit), without.grey(lit), 6);
}

TEST_F(Effects, AFloorDoesNotShadeItselfUnderAnySun) {
  add_floor();
  inputs.camera.aim({0, 1.5F, 6}, {0, 0, 0});
  for (const float elevation : {4.0F, 20.0F, 90.0F}) {
    inputs.settings.sun = {70, elevation};
    EXPECT_EQ(share_changed(shoot(), shoot_without(Effect::shadows), 3), 0) << elevation;
  }
}

TEST_F(Effects, AShadowRunsUnbrokenThroughEveryCascade) {
  add_floor();
  add_box({4, 6, 0}, {2, 0.1F, 60}, grey);
  inputs.camera.aim({-0.5F, 1, 0}, {-0.5F, 0, -4});
  size = {256, 192};
  const Shot shot = shoot();
  for (float away = 1.5F; away < 25; away *= 1.1F) {
    EXPECT_LT(shot.grey(pixel({-0.9F, 0, -away})), shot.grey(pixel({0.3F, 0, -3})) - 40) << away;
  }
}

TEST_F(Effects, AShadowKeepsItsShapeWhileTheCameraMoves) {
  add_floor();
  add_box({0, 0, 0}, {0.5F, 0.01F, 0.5F}, grey);
  scene.objects.back().transform = shapes::place({8, 8, 0}, {0, 20, 0});
  inputs.settings.shadow_size = 64;
  inputs.camera.aim({0, 4, 0}, {0, 0, 0});
  const Shot first = shoot();
  // Seen from straight above, the floor then moves by whole pixels, and by a part of the shadow map's texel.
  const glm::ivec2 step{2, 0};
  inputs.camera.fly({2 * 4 * inputs.camera.half_extent(1).y / 96 * 2, 0, 0});
  const Shot second = shoot();
  EXPECT_LT(first.grey({64, 48}), first.grey({20, 48}) - 40);
  EXPECT_EQ(
      second.count([&](glm::ivec2 at) { return at.x < 120 && std::abs(second.grey(at) - first.grey(at + step)) > 4; }),
      0);
}

TEST_F(Effects, MaskedHolesLetTheSunThrough) {
  add_floor();
  Material cut{.alpha = Alpha::mask};
  cut.map(MapKind::base_color) = Map{scene.add(Picture{"hole", 1, 1, {255, 255, 255, 0}})};
  const Shot bare = shoot();
  add_box({1, 2, 0}, {0.6F, 0.1F, 0.6F}, cut);
  EXPECT_EQ(share_changed(shoot(), bare, 0), 0);
}

TEST_F(Effects, MsaaSmoothsAnEdge) {
  add_slanted_square();
  inputs.settings.view = ViewMode::unlit;
  for (const std::uint32_t samples : sample_counts) {
    inputs.settings.samples = samples;
    if (samples == 1) {
      EXPECT_EQ(half_covered(shoot()), 0);
    } else if (Renderer::supports(gpu(), samples)) {
      EXPECT_GT(half_covered(shoot()), 40) << samples;
    }
  }
}

TEST_F(Effects, TaaSmoothsAnEdge) {
  add_slanted_square();
  inputs.settings.samples = 1;
  EXPECT_EQ(half_covered(shoot_without(Effect::taa, 8)), 0);
  EXPECT_GT(half_covered(shoot(8)), 40);
}

TEST_F(Effects, TaaFollowsTheCamera) {
  add_slanted_square();
  const Shot moving = shoot(8, [&](int) { inputs.camera.fly({0.11F, 0, 0}); });
  const Shot still = shoot(8);
  EXPECT_LT(share_changed(moving, still, 100), 0.002);
  const glm::ivec2 trail = pixel({1.35F, 0, 0});
  EXPECT_LT(moving.grey(trail), 5);
}

TEST_F(Effects, TaaLeavesNoGhostOfWhatIsGone) {
  add_slanted_square();
  scene.objects.back().distances = {0, 5.001F};
  EXPECT_GT(shoot(3).grey(pixel({0, 0, 0})), 200);
  EXPECT_LT(shoot(4, [&](int frame) { inputs.camera.distance = frame < 3 ? 5 : 5.002F; }).grey(pixel({0, 0, 0})), 5);
}

TEST_F(Effects, FogGrowsWithDistance) {
  scene.air = {.fog_density = 0.03F, .fog_height = 1000};
  inputs.camera.aim({0, 0, 0}, {0, 0, -1});
  inputs.settings.set_shown(Effect::bloom, false);
  inputs.settings.set_shown(Effect::shadows, false);
  std::vector<glm::vec3> centers;
  for (const float away : {2.0F, 6.0F, 14.0F, 28.0F}) {
    centers.push_back(away * glm::vec3(0, 0.15F * static_cast<float>(centers.size()) - 0.22F, -1));
    add_box(centers.back(), {away, 0.07F * away, 0.01F}, black);
  }
  const Shot foggy = shoot();
  const Shot clear = shoot_without(Effect::fog);
  for (std::size_t i = 1; i < centers.size(); ++i) {
    EXPECT_GT(foggy.grey(pixel(centers[i])), foggy.grey(pixel(centers[i - 1])) + 10) << i;
    EXPECT_LT(clear.grey(pixel(centers[i])), 3) << i;
  }
}

TEST_F(Effects, FogShowsAShaftUnderAGapInARoof) {
  scene.air = {.fog_density = 0.05F, .fog_height = 1000};
  inputs.settings.sun = {0, 90};
  add_box({0, 0, -6}, {30, 30, 0.1F}, black);
  add_box({-15.5F, 6, 0}, {15, 0.1F, 20});
  add_box({15.5F, 6, 0}, {15, 0.1F, 20});
  inputs.camera.aim({5, 0, 3}, {0, 0, -2});
  const Shot shot = shoot();
  EXPECT_GT(shot.grey(pixel({0, 0, -2})), shot.grey(pixel({2, 0, -4})) + 15);
}

TEST_F(Effects, OcclusionDarkensACreaseAndNotAnOpenFloor) {
  add_floor();
  add_box({0, 1, -1}, {20, 1, 1}, grey);
  scene.occlusion_radius = 1;
  inputs.settings.view = ViewMode::occlusion;
  const Shot shot = shoot();
  EXPECT_LT(shot.grey(pixel({0, 0, 0.08F})), 200);
  EXPECT_EQ(shot.grey(pixel({0, 0, 2.2F})), 255);
  const Shot without = shoot_without(Effect::ssao);
  EXPECT_EQ(without.count([&](glm::ivec2 at) { return without.grey(at) < 255; }), 0);
}

TEST_F(Effects, EachOfTheMostLightsLightsItsOwnSpot) {
  add_floor();
  inputs.camera.aim({0, 11, 4}, {0, 0, 0});
  inputs.settings.sun = {0, -10};
  inputs.settings.set_shown(Effect::bloom, false);
  size = {256, 128};
  for (std::size_t i = 0; i < max_lights; ++i) {
    scene.lights.push_back(
        {glm::vec3(i % 16, 0.2F, i / 16) * glm::vec3(0.8F, 1, 0.8F) - glm::vec3(6, 0, 3), 0.45F, {1, 0, 0}});
  }
  const Shot shot = shoot();
  for (const Light& light : scene.lights) {
    const glm::vec3 below = light.position - glm::vec3(0, 0.2F, 0);
    EXPECT_GT(shot.at(pixel(below)).r, shot.at(pixel(below + glm::vec3(0.4F, 0, 0.4F))).r + 80)
        << below.x << " " << below.z;
  }
  scene.lights.emplace_back();
  EXPECT_TRUE(weft::test::fails_with(GpuScene::upload(gpu(), scene), weft::ErrorCode::limit_exceeded, {"128 lights"}));
}

TEST_F(Effects, ADecalLandsUprightInsideItsBoxAlone) {
  add_box({0, 0, -1}, {20, 20, 1}, grey);
  inputs.settings.sun = {180, 30};
  // Red at the top left, green at the top right and blue below.
  const Picture picture{"quarters", 2, 2, {255, 0, 0, 255, 0, 255, 0, 255, 0, 0, 255, 255, 0, 0, 255, 255}};
  scene.decals.push_back({.picture = scene.add(picture)});
  // From outside the box, and from inside it.
  for (const float depth : {1.0F, 10.0F}) {
    scene.decals[0].transform = shapes::place({0, 0, 0}, {0, 0, 0}, {1, 1, depth});
    const Shot shot = shoot();
    EXPECT_GT(shot.at(pixel({-0.7F, 0.7F, 0})).r, shot.at(pixel({-0.7F, 0.7F, 0})).g + 80);
    EXPECT_GT(shot.at(pixel({0.7F, 0.7F, 0})).g, shot.at(pixel({0.7F, 0.7F, 0})).r + 80);
    EXPECT_GT(shot.at(pixel({0, -0.7F, 0})).b, shot.at(pixel({0, -0.7F, 0})).r + 80);
    EXPECT_LT(std::abs(shot.at(pixel({-1.3F, 0.7F, 0})).r - shot.at(pixel({-1.3F, 0.7F, 0})).g), 20);
  }
}

TEST_F(Effects, BloomSpreadsEvenlyAroundABrightSpot) {
  add_box({0, 0, -2}, {20, 20, 1}, black);
  add_box({0, 0, 0}, {0.15F, 0.15F, 0.01F}, {.emissive = glm::vec3(20)});
  const Shot shot = shoot();
  EXPECT_GT(shot.grey({73, 48}), shoot_without(Effect::bloom).grey({73, 48}) + 20);
  EXPECT_GT(shot.grey({73, 48}), shot.grey({100, 48}) + 20);
  EXPECT_NEAR(shot.grey({73, 48}), shot.grey({54, 47}), 3);
}

TEST_F(Effects, ExposureAdaptsToTheLightAndTakesTimeToDoSo) {
  add_floor();
  const glm::ivec2 middle = pixel({0, 0, 0});
  inputs.settings.set_shown(Effect::taa, false);
  const int just_after_sunset =
      shoot(2, [&](int frame) { inputs.settings.sun.elevation = frame == 0 ? 60 : -3; }).grey(middle);
  EXPECT_GT(shoot().grey(middle), just_after_sunset + 30);
}

TEST_F(Effects, BlendedObjectsAreDrawnFromBackToFront) {
  add_box({0, 0, 1}, {1, 1, 0.01F}, {.base_color = {1, 0, 0, 0.5F}, .alpha = Alpha::blend});
  add_box({0, 0, -1}, {1, 1, 0.01F}, {.base_color = {0, 1, 0, 0.5F}, .alpha = Alpha::blend});
  add_box({0, 0, -9}, {20, 20, 1}, black);
  add_box({0, 0, 9}, {20, 20, 1}, black);
  inputs.settings.view = ViewMode::unlit;
  // A half and a quarter, in sRGB.
  EXPECT_LE(largest_difference(shoot().at(pixel({0.3F, 0.3F, 0})), {188, 137, 0}), 1);
  inputs.camera.orbit({180, 0});
  EXPECT_LE(largest_difference(shoot().at(pixel({0.3F, 0.3F, 0})), {137, 188, 0}), 1);
}

TEST_F(Effects, CullingDropsNothingThatIsInView) {
  add_box({0, 0, -2}, {50, 50, 1}, black);
  const Object tile{scene.add(shapes::box({0.5F, 0.5F, 0.01F})), scene.add(white)};
  for (int i = 0; i < 41 * 41; ++i) {
    scene.objects.emplace_back(tile).transform =
        shapes::place(glm::vec3(i % 41 - 20, i / 41 - 20, 0) * 0.4F, {0, 0, 0}, glm::vec3(0.41F));
  }
  inputs.settings.view = ViewMode::unlit;
  inputs.camera.orbit({20, 10});
  const Shot shot = shoot();
  EXPECT_EQ(shot.count([&](glm::ivec2 at) { return shot.grey(at) < 255; }), 0);
}

TEST_F(Effects, AnObjectIsDrawnOnlyAtItsDistances) {
  add_slanted_square();
  scene.objects.back().distances = {4, 6};
  inputs.settings.view = ViewMode::unlit;
  for (const auto& [distance, seen] : {std::pair{3.0F, 0}, {5.0F, 255}, {7.0F, 0}}) {
    inputs.camera.distance = distance;
    EXPECT_EQ(shoot().grey(pixel({0, 0, 0})), seen) << distance;
  }
}

TEST_F(Effects, ChannelViewsShowTheSurfacesNumbers) {
  add_box({0, 0, -1}, {1, 1, 1}, {.roughness = 0.4F});
  const glm::ivec2 middle = pixel({0, 0, 0});
  for (const auto& [view, wanted] : {std::pair{ViewMode::normals, glm::ivec3(128, 128, 255)},
                                     {ViewMode::roughness, glm::ivec3(102)},
                                     {ViewMode::depth, glm::ivec3(128)}}) {
    inputs.settings.view = view;
    const Shot shot = shoot();
    EXPECT_LE(largest_difference(shot.at(middle), wanted), 1) << view_mode_names[static_cast<int>(view)];
    EXPECT_EQ(shot.grey({0, 0}), 0);
  }
}

TEST_F(Effects, WireframeDrawsEdgesOverASolidSky) {
  if (!gpu().info().features.wireframe) {
    GTEST_SKIP() << "the device has no wireframe";
  }
  inputs.settings.view = ViewMode::unlit;
  const Shot sky = shoot();
  add_box({0, 0, -1}, {1, 1, 1}, black);
  const double solid = share_changed(shoot(), sky, 0);
  inputs.settings.view = ViewMode::wireframe;
  const double lines = share_changed(shoot(), sky, 0);
  EXPECT_GT(lines, 0.01);
  EXPECT_LT(lines, solid / 2);
  EXPECT_GT(sky.grey({5, 5}), 100);
}

TEST_F(Effects, OddSizesAndAnEmptySceneAreDrawn) {
  for (const weft::Size each : {weft::Size{1, 1}, {3, 61}, {67, 2}, {33, 31}}) {
    size = each;
    EXPECT_GT(shoot(2).grey({0, 0}), 40) << each.width;
  }
}

}  // namespace

}  // namespace renderer::test
