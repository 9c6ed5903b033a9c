// Shaders at and beyond the null driver's limits. Real drivers build many such without a word, and then misbehave.

#include <gmock/gmock.h>

#include "support/result_matchers.hpp"
#include "weft/weft.hpp"

namespace weft::test {
namespace {

class ShaderLimits : public testing::Test {
 protected:
  /// That the pipeline is taken with `N` defined as `most`, and refused with one more.
  void expect_limit(PipelineDesc desc, int most, std::string_view words) {
    desc.defines = {{"N", std::to_string(most)}};
    EXPECT_OK(gpu.pipeline(desc).status());
    desc.defines = {{"N", std::to_string(most + 1)}};
    EXPECT_TRUE(fails_with(gpu.pipeline(desc).status(), ErrorCode::unsupported, {words}));
  }

  static Shader mesh(const std::string& text) {
    return Shader::glsl("#extension GL_EXT_mesh_shader : require\n" + text);
  }

  Gpu gpu = Gpu::create({.backend = "null", .cache_directory = ""}).value();
};

TEST_F(ShaderLimits, SharedMemory) {
  const Shader source = Shader::glsl(R"(
    struct Tile { mat2 turn; vec3 place; bool open; };
    shared Tile tiles[N][2];
    shared float unused[100000];
    void main() { tiles[0][0].open = true; })");
  EXPECT_OK(gpu.kernel({source, {{"N", "1024"}}}).status());
  EXPECT_TRUE(fails_with(gpu.kernel({source, {{"N", "1025"}}}).status(), ErrorCode::unsupported,
                         {"65600 bytes of shared memory", "65536"}));
}

TEST_F(ShaderLimits, Locations) {
  expect_limit({.vertex = Shader::glsl("layout(location = 2) out vec4 many[N]; void main() { many[0] = vec4(0); }")},
               30, "33 output locations");
  expect_limit({.fragment = Shader::glsl("layout(location = N) out vec4 last; void main() { last = vec4(0); }")}, 7,
               "9 output locations");
}

TEST_F(ShaderLimits, TaskAndMeshShaders) {
  const std::string one = "layout(points, max_vertices = 1, max_primitives = 1) out; void main() {}";
  expect_limit({.mesh = mesh("layout(local_size_x = N, local_size_y = 2) in;" + one)}, 64, "65x2x1");
  expect_limit(
      {.task = mesh("layout(local_size_x = N, local_size_y = 2) in; void main() { EmitMeshTasksEXT(1, 1, 1); }"),
       .mesh = mesh(one)},
      64, "65x2x1");
  expect_limit({.mesh = mesh("shared uint words[N]; layout(points, max_vertices = 1, max_primitives = 1) out;"
                             "void main() { words[0] = 1; }")},
               7168, "shared memory");
}

TEST_F(ShaderLimits, ThePayloadAndTheOutputsOfAMeshShader) {
  const std::string payload = "struct Work { uint words[N]; }; taskPayloadSharedEXT Work work;";
  const std::string one = "layout(lines, max_vertices = 2, max_primitives = 1) out;";
  const Shader task = mesh(payload + "void main() { work.words[0] = 1; EmitMeshTasksEXT(1, 1, 1); }");
  expect_limit({.task = task, .mesh = mesh(one + "void main() {}")}, 4096, "16388 bytes of payload");
  expect_limit(
      {.task = task, .mesh = mesh(payload + one + "shared uint more[7000]; void main() { more[0] = work.words[0]; }")},
      168, "payload and shared memory");
  // Both counts are rounded up to 32, and the position takes a location too.
  expect_limit({.mesh = mesh(R"(
                  layout(triangles, max_vertices = 250, max_primitives = 100) out;
                  layout(location = 0) out vec4 corners[][N];
                  layout(location = 16) perprimitiveEXT out vec4 faces[][2];
                  void main() { corners[0][0] = faces[0][0] = vec4(0); })")},
               6, "36864 bytes of outputs");
}

TEST_F(ShaderLimits, WhatNeedsAnExtensionThatIsOff) {
  const auto status_of = [&](const std::string& text) { return gpu.kernel(Shader::glsl(text)).status(); };
  EXPECT_TRUE(fails_with(status_of("#extension GL_AMD_shader_trinary_minmax : require\n"
                                   "buffer B { uint n; }; void main() { n = min3(n, 1u, n * n); }"),
                         ErrorCode::unsupported, {"SPV_AMD_shader_trinary_minmax"}));
  EXPECT_TRUE(fails_with(
      status_of("layout(r32f) uniform image2D cells; void main() { imageAtomicExchange(cells, ivec2(0), 1.0); }"),
      ErrorCode::unsupported, {"atomic operations on floats"}));
  const Shader input = Shader::glsl("layout(input_attachment_index = 0) uniform subpassInput idle; void main() {}");
  EXPECT_TRUE(fails_with(gpu.pipeline({.fragment = input}).status(), ErrorCode::unsupported, {"input attachment"}));
}

TEST_F(ShaderLimits, FloatControls) {
  const auto preserving = [&](const std::string& bits) {
    return gpu
        .kernel(Shader::glsl("#extension GL_EXT_spirv_intrinsics : require\n"
                             "spirv_execution_mode(capabilities = [4464], 4459, " +
                             bits + "); void main() {}"))
        .status();
  };
  EXPECT_OK(preserving("32"));
  EXPECT_TRUE(fails_with(preserving("64"), ErrorCode::unsupported, {"shaderDenormPreserveFloat64"}));
}

TEST_F(ShaderLimits, AStoreFillsEveryChannelOfItsImage) {
  const Kernel store = gpu.kernel(Shader::hlsl(R"(
    RWTexture2D<float3> cells;
    void put(RWTexture2D<float3> to) { to[uint2(0, 0)] = 1; }
    [numthreads(1, 1, 1)] void main() { put(cells); })"));
  const auto run = [&](Format format) {
    Frame frame = gpu.frame();
    Image image = frame.import(gpu.image("image", {format}));
    frame.dispatch("run", store, {{"cells", image}});
    return frame.submit();
  };
  EXPECT_OK(run(Format::rg11b10_float));
  EXPECT_OK(run(Format::r32_float));
  EXPECT_TRUE(fails_with(run(Format::rgba16_float), ErrorCode::slot_mismatch, {"'cells'", "all 4 of rgba16_float"}));
}

TEST_F(ShaderLimits, AnImageThatCannotBeFilteredIsCheckedAgainstItsOwnSampler) {
  const Kernel mix = gpu.kernel(Shader::glsl(R"(
    uniform utexture2D ids; uniform texture2D colors; uniform sampler for_ids, for_colors;
    buffer Result { vec4 result; };
    void main() {
      result = textureLod(usampler2D(ids, for_ids), vec2(0), 0) + textureLod(sampler2D(colors, for_colors), vec2(0), 0) +
               texelFetch(usampler2D(ids, for_colors), ivec2(0), 0);
    })"));
  const Texture ids = gpu.texture("ids", {Format::r32_uint}, bytes_of(0));
  const Texture colors = gpu.texture("colors", {Format::rgba8_unorm}, bytes_of(0));
  const auto run = [&](Sampler for_ids, Sampler for_colors) {
    Frame frame = gpu.frame();
    Buffer result = frame.import(gpu.buffer("result", 16));
    frame.dispatch(
        "mix", mix,
        {{"ids", ids}, {"colors", colors}, {"for_ids", for_ids}, {"for_colors", for_colors}, {"result", result}},
        groups(1));
    return frame.submit();
  };
  EXPECT_OK(run(sampler::nearest, sampler::linear));
  EXPECT_TRUE(fails_with(run(sampler::linear, sampler::nearest), ErrorCode::slot_mismatch, {"'ids'", "cannot filter"}));
}

}  // namespace
}  // namespace weft::test
