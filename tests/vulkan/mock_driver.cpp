#include "vulkan/mock_driver.hpp"

#include <cstring>
#include <type_traits>

#include "base/numbers.hpp"
#include "vulkan/declarations.hpp"
#include "vulkan/features.hpp"
#include "vulkan/null_driver.hpp"

namespace weft::test {
namespace {

using vulkan::Functions;

MockDriver* mock = nullptr;
Functions null_functions;
/// What each function does once no fault has stopped it.
Functions functions;

GpuModel& gpu() { return mock->gpu; }

template <class Handle>
ObjectPtr find(Handle handle) {
  return gpu().find(reinterpret_cast<std::uint64_t>(handle));
}

template <class Handle>
VkResult give(const ObjectPtr& object, Handle* handle) {
  *handle = reinterpret_cast<Handle>(object->handle);
  return VK_SUCCESS;
}

template <class T>
VkResult list(const std::vector<T>& items, std::uint32_t* count, T* out) {
  *count = count_of(items);
  std::copy_n(items.begin(), out != nullptr ? items.size() : 0, out);
  return VK_SUCCESS;
}

const MockDevice& device_at(VkPhysicalDevice device) { return *reinterpret_cast<const MockDevice*>(device); }

// What a new object takes from its create info.

template <class Info>
void describe(Object& /*object*/, const Info& /*info*/) {}
void describe(Object& view, const VkImageViewCreateInfo& info) { GpuModel::refer(view, find(info.image)); }
void describe(Object& memory, const VkMemoryAllocateInfo& info) { memory.number = info.allocationSize; }
void describe(Object& semaphore, const VkSemaphoreCreateInfo& info) { semaphore.timeline = info.pNext != nullptr; }
void describe(Object& update, const VkDescriptorUpdateTemplateCreateInfo& info) {
  update.entries.assign(info.pDescriptorUpdateEntries, info.pDescriptorUpdateEntries + info.descriptorUpdateEntryCount);
}

/// A surface's number is its swapchain that is not retired, and a swapchain's is its next image.
void describe(Object& swapchain, const VkSwapchainCreateInfoKHR& info) {
  const ObjectPtr surface = find(info.surface);
  const bool has_one =
      std::ranges::any_of(surface->needs, [](const Reference& r) { return r.version == r.object->version; });
  if (has_one != (info.oldSwapchain != VK_NULL_HANDLE) ||
      (has_one && surface->needs[0].object != find(info.oldSwapchain))) {
    gpu().violation("a new swapchain does not name the one that its surface has");
  }
  const ObjectPtr self = gpu().find(swapchain.handle);
  surface->needs = {{self, self->version}};
  for (std::uint32_t i = 0; i < info.minImageCount; ++i) {
    gpu().create_child(self, "vkCreateImage");
  }
  mock->last_swapchain = info;
}

// What a command needs of its arguments.

template <class T>
void note(Object& commands, T argument) {
  if constexpr (std::is_same_v<T, VkImage> || std::is_same_v<T, VkBuffer> || std::is_same_v<T, VkPipeline> ||
                std::is_same_v<T, VkQueryPool>) {
    GpuModel::refer(commands, find(argument));
  } else if constexpr (std::is_same_v<T, const VkBuffer*> || std::is_same_v<T, const VkDescriptorSet*>) {
    GpuModel::refer(commands, find(*argument));
  } else if constexpr (std::is_same_v<T, const VkDependencyInfo*>) {
    for (const auto& barrier : std::span(argument->pImageMemoryBarriers, argument->imageMemoryBarrierCount)) {
      note(commands, barrier.image);
      mock->layouts.push_back(barrier.newLayout);
    }
  } else if constexpr (std::is_same_v<T, const VkRenderingInfo*>) {
    const std::uint32_t count = argument->colorAttachmentCount + (argument->pDepthAttachment != nullptr ? 1 : 0);
    for (const auto& attachment : std::span(argument->pColorAttachments, count)) {
      GpuModel::refer(commands, find(attachment.imageView));
      GpuModel::refer(commands, find(attachment.resolveImageView));
    }
  }
}

/// The result that this call must fail with, if any.
VkResult strike(std::string_view name) {
  const std::uint32_t earlier = mock->calls[std::string(name)]++;
  const bool struck = name == mock->fault.function &&
                      (earlier == mock->fault.skipped || (earlier > mock->fault.skipped && mock->fault.lasts));
  mock->fault_struck |= struck;
  if (struck && mock->fault.result == VK_ERROR_DEVICE_LOST) {
    gpu().lose_device();
  }
  const bool needs_device = name.starts_with("vkQueue") || name.starts_with("vkWait") ||
                            name.starts_with("vkAcquire") || name == "vkGetSemaphoreCounterValue" ||
                            name == "vkGetFenceStatus" || name == "vkGetQueryPoolResults";
  return struck ? mock->fault.result : gpu().lost && needs_device ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

template <class Parent, class Info, class Handle>
VkResult behave(const char* name,
                VkResult(VKAPI_PTR* /*function*/)(Parent, const Info*, const VkAllocationCallbacks*, Handle*),
                Parent /*parent*/, const Info* info, const VkAllocationCallbacks* /*host*/, Handle* handle) {
  const ObjectPtr object = gpu().create(name);
  describe(*object, *info);
  return give(object, handle);
}

template <class Parent, class Handle>
void behave(const char* /*name*/, void(VKAPI_PTR* /*function*/)(Parent, Handle, const VkAllocationCallbacks*),
            Parent /*parent*/, Handle handle, const VkAllocationCallbacks* /*host*/) {
  gpu().destroy(find(handle));
}

template <class Function, class First, class... Rest>
auto behave(const char* /*name*/, Function function, First first, Rest... rest) {
  if constexpr (std::is_same_v<First, VkCommandBuffer>) {
    (note(*find(first), rest), ...);
  }
  return function(first, rest...);
}

/// What a call that fails has done all the same.
template <class... Arguments>
void despite(VkResult /*result*/, Arguments... /*arguments*/) {}
void despite(VkResult result, VkQueue queue, const VkPresentInfoKHR* info) {
  if (result == VK_SUBOPTIMAL_KHR || result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_ERROR_SURFACE_LOST_KHR) {
    functions.vkQueuePresentKHR(queue, info);
    find(*info->pSwapchains)->outdated = true;
  }
}
void despite(VkResult result, VkDevice device, VkSwapchainKHR swapchain, std::uint64_t timeout, VkSemaphore semaphore,
             VkFence fence, std::uint32_t* index) {
  if (result == VK_SUBOPTIMAL_KHR) {
    functions.vkAcquireNextImageKHR(device, swapchain, timeout, semaphore, fence, index);
  }
  find(swapchain)->outdated = result == VK_SUBOPTIMAL_KHR || result == VK_ERROR_OUT_OF_DATE_KHR;
}
void despite(VkResult /*result*/, VkDevice /*device*/, const VkSwapchainCreateInfoKHR* info,
             const VkAllocationCallbacks* /*host*/, VkSwapchainKHR* /*swapchain*/) {
  find(info->surface)->needs.clear();
}

template <class Function, Function* Target>
struct Hook;

template <class Return, class... Arguments, Return(VKAPI_PTR** Target)(Arguments...)>
struct Hook<Return(VKAPI_PTR*)(Arguments...), Target> {
  static inline const char* name = nullptr;

  static VKAPI_ATTR Return VKAPI_CALL call(Arguments... arguments) {
    const std::lock_guard lock(mock->mutex);
    if constexpr (std::is_same_v<Return, VkResult>) {
      if (const VkResult result = strike(name); result != VK_SUCCESS) {
        despite(result, arguments...);
        return result;
      }
    }
    return behave(name, *Target, arguments...);
  }
};

void set_up_devices() {
  functions.vkGetDeviceProcAddr = [](auto, const char* name) { return MockDriver::loader(VK_NULL_HANDLE, name); };
  functions.vkCreateInstance = [](auto, auto, auto* instance) {
    return give(gpu().create("vkCreateInstance"), instance);
  };
  functions.vkDestroyInstance = [](auto instance, auto) { gpu().destroy(find(instance)); };
  functions.vkDestroyDevice = [](auto device, auto) { gpu().destroy(find(device)); };
  functions.vkGetDeviceQueue = [](auto device, auto, auto, auto* queue) {
    give(gpu().create_child(find(device), "vkGetDeviceQueue"), queue);
  };
  functions.vkEnumerateInstanceExtensionProperties = [](auto, auto* count, auto* out) {
    return list({{VK_EXT_DEBUG_UTILS_EXTENSION_NAME},
                 {VK_KHR_SURFACE_EXTENSION_NAME},
                 {"VK_KHR_xlib_surface"},
                 {VK_KHR_GET_SURFACE_CAPABILITIES_2_EXTENSION_NAME},
                 {VK_EXT_SURFACE_MAINTENANCE_1_EXTENSION_NAME}},
                count, out);
  };
  functions.vkEnumerateDeviceExtensionProperties = [](auto device, auto, auto* count, auto* out) {
    std::vector<VkExtensionProperties> extensions{{VK_KHR_SWAPCHAIN_EXTENSION_NAME}};
    if (device_at(device).present_fences) {
      extensions.push_back({VK_EXT_SWAPCHAIN_MAINTENANCE_1_EXTENSION_NAME});
    }
    if (device_at(device).portability_subset) {
      extensions.push_back({"VK_KHR_portability_subset"});
    }
    for (const char* name : device_at(device).extensions) {
      std::memcpy(extensions.emplace_back().extensionName, name, std::strlen(name));
    }
    return list(extensions, count, out);
  };
  functions.vkEnumeratePhysicalDevices = [](auto, auto* count, auto* out) {
    std::vector<VkPhysicalDevice> handles;
    handles.reserve(mock->devices.size());
    for (MockDevice& device : mock->devices) {
      handles.push_back(reinterpret_cast<VkPhysicalDevice>(&device));
    }
    return list(handles, count, out);
  };
  functions.vkGetPhysicalDeviceProperties = [](auto device, VkPhysicalDeviceProperties* out) {
    null_functions.vkGetPhysicalDeviceProperties(device, out);
    std::memcpy(out->deviceName, device_at(device).name.c_str(), device_at(device).name.size() + 1);
    out->deviceType = device_at(device).type;
    out->apiVersion = device_at(device).version;
    device_at(device).limits(out->limits);
  };
  functions.vkGetPhysicalDeviceProperties2 = [](auto device, auto* out) {
    null_functions.vkGetPhysicalDeviceProperties2(device, out);
    functions.vkGetPhysicalDeviceProperties(device, &out->properties);
    using Subset = vulkan::PortabilitySubsetProperties;
    if (const auto* subset = vulkan::find_in_chain<Subset>(out->pNext, static_cast<VkStructureType>(Subset{}.type))) {
      const_cast<Subset*>(subset)->stride_alignment = 8;
    }
  };
  functions.vkGetPhysicalDeviceFeatures2 = [](auto device, VkPhysicalDeviceFeatures2* out) {
    null_functions.vkGetPhysicalDeviceFeatures2(device, out);
    for (auto* link = static_cast<VkBaseOutStructure*>(out->pNext); link != nullptr; link = link->pNext) {
      if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES) {
        reinterpret_cast<VkPhysicalDeviceVulkan13Features*>(link)->dynamicRendering =
            device_at(device).dynamic_rendering;
      } else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SWAPCHAIN_MAINTENANCE_1_FEATURES_EXT) {
        reinterpret_cast<VkPhysicalDeviceSwapchainMaintenance1FeaturesEXT*>(link)->swapchainMaintenance1 = VK_TRUE;
      }
    }
  };
  functions.vkGetPhysicalDeviceFormatProperties2 = [](auto device, auto format, VkFormatProperties2* out) {
    null_functions.vkGetPhysicalDeviceFormatProperties2(device, format, out);
    static_cast<VkFormatProperties3*>(out->pNext)->optimalTilingFeatures &=
        ~VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT;
  };
  functions.vkGetPhysicalDeviceQueueFamilyProperties = [](auto device, auto* count, auto* out) {
    list(device_at(device).families, count, out);
  };
}

void set_up_objects() {
  constexpr std::uint32_t lazy_type = 2;
  functions.vkGetPhysicalDeviceMemoryProperties = [](auto device, VkPhysicalDeviceMemoryProperties* out) {
    null_functions.vkGetPhysicalDeviceMemoryProperties(device, out);
    out->memoryTypes[lazy_type] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT, 0};
    out->memoryTypeCount += device_at(device).lazy_memory ? 1 : 0;
    for (std::uint32_t heap = 0; heap < device_at(device).heap_bytes.size(); ++heap) {
      out->memoryHeaps[heap].size = device_at(device).heap_bytes[heap];
      out->memoryTypes[heap].heapIndex = heap;
      out->memoryHeapCount = heap + 1;
    }
  };
  functions.vkGetDeviceImageMemoryRequirements = [](auto device, auto* info, VkMemoryRequirements2* out) {
    null_functions.vkGetDeviceImageMemoryRequirements(device, info, out);
    const bool transient = (info->pCreateInfo->usage & VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT) != 0;
    out->memoryRequirements.memoryTypeBits |= transient ? 1U << lazy_type : 0;
  };
  functions.vkMapMemory = [](auto, auto handle, auto offset, auto, auto, void** out) {
    Object& memory = *find(handle);
    memory.bytes.resize(memory.number);
    return *out = memory.bytes.data() + offset, VK_SUCCESS;
  };
  constexpr auto bind = [](auto, auto resource, auto memory, auto offset) {
    GpuModel::refer(*find(resource), find(memory));
    return find(resource)->number = offset, VK_SUCCESS;
  };
  functions.vkBindBufferMemory = bind;
  functions.vkBindImageMemory = bind;
  constexpr auto create_pipeline = [](auto, auto, auto, const auto* info, auto, auto* out) {
    if constexpr (requires { info->pColorBlendState; }) {
      const VkPipelineColorBlendStateCreateInfo& blend = *info->pColorBlendState;
      mock->last_blends.assign(blend.pAttachments, blend.pAttachments + blend.attachmentCount);
    }
    return give(gpu().create("vkCreatePipelines"), out);
  };
  functions.vkCreateGraphicsPipelines = create_pipeline;
  functions.vkCreateComputePipelines = create_pipeline;
  functions.vkAllocateDescriptorSets = [](auto, const VkDescriptorSetAllocateInfo* info, auto* sets) {
    for (std::uint32_t i = 0; i < info->descriptorSetCount; ++i) {
      give(gpu().create_child(find(info->descriptorPool), "vkAllocateDescriptorSets"), sets + i);
    }
    return VK_SUCCESS;
  };
  functions.vkUpdateDescriptorSetWithTemplate = [](auto, auto handle, auto update, const void* data) {
    Object& set = *find(handle);
    gpu().change(set, "written");
    for (const VkDescriptorUpdateTemplateEntry& entry : find(update)->entries) {
      const void* first = static_cast<const std::byte*>(data) + entry.offset;
      if (entry.descriptorType >= VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER) {
        const auto& info = *static_cast<const VkDescriptorBufferInfo*>(first);
        GpuModel::refer(set, find(info.buffer));
        set.reads.push_back({find(info.buffer), info.offset, info.range,
                             entry.descriptorType == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC});
      } else {
        GpuModel::refer(set, find(static_cast<const VkDescriptorImageInfo*>(first)->imageView));
        GpuModel::refer(set, find(static_cast<const VkDescriptorImageInfo*>(first)->sampler));
      }
    }
  };
  functions.vkResetQueryPool = [](auto, auto pool, auto, auto) {
    if (find(pool)->busy != 0) {
      gpu().violation("queries are reset while the GPU needs them");
    }
  };
}

