#include "vulkan/null_driver.hpp"

#include <atomic>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#include "base/numbers.hpp"
#include "vulkan/api.hpp"
#include "vulkan/convert.hpp"

namespace weft::vulkan {
namespace {

/// What a device's handle points to, and a semaphore's: the last handle given out, and the value reached.
using Counter = std::atomic<std::uint64_t>;

constexpr VkDeviceSize memory_bytes = VkDeviceSize{1} << 40U;
constexpr VkDeviceSize alignment = 256;
constexpr std::uint32_t host_memory_type = 1;
constexpr VkSampleCountFlags sample_counts = 1U | 2U | 4U | 8U;
constexpr std::uint32_t many = 1U << 20U;

/// Handles are pointers or 64-bit numbers, depending on their type and the platform.
template <class To, class From>
To cast(From value) {
  return (To)(std::uintptr_t)value;
}

template <class Handle>
Counter& counter(Handle handle) {
  return *cast<Counter*>(handle);
}

template <class Handle>
VkResult make_handles(VkDevice device, std::uint32_t count, Handle* handles) {
  const std::uint64_t first = counter(device).fetch_add(count, std::memory_order_relaxed) + 1;
  for (std::uint32_t i = 0; i < count; ++i) {
    handles[i] = cast<Handle>(first + i);
  }
  return VK_SUCCESS;
}

/// What a function does unless it is listed below: nothing, or `vkCreate...` a new handle.
template <class Function>
struct Default;

template <class Return, class... Arguments>
struct Default<Return(VKAPI_PTR*)(Arguments...)> {
  static VKAPI_ATTR Return VKAPI_CALL call(Arguments... /*arguments*/) { return Return(); }
};

template <class Info, class Handle>
struct Default<VkResult(VKAPI_PTR*)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*)> {
  static VKAPI_ATTR VkResult VKAPI_CALL call(VkDevice device, const Info* /*info*/,
                                             const VkAllocationCallbacks* /*host*/, Handle* handle) {
    return make_handles(device, 1, handle);
  }
};

template <class T>
VkResult list(std::initializer_list<T> items, std::uint32_t* count, T* out) {
  *count = out == nullptr ? count_of(items) : std::min(*count, count_of(items));
  std::copy_n(items.begin(), out == nullptr ? 0 : *count, out);
  return *count < items.size() ? VK_INCOMPLETE : VK_SUCCESS;
}

constexpr VkPhysicalDeviceProperties properties{.apiVersion = VK_API_VERSION_1_3,
                                                .deviceType = VK_PHYSICAL_DEVICE_TYPE_OTHER,
                                                .deviceName = "Null device",
                                                .limits = {.maxImageDimension2D = limits::image_size,
                                                           .maxUniformBufferRange = 65536,
                                                           .maxStorageBufferRange = ~0U,
                                                           .maxPushConstantsSize = 256,
                                                           .maxMemoryAllocationCount = many,
                                                           .maxSamplerAllocationCount = many,
                                                           .bufferImageGranularity = 1,
                                                           .maxPerStageDescriptorSamplers = many,
                                                           .maxPerStageDescriptorUniformBuffers = many,
                                                           .maxPerStageDescriptorStorageBuffers = many,
                                                           .maxPerStageDescriptorSampledImages = many,
                                                           .maxPerStageDescriptorStorageImages = many,
                                                           .maxPerStageResources = many,
                                                           .maxDescriptorSetSamplers = many,
                                                           .maxDescriptorSetUniformBuffers = many,
                                                           .maxDescriptorSetStorageBuffers = many,
                                                           .maxDescriptorSetSampledImages = many,
                                                           .maxDescriptorSetStorageImages = many,
                                                           .maxVertexInputAttributes = 32,
                                                           .maxVertexInputBindingStride = 2048,
                                                           .maxVertexOutputComponents = 128,
                                                           .maxFragmentInputComponents = 128,
                                                           .maxFragmentOutputAttachments = limits::color_targets,
                                                           .maxFragmentCombinedOutputResources = many,
                                                           .maxComputeSharedMemorySize = 65536,
                                                           .maxComputeWorkGroupCount = {65535, 65535, 65535},
                                                           .maxComputeWorkGroupInvocations = 1024,
                                                           .maxComputeWorkGroupSize = {1024, 1024, 64},
                                                           .maxDrawIndirectCount = ~0U,
                                                           .maxSamplerAnisotropy = 16,
                                                           .minUniformBufferOffsetAlignment = 64,
                                                           .minStorageBufferOffsetAlignment = 16,
                                                           .maxFramebufferWidth = limits::image_size,
                                                           .maxFramebufferHeight = limits::image_size,
                                                           .maxFramebufferLayers = limits::layers,
                                                           .framebufferColorSampleCounts = sample_counts,
                                                           .framebufferDepthSampleCounts = sample_counts,
                                                           .framebufferStencilSampleCounts = sample_counts,
                                                           .maxColorAttachments = limits::color_targets,
                                                           .timestampPeriod = 1,
                                                           .nonCoherentAtomSize = 1}};
static_assert(std::string_view(properties.deviceName) == null_device_name);

void get_properties(VkPhysicalDeviceProperties2* out) {
  out->properties = properties;
  for (auto* link = static_cast<VkBaseOutStructure*>(out->pNext); link != nullptr; link = link->pNext) {
    if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES) {
      auto& more = *reinterpret_cast<VkPhysicalDeviceVulkan11Properties*>(link);
      more.maxMemoryAllocationSize = memory_bytes;
      more.subgroupSupportedStages = VK_SHADER_STAGE_ALL;
      more.subgroupSupportedOperations = 2 * VK_SUBGROUP_FEATURE_QUAD_BIT - 1;
      more.subgroupQuadOperationsInAllStages = VK_TRUE;
    } else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES) {
      auto& more = *reinterpret_cast<VkPhysicalDeviceVulkan12Properties*>(link);
      std::memcpy(more.driverName, "null", sizeof("null"));
      std::memcpy(more.driverInfo, "driver", sizeof("driver"));
      more.maxPerStageDescriptorUpdateAfterBindSampledImages = many;
      more.maxDescriptorSetUpdateAfterBindSampledImages = many;
      more.maxPerStageUpdateAfterBindResources = many;
      more.framebufferIntegerColorSampleCounts = sample_counts;
      more.shaderSignedZeroInfNanPreserveFloat32 = more.shaderDenormPreserveFloat32 = VK_TRUE;
      more.shaderDenormFlushToZeroFloat32 = more.shaderRoundingModeRTEFloat32 = VK_TRUE;
    } else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES) {
      reinterpret_cast<VkPhysicalDeviceVulkan13Properties*>(link)->maxBufferSize = memory_bytes;
    } else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_PROPERTIES_EXT) {
      // The least that the extension allows.
      *reinterpret_cast<VkPhysicalDeviceMeshShaderPropertiesEXT*>(link) = {.sType = link->sType,
                                                                           .pNext = link->pNext,
                                                                           .maxTaskWorkGroupInvocations = 128,
                                                                           .maxTaskWorkGroupSize = {128, 128, 128},
                                                                           .maxTaskPayloadSize = 16384,
                                                                           .maxTaskSharedMemorySize = 32768,
                                                                           .maxTaskPayloadAndSharedMemorySize = 32768,
                                                                           .maxMeshWorkGroupInvocations = 128,
                                                                           .maxMeshWorkGroupSize = {128, 128, 128},
                                                                           .maxMeshSharedMemorySize = 28672,
                                                                           .maxMeshPayloadAndSharedMemorySize = 28672,
                                                                           .maxMeshOutputMemorySize = 32768,
                                                                           .maxMeshPayloadAndOutputMemorySize = 48128,
                                                                           .maxMeshOutputComponents = 128,
                                                                           .maxMeshOutputVertices = 256,
                                                                           .maxMeshOutputPrimitives = 256,
                                                                           .meshOutputPerVertexGranularity = 32,
                                                                           .meshOutputPerPrimitiveGranularity = 32};
    }
  }
}

