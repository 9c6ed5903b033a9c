#pragma once

#include <algorithm>
#include <glm/exponential.hpp>

#include "renderer/scene/gpu_scene.hpp"
#include "renderer/scene/pictures.hpp"
#include "renderer/shaders.hpp"

namespace renderer {

/// The light of the sun and the sky, for sky.glsl and lighting.glsl.
struct Daylight {
  weft::Data sky;
  weft::Image environment;  ///< A volume of the sky's light from each direction, more blurred in each slice.
};

/// The sky: as a backdrop with the sun and clouds, and as a source of light.
class Sky {
 public:
  explicit Sky(const weft::Gpu& gpu)
      : blur_(gpu.kernel(shader("environment.comp"))),
        backdrop_(
            gpu.pipeline({.vertex = shader("sky.vert"), .fragment = shader("sky.frag"), .depth = {.write = false}})) {
    const Picture noise = pictures::clouds();
    clouds_ = gpu.texture(
        "clouds", {.format = weft::Format::rgba8_unorm, .size = {noise.width, noise.height}, .mips = weft::all_mips},
        noise.texels);
  }

  Daylight light(weft::Frame& frame, const GpuScene& scene, glm::vec3 sun) const {
    const Block block{sun, scene.air.haze_density, sun_color(sun), scene.air.cloud_cover, scene.ground_color};
    Daylight daylight{frame.data(weft::bytes_of(block)),
                      frame.image("environment", {.format = weft::Format::rgba16_float, .size = {24, 32, 6}})};
    frame.dispatch("environment", blur_, {{"sky", daylight.sky}, {"result", weft::overwrite(daylight.environment)}});
    return daylight;
  }

  /// Fills what is still at the far plane. The pass binds "view" and "sky".
  void draw(weft::Draw& draw) const {
    draw.pipeline(backdrop_);
    draw.bind({{"clouds", clouds_}, {"cloud_sampler", weft::sampler::repeat}});
    draw.draw(3);
  }

  void prepare(const weft::Variant& variant) const { backdrop_.prepare(variant); }

 private:
  /// The block `sky` of sky.glsl.
  struct Block {
    glm::vec3 sun;
    float haze_density;
    glm::vec3 sun_color;
    float cloud_cover;
    glm::vec3 ground_color;
    float padding = 0;
  };

  /// The air takes blue out of the sunlight, the more the longer its way is.
  static glm::vec3 sun_color(glm::vec3 sun) {
    const float air_mass = 1 / (std::max(sun.y, 0.0F) + 0.04F);
    const float risen = glm::smoothstep(-0.03F, 0.02F, sun.y);
    return 10.0F * risen * glm::exp(-air_mass * glm::vec3(0.0F, 0.15F, 0.39F));
  }

  weft::Kernel blur_;
  weft::Pipeline backdrop_;
  weft::Texture clouds_;
};

}  // namespace renderer
