// Control flow, operations, images and varyings.

#include "meanings.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;

TEST_F(Meanings, ACaseRunsOnIntoTheNext) {
  EXPECT_THAT(in_both(R"(int x = 0;
    switch (u) { case 0: case 1: x = 5; break; case 2: x = 1; case 3: x += 2; break; case 4: return 40; default: x = 9; }
    return x;)",
                      6),
              ElementsAre(5, 5, 3, 2, 40, 9));
  EXPECT_THAT(
      in_both("int x = 0; switch (int(u) - 1) { case 2: x += 100; case -1: x += 10; case 0: x += 1; } return x;", 5),
      ElementsAre(11, 1, 0, 111, 0));
}

TEST_F(Meanings, TheDefaultStandsAnywhereAmongTheCases) {
  EXPECT_THAT(in_both("int x = 0; switch (u) { case 1: x += 100; default: x += 10; case 2: x += 1; break; case 3: x = "
                      "7; } return x;",
                      5),
              ElementsAre(11, 111, 1, 7, 11));
  EXPECT_THAT(
      in_both("int x = 0; switch (u) { case 0: default: x = 1; break; case 1: x = 2; break; case 2: break; } return x;",
              4),
      ElementsAre(1, 2, 0, 1));
}

TEST_F(Meanings, CasesThatRunOnNestAndLeaveLoops) {
  EXPECT_THAT(in_both(R"(int x = 0;
    for (int i = 0; i < 2; ++i) {
      switch (u) {
        case 0: switch (i) { case 0: x += 1000; case 1: x += 1; }
        case 1: if (i == 1) break; x += 10;
        case 2: if (i == 0 && u != 0) continue; for (int j = 0; j < 2; ++j) x += 50;
      }
      x += 10000;
    }
    return x;)",
                      4),
              ElementsAre(21112, 10010, 10100, 20000));
}

TEST_F(Meanings, AReturnLeavesTheLoopAroundItsSwitch) {
  EXPECT_THAT(in_both(R"(int x = 0;
    for (int i = 0; i < 3; ++i) { switch (u + i) { case 2: return x; } x += 10; }
    return x + 1;)",
                      4),
              ElementsAre(20, 10, 0, 31));
  EXPECT_THAT(in_both(R"(int x = 0;
    for (int i = 0; i < 3; ++i) {
      switch (u) { case 0: case 1: switch (u + i) { case 2: return x; case 1: continue; } x += 100; }
      x += 10;
    }
    return x + 1;)",
                      3),
              ElementsAre(110, 0, 31));
}

TEST_F(Meanings, ValuesOutliveTheCasesThatMadeThem) {
  EXPECT_THAT(in_both(R"(int x = int(u) * 3 + 6, y = 1;
    for (int i = 0; i < 3; ++i) {
      switch ((x + int(u)) % 5) {
        default: y += x + 1; { int t = x; x = y; y = t; } break;
        case 0: y += x + 1;
        case 4: return x * 1000 + y;
        case 1: y += x + 1; x = x * 3 + 3;
      }
    }
    if ((x & 2) != 0) return -x;
    return y;)",
                      4),
              ElementsAre(97, 9011, 12001, 17033));
}

TEST_F(Meanings, ManySwitchesRunOnSideBySide) {
  std::string body = "int x = 0; for (uint i = 0; i < 2; ++i) {";
  for (int i = 0; i < 4; ++i) {
    body += "switch (u + i) { case 0: x += 100; case 1: x += 1; break; case 2: if (x > 5) continue; default: x += 2; }";
  }
  EXPECT_THAT(in_both(body + "x += 1000; } return x;", 3), ElementsAre(2408, 1004, 1014));
}

constexpr ImageDesc three_layers{.format = Format::r32_float, .size = {4, 4}, .layers = 3};

TEST_F(Meanings, AFetchHasItsOffset) {
  EXPECT_THAT(
      sampled("sampler2D", {Format::r32_float, {8, 6}}, "texelFetchOffset(map, ivec2(u, 2), 0, ivec2(1, -1))", 2),
      ElementsAre(9, 10));
  EXPECT_THAT(sampled("sampler2DArray", three_layers, "texelFetchOffset(map, ivec3(1, 1, u), 0, ivec2(-1, 2))", 2),
              ElementsAre(12, 28));
}

TEST_F(Meanings, ALoadFromSamplesHasItsOffset) {
  const Kernel code = hlsl("Texture2DMS<float4> map; RWStructuredBuffer<float4> Out;",
                           "Out[0] = map.Load(int2(2, 3), 1, int2(-2, -3));");
  Frame frame = gpu().frame();
  Image map = frame.image("map", {.format = Format::rgba8_unorm, .samples = 4});
  frame.raster("clear", {.color = {{map, clear(1, 0, 1, 1)}}});
  Buffer result = frame.buffer("result", 16);
  frame.dispatch("load", code, {{"map", map}, {"Out", overwrite(result)}}, groups(1));
  EXPECT_THAT(run<float>(frame, result), ElementsAre(1, 0, 1, 1));
}

