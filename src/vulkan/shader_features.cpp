#include "vulkan/shader_features.hpp"

#include "shader/capabilities.hpp"
#include "shader/names.hpp"
#include "shader/specialise.hpp"
#include "shader/usage.hpp"
#include "vulkan/descriptors.hpp"
#include "vulkan/features.hpp"

namespace weft::vulkan {
namespace {

using shader::Binary;
using shader::Id;
using shader::Instruction;
using shader::SlotKind;
using shader::Stages;

/// Those that are part of Vulkan 1.3, and the one that Weft turns on.
constexpr auto plain_extensions = std::to_array<std::string_view>(
    {"SPV_KHR_variable_pointers", "SPV_KHR_shader_draw_parameters", "SPV_KHR_8bit_storage", "SPV_KHR_16bit_storage",
     "SPV_KHR_float_controls", "SPV_KHR_storage_buffer_storage_class", "SPV_EXT_shader_viewport_index_layer",
     "SPV_EXT_descriptor_indexing", "SPV_KHR_vulkan_memory_model", "SPV_KHR_physical_storage_buffer",
     "SPV_EXT_demote_to_helper_invocation", "SPV_KHR_non_semantic_info", "SPV_KHR_terminate_invocation",
     "SPV_KHR_multiview", "SPV_KHR_integer_dot_product", "SPV_KHR_device_group", "SPV_EXT_mesh_shader"});

/// Vulkan 1.3 takes these with no feature but those that Weft requires. Some depend on a format or on a number's size.
constexpr std::array plain_capabilities{spv::CapabilityMatrix,
                                        spv::CapabilityShader,
                                        spv::CapabilitySampled1D,
                                        spv::CapabilityImage1D,
                                        spv::CapabilitySampledBuffer,
                                        spv::CapabilityImageBuffer,
                                        spv::CapabilityImageQuery,
                                        spv::CapabilityDerivativeControl,
                                        spv::CapabilityStorageImageExtendedFormats,
                                        spv::CapabilityStorageImageReadWithoutFormat,
                                        spv::CapabilityStorageImageWriteWithoutFormat,
                                        spv::CapabilityDeviceGroup,
                                        spv::CapabilityShaderNonUniform,
                                        spv::CapabilityDemoteToHelperInvocation,
                                        spv::CapabilityDenormPreserve,
                                        spv::CapabilityDenormFlushToZero,
                                        spv::CapabilitySignedZeroInfNanPreserve,
                                        spv::CapabilityRoundingModeRTE,
                                        spv::CapabilityRoundingModeRTZ};

Failure lacks(std::string_view feature) {
  return fail(ErrorCode::unsupported, "a shader needs the Vulkan feature {}, which this device lacks", feature);
}

Status need(VkBool32 turned_on, std::string_view feature) { return turned_on != VK_FALSE ? Status{} : lacks(feature); }

#define WEFT_NEED(features, name) need((features).name, #name)

/// Refuses what needs a feature or an extension that Weft knows nothing of, unless the user may have turned it on.
Status unknown(std::string_view what, const Facts& facts) {
  if (!facts.only_known_features) {
    return {};
  }
  return fail(ErrorCode::unsupported,
              "a shader has {}, whose feature Weft does not turn on; make the device yourself, and give it to "
              "vulkan::adopt",
              what);
}

bool has_subgroup_operations(spv::Capability capability, Stages stage,
                             const VkPhysicalDeviceVulkan11Properties& device) {
  static_assert(
      1U << (spv::CapabilityGroupNonUniformQuad - spv::CapabilityGroupNonUniform) == VK_SUBGROUP_FEATURE_QUAD_BIT,
      "both list the operations of subgroups in one order");
  const bool quads =
      any(stage, Stages::fragment | Stages::compute) || device.subgroupQuadOperationsInAllStages != VK_FALSE;
  return (device.subgroupSupportedOperations >> (capability - spv::CapabilityGroupNonUniform) & 1U) != 0 &&
         (device.subgroupSupportedStages & to_vulkan(stage)) != 0 &&
         (quads || capability != spv::CapabilityGroupNonUniformQuad);
}

Status check_capability(spv::Capability capability, Stages stage, const Facts& facts) {
  if (capability >= spv::CapabilityGroupNonUniform && capability <= spv::CapabilityGroupNonUniformQuad) {
    return has_subgroup_operations(capability, stage, facts.vulkan11)
               ? Status{}
               : fail(ErrorCode::unsupported, "this device has no {} subgroup operations in {} shaders",
                      shader::capability_name(capability), shader::stage_name(stage));
  }
  if (capability == spv::CapabilityInputAttachment) {
    return stage != Stages::fragment
               ? Status{}
               : fail(ErrorCode::unsupported, "a fragment shader cannot declare an input attachment, even unused");
  }
  if (capability == spv::CapabilityInterpolationFunction && !facts.interpolation_functions) {
    return lacks("shaderSampleRateInterpolationFunctions");
  }
  if (const std::optional<std::string_view> feature = feature_lacking_for(capability, facts.enabled)) {
    return feature->empty() ? Status{} : lacks(*feature);
  }
  return std::ranges::count(plain_capabilities, capability) != 0
             ? Status{}
             : unknown("the SPIR-V capability " + shader::capability_name(capability), facts);
}

// What follows needs features that no capability stands for, or whose capability compilers leave out.

Status check_float_mode(const Instruction& mode, const VkPhysicalDeviceVulkan12Properties& has) {
  // In the order of the modes from `DenormPreserve` on, for 16, 32 and 64 bits.
  const std::array<std::pair<std::string_view, std::array<VkBool32, 3>>, 5> modes{{
      {"DenormPreserve",
       {has.shaderDenormPreserveFloat16, has.shaderDenormPreserveFloat32, has.shaderDenormPreserveFloat64}},
      {"DenormFlushToZero",
       {has.shaderDenormFlushToZeroFloat16, has.shaderDenormFlushToZeroFloat32, has.shaderDenormFlushToZeroFloat64}},
      {"SignedZeroInfNanPreserve",
       {has.shaderSignedZeroInfNanPreserveFloat16, has.shaderSignedZeroInfNanPreserveFloat32,
        has.shaderSignedZeroInfNanPreserveFloat64}},
      {"RoundingModeRTE",
       {has.shaderRoundingModeRTEFloat16, has.shaderRoundingModeRTEFloat32, has.shaderRoundingModeRTEFloat64}},
      {"RoundingModeRTZ",
       {has.shaderRoundingModeRTZFloat16, has.shaderRoundingModeRTZFloat32, has.shaderRoundingModeRTZFloat64}},
  }};
  const std::uint32_t place = mode.operands[1] - spv::ExecutionModeDenormPreserve;
  if (place >= modes.size()) {
    return {};
  }
  const auto& [name, widths] = modes[place];
  const std::uint32_t bits = mode.operands[2];
  return need(bits / 32 < widths.size() ? widths[bits / 32] : VK_FALSE, fmt::format("shader{}Float{}", name, bits));
}

Status check_group_operation(const Binary& binary, const Instruction& operation,
                             const VkPhysicalDeviceVulkan12Features& on) {
  for (const Id operand : operation.ids) {
    const Instruction* type = &binary.definition(binary.definition(operand).type);
    type = type->op == spv::OpTypeVector ? &binary.definition(type->operands[0]) : type;
    if ((type->op == spv::OpTypeInt && type->operands[0] != 32) ||
        (type->op == spv::OpTypeFloat && type->operands[0] == 16)) {
      WEFT_TRY(WEFT_NEED(on, shaderSubgroupExtendedTypes));
    }
  }
  const bool broadcasts =
      operation.op == spv::OpGroupNonUniformBroadcast || operation.op == spv::OpGroupNonUniformQuadBroadcast;
  return broadcasts && !binary.constant(operation.ids.back()) ? WEFT_NEED(on, subgroupBroadcastDynamicId) : Status{};
}

Status check_atomic(const Binary& binary, const Instruction& atomic, const Facts& facts) {
  const Instruction& pointer = binary.definition(binary.definition(atomic.ids[0]).type);
  const Instruction& number = binary.definition(pointer.operands[1]);
  if (number.op == spv::OpTypeFloat) {
    return unknown("atomic operations on floats", facts);
  }
  return number.operands[0] == 64 && shader::storage_of(pointer) == spv::StorageClassWorkgroup
             ? WEFT_NEED(facts.enabled.vulkan12, shaderSharedInt64Atomics)
             : Status{};
}

Status check_indexing(const shader::Program& program, const Binary& binary, const Instruction& chain,
                      const VkPhysicalDeviceFeatures& on) {
  const shader::Slot* slot =
      chain.ids.size() > 1 && !binary.constant(chain.ids[1]) ? shader::slot_of(program, binary, chain.ids[0]) : nullptr;
  if (slot == nullptr) {
    return {};
  }
  switch (slot->kind) {
    case SlotKind::uniform_buffer: return WEFT_NEED(on, shaderUniformBufferArrayDynamicIndexing);
    case SlotKind::storage_buffer: return WEFT_NEED(on, shaderStorageBufferArrayDynamicIndexing);
    case SlotKind::storage_image: return WEFT_NEED(on, shaderStorageImageArrayDynamicIndexing);
    default: return WEFT_NEED(on, shaderSampledImageArrayDynamicIndexing);
  }
}

Status check_instruction(const shader::Program& program, const Binary& binary, const Instruction& instruction,
                         const Facts& facts) {
  const spv::Op op = instruction.op;
  if (op == spv::OpExtension && std::ranges::count(plain_extensions, instruction.text(0)) == 0) {
    return unknown("the extension " + instruction.text(0), facts);
  }
  if (op == spv::OpExecutionMode) {
    return check_float_mode(instruction, facts.vulkan12);
  }
  if (op == spv::OpVariable && shader::storage_of(instruction) == spv::StorageClassWorkgroup &&
      !instruction.ids.empty()) {
    return WEFT_NEED(facts.enabled.vulkan13, shaderZeroInitializeWorkgroupMemory);
  }
  if (op >= spv::OpGroupNonUniformElect && op <= spv::OpGroupNonUniformQuadSwap) {
    return check_group_operation(binary, instruction, facts.enabled.vulkan12);
  }
  if (op >= spv::OpAtomicLoad && op <= spv::OpAtomicXor) {
    return check_atomic(binary, instruction, facts);
  }
  if (op == spv::OpAccessChain || op == spv::OpInBoundsAccessChain) {
    return check_indexing(program, binary, instruction, facts.enabled.core);
  }
  return {};
}

}  // namespace

Status check_features(const shader::Program& program, const shader::Module& module, const Binary& binary,
                      const Device& device) {
  const Facts& facts = device.facts();
  if (any(module.stage, Stages::task | Stages::mesh) && !device.info().features.mesh_shaders) {
    return fail(ErrorCode::unsupported, "this device has no mesh shaders");
  }
  for (const spv::Capability capability : shader::capabilities_of(module.spirv)) {
    WEFT_TRY(check_capability(capability, module.stage, facts));
  }
  for (const Instruction& instruction : binary.instructions()) {
    WEFT_TRY(check_instruction(program, binary, instruction, facts));
  }
  if (facts.enabled.vulkan12.scalarBlockLayout == VK_FALSE && shader::needs_scalar_layout(module.spirv)) {
    return lacks("scalarBlockLayout");
  }
  const bool stores = std::ranges::any_of(
      program.slots, [&](const shader::Slot& slot) { return slot.writes && any(slot.stages, module.stage); });
  if (stores && module.stage == Stages::vertex) {
    return WEFT_NEED(facts.enabled.core, vertexPipelineStoresAndAtomics);
  }
  return stores && module.stage == Stages::fragment ? WEFT_NEED(facts.enabled.core, fragmentStoresAndAtomics)
                                                    : Status{};
}

}  // namespace weft::vulkan
