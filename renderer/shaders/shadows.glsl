#ifndef SHADOWS_GLSL
#define SHADOWS_GLSL
#include "view.glsl"

layout(set = 0, binding = 4) uniform Cascades {
  mat4 matrices[4];
  vec4 ends;
  vec4 texels;
} cascades;
layout(set = 0, binding = 5) uniform texture2DArray shadow_map;
layout(set = 0, binding = 6) uniform samplerShadow shadow_sampler;

#ifndef SHADOW_FILTER_RADIUS
#define SHADOW_FILTER_RADIUS 1
#endif

float cascade_visibility(int cascade, vec3 position, vec3 normal) {
  const int radius = SHADOW_FILTER_RADIUS;
  // Stepping off the surface by the filter's reach keeps it from shading itself.
  position += normal * cascades.texels[cascade] * (0.5 + float(radius));
  vec4 clip = cascades.matrices[cascade] * vec4(position, 1.0);
  vec2 uv = clip.xy * vec2(0.5, -0.5) + 0.5;
  vec2 texel = 1.0 / vec2(textureSize(shadow_map, 0).xy);
  float sum = 0.0;
  for (int y = -radius; y <= radius; ++y) {
    for (int x = -radius; x <= radius; ++x) {
      sum += texture(sampler2DArrayShadow(shadow_map, shadow_sampler), vec4(uv + vec2(x, y) * texel, cascade, clip.z));
    }
  }
  return sum / square(float(2 * radius + 1));
}

// The share of the sun that reaches a point. Each cascade fades into the next, and the last into full light.
float sun_visibility(vec3 position, vec3 normal) {
  float away = distance(position, view.eye);
  int cascade = int(dot(step(cascades.ends, vec4(away)), vec4(1.0)));
  if (cascade > 3) {
    return 1.0;
  }
  float fade = saturate((away / cascades.ends[cascade] - 0.88) / 0.12);
  float next = 1.0;
  if (fade > 0.0 && cascade < 3) {
    next = cascade_visibility(cascade + 1, position, normal);
  }
  return mix(cascade_visibility(cascade, position, normal), next, fade);
}
#endif
