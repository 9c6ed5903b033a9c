// What Direct3D 12 computes from GLSL, beside what Vulkan does. There is a case for each thing that is rewritten on the
// way, and for the built-in functions.

#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "support/gpu_test.hpp"

namespace weft::test {
namespace {

using Floats = std::vector<float>;
/// Declares passes, and gives the readback of their floats.
using Scene = std::function<Readback(Gpu&, Frame&)>;

constexpr std::uint32_t threads_count = 8;

Floats counting(std::size_t count) {
  Floats numbers(count);
  std::iota(numbers.begin(), numbers.end(), 1.0F);
  return numbers;
}

class Constructs : public GpuTest {
 protected:
  [[nodiscard]] GpuOptions options() const override { return {.backend = "d3d12"}; }

  void expect_alike(const Scene& scene) {
    Result<Gpu> vulkan = Gpu::create({.backend = "vulkan"});
    ASSERT_OK(vulkan);
    const Floats expected = run(*vulkan, scene);
    const Floats actual = run(gpu(), scene);
    ASSERT_EQ(actual.size(), expected.size());
    EXPECT_THAT(expected, testing::Contains(testing::Ne(0)));
    for (std::size_t i = 0; i < actual.size(); ++i) {
      EXPECT_NEAR(actual[i], expected[i], 2e-3F * std::max(1.0F, std::abs(expected[i]))) << label(i);
    }
  }

  /// Has eight threads each evaluate expressions, in which `u`, `i` and the vectors `v` and `w` vary by thread.
  void expect_alike(const std::string& declarations, const std::vector<std::string>& expressions,
                    const std::function<std::vector<Binding>(Gpu&, Frame&)>& bind = {}) {
    std::string code = R"(
      #extension GL_EXT_nonuniform_qualifier : require
      #extension GL_EXT_samplerless_texture_functions : require
      #extension GL_EXT_scalar_block_layout : require
      layout(local_size_x = 8) in;
      layout(set = 3) buffer Result { vec4 result[]; };
      uint u; int i; vec4 v, w;
      )" + declarations +
                       R"(
      void main() {
        u = gl_LocalInvocationIndex; i = int(u) * 3 - 10;
        v = vec4(0.13, -0.27, 0.41, 0.6) * (float(u) - 2.7); w = vec4(1.3, 0.45, 2.2, 0.8) + 0.37 * float(u);
      )";
    for (std::size_t k = 0; k < expressions.size(); ++k) {
      code += "result[" + std::to_string(k * threads_count) + " + u] = vec4(" + expressions[k] + ");\n";
    }
    expressions_ = expressions;
    expect_alike([&](Gpu& device, Frame& frame) {
      Buffer result = frame.buffer("result", expressions.size() * threads_count * 16);
      std::vector<Binding> bindings = bind ? bind(device, frame) : std::vector<Binding>();
      bindings.emplace_back(Slot("Result"), overwrite(result));
      frame.dispatch("evaluate", device.kernel({Shader::glsl(code + "}")}), bindings, groups(1));
      return frame.readback("result", result);
    });
  }

  /// Draws a triangle over a small target of floats.
  void expect_drawn_alike(const std::string& vertex, const std::string& fragment) {
    const std::string corner = R"(
      vec2 corner() {
        vec2 at = vec2(gl_VertexIndex & 2, (gl_VertexIndex & 1) * 2);
        gl_Position = vec4(at * 2 - 1, 0.25, 1) * (1 + at.x);
        return at;
      })";
    expect_alike([&](Gpu& device, Frame& frame) {
      const Pipeline pipeline =
          device.pipeline({.vertex = Shader::glsl(corner + vertex),
                           .fragment = Shader::glsl("layout(location = 0) out vec4 color;\n" + fragment)});
      Image target = frame.image("target", {Format::rgba32_float, {2, 2}});
      frame.raster("draw", {.color = {{target, clear()}}}, {}, [pipeline](Draw& draw) {
        draw.pipeline(pipeline);
        draw.draw(3);
      });
      return frame.readback("result", target);
    });
  }

 private:
  static Floats run(Gpu& device, const Scene& scene) {
    Frame frame = device.frame();
    const Readback ticket = scene(device, frame);
    EXPECT_OK(frame.submit());
    return values<float>(ticket);
  }

