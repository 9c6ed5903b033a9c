// Every setting, alone and in pairs: planned on the driver that does nothing, and a sample of them on a real one.

#include <fmt/core.h>

#include <random>

#include "studio.hpp"
#include "weft/imgui.hpp"

namespace renderer::test {

namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

/// One change to the default settings.
struct Change {
  std::string name;
  std::function<void(Settings&)> apply;
};

std::vector<Change> changes(const weft::Gpu& gpu) {
  std::vector<Change> all{{"nothing", [](Settings&) {}},
                          {"small shadows", [](Settings& s) { s.shadow_size = 64; }},
                          {"night", [](Settings& s) { s.sun.elevation = -10; }}};
  for (std::size_t i = 1; i < view_mode_names.size(); ++i) {
    if (static_cast<ViewMode>(i) != ViewMode::wireframe || gpu.info().features.wireframe) {
      all.push_back({view_mode_names[i], [i](Settings& s) { s.view = static_cast<ViewMode>(i); }});
    }
  }
  for (std::size_t i = 0; i < effect_names.size(); ++i) {
    all.push_back({fmt::format("no {}", effect_names[i]), [i](Settings& s) { s.hidden[i] = true; }});
  }
  for (const std::uint32_t samples : sample_counts) {
    if (Renderer::supports(gpu, samples)) {
      all.push_back({fmt::format("{}x", samples), [samples](Settings& s) { s.samples = samples; }});
    }
  }
  return all;
}

/// A little of everything that a scene can have.
Scene small_scene() {
  Scene scene{
      .lights = {{}}, .emitters = {{}}, .meadow = Meadow{.texels = {{0, 0.5F, 0, 0}}}, .air = {.fog_density = 0.01F}};
  const std::uint32_t box = scene.add(shapes::box(glm::vec3(0.3F)));
  for (const Material& material :
       {Material{}, {.double_sided = true}, {.alpha = Alpha::mask}, {.alpha = Alpha::blend}}) {
    scene.objects.push_back({box, scene.add(material), shapes::place({scene.objects.size(), 0, 0})});
  }
  scene.decals.push_back({.picture = scene.add(Picture{})});
  return scene;
}

using EverySetting = PictureTest;

TEST_F(EverySetting, ASampleOfPairsRunsCleanFromOneFrameToTheNext) {
  scene = small_scene();
  size = {48, 32};
  const Settings defaults = inputs.settings;
  const std::vector<Change> all = changes(gpu());
  std::mt19937 random(1);
  const Shot last = shoot(static_cast<int>(all.size()), [&](int frame) {
    inputs.settings = defaults;
    all[random() % all.size()].apply(inputs.settings);
    all[frame].apply(inputs.settings);
  });
  EXPECT_FALSE(last.bytes.empty());
}

class Planning : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    weft::Result<weft::Gpu> created = weft::Gpu::create({.backend = "null", .graph = {.verify = true}});
    ASSERT_OK(created);
    ImGui::CreateContext();
    ImGui::GetIO().IniFilename = nullptr;
    ImGui::GetIO().DisplaySize = {1920, 1080};
    shared = std::make_unique<Shared>(std::move(*created));
  }

  static void TearDownTestSuite() {
    shared.reset();
    ImGui::DestroyContext();
  }

  /// Submits a frame, and gives the names of the passes that are not culled.
  static std::vector<std::string> live_passes(const Settings& settings, bool show_cascades = false) {
    weft::Frame frame = shared->gpu.frame();
    weft::Image screen = frame.acquire(shared->window);
    const Outputs outputs = shared->renderer.draw(frame, screen, {.scene = &shared->scene, .settings = settings});
    ImGui::NewFrame();
    ImTextureID cascade = shared->ui.show(frame, outputs.cascades);
    if (settings.shows(Effect::ui)) {
      ImGui::GetForegroundDrawList()->AddImage(show_cascades ? cascade : ImGui::GetIO().Fonts->TexID, {0, 0}, {9, 9});
    }
    ImGui::Render();
    shared->ui.draw(frame, screen, *ImGui::GetDrawData());
    const weft::Status status = frame.submit();
    EXPECT_OK(status);

    std::vector<std::string> names;
    const weft::Graph& graph = shared->gpu.graph();
    for (std::size_t i = 0; status && i < graph.plan()->passes.size(); ++i) {
      names.push_back(graph.structure().pass_name(graph.plan()->passes[i].pass));
    }
    return names;
  }

  static Settings without(std::initializer_list<Effect> effects) {
    Settings settings;
    for (const Effect effect : effects) {
      settings.set_shown(effect, false);
    }
    return settings;
  }

  struct Shared {
    explicit Shared(weft::Gpu device) : gpu(std::move(device)) {}

    weft::Gpu gpu;
    weft::Window window = gpu.window({.width = 1920, .height = 1080});
    GpuScene scene = GpuScene::upload(gpu, small_scene()).value();
    Renderer renderer{gpu};
    weft::ImGuiRenderer ui{gpu};
  };
  static inline std::unique_ptr<Shared> shared;
};

