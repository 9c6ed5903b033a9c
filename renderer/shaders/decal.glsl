#ifndef DECAL_GLSL
#define DECAL_GLSL
layout(set = 1, binding = 0) uniform Decal {
  mat4 world_from_box;
  mat4 box_from_world;
  vec4 tint;
  vec3 glow;
};
#endif
