// Commands for which Direct3D 12 has no single call, and what it cannot do at all.

#include "d3d12/device.hpp"
#include "d3d12/fixture.hpp"

namespace weft::test {
namespace {

using D3d12Commands = OnD3d12;

constexpr PassOptions copy_pass{.kind = PassKind::copy};

TEST_F(D3d12Commands, TexelsLieAtAnyOffsetInABuffer) {
  // Rows fill their 256 bytes, so shifted ones run over. Three of them put every other slice off its alignment.
  const Words texels = counting(std::size_t{64} * 3 * 2, 1);
  for (const ImageDesc& desc : {ImageDesc{Format::r32_uint, {64, 3}, 1, 2}, ImageDesc{Format::r32_uint, {64, 3, 2}}}) {
    for (const std::uint64_t offset : {0U, 16U, 256U, 496U}) {
      Frame frame = gpu().frame();
      const Image source = filled(frame, "source", desc, texels);
      Buffer rows = frame.buffer("rows", offset + 4 * texels.size());
      Image target = frame.image("target", desc);
      frame.clear("clear", rows, 7);
      frame.pass("out", copy_pass, {{source, Access::copy_src}, {rows, Access::copy_dst_part}},
                 [=](Commands& commands) { commands.copy(source, rows, {}, offset); });
      frame.pass("in", copy_pass, {{rows, Access::copy_src}, {target, Access::copy_dst}},
                 [=](Commands& commands) { commands.copy({rows, offset}, target); });
      const Readback between = frame.readback("between", rows);
      EXPECT_EQ(run(frame, target), texels) << offset;
      Words expected(offset / 4, 7);
      expected.insert(expected.end(), texels.begin(), texels.end());
      EXPECT_EQ(values<std::uint32_t>(between), expected) << offset;
    }
  }
}

TEST_F(D3d12Commands, DepthIsWrittenWholeAndReadInPart) {
  Frame frame = gpu().frame();
  Floats depths = counting<float>(18);
  std::ranges::for_each(depths, [](float& depth) { depth /= 32; });
  const Image depth = filled(frame, "depth", {Format::d32_float, {3, 3}, 1, 2}, depths);
  EXPECT_EQ(run<float>(frame, depth, Region{.offset = {2, 1}}), (Floats{depths[5], depths[8], depths[14], depths[17]}));

  Frame partial = gpu().frame();
  Image other = partial.image("depth", {Format::d32_float, {2, 1}});
  partial.upload("half", other, Floats{0.5F}, {.size = {1, 1}});
  const Readback ticket = partial.readback("back", other);
  EXPECT_TRUE(fails_with(partial.submit(), ErrorCode::unsupported, {"half", "'depth'", "whole mip"}));

  Frame corner = gpu().frame();
  Image small = corner.import(gpu().image("small", {Format::d32_float}));
  corner.copy("corner", corner.import(gpu().image("large", {Format::d32_float, {2, 1}})), small, {.size = {1, 1}}, {});
  EXPECT_TRUE(fails_with(corner.submit(), ErrorCode::unsupported, {"corner", "'large'", "whole mip"}));
}

TEST_F(D3d12Commands, APassCopiesFromABufferThatItWrites) {
  Frame frame = gpu().frame();
  Buffer both = filled(frame, "both", Words{1, 2, 3, 4});
  Buffer other = frame.buffer("other", 4);
  Image image = frame.image("image", {Format::r32_uint});
  frame.pass(
      "copies", copy_pass,
      {{both, Access::copy_src}, {both, Access::copy_dst_part}, {other, Access::copy_dst}, {image, Access::copy_dst}},
      [=](Commands& commands) {
        commands.copy(both, both, {.from = 0, .to = 12, .bytes = 4});
        commands.copy(both, other, {.from = 4, .bytes = 4});
        commands.copy(both, image);
      });
  const Readback second = frame.readback("other", other);
  const Readback third = frame.readback("image", image);
  EXPECT_EQ(run(frame, both), (Words{1, 2, 3, 1}));
  EXPECT_EQ(values<std::uint32_t>(second), Words{2});
  EXPECT_EQ(values<std::uint32_t>(third), Words{1});
}

// An image's usage decides whether it is cleared as a target, as a UAV or by copying.
TEST_F(D3d12Commands, EveryWayToClearAnImageGivesTheSameTexels) {
  Frame frame = gpu().frame();
  std::vector<std::tuple<Format, Readback, Readback>> pairs;
  for (unsigned i = 1; i < format_count; ++i) {
    const auto format = static_cast<Format>(i);
    const Usage usable = gpu().support(format).usage;
    if (!any(usable, Usage::color)) {
      continue;
    }
    const bool floating = info(format).scalar == Scalar::floating;
    const ClearColor color = floating ? clear(0.375F, -0.25F, 0.75F, 1) : clear_integer(1, 100, 127, 3);
    const auto cleared = [&](Usage usage) {
      Image image = frame.import(gpu().image("image", {format, {3, 2}}, usage | Usage::copy_src));
      frame.clear("clear", image, color);
      return frame.readback("back", image);
    };
    const Readback drawn = cleared(Usage::color);
    pairs.emplace_back(format, drawn, cleared(Usage::none));
    if (any(usable, Usage::storage) && i % 4 == 0) {
      pairs.emplace_back(format, drawn, cleared(Usage::storage));
    }
  }
  ASSERT_OK(frame.submit());
  EXPECT_GT(pairs.size(), 40U);
  for (const auto& [format, drawn, other] : pairs) {
    EXPECT_EQ(values<std::uint8_t>(other), values<std::uint8_t>(drawn)) << info(format).name;
  }
}

TEST_F(D3d12Commands, LargeResourcesAreClearedToTheirEnds) {
  constexpr std::size_t words = 70'001;
  const LastingBuffer stored = gpu().buffer("stored", 4 * words);
  Frame frame = gpu().frame();
  Buffer copied = frame.buffer("copied", 4 * words);
  Buffer imported = frame.import(stored);
  Image image = frame.image("image", {Format::r32_uint, {300, 401}});
  frame.clear("copied", copied, 5);
  frame.clear("stored", imported, 0xFEDCBA98);
  frame.clear("image", image, clear_integer(6));
  const Readback first = frame.readback("copied", copied);
  const Readback second = frame.readback("stored", imported);
  EXPECT_TRUE(run(frame, image) == Words(std::size_t{300} * 401, 6));
  EXPECT_TRUE(values<std::uint32_t>(first) == Words(words, 5));
  EXPECT_TRUE(values<std::uint32_t>(second) == Words(words, 0xFEDCBA98));
}

TEST_F(D3d12Commands, EachOfManyIndirectDrawsHasItsOwnBases) {
  // Each vertex is a point in the column of its instance, with its index for a colour.
  const Pipeline points = gpu().pipeline({.vertex = glsl(R"(
      layout(location = 0) flat out uint index; layout(push_constant) uniform Constants { uint one; };
      void main() { index = one * gl_VertexIndex; gl_PointSize = 1; gl_Position = vec4(gl_InstanceIndex * 0.5 - 0.75, 0, 0, 1); })"),
                                          .fragment = glsl(R"(
      layout(location = 0) flat in uint index; layout(location = 0) out uint color; void main() { color = index; })"),
                                          .topology = Topology::points});
  const auto drawn = [&](Bytes records, bool indexed, std::uint32_t count) {
    Frame frame = gpu().frame();
    Image target = frame.image("target", {Format::r32_uint, {4, 1}});
    frame.draw("points", {.color = {{target, clear()}}}, points, {{"one", 1U}},
               {.indices = indexed ? frame.data(Words{1, 2}) : BufferRef{},
                .indirect = filled(frame, "records", records),
                .draws = 3,
                .draw_count = count != 3 ? filled(frame, "count", Words{count}) : BufferRef{}});
    return run(frame, target);
  };
  const std::vector<IndirectDraw> plain{{1, 1, 10, 3}, {1, 1, 20, 0}, {1, 2, 30, 1}};
  const std::vector<IndirectIndexedDraw> indexed{{1, 1, 0, 10, 3}, {1, 1, 1, 20, 0}, {1, 2, 1, -1, 1}};
  EXPECT_EQ(drawn(plain, false, 3), (Words{20, 30, 30, 10}));
  EXPECT_EQ(drawn(plain, false, 2), (Words{20, 0, 0, 10}));
  EXPECT_EQ(drawn(indexed, true, 3), (Words{22, 1, 1, 11}));
  EXPECT_EQ(drawn(indexed, true, 1), (Words{0, 0, 0, 11}));
}

TEST_F(D3d12Commands, TargetsBlendEachInItsOwnWayAfterAPassOfDepthAlone) {
  const Pipeline both =
      fragment("layout(location = 1) out vec4 second; void main() { color = second = vec4(0, 1, 0, 1); }",
               {.blend = {blend::opaque, blend::additive}});
  Frame frame = gpu().frame();
  // Nothing tests the stencil, which must be left alone.
  Image depth = frame.image("depth", {Format::d32_float_s8_uint});
  Image first = frame.image("first", rgba8(1, 1));
  Image second = filled(frame, "second", rgba8(1, 1), Words{red});
  frame.draw("depth", {.depth = {depth, clear_depth()}}, box(), {{"box", Box{.depth = 0}}}, {.count = 6});
  frame.draw("both", {.color = {{first, clear()}, second}, .depth = read_only(depth)}, both, {}, {.count = 3});
  EXPECT_EQ(run(frame, second), Words{red | green});
}

TEST_F(D3d12Commands, OneLayerIsStoredToTwiceWhileAnotherIsATarget) {
  const Kernel raise = kernel(R"(layout(r32ui) uniform uimage2D result;
    void main() { imageStore(result, ivec2(0), imageLoad(result, ivec2(0)) + 1u); })");
  Frame frame = gpu().frame();
  Image image = frame.image("image", {Format::r32_uint, {1, 1}, 1, 2});
  frame.raster("clear", {.color = {{image, clear_integer(5)}}});
  frame.dispatch("first", raise, {{"result", update(image, layer(0))}}, threads(1));
  frame.dispatch("second", raise, {{"result", update(image, layer(0))}}, threads(1));
  EXPECT_EQ(run(frame, image), (Words{7, 5}));
}

TEST_F(D3d12Commands, AKernelKeepsItsBindingsAcrossADraw) {
  configure([](GraphOptions& options) { options.plan.schedule = Schedule::declared; });
  const Kernel appender = append();
  Frame frame = gpu().frame();
  Buffer digits = filled(frame, "digits", Words{1});
  Image color = frame.import(gpu().image("color", rgba8(1, 1)));
  frame.dispatch("before", appender, {{"result", digits}, {"digit", 2U}}, threads(1));
  frame.fullscreen("between", paint(), color, {{"tint", Vec4{1, 1, 1, 1}}});
  frame.dispatch("after", appender, {{"result", digits}, {"digit", 3U}}, threads(1));
  EXPECT_EQ(run(frame, digits), Words{123});
}

TEST_F(D3d12Commands, ImagesGoFromQueueToQueue) {
  configure([](GraphOptions& options) { options.plan.force_async = true; });
  const Kernel next = kernel(
      R"(uniform utexture2D source; uniform utexture2D fixed_one; layout(r32ui) uniform writeonly uimage2D result;
    void main() { imageStore(result, ivec2(0), texelFetch(source, ivec2(0), 0) + texelFetch(fixed_one, ivec2(0), 0)); })");
  const Texture one = gpu().texture("one", {Format::r32_uint}, Words{1});
  const LastingImage kept = gpu().image("kept", {Format::r32_uint});
  for (std::uint32_t number = 0; number < 4; ++number) {
    Frame frame = gpu().frame();
    Image drawn = frame.image("drawn", {Format::r32_uint});
    frame.raster("draw", {.color = {{drawn, clear_integer(10 * number)}}});
    Image computed = frame.image("computed", {Format::r32_uint});
    frame.dispatch("next", next, {{"source", drawn}, {"fixed_one", one}, {"result", overwrite(computed)}},
                   {.async = true});
    Image copy = frame.import(kept);
    frame.pass("copy", {.kind = PassKind::copy, .async = true},
               {{computed, Access::copy_src}, {copy, Access::copy_dst}},
               [=](Commands& commands) { commands.copy(computed, copy); });
    EXPECT_EQ(run(frame, copy), Words{10 * number + 1});
  }
  for (const Queue queue : {Queue::compute, Queue::transfer}) {
    EXPECT_EQ(std::ranges::count(gpu().graph().plan()->batches, queue, &Batch::queue), 1);
  }
}

TEST_F(D3d12Commands, WhatItCannotDoIsAClearError) {
  const auto refused = [&](std::string_view words, const auto& declare) {
    Frame frame = gpu().frame();
    const Readback ticket = frame.readback("back", declare(frame));
    const Status status = frame.submit();
    EXPECT_EQ(status ? "" : status.error().pass, "draw") << words;
    return fails_with(status, ErrorCode::unsupported, {words});
  };
  EXPECT_TRUE(refused("integers", [](Frame& frame) {
    Image ids = frame.image("ids", {Format::r32_uint});
    frame.raster("draw", {.color = {{ids, clear()}}, .samples = 4});
    return ids;
  }));
  EXPECT_TRUE(refused("backwards", [](Frame& frame) {
    Image color = frame.image("color", rgba8(1, 1));
    frame.raster("draw", {.color = {{color, clear()}}}, {}, [](Draw& draw) { draw.viewport({0, 0, 1, 1}, 1, 0); });
    return color;
  }));
}

TEST_F(D3d12Commands, ValidationSeesAMissingTransition) {
  if (!validating()) {
    GTEST_SKIP() << "needs validation";
  }
  const LastingImage image = gpu().image("forgotten", rgba8(1, 1));
  Frame frame = gpu().frame();
  const Readback ticket = frame.readback("back", frame.import(image, {.manual = true}));
  ASSERT_OK(frame.submit());
  ASSERT_OK(gpu().wait_idle());
  EXPECT_THAT(take_messages(),
              testing::Contains(testing::AllOf(testing::HasSubstr("missing_state"), testing::HasSubstr("forgotten"))));
}

TEST_F(D3d12Commands, AFullDescriptorHeapIsAnErrorAndReturnedRunsAreCutUp) {
  d3d12::DescriptorHeap heap;
  ASSERT_OK(heap.create(*d3d12::handles(gpu()).device, D3D12_DESCRIPTOR_HEAP_TYPE_SAMPLER, 8, true));
  std::vector<d3d12::DescriptorHeap::Run> runs;
  EXPECT_OK(heap.allocate(7));
  std::array<std::uint64_t, 8> places{};
  for (std::uint64_t& place : places) {
    place = runs.emplace_back(heap.allocate(1).value()).gpu().ptr;
  }
  std::ranges::sort(places);
  EXPECT_EQ(std::ranges::adjacent_find(places), places.end());
  EXPECT_TRUE(fails_with(heap.allocate(1), ErrorCode::limit_exceeded, {"8 samplers"}));
}

}  // namespace
}  // namespace weft::test
