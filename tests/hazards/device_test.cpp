#include <algorithm>
#include <stdexcept>

#include "runtime/resource_state.hpp"
#include "support/gpu_test.hpp"

// Faults that other render graphs have shipped, where the runtime or an executor decides.

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr ImageDesc small{Format::r32_uint, {4, 4}};

/// The barriers of the graph's last plan on the resource with this name.
std::vector<Barrier> barriers_on(const Graph& graph, std::string_view name) {
  std::vector<Barrier> found;
  std::ranges::copy_if(graph.plan()->barriers, std::back_inserter(found), [&](const Barrier& barrier) {
    return barrier.resource != no_index && graph.structure().resource_name(barrier.resource) == name;
  });
  return found;
}

class DeviceHazards : public GpuTest {
 protected:
  /// Writes `value` plus the first word of `source` to the first word of `result`.
  Kernel adder() {
    return gpu().kernel(KernelDesc{Shader::glsl(R"(#version 450
      layout(local_size_x = 1) in;
      layout(binding = 0) readonly buffer Source { uint words[]; } source;
      layout(binding = 1) buffer Result { uint words[]; } result;
      layout(push_constant) uniform Constants { uint value; };
      void main() { result.words[0] = source.words[0] + value; })")});
  }

  /// Declares a cleared buffer, a dispatch that adds to it, and a readback of the sum.
  static Readback add(Frame& frame, const Kernel& kernel, std::uint32_t cleared, std::uint32_t value) {
    Buffer source = frame.buffer("source", 4);
    Buffer sum = frame.buffer("sum", 4);
    frame.clear("clear", source, cleared);
    frame.dispatch("add", kernel, {{"source", source}, {"result", overwrite(sum)}, {"value", value}}, groups(1));
    return frame.readback("fetch", sum);
  }
};

// Validation tracks the layout of each aspect of each layer, and the stencil test shows that the contents came along.
TEST_F(DeviceHazards, BothAspectsOfADepthStencilLayerMove) {
  const StencilFace mark{.pass = StencilOp::replace};
  const StencilFace match{.compare = Compare::equal};
  const Pipeline marker = gpu().pipeline({.fragment = Shader::glsl("#version 450\nvoid main() {}"),
                                          .stencil = {.front = mark, .back = mark, .reference = 7}});
  const Pipeline tester = gpu().pipeline({.fragment = Shader::glsl(R"(#version 450
      layout(location = 0) out uint result;
      void main() { result = 1; })"),
                                          .depth = {.compare = Compare::always},
                                          .stencil = {.front = match, .back = match, .reference = 7}});
  Frame frame = gpu().frame();
  Image z = frame.image("z", {.format = Format::d32_float_s8_uint, .size = {4, 4}, .layers = 2});
  frame.clear("clear", z, clear_depth(0, 3));
  frame.draw("mark", {.depth = {z, layer(1)}}, marker, {}, {.count = 3});
  std::vector<Readback> passed;
  for (const std::uint32_t index : {0U, 1U}) {
    Image result = frame.image("result", small);
    frame.draw("test", {.color = {{result, clear_integer(0)}}, .depth = read_only(z, layer(index))}, tester, {},
               {.count = 3});
    passed.push_back(frame.readback("fetch", result));
  }
  ASSERT_OK(frame.submit());
  EXPECT_EQ(values<std::uint32_t>(passed[0]), std::vector<std::uint32_t>(16, 0));
  EXPECT_EQ(values<std::uint32_t>(passed[1]), std::vector<std::uint32_t>(16, 1));
  EXPECT_TRUE(std::ranges::any_of(barriers_on(gpu().graph(), "z"), [](const Barrier& barrier) {
    return barrier.range == mip(0).layers(1) && barrier.after.layout == Layout::depth;
  }));
}

// Found by a random frame: Mesa 26's lavapipe blends every target like the first after a pipeline with no colour.
TEST_F(DeviceHazards, TargetsBlendSeparatelyAfterADepthOnlyDraw) {
  const Pipeline depth_only = gpu().pipeline({.fragment = Shader::glsl("#version 450\nvoid main() {}")});
  const Pipeline two_ways = gpu().pipeline({.fragment = Shader::glsl(R"(#version 450
      layout(location = 0) out vec4 added;
      layout(location = 1) out vec4 replaced;
      void main() { added = replaced = vec4(0, 1, 0, 0); })"),
                                            .blend = {blend::additive, blend::opaque}});
  Frame frame = gpu().frame();
  Image z = frame.image("z", {Format::d32_float, {4, 4}});
  Image added = frame.image("added", {Format::rgba8_unorm, {4, 4}});
  Image replaced = frame.image("replaced", {Format::rgba8_unorm, {4, 4}});
  frame.draw("depth", {.depth = {z, clear_depth()}}, depth_only, {}, {.count = 3});
  frame.draw("colour", {.color = {{added, clear(1)}, {replaced, clear(1)}}, .depth = read_only(z)}, two_ways, {},
             {.count = 3});
  const Readback first = frame.readback("added", added);
  const Readback second = frame.readback("replaced", replaced);
  ASSERT_OK(frame.submit());
  EXPECT_THAT(values<std::uint32_t>(first), Each(0xFFFFU));
  EXPECT_THAT(values<std::uint32_t>(second), Each(0xFF00U));
}

TEST_F(DeviceHazards, AClearByACopyCommandIsATransferWrite) {
  Frame frame = gpu().frame();
  const Readback sum = add(frame, adder(), 40, 2);
  ASSERT_OK(frame.submit());
  EXPECT_THAT(values<std::uint32_t>(sum), ElementsAre(42));
  const std::vector<Barrier> barriers = barriers_on(gpu().graph(), "source");
  ASSERT_FALSE(barriers.empty());
  EXPECT_EQ(barriers.back().before, (SyncState{bit(Access::copy_dst), Stage::copy}));
  EXPECT_EQ(barriers.back().after, (SyncState{bit(Access::storage_read), Stage::compute}));
}

TEST_F(DeviceHazards, AHistoryImageIsNeverAliasedCorruptedOrWronglyValid) {
  History history;
  // Each frame keeps its number, and overwrites a transient that could have taken the history's memory.
  const auto run = [&](std::uint32_t number, std::uint32_t width, std::uint32_t previous) {
    Frame frame = gpu().frame();
    HistoryImages images = frame.history("history", history, {Format::r32_uint, {width, 4}});
    EXPECT_EQ(images.valid, previous != 0) << number;
    const Readback seen = frame.readback("previous", images.previous);
    frame.clear("stamp", images.current, clear_integer(number));
    frame.keep(images.current);
    Image scratch = frame.image("scratch", {Format::r32_uint, {width, 4}});
    frame.clear("scribble", scratch, clear_integer(99));
    const Readback scribbled = frame.readback("scratch", scratch);
    ASSERT_OK(frame.submit());
    const auto placed = [](const PlannedResource& resource) { return resource.heap != no_index; };
    EXPECT_EQ(std::ranges::count_if(gpu().graph().plan()->resources, placed), 1);
    if (previous != 0) {
      EXPECT_EQ(values<std::uint32_t>(seen), std::vector(width * 4, previous)) << number;
    }
  };
  run(1, 4, 0);
  run(2, 4, 1);
  run(3, 8, 0);
  run(4, 8, 3);
  for (const bool edit_previous : {false, true}) {
    Frame frame = gpu().frame();
    HistoryImages images = frame.history("history", history, {Format::r32_uint, {8, 4}});
    frame.clear("stamp", images.current, clear_integer(5));
    frame.keep(images.current);
    frame.clear("edit", edit_previous ? images.previous : images.current, clear_integer(6));
    EXPECT_TRUE(fails_with(frame.submit(), ErrorCode::final_version_overwritten, {"edit", "history"}));
  }
  run(7, 8, 4);
}

TEST_F(DeviceHazards, ACallbackThatAsksForAnUndeclaredResourceFails) {
  Frame frame = gpu().frame();
  Buffer mine = frame.buffer("mine", 16);
  const Buffer other = frame.buffer("other", 16);
  frame.pass("greedy", {.kind = PassKind::copy, .side_effect = true}, {{mine, Access::copy_dst}},
             [other](Commands& commands) { commands.clear(other); });
  const Status status = frame.submit();
  ASSERT_TRUE(fails_with(status, ErrorCode::undeclared_resource, {"greedy", "other"}));
  EXPECT_EQ(status.error().pass, "greedy");
  EXPECT_EQ(status.error().resource, "other");
}

TEST_F(DeviceHazards, AReadbackHasThisFramesDataBehindAHostBarrier) {
  const Kernel kernel = adder();
  std::vector<Readback> sums;
  for (std::uint32_t number = 0; number < 6; ++number) {
    Frame frame = gpu().frame();
    sums.push_back(add(frame, kernel, 100, number));
    ASSERT_OK(frame.submit());
    EXPECT_TRUE(std::ranges::any_of(gpu().graph().plan()->barriers, [](const Barrier& barrier) {
      return any(barrier.before.accesses, write_accesses) && contains(barrier.before.stages, Stage::copy) &&
             contains(barrier.after.accesses, bit(Access::host_read)) && contains(barrier.after.stages, Stage::host);
    }));
  }
  for (std::uint32_t number = 0; number < 6; ++number) {
    EXPECT_THAT(values<std::uint32_t>(sums[number]), ElementsAre(100 + number));
  }
}

TEST_F(DeviceHazards, AStatedEntryOrExitOutlastsAFrameThatPlacesNoBarrierForIt) {
  for (const bool manual : {false, true}) {
    const LastingImage lasting = gpu().image("lasting", small);
    const auto run = [&](const ImportOptions& options, const std::function<void(Frame&, Image)>& declare) {
      Frame frame = gpu().frame();
      declare(frame, frame.import(lasting, options));
      ASSERT_OK(frame.submit());
    };
    const auto tracked = [&] { return lasting.state()->tracked.layout; };
    run({}, [](Frame& frame, Image image) { frame.clear("stamp", image, clear_integer(1)); });
    ASSERT_EQ(tracked(), Layout::copy_dst);
    const State sampled{Access::sampled};
    run(manual ? ImportOptions{.exit = sampled, .manual = true} : ImportOptions{.entry = sampled},
        [](Frame&, Image) {});
    EXPECT_EQ(tracked(), Layout::read_only) << manual;
  }
}

TEST_F(DeviceHazards, ANewWindowSizeEveryFrameKeepsMemoryBounded) {
  const Window window = gpu().window({.width = 8, .height = 8});
  GpuStats early{};
  GpuStats late{};
  constexpr std::uint32_t frames = 240;
  for (std::uint32_t number = 0; number < frames; ++number) {
    // No size comes twice, and the largest comes first.
    window.resize(64 - number % 16, 64 - number / 16);
    Frame frame = gpu().frame();
    Image screen = frame.acquire(window);
    Image scene = frame.image("scene", {Format::rgba16_float, relative(screen)});
    frame.raster("scene", {.color = {{scene, clear(1, 0, 0)}}, .depth = clear_depth()});
    frame.blit("show", scene, screen);
    ASSERT_OK(frame.submit());
    ASSERT_OK(gpu().graph().wait());
    GpuStats& peak = number < frames / 3 ? early : late;
    peak.objects = std::max(peak.objects, gpu().stats().objects);
    peak.memory_bytes = std::max(peak.memory_bytes, gpu().stats().memory_bytes);
  }
  EXPECT_EQ(gpu().graph().stats().plans_built, frames);
  EXPECT_LE(late.objects, early.objects);
  EXPECT_LE(late.memory_bytes, early.memory_bytes);
}

TEST_F(DeviceHazards, AfterOnPlanThrowsTheNextFrameRuns) {
  Graph graph = gpu().make_graph({.on_plan = [](const Structure&, const Plan&) { throw std::runtime_error("full"); }});
  EXPECT_TRUE(fails_with(graph.frame().submit(), ErrorCode::callback_failed, {"on_plan", "full"}));
  EXPECT_OK(graph.frame().submit());
}

TEST_F(DeviceHazards, AfterACallbackFailsTheNextFrameAndShutdownComplete) {
  const Window window = gpu().window({.width = 4, .height = 4});
  const LastingImage lasting = gpu().image("lasting", small);
  const auto run = [&](std::uint32_t number, const std::function<void(Draw&)>& callback) {
    Frame frame = gpu().frame();
    Image image = frame.import(lasting);
    Image screen = frame.acquire(window);
    const Readback before = frame.readback("before", image);
    frame.clear("stamp", image, clear_integer(number));
    frame.raster("fragile", {.color = {{screen, clear()}}}, {{image, Access::sampled}}, callback);
    const Status status = frame.submit();
    return std::pair{status, before};
  };
  ASSERT_OK(run(1, [](Draw&) {}).first);
  const auto [thrown, lost] = run(2, [](Draw&) { throw std::runtime_error("out of sprites"); });
  EXPECT_TRUE(fails_with(thrown, ErrorCode::callback_failed, {"fragile", "out of sprites"}));
  EXPECT_FALSE(lost.wait());
  const auto [next, before] = run(3, [](Draw&) {});
  ASSERT_OK(next);
  EXPECT_THAT(values<std::uint32_t>(before), Each(1));
  // The fixture shuts down straight after this one.
  EXPECT_TRUE(
      fails_with(run(4, [](Draw& draw) { draw.fail("no mesh"); }).first, ErrorCode::callback_failed, {"no mesh"}));
}

}  // namespace
}  // namespace weft::test
