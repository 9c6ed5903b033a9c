#include "weft/replay.hpp"

#include <fmt/core.h>

#include "inspect/frame_paths.hpp"
#include "random/sketch.hpp"
#include "support/gpu_test.hpp"
#include "weft/frame_file.hpp"

namespace weft::test {
namespace {

using enum Access;
using enum PassKind;

constexpr ImageShape image_of(Format format, std::uint16_t samples = 1) { return {{12, 10}, 1, 1, samples, format}; }

/// A frame file with smaller pictures and buffers.
Sketch shrunk(const std::string& path) {
  const Result<FrameFile> file = FrameFile::load(path);
  EXPECT_OK(file);
  Sketch sketch;
  const Structure frame = file ? file->structure() : Structure{};
  for (std::uint32_t i = 0; i < frame.resources.size(); ++i) {
    ResourceDecl decl = frame.resources[i];
    Extent& size = decl.shape.size;
    const std::uint32_t least = 1U << (decl.shape.mips - 1);
    size = {std::max(size.width / 40, least), std::max(size.height / 40, 1U), std::max(size.depth / 16, 1U)};
    decl.bytes = std::min<std::uint64_t>(decl.bytes, 2048);
    sketch.resources.push_back({frame.resource_name(i), decl});
  }
  for (std::uint32_t i = 0; i < frame.passes.size(); ++i) {
    sketch.pass(frame.pass_name(i), frame.passes[i].kind, {}, frame.passes[i].flags);
    for (const UseDecl& use : frame.uses_of(i)) {
      sketch.passes.back().uses.push_back({use.version.resource(), use.access, use.range});
    }
  }
  return sketch;
}

class Replays : public GpuTest {
 protected:
  void TearDown() override {
    replayer_.reset();
    GpuTest::TearDown();
  }

  Replayer& replayer() { return replayer_ ? *replayer_ : replayer_.emplace(gpu()); }

  Result<ReplayResult> run(const Sketch& sketch, const GraphOptions& options = {}, std::uint32_t frames = 1) {
    Graph graph = gpu().make_graph(options);
    return replayer().run(graph, Declared(sketch).structure(), frames);
  }

  std::uint64_t checksum(const Sketch& sketch, const GraphOptions& options = {}, std::uint32_t frames = 1) {
    const Result<ReplayResult> result = run(sketch, options, frames);
    EXPECT_OK(result);
    return result ? result->checksum : 0;
  }

  /// Whether the checksum depends on what a pass writes.
  bool shows(Sketch sketch, std::uint32_t pass) {
    const std::uint64_t before = checksum(sketch);
    sketch.passes[pass].name += " renamed";
    return checksum(sketch) != before;
  }

  /// Its validation follows states, so it must see what a tampered plan does. Vulkan's may.
  void expect_complaints_on_d3d12() {
    EXPECT_TRUE(!take_messages().empty() || gpu().info().backend != "d3d12" || !test::validating());
  }

  /// The checksum under a plan that `tamper` has changed behind the verifier's back.
  std::uint64_t tampered(const Sketch& sketch, const std::function<void(Plan&)>& tamper) {
    return checksum(sketch, {.plan = serial_plan, .verify = false, .on_plan = [&](const Structure&, const Plan& plan) {
                               tamper(const_cast<Plan&>(plan));
                             }});
  }

