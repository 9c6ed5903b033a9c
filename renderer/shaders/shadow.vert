#version 450
#include "instances.glsl"

layout(push_constant) uniform Constants {
  mat4 clip_from_world;
  uint first_instance;
};

layout(location = 0) in vec3 position;
layout(location = 3) in vec4 uv;
layout(location = 4) in vec4 color;

layout(location = 0) out vec4 vertex_uv;
layout(location = 1) centroid out vec4 vertex_color;

void main() {
  vertex_uv = uv;
  vertex_color = color;
  gl_Position = clip_from_world * (instance_transform(first_instance) * vec4(position, 1.0));
}
