// Programs that are right by Weft's manual and meet a rule of WebGPU's. They run on Vulkan too, which shows that they
// are right. On WebGPU each gives the same result, or an error that names its pass and its resource.

#include <fmt/core.h>

#include "conformance/conformance.hpp"

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;

class Rules : public Conformance {
 protected:
  bool on_webgpu() { return gpu().info().backend == "webgpu"; }

  /// Submits a frame that only WebGPU refuses.
  void expect_refusal(Frame& frame, std::string_view pass, std::string_view resource, std::string_view word,
                      std::source_location where = std::source_location::current()) {
    const testing::ScopedTrace trace(where.file_name(), static_cast<int>(where.line()), "expected here");
    const Status status = frame.submit();
    if (!on_webgpu()) {
      EXPECT_OK(status);
      return;
    }
    ASSERT_TRUE(fails_with(status, ErrorCode::unsupported, {pass, resource, word}));
    EXPECT_EQ(status.error().pass, pass);
    EXPECT_EQ(status.error().resource, resource);
  }

  Image lasting(Frame& frame, Name name, const ImageDesc& desc) { return frame.import(gpu().image(name, desc)); }

  /// The texels after one draw over a cleared target of 2 by 2. It repeats until it runs as a bundle.
  Words drawn(const Pipeline& pipeline, const DrawCall& call = {.count = 3}) {
    Graph graph = gpu().make_graph({.frames_in_flight = 1});
    const auto once = [&] {
      Frame frame = graph.frame();
      Image target = frame.image("target", rgba8(2, 2));
      frame.draw("draw", {.color = {{target, clear()}}}, pipeline, {}, call);
      return run(frame, target);
    };
    Words first = once();
    for (int i = 0; on_webgpu() && i < 8; ++i) {
      EXPECT_EQ(once(), first);
    }
    return first;
  }

  /// A pipeline over the whole target. Each stage is its declarations, and then the body of its `main`.
  Pipeline stages(const std::array<std::string, 2>& vertex, const std::array<std::string, 2>& pixel,
                  PipelineDesc desc = {}) {
    desc.vertex = glsl(vertex[0] + R"(
      void main() { gl_Position = vec4(4 * ivec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) - 1, 0.5, 1); )" +
                       vertex[1] + "}");
    desc.fragment = glsl(pixel[0] + " layout(location = 0) out vec4 color; void main() { " + pixel[1] + "}");
    return gpu().pipeline(std::move(desc));
  }
};

struct Tint {
  Vec4 tint;
};

// Vertices.

TEST_F(Rules, AStreamThatTheShaderDoesNotReadLeavesTheOthersInTheirPlaces) {
  const auto stream = [](const char* name) { return per_instance<Tint>({{name, &Tint::tint}}); };
  const Pipeline pipeline =
      stages({"layout(location = 0) in vec4 b; layout(location = 1) in vec4 d; layout(location = 0) out vec4 v;",
              "v = b + d;"},
             {"layout(location = 0) in vec4 v;", "color = v;"},
             {.streams = {stream("a"), stream("b"), stream("c"), stream("d")}});
  const auto buffer = [&](Vec4 tint) { return gpu().static_buffer("tint", bytes_of(tint)); };
  const StaticBuffer unread = buffer({1, 0, 1, 0});
  const StaticBuffer color = buffer({0, 1, 0, 0});
  const StaticBuffer alpha = buffer({0, 0, 0, 1});
  EXPECT_THAT(drawn(pipeline, {.count = 3, .vertices = {unread, color, unread, alpha}}), Each(green));
}

TEST_F(Rules, ADrawOfNothingNeedsNoVertices) {
  const StaticBuffer word = gpu().static_buffer("word", bytes_of(0U));
  for (const bool instanced : {false, true}) {
    VertexStream stream = per_vertex<Tint>({{"tint", &Tint::tint}});
    stream.per_instance = instanced;
    const Pipeline pipeline = stages({"layout(location = 0) in vec4 tint;", "gl_Position += tint;"},
                                     {"", "color = vec4(1);"}, {.streams = {stream}});
    EXPECT_THAT(drawn(pipeline, {.count = 3000, .instances = 0, .first_instance = 2000, .vertices = {word}}),
                Each(blank));
    EXPECT_THAT(drawn(pipeline, {.count = 0, .instances = 2000, .first = 5000, .vertices = {word}}), Each(blank));
    EXPECT_THAT(drawn(pipeline, {.count = 0, .instances = 2000, .vertices = {word}, .indices = word}), Each(blank));
  }
}

