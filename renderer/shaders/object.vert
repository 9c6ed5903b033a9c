#version 450
#include "instances.glsl"
#include "view.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec4 uv;
layout(location = 4) in vec4 color;

layout(location = 0) out vec4 vertex_uv;
layout(location = 1) centroid out vec4 vertex_color;
layout(location = 2) out vec3 world_position;
layout(location = 3) out vec3 world_normal;
layout(location = 4) out vec4 world_tangent;

layout(push_constant) uniform Constants { uint first_instance; };

vec3 unit_or_zero(vec3 v) { return v * inversesqrt(max(dot(v, v), 1e-30)); }

void main() {
  mat4 transform = instance_transform(first_instance);
  mat3 axes = mat3(transform);
  // Normals go by the inverse transpose, which is this matrix over the determinant.
  mat3 cofactors = mat3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
  float mirror = dot(axes[0], cofactors[0]) < 0.0 ? -1.0 : 1.0;

  vertex_uv = uv;
  vertex_color = color;
  world_position = (transform * vec4(position, 1.0)).xyz;
  world_normal = unit_or_zero(cofactors * normal) * mirror;
  world_tangent = vec4(unit_or_zero(axes * tangent.xyz), tangent.w * mirror);
  gl_Position = view.clip_from_world * vec4(world_position, 1.0);
}
