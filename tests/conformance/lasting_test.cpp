// What outlives a frame: lasting resources, history, other graphs, and objects that are released while in use.

#include "conformance/conformance.hpp"

namespace weft::test {
namespace {

class Lasting : public Conformance {
 protected:
  static void append_digit(Frame& frame, const Kernel& appender, const LastingBuffer& buffer, std::uint32_t digit) {
    frame.dispatch("append", appender, {{"result", frame.import(buffer)}, {"digit", digit}}, threads(1));
  }
};

TEST_F(Lasting, ResourcesStartAsZeros) {
  for (int repeat = 0; repeat < 2; ++repeat) {
    const LastingBuffer buffer = gpu().buffer("buffer", 64);
    const LastingImage image = gpu().image("image", {Format::r32_uint, {4, 4}, all_mips, 2});
    EXPECT_EQ(buffer.bytes(), 64U);
    EXPECT_EQ(image.shape(), (ImageShape{{4, 4}, 3, 2, 1, Format::r32_uint}));
    EXPECT_EQ(contents(buffer), Words(16));
    EXPECT_EQ(contents(image), Words(32));
    // The next pair may get this memory.
    Frame frame = gpu().frame();
    Buffer dirty_buffer = frame.import(buffer);
    Image dirty_image = frame.import(image);
    frame.clear("dirty", dirty_buffer, 7);
    frame.clear("dirty", dirty_image, clear_integer(7));
    ASSERT_OK(frame.submit());
    ASSERT_OK(gpu().wait_idle());
  }
  EXPECT_EQ(contents<float>(gpu().image("depth", {Format::d32_float, {2, 1}})), Floats(2));
  EXPECT_EQ(contents(gpu().image("volume", {Format::r32_uint, {2, 1, 2}})), Words(4));
}

TEST_F(Lasting, NarrowlyMadeAndMultisampledImagesStartAsZerosToo) {
  const LastingImage sampled = gpu().image("sampled", rgba8(1, 1), Usage::sampled);
  const LastingImage samples = gpu().image("samples", {.format = Format::rgba8_unorm, .samples = 4});
  Frame frame = gpu().frame();
  Image result = filled(frame, "result", {Format::rgba8_unorm, {1, 1}, 1, 2}, Words(2, red));
  frame.fullscreen("show", show(), {result, layer(1)}, {{"source", frame.import(sampled)}});
  frame.raster("resolve", {.color = {ColorTarget(frame.import(samples)).resolve_to(result, layer(0))}});
  EXPECT_EQ(run(frame, result), Words(2, blank));
}

TEST_F(Lasting, ImportingAgainGivesTheLatestVersion) {
  const Kernel appender = append();
  const LastingBuffer digits = gpu().buffer("digits", Words{1});
  Frame frame = gpu().frame();
  append_digit(frame, appender, digits, 2);
  append_digit(frame, appender, digits, 3);
  EXPECT_EQ(frame.structure().resources.size(), 1U);
  EXPECT_EQ(run(frame, frame.import(digits)), Words{123});
}

TEST_F(Lasting, StateFollowsAnImageThroughFramesThatUseItDifferently) {
  const Pipeline blend = paint({.blend = {blend::additive}});
  const Kernel poke = kernel(R"(
    layout(binding = 0, rgba8) uniform writeonly image2D result;
    void main() { imageStore(result, ivec2(1, 0), vec4(0, 0, 1, 1)); })");
  const LastingImage lasting = gpu().image("lasting", {Format::rgba8_unorm, {2, 1}, 1, 2});
  Graph other = gpu().make_graph({.verify = true});
  for (int step = 0; step < 8; ++step) {
    Frame frame = step % 3 == 0 ? other.frame() : gpu().frame();
    Image image = frame.import(lasting);
    switch (step % 4) {
      case 0: frame.upload("upload", image, Words(2, red), {layer(0)}); break;
      case 1: frame.dispatch("poke", poke, {{"result", view(image, layer(0))}}, threads(1)); break;
      case 2: frame.blit("blit", image, image, Filter::nearest, layer(0), layer(1)); break;
      default: frame.fullscreen("blend", blend, {image, layer(1)}, {{"tint", unpack(green)}}); break;
    }
    ASSERT_OK(frame.submit());
  }
  EXPECT_EQ(contents(lasting), (Words{red, blue, red | green, blue | green}));
}

TEST_F(Lasting, GraphsActInTheOrderOfSubmitting) {
  const Kernel appender = append();
  const LastingBuffer digits = gpu().buffer("digits", 4);
  Graph other = gpu().make_graph({.frames_in_flight = 1});
  for (int repeat = 0; repeat < 3; ++repeat) {
    Frame first = gpu().frame();
    Frame second = other.frame();
    append_digit(first, appender, digits, 1);
    append_digit(second, appender, digits, 2);
    append_digit(first, appender, digits, 3);
    ASSERT_OK(second.submit());
    ASSERT_OK(first.submit());
  }
  EXPECT_EQ(contents(digits), Words{213213213});
  EXPECT_EQ(other.stats().frames, 3U);
}

TEST_F(Lasting, ADroppedFrameLeavesNoTrace) {
  const LastingImage lasting = gpu().image("lasting", rgba8(1, 1));
  const Window window = gpu().window({.width = 1, .height = 1});
  for (const std::uint32_t color : {red, green}) {
    Frame frame = gpu().frame();
    Image image = frame.import(lasting, {.exit = State{Access::sampled}});
    frame.raster("clear", {.color = {{image, clear(unpack(color))}}});
    frame.acquire(window);
    if (color == red) {
      ASSERT_OK(frame.submit());
    }
  }
  EXPECT_EQ(contents(lasting), Words{red});
  Frame frame = gpu().frame();
  frame.present(frame.acquire(window));
  EXPECT_OK(frame.submit());
}

TEST_F(Lasting, StatedEntryAndExitStatesJoinUp) {
  const LastingImage lasting = gpu().image("lasting", rgba8(1, 1));
  constexpr State sampled{Access::sampled, Stage::fragment};
  {
    Frame frame = gpu().frame();
    Image image = frame.import(lasting, {.entry = State{}, .exit = sampled});
    frame.clear("clear", image, clear(unpack(blue)));
    ASSERT_OK(frame.submit());
  }
  {
    Frame frame = gpu().frame();
    EXPECT_EQ(run(frame, frame.import(lasting, {.entry = sampled, .exit = State{Access::color_read_write}})),
              Words{blue});
  }
  {
    // No pass touches it, but it must still be left as asked.
    Frame frame = gpu().frame();
    frame.import(lasting, {.exit = State{Access::copy_src}});
    ASSERT_OK(frame.submit());
  }
  Frame frame = gpu().frame();
  EXPECT_EQ(run(frame, frame.import(lasting, {.entry = State{Access::copy_src}})), Words{blue});
}

TEST_F(Lasting, ObjectsMayBeReleasedAsSoonAsTheyAreDeclared) {
  const auto settled = [&] {
    // Caches let go of what has been idle for some tens of frames.
    for (int i = 0; i < 100; ++i) {
      EXPECT_OK(gpu().frame().submit());
    }
    EXPECT_OK(gpu().wait_idle());
    return gpu().stats();
  };
  const auto churn = [&] {
    std::vector<Readback> tickets;
    for (std::uint32_t i = 0; i < 10; ++i) {
      Frame frame = gpu().frame();
      Image image = frame.import(gpu().image("image", rgba8(1, 1)));
      frame.fullscreen("show", show(), image, {{"source", gpu().texture("texture", rgba8(1, 1), Words{i})}});
      Buffer buffer = frame.import(gpu().buffer("buffer", 4));
      frame.dispatch("add", add(),
                     {{"source", gpu().static_buffer("fixed", Words{i})}, {"result", buffer}, {"amount", 5U}},
                     threads(1));
      tickets.push_back(frame.readback("image", image));
      tickets.push_back(frame.readback("buffer", buffer));
      ASSERT_OK(frame.submit());
    }
    for (std::uint32_t i = 0; i < tickets.size(); ++i) {
      EXPECT_EQ(values<std::uint32_t>(tickets[i]), Words{i / 2 + i % 2 * 5});
    }
  };
  churn();
  churn();
  const GpuStats before = settled();
  churn();
  const GpuStats after = settled();
  EXPECT_LE(after.objects, before.objects);
  EXPECT_LE(after.memory_bytes, before.memory_bytes);
}

TEST_F(Lasting, ObjectsMayBeMadeAndReleasedInACallback) {
  Frame frame = gpu().frame();
  Image image = frame.image("image", rgba8(1, 1));
  frame.raster("show", {.color = {{image, clear()}}}, {}, [&](Draw& draw) {
    draw.pipeline(show());
    draw.bind({{"source", gpu().texture("texture", rgba8(1, 1), Words{green})}});
    draw.draw(3);
  });
  EXPECT_EQ(run(frame, image), Words{green});
}

TEST_F(Lasting, WhatAnIdleGraphOnceUsedIsStillDestroyed) {
  Graph idle = gpu().make_graph();
  ASSERT_OK(idle.frame().submit());
  const auto draw_with_a_new_image = [&] {
    Frame frame = gpu().frame();
    Image image = frame.import(gpu().image("image", rgba8(256, 256)));
    frame.raster("clear", {.color = {{image, clear()}}});
    ASSERT_OK(frame.submit());
  };
  for (int i = 0; i < 10; ++i) {
    draw_with_a_new_image();
  }
  const std::uint64_t objects = gpu().stats().objects;
  for (int i = 0; i < 50; ++i) {
    draw_with_a_new_image();
  }
  EXPECT_LT(gpu().stats().objects, objects + 25);
}

TEST_F(Lasting, WhatADeviceMadeOutlivesIt) {
  std::optional<Graph> graph;
  LastingBuffer digits;
  Kernel appender;
  {
    const Gpu leaving = std::move(gpu());
    graph = leaving.make_graph();
    digits = leaving.buffer("digits", Words{4});
    appender = leaving.kernel(
        {glsl("layout(binding = 0) buffer Result { uint value; } result; void main() { result.value *= 2; }")});
  }
  Frame frame = graph->frame();
  frame.dispatch("double", appender, {{"result", frame.import(digits)}}, threads(1));
  EXPECT_EQ(run(frame, frame.import(digits)), Words{8});
}

TEST_F(Lasting, AResourceThatCannotBeMadeSaysWhy) {
  EXPECT_TRUE(fails_with(gpu().image("flat", rgba8(0, 4)).status(), ErrorCode::invalid_resource, {"flat"}));
  EXPECT_TRUE(fails_with(gpu().image("shapeless", {}).status(), ErrorCode::invalid_resource, {"shapeless"}));
  EXPECT_TRUE(fails_with(gpu().buffer("empty", 0).status(), ErrorCode::invalid_resource, {"empty"}));
  EXPECT_TRUE(fails_with(gpu().static_buffer("empty", Words{}).status(), ErrorCode::invalid_resource, {"empty"}));
  EXPECT_TRUE(
      fails_with(gpu().texture("short", rgba8(2, 2), Words(3)).status(), ErrorCode::invalid_resource, {"short"}));
  EXPECT_TRUE(fails_with(gpu().image("stored depth", {Format::d16_unorm}, Usage::color).status(),
                         ErrorCode::unsupported, {"stored depth"}));
  const std::uint32_t too_wide = gpu().info().limits.image_size + 1;
  EXPECT_TRUE(fails_with(gpu().image("vast", rgba8(too_wide, 1)).status(),
                         too_wide > limits::image_size ? ErrorCode::limit_exceeded : ErrorCode::unsupported, {"vast"}));
  // One device has no buffers of this size, and another has no memory for it.
  const Status vast = gpu().buffer("vast", std::uint64_t{1} << 39U).status();
  EXPECT_TRUE(fails_with(vast, ErrorCode::unsupported, {"vast"}) ||
              fails_with(vast, ErrorCode::out_of_memory, {"vast"}));
  EXPECT_TRUE(fails_with(LastingImage{}.status(), ErrorCode::invalid_handle));
  EXPECT_EQ(LastingBuffer{}.bytes(), 0U);
  EXPECT_EQ(contents(gpu().buffer("fine", Words{1})), Words{1});
}

class Histories : public Conformance {
 protected:
  void SetUp() override {
    Conformance::SetUp();
    counter = fragment(R"(
      layout(binding = 0) uniform texture2D previous;
      layout(push_constant) uniform Constants { bool valid; };
      void main() { color = 1 + (valid ? texelFetch(previous, ivec2(0), 0) : vec4(0)); })");
  }

