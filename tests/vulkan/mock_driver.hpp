#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "vulkan/api.hpp"
#include "vulkan/gpu_model.hpp"
#include "weft/vulkan.hpp"

namespace weft::test {

struct MockDevice {
  std::string name = "Mock GPU";
  VkPhysicalDeviceType type = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  std::uint32_t version = VK_API_VERSION_1_3;
  bool dynamic_rendering = true;
  bool present_fences = false;
  bool lazy_memory = false;
  bool portability_subset = false;  ///< With none of its features, and vertices of a multiple of 8 bytes.
  /// Changes the null driver's limits.
  std::function<void(VkPhysicalDeviceLimits&)> limits = [](VkPhysicalDeviceLimits&) {};
  std::vector<VkDeviceSize> heap_bytes{};  ///< If not empty, each memory type has a heap of its own of this size.
  std::vector<const char*> extensions{};   ///< Beside those that the flags above stand for.
  std::vector<VkQueueFamilyProperties> families{{VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 1, 64, {1, 1, 1}},
                                                {VK_QUEUE_COMPUTE_BIT, 1, 64, {1, 1, 1}},
                                                {VK_QUEUE_TRANSFER_BIT, 1, 64, {1, 1, 1}}};
};

/// One call that fails: the one to `function` after `skipped` others.
struct Fault {
  std::string function;
  std::uint32_t skipped = 0;
  VkResult result = VK_SUCCESS;
  bool lasts = false;  ///< The calls after it fail too.
};

/// The null driver with windows, several devices and faults, whose objects and work are those of a `GpuModel`.
/// Only one can exist at a time. Change its members while no other thread calls it.
class MockDriver {
 public:
  MockDriver();
  MockDriver(const MockDriver&) = delete;
  MockDriver(MockDriver&&) = delete;
  MockDriver& operator=(const MockDriver&) = delete;
  MockDriver& operator=(MockDriver&&) = delete;
  ~MockDriver();

  static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL loader(VkInstance instance, const char* name);
  static Result<Gpu> open(const GpuOptions& options = {}) { return vulkan::create(options, {.loader = loader}); }
  /// A window that takes the size that it is given, unless `window_size` is set.
  static Surface surface(std::uint64_t window = 1);

  std::vector<MockDevice> devices{MockDevice{}};
  VkExtent2D window_size{~0U, ~0U};
  /// With any other, each present of an upright image is suboptimal, as on Android.
  VkSurfaceTransformFlagBitsKHR window_transform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR;
  Fault fault;
  bool fault_struck = false;

  GpuModel gpu;
  /// How often each function that gives a `VkResult` was called.
  std::map<std::string, std::uint32_t, std::less<>> calls;
  VkSwapchainCreateInfoKHR last_swapchain{};
  std::vector<VkPipelineColorBlendAttachmentState> last_blends;
  /// The new layout of each image barrier so far.
  std::vector<VkImageLayout> layouts;
  std::recursive_mutex mutex;
};

}  // namespace weft::test
