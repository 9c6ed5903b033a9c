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

}  // namespace
}  // namespace weft::test
