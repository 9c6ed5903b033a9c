#version 450
#include "common.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
layout(set = 1, binding = 0) uniform texture2D hdr;
layout(set = 1, binding = 1) uniform texture2D bloom;
layout(set = 1, binding = 2) uniform texture2D exposure;

// An S-curve on each channel, as film has. Mixing the channels a little first lets very bright colours reach white.
vec3 film(vec3 color) {
  vec3 steep = pow(max(mix(color, vec3(luminance(color)), 0.02), 1e-6), vec3(1.48));
  return min(1.02 * steep / (steep + 0.3), 1.0);
}

void main() {
  vec3 color = mix(texelFetch(hdr, ivec2(gl_FragCoord.xy), 0).rgb, sample_smooth(bloom, uv).rgb, 0.07);
  float vignette = 1.0 - 0.55 * dot(uv - 0.5, uv - 0.5);
  color = film(color * texelFetch(exposure, ivec2(0), 0).r * vignette);
  // Noise of one step of the 8-bit sRGB target hides bands in the sky.
  result = vec4(color + (hash(uvec2(gl_FragCoord.xy)).x - 0.5) * sqrt(color) / 128.0, 1.0);
}
