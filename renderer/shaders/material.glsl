#ifndef MATERIAL_GLSL
#define MATERIAL_GLSL
#include "common.glsl"

layout(location = 0) in vec4 vertex_uv;
// With MSAA, a pixel's centre can lie outside its triangle, where a colour could be negative.
layout(location = 1) centroid in vec4 vertex_color;

layout(set = 2, binding = 0) uniform Material {
  vec4 base_color;
  vec3 emissive;
  float metallic;
  float roughness;
  float normal_scale;
  float occlusion_strength;
  float alpha_cutoff;
  float translucency;
  uint double_sided;
  uint flags;
  uint maps;
  vec4 uvs[10];
} material;

layout(set = 2, binding = 1) uniform texture2D base_color_map;
layout(set = 2, binding = 2) uniform sampler base_color_sampler;
layout(set = 2, binding = 3) uniform texture2D emissive_map;
layout(set = 2, binding = 4) uniform sampler emissive_sampler;
layout(set = 2, binding = 5) uniform texture2D metal_rough_map;
layout(set = 2, binding = 6) uniform sampler metal_rough_sampler;
layout(set = 2, binding = 7) uniform texture2D normal_map;
layout(set = 2, binding = 8) uniform sampler normal_sampler;
layout(set = 2, binding = 9) uniform texture2D occlusion_map;
layout(set = 2, binding = 10) uniform sampler occlusion_sampler;

const int base_color_kind = 0;
const int emissive_kind = 1;
const int metal_rough_kind = 2;
const int normal_kind = 3;
const int occlusion_kind = 4;

bool is_glass() { return (material.flags & 1u) != 0u; }
bool is_unlit() { return (material.flags & 2u) != 0u; }
bool has_map(int kind) { return (material.maps >> kind & 1u) != 0u; }

vec2 map_uv(int kind) {
  vec4 u = material.uvs[2 * kind];
  vec3 from = vec3(u.w > 0.0 ? vertex_uv.zw : vertex_uv.xy, 1.0);
  return vec2(dot(u.xyz, from), dot(material.uvs[2 * kind + 1].xyz, from));
}

vec4 read_map(int kind, texture2D map, sampler how) {
  return has_map(kind) ? texture(sampler2D(map, how), map_uv(kind)) : vec4(1.0);
}

vec4 base_color() {
  return material.base_color * vertex_color * read_map(base_color_kind, base_color_map, base_color_sampler);
}
#endif
