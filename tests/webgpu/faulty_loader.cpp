#include "faulty_loader.hpp"

#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

#include <atomic>
#include <mutex>
#include <string>
#include <string_view>

namespace weft::test::faulty_loader {
namespace {

struct Fault {
  std::string function;
  std::uint32_t spared = 0;
  VkResult result = VK_SUCCESS;
  bool struck = false;
};

std::mutex mutex;
Fault fault;

void set(Fault next) {
  const std::lock_guard lock(mutex);
  fault = std::move(next);
}

VkResult verdict(std::string_view function, bool reports_loss) {
  const std::lock_guard lock(mutex);
  if (fault.struck) {
    return fault.result == VK_ERROR_DEVICE_LOST && reports_loss ? fault.result : VK_SUCCESS;
  }
  fault.struck = function == fault.function && fault.spared-- == 0;
  return fault.struck ? fault.result : VK_SUCCESS;
}

PFN_vkGetInstanceProcAddr real_instance_function() {
  static void* const loader = dlopen(REAL_LOADER, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"));
}

std::atomic<PFN_vkGetDeviceProcAddr> real_device_function;

// All devices of a test are of one driver, so they share their functions.
#define FALLIBLE(name, reports_loss)                                               \
  if (wanted == #name) {                                                           \
    static std::atomic<PFN_##name> next;                                           \
    next = reinterpret_cast<PFN_##name>(real);                                     \
    return reinterpret_cast<PFN_vkVoidFunction>(PFN_##name{[](auto... arguments) { \
      const VkResult result = verdict(#name, reports_loss);                        \
      return result != VK_SUCCESS ? result : next.load()(arguments...);            \
    }});                                                                           \
  }

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice device, const char* name) {
  const PFN_vkVoidFunction real = real_device_function.load()(device, name);
  const std::string_view wanted = real != nullptr ? name : "";
  FALLIBLE(vkQueueSubmit, true)
  FALLIBLE(vkWaitSemaphores, true)
  FALLIBLE(vkGetSemaphoreCounterValue, true)
  FALLIBLE(vkDeviceWaitIdle, true)
  FALLIBLE(vkAcquireNextImageKHR, true)
  FALLIBLE(vkQueuePresentKHR, true)
  FALLIBLE(vkAllocateMemory, false)
  FALLIBLE(vkCreateBuffer, false)
  FALLIBLE(vkCreateImage, false)
  FALLIBLE(vkCreateImageView, false)
  FALLIBLE(vkCreateSampler, false)
  FALLIBLE(vkCreateQueryPool, false)
  FALLIBLE(vkCreateShaderModule, false)
  FALLIBLE(vkCreateDescriptorSetLayout, false)
  FALLIBLE(vkCreatePipelineLayout, false)
  FALLIBLE(vkCreateComputePipelines, false)
  FALLIBLE(vkCreateGraphicsPipelines, false)
  FALLIBLE(vkCreateDescriptorPool, false)
  FALLIBLE(vkAllocateDescriptorSets, false)
  return real;
}

}  // namespace

void mend() { set({}); }

void exhaust(const char* function, std::uint32_t spared) { set({function, spared, VK_ERROR_OUT_OF_DEVICE_MEMORY}); }

void lose(const char* function) { set({function, 0, VK_ERROR_DEVICE_LOST}); }

bool struck() {
  const std::lock_guard lock(mutex);
  return fault.struck;
}

extern "C" VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vkGetInstanceProcAddr(VkInstance instance, const char* pName) {
  const PFN_vkVoidFunction real = real_instance_function()(instance, pName);
  if (std::string_view(pName) != "vkGetDeviceProcAddr") {
    return real;
  }
  real_device_function = reinterpret_cast<PFN_vkGetDeviceProcAddr>(real);
  return reinterpret_cast<PFN_vkVoidFunction>(device_function);
}

}  // namespace weft::test::faulty_loader
