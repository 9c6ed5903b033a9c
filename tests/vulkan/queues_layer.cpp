// A layer for tests. It shows a compute family and a transfer family beside the driver's first, and sends all their
// work to that family's one queue. Below validation, it lets that see three queues and miss no semaphore.
// Work must be submitted before whatever waits for it, as Weft does.

#include <vulkan/vk_layer.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <string_view>

namespace {

constexpr std::array<VkQueueFlags, 3> family_flags{VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
                                                   VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, VK_QUEUE_TRANSFER_BIT};

/// A dispatchable handle points to the loader's table, which an instance or a device shares with its children.
void*& table_of(void* handle) { return *static_cast<void**>(handle); }

struct Instance {
  VkInstance handle = VK_NULL_HANDLE;
  PFN_vkGetInstanceProcAddr next = nullptr;
  // Once the instance is made, the loader answers for these with the top of the chain.
  PFN_vkGetPhysicalDeviceQueueFamilyProperties get_families = nullptr;
  PFN_vkCreateDevice create_device = nullptr;
};

struct Device {
  VkDevice handle = VK_NULL_HANDLE;
  PFN_vkGetDeviceProcAddr next = nullptr;
  VkQueue queue = VK_NULL_HANDLE;
  std::mutex queue_mutex;
  std::array<void*, family_flags.size()> shown{};  ///< What the handle of each family's queue points to.
};

template <class State>
State& state_of(void* handle) {
  static std::mutex mutex;
  static std::map<void*, State> states;
  const std::lock_guard lock(mutex);
  return states[table_of(handle)];
}

#define NEXT(child, name) \
  reinterpret_cast<PFN_##name>(state_of<Device>(child).next(state_of<Device>(child).handle, #name))

/// Takes this layer's link out of the loader's chain.
template <class Link>
auto* take_link(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const Link*>(chain);
  while (link->sType != type || link->function != VK_LAYER_LINK_INFO) {
    link = static_cast<const Link*>(link->pNext);
  }
  auto* own = link->u.pLayerInfo;
  const_cast<Link*>(link)->u.pLayerInfo = own->pNext;
  return own;
}

VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* host,
                                               VkInstance* instance) {
  const auto next = take_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                        ->pfnNextGetInstanceProcAddr;
  const VkResult result =
      reinterpret_cast<PFN_vkCreateInstance>(next(nullptr, "vkCreateInstance"))(info, host, instance);
  if (result == VK_SUCCESS) {
    state_of<Instance>(*instance) = {*instance, next,
                                     reinterpret_cast<PFN_vkGetPhysicalDeviceQueueFamilyProperties>(
                                         next(*instance, "vkGetPhysicalDeviceQueueFamilyProperties")),
                                     reinterpret_cast<PFN_vkCreateDevice>(next(*instance, "vkCreateDevice"))};
  }
  return result;
}

VkQueueFamilyProperties& plain(VkQueueFamilyProperties& family) { return family; }
VkQueueFamilyProperties& plain(VkQueueFamilyProperties2& family) { return family.queueFamilyProperties; }

template <class Properties>
VKAPI_ATTR void VKAPI_CALL get_families(VkPhysicalDevice device, std::uint32_t* count, Properties* families) {
  *count = std::min<std::uint32_t>(family_flags.size(), families != nullptr ? *count : ~0U);
  for (std::uint32_t i = 0; families != nullptr && i < *count; ++i) {
    std::uint32_t one = 1;
    state_of<Instance>(device).get_families(device, &one, &plain(families[i]));
    plain(families[i]).queueFlags = family_flags[i];
    plain(families[i]).queueCount = 1;
  }
}

VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                                             const VkAllocationCallbacks* host, VkDevice* handle) {
  const auto* link = take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  VkDeviceCreateInfo real = *info;
  real.queueCreateInfoCount = 1;
  real.pQueueCreateInfos = &queue;
  const VkResult result = state_of<Instance>(physical).create_device(physical, &real, host, handle);
  if (result == VK_SUCCESS) {
    auto& device = state_of<Device>(*handle);
    device.handle = *handle;
    device.next = link->pfnNextGetDeviceProcAddr;
    device.shown.fill(table_of(*handle));
    NEXT(*handle, vkGetDeviceQueue)(*handle, 0, 0, &device.queue);
    table_of(device.queue) = table_of(*handle);
  }
  return result;
}

VKAPI_ATTR void VKAPI_CALL get_queue(VkDevice device, std::uint32_t family, std::uint32_t /*index*/, VkQueue* queue) {
  *queue = reinterpret_cast<VkQueue>(&state_of<Device>(device).shown.at(family));
}

VKAPI_ATTR VkResult VKAPI_CALL create_pool(VkDevice device, const VkCommandPoolCreateInfo* info,
                                           const VkAllocationCallbacks* host, VkCommandPool* pool) {
  VkCommandPoolCreateInfo real = *info;
  real.queueFamilyIndex = 0;
  return NEXT(device, vkCreateCommandPool)(device, &real, host, pool);
}

#define HOOK(name, ...)                                                   \
  if (wanted == #name) {                                                  \
    return reinterpret_cast<PFN_vkVoidFunction>(PFN_##name{__VA_ARGS__}); \
  }

#define HOOK_QUEUE(name)                             \
  HOOK(name, [](VkQueue queue, auto... rest) {       \
    auto& device = state_of<Device>(queue);          \
    const std::lock_guard lock(device.queue_mutex);  \
    return NEXT(queue, name)(device.queue, rest...); \
  })

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice device, const char* name);

PFN_vkVoidFunction device_hook(std::string_view wanted) {
  HOOK(vkGetDeviceProcAddr, device_function)
  HOOK(vkGetDeviceQueue, get_queue)
  HOOK(vkGetDeviceQueue2, [](VkDevice device, const VkDeviceQueueInfo2* info, VkQueue* queue) {
    get_queue(device, info->queueFamilyIndex, info->queueIndex, queue);
  })
  HOOK(vkCreateCommandPool, create_pool)
  HOOK_QUEUE(vkQueueSubmit)
  HOOK_QUEUE(vkQueueSubmit2)
  HOOK_QUEUE(vkQueueWaitIdle)
  HOOK_QUEUE(vkQueuePresentKHR)
  return nullptr;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice device, const char* name) {
  const PFN_vkVoidFunction next = state_of<Device>(device).next(device, name);
  return next != nullptr && device_hook(name) != nullptr ? device_hook(name) : next;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL instance_function(VkInstance instance, const char* name) {
  const std::string_view wanted = name;
  HOOK(vkGetInstanceProcAddr, instance_function)
  HOOK(vkCreateInstance, create_instance)
  HOOK(vkCreateDevice, create_device)
  HOOK(vkGetPhysicalDeviceQueueFamilyProperties, get_families)
  HOOK(vkGetPhysicalDeviceQueueFamilyProperties2, get_families)
  if (const PFN_vkVoidFunction hook = device_hook(wanted); hook != nullptr || instance == VK_NULL_HANDLE) {
    return hook;
  }
  return state_of<Instance>(instance).next(instance, name);
}

}  // namespace

extern "C" VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* pVersionStruct) {
  pVersionStruct->loaderLayerInterfaceVersion = 2;
  pVersionStruct->pfnGetInstanceProcAddr = instance_function;
  pVersionStruct->pfnGetDeviceProcAddr = device_function;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
