#include "renderer/scene/noise.hpp"

#include <stb_perlin.h>

#include <cmath>

namespace renderer {

float noise(glm::vec3 at, int octaves) { return stb_perlin_fbm_noise3(at.x, at.y, at.z, 2.03F, 0.5F, octaves); }

float noise(glm::vec2 at, int octaves) { return noise(glm::vec3(at, 0.37F), octaves); }

float ridges(glm::vec2 at, int octaves) { return stb_perlin_ridge_noise3(at.x, at.y, 0.61F, 2.07F, 0.52F, 1, octaves); }

float tiling_noise(glm::vec2 uv, int cells, int octaves, int seed) {
  float sum = 0;
  float weight = 1;
  for (int octave = 0; octave < octaves; ++octave, cells *= 2, weight *= 0.58F) {
    const glm::vec2 at = uv * static_cast<float>(cells) + 0.3F * static_cast<float>(octave);
    sum += weight * stb_perlin_noise3_seed(at.x, at.y, 0.43F, cells, cells, 0, seed * 16 + octave);
  }
  return sum;
}

}  // namespace renderer
