#include "vulkan/features.hpp"

#include <cstring>

#include "base/numbers.hpp"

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
  std::array<std::uint32_t, 2> capabilities;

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
    WEFT_SHADERS(core, geometryShader, 2),  // gl_PrimitiveID in a fragment shader
    WEFT_SHADERS(core, imageCubeArray, 34, 45),
    WEFT_SHADERS(core, sampleRateShading, 35, 52),
    WEFT_SHADERS(core, shaderImageGatherExtended, 25),
    WEFT_SHADERS(core, shaderStorageImageMultisample, 27, 48),
    WEFT_SHADERS(core, shaderUniformBufferArrayDynamicIndexing, 28),
    WEFT_SHADERS(core, shaderSampledImageArrayDynamicIndexing, 29),
    WEFT_SHADERS(core, shaderStorageBufferArrayDynamicIndexing, 30),
    WEFT_SHADERS(core, shaderStorageImageArrayDynamicIndexing, 31),
    WEFT_SHADERS(core, shaderClipDistance, 32),
    WEFT_SHADERS(core, shaderCullDistance, 33),
    WEFT_SHADERS(core, shaderFloat64, 10),
    WEFT_SHADERS(core, shaderInt64, 11),
    WEFT_SHADERS(core, shaderInt16, 22),
    WEFT_SHADERS(core, shaderResourceMinLod, 42),
    WEFT_SHADERS(vulkan11, storageBuffer16BitAccess, 4433),
    WEFT_SHADERS(vulkan11, uniformAndStorageBuffer16BitAccess, 4434),
    WEFT_SHADERS(vulkan11, storagePushConstant16, 4435),
    WEFT_SHADERS(vulkan11, storageInputOutput16, 4436),
    WEFT_SHADERS(vulkan11, shaderDrawParameters, 4427),
    WEFT_WANTED(vulkan12, drawIndirectCount),
    WEFT_WANTED(vulkan12, hostQueryReset),
    WEFT_WANTED(vulkan12, scalarBlockLayout),
    WEFT_WANTED(vulkan12, shaderSubgroupExtendedTypes),
    WEFT_WANTED(vulkan12, subgroupBroadcastDynamicId),
    WEFT_WANTED(vulkan12, shaderBufferInt64Atomics),
    WEFT_WANTED(vulkan12, shaderSharedInt64Atomics),
    WEFT_WANTED(vulkan12, descriptorBindingSampledImageUpdateAfterBind),
    WEFT_WANTED(vulkan12, descriptorBindingUpdateUnusedWhilePending),
    WEFT_WANTED(vulkan12, descriptorBindingPartiallyBound),
    WEFT_SHADERS(vulkan12, storageBuffer8BitAccess, 4448),
    WEFT_SHADERS(vulkan12, uniformAndStorageBuffer8BitAccess, 4449),
    WEFT_SHADERS(vulkan12, storagePushConstant8, 4450),
    WEFT_SHADERS(vulkan12, shaderFloat16, 9),
    WEFT_SHADERS(vulkan12, shaderInt8, 39),
    WEFT_SHADERS(vulkan12, runtimeDescriptorArray, 5302),
    WEFT_SHADERS(vulkan12, shaderUniformBufferArrayNonUniformIndexing, 5306),
    WEFT_SHADERS(vulkan12, shaderSampledImageArrayNonUniformIndexing, 5307),
    WEFT_SHADERS(vulkan12, shaderStorageBufferArrayNonUniformIndexing, 5308),
    WEFT_SHADERS(vulkan12, shaderStorageImageArrayNonUniformIndexing, 5309),
    WEFT_SHADERS(vulkan12, vulkanMemoryModel, 5345),
    WEFT_SHADERS(vulkan12, vulkanMemoryModelDeviceScope, 5346),
    WEFT_SHADERS(vulkan12, shaderOutputLayer, 69),
    WEFT_SHADERS(vulkan12, shaderOutputViewportIndex, 70),
    WEFT_WANTED(vulkan13, shaderZeroInitializeWorkgroupMemory),
    WEFT_SHADERS(vulkan13, shaderIntegerDotProduct, 6019),
    WEFT_WANTED(mesh, taskShader),
    WEFT_SHADERS(mesh, meshShader, 5283),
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
    WEFT_RUN(8BIT_STORAGE_FEATURES, vulkan12, storageBuffer8BitAccess, storagePushConstant8),
    WEFT_RUN(SHADER_FLOAT16_INT8_FEATURES, vulkan12, shaderFloat16, shaderInt8),
    WEFT_RUN(DESCRIPTOR_INDEXING_FEATURES, vulkan12, shaderInputAttachmentArrayDynamicIndexing, runtimeDescriptorArray),
    WEFT_RUN(VULKAN_MEMORY_MODEL_FEATURES, vulkan12, vulkanMemoryModel, vulkanMemoryModelDeviceScope),
    WEFT_ONE(UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES, vulkan12, uniformBufferStandardLayout),
    WEFT_ONE(HOST_QUERY_RESET_FEATURES, vulkan12, hostQueryReset),
    WEFT_ONE(TIMELINE_SEMAPHORE_FEATURES, vulkan12, timelineSemaphore),
    WEFT_ONE(SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES, vulkan13, shaderDemoteToHelperInvocation),
    WEFT_ONE(SHADER_TERMINATE_INVOCATION_FEATURES, vulkan13, shaderTerminateInvocation),
    WEFT_ONE(SHADER_INTEGER_DOT_PRODUCT_FEATURES, vulkan13, shaderIntegerDotProduct),
    WEFT_ONE(SYNCHRONIZATION_2_FEATURES, vulkan13, synchronization2),
    WEFT_ONE(DYNAMIC_RENDERING_FEATURES, vulkan13, dynamicRendering),
    WEFT_ONE(MAINTENANCE_4_FEATURES, vulkan13, maintenance4),
};

}  // namespace

