#include "webgpu/blocks.hpp"

#include <algorithm>
#include <bit>

#include "base/failure.hpp"
#include "shader/edits.hpp"

namespace weft::webgpu {
namespace {

using shader::Binary;
using shader::Instruction;

Status check_members(const Binary& binary, shader::Id block);

Status check_strides(const Binary& binary, Declared declared, const std::string& name) {
  const spv::Op kind = binary.definition(declared.type).op;
  const std::uint32_t alignment = alignment_of(binary, declared);
  if (binary.decoration(declared.type, spv::DecorationArrayStride).value_or(0) % alignment != 0 ||
      (kind == spv::OpTypeMatrix && declared.matrix_stride != alignment)) {
    return fail(ErrorCode::unsupported, "on WebGPU, the parts of '{}' must be padded to {} bytes, as std430 does", name,
                alignment);
  }
  if (kind == spv::OpTypeArray || kind == spv::OpTypeRuntimeArray) {
    return check_strides(binary, part_of(binary, declared, 0), name);
  }
  return kind == spv::OpTypeStruct ? check_members(binary, declared.type) : Status();
}

Status check_members(const Binary& binary, shader::Id block) {
  for (std::uint32_t i = 0; i < binary.definition(block).operands.size(); ++i) {
    const Declared member = part_of(binary, {block}, i);
    const std::string name = binary.member_name(block, i);
    const std::uint32_t offset = binary.member_decoration(block, i, spv::DecorationOffset).value_or(0);
    if (const std::uint32_t alignment = alignment_of(binary, member); offset % alignment != 0) {
      return fail(
          ErrorCode::unsupported,
          "on WebGPU, the member '{}' must start at a multiple of {} bytes, not at {}: move it or pad before it", name,
          alignment, offset);
    }
    WEFT_TRY(check_strides(binary, member, name));
  }
  return {};
}

}  // namespace

std::uint32_t alignment_of(const Binary& binary, Declared declared) {
  const Instruction& type = binary.definition(declared.type);
  const auto of_part = [&](std::uint32_t index) { return alignment_of(binary, part_of(binary, declared, index)); };
  switch (type.op) {
    case spv::OpTypeInt:
    case spv::OpTypeFloat: return type.operands[0] / 8;
    case spv::OpTypeVector: return of_part(0) * std::bit_ceil(type.operands[1]);
    case spv::OpTypeMatrix: return stored_stride(binary, declared);
    case spv::OpTypeArray:
    case spv::OpTypeRuntimeArray: return of_part(0);
    default: break;
  }
  std::uint32_t most = 1;
  for (std::uint32_t i = 0; type.op == spv::OpTypeStruct && i < type.operands.size(); ++i) {
    most = std::max(most, of_part(i));
  }
  return most;
}

Status check_blocks(const Binary& binary) {
  for (const Instruction& global : binary.globals()) {
    if (global.op == spv::OpVariable && is_buffer(global)) {
      WEFT_TRY(check_members(binary, binary.element_type(global).result));
    }
  }
  return {};
}

}  // namespace weft::webgpu
