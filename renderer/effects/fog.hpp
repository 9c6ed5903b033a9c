#pragma once

#include "renderer/effects/main_pass.hpp"

namespace renderer {

/// Volumetric fog, in a grid of froxels that fills the frustum as far as there are shadows.
class Fog {
 public:
  explicit Fog(const weft::Gpu& gpu)
      : scatter_(gpu.kernel(shader("fog_scatter.comp"))),
        integrate_(gpu.kernel(shader("fog_integrate.comp"))),
        apply_(gpu.pipeline({.fragment = shader("fog.frag"), .blend = {weft::blend::premultiplied}})) {}

  /// A volume of the light that the fog adds between the eye and each froxel, and the share that it hides.
  weft::Image volume(weft::Frame& frame, const View& view, const Lighting& lighting, const GpuScene& scene) const {
    const auto group = frame.group("fog");
    weft::Image scattered = frame.image("scattered", froxels);
    weft::Image integrated = frame.image("integrated", froxels);
    frame.dispatch("scatter", scatter_,
                   join({lighting.bindings(),
                         {{"view", view.block},
                          {"reach", scene.shadow_distance},
                          {"density", scene.air.fog_density},
                          {"height", scene.air.fog_height},
                          {"radius", scene.air.fog_radius},
                          {"result", weft::overwrite(scattered)}}}));
    frame.dispatch("integrate", integrate_, {{"scattered", scattered}, {"result", weft::overwrite(integrated)}},
                   weft::threads(froxels.size.width, froxels.size.height));
    return integrated;
  }

  /// Lays a volume over the scene.
  void apply(weft::Frame& frame, weft::Image& hdr, const View& view, const Surfaces& surfaces, weft::Image volume,
             const GpuScene& scene) const {
    frame.fullscreen(
        "fog", apply_, hdr,
        {{"view", view.block}, {"depths", surfaces.depth}, {"volume", volume}, {"reach", scene.shadow_distance}});
  }

  void prepare() const { apply_.prepare({{MainPass::format}}); }

 private:
  static constexpr weft::ImageDesc froxels{.format = weft::Format::rgba16_float, .size = {80, 45, 64}};

  weft::Kernel scatter_;
  weft::Kernel integrate_;
  weft::Pipeline apply_;
};

}  // namespace renderer
