#pragma once

// What glslang, wgpu, SPIRV-Cross or vkd3d would misread. These tests run on every executor.

#include "conformance/conformance.hpp"

namespace weft::test {

class Meanings : public Conformance {
 protected:
  /// What `body` returns for each `u` below `count`.
  std::vector<int> results(const std::string& body, std::uint32_t count) {
    return evaluate(
        kernel("buffer Out { int at[]; }; int f(uint u) {" + body + "} void main() { at[id.x] = f(id.x); }"), count);
  }

  /// The same for HLSL, which is optimised: its values come through phis, and each `return` becomes a break.
  std::vector<int> from_hlsl(const std::string& body, std::uint32_t count) {
    return evaluate(hlsl("RWStructuredBuffer<int> Out; int f(uint u) {" + body + "}", "Out[id.x] = f(id.x);"), count);
  }

  std::vector<int> in_both(const std::string& body, std::uint32_t count) {
    std::vector<int> plain = results(body, count);
    EXPECT_EQ(from_hlsl(body, count), plain);
    return plain;
  }

  Kernel hlsl(const std::string& declarations, const std::string& body) {
    return gpu().kernel(
        Shader::hlsl(declarations + "[numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {" + body + "}"));
  }

  /// What one thread leaves in the buffer `Out`, if the buffer `In` holds 0, 1, 2...
  Floats written(const Kernel& code, std::size_t count) {
    Frame frame = gpu().frame();
    Buffer result = filled(frame, "result", Floats(count));
    frame.dispatch("write", code, {{"In", filled(frame, "source", counting<float>(64))}, {"Out", result}}, groups(1));
    return run<float>(frame, result);
  }

  /// An expression for each `u`. Each of the 48 texels of `map` holds its number.
  std::vector<int> sampled(const std::string& type, const ImageDesc& desc, const std::string& value,
                           std::uint32_t count) {
    const Kernel code = kernel("buffer Out { int at[]; }; uniform " + type +
                               " map; void main() { uint u = id.x; at[u] = int(" + value + ".x); }");
    Frame frame = gpu().frame();
    const Image map = filled(frame, "map", desc, counting<float>(48));
    Buffer result = frame.buffer("result", std::uint64_t{4} * count);
    frame.dispatch("sample", code, {{"map", map}, {"map", sampler::nearest}, {"Out", overwrite(result)}},
                   groups(count));
    return run<int>(frame, result);
  }

  /// The pixel that two stages draw.
  Floats drawn(const Shader& vertex, const Shader& fragment) {
    const Pipeline pipeline = gpu().pipeline({.vertex = vertex, .fragment = fragment});
    Frame frame = gpu().frame();
    Image target = frame.image("target", {Format::rgba32_float});
    frame.raster("draw", {.color = {{target, clear()}}}, {}, [&](Draw& draw) {
      draw.pipeline(pipeline);
      draw.draw(3);
    });
    return run<float>(frame, target);
  }

 private:
  std::vector<int> evaluate(const Kernel& code, std::uint32_t count) {
    Frame frame = gpu().frame();
    Buffer result = frame.buffer("result", std::uint64_t{4} * count);
    frame.dispatch("evaluate", code, {{"Out", overwrite(result)}}, groups(count));
    return run<int>(frame, result);
  }
};

}  // namespace weft::test
