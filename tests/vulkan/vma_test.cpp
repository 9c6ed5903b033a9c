// This program has a copy of VMA of its own, beside the one in Weft.

#define VMA_IMPLEMENTATION
#define VMA_STATIC_VULKAN_FUNCTIONS 0
#define VMA_DYNAMIC_VULKAN_FUNCTIONS 1
#include "weft/vulkan_vma.hpp"
//
#include "support/gpu_test.hpp"
#include "vulkan/engine.hpp"

namespace weft::test {
namespace {

using Vma = Engine;

TEST_F(Vma, TheEnginesAllocatorHoldsAllOfWeftsMemory) {
  vulkan::AdoptOptions options = create_device();
  // Only under VMA's lock is binding safe from another thread's mapping.
  static PFN_vkBindBufferMemory bind = nullptr;
  static int binds = 0;
  bind = vk.vkBindBufferMemory;
  const auto counted = [](VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
    ++binds;
    return bind(device, buffer, memory, offset);
  };
  const VmaVulkanFunctions functions{
      .vkGetInstanceProcAddr = vk.loader, .vkGetDeviceProcAddr = vk.vkGetDeviceProcAddr, .vkBindBufferMemory = counted};
  const VmaAllocatorCreateInfo info{.physicalDevice = handles.physical_device,
                                    .device = handles.device,
                                    .pVulkanFunctions = &functions,
                                    .instance = handles.instance,
                                    .vulkanApiVersion = VK_API_VERSION_1_3};
  VmaAllocator vma = nullptr;
  ASSERT_EQ(vmaCreateAllocator(&info, &vma), VK_SUCCESS);
  const auto allocated = [&] {
    VmaTotalStatistics statistics{};
    vmaCalculateStatistics(vma, &statistics);
    return statistics.total.statistics.allocationBytes;
  };
  options.allocator = vulkan::vma_allocator(vma);
  {
    Gpu gpu = vulkan::adopt(options).value();
    Frame frame = gpu.frame();
    Buffer words = frame.buffer("words", 8);
    frame.upload("fill", words, std::array{3U, 4U});
    const Readback ticket = frame.readback("look", words);
    ASSERT_OK(frame.submit());
    EXPECT_THAT(values<std::uint32_t>(ticket), testing::ElementsAre(3, 4));
    EXPECT_GE(binds, 3) << "the words, their staging and their readback";
    EXPECT_GT(allocated(), 0);
    EXPECT_EQ(allocated(), gpu.stats().memory_bytes);
  }
  EXPECT_EQ(allocated(), 0);
  vmaDestroyAllocator(vma);
}

}  // namespace
}  // namespace weft::test
