// From stages to a program, and from its names to a slot table.

#include <fmt/core.h>

#include <spirv-tools/libspirv.hpp>

#include "pipeline/slot_table.hpp"
#include "shader/compile.hpp"
#include "shader/edits.hpp"

namespace weft::test {
namespace {

using detail::SlotTable;
using shader::SlotKind;
using shader::Stages;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::UnorderedElementsAre;

Result<shader::Program> kernel(const std::string& text, shader::CompilerOptions options = {}) {
  return compile({.compute = Shader::glsl(text)}, std::move(options));
}

Result<shader::Program> graphics(const std::string& vertex, const std::string& fragment) {
  return compile({.vertex = Shader::glsl(vertex), .fragment = Shader::glsl(fragment)});
}

std::string listing(const shader::Module& module) {
  std::string text;
  spvtools::SpirvTools(SPV_ENV_VULKAN_1_3).Disassemble(module.spirv, &text, SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES);
  return text;
}

TEST(Reflect, EachKindOfSlot) {
  const auto program = kernel(R"(
    #extension GL_EXT_samplerless_texture_functions : require
    uniform textureCubeArray sky;
    uniform texture2DArray shadows;
    uniform utexture3D ids;
    uniform texture2DMS samples;
    uniform sampler2D both;
    uniform sampler linear;
    uniform samplerShadow compare;
    layout(rg16f) uniform image2D target;
    float shade(texture2DArray map, samplerShadow how) { return texture(sampler2DArrayShadow(map, how), vec4(0)); }
    void main() {
      imageStore(target, ivec2(0), texture(samplerCubeArray(sky, linear), vec4(0)) * shade(shadows, compare) +
                 texelFetch(ids, ivec3(0), 0) + texelFetch(samples, ivec2(0), 1) + texture(both, vec2(0)));
    })");
  ASSERT_OK(program);
  const auto facts = [&](const char* name) {
    const shader::Slot found = slot(*program, name);
    return std::tuple(found.kind, found.view, found.filtered, found.comparison);
  };
  using shader::ViewKind;
  EXPECT_THAT(facts("sky"), FieldsAre(SlotKind::sampled_image, ViewKind::cube_array, true, false));
  EXPECT_THAT(facts("shadows"), FieldsAre(SlotKind::sampled_image, ViewKind::flat_array, true, true));
  EXPECT_THAT(facts("ids"), FieldsAre(SlotKind::sampled_image, ViewKind::volume, false, false));
  EXPECT_THAT(facts("both"), FieldsAre(SlotKind::combined, ViewKind::flat, true, false));
  EXPECT_THAT(facts("linear"), FieldsAre(SlotKind::sampler, testing::_, true, false));
  EXPECT_THAT(facts("compare"), FieldsAre(SlotKind::sampler, testing::_, true, true));
  EXPECT_THAT(facts("target"), FieldsAre(SlotKind::storage_image, ViewKind::flat, false, false));
  EXPECT_EQ(slot(*program, "ids").scalar, Scalar::unsigned_integer);
  EXPECT_TRUE(slot(*program, "samples").multisampled);
  EXPECT_EQ(slot(*program, "target").storage_format, Format::rg16_float);
}

TEST(Reflect, ReadsAndWritesAreWhatTheCodeDoes) {
  for (const std::uint32_t target : {10U, 13U}) {
    const auto program = kernel(R"(
      buffer A { uint read[]; }; buffer B { uint written[]; }; buffer C { uint both[]; }; buffer D { uint atomic; };
      buffer E { uint measured[]; };
      layout(r32ui) uniform uimage2D loaded;
      layout(r32ui) uniform uimage2D stored[2];
      layout(r32ui) uniform uimage2D counted;
      void main() {
        written[0] = read[0] + atomicAdd(atomic, 1) + measured.length() + imageAtomicAdd(counted, ivec2(0), 1);
        both[0] += 1;
        imageStore(stored[1], imageSize(stored[0]), imageLoad(loaded, ivec2(0)));
      })",
                                {.target = target});
    ASSERT_OK(program);
    std::vector<std::string> found;
    for (const shader::Slot& slot : program->slots) {
      found.push_back(slot.names[0] + " " + (slot.reads ? "r" : "") + (slot.writes ? "w" : ""));
    }
    EXPECT_THAT(found, UnorderedElementsAre("A r", "B w", "C rw", "D rw", "E r", "loaded r", "stored w", "counted rw"));
  }
}

TEST(Reflect, WhatCannotBeBoundIsRefused) {
  EXPECT_TRUE(
      fails_with(kernel("layout(r32f) uniform imageBuffer texels; void main() { imageStore(texels, 0, vec4(0)); }"),
                 ErrorCode::unsupported, {"'texels'"}));
  EXPECT_TRUE(fails_with(kernel("#extension GL_EXT_nonuniform_qualifier : require\n"
                                "buffer B { uint x; } many[]; void main() { many[gl_GlobalInvocationID.x].x = 1; }"),
                         ErrorCode::unsupported, {"'many'", "size"}));
  // A table holds no textures of integers.
  EXPECT_TRUE(fails_with(kernel("#extension GL_EXT_nonuniform_qualifier : require\n"
                                "#extension GL_EXT_samplerless_texture_functions : require\n"
                                "uniform utexture2D ids[]; buffer B { uint x; };"
                                "void main() { x = texelFetch(ids[x], ivec2(0), 0).x; }"),
                         ErrorCode::unsupported, {"'ids'", "size"}));
}

TEST(Reflect, HlslNamesAreNatural) {
  const std::string source = R"(
    float4 tint;
    float spare;
    cbuffer Camera : register(b0) { float4x4 view; };
    StructuredBuffer<float4> first : register(t0);
    StructuredBuffer<float4> second : register(t1);
    Texture2D albedo : register(t2);
    Texture2D idle;
    SamplerState how : register(s0);
    struct Vertex { float3 position : POSITION; float2 uv : TEXCOORD; float3 normal : NORMAL; };
    struct Pixel { float4 position : SV_Position; float2 uv : TEXCOORD; };
    Pixel vs(Vertex input) { Pixel p = {mul(view, float4(input.position, 1)) + first[0] + second[0], input.uv}; return p; }
    float4 ps(Pixel input) : SV_Target { return albedo.Sample(how, input.uv) * tint; })";
  const auto program = compile({.vertex = Shader::hlsl(source, "vs"), .fragment = Shader::hlsl(source, "ps")});
  ASSERT_OK(program);
  EXPECT_THAT(slot_names(*program), UnorderedElementsAre("globals", "Camera", "first", "second", "albedo", "how"));
  EXPECT_THAT(program->unused_names, IsSupersetOf({"idle"}));
  EXPECT_THAT(program->inputs, ElementsAre(FieldsAre("position", 0, 1, 3, Scalar::floating),
                                           FieldsAre("uv", 1, 1, 2, Scalar::floating)));
  EXPECT_THAT(slot(*program, "globals").members, ElementsAre(FieldsAre("tint", 0, 16, true, Scalar::floating, true),
                                                             FieldsAre("spare", 16, 4, true, Scalar::floating, false)));
  EXPECT_FALSE(slot(*program, "second").writes);
}

