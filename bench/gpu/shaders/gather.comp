#version 450
// The mean of the chains' ends.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D ends[12];
layout(binding = 1, rgba16f) uniform writeonly image2D result;

#define END(i) textureLod(ends[i], uv, 0.0)

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  ivec2 size = imageSize(result);
  if (any(greaterThanEqual(at, size))) return;
  vec2 uv = (vec2(at) + 0.5) / vec2(size);
  vec4 sum = END(0) + END(1) + END(2) + END(3) + END(4) + END(5) + END(6) + END(7) + END(8) + END(9) + END(10) + END(11);
  imageStore(result, at, sum / 12.0);
}