/// The bytes of a structure of features, or 0 if the driver does not know it.
std::size_t features_bytes(VkStructureType type) {
  switch (type) {
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2: return sizeof(VkPhysicalDeviceFeatures2);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES: return sizeof(VkPhysicalDeviceVulkan11Features);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES: return sizeof(VkPhysicalDeviceVulkan12Features);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES: return sizeof(VkPhysicalDeviceVulkan13Features);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT:
      return sizeof(VkPhysicalDeviceMeshShaderFeaturesEXT);
    default: return 0;
  }
}

void get_features(VkPhysicalDeviceFeatures2* out) {
  constexpr VkBool32 yes = VK_TRUE;
  for (auto* link = reinterpret_cast<VkBaseOutStructure*>(out); link != nullptr; link = link->pNext) {
    for (std::size_t at = sizeof(*link); at < features_bytes(link->sType); at += sizeof(yes)) {
      std::memcpy(reinterpret_cast<std::byte*>(link) + at, &yes, sizeof(yes));
    }
  }
}

VkFormatProperties format_properties(VkFormat format) {
  const FormatInfo& texel = info(from_vulkan(format));
  const bool floating = texel.scalar == Scalar::floating;
  VkFormatProperties result{.optimalTilingFeatures = VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT |
                                                     VK_FORMAT_FEATURE_TRANSFER_SRC_BIT |
                                                     VK_FORMAT_FEATURE_TRANSFER_DST_BIT};
  const auto add = [&](bool condition, VkFormatFeatureFlags flags) {
    result.optimalTilingFeatures |= condition ? flags : 0;
  };
  const bool plain_color = !texel.depth && texel.block_size == 1;
  add(floating, VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT);
  add(texel.depth, VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT);
  add(plain_color, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT);
  add(plain_color && floating, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT);
  add(plain_color && !texel.srgb, VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT);
  result.bufferFeatures = plain_color && !texel.srgb ? VkFlags{VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT} : 0;
  return result;
}

