// Shaders on a device: languages, constants, vertex layouts, and what is refused.

#include "pipeline/drawing.hpp"
#include "shader/compiler.hpp"
#include "support/temp_folder.hpp"

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using Shaders = DrawingTest;

TEST_F(Shaders, GlslWithIncludesDefinesAndConstants) {
  const TempFolder folder;
  folder.write("lib/tens.glsl", "uint tens(uint n) { return 10 * n; }");
  const Kernel kernel = gpu().kernel({folder.write("sum.comp", R"(#version 450
      #include "lib/tens.glsl"
      layout(local_size_x_id = 0) in;
      layout(constant_id = 1) const float HUNDREDS = 0;
      layout(constant_id = 2) const bool MORE = false;
      buffer Result { uint result; };
      void main() { result = gl_WorkGroupSize.x + tens(TENS) + uint(HUNDREDS * 100) + (MORE ? 1000 : 0); })"),
                                      {{"TENS", "2"}},
                                      {{"0", 4}, {"HUNDREDS", 3.0F}, {"MORE", true}}});
  EXPECT_EQ(result_of(kernel), 1324);
}

TEST_F(Shaders, IntegersAreFetchedThroughACombinedSamplerThatIsNotGiven) {
  const Kernel kernel = gpu().kernel(Shader::glsl(R"(
      uniform usampler2D ids;
      buffer Out { uint result; };
      void main() { result = texelFetch(ids, ivec2(0), 0).x; })"));
  const Texture ids = gpu().texture("ids", {Format::r32_uint}, bytes_of(7U));
  EXPECT_EQ(result_of(kernel, {{"ids", ids}}), 7);
}

TEST_F(Shaders, ThreadsMeetAtABarrier) {
  const Kernel kernel = gpu().kernel({Shader::glsl(R"(
      layout(local_size_x = 64) in;
      shared uint sum;
      buffer Out { uint result; };
      void main() {
        if (gl_LocalInvocationIndex == 0) { sum = 0; }
        barrier();
        atomicAdd(sum, gl_LocalInvocationIndex);
        barrier();
        if (gl_LocalInvocationIndex == 0) { result = sum; }
      })")});
  EXPECT_EQ(result_of(kernel), 63 * 64 / 2);
}

TEST_F(Shaders, HlslComputesAndDraws) {
  const Kernel kernel = gpu().kernel({Shader::hlsl(R"(
      uint a;
      cbuffer More { float4x4 b; };
      struct Push { uint c; };
      [[vk::push_constant]] ConstantBuffer<Push> push;
      RWStructuredBuffer<uint> result;
      [numthreads(1, 1, 1)] void main() { result[0] = a + uint(mul(b, float4(0, 1, 0, 0)).x + b[1][0]) + push.c; })")});
  EXPECT_EQ(result_of(kernel, {{"a", 1U}, {"b", std::array<float, 16>{0, 4, 0, 0, 16}}, {"c", 300U}}), 321);

  const std::string source = R"(
      Texture2D picture;
      SamplerState how;
      struct Between { float4 position : SV_Position; float2 uv : TEXCOORD; };
      Between vs(uint id : SV_VertexID) {
        float2 uv = float2(id & 2, (id & 1) * 2);
        Between result = {float4(uv * float2(2, -2) + float2(-1, 1), 0, 1), uv};
        return result;
      }
      float4 ps(Between input) : SV_Target { return picture.Sample(how, input.uv); })";
  const Texture texture = gpu().texture("two", {.format = Format::rgba8_unorm, .size = {1, 2}}, std::array{red, green});
  Frame frame = gpu().frame();
  Image target = canvas(frame);
  frame.draw("hlsl", {.color = {{target, clear()}}},
             gpu().pipeline({.vertex = Shader::hlsl(source, "vs"), .fragment = Shader::hlsl(source, "ps")}),
             {{"picture", texture}, {"how", sampler::nearest}}, {.count = 3});
  const auto pixels = finish(frame, target);
  EXPECT_EQ(pixels.front(), red);
  EXPECT_EQ(pixels.back(), green);
}

TEST_F(Shaders, SpirvFromMemoryAndFromAFile) {
  const Shader source =
      Shader::glsl("uniform In { uint given; }; buffer Out { uint result; }; void main() { result = given * 2; }");
  shader::Dependencies seen;
  const auto program = shader::Compiler({.target = 10}).compile({{{shader::Stages::compute, &source}}}, seen);
  ASSERT_OK(program);
  const Shader spirv = Shader::spirv(program->modules[0].spirv);
  const TempFolder folder;
  EXPECT_EQ(result_of(gpu().kernel({spirv}), {{"given", 4U}}), 8);
  EXPECT_EQ(result_of(gpu().kernel({folder.write("double.spv", spirv.code)}), {{"given", 5U}}), 10);
  EXPECT_EQ(gpu().stats().shaders_compiled, 0);
}

TEST_F(Shaders, ABlockLargerThanThePushConstantsWorks) {
  // 144 bytes exceed the least that a device may have; the second size exceeds what this one has.
  for (const std::uint32_t bytes : {144U, gpu().info().limits.push_constant_bytes + 16}) {
    std::vector<std::uint32_t> words(bytes / 4, 0);
    words.front() = 1;
    words[words.size() - 2] = 20;
    words.back() = 300;
    const Kernel kernel = gpu().kernel({Shader::glsl(R"(
        layout(push_constant) uniform Big { uint many[COUNT]; uint last; } big;
        buffer Out { uint result; };
        void main() { result = big.many[0] + big.many[COUNT - 1] + big.last; })"),
                                        {{"COUNT", std::to_string(words.size() - 1)}}});
    EXPECT_EQ(result_of(kernel, {{"big", Bytes(words)}}), 321);
    EXPECT_EQ(result_of(kernel, {{"big", Bytes(words)}, {"last", 700U}}), 721);
  }
}

TEST_F(Shaders, ValuesAreCheckedAgainstTheBlock) {
  const Kernel kernel = gpu().kernel({Shader::glsl(R"(
      layout(push_constant) uniform Push { float scale; uint count; uint idle; } push;
      uniform Never { vec4 never; };
      buffer Out { uint result; };
      void main() { result = uint(push.scale) * push.count; })")});
  EXPECT_EQ(result_of(kernel, {{"scale", 2.0F}, {"push.count", 3}, {"never", 1}}), 6);
  const auto with = [&](std::vector<Binding> bindings) {
    Frame frame = gpu().frame();
    Buffer result = frame.buffer("result", 4);
    bindings.emplace_back(Slot("result"), result);
    frame.dispatch("run", kernel, bindings, groups(1));
    return frame.submit();
  };
  EXPECT_TRUE(fails_with(with({{"scale", 2}, {"count", 3}}), ErrorCode::slot_mismatch, {"scale"}));
  EXPECT_TRUE(fails_with(with({{"scale", 2.0}, {"count", 3}}), ErrorCode::slot_mismatch, {"scale", "4", "8"}));
  EXPECT_TRUE(fails_with(with({{"push", Vec2{}}}), ErrorCode::slot_mismatch, {"push", "12", "8"}));
  EXPECT_TRUE(fails_with(with({{"scale", 2.0F}}), ErrorCode::unbound_slot, {"push.count"}));
  EXPECT_TRUE(fails_with(with({{"scael", 2.0F}}), ErrorCode::unknown_slot, {"scael", "scale"}));
}

struct Corner {
  std::array<float, 3> position;
  Pixel shade;
  double unread = 0;
};

struct Placed {
  std::array<float, 16> model;
  std::uint32_t id;
};

const Shader instanced = Shader::glsl(R"(
    in vec4 position; in vec4 shade; in mat4 model; layout(location = 9) in uint index; in vec2 declared_only;
    out vec4 tint;
    void main() { gl_Position = model * position; tint = vec4(shade.r * (1 - index), shade.g * index, shade.ba); })");
const Shader tinted = Shader::glsl("in vec4 tint; out vec4 o; void main() { o = tint; }");
const VertexStream placements = per_instance<Placed>({{"model", &Placed::model}, {"9", &Placed::id}});

TEST_F(Shaders, VertexLayoutsComeFromStructs) {
  const Pipeline pipeline =
      gpu().pipeline({.vertex = instanced,
                      .fragment = tinted,
                      .streams = {per_vertex<Corner>({{"position", &Corner::position},
                                                      {"shade", &Corner::shade, Format::rgba8_unorm},
                                                      {"unread", &Corner::unread}}),
                                  placements},
                      .topology = Topology::triangle_strip});
  constexpr Pixel yellow{255, 255, 0, 255};
  const std::array<Corner, 4> left{
      {{{-1, -1, 0}, yellow}, {{0, -1, 0}, yellow}, {{-1, 1, 0}, yellow}, {{0, 1, 0}, yellow}}};
  const std::array<Placed, 2> both{
      {{{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}, 0}, {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 1}, 1}}};
  Frame frame = gpu().frame();
  Image target = canvas(frame);
  frame.draw("halves", {.color = {{target, clear()}}}, pipeline, {},
             {.count = 4, .instances = 2, .vertices = {frame.data(left), frame.data(both)}});
  const auto pixels = finish(frame, target);
  EXPECT_EQ(pixels[3], red);
  EXPECT_EQ(pixels[4], green);
}

TEST_F(Shaders, BlocksMatricesAndArraysPassBetweenStages) {
  const std::string block = " Between { mat2 turn; flat uint ids[2]; } between;";
  const Pipeline pipeline = gpu().pipeline({.vertex = Shader::glsl("out" + block + R"(
      void main() {
        gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0, 1);
        between.turn = mat2(1, 2, 3, 4);
        between.ids[1] = 6;
        if (gl_InstanceIndex == 0) { between.ids[0] = 5; return; }
        between.ids[0] = 0;
      })"),
                                            .fragment = Shader::glsl("in" + block + R"(
      out uvec4 results[1];
      void main() { results[0] = uvec4(round(between.turn[1]), between.ids[0], between.ids[1]); })")});
  Frame frame = gpu().frame();
  Image target = canvas(frame, Format::rgba8_uint);
  frame.draw("draw", {.color = {{target, clear()}}}, pipeline, {}, {.count = 3});
  EXPECT_THAT(finish(frame, target), Each(Pixel{3, 4, 5, 6}));
}

TEST_F(Shaders, VertexLayoutsAreCheckedAgainstTheInputs) {
  const auto with = [&](const Attribute<Corner>& shade) {
    const VertexStream corners = per_vertex<Corner>({{"position", &Corner::position}, shade});
    return gpu().pipeline({.vertex = instanced, .fragment = tinted, .streams = {corners, placements}}).status();
  };
  constexpr ErrorCode mismatch = ErrorCode::pipeline_mismatch;
  EXPECT_TRUE(fails_with(with({"shdae", &Corner::shade}), mismatch, {"'shade'", "'shdae'", "shaders_test.cpp"}));
  EXPECT_TRUE(fails_with(with({"shade", &Corner::shade}), mismatch, {"8-bit integers", "format"}));
  EXPECT_TRUE(fails_with(with({"shade", &Corner::unread}), mismatch, {"64-bit floats"}));
  EXPECT_TRUE(fails_with(with({"shade", &Corner::shade, Format::rgba8_uint}), mismatch, {"rgba8_uint", "floats"}));
  EXPECT_TRUE(fails_with(with({"shade", &Corner::shade, Format::rgba16_float}), mismatch, {"4 bytes"}));
  EXPECT_TRUE(fails_with(with({"shade", &Corner::shade, Format::d32_float}), mismatch, {"d32_float"}));
  EXPECT_TRUE(fails_with(with({"position", &Corner::position}), mismatch, {"two attributes"}));
}

TEST_F(Shaders, OutputsAreCheckedAgainstTheTargets) {
  const auto draw = [&](const char* type, Format format, Blend blend = {}) {
    Frame frame = gpu().frame();
    Image target = canvas(frame, format);
    const PipelineDesc desc{
        .fragment = Shader::glsl("out T o; void main() { o = T(1); }"), .defines = {{"T", type}}, .blend = {blend}};
    frame.fullscreen("draw", gpu().pipeline(desc), {target, clear()});
    const Readback ticket = frame.readback("result", target);
    return frame.submit();
  };
  EXPECT_OK(draw("vec4", Format::r8_unorm));
  EXPECT_OK(draw("vec3", Format::rgba8_unorm, {.write_mask = 7}));
  EXPECT_TRUE(fails_with(draw("vec3", Format::rgba8_unorm), ErrorCode::pipeline_mismatch, {"3 components"}));
  EXPECT_TRUE(fails_with(draw("vec4", Format::r32_uint), ErrorCode::pipeline_mismatch, {"floats", "r32_uint"}));
  EXPECT_OK(draw("uint", Format::r32_uint, blend::additive)) << "integers are never blended";
}

TEST_F(Shaders, AFullscreenPassThatDiscardsKeepsTheRest) {
  Frame frame = gpu().frame();
  Image target = canvas(frame);
  frame.raster("clear", {.color = {{target, clear(0, 1, 0, 1)}}});
  const Shader half =
      Shader::glsl("in vec2 uv; out vec4 o; void main() { if (uv.y > 0.5) discard; o = vec4(1, 0, 0, 1); }");
  frame.fullscreen("half", gpu().pipeline({.fragment = half}), target);
  const auto pixels = finish(frame, target);
  EXPECT_EQ(pixels.front(), red);
  EXPECT_EQ(pixels.back(), green);
}

TEST_F(Shaders, ArraysOfSlotsAndCombinedSamplersPassThroughFunctions) {
  const Kernel kernel = gpu().kernel({Shader::glsl(R"(
      uniform sampler2D maps[3];
      buffer Out { uint result; };
      uint first(sampler2D map) {
        if (textureSize(map, 0).x > 1) { return 0; }
        return uint(round(textureLod(map, vec2(0), 0).r * 255));
      }
      void main() { result = first(maps[0]) + 10 * first(maps[2]); })")});
  std::array<Texture, 3> maps;
  for (std::uint32_t i = 0; i < 3; ++i) {
    maps[i] = gpu().texture("map", {Format::rgba8_unorm, {1, 1}}, bytes_of(i + 1));
  }
  EXPECT_EQ(result_of(kernel, {{"maps[0]", maps[0]}, {"maps[1]", maps[1]}, {"maps[2]", maps[2]}}), 31);
}

TEST_F(Shaders, OneSlotSamplesColourOrDepth) {
  const Kernel kernel = gpu().kernel({Shader::glsl(R"(
      layout(set = 0) uniform sampler how;
      layout(set = 1) uniform texture2D source;
      layout(push_constant) uniform Push { float scale; };
      layout(set = 2) buffer Out { float result; };
      void main() { result = scale * textureLod(sampler2D(source, how), vec2(0.5), 0).r; })")});
  Frame frame = gpu().frame();
  Image color = canvas(frame, Format::r16_float);
  Image depth = canvas(frame, Format::d32_float);
  frame.raster("clear", {.color = {{color, clear(0.5F)}}, .depth = {depth, clear_depth(0.25F)}});
  std::vector<Readback> tickets;
  for (const Image source : {color, depth, color}) {
    Buffer result = frame.buffer("result", 4);
    frame.dispatch("sample", kernel,
                   {{"source", source}, {"how", sampler::nearest}, {"scale", 8.0F}, {"result", overwrite(result)}},
                   groups(1));
    tickets.push_back(frame.readback("result", result));
  }
  const Readback texel = frame.readback("texel", depth, {.offset = {3, 2}, .size = {2, 1, 1}});
  ASSERT_OK(frame.submit());
  EXPECT_THAT(values<float>(tickets[0]), ElementsAre(4));
  EXPECT_THAT(values<float>(tickets[1]), ElementsAre(2));
  EXPECT_THAT(values<float>(tickets[2]), ElementsAre(4));
  EXPECT_THAT(values<float>(texel), ElementsAre(0.25F, 0.25F));
}

TEST_F(Shaders, AStorageImageWithoutAFormatTakesAny) {
  const Kernel kernel =
      gpu().kernel({Shader::hlsl("RWTexture2D<float4> result; [numthreads(1, 1, 1)] void main(uint3 id : "
                                 "SV_DispatchThreadID) { result[id.xy] = float4(1, 0, 0, 1); }")});
  Frame frame = gpu().frame();
  Image bytes = canvas(frame);
  Image floats = canvas(frame, Format::rgba32_float);
  frame.dispatch("bytes", kernel, {{"result", overwrite(bytes)}});
  frame.dispatch("floats", kernel, {{"result", overwrite(floats)}});
  const Readback wide = frame.readback("floats", floats);
  EXPECT_THAT(finish(frame, bytes), Each(red));
  EXPECT_THAT(values<Vec4>(wide), Each(Vec4{1, 0, 0, 1}));
}

TEST_F(Shaders, AStripRestartsWithIndicesOfEitherSize) {
  const Pipeline strips = gpu().pipeline(
      {.vertex = Shader::glsl(
           "void main() { gl_Position = vec4((gl_VertexIndex >> 1) * 0.5 - 1, (gl_VertexIndex & 1) * 2 - 1, 0, 1); }"),
       .fragment = Shader::glsl("out vec4 o; void main() { o = vec4(1, 0, 0, 1); }"),
       .topology = Topology::triangle_strip});
  const std::array<std::uint16_t, 10> narrow{0, 1, 2, 3, 0xFFFF, 6, 7, 8, 9};
  const std::array<std::uint32_t, 9> wide{0, 1, 2, 3, ~0U, 6, 7, 8, 9};
  for (const IndexType type : {IndexType::u16, IndexType::u32}) {
    Frame frame = gpu().frame();
    Image target = canvas(frame);
    const Data indices = type == IndexType::u16 ? frame.data(narrow) : frame.data(wide);
    frame.draw("strips", {.color = {{target, clear()}}}, strips, {},
               {.count = 9, .indices = indices, .index_type = type});
    const auto pixels = finish(frame, target);
    EXPECT_THAT(std::vector(pixels.begin(), pixels.begin() + side),
                ElementsAre(red, red, nothing, nothing, nothing, nothing, red, red));
  }
}

TEST_F(Shaders, TaskAndMeshShadersDrawOrAreUnsupported) {
  const std::string head = "#extension GL_EXT_mesh_shader : require\ntaskPayloadSharedEXT vec4 payload;\n";
  const Pipeline pipeline = gpu().pipeline(
      {.task = Shader::glsl(
           head + "uniform Paint { vec4 color; }; void main() { payload = color; EmitMeshTasksEXT(1, 1, 1); }"),
       .mesh = Shader::glsl(head + R"(
          layout(local_size_x = 3) in;
          layout(triangles, max_vertices = 3, max_primitives = 1) out;
          out vec4 tint[];
          void main() {
            SetMeshOutputsEXT(3, 1);
            uint i = gl_LocalInvocationIndex;
            gl_MeshVerticesEXT[i].gl_Position = vec4(vec2(i & 1, i >> 1) * 4 - 1, 0, 1);
            tint[i] = payload;
            gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
            gl_MeshPrimitivesEXT[0].gl_CullPrimitiveEXT = false;
          })"),
       .fragment = tinted,
       .cull = Cull::back});
  if (!gpu().info().features.mesh_shaders) {
    EXPECT_TRUE(fails_with(pipeline.status(), ErrorCode::unsupported, {"mesh_shaders"}));
    return;
  }
  Frame frame = gpu().frame();
  Image target = canvas(frame);
  frame.draw("mesh", {.color = {{target, clear()}}}, pipeline, {{"color", Vec4{0, 1, 0, 1}}}, {});
  EXPECT_THAT(finish(frame, target), Each(green));
}

TEST_F(Shaders, DescriptionsThatMakeNoPipelineAreRefused) {
  constexpr ErrorCode mismatch = ErrorCode::pipeline_mismatch;
  EXPECT_TRUE(fails_with(gpu().pipeline({}).status(), mismatch, {"needs a shader"}));
  EXPECT_TRUE(fails_with(gpu().kernel(KernelDesc{}).status(), mismatch, {"needs a shader"}));
  EXPECT_TRUE(fails_with(gpu().pipeline({.vertex = tinted, .mesh = tinted}).status(), mismatch, {"both"}));
  EXPECT_TRUE(fails_with(gpu().pipeline({.task = tinted}).status(), mismatch, {"task"}));
  EXPECT_TRUE(fails_with(gpu().pipeline({.fragment = tinted}).status(), mismatch, {"'tint'", "'uv'"}));
  PipelineDesc named{.vertex = instanced, .fragment = tinted};
  named.vertex.path = "first.vert";
  named.fragment.path = "second.frag";
  EXPECT_TRUE(fails_with(gpu().pipeline(named).status(), mismatch, {"first.vert + second.frag: no attribute"}));
  EXPECT_TRUE(fails_with(Pipeline().status(), ErrorCode::invalid_handle));

  const std::uint32_t line = std::source_location::current().line() + 1;
  const Kernel absent = gpu().kernel("absent.comp");
  Frame frame = gpu().frame();
  frame.dispatch("run", absent, {}, groups(1));
  EXPECT_TRUE(fails_with(frame.submit(), ErrorCode::shader_not_found, {"absent.comp"}));
  EXPECT_EQ(absent.status().error().where.line(), line);
  EXPECT_FALSE(absent.ready());
}

}  // namespace
}  // namespace weft::test
