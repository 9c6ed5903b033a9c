#pragma once

#include <cmath>
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>

#include "renderer/effects/objects.hpp"
#include "renderer/view.hpp"

namespace renderer {

/// The sun's shadows, for shadows.glsl.
struct ShadowMap {
  weft::Image image;  ///< A layer for each cascade.
  weft::Data cascades;
};

/// Four cascades of shadows. Each covers a sphere of constant size that moves in whole texels, so shadows keep still
/// when the camera moves or turns.
class Shadows {
 public:
  static constexpr std::uint32_t cascade_count = 4;
  static constexpr weft::Format format = weft::Format::d32_float;

  explicit Shadows(const weft::Gpu& gpu) {
    weft::PipelineDesc desc{
        .vertex = shader("shadow.vert"), .streams = {ObjectPainter::vertex_stream()}, .depth = {.slope_bias = -1}};
    solid_ = gpu.pipeline(desc);
    desc.fragment = shader("shadow.frag");
    desc.defines = {{"DISCARDS"}};
    masked_ = gpu.pipeline(desc);
  }

  ShadowMap draw(weft::Frame& frame, const Culling& culling, const GpuScene& scene, const View& view, glm::vec3 sun,
                 std::uint32_t size) const {
    static constexpr std::array<weft::Name, cascade_count> names{"cascade 0", "cascade 1", "cascade 2", "cascade 3"};
    const auto group = frame.group("shadows");
    const Cascades cascades = fit(view, sun, scene.shadow_distance, size);
    weft::Image image = frame.image("map", {.format = format, .size = {size, size}, .layers = cascade_count});
    for (std::uint32_t i = 0; i < cascade_count; ++i) {
      const auto cascade = frame.group(names[i]);
      const glm::mat4& matrix = cascades.clip_from_world[i];
      const Visible visible = culling.cull(frame, "cull", scene.objects.list, matrix, view.camera.eye());
      frame.raster("draw", {.depth = {image, weft::clear_depth(0), weft::layer(i)}},
                   {weft::indirect(visible.draws),
                    {"instances", visible.instances},
                    {"transforms", scene.objects.transforms},
                    {"clip_from_world", matrix}},
                   [this, &scene, visible](weft::Draw& draw) { draw_casters(draw, scene.objects, visible); });
    }
    return {image, frame.data(weft::bytes_of(cascades))};
  }

  /// A map that leaves everything in the sun.
  static ShadowMap none(weft::Frame& frame) {
    weft::Image image = frame.image("no shadows", {.format = format, .layers = cascade_count});
    frame.clear("no shadows", image, weft::clear_depth(0));
    return {image, frame.data(weft::bytes_of(Cascades{}))};
  }

  void prepare() const {
    solid_.prepare({.depth = format});
    masked_.prepare({.depth = format});
  }

 private:
  /// The block `cascades` of shadows.glsl.
  struct Cascades {
    std::array<glm::mat4, cascade_count> clip_from_world{};
    glm::vec4 ends{0};    ///< Distances from the eye.
    glm::vec4 texels{0};  ///< The width of one, in metres.
  };

  static Cascades fit(const View& view, glm::vec3 sun, float distance, std::uint32_t size) {
    const glm::mat4 light_from_world = glm::lookAt(sun, {0, 0, 0}, glm::vec3(std::abs(sun.y) > 0.99F, 1, 0));
    // The cosine of the angle between the camera's axis and the picture's corner.
    const float corner = 1 / glm::length(glm::vec3(view.camera.half_extent(view.aspect()), 1));
    Cascades cascades;
    for (std::uint32_t i = 0; i < cascade_count; ++i) {
      const auto index = static_cast<glm::length_t>(i);
      const float end = distance / std::pow(2.5F, static_cast<float>(cascade_count - 1 - i));
      // The smallest sphere around what the camera sees up to that distance, with a margin for the filter.
      const float middle = end * std::min(0.5F / corner, corner);
      const float reach = std::sqrt(end * end + middle * middle - 2 * end * middle * corner);
      const float radius = reach * (1 + 16.0F / static_cast<float>(size));
      const float texel = 2 * radius / static_cast<float>(size);
      const glm::vec3 center = light_from_world * glm::vec4(view.camera.eye() + view.camera.forward() * middle, 1);
      const glm::vec3 at = glm::round(center / texel) * texel;
      // Depth is reversed, and reaches towards the sun for casters that the camera does not see.
      cascades.clip_from_world[i] = glm::orthoRH_ZO(at.x - radius, at.x + radius, at.y - radius, at.y + radius,
                                                    -at.z + radius, -at.z - radius - distance) *
                                    light_from_world;
      cascades.ends[index] = end;
      cascades.texels[index] = texel;
    }
    return cascades;
  }

  void draw_casters(weft::Draw& draw, const GpuObjects& objects, const Visible& visible) const {
    draw.pipeline(solid_);
    for (std::size_t batch = 0; batch < objects.infos.size(); ++batch) {
      const GpuMaterial& material = objects.materials[objects.infos[batch].material];
      if (material.technique == Technique::blended) {
        break;
      }
      if (material.technique == Technique::masked) {
        draw.pipeline(masked_);
        ObjectPainter::bind_material(draw, material);
      }
      ObjectPainter::draw_batch(draw, objects, visible, batch);
    }
  }

  weft::Pipeline solid_;
  weft::Pipeline masked_;
};

}  // namespace renderer
