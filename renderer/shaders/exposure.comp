#version 450
#include "common.glsl"

const uint side = 64;
layout(local_size_x = side) in;
layout(push_constant) uniform Constants { float share; };  // Of the way from the last exposure to the right one.
layout(set = 1, binding = 0) uniform texture2D hdr;
layout(set = 1, binding = 1) uniform texture2D previous;
layout(set = 1, binding = 2, r32f) uniform writeonly image2D result;

shared vec2 columns[side];

void main() {
  // The mean logarithm of the brightness on a grid of points. The middle of the picture counts most.
  uint x = gl_LocalInvocationIndex;
  vec2 sum = vec2(0.0);
  for (uint y = 0; y < side; ++y) {
    vec2 uv = (vec2(x, y) + 0.5) / float(side);
    sum += vec2(log2(luminance(sample_smooth(hdr, uv).rgb) + 0.01), 1.0) * (1.0 - distance(uv, vec2(0.5)));
  }
  columns[x] = sum;
  barrier();

  if (x == 0) {
    for (uint i = 1; i < side; ++i) {
      sum += columns[i];
    }
    float exposure = 0.88 * pow(0.2 / exp2(sum.x / sum.y), 0.62);
    if (share < 1.0) {
      exposure = mix(texelFetch(previous, ivec2(0), 0).r, exposure, share);
    }
    imageStore(result, ivec2(0), vec4(exposure));
  }
}
