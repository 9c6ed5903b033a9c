#version 450
layout(location = 0) in vec4 world;
layout(location = 1) in vec3 facing;
layout(location = 2) in vec3 albedo;
layout(location = 0) out vec4 result;

#ifdef SHADOWS
layout(binding = 1) uniform Light { mat4 sun; };
layout(binding = 2) uniform texture2D shadows;
layout(binding = 3) uniform samplerShadow compare;

float sunlight() {
  vec3 clip = (sun * world).xyz;
  return texture(sampler2DShadow(shadows, compare), vec3(0.5 + vec2(0.5, -0.5) * clip.xy, clip.z));
}
#else
float sunlight() { return 1; }
#endif

void main() {
  float light = max(dot(normalize(facing), normalize(vec3(-3, 4, 1))), 0) * sunlight();
  result = vec4(albedo * (0.2 + light), 1);
}