void set_up_commands() {
  functions.vkAllocateCommandBuffers = [](auto, auto* info, auto* out) {
    return give(gpu().create_child(find(info->commandPool), "vkAllocateCommandBuffers"), out);
  };
  functions.vkResetCommandPool = [](auto, auto pool, auto) {
    for (const ObjectPtr& commands : find(pool)->children) {
      gpu().change(*commands, "reset");
      commands->number = 0;
    }
    return VK_SUCCESS;
  };
  // A command buffer's number says whether it has been ended.
  functions.vkEndCommandBuffer = [](auto commands) { return find(commands)->number = 1, VK_SUCCESS; };
  functions.vkCmdCopyBuffer = [](auto commands, auto source, auto, auto, const VkBufferCopy* copy) {
    find(commands)->reads.push_back({find(source), copy->srcOffset, copy->size});
  };
  functions.vkCmdCopyBufferToImage = [](auto commands, auto source, auto, auto, auto, const VkBufferImageCopy* copy) {
    find(commands)->reads.push_back({find(source), copy->bufferOffset, copy->imageExtent.width});
  };
  functions.vkCmdBindDescriptorSets = [](auto commands, auto, auto, auto, auto, auto* set, auto, auto* offsets) {
    for (Read read : find(*set)->reads) {
      read.offset += read.dynamic ? *offsets++ : 0;
      find(commands)->reads.push_back(read);
    }
  };
  functions.vkQueueSubmit2 = [](auto queue, auto, const VkSubmitInfo2* info, auto) {
    const WorkPtr work = gpu().begin_work(queue, true);
    for (const auto& wait : std::span(info->pWaitSemaphoreInfos, info->waitSemaphoreInfoCount)) {
      gpu().wait(work, find(wait.semaphore), wait.value);
    }
    for (const auto& commands : std::span(info->pCommandBufferInfos, info->commandBufferInfoCount)) {
      if (find(commands.commandBuffer)->number == 0) {
        gpu().violation("a command buffer is submitted that was not ended");
      }
      gpu().run_commands(*work, find(commands.commandBuffer));
    }
    for (const auto& signal : std::span(info->pSignalSemaphoreInfos, info->signalSemaphoreInfoCount)) {
      gpu().signal(work, find(signal.semaphore), signal.value);
    }
    return VK_SUCCESS;
  };
  functions.vkQueueWaitIdle = [](auto queue) { return gpu().finish_queue(queue), VK_SUCCESS; };
  functions.vkGetSemaphoreCounterValue = [](auto, auto timeline, auto* out) {
    return *out = find(timeline)->number, VK_SUCCESS;
  };
  functions.vkWaitSemaphores = [](auto, const VkSemaphoreWaitInfo* info, auto) {
    return gpu().finish_until(*find(*info->pSemaphores), *info->pValues) ? VK_SUCCESS : VK_ERROR_UNKNOWN;
  };
}