TEST_F(Rules, EveryVertexFormatIsRead) {
  const StaticBuffer zeros = gpu().static_buffer("zeros", bytes_of(Tint{}));
  for (unsigned i = 1; i < format_count; ++i) {
    const auto format = static_cast<Format>(i);
    const FormatInfo& facts = info(format);
    if (facts.srgb || format == Format::rg11b10_float || format == Format::rgb9e5_float ||
        !any(gpu().support(format).usage, Usage::vertex)) {
      continue;
    }
    const char* prefix = facts.scalar == Scalar::floating ? "" : facts.scalar == Scalar::signed_integer ? "i" : "u";
    const Pipeline pipeline =
        stages({fmt::format("layout(location = 0) in {}vec4 a; layout(location = 0) out vec4 v;", prefix), "v = a;"},
               {"layout(location = 0) in vec4 v;", "color = v + vec4(1, 0, 0, 0);"},
               {.streams = {per_instance<Tint>({{"a", &Tint::tint, format}})}});
    EXPECT_THAT(drawn(pipeline, {.count = 3, .vertices = {zeros}}), Each(facts.channels == 4 ? 0xFF : red))
        << facts.name;
  }
}

TEST_F(Rules, PackedVertexFormatsHaveTheirChannelsInOrder) {
  struct Packed {
    std::uint32_t color;
    std::array<std::uint32_t, 2> columns;
  };
  const Pipeline pipeline =
      stages({"layout(location = 0) in vec4 a; layout(location = 1) in mat2x3 m; layout(location = 0) out vec4 v[2];",
              "v[0] = a; v[1] = vec4(m[0], m[1].z);"},
             {"layout(location = 0) in vec4 v[2];", "color = v[int(gl_FragCoord.x)];"},
             {.streams = {per_instance<Packed>(
                  {{"a", &Packed::color, Format::bgra8_unorm}, {"m", &Packed::columns, Format::rgb10a2_unorm}})}});
  const StaticBuffer packed =
      gpu().static_buffer("packed", bytes_of(Packed{0x44112233, {1023U | 341U << 10U, 682U << 20U}}));
  EXPECT_THAT(drawn(pipeline, {.count = 3, .vertices = {packed}}),
              ElementsAre(0x44332211, 0xAA0055FF, 0x44332211, 0xAA0055FF));
}

TEST_F(Rules, ShortIndicesStartAtAnyEvenByte) {
  const StaticBuffer indices =
      gpu().static_buffer("indices", bytes_of(std::array<std::uint16_t, 5>{9, 0, 1, 2, 0xFFFF}));
  for (const Topology topology : {Topology::triangles, Topology::triangle_strip}) {
    const Pipeline pipeline = stages({}, {"", "color = vec4(0, 1, 0, 1);"}, {.topology = topology});
    EXPECT_THAT(drawn(pipeline, {.count = 3, .indices = {indices, 2}, .index_type = IndexType::u16}), Each(green));
  }
}

// Between stages.

TEST_F(Rules, OnlyTheFragmentShaderSaysHowAnInputIsInterpolated) {
  const std::array qualifiers{"", "flat", "noperspective", "noperspective centroid"};
  for (const std::string given : qualifiers) {
    for (const std::string taken : qualifiers) {
      const Pipeline pipeline = stages({"layout(location = 0) " + given + " out vec4 v;", "v = vec4(0, 1, 0, 1);"},
                                       {"layout(location = 0) " + taken + " in vec4 v;", "color = v;"});
      EXPECT_THAT(drawn(pipeline), Each(green)) << given << " to " << taken;
    }
  }
  const Pipeline first = stages({"layout(location = 0) out float v;", "v = gl_VertexIndex;"},
                                {"layout(location = 0) flat in float v;", "color = vec4(v, 1, 0, 1);"});
  EXPECT_THAT(drawn(first), Each(green));
  const Pipeline whole =
      stages({"layout(location = 0) out uint v; layout(location = 1) out int unread;", "v = 1; unread = 2;"},
             {"layout(location = 0) flat in uint v;", "color = vec4(0, v, 0, 1);"});
  EXPECT_THAT(drawn(whole), Each(green));
}

TEST_F(Rules, DepthIsWrittenWhereThereIsNoTargetForIt) {
  EXPECT_THAT(drawn(fragment("void main() { color = vec4(0, 1, 0, 1); gl_FragDepth = 0.25; }")), Each(green));
}

