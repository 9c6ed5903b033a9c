#pragma once

#include <array>
#include <cstdint>

#include "support/gpu_test.hpp"

namespace weft::test {

using Vec2 = std::array<float, 2>;
using Vec4 = std::array<float, 4>;
using Pixel = std::array<std::uint8_t, 4>;

inline constexpr Pixel nothing{0, 0, 0, 0};
inline constexpr Pixel red{255, 0, 0, 255};
inline constexpr Pixel green{0, 255, 0, 255};

/// Draws to small images, and reads them back.
class DrawingTest : public GpuTest {
 protected:
  static constexpr std::uint32_t side = 8;

  static Image canvas(Frame& frame, Format format = Format::rgba8_unorm) {
    return frame.image("canvas", {.format = format, .size = {side, side}});
  }

  /// Submits the frame and gives a resource's contents; an image's row by row from the top.
  template <class T = Pixel, class Resource>
  static std::vector<T> finish(Frame& frame, Resource resource) {
    const Readback ticket = frame.readback("result", resource);
    EXPECT_OK(frame.submit());
    std::vector<T> result = values<T>(ticket);
    if (result.empty()) {
      result.resize(side * side);
    }
    return result;
  }

  /// The first word that a kernel writes to its buffer `result`.
  std::uint32_t result_of(const Kernel& kernel, std::vector<Binding> bindings = {}) {
    Frame frame = gpu().frame();
    Buffer result = frame.buffer("result", 4);
    bindings.emplace_back(Slot("result"), overwrite(result));
    frame.dispatch("run", kernel, bindings, groups(1));
    return finish<std::uint32_t>(frame, result)[0];
  }
};

}  // namespace weft::test
