// Each fixed-function state, by its pixels.

#include <algorithm>

#include "pipeline/drawing.hpp"

namespace weft::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Ge;
using testing::Le;

struct Vertex {
  Vec4 position;
};

using Shape = std::vector<Vertex>;

/// A counter-clockwise triangle over the whole target, whose depth runs from `left` to `right` across it.
Shape cover(float left = 0.5F, std::optional<float> right = {}) {
  return {{-1, -1, left, 1}, {3, -1, left + 2 * (right.value_or(left) - left), 1}, {-1, 3, left, 1}};
}

Shape clockwise(Shape shape) {
  std::ranges::reverse(shape);
  return shape;
}

/// The centre of a pixel, counted from the top left.
Vertex at(float x, float y) { return {(x + 0.5F) / 4 - 1, 1 - (y + 0.5F) / 4, 0.5F, 1}; }

struct Layer {
  PipelineDesc desc{};
  Shape shape = cover();
  Vec4 color{1, 0, 0, 1};
  Fill fill = Fill::solid;
  std::optional<std::uint8_t> reference{};
};

struct Scene {
  Format depth = Format::d32_float;
  ClearDepth depth_start{};
  Vec4 background{};
  std::uint32_t samples = 1;
};

class FixedState : public DrawingTest {
 protected:
  Pipeline pipeline(PipelineDesc desc) {
    desc.vertex = Shader::glsl("in vec4 position; void main() { gl_Position = position; }");
    if (!desc.fragment) {
      desc.fragment = Shader::glsl("uniform Paint { vec4 color; }; out vec4 first; void main() { first = color; }");
    }
    desc.streams = {per_vertex<Vertex>({{"position", &Vertex::position}})};
    return gpu().pipeline(std::move(desc));
  }

  void draw(Frame& frame, const Targets& targets, const std::vector<Layer>& layers) {
    std::vector<std::pair<Pipeline, Data>> prepared;
    prepared.reserve(layers.size());
    for (const Layer& layer : layers) {
      prepared.emplace_back(pipeline(layer.desc), frame.data(layer.shape));
    }
    frame.raster("layers", targets, {}, [layers, prepared](Draw& draw) {
      for (std::size_t i = 0; i < layers.size(); ++i) {
        draw.pipeline(prepared[i].first, layers[i].fill);
        draw.bind({{"color", layers[i].color}});
        if (layers[i].reference) {
          draw.stencil_reference(*layers[i].reference);
        }
        draw.draw({.count = static_cast<std::uint32_t>(layers[i].shape.size()), .vertices = {prepared[i].second}});
      }
    });
  }

  std::vector<Pixel> picture(const std::vector<Layer>& layers, const Scene& scene = {}) {
    Frame frame = gpu().frame();
    Image color = canvas(frame);
    Image depth = frame.image("depth", {.format = scene.depth, .size = {side, side}, .samples = scene.samples});
    draw(frame,
         {.color = {{color, clear(scene.background)}}, .depth = {depth, scene.depth_start}, .samples = scene.samples},
         layers);
    return finish(frame, color);
  }

  /// How many pixels are red.
  std::ptrdiff_t drawn(const std::vector<Layer>& layers, const Scene& scene = {}) {
    return std::ranges::count(picture(layers, scene), red);
  }

  Format stencil_format() {
    return any(gpu().support(Format::d32_float_s8_uint).usage, Usage::depth) ? Format::d32_float_s8_uint
                                                                             : Format::d24_unorm_s8_uint;
  }

  /// Whether the stencil holds `expected` after `layer` has been drawn over `start`.
  bool leaves_stencil(const Layer& layer, std::uint8_t start, std::uint8_t expected) {
    Layer hidden = layer;
    hidden.color = {};
    const StencilFace equal{.compare = Compare::equal};
    const Layer probe{{.depth = {Compare::always}, .stencil = {equal, equal, 0xFF, 0xFF, expected}}};
    return drawn({hidden, probe}, {stencil_format(), clear_depth(0, start)}) == 64;
  }
};

TEST_F(FixedState, ClipSpaceHasYUpAndUvStartsAtTheTopLeft) {
  const auto top_left = picture({{.shape = {{-1, 1, 0, 1}, {-1, 0, 0, 1}, {0, 1, 0, 1}}}});
  EXPECT_EQ(top_left[0], red);
  EXPECT_EQ(top_left[7 * side], nothing);

  Frame frame = gpu().frame();
  Image target = canvas(frame, Format::rg32_float);
  frame.fullscreen(
      "uv",
      gpu().pipeline({.fragment = Shader::glsl("in vec2 uv; out vec2 o; void main() { o = uv; }"), .cull = Cull::back}),
      target);
  const auto uv = finish<Vec2>(frame, target);
  EXPECT_THAT(uv[0], Each(testing::FloatNear(0.0625F, 1e-4F)));
  EXPECT_THAT(uv[7], ElementsAre(testing::FloatNear(0.9375F, 1e-4F), testing::FloatNear(0.0625F, 1e-4F)));
}

