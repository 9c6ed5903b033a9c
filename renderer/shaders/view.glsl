#ifndef VIEW_GLSL
#define VIEW_GLSL
#include "common.glsl"

layout(set = 0, binding = 1) uniform View {
  mat4 clip_from_world;
  mat4 previous_clip_from_world;
  vec3 eye;
  float near_plane;
  vec3 right;
  float time;
  vec3 up;
  float previous_time;
  vec3 forward;
  float noise_shift;
  vec2 size;
  vec2 jitter;
} view;

vec2 uv_of(vec4 clip) { return clip.xy / clip.w * vec2(0.5, -0.5) + 0.5; }

// From the eye through a point of the picture, as long as it takes to get one metre along the camera's axis.
vec3 steady_ray(vec2 uv) { return view.forward + view.right * (2.0 * uv.x - 1.0) + view.up * (1.0 - 2.0 * uv.y); }

// The same through what this frame has drawn there.
vec3 ray(vec2 uv) { return steady_ray(uv - view.jitter * vec2(0.5, -0.5)); }

// A depth buffer's value as metres along the camera's axis. The sky's is as far as a 16-bit float can hold.
float axis_distance(float depth) { return view.near_plane / max(depth, view.near_plane / 60000.0); }
#endif
