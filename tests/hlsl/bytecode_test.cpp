// Shaders that bring their own DXBC or DXIL.

#include <vkd3d_shader.h>

#include <cstring>

#include "d3d12/vkd3d_library.hpp"
#include "pipeline/drawing.hpp"

namespace weft::test {
namespace {

/// What vkd3d's compiler makes of HLSL as it stands, with `OWN` defined.
std::string compiled(const std::string& hlsl, const char* profile) {
  const d3d12::vkd3d::Library library("libvkd3d-shader.so.1");
  PFN_vkd3d_shader_compile compile = nullptr;
  PFN_vkd3d_shader_free_shader_code free_code = nullptr;
  if (!library.load(compile, "vkd3d_shader_compile") || !library.load(free_code, "vkd3d_shader_free_shader_code")) {
    return {};
  }
  const std::string text = "#define OWN\n" + hlsl;
  const vkd3d_shader_hlsl_source_info source{.type = VKD3D_SHADER_STRUCTURE_TYPE_HLSL_SOURCE_INFO, .profile = profile};
  const vkd3d_shader_compile_info info{.type = VKD3D_SHADER_STRUCTURE_TYPE_COMPILE_INFO,
                                       .next = &source,
                                       .source = {text.data(), text.size()},
                                       .source_type = VKD3D_SHADER_SOURCE_HLSL,
                                       .target_type = VKD3D_SHADER_TARGET_DXBC_TPF};
  vkd3d_shader_code code{};
  EXPECT_EQ(compile(&info, &code, nullptr), 0) << hlsl;
  std::string bytes(static_cast<const char*>(code.code), code.size);
  free_code(&code);
  return bytes;
}

Shader with_bytecode(const std::string& hlsl, std::string bytecode) {
  Shader shader = Shader::hlsl(hlsl);
  shader.bytecode = std::move(bytecode);
  return shader;
}

Shader own(const std::string& hlsl, const char* profile) { return with_bytecode(hlsl, compiled(hlsl, profile)); }

std::string bytes_from(const std::vector<std::uint32_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * 4};
}

/// The container of a compute shader in DXIL that has one resource, and no code.
std::string dxil_with(std::uint32_t type, std::uint32_t space, std::uint32_t number) {
  const std::string state = "PSV0" + bytes_from({28 + 4, 4, 0, 1, 16, type, space, number, number});
  const std::string program = "DXIL" + bytes_from({4, 0x50060});
  const auto second = static_cast<std::uint32_t>(40 + state.size());
  return "DXBC" + bytes_from({0, 0, 0, 0, 1, second + 12, 2, 40, second}) + state + program;
}

// Only the bytecode adds 1000.
constexpr const char* sum = R"(
  RWByteAddressBuffer result : register(u3, space2);
  ByteAddressBuffer source : register(t3, space2);
  cbuffer Block : register(b5) { uint second; };
  #ifdef OWN
  #define MORE 1000
  #else
  #define MORE 0
  [[vk::push_constant]]
  #endif
  cbuffer Push : register(b0, space4) { uint third; };
  [numthreads(1, 1, 1)] void main() { result.Store(0, source.Load(0) + second + third + MORE); })";

constexpr const char* stores = "[numthreads(1, 1, 1)] void main() { result.Store(0, 1); }";

class OwnBytecode : public DrawingTest {
 protected:
  [[nodiscard]] GpuOptions options() const override { return {.backend = "d3d12"}; }

  /// Of a kernel whose source stores to u0.
  Status status_with(std::string bytecode) {
    return gpu()
        .kernel(KernelDesc{
            with_bytecode(std::string("RWByteAddressBuffer result : register(u0);") + stores, std::move(bytecode))})
        .status();
  }
};

TEST_F(OwnBytecode, RunsInPlaceOfTheSourceWithItsRegisters) {
  const StaticBuffer source = gpu().static_buffer("source", bytes_of(1U));
  const std::vector<Binding> bindings{{"source", source}, {"second", 20U}, {"third", 300U}};
  EXPECT_EQ(result_of(gpu().kernel(KernelDesc{Shader::hlsl(sum)}), bindings), 321);
  EXPECT_EQ(result_of(gpu().kernel(KernelDesc{own(sum, "cs_5_1")}), bindings), 1321);
}

