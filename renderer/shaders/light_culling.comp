#version 450
#include "lights.glsl"
#include "view.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform Constants { uint light_count; };
layout(set = 1, binding = 0) buffer Clusters { uint at[]; } clusters;

void main() {
  uvec3 cluster = gl_GlobalInvocationID;
  // The cluster's box, along the camera's right, down and forward axes.
  vec2 half_extent = vec2(length(view.right), length(view.up));
  mat3 axes = mat3(view.right / half_extent.x, -view.up / half_extent.y, view.forward);
  vec3 first = vec3((vec2(cluster.xy) / vec2(cluster_grid.xy) * 2.0 - 1.0) * half_extent, 1.0);
  vec3 last = vec3((vec2(cluster.xy + 1u) / vec2(cluster_grid.xy) * 2.0 - 1.0) * half_extent, 1.0);
  vec3 low = min(first * slice_start(cluster.z), first * slice_start(cluster.z + 1u));
  vec3 high = max(last * slice_start(cluster.z), last * slice_start(cluster.z + 1u));

  for (uint word = 0; word < cluster_words; ++word) {
    uint bits = 0;
    for (uint i = word * 32u; i < min(light_count, word * 32u + 32u); ++i) {
      vec3 center = (lights.at[i].position - view.eye) * axes;
      bits |= distance(center, clamp(center, low, high)) < lights.at[i].range ? 1u << i % 32u : 0u;
    }
    clusters.at[first_word(cluster) + word] = bits;
  }
}
