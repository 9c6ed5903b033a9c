#version 450
#include "common.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 1, binding = 0) uniform texture2D noisy;
layout(set = 1, binding = 1, rgba16f) uniform writeonly image2D result;

void main() {
  ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
  if (any(greaterThanEqual(texel, imageSize(result)))) {
    return;
  }
  float along_axis = texelFetch(noisy, texel, 0).y;
  vec2 sum = vec2(0.0);
  for (int y = -2; y < 2; ++y) {
    for (int x = -2; x < 2; ++x) {
      vec2 other = fetch_clamped(noisy, texel + ivec2(x, y)).xy;
      sum += vec2(other.x, 1.0) * saturate(1.5 - 20.0 * abs(other.y / along_axis - 1.0));
    }
  }
  imageStore(result, texel, vec4(sum.x / sum.y, along_axis, 0.0, 0.0));
}
