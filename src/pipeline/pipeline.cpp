#include "weft/pipeline.hpp"

#include <algorithm>
#include <cctype>

#include "base/failure.hpp"
#include "pipeline/state.hpp"

namespace weft {
namespace {

using detail::LivePipeline;
using detail::PipelineState;

Shader from_code(std::string code, Shader::Language language, std::string entry) {
  Shader shader;
  // Without code it would count as no shader at all, and its stage would be left out silently.
  shader.code = code.empty() ? std::string(sizeof(std::uint32_t), '\0') : std::move(code);
  shader.language = language;
  shader.entry = std::move(entry);
  return shader;
}

Status status_of(const PipelineState* state) {
  if (state == nullptr) {
    return fail(ErrorCode::invalid_handle, "this pipeline was default-constructed, not made by a Gpu");
  }
  return state->status();
}

std::shared_ptr<const detail::Compiled> build_of(const PipelineState* state) {
  return state != nullptr ? static_cast<const LivePipeline*>(state)->current() : nullptr;
}

}  // namespace

Shader::Shader(std::string file, std::string entry_point) : path(std::move(file)), entry(std::move(entry_point)) {
  std::string lower = path;
  std::ranges::transform(path, lower.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  language = lower.ends_with(".spv") ? Language::spirv : lower.ends_with(".hlsl") ? Language::hlsl : Language::glsl;
}

Shader Shader::glsl(std::string text) { return from_code(std::move(text), Language::glsl, {}); }

Shader Shader::hlsl(std::string text, std::string entry_point) {
  return from_code(std::move(text), Language::hlsl, std::move(entry_point));
}

Shader Shader::spirv(std::span<const std::uint32_t> words, std::string entry_point) {
  const auto* bytes = reinterpret_cast<const char*>(words.data());
  return from_code({bytes, bytes + words.size_bytes()}, Language::spirv, std::move(entry_point));
}

Status Pipeline::status() const { return status_of(state()); }

void Pipeline::prepare(const Variant& variant) const {
  if (state() != nullptr) {
    static_cast<LivePipeline*>(state())->prepare(variant);
  }
}

bool Pipeline::ready(const Variant& variant) const {
  const auto build = build_of(state());
  return build && build->find(variant) != nullptr;
}

Status Kernel::status() const { return status_of(state()); }

bool Kernel::ready() const { return build_of(state()) != nullptr; }

}  // namespace weft
