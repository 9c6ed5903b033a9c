// From text or SPIR-V to a stage: files, includes, defines, constants, errors and the caches.

#include <spirv-tools/optimizer.hpp>

#include "shader/compile.hpp"
#include "support/temp_folder.hpp"

namespace weft::test {
namespace {

using shader::Compiler;
using shader::Words;
using testing::Contains;
using testing::ElementsAre;

/// A kernel whose work group is as wide as `SIZE`, which shows what the preprocessor did.
const std::string sized = "layout(local_size_x = SIZE) in;\nvoid main() {}\n";

std::uint32_t width(const Result<shader::Program>& program) {
  EXPECT_OK(program);
  return program ? program->group_size.width : 0;
}

Words assemble(const std::string& text, spv_target_env environment = SPV_ENV_VULKAN_1_0) {
  Words words;
  EXPECT_TRUE(spvtools::SpirvTools(environment).Assemble(text, &words));
  return words;
}

TEST(Source, DefinesReachThePreprocessor) {
  EXPECT_EQ(width(compile({.compute = Shader::glsl("#version 450\n" + sized), .defines = {{"SIZE", "3 + 4"}}})), 7);
  EXPECT_EQ(width(compile({.compute = Shader::glsl(sized), .defines = {{"SIZE"}}})), 1);
  EXPECT_TRUE(fails_with(compile({.compute = Shader::glsl(sized), .defines = {{"SIZE", "1\n#error"}}}),
                         ErrorCode::shader_compilation, {"'SIZE'", "one line"}));
}

TEST(Source, IncludesAreFoundBesideTheFileAndThenInThePaths) {
  const TempFolder folder;
  folder.write("app/main.comp", "#version 450\n#include \"lib/a.glsl\"\n#include <far.glsl>\n" + sized);
  folder.write("app/lib/a.glsl", "#include \"b.glsl\"\n#include \"../../up.glsl\"");
  folder.write("app/lib/b.glsl", "#define B 2");
  folder.write("up.glsl", "#define UP 10");
  folder.write("paths/b.glsl", "#define B 100");
  folder.write("paths/far.glsl", "#define SIZE (B + UP)");
  EXPECT_EQ(width(compile({.compute = "main.comp"}, {.paths = {folder.path("paths"), folder.path("app")}})), 12);
}

TEST(Source, PragmaOnceIsHonouredAndACycleIsAnError) {
  const TempFolder folder;
  folder.write("once.glsl", "#pragma once\nconst uint SIZE = 5;\n");
  folder.write("loop.glsl", "#include \"loop.glsl\"\n#include \"loop.glsl\"\n");
  const shader::CompilerOptions options{.paths = {folder.path()}};
  EXPECT_EQ(
      width(compile({.compute = Shader::glsl("#include \"once.glsl\"\n#include \"once.glsl\"\n" + sized)}, options)),
      5);
  EXPECT_TRUE(fails_with(compile({.compute = Shader::glsl("#include \"loop.glsl\"\n" + sized)}, options),
                         ErrorCode::shader_compilation, {"loop.glsl:1", "too deeply"}));
}

TEST(Source, FilesReadAlikeHoweverTheyWereSaved) {
  const TempFolder folder;
  folder.write("size.glsl",
               "\xEF\xBB\xBF// gr\xC3\xB6\xC3\x9F"
               "e\r\n#define SIZE \\\r\n 6\r\n");
  const std::string text = "#version 450\r\n#include \"size.glsl\"\r\n" + sized + "// no end of line";
  std::string wide = "\xFF\xFE";
  for (const char c : text) {
    wide += {c, '\0'};
  }
  EXPECT_EQ(width(compile({.compute = folder.write("bom.comp", "\xEF\xBB\xBF" + text)})), 6);
  EXPECT_EQ(width(compile({.compute = folder.write("with space.comp", wide)})), 6);
  EXPECT_EQ(width(compile({.compute = folder.write("embedded.comp", text + '\0')})), 6);
  EXPECT_EQ(width(compile({.compute = folder.write("OLD.HLSL", "[numthreads(6, 1, 1)] void main() {}")})), 6);

  EXPECT_TRUE(fails_with(compile({.compute = folder.write("unmarked.comp", wide.substr(2))}),
                         ErrorCode::shader_compilation, {"unmarked.comp", "byte order mark"}));
  EXPECT_TRUE(fails_with(compile({.compute = folder.write("outer.comp", "#include \"unmarked.comp\"")}),
                         ErrorCode::shader_compilation, {"outer.comp:1", "byte order mark"}));
}

TEST(Source, EachKindOfLineEndCountsOnce) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    SCOPED_TRACE(testing::PrintToString(end));
    const TempFolder folder;
    const auto save = [&](const char* name, std::initializer_list<std::string> lines) {
      std::string text;
      for (const std::string& line : lines) {
        text += line + end;
      }
      return folder.write(name, text);
    };
    save("once.glsl", {"// A comment ends here.", "#pragma once", "const int line = \\", "__LINE__;"});
    save("bad.glsl", {"", "", "int a = oops;"});
    const std::string once = "#include \"once.glsl\"";
    EXPECT_EQ(width(compile({.compute = save("a.comp", {once, once, "#define SIZE line", sized})})), 4);
    EXPECT_TRUE(fails_with(compile({.compute = save("b.comp", {once, "", "#include \"bad.glsl\"", "int b = oh;"})}),
                           ErrorCode::shader_compilation, {"bad.glsl:3:"}));
    EXPECT_TRUE(fails_with(compile({.compute = save("c.comp", {once, "", "int b = oops;"})}),
                           ErrorCode::shader_compilation, {"c.comp:3:"}));
    EXPECT_TRUE(fails_with(compile({.compute = save("d.hlsl", {"", "void main() {", "int a = oops; }"})}),
                           ErrorCode::shader_compilation, {"d.hlsl:3:"}));
    EXPECT_TRUE(fails_with(compile({.compute = "void main() {" + end + "}"}), ErrorCode::shader_not_found,
                           {"Shader::glsl(text)"}));
  }
}