  [[nodiscard]] std::string label(std::size_t number) const {
    return expressions_.empty()
               ? std::to_string(number)
               : expressions_[number / 4 / threads_count] + ", thread " + std::to_string(number / 4 % threads_count);
  }

  std::vector<std::string> expressions_;
};

Buffer filled(Frame& frame, Bytes contents) {
  Buffer buffer = frame.buffer("filled", contents.size());
  frame.upload("fill", buffer, contents);
  return buffer;
}

Texture ramp(Gpu& gpu, float scale) {
  Floats texels = counting(4 * 4 * 4);
  std::ranges::transform(texels, texels.begin(), [scale](float x) { return x * scale; });
  return gpu.texture("ramp", {Format::rgba32_float, {4, 4}}, texels);
}

TEST_F(Constructs, FunctionsOfFloats) {
  expect_alike("vec4 parts(vec2 x) { ivec2 exponent; return vec4(frexp(x, exponent), exponent); }",
               {"parts(7 * v.xy)",
                "sin(v) + cos(w) + tan(v / 4)",
                "asin(v / 3) + acos(v / 3)",
                "atan(v)",
                "atan(v, v.yzwx)",
                "sinh(v) + cosh(v) + tanh(v)",
                "pow(w, v) + exp(v) + exp2(v)",
                "log(w) + log2(w) + sqrt(w) + inversesqrt(w)",
                "radians(v) + degrees(v)",
                "abs(v) * sign(v)",
                "sign(v) / (sign(w) + sign(w.x))",
                "sign(v.x) / (sign(w.x) + sign(w.y)), 0, 0, 0",
                "floor(v)",
                "ceil(v) + 10 * trunc(v) + 100 * roundEven(v)",
                "fract(v)",
                "mod(v, w)",
                "clamp(v, vec4(-0.3), w)",
                "mix(v, w, 0.3)",
                "mix(v, w, lessThan(v, vec4(0)))",
                "step(0.1, v) + smoothstep(-1.0, 1.0, v)",
                "fma(v, w, v)",
                "ldexp(v, ivec4(i))",
                "length(v), distance(v, w), dot(v, w), length(v.x)",
                "cross(v.xyz, w.xyz), normalize(v.x)",
                "normalize(v)",
                "reflect(v, normalize(w))",
                "refract(normalize(v), normalize(w), 0.7)",
                "faceforward(v, w, v.wzyx)",
                "isnan(uintBitsToFloat(0x7F7FFFFDu + u)), isinf(uintBitsToFloat(0x7F7FFFFDu + u)), 0, 0",
                "any(lessThan(v, vec4(-1))), all(lessThan(v, w)), 0, 0"});
}

TEST_F(Constructs, FunctionsOfIntegers) {
  expect_alike(
      "vec4 bytes(uint x) { return unpackUnorm4x8(x) * 255; }",
      {"i / 4, u / 3, u % 3, abs(i) % 4", "i >> 1, i << 2, u >> 1, ~i",
       "sign(i), min(i, 2), max(u, 3), clamp(i, -4, 4)", "bitCount(i), findLSB(u), findMSB(u), findMSB(i)",
       "findLSB(i), findMSB(i + 9), int(v.w), uint(w.x)",
       "bitfieldExtract(i, 1, 3), bitfieldExtract(u, 1, 2), bitfieldInsert(u, 5u, 2, 3), 0",
       "bytes(bitfieldReverse(u * 77777))",
       "bitfieldReverse(ivec2(i, -i)) >> 28, bitfieldReverse(i) >> 28, bitCount(i) - 40", "bytes(u * 2654435761u)",
       "bytes(packUnorm4x8(v))", "unpackSnorm4x8(packSnorm4x8(v))",
       "unpackHalf2x16(packHalf2x16(v.xy)), unpackUnorm2x16(packUnorm2x16(v.zw))",
       "unpackSnorm2x16(packSnorm2x16(v.xy)), i < 0 != u > 5, i < 0 ? u : 9", "bytes(floatBitsToUint(float(i)))"});
}

TEST_F(Constructs, ConversionsOfOneValueToSeveralTypes) {
  expect_alike(
      "vec4 whole(vec2 x) { return vec4(uint(x.x), int(x.y), 0, 0); }"
      "vec4 flags(bvec2 b) { return vec4(int(b.x) << 2, float(b.y), float(b.x), uint(b.y) << 1); }",
      {"int(u) - 3, float(u), uint(i) >> 28, float(i)", "whole(w.xy * vec2(9e8, -9))", "flags(lessThan(v.xy, vec2(0)))",
       "floatBitsToUint(v.y) >> 24, floatBitsToInt(v.y), floatBitsToUint(v.x), floatBitsToInt(v.x) < 0"});
}

