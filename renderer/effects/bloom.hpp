#pragma once

#include <algorithm>
#include <bit>

#include "renderer/shaders.hpp"
#include "renderer/view.hpp"
#include "weft/gpu.hpp"

namespace renderer {

/// The glow around bright things: the picture is shrunk down one mip chain, and summed on the way up another.
class Bloom {
 public:
  explicit Bloom(const weft::Gpu& gpu)
      : down_(gpu.kernel(shader("bloom_down.comp"))), up_(gpu.kernel(shader("bloom_up.comp"))) {}

  /// An image whose first mip is `hdr`, widely blurred.
  weft::Image blur(weft::Frame& frame, weft::Image hdr, const View& view) const {
    const auto group = frame.group("bloom");
    const weft::Size size = view.half_size();
    // The smallest mip is about eight texels high, so the glow has the same reach at every resolution.
    const auto bits = static_cast<std::uint32_t>(std::bit_width(std::min(size.width, size.height)));
    const std::uint32_t mips = std::max(bits, 4U) - 3;
    const weft::ImageDesc chain{.format = weft::Format::rgba16_float, .size = size, .mips = mips};

    weft::Image shrunk = frame.image("shrunk", chain);
    for (std::uint32_t mip = 0; mip < mips; ++mip) {
      frame.dispatch("down", down_,
                     {{"source", mip == 0 ? weft::view(hdr, {}) : weft::view(shrunk, weft::mip(mip - 1))},
                      {"result", weft::overwrite(shrunk, weft::mip(mip))}});
    }
    weft::Image summed = frame.image("summed", chain);
    for (std::uint32_t mip = mips - 1; mip-- > 0;) {
      frame.dispatch("up", up_,
                     {{"finer", weft::view(shrunk, weft::mip(mip))},
                      {"coarser", weft::view(mip + 2 == mips ? shrunk : summed, weft::mip(mip + 1))},
                      {"result", weft::overwrite(summed, weft::mip(mip))}});
    }
    return mips > 1 ? summed : shrunk;
  }

 private:
  weft::Kernel down_;
  weft::Kernel up_;
};

}  // namespace renderer
