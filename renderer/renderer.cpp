#include "renderer/renderer.hpp"

#include <bit>

#include "renderer/effects/bloom.hpp"
#include "renderer/effects/channels.hpp"
#include "renderer/effects/decals.hpp"
#include "renderer/effects/exposure.hpp"
#include "renderer/effects/fog.hpp"
#include "renderer/effects/light_culling.hpp"
#include "renderer/effects/particles.hpp"
#include "renderer/effects/ssao.hpp"
#include "renderer/effects/taa.hpp"
#include "renderer/effects/tone_map.hpp"

namespace renderer {

struct Renderer::Effects {
  Culling culling;
  Shadows shadows;
  Prepass prepass;
  Ssao ssao;
  LightCulling light_culling;
  Sky sky;
  MainPass main;
  Decals decals;
  Fog fog;
  Taa taa;
  Particles particles;
  Bloom bloom;
  Exposure exposure;
  ToneMap tone_map;
  Channels channels;

  GpuGrass no_grass;
  std::optional<Inputs> previous{};
  std::uint32_t frames = 0;
};

namespace {

View make_view(weft::Frame& frame, weft::Size size, const Inputs& now, const Inputs& before, std::uint32_t number) {
  const bool averaged = now.settings.view == ViewMode::lit && now.settings.shows(Effect::taa);
  const glm::vec2 pixels{size.width, size.height};
  const glm::vec2 jitter = averaged ? Taa::jitter(number) * 2.0F / pixels : glm::vec2(0);
  const float aspect = pixels.x / pixels.y;
  const Camera& camera = now.camera;
  const ViewBlock block{.clip_from_world = camera.clip_from_world(aspect, jitter),
                        .previous_clip_from_world = before.camera.clip_from_world(aspect),
                        .eye = camera.eye(),
                        .near_plane = camera.near_plane,
                        .right = camera.right() * camera.half_extent(aspect).x,
                        .time = now.time,
                        .up = camera.up() * camera.half_extent(aspect).y,
                        .previous_time = before.time,
                        .forward = camera.forward(),
                        .noise_shift = averaged ? glm::fract(static_cast<float>(number % 16) * 0.618034F) : 0,
                        .size = pixels,
                        .jitter = jitter};
  return {camera, size, block.clip_from_world, frame.data(weft::bytes_of(block))};
}

}  // namespace

// What only makes transients is always declared. The settings choose only what is consumed, and Weft culls the rest.
Outputs Renderer::draw(weft::Frame& frame, weft::Image& target, const Inputs& inputs) {
  Effects& fx = *effects_;
  const GpuScene& scene = *inputs.scene;
  const Settings& settings = inputs.settings;
  const Inputs before = std::exchange(fx.previous, inputs).value_or(inputs);
  const View view = make_view(frame, frame.describe(target).size, inputs, before, fx.frames++);
  const glm::vec3 eye = view.camera.eye();
  const glm::vec3 sun = settings.sun.direction();

  const GpuGrass& grass = settings.shows(Effect::grass) ? scene.grass : fx.no_grass;
  const VisibleScene visible{&scene.objects, &grass,
                             fx.culling.cull(frame, "cull objects", scene.objects.list, view.clip_from_world, eye),
                             fx.culling.cull(frame, "cull grass", grass.list, view.clip_from_world, eye)};
  const ShadowMap shadows = fx.shadows.draw(frame, fx.culling, scene, view, sun, settings.shadow_size);
  const Surfaces surfaces = fx.prepass.draw(frame, view, visible);
  const weft::Image occlusion = fx.ssao.compute(frame, view, surfaces, scene.occlusion_radius);
  const Lighting lighting{.daylight = fx.sky.light(frame, scene, sun),
                          .shadows = settings.shows(Effect::shadows) ? shadows : Shadows::none(frame),
                          .occlusion = settings.shows(Effect::ssao) ? occlusion : Ssao::none(frame),
                          .lights = scene.lights,
                          .clusters = fx.light_culling.cull(frame, view, scene)};

  weft::Image hdr = fx.main.draw_lit(frame, view, visible, fx.sky, lighting, settings.samples);
  if (settings.shows(Effect::decals)) {
    fx.decals.draw(frame, hdr, view, surfaces, lighting, scene.decals);
  }
  const weft::Image fog = fx.fog.volume(frame, view, lighting, scene);
  if (settings.shows(Effect::fog)) {
    fx.fog.apply(frame, hdr, view, surfaces, fog, scene);
  }

  switch (settings.view) {
    case ViewMode::lit: {
      if (settings.shows(Effect::taa)) {
        hdr = fx.taa.resolve(frame, hdr, view, surfaces);
      }
      if (settings.shows(Effect::particles)) {
        hdr = fx.particles.draw(frame, hdr, view, surfaces, scene.emitters, inputs.time);
      }
      const weft::Image bloom = fx.bloom.blur(frame, hdr, view);
      const weft::Image exposure = fx.exposure.adapt(frame, hdr, std::abs(inputs.time - before.time));
      fx.tone_map.draw(frame, target, hdr, settings.shows(Effect::bloom) ? bloom : hdr, exposure);
      break;
    }
    case ViewMode::unlit:
    case ViewMode::wireframe: {
      const weft::Fill fill = settings.view == ViewMode::wireframe ? weft::Fill::wireframe : weft::Fill::solid;
      fx.channels.show_colors(
          frame, target, fx.main.draw_unlit(frame, view, visible, fx.sky, lighting.daylight, settings.samples, fill));
      break;
    }
    case ViewMode::normals: fx.channels.show_normals(frame, target, surfaces); break;
    case ViewMode::roughness: fx.channels.show_roughness(frame, target, surfaces); break;
    case ViewMode::occlusion: fx.channels.show_occlusion(frame, target, view, surfaces, lighting.occlusion); break;
    case ViewMode::depth: fx.channels.show_depth(frame, target, view, surfaces); break;
  }
  return {shadows.image};
}

Renderer::Renderer(const weft::Gpu& gpu)
    : effects_(new Effects{Culling(gpu), Shadows(gpu), Prepass(gpu), Ssao(gpu), LightCulling(gpu), Sky(gpu),
                           MainPass(gpu), Decals(gpu), Fog(gpu), Taa(gpu), Particles(gpu), Bloom(gpu), Exposure(gpu),
                           ToneMap(gpu), Channels(gpu), GpuGrass::upload(gpu, {})}) {}

Renderer::Renderer(Renderer&& other) noexcept = default;
Renderer& Renderer::operator=(Renderer&& other) noexcept = default;
Renderer::~Renderer() = default;

void Renderer::cut() {
  effects_->taa.reset();
  effects_->particles.reset();
  effects_->exposure.reset();
  effects_->previous.reset();
  effects_->frames = 0;
}

void Renderer::prepare(const weft::Gpu& gpu, weft::Format target) const {
  const Effects& fx = *effects_;
  for (const std::uint32_t samples : sample_counts) {
    if (supports(gpu, samples)) {
      fx.main.prepare(fx.sky, samples, gpu.info().features.wireframe);
    }
  }
  fx.shadows.prepare();
  fx.prepass.prepare();
  fx.decals.prepare();
  fx.fog.prepare();
  fx.particles.prepare();
  fx.tone_map.prepare({{target}});
  fx.channels.prepare({{target}});
}

bool Renderer::supports(const weft::Gpu& gpu, std::uint32_t samples) {
  const std::uint32_t counts = gpu.support(MainPass::format).samples & gpu.support(weft::Format::d32_float).samples;
  return std::has_single_bit(samples) && (counts & samples) != 0;
}

}  // namespace renderer
