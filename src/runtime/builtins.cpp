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
constexpr const char* halving_head = R"(#version 450
#extension GL_EXT_samplerless_texture_functions : require
layout(location = 0) out vec4 color;
vec3 weights(int size, int i) {
  int n = size / 2;
  return size == 1 ? vec3(1, 0, 0) : (size & 1) == 0 ? vec3(0.5, 0.5, 0) : vec3(n - i, n, i + 1) / float(size);
}
)";

constexpr const char* halve_body = R"(
layout(set = 0, binding = 0) uniform texture2D source;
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

constexpr const char* halve_volume_body = R"(
layout(set = 0, binding = 0) uniform texture3D source;
layout(push_constant) uniform Slab { uint first; };
void main() {
  ivec3 size = textureSize(source, 0);
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  int height = max(size.y / 2, 1);
  int slice = pixel.y / height;
  ivec3 at = ivec3(pixel.x, pixel.y - slice * height, int(first) + slice);
  vec3 across = weights(size.x, at.x);
  vec3 down = weights(size.y, at.y);
  vec3 deep = weights(size.z, at.z);
  vec4 sum = vec4(0);
  for (int i = 0; i < 27; ++i) {
    ivec3 tap = ivec3(i % 3, i / 3 % 3, i / 9);
    float weight = across[tap.x] * down[tap.y] * deep[tap.z];
    if (weight > 0.0) {
      sum += weight * texelFetch(source, 2 * at + tap, 0);
    }
  }
  color = sum;
}
)";

}  // namespace

const PipelineState* Builtins::blit() { return get(blit_, "(blit)", blit_source); }

const PipelineState* Builtins::halve() { return get(halve_, "(mips)", halving_head, halve_body); }

const PipelineState* Builtins::halve_volume() { return get(halve_volume_, "(mips)", halving_head, halve_volume_body); }

const PipelineState* Builtins::get(Lazy& lazy, const char* name, const char* head, const char* body) {
  if (const PipelineState* built = lazy.built.load(std::memory_order_acquire)) {
    return built;
  }
  const std::lock_guard lock(mutex_);
  if (lazy.built == nullptr) {
    PipelineDesc desc{.fragment = Shader::glsl(std::string(head) + body)};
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
