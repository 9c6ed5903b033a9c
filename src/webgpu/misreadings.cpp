#include "webgpu/misreadings.hpp"

#include <spirv_cross/GLSL.std.450.h>

#include <bit>

#include "base/failure.hpp"
#include "shader/control_flow.hpp"
#include "shader/edits.hpp"
#include "webgpu/matrices.hpp"

namespace weft::webgpu {
namespace {

using shader::Binary;
using shader::Id;
using shader::Instruction;
using shader::Words;

/// How an operation on integers takes some of its operands, whatever their types say.
struct Signing {
  std::size_t first = 0;
  std::size_t count = 0;
  std::optional<bool> is_signed{};  ///< None if it does not matter.
};

Signing signing_of(const Binary& binary, const Instruction& operation) {
  switch (operation.op) {
    case spv::OpSDiv:
    case spv::OpSRem:
    case spv::OpSMod: return {0, 2, true};
    case spv::OpShiftRightArithmetic:
    case spv::OpBitFieldSExtract:
    case spv::OpConvertSToF: return {0, 1, true};
    case spv::OpShiftRightLogical:
    case spv::OpBitFieldUExtract:
    case spv::OpConvertUToF: return {0, 1, false};
    case spv::OpShiftLeftLogical:
    case spv::OpBitCount: return {0, 1};
    default: break;
  }
  if (!calls_glsl_function(binary, operation)) {
    return {};
  }
  const std::size_t arguments = operation.operands.size() - 2;
  switch (operation.operands[1]) {
    case GLSLstd450SAbs:
    case GLSLstd450SSign:
    case GLSLstd450SMin:
    case GLSLstd450SMax:
    case GLSLstd450SClamp:
    case GLSLstd450FindSMsb: return {2, arguments, true};
    case GLSLstd450UMin:
    case GLSLstd450UMax:
    case GLSLstd450UClamp:
    case GLSLstd450FindUMsb: return {2, arguments, false};
    case GLSLstd450FindILsb: return {2, arguments};
    default: return {};
  }
}

/// In SPIR-V an operation says whether it is signed. wgpu goes by the operands, and gives the result their type, so
/// that "no bit" would become a large number instead of -1.
void spell_out_signs(Binary& binary) {
  for (Instruction& operation : binary.instructions()) {
    const Signing signing = signing_of(binary, operation);
    if (signing.count == 0) {
      continue;
    }
    const Id given = binary.definition(operation.operands[signing.first]).type;
    const Id type = signing.is_signed ? with_sign(binary, given, *signing.is_signed) : given;
    for (Id& operand : std::span(operation.operands).subspan(signing.first, signing.count)) {
      if (binary.definition(operand).type != type) {
        operand = emit(binary, operation, spv::OpBitcast, type, {operand});
      }
    }
    if (operation.type != type && operation.op != spv::OpConvertSToF && operation.op != spv::OpConvertUToF) {
      const Id result = emit(binary, operation, operation.op, type, operation.operands);
      operation = {spv::OpBitcast, operation.type, operation.result, {result}};
    }
  }
}

/// wgpu cuts off the fraction of a layer, so that an interpolated 3 would become 2 in some pixels.
void round_layer(Binary& binary, Instruction& sample) {
  if (!takes_layers(binary, sample)) {
    return;
  }
  const Id image = binary.definition(binary.definition(sample.operands[0]).type).operands[0];
  const std::uint32_t place = binary.definition(image).operands[1] == spv::DimCube ? 3 : 2;
  Id& coordinates = sample.operands[1];
  const Id type = binary.definition(coordinates).type;
  const Id real = binary.definition(type).operands[0];
  const Id half = binary.add_global(spv::OpConstant, real, {std::bit_cast<std::uint32_t>(0.5F)});
  const Id layer = emit(binary, sample, spv::OpCompositeExtract, real, {coordinates, place});
  const Id raised = emit(binary, sample, spv::OpFAdd, real, {layer, half});
  coordinates = emit(binary, sample, spv::OpCompositeInsert, type, {raised, coordinates, place});
}

/// wgpu divides as floats for this, which lose the low bits of large numbers.
void take_modulus_by_remainder(Binary& binary, Instruction& modulus) {
  const Id type = modulus.type;
  const Id divisor = modulus.operands[1];
  const Id rest = emit(binary, modulus, spv::OpSRem, type, modulus.operands);
  const Id zero = binary.add_global(spv::OpConstantNull, type, {});
  const Instruction& shape = binary.definition(type);
  Id truth = binary.type_id(spv::OpTypeBool, {});
  truth = shape.op == spv::OpTypeVector ? binary.type_id(spv::OpTypeVector, {truth, shape.operands[1]}) : truth;
  // The result has the sign of the divisor, and a remainder that of the dividend.
  const Id signs = emit(binary, modulus, spv::OpBitwiseXor, type, {rest, divisor});
  const Id differ = emit(binary, modulus, spv::OpSLessThan, truth, {signs, zero});
  const Id is_left = emit(binary, modulus, spv::OpINotEqual, truth, {rest, zero});
  const Id moved = emit(binary, modulus, spv::OpIAdd, type, {rest, divisor});
  const Id unless_zero = emit(binary, modulus, spv::OpSelect, type, {is_left, moved, rest});
  modulus = {spv::OpSelect, type, modulus.result, {differ, unless_zero, rest}};
}

void restate_operations(Binary& binary) {
  for (Instruction& operation : binary.instructions()) {
    if (operation.op == spv::OpImageFetch) {
      add_offset(binary, operation);
    } else if ((operation.op >= spv::OpImageSampleImplicitLod && operation.op <= spv::OpImageSampleDrefExplicitLod) ||
               operation.op == spv::OpImageGather || operation.op == spv::OpImageDrefGather) {
      round_layer(binary, operation);
    } else if (operation.op == spv::OpSMod) {
      take_modulus_by_remainder(binary, operation);
    } else if (operation.op == spv::OpSNegate) {
      // wgpu would refuse it for a number without a sign.
      const Id zero = binary.add_global(spv::OpConstantNull, operation.type, {});
      operation = {spv::OpISub, operation.type, operation.result, {zero, operation.operands[0]}};
    } else if ((operation.op == spv::OpLogicalAnd || operation.op == spv::OpLogicalOr) &&
               binary.definition(operation.type).op == spv::OpTypeVector) {
      // wgpu would refuse these for vectors.
      Words& given = operation.operands;
      given.insert(operation.op == spv::OpLogicalAnd ? given.end() : given.begin(), Id{given[0]});
      operation.op = spv::OpSelect;
    } else if (operation.op == spv::OpFUnordNotEqual) {
      // wgpu would call a NaN equal to everything.
      const Id equal = emit(binary, operation, spv::OpFOrdEqual, operation.type, operation.operands);
      operation = {spv::OpLogicalNot, operation.type, operation.result, {equal}};
    }
  }
}

}  // namespace

Result<Binary> avoid_misreadings(Binary binary) {
  // Each step must see what the one before has added.
  for (const auto step : {shader::merge_twin_textures, restate_matrices, spell_out_signs, restate_operations}) {
    step(binary);
    WEFT_TRY_SET(binary, Binary::parse(binary.words()));
  }
  return shader::plain_control_flow(std::move(binary));
}

}  // namespace weft::webgpu
