#pragma once

#include <array>

#include "weft/frame_file.hpp"

namespace weft::bench {

/// A frame that draws the scene several times.
struct Views {
  const char* name = "";
  std::uint32_t count = 1;
  std::uint32_t height = 1080;  ///< Of the picture.
};

/// The multi-view frames that the targets name, and one of 100,000 passes.
inline constexpr std::array<Views, 4> standard_views{
    {{"split_screen", 4, 540}, {"views_16", 16, 270}, {"views_160", 160, 144}, {"views_1640", 1640, 144}}};

/// Repeats all of `single` but its first and last pass, and its first two resources, of which the first is the picture.
Result<FrameFile> repeat_view(const FrameFile& single, const Views& views);

}  // namespace weft::bench