TEST_F(FixedState, Topologies) {
  const Shape corners{{-1, -1, 0, 1}, {1, -1, 0, 1}, {-1, 1, 0, 1}, {1, 1, 0, 1}};
  EXPECT_THAT(drawn({{.shape = corners}}), AllOf(Ge(28), Le(36)));
  EXPECT_EQ(drawn({{{.topology = Topology::triangle_strip}, corners}}), 64);

  const Shape path{at(0, 1), at(7, 1), at(7, 6), at(0, 6)};
  const auto sample = [&](Topology topology) {
    const auto pixels = picture({{{.topology = topology}, path}});
    return std::array{pixels[1 * side + 3] == red, pixels[3 * side + 7] == red, pixels[6 * side + 3] == red};
  };
  EXPECT_THAT(sample(Topology::lines), ElementsAre(true, false, true));
  EXPECT_THAT(sample(Topology::line_strip), ElementsAre(true, true, true));
  const auto points = picture({{{.topology = Topology::points}, path}});
  EXPECT_EQ(std::ranges::count(points, red), 4);
  EXPECT_EQ(points[6 * side + 7], red);
}

TEST_F(FixedState, CullingAndWinding) {
  for (const Winding front : {Winding::counter_clockwise, Winding::clockwise}) {
    const Shape facing = front == Winding::clockwise ? clockwise(cover()) : cover();
    for (const Cull cull : {Cull::none, Cull::back, Cull::front}) {
      EXPECT_EQ(drawn({{{.cull = cull, .front = front}, facing}}), cull == Cull::front ? 0 : 64);
      EXPECT_EQ(drawn({{{.cull = cull, .front = front}, clockwise(facing)}}), cull == Cull::back ? 0 : 64);
    }
  }
}

TEST_F(FixedState, WireframeFromTheDescriptionOrTheDraw) {
  if (!gpu().info().features.wireframe) {
    EXPECT_TRUE(fails_with(pipeline({.fill = Fill::wireframe}).status(), ErrorCode::unsupported, {"wireframe"}));
    return;
  }
  const Shape triangle{at(0, 0), at(0, 7), at(7, 7)};
  EXPECT_EQ(picture({{.shape = triangle}})[5 * side + 2], red);
  for (const Layer& layer :
       {Layer{{.fill = Fill::wireframe}, triangle}, Layer{.shape = triangle, .fill = Fill::wireframe}}) {
    const auto pixels = picture({layer});
    EXPECT_EQ(pixels[5 * side + 2], nothing);
    EXPECT_EQ(pixels[7 * side + 3], red);
  }
}

TEST_F(FixedState, DepthComparisons) {
  // An enumerator's bits say whether less, equal and greater pass.
  for (unsigned bits = 0; bits < 8; ++bits) {
    for (const auto& [bit, depth] : {std::pair(1U, 0.25F), std::pair(2U, 0.5F), std::pair(4U, 0.75F)}) {
      const Layer layer{{.depth = {static_cast<Compare>(bits)}}, cover(depth)};
      EXPECT_EQ(drawn({layer}, {.depth_start = {0.5F}}), (bits & bit) != 0 ? 64 : 0) << bits << " " << depth;
    }
  }
}

TEST_F(FixedState, DepthWritesUnlessTurnedOffOrReadOnly) {
  const Layer behind{.shape = cover(0.25F)};
  EXPECT_EQ(drawn({{.color = {}}, behind}), 0);
  EXPECT_EQ(drawn({{.desc = {.depth = {.write = false}}, .color = {}}, behind}), 64);
  EXPECT_EQ(drawn({{.desc = {.depth = {Compare::always}}, .color = {}}, behind}), 0);

  Frame frame = gpu().frame();
  Image color = canvas(frame);
  Image depth = canvas(frame, Format::d32_float);
  frame.raster("clear", {.depth = {depth, clear_depth(0.125F)}});
  draw(frame, {.color = {{color, clear()}}, .depth = read_only(depth)},
       {{.color = {}}, behind, {.shape = cover(0), .color = {}}});
  EXPECT_THAT(finish(frame, color), Each(red));
}

