#version 450
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(binding = 0) uniform View { mat4 camera; };
layout(push_constant) uniform Object { mat4 model; vec4 color; } object;
layout(location = 0) out vec4 world;
layout(location = 1) out vec3 facing;
layout(location = 2) out vec3 albedo;

void main() {
  world = object.model * vec4(position, 1);
  facing = mat3(object.model) * normal;
  albedo = object.color.rgb;
  gl_Position = camera * world;
}
