#pragma once

#include "renderer/effects/culling.hpp"

namespace renderer {

/// Draws wind-blown grass. An instance is a patch, whose blades the vertex shader makes up from their numbers.
/// The pass declares `Visible::draws` as indirect, and binds `Visible::instances` as "patches" and a view as "view".
class GrassPainter {
 public:
  GrassPainter(const weft::Gpu& gpu, std::vector<weft::Define> defines)
      : pipeline_(gpu.pipeline(
            {.vertex = shader("grass.vert"), .fragment = shader("grass.frag"), .defines = std::move(defines)})) {}

  void draw(weft::Draw& draw, const GpuGrass& grass, const Visible& visible,
            weft::Fill fill = weft::Fill::solid) const {
    draw.pipeline(pipeline_, fill);
    draw.bind({{"meadow", grass.meadow}, {"half_width", grass.half_width}, {"bounds", grass.list.bounds_buffer}});
    for (std::size_t level = 0; level < grass.list.batches.size(); ++level) {
      draw.bind({{"first_instance", grass.list.batches[level].first_instance}});
      draw.draw({.indices = grass.indices, .indirect = visible.draw(level)});
    }
  }

  void prepare(const weft::Variant& variant) const { pipeline_.prepare(variant); }

 private:
  weft::Pipeline pipeline_;
};

}  // namespace renderer