TEST_F(OwnBytecode, DrawsBehindATranslatedStageOrItsOwn) {
  const Shader pixel = own(R"(
    cbuffer Block : register(b0) { float4 tint; };
    float4 main(float2 uv : TEXCOORD0) : SV_Target0 {
    #ifdef OWN
      if (uv.x > 0.5) return tint.grba;
    #endif
      return tint;
    })",
                           "ps_5_0");
  const Shader translated = Shader::glsl(R"(
    uniform Other { float scale; }; out vec2 uv;
    void main() { uv = vec2(gl_VertexIndex & 2, (gl_VertexIndex & 1) * 2); gl_Position = vec4(uv * scale - 1, 0, 1); })");
  const Shader vertex = own(R"(
    cbuffer Other : register(b1) { float scale; };
    void main(uint id : SV_VertexID, out float2 uv : TEXCOORD0, out float4 at : SV_Position) {
      uv = float2(id & 2, (id & 1) * 2);
      at = float4(uv * scale - 1, 0, 1);
    })",
                            "vs_5_0");
  for (const Shader& first : {translated, vertex}) {
    const Pipeline pipeline = gpu().pipeline({.vertex = first, .fragment = pixel});
    Frame frame = gpu().frame();
    Image target = canvas(frame);
    frame.raster("draw", {.color = {{target, clear()}}}, {{"tint", Vec4{1, 0, 0, 1}}, {"scale", 2.0F}},
                 [pipeline](Draw& draw) {
                   draw.pipeline(pipeline);
                   draw.draw(3);
                 });
    const std::vector<Pixel> pixels = finish(frame, target);
    EXPECT_EQ(pixels.front(), red);
    EXPECT_EQ(pixels.back(), green);
  }
}

TEST_F(OwnBytecode, ResourcesMustBeThoseOfTheSource) {
  const auto declaring = [](const std::string& line) { return compiled(line + stores, "cs_5_1"); };
  EXPECT_OK(status_with(declaring("RWByteAddressBuffer result : register(u0);")));
  EXPECT_TRUE(fails_with(status_with(declaring("RWByteAddressBuffer result : register(u1, space3);")),
                         ErrorCode::pipeline_mismatch, {"compute", "register(u1, space3)"}));
  EXPECT_TRUE(fails_with(
      status_with(compiled("RWStructuredBuffer<uint> r; [numthreads(1, 1, 1)] void main() { r[0] = 1; }", "cs_5_1")),
      ErrorCode::unsupported, {"structured"}));
  EXPECT_TRUE(fails_with(status_with(dxil_with(4, 2, 7)), ErrorCode::pipeline_mismatch, {"register(t7, space2)"}));
  EXPECT_TRUE(fails_with(status_with(dxil_with(8, 0, 0)), ErrorCode::unsupported, {"structured"}));
  const std::string far = std::string("RWByteAddressBuffer result : register(u0, space5);") + stores;
  EXPECT_TRUE(fails_with(gpu().kernel(KernelDesc{own(far, "cs_5_1")}).status(), ErrorCode::pipeline_mismatch,
                         {"result", "space 5"}));
}

TEST_F(OwnBytecode, SignaturesMustFit) {
  const Shader vertex = own("float4 main(float4 at : POSITION) : SV_Position { return at; }", "vs_5_1");
  struct Vertex {
    Vec4 at;
  };
  EXPECT_TRUE(
      fails_with(gpu().pipeline({.vertex = vertex, .streams = {per_vertex<Vertex>({{"0", &Vertex::at}})}}).status(),
                 ErrorCode::pipeline_mismatch, {"POSITION0", "TEXCOORD"}));
  const Shader pixel =
      own("float4 main(float4 at : SV_Position, float2 uv : TEXCOORD0) : SV_Target0 { return uv.x; }", "ps_5_1");
  EXPECT_TRUE(fails_with(gpu().pipeline({.fragment = pixel}).status(), ErrorCode::pipeline_mismatch,
                         {"'TEXCOORD0', 'SV_POSITION0'"}));
}

TEST_F(OwnBytecode, WhatIsDamagedOrForAnotherStageIsRefused) {
  const std::string whole = compiled(std::string("RWByteAddressBuffer result : register(u0);") + stores, "cs_5_1");
  std::string astray = whole;
  std::memset(astray.data() + 32, 0xFF, 4);
  for (const std::string& bytes :
       {std::string("text"), whole.substr(0, 3), whole.substr(0, whole.size() - 4), astray}) {
    EXPECT_TRUE(fails_with(status_with(bytes), ErrorCode::shader_compilation, {"not whole DXBC or DXIL"}));
  }
  EXPECT_TRUE(fails_with(status_with(compiled("float4 main() : SV_Target0 { return 1; }", "ps_5_1")),
                         ErrorCode::pipeline_mismatch, {"another stage"}));
}

}  // namespace
}  // namespace weft::test
