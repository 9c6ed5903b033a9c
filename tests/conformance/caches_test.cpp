// The plan cache, the memory that is kept, and the commands that are kept.

#include "conformance/conformance.hpp"

namespace weft::test {
namespace {

class PlanCache : public Conformance {
 protected:
  /// A frame that goes through `links` images of one size.
  void chain(std::uint32_t size, std::uint32_t links, std::uint32_t color = red) {
    Frame frame = gpu().frame();
    Image image = frame.image("start " + std::to_string(color), rgba8(size, size));
    frame.raster("clear", {.color = {{image, clear(unpack(color))}}});
    for (std::uint32_t i = 0; i < links; ++i) {
      Image next = frame.image("next", frame.describe(image));
      frame.copy("copy", image, next);
      image = next;
    }
    EXPECT_EQ(run(frame, image, Region{.offset = {size - 1, size - 1}}), Words{color});
  }
};

TEST_F(PlanCache, NamesAndClearValuesDoNotMiss) {
  int announced = 0;
  configure([&](GraphOptions& options) { options.on_plan = [&](const Structure&, const Plan&) { ++announced; }; });
  for (std::uint32_t i = 0; i < 6; ++i) {
    chain(4, 2, i);
  }
  EXPECT_EQ(stats().frames, 6U);
  EXPECT_EQ(stats().plans_built, 1U);
  EXPECT_EQ(stats().plans_reused, 5U);
  EXPECT_EQ(announced, 1);
}

TEST_F(PlanCache, ConstantsImportsAndWindowImagesDoNotMiss) {
  const Pipeline painter = paint();
  const Window window = gpu().window({.width = 2, .height = 1, .format = Format::rgba8_unorm});
  for (std::uint32_t i = 0; i < 6; ++i) {
    Frame frame = gpu().frame();
    Image screen = frame.acquire(window);
    Image lasting = frame.import(gpu().image("lasting", rgba8(2, 1)));
    frame.fullscreen("paint", painter, lasting, {{"tint", unpack(i)}});
    frame.blit("show", lasting, screen);
    frame.present(screen);
    EXPECT_EQ(run(frame, screen), Words(2, i));
  }
  EXPECT_EQ(stats().plans_built, 1U);
}

TEST_F(PlanCache, TogglingPlansAndCreatesNothingTwice) {
  const auto round = [&] {
    chain(16, 1);
    chain(16, 3);
    chain(64, 2);
  };
  round();
  round();
  const GraphStats warm = stats();
  round();
  round();
  EXPECT_EQ(stats().plans_built, 3U);
  EXPECT_EQ(stats().heaps_created, warm.heaps_created);
  EXPECT_EQ(stats().transients_created, warm.transients_created);
}

TEST_F(PlanCache, WhatStillFitsIsKeptAfterAToggleOrAResize) {
  chain(256, 1);
  const GraphStats first = stats();
  {
    Frame frame = gpu().frame();
    Image image = frame.image("start", rgba8(256, 256));
    frame.raster("clear", {.color = {{image, clear(unpack(blue))}}});
    frame.pass("toggled", {.side_effect = true}, {}, [](Commands&) {});
    Image next = frame.image("next", frame.describe(image));
    frame.copy("copy", image, next);
    EXPECT_EQ(run(frame, next, Region{.size = {1, 1}}), Words{blue});
  }
  EXPECT_EQ(stats().plans_built, 2U);
  EXPECT_EQ(stats().transients_created, first.transients_created);
  chain(240, 1);
  if (gpu().graph().device_model().placed_memory) {
    EXPECT_EQ(stats().heaps_created, first.heaps_created);
  }
}

TEST_F(PlanCache, MemoryIsGivenBackAfterALargeFrame) {
  chain(2048, 1);
  const std::uint64_t large = stats().heap_bytes;
  EXPECT_GE(large, 32U << 20U);
  for (int i = 0; i < 300; ++i) {
    chain(4, 1);
  }
  EXPECT_LT(stats().heap_bytes, large / 4);
}

TEST_F(PlanCache, HoldsTheMostRecentPlansAndNoMore) {
  configure([](GraphOptions& options) { options.cached_plans = 2; });
  for (const std::uint32_t size : {1U, 2U, 1U, 3U, 1U}) {
    chain(size, 0);
  }
  EXPECT_EQ(stats().plans_built, 3U);
  chain(2, 0);
  EXPECT_EQ(stats().plans_built, 4U);
  configure([](GraphOptions& options) { options.cached_plans = 0; });
  for (const std::uint32_t color : {red, green, blue}) {
    chain(2, 0, color);
  }
  EXPECT_EQ(stats().plans_built, 7U);
}

TEST_F(PlanCache, AThousandFramesThatEachChangeLeaveMemoryAndObjectsFlat) {
  const Pipeline pipeline = box();
  const Window window = gpu().window({.width = 1, .height = 1, .format = Format::rgba8_unorm});
  History history;
  std::array<GpuStats, 2> peaks{};
  for (std::uint32_t i = 0; i < 1000; ++i) {
    // No size comes twice, and the halves have the same spread of them.
    window.resize(8 + i % 50, 8 + i / 50 % 10 * 2 + (i < 500 ? 1 : 0));
    const Fill fill = i % 3 == 0 && gpu().info().features.wireframe ? Fill::wireframe : Fill::solid;
    Frame frame = gpu().frame();
    Image screen = frame.acquire(window);
    Image scene = frame.history("scene", history, {Format::rgba8_unorm, relative(screen)}).current;
    frame.raster("scene",
                 {.color = {{scene, clear(unpack(i))}}, .depth = clear_depth(), .samples = i % 2 == 0 ? 4U : 1U}, {},
                 [&](Draw& draw) {
                   draw.pipeline(pipeline, fill);
                   draw_box(draw, {unpack(red), {0, 0, 0.5F, 0.5F}});
                 });
    frame.keep(scene);
    frame.blit("show", scene, screen);
    frame.present(screen);
    ASSERT_EQ(run(frame, screen, Region{.size = {1, 1}}), Words{i});
    GpuStats& peak = peaks[i / 500];
    peak.objects = std::max(peak.objects, gpu().stats().objects);
    peak.memory_bytes = std::max(peak.memory_bytes, gpu().stats().memory_bytes);
    peak.pipelines_built = gpu().stats().pipelines_built;
  }
  EXPECT_LE(peaks[1].objects, peaks[0].objects + peaks[0].objects / 20);
  EXPECT_LE(peaks[1].memory_bytes, peaks[0].memory_bytes + peaks[0].memory_bytes / 20);
  EXPECT_EQ(peaks[1].pipelines_built, peaks[0].pipelines_built);
}

/// Everything that a frame of passes given as data can change without changing its code.
struct Inputs {
  std::uint32_t constant = 1;
  std::uint32_t uniform = 2;
  std::uint32_t data = 3;
  std::uint32_t upload = 4;
  std::uint32_t fill = 5;
  std::uint32_t clear = 6;
  std::uint32_t threads = 2;
  std::uint32_t vertices = 6;
  std::uint32_t width = 2;
  std::uint32_t copy_from = 0;
  std::uint32_t callback = 7;
  // These choose one of two objects.
  std::uint32_t kernel = 0;
  std::uint32_t texture = 0;
  std::uint32_t sampler = 0;
  std::uint32_t fixed = 0;
  std::uint32_t import = 0;
  std::uint32_t pipeline = 0;
};

class CommandReuse : public Conformance, public testing::WithParamInterface<bool> {
 protected:
  struct Objects {
    std::array<Kernel, 2> kernels;
    std::array<Texture, 2> textures;
    std::array<StaticBuffer, 2> fixed;
    std::array<LastingBuffer, 2> imports;
    std::array<Pipeline, 2> pipelines;
    Kernel adder;
  };

