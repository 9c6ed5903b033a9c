#ifndef COMMON_GLSL
#define COMMON_GLSL
// Set 0 holds what the shared files declare, set 1 what a shader declares for itself, and set 2 the material.
#extension GL_EXT_samplerless_texture_functions : require

const float pi = 3.14159265;

// Left unbound, a sampler filters linearly and clamps.
layout(set = 0, binding = 0) uniform sampler smooth_sampler;

float saturate(float x) { return clamp(x, 0.0, 1.0); }
float square(float x) { return x * x; }
float luminance(vec3 color) { return dot(color, vec3(0.2126, 0.7152, 0.0722)); }

vec4 sample_smooth(texture2D image, vec2 uv) { return textureLod(sampler2D(image, smooth_sampler), uv, 0.0); }
vec4 fetch_clamped(texture2D image, ivec2 texel) {
  return texelFetch(image, clamp(texel, ivec2(0), textureSize(image, 0) - 1), 0);
}

// Four numbers from 0 to 1 that look random.
vec4 hash(uvec2 seed) {
  uint mixed = seed.x * 0x9E3779B1u ^ (seed.y * 0x85EBCA6Bu + 0x27D4EB2Fu);
  uvec4 bits = (mixed ^ mixed >> 15) * uvec4(0x2C1B3C6Du, 0x297A2D39u, 0x7FEB352Du, 0x846CA68Bu);
  bits = (bits ^ bits >> 14) * 0xC2B2AE35u;
  return vec4(bits >> 8) / 16777216.0;
}

// Henyey and Greenstein's share of light that is scattered through an angle, as a multiple of the average.
float phase(float cosine, float forwardness) {
  float spread = 1.0 + square(forwardness) - 2.0 * forwardness * cosine;
  return (1.0 - square(forwardness)) / (spread * sqrt(spread));
}
#endif