// Targets.

TEST_F(Rules, AlphaCoversAllOrNothingOfAnyTargets) {
  const Pipeline pipeline = fragment("void main() { color = vec4(1, 1, 1, uv.x < 0.5 ? 0 : 1); }",
                                     {.depth = {.compare = Compare::always}, .alpha_to_coverage = true});
  const Kernel fetch = kernel(R"(uniform texture2DMS depth; buffer Out { float at[]; } result;
    void main() { result.at[id.x] = texelFetch(depth, ivec2(id.x, 0), 1).x; })");
  for (const Format format : {Format::rgba8_unorm, Format::r8_unorm}) {
    for (const std::uint32_t samples : {1U, 4U}) {
      Frame frame = gpu().frame();
      Image target = frame.image("target", {format, {2, 1}});
      frame.draw("draw", {.color = {{target, clear()}}, .samples = samples}, pipeline, {}, {.count = 3});
      const auto bytes = run<std::uint8_t>(frame, target);
      EXPECT_TRUE(!bytes.empty() && bytes.front() == 0 && bytes.back() == 255) << info(format).name << samples;
    }
  }
  Frame frame = gpu().frame();
  Image depth = frame.image("depth", {.format = Format::d32_float, .size = {2, 1}, .samples = 4});
  Buffer result = frame.buffer("result", 8);
  frame.draw("draw", {.depth = {depth, clear_depth(1)}}, pipeline, {}, {.count = 3});
  frame.dispatch("fetch", fetch, {{"depth", depth}, {"result", overwrite(result)}}, groups(2));
  EXPECT_THAT(run<float>(frame, result), ElementsAre(1, 0));
}

TEST_F(Rules, TheWidestTargetsAreDrawnTo) {
  Frame frame = gpu().frame();
  Targets targets;
  std::vector<Image> images(gpu().info().limits.color_targets);
  for (Image& image : images) {
    image = frame.image("wide", {Format::rgba32_float});
    targets.color.push_back({image, clear()});
  }
  frame.draw("draw", targets, paint(), {{"tint", Vec4{1, 2, 3, 4}}}, {.count = 3});
  EXPECT_THAT(run<float>(frame, images[0]), ElementsAre(1, 2, 3, 4));
}

TEST_F(Rules, EveryFormatDoesWhatItsSupportSays) {
  const auto by_scalar = [](auto make) { return std::array{make(""), make("u"), make("i")}; };
  const auto stores = by_scalar([&](const char* prefix) {
    return kernel(fmt::format(
        "uniform writeonly {0}image2D result; void main() {{ imageStore(result, ivec2(id), {0}vec4(1)); }}", prefix));
  });
  const Pipeline blended = paint({.blend = {blend::alpha}});
  const Pipeline shown = show();
  for (unsigned i = 1; i < format_count; ++i) {
    const auto format = static_cast<Format>(i);
    const FormatInfo& facts = info(format);
    const FormatSupport support = gpu().support(format);
    if (!any(support.usage, Usage::sampled)) {
      continue;
    }
    const auto attempt = [&](const char* what, ImageDesc desc, auto declare) {
      Frame frame = gpu().frame();
      Image image = lasting(frame, "image", desc);
      declare(frame, image);
      EXPECT_OK(frame.submit()) << facts.name << ": " << what;
    };
    const ImageDesc flat{format, {4, 4}};
    if (any(support.usage, Usage::storage) && format != Format::bgra8_unorm) {
      attempt("store", flat, [&](Frame& frame, Image& image) {
        frame.dispatch("store", stores.at(static_cast<std::size_t>(facts.scalar)), {{"result", image}});
      });
    }
    if (support.blendable) {
      attempt("blend", flat,
              [&](Frame& frame, Image& image) { frame.fullscreen("blend", blended, image, {{"tint", Vec4{}}}); });
    }
    if (support.filterable) {
      attempt("filter", rgba8(1, 1), [&](Frame& frame, Image& image) {
        frame.fullscreen("filter", shown, image, {{"source", lasting(frame, "source", flat)}});
      });
    }
    if (any(support.usage, Usage::color) && (support.samples & 4) != 0 && facts.scalar == Scalar::floating) {
      attempt("resolve", flat, [&](Frame& frame, Image& image) {
        frame.raster("resolve", {.color = {{image, clear()}}, .samples = 4});
      });
    }
    if (!facts.depth && facts.block_size == 1) {
      attempt("volume", {format, {4, 4, 2}},
              [&](Frame& frame, Image& image) { frame.clear("clear", image, clear(1)); });
    }
  }
}