  Objects make_objects() {
    Objects made{.pipelines = {box(), box({.blend = {blend::additive}})}, .adder = add()};
    for (std::uint32_t i = 0; i < 2; ++i) {
      made.kernels[i] = kernel("const uint which = " + std::to_string(i) + R"(;
        layout(binding = 0) buffer Result { uint at[]; } result;
        layout(binding = 1) uniform Uniforms { uint uniform_value; };
        layout(binding = 2) readonly buffer A { uint value; } data;
        layout(binding = 3) readonly buffer B { uint value; } fixed_buffer;
        layout(binding = 4) readonly buffer C { uint value; } imported;
        layout(binding = 5) uniform texture2D source;
        layout(binding = 6) uniform sampler how;
        layout(push_constant) uniform Constants { uint constant; };
        void main() {
          uint texel = packUnorm4x8(textureLod(sampler2D(source, how), vec2(1.25, 0.5), 0));
          uint all[] = {constant, uniform_value, data.value, fixed_buffer.value, imported.value, texel, which};
          if (id.x == 0) for (int i = 0; i < 7; ++i) result.at[i] = all[i];
          atomicMax(result.at[7], id.x + 1000);
        })");
      made.textures[i] = gpu().texture("texture", rgba8(2, 1), Words{10 + i, 20 + i});
      made.fixed[i] = gpu().static_buffer("fixed", Words{30 + i});
      made.imports[i] = gpu().buffer("import", Words{40 + i});
    }
    return made;
  }

