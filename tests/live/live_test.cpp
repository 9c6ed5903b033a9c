#include <cstdlib>
#include <filesystem>

#include "support/gpu_test.hpp"
#include "support/temp_folder.hpp"
#include "weft/inspector.hpp"
#include "weft/report.hpp"
#include "weft/server.hpp"

namespace weft::test {
namespace {

using testing::HasSubstr;

constexpr ImageDesc tiny{Format::rgba8_unorm, {8, 8}};

/// Sets an environment variable while it lives.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) { setenv(name, value.c_str(), 1); }
  Variable(const Variable&) = delete;
  Variable(Variable&&) = delete;
  Variable& operator=(const Variable&) = delete;
  Variable& operator=(Variable&&) = delete;
  ~Variable() { unsetenv(name_); }

 private:
  const char* name_;
};

/// Submits `count` passes that share a name, and one that is culled.
Status submit_clears(Graph& graph, int count) {
  Frame frame = graph.frame();
  for (int i = 0; i <= count; ++i) {
    Image image = frame.image("image", tiny);
    frame.raster("clear", {.color = {{image, clear()}}, .side_effect = i < count});
  }
  return frame.submit();
}

std::size_t passes_in(const std::string& path) { return FrameFile::load(path).value().structure().passes.size(); }

class Live : public GpuTest {
 protected:
  TempFolder folder;
};

TEST_F(Live, ACapturePlansAsTheFrameDid) {
  const LastingImage lasting = gpu().image("lasting", tiny);
  Frame frame = gpu().frame();
  Image result = frame.import(lasting, {.exit = State{Access::sampled}});
  const Image later = frame.image_placeholder("later", tiny);
  frame.copy("takes", later, result);
  for (int i = 0; i < 2; ++i) {
    const Frame::Group group = frame.group("module");
    Image image = frame.image("image", tiny);
    frame.raster("draws", {.color = {{image, clear()}}, .samples = 4});
    const Image old = image;
    frame.clear("replaces", image);
    if (i == 1) {
      frame.fulfil(later, old);
    }
  }
  ASSERT_OK(frame.submit());

  Graph& graph = gpu().graph();
  ASSERT_OK(capture(graph, folder.path("frame.json")));
  const Result<FrameFile> file = FrameFile::load(folder.path("frame.json"));
  ASSERT_OK(file);
  Plan plan;
  ASSERT_OK(Planner().plan(file->structure(), graph.device_model(), graph.options().plan, plan));
  EXPECT_EQ(plan_json(file->structure(), plan), plan_json(graph.structure(), *graph.plan()));
  EXPECT_EQ(Report(*file, plan).explain("module/draws#2").value(),
            Report::of(graph)->explain("module/draws#2").value());
  EXPECT_THAT(Report::of(graph)->explain("takes").value(), HasSubstr("live_test.cpp:"));
  EXPECT_TRUE(fails_with(Report::of(gpu().make_graph()), ErrorCode::invalid_call));
}

TEST(CaptureVariable, SavesTheLargestFrameOrTheFirstThatFails) {
  const TempFolder folder;
  const Variable path("WEFT_CAPTURE", folder.path("frame.json"));
  Gpu gpu = Gpu::create({.backend = "null"}).value();
  Graph other = gpu.make_graph();
  ASSERT_OK(submit_clears(gpu.graph(), 1));
  EXPECT_EQ(passes_in(folder.path("frame.json")), 2U);
  ASSERT_OK(submit_clears(other, 5));
  ASSERT_OK(submit_clears(gpu.graph(), 2));
  const FrameFile saved = FrameFile::load(folder.path("frame.json")).value();
  Plan plan;
  ASSERT_OK(Planner().plan(saved.structure(), other.device_model(), {}, plan));
  EXPECT_EQ(plan_json(saved.structure(), plan), plan_json(other.structure(), *other.plan()));

  Frame frame = gpu.frame();
  const Readback ticket = frame.readback("reads nothing", frame.buffer("empty", 4));
  EXPECT_TRUE(fails_with(frame.submit(), ErrorCode::read_of_nothing));
  ASSERT_OK(submit_clears(other, 9));
  EXPECT_EQ(FrameFile::load(folder.path("frame.json"))->structure().pass_name(0), "reads nothing");
}

TEST(CaptureVariable, SavesTheFrameAskedForOrSaysWhyNot) {
  const TempFolder folder;
  const Variable path("WEFT_CAPTURE", folder.path("later/frame.json"));
  for (const char* bad : {"0", "-1", "2nd", "99999999999999999999"}) {
    const Variable number("WEFT_CAPTURE_FRAME", bad);
    EXPECT_TRUE(fails_with(Gpu::create({.backend = "null"}), ErrorCode::invalid_call, {"WEFT_CAPTURE_FRAME"})) << bad;
  }
  const Variable number("WEFT_CAPTURE_FRAME", "2");
  std::string log;
  const auto run = [&] {
    Gpu gpu = Gpu::create({.backend = "null", .log = [&](Severity, std::string_view text) { log += text; }}).value();
    for (const int count : {3, 1, 4}) {
      EXPECT_OK(submit_clears(gpu.graph(), count));
    }
  };
  run();
  EXPECT_THAT(log, HasSubstr("cannot write"));
  std::filesystem::create_directory(folder.path("later"));
  run();
  EXPECT_EQ(passes_in(folder.path("later/frame.json")), 2U);
}

TEST_F(Live, TimesFollowTheirPassesAcrossQueuesAndKeptCommands) {
  const Kernel spin = gpu().kernel({Shader::glsl(R"(#version 450
      layout(local_size_x = 1) in;
      layout(binding = 0) buffer Cell { uint value; } cell;
      layout(push_constant) uniform Constants { uint rounds; };
      void main() {
        uint x = cell.value;
        for (uint i = 0; i < rounds; ++i) { x = x * x + i; }
        cell.value = x;
      })")});
  gpu().graph().set_options({.plan = {.force_async = true}, .verify = true, .profile = Profile::passes});
  const std::array cells{gpu().buffer("first", 4), gpu().buffer("second", 4)};
  for (std::uint64_t number = 1; number <= 9; ++number) {
    Frame frame = gpu().frame();
    for (const bool async : {false, true}) {
      Buffer cell = frame.import(cells[async ? 1 : 0]);
      for (int i = 0; i < 4; ++i) {
        frame.dispatch(async ? "aside" : "main", spin, {{"cell", cell}, {"rounds", 1000U}},
                       {.groups = Extent{}, .async = async});
      }
    }
    ASSERT_OK(frame.submit());
    // Times arrive by themselves, as late as the frames in flight make them.
    const FrameTiming& timing = gpu().graph().timing();
    ASSERT_EQ(timing.frame, number > 2 ? number - 2 : 0);
    std::array<double, queue_count> busy_until{};
    for (const PassTiming& pass : timing.passes) {
      const bool aside = pass.name.starts_with("aside") && gpu().info().features.compute_queue;
      EXPECT_EQ(pass.queue, aside ? Queue::compute : Queue::graphics) << pass.name;
      EXPECT_GT(pass.micros, 0) << pass.name;
      EXPECT_GE(pass.start_micros + 0.01, std::exchange(busy_until[aside], pass.start_micros + pass.micros));
      EXPECT_LE(pass.start_micros + pass.micros, timing.gpu_micros + 0.01) << pass.name;
      EXPECT_EQ(pass.cpu_micros > 0, timing.frame <= 2) << pass.name << " in frame " << timing.frame;
    }
  }
  EXPECT_EQ(gpu().graph().stats().passes_reused, 8U);
  EXPECT_EQ(gpu().graph().timing().passes.size(), 8U);
  EXPECT_THAT(Report::of(gpu().graph())->explain("aside#4").value(), HasSubstr("its commands were kept"));
}

TEST_F(Live, AServerNeedsAFreePortAndMayComeAndGo) {
  Graph graph = gpu().make_graph();
  std::optional<Server> first = Server::start(graph, 0).value();
  const std::uint16_t port = first->port();
  EXPECT_EQ(graph.options().profile, Profile::passes);
  EXPECT_TRUE(fails_with(Server::start(graph, port), ErrorCode::file_error, {std::to_string(port)}));
  EXPECT_OK(submit_clears(graph, 1));
  first.reset();
  EXPECT_OK(submit_clears(graph, 2));
  EXPECT_OK(Server::start(graph, port));
}

constexpr std::uint32_t red = 0xFF0000FF;
constexpr std::uint32_t green = 0xFF00FF00;
constexpr std::uint32_t blue = 0xFFFF0000;
constexpr std::uint32_t yellow = 0xFF00FFFF;

class Inspecting : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    ImGui::CreateContext();
    ImGui::GetIO().IniFilename = nullptr;
    ImGui::GetIO().DisplaySize = {side, side};
    ui.emplace(gpu());
  }

  void TearDown() override {
    ui.reset();
    ImGui::DestroyContext();
    GpuTest::TearDown();
  }

  /// "early" is red and then green, and leaves its memory to "late". Only one part of "parts" is written.
  static void declare(Frame& frame) {
    // Larger than the screen, so that sharing their memory pays.
    const ImageDesc large{Format::rgba8_unorm, {512, 512}};
    Image early = frame.image("early", large);
    Image late = frame.image("late", large);
    Image parts = frame.image("parts##%s", {.format = Format::rgba8_unorm, .size = {8, 8}, .mips = 2, .layers = 2});
    frame.raster("red", {.color = {{early, clear(1, 0, 0, 1)}}, .side_effect = true});
    frame.raster("green", {.color = {{early, clear(0, 1, 0, 1)}}, .side_effect = true});
    Image between = frame.image("between", large);
    frame.copy("copy", early, between);
    frame.raster("blue", {.color = {{late, clear(0, 0, 1, 1)}}, .side_effect = true}, {{between, Access::sampled}},
                 [](Draw&) {});
    frame.clear("culled", parts, clear(1, 1, 0, 1), mip(1).layers(1));
  }

  /// Runs a frame, and gives the bright colour that covers much of the screen; or 0.
  std::uint32_t draw(bool look = true) {
    Frame frame = gpu().frame();
    declare(frame);
    Image screen = frame.image("screen", {Format::rgba8_srgb, {side, side}});
    frame.clear("black", screen);
    ImGui::NewFrame();
    inspector.show(frame, *ui);
    ImGui::Render();
    ui->draw(frame, screen, *ImGui::GetDrawData());
    if (!look) {
      EXPECT_OK(frame.submit());
      return 0;
    }
    const std::vector<std::uint32_t> texels = [&] {
      const Readback ticket = frame.readback("read", screen);
      EXPECT_OK(frame.submit());
      return values<std::uint32_t>(ticket);
    }();
    for (const std::uint32_t colour : {red, green, blue, yellow, ~0U}) {
      if (std::ranges::count(texels, colour) > 8000) {
        return colour;
      }
    }
    return 0;
  }

  std::uint32_t shown(Inspector::Choice choice) {
    inspector.choice() = std::move(choice);
    return draw();
  }

  void click(ImVec2 at) {
    ImGui::GetIO().MousePos = at;
    for (const bool down : {false, true, false, false}) {
      ImGui::GetIO().MouseDown[0] = down;
      draw(false);
    }
  }

  static constexpr std::uint32_t side = 480;
  std::optional<ImGuiRenderer> ui;
  Inspector inspector;
};

TEST_F(Inspecting, ShowsAnImageAsItWasAfterAPass) {
  gpu().graph().set_options({.plan = {.schedule = Schedule::declared}, .verify = true});
  EXPECT_EQ(shown({}), 0U);
  const Plan& plan = *gpu().graph().plan();
  EXPECT_EQ(plan.resources[0].offset, plan.resources[1].offset) << "the two images should share memory";
  EXPECT_EQ(shown({"early", "red"}), red);
  EXPECT_EQ(shown({"early", "green"}), green);
  EXPECT_EQ(shown({"early", "blue"}), green);
  EXPECT_EQ(shown({"late"}), blue);
  EXPECT_EQ(shown({"parts##%s", "culled", {.mip = 1, .layer = 1}}), yellow);
  EXPECT_EQ(shown({"late", "", {.low = 1, .high = 0}}), yellow);
  EXPECT_EQ(shown({"late", "", {.channel = 2}}), ~0U);
  EXPECT_EQ(inspector.problem(), "");
}

TEST_F(Inspecting, NeverFailsTheFrameForWhatItCannotShow) {
  for (const auto& [choice, why] :
       std::vector<std::pair<Inspector::Choice, const char*>>{{{"late", "red"}, "Nothing has written"},
                                                              {{"parts##%s", "", {.mip = 99}}, "Nothing has written"},
                                                              {{"gone"}, "no image"},
                                                              {{"late", "gone"}, "no pass"}}) {
    EXPECT_EQ(shown(choice), 0U);
    EXPECT_THAT(inspector.problem(), HasSubstr(why));
  }
}

TEST_F(Inspecting, ObeysClicksOnPassesAndSwitches) {
  gpu().graph().set_options({.plan = {.schedule = Schedule::declared}, .verify = true});
  click({});
  EXPECT_EQ(gpu().graph().options().profile, Profile::passes);
  click({60, 143});
  EXPECT_EQ(inspector.choice().after, "green");
  click({60, 318});
  EXPECT_EQ(inspector.choice().image, "early");
  EXPECT_EQ(draw(), green);
  inspector.choice() = {};

  for (const float tab : {95.0F, 150.0F, 210.0F}) {
    click({tab, 63});
  }
  EXPECT_FALSE(gpu().graph().plan()->culled.empty());
  click({27, 109});
  EXPECT_TRUE(gpu().graph().plan()->culled.empty());
}

}  // namespace
}  // namespace weft::test