TEST_F(Meanings, HlslGathersComparisons) {
  const Kernel code = hlsl("Texture2D map; SamplerComparisonState how; RWStructuredBuffer<float2> Out;",
                           R"(Out[0] = float2(map.GatherCmp(how, float2(0.5, 0.5), 0.75).x,
                                              map.GatherCmp(how, float2(0.5, 0.5), 0.125, int2(1, 0)).y);)");
  if (gpu().info().backend == "d3d12") {
    EXPECT_TRUE(fails_with(code.status(), ErrorCode::unsupported, {"GatherCmp"}));
    return;
  }
  Frame frame = gpu().frame();
  Image map = frame.image("map", {Format::d32_float});
  frame.clear("clear", map, clear_depth(0.25F));
  Buffer result = frame.buffer("result", 8);
  frame.dispatch("gather", code, {{"map", map}, {"how", sampler::shadow}, {"Out", overwrite(result)}}, groups(1));
  EXPECT_THAT(run<float>(frame, result), ElementsAre(1, 0));
}

TEST_F(Meanings, ALayerIsRounded) {
  const std::string place = "map, vec3(0.1, 0.1, 0.4 * u)";
  for (const std::string& value : {"textureLod(" + place + ", 0)", "textureGrad(" + place + ", vec2(0), vec2(0))",
                                   "textureGather(" + place + ").w"}) {
    EXPECT_THAT(sampled("sampler2DArray", three_layers, value, 5), ElementsAre(0, 0, 16, 16, 32)) << value;
  }
  const ImageDesc two_cubes{.format = Format::r32_float, .size = {2, 2}, .layers = 12, .kind = ImageKind::cube};
  const std::string corner = "textureGrad(map, vec4(1, 0.5, 0.5, 0.4 * u), vec3(0), vec3(0))";
  EXPECT_THAT(sampled("samplerCubeArray", two_cubes, corner, 3), ElementsAre(0, 0, 24));
}

TEST_F(Meanings, ATextureIsReadWithAndWithoutAComparison) {
  const Kernel code = hlsl(R"(Texture2D map; SamplerComparisonState compared; SamplerState plain;
                              RWStructuredBuffer<float> Out;)",
                           R"(Out[0] = map.SampleCmpLevelZero(compared, float2(0.5, 0.5), 0.75);
                              Out[1] = map.SampleCmpLevelZero(compared, float2(0.5, 0.5), 0.125);
                              Out[2] = map.SampleLevel(plain, float2(0.5, 0.5), 0).x;)");
  Frame frame = gpu().frame();
  Image map = frame.image("map", {Format::d32_float});
  frame.clear("clear", map, clear_depth(0.25F));
  Buffer result = frame.buffer("result", 12);
  frame.dispatch("read", code,
                 {{"map", map}, {"compared", sampler::shadow}, {"plain", sampler::nearest}, {"Out", overwrite(result)}},
                 groups(1));
  EXPECT_THAT(run<float>(frame, result), ElementsAre(1, 0, 0.25F));
}

