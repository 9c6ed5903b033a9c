#version 450
// A particle is a quad that faces the camera, stretched along its way over the screen.
#include "particles.glsl"
#include "view.glsl"

layout(set = 1, binding = 0) readonly buffer Pool { Particle at[]; } pool;

layout(location = 0) out vec2 corner;
layout(location = 1) out vec3 glow;
layout(location = 2) out vec2 depth_and_radius;

void main() {
  Particle particle = pool.at[gl_InstanceIndex];
  Emitter emitter = emitter_of(particle);
  vec4 traits = traits_of(particle);
  vec3 from_eye = particle.position - view.eye;
  float along_axis = max(dot(from_eye, view.forward), view.near_plane);
  vec3 right = normalize(view.right);
  vec3 up = normalize(view.up);

  // One that could fall between the pixels is drawn larger, and dimmer by as much.
  float size = emitter.size * mix(0.5, 1.0, square(traits.y));
  float radius = max(size, along_axis * 2.5 * length(view.up) / view.size.y);
  vec3 way = (particle.velocity - from_eye * dot(particle.velocity, view.forward) / along_axis) * emitter.trail;
  vec2 streak = vec2(dot(way, right), dot(way, up)) + vec2(1e-6, 0.0);
  vec2 axis = normalize(streak);
  float half_streak = length(streak) / 2.0;

  corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2.0 - 1.0;
  vec2 offset = axis * corner.x * (radius + half_streak) + vec2(-axis.y, axis.x) * corner.y * radius;
  gl_Position = view.clip_from_world * vec4(particle.position + right * offset.x + up * offset.y, 1.0);
  gl_Position.xy -= view.jitter * gl_Position.w;

  float lived = particle.age / life_of(particle);
  float fade = saturate(lived * 10.0) * saturate(2.0 - 2.0 * lived) * saturate(along_axis / (8.0 * size) - 0.25);
  float flicker = 0.75 + 0.25 * sin(particle.age * mix(3.0, 9.0, traits.w) + traits.w * 40.0);
  glow = emitter.color * mix(0.15, 1.0, square(traits.z)) * fade * flicker * size / radius * (size + half_streak) /
         (radius + half_streak);
  depth_and_radius = vec2(along_axis, size);
}
