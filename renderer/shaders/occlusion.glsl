#ifndef OCCLUSION_GLSL
#define OCCLUSION_GLSL
#include "common.glsl"

layout(set = 0, binding = 9) uniform texture2D occlusion;

// Enlarges the half-size occlusion, from those of the four nearest texels that are about as far away as the pixel.
float screen_occlusion(vec2 pixel, float along_axis) {
  vec2 place = floor(pixel) / 2.0;
  vec2 sum = vec2(0.0);
  for (int i = 0; i < 4; ++i) {
    vec2 texel = floor(place) + vec2(i & 1, i >> 1);
    vec2 found = fetch_clamped(occlusion, ivec2(texel)).xy;
    vec2 nearness = 1.01 - abs(place - texel);
    sum += vec2(found.x, 1.0) * nearness.x * nearness.y / square(0.01 + min(abs(found.y / along_axis - 1.0), 10.0));
  }
  return sum.x / sum.y;
}
#endif