TEST_F(Meanings, OneStageComparesWithWhatAnotherFetches) {
  const Pipeline pipeline = gpu().pipeline({.vertex = glsl(R"(
    uniform texture2D map; out float depth;
    void main() {
      gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
      depth = texelFetch(map, ivec2(0), 0).x;
    })"),
                                            .fragment = glsl(R"(
    uniform texture2D map; uniform samplerShadow how; in float depth; out vec4 color;
    void main() { color = vec4(depth, texture(sampler2DShadow(map, how), vec3(0.75)), 0, 0); })")});
  Frame frame = gpu().frame();
  Image map = frame.image("map", {Format::d32_float});
  frame.clear("clear", map, clear_depth(0.25F));
  Image target = frame.image("target", {Format::rgba32_float});
  frame.raster("draw", {.color = {{target, clear()}}}, {{"map", map}, {"how", sampler::shadow}}, [&](Draw& draw) {
    draw.pipeline(pipeline);
    draw.draw(3);
  });
  EXPECT_TRUE(near(run<float>(frame, target), {0.25F, 1, 0, 0}));
}

TEST_F(Meanings, AMissingBitIsMinusOne) {
  EXPECT_THAT(results("return int(float(findLSB(u)) + 10 * float(findMSB(u)));", 4), ElementsAre(-11, 0, 11, 10));
  EXPECT_THAT(results("return ((bitCount(uvec2(u, 0)) - 1) >> 4).x + max(findMSB(u), 0);", 3), ElementsAre(-1, 0, 1));
}

TEST_F(Meanings, TheModulusOfALargeNumberIsExact) {
  EXPECT_THAT(results("return (2000000001 + int(u)) % 7;", 3), ElementsAre(6, 0, 1));
  EXPECT_THAT(results("return (ivec2(0, 2000000001 + int(u)) % ivec2(3, 1000)).y;", 2), ElementsAre(1, 2));
}

TEST_F(Meanings, ANumberWithoutASignIsNegated) {
  EXPECT_THAT(results("return int((u + 4) & -(u + 4)) * -int(u);", 3), ElementsAre(0, -1, -4));
}

TEST_F(Meanings, ANanDiffersFromEveryNumber) {
  EXPECT_THAT(results("return uintBitsToFloat(u * 0x3FE00000) != 1.75 ? 1 : 0;", 3), ElementsAre(1, 0, 1));
}

TEST_F(Meanings, HlslsRemainderHasTheSignOfTheDividend) {
  EXPECT_THAT(from_hlsl("int i = int(u) * 7 - 7; return i % 3 * 10 + (i % int2(2, -4)).y;", 3),
              ElementsAre(-13, 0, 13));
  EXPECT_THAT(from_hlsl("float x = u * 11.0 - 5.5; return fmod(x, 2) * 100 + x % -4 * 2;", 2), ElementsAre(-153, 153));
}

TEST_F(Meanings, HlslsFunctionsTakeItsOwnTypes) {
  EXPECT_THAT(from_hlsl("return mad(int(u) - 1, 5, 2) + mad(u.xx, uint2(1, 10), u.xx).y;", 2), ElementsAre(-3, 13));
  EXPECT_THAT(from_hlsl("return round(ldexp(100.0, u * 0.5));", 3), ElementsAre(100, 141, 200));
  EXPECT_THAT(from_hlsl(R"(bool2 a = (u & uint2(1, 2)) != 0, both = a && a.yx, any = a || bool2(false, a.x);
                           return both.x * 10 + any.y;)",
                        4),
              ElementsAre(0, 1, 1, 11));
}

TEST_F(Meanings, HlslsStagesMeetByTheirSemantics) {
  const Shader vertex = Shader::hlsl(R"(
    struct Varyings { float4 place : SV_Position; float uv[2] : TEXCOORD; float fog : FOG; float tint : COLOR1; };
    Varyings main(uint n : SV_VertexID) {
      Varyings given = {float4(n == 1 ? 3 : -1, n == 2 ? 3 : -1, 0, 1), {1, 2}, 3, 4};
      return given;
    })");
  const Shader fragment = Shader::hlsl(R"(
    float4 main(float c : Color1, float v : TEXCOORD1, float u : TEXCOORD0) : SV_Target { return float4(u, v, c, 0); })");
  EXPECT_TRUE(near(drawn(vertex, fragment), {1, 2, 4, 0}));
  const Shader stranger = Shader::hlsl("float4 main(float c : COLOR) : SV_Target { return c; }");
  EXPECT_TRUE(fails_with(gpu().pipeline({.vertex = vertex, .fragment = stranger}).status(),
                         ErrorCode::pipeline_mismatch, {"'c' as COLOR0", "'COLOR1'"}));
}

TEST_F(Meanings, VaryingsOfAnyShapeKeepToTheirLocations) {
  const Shader vertex = glsl(R"(
    struct Unread { vec3 a; ivec2 b; };
    layout(location = 0) out Unread unread; layout(location = 2) out mat2x4 m;
    layout(location = 4) out Block { float list[2]; };
    void main() {
      gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
      unread = Unread(vec3(0), ivec2(0)); m = mat2x4(1, 2, 3, 4, 5, 6, 7, 8); list = float[](9, 10);
    })");
  const Shader fragment = glsl(R"(
    layout(location = 2) in mat2x4 m; layout(location = 4) in Block { float list[2]; };
    out vec4 color;
    void main() { color = vec4(m[0].w, m[1].xz, list[1]); })");
  EXPECT_TRUE(near(drawn(vertex, fragment), {4, 5, 7, 10}));
}

TEST_F(Meanings, AVaryingStaysFlatBesideOneThatIsNotRead) {
  const Shader vertex = glsl(R"(
    out Block { flat float unread; flat vec2 first; };
    void main() {
      gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
      unread = 1; first = gl_Position.xy;
    })");
  const Shader fragment =
      glsl("in Block { flat float unread; flat vec2 first; }; out vec4 color; void main() { color = first.xyxy; }");
  EXPECT_THAT(drawn(vertex, fragment), testing::Each(-1));
}

}  // namespace
}  // namespace weft::test
