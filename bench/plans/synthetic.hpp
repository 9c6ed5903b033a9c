#pragma once

#include <cstdint>

#include "weft/frame_file.hpp"

// Frames of the benchmarks' kinds, drawn from a seed. A seed means the same frame on every machine.

namespace weft::bench {

enum class Kind : std::uint8_t {
  tangle,  ///< Each pass reads a few recent resources of any size, and writes one.
  chains,  ///< Independent chains of filters, of different lengths and sizes, and a pass that gathers their ends.
  views,   ///< `view`, repeated at some size.
};

/// A frame of about this many passes. With `async`, tangles and chains mix raster passes with async ones.
Result<FrameFile> synthetic_frame(Kind kind, std::uint32_t passes, std::uint64_t seed, bool async,
                                  const FrameFile& view);

}  // namespace weft::bench
