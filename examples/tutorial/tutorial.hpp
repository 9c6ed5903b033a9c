#pragma once

// The steps of docs/tutorial.md.

#include <functional>
#include <weft/weft.hpp>

namespace tutorial {

/// Declares the passes that draw one picture.
using Painter = std::function<void(weft::Frame& frame, weft::Image& screen)>;

/// The painter that the tutorial has at the end of a step, from 1 to 4.
Painter make_painter(const weft::Gpu& gpu, int step);

}  // namespace tutorial
