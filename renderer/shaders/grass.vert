#version 450
// Blades are so small on the screen that they are lit at their vertices.
#define SHADOW_FILTER_RADIUS 0
#include "bounds.glsl"
#include "lighting.glsl"

layout(push_constant) uniform Constants {
  float half_width;
  uint first_instance;
};
layout(set = 1, binding = 1) readonly buffer Patches { uint at[]; } patches;
layout(set = 1, binding = 2) uniform texture2D meadow;

#ifdef PREPASS
layout(location = 0) centroid out vec3 world_normal;
layout(location = 1) centroid out vec2 own_motion;
#else
layout(location = 0) centroid out vec3 color;
#endif

// These agree with gpu_grass.cpp.
const float patch_width = 2.0;
const uint blade_vertices = 7;
const float blades_in_patch = 1024.0;
const float full_distance = 4.0;
const float last_distance = 64.0;

// Gusts roll over the meadow, and each blade trembles in them.
vec2 wind(vec2 at, float time, float offset) {
  float gust = sin(dot(at, vec2(0.31, 0.17)) - time * 1.3 + 1.5 * sin(at.y * 0.23 + time * 0.4));
  return vec2(0.85, 0.5) * (0.16 + 0.16 * gust + 0.04 * sin(time * 4.0 + offset * 6.28));
}

// The point at height `t` from 0 to 1 of a blade of length 1, whose tip leans over by `lean`.
vec3 spine(vec2 lean, float t) {
  vec2 aside = lean * t * t;
  return vec3(aside.x, t * (1.0 - 0.45 * dot(lean, lean) * t * t), aside.y);
}

vec3 lit_color(vec3 position, vec3 normal, vec3 base, float t) {
  vec4 clip = view.clip_from_world * vec4(position, 1.0);
  vec2 uv = clamp(uv_of(vec4(clip.xyz, max(clip.w, view.near_plane))), 0.0, 1.0);
  float open = sample_smooth(occlusion, uv).x;
  Reflection light = shade(Surface(position, normal, vec3(0.0, 1.0, 0.0), base, 0.0, 0.7, open, 0.55), uv);
  // Grass is too fine for the shadow map, so blades darken towards their roots instead.
  return behind_haze((light.diffuse + 0.25 * light.specular) * mix(0.35, 1.15, t) * mix(0.6, 1.0, open), 1.0, position);
}

void main() {
  uint blade = uint(gl_VertexIndex) / blade_vertices;
  uint corner = uint(gl_VertexIndex) % blade_vertices;
  vec2 center = bounds.at[patches.at[first_instance + gl_InstanceIndex]].center.xz;
  uvec2 cell = uvec2(center + half_width);
  vec4 place = hash(uvec2(blade, cell.x * 4096u + cell.y));
  vec4 kind = hash(uvec2(blade + 65536u, cell.x * 4096u + cell.y));

  vec2 at = center + (place.xy - 0.5) * patch_width;
  vec4 ground = sample_smooth(meadow, at / (2.0 * half_width) + 0.5);
  vec3 root = vec3(at.x, ground.x - 0.02, at.y);

  // With distance, blades shrink away one after the other, and those that stay grow wider.
  float away = distance(root, view.eye);
  float share = pow(full_distance / max(away, full_distance), 1.4);
  float growth = saturate((1.0 - float(blade) / (blades_in_patch * share)) * 5.0) *
                 saturate((last_distance - patch_width - away) / 12.0) * step(0.05, ground.y);

  // A flower is a stalk whose upper vertices make its head.
  bool flower = kind.x < ground.w;
  uint level = corner / 2u;
  float t = (flower ? vec4(0.0, 0.91, 0.96, 1.0) : vec4(0.0, 0.42, 0.76, 1.0))[level];
  float width = (flower ? vec4(0.4, 0.3, 2.2, 0.0) : vec4(1.0, 0.95, 0.6, 0.0))[level];
  float len = ground.y * growth * (flower ? 1.25 : 0.45 + 0.75 * square(place.z));
  width *= 0.0075 * pow(share, -0.5) * min(growth * 2.0, 1.0) * (corner % 2u == 0u ? -1.0 : 1.0);

  vec2 facing = vec2(cos(place.w * 2.0 * pi), sin(place.w * 2.0 * pi));
  vec2 lean = facing * (flower ? 0.1 : 0.12 + 0.6 * square(kind.y));
  vec3 edge = vec3(facing.y, 0.0, -facing.x);
  vec3 position = root + edge * width + spine(lean + wind(at, view.time, kind.z), t) * len;
  gl_Position = view.clip_from_world * vec4(position, 1.0);

  // Leaning the normal upwards makes the meadow shade as a surface does, and not glitter.
  vec3 face = vec3(facing.x, 0.0, facing.y);
  vec3 normal = normalize(face * (dot(face, view.eye - root) < 0.0 ? -1.0 : 1.0) + vec3(0.0, 1.0, 0.0));

#ifdef PREPASS
  world_normal = normal;
  vec3 before = root + edge * width + spine(lean + wind(at, view.previous_time, kind.z), t) * len;
  mat4 clip = view.previous_clip_from_world;
  vec4 clip_now = clip * vec4(position, 1.0);
  vec4 clip_before = clip * vec4(before, 1.0);
  own_motion = min(clip_now.w, clip_before.w) > view.near_plane ? uv_of(clip_now) - uv_of(clip_before) : vec2(0.0);
#else
  vec3 green = mix(vec3(0.045, 0.13, 0.018), vec3(0.13, 0.23, 0.025), kind.w);
  color = mix(green, vec3(0.36, 0.29, 0.09), saturate(ground.z * (0.4 + t) + (kind.z - 0.75) * t));
  if (flower && level > 1u) {
    vec3 petals = kind.y < 0.75 ? vec3(0.85, 0.55, 0.04) : vec3(0.36, 0.2, 0.75);
    color = kind.y < 0.5 ? vec3(0.85, 0.82, 0.72) : petals;
  }
#endif
#ifdef LIT
  color = lit_color(position, normal, color, t);
#endif
}
