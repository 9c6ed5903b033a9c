#pragma once

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "base/failure.hpp"
#include "base/success.hpp"

// The Vulkan API as this executor calls it: a table of functions for each device, checked results and owned handles.

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
// clang-format off
#define WEFT_VK_GLOBAL(X) \
  X(vkCreateInstance) X(vkEnumerateInstanceVersion) X(vkEnumerateInstanceLayerProperties) \
  X(vkEnumerateInstanceExtensionProperties)

#define WEFT_VK_INSTANCE(X) \
  X(vkDestroyInstance) X(vkEnumeratePhysicalDevices) X(vkEnumerateDeviceExtensionProperties) \
  X(vkGetPhysicalDeviceProperties) X(vkGetPhysicalDeviceProperties2) X(vkGetPhysicalDeviceFeatures2) \
  X(vkGetPhysicalDeviceMemoryProperties) X(vkGetPhysicalDeviceQueueFamilyProperties) \
  X(vkGetPhysicalDeviceFormatProperties2) X(vkGetPhysicalDeviceImageFormatProperties) X(vkCreateDevice) \
  X(vkGetDeviceProcAddr)

#define WEFT_VK_INSTANCE_OPTIONAL(X) \
  X(vkGetPhysicalDeviceToolProperties) X(vkCreateDebugUtilsMessengerEXT) X(vkDestroyDebugUtilsMessengerEXT) \
  X(vkSetDebugUtilsObjectNameEXT) X(vkCmdBeginDebugUtilsLabelEXT) X(vkCmdEndDebugUtilsLabelEXT) \
  X(vkDestroySurfaceKHR) X(vkGetPhysicalDeviceSurfaceSupportKHR) X(vkGetPhysicalDeviceSurfaceCapabilitiesKHR) \
  X(vkGetPhysicalDeviceSurfaceFormatsKHR) X(vkGetPhysicalDeviceSurfacePresentModesKHR)

#define WEFT_VK_DEVICE(X) \
  X(vkDestroyDevice) X(vkGetDeviceQueue) X(vkQueueSubmit2) X(vkQueueWaitIdle) \
  X(vkAllocateMemory) X(vkFreeMemory) X(vkMapMemory) \
  X(vkGetDeviceImageMemoryRequirements) X(vkCreateImage) X(vkDestroyImage) X(vkBindImageMemory) \
  X(vkGetDeviceBufferMemoryRequirements) X(vkCreateBuffer) X(vkDestroyBuffer) X(vkBindBufferMemory) \
  X(vkCreateImageView) X(vkDestroyImageView) X(vkCreateSampler) X(vkDestroySampler) \
  X(vkCreateShaderModule) X(vkDestroyShaderModule) X(vkCreatePipelineLayout) X(vkDestroyPipelineLayout) \
  X(vkCreateGraphicsPipelines) X(vkCreateComputePipelines) X(vkDestroyPipeline) \
  X(vkCreatePipelineCache) X(vkDestroyPipelineCache) X(vkGetPipelineCacheData) \
  X(vkCreateDescriptorSetLayout) X(vkDestroyDescriptorSetLayout) X(vkCreateDescriptorPool) \
  X(vkDestroyDescriptorPool) X(vkAllocateDescriptorSets) X(vkUpdateDescriptorSets) \
  X(vkCreateDescriptorUpdateTemplate) X(vkDestroyDescriptorUpdateTemplate) X(vkUpdateDescriptorSetWithTemplate) \
  X(vkCreateSemaphore) X(vkDestroySemaphore) X(vkGetSemaphoreCounterValue) X(vkWaitSemaphores) \
  X(vkCreateFence) X(vkDestroyFence) X(vkGetFenceStatus) X(vkWaitForFences) X(vkResetFences) \
  X(vkCreateQueryPool) X(vkDestroyQueryPool) X(vkResetQueryPool) X(vkGetQueryPoolResults) \
  X(vkCreateCommandPool) X(vkDestroyCommandPool) X(vkResetCommandPool) X(vkAllocateCommandBuffers) \
  X(vkBeginCommandBuffer) X(vkEndCommandBuffer) \
  X(vkCmdPipelineBarrier2) X(vkCmdBeginRendering) X(vkCmdEndRendering) X(vkCmdSetViewport) X(vkCmdSetScissor) \
  X(vkCmdSetStencilReference) X(vkCmdBindPipeline) X(vkCmdBindDescriptorSets) X(vkCmdPushConstants) \
  X(vkCmdBindVertexBuffers) X(vkCmdBindIndexBuffer) X(vkCmdDraw) X(vkCmdDrawIndexed) X(vkCmdDrawIndirect) \
  X(vkCmdDrawIndexedIndirect) X(vkCmdDrawIndirectCount) X(vkCmdDrawIndexedIndirectCount) X(vkCmdDispatch) \
  X(vkCmdDispatchIndirect) X(vkCmdCopyBuffer) X(vkCmdCopyImage) X(vkCmdCopyBufferToImage) \
  X(vkCmdCopyImageToBuffer) X(vkCmdFillBuffer) X(vkCmdClearColorImage) X(vkCmdClearDepthStencilImage) \
  X(vkCmdWriteTimestamp2)