void set_up_windows() {
  functions.vkGetPhysicalDeviceSurfaceSupportKHR = [](auto, auto, auto, auto* out) {
    return *out = VK_TRUE, VK_SUCCESS;
  };
  functions.vkGetPhysicalDeviceSurfaceCapabilitiesKHR = [](auto, auto, VkSurfaceCapabilitiesKHR* out) {
    *out = {2,
            0,
            mock->window_size,
            {1, 1},
            {4096, 4096},
            1,
            VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR | VK_SURFACE_TRANSFORM_ROTATE_90_BIT_KHR,
            mock->window_transform,
            VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR,
            ~0U};
    return VK_SUCCESS;
  };
  functions.vkGetPhysicalDeviceSurfaceFormatsKHR = [](auto, auto, auto* count, auto* out) {
    return list({{VK_FORMAT_R5G6B5_UNORM_PACK16}, {VK_FORMAT_B8G8R8A8_UNORM}, {VK_FORMAT_B8G8R8A8_SRGB}}, count, out);
  };
  functions.vkGetPhysicalDeviceSurfacePresentModesKHR = [](auto, auto, auto* count, auto* out) {
    return list({VK_PRESENT_MODE_FIFO_KHR, VK_PRESENT_MODE_MAILBOX_KHR}, count, out);
  };
  functions.vkGetSwapchainImagesKHR = [](auto, auto swapchain, auto* count, auto* out) {
    std::vector<VkImage> images;
    for (const ObjectPtr& image : find(swapchain)->children) {
      give(image, &images.emplace_back());
    }
    return list(images, count, out);
  };
  functions.vkAcquireNextImageKHR = [](auto, auto handle, auto, auto semaphore, auto, std::uint32_t* index) {
    Object& swapchain = *find(handle);
    *index = static_cast<std::uint32_t>(swapchain.number++ % swapchain.children.size());
    if (swapchain.outdated) {
      gpu().violation("an outdated swapchain is not replaced");
    }
    if (find(semaphore)->busy != 0) {
      gpu().violation("an acquire's semaphore is still in use");
    }
    const WorkPtr work = gpu().begin_work(VK_NULL_HANDLE, false);
    if (const WorkPtr& shown = swapchain.children[*index]->last_wait) {
      work->after.push_back(shown);
    }
    gpu().signal(work, find(semaphore), 0);
    return VK_SUCCESS;
  };
  functions.vkQueuePresentKHR = [](auto queue, const VkPresentInfoKHR* info) {
    // Later submissions do not wait for a present.
    const WorkPtr work = gpu().begin_work(queue, false);
    gpu().wait(work, find(*info->pWaitSemaphores), 0);
    gpu().use(*work, find(*info->pSwapchains));
    find(*info->pSwapchains)->children[*info->pImageIndices]->last_wait = work;
    if (const auto* fences = static_cast<const VkSwapchainPresentFenceInfoEXT*>(info->pNext)) {
      gpu().use(*work, find(*fences->pFences));
      find(*fences->pFences)->signal = work;
    }
    return mock->last_swapchain.preTransform == mock->window_transform ? VK_SUCCESS : VK_SUBOPTIMAL_KHR;
  };
  functions.vkGetFenceStatus = [](auto, auto fence) {
    return find(fence)->signal && find(fence)->signal->done ? VK_SUCCESS : VK_NOT_READY;
  };
  functions.vkResetFences = [](auto, auto, auto* fence) {
    gpu().change(*find(*fence), "reset");
    return find(*fence)->signal = nullptr, VK_SUCCESS;
  };
  functions.vkWaitForFences = [](auto, std::uint32_t count, const VkFence* fences, auto, auto) {
    for (VkFence fence : std::span(fences, count)) {
      if (!find(fence)->signal) {
        return gpu().violation("the host waits for a fence that nothing signals"), VK_TIMEOUT;
      }
      gpu().finish(find(fence)->signal);
    }
    return VK_SUCCESS;
  };
}