TEST_F(FixedState, DepthBias) {
  const auto passes = [&](DepthState state, const Shape& shape) {
    state.compare = Compare::greater;
    return drawn({{.shape = shape, .color = {}}, {{.depth = state}, shape}});
  };
  EXPECT_EQ(passes({}, cover()), 0);
  EXPECT_EQ(passes({.bias = 64}, cover()), 64);
  EXPECT_EQ(passes({.bias = -64}, cover()), 0);
  EXPECT_EQ(passes({.slope_bias = 1}, cover()), 0);
  EXPECT_EQ(passes({.slope_bias = 1}, cover(0.2F, 0.4F)), 64);
}

TEST_F(FixedState, DepthClamp) {
  EXPECT_EQ(drawn({{.shape = cover(1.5F)}}), 0);
  if (gpu().info().features.depth_clamp) {
    EXPECT_EQ(drawn({{{.depth = {.clamp = true}}, cover(1.5F)}}), 64);
  } else {
    EXPECT_TRUE(fails_with(pipeline({.depth = {.clamp = true}}).status(), ErrorCode::unsupported, {"depth_clamp"}));
  }
}

TEST_F(FixedState, StencilOperations) {
  using enum StencilOp;
  const std::tuple<StencilOp, std::uint8_t, std::uint8_t> cases[] = {
      {keep, 5, 5},      {zero, 5, 0},      {replace, 5, 9},  {increment, 5, 6},        {increment, 255, 255},
      {decrement, 5, 4}, {decrement, 0, 0}, {invert, 5, 250}, {increment_wrap, 255, 0}, {decrement_wrap, 0, 255}};
  for (const auto& [op, start, expected] : cases) {
    EXPECT_TRUE(leaves_stencil({{.stencil = {.front = {.pass = op}, .reference = 9}}}, start, expected))
        << static_cast<int>(op);
  }
  EXPECT_FALSE(leaves_stencil({}, 5, 6));
}

TEST_F(FixedState, StencilOutcomesSidesMasksAndReference) {
  using enum StencilOp;
  const StencilFace face{Compare::equal, increment, zero, decrement};
  EXPECT_TRUE(leaves_stencil({{.stencil = {.front = face, .reference = 5}}}, 5, 6));
  EXPECT_TRUE(leaves_stencil({{.stencil = {.front = face, .reference = 1}}}, 5, 0));
  EXPECT_TRUE(leaves_stencil({{.depth = {Compare::never}, .stencil = {.front = face, .reference = 5}}}, 5, 4));
  EXPECT_TRUE(leaves_stencil({{.stencil = {.back = face, .reference = 5}}}, 5, 5));
  EXPECT_TRUE(leaves_stencil({{.stencil = {.back = face, .reference = 5}}, clockwise(cover())}, 5, 6));
  EXPECT_TRUE(leaves_stencil({{.stencil = {.front = face, .read_mask = 3, .reference = 1}}}, 5, 6));
  EXPECT_TRUE(leaves_stencil({{.stencil = {.front = {.pass = invert}, .write_mask = 0x0F}}}, 5, 10));
  EXPECT_TRUE(
      leaves_stencil({.desc = {.stencil = {.front = {.pass = replace}, .reference = 1}}, .reference = 77}, 5, 77));
}

TEST_F(FixedState, BlendFactorsAndOperations) {
  constexpr float src = 0.8F, src_alpha = 0.4F, dst = 0.2F,
                  dst_alpha = 0.6F;  // NOLINT(readability-isolate-declaration)
  const auto expect = [&](Blend blend, float color, float alpha) {
    const Pixel got = picture({{.desc = {.blend = {blend}}, .color = {src, 0, 0, src_alpha}}},
                              {.background = {dst, 0, 0, dst_alpha}})[0];
    EXPECT_NEAR(got[0], std::clamp(color, 0.0F, 1.0F) * 255, 1.5);
    EXPECT_NEAR(got[3], std::clamp(alpha, 0.0F, 1.0F) * 255, 1.5);
  };
  const float factors[] = {0, 1, src, 1 - src, src_alpha, 1 - src_alpha, dst, 1 - dst, dst_alpha, 1 - dst_alpha};
  for (unsigned i = 0; i < std::size(factors); ++i) {
    SCOPED_TRACE(i);
    expect({.color = {static_cast<Factor>(i), Factor::zero}}, src * factors[i], src_alpha);
  }
  const auto with = [](BlendOp op) { return Blend{{Factor::one, Factor::one, op}, {Factor::one, Factor::one, op}}; };
  expect(with(BlendOp::subtract), src - dst, src_alpha - dst_alpha);
  expect(with(BlendOp::reverse_subtract), dst - src, dst_alpha - src_alpha);
  expect(with(BlendOp::min), dst, src_alpha);
  expect({.color = {.op = BlendOp::max}, .alpha = {.op = BlendOp::max}}, src, dst_alpha);
  const float covered = src_alpha + dst_alpha * (1 - src_alpha);
  expect(blend::alpha, src * src_alpha + dst * (1 - src_alpha), covered);
  expect(blend::premultiplied, src + dst * (1 - src_alpha), covered);
  expect(blend::additive, src + dst, src_alpha + dst_alpha);
}

