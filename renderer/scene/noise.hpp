#pragma once

#include <random>

#include "renderer/scene/scene.hpp"

namespace renderer {

/// Numbers that are the same with every standard library. Draw them one to a statement, or within braces: the order
/// of a function's arguments is not fixed.
class Random {
 public:
  explicit Random(std::uint32_t seed) : engine_(seed) {}

  float operator()(float low, float high) { return low + (high - low) * static_cast<float>(engine_() >> 8U) / 0x1p24F; }

 private:
  std::mt19937 engine_;
};

/// Octaves of Perlin noise, from about -1 to 1.
float noise(glm::vec3 at, int octaves = 1);
float noise(glm::vec2 at, int octaves = 1);

/// Noise with sharp crests, from 0 to about 1.
float ridges(glm::vec2 at, int octaves);

/// Noise that repeats from 0 to 1. Its first octave has `cells` cells across, a power of two.
float tiling_noise(glm::vec2 uv, int cells, int octaves, int seed = 0);

}  // namespace renderer
