// Nine instanced cubes, with vertex layouts from structs, a depth test and 4x MSAA. Weft makes the depth image and the
// multisampled one. The cubes turn, but the frame keeps its shape, so it is planned once.

#include <cinttypes>
#include <cstdio>
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>
#include <vector>

#include "support/example.hpp"
#include "tutorial/cube.hpp"

namespace {

using example::Vertex;

struct Instance {
  glm::vec3 centre;
  glm::vec3 color;
};

constexpr const char* cube_vertex = R"(#version 450
  layout(location = 0) in vec3 position;
  layout(location = 1) in vec3 normal;
  layout(location = 2) in vec3 centre;
  layout(location = 3) in vec3 color;
  layout(location = 0) out vec3 lit;
  layout(push_constant) uniform Constants { mat4 camera; mat4 spin; };
  void main() {
    gl_Position = camera * vec4(centre + mat3(spin) * position, 1);
    lit = color * (0.25 + 0.75 * max(dot(mat3(spin) * normal, normalize(vec3(1, 2, 3))), 0));
  })";

constexpr const char* cube_fragment = R"(#version 450
  layout(location = 0) in vec3 lit;
  layout(location = 0) out vec4 result;
  void main() { result = vec4(lit, 1); })";

/// Three rows of three. Red grows to the right, and green upwards.
std::vector<Instance> make_grid() {
  std::vector<Instance> grid;
  for (const float y : {-1.0F, 0.0F, 1.0F}) {
    for (const float x : {-1.0F, 0.0F, 1.0F}) {
      grid.push_back({{2 * x, 2 * y, 0}, {0.55F + 0.45F * x, 0.55F + 0.45F * y, 0.4F}});
    }
  }
  return grid;
}

glm::mat4 grid_camera(weft::Size screen) {
  const float aspect = static_cast<float>(screen.width) / static_cast<float>(screen.height);
  // The far plane comes first: Weft's default depth test expects reversed depth.
  return glm::perspectiveRH_ZO(glm::radians(40.0F), aspect, 100.0F, 0.1F) * glm::translate(glm::mat4(1), {0, 0, -9});
}

}  // namespace

int main(int argc, char** argv) {
  example::App app(argc, argv, "cubes");
  const weft::Pipeline pipeline = app.gpu.pipeline({
      .vertex = weft::Shader::glsl(cube_vertex),
      .fragment = weft::Shader::glsl(cube_fragment),
      .streams = {weft::per_vertex<Vertex>({{"position", &Vertex::position}, {"normal", &Vertex::normal}}),
                  weft::per_instance<Instance>({{"centre", &Instance::centre}, {"color", &Instance::color}})},
  });
  const example::Mesh cube = example::make_cube();
  const weft::StaticBuffer vertices = app.gpu.static_buffer("vertices", cube.vertices);
  const weft::StaticBuffer indices = app.gpu.static_buffer("indices", cube.indices);
  const weft::StaticBuffer instances = app.gpu.static_buffer("instances", make_grid());

  weft::GraphStats stats;
  while (app.next()) {
    weft::Frame frame = app.gpu.frame();
    weft::Image screen = frame.acquire(app.window);
    const float angle = 0.6F + 0.01F * static_cast<float>(app.session.frame());
    frame.draw("cubes", {.color = {{screen, weft::clear(0, 0, 0, 1)}}, .depth = weft::clear_depth(), .samples = 4},
               pipeline,
               {{"camera", grid_camera(frame.describe(screen).size)},
                {"spin", glm::rotate(glm::mat4(1), angle, glm::vec3(1, 2, 0))}},
               {.count = 36, .instances = 9, .vertices = {vertices, instances}, .indices = indices});
    app.submit(frame, screen);
    // Saving a picture adds a pass, which makes that frame another shape.
    if (!app.session.wants_picture()) {
      stats = app.gpu.graph().stats();
    }
  }
  std::printf("%" PRIu64 " frames: planned %" PRIu64 " time%s, reused the plan %" PRIu64 " times\n", stats.frames,
              stats.plans_built, stats.plans_built == 1 ? "" : "s", stats.plans_reused);
  return app.finish();
}
