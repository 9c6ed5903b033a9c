#version 450
layout(location = 0) out vec3 color;

void main() {
  gl_Position = vec4(vec2[](vec2(0, 0.7), vec2(-0.7, -0.7), vec2(0.7, -0.7))[gl_VertexIndex], 0, 1);
  color = mat3(1)[gl_VertexIndex];
}