TEST(Link, StagesMergeByNameAndSetsAreCompacted) {
  const auto program = graphics(R"(
      layout(set = 5, binding = 9) uniform Object { vec4 place; };
      layout(set = 2, binding = 3) uniform Camera { vec4 eye; vec4 fog; } camera;
      layout(set = 1, binding = 0) uniform Idle { vec4 nothing; };
      void main() { gl_Position = place + camera.eye; })",
                                R"(
      #extension GL_EXT_nonuniform_qualifier : require
      layout(set = 2, binding = 0) uniform texture2D table[];
      layout(set = 2, binding = 1) uniform sampler how;
      layout(set = 2, binding = 3) uniform Camera { vec4 eye; vec4 fog; } view;
      out vec4 color;
      void main() { color = texture(sampler2D(table[int(view.fog.x)], how), vec2(0)); })");
  ASSERT_OK(program);
  std::vector<std::string> places;
  for (const shader::Slot& slot : program->slots) {
    places.push_back(fmt::format("{} {}.{}", slot.names[0], slot.group, slot.binding));
  }
  EXPECT_THAT(places, ElementsAre("how 0.0", "camera 0.1", "Object 1.0", "table 2.0"));
  EXPECT_EQ(program->group_count, 3);
  const shader::Slot camera = slot(*program, "camera");
  EXPECT_THAT(camera.names, UnorderedElementsAre("camera", "Camera", "2.3", "view"));
  EXPECT_EQ(camera.stages, Stages::vertex | Stages::fragment);
  EXPECT_TRUE(camera.members[0].used && camera.members[1].used && camera.dynamic);
  EXPECT_THAT(program->unused_names, IsSupersetOf({"Idle", "nothing", "Idle.nothing"}));
  EXPECT_THAT(listing(program->modules[1]),
              testing::AllOf(HasSubstr("%view Binding 1"), HasSubstr("%table DescriptorSet 2")));
  EXPECT_THAT(listing(program->modules[0]), Not(HasSubstr("DescriptorSet 5")));
}