VkMemoryRequirements requirements(std::uint64_t bytes) { return {align_up(bytes, alignment), alignment, 3}; }

VkMemoryRequirements requirements(const VkImageCreateInfo& image) {
  return requirements(packed_bytes(ImageShape{.size = {image.extent.width, image.extent.height, image.extent.depth},
                                              .mips = image.mipLevels,
                                              .layers = image.arrayLayers,
                                              .samples = static_cast<std::uint16_t>(image.samples),
                                              .format = from_vulkan(image.format)}));
}

/// A function of the driver, by its name.
struct Lookup {
  std::string_view wanted;
  PFN_vkVoidFunction found = nullptr;

  template <class Function>
  void offer(std::string_view name, Function function) {
    if (found == nullptr && name == wanted) {
      found = reinterpret_cast<PFN_vkVoidFunction>(function);
    }
  }
};

#define WEFT_OFFER(name, ...) lookup.offer<PFN_##name>(#name, __VA_ARGS__)

constexpr auto create_counter = [](auto /*parent*/, auto /*info*/, auto /*host*/, auto* handle) {
  *handle = cast<std::remove_pointer_t<decltype(handle)>>(new Counter(0));
  return VK_SUCCESS;
};

void offer_instance_functions(Lookup& lookup) {
  WEFT_OFFER(vkGetInstanceProcAddr, null_loader);
  WEFT_OFFER(vkGetDeviceProcAddr, [](auto, const char* name) { return null_loader(VK_NULL_HANDLE, name); });
  WEFT_OFFER(vkEnumerateInstanceVersion, [](auto* version) { return *version = VK_API_VERSION_1_3, VK_SUCCESS; });
  WEFT_OFFER(vkEnumerateInstanceLayerProperties, [](auto* count, auto* out) { return list({}, count, out); });
  WEFT_OFFER(vkEnumerateInstanceExtensionProperties, [](auto, auto* count, auto* out) {
    return list({VkExtensionProperties{VK_EXT_DEBUG_UTILS_EXTENSION_NAME}}, count, out);
  });
  WEFT_OFFER(vkCreateInstance, [](auto* info, auto* host, auto* out) { return create_counter(0, info, host, out); });
  WEFT_OFFER(vkDestroyInstance, [](auto instance, auto) { delete &counter(instance); });
  WEFT_OFFER(vkEnumeratePhysicalDevices, [](auto instance, auto* count, auto* out) {
    return list({cast<VkPhysicalDevice>(instance)}, count, out);
  });
  WEFT_OFFER(vkEnumerateDeviceExtensionProperties, [](auto, auto, auto* count, auto* out) {
    return list({VkExtensionProperties{VK_EXT_MESH_SHADER_EXTENSION_NAME}}, count, out);
  });
  WEFT_OFFER(vkGetPhysicalDeviceToolProperties, [](auto, auto* count, auto* out) { return list({}, count, out); });
  WEFT_OFFER(vkGetPhysicalDeviceProperties, [](auto, auto* out) { *out = properties; });
  WEFT_OFFER(vkGetPhysicalDeviceProperties2, [](auto, auto* out) { get_properties(out); });
  WEFT_OFFER(vkGetPhysicalDeviceFeatures2, [](auto, auto* out) { get_features(out); });
  WEFT_OFFER(vkGetPhysicalDeviceMemoryProperties, [](auto, VkPhysicalDeviceMemoryProperties* out) {
    *out = {.memoryTypeCount = 2,
            .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
                            {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, 1}},
            .memoryHeapCount = 2,
            .memoryHeaps = {{memory_bytes, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {memory_bytes, 0}}};
  });
  WEFT_OFFER(vkGetPhysicalDeviceQueueFamilyProperties, [](auto, auto* count, auto* out) {
    list({VkQueueFamilyProperties{VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 1, 64, {1, 1, 1}}}, count, out);
  });
  WEFT_OFFER(vkGetPhysicalDeviceFormatProperties2, [](auto, auto format, VkFormatProperties2* out) {
    out->formatProperties = format_properties(format);
    if (auto* wide = static_cast<VkFormatProperties3*>(out->pNext)) {
      wide->optimalTilingFeatures = out->formatProperties.optimalTilingFeatures |
                                    VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT |
                                    VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;
    }
  });
  WEFT_OFFER(vkGetPhysicalDeviceImageFormatProperties, [](auto, auto, auto, auto, auto, auto,
                                                          VkImageFormatProperties* out) {
    *out = {
        {limits::image_size, limits::image_size, limits::image_size}, 16, limits::layers, sample_counts, memory_bytes};
    return VK_SUCCESS;
  });
  WEFT_OFFER(vkCreateDevice, create_counter);
}