TEST_F(Constructs, Matrices) {
  expect_alike(
      "mat3 m() { return mat3(v.xyz, w.xyz, w.wzx * w.y); } mat2x4 wide() { return mat2x4(v, w); }",
      {"m() * w.xyz, determinant(m())", "w.xyz * m(), m()[u % 3][u % 2]", "inverse(m())[1], inverse(mat2(w))[0][1]",
       "(m() * transpose(m()))[2], 0", "wide() * v.xy", "w * wide(), outerProduct(v.xy, w.xyz)[2]",
       "matrixCompMult(wide(), wide())[1]", "inverse(mat4(v, w, w * w, 1 / w) + mat4(9))[u % 4]"});
}

TEST_F(Constructs, ControlFlow) {
  expect_alike(R"(
    int loops() { int sum = 0; for (int a = 0; a < 9; ++a) { if (a == u) continue; if (a > u + 3) break; int b = a; do { sum += b; } while (--b > 2); } return sum; }
    int early() { for (int a = 0; a < 9; ++a) { for (int b = 0; b < a; ++b) { if (a * b > i) return a * 10 + b; } } return -1; }
    int cases() { int x = 0; switch (u) { case 0: case 1: x = 5; break; case 2: x = 1; case 3: x += 2; break; case 4: return 40; default: x = 9; } return x; }
    void swap(inout float a, inout float b) { float c = a; a = b; b = c; }
    vec4 swapped() { vec4 x = v; swap(x.x, x.w); return x; }
    struct Pair { float a; vec2 b[2]; };
    vec4 pairs() { Pair p[2] = Pair[](Pair(1, vec2[](v.xy, v.zw)), Pair(2, vec2[](w.xy, w.zw))); p[u & 1].b[u / 4].y = 7; return vec4(p[0].b[1], p[1].b[u & 1]); }
    const float table[] = float[](3, 1, 4, 1, 5, 9, 2, 6);)",
               {"loops(), early(), cases(), table[u]", "swapped()", "pairs()"});
}

TEST_F(Constructs, StoresToComputedPlacesInVectorsAndMatrices) {
  expect_alike(R"(
    vec4 component() { vec4 x = v; x[u % 4] = 9; x[(u + 1) % 4] += 2; return x; }
    vec4 column() { mat2 x = mat2(w); x[u % 2] = v.xy; return vec4(x); }
    vec4 cell() { mat2 x[2] = mat2[](mat2(v), mat2(w)); x[u / 4][u % 2][u / 2 % 2] = 9; return vec4(x[0]) + 100 * vec4(x[1]); })",
               {"component()", "column()", "cell()"});
}

TEST_F(Constructs, NamesThatAreWordsOfHlsl) {
  expect_alike(R"(
    struct pass { float technique; float string; };
    float frac(float lerp, float __register) { float saturate = mix(lerp, __register, 0.5); return fract(saturate); })",
               {"frac(v.x, w.y), pass(1, 2).string, 0, 0"});
}

TEST_F(Constructs, BlocksOfEveryLayout) {
  const Floats numbers = counting(32);
  for (const std::string layout : {"push_constant", "std140", "std430", "scalar", "scalar, row_major"}) {
    SCOPED_TRACE(layout);
    expect_alike(
        "struct Inner { vec2 a; float b; }; layout(" + layout +
            ") uniform Block { vec3 first; float tight[2]; mat2 m; Inner inner; vec4 last; } block;"
            " vec4 all(Inner x) { return vec4(x.a, x.b, 0); }",
        {"block.first, block.tight[u % 2]", "block.m * v.xy, block.m[u % 2]", "all(block.inner)", "block.last"},
        [&](Gpu&, Frame& frame) {
          // Push constants take exactly their size.
          return layout == "push_constant" ? std::vector<Binding>{{"block", Bytes(numbers.data(), 80)}}
                                           : std::vector<Binding>{{"block", filled(frame, numbers)}};
        });
  }
}