TEST(Link, SlotsWithoutBindingsStayApart) {
  const auto program = graphics("uniform A { vec4 a; }; void main() { gl_Position = a; }",
                                "uniform B { vec4 b; }; out vec4 c; void main() { c = b; }");
  ASSERT_OK(program);
  EXPECT_THAT(program->slots[0].names, ElementsAre("A"));
  EXPECT_THAT(program->slots[1].names, ElementsAre("B"));
}

TEST(Link, StagesThatDisagreeAreRefused) {
  EXPECT_TRUE(fails_with(graphics("uniform A { vec4 x; } a; void main() { gl_Position = a.x; }",
                                  "uniform sampler2D a; out vec4 c; void main() { c = texture(a, vec2(0)); }"),
                         ErrorCode::pipeline_mismatch, {"'a'", "different types"}));
  const std::string vertex = "layout(push_constant) uniform P { vec4 place; }; void main() { gl_Position = place; }";
  const auto fragment = [](const std::string& members) {
    return "layout(push_constant) uniform Q { " + members + " }; out vec4 c; void main() { c = tint; }";
  };
  EXPECT_TRUE(
      fails_with(graphics(vertex, fragment("vec4 tint;")), ErrorCode::pipeline_mismatch, {"'place'", "'tint'"}));
  for (const char* members : {"layout(offset = 16) vec4 tint;", "float padding[4]; vec4 tint;"}) {
    const auto program = graphics(vertex, fragment(members));
    ASSERT_OK(program);
    EXPECT_EQ(program->constants.bytes, 32);
    EXPECT_EQ(program->constants.members.size(), 2);
  }
}

TEST(Link, MoreSetsThanEveryApiHasAreRefused) {
  std::string text;
  for (int set = 0; set < 5; ++set) {
    text += fmt::format("layout(set = {0}) buffer B{0} {{ uint v{0}; }};", set);
  }
  EXPECT_TRUE(
      fails_with(kernel(text + "void main() { v0 = v1 + v2 + v3 + v4; }"), ErrorCode::limit_exceeded, {"5 sets"}));
}

TEST(Link, ConstantsBeyondTheDevicesRoomBecomeAUniformBuffer) {
  const std::string text = R"(layout(push_constant) uniform P { mat4 a; mat4 b; float c[4]; } p;
    layout(set = 1) buffer Out { vec4 result; };
    void main() { result = p.a[0] + p.b[1] + p.c[3]; })";
  const auto roomy = kernel(text, {.push_constant_bytes = 256});
  ASSERT_OK(roomy);
  EXPECT_EQ(roomy->constants.bytes, 144);
  const auto tight = kernel(text, {.push_constant_bytes = 128});
  ASSERT_OK(tight);
  EXPECT_EQ(tight->constants.bytes, 0);
  EXPECT_EQ(tight->group_count, 1);
  EXPECT_EQ(slot(*tight, "p").bytes, 144);
  EXPECT_THAT(listing(tight->modules[0]), Not(HasSubstr("PushConstant")));
}

