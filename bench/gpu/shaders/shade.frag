#version 450
// Takes as long as it is told to.
layout(push_constant) uniform Load { uint rounds; } load;
layout(location = 0) out vec4 color;

void main() {
  color = fract(gl_FragCoord.xyxy * 0.01);
  for (uint i = 0u; i < load.rounds; ++i) {
    color = fract(color.yzwx * 1.7 + color * color);
  }
}