TEST(Source, NoCodeIsStillAShader) {
  const Shader vertex = Shader::glsl("void main() {}");
  EXPECT_TRUE(fails_with(compile({.vertex = vertex, .fragment = Shader::glsl("")}), ErrorCode::shader_compilation,
                         {"entry point"}));
  EXPECT_TRUE(fails_with(compile({.vertex = vertex, .fragment = Shader::spirv({})}), ErrorCode::invalid_spirv));
}

TEST(Source, ErrorsNameTheFileAndTheLine) {
  const TempFolder folder;
  folder.write("bad.glsl", "\n\nfloat f() { return nothing; }\n");
  folder.write("good.glsl", "\n\n\n\n\n");
  const auto error_of = [&](const char* name, const char* text) {
    return compile({.compute = folder.write(name, text), .defines = {{"A"}, {"B"}}});
  };
  EXPECT_TRUE(fails_with(error_of("a.comp", "#version 450\n#include \"bad.glsl\"\nvoid main() {}"),
                         ErrorCode::shader_compilation, {"bad.glsl:3:", "nothing"}));
  EXPECT_TRUE(fails_with(error_of("b.comp", "#version 450\n#include \"good.glsl\"\nvoid main() {\n oops; }"),
                         ErrorCode::shader_compilation, {"as a compute shader", "b.comp:4:", "oops"}));
  EXPECT_TRUE(fails_with(error_of("c.comp", "#version 450\n#include \"absent.glsl\"\n"), ErrorCode::shader_compilation,
                         {"c.comp:2:", "absent.glsl"}));
  EXPECT_TRUE(fails_with(error_of("d.hlsl", "[numthreads(1, 1, 1)]\nvoid main() {\n int a = oops; }"),
                         ErrorCode::shader_compilation, {"d.hlsl:3:", "oops"}));
  EXPECT_TRUE(fails_with(error_of("e.comp", ""), ErrorCode::shader_compilation, {"e.comp", "entry point"}));
  EXPECT_TRUE(fails_with(compile({.compute = "absent.comp"}, {.paths = {folder.path()}}), ErrorCode::shader_not_found,
                         {"absent.comp", folder.path()}));
  EXPECT_TRUE(fails_with(compile({.compute = sized}), ErrorCode::shader_not_found, {"Shader::glsl(text)"}));
  EXPECT_TRUE(fails_with(compile({.compute = folder.path()}), ErrorCode::shader_not_found));
}

