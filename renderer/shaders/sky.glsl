#ifndef SKY_GLSL
#define SKY_GLSL
// A clear sky, painted from the sun's height rather than simulated.
#include "common.glsl"

layout(set = 0, binding = 2) uniform Sky {
  vec3 sun;
  float haze_density;
  vec3 sun_color;
  float cloud_cover;
  vec3 ground_color;
} sky;

vec3 sky_radiance(vec3 direction) {
  float noon = smoothstep(0.2, 0.65, sky.sun.y);
  float day = 0.02 + smoothstep(-0.2, 0.2, sky.sun.y);
  float toward = dot(direction, sky.sun);
  float sunny = square(square(square(0.5 + 0.5 * toward)));
  vec3 zenith = mix(vec3(0.08, 0.23, 0.52), vec3(0.12, 0.30, 0.80), noon);
  vec3 horizon = mix(mix(vec3(0.62, 0.62, 0.70), vec3(1.6, 0.72, 0.2), sunny), vec3(0.72, 0.85, 1.05), noon);
  // Red keeps closest to the horizon, so the sky goes from gold to blue by way of white, and not of purple.
  vec3 air = mix(zenith, horizon, exp(-vec3(6.5, 4.6, 4.0) * max(direction.y, 0.0)));
  return air * day + sky.sun_color * 0.002 * phase(toward, 0.85);
}

// The environment is symmetric about the sun, so it holds one side. Its third axis is roughness.
vec2 environment_uv(vec3 direction) {
  vec2 lengths = vec2(dot(direction.xz, direction.xz), dot(sky.sun.xz, sky.sun.xz));
  float cosine = dot(direction.xz, sky.sun.xz) * inversesqrt(max(lengths.x * lengths.y, 1e-12));
  return vec2(sqrt(saturate(0.5 - 0.5 * cosine)), 0.5 - 0.5 * direction.y);
}

vec3 environment_direction(vec2 uv) {
  float y = 1.0 - 2.0 * uv.y;
  float angle = 2.0 * asin(uv.x) + atan(sky.sun.z, sky.sun.x + 1e-9);
  return vec3(cos(angle), 0.0, sin(angle)) * sqrt(1.0 - y * y) + vec3(0.0, y, 0.0);
}
#endif
