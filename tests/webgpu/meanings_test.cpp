// What wgpu's reader of SPIR-V, or SPIRV-Cross, would misread. These run on Vulkan too, which shows that the expected
// values are right.

#include "conformance/conformance.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;

class Meanings : public Conformance {
 protected:
  /// What `body` returns for each `u` below `count`.
  std::vector<int> results(const std::string& body, std::uint32_t count) {
    return evaluate(
        kernel("buffer Out { int at[]; }; int f(uint u) {" + body + "} void main() { at[id.x] = f(id.x); }"), count);
  }

  /// The same for HLSL, which is optimised: its values come through phis, and each `return` becomes a break.
  std::vector<int> from_hlsl(const std::string& body, std::uint32_t count) {
    return evaluate(hlsl("RWStructuredBuffer<int> Out; int f(uint u) {" + body + "}", "Out[id.x] = f(id.x);"), count);
  }

  std::vector<int> in_both(const std::string& body, std::uint32_t count) {
    std::vector<int> plain = results(body, count);
    EXPECT_EQ(from_hlsl(body, count), plain);
    return plain;
  }

  Kernel hlsl(const std::string& declarations, const std::string& body) {
    return gpu().kernel(
        Shader::hlsl(declarations + "[numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {" + body + "}"));
  }

  /// What one thread leaves in the buffer `Out`, if the buffer `In` holds 0, 1, 2...
  Floats written(const Kernel& code, std::size_t count) {
    Frame frame = gpu().frame();
    Buffer result = filled(frame, "result", Floats(count));
    frame.dispatch("write", code, {{"In", filled(frame, "source", counting<float>(64))}, {"Out", result}}, groups(1));
    return run<float>(frame, result);
  }

  /// An expression for each `u`. Each of the 48 texels of `map` holds its number.
  std::vector<int> sampled(const std::string& type, const ImageDesc& desc, const std::string& value,
                           std::uint32_t count) {
    const Kernel code = kernel("buffer Out { int at[]; }; uniform " + type +
                               " map; void main() { uint u = id.x; at[u] = int(" + value + ".x); }");
    Frame frame = gpu().frame();
    const Image map = filled(frame, "map", desc, counting<float>(48));
    Buffer result = frame.buffer("result", std::uint64_t{4} * count);
    frame.dispatch("sample", code, {{"map", map}, {"map", sampler::nearest}, {"Out", overwrite(result)}},
                   groups(count));
    return run<int>(frame, result);
  }

 private:
  std::vector<int> evaluate(const Kernel& code, std::uint32_t count) {
    Frame frame = gpu().frame();
    Buffer result = frame.buffer("result", std::uint64_t{4} * count);
    frame.dispatch("evaluate", code, {{"Out", overwrite(result)}}, groups(count));
    return run<int>(frame, result);
  }
};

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

TEST_F(Meanings, AnOperationAndNotItsOperandHasTheSign) {
  const Kernel load =
      hlsl("ByteAddressBuffer In; RWStructuredBuffer<float4> Out;", "Out[0] = asfloat(In.Load4(id.x + 8));");
  EXPECT_THAT(written(load, 4), ElementsAre(2, 3, 4, 5));
}

// HLSL's matrices are row-major to SPIR-V unless they say otherwise.
TEST_F(Meanings, ARowMajorMatrixIsLoadedWithItsStruct) {
  const Kernel code = hlsl(R"(struct Item { float4x4 square; float3x4 wide[2]; float4 last; };
                              StructuredBuffer<Item> In; RWStructuredBuffer<float4> Out;)",
                           R"(Item item = In[id.x];
                              Out[0] = item.square[1]; Out[1] = item.wide[1][2]; Out[2] = item.last;)");
  EXPECT_THAT(written(code, 12), ElementsAre(1, 5, 9, 13, 34, 38, 42, 46, 48, 49, 50, 51));
}

TEST_F(Meanings, ARowMajorMatrixIsLoadedInAnyParts) {
  const Kernel code = kernel(R"(
    layout(row_major) uniform In { mat4x3 m[2]; float last; }; buffer Out { vec4 at[]; };
    void main() {
      mat4x3 all[2] = m;
      at[0] = vec4(all[id.x + 1][3], last); at[1] = vec4(m[1][id.x + 2], m[0][id.x + 3][1]); at[2].xyz = m[0] * vec4(1);
    })");
  EXPECT_THAT(written(code, 12), ElementsAre(15, 19, 23, 24, 14, 18, 22, 7, 6, 22, 38, 0));
}

TEST_F(Meanings, ARowMajorMatrixIsStoredInAnyParts) {
  const Kernel code = kernel(R"(
    struct Item { mat2 m; }; readonly buffer In { mat2 given[2]; };
    layout(row_major) buffer Out { mat2 whole, parts, both[2]; Item item; };
    void main() {
      whole = given[0]; parts[id.x + 1] = vec2(7, 8); parts[0][1] = 9; both = given; item = Item(given[1]);
    })");
  EXPECT_THAT(written(code, 20), ElementsAre(0, 2, 1, 3, 0, 7, 9, 8, 0, 2, 1, 3, 4, 6, 5, 7, 4, 6, 5, 7));
}

TEST_F(Meanings, AWholeArrayIsLoadedFromABuffer) {
  const Kernel code = kernel(R"(
    readonly buffer In { vec2 given[2][3]; }; buffer Out { vec2 picked; };
    void main() { vec2 all[2][3] = given; picked = all[id.x + 1][id.x + 1]; })");
  EXPECT_THAT(written(code, 2), ElementsAre(8, 9));
}

constexpr ImageDesc three_layers{.format = Format::r32_float, .size = {4, 4}, .layers = 3};

TEST_F(Meanings, AFetchHasItsOffset) {
  EXPECT_THAT(
      sampled("sampler2D", {Format::r32_float, {8, 6}}, "texelFetchOffset(map, ivec2(u, 2), 0, ivec2(1, -1))", 2),
      ElementsAre(9, 10));
  EXPECT_THAT(sampled("sampler2DArray", three_layers, "texelFetchOffset(map, ivec3(1, 1, u), 0, ivec2(-1, 2))", 2),
              ElementsAre(12, 28));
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

}  // namespace
}  // namespace weft::test
