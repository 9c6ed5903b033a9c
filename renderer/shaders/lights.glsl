#ifndef LIGHTS_GLSL
#define LIGHTS_GLSL
#include "common.glsl"

struct Light {
  vec3 position;
  float range;
  vec3 color;
  float radius;
  vec4 cone;
};

layout(set = 0, binding = 7) readonly buffer Lights { Light at[]; } lights;

// A cluster is four words, with a bit for each light. Slices deepen with distance, and the last has no end.
const uvec3 cluster_grid = uvec3(32, 16, 24);
const uint cluster_words = 4;

float slice_start(uint slice) { return slice < cluster_grid.z ? exp2(float(slice) / 3.0) - 1.0 : 1e5; }

uint first_word(uvec3 cluster) {
  return ((cluster.z * cluster_grid.y + cluster.y) * cluster_grid.x + cluster.x) * cluster_words;
}

uint first_word_at(vec2 uv, float along_axis) {
  vec3 place = vec3(uv * vec2(cluster_grid.xy), 3.0 * log2(1.0 + max(along_axis, 0.0)));
  return first_word(min(uvec3(place), cluster_grid - 1u));
}

// The inverse square law, brought smoothly to nothing at the light's range.
float falloff(Light light, vec3 position) {
  vec3 way = position - light.position;
  float distance_squared = max(dot(way, way), 1e-8);
  float cone = saturate(dot(light.cone, vec4(way * inversesqrt(distance_squared), 1.0)));
  float window = saturate(1.0 - square(distance_squared / square(light.range)));
  return square(window * cone) / (distance_squared + square(light.radius));
}
#endif
