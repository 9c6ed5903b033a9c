#pragma once

#include "renderer/effects/grass.hpp"
#include "renderer/effects/objects.hpp"
#include "renderer/view.hpp"

namespace renderer {

/// What the camera sees of a scene.
struct VisibleScene {
  const GpuObjects* objects;
  const GpuGrass* grass;
  Visible instances;
  Visible patches;

  /// What `ObjectPainter` and `GrassPainter` need of a pass.
  [[nodiscard]] std::array<weft::Binding, 5> bindings(const View& view) const {
    return {{{"view", view.block},
             weft::indirect(instances.draws),
             weft::indirect(patches.draws),
             {"instances", instances.instances},
             {"patches", patches.instances}}};
  }
};

/// The nearest solid surface at each pixel, with one sample. See surfaces.glsl.
struct Surfaces {
  weft::Image depth;
  weft::Image normals;  ///< With roughness.
  weft::Image motion;   ///< How far it has moved on the screen by itself, apart from the camera's motion.
};

/// The pass that finds `Surfaces`, for the effects that work on the screen.
class Prepass {
 public:
  explicit Prepass(const weft::Gpu& gpu) : objects_(gpu, "prepass.frag"), grass_(gpu, {{"PREPASS"}}) {}

  Surfaces draw(weft::Frame& frame, const View& view, const VisibleScene& scene) const {
    Surfaces surfaces{frame.image("depth", {.format = formats.depth, .size = view.size}),
                      frame.image("normals", {.format = formats.color[0], .size = view.size}),
                      frame.image("motion", {.format = formats.color[1], .size = view.size})};
    frame.raster("prepass",
                 {.color = {{surfaces.normals, weft::clear()}, {surfaces.motion, weft::clear()}},
                  .depth = {surfaces.depth, weft::clear_depth(0)}},
                 scene.bindings(view), [this, scene](weft::Draw& draw) {
                   grass_.draw(draw, *scene.grass, scene.patches);
                   objects_.draw_solid(draw, *scene.objects, scene.instances);
                 });
    return surfaces;
  }

  void prepare() const {
    objects_.prepare(formats);
    grass_.prepare(formats);
  }

 private:
  static constexpr weft::Variant formats{{weft::Format::rgb10a2_unorm, weft::Format::rg16_float},
                                         weft::Format::d32_float};

  ObjectPainter objects_;
  GrassPainter grass_;
};

}  // namespace renderer
