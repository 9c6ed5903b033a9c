#version 450
#include "common.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 1, binding = 0) uniform texture2D finer;
layout(set = 1, binding = 1) uniform texture2D coarser;
layout(set = 1, binding = 2, rgba16f) uniform writeonly image2D result;

void main() {
  ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
  vec2 size = vec2(imageSize(result));
  if (any(greaterThanEqual(texel, imageSize(result)))) {
    return;
  }
  vec3 sum = vec3(0.0);
  for (int i = 0; i < 4; ++i) {
    sum += sample_smooth(coarser, (vec2(texel) + 0.5 + (vec2(i & 1, i >> 1) - 0.5) * 2.0) / size).rgb;
  }
  imageStore(result, texel, vec4(mix(texelFetch(finer, texel, 0).rgb, sum / 4.0, 0.75), 1.0));
}
