#version 450
#include "object.glsl"
#include "surfaces.glsl"

layout(location = 0) out vec4 surface;
layout(location = 1) out vec2 motion;

void main() {
  surface = pack_surface(mapped_normal(mesh_normal()), metal_rough().y, true);
  motion = vec2(0.0);
#ifdef DISCARDS
  discard_if_hidden(base_color().a);
#endif
}
