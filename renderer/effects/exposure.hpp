#pragma once

#include <cmath>

#include "renderer/shaders.hpp"
#include "weft/gpu.hpp"

namespace renderer {

/// Auto-exposure, which follows the picture's brightness as an eye does: slowly, and not all the way.
class Exposure {
 public:
  explicit Exposure(const weft::Gpu& gpu) : kernel_(gpu.kernel(shader("exposure.comp"))) {}

  /// One texel with the factor for `hdr`, `seconds` after the last frame.
  weft::Image adapt(weft::Frame& frame, weft::Image hdr, float seconds) {
    weft::HistoryImages images = frame.history("exposure", history_, {.format = weft::Format::r32_float});
    frame.dispatch("exposure", kernel_,
                   {{"hdr", hdr},
                    {"previous", images.previous},
                    {"share", images.valid ? 1 - std::exp(-2 * seconds) : 1.0F},
                    {"result", weft::overwrite(images.current)}},
                   weft::groups(1));
    frame.keep(images.current);
    return images.current;
  }

  void reset() { history_.reset(); }

 private:
  weft::Kernel kernel_;
  weft::History history_;
};

}  // namespace renderer
