#version 450
layout(binding = 0) uniform sampler2D material;
layout(location = 0) out vec4 color;

void main() { color = textureLod(material, vec2(0.5), 0.0); }
