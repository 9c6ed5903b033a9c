#include "renderer/scene/pictures.hpp"

#include <algorithm>
#include <glm/geometric.hpp>
#include <glm/gtc/constants.hpp>

#include "renderer/scene/noise.hpp"

namespace renderer::pictures {

namespace {

/// `paint` gives the stored numbers, from 0 to 1, for each texel's centre.
template <class Paint>
Picture make(const char* name, std::uint32_t width, std::uint32_t height, const Paint& paint) {
  Picture picture{name, width, height, {}};
  for (std::uint32_t i = 0; i < width * height; ++i) {
    const glm::vec4 color = paint((glm::vec2(i % width, i / width) + 0.5F) / glm::vec2(width, height));
    for (int channel = 0; channel < 4; ++channel) {
      picture.texels.push_back(static_cast<std::uint8_t>(std::lround(std::clamp(color[channel], 0.0F, 1.0F) * 255)));
    }
  }
  return picture;
}

float distance_to_stroke(glm::vec2 point, glm::vec2 from, glm::vec2 to) {
  const float along = glm::dot(point - from, to - from) / glm::dot(to - from, to - from);
  return glm::distance(point, glm::mix(from, to, std::clamp(along, 0.0F, 1.0F)));
}

/// A row of made-up letters: each is a stem with three twigs, in a square of its own.
class Runes {
 public:
  Runes(std::uint32_t seed, int count) {
    Random random(seed);
    for (int i = 0; i < 3 * count; ++i) {
      const float height = 0.2F + 0.2F * std::floor(random(0, 4));
      const float side = random(0, 1) < 0.5F ? 0.22F : 0.78F;
      const bool down = height < 0.3F || (height < 0.7F && random(0, 1) < 0.5F);
      twigs_.push_back({glm::vec2(0.5F, height), glm::vec2(side, height + (down ? 0.22F : -0.22F))});
    }
  }

  /// How far `point` is from the strokes of a letter.
  [[nodiscard]] float distance(float letter, glm::vec2 point) const {
    float nearest = distance_to_stroke(point, {0.5F, 0.16F}, {0.5F, 0.84F});
    for (std::size_t i = 0; i < 3; ++i) {
      const auto& [from, to] = twigs_[(3 * static_cast<std::size_t>(letter) + i) % twigs_.size()];
      nearest = std::min(nearest, distance_to_stroke(point, from, to));
    }
    return nearest;
  }

 private:
  std::vector<std::array<glm::vec2, 2>> twigs_;
};

glm::vec4 ink(float distance, float width) {
  return {1, 1, 1, 1 - glm::smoothstep(0.6F * width, 1.4F * width, distance)};
}

}  // namespace

Picture clouds() {
  return make("clouds", 256, 256, [](glm::vec2 uv) {
    return glm::vec4(0.5F + 0.45F * tiling_noise(uv, 4, 5, 1), 0.5F + 0.6F * tiling_noise(uv, 8, 4, 2), 0, 1);
  });
}

Picture stone() {
  return make("stone", 256, 256, [](glm::vec2 uv) {
    const float grey = 0.8F + 0.13F * tiling_noise(uv, 4, 6, 3) + 0.08F * tiling_noise(uv, 64, 2, 4);
    const float lichen = glm::smoothstep(0.25F, 0.5F, tiling_noise(uv, 16, 4, 5) + 0.5F * tiling_noise(uv, 2, 2, 6));
    return glm::vec4(glm::mix(glm::vec3(grey), {1, 1, 0.86F}, 0.6F * lichen), 1);
  });
}

Picture soil() {
  return make("soil", 256, 256, [](glm::vec2 uv) {
    const float grit = glm::smoothstep(0.35F, 0.5F, tiling_noise(uv, 64, 1, 6));
    return glm::vec4(glm::vec3(0.8F + 0.16F * tiling_noise(uv, 8, 5, 7) + 0.16F * grit), 1);
  });
}

Picture tile() {
  return make("tile", 256, 256, [](glm::vec2 uv) {
    const glm::vec2 from_joint = 0.5F - glm::abs(uv - 0.5F);
    const float slab = glm::smoothstep(0.002F, 0.007F, std::min(from_joint.x, from_joint.y));
    return glm::vec4(glm::vec3(0.68F + 0.26F * slab + 0.035F * tiling_noise(uv, 8, 6, 9)), 1);
  });
}

Picture bumps() {
  return make("bumps", 256, 256, [](glm::vec2 uv) {
    const auto height = [uv](float x, float y) { return tiling_noise(uv + glm::vec2(x, y) / 256.0F, 8, 5, 3); };
    const float here = height(0, 0);
    return glm::vec4(glm::normalize(glm::vec3(here - height(1, 0), height(0, 1) - here, 0.3F)) * 0.5F + 0.5F, 1);
  });
}

Picture rune_column(std::uint32_t seed) {
  const Runes runes(seed, 5);
  return make("rune column", 64, 320,
              [&](glm::vec2 uv) { return ink(runes.distance(uv.y * 5, {uv.x, glm::fract(uv.y * 5)}), 0.034F); });
}

Picture rune_circle() {
  const Runes runes(7, 24);
  return make("rune circle", 512, 512, [&](glm::vec2 uv) {
    const glm::vec2 at = uv * 2.0F - 1.0F;
    const float radius = glm::length(at);
    const float letter = (std::atan2(at.y, at.x) / glm::two_pi<float>() + 0.5F) * 24;
    const float rings = std::min({std::abs(radius - 0.96F), std::abs(radius - 0.7F), std::abs(radius - 0.46F)});
    return ink(std::min(rings, 0.22F * runes.distance(letter, {glm::fract(letter), (radius - 0.72F) / 0.22F})), 0.009F);
  });
}

Picture stain() {
  return make("stain", 128, 128, [](glm::vec2 uv) {
    const float inside = 1 - 2 * glm::distance(uv, {0.5F, 0.5F});
    const float grain = tiling_noise(uv, 8, 4, 8);
    return glm::vec4(glm::vec3(0.85F + 0.3F * grain), glm::smoothstep(0.2F, 0.4F, inside * (1 + 1.6F * grain)));
  });
}

}  // namespace renderer::pictures
