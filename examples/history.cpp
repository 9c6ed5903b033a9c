// A dot that leaves a trail: each frame fades the picture that the last one kept. Resize the window, and the history
// starts afresh.

#include "support/example.hpp"

namespace {

// The dot goes round in 24 frames, and its trail loses a fifth in each.
constexpr const char* trail_fragment = R"(#version 450
  layout(location = 0) in vec2 uv;
  layout(location = 0) out vec4 result;
  layout(binding = 0) uniform texture2D previous;
  layout(binding = 1) uniform sampler bilinear;
  layout(push_constant) uniform Constants { uint number; bool valid; };
  void main() {
    vec2 size = vec2(textureSize(sampler2D(previous, bilinear), 0));
    vec2 place = (uv - 0.5) * size / min(size.x, size.y);
    float angle = 6.2831853 * (number % 24) / 24;
    float spot = smoothstep(0, 0.005, 0.04 - distance(place, 0.35 * vec2(cos(angle), sin(angle))));
    vec3 trail = valid ? 0.8 * textureLod(sampler2D(previous, bilinear), uv, 0).rgb : vec3(0);
    result = vec4(max(trail, spot * vec3(1, 0.6, 0.1)), 1);
  })";

}  // namespace

int main(int argc, char** argv) {
  example::App app(argc, argv, "history");
  const weft::Pipeline fade = app.gpu.pipeline({.fragment = weft::Shader::glsl(trail_fragment)});

  weft::History history;
  while (app.next()) {
    weft::Frame frame = app.gpu.frame();
    weft::Image screen = frame.acquire(app.window);
    weft::HistoryImages trail =
        frame.history("trail", history, {.format = weft::Format::rgba16_float, .size = weft::relative(screen)});
    frame.fullscreen("fade", fade, trail.current,
                     {{"previous", trail.previous}, {"valid", trail.valid}, {"number", app.session.frame()}});
    frame.keep(trail.current);
    frame.blit("show", trail.current, screen);
    app.submit(frame, screen);
  }
  return app.finish();
}