VkDeviceCreateInfo DeviceFeatures::create_info() {
  vulkan11.pNext = &vulkan12;
  vulkan12.pNext = &vulkan13;
  vulkan13.pNext = has_name(extensions, VK_EXT_MESH_SHADER_EXTENSION_NAME) ? &mesh : nullptr;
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
                                       std::span<const VkExtensionProperties> extensions, bool surfaces) {
  VkPhysicalDeviceProperties properties{};
  vk.vkGetPhysicalDeviceProperties(device, &properties);
  if (properties.apiVersion < VK_API_VERSION_1_3) {
    return fail(ErrorCode::no_device, "it has Vulkan {}.{}, and Weft needs 1.3",
                VK_API_VERSION_MAJOR(properties.apiVersion), VK_API_VERSION_MINOR(properties.apiVersion));
  }
  DeviceFeatures offered;
  if (has_name(extensions, VK_EXT_MESH_SHADER_EXTENSION_NAME)) {
    offered.extensions.push_back(VK_EXT_MESH_SHADER_EXTENSION_NAME);
  }
  VkPhysicalDeviceFeatures2 query{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                  .pNext = const_cast<void*>(offered.create_info().pNext)};
  vk.vkGetPhysicalDeviceFeatures2(device, &query);
  offered.core = query.features;
  if (const std::string missing = missing_features(offered); !missing.empty()) {
    return fail(ErrorCode::no_device, "it lacks {}", missing);
  }
  DeviceFeatures usable{.extensions = offered.extensions};
  for (const Feature& feature : known_features) {
    feature.member(usable) = feature.member(offered);
  }
  if (surfaces && has_name(extensions, VK_KHR_SWAPCHAIN_EXTENSION_NAME)) {
    usable.extensions.push_back(VK_KHR_SWAPCHAIN_EXTENSION_NAME);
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

Status check_capabilities(std::span<const std::uint32_t> spirv, const DeviceFeatures& enabled) {
  constexpr std::size_t header_words = 5;
  constexpr std::uint32_t op_capability = (2U << 16U) | 17U;
  // A module's capabilities come first.
  for (std::size_t i = header_words; i + 1 < spirv.size() && spirv[i] == op_capability; i += 2) {
    for (const Feature& feature : known_features) {
      if (spirv[i + 1] != 0 && std::ranges::count(feature.capabilities, spirv[i + 1]) != 0 && !feature.in(enabled)) {
        return fail(ErrorCode::unsupported, "a shader needs the Vulkan feature {}, which this device lacks",
                    feature.name);
      }
    }
  }
  return {};
}

}  // namespace weft::vulkan