#define WEFT_VK_DEVICE_OPTIONAL(X) \
  X(vkCmdDrawMeshTasksEXT) X(vkCmdDrawMeshTasksIndirectEXT) X(vkCmdDrawMeshTasksIndirectCountEXT) \
  X(vkCreateSwapchainKHR) X(vkDestroySwapchainKHR) X(vkGetSwapchainImagesKHR) X(vkAcquireNextImageKHR) \
  X(vkQueuePresentKHR)

#define WEFT_VK_ALL(X) \
  WEFT_VK_GLOBAL(X) WEFT_VK_INSTANCE(X) WEFT_VK_INSTANCE_OPTIONAL(X) WEFT_VK_DEVICE(X) WEFT_VK_DEVICE_OPTIONAL(X)
// clang-format on

/// Calls a function of a table, and gives its result as a `Status`.
#define WEFT_VK(table, function, ...) ::weft::vulkan::check((table).function(__VA_ARGS__), #function)

/// Makes an `Owned` handle with the table's function for it, and gives a `Status`.
#define WEFT_VK_CREATE(owned, table, function, info) (owned).create(table, (table).function, info, #function)

namespace weft::vulkan {

/// One instance's and one device's functions. Those of extensions that are not turned on may be null.
struct Functions {
  PFN_vkGetInstanceProcAddr loader = nullptr;
  VkInstance instance = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
#define WEFT_VK_MEMBER(name) PFN_##name name = nullptr;
  WEFT_VK_ALL(WEFT_VK_MEMBER)
#undef WEFT_VK_MEMBER

  /// Each step needs the one before. Without `given`, the system's loader is opened for as long as the table lives.
  Status load_global(PFN_vkGetInstanceProcAddr given);
  Status load_instance(VkInstance handle);
  Status load_device(VkDevice handle);

 private:
  std::shared_ptr<void> library_;
};
// NOLINTEND(bugprone-macro-parentheses)

/// The error for a call's negative result.
[[gnu::cold]] Failure failure(VkResult result, std::string_view call);

/// Success for every result that is no error, such as `VK_SUBOPTIMAL_KHR`.
inline Status check(VkResult result, const char* call) {
  if (result < 0) [[unlikely]] {
    return failure(result, call);
  }
  return success();
}

/// Repeats a call while memory is short, for a caller that cannot report that.
template <class Call>
VkResult persist(Call call) {
  constexpr int attempts = 16;
  VkResult result = call();
  for (int i = 1; i < attempts && (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY);
       ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(i - 1));
    result = call();
  }
  return result;
}

/// Lists what `function(arguments..., &count, items)` gives, which may grow between two calls.
template <class T, class Function, class... Arguments>
Result<std::vector<T>> enumerate(const char* call, Function function, Arguments... arguments) {
  std::vector<T> items;
  for (VkResult result = VK_INCOMPLETE; result == VK_INCOMPLETE;) {
    std::uint32_t count = 0;
    WEFT_TRY(check(function(arguments..., &count, nullptr), call));
    items.resize(count);
    result = count == 0 ? VK_SUCCESS : function(arguments..., &count, items.data());
    WEFT_TRY(check(result, call));
    items.resize(count);
  }
  return items;
}

inline bool has_name(std::span<const char* const> names, std::string_view wanted) {
  return std::ranges::any_of(names, [&](const char* name) { return name == wanted; });
}

inline bool has_name(std::span<const VkExtensionProperties> extensions, std::string_view wanted) {
  return std::ranges::any_of(extensions, [&](const auto& extension) { return extension.extensionName == wanted; });
}

/// Owns a child of a device. `Destroy` is a member of `Functions`.
template <class Handle, auto Destroy>
class Owned {
 public:
  Owned() = default;
  Owned(const Functions& vk, Handle handle) : vk_(&vk), handle_(handle) {}
  Owned(const Owned&) = delete;
  Owned(Owned&& other) noexcept : vk_(std::exchange(other.vk_, nullptr)), handle_(other.handle_) {}
  Owned& operator=(const Owned&) = delete;
  Owned& operator=(Owned&& other) noexcept {
    std::swap(vk_, other.vk_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() {
    if (vk_ != nullptr) {
      (vk_->*Destroy)(vk_->device, handle_, nullptr);
    }
  }

  /// Holds a handle that stays its maker's.
  static Owned borrowed(Handle handle) {
    Owned result;
    result.handle_ = handle;
    return result;
  }

  template <class Function, class Info>
  Status create(const Functions& vk, Function function, const Info& info, const char* call) {
    Handle made = VK_NULL_HANDLE;
    WEFT_TRY(check(function(vk.device, &info, nullptr, &made), call));
    *this = Owned(vk, made);
    return {};
  }

  [[nodiscard]] Handle get() const { return handle_; }

 private:
  const Functions* vk_ = nullptr;
  Handle handle_ = VK_NULL_HANDLE;
};

using OwnedSemaphore = Owned<VkSemaphore, &Functions::vkDestroySemaphore>;

}  // namespace weft::vulkan
