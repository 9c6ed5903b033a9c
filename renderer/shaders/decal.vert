#version 450
#include "decal.glsl"
#include "view.glsl"

// The 36 vertices of a box: two triangles on each of its six faces.
void main() {
  int face = gl_VertexIndex / 6;
  float side = face < 3 ? 1.0 : -1.0;
  vec2 corners[6] = {vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1)};
  vec3 corner = vec3(corners[gl_VertexIndex % 6] * vec2(side, 1.0), side);
  corner = face % 3 == 0 ? corner : face % 3 == 1 ? corner.yzx : corner.zxy;
  gl_Position = view.clip_from_world * (world_from_box * vec4(corner, 1.0));
}
