#include <algorithm>

#include "base/failure.hpp"
#include "d3d12/hlsl_spirv.hpp"
#include "d3d12/vkd3d_hlsl.hpp"
#include "d3d12/vkd3d_shared.hpp"
#include "shader/edits.hpp"
#include "shader/names.hpp"

namespace weft::d3d12::vkd3d {
namespace {

using shader::Binary;
using shader::Id;
using shader::Instruction;
using shader::Words;

/// The compiler would take two calls' reads of one placeholder for the same, although the index has changed.
bool has_arrays_of_resources(const Binary& binary) {
  return std::ranges::any_of(binary.globals(), [&](const Instruction& global) {
    return shader::is_slot(global) && binary.definition(global.type).operands[1] != binary.element_type(global).result;
  });
}

/// Imports GLSL's functions, beside any import of them that the module has.
Id import_functions(Binary& binary) {
  Instruction functions{.op = spv::OpExtInstImport, .result = binary.new_id()};
  functions.set_text(0, "GLSL.std.450");
  binary.insert(*std::ranges::find(binary.instructions(), spv::OpMemoryModel, &Instruction::op), functions);
  return functions.result;
}

/// The compiler joins conversions of one vector's components into one, even if they are to different types. So those
/// to one of two types get an operand of their own, which has the same value.
void keep_conversions_apart(Binary& binary) {
  constexpr std::uint32_t least = 37;  // FMin
  constexpr std::uint32_t most = 40;   // FMax
  const Id functions = import_functions(binary);
  for (Instruction& conversion : binary.instructions()) {
    const auto type_of = [&](Id value) { return binary.definition(value).type; };
    // `outer(inner(x, x), x)`, each after the operands in its list.
    const auto disguise = [&](spv::Op inner, Words first, spv::Op outer, Words second) {
      Id& x = conversion.operands[0];
      first.insert(first.end(), {x, x});
      second.insert(second.end(), {emit(binary, conversion, inner, type_of(x), first), x});
      x = emit(binary, conversion, outer, type_of(x), second);
    };
    const auto is_float = [&](Id type) { return scalar_of(binary, type).op == spv::OpTypeFloat; };
    if (conversion.op == spv::OpConvertSToF || conversion.op == spv::OpConvertUToF) {
      disguise(spv::OpBitwiseOr, {}, spv::OpBitwiseAnd, {});
    } else if (conversion.op == spv::OpConvertFToU) {
      disguise(spv::OpExtInst, {functions, least}, spv::OpExtInst, {functions, most});
    } else if (conversion.op == spv::OpSelect && is_float(conversion.type)) {
      // SPIRV-Cross writes a choice between 1 and 0 as a conversion.
      disguise(spv::OpLogicalOr, {}, spv::OpLogicalAnd, {});
    } else if (conversion.op == spv::OpBitcast && is_float(type_of(conversion.operands[0]))) {
      pass_through_unsigned(binary, conversion);
    }
  }
}

/// The compiler takes the reference for the offset too.
bool compares_at_offset(const Instruction& call) {
  const bool compares = call.op == spv::OpImageSampleDrefImplicitLod || call.op == spv::OpImageSampleDrefExplicitLod ||
                        call.op == spv::OpImageSampleProjDrefImplicitLod ||
                        call.op == spv::OpImageSampleProjDrefExplicitLod;
  return compares && call.operands.size() > 3 && (call.operands[3] & spv::ImageOperandsConstOffsetMask) != 0;
}

bool has_gradients_and_layers(const Binary& binary, const Instruction& call) {
  return call.op == spv::OpImageSampleExplicitLod && (call.operands[2] & spv::ImageOperandsGradMask) != 0 &&
         takes_layers(binary, call);
}

/// The compiler wants a gradient for the layer too, which nothing uses. The module is no longer valid after this.
void widen_gradients(Binary& binary) {
  for (Instruction& call : binary.instructions()) {
    for (std::size_t i = 3; i < 5 && has_gradients_and_layers(binary, call); ++i) {
      Id& gradient = call.operands[i];
      const Words& vector = binary.definition(binary.definition(gradient).type).operands;
      Words picks{gradient, gradient, 0, 1, 2, 3};
      picks.resize(vector[1] + 3);
      const Id wider = binary.type_id(spv::OpTypeVector, {vector[0], vector[1] + 1});
      gradient = emit(binary, call, spv::OpVectorShuffle, wider, std::move(picks));
    }
  }
}

}  // namespace

Result<Words> work_around(std::span<const std::uint32_t> spirv) {
  WEFT_TRY_SET(Binary binary, Binary::parse(spirv));
  if (std::ranges::any_of(binary.functions(), compares_at_offset)) {
    return fail(ErrorCode::unsupported, "vkd3d's compiler loses the offset of a comparison: add it to the coordinates");
  }
  // A module that is not valid could not be inlined later.
  const auto is_widened = [&](const Instruction& call) { return has_gradients_and_layers(binary, call); };
  if (has_arrays_of_resources(binary) || passes_shared(binary) || std::ranges::any_of(binary.functions(), is_widened)) {
    WEFT_TRY_SET(binary, inlined(binary));
  }
  keep_conversions_apart(binary);
  widen_gradients(binary);
  for (Instruction& fetch : binary.instructions()) {
    if (fetch.op == spv::OpImageFetch) {
      add_offset(binary, fetch);
    }
  }
  flatten_shared(binary);
  return binary.words();
}

}  // namespace weft::d3d12::vkd3d
