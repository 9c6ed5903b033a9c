// One triangle: a pipeline, and a frame of one pass.

#include "support/example.hpp"

int main(int argc, char** argv) {
  example::App app(argc, argv, "triangle");
  const weft::Pipeline triangle = app.gpu.pipeline({
      .vertex = weft::Shader::glsl(R"(#version 450
          layout(location = 0) out vec3 color;
          void main() {
            gl_Position = vec4(vec2[](vec2(0, 0.7), vec2(-0.7, -0.7), vec2(0.7, -0.7))[gl_VertexIndex], 0, 1);
            color = mat3(1)[gl_VertexIndex];
          })"),
      .fragment = weft::Shader::glsl(R"(#version 450
          layout(location = 0) in vec3 color;
          layout(location = 0) out vec4 result;
          void main() { result = vec4(color, 1); })"),
  });

  while (app.next()) {
    weft::Frame frame = app.gpu.frame();
    weft::Image screen = frame.acquire(app.window);
    frame.draw("triangle", {.color = {{screen, weft::clear(0, 0, 0, 1)}}}, triangle, {}, {.count = 3});
    app.submit(frame, screen);
  }
  return app.finish();
}
