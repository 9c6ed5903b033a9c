#include "shader/names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace weft::shader {
namespace {

/// No pipeline can bind more elements than this.
constexpr std::uint32_t most_elements = 128;

std::string after_last_dot(const std::string& name) { return name.substr(name.rfind('.') + 1); }

/// DXC calls a block's type "type.Name" or "type.ConstantBuffer.Name"; HLSL's loose uniforms are "$Global" or
/// "$Globals".
std::string natural(const std::string& name) {
  const std::string last = after_last_dot(name);
  return last.starts_with("$Global") ? "globals" : last;
}

}  // namespace

bool is_slot(const Instruction& global) {
  if (global.op != spv::OpVariable) {
    return false;
  }
  const spv::StorageClass storage = storage_of(global);
  return storage == spv::StorageClassUniformConstant || storage == spv::StorageClassUniform ||
         storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassPushConstant;
}

bool is_storage_buffer(const Binary& binary, const Instruction& variable) {
  return storage_of(variable) == spv::StorageClassStorageBuffer ||
         binary.decoration(binary.element_type(variable).result, spv::DecorationBufferBlock);
}

std::vector<std::string> source_names(const Binary& binary, const Instruction& variable) {
  std::vector<std::string> names;
  const std::string own = binary.name(variable.result);
  add_name(names, own.starts_with('$') ? natural(own) : own);
  const Instruction& type = binary.element_type(variable);
  if (type.op != spv::OpTypeStruct) {
    return names;
  }
  const bool storage = is_storage_buffer(binary, variable);
  const std::string first_member = binary.member_name(type.result, 0);
  // The type of one of HLSL's structured buffers is named after its element, or after another such buffer.
  const std::string type_name = binary.name(type.result);
  if (!storage || (!type_name.starts_with("type.") && !first_member.starts_with('@')) || names.empty()) {
    add_name(names, natural(type_name));
  }
  if (storage && own.empty() && type.operands.size() == 1) {
    add_name(names, first_member);
  }
  return names;
}

std::string place_name(const Binary& binary, const Instruction& variable) {
  if (storage_of(variable) == spv::StorageClassPushConstant) {
    return std::string(push_constants_name);
  }
  return fmt::format("{}.{}", binary.decoration(variable.result, spv::DecorationDescriptorSet).value_or(0),
                     binary.decoration(variable.result, spv::DecorationBinding).value_or(0));
}

std::string varying_name(const Binary& binary, const Instruction& variable) {
  const Id type = binary.element_type(variable).result;
  return after_last_dot(binary.name(binary.decoration(type, spv::DecorationBlock) ? type : variable.result));
}

std::vector<std::string> declared_names(const Binary& binary) {
  std::vector<std::string> all;
  for (const Instruction& variable : binary.globals()) {
    if (!is_slot(variable)) {
      continue;
    }
    std::vector<std::string> names = source_names(binary, variable);
    names.push_back(place_name(binary, variable));
    const Instruction& held = binary.definition(binary.definition(variable.type).operands[1]);
    const std::uint32_t elements =
        held.op == spv::OpTypeArray ? binary.constant(held.operands[1]).value_or(most_elements) : 0;
    const bool has_members = held.op == spv::OpTypeStruct && !is_storage_buffer(binary, variable);
    for (const std::string& name : names) {
      all.push_back(name);
      for (std::uint32_t i = 0; i < std::min(elements, most_elements); ++i) {
        all.push_back(fmt::format("{}[{}]", name, i));
      }
      for (std::uint32_t i = 0; has_members && i < held.operands.size(); ++i) {
        if (const std::string member = binary.member_name(held.result, i); !member.empty()) {
          all.push_back(member);
          all.push_back(fmt::format("{}.{}", name, member));
        }
      }
    }
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

std::string_view stage_name(Stages stage) {
  switch (stage) {
    case Stages::vertex: return "vertex";
    case Stages::task: return "task";
    case Stages::mesh: return "mesh";
    case Stages::fragment: return "fragment";
    default: return "compute";
  }
}

std::string quoted_list(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) {
    text += fmt::format("{}'{}'", text.empty() ? "" : ", ", name);
  }
  return text.empty() ? "none" : text;
}

void add_name(std::vector<std::string>& names, std::string name) {
  if (!name.empty() && std::ranges::find(names, name) == names.end()) {
    names.push_back(std::move(name));
  }
}

}  // namespace weft::shader
