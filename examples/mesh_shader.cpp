// A flower of twelve petals with no vertex buffer: a task shader starts a mesh shader for each petal.

#include <cstdio>
#include <cstdlib>

#include "support/example.hpp"

namespace {

constexpr const char* flower_task = R"(#version 450
  #extension GL_EXT_mesh_shader : require
  layout(local_size_x = 1) in;
  layout(push_constant) uniform Constants { uint petals; float turn; float aspect; };
  void main() { EmitMeshTasksEXT(petals, 1, 1); })";

constexpr const char* petal_mesh = R"(#version 450
  #extension GL_EXT_mesh_shader : require
  layout(local_size_x = 4) in;
  layout(triangles, max_vertices = 4, max_primitives = 2) out;
  layout(push_constant) uniform Constants { uint petals; float turn; float aspect; };
  layout(location = 0) out vec3 color[];
  void main() {
    SetMeshOutputsEXT(4, 2);
    uint corner = gl_LocalInvocationIndex;
    float around = 6.2831853 * gl_WorkGroupID.x / petals, angle = around + turn;
    vec2 place = vec2[](vec2(0.15, 0), vec2(0.6, -0.13), vec2(0.9, 0), vec2(0.6, 0.13))[corner];
    place = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * place;
    gl_MeshVerticesEXT[corner].gl_Position = vec4(place.x / aspect, place.y, 0, 1);
    color[corner] = pow(0.5 + 0.5 * cos(around - vec3(0, 2.0944, 4.1888)), vec3(2));
    if (corner < 2) gl_PrimitiveTriangleIndicesEXT[corner] = uvec3(0, corner + 1, corner + 2);
  })";

constexpr const char* petal_fragment = R"(#version 450
  layout(location = 0) in vec3 color;
  layout(location = 0) out vec4 result;
  void main() { result = vec4(color, 1); })";

}  // namespace

int main(int argc, char** argv) {
  example::App app(argc, argv, "mesh_shader");
  if (!app.gpu.info().features.mesh_shaders) {
    std::fprintf(stderr, "%s has no mesh shaders\n", app.gpu.info().name.c_str());
    return EXIT_FAILURE;
  }
  const weft::Pipeline flower = app.gpu.pipeline({.task = weft::Shader::glsl(flower_task),
                                                  .mesh = weft::Shader::glsl(petal_mesh),
                                                  .fragment = weft::Shader::glsl(petal_fragment)});

  while (app.next()) {
    weft::Frame frame = app.gpu.frame();
    weft::Image screen = frame.acquire(app.window);
    const weft::Size size = frame.describe(screen).size;
    frame.draw("flower", {.color = {{screen, weft::clear(0, 0, 0, 1)}}}, flower,
               {{"petals", 12U},
                {"turn", 0.005F * static_cast<float>(app.session.frame())},
                {"aspect", static_cast<float>(size.width) / static_cast<float>(size.height)}},
               {.groups = {1, 1, 1}});
    app.submit(frame, screen);
  }
  return app.finish();
}
