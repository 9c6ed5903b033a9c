#version 450
// A work group adds one emitter's new particles behind those that are alive.
#include "particles.glsl"

layout(local_size_x = threads) in;

struct Births {
  uint place;  // Among all the new particles.
  uint count;
  uint first_number;
  float first_age;
};

layout(set = 1, binding = 0) uniform Constants {
  uint capacity;
  uint born;
};
layout(set = 1, binding = 1) readonly buffer AllBirths { Births at[]; } births;
layout(set = 1, binding = 2) readonly buffer Draw { uint vertices, alive, first, first_instance; } draw;
layout(set = 1, binding = 3) buffer Pool { Particle at[]; } pool;
layout(set = 1, binding = 4) buffer Work { uvec3 groups; uint total; } work;

void main() {
  uint index = gl_WorkGroupID.x;
  Emitter emitter = emitters.at[index];
  Births own = births.at[index];
  uint total = min(draw.alive + born, capacity);
  for (uint i = gl_LocalInvocationIndex; i < own.count && draw.alive + own.place + i < total; i += threads) {
    uint id = index << 16 | (own.first_number + i) & 0xFFFFu;
    vec4 chance = hash(uvec2(id, 1u));
    vec3 outwards = vec3(cos(chance.x * 2.0 * pi), 0.0, sin(chance.x * 2.0 * pi));
    pool.at[draw.alive + own.place + i] = Particle(emitter.position + outwards * emitter.radius * sqrt(chance.y),
                                                   own.first_age - float(i) / emitter.rate, vec3(0.0), id);
  }
  // Even with no particles one group must run, to write the draw.
  if (gl_GlobalInvocationID.x == 0u) {
    work.groups = uvec3(max((total + threads - 1u) / threads, 1u), 1u, 1u);
    work.total = total;
  }
}
