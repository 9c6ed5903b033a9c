// The default scene as a whole.

#include "renderer/scene/landscape.hpp"

#include "studio.hpp"

namespace renderer::test {

namespace {

class Landscape : public PictureTest {
 protected:
  Landscape() {
    static const Scene made = landscape();
    use(made);
    size = {160, 90};
    inputs.settings.shadow_size = 512;
  }

  /// With WEFT_UPDATE_REFERENCES set, it writes the reference instead.
  void expect_like_reference(const Shot& shot, const std::string& name) {
    const std::string path = WEFT_REFERENCES "/" + name + ".png";
    if (std::getenv("WEFT_UPDATE_REFERENCES") != nullptr) {
      ASSERT_TRUE(shot.save(path));
    }
    // Drivers differ on which pixels a blade of grass covers, but hardly on their colours. The references are
    // lavapipe's, and a GPU's filtering moves more pixels by a little.
    const Shot reference = Shot::load(path);
    EXPECT_LT(share_changed(shot, reference, 6), gpu().info().software ? 0.03 : 0.1) << name;
    EXPECT_LT(share_changed(shot, reference, 40), 0.005) << name;
  }
};

TEST_F(Landscape, LooksAsItShould) { expect_like_reference(shoot(2), "lit"); }

TEST_F(Landscape, ViewsLookAsTheyShould) {
  for (const ViewMode view :
       {ViewMode::unlit, ViewMode::normals, ViewMode::roughness, ViewMode::occlusion, ViewMode::depth}) {
    inputs.settings.view = view;
    expect_like_reference(shoot(), view_mode_names[static_cast<int>(view)]);
  }
}

TEST_F(Landscape, EachEffectVisiblyChangesIt) {
  inputs.settings.samples = 1;
  const Shot all = shoot();
  for (const Effect effect :
       {Effect::shadows, Effect::fog, Effect::bloom, Effect::decals, Effect::grass, Effect::ssao, Effect::particles}) {
    EXPECT_GT(share_changed(all, shoot_without(effect), 10), 0.005) << effect_names[static_cast<int>(effect)];
  }
  EXPECT_GT(share_changed(shoot(2), shoot_without(Effect::taa, 2), 10), 0.005);
}

TEST_F(Landscape, GrassMovesInTheWind) {
  inputs.settings.view = ViewMode::depth;
  EXPECT_GT(share_changed(shoot(), shoot(2), 2), 0.001);
  EXPECT_EQ(share_changed(shoot_without(Effect::grass), shoot_without(Effect::grass, 2), 0), 0);
}

TEST_F(Landscape, IsTheSameWithAliasingAndReorderingOnAndOff) {
  const auto shoot_with = [&](const weft::PlanOptions& plan) {
    gpu().graph().set_options({.plan = plan, .verify = true, .poison = plan.alias});
    return shoot(2);
  };
  const Shot plain = shoot_with({.schedule = weft::Schedule::declared, .alias = false});
  const std::uint64_t apart = gpu().graph().plan()->transient_bytes();
  EXPECT_EQ(share_changed(shoot_with({.alias = false}), plain, 0), 0);
  EXPECT_EQ(share_changed(shoot_with({.schedule = weft::Schedule::declared}), plain, 0), 0);
  EXPECT_EQ(share_changed(shoot_with({.schedule = weft::Schedule::random, .seed = 7}), plain, 0), 0);
  EXPECT_EQ(share_changed(shoot_with({}), plain, 0), 0);
  EXPECT_LT(gpu().graph().plan()->transient_bytes(), apart);
}

}  // namespace

}  // namespace renderer::test