  void TearDown() override {
    counter = {};
    history = {};
    Conformance::TearDown();
  }

  HistoryImages advance(Frame& frame, std::uint32_t width = 1) {
    HistoryImages images = frame.history("count", history, {Format::r32_float, {width, 1}});
    frame.fullscreen("count", counter, images.current, {{"previous", images.previous}, {"valid", images.valid}});
    return images;
  }

  /// The number of frames that the history has seen in a row.
  Floats step(std::uint32_t width = 1, Graph* graph = nullptr) {
    Frame frame = graph != nullptr ? graph->frame() : gpu().frame();
    const Image current = advance(frame, width).current;
    frame.keep(current);
    return run<float>(frame, current, Region{.size = {1, 1}});
  }

  Pipeline counter;
  History history;
};

TEST_F(Histories, StartAfreshAtFirstAfterAResizeAndAfterAReset) {
  history.reset();
  EXPECT_EQ(step(), Floats{1});
  EXPECT_EQ(step(), Floats{2});
  EXPECT_EQ(step(), Floats{3});
  EXPECT_EQ(stats().plans_built, 1U);
  EXPECT_EQ(step(2), Floats{1});
  EXPECT_EQ(step(2), Floats{2});
  history.reset();
  EXPECT_EQ(step(2), Floats{1});
  Graph other = gpu().make_graph();
  EXPECT_EQ(step(2, &other), Floats{2});
  EXPECT_EQ(step(2), Floats{3});
}

TEST_F(Histories, AResetDuringAFrameCountsForTheNext) {
  for (int round = 0; round < 2; ++round) {
    {
      Frame frame = gpu().frame();
      frame.keep(advance(frame).current);
      history.reset();
      ASSERT_OK(frame.submit());
    }
    EXPECT_EQ(step(), Floats{1});
    EXPECT_EQ(step(), Floats{2});
  }
}

TEST_F(Histories, KeepingAloneKeepsTheWriterAlive) {
  for (int i = 0; i < 4; ++i) {
    Frame frame = gpu().frame();
    frame.keep(advance(frame).current);
    ASSERT_OK(frame.submit());
  }
  EXPECT_EQ(step(), Floats{5});
}

TEST_F(Histories, AFrameThatKeepsNothingEndsThem) {
  step();
  {
    Frame frame = gpu().frame();
    EXPECT_TRUE(advance(frame).valid);
    ASSERT_OK(frame.submit());
    EXPECT_TRUE(gpu().graph().plan()->passes.empty());
  }
  EXPECT_EQ(step(), Floats{1});
}

TEST_F(Histories, ADroppedOrFailedFrameDoesNotCount) {
  step();
  step();
  for (const bool submitted : {false, true}) {
    Frame frame = gpu().frame();
    frame.keep(advance(frame).current);
    frame.pass("fail", {.side_effect = true}, {}, [](Commands& commands) { commands.fail("on purpose"); });
    if (submitted) {
      EXPECT_FALSE(frame.submit());
    }
  }
  {
    Frame resized = gpu().frame();
    advance(resized, 2);
  }
  EXPECT_EQ(step(), Floats{3});
}

TEST_F(Histories, MayBeReleasedInMidFrame) {
  step();
  Frame frame = gpu().frame();
  const Image current = advance(frame).current;
  frame.keep(current);
  history = {};
  EXPECT_EQ(run<float>(frame, current), Floats{2});
}

}  // namespace
}  // namespace weft::test