TEST(Source, HlslThatWouldCrashTheCompilerIsAnError) {
  const TempFolder folder;
  folder.write("maps.hlsli", R"(
    Texture2D t, u, pair[2]; SamplerState s; RWStructuredBuffer<float4> result; cbuffer Choice { int c; };
    Texture2D pick() { return t; }
    struct Sky { float4 SampleColor; float4 Sample(float x) { return x; } };
    Sky sky() { return (Sky)0; }
    #define TAP(map) (map).SampleLevel(s, float2(0, 0), 0)
    float4 tap(Texture2D map) { return TAP(map); })");
  const auto with = [&](const std::string& value) {
    const std::string start = "#include \"maps.hlsli\"\n[numthreads(1, 1, 1)] void main() {\n  result[0] = ";
    return compile({.compute = folder.write("main.hlsl", start + value + ";\n}")});
  };
  for (const char* value : {"TAP(c > 0 ? t : u)", "TAP(((c, t)))", "TAP(pick())", "pick().Gather(s, float2(0, 0))",
                            "pick().CalculateLevelOfDetail(s, float2(0, 0))", "TAP(pick());\n#error\n"}) {
    EXPECT_TRUE(fails_with(with(value), ErrorCode::shader_compilation, {"main.hlsl:3:", "variable"})) << value;
  }
  for (const char* value : {"TAP(t)", "TAP(pair[c > 0 ? 1 : 0])", "TAP(pair[max(c, 1)])", "tap(pick())",
                            "c > 0 ? TAP(t) : TAP(u)", "sky().SampleColor", "pick().Load(int3(0, 0, 0))"}) {
    EXPECT_OK(with(value)) << value;
  }
  EXPECT_TRUE(fails_with(with("sky().Sample(0.5)"), ErrorCode::shader_compilation, {"struct", "variable"}));

  // A hot reload must watch the file that has the fault.
  const std::string faulty = folder.write("faulty.hlsli", "\nfloat4 f() { return TAP(pick()); }");
  const Shader outer = folder.write("outer.hlsl", "#include \"maps.hlsli\"\n#include \"faulty.hlsli\"");
  shader::Dependencies seen;
  EXPECT_TRUE(fails_with(Compiler({}).compile({{{shader::Stages::compute, &outer}}}, seen),
                         ErrorCode::shader_compilation, {"faulty.hlsli:2:"}));
  EXPECT_THAT(seen, Contains(testing::Field(&shader::Dependency::path, faulty)));
}

TEST(Source, AnEntryPointCanBeChosen) {
  const std::string hlsl = "[numthreads(2, 1, 1)] void two() {}\n[numthreads(3, 1, 1)] void three() {}";
  EXPECT_EQ(width(compile({.compute = Shader::hlsl(hlsl, "three")})), 3);
  EXPECT_TRUE(fails_with(compile({.compute = Shader::hlsl(hlsl)}), ErrorCode::shader_compilation, {"'main'"}));
  Shader glsl = Shader::glsl("layout(local_size_x = 4) in; void other() {} void four() {}");
  glsl.entry = "four";
  EXPECT_EQ(width(compile({.compute = glsl})), 4);
}

TEST(Source, VertexInputsThatNoAttributeFeedsAreRefused) {
  for (const std::string input : {"in dvec2 odd;", "layout(location = 0, component = 2) in vec2 odd;"}) {
    EXPECT_TRUE(fails_with(compile({.vertex = Shader::glsl(input + "void main() { gl_Position = vec4(odd, odd); }")}),
                           ErrorCode::unsupported, {"'odd'"}));
  }
}

TEST(Source, TheTargetChoosesTheVersionOfSpirv) {
  for (const auto& [target, version] : {std::pair(10U, 0x10000U), std::pair(11U, 0x10300U), std::pair(13U, 0x10500U)}) {
    const auto program = compile({.compute = Shader::glsl("void main() {}")}, {.target = target});
    ASSERT_OK(program);
    EXPECT_EQ(program->modules[0].spirv[1], version);
  }
}

