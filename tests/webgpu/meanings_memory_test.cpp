// Buffers, push constants, storage images and shared memory.

#include "meanings.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;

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

TEST_F(Meanings, AWholeArrayIsLoadedFromPushConstants) {
  const Kernel code = kernel(R"(
    layout(push_constant) uniform Given { mat2 given[2]; }; buffer Out { vec2 picked; };
    void main() { mat2 all[2] = given; picked = all[id.x + 1][1]; })");
  Frame frame = gpu().frame();
  Buffer result = frame.buffer("result", 8);
  const Floats given = counting<float>(8);
  frame.dispatch("pick", code, {{"Given", Bytes(given)}, {"Out", overwrite(result)}}, groups(1));
  EXPECT_THAT(run<float>(frame, result), ElementsAre(6, 7));
}

TEST_F(Meanings, Std140PadsColumnsOfTwoNumbers) {
  const Kernel arrays = kernel(R"(
    uniform In { mat3x2 m[2]; layout(row_major) mat2x3 r[1]; }; buffer Out { vec4 at[]; };
    void main() {
      mat3x2 all[2] = m;
      at[0] = vec4(all[1][2], m[id.x + 1][1]); at[1] = vec4(r[0][id.x + 1], m[0][2][1]); at[2].xyz = r[0] * vec2(1, 2);
    })");
  EXPECT_THAT(written(arrays, 12), ElementsAre(20, 21, 16, 17, 25, 29, 33, 9, 74, 86, 98, 0));
  const Kernel alone =
      hlsl("cbuffer In { float2x2 m; }; RWStructuredBuffer<float4> Out;", "Out[0] = float4(m[0], m[1]);");
  EXPECT_THAT(written(alone, 4), ElementsAre(0, 4, 1, 5));
  const Kernel stores = kernel(R"(
    readonly buffer In { mat2 given[2]; }; layout(std140) buffer Out { mat2 m[2]; };
    void main() { m[0] = given[1]; m[1][id.x] = vec2(8, 9); m[1][1][0] = 3; })");
  EXPECT_THAT(written(stores, 16), ElementsAre(4, 5, 0, 0, 6, 7, 0, 0, 8, 9, 0, 0, 3, 0, 0, 0));
}

TEST_F(Meanings, AMemberAfterAStructStartsARow) {
  const Kernel code = kernel(R"(
    struct Inner { vec2 a; }; struct Outer { Inner inner; float after; };
    uniform In { Outer outer; }; buffer Out { vec3 got; };
    void main() { got = vec3(outer.inner.a, outer.after); })");
  EXPECT_THAT(written(code, 4), ElementsAre(0, 1, 4, 0));
}

TEST_F(Meanings, ATightLayoutIsReadOrItsMemberIsNamed) {
  const Kernel matrices = kernel(R"(
    #extension GL_EXT_scalar_block_layout : require
    layout(scalar) readonly buffer In { mat4x3 bones[2]; }; buffer Out { vec3 picked; };
    void main() { picked = bones[1][1]; })");
  const Kernel vector =
      hlsl("cbuffer In { float time; float3 eye; }; RWStructuredBuffer<float3> Out;", "Out[0] = eye;");
  if (gpu().info().backend == "webgpu") {
    EXPECT_TRUE(fails_with(matrices.status(), ErrorCode::unsupported, {"'bones'", "16 bytes"}));
    EXPECT_TRUE(fails_with(vector.status(), ErrorCode::unsupported, {"'eye'", "16 bytes, not at 4"}));
    return;
  }
  EXPECT_THAT(written(matrices, 3), ElementsAre(15, 16, 17));
  EXPECT_THAT(written(vector, 4), ElementsAre(1, 2, 3, 0));
}

