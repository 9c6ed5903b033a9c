#pragma once

namespace weft::imgui {

inline constexpr const char* vertex_shader = R"(#version 450
layout(location = 0) in vec2 position;
layout(location = 1) in vec2 texcoord;
layout(location = 2) in vec4 tint;
layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 color;
layout(push_constant) uniform Constants { vec2 origin; vec2 size; };

void main() {
  uv = texcoord;
  // ImGui's colours are sRGB.
  vec3 curved = pow((tint.rgb + 0.055) / 1.055, vec3(2.4));
  color = vec4(mix(tint.rgb / 12.92, curved, step(0.04045, tint.rgb)), tint.a);
  gl_Position = vec4((position - origin) / size * vec2(2, -2) + vec2(-1, 1), 0, 1);
}
)";

inline constexpr const char* fragment_shader = R"(#version 450
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 color;
layout(location = 0) out vec4 result;
layout(binding = 0) uniform texture2D picture;
layout(binding = 1) uniform sampler smooth_sampler;

void main() { result = color * texture(sampler2D(picture, smooth_sampler), uv); }
)";

// SOURCE is the image's type, and PLACE an expression for the texel. Fetching works on every format.
inline constexpr const char* picture_shader = R"(#version 450
#extension GL_EXT_samplerless_texture_functions : require
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
layout(binding = 0) uniform SOURCE source;
layout(push_constant) uniform Constants { vec2 size; float low; float high; int slice; int channel; };

void main() {
  ivec2 texel = ivec2(uv * size);
  vec4 value = vec4(texelFetch(source, PLACE, 0));
  vec3 color = channel < 0 ? value.rgb : vec3(value[channel & 3]);
  result = vec4(clamp((color - low) / (high - low), 0.0, 1.0), 1);
}
)";

}  // namespace weft::imgui
