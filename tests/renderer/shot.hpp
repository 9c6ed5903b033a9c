#pragma once

#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <glm/common.hpp>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <string>
#include <vector>

namespace renderer::test {

/// A picture with 8-bit RGBA pixels.
struct Shot {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> bytes{};

  /// It is empty if the file cannot be read.
  static Shot load(const std::string& path) {
    Shot shot;
    if (stbi_uc* pixels = stbi_load(path.c_str(), &shot.width, &shot.height, nullptr, 4)) {
      shot.bytes.assign(pixels, pixels + 4 * shot.width * shot.height);
      stbi_image_free(pixels);
    }
    return shot;
  }

  [[nodiscard]] bool save(const std::string& path) const {
    return stbi_write_png(path.c_str(), width, height, 4, bytes.data(), 0) != 0;
  }

  [[nodiscard]] glm::ivec3 at(glm::ivec2 pixel) const {
    const std::size_t first = 4 * (static_cast<std::size_t>(pixel.y) * width + pixel.x);
    return {bytes.at(first), bytes.at(first + 1), bytes.at(first + 2)};
  }

  /// The mean of a pixel's channels.
  [[nodiscard]] int grey(glm::ivec2 pixel) const { return (at(pixel).r + at(pixel).g + at(pixel).b) / 3; }

  /// How many pixels satisfy `wanted`, which is given their places.
  template <class Predicate>
  [[nodiscard]] int count(const Predicate& wanted) const {
    int found = 0;
    for (int i = 0; i < width * height; ++i) {
      found += wanted(glm::ivec2(i % width, i / width)) ? 1 : 0;
    }
    return found;
  }
};

inline int largest_difference(glm::ivec3 a, glm::ivec3 b) {
  const glm::ivec3 difference = glm::abs(a - b);
  return std::max({difference.r, difference.g, difference.b});
}

/// The share of pixels in which some channel differs by more than `tolerance`.
inline double share_changed(const Shot& a, const Shot& b, int tolerance) {
  if (a.bytes.empty() || a.width != b.width || a.height != b.height) {
    return 1;
  }
  const int changed =
      a.count([&](glm::ivec2 pixel) { return largest_difference(a.at(pixel), b.at(pixel)) > tolerance; });
  return static_cast<double>(changed) / (a.width * a.height);
}

}  // namespace renderer::test
