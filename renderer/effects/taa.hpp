#pragma once

#include "renderer/effects/prepass.hpp"

namespace renderer {

/// Temporal anti-aliasing: the camera is jittered, and each frame is blended with the earlier ones.
class Taa {
 public:
  explicit Taa(const weft::Gpu& gpu) : kernel_(gpu.kernel(shader("taa.comp"))) {}

  /// Where frame `number` samples its pixels, from -0.5 to 0.5. The points are evenly spread, and the first is 0.
  static glm::vec2 jitter(std::uint32_t number) {
    return glm::fract(static_cast<float>(number % 16) * glm::vec2(0.7548777F, 0.5698403F) + 0.5F) - 0.5F;
  }

  weft::Image resolve(weft::Frame& frame, weft::Image hdr, const View& view, const Surfaces& surfaces) {
    weft::HistoryImages images = frame.history("taa", history_, frame.describe(hdr));
    // The first frames count equally, so that the picture settles quickly.
    blended_ = images.valid ? std::min(blended_ + 1, most_blended) : 1;
    frame.dispatch("taa", kernel_,
                   {{"view", view.block},
                    {"current", hdr},
                    {"previous", images.previous},
                    {"depths", surfaces.depth},
                    {"motion", surfaces.motion},
                    {"share", 1.0F / static_cast<float>(blended_)},
                    {"result", weft::overwrite(images.current)}});
    frame.keep(images.current);
    return images.current;
  }

  void reset() { history_.reset(); }

 private:
  static constexpr std::uint32_t most_blended = 12;

  weft::Kernel kernel_;
  weft::History history_;
  std::uint32_t blended_ = 0;
};

}  // namespace renderer