  /// With the test's parameter, a pass with a callback stands between those given as data.
  static std::pair<Readback, Readback> declare(Frame& frame, const Objects& objects, const Inputs& in) {
    Buffer result = frame.buffer("result", 40);
    frame.clear("fill", result, in.fill);
    frame.dispatch("gather", objects.kernels[in.kernel],
                   {{"result", result},
                    {"constant", in.constant},
                    {"uniform_value", in.uniform},
                    {"data", frame.data(Words(in.data, in.data))},
                    {"fixed_buffer", objects.fixed[in.fixed]},
                    {"imported", frame.import(objects.imports[in.import])},
                    {"source", objects.textures[in.texture]},
                    {"how", in.sampler == 0 ? sampler::linear : sampler::repeat}},
                   threads(in.threads));
    Buffer uploaded = filled(frame, "uploaded", counting(2, in.upload));
    if (GetParam()) {
      Buffer sum = frame.buffer("sum", 8);
      frame.pass("callback", {}, {{uploaded, Access::storage_read}, overwrite(sum)}, [=](Commands& commands) {
        commands.pipeline(objects.adder);
        commands.bind({{"source", uploaded}, {"result", sum}, {"amount", in.callback}});
        commands.dispatch(threads(2));
      });
      uploaded = sum;
    }
    frame.copy("copy", uploaded, result, {.from = 4 * in.copy_from, .to = 32, .bytes = 4});
    Image image = frame.image("image", rgba8(in.width, 1));
    frame.draw("box", {.color = {{image, clear(unpack(in.clear))}}}, objects.pipelines[in.pipeline],
               {{"box", Box{unpack(0x100)}}}, {.count = in.vertices});
    return {frame.readback("words", result), frame.readback("image", image)};
  }

