#version 450
#include "bounds.glsl"
#include "view.glsl"

layout(push_constant) uniform Constants {
  float half_width;
  uint first_instance;
};
layout(set = 1, binding = 1) readonly buffer Patches { uint at[]; } patches;
layout(set = 1, binding = 2) uniform texture2D meadow;

layout(location = 0) out vec3 world_normal;
#ifdef PREPASS
layout(location = 1) out vec2 own_motion;
#else
layout(location = 1) out vec3 world_position;
layout(location = 2) out vec4 color_and_height;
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
  world_normal = face * (dot(face, view.eye - root) < 0.0 ? -0.7 : 0.7) + vec3(0.0, 0.7, 0.0);

#ifdef PREPASS
  vec3 before = root + edge * width + spine(lean + wind(at, view.previous_time, kind.z), t) * len;
  mat4 clip = view.previous_clip_from_world;
  vec4 clip_now = clip * vec4(position, 1.0);
  vec4 clip_before = clip * vec4(before, 1.0);
  own_motion = min(clip_now.w, clip_before.w) > view.near_plane ? uv_of(clip_now) - uv_of(clip_before) : vec2(0.0);
#else
  vec3 green = mix(vec3(0.045, 0.13, 0.018), vec3(0.13, 0.23, 0.025), kind.w);
  vec3 color = mix(green, vec3(0.36, 0.29, 0.09), saturate(ground.z * (0.4 + t) + (kind.z - 0.75) * t));
  if (flower && level > 0u) {
    vec3 petals = kind.y < 0.5 ? vec3(0.85, 0.82, 0.72) : kind.y < 0.75 ? vec3(0.85, 0.55, 0.04) : vec3(0.36, 0.2, 0.75);
    color = level > 1u ? petals : color;
  }
  world_position = position;
  color_and_height = vec4(color, t);
#endif
}
