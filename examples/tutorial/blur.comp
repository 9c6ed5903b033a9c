#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform texture2D source;
layout(binding = 1) uniform sampler bilinear;
layout(binding = 2, rgba16f) uniform writeonly image2D result;
layout(push_constant) uniform Constants { vec2 step; };

void main() {
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(result);
  if (any(greaterThanEqual(pixel, size))) return;
  vec4 sum = vec4(0);
  for (int i = -8; i <= 8; ++i) {
    sum += (9 - abs(i)) * textureLod(sampler2D(source, bilinear), (pixel + 0.5 + 1.5 * i * step) / size, 0);
  }
  imageStore(result, pixel, sum / 81);
}