const Shader with_constants = Shader::glsl(R"(
  layout(local_size_x_id = 0, local_size_y = 2) in;
  layout(constant_id = 0) const uint WIDTH = 1;
  layout(constant_id = 1) const int TAPS = 1;
  layout(constant_id = 2) const float SCALE = 1;
  layout(constant_id = 3) const bool EXTRA = false;
  uniform texture2D taps[TAPS * 2];
  uniform sampler how;
  buffer Out { vec4 result; };
  buffer Extra { uint extra; };
  shared float row[WIDTH];
  void main() {
    row[0] = SCALE;
    result = textureLod(sampler2D(taps[0], how), vec2(row[0]), 0);
    if (EXTRA) { extra = 1; }
  })");

TEST(Constants, SizeWorkGroupsAndArraysAndRemoveCode) {
  const auto plain = compile({.compute = with_constants});
  ASSERT_OK(plain);
  EXPECT_EQ(plain->group_size, (Extent{1, 2, 1}));
  EXPECT_EQ(slot(*plain, "taps").count, 2);
  EXPECT_THAT(plain->unused_names, Contains("extra"));

  const auto set = compile({.compute = with_constants, .constants = {{"WIDTH", 16}, {"1", 3}, {"EXTRA", true}}});
  ASSERT_OK(set);
  EXPECT_EQ(set->group_size, (Extent{16, 2, 1}));
  EXPECT_EQ(slot(*set, "taps").count, 6);
  EXPECT_TRUE(slot(*set, "Extra").writes);
}

TEST(Constants, AreCheckedByNameAndKind) {
  const auto with = [](Constant constant) {
    return compile({.compute = with_constants, .constants = {std::move(constant)}});
  };
  EXPECT_TRUE(fails_with(with({"WIDHT", 2}), ErrorCode::pipeline_mismatch, {"'WIDHT'", "'WIDTH'"}));
  EXPECT_TRUE(fails_with(with({"SCALE", 2}), ErrorCode::pipeline_mismatch, {"'SCALE' is a float"}));
  EXPECT_TRUE(fails_with(with({"TAPS", 2.0F}), ErrorCode::pipeline_mismatch, {"'TAPS' is an integer"}));
  EXPECT_FALSE(with({"WIDTH", 0}));
  EXPECT_FALSE(with({"TAPS", -1}));
}

const std::string two_kernels = R"(
  OpCapability Shader
  OpMemoryModel Logical GLSL450
  OpEntryPoint GLCompute %first "first"
  OpEntryPoint GLCompute %second "second"
  OpExecutionMode %first LocalSize 2 1 1
  OpExecutionMode %second LocalSize 9 1 1
  OpName %counter "counter"
  OpName %block "type.RWStructuredBuffer.uint"
  OpDecorate %block BufferBlock
  OpMemberDecorate %block 0 Offset 0
  OpDecorate %counter DescriptorSet 2
  OpDecorate %counter Binding 7
  %void = OpTypeVoid
  %function = OpTypeFunction %void
  %uint = OpTypeInt 32 0
  %zero = OpConstant %uint 0
  %block = OpTypeStruct %uint
  %to_block = OpTypePointer Uniform %block
  %to_uint = OpTypePointer Uniform %uint
  %counter = OpVariable %to_block Uniform
  %first = OpFunction %void None %function
  %1 = OpLabel
  OpReturn
  OpFunctionEnd
  %second = OpFunction %void None %function
  %2 = OpLabel
  %3 = OpAccessChain %to_uint %counter %zero
  OpStore %3 %zero
  OpReturn
  OpFunctionEnd)";

