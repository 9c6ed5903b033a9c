#version 450
// A tiny triangle.
layout(push_constant) uniform Sprite { vec2 place; } sprite;

void main() { gl_Position = vec4(sprite.place + 0.02 * vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1), 0.0, 1.0); }
