#version 450
#include "surfaces.glsl"
#include "view.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform Constants { float radius; };
layout(set = 1, binding = 0) uniform texture2D depths;
layout(set = 1, binding = 1) uniform texture2D normals;
layout(set = 1, binding = 2, rgba16f) uniform writeonly image2D result;

const int samples = 12;

// From the eye to the surface at a pixel.
vec3 surface_at(ivec2 pixel) {
  pixel = clamp(pixel, ivec2(0), ivec2(view.size) - 1);
  return ray((vec2(pixel) + 0.5) / view.size) * axis_distance(texelFetch(depths, pixel, 0).r);
}

void main() {
  ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
  if (any(greaterThanEqual(texel, imageSize(result)))) {
    return;
  }
  ivec2 pixel = texel * 2;
  vec3 center = surface_at(pixel);
  vec3 normal = unpack_normal(texelFetch(normals, pixel, 0));
  float along_axis = dot(center, view.forward);
  float pixels = min(radius / along_axis * 0.5 * view.size.y / length(view.up), 0.15 * view.size.y);

  // Each texel of a 4 by 4 block samples another spiral, and the blur averages exactly those.
  float pattern = float((texel.x & 3) * 4 + (texel.y & 3));
  float turn = (fract(pattern * 7.0 / 16.0) + view.noise_shift) * 2.0 * pi;
  float hidden = 0.0;
  for (int i = 0; i < samples; ++i) {
    float angle = turn + float(i) * 2.39996;
    float reach = 1.5 + pixels * pow((float(i) + (pattern + 0.5) / 16.0) / float(samples), 1.5);
    vec3 offset = surface_at(pixel + ivec2(round(vec2(cos(angle), sin(angle)) * reach))) - center;
    float distance_squared = dot(offset, offset) + 1e-8;
    float rise = dot(offset, normal) * inversesqrt(distance_squared);
    hidden += saturate(rise - 0.15) * saturate(1.5 - distance_squared / square(1.5 * radius));
  }
  float open = square(saturate(1.0 - 2.4 * hidden / float(samples)));
  imageStore(result, texel, vec4(mix(0.1, 1.0, open), along_axis, 0.0, 0.0));
}