 private:
  std::optional<Replayer> replayer_;
};

TEST_F(Replays, GiveTheSerialChecksumInEverySchedule) {
  for (const char* name : {"forward", "deferred", "chains"}) {
    const Sketch sketch = shrunk(bench_frame(name));
    const std::uint64_t serial = checksum(sketch, {.plan = serial_plan}, 2);
    for (const Schedule schedule : {Schedule::fast, Schedule::small, Schedule::declared, Schedule::random}) {
      EXPECT_EQ(checksum(sketch, {.plan = {.schedule = schedule}}, 2), serial) << name;
    }
  }
}

TEST_F(Replays, TakePlaceholdersVersionsAndImportsOfAnySort) {
  const Result<FrameFile> file = FrameFile::load(source_path("tests/inspect/every_key.json"));
  ASSERT_OK(file);
  Graph serial = gpu().make_graph({.plan = serial_plan});
  const Result<ReplayResult> expected = replayer().run(serial, file->structure());
  const Result<ReplayResult> found = replayer().run(gpu().graph(), file->structure());
  ASSERT_OK(expected);
  ASSERT_OK(found);
  EXPECT_EQ(found->checksum, expected->checksum);
  EXPECT_EQ(gpu().graph().plan()->passes.front().pass, 1U);
}

TEST_F(Replays, DependOnEveryLivePassAndNoOther) {
  for (const char* name : {"forward", "deferred"}) {
    Sketch sketch = shrunk(bench_frame(name));
    const std::uint64_t original = checksum(sketch);
    for (SketchPass& pass : sketch.passes) {
      pass.name += '*';
      EXPECT_EQ(checksum(sketch) == original, pass.name.starts_with("debug_")) << pass.name;
      pass.name.pop_back();
    }
  }
}

TEST_F(Replays, ReadBuffersThroughEveryAccess) {
  const std::vector<std::pair<PassKind, std::vector<Access>>> cases{{compute, {storage_read}},
                                                                    {compute, {uniform}},
                                                                    {compute, {indirect}},
                                                                    {compute, {storage_read_write}},
                                                                    {raster, {storage_read}},
                                                                    {raster, {uniform}},
                                                                    {raster, {vertex}},
                                                                    {raster, {index}},
                                                                    {raster, {indirect}},
                                                                    {raster, {vertex, index, indirect}},
                                                                    {raster, {indirect, indirect}},
                                                                    {copy, {copy_src, copy_src}}};
  for (const auto& [kind, accesses] : cases) {
    for (const bool by_copy : {false, true}) {
      Sketch sketch;
      std::vector<SketchUse> uses{{sketch.image("result", image_of(Format::rgba8_unorm), ResourceFlags::imported),
                                   kind == raster    ? color_write
                                   : kind == compute ? storage_write
                                                     : copy_dst}};
      for (const Access access : accesses) {
        uses.push_back({sketch.buffer(fmt::format("input {}", uses.size())), access});
        sketch.pass(sketch.resources.back().name, by_copy ? copy : compute,
                    {{uses.back().resource, by_copy ? copy_dst : storage_write}});
      }
      sketch.pass("read", kind, uses);
      for (std::uint32_t i = 0; i < accesses.size(); ++i) {
        EXPECT_TRUE(shows(sketch, i)) << to_string(kind) << ' ' << to_string(accesses[i])
                                      << (by_copy ? " after a copy" : "");
      }
    }
  }
}

TEST_F(Replays, ReadImagesThroughEveryAccess) {
  struct Case {
    ImageShape shape;
    Access write;
    PassKind kind;
    Access read;
    std::uint8_t stages = 0;
  };
  const ImageShape depth = image_of(Format::d32_float);
  for (const Case& one : std::initializer_list<Case>{
           {image_of(Format::r32_float), storage_write, compute, storage_read},
           {image_of(Format::r32_uint), storage_write, compute, storage_read_write},
           {image_of(Format::r8_sint), color_write, compute, sampled},
           {image_of(Format::rgba8_unorm, 4), color_write, compute, sampled},
           {image_of(Format::rgba16_float), copy_dst, raster, sampled, static_cast<std::uint8_t>(Stage::vertex)},
           {image_of(Format::rgba8_unorm), copy_dst, copy, copy_src},
           {{{4, 3, 2}, 1, 1, 1, Format::rgba16_float, ImageKind::volume}, storage_write, compute, sampled},
           {depth, depth_write, compute, sampled},
           {depth, depth_write, raster, depth_read},
           {depth, copy_dst, raster, depth_read_write}}) {
    Sketch sketch;
    const std::uint32_t input = sketch.image("input", one.shape);
    const std::uint32_t result = sketch.image("result", image_of(Format::rgba8_unorm), ResourceFlags::imported);
    sketch.pass("write",
                one.write == storage_write ? compute
                : one.write == copy_dst    ? copy
                                           : raster,
                {{input, one.write}});
    sketch.pass("read", one.kind,
                {{input, one.read, {}, one.stages},
                 {result, one.kind == raster    ? color_write
                          : one.kind == compute ? storage_write
                                                : copy_dst}});
    EXPECT_TRUE(shows(sketch, 0)) << info(one.shape.format).name << ' ' << to_string(one.read);
  }
}

TEST_F(Replays, ReadEveryMipAndLayer) {
  Sketch sketch;
  const std::uint32_t input = sketch.image("input", {{8, 8}, 3, 2, 1, Format::r32_float});
  each_subresource(mip(0, 3).layers(0, 2), [&](Range range) {
    sketch.pass(fmt::format("write {} {}", range.first_mip, range.first_layer), compute,
                {{input, storage_write, range}});
  });
  sketch.pass("read", compute,
              {{input, sampled}, {sketch.buffer("one word", ResourceFlags::imported, 4), storage_write}});
  for (std::uint32_t pass = 0; pass < 6; ++pass) {
    EXPECT_TRUE(shows(sketch, pass)) << sketch.passes[pass].name;
  }
}

TEST_F(Replays, ShowWhatAnImportOfAnySortHolds) {
  for (const auto& [shape, access] :
       std::initializer_list<std::pair<ImageShape, Access>>{{image_of(Format::rgba8_unorm, 4), color_read_write},
                                                            {image_of(Format::rgba8_uint), color_read_write},
                                                            {image_of(Format::d32_float_s8_uint), depth_read_write},
                                                            {image_of(Format::d16_unorm), depth_write}}) {
    Sketch sketch;
    sketch.pass("draw", raster, {{sketch.image("result", shape, ResourceFlags::imported), access}});
    EXPECT_TRUE(shows(sketch, 0)) << info(shape.format).name;
  }
}

TEST_F(Replays, KeepPartsThatAWriteLeaves) {
  for (const Access part : {storage_write_part, copy_dst_part}) {
    Sketch sketch;
    const std::uint32_t result = sketch.buffer("result", ResourceFlags::imported);
    sketch.pass("all", compute, {{result, storage_write}});
    sketch.pass("some", part == copy_dst_part ? copy : compute, {{result, part}});
    EXPECT_TRUE(shows(sketch, 0));
    EXPECT_TRUE(shows(sketch, 1));
  }
}

TEST_F(Replays, StaySensitiveDownLongChains) {
  const ImageShape shape = image_of(Format::rgba8_unorm);
  Sketch blends;
  Sketch filters;
  const std::uint32_t screen = blends.image("screen", shape, ResourceFlags::imported);
  filters.image("screen", shape, ResourceFlags::imported);
  filters.image("other", shape, ResourceFlags::imported);
  for (std::uint32_t i = 0; i < 200; ++i) {
    blends.pass(std::to_string(i), raster, {{screen, color_read_write}});
    filters.pass(std::to_string(i), compute, {{i % 2, sampled}, {1 - i % 2, storage_write}});
  }
  EXPECT_TRUE(shows(blends, 0));
  EXPECT_TRUE(shows(filters, 0));
}

TEST_F(Replays, ChangeWhenADependencyIsDropped) {
  // The pairs that are swapped: a read after a write, a write after a read, and two blends.
  Sketch sketch;
  const std::uint32_t state = sketch.buffer("state", ResourceFlags::imported);
  const std::uint32_t screen = sketch.image("screen", image_of(Format::rgba8_unorm), ResourceFlags::imported);
  const std::uint32_t sum = sketch.buffer("sum", ResourceFlags::imported);
  sketch.pass("write", compute, {{state, storage_write}});
  sketch.pass("read", compute, {{state, storage_read}, {sum, storage_write}});
  sketch.pass("write again", compute, {{state, storage_write}});
  sketch.pass("blend", raster, {{screen, color_read_write}});
  sketch.pass("blend again", raster, {{screen, color_read_write}});
  const std::uint64_t right = tampered(sketch, [](Plan&) {});
  EXPECT_EQ(right, checksum(sketch));
  for (const std::size_t first : {0, 1, 3}) {
    EXPECT_NE(tampered(sketch, [&](Plan& plan) { std::swap(plan.passes[first].pass, plan.passes[first + 1].pass); }),
              right)
        << first;
  }
  expect_complaints_on_d3d12();
}

TEST_F(Replays, ChangeWhenTwoLiveResourcesOverlap) {
  if (!gpu().graph().device_model().placed_memory) {
    GTEST_SKIP() << "the executor has no offsets to get wrong";
  }
  for (const bool images : {false, true}) {
    Sketch sketch;
    for (const char* name : {"a", "b"}) {
      const std::uint32_t resource =
          images ? sketch.image(name, image_of(Format::r32_float)) : sketch.buffer(name, {}, 4096);
      sketch.pass(name, compute, {{resource, storage_write}});
    }
    sketch.pass(
        "read", compute,
        {{0, storage_read}, {1, storage_read}, {sketch.buffer("result", ResourceFlags::imported), storage_write}});
    const std::uint64_t found = tampered(sketch, [&](Plan& plan) {
      plan.resources[1].heap = plan.resources[0].heap;
      // The buffers share only their last and first quarters.
      plan.resources[1].offset = plan.resources[0].offset + (images ? 0 : 3072);
      plan.heaps[plan.resources[0].heap].bytes += 4096;
    });
    EXPECT_NE(found, checksum(sketch)) << (images ? "images" : "buffers");
  }
  expect_complaints_on_d3d12();
}

TEST_F(Replays, CarryImportsFromFrameToFrameUntilReset) {
  Sketch sketch;
  sketch.pass("count", compute, {{sketch.buffer("state", ResourceFlags::imported), storage_read_write}});
  Result<Replay> replay = replayer().prepare(Declared(sketch).structure());
  ASSERT_OK(replay);
  const std::uint64_t seeded = replay->checksum().value_or(0);
  ASSERT_OK(replay->submit(gpu().graph()));
  ASSERT_OK(replay->submit(gpu().graph()));
  EXPECT_EQ(replay->checksum().value_or(0), checksum(sketch, {}, 2));
  EXPECT_NE(checksum(sketch, {}, 1), checksum(sketch, {}, 2));
  ASSERT_OK(replay->reset());
  EXPECT_EQ(replay->checksum().value_or(1), seeded);
  EXPECT_EQ(gpu().graph().stats().frames, 2U);
}

TEST_F(Replays, SayWhatTheyCannotDo) {
  Sketch sketch;
  const std::uint32_t from = sketch.image("from", image_of(Format::r32_float), ResourceFlags::imported);
  const std::uint32_t to = sketch.image("to", image_of(Format::r8_unorm), ResourceFlags::imported);
  sketch.pass("convert", copy, {{from, copy_src}, {to, copy_dst}});
  const Result<ReplayResult> result = run(sketch);
  ASSERT_OK(result);
  EXPECT_THAT(result->gaps,
              testing::ElementsAre("what pass 'convert' writes does not depend on its copy_src use of 'from'"));

  sketch.pass("scatter", raster, {{from, storage_write}});
  EXPECT_TRUE(fails_with(run(sketch), ErrorCode::unsupported, {"scatter", "no attachment"}));
  sketch.passes.back() = {"guess", compute, {{sketch.buffer("nothing"), storage_read}}, PassFlags::side_effect};
  EXPECT_TRUE(fails_with(run(sketch), ErrorCode::read_of_nothing, {"guess", "nothing"}));
}

}  // namespace
}  // namespace weft::test