TEST(Varyings, WithoutLocationsTheyMatchByName) {
  const auto program = graphics(R"(
      in vec3 spare; in mat4 model; layout(location = 1) in uint id; in vec2 last;
      out vec3 normal; out Block { vec2 uv; mat2 frame; } block; layout(location = 0) flat out uint key; out float fog;
      void main() { gl_Position = vec4(last, 0, 0) * model; fog = 1; normal = vec3(0); block.uv = last; key = id; })",
                                R"(
      in float fog; in Block { vec2 uv; mat2 frame; } given; flat in uint key; in vec4 never;
      out vec4 first; out uvec2 second;
      void main() { second = uvec2(key); first = vec4(given.uv, fog, 0); })");
  ASSERT_OK(program);
  EXPECT_THAT(program->inputs, ElementsAre(FieldsAre("last", 0, 1, 2, Scalar::floating),
                                           FieldsAre("id", 1, 1, 1, Scalar::unsigned_integer),
                                           FieldsAre("model", 2, 4, 4, Scalar::floating)));
  EXPECT_THAT(program->outputs, ElementsAre(FieldsAre("first", 0, 1, 4, Scalar::floating),
                                            FieldsAre("second", 1, 1, 2, Scalar::unsigned_integer)));
  for (const shader::Module& module : program->modules) {
    EXPECT_THAT(listing(module), testing::AllOf(HasSubstr("%fog Location 5"), HasSubstr("%key Location 0")));
  }
}

TEST(Varyings, WhatAFragmentReadsMustBeGiven) {
  const auto reading = [](const std::string& input) {
    return graphics("layout(location = 0) out vec2 uv; void main() { uv = vec2(0); }",
                    input + " out vec4 c; void main() { c = vec4(v.x); }");
  };
  EXPECT_OK(reading("layout(location = 0) in vec2 v;"));
  EXPECT_TRUE(fails_with(reading("in vec2 v;"), ErrorCode::pipeline_mismatch, {"'v'", "'uv'"}));
  EXPECT_TRUE(fails_with(reading("layout(location = 1) in vec2 v;"), ErrorCode::pipeline_mismatch, {"location 1"}));
  EXPECT_TRUE(fails_with(reading("layout(location = 0) in vec3 v;"), ErrorCode::pipeline_mismatch, {"3 x float32"}));
  EXPECT_TRUE(
      fails_with(reading("layout(location = 0) flat in ivec2 v;"), ErrorCode::pipeline_mismatch, {"2 x int32"}));
}

TEST(Varyings, AMeshShaderGivesOneForEachVertex) {
  const auto program =
      compile({.mesh = Shader::glsl(R"(
      #extension GL_EXT_mesh_shader : require
      layout(local_size_x = 3) in;
      layout(triangles, max_vertices = 3, max_primitives = 1) out;
      out vec2 uv[]; out vec4 tint[];
      void main() { SetMeshOutputsEXT(3, 1); uv[0] = vec2(0); tint[0] = vec4(1); })"),
               .fragment = Shader::glsl("in vec4 tint; out vec4 c; void main() { c = tint; if (c.a < 1) discard; }")});
  ASSERT_OK(program);
  EXPECT_THAT(listing(program->modules[1]), HasSubstr("%tint Location 1"));
  EXPECT_EQ(program->group_size.width, 3);
  EXPECT_THAT(program->modules[0].demands, FieldsAre(Extent{3, 1, 1}, 0, 0, 2, 3, 1));
  EXPECT_TRUE(program->discards);
}

