#include "vulkan/features.hpp"

#include <cstring>
#include <spirv_cross/spirv.hpp>

#include "base/numbers.hpp"
#include "vulkan/declarations.hpp"

namespace weft::vulkan {
namespace {

using Member = VkBool32& (*)(DeviceFeatures&);
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WEFT_MEMBER(path) [](DeviceFeatures& all) -> VkBool32& { return all.path; }

/// A feature that Weft turns on where it can.
struct Feature {
  std::string_view name;
  Member member;
  bool required;
  /// The SPIR-V capabilities that need it. 0, which needs nothing, stands for none.
  std::array<std::uint32_t, 4> capabilities;

  [[nodiscard]] bool in(const DeviceFeatures& all) const {
    return member(const_cast<DeviceFeatures&>(all)) != VK_FALSE;
  }
};

// clang-format off
#define WEFT_REQUIRED(group, name) Feature{#name, WEFT_MEMBER(group.name), true, {}}
#define WEFT_WANTED(group, name) Feature{#name, WEFT_MEMBER(group.name), false, {}}
#define WEFT_SHADERS(group, name, ...) Feature{#name, WEFT_MEMBER(group.name), false, {__VA_ARGS__}}
// clang-format on

// Robust access is left out because it costs time on the GPU.
constexpr std::array known_features{
    WEFT_REQUIRED(core, independentBlend),
    WEFT_REQUIRED(vulkan12, timelineSemaphore),
    WEFT_REQUIRED(vulkan12, uniformBufferStandardLayout),
    WEFT_REQUIRED(vulkan13, synchronization2),
    WEFT_REQUIRED(vulkan13, dynamicRendering),
    WEFT_REQUIRED(vulkan13, maintenance4),
    WEFT_REQUIRED(vulkan13, shaderDemoteToHelperInvocation),
    WEFT_REQUIRED(vulkan13, shaderTerminateInvocation),
    WEFT_WANTED(core, fullDrawIndexUint32),
    WEFT_WANTED(core, multiDrawIndirect),
    WEFT_WANTED(core, drawIndirectFirstInstance),
    WEFT_WANTED(core, depthClamp),
    WEFT_WANTED(core, fillModeNonSolid),
    WEFT_WANTED(core, largePoints),
    WEFT_WANTED(core, samplerAnisotropy),
    WEFT_WANTED(core, textureCompressionBC),
    WEFT_WANTED(core, vertexPipelineStoresAndAtomics),
    WEFT_WANTED(core, fragmentStoresAndAtomics),
    WEFT_WANTED(core, shaderStorageImageExtendedFormats),
    WEFT_WANTED(core, shaderStorageImageReadWithoutFormat),
    WEFT_WANTED(core, shaderStorageImageWriteWithoutFormat),
    WEFT_SHADERS(core, geometryShader, spv::CapabilityGeometry),  // gl_PrimitiveID in a fragment shader
    WEFT_SHADERS(core, imageCubeArray, spv::CapabilityImageCubeArray, spv::CapabilitySampledCubeArray),
    WEFT_SHADERS(core, sampleRateShading, spv::CapabilitySampleRateShading, spv::CapabilityInterpolationFunction),
    WEFT_SHADERS(core, shaderImageGatherExtended, spv::CapabilityImageGatherExtended),
    WEFT_SHADERS(core, shaderStorageImageMultisample, spv::CapabilityStorageImageMultisample,
                 spv::CapabilityImageMSArray),
    WEFT_SHADERS(core, shaderUniformBufferArrayDynamicIndexing, spv::CapabilityUniformBufferArrayDynamicIndexing),
    WEFT_SHADERS(core, shaderSampledImageArrayDynamicIndexing, spv::CapabilitySampledImageArrayDynamicIndexing),
    WEFT_SHADERS(core, shaderStorageBufferArrayDynamicIndexing, spv::CapabilityStorageBufferArrayDynamicIndexing),
    WEFT_SHADERS(core, shaderStorageImageArrayDynamicIndexing, spv::CapabilityStorageImageArrayDynamicIndexing),
    WEFT_SHADERS(core, shaderClipDistance, spv::CapabilityClipDistance),
    WEFT_SHADERS(core, shaderCullDistance, spv::CapabilityCullDistance),
    WEFT_SHADERS(core, shaderFloat64, spv::CapabilityFloat64),
    WEFT_SHADERS(core, shaderInt64, spv::CapabilityInt64),
    WEFT_SHADERS(core, shaderInt16, spv::CapabilityInt16),
    WEFT_SHADERS(core, shaderResourceMinLod, spv::CapabilityMinLod),
    WEFT_SHADERS(vulkan11, storageBuffer16BitAccess, spv::CapabilityStorageBuffer16BitAccess),
    WEFT_SHADERS(vulkan11, uniformAndStorageBuffer16BitAccess, spv::CapabilityUniformAndStorageBuffer16BitAccess),
    WEFT_SHADERS(vulkan11, storagePushConstant16, spv::CapabilityStoragePushConstant16),
    WEFT_SHADERS(vulkan11, storageInputOutput16, spv::CapabilityStorageInputOutput16),
    WEFT_SHADERS(vulkan11, shaderDrawParameters, spv::CapabilityDrawParameters),
    WEFT_SHADERS(vulkan11, variablePointersStorageBuffer, spv::CapabilityVariablePointersStorageBuffer),
    WEFT_SHADERS(vulkan11, variablePointers, spv::CapabilityVariablePointers),
    WEFT_WANTED(vulkan12, drawIndirectCount),
    WEFT_WANTED(vulkan12, hostQueryReset),
    WEFT_WANTED(vulkan12, scalarBlockLayout),
    WEFT_WANTED(vulkan12, shaderSubgroupExtendedTypes),
    WEFT_WANTED(vulkan12, subgroupBroadcastDynamicId),
    WEFT_SHADERS(vulkan12, shaderBufferInt64Atomics, spv::CapabilityInt64Atomics),
    WEFT_WANTED(vulkan12, shaderSharedInt64Atomics),
    WEFT_WANTED(vulkan12, descriptorBindingSampledImageUpdateAfterBind),
    WEFT_WANTED(vulkan12, descriptorBindingUpdateUnusedWhilePending),
    WEFT_WANTED(vulkan12, descriptorBindingPartiallyBound),
    WEFT_SHADERS(vulkan12, storageBuffer8BitAccess, spv::CapabilityStorageBuffer8BitAccess),
    WEFT_SHADERS(vulkan12, uniformAndStorageBuffer8BitAccess, spv::CapabilityUniformAndStorageBuffer8BitAccess),
    WEFT_SHADERS(vulkan12, storagePushConstant8, spv::CapabilityStoragePushConstant8),
    WEFT_SHADERS(vulkan12, shaderFloat16, spv::CapabilityFloat16),
    WEFT_SHADERS(vulkan12, shaderInt8, spv::CapabilityInt8),
    WEFT_SHADERS(vulkan12, runtimeDescriptorArray, spv::CapabilityRuntimeDescriptorArray),
    WEFT_SHADERS(vulkan12, shaderUniformBufferArrayNonUniformIndexing,
                 spv::CapabilityUniformBufferArrayNonUniformIndexing),
    WEFT_SHADERS(vulkan12, shaderSampledImageArrayNonUniformIndexing,
                 spv::CapabilitySampledImageArrayNonUniformIndexing),
    WEFT_SHADERS(vulkan12, shaderStorageBufferArrayNonUniformIndexing,
                 spv::CapabilityStorageBufferArrayNonUniformIndexing),
    WEFT_SHADERS(vulkan12, shaderStorageImageArrayNonUniformIndexing,
                 spv::CapabilityStorageImageArrayNonUniformIndexing),
    WEFT_SHADERS(vulkan12, vulkanMemoryModel, spv::CapabilityVulkanMemoryModel),
    WEFT_SHADERS(vulkan12, vulkanMemoryModelDeviceScope, spv::CapabilityVulkanMemoryModelDeviceScope),
    WEFT_SHADERS(vulkan12, shaderOutputLayer, spv::CapabilityShaderLayer, spv::CapabilityShaderViewportIndexLayerEXT),
    WEFT_SHADERS(vulkan12, shaderOutputViewportIndex, spv::CapabilityShaderViewportIndex,
                 spv::CapabilityShaderViewportIndexLayerEXT),
    WEFT_WANTED(vulkan13, shaderZeroInitializeWorkgroupMemory),
    WEFT_SHADERS(vulkan13, shaderIntegerDotProduct, spv::CapabilityDotProduct, spv::CapabilityDotProductInputAll,
                 spv::CapabilityDotProductInput4x8Bit, spv::CapabilityDotProductInput4x8BitPacked),
    WEFT_WANTED(mesh, taskShader),
    WEFT_SHADERS(mesh, meshShader, spv::CapabilityMeshShadingEXT),
};

/// A structure whose flags are a run of those in `DeviceFeatures`, in the same order.
struct Run {
  VkStructureType type;
  Member first;
  Member last;
};

// clang-format off
#define WEFT_RUN(type, group, first, last) \
  Run{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, WEFT_MEMBER(group.first), WEFT_MEMBER(group.last)}
#define WEFT_ONE(type, group, name) WEFT_RUN(type, group, name, name)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

constexpr std::array runs{
    WEFT_RUN(FEATURES_2, core, robustBufferAccess, inheritedQueries),
    WEFT_RUN(VULKAN_1_1_FEATURES, vulkan11, storageBuffer16BitAccess, shaderDrawParameters),
    WEFT_RUN(VULKAN_1_2_FEATURES, vulkan12, samplerMirrorClampToEdge, subgroupBroadcastDynamicId),
    WEFT_RUN(VULKAN_1_3_FEATURES, vulkan13, robustImageAccess, maintenance4),
    WEFT_RUN(MESH_SHADER_FEATURES_EXT, mesh, taskShader, meshShader),
    WEFT_RUN(16BIT_STORAGE_FEATURES, vulkan11, storageBuffer16BitAccess, storageInputOutput16),
    WEFT_ONE(SHADER_DRAW_PARAMETERS_FEATURES, vulkan11, shaderDrawParameters),
    WEFT_RUN(VARIABLE_POINTERS_FEATURES, vulkan11, variablePointersStorageBuffer, variablePointers),
    WEFT_RUN(SHADER_ATOMIC_INT64_FEATURES, vulkan12, shaderBufferInt64Atomics, shaderSharedInt64Atomics),
    WEFT_RUN(8BIT_STORAGE_FEATURES, vulkan12, storageBuffer8BitAccess, storagePushConstant8),
    WEFT_RUN(SHADER_FLOAT16_INT8_FEATURES, vulkan12, shaderFloat16, shaderInt8),
    WEFT_RUN(DESCRIPTOR_INDEXING_FEATURES, vulkan12, shaderInputAttachmentArrayDynamicIndexing, runtimeDescriptorArray),
    WEFT_RUN(VULKAN_MEMORY_MODEL_FEATURES, vulkan12, vulkanMemoryModel, vulkanMemoryModelDeviceScope),
    WEFT_ONE(UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES, vulkan12, uniformBufferStandardLayout),
    WEFT_ONE(SCALAR_BLOCK_LAYOUT_FEATURES, vulkan12, scalarBlockLayout),
    WEFT_ONE(SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES, vulkan12, shaderSubgroupExtendedTypes),
    WEFT_ONE(HOST_QUERY_RESET_FEATURES, vulkan12, hostQueryReset),
    WEFT_ONE(TIMELINE_SEMAPHORE_FEATURES, vulkan12, timelineSemaphore),
    WEFT_ONE(SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES, vulkan13, shaderDemoteToHelperInvocation),
    WEFT_ONE(SHADER_TERMINATE_INVOCATION_FEATURES, vulkan13, shaderTerminateInvocation),
    WEFT_ONE(SHADER_INTEGER_DOT_PRODUCT_FEATURES, vulkan13, shaderIntegerDotProduct),
    WEFT_ONE(ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES, vulkan13, shaderZeroInitializeWorkgroupMemory),
    WEFT_ONE(SYNCHRONIZATION_2_FEATURES, vulkan13, synchronization2),
    WEFT_ONE(DYNAMIC_RENDERING_FEATURES, vulkan13, dynamicRendering),
    WEFT_ONE(MAINTENANCE_4_FEATURES, vulkan13, maintenance4),
};

/// The extensions that Weft can use, with their structures of features, in which nothing is turned on yet.
DeviceFeatures usable_extensions(const VkPhysicalDeviceProperties& device,
                                 std::span<const VkExtensionProperties> offered,
                                 std::span<const char* const> instance_extensions) {
  DeviceFeatures result;
  const auto take = [&](const char* name) {
    if (has_name(offered, name)) {
      result.extensions.push_back(name);
    }
    return has_name(offered, name);
  };
  take(VK_EXT_MESH_SHADER_EXTENSION_NAME);
  // Only with this are the timestamps of different submissions sure to be on one clock.
  take(VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME);
  if (take(portability_subset_extension)) {
    result.more.push_back({portability_subset_features});
  }
  if (has_name(instance_extensions, VK_KHR_SURFACE_EXTENSION_NAME) && take(VK_KHR_SWAPCHAIN_EXTENSION_NAME) &&
      has_name(instance_extensions, VK_EXT_SURFACE_MAINTENANCE_1_EXTENSION_NAME) &&
      take(VK_EXT_SWAPCHAIN_MAINTENANCE_1_EXTENSION_NAME)) {
    result.more.push_back({VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SWAPCHAIN_MAINTENANCE_1_FEATURES_EXT});
  }
  // See `Facts::pads_depth_pipelines`.
  if (device.vendorID == VK_VENDOR_ID_MESA && take(unused_attachments_extension)) {
    result.more.push_back({unused_attachments_features});
  }
  return result;
}

}  // namespace

VkDeviceCreateInfo DeviceFeatures::create_info() {
  void* rest = nullptr;
  for (ExtensionFeatures& each : more) {
    each.pNext = std::exchange(rest, &each);
  }
  vulkan11.pNext = &vulkan12;
  vulkan12.pNext = &vulkan13;
  vulkan13.pNext = has_name(extensions, VK_EXT_MESH_SHADER_EXTENSION_NAME) ? &mesh : rest;
  mesh.pNext = rest;
  return {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
          .pNext = &vulkan11,
          .enabledExtensionCount = count_of(extensions),
          .ppEnabledExtensionNames = extensions.data(),
          .pEnabledFeatures = &core};
}

DeviceFeatures required_features() {
  DeviceFeatures result;
  for (const Feature& feature : known_features) {
    feature.member(result) = feature.required ? VK_TRUE : VK_FALSE;
  }
  return result;
}

std::string missing_features(const DeviceFeatures& features) {
  std::string names;
  for (const Feature& feature : known_features) {
    if (feature.required && !feature.in(features)) {
      names.append(names.empty() ? "" : ", ").append(feature.name);
    }
  }
  return names;
}

Result<std::vector<VkExtensionProperties>> device_extensions(const Functions& vk, VkPhysicalDevice device) {
  return enumerate<VkExtensionProperties>("vkEnumerateDeviceExtensionProperties",
                                          vk.vkEnumerateDeviceExtensionProperties, device, nullptr);
}

Result<DeviceFeatures> usable_features(const Functions& vk, VkPhysicalDevice device,
                                       std::span<const VkExtensionProperties> offered,
                                       std::span<const char* const> instance_extensions) {
  VkPhysicalDeviceProperties properties{};
  vk.vkGetPhysicalDeviceProperties(device, &properties);
  if (properties.apiVersion < VK_API_VERSION_1_3) {
    return fail(ErrorCode::no_device, "it has Vulkan {}.{}, and Weft needs 1.3",
                VK_API_VERSION_MAJOR(properties.apiVersion), VK_API_VERSION_MINOR(properties.apiVersion));
  }
  DeviceFeatures all = usable_extensions(properties, offered, instance_extensions);
  VkPhysicalDeviceFeatures2 query{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                  .pNext = const_cast<void*>(all.create_info().pNext)};
  vk.vkGetPhysicalDeviceFeatures2(device, &query);
  all.core = query.features;
  if (const std::string missing = missing_features(all); !missing.empty()) {
    return fail(ErrorCode::no_device, "it lacks {}", missing);
  }
  DeviceFeatures usable{.more = all.more, .extensions = all.extensions};
  for (const Feature& feature : known_features) {
    feature.member(usable) = feature.member(all);
  }
  return usable;
}

DeviceFeatures enabled_features(const VkDeviceCreateInfo& info) {
  DeviceFeatures result;
  result.extensions.assign(info.ppEnabledExtensionNames, info.ppEnabledExtensionNames + info.enabledExtensionCount);
  if (info.pEnabledFeatures != nullptr) {
    result.core = *info.pEnabledFeatures;
  }
  for (const Run& run : runs) {
    if (const auto* found = find_in_chain<std::byte>(info.pNext, run.type)) {
      auto* first = reinterpret_cast<std::byte*>(&run.first(result));
      auto* last = reinterpret_cast<std::byte*>(&run.last(result));
      std::memcpy(first, found + sizeof(VkBaseInStructure), last - first + sizeof(VkBool32));
    }
  }
  return result;
}

std::optional<std::string_view> feature_lacking_for(std::uint32_t capability, const DeviceFeatures& enabled) {
  std::optional<std::string_view> lacking;
  for (const Feature& feature : known_features) {
    if (capability != 0 && std::ranges::count(feature.capabilities, capability) != 0) {
      lacking = feature.in(enabled) ? lacking.value_or("") : feature.name;
    }
  }
  return lacking;
}

bool turns_on(const VkDeviceCreateInfo& info, VkStructureType type, std::size_t place) {
  VkBool32 flag = VK_FALSE;
  if (const auto* found = find_in_chain<std::byte>(info.pNext, type)) {
    std::memcpy(&flag, found + sizeof(VkBaseInStructure) + place * sizeof(flag), sizeof(flag));
  }
  return flag != VK_FALSE;
}

}  // namespace weft::vulkan
