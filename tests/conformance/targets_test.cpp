// Raster passes: clip space, what targets start with, depth, and multisampling.

#include "conformance/conformance.hpp"
#include "rhi/drivers.hpp"

namespace weft::test {
namespace {

constexpr Vec4 left_half{-1, -1, 0, 1};
constexpr Vec4 right_half{0, -1, 1, 1};

class RasterTargets : public Conformance {
 protected:
  /// A raster pass that draws boxes.
  void boxes(Frame& frame, const Targets& targets, std::vector<Box> list, PipelineDesc desc = {}) {
    frame.raster("boxes", targets, {}, [pipeline = box(std::move(desc)), list = std::move(list)](Draw& draw) {
      draw.pipeline(pipeline);
      for (const Box& each : list) {
        draw_box(draw, each);
      }
    });
  }
};

TEST_F(RasterTargets, ClipSpaceHasYUpAndDepthFromZeroToOne) {
  Frame frame = gpu().frame();
  Image color = frame.image("color", rgba8(2, 2));
  Image depth = frame.image("depth", {Format::d32_float, {2, 2}});
  boxes(
      frame, {.color = {{color, clear()}}, .depth = {depth, clear_depth()}},
      {{unpack(red), {-1, 0, 0, 1}, 0.25F}, {unpack(green), {0, -1, 1, 0}, 0.75F}, {unpack(blue), right_half, -0.5F}});
  const Readback depths = frame.readback("depths", depth);
  EXPECT_EQ(run(frame, color), (Words{red, blank, blank, green}));
  EXPECT_TRUE(near(values<float>(depths), {0.25F, 0, 0, 0.75F}));
}

TEST_F(RasterTargets, FrontFacesRunCounterClockwise) {
  Frame frame = gpu().frame();
  Image color = frame.image("color", rgba8(2, 1));
  boxes(frame, {.color = {{color, clear()}}}, {{unpack(red), left_half}, {unpack(green), {1, -1, 0, 1}}},
        {.cull = Cull::back});
  EXPECT_EQ(run(frame, color), (Words{red, blank}));
}

TEST_F(RasterTargets, UvAndFragCoordStartAtTheTopLeft) {
  const Pipeline place = fragment("void main() { color = vec4(uv, gl_FragCoord.xy); }");
  Frame frame = gpu().frame();
  Image color = frame.image("color", {Format::rgba32_float, {1, 2}});
  frame.fullscreen("place", place, color);
  EXPECT_TRUE(near(run<float>(frame, color), {0.5F, 0.25F, 0.5F, 0.5F, 0.5F, 0.75F, 0.5F, 1.5F}));
}

TEST_F(RasterTargets, ViewportAndScissorCountFromTheTopLeftAndEndWithTheirPass) {
  const Pipeline pipeline = box();
  Frame frame = gpu().frame();
  Image color = frame.image("color", rgba8(3, 3));
  Image depth = frame.image("depth", {Format::d32_float, {3, 3}});
  frame.raster("first", {.color = {{color, clear()}}, .depth = {depth, clear_depth()}}, {}, [&](Draw& draw) {
    EXPECT_EQ(draw.size(), (Extent{3, 3, 1}));
    draw.pipeline(pipeline);
    draw.scissor({-5, -5, 6, 6});
    draw_box(draw, {unpack(red)});
    draw.scissor({7, 7, 2, 2});
    draw_box(draw, {unpack(red)});
    draw.scissor({1, 0, ~0U, ~0U});
    draw.viewport({2, 0, 1, 2}, 0.5F, 1);
    draw_box(draw, {unpack(green), {-1, 0, 1, 1}});
  });
  // It can share the first one's rendering scope.
  boxes(frame, {.color = {color}, .depth = depth}, {{unpack(blue), {-1, -1, 1, -0.4F}}});
  const Readback depths = frame.readback("depths", depth, {.size = {3, 1}});
  EXPECT_EQ(run(frame, color), (Words{red, blank, green, blank, blank, blank, blue, blue, blue}));
  EXPECT_TRUE(near(values<float>(depths), {0.5F, 0, 0.75F}));
}

TEST_F(RasterTargets, ALaterPassKeepsOrClearsWhatIsThere) {
  Frame frame = gpu().frame();
  Image color = filled(frame, "color", rgba8(2, 1), Words{red, red});
  boxes(frame, {.color = {color}}, {{unpack(green), left_half}});
  const Readback kept = frame.readback("kept", color);
  boxes(frame, {.color = {{color, Start::discard}}}, {{unpack(blue)}});
  const Readback covered = frame.readback("covered", color);
  boxes(frame, {.color = {{color, clear(unpack(green))}}}, {{unpack(red), right_half}});
  EXPECT_EQ(run(frame, color), (Words{green, red}));
  EXPECT_EQ(values<std::uint32_t>(kept), (Words{green, red}));
  EXPECT_EQ(values<std::uint32_t>(covered), (Words{blue, blue}));
}

TEST_F(RasterTargets, AFullscreenPassKeepsItsTargetIfItBlendsOrDiscards) {
  const Pipeline cut = fragment("void main() { if (uv.x < 0.5) discard; color = vec4(0, 0, 1, 1); }");
  Frame frame = gpu().frame();
  Image color = filled(frame, "color", rgba8(2, 1), Words{green, green});
  frame.fullscreen("replace", paint(), color, {{"tint", unpack(red)}});
  frame.fullscreen("cut", cut, color);
  frame.fullscreen("blend", paint({.blend = {blend::additive}}), color, {{"tint", unpack(green)}});
  EXPECT_EQ(run(frame, color), (Words{red | green, blue | green}));
  EXPECT_EQ(gpu().graph().plan()->culled, Words{0});
}

TEST_F(RasterTargets, SeveralTargetsOfDifferentFormatsMipsAndLayers) {
  const Pipeline both = fragment("layout(location = 1) out uint id; void main() { color = vec4(0, 1, 0, 1); id = 7; }");
  Frame frame = gpu().frame();
  Image color = frame.image("color", {Format::rgba8_unorm, {4, 2}, 2});
  Image ids = filled(frame, "ids", {Format::r32_uint, {2, 1}, 1, 2}, Words{1, 2, 3, 4});
  Image untouched = frame.image("untouched", rgba8(2, 1));
  frame.draw("both", {.color = {{color, clear(), mip(1)}, {ids, layer(1)}, {untouched, clear(unpack(blue))}}}, both, {},
             {.count = 3});
  const Readback second = frame.readback("ids", ids);
  const Readback third = frame.readback("untouched", untouched);
  EXPECT_EQ(run(frame, color, Region{mip(1)}), Words(2, green));
  EXPECT_EQ(values<std::uint32_t>(second), (Words{1, 2, 7, 7}));
  EXPECT_EQ(values<std::uint32_t>(third), Words(2, blue));
}

TEST_F(RasterTargets, ATargetOfSeveralLayers) {
  Frame frame = gpu().frame();
  Image color = filled(frame, "color", {Format::rgba8_unorm, {1, 1}, 1, 3}, Words(3, red));
  frame.raster("clear", {.color = {{color, clear(unpack(green)), layer(1, 2)}}});
  const Readback ticket = frame.readback("back", color);
  const Status status = frame.submit();
  if (gpu().info().features.layered_targets) {
    EXPECT_EQ(values<std::uint32_t>(ticket), (Words{red, green, green}));
  } else {
    EXPECT_TRUE(fails_with(status, ErrorCode::unsupported, {"clear"}));
  }
}

TEST_F(RasterTargets, ADepthTargetOfWeftsOwnHasTheSizeOfTheMip) {
  Frame frame = gpu().frame();
  Image color = frame.image("color", {Format::rgba8_unorm, {4, 2}, 2, 2});
  boxes(frame, {.color = {{color, clear(), mip(1).layers(1)}}, .depth = clear_depth()},
        {{unpack(red), left_half, 0.9F},
         {.color = unpack(green), .depth = 0.5F},
         {.color = unpack(blue), .depth = 0.1F}});
  EXPECT_EQ(run(frame, color, Region{mip(1).layers(1)}), (Words{red, green}));
}

TEST_F(RasterTargets, AReadOnlyDepthTargetIsTestedAndSampledAtOnce) {
  const Pipeline fog = fragment(R"(
    layout(binding = 0) uniform texture2D depth;
    void main() { color = vec4(texelFetch(depth, ivec2(gl_FragCoord), 0).x); gl_FragDepth = 0.5; })");
  Frame frame = gpu().frame();
  Image depth = frame.image("depth", {Format::d32_float, {2, 1}});
  boxes(frame, {.depth = {depth, clear_depth(0.25F)}}, {{.area = right_half, .depth = 0.75F}});
  Image color = frame.image("color", {Format::r32_float, {2, 1}});
  frame.draw("fog", {.color = {{color, clear(9)}}, .depth = read_only(depth)}, fog, {{"depth", depth}}, {.count = 3});
  const Readback depths = frame.readback("depths", depth);
  EXPECT_EQ(run<float>(frame, color), (Floats{0.25F, 9}));
  EXPECT_TRUE(near(values<float>(depths), {0.25F, 0.75F}));
}

TEST_F(RasterTargets, StencilIsClearedKeptAndReferenced) {
  const bool packed = any(gpu().support(Format::d24_unorm_s8_uint).usage, Usage::depth);
  const StencilFace equal{.compare = Compare::equal};
  const StencilFace replace{.pass = StencilOp::replace};
  const Pipeline masked = box({.stencil = {equal, equal, 0xFF, 0xFF, 3}});
  Frame frame = gpu().frame();
  Image mask = frame.image("mask", {packed ? Format::d24_unorm_s8_uint : Format::d32_float_s8_uint, {2, 1}});
  boxes(frame, {.depth = {mask, clear_depth(0, 3)}}, {{.area = right_half}},
        {.stencil = {replace, replace, 0xFF, 0xFF, 5}});
  Image color = frame.image("color", rgba8(2, 1));
  frame.raster("masked", {.color = {{color, clear()}}, .depth = read_only(mask)}, {}, [&](Draw& draw) {
    draw.pipeline(masked);
    draw.stencil_reference(5);
    draw_box(draw, {unpack(green)});
  });
  frame.draw("default", {.color = {color}, .depth = read_only(mask)}, masked, {{"box", Box{unpack(red)}}},
             {.count = 6});
  EXPECT_EQ(run(frame, color), (Words{red, green}));
}

TEST_F(RasterTargets, ThePlainFormMakesAScopeFromItsUses) {
  const Pipeline pipeline = box();
  Frame frame = gpu().frame();
  Image color = frame.image("color", rgba8(2, 1));
  const auto pass = [&](Access access, Box what) {
    frame.pass("plain", {.kind = PassKind::raster}, {{color, access}}, [&pipeline, what](Draw& draw) {
      draw.pipeline(pipeline);
      draw_box(draw, what);
    });
  };
  pass(Access::color_write, {unpack(red)});
  pass(Access::color_read_write, {unpack(blue), right_half});
  EXPECT_EQ(run(frame, color), (Words{red, blue}));
}

// In a target two pixels wide, this covers all of the first and half the samples of the second.
constexpr Box pixel_and_a_half{{1, 1, 1, 1}, {-1, -1, 0.5F, 1}};

TEST_F(RasterTargets, ImplicitMsaaResolvesIntoEveryTarget) {
  const Pipeline both = gpu().pipeline({.vertex = glsl(R"(
      void main() { gl_Position = vec4(gl_VertexIndex == 2 ? -9 : 0.5, gl_VertexIndex == 0 ? -9 : gl_VertexIndex == 1 ? 9 : 0, 0.5, 1); })"),
                                        .fragment = glsl(R"(
      layout(location = 0) out vec4 first; layout(location = 1) out vec4 second;
      void main() { first = vec4(1); second = vec4(8); })")});
  Frame frame = gpu().frame();
  Image first = frame.image("first", {Format::r8_unorm, {2, 1}});
  Image second = frame.image("second", {Format::r16_float, {4, 2}, 2});
  frame.draw("both", {.color = {{first, clear()}, {second, clear(4), mip(1)}}, .depth = clear_depth(), .samples = 4},
             both, {}, {.count = 3});
  const Readback halves = frame.readback("second", second, {mip(1)});
  const std::vector<std::uint8_t> bytes = run<std::uint8_t>(frame, first);
  EXPECT_TRUE(near({bytes.begin(), bytes.end()}, {255, 127.5F}, 1));
  EXPECT_EQ(values<std::uint16_t>(halves), (std::vector<std::uint16_t>{0x4800, 0x4600}));  // 8 and 6
}

TEST_F(RasterTargets, ExplicitMsaaIsKeptBetweenPassesResolvedAndFetched) {
  const Kernel fetch = kernel(R"(
    layout(binding = 0) uniform texture2DMS source;
    layout(binding = 1) buffer Result { float sum; } result;
    void main() { result.sum = 0; for (int i = 0; i < 4; ++i) result.sum += texelFetch(source, ivec2(1, 0), i).x; })");
  Frame frame = gpu().frame();
  Image samples = frame.image("samples", {.format = Format::rgba8_unorm, .size = {2, 1}, .samples = 4});
  boxes(frame, {.color = {{samples, clear()}}, .depth = clear_depth()}, {pixel_and_a_half});
  Buffer sum = frame.buffer("sum", 4);
  frame.dispatch("fetch", fetch, {{"source", samples}, {"result", overwrite(sum)}}, threads(1));
  boxes(frame, {.color = {samples}}, {{unpack(blue), left_half}});
  Image single = frame.image("single", rgba8(2, 1));
  frame.raster("resolve", {.color = {ColorTarget(samples).resolve_to(single)}});
  const Readback fetched = frame.readback("sum", sum);
  const std::vector<std::uint8_t> bytes = run<std::uint8_t>(frame, single);
  EXPECT_TRUE(near({bytes.begin(), bytes.end()}, {0, 0, 255, 255, 127.5F, 127.5F, 127.5F, 127.5F}, 1));
  EXPECT_EQ(values<float>(fetched), Floats{2});
}

TEST_F(RasterTargets, MsaaResolvesIntoOneLayerOfAnArray) {
  Frame frame = gpu().frame();
  Image array = filled(frame, "array", {Format::rgba8_unorm, {2, 1}, 1, 2}, Words(4, red));
  frame.raster("clear", {.color = {{array, clear(unpack(green)), layer(1)}}, .samples = 4});
  if (rhi::is_lavapipe_22(gpu().info())) {
    const Readback ticket = frame.readback("back", array);
    EXPECT_TRUE(fails_with(frame.submit(), ErrorCode::unsupported, {"array", "layer 1"}));
  } else {
    EXPECT_EQ(run(frame, array), (Words{red, red, green, green}));
  }
}

TEST_F(RasterTargets, ImplicitMsaaMixesWithAMultisampledDepthImage) {
  Frame frame = gpu().frame();
  Image depth = frame.image("depth", {.format = Format::d32_float, .size = {2, 1}, .samples = 4});
  boxes(frame, {.depth = {depth, clear_depth()}}, {{.area = left_half, .depth = 0.9F}});
  Image color = frame.image("color", rgba8(2, 1));
  boxes(frame, {.color = {{color, clear()}}, .depth = read_only(depth), .samples = 4}, {{unpack(red)}});
  EXPECT_EQ(run(frame, color), (Words{blank, red}));
}

TEST_F(RasterTargets, DepthIsResolvedExplicitlyAndImplicitly) {
  for (const bool implicit : {false, true}) {
    Frame frame = gpu().frame();
    Image samples = frame.image("samples", {.format = Format::d32_float, .size = {2, 1}, .samples = 4});
    Image single = frame.image("single", {Format::d32_float, {2, 1}});
    const Targets resolved{.depth = DepthTarget(samples, clear_depth(0.25F)).resolve_to(single)};
    boxes(frame, implicit ? Targets{.depth = {single, clear_depth(0.25F)}, .samples = 4} : resolved,
          {{.area = right_half, .depth = 0.75F}});
    const Readback ticket = frame.readback("back", single);
    const Status status = frame.submit();
    if (gpu().info().features.depth_resolve) {
      EXPECT_TRUE(near(values<float>(ticket), {0.25F, 0.75F})) << implicit;
    } else {
      EXPECT_TRUE(fails_with(status, ErrorCode::unsupported, {"boxes"}));
    }
  }
}

TEST_F(RasterTargets, EachSampleCountWorksOrIsUnsupported) {
  for (const std::uint32_t samples : {2U, 4U, 8U, 16U, 64U}) {
    Frame frame = gpu().frame();
    Image color = frame.image("color", rgba8(2, 1));
    boxes(frame, {.color = {{color, clear()}}, .samples = samples}, {{unpack(red), left_half}});
    const Readback ticket = frame.readback("back", color);
    const Status status = frame.submit();
    if ((gpu().support(Format::rgba8_unorm).samples & samples) != 0) {
      EXPECT_EQ(values<std::uint32_t>(ticket), (Words{red, blank})) << samples;
    } else {
      EXPECT_TRUE(fails_with(status, ErrorCode::unsupported, {"color"})) << samples;
    }
  }
}

TEST_F(RasterTargets, AWindowWithoutASurfaceIsResizedAndMinimised) {
  const Window window = gpu().window({.width = 2, .height = 1, .format = Format::rgba8_unorm});
  ASSERT_OK(window.status());
  const auto draw = [&] {
    Frame frame = gpu().frame();
    Image screen = frame.acquire(window);
    Image half = frame.image("half", {Format::rgba8_unorm, relative(screen, 0.5F)});
    frame.clear("clear", half, clear(unpack(red)));
    frame.blit("show", half, screen);
    const Readback ticket = window.minimised() ? Readback{} : frame.readback("back", screen);
    frame.present(screen);
    EXPECT_OK(frame.submit());
    return ticket ? values<std::uint32_t>(ticket) : Words{};
  };
  EXPECT_EQ(draw(), Words(2, red));
  window.resize(0, 0);
  EXPECT_EQ(draw(), Words{});
  EXPECT_TRUE(gpu().graph().plan()->passes.empty());
  window.resize(3, 2);
  window.set_format(Format::bgra8_unorm);
  EXPECT_EQ(draw(), Words(6, blue));

  Frame idle = gpu().frame();
  idle.present(idle.acquire(window));
  EXPECT_OK(idle.submit());
}

}  // namespace
}  // namespace weft::test
