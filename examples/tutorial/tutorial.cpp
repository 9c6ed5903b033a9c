#include "tutorial.hpp"

#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>
#include <vector>

#include "cube.hpp"

namespace tutorial {
namespace {

using example::Vertex;

Painter triangle(const weft::Gpu& gpu) {
  const weft::Pipeline pipeline = gpu.pipeline({.vertex = "triangle.vert", .fragment = "triangle.frag"});
  return [pipeline](weft::Frame& frame, weft::Image& screen) {
    frame.draw("triangle", {.color = {{screen, weft::clear(0, 0, 0, 1)}}}, pipeline, {}, {.count = 3});
  };
}

struct Object {
  glm::mat4 model;
  glm::vec4 color;
};

struct Scene {
  weft::StaticBuffer vertices;
  weft::StaticBuffer indices;
  std::vector<Object> objects;

  void draw(weft::Draw& draw, const weft::Pipeline& pipeline) const {
    draw.pipeline(pipeline);
    for (const Object& object : objects) {
      draw.bind({{"object", object}});
      draw.draw({.count = 36, .vertices = {vertices}, .indices = indices});
    }
  }
};

/// Two boxes on a floor.
Scene make_scene(const weft::Gpu& gpu) {
  const auto box = [](glm::vec3 centre, glm::vec3 size) {
    return glm::scale(glm::translate(glm::mat4(1), centre), size);
  };
  const example::Mesh cube = example::make_cube();
  return {.vertices = gpu.static_buffer("vertices", cube.vertices),
          .indices = gpu.static_buffer("indices", cube.indices),
          .objects = {{box({0, -0.05F, 0}, {7, 0.1F, 5}), {0.6F, 0.6F, 0.6F, 1}},
                      {box({-1, 1, 0}, {1, 2, 1}), {0.8F, 0.1F, 0.1F, 1}},
                      {box({2, 0.4F, 1}, {0.8F, 0.8F, 0.8F}), {6, 4, 1, 1}}}};
}

weft::PipelineDesc scene_pipeline() {
  return {.vertex = "scene.vert",
          .fragment = "scene.frag",
          .streams = {weft::per_vertex<Vertex>({{"position", &Vertex::position}, {"normal", &Vertex::normal}})},
          .cull = weft::Cull::back};
}

glm::mat4 eye(weft::Size size) {
  const float aspect = static_cast<float>(size.width) / static_cast<float>(size.height);
  return glm::perspectiveRH_ZO(0.7F, aspect, 100.0F, 0.1F) *
         glm::lookAtRH(glm::vec3(0, 5, 8), glm::vec3(0), glm::vec3(0, 1, 0));
}

glm::mat4 sun() {
  return glm::orthoRH_ZO(-5.0F, 5.0F, -5.0F, 5.0F, 12.0F, 0.0F) *
         glm::lookAtRH(glm::vec3(-3, 4, 1), glm::vec3(0), glm::vec3(0, 1, 0));
}

constexpr weft::ClearColor sky = weft::clear(0.1F, 0.2F, 0.4F, 1);

Painter boxes(const weft::Gpu& gpu) {
  return [scene = make_scene(gpu), lit = gpu.pipeline(scene_pipeline())](weft::Frame& frame, weft::Image& screen) {
    frame.raster("scene", {.color = {{screen, sky}}, .depth = weft::clear_depth(), .samples = 4},
                 {{"camera", eye(frame.describe(screen).size)}}, [&](weft::Draw& draw) { scene.draw(draw, lit); });
  };
}

weft::Image shadow_map(weft::Frame& frame, const Scene& scene, const weft::Pipeline& caster) {
  weft::Image depth = frame.image("shadow map", {.format = weft::Format::d32_float, .size = {1024, 1024}});
  frame.raster("shadows", {.depth = {depth, weft::clear_depth()}}, {{"camera", sun()}},
               [&](weft::Draw& draw) { scene.draw(draw, caster); });
  return depth;
}

Painter shadowed_boxes(const weft::Gpu& gpu) {
  weft::PipelineDesc casting = scene_pipeline();
  casting.fragment = {};
  casting.depth.slope_bias = -2;
  weft::PipelineDesc shadowed = scene_pipeline();
  shadowed.defines = {{"SHADOWS"}};

  return [scene = make_scene(gpu), caster = gpu.pipeline(casting), lit = gpu.pipeline(shadowed)](weft::Frame& frame,
                                                                                                 weft::Image& target) {
    frame.raster("scene", {.color = {{target, sky}}, .depth = weft::clear_depth(), .samples = 4},
                 {{"camera", eye(frame.describe(target).size)},
                  {"sun", sun()},
                  {"shadows", shadow_map(frame, scene, caster)},
                  {"compare", weft::sampler::shadow}},
                 [&](weft::Draw& draw) { scene.draw(draw, lit); });
  };
}

weft::Image blur(weft::Frame& frame, const weft::Kernel& kernel, weft::Image source, glm::vec2 step) {
  weft::Image result = frame.image("blurred", frame.describe(source));
  frame.dispatch("blur", kernel, {{"source", source}, {"result", weft::overwrite(result)}, {"step", step}});
  return result;
}

Painter glowing_boxes(const weft::Gpu& gpu) {
  const weft::Kernel kernel = gpu.kernel("blur.comp");
  const weft::Pipeline tonemap = gpu.pipeline({.fragment = "tonemap.frag"});

  return [=, paint_scene = shadowed_boxes(gpu)](weft::Frame& frame, weft::Image& screen) {
    weft::Image hdr = frame.image("hdr", {.format = weft::Format::rgba16_float, .size = weft::relative(screen)});
    paint_scene(frame, hdr);
    weft::Image small = frame.image("small", {.format = weft::Format::rgba16_float, .size = weft::relative(hdr, 0.5F)});
    frame.blit("shrink", hdr, small);
    const weft::Image glow = blur(frame, kernel, blur(frame, kernel, small, {1, 0}), {0, 1});
    frame.fullscreen("tonemap", tonemap, screen, {{"scene", hdr}, {"glow", glow}});
  };
}

}  // namespace

Painter make_painter(const weft::Gpu& gpu, int step) {
  return std::array{triangle, boxes, shadowed_boxes, glowing_boxes}.at(step - 1)(gpu);
}

}  // namespace tutorial
