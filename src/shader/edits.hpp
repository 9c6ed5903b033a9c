#pragma once

#include <algorithm>
#include <map>
#include <ranges>

#include "shader/binary.hpp"

// For code that rewrites SPIR-V around the faults of a translator.

namespace weft::shader {

/// Places among the operands of an image's type.
inline constexpr std::size_t depth_operand = 2;
inline constexpr std::size_t arrayed_operand = 3;
inline constexpr std::size_t format_operand = 6;

inline bool calls_glsl_function(const Binary& binary, const Instruction& instruction) {
  return instruction.op == spv::OpExtInst && binary.definition(instruction.operands[0]).text(0) == "GLSL.std.450";
}

inline bool is_chain(const Instruction& instruction) {
  return instruction.op == spv::OpAccessChain || instruction.op == spv::OpInBoundsAccessChain;
}

/// Whether a variable or a pointer type is of memory that has a layout.
inline bool is_buffer(const Instruction& instruction) {
  const spv::StorageClass storage = storage_of(instruction);
  return storage == spv::StorageClassUniform || storage == spv::StorageClassStorageBuffer ||
         storage == spv::StorageClassPushConstant;
}

/// The types of a composite's parts; none for a scalar or a vector.
inline Words parts_of(const Binary& binary, const Instruction& type) {
  switch (type.op) {
    case spv::OpTypeStruct: return type.operands;
    case spv::OpTypeMatrix: return Words(type.operands[1], type.operands[0]);
    case spv::OpTypeArray: return Words(binary.constant(type.operands[1]).value_or(0), type.operands[0]);
    default: return {};
  }
}

/// The type itself, or a vector's components.
inline const Instruction& scalar_of(const Binary& binary, Id type) {
  const Instruction& whole = binary.definition(type);
  return whole.op == spv::OpTypeVector ? binary.definition(whole.operands[0]) : whole;
}

/// The same scalar or vector of integers, with or without a sign.
inline Id with_sign(Binary& binary, Id type, bool is_signed) {
  const Instruction& whole = binary.definition(type);
  return whole.op == spv::OpTypeVector
             ? binary.type_id(spv::OpTypeVector, {with_sign(binary, whole.operands[0], is_signed), whole.operands[1]})
             : binary.type_id(spv::OpTypeInt, {whole.operands[0], is_signed ? 1U : 0U});
}

inline std::uint32_t width_of(const Instruction& type) { return type.op == spv::OpTypeVector ? type.operands[1] : 1; }

/// Calls `visit` with each instruction by which the entry point returns.
template <class Visit>
void for_each_return(Binary& binary, Visit visit) {
  for (const Instruction* at = &binary.entry_start(); at->op != spv::OpFunctionEnd; ++at) {
    if (at->op == spv::OpReturn) {
      visit(*at);
    }
  }
}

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
  const Instruction& type = binary.definition(binary.definition(call.operands[0]).type);
  return (type.op == spv::OpTypeImage ? type : binary.definition(type.operands[0])).operands[arrayed_operand] != 0;
}

/// Adds a fetch's offset to its coordinates. wgpu drops it and what follows it, and vkd3d's compiler refuses that of a
/// multisampled image.
inline void add_offset(Binary& binary, Instruction& fetch) {
  // The image and the coordinates come ahead of the mask, and only a level between that and the offset.
  const std::uint32_t offsets = spv::ImageOperandsConstOffsetMask | spv::ImageOperandsOffsetMask;
  Words& operands = fetch.operands;
  if (operands.size() < 3 || (operands[2] & offsets) == 0) {
    return;
  }
  const auto place = operands.begin() + ((operands[2] & spv::ImageOperandsLodMask) != 0 ? 4 : 3);
  const Id type = binary.definition(operands[1]).type;
  const Instruction& given = binary.definition(binary.definition(*place).type);
  // A layer has no offset.
  const std::uint32_t width = binary.definition(type).operands[1];
  Words picks{*place, binary.add_global(spv::OpConstantNull, given.result, {})};
  std::ranges::copy(std::views::iota(0U, width), std::back_inserter(picks));
  const Id wide = binary.type_id(spv::OpTypeVector, {given.operands[0], width});
  const Id offset = emit(binary, fetch, spv::OpVectorShuffle, wide, std::move(picks));
  operands[1] = emit(binary, fetch, spv::OpIAdd, type, {operands[1], offset});
  operands[2] &= ~offsets;
  operands.erase(place);
}

/// glslang declares an HLSL texture twice if it is read both with and without a comparison. This leaves the first.
/// Linking has given declarations of different types bindings of their own, or refused them.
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
    } else {
      for (const Id id : at.ids) {
        if (twins.contains(id)) {
          *std::ranges::find(at.operands, id) = twins.at(id);
        }
      }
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