// Copies.

TEST_F(Rules, DepthAndSamplesAreCopiedOnlyInWholeMips) {
  const ImageDesc descs[] = {{Format::d32_float, {4, 4}},
                             {.format = Format::rgba8_unorm, .size = {4, 4}, .samples = 4}};
  for (const ImageDesc& desc : descs) {
    ImageDesc twice = desc;
    twice.size = {8, 8};
    for (const bool into_atlas : {false, true}) {
      Frame frame = gpu().frame();
      Image tile = lasting(frame, "tile", desc);
      Image atlas = lasting(frame, "atlas", twice);
      frame.copy("part", into_atlas ? tile : atlas, into_atlas ? atlas : tile, {.size = {4, 4}}, {});
      expect_refusal(frame, "part", "atlas", "whole");
    }
  }
  Frame frame = gpu().frame();
  Image layers = lasting(frame, "layers", {.format = Format::d16_unorm, .size = {2, 1}, .layers = 2});
  Image single = frame.image("single", {Format::d16_unorm, {2, 1}});
  frame.upload("upload", layers, bytes_of(0x00020001U), {layer(1)});
  frame.copy("copy", layers, single, {layer(1)}, {});
  EXPECT_THAT(run<std::uint16_t>(frame, single), ElementsAre(1, 2));
}

TEST_F(Rules, DepthThatCannotBeUploadedOrReadBackIsNamed) {
  {
    Frame frame = gpu().frame();
    Image depth = lasting(frame, "depth", {Format::d16_unorm, {4, 1}});
    frame.upload("part", depth, bytes_of(0U), {.size = {2, 1}});
    expect_refusal(frame, "part", "depth", "whole");
  }
  {
    Frame frame = gpu().frame();
    Image depth = lasting(frame, "depth", {Format::d32_float});
    frame.upload("floats", depth, bytes_of(0.5F));
    expect_refusal(frame, "floats", "depth", "d32_float");
  }
  if (any(gpu().support(Format::d24_unorm_s8_uint).usage, Usage::depth)) {
    Frame frame = gpu().frame();
    const Readback ticket = frame.readback("read", lasting(frame, "depth", {Format::d24_unorm_s8_uint}));
    expect_refusal(frame, "read", "depth", "d24_unorm_s8_uint");
  }
}

TEST_F(Rules, SlicesOfAVolumeAreWrittenInAnyOrder) {
  Frame frame = gpu().frame();
  Image volume = frame.image("volume", {Format::r32_uint, {1, 1, 3}});
  frame.upload("last", volume, bytes_of(3U), {.offset = {0, 0, 2}});
  frame.upload("middle", volume, bytes_of(2U), {.offset = {0, 0, 1}, .size = {1, 1, 1}});
  Buffer result = frame.buffer("result", 8);
  frame.dispatch("fetch", kernel(R"(uniform utexture3D volume; buffer Out { uint at[]; } result;
    void main() { result.at[id.x] = texelFetch(volume, ivec3(0, 0, id.x + 1), 0).x; })"),
                 {{"volume", volume}, {"result", overwrite(result)}}, groups(2));
  EXPECT_THAT(run(frame, result), ElementsAre(2, 3));
}

// Usage scopes: one dispatch, or all draws of a raster pass.

TEST_F(Rules, ADispatchCannotReadOnlyWhatItWrites) {
  for (const int set : {0, 1}) {
    const std::string other = fmt::format("layout(set = {}, binding = 1) ", set);
    {
      Frame frame = gpu().frame();
      Buffer both = frame.import(gpu().buffer("both", 8));
      const Kernel shift = kernel("layout(binding = 0) buffer Out { uint result[]; }; " + other +
                                  "readonly buffer In { uint given[]; }; void main() { result[1] = given[0]; }");
      frame.dispatch("shift", shift, {{"In", both}, {"Out", both}}, groups(1));
      expect_refusal(frame, "shift", "both", "readonly");
    }
    const Kernel halve = kernel("layout(binding = 0, r32ui) uniform writeonly uimage2D result; " + other +
                                R"(layout(r32ui) uniform readonly uimage2D given;
      void main() { imageStore(result, ivec2(0), imageLoad(given, ivec2(1)) + 1); })");
    for (const std::uint32_t level : {0U, 1U}) {
      Frame frame = gpu().frame();
      Image both = lasting(frame, "both", {Format::r32_uint, {2, 2}, 2});
      const Use given = view(std::as_const(both), mip(0));
      frame.dispatch("halve", halve, {{"given", given}, {"result", view(both, mip(level))}}, groups(1));
      if (level == 0) {
        expect_refusal(frame, "halve", "both", "readonly");
      } else {
        EXPECT_THAT(run(frame, both, Region{mip(1)}), ElementsAre(1));
      }
    }
  }
}

