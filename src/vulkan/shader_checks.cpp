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

/// The most that a stage may demand.
struct Room {
  std::span<const std::uint32_t> group_size{};  ///< Empty for a stage without work groups.
  std::uint32_t threads = 0;
  std::uint32_t shared_bytes = 0;
  std::uint32_t input_components = ~0U;
  std::uint32_t output_components = ~0U;
};

Room room_for(Stages stage, const Facts& facts) {
  const VkPhysicalDeviceLimits& most = facts.properties.limits;
  const VkPhysicalDeviceMeshShaderPropertiesEXT& mesh = facts.mesh;
  switch (stage) {
    case Stages::vertex: return {.output_components = most.maxVertexOutputComponents};
    case Stages::fragment:
      return {.input_components = most.maxFragmentInputComponents,
              .output_components = 4 * most.maxFragmentOutputAttachments};
    case Stages::task:
      return {mesh.maxTaskWorkGroupSize, mesh.maxTaskWorkGroupInvocations, mesh.maxTaskSharedMemorySize};
    case Stages::mesh:
      return {mesh.maxMeshWorkGroupSize, mesh.maxMeshWorkGroupInvocations, mesh.maxMeshSharedMemorySize, 0,
              mesh.maxMeshOutputComponents};
    default:
      return {most.maxComputeWorkGroupSize, most.maxComputeWorkGroupInvocations, most.maxComputeSharedMemorySize};
  }
}

Status check_demands(const shader::Module& module, const Facts& facts) {
  const shader::Demands& demands = module.demands;
  const Room room = room_for(module.stage, facts);
  const Extent size = demands.group_size;
  if (const auto most = room.group_size;
      !most.empty() && (size.width > most[0] || size.height > most[1] || size.depth > most[2] ||
                        std::uint64_t{size.width} * size.height * size.depth > room.threads)) {
    return fail(ErrorCode::unsupported,
                "a work group of {}x{}x{} is beyond this device's {}x{}x{}, or {} threads in all", size.width,
                size.height, size.depth, most[0], most[1], most[2], room.threads);
  }
  const auto check = [&](std::uint64_t wanted, std::uint32_t most, std::string_view what) {
    return wanted <= most ? Status{}
                          : fail(ErrorCode::unsupported, "the {} shader has {} {}, and this device allows {}",
                                 shader::stage_name(module.stage), wanted, what, most);
  };
  WEFT_TRY(check(demands.shared_bytes, room.shared_bytes, "bytes of shared memory"));
  WEFT_TRY(check(demands.input_locations, room.input_components / 4, "input locations"));
  WEFT_TRY(check(demands.output_locations, room.output_components / 4, "output locations"));
  WEFT_TRY(check(demands.vertices, facts.mesh.maxMeshOutputVertices, "vertices"));
  return check(demands.primitives, facts.mesh.maxMeshOutputPrimitives, "primitives");
}

}  // namespace

Status check_shaders(const shader::Program& program, const Device& device) {
  for (const shader::Module& module : program.modules) {
    WEFT_TRY(check_features(program, module, device));
    WEFT_TRY(check_demands(module, device.facts()));
  }
  return check_slot_counts(program, device.limits());
}

}  // namespace weft::vulkan
