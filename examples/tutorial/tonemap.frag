#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
layout(binding = 0) uniform texture2D scene;
layout(binding = 1) uniform texture2D glow;
layout(binding = 2) uniform sampler bilinear;

void main() {
  vec3 light = mix(texture(sampler2D(scene, bilinear), uv).rgb, texture(sampler2D(glow, bilinear), uv).rgb, 0.2);
  result = vec4(1 - exp(-light), 1);
}