TEST_F(Rules, ARasterPassCannotReadOnlyWhatAnotherOfItsDrawsWrites) {
  const Pipeline writer =
      fragment("buffer Words { uint at[]; } words; void main() { words.at[1] = 1; color = vec4(0); }");
  const Pipeline reader =
      fragment("readonly buffer Words { uint at[]; } words; void main() { color = vec4(words.at[0]); }");
  for (const bool writes_first : {false, true}) {
    Frame frame = gpu().frame();
    Buffer both = frame.import(gpu().buffer("both", 8));
    Image target = lasting(frame, "target", rgba8(1, 1));
    frame.raster("mixed", {.color = {{target}}}, {{"words", update(both)}}, [&](Draw& draw) {
      for (const bool writes : {writes_first, !writes_first}) {
        draw.pipeline(writes ? writer : reader);
        draw.draw(3);
      }
    });
    expect_refusal(frame, "mixed", "both", "readonly");
    // Vulkan's validation cannot see that the two draws keep to different words.
    EXPECT_THAT(take_messages(), Each(testing::HasSubstr("SYNC-HAZARD")));
  }
  // Two passes are two scopes, and so are two dispatches.
  Frame frame = gpu().frame();
  Buffer both = frame.import(gpu().buffer("both", 8));
  Buffer copy = frame.import(gpu().buffer("copy", 8));
  Image target = lasting(frame, "target", rgba8(1, 1));
  frame.fullscreen("write", writer, target, {{"words", both}});
  frame.fullscreen("read", reader, target, {{"words", both}});
  frame.dispatch("add", add(), {{"source", both}, {"result", copy}, {"amount", 1U}}, groups(2));
  frame.dispatch("back", add(), {{"source", copy}, {"result", both}, {"amount", 1U}}, groups(2));
  EXPECT_THAT(run(frame, both), ElementsAre(2, 3));
}

// wgpu checks indirect arguments with a kernel of its own, between the pass's dispatches.
TEST_F(Rules, BindingsLastThroughIndirectDispatches) {
  const Kernel tally = kernel(R"(buffer Out { uint sum; }; layout(push_constant) uniform In { uint amount; };
    void main() { atomicAdd(sum, amount * gl_NumWorkGroups.x); })");
  Frame frame = gpu().frame();
  Buffer sum = frame.import(gpu().buffer("sum", 4));
  const Data two = frame.data(bytes_of(Extent{2, 1, 1}));
  frame.pass("tally", {}, {update(sum)}, [&](Commands& commands) {
    commands.pipeline(tally);
    commands.bind({{"sum", sum}, {"amount", 10U}});
    commands.dispatch({.indirect = two});
    commands.dispatch({.indirect = two});
    commands.dispatch(groups(1));
  });
  EXPECT_THAT(run(frame, sum), ElementsAre(90));
  // Vulkan's validation cannot see that the dispatches meet only in atomics.
  EXPECT_THAT(take_messages(), Each(testing::HasSubstr("SYNC-HAZARD")));
}

// Sizes.

TEST_F(Rules, AnArrayWhoseOneElementCannotBeBoundIsNamed) {
  const Kernel large = kernel(R"(struct Large { mat4 m[64]; }; readonly buffer In { Large items[]; };
    buffer Out { uint result; }; void main() { result = items.length(); })");
  Frame frame = gpu().frame();
  Buffer result = frame.import(gpu().buffer("result", 4));
  frame.dispatch("count", large, {{"In", frame.import(gpu().buffer("few", 4))}, {"result", result}}, groups(1));
  expect_refusal(frame, "count", "few", "4096");
}

TEST_F(Rules, AViewportThatRunsBackwardsNamesItsPass) {
  Frame frame = gpu().frame();
  Image target = lasting(frame, "target", rgba8(1, 1));
  frame.raster("flip", {.color = {{target}}}, {}, [](Draw& draw) { draw.viewport({0, 0, 1, 1}, 1, 0); });
  expect_refusal(frame, "flip", "", "backwards");
}

}  // namespace
}  // namespace weft::test
