#ifndef SURFACES_GLSL
#define SURFACES_GLSL
// How the prepass stores a surface: its normal folded onto an octahedron, its roughness, and whether it takes decals.
#include "common.glsl"

vec2 fold(vec2 point) { return (1.0 - abs(point.yx)) * (step(0.0, point) * 2.0 - 1.0); }

vec4 pack_surface(vec3 normal, float roughness, bool takes_decals) {
  vec2 point = normal.xz / (abs(normal.x) + abs(normal.y) + abs(normal.z));
  return vec4((normal.y < 0.0 ? fold(point) : point) * 0.5 + 0.5, roughness, takes_decals ? 1.0 : 0.0);
}

vec3 unpack_normal(vec4 surface) {
  vec2 point = surface.xy * 2.0 - 1.0;
  float y = 1.0 - abs(point.x) - abs(point.y);
  point = y < 0.0 ? fold(point) : point;
  return normalize(vec3(point.x, y, point.y));
}
#endif
