#include "shader/specialise.hpp"

#include <algorithm>
#include <spirv-tools/optimizer.hpp>
#include <unordered_set>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "shader/names.hpp"

namespace weft::shader {
namespace {

constexpr spv_target_env environment = SPV_ENV_VULKAN_1_3;

spvtools::ValidatorOptions validator_options(bool before_legalisation) {
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  options.SetBeforeHlslLegalization(before_legalisation);
  return options;
}

spvtools::MessageConsumer keep_first_error(std::string& message) {
  return [&message](spv_message_level_t level, const char*, const spv_position_t&, const char* text) {
    if (level <= SPV_MSG_ERROR && message.empty()) {
      message = text;
      message.erase(message.find_last_not_of('\n') + 1);
    }
  };
}

bool runs_as(const Instruction& entry, Stages stage) {
  switch (entry.operands[0]) {
    case spv::ExecutionModelVertex: return stage == Stages::vertex;
    case spv::ExecutionModelTaskEXT: return stage == Stages::task;
    case spv::ExecutionModelMeshEXT: return stage == Stages::mesh;
    case spv::ExecutionModelFragment: return stage == Stages::fragment;
    case spv::ExecutionModelGLCompute: return stage == Stages::compute;
    default: return false;
  }
}

bool is_mode(const Instruction& instruction) {
  return instruction.op == spv::OpExecutionMode || instruction.op == spv::OpExecutionModeId;
}

Status keep_one_entry(Binary& binary, Stages stage, const std::string& wanted) {
  std::vector<std::string> names;
  for (const Instruction& entry : binary.instructions()) {
    if (entry.op == spv::OpEntryPoint && runs_as(entry, stage)) {
      names.push_back(entry.text(2));
    }
  }
  const std::string name = !wanted.empty() ? wanted : names.size() == 1 ? names[0] : "main";
  if (std::ranges::find(names, name) == names.end()) {
    return fail(ErrorCode::pipeline_mismatch, "there is no {} entry point '{}'; for that stage it has {}",
                stage_name(stage), name, quoted_list(names));
  }
  Id function = 0;
  for (Instruction& instruction : binary.instructions()) {
    if (instruction.op == spv::OpEntryPoint && runs_as(instruction, stage) && instruction.text(2) == name) {
      function = instruction.operands[1];
    } else if (instruction.op == spv::OpEntryPoint || (is_mode(instruction) && instruction.operands[0] != function)) {
      instruction.op = spv::OpNop;
    }
  }
  return {};
}

Status set_constant(Instruction& target, const Instruction& type, const Constant& value) {
  const bool floating = type.op == spv::OpTypeFloat;
  if (floating != (value.scalar == Scalar::floating)) {
    return fail(ErrorCode::pipeline_mismatch, "the constant '{}' is {}, but was given {}", value.name,
                floating                     ? "a float"
                : type.op == spv::OpTypeBool ? "a bool"
                                             : "an integer",
                floating ? "an integer" : "a float");
  }
  if (type.op == spv::OpTypeBool) {
    target.op = value.bits != 0 ? spv::OpSpecConstantTrue : spv::OpSpecConstantFalse;
  } else if (type.operands[0] == 32) {
    target.operands = {value.bits};
  } else {
    return fail(ErrorCode::pipeline_mismatch, "the constant '{}' has {} bits, but only those of 32 can be set",
                value.name, type.operands[0]);
  }
  return {};
}

/// Makes the values the constants' defaults, and gives the names of all that the module has.
Result<std::vector<std::string>> set_constants(Binary& binary, std::span<const Constant> values) {
  std::vector<std::string> names;
  // Several constants may share an id, as one that is named does with a work group's size.
  std::unordered_map<std::string, std::uint32_t> ids;
  for (const Instruction& global : binary.globals()) {
    if (const auto id = binary.decoration(global.result, spv::DecorationSpecId)) {
      for (const std::string& name : {binary.name(global.result), std::to_string(*id)}) {
        add_name(names, name);
        ids[name] = *id;
      }
    }
  }
  for (const Constant& value : values) {
    const auto id = ids.find(value.name);
    for (Instruction& target : binary.instructions()) {
      if (id != ids.end() && binary.decoration(target.result, spv::DecorationSpecId) == id->second) {
        WEFT_TRY(set_constant(target, binary.definition(target.type), value));
      }
    }
  }
  return names;
}

Result<Binary> fold(const Binary& binary, bool has_constants, bool from_hlsl) {
  std::vector<std::string> passes{"--flatten-decorations"};
  // These annotations of DXC's would need a device extension.
  if (std::ranges::any_of(binary.instructions(), [](const Instruction& instruction) {
        return instruction.op == spv::OpExtension && instruction.text(0).starts_with("SPV_GOOGLE_");
      })) {
    passes.emplace_back("--strip-nonsemantic");
  }
  if (has_constants) {
    passes.insert(passes.end(), {"--freeze-spec-const", "--fold-spec-const-op-composite", "--eliminate-dead-branches"});
  }
  if (from_hlsl) {
    passes.emplace_back("--legalize-hlsl");
  }
  passes.emplace_back("--eliminate-dead-functions");
  return optimise(binary, passes);
}

/// A work group's size can be said in three ways. This leaves the one that every API takes.
Status spell_out_group_size(Binary& binary) {
  Words sizes;
  for (const Instruction& global : binary.globals()) {
    if (global.op != spv::OpVariable &&
        binary.decoration(global.result, spv::DecorationBuiltIn) == index_of(spv::BuiltInWorkgroupSize)) {
      sizes = global.operands;
      binary.undecorate(global.result, spv::DecorationBuiltIn);
    }
  }
  for (Instruction& mode : binary.instructions()) {
    if (is_mode(mode) &&
        (mode.operands[1] == spv::ExecutionModeLocalSize || mode.operands[1] == spv::ExecutionModeLocalSizeId)) {
      if (sizes.empty() && mode.op == spv::OpExecutionModeId) {
        sizes.assign(mode.operands.begin() + 2, mode.operands.end());
      }
      mode.op = sizes.empty() ? mode.op : spv::OpNop;
    }
  }
  const Instruction* entry = &binary.entry();
  if (sizes.empty() || runs_as(*entry, Stages::vertex) || runs_as(*entry, Stages::fragment)) {
    return {};
  }
  Instruction mode{.op = spv::OpExecutionMode, .operands = {entry->operands[1], spv::ExecutionModeLocalSize}};
  for (const Id size : sizes) {
    mode.operands.push_back(binary.constant(size).value_or(0));
    if (mode.operands.back() == 0) {
      return fail(ErrorCode::pipeline_mismatch, "a constant makes the size of a work group 0");
    }
  }
  binary.insert(*std::next(entry), std::move(mode));
  return {};
}

/// HLSL gives push constants a register for Direct3D's sake, which glslang makes a place that they may not have.
void unplace_push_constants(Binary& binary) {
  for (const Instruction& global : binary.globals()) {
    if (global.op == spv::OpVariable && storage_of(global) == spv::StorageClassPushConstant) {
      binary.undecorate(global.result, spv::DecorationDescriptorSet);
      binary.undecorate(global.result, spv::DecorationBinding);
    }
  }
}

void remove_unused_variables(Binary& binary) {
  std::unordered_set<Id> used;
  for (const Instruction& instruction : binary.functions()) {
    used.insert(instruction.ids.begin(), instruction.ids.end());
  }
  std::unordered_set<Id> described;  // Debug information mentions variables without using them.
  for (const Instruction& global : binary.globals()) {
    described.insert(global.ids.begin(), global.ids.end());
  }
  Instruction& entry = binary.entry();
  for (const Instruction& variable : binary.globals()) {
    const Id id = variable.result;
    if (variable.op != spv::OpVariable || used.contains(id) ||
        (!is_slot(variable) && storage_of(variable) != spv::StorageClassInput)) {
      continue;
    }
    const auto interface = entry.operands.begin() + static_cast<std::ptrdiff_t>(interface_start(entry));
    entry.operands.erase(std::remove(interface, entry.operands.end(), id), entry.operands.end());
    if (!described.contains(id)) {
      binary.erase(id);
    }
  }
}

}  // namespace

Status validate(std::span<const std::uint32_t> spirv) {
  std::string message;
  spvtools::SpirvTools tools(environment);
  tools.SetMessageConsumer(keep_first_error(message));
  if (!tools.Validate(spirv.data(), spirv.size(), validator_options(false))) {
    return fail(ErrorCode::invalid_spirv, "the SPIR-V is not valid: {}", message);
  }
  return {};
}

bool needs_scalar_layout(std::span<const std::uint32_t> spirv) {
  spvtools::ValidatorOptions options;
  options.SetUniformBufferStandardLayout(true);
  return !spvtools::SpirvTools(environment).Validate(spirv.data(), spirv.size(), options);
}

Result<Binary> optimise(const Binary& binary, const std::vector<std::string>& passes) {
  std::string message;
  spvtools::Optimizer optimiser(environment);
  optimiser.SetMessageConsumer(keep_first_error(message));
  const Words words = binary.words();
  Words result;
  if (!optimiser.RegisterPassesFromFlags(passes) ||
      !optimiser.Run(words.data(), words.size(), &result, validator_options(true), false)) {
    return fail(ErrorCode::invalid_spirv, "the SPIR-V is not valid: {}", message);
  }
  return Binary::parse(result);
}

Result<Specialised> specialise(std::span<const std::uint32_t> spirv, Stages stage, const std::string& entry,
                               std::span<const Constant> constants, bool from_hlsl) {
  WEFT_TRY_SET(Binary binary, Binary::parse(spirv));
  Specialised result{.slot_names = declared_names(binary)};
  WEFT_TRY(keep_one_entry(binary, stage, entry));
  WEFT_TRY_SET(result.constant_names, set_constants(binary, constants));
  unplace_push_constants(binary);
  WEFT_TRY_SET(binary, fold(binary, !result.constant_names.empty(), from_hlsl));
  WEFT_TRY(spell_out_group_size(binary));
  remove_unused_variables(binary);
  result.spirv = binary.words();
  WEFT_TRY(validate(result.spirv));
  return result;
}

std::string optimiser_version() { return spvSoftwareVersionString(); }

}  // namespace weft::shader