TEST_F(Planning, EverySettingAndEveryPairIsSound) {
  const std::vector<Change> all = changes(shared->gpu);
  ASSERT_EQ(all.size(), 22);
  for (std::size_t first = 0; first < all.size(); ++first) {
    for (std::size_t second = 0; second <= first; ++second) {
      SCOPED_TRACE(all[first].name + " and " + all[second].name);
      Settings settings;
      all[first].apply(settings);
      all[second].apply(settings);
      EXPECT_THAT(live_passes(settings), Not(testing::IsEmpty()));
    }
  }
}

TEST_F(Planning, AHiddenEffectLeavesNoPass) {
  for (const auto& [effect, prefix] : {std::pair{Effect::shadows, "shadows/"},
                                       {Effect::fog, "fog"},
                                       {Effect::bloom, "bloom/"},
                                       {Effect::decals, "decals"},
                                       {Effect::ssao, "ssao/"},
                                       {Effect::particles, "particles/"},
                                       {Effect::taa, "taa"},
                                       {Effect::ui, "imgui"}}) {
    EXPECT_THAT(live_passes({}), Contains(HasSubstr(prefix)));
    EXPECT_THAT(live_passes(without({effect})), Not(Contains(HasSubstr(prefix))));
  }
}

TEST_F(Planning, ThePrepassGoesWithItsLastReader) {
  Settings settings = without({Effect::ssao, Effect::decals, Effect::fog, Effect::particles});
  EXPECT_THAT(live_passes(settings), Contains("prepass"));
  settings.set_shown(Effect::taa, false);
  EXPECT_THAT(live_passes(settings), Not(Contains("prepass")));
}

TEST_F(Planning, ParticlesLastUntilACutOrAnotherScene) {
  shared->renderer.cut();
  EXPECT_THAT(live_passes({}), Contains("particles/reset"));
  EXPECT_THAT(live_passes({}), Not(Contains("particles/reset")));
  shared->scene = GpuScene::upload(shared->gpu, small_scene()).value();
  EXPECT_THAT(live_passes({}), Contains("particles/reset"));
}

TEST_F(Planning, ViewsKeepOnlyWhatTheyShow) {
  using testing::UnorderedElementsAre;
  for (const ViewMode view : {ViewMode::unlit, ViewMode::wireframe}) {
    EXPECT_THAT(live_passes({.view = view}),
                UnorderedElementsAre("cull objects", "cull grass", "main unlit", "show colors", "imgui"));
  }
  EXPECT_THAT(live_passes({.view = ViewMode::normals}),
              UnorderedElementsAre("cull objects", "cull grass", "prepass", "show normals", "imgui"));
  EXPECT_THAT(live_passes({.view = ViewMode::occlusion}),
              UnorderedElementsAre("cull objects", "cull grass", "prepass", "ssao/search", "ssao/blur",
                                   "show occlusion", "imgui"));
}

TEST_F(Planning, APreviewKeepsTheOneCascadeThatItShows) {
  const std::vector<std::string> passes = live_passes({.view = ViewMode::unlit}, true);
  EXPECT_THAT(passes, Contains("shadows/cascade 0/draw"));
  EXPECT_THAT(passes, Not(Contains("shadows/cascade 1/draw")));
}

TEST_F(Planning, SamplesAreNeverStored) {
  live_passes({});
  const weft::Plan& plan = *shared->gpu.graph().plan();
  const auto scope = std::ranges::find(plan.scopes, 4, &weft::RenderScope::samples);
  ASSERT_NE(scope, plan.scopes.end());
  EXPECT_THAT(scope->attachments.of(plan.attachments),
              testing::Each(testing::Field(&weft::Attachment::store, weft::StoreOp::discard)));
}

TEST_F(Planning, AMovingSunAndAToggleNeedNoNewPlan) {
  const auto run = [](float elevation) {
    live_passes({.sun = {0, elevation}});
    live_passes({.samples = 1, .sun = {0, elevation}});
    return shared->gpu.graph().stats().plans_built;
  };
  run(10);
  const std::uint64_t plans = run(20);
  EXPECT_EQ(run(30), plans);
}

}  // namespace

}  // namespace renderer::test