TEST_F(Constructs, StorageBuffers) {
  const Floats numbers = counting(96);
  expect_alike(R"(
    struct Item { vec3 a; float b[2]; mat2x3 m; };
    readonly buffer Source { float head; Item items[]; } source;
    coherent buffer Scratch { Item items[]; } scratch;
    buffer Parts { float at[]; } parts[2];
    vec4 copied() { Item x = source.items[0]; x.b[1] = v.x; if (u == 0) scratch.items[1] = x; barrier(); return vec4(scratch.items[1].m[u % 2], scratch.items[1].b[1]); }
    vec4 parted() { parts[1].at[u] = v.x; return vec4(parts[0].at[u], parts[1].at[u], parts[0].at.length(), parts[1].at.length()); })",
               {"source.items.length(), scratch.items.length(), source.head, 0", "copied()", "parted()"},
               [&](Gpu&, Frame& frame) {
                 return std::vector<Binding>{{"source", filled(frame, numbers)},
                                             {"scratch", filled(frame, numbers)},
                                             {"parts[0]", filled(frame, numbers)},
                                             {"parts[1]", filled(frame, Bytes(numbers.data(), 64))}};
               });
}

TEST_F(Constructs, Atomics) {
  const std::array<std::int32_t, 8> first{0, 0, 0, 0, 0, 0xFF, 0, 0};
  expect_alike(R"(
    coherent buffer Counters { int least, most; uint big, sum, bits, mask, flips, once; };
    shared int group_least; shared uint group_sum; shared vec2 cells[8];
    vec4 in_buffer() {
      atomicMin(least, i); atomicMax(most, i); atomicMax(big, uint(i)); atomicAdd(sum, u); atomicOr(bits, 1u << u);
      atomicAnd(mask, ~(1u << u / 2)); atomicXor(flips, u * u); atomicCompSwap(once, 0, 7); atomicCompSwap(once, 1, 9);
      memoryBarrierBuffer(); barrier();
      return vec4(least, most, big >> 20, sum);
    }
    vec4 in_group() {
      if (u == 0) { group_least = 0; group_sum = 0; }
      cells[u] = v.xy; barrier();
      atomicMin(group_least, i); atomicAdd(group_sum, u); barrier();
      return vec4(group_least, group_sum, cells[7 - u]);
    })",
               {"in_buffer()", "bits, mask, flips, once", "in_group()"},
               [&](Gpu&, Frame& frame) { return std::vector<Binding>{{"Counters", filled(frame, first)}}; });
}

TEST_F(Constructs, StorageImages) {
  expect_alike(
      R"(
    uniform writeonly image2D plain; layout(rgba8) uniform writeonly image3D volume; layout(r32ui) uniform uimage2DArray layers;
    layout(r32f) uniform imageCube cube;
    float through(writeonly image2D image) { imageStore(image, ivec2(u, 1), v); return imageSize(image).x; }
    float face() { imageStore(cube, ivec3(u, 0, u % 6), w); return imageLoad(cube, ivec3(u, 0, u % 6)).x; }
    uint counted() { imageStore(layers, ivec3(u, 0, 2), uvec4(u)); imageStore(volume, ivec3(u), v); return imageAtomicAdd(layers, ivec3(u, 0, 2), 5); })",
      {"imageSize(plain), imageSize(cube)", "imageSize(volume), gl_NumWorkGroups.z", "imageSize(layers), 0",
       "through(plain), face(), counted(), 0"},
      [](Gpu&, Frame& frame) {
        return std::vector<Binding>{
            {"plain", overwrite(frame.image("plain", {Format::r32_float, {9, 3}}))},
            {"volume",
             overwrite(frame.image("volume",
                                   {.format = Format::rgba8_unorm, .size = {10, 11, 12}, .kind = ImageKind::volume}))},
            {"layers", overwrite(frame.image("layers", {.format = Format::r32_uint, .size = {13, 2}, .layers = 3}))},
            {"cube",
             overwrite(frame.image(
                 "cube", {.format = Format::r32_float, .size = {8, 8}, .layers = 6, .kind = ImageKind::cube}))}};
      });
}

