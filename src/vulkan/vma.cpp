// The default allocator where VMA was found. Weft's copy of it is all in an unnamed namespace, so that it cannot meet
// the user's, whatever its version and options. The headers that VMA includes must therefore come first.

#include <vulkan/vulkan.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cassert>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <type_traits>
#include <utility>
#ifdef _MSC_VER
#include <intrin.h>
#endif

#include "vulkan/memory.hpp"

#define VMA_IMPLEMENTATION
#define VMA_CALL_PRE [[maybe_unused]] static
#define VMA_STATIC_VULKAN_FUNCTIONS 0
#define VMA_DYNAMIC_VULKAN_FUNCTIONS 1
#define VMA_STATS_STRING_ENABLED 0
#define VMA_DEBUG_DONT_EXCEED_MAX_MEMORY_ALLOCATION_COUNT 1
#define VMA_EXTERNAL_MEMORY_WIN32 0
#define VMA_VULKAN_VERSION 1003000
namespace {
#include <vk_mem_alloc.h>
}

#include "weft/vulkan_vma.hpp"

namespace weft::vulkan {

Result<std::shared_ptr<Allocator>> make_default_allocator(const Functions& vk, VkPhysicalDevice device) {
  VmaVulkanFunctions functions{};
  functions.vkGetInstanceProcAddr = vk.loader;
  functions.vkGetDeviceProcAddr = vk.vkGetDeviceProcAddr;
  // At version 1.0 it only allocates, maps and binds, which is all that Weft asks of it.
  const VmaAllocatorCreateInfo info{.physicalDevice = device,
                                    .device = vk.device,
                                    .preferredLargeHeapBlockSize = VkDeviceSize{64} << 20U,
                                    .pVulkanFunctions = &functions,
                                    .instance = vk.instance,
                                    .vulkanApiVersion = VK_API_VERSION_1_0};
  VmaAllocator vma = nullptr;
  WEFT_TRY(check(vmaCreateAllocator(&info, &vma), "vmaCreateAllocator"));
  const std::shared_ptr<Allocator> adapter = vma_allocator(vma);
  return std::shared_ptr<Allocator>(adapter.get(), [adapter, vma](Allocator*) { vmaDestroyAllocator(vma); });
}

}  // namespace weft::vulkan