TEST(Varyings, AMeshShaderMustAgreeWithTheStagesAroundIt) {
  const auto link = [](const std::string& task, const std::string& mesh, const std::string& fragment) {
    const auto stage = [](const std::string& head, const std::string& text) {
      const std::string shared = "#extension GL_EXT_mesh_shader : require\n";
      return text.empty() ? Shader{} : Shader::glsl(shared + head + text);
    };
    const std::string payload = "taskPayloadSharedEXT uint work;";
    return compile({.task = stage(payload, task),
                    .mesh = stage(payload + "layout(points, max_vertices = 1, max_primitives = 1) out;", mesh),
                    .fragment = stage("layout(location = 0) out int id;", fragment)});
  };
  const auto refused = [](const Result<shader::Program>& program, std::string_view words) {
    return fails_with(program, ErrorCode::pipeline_mismatch, {words});
  };
  const std::string task = "void main() { work = 1; EmitMeshTasksEXT(1, 1, 1); }";
  const std::string reads_payload = "void main() { SetMeshOutputsEXT(work, 0); }";
  EXPECT_OK(link(task, reads_payload, ""));
  EXPECT_TRUE(refused(link("", reads_payload, ""), "payload of 4 bytes, but there is no task shader"));

  const std::string reads_draw = "void main() { SetMeshOutputsEXT(gl_DrawID, 0); }";
  EXPECT_OK(link("", reads_draw, ""));
  EXPECT_TRUE(refused(link(task, reads_draw, ""), "gl_DrawID"));

  const std::string reads_id = "void main() { id = gl_PrimitiveID; }";
  EXPECT_OK(link("", "void main() { gl_MeshPrimitivesEXT[0].gl_PrimitiveID = 1; }", reads_id));
  EXPECT_TRUE(refused(link("", "void main() { gl_MeshPrimitivesEXT[0].gl_Layer = 1; }", reads_id), "gl_PrimitiveID"));

  const std::string point = "void main() { gl_PrimitivePointIndicesEXT[0] = 0; gl_MeshVerticesEXT[0].";
  EXPECT_OK(link("", point + "gl_PointSize = 1; }", ""));
  EXPECT_TRUE(refused(link("", point + "gl_Position = vec4(0); }", ""), "gl_PointSize"));

  const std::string gives = "perprimitiveEXT out int face[]; void main() { face[0] = 1; }";
  const std::string takes = "flat in int face; void main() { id = face; }";
  EXPECT_OK(link("", gives, "perprimitiveEXT " + takes));
  EXPECT_TRUE(refused(link("", gives, takes), "per primitive only in the mesh shader"));
}

TEST(Varyings, PointsGetASize) {
  for (const Shader& vertex : {Shader::glsl("void main() { gl_Position = vec4(0); }"),
                               Shader::hlsl("float4 main() : SV_Position { return 0; }")}) {
    const auto program = compile({.vertex = vertex, .points = true});
    ASSERT_OK(program);
    EXPECT_THAT(listing(program->modules[0]), testing::ContainsRegex("OpStore %[a-zA-Z_0-9]+ %float_1"));
  }
}

class Slots : public testing::Test {
 protected:
  void SetUp() override {
    const auto compiled = kernel(R"(
      struct Light { vec3 place; };
      layout(push_constant) uniform Push { float radius; uint count; uint idle; vec4 shared_name; } push;
      uniform First { vec3 eye; float near; Light light; vec4 shared_name; } first;
      uniform Second { float scale; };
      uniform texture2D taps[2];
      uniform texture2D never;
      uniform sampler how;
      uniform samplerShadow compare;
      buffer Out { vec4 results[]; };
      void main() {
        results[push.count] = vec4(first.eye + first.light.place, push.radius * scale) + first.shared_name +
            texture(sampler2D(taps[0], how), vec2(0)) + texture(sampler2DShadow(taps[1], compare), vec3(0));
      })");
    ASSERT_OK(compiled);
    program_ = *compiled;
    const auto made = SlotTable::make(program_, 256);
    ASSERT_OK(made);
    table_ = *made;
  }

  SlotTable::Target target(std::string_view name) {
    const SlotTable::Target* found = table_.find(Slot::hash_of(name));
    EXPECT_NE(found, nullptr) << name;
    return found != nullptr ? *found : SlotTable::Target{};
  }

  shader::Program program_;
  SlotTable table_;
};

