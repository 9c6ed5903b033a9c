#version 450
#include "froxels.glsl"
#include "view.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
layout(push_constant) uniform Constants { float reach; };
layout(set = 1, binding = 0) uniform texture2D depths;
layout(set = 1, binding = 1) uniform texture3D volume;

void main() {
  vec3 size = vec3(textureSize(volume, 0));
  float slice = slice_at(axis_distance(texelFetch(depths, ivec2(gl_FragCoord.xy), 0).r), reach);
  // Four taps hide the grid. A froxel holds the fog at its far side, half a slice behind its centre.
  vec4 sum = vec4(0.0);
  for (int i = 0; i < 4; ++i) {
    vec3 offset = vec3((vec2(i & 1, i >> 1) - 0.5) * 0.7, -0.5) / size;
    sum += textureLod(sampler3D(volume, smooth_sampler), vec3(uv, slice) + offset, 0.0);
  }
  result = sum / 4.0 * saturate(slice * size.z);
}
