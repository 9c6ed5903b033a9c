#version 450
// Walks away from the eye, so that each froxel holds all the fog up to its far side.
#include "common.glsl"

layout(local_size_x = 8, local_size_y = 5) in;
layout(set = 1, binding = 0) uniform texture3D scattered;
layout(set = 1, binding = 1, rgba16f) uniform writeonly image3D result;

void main() {
  vec4 sum = vec4(0.0);
  for (int slice = 0; slice < imageSize(result).z; ++slice) {
    ivec3 froxel = ivec3(gl_GlobalInvocationID.xy, slice);
    sum += texelFetch(scattered, froxel, 0) * (1.0 - sum.a);
    imageStore(result, froxel, sum);
  }
}
