#version 450
#define SHADOW_FILTER_RADIUS 0
#include "lighting.glsl"
#include "surfaces.glsl"

const float roughness = 0.7;

layout(location = 0) in vec3 world_normal;
layout(location = 0) out vec4 result;
#ifdef PREPASS
layout(location = 1) in vec2 own_motion;
layout(location = 1) out vec2 motion;
#else
// A thin blade may miss its pixel's centre, where these would be far out of range.
layout(location = 1) centroid in vec3 world_position;
layout(location = 2) centroid in vec4 color_and_height;
#endif

void main() {
#if defined(PREPASS)
  result = pack_surface(normalize(world_normal), roughness, false);
  motion = own_motion;
#elif defined(LIT)
  // Grass is too fine for the shadow map, so blades darken towards their roots instead.
  float open = mix(0.25, 1.0, color_and_height.a);
  float away = dot(world_position - view.eye, view.forward);
  Surface surface = Surface(world_position, normalize(world_normal), vec3(0.0, 1.0, 0.0), color_and_height.rgb, 0.0,
                            roughness, sqrt(screen_occlusion(gl_FragCoord.xy, away)), 0.55);
  Reflection light = shade(surface, gl_FragCoord.xy / view.size);
  result = vec4(behind_haze((light.diffuse + 0.25 * light.specular) * open, 1.0, world_position), 1.0);
#else
  result = vec4(color_and_height.rgb, 1.0);
#endif
}
