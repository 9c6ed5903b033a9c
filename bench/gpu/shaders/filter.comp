#version 450
// A nine-tap filter.
layout(local_size_x = 8, local_size_y = 8) in;
// A new value makes a pipeline that no cache has seen.
layout(constant_id = 0) const float salt = 0.0;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba16f) uniform writeonly image2D result;
layout(binding = 2) uniform Settings { float gain; } settings;

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  ivec2 size = imageSize(result);
  if (any(greaterThanEqual(at, size))) return;
  vec4 sum = vec4(salt);
  for (int y = -1; y <= 1; ++y) {
    for (int x = -1; x <= 1; ++x) {
      sum += textureLod(source, (vec2(at + ivec2(x, y)) + 0.5) / vec2(size), 0.0);
    }
  }
  imageStore(result, at, sum * (settings.gain / 9.0));
}
