#include "d3d12/hlsl.hpp"
#include "d3d12/hlsl_text.hpp"
#include "d3d12/vkd3d_compiler.hpp"
#include "shader/compile.hpp"
#include "support/temp_folder.hpp"

namespace weft::test {
namespace {

using d3d12::Bytecode;
using d3d12::Register;
using d3d12::SystemValues;
using testing::HasSubstr;
using testing::Not;

/// Passes its work on to vkd3d, and keeps the texts.
class Witness final : public d3d12::HlslCompiler {
 public:
  [[nodiscard]] std::string name() const override { return version; }
  [[nodiscard]] Result<std::string> compile(std::string hlsl, const char* profile) const override {
    texts.push_back(hlsl);
    return d3d12::vkd3d::open_compiler().and_then([&](const auto& real) { return real->compile(hlsl, profile); });
  }

  std::string version = "the witness";
  mutable std::vector<std::string> texts;
};

class Translating : public testing::Test {
 protected:
  /// With a new translator each time, as in a new run of a program.
  Result<Bytecode> translate(const Sources& sources) {
    return compile(sources).and_then([&](const shader::Program& program) {
      return d3d12::Translator(compiler, {.cache_directory = cache.path()}).translate(program);
    });
  }

  Result<Bytecode> kernel(const std::string& text) {
    return translate({.compute = Shader::glsl("buffer Out { uint result; };\n" + text)});
  }

  Witness compiler;
  TempFolder cache;
};

TEST_F(Translating, BytecodeIsKeptForEachTextAndCompiler) {
  const auto first = kernel("void main() { result = 1; }");
  const auto again = kernel("void main() { result = 1; }");
  ASSERT_OK(first);
  ASSERT_OK(again);
  EXPECT_EQ(again->compute, first->compute);
  EXPECT_EQ(compiler.texts.size(), 1);

  EXPECT_NE(kernel("void main() { result = 2; }").value_or(*first).compute, first->compute);
  compiler.version = "a later one";
  EXPECT_OK(kernel("void main() { result = 1; }"));
  EXPECT_EQ(compiler.texts.size(), 3);
}

TEST_F(Translating, ElementsHaveRegistersOfTheirOwnAfterThoseOfTargets) {
  const auto bytecode = kernel(R"(
    #extension GL_EXT_samplerless_texture_functions : require
    layout(set = 0, binding = 5) uniform texture2D maps[3]; layout(set = 0, binding = 6) uniform texture2D last;
    layout(set = 3, binding = 9) uniform Block { uint number; };
    void main() { result = number + textureSize(maps[2], 0).x + textureSize(last, 0).x; })");
  ASSERT_OK(bytecode);
  EXPECT_EQ(bytecode->registers, (std::vector<Register>{{5, 8}, {5, 9}, {5, 12}, {6, 8}}));
}

TEST_F(Translating, SystemValuesAreAskedForOnlyWhenUsed) {
  const auto system_of = [](const Result<Bytecode>& bytecode) { return bytecode.map(&Bytecode::system); };
  const auto vertex = [&](const std::string& x) {
    return translate({.vertex = Shader::glsl("void main() { gl_Position = vec4(" + x + "); }")});
  };
  EXPECT_TRUE(system_of(kernel("void main() { result = gl_WorkGroupID.x; }")) == SystemValues::none);
  EXPECT_TRUE(system_of(kernel("void main() { result = gl_NumWorkGroups.x; }")) == SystemValues::group_counts);
  EXPECT_TRUE(system_of(vertex("1")) == SystemValues::none);
  EXPECT_TRUE(system_of(vertex("gl_InstanceIndex")) == SystemValues::draw_bases);
}

// Direct3D forbids it, although vkd3d does not.
TEST_F(Translating, RootConstantsHoldNoArray) {
  ASSERT_OK(kernel("layout(push_constant) uniform Push { uvec4 rows[2]; }; void main() { result = rows[result].x; }"));
  const std::string& text = compiler.texts.back();
  const std::size_t begin = text.find("register(b0, space4)");
  ASSERT_NE(begin, std::string::npos);
  EXPECT_THAT(text.substr(begin, text.find("};", begin) - begin), Not(HasSubstr("[")));
}

TEST_F(Translating, NoStorageImageIsAParameter) {
  ASSERT_OK(kernel(R"(
    uniform writeonly image2D map;
    void mark(writeonly image2D image) { imageStore(image, ivec2(0), vec4(1)); }
    void main() { mark(map); })"));
  EXPECT_THAT(compiler.texts.back(), testing::AllOf(Not(HasSubstr("writeonly")), Not(HasSubstr("mark("))));
}

// Microsoft's compiler refuses one beside a position that is not at the centroid, although vkd3d's does not.
TEST_F(Translating, NoPromiseIsMadeAboutTheDepth) {
  for (const std::string promise : {"layout(depth_greater)", "layout(depth_less)"}) {
    ASSERT_OK(translate({.fragment = Shader::glsl(
                             promise + " out float gl_FragDepth; void main() { gl_FragDepth = gl_FragCoord.z; }")}));
    EXPECT_THAT(compiler.texts.back(), HasSubstr(": SV_Depth;")) << promise;
  }
}

TEST_F(Translating, ErrorsNameTheStageAndTheConstruct) {
  EXPECT_TRUE(fails_with(kernel("uniform usampler2D ids; void main() { result = textureLod(ids, vec2(0), 0).x; }"),
                         ErrorCode::unsupported, {"compute", "non-float textures"}));
  EXPECT_TRUE(fails_with(
      translate(
          {.fragment = Shader::glsl(
               "uniform sampler2D map; out vec2 lod; void main() { lod = textureQueryLod(map, gl_FragCoord.xy); }")}),
      ErrorCode::shader_compilation, {"the witness", "fragment", "CalculateLevelOfDetail"}));
}

TEST(FirstError, QuotesTheLineThatMicrosoftsCompilerNames) {
  const std::string_view messages =
      "C:\\hlsl\\hlsl(1,2-5): warning X3571: pow\nC:\\hlsl\\hlsl(2,5): error X3004: undeclared identifier 'x'\n";
  EXPECT_EQ(d3d12::first_error(messages, "a;\n    x = 1;\n"), "error X3004: undeclared identifier 'x'\n    x = 1;");
  EXPECT_EQ(d3d12::first_error("internal error: no place\n", "a;\n"), "internal error: no place");
}

}  // namespace
}  // namespace weft::test
