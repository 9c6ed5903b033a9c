#version 450
#include "common.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 1, binding = 0) uniform texture2D source;
layout(set = 1, binding = 1, rgba16f) uniform writeonly image2D result;

void main() {
  ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
  vec2 size = vec2(imageSize(result));
  if (any(greaterThanEqual(texel, imageSize(result)))) {
    return;
  }
  // These four taps weigh 4 by 4 texels as 1, 3, 3, 1.
  vec3 sum = vec3(0.0);
  for (int i = 0; i < 4; ++i) {
    sum += sample_smooth(source, (vec2(texel) + 0.5 + (vec2(i & 1, i >> 1) - 0.5) * 0.75) / size).rgb;
  }
  imageStore(result, texel, vec4(sum / 4.0, 1.0));
}