TEST_F(Slots, EveryNameLeadsToItsPlace) {
  EXPECT_EQ(target("taps").entry, target("taps[0]").entry);
  EXPECT_EQ(target("taps[1]").entry, target("taps").entry + 1);
  EXPECT_EQ(target("First").entry, target("first.eye").entry);
  EXPECT_EQ(target("results").access, Access::storage_write_part);
  EXPECT_EQ(target("first").access, Access::uniform);
  for (const char* name : {"push", "eye", "how"}) {
    EXPECT_EQ(target(name).access, Access::none) << name << " takes no resource of a frame";
  }
  EXPECT_EQ(target("never").role, SlotTable::Role::unused);
  EXPECT_EQ(target("count").entry, SlotTable::no_entry);
  EXPECT_EQ(target("Push.count").offset, 4);
  EXPECT_EQ(target("count").wrong_numbers, Binding::Numbers::floating);
  EXPECT_EQ(target("near").offset, table_.elements[target("near").entry].block_offset + 12);
  EXPECT_EQ(target("first").offset + target("Second").offset, 256);
  EXPECT_EQ(table_.uniform_bytes, 512);
  EXPECT_EQ(table_.constant_bytes, 32);
  EXPECT_EQ(target("eye").bytes, 12);
  EXPECT_EQ(target("eye").sizes, 1);
  EXPECT_EQ(target("light").bytes + target("light").sizes - 1, 16);
  EXPECT_EQ(table_.find(Slot::hash_of("shared_name")), nullptr);
  EXPECT_EQ(table_.find(Slot::hash_of("taps[2]")), nullptr);
  EXPECT_EQ(target("push.shared_name").offset, 16);
}

TEST_F(Slots, OnlyWhatIsUsedIsRequired) {
  SlotTable::Mask bound;
  for (const char* name : {"first", "radius", "scale", "taps", "Out"}) {
    bound.add(target(name).binds);
  }
  const std::string missing = table_.missing(bound);
  EXPECT_THAT(missing, testing::AllOf(HasSubstr("'push.count'"), HasSubstr("'taps[1]'"), HasSubstr("'compare'")));
  for (const char* name : {"count", "taps[1]", "compare"}) {
    EXPECT_NE(bound, table_.required);
    bound.add(target(name).binds);
  }
  EXPECT_EQ(bound, table_.required);
}

TEST(SlotLimits, TooManyEntriesAreRefused) {
  const auto program =
      kernel("uniform sampler2D many[129]; buffer B { vec4 v; }; void main() { v = texture(many[0], vec2(0)); }");
  ASSERT_OK(program);
  EXPECT_TRUE(fails_with(SlotTable::make(*program, 256), ErrorCode::limit_exceeded, {"'many'", "128"}));
}

TEST(Twins, OnlyTexturesOfOneTypeKeepOneBinding) {
  const auto program = compile({.compute = Shader::glsl(R"(
    #extension GL_EXT_samplerless_texture_functions : require
    layout(binding = 1) uniform texture2D a; layout(binding = 1) uniform utexture3D b; buffer Out { int size; };
    void main() { size = textureSize(a, 0).x + textureSize(b, 0).z; })")});
  ASSERT_OK(program);
  EXPECT_NE(slot(*program, "a").binding, slot(*program, "b").binding);
}

TEST(Twins, OneThatIsPassedToAFunctionIsMergedToo) {
  const auto program = compile({.compute = Shader::glsl(R"(
    #extension GL_EXT_samplerless_texture_functions : require
    uniform texture2D a, b; buffer Out { int size; };
    int width(texture2D map) { return textureSize(map, 0).x; }
    void main() { size = width(a) + width(b); })")});
  ASSERT_OK(program);
  shader::Binary binary = shader::Binary::parse(program->modules[0].spirv).value();
  // As linking leaves two declarations without names that have one place.
  for (const shader::Instruction& global : binary.globals()) {
    if (binary.name(global.result) == "b") {
      binary.decorate(global.result, spv::DecorationBinding, slot(*program, "a").binding);
    }
  }
  binary = shader::Binary::parse(binary.words()).value();
  merge_twin_textures(binary);
  EXPECT_LT(binary.words().size(), program->modules[0].spirv.size());
  EXPECT_OK(shader::validate(binary.words()));
}

}  // namespace
}  // namespace weft::test
