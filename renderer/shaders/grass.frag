#version 450
#include "surfaces.glsl"

// A thin blade may miss its pixel's centre, where these would be far out of range.
#ifdef PREPASS
layout(location = 0) centroid in vec3 normal;
layout(location = 1) centroid in vec2 own_motion;
layout(location = 1) out vec2 motion;
#else
layout(location = 0) centroid in vec3 color;
#endif
layout(location = 0) out vec4 result;

void main() {
#ifdef PREPASS
  result = pack_surface(normalize(normal), 0.7, false);
  motion = own_motion;
#else
  result = vec4(color, 1.0);
#endif
}
