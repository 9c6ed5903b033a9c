#version 450
layout(push_constant) uniform Mesh { mat4 transform; } mesh;
layout(location = 0) in vec2 position;

void main() { gl_Position = mesh.transform * vec4(position, 0.0, 1.0); }