TEST_F(Meanings, ANegatedFloatKeepsItsBits) {
  const Kernel code = kernel(R"(
    readonly buffer In { vec4 given[]; }; buffer Out { vec4 at[]; }; shared float kept;
    void main() {
      vec4 v = given[id.x + 1];
      kept = -v.w;
      barrier();
      at[0] = -v.wzyx; at[1] = vec4(kept, -abs(v.y - 8), floatBitsToUint(-v.y) >> 20, 0.0 - v.z);
    })");
  EXPECT_THAT(written(code, 8), ElementsAre(-7, -6, -5, -4, -7, -3, 0xC0A, -6));
}

TEST_F(Meanings, SharedArraysNest) {
  const Kernel code = kernel(R"(
    struct Cell { float first; float list[2]; mat2 m; bool set; };
    readonly buffer In { float given[]; }; buffer Out { vec4 at[]; };
    shared float tile[3][4]; shared vec2 pairs[2][2]; shared Cell cells[2];
    void main() {
      uint one = id.x + 1;
      for (uint i = 0; i < 12; ++i) tile[i / 4][i % 4] = given[i];
      pairs = vec2[][](vec2[](vec2(1, 2), vec2(3, 4)), vec2[](vec2(5, 6), vec2(7, 8)));
      pairs[one][0][one] = 9;
      cells[0] = Cell(10, float[](11, 12), mat2(13, 14, 15, 16), true);
      cells[one] = cells[0];
      cells[one].list[one] = 17;
      barrier();
      float row[4] = tile[2];
      at[0] = vec4(tile[one][2], row[one], pairs[1][id.x]);
      at[1] = vec4(cells[1].list[0], cells[1].list[one], cells[one].m[1][0], cells[1].set);
    })");
  EXPECT_THAT(written(code, 8), ElementsAre(6, 9, 5, 9, 11, 17, 15, 1));
}

TEST_F(Meanings, AnAtomicFindsItsPlaceInASharedStruct) {
  const Kernel code = kernel(R"(
    struct Bin { int sum; uint most[2]; }; shared Bin bins[2];
    readonly buffer In { float unused; }; buffer Out { vec4 got; };
    void main() {
      uint one = id.x + 1;
      bins[one].sum = -3; bins[one].most[0] = 4; bins[one].most[1] = 5;
      atomicAdd(bins[1].sum, -10); atomicMax(bins[one].most[1], 7u);
      got = vec4(bins[1].sum, bins[1].most[0], bins[1].most[one], 0);
    })");
  EXPECT_THAT(written(code, 4), ElementsAre(-13, 4, 7, 0));
}

TEST_F(Meanings, AByteAddressBuffersAtomicsTakePlainNumbers) {
  const Kernel code = hlsl("RWByteAddressBuffer In; RWStructuredBuffer<float> Out;",
                           R"(uint old; In.InterlockedExchange(4, 5, old); Out[0] = asfloat(old);
                              In.InterlockedAdd(4, 2, old); Out[1] = old; Out[2] = In.Load(4);)");
  EXPECT_THAT(written(code, 3), ElementsAre(1, 5, 7));
}

TEST_F(Meanings, AStorageImageFillsTheChannelsThatItLacks) {
  const Kernel code = kernel(R"(
    layout(r32f) uniform readonly image2D one; layout(rg32ui) uniform readonly uimage2D two; buffer Out { vec4 at[]; };
    void main() { at[0] = imageLoad(one, ivec2(0)); at[1] = imageLoad(two, ivec2(0)); })");
  Frame frame = gpu().frame();
  const Image one = filled(frame, "one", {Format::r32_float}, Floats{5});
  const Image two = filled(frame, "two", {Format::rg32_uint}, Words{6, 7});
  Buffer result = frame.buffer("result", 32);
  frame.dispatch("load", code, {{"one", one}, {"two", two}, {"Out", overwrite(result)}}, groups(1));
  EXPECT_THAT(run<float>(frame, result), ElementsAre(5, 0, 0, 1, 6, 7, 0, 1));
}

}  // namespace
}  // namespace weft::test
