#ifndef PARTICLES_GLSL
#define PARTICLES_GLSL
#include "common.glsl"

struct Emitter {
  vec3 position;
  float radius;
  vec3 velocity;
  float swirl;
  vec3 color;
  float size;
  float rate;
  float life;
  float pull;
  float turbulence;
  vec3 axis;
  float trail;
};

struct Particle {
  vec3 position;
  float age;  // Negative until it is born, within its first frame.
  vec3 velocity;
  uint id;  // Its emitter in the upper half, and its number in the lower.
};

const uint threads = 64;

layout(set = 0, binding = 10) readonly buffer Emitters { Emitter at[]; } emitters;

Emitter emitter_of(Particle particle) { return emitters.at[particle.id >> 16]; }

// What a particle keeps for life: its share of the emitter's life, its size, its brightness and its flicker.
vec4 traits_of(Particle particle) { return hash(uvec2(particle.id, 0u)); }

float life_of(Particle particle) { return emitter_of(particle).life * mix(0.5, 1.0, traits_of(particle).x); }
#endif
