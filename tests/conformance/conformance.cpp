#include "conformance/conformance.hpp"

#include <algorithm>
#include <cmath>

namespace weft::test {

testing::AssertionResult near(const Floats& actual, const Floats& expected, float tolerance) {
  const auto close = [tolerance](float a, float b) { return std::abs(a - b) <= tolerance; };
  return testing::AssertionResult(std::ranges::equal(actual, expected, close))
         << testing::PrintToString(actual) << " should be " << testing::PrintToString(expected);
}

Shader glsl(const std::string& text) {
  return Shader::glsl("#version 450\n#extension GL_EXT_samplerless_texture_functions : require\n" + text);
}

Buffer filled(Frame& frame, Name name, Bytes contents) {
  Buffer buffer = frame.buffer(name, contents.size());
  frame.upload("upload", buffer, contents);
  return buffer;
}

Image filled(Frame& frame, Name name, const ImageDesc& desc, Bytes texels) {
  Image image = frame.image(name, desc);
  frame.upload("upload", image, texels);
  return image;
}

void draw_box(Draw& draw, const Box& box) {
  draw.bind({{"box", box}});
  draw.draw(6);
}

Kernel Conformance::kernel(const std::string& text) {
  return gpu().kernel({glsl("layout(local_size_x = 1) in;\n#define id gl_GlobalInvocationID\n" + text)});
}

Pipeline Conformance::fragment(const std::string& text, PipelineDesc desc) {
  desc.fragment = glsl("layout(location = 0) in vec2 uv; layout(location = 0) out vec4 color;\n" + text);
  return gpu().pipeline(std::move(desc));
}

Kernel Conformance::count() {
  return kernel(R"(
    layout(binding = 0) buffer Result { uint at[]; } result;
    layout(push_constant) uniform Constants { uint first; };
    void main() { result.at[id.x] = first + id.x; })");
}

Kernel Conformance::add() {
  return kernel(R"(
    layout(binding = 0) readonly buffer Source { uint at[]; } source;
    layout(binding = 1) buffer Result { uint at[]; } result;
    layout(push_constant) uniform Constants { uint amount; };
    void main() { result.at[id.x] = source.at[id.x] + amount; })");
}

Kernel Conformance::append() {
  return kernel(R"(
    layout(binding = 0) buffer Result { uint at[]; } result;
    layout(push_constant) uniform Constants { uint digit; };
    void main() { result.at[id.x] = 10 * result.at[id.x] + digit; })");
}

Pipeline Conformance::paint(PipelineDesc desc) {
  return fragment("layout(push_constant) uniform Constants { vec4 tint; }; void main() { color = tint; }",
                  std::move(desc));
}

Pipeline Conformance::show() {
  return fragment(R"(
    layout(binding = 0) uniform texture2D source;
    layout(binding = 1) uniform sampler how;
    void main() { color = textureLod(sampler2D(source, how), uv, 0); })");
}

Pipeline Conformance::box(PipelineDesc desc) {
  desc.vertex = glsl(R"(
    layout(push_constant) uniform Box { vec4 color; vec4 area; float depth; } box;
    layout(location = 0) flat out vec4 tint;
    void main() {
      vec2 corner = vec2((0x16 >> gl_VertexIndex) & 1, (0x34 >> gl_VertexIndex) & 1);
      gl_Position = vec4(mix(box.area.xy, box.area.zw, corner), box.depth, 1);
      tint = box.color;
    })");
  desc.fragment = glsl(
      "layout(location = 0) flat in vec4 tint; layout(location = 0) out vec4 color; void main() { color = tint; }");
  return gpu().pipeline(std::move(desc));
}

}  // namespace weft::test