  void expect_frame(const Objects& objects, const Inputs& in) {
    Frame frame = gpu().frame();
    const auto [words, pixels] = declare(frame, objects, in);
    ASSERT_OK(frame.submit());
    const std::uint32_t copied = in.upload + in.copy_from + (GetParam() ? in.callback : 0);
    EXPECT_EQ(values<std::uint32_t>(words),
              (Words{in.constant, in.uniform, in.data, 30 + in.fixed, 40 + in.import, 20 - 10 * in.sampler + in.texture,
                     in.kernel, 999 + in.threads, copied, in.fill}));
    // Three vertices make the box's lower right half.
    Words expected(in.width, 0x100 + in.pipeline * in.clear);
    std::fill_n(expected.begin(), in.vertices == 3 ? in.width / 2 : 0, in.clear);
    EXPECT_EQ(values<std::uint32_t>(pixels), expected);
  }
};

TEST_P(CommandReuse, NoChangeEverShowsAStaleResult) {
  const Objects objects = make_objects();
  const std::pair<std::uint32_t Inputs::*, std::uint32_t> changes[] = {
      {&Inputs::constant, 11}, {&Inputs::uniform, 12},  {&Inputs::data, 130}, {&Inputs::upload, 14},
      {&Inputs::fill, 15},     {&Inputs::vertices, 3},  {&Inputs::clear, 16}, {&Inputs::threads, 3},
      {&Inputs::copy_from, 1}, {&Inputs::callback, 17}, {&Inputs::kernel, 1}, {&Inputs::texture, 1},
      {&Inputs::sampler, 1},   {&Inputs::fixed, 1},     {&Inputs::import, 1}, {&Inputs::pipeline, 1},
      {&Inputs::width, 4}};
  Inputs inputs;
  int number = 0;
  for (const auto& [member, value] : changes) {
    SCOPED_TRACE("before change " + std::to_string(number++));
    for (int repeat = 0; repeat < 6; ++repeat) {
      expect_frame(objects, inputs);
    }
    if (gpu().info().features.command_reuse) {
      EXPECT_GT(stats().passes_reused, 0U);
    }
    // There and back, for a frame each, and then for good.
    const Inputs before = inputs;
    inputs.*member = value;
    expect_frame(objects, inputs);
    expect_frame(objects, before);
    expect_frame(objects, inputs);
  }
}

TEST_P(CommandReuse, NewUniformValuesRecordNothingAgain) {
  SKIP_WITHOUT(command_reuse);
  const Objects objects = make_objects();
  for (std::uint32_t i = 0; i < 10; ++i) {
    expect_frame(objects, {.uniform = i, .upload = i, .callback = i});
  }
  const GraphStats last = stats();
  EXPECT_EQ(last.passes_recorded + last.passes_reused, gpu().graph().plan()->passes.size());
  // A few passes beside a callback are not worth a command list of their own.
  EXPECT_LE(last.passes_recorded, GetParam() ? 4U : 0U);
}

TEST_P(CommandReuse, CanBeTurnedOff) {
  const Objects objects = make_objects();
  for (std::uint32_t i = 0; i < 8; ++i) {
    configure([&](GraphOptions& options) { options.reuse_commands = i < 6; });
    expect_frame(objects, {});
    if (i >= 5) {
      EXPECT_EQ(stats().passes_reused > 0, i == 5 && gpu().info().features.command_reuse) << i;
    }
  }
}

TEST_P(CommandReuse, ObjectsThatTakeTheirPredecessorsPlaceAreNotMistakenForThem) {
  Objects objects = make_objects();
  for (std::uint32_t i = 0; i < 4; ++i) {
    for (int repeat = 0; repeat < 5; ++repeat) {
      expect_frame(objects, {});
    }
    objects = {};
    ASSERT_OK(gpu().wait_idle());
    objects = make_objects();
  }
}

INSTANTIATE_TEST_SUITE_P(, CommandReuse, testing::Bool(),
                         [](const auto& mixed) { return mixed.param ? "WithACallback" : "AllData"; });

using KeptFrames = Conformance;

TEST_F(KeptFrames, AFrameOfDataIsKeptWholeAndRunsEachTime) {
  const Kernel appender = append();
  const LastingBuffer digits = gpu().buffer("digits", 4);
  for (int i = 0; i < 4; ++i) {
    Frame frame = gpu().frame();
    frame.dispatch("append", appender, {{"result", frame.import(digits)}, {"digit", 1U}}, threads(1));
    ASSERT_OK(frame.submit());
    ASSERT_OK(gpu().graph().rerun());
  }
  EXPECT_EQ(stats().passes_reused, gpu().info().features.command_reuse ? 1U : 0U);
  EXPECT_EQ(contents(digits), Words{11'111'111});
}

TEST_F(KeptFrames, ARerunCallsCallbacksAndKeepsUniforms) {
  const Kernel appender = kernel(R"(
    layout(binding = 0) buffer Result { uint value; } result;
    layout(binding = 1) uniform Uniforms { uint digit; };
    void main() { result.value = 10 * result.value + digit; })");
  const LastingBuffer lasting = gpu().buffer("digits", 4);
  std::uint32_t next = 1;
  Frame frame = gpu().frame();
  Buffer digits = frame.import(lasting);
  frame.dispatch("as data", appender, {{"result", digits}, {"digit", 9U}}, threads(1));
  frame.pass("callback", {}, {update(digits)}, [&](Commands& commands) {
    commands.pipeline(appender);
    commands.bind({{"result", digits}, {"digit", next++}});
    commands.dispatch(threads(1));
  });
  ASSERT_OK(frame.submit());
  for (int i = 0; i < 3; ++i) {
    ASSERT_OK(gpu().graph().rerun());
  }
  EXPECT_EQ(stats().frames, 4U);
  EXPECT_EQ(contents(lasting), Words{91'92'93'94});
}

TEST_F(KeptFrames, ARerunThatCannotWorkIsRefused) {
  EXPECT_TRUE(fails_with(gpu().graph().rerun(), ErrorCode::invalid_call));
  LastingBuffer lasting = gpu().buffer("lasting", 4);
  contents(lasting);
  EXPECT_TRUE(fails_with(gpu().graph().rerun(), ErrorCode::invalid_call));
  Frame frame = gpu().frame();
  Buffer buffer = frame.import(lasting);
  frame.clear("clear", buffer);
  EXPECT_TRUE(fails_with(gpu().graph().rerun(), ErrorCode::invalid_call));
  ASSERT_OK(frame.submit());
  EXPECT_OK(gpu().graph().rerun());
  lasting = {};
  ASSERT_OK(gpu().wait_idle());
  EXPECT_TRUE(fails_with(gpu().graph().rerun(), ErrorCode::invalid_call));
}

}  // namespace
}  // namespace weft::test
