#include "vulkan/shader_checks.hpp"

#include "shader/capabilities.hpp"
#include "shader/names.hpp"
#include "vulkan/descriptors.hpp"
#include "vulkan/features.hpp"

namespace weft::vulkan {
namespace {

using shader::SlotKind;
using shader::Stages;

/// Vulkan 1.3 takes these with no feature but those that Weft requires. Some depend on a format or on a number's size.
constexpr std::array plain_capabilities{spv::CapabilityMatrix,
                                        spv::CapabilityShader,
                                        spv::CapabilityInputAttachment,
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

Status check_capability(spv::Capability capability, Stages stage, const Facts& facts) {
  static_assert(
      1U << (spv::CapabilityGroupNonUniformQuad - spv::CapabilityGroupNonUniform) == VK_SUBGROUP_FEATURE_QUAD_BIT,
      "both list the operations of subgroups in one order");
  if (capability >= spv::CapabilityGroupNonUniform && capability <= spv::CapabilityGroupNonUniformQuad) {
    if ((facts.vulkan11.subgroupSupportedOperations >> (capability - spv::CapabilityGroupNonUniform) & 1U) == 0 ||
        (facts.vulkan11.subgroupSupportedStages & to_vulkan(stage)) == 0) {
      return fail(ErrorCode::unsupported, "this device has no {} subgroup operations in {} shaders",
                  shader::capability_name(capability), shader::stage_name(stage));
    }
  } else if (const std::optional<std::string_view> feature = feature_lacking_for(capability, facts.enabled)) {
    return feature->empty() ? Status{} : lacks(*feature);
  } else if (facts.only_known_features && std::ranges::count(plain_capabilities, capability) == 0) {
    return fail(ErrorCode::unsupported,
                "a shader has the SPIR-V capability {}, whose feature Weft does not turn on; make the device "
                "yourself, and give it to vulkan::adopt",
                shader::capability_name(capability));
  }
  return {};
}

Status check_features(const shader::Program& program, const shader::Module& module, const Device& device) {
  if (any(module.stage, Stages::task | Stages::mesh) && !device.info().features.mesh_shaders) {
    return fail(ErrorCode::unsupported, "this device has no mesh shaders");
  }
  for (const spv::Capability capability : shader::capabilities_of(module.spirv)) {
    WEFT_TRY(check_capability(capability, module.stage, device.facts()));
  }
  const VkPhysicalDeviceFeatures& on = device.facts().enabled.core;
  const bool stores = std::ranges::any_of(
      program.slots, [&](const shader::Slot& slot) { return slot.writes && any(slot.stages, module.stage); });
  if (stores && module.stage == Stages::vertex && on.vertexPipelineStoresAndAtomics == VK_FALSE) {
    return lacks("vertexPipelineStoresAndAtomics");
  }
  if (stores && module.stage == Stages::fragment && on.fragmentStoresAndAtomics == VK_FALSE) {
    return lacks("fragmentStoresAndAtomics");
  }
  return {};
}

/// That no stage has more slots of a kind than the device allows.
Status check_slot_counts(const shader::Program& source, const VkPhysicalDeviceLimits& limits) {
  struct Limit {
    SlotKind kind;
    bool with_combined;
    std::uint32_t most;
    std::string_view name;
  };
  const std::array<Limit, 5> each{{
      {SlotKind::sampled_image, true, limits.maxPerStageDescriptorSampledImages, "sampled images"},
      {SlotKind::sampler, true, limits.maxPerStageDescriptorSamplers, "samplers"},
      {SlotKind::storage_image, false, limits.maxPerStageDescriptorStorageImages, "storage images"},
      {SlotKind::uniform_buffer, false, limits.maxPerStageDescriptorUniformBuffers, "uniform buffers"},
      {SlotKind::storage_buffer, false, limits.maxPerStageDescriptorStorageBuffers, "storage buffers"},
  }};
  for (const shader::Module& module : source.modules) {
    for (const Limit& limit : each) {
      std::uint64_t count = 0;
      for (const shader::Slot& slot : source.slots) {
        const bool of_kind = slot.kind == limit.kind || (limit.with_combined && slot.kind == SlotKind::combined);
        count += of_kind && any(slot.stages, module.stage) ? slot.count : 0;
      }
      if (count > limit.most) {
        return fail(ErrorCode::unsupported, "a shader has {} {}, and this device allows {}", count, limit.name,
                    limit.most);
      }
    }
  }
  return {};
}

Status check_group_size(Extent size, const VkPhysicalDeviceLimits& limits) {
  const auto& most = limits.maxComputeWorkGroupSize;
  if (size.width > most[0] || size.height > most[1] || size.depth > most[2] ||
      std::uint64_t{size.width} * size.height * size.depth > limits.maxComputeWorkGroupInvocations) {
    return fail(ErrorCode::unsupported,
                "a work group of {}x{}x{} is beyond this device's {}x{}x{}, or {} threads in all", size.width,
                size.height, size.depth, most[0], most[1], most[2], limits.maxComputeWorkGroupInvocations);
  }
  return {};
}

}  // namespace

Status check_shaders(const shader::Program& program, const Device& device) {
  for (const shader::Module& module : program.modules) {
    WEFT_TRY(check_features(program, module, device));
    if (module.stage == Stages::compute) {
      WEFT_TRY(check_group_size(program.group_size, device.limits()));
    }
  }
  return check_slot_counts(program, device.limits());
}

}  // namespace weft::vulkan