TEST(Spirv, OneOfSeveralEntryPointsIsTaken) {
  const Words words = assemble(two_kernels);
  const auto first = compile({.compute = Shader::spirv(words, "first")});
  EXPECT_EQ(width(first), 2);
  EXPECT_THAT(first->slots, testing::IsEmpty());
  const auto second = compile({.compute = Shader::spirv(words, "second")});
  EXPECT_EQ(width(second), 9);
  EXPECT_EQ(second->modules[0].entry, "second");
  EXPECT_THAT(slot(*second, "counter").names, ElementsAre("counter", "2.7"));
  EXPECT_TRUE(
      fails_with(compile({.compute = Shader::spirv(words)}), ErrorCode::pipeline_mismatch, {"'first', 'second'"}));
  EXPECT_TRUE(fails_with(compile({.vertex = Shader::spirv(words)}), ErrorCode::pipeline_mismatch, {"no vertex entry"}));
}

TEST(Spirv, AWorkGroupMayBeSizedByIds) {
  const Words words = assemble(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "only"
    OpExecutionModeId %main LocalSizeId %x %one %one
    OpDecorate %x SpecId 4
    %void = OpTypeVoid
    %function = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %x = OpSpecConstant %uint 1
    %one = OpConstant %uint 1
    %main = OpFunction %void None %function
    %1 = OpLabel
    OpReturn
    OpFunctionEnd)",
                               SPV_ENV_VULKAN_1_3);
  EXPECT_EQ(width(compile({.compute = Shader::spirv(words), .constants = {{"4", 24}}})), 24);
}

TEST(Spirv, StagesWithoutNamesMergeByPlace) {
  const auto stripped = [](const shader::Module& module) {
    Words words;
    spvtools::Optimizer optimiser(SPV_ENV_VULKAN_1_3);
    EXPECT_TRUE(optimiser.RegisterPass(spvtools::CreateStripDebugInfoPass())
                    .Run(module.spirv.data(), module.spirv.size(), &words));
    return Shader::spirv(words);
  };
  const std::string shared = "uniform A { vec4 a; }; layout(push_constant) uniform P { float x; float y; };";
  const auto named =
      compile({.vertex = Shader::glsl(shared + "void main() { gl_Position = a * x; }"),
               .fragment = Shader::glsl(shared + "uniform B { vec4 b; }; out vec4 c; void main() { c = a + b * y; }")});
  ASSERT_OK(named);
  const auto program = compile({.vertex = stripped(named->modules[0]), .fragment = stripped(named->modules[1])});
  ASSERT_OK(program);
  EXPECT_THAT(slot_names(*program), ElementsAre("0.0", "0.1"));
  EXPECT_EQ(program->slots[0].stages, shader::Stages::vertex | shader::Stages::fragment);
  EXPECT_THAT(program->constants.names, ElementsAre("push_constants"));
  EXPECT_EQ(program->constants.bytes, 8);
}

TEST(Spirv, ADamagedModuleIsAnErrorOrStillValid) {
  const TempFolder folder;
  EXPECT_TRUE(fails_with(compile({.compute = folder.write("text.spv", "void main() {}  ")}), ErrorCode::invalid_spirv,
                         {"text.spv"}));
  EXPECT_TRUE(
      fails_with(compile({.compute = folder.write("odd.spv", "abcde")}), ErrorCode::invalid_spirv, {"5 bytes"}));
  EXPECT_TRUE(fails_with(compile({.compute = folder.write("empty.spv", "")}), ErrorCode::invalid_spirv));

  const Words good = assemble(two_kernels);
  EXPECT_TRUE(fails_with(compile({.compute = folder.write("kernel.bin", Shader::spirv(good).code)}),
                         ErrorCode::shader_compilation, {"kernel.bin", ".spv"}));
  for (std::size_t size = 1; size < good.size(); ++size) {
    EXPECT_TRUE(fails_with(compile({.compute = Shader::spirv(std::span(good).first(size), "second")}),
                           ErrorCode::invalid_spirv))
        << size;
  }
  // `compile` checks whatever is accepted.
  std::size_t refused = 0;
  for (std::size_t word = 0; word < good.size(); ++word) {
    for (const std::uint32_t flip : {1U, 4U, 0x10000U, 0x80000000U}) {
      Words damaged = good;
      damaged[word] ^= flip;
      refused += compile({.compute = Shader::spirv(damaged, "second")}) ? 0 : 1;
    }
  }
  EXPECT_GT(refused, good.size() * 2);
}

