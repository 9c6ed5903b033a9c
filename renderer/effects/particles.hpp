#pragma once

#include <algorithm>
#include <cmath>

#include "renderer/effects/main_pass.hpp"

namespace renderer {

/// Glowing particles that live on the GPU. The CPU says only how many are born, and never learns how many are alive.
class Particles {
 public:
  explicit Particles(const weft::Gpu& gpu)
      : emit_(gpu.kernel(shader("particles_emit.comp"))),
        simulate_(gpu.kernel(shader("particles_simulate.comp"))),
        compact_(gpu.kernel(shader("particles_compact.comp"))),
        pipeline_(gpu.pipeline({.vertex = shader("particles.vert"),
                                .fragment = shader("particles.frag"),
                                .topology = weft::Topology::triangle_strip,
                                .blend = {weft::blend::additive}})),
        pool_(gpu.buffer("particles", capacity * particle_bytes)),
        draw_(gpu.buffer("particle draw", sizeof(weft::IndirectDraw))) {}

  /// Brings the particles up to `time`, and gives a copy of `hdr` with them in it. They are drawn without jitter, since
  /// they come after TAA, which would smear them.
  weft::Image draw(weft::Frame& frame, weft::Image hdr, const View& view, const Surfaces& surfaces,
                   const GpuEmitters& emitters, float time) {
    if (emitters.all.empty()) {
      return hdr;
    }
    const auto group = frame.group("particles");
    weft::Buffer pool = frame.import(pool_);
    weft::Buffer draw = frame.import(draw_);
    advance(frame, pool, draw, emitters, time);

    weft::Image result = frame.image("result", frame.describe(hdr));
    frame.copy("copy", hdr, result);
    frame.draw("draw", {.color = {result}}, pipeline_,
               {{"view", view.block}, {"depths", surfaces.depth}, {"emitters", emitters.buffer}, {"pool", pool}},
               {.indirect = draw});
    return result;
  }

  /// The next frame starts afresh, as if the emitters had always been running.
  void reset() { source_ = {}; }

  void prepare() const { pipeline_.prepare({{MainPass::format}}); }

 private:
  // These agree with particles.glsl.
  static constexpr std::uint64_t particle_bytes = 32;
  static constexpr std::uint32_t threads = 64;
  /// In a long frame, all the old particles and all the new ones are there at once.
  static constexpr std::uint32_t capacity = 2 * max_particles;

  /// One emitter's part of a frame, as in particles_emit.comp.
  struct Births {
    std::uint32_t place;
    std::uint32_t count;
    std::uint32_t first_number;
    float first_age;
  };

  /// An emitter's particle number n is born at n / rate, whatever the frame rate. Those that would be dead again by
  /// `end` are left out.
  static std::vector<Births> births_between(const std::vector<Emitter>& emitters, double start, double end) {
    std::vector<Births> all;
    std::uint32_t place = 0;
    for (const Emitter& emitter : emitters) {
      const double rate = emitter.rate;
      const double first = std::floor(std::max(start, end - double{emitter.life}) * rate) + 1;
      const auto count = static_cast<std::uint32_t>(std::floor(end * rate) + 1 - first);
      all.push_back({place, count, static_cast<std::uint32_t>(static_cast<std::int64_t>(first)),
                     static_cast<float>(start - first / rate)});
      place += count;
    }
    return all;
  }

  void advance(weft::Frame& frame, weft::Buffer& pool, weft::Buffer& draw, const GpuEmitters& emitters, float time) {
    const bool continues = source_.state() == emitters.buffer.state() && time >= time_ && time < time_ + longest_life;
    const double start = continues ? time_ : double{time} - longest_life;
    source_ = emitters.buffer;
    time_ = time;
    if (!continues) {
      frame.clear("reset", draw);
    }

    const std::vector<Births> births = births_between(emitters.all, start, time);
    weft::Buffer work = frame.buffer("work", sizeof(weft::Extent) + sizeof(std::uint32_t));
    weft::Buffer moved = frame.buffer("moved", capacity * particle_bytes);
    weft::Buffer counts = frame.buffer("counts", capacity / threads * sizeof(std::uint32_t));
    frame.dispatch("emit", emit_,
                   {{"emitters", emitters.buffer},
                    {"births", frame.data(births)},
                    {"born", births.back().place + births.back().count},
                    {"capacity", capacity},
                    {"draw", draw},
                    {"pool", pool},
                    {"work", weft::overwrite(work)}},
                   weft::groups(static_cast<std::uint32_t>(births.size())));
    frame.dispatch("simulate", simulate_,
                   {{"emitters", emitters.buffer},
                    {"time", time},
                    {"seconds", static_cast<float>(double{time} - start)},
                    {"work", work},
                    {"pool", pool},
                    {"moved", weft::overwrite(moved)},
                    {"counts", weft::overwrite(counts)}},
                   {.indirect = work});
    frame.dispatch("compact", compact_,
                   {{"work", work}, {"moved", moved}, {"counts", counts}, {"pool", pool}, {"draw", draw}},
                   {.indirect = work});
  }

  weft::Kernel emit_;
  weft::Kernel simulate_;
  weft::Kernel compact_;
  weft::Pipeline pipeline_;
  weft::LastingBuffer pool_;   ///< The living particles, without gaps.
  weft::LastingBuffer draw_;   ///< An `IndirectDraw`, with an instance for each.
  weft::StaticBuffer source_;  ///< The emitters that they came from.
  float time_ = 0;
};

}  // namespace renderer
