#include "d3d12/hlsl.hpp"

#include <algorithm>
#include <array>

#include "base/failure.hpp"
#include "d3d12/hlsl_bytecode.hpp"
#include "d3d12/hlsl_text.hpp"
#include "d3d12/hlsl_writer.hpp"
#include "shader/names.hpp"

namespace weft::d3d12 {
namespace {

using shader::Stages;

/// Raise it whenever a compiler's options or workarounds change what it makes of the same text.
constexpr int cache_version = 4;
constexpr std::string_view cache_kind = "bytecode";
constexpr std::uint64_t most_cache_bytes = std::uint64_t{256} << 20U;

/// Where the user's bytecode has a slot.
Result<Register> declared_register(const shader::Slot& slot) {
  if (std::ranges::find(slot.names, shader::push_constants_name) != slot.names.end()) {
    return constants_register;
  }
  if (slot.declared_group >= shader::max_groups) {
    return fail(ErrorCode::pipeline_mismatch, "'{}' is in space {}, but a shader with its own bytecode may use 0 to {}",
                slot.names[0], slot.declared_group, shader::max_groups - 1);
  }
  return Register{slot.declared_group, slot.declared_binding};
}

/// Of the slots that only translated stages use, a group is a space after the user's, in which each element of each
/// slot has a number of its own.
Result<std::vector<Register>> number_slots(const shader::Program& program) {
  std::vector<Register> registers;
  std::array<std::uint32_t, shader::max_groups> next{};
  next.fill(first_free_register);
  for (const shader::Slot& slot : program.slots) {
    registers.push_back({system_register.space + 1 + slot.group, next[slot.group]});
    next[slot.group] += slot.count;
    if (is_in_own_bytecode(program, slot)) {
      WEFT_TRY_SET(registers.back(), declared_register(slot));
    }
  }
  return registers;
}

std::string& code_of(Bytecode& bytecode, Stages stage) {
  return stage == Stages::vertex ? bytecode.vertex : stage == Stages::fragment ? bytecode.pixel : bytecode.compute;
}

const char* profile_of(Stages stage) {
  return stage == Stages::vertex ? "vs_5_1" : stage == Stages::fragment ? "ps_5_1" : "cs_5_1";
}

}  // namespace

Translator::Translator(const HlslCompiler& compiler, const GpuOptions& options)
    : compiler_(&compiler),
      disk_(options.cache_directory ? *options.cache_directory : shader::default_cache_directory()) {}

Result<std::string> Translator::compiled(const std::string& hlsl, Stages stage) const {
  const std::string key = fmt::format("{} {} {}\n{}", cache_version, compiler_->name(), profile_of(stage), hlsl);
  if (std::optional<std::string> kept = disk_.load(cache_kind, key)) {
    return std::move(*kept);
  }
  Result<std::string> code = compiler_->compile(hlsl, profile_of(stage));
  if (!code) {
    return fail(code.error().code, "{} refused the {} shader as HLSL: {}", compiler_->name(), shader::stage_name(stage),
                code.error().message);
  }
  std::call_once(trimmed_, [this] { disk_.trim(cache_kind, most_cache_bytes); });
  disk_.save(cache_kind, key, *code);
  return code;
}

Result<Bytecode> Translator::translate(const shader::Program& program) const {
  Bytecode result;
  WEFT_TRY_SET(result.registers, number_slots(program));
  Bytecode texts;
  for (const shader::Module& module : program.modules) {
    if (!module.bytecode.empty()) {
      continue;
    }
    WEFT_TRY_SET(const auto spirv, compiler_->prepare(module.spirv));
    Result<Hlsl> hlsl = write_hlsl(program, spirv, result.registers);
    if (!hlsl) {
      return fail(hlsl.error().code, "the {} shader cannot be said in HLSL for shader model 5.1: {}",
                  shader::stage_name(module.stage), hlsl.error().message);
    }
    code_of(texts, module.stage) = std::move(hlsl->text);
    result.system = std::max(result.system, hlsl->system);
    result.picks_compared_mip |= hlsl->picks_compared_mip;
  }
  if (!texts.vertex.empty()) {
    match_signatures(texts.vertex, texts.pixel);
  }
  for (const shader::Module& module : program.modules) {
    WEFT_TRY_SET(code_of(result, module.stage),
                 module.bytecode.empty() ? compiled(code_of(texts, module.stage), module.stage) : module.bytecode);
  }
  WEFT_TRY(check_own_bytecode(program, result));
  return result;
}

}  // namespace weft::d3d12
