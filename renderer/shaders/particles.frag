#version 450
#include "view.glsl"

layout(set = 1, binding = 1) uniform texture2D depths;

layout(location = 0) in vec2 corner;
layout(location = 1) in vec3 glow;
layout(location = 2) in vec2 depth_and_radius;
layout(location = 0) out vec4 result;

void main() {
  // A particle fades as it sinks into a surface, so that no edge shows where they meet.
  float surface = axis_distance(texelFetch(depths, ivec2(gl_FragCoord.xy), 0).r);
  float in_front = smoothstep(0.0, depth_and_radius.y, surface - depth_and_radius.x);
  result = vec4(glow * square(saturate(1.0 - dot(corner, corner))) * in_front, 0.0);
}
