#ifndef OBJECT_GLSL
#define OBJECT_GLSL
// What the fragment shaders of objects share.
#include "material.glsl"
#include "view.glsl"

layout(location = 2) in vec3 world_position;
layout(location = 3) in vec3 world_normal;
layout(location = 4) in vec4 world_tangent;

// Call it last: a pixel that is discarded no longer gives its neighbours derivatives.
void discard_if_hidden(float alpha) {
#ifdef DISCARDS
  if (alpha < material.alpha_cutoff || (!gl_FrontFacing && material.double_sided == 0u)) {
    discard;
  }
#endif
}

// The mesh's normal, on the side that is seen.
vec3 mesh_normal() {
  vec3 from_eye = world_position - view.eye;
  vec3 across = cross(dFdx(from_eye), dFdy(from_eye));
  vec3 flat_normal = dot(across, from_eye) < 0.0 ? across : -across;
  vec3 normal = dot(world_normal, world_normal) > 1e-6 ? (gl_FrontFacing ? world_normal : -world_normal) : flat_normal;
  return dot(normal, normal) > 1e-36 ? normalize(normal) : -view.forward;
}

vec3 mapped_normal(vec3 normal) {
  if (!has_map(normal_kind)) {
    return normal;
  }
  float side = gl_FrontFacing ? 1.0 : -1.0;
  vec3 front = normal * side;
  // Without tangents, these are the directions in which u rises and v falls: glTF's normal maps have y up.
  vec2 uv = map_uv(normal_kind);
  float turn = dFdx(uv.x) * dFdy(uv.y) < dFdy(uv.x) * dFdx(uv.y) ? -1.0 : 1.0;
  vec3 along_u = (dFdx(world_position) * dFdy(uv.y) - dFdy(world_position) * dFdx(uv.y)) * turn;
  vec3 against_v = (dFdx(world_position) * dFdy(uv.x) - dFdy(world_position) * dFdx(uv.x)) * turn;
  bool given = world_tangent.w != 0.0;
  vec3 tangent = given ? world_tangent.xyz : along_u;
  tangent -= front * dot(front, tangent);
  tangent *= inversesqrt(max(dot(tangent, tangent), 1e-36));
  vec3 bitangent = cross(front, tangent);
  bitangent *= sign(given ? world_tangent.w : dot(bitangent, against_v));

  vec3 bump = read_map(normal_kind, normal_map, normal_sampler).xyz * 2.0 - 1.0;
  return side * normalize((tangent * bump.x + bitangent * bump.y) * material.normal_scale + front * max(bump.z, 1e-3));
}

// Metalness and roughness.
vec2 metal_rough() {
  vec4 texel = read_map(metal_rough_kind, metal_rough_map, metal_rough_sampler);
  return vec2(material.metallic, material.roughness) * texel.bg;
}
#endif
