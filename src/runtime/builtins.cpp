#include "runtime/builtins.hpp"

namespace weft::detail {
namespace {

constexpr const char* blit_source = R"(#version 450
layout(set = 0, binding = 0) uniform texture2D source;
layout(set = 0, binding = 1) uniform sampler filtering;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() { color = textureLod(sampler2D(source, filtering), uv, 0.0); }
)";

// Along an odd side of 2n + 1 texels, texel i of the next mip covers parts of three, with weights n - i, n and i + 1.
constexpr const char* halve_source = R"(#version 450
#extension GL_EXT_samplerless_texture_functions : require
layout(set = 0, binding = 0) uniform texture2D source;
layout(location = 0) out vec4 color;
vec3 weights(int size, int i) {
  int n = size / 2;
  return size == 1 ? vec3(1, 0, 0) : (size & 1) == 0 ? vec3(0.5, 0.5, 0) : vec3(n - i, n, i + 1) / float(size);
}
void main() {
  ivec2 size = textureSize(source, 0);
  ivec2 at = ivec2(gl_FragCoord.xy);
  vec3 across = weights(size.x, at.x);
  vec3 down = weights(size.y, at.y);
  vec4 sum = vec4(0);
  for (int y = 0; y < 3; ++y) {
    for (int x = 0; x < 3; ++x) {
      float weight = across[x] * down[y];
      if (weight > 0.0) {
        sum += weight * texelFetch(source, 2 * at + ivec2(x, y), 0);
      }
    }
  }
  color = sum;
}
)";

}  // namespace

const PipelineState* Builtins::blit() { return get(blit_, "(blit)", blit_source); }

const PipelineState* Builtins::halve() { return get(halve_, "(mips)", halve_source); }

const PipelineState* Builtins::get(Lazy& lazy, const char* name, const char* source) {
  if (const PipelineState* built = lazy.built.load(std::memory_order_acquire)) {
    return built;
  }
  const std::lock_guard lock(mutex_);
  if (lazy.built == nullptr) {
    PipelineDesc desc{.fragment = Shader::glsl(source)};
    desc.fragment.path = name;
    std::unique_ptr<PipelineState> state = library_->create(std::move(desc), {});
    if (state->build() == nullptr) {
      // Memory may have been short, and the user cannot make this pipeline anew: the next use tries again.
      if (!lazy.failed) {
        lazy.failed = std::move(state);
      }
      return lazy.failed.get();
    }
    lazy.state = std::move(state);
    lazy.built.store(lazy.state.get(), std::memory_order_release);
  }
  return lazy.state.get();
}

}  // namespace weft::detail
