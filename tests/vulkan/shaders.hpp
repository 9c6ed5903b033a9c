#pragma once

// The shaders that the executor's tests share.

namespace weft::test {

/// Writes `first`, `first + 1` and so on.
inline constexpr const char* count_shader = R"(#version 450
  layout(local_size_x = 16) in;
  layout(binding = 0) writeonly buffer Numbers { uint values[]; } numbers;
  layout(binding = 1) uniform Settings { uint first; };
  void main() { numbers.values[gl_GlobalInvocationID.x] = first + gl_GlobalInvocationID.x; })";

inline constexpr const char* tint_shader = R"(#version 450
  layout(location = 0) in vec2 uv;
  layout(location = 0) out vec4 result;
  layout(binding = 0) uniform sampler2D source;
  layout(binding = 1) uniform Settings { float gain; };
  void main() { result = texture(source, uv) * gain; })";

}  // namespace weft::test
