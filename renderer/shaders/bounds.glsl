#ifndef BOUNDS_GLSL
#define BOUNDS_GLSL
struct Bounds {
  vec3 center;
  float radius;
  vec3 origin;
  vec2 distances;
};

layout(set = 1, binding = 0) readonly buffer AllBounds { Bounds at[]; } bounds;
#endif
