#pragma once

#include <algorithm>
#include <map>

#include "shader/binary.hpp"

// For executors that rewrite SPIR-V for a translator.

namespace weft::shader {

/// Adds an instruction before `place`, and gives its result.
inline Id emit(Binary& binary, const Instruction& place, spv::Op op, Id type, Words operands) {
  const Id result = binary.new_id();
  binary.insert(place, {op, type, result, std::move(operands)});
  return result;
}

/// Takes a variable off the entry point's list.
inline void erase_from_interface(Binary& binary, Id variable) {
  Words& entry = binary.entry().operands;
  const auto interface = entry.begin() + static_cast<std::ptrdiff_t>(interface_start(binary.entry()));
  entry.erase(std::remove(interface, entry.end(), variable), entry.end());
}

/// Whether an instruction whose first operand is an image, with or without its sampler, takes one that has layers.
inline bool takes_layers(const Binary& binary, const Instruction& call) {
  constexpr std::size_t arrayed_operand = 3;
  const Instruction& type = binary.definition(binary.definition(call.operands[0]).type);
  return (type.op == spv::OpTypeImage ? type : binary.definition(type.operands[0])).operands[arrayed_operand] != 0;
}

/// glslang declares an HLSL texture twice if it is read both with and without a comparison. This leaves the first.
inline void merge_twin_textures(Binary& binary) {
  std::map<std::array<std::optional<std::uint32_t>, 2>, Id> firsts;  // By group and binding.
  std::map<Id, Id> twins;
  for (Instruction& at : binary.instructions()) {
    if (at.op == spv::OpVariable && storage_of(at) == spv::StorageClassUniformConstant &&
        binary.element_type(at).op == spv::OpTypeImage) {
      const std::array place{binary.decoration(at.result, spv::DecorationDescriptorSet),
                             binary.decoration(at.result, spv::DecorationBinding)};
      if (const auto [first, is_new] = firsts.emplace(place, at.result); !is_new) {
        twins[at.result] = first->second;
      }
    } else if (!at.ids.empty() && twins.contains(at.ids[0]) && at.operands[0] == at.ids[0]) {
      at.operands[0] = twins.at(at.ids[0]);
    }
  }
  for (const auto& [twin, first] : twins) {
    erase_from_interface(binary, twin);
    binary.erase(twin);
  }
}

/// Whether it compares depth at a level other than 0, or with gradients of its own.
inline bool picks_compared_mip(const Binary& binary) {
  return std::ranges::any_of(binary.functions(), [&](const Instruction& call) {
    // The image, the coordinates and the reference come ahead of the mask.
    return (call.op == spv::OpImageSampleDrefExplicitLod || call.op == spv::OpImageSampleProjDrefExplicitLod) &&
           ((call.operands[3] & spv::ImageOperandsLodMask) == 0 || binary.constant(call.operands[4]) != 0U);
  });
}

}  // namespace weft::shader
