#pragma once

#include "renderer/effects/prepass.hpp"

namespace renderer {

/// Screen-space ambient occlusion at half size. A texel holds the share of the sky that is open, and its distance
/// along the camera's axis, so that occlusion.glsl can enlarge the image without blurring across edges.
class Ssao {
 public:
  explicit Ssao(const weft::Gpu& gpu)
      : search_(gpu.kernel(shader("ssao.comp"))), blur_(gpu.kernel(shader("ssao_blur.comp"))) {}

  weft::Image compute(weft::Frame& frame, const View& view, const Surfaces& surfaces, float radius) const {
    const auto group = frame.group("ssao");
    weft::Image noisy = frame.image("noisy", {.format = format, .size = view.half_size()});
    weft::Image blurred = frame.image("blurred", {.format = format, .size = view.half_size()});
    frame.dispatch("search", search_,
                   {{"view", view.block},
                    {"depths", surfaces.depth},
                    {"normals", surfaces.normals},
                    {"radius", radius},
                    {"result", weft::overwrite(noisy)}});
    frame.dispatch("blur", blur_, {{"noisy", noisy}, {"result", weft::overwrite(blurred)}});
    return blurred;
  }

  /// An image that occludes nothing.
  static weft::Image none(weft::Frame& frame) {
    weft::Image open = frame.image("no occlusion", {.format = format});
    frame.clear("no occlusion", open, weft::clear(1, 1));
    return open;
  }

 private:
  static constexpr weft::Format format = weft::Format::rgba16_float;

  weft::Kernel search_;
  weft::Kernel blur_;
};

}  // namespace renderer
