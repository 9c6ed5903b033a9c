#pragma once

#include "renderer/scene/gpu_scene.hpp"
#include "renderer/shaders.hpp"
#include "renderer/view.hpp"

namespace renderer {

/// Divides the frustum into clusters, and finds for each the point lights that reach it. Unlike tiles of the screen,
/// clusters also serve blended surfaces and fog.
class LightCulling {
 public:
  explicit LightCulling(const weft::Gpu& gpu) : kernel_(gpu.kernel(shader("light_culling.comp"))) {}

  /// Gives a bit for each cluster and light, for lights.glsl.
  weft::Buffer cull(weft::Frame& frame, const View& view, const GpuScene& scene) const {
    weft::Buffer clusters = frame.buffer("light clusters", grid.width * grid.height * grid.depth * max_lights / 8);
    frame.dispatch("cull lights", kernel_,
                   {{"view", view.block},
                    {"lights", scene.lights},
                    {"light_count", scene.light_count},
                    {"clusters", weft::overwrite(clusters)}},
                   {.threads = grid});
    return clusters;
  }

 private:
  static constexpr weft::Extent grid{32, 16, 24};

  weft::Kernel kernel_;
};

}  // namespace renderer
