#version 450
#include "occlusion.glsl"
#include "surfaces.glsl"
#include "view.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
layout(push_constant) uniform Constants { float middle; };
layout(set = 1, binding = 0) uniform texture2D colors;
layout(set = 1, binding = 1) uniform texture2D depths;
layout(set = 1, binding = 2) uniform texture2D normals;

// The colour that an sRGB target stores as these very numbers.
vec4 stored_as(vec3 value) {
  return vec4(mix(value / 12.92, pow((value + 0.055) / 1.055, vec3(2.4)), step(0.04045, value)), 1.0);
}

void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
#if defined(COLORS)
  result = vec4(texelFetch(colors, pixel, 0).rgb, 1.0);
#elif defined(NORMALS)
  bool is_sky = texelFetch(depths, pixel, 0).r == 0.0;
  result = stored_as(is_sky ? vec3(0.0) : unpack_normal(texelFetch(normals, pixel, 0)) * 0.5 + 0.5);
#elif defined(ROUGHNESS)
  result = stored_as(texelFetch(normals, pixel, 0).bbb);
#elif defined(OCCLUSION)
  result = stored_as(vec3(screen_occlusion(gl_FragCoord.xy, axis_distance(texelFetch(depths, pixel, 0).r))));
#else
  result = stored_as(vec3(middle / (middle + axis_distance(texelFetch(depths, pixel, 0).r))));
#endif
}
