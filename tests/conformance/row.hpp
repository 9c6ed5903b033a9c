#pragma once

#include "conformance/conformance.hpp"

namespace weft::test {

/// Submits the frame with a row of `columns` texels, each from a draw of its own after `prepare(draw, column)`.
template <class Prepare>
Words row(Frame& frame, Format format, std::uint32_t columns, Bindings bindings, Prepare prepare) {
  Image target = frame.image("row", {format, {columns, 1}});
  frame.raster("row", {.color = {{target, clear()}}}, bindings, [&](Draw& draw) {
    for (std::uint32_t column = 0; column < columns; ++column) {
      prepare(draw, column);
      draw.scissor({static_cast<std::int32_t>(column), 0, 1, 1});
      draw.draw(3);
    }
  });
  return run(frame, target);
}

}  // namespace weft::test
