#include "webgpu/varyings.hpp"

#include <bit>

#include "shader/edits.hpp"

namespace weft::webgpu {
namespace {

using shader::Binary;
using shader::Id;
using shader::Instruction;

/// A stage's inputs or outputs, by location.
std::map<std::uint32_t, const Instruction*> varyings_of(const Binary& binary, spv::StorageClass storage) {
  std::map<std::uint32_t, const Instruction*> found;
  for (const Instruction& global : binary.globals()) {
    const auto location = binary.decoration(global.result, spv::DecorationLocation);
    if (location && global.op == spv::OpVariable && storage_of(global) == storage) {
      found[*location] = &global;
    }
  }
  return found;
}

}  // namespace

void split_varyings(Binary& binary, shader::Stages stage, const PackedInputs& packed) {
  const PackedInputs none;
  for (Instruction& variable : binary.instructions()) {
    if (!is_located(binary, variable)) {
      continue;
    }
    const bool output = storage_of(variable) == spv::StorageClassOutput;
    const Instruction& type = binary.definition(binary.definition(variable.type).operands[1]);
    const bool widens = output && stage == shader::Stages::fragment;
    const std::optional<std::uint32_t> location = binary.decoration(variable.result, spv::DecorationLocation);
    const bool unpacks = !output && stage == shader::Stages::vertex && location && packed.contains(*location);
    if (parts_of(binary, type).empty() && !unpacks && (!widens || width_of(type) == 4)) {
      continue;
    }
    shader::split_varying(binary, variable, widens, unpacks ? packed : none);
  }
}

void match_interpolation(Binary& vertex, const Binary& fragment) {
  const auto outputs = varyings_of(vertex, spv::StorageClassOutput);
  for (const auto& [location, input] : varyings_of(fragment, spv::StorageClassInput)) {
    const auto output = outputs.find(location);
    if (output == outputs.end()) {
      continue;
    }
    for (const spv::Decoration which : shader::interpolations) {
      if (fragment.decoration(input->result, which)) {
        vertex.decorate(output->second->result, which);
      } else {
        vertex.undecorate(output->second->result, which);
      }
    }
  }
}

void cut_out(Binary& fragment) {
  const auto outputs = varyings_of(fragment, spv::StorageClassOutput);
  const Id real = fragment.type_id(spv::OpTypeFloat, {32});
  const auto first = outputs.find(0);
  if (first == outputs.end() || fragment.element_type(*first->second).operands[0] != real) {
    return;
  }
  const Id truth = fragment.type_id(spv::OpTypeBool, {});
  const Id half = fragment.add_global(spv::OpConstant, real, {std::bit_cast<std::uint32_t>(0.5F)});
  for_each_return(fragment, [&](const Instruction& exit) {
    const Instruction& output = *first->second;
    const Id color = emit(fragment, exit, spv::OpLoad, fragment.element_type(output).result, {output.result});
    const Id alpha = emit(fragment, exit, spv::OpCompositeExtract, real, {color, 3});
    const Id faint = emit(fragment, exit, spv::OpFOrdLessThan, truth, {alpha, half});
    const Id dropped = fragment.new_id();
    const Id kept = fragment.new_id();
    fragment.insert(exit, {.op = spv::OpSelectionMerge, .operands = {kept, spv::SelectionControlMaskNone}});
    fragment.insert(exit, {.op = spv::OpBranchConditional, .operands = {faint, dropped, kept}});
    fragment.insert(exit, {.op = spv::OpLabel, .result = dropped});
    fragment.insert(exit, {.op = spv::OpKill});
    fragment.insert(exit, {.op = spv::OpLabel, .result = kept});
  });
}

}  // namespace weft::webgpu
