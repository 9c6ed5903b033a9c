#version 450
// Moves each particle. A work group packs its survivors at the start of its part of `moved`, in their order.
#include "particles.glsl"

layout(local_size_x = threads) in;
layout(set = 1, binding = 0) uniform Constants {
  float time;
  float seconds;
};
layout(set = 1, binding = 1) readonly buffer Work { uvec3 groups; uint total; } work;
layout(set = 1, binding = 2) readonly buffer Pool { Particle at[]; } pool;
layout(set = 1, binding = 3) buffer Moved { Particle at[]; } moved;
layout(set = 1, binding = 4) buffer Counts { uint at[]; } counts;

const float longest_step = 1.0 / 30.0;
const float drag = 3.0;

shared uint survives[threads];

// No component depends on its own coordinate, so these eddies neither gather particles nor scatter them.
vec3 eddies(vec3 at, float when) {
  return 0.45 * sin(at.yzx * 1.3 + when * vec3(0.5, 0.7, 0.3)) + 0.35 * cos(at.zxy * 1.7 - when * vec3(0.6, 0.4, 0.8)) +
         0.2 * sin(at.zxy * 4.3 + when * 1.1);
}

vec3 air_velocity(Emitter emitter, vec3 at, float when) {
  vec3 outwards = (at - emitter.axis) * vec3(1.0, 0.0, 1.0);
  vec3 around = vec3(outwards.z, 0.0, -outwards.x) / (length(outwards) + 0.3);
  return emitter.velocity + around * emitter.swirl - outwards * emitter.pull + eddies(at, when) * emitter.turbulence;
}

// Takes a particle through the part of the frame that it was alive for. Its age is already that at the frame's end.
Particle advance(Particle particle) {
  Emitter emitter = emitter_of(particle);
  float span = clamp(particle.age, 0.0, seconds);
  uint steps = uint(span / longest_step) + 1u;
  float each = span / float(steps);
  // Eddies too small to follow give each particle a drift of its own. A few stray far.
  vec4 chance = hash(uvec2(particle.id, 2u));
  vec3 drift = (chance.xyz - 0.5) * mix(0.12, 1.8, pow(chance.w + 1e-3, 6.0)) * emitter.turbulence;
  for (uint i = 0; i < steps; ++i) {
    vec3 air = drift + air_velocity(emitter, particle.position, time - span + float(i) * each);
    particle.velocity = mix(air, particle.velocity, exp(-drag * each));
    particle.position += particle.velocity * each;
  }
  return particle;
}

void main() {
  uint thread = gl_LocalInvocationIndex;
  Particle particle = Particle(vec3(0.0), 0.0, vec3(0.0), 0u);
  bool alive = false;
  if (gl_GlobalInvocationID.x < work.total) {
    particle = pool.at[gl_GlobalInvocationID.x];
    particle.age += seconds;
    alive = particle.age < life_of(particle);
  }
  survives[thread] = alive ? 1u : 0u;
  barrier();

  uint place = 0;
  for (uint i = 0; i < thread; ++i) {
    place += survives[i];
  }
  if (alive) {
    moved.at[gl_WorkGroupID.x * threads + place] = advance(particle);
  }
  if (thread == threads - 1u) {
    counts.at[gl_WorkGroupID.x] = place + survives[thread];
  }
}
