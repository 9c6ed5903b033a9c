#pragma once

#include <algorithm>

#include "shader/binary.hpp"

// For executors that rewrite SPIR-V for a translator.

namespace weft::shader {

/// Adds an instruction before `place`, and gives its result.
inline Id emit(Binary& binary, const Instruction& place, spv::Op op, Id type, Words operands) {
  const Id result = binary.new_id();
  binary.insert(place, {op, type, result, std::move(operands)});
  return result;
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