template <class Function, Function* Target>
PFN_vkVoidFunction hook(const char* name) {
  Hook<Function, Target>::name = name;
  return reinterpret_cast<PFN_vkVoidFunction>(Hook<Function, Target>::call);
}

vulkan::CreateSurfaceFunction create_surface = nullptr;

std::map<std::string_view, PFN_vkVoidFunction> make_hooks() {
#define LOAD(name) null_functions.name = reinterpret_cast<PFN_##name>(vulkan::null_loader(VK_NULL_HANDLE, #name));
  WEFT_VK_ALL(LOAD)
  functions = null_functions;
  set_up_devices();
  set_up_objects();
  set_up_commands();
  set_up_windows();
  // VMA asks for these, though it calls only the first.
  const auto unused = reinterpret_cast<PFN_vkVoidFunction>(std::abort);
#define ENTRY(name) {#name, hook<PFN_##name, &functions.name>(#name)},
  return {WEFT_VK_ALL(ENTRY){"vkCreateXlibSurfaceKHR",
                             hook<vulkan::CreateSurfaceFunction, &create_surface>("vkCreateXlibSurfaceKHR")},
          {"vkUnmapMemory", reinterpret_cast<PFN_vkVoidFunction>(PFN_vkUnmapMemory{[](auto, auto) {}})},
          {"vkFlushMappedMemoryRanges", unused},
          {"vkInvalidateMappedMemoryRanges", unused},
          {"vkGetBufferMemoryRequirements", unused},
          {"vkGetImageMemoryRequirements", unused}};
}

}  // namespace

MockDriver::MockDriver() { mock = this; }

MockDriver::~MockDriver() { mock = nullptr; }

PFN_vkVoidFunction MockDriver::loader(VkInstance /*instance*/, const char* name) {
  static const auto hooks = make_hooks();
  const auto found = hooks.find(name);
  return found != hooks.end() ? found->second : nullptr;
}

Surface MockDriver::surface(std::uint64_t window) { return {Surface::Kind::xlib, mock, window}; }

}  // namespace weft::test
