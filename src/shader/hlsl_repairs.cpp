#include "shader/hlsl_repairs.hpp"

#include <spirv_cross/GLSL.std.450.h>

#include <charconv>
#include <map>

#include "shader/edits.hpp"

namespace weft::shader {
namespace {

/// HLSL's `%` has the sign of the dividend. Vulkan defines neither of its own remainders for negative integers.
void take_remainder(Binary& binary, Instruction& modulus) {
  const Id times = emit(binary, modulus, spv::OpSDiv, modulus.type, modulus.operands);
  modulus.operands[1] = emit(binary, modulus, spv::OpIMul, modulus.type, {times, modulus.operands[1]});
  modulus.op = spv::OpISub;
}

/// `mad` also takes integers, and the exponent of `ldexp` is a float.
void repair_function(Binary& binary, Instruction& call) {
  const auto is_float = [&](Id value) {
    return scalar_of(binary, binary.definition(value).type).op == spv::OpTypeFloat;
  };
  const Words& given = call.operands;
  if (given[1] == GLSLstd450Fma && !is_float(call.result)) {
    const Id product = emit(binary, call, spv::OpIMul, call.type, {given[2], given[3]});
    call = {spv::OpIAdd, call.type, call.result, {product, given[4]}};
  } else if (given[1] == GLSLstd450Ldexp && is_float(given[3])) {
    const Id power = emit(binary, call, spv::OpExtInst, call.type, {given[0], GLSLstd450Exp2, given[3]});
    call = {spv::OpFMul, call.type, call.result, {given[2], power}};
  }
}

/// `GatherCmp` is given its channel as a bias.
void drop_bias(Instruction& gather) {
  // The image, the coordinates and the reference come ahead of the mask.
  Words& operands = gather.operands;
  if (operands.size() > 3 && (operands[3] & spv::ImageOperandsBiasMask) != 0) {
    operands[3] ^= spv::ImageOperandsBiasMask;
    operands.erase(operands.begin() + (operands[3] == 0 ? 3 : 4), operands.begin() + 5);
  }
}

/// A byte address buffer's atomics are given an `int` as it is.
void cast_values(Binary& binary, Instruction& atomic) {
  const std::size_t count = atomic.op == spv::OpAtomicCompareExchange ? 2 : 1;
  for (Id& value : std::span(atomic.operands).last(count)) {
    const Id type = binary.definition(value).type;
    if (type != atomic.type && binary.definition(type).op == spv::OpTypeInt) {
      value = emit(binary, atomic, spv::OpBitcast, atomic.type, {value});
    }
  }
}

/// With its index, which is 0 if it has none. `earlier` variables have the same one, as an array's elements do.
std::string numbered(std::string_view semantic, std::uint32_t earlier) {
  const std::string_view stem = semantic.substr(0, semantic.find_last_not_of("0123456789") + 1);
  std::uint32_t index = 0;
  std::from_chars(semantic.data() + stem.size(), semantic.data() + semantic.size(), index);
  return std::string(stem) + std::to_string(index + earlier);
}

}  // namespace

void repair_hlsl(Binary& binary) {
  for (Instruction& at : binary.instructions()) {
    if (at.op == spv::OpFMod) {
      at.op = spv::OpFRem;
    } else if (at.op == spv::OpSMod) {
      take_remainder(binary, at);
    } else if (at.op == spv::OpSpecConstantOp && at.operands[0] == spv::OpSMod) {
      at.operands[0] = spv::OpSRem;
    } else if (calls_glsl_function(binary, at)) {
      repair_function(binary, at);
    } else if (at.op == spv::OpImageDrefGather) {
      drop_bias(at);
    } else if ((at.op == spv::OpCapability && at.operands[0] == spv::CapabilityImageGatherBiasLodAMD) ||
               (at.op == spv::OpExtension && at.text(0) == "SPV_AMD_texture_gather_bias_lod")) {
      at.op = spv::OpNop;
    } else if (at.op == spv::OpAtomicExchange || at.op == spv::OpAtomicCompareExchange ||
               (at.op >= spv::OpAtomicIAdd && at.op <= spv::OpAtomicXor)) {
      cast_values(binary, at);
    }
  }
}

void name_semantics(Binary& binary, spv::StorageClass between_stages) {
  std::map<std::string, std::uint32_t> seen;
  std::map<Id, std::string> semantics;
  for (Instruction& note : binary.instructions()) {
    if (note.op == spv::OpDecorateString && note.operands[1] == spv::DecorationUserSemantic) {
      const Instruction& variable = binary.definition(note.operands[0]);
      if (variable.op == spv::OpVariable && storage_of(variable) == between_stages) {
        semantics[variable.result] = numbered(note.text(2), seen[note.text(2)]++);
      }
    }
    if (note.op == spv::OpDecorateString || note.op == spv::OpMemberDecorateString ||
        (note.op == spv::OpDecorateId && note.operands[1] == spv::DecorationCounterBuffer) ||
        (note.op == spv::OpExtension && note.text(0) == "SPV_GOOGLE_hlsl_functionality1")) {
      note.op = spv::OpNop;
    }
  }
  for (Instruction& name : binary.instructions()) {
    if (name.op == spv::OpName && semantics.contains(name.operands[0])) {
      name.set_text(1, name.text(1) + ":" + semantics.at(name.operands[0]));
    }
  }
}

}  // namespace weft::shader