class Cache : public testing::Test {
 protected:
  Cache() {
    folder_.write("src/main.comp", "#include \"size.glsl\"\n" + sized);
    folder_.write("lib/size.glsl", "#ifndef SIZE\n#define SIZE 2\n#endif");
  }

  /// The width that a new compiler gives, and how many translations that takes.
  std::pair<std::uint32_t, std::uint64_t> start(std::vector<Define> defines = {}, std::uint32_t target = 13) {
    Compiler compiler({{folder_.path("src"), folder_.path("lib")}, folder_.path("cache"), target});
    const std::uint32_t result = width(compile(compiler, {.compute = "main.comp", .defines = std::move(defines)}));
    return {result, compiler.translations()};
  }

  TempFolder folder_;
};

TEST_F(Cache, AWarmStartTranslatesNothingUntilSomethingChanges) {
  using testing::Pair;
  EXPECT_THAT(start(), Pair(2, 1));
  EXPECT_THAT(start(), Pair(2, 0));
  EXPECT_THAT(start({{"SIZE", "3"}}), Pair(3, 1));
  EXPECT_THAT(start({}, 10), Pair(2, 1));
  EXPECT_THAT(start(), Pair(2, 0));
  folder_.write("lib/size.glsl", "#define SIZE 4");
  EXPECT_THAT(start(), Pair(4, 1));
  folder_.write("src/size.glsl", "#define SIZE 5");  // It hides the other.
  EXPECT_THAT(start(), Pair(5, 1));
  folder_.write("src/main.comp", "#define SIZE 6\n" + sized);
  EXPECT_THAT(start(), Pair(6, 1));
  EXPECT_THAT(start(), Pair(6, 0));
}

TEST_F(Cache, ADamagedEntryIsReplaced) {
  start();
  const auto entry = std::filesystem::directory_iterator(folder_.path("cache/shaders"))->path();
  const auto size = std::filesystem::file_size(entry);
  for (const std::uintmax_t left : {size - 4, std::uintmax_t{3}, std::uintmax_t{0}}) {
    std::filesystem::resize_file(entry, left);
    EXPECT_THAT(start(), testing::Pair(2, 1));
  }
  std::fstream(entry, std::ios::in | std::ios::out | std::ios::binary)
      .seekp(static_cast<std::streamoff>(size - 9))
      .put('x');
  EXPECT_THAT(start(), testing::Pair(2, 1));
  EXPECT_THAT(start(), testing::Pair(2, 0));
}

TEST_F(Cache, TrimmingRemovesEntriesAndNothingElse) {
  const shader::DiskCache disk(folder_.path("cache"));
  const std::string foreign = folder_.write("cache/kind/notes.txt", std::string(9000, 'x'));
  const auto kept = [&] {
    return std::ranges::count_if(std::string("abcdefgh"),
                                 [&](char key) { return disk.load("kind", {&key, 1}).has_value(); });
  };
  for (const char key : std::string("abcdefgh")) {
    disk.save("kind", {&key, 1}, std::string(984, key));
  }
  disk.trim("kind", 8000);
  EXPECT_EQ(kept(), 8);
  disk.trim("kind", 6000);
  EXPECT_EQ(kept(), 3);
  EXPECT_TRUE(std::filesystem::exists(foreign));
}

TEST_F(Cache, AFolderThatCannotBeWrittenOnlyCostsTime) {
  folder_.write("cache", "a file is in the way");
  EXPECT_THAT(start(), testing::Pair(2, 1));
  EXPECT_THAT(start(), testing::Pair(2, 1));
}

TEST_F(Cache, ConstantsShareOneTranslationAndKeepTheirNames) {
  for (const std::uint64_t translations : {1, 0}) {
    Compiler compiler({.cache_directory = folder_.path("cache")});
    EXPECT_EQ(width(compile(compiler, {.compute = with_constants, .constants = {{"WIDTH", 8}}})), 8);
    const auto program = compile(compiler, {.compute = with_constants, .constants = {{"WIDTH", 9}}});
    EXPECT_EQ(width(program), 9);
    EXPECT_THAT(program->unused_names, Contains("Extra"));
    EXPECT_EQ(compiler.translations(), translations);
  }
}

}  // namespace
}  // namespace weft::test