void offer_device_functions(Lookup& lookup) {
  WEFT_OFFER(vkDestroyDevice, [](auto device, auto) { delete &counter(device); });
  WEFT_OFFER(vkGetDeviceQueue, [](auto device, auto, auto, auto* queue) { make_handles(device, 1, queue); });
  WEFT_OFFER(vkAllocateMemory, [](auto, const VkMemoryAllocateInfo* info, auto, VkDeviceMemory* out) {
    void* bytes = std::calloc(info->memoryTypeIndex == host_memory_type ? info->allocationSize : 1, 1);
    *out = cast<VkDeviceMemory>(bytes);
    return bytes != nullptr ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
  });
  WEFT_OFFER(vkFreeMemory, [](auto, auto memory, auto) { std::free(cast<void*>(memory)); });
  WEFT_OFFER(vkMapMemory, [](auto, auto memory, auto offset, auto, auto, void** out) {
    return *out = cast<std::byte*>(memory) + offset, VK_SUCCESS;
  });
  WEFT_OFFER(vkGetDeviceImageMemoryRequirements,
             [](auto, auto* info, auto* out) { out->memoryRequirements = requirements(*info->pCreateInfo); });
  WEFT_OFFER(vkGetDeviceBufferMemoryRequirements,
             [](auto, auto* info, auto* out) { out->memoryRequirements = requirements(info->pCreateInfo->size); });
  constexpr auto create_pipelines = [](auto device, auto, auto count, auto, auto, auto* out) {
    return make_handles(device, count, out);
  };
  WEFT_OFFER(vkCreateGraphicsPipelines, create_pipelines);
  WEFT_OFFER(vkCreateComputePipelines, create_pipelines);
  WEFT_OFFER(vkGetPipelineCacheData, [](auto, auto, auto* size, auto) { return *size = 0, VK_SUCCESS; });
  WEFT_OFFER(vkAllocateDescriptorSets,
             [](auto device, auto* info, auto* out) { return make_handles(device, info->descriptorSetCount, out); });
  WEFT_OFFER(vkAllocateCommandBuffers,
             [](auto device, auto* info, auto* out) { return make_handles(device, info->commandBufferCount, out); });
  WEFT_OFFER(vkCreateSemaphore, create_counter);
  WEFT_OFFER(vkDestroySemaphore, [](auto, auto semaphore, auto) { delete &counter(semaphore); });
  WEFT_OFFER(vkGetSemaphoreCounterValue,
             [](auto, auto semaphore, auto* value) { return *value = counter(semaphore).load(), VK_SUCCESS; });
  WEFT_OFFER(vkQueueSubmit2, [](auto, std::uint32_t count, const VkSubmitInfo2* submits, auto) {
    for (const VkSubmitInfo2& submit : std::span(submits, count)) {
      for (const auto& signal : std::span(submit.pSignalSemaphoreInfos, submit.signalSemaphoreInfoCount)) {
        counter(signal.semaphore).store(signal.value, std::memory_order_release);
      }
    }
    return VK_SUCCESS;
  });
  WEFT_OFFER(vkGetQueryPoolResults, [](auto, auto, auto, auto, std::size_t bytes, void* out, auto, auto) {
    // Each was written, and all at the same time.
    std::fill_n(static_cast<std::uint64_t*>(out), bytes / sizeof(std::uint64_t), 1);
    return VK_SUCCESS;
  });
}

}  // namespace

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL null_loader(VkInstance /*instance*/, const char* name) {
  Lookup lookup{name};
  offer_instance_functions(lookup);
  offer_device_functions(lookup);
#define WEFT_ENTRY(function) {#function, reinterpret_cast<PFN_vkVoidFunction>(Default<PFN_##function>::call)},
  const std::initializer_list<std::pair<const char*, PFN_vkVoidFunction>> defaults{WEFT_VK_ALL(WEFT_ENTRY)};
  for (const auto& [known, function] : defaults) {
    lookup.offer(known, function);
  }
  return lookup.found;
}

}  // namespace weft::vulkan