TEST_F(Constructs, TexturesArraysOfThemAndTables) {
  std::vector<TextureTable> tables;
  std::vector<Texture> textures;
  expect_alike(R"(
    uniform sampler how; uniform texture2D maps[2]; layout(set = 1, binding = 0) uniform texture2D table[];
    const ivec2 offsets[] = {ivec2(0), ivec2(1, 0), ivec2(0, 1), ivec2(-1)};
    vec4 corner(int map) { return texelFetch(maps[map], ivec2(0), 0); })",
               {"corner(0) + 100 * corner(1)", "textureLod(sampler2D(maps[1], how), fract(w.xy), 0)",
                "textureLodOffset(sampler2D(maps[0], how), vec2(0.375), 0, ivec2(1, -1))",
                "textureGather(sampler2D(maps[0], how), vec2(0.5), 2)",
                "textureGatherOffsets(sampler2D(maps[0], how), vec2(0.5), offsets)",
                "textureSize(maps[0], 0), textureQueryLevels(maps[0]), 0",
                "texelFetch(table[nonuniformEXT(u % 3)], ivec2(1), 0)"},
               [&](Gpu& device, Frame&) {
                 TextureTable& table = tables.emplace_back(device.texture_table());
                 for (const float scale : {1.0F, 3.0F, 7.0F}) {
                   EXPECT_OK(table.add(textures.emplace_back(ramp(device, scale))));
                 }
                 return std::vector<Binding>{{"how", Sampler{.filter = Filter::nearest}},
                                             {"maps[0]", textures.back()},
                                             {"maps[1]", textures[textures.size() - 2]},
                                             {"table", table}};
               });
}

TEST_F(Constructs, AComparisonIsOneNumber) {
  expect_alike(R"(
    uniform sampler2DShadow map;
    #define AT(scale) fract(w.xy) * scale, (0.1 + 0.1 * u) * scale)",
               {"length(texture(map, vec3(AT(1)))), textureProjLod(map, vec4(AT(3), 3), 0), textureGrad(map, "
                "vec3(AT(1)), v.xy, v.zw), 1"},
               [](Gpu&, Frame& frame) {
                 Image map = frame.image("map", {Format::d32_float});
                 frame.clear("clear", map, clear_depth(0.45F));
                 return std::vector<Binding>{{"map", map}, {"map", sampler::shadow}};
               });
}

TEST_F(Constructs, AComparisonAtAnOffsetIsRefused) {
  const Pipeline pipeline = gpu().pipeline({.fragment = Shader::glsl(R"(
    uniform sampler2DShadow map; out float lit;
    void main() { lit = textureOffset(map, vec3(0.5), ivec2(0, 1)); })")});
  EXPECT_TRUE(fails_with(pipeline.status(), ErrorCode::unsupported, {"offset", "coordinates"}));
  take_messages();
}

TEST_F(Constructs, AFragmentShaderReadsSomeVaryingsInItsOwnWay) {
  expect_drawn_alike(R"(
    layout(location = 0) out vec3 skipped; layout(location = 1) out vec2 smoothly; layout(location = 2) out vec2 straight;
    layout(location = 3) out int whole; layout(location = 4) out uint unread; layout(location = 6) out float held;
    void main() { smoothly = straight = corner(); skipped = vec3(9); whole = -3; unread = 4; held = 5 + smoothly.x; })",
                     R"(
    layout(location = 6) flat in float held; layout(location = 3) flat in int whole;
    layout(location = 2) noperspective in vec2 straight; layout(location = 1) in vec2 smoothly;
    void main() { color = vec4(smoothly.x + 10 * straight.x, held + 10 * whole, gl_FragCoord.w + gl_FragCoord.x, float(gl_FrontFacing) + dFdy(straight.y)); })");
}

TEST_F(Constructs, VaryingsThatAreBlocksArraysMatricesOrComponents) {
  expect_drawn_alike(R"(
    layout(location = 0) out Block { vec2 a; float b[2]; } block; layout(location = 3) out mat2 m;
    layout(location = 5, component = 0) out float low; layout(location = 5, component = 2) out vec2 high;
    void main() { block.a = corner(); block.b = float[](3, 4); m = mat2(5, 6, 7, 8); low = 9; high = vec2(10, 11); })",
                     R"(
    layout(location = 0) in Block { vec2 a; float b[2]; } block; layout(location = 3) in mat2 m;
    layout(location = 5, component = 0) in float low; layout(location = 5, component = 2) in vec2 high;
    void main() { color = vec4(block.a.y + block.b[1], m[0][1], m[1][0], low + 10 * high.y); })");
}

TEST_F(Constructs, Coverage) {
  expect_drawn_alike("void main() { corner(); }",
                     "void main() { if (gl_FragCoord.x < 1) discard; color = vec4(gl_SampleMaskIn[0] + 1); }");
}

}  // namespace
}  // namespace weft::test
