#pragma once

#include <glm/matrix.hpp>

#include "renderer/effects/main_pass.hpp"

namespace renderer {

/// Projects pictures on the surfaces that the prepass found, lights them and blends them over the scene.
class Decals {
 public:
  // A box's back faces cover it on the screen even when the camera is inside.
  explicit Decals(const weft::Gpu& gpu)
      : pipeline_(gpu.pipeline({.vertex = shader("decal.vert"),
                                .fragment = shader("decal.frag"),
                                .cull = weft::Cull::front,
                                .blend = {weft::blend::premultiplied}})) {}

  void draw(weft::Frame& frame, weft::Image& hdr, const View& view, const Surfaces& surfaces, const Lighting& lighting,
            const std::vector<GpuDecal>& decals) const {
    frame.raster("decals", {.color = {hdr}},
                 join({lighting.bindings(),
                       {{"view", view.block},
                        {"depths", surfaces.depth},
                        {"normals", surfaces.normals},
                        {"occlusion", lighting.occlusion}}}),
                 [this, &decals](weft::Draw& draw) {
                   draw.pipeline(pipeline_);
                   for (const auto& [decal, texture] : decals) {
                     draw.bind({{"world_from_box", decal.transform},
                                {"box_from_world", glm::inverse(decal.transform)},
                                {"tint", decal.color},
                                {"glow", decal.emissive},
                                {"picture", texture}});
                     draw.draw(36);
                   }
                 });
  }

  void prepare() const { pipeline_.prepare({{MainPass::format}}); }

 private:
  weft::Pipeline pipeline_;
};

}  // namespace renderer