TEST_F(FixedState, EachTargetHasItsOwnBlendAndMask) {
  Frame frame = gpu().frame();
  std::array images{canvas(frame), canvas(frame), canvas(frame), canvas(frame)};
  Targets targets;
  for (Image& image : images) {
    targets.color.push_back({image, clear(0, 1, 0, 0)});
  }
  const Shader three = Shader::glsl(
      "uniform Paint { vec4 color; }; out vec4 a; out vec4 b; out vec4 c; void main() { c = color; b = color; a = "
      "color; }");
  draw(frame, targets, {{{.fragment = three, .blend = {{.write_mask = 0b1010}, blend::additive}}}});
  std::vector<Readback> tickets;
  tickets.reserve(images.size());
  for (const Image image : images) {
    tickets.push_back(frame.readback("target", image));
  }
  ASSERT_OK(frame.submit());
  EXPECT_THAT(values<Pixel>(tickets[0]), Each(Pixel{0, 0, 0, 255}));
  EXPECT_THAT(values<Pixel>(tickets[1]), Each(Pixel{255, 255, 0, 255}));
  EXPECT_THAT(values<Pixel>(tickets[2]), Each(Pixel{255, 255, 0, 255}));
  EXPECT_THAT(values<Pixel>(tickets[3]), Each(Pixel{0, 255, 0, 0})) << "the shader does not write this one";
}

TEST_F(FixedState, AlphaToCoverage) {
  const auto mean_red = [&](bool enabled, float alpha) {
    int sum = 0;
    for (const Pixel& pixel :
         picture({{.desc = {.alpha_to_coverage = enabled}, .color = {1, 0, 0, alpha}}}, {.samples = 4})) {
      sum += pixel[0];
    }
    return sum / 64;
  };
  EXPECT_EQ(mean_red(false, 0.5F), 255);
  EXPECT_EQ(mean_red(true, 0), 0);
  EXPECT_EQ(mean_red(true, 1), 255);
  EXPECT_THAT(mean_red(true, 0.5F), AllOf(Ge(60), Le(195)));
}

TEST_F(FixedState, DepthAloneNeedsNoFragmentShader) {
  Frame frame = gpu().frame();
  Image depth = canvas(frame, Format::d32_float);
  const Pipeline depth_only =
      gpu().pipeline({.vertex = Shader::glsl("in vec4 position; void main() { gl_Position = position; }"),
                      .streams = {per_vertex<Vertex>({{"position", &Vertex::position}})}});
  const Shape shape = cover(0.75F);
  frame.draw("depth", {.depth = {depth, clear_depth()}}, depth_only, {}, {.count = 3, .vertices = {frame.data(shape)}});
  EXPECT_THAT(finish<float>(frame, depth), Each(0.75F));
}

TEST_F(FixedState, SizeViewportAndScissorBuildNoPipeline) {
  const Pipeline fill = gpu().pipeline({.fragment = Shader::glsl("out vec4 o; void main() { o = vec4(1, 0, 0, 1); }")});
  for (std::uint32_t size = 4; size < 8; ++size) {
    Frame frame = gpu().frame();
    Image target = frame.image("target", {.format = Format::rgba8_unorm, .size = {size, size}});
    frame.raster("corner", {.color = {{target, clear()}}}, {}, [&](Draw& draw) {
      draw.pipeline(fill);
      draw.viewport({1, 0, size - 1, 2});
      draw.scissor({0, 1, size, size});
      draw.draw(3);
    });
    const auto pixels = finish(frame, target);
    EXPECT_EQ(std::ranges::count(pixels, red), size - 1);
    EXPECT_EQ(pixels[size + 1], red);
  }
  EXPECT_EQ(gpu().stats().pipelines_built, 1);
}

}  // namespace
}  // namespace weft::test
