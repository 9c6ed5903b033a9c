// Kinds and sizes of images, views of them, and how they are sampled.

#include "conformance/conformance.hpp"

namespace weft::test {
namespace {

using Images = Conformance;

constexpr ImageDesc words(Size size, std::uint32_t mips = 1, std::uint32_t layers = 1) {
  return {Format::r32_uint, size, mips, layers};
}

TEST_F(Images, RelativeSizesRoundUpAndChain) {
  Frame frame = gpu().frame();
  const Image full = frame.image("full", rgba8(13, 10));
  const Image half = frame.image("half", {Format::r32_float, relative(full, 0.5F), all_mips});
  const Image speck = frame.image("speck", {Format::rgba8_unorm, relative(half, 0.001F)});
  Image twice = frame.image("twice", {Format::rgba8_unorm, relative(half, 2)});
  const auto size_of = [&](Image image) {
    return Words{frame.describe(image).size.width, frame.describe(image).size.height};
  };
  EXPECT_EQ(size_of(half), (Words{7, 5}));
  EXPECT_EQ(size_of(speck), (Words{1, 1}));
  // A tenth is a little more than 1/10 as a float, which must not cost a texel.
  EXPECT_EQ(size_of(frame.image("tenth", {Format::rgba8_unorm, relative(frame.image("hd", rgba8(1920, 1080)), 0.1F)})),
            (Words{192, 108}));
  EXPECT_EQ(frame.describe(half).mips, 3U);
  EXPECT_EQ(frame.describe(half).format, Format::r32_float);
  EXPECT_FALSE(frame.describe(half).size.base);
  EXPECT_EQ(frame.bytes(frame.buffer("odd", 7)), 7U);
  frame.clear("clear", twice, clear(unpack(red)));
  EXPECT_EQ(run(frame, twice), Words(140, red));
}

TEST_F(Images, ADispatchCoversTheImageThatItWrites) {
  const Kernel number = gpu().kernel({glsl(R"(
    layout(local_size_x = 4, local_size_y = 2) in;
    layout(binding = 0, r32ui) uniform writeonly uimage2D result;
    void main() {
      ivec2 at = ivec2(gl_GlobalInvocationID), size = imageSize(result);
      if (all(lessThan(at, size))) imageStore(result, at, uvec4(1 + at.y * size.x + at.x));
    })")});
  for (const std::uint32_t level : {0U, 1U, 3U}) {
    Frame frame = gpu().frame();
    Image image = frame.image("image", words({11, 7}, all_mips));
    frame.dispatch("number", number, {{"result", overwrite(image, mip(level))}});
    const Extent size = mip_extent({11, 7}, level);
    EXPECT_EQ(run(frame, image, Region{mip(level)}), counting(size.width * size.height, 1)) << level;
  }
}

TEST_F(Images, VolumesAreWrittenAndFetched) {
  const Kernel number = kernel(R"(
    layout(binding = 0, r32ui) uniform writeonly uimage3D result;
    void main() { imageStore(result, ivec3(id), uvec4(id.x + 3 * id.y + 6 * id.z)); })");
  const Kernel column = kernel(R"(
    layout(binding = 0) uniform utexture3D source;
    layout(binding = 1) buffer Result { uint at[]; } result;
    void main() { result.at[id.x] = texelFetch(source, ivec3(2, 1, id.x), 0).x; })");
  Frame frame = gpu().frame();
  Image volume = frame.image("volume", words({3, 2, 4}));
  Buffer result = frame.buffer("result", 16);
  EXPECT_EQ(frame.describe(volume).kind, ImageKind::volume);
  frame.dispatch("number", number, {{"result", overwrite(volume)}});
  frame.dispatch("column", column, {{"source", volume}, {"result", overwrite(result)}}, threads(4));
  const Readback all = frame.readback("all", volume);
  const Readback slices = frame.readback("slices", volume, {.offset = {1, 0, 2}, .size = {1, 2, 2}});
  EXPECT_EQ(run(frame, result), (Words{5, 11, 17, 23}));
  EXPECT_EQ(values<std::uint32_t>(all), counting(24));
  EXPECT_EQ(values<std::uint32_t>(slices), (Words{13, 16, 19, 22}));
}

TEST_F(Images, ArraysAreWrittenWholeAndViewedInPart) {
  const Kernel number = kernel(R"(
    layout(binding = 0, r32ui) uniform writeonly uimage2DArray result;
    void main() { imageStore(result, ivec3(id), uvec4(id.x + 2 * id.z)); })");
  const Kernel gather = kernel(R"(
    layout(binding = 0) uniform utexture2DArray some;
    layout(binding = 1) uniform utexture2D one;
    layout(binding = 2) uniform utexture2DArray lone;
    layout(binding = 3) buffer Result { uvec4 value; } result;
    void main() {
      result.value = uvec4(textureSize(some, 0).z, texelFetch(some, ivec3(1, 0, 1), 0).x,
                           texelFetch(one, ivec2(0), 0).x, texelFetch(lone, ivec3(0), 0).x);
    })");
  Frame frame = gpu().frame();
  Image array = frame.image("array", words({2, 1}, 1, 5));
  Buffer result = frame.buffer("result", 16);
  frame.dispatch("number", number, {{"result", overwrite(array)}});
  frame.dispatch("gather", gather,
                 {{"some", view(array, layer(2, 0))},
                  {"one", view(array, layer(1))},
                  {"lone", filled(frame, "lone", words({1, 1}), Words{77})},
                  {"result", overwrite(result)}},
                 threads(1));
  const Readback all = frame.readback("all", array);
  EXPECT_EQ(run(frame, result), (Words{3, 7, 2, 77}));
  EXPECT_EQ(values<std::uint32_t>(all), counting(10));
}

TEST_F(Images, CubeFacesAreDrawnOneByOneAndSampledByDirection) {
  const Kernel look = kernel(R"(
    layout(binding = 0) uniform textureCube sky;
    layout(binding = 1) uniform sampler how;
    layout(binding = 2) buffer Result { float at[]; } result;
    void main() {
      vec3 direction = mat3(1)[id.x / 2] * (id.x % 2 == 0 ? 1 : -1);
      result.at[id.x] = textureLod(samplerCube(sky, how), direction, 0).x;
    })");
  for (const std::uint32_t cube : {0U, 1U}) {
    Frame frame = gpu().frame();
    Image sky =
        frame.image("sky", {.format = Format::rgba16_float, .size = {2, 2}, .layers = 12, .kind = ImageKind::cube});
    for (std::uint32_t face = 0; face < 12; ++face) {
      frame.raster("face", {.color = {{sky, clear(static_cast<float>(face)), layer(face)}}});
    }
    Buffer result = frame.buffer("result", 24);
    frame.dispatch("look", look, {{"sky", view(sky, layer(6 * cube, 6))}, {"result", overwrite(result)}}, threads(6));
    EXPECT_TRUE(near(run<float>(frame, result), counting<float>(6, 6.0F * static_cast<float>(cube))));
    EXPECT_EQ(gpu().graph().plan()->culled.size(), 6U);
  }
}

TEST_F(Images, OnePassReadsOneMipAndWritesTheNext) {
  const Kernel sum = kernel(R"(
    layout(binding = 0) uniform utexture2D above;
    layout(binding = 1, r32ui) uniform writeonly uimage2D below;
    void main() {
      uint total = 0;
      for (int i = 0; i < 4; ++i) total += texelFetch(above, 2 * ivec2(id) + ivec2(i & 1, i >> 1), 0).x;
      imageStore(below, ivec2(id), uvec4(total));
    })");
  Frame frame = gpu().frame();
  Image pyramid = filled(frame, "pyramid", words({8, 8}, all_mips), counting(64));
  for (std::uint32_t level = 1; level < 4; ++level) {
    frame.dispatch("sum", sum, {{"above", view(pyramid, mip(level - 1))}, {"below", overwrite(pyramid, mip(level))}});
  }
  EXPECT_EQ(run(frame, pyramid, Region{mip(3)}), Words{63 * 64 / 2});
}

TEST_F(Images, OneDispatchWritesSeveralMipsThroughAnArrayOfSlots) {
  const Kernel mark = kernel(R"(
    layout(binding = 0, r32ui) uniform writeonly uimage2D mips[2];
    void main() { imageStore(mips[0], ivec2(id), uvec4(5)); imageStore(mips[1], ivec2(0), uvec4(6)); })");
  Frame frame = gpu().frame();
  Image image = frame.image("image", words({2, 2}, 2));
  frame.dispatch("mark", mark, {{"mips[0]", overwrite(image, mip(0))}, {"mips[1]", overwrite(image, mip(1))}});
  const Readback second = frame.readback("second", image, {mip(1)});
  EXPECT_EQ(run(frame, image), Words(4, 5));
  EXPECT_EQ(values<std::uint32_t>(second), Words{6});
}

TEST_F(Images, AKernelThatWritesPartOfAnImageKeepsTheRest) {
  const Kernel poke = kernel(R"(
    layout(binding = 0, r32ui) uniform writeonly uimage2D result;
    void main() { imageStore(result, ivec2(1, 0), uvec4(9)); })");
  Frame frame = gpu().frame();
  Image image = filled(frame, "image", words({3, 1}), Words{1, 2, 3});
  frame.dispatch("poke", poke, {{"result", image}}, threads(1));
  EXPECT_EQ(run(frame, image), (Words{1, 9, 3}));
}

TEST_F(Images, SamplersFilterAndWrap) {
  const Kernel probe = kernel(R"(
    layout(binding = 0) uniform texture2D source;
    layout(binding = 1) uniform sampler how;
    layout(binding = 2) buffer Result { vec4 value; } result;
    float at(float u, float lod) { return textureLod(sampler2D(source, how), vec2(u, 0.5), lod).x; }
    void main() { result.value = vec4(at(0.375, 0), at(1.25, 0), at(1.75, 0), at(0.25, 0.75)); })");
  const Texture ramp = gpu().texture("ramp", {Format::r8_unorm, {2, 1}, 2}, std::array<std::uint8_t, 3>{0, 255, 102});
  const auto samples = [&](std::optional<Sampler> how) {
    Frame frame = gpu().frame();
    Buffer result = frame.buffer("result", 16);
    std::vector<Binding> bindings{{"source", ramp}, {"result", overwrite(result)}};
    if (how) {
      bindings.emplace_back(Slot("how"), *how);
    }
    frame.dispatch("probe", probe, bindings, threads(1));
    return run<float>(frame, result);
  };
  EXPECT_TRUE(near(samples({}), {0.25F, 1, 1, 0.3F}, 0.04F));
  EXPECT_TRUE(near(samples(sampler::nearest), {0, 1, 1, 0.4F}, 0.01F));
  EXPECT_TRUE(near(samples(sampler::repeat), {0.25F, 0, 1, 0.3F}, 0.04F));
  EXPECT_TRUE(near(samples(Sampler{.wrap_u = Wrap::mirror, .max_mip = 0}), {0.25F, 1, 0, 0}, 0.01F));
  // How a device filters anisotropically is its own affair, but beyond the edge all its taps are alike.
  using testing::_;
  EXPECT_THAT(samples(Sampler{.anisotropy = 255}), testing::ElementsAre(_, _, testing::FloatNear(1, 0.01F), _));
}

TEST_F(Images, AShadowSamplerComparesReversedDepth) {
  const Pipeline lit = fragment(R"(
    layout(binding = 0) uniform texture2D shadows;
    layout(binding = 1) uniform samplerShadow how;
    void main() { color = vec4(1, 0, 0, 1) * textureLod(sampler2DShadow(shadows, how), vec3(uv, uv.x), 0); })");
  Frame frame = gpu().frame();
  Image shadows = frame.image("shadows", {Format::d32_float, {4, 1}});
  Image result = frame.image("result", rgba8(4, 1));
  frame.raster("cast", {.depth = {shadows, clear_depth(0.25F)}});
  frame.fullscreen("light", lit, result, {{"shadows", shadows}, {"how", sampler::shadow}});
  EXPECT_EQ(run(frame, result), (Words{blank, red, red, red}));
}

TEST_F(Images, AShadowSamplerComparesTheMipThatItIsToldOrIsRefused) {
  const auto lit = [&](const std::string& call, Range range) -> Result<Words> {
    const Pipeline pipeline = fragment(R"(
      layout(binding = 0) uniform texture2D shadows;
      layout(binding = 1) uniform samplerShadow how;
      #define MAP sampler2DShadow(shadows, how), vec3(uv, 0.5)
      void main() { color = vec4(1, 0, 0, 1) * )" +
                                       call + "; }");
    Frame frame = gpu().frame();
    Image shadows = frame.image("shadows", {Format::d32_float, {2, 2}, 2});
    frame.clear("near", shadows, clear_depth(0.75F), mip(0));
    frame.clear("far", shadows, clear_depth(0.25F), mip(1));
    Image result = frame.image("result", rgba8(1, 1));
    frame.fullscreen("light", pipeline, result, {{"shadows", view(shadows, range)}, {"how", sampler::shadow}});
    const Readback ticket = frame.readback("back", result);
    return frame.submit().map([&] { return values<std::uint32_t>(ticket); });
  };
  const std::string& backend = gpu().info().backend;
  EXPECT_EQ(lit("textureLod(MAP, 0)", {}).value_or(Words{}), Words{blank});
  for (const std::string call : {"textureLod(MAP, 1)", "textureGrad(MAP, vec2(1, 0), vec2(0, 1))"}) {
    SCOPED_TRACE(call);
    if (backend == "vulkan") {
      EXPECT_EQ(lit(call, {}).value_or(Words{}), Words{red});
    } else {
      EXPECT_TRUE(fails_with(lit(call, {}), ErrorCode::unsupported, {"light", "shadows", "one mip"}));
      EXPECT_EQ(lit(call, mip(1)).value_or(Words{}), Words{red});
    }
  }
}

TEST_F(Images, CombinedSamplersTakeAnImageAndASampler) {
  const Pipeline combined =
      fragment("layout(binding = 0) uniform sampler2D source; void main() { color = texture(source, uv); }");
  Frame frame = gpu().frame();
  Image result = frame.image("result", rgba8(4, 1));
  frame.fullscreen("show", combined, result,
                   {{"source", sampler::nearest}, {"source", filled(frame, "source", rgba8(2, 1), Words{red, blue})}});
  EXPECT_EQ(run(frame, result), (Words{red, red, blue, blue}));
}

// A define or a constant may leave no more of a shadow's lookup than this.
TEST_F(Images, ASamplerThatNothingSamplesThroughMayCompare) {
  const Kernel sizes = kernel(R"(
    layout(binding = 0) uniform sampler2DShadow combined;
    layout(binding = 1) uniform texture2D separate;
    layout(binding = 2) uniform samplerShadow how;
    layout(binding = 3) buffer Result { uint at[]; } result;
    void main() {
      result.at[0] = textureSize(combined, 0).x;
      result.at[1] = textureSize(sampler2DShadow(separate, how), 0).y;
    })");
  Frame frame = gpu().frame();
  Image depth = frame.image("depth", {Format::d32_float, {3, 2}});
  Buffer result = frame.buffer("result", 8);
  frame.raster("clear", {.depth = {depth, clear_depth()}});
  frame.dispatch("sizes", sizes,
                 {{"combined", depth},
                  {"combined", sampler::shadow},
                  {"separate", depth},
                  {"how", sampler::shadow},
                  {"result", overwrite(result)}},
                 threads(1));
  EXPECT_EQ(run(frame, result), (Words{3, 2}));
}

TEST_F(Images, CompressedTexturesAreSampled) {
  if (!any(gpu().support(Format::bc1_unorm).usage, Usage::sampled)) {
    EXPECT_TRUE(
        fails_with(gpu().texture("blocks", {Format::bc1_unorm, {4, 4}}, Words(2)).status(), ErrorCode::unsupported));
    return;
  }
  // A block of BC1 is two colours of 16 bits, then indices. The lower mips fill a block each.
  const Words blocks{0xF800, 0, 0x07E0, 0, 0x001F, 0, 0x001F, 0, 0x001F, 0};
  const Texture texture = gpu().texture("blocks", {Format::bc1_unorm, {8, 4}, all_mips}, blocks);
  Frame frame = gpu().frame();
  Image result = frame.image("result", rgba8(2, 1));
  frame.fullscreen("show", show(), result, {{"source", texture}});
  EXPECT_EQ(run(frame, result), (Words{red, green}));
}

TEST_F(Images, TexturesTakeEveryMipOrMakeTheRest) {
  const Kernel lowest = kernel(R"(
    layout(binding = 0) uniform texture2DArray source;
    layout(binding = 1) buffer Result { float at[]; } result;
    void main() { result.at[id.x] = 255 * texelFetch(source, ivec3(0, 0, id.x), 1).x; })");
  const auto second_mip = [&](const std::vector<std::uint8_t>& texels) {
    const Texture texture = gpu().texture("texture", {Format::r8_unorm, {2, 1}, all_mips, 2}, texels);
    EXPECT_OK(texture.status());
    EXPECT_EQ(texture.shape().mips, 2U);
    Frame frame = gpu().frame();
    Buffer result = frame.buffer("result", 8);
    frame.dispatch("lowest", lowest, {{"source", texture}, {"result", overwrite(result)}}, threads(2));
    return run<float>(frame, result);
  };
  EXPECT_TRUE(near(second_mip({10, 30, 100, 200, 7, 8}), {7, 8}, 0.1F));
  EXPECT_TRUE(near(second_mip({10, 30, 100, 200}), {20, 150}, 1.1F));
}

}  // namespace
}  // namespace weft::test
