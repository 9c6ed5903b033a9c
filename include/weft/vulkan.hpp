#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <span>
#include <vector>

#include "weft/gpu.hpp"

// Weft on Vulkan, for programs that have Vulkan code of their own. Weft links to no Vulkan library.

namespace weft::vulkan {

// Memory.

/// Memory that Weft needs. Images come padded to `bufferImageGranularity`, so an allocator can ignore that limit.
struct MemoryRequest {
  VkMemoryRequirements requirements{};
  /// With `HOST_VISIBLE` it always has `HOST_COHERENT`, and the memory must stay mapped.
  VkMemoryPropertyFlags required = 0;
  VkMemoryPropertyFlags preferred = 0;  ///< The more of these it has, the better.
  bool dedicated = false;               ///< It should have a `VkDeviceMemory` to itself.
};

/// The answer to a `MemoryRequest`.
struct Allocation {
  VkDeviceMemory memory = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;  ///< A multiple of the request's alignment.
  void* mapped = nullptr;   ///< Its first byte, if `HOST_VISIBLE` was required.
  void* token = nullptr;    ///< The allocator's own.
};

/// Where all of Weft's device memory comes from. Any thread may call it. weft/vulkan_vma.hpp has one for VMA.
class Allocator {
 public:
  Allocator() = default;
  Allocator(const Allocator&) = delete;
  Allocator(Allocator&&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  Allocator& operator=(Allocator&&) = delete;
  virtual ~Allocator() = default;

  /// Fills `allocation`, or gives the reason why it cannot.
  virtual VkResult allocate(const MemoryRequest& request, Allocation& allocation) = 0;
  /// Takes back what `allocate` gave. The GPU has finished with it.
  virtual void free(const Allocation& allocation) = 0;
  /// Binds whichever of `image` and `buffer` is not null, `offset` bytes into `allocation`; or gives nothing, and Weft
  /// does. Vulkan lets no thread bind to memory that another is mapping or unmapping, so an allocator that does that to
  /// memory in use must bind here, under its own lock.
  virtual std::optional<VkResult> bind(const Allocation& /*allocation*/, VkDeviceSize /*offset*/, VkImage /*image*/,
                                       VkBuffer /*buffer*/) {
    return std::nullopt;
  }
};

// Devices.

/// A queue and its family. The default is none.
struct DeviceQueue {
  VkQueue queue = VK_NULL_HANDLE;
  std::uint32_t family = 0;
};

/// The Vulkan objects beneath a `Gpu`.
struct Handles {
  PFN_vkGetInstanceProcAddr loader = nullptr;  ///< If null, Weft opens the system's loader.
  VkInstance instance = VK_NULL_HANDLE;        ///< Made for Vulkan 1.3 or later.
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  DeviceQueue graphics{};  ///< Its family does graphics and compute, and presents to any windows.
  DeviceQueue compute{};   ///< For `async` passes, if there is one.
  DeviceQueue transfer{};  ///< For `async` copy passes, if there is one.
};

/// The features of one extension, laid out like its own structure, which the oldest headers that Weft takes may lack.
struct ExtensionFeatures {
  VkStructureType sType{};
  void* pNext = nullptr;
  std::array<VkBool32, 15> flags{};
};

/// Features and extensions of a device.
struct DeviceFeatures {
  VkPhysicalDeviceFeatures core{};
  VkPhysicalDeviceVulkan11Features vulkan11{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features vulkan12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features vulkan13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceMeshShaderFeaturesEXT mesh{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT};
  std::vector<ExtensionFeatures> more{};  ///< Those of the other `extensions`.
  std::vector<const char*> extensions{};

  /// A create info that turns all of this on, and lacks only its queues. It points into this object. Put
  /// structures of your own at the front of its chain.
  [[nodiscard]] VkDeviceCreateInfo create_info();
};

/// What a device must have turned on for Weft to run at all.
DeviceFeatures required_features();

/// That, all else of this device that Weft and common shaders can use, and `VK_KHR_portability_subset` where it must
/// be on. If the device does not serve, the error says why. `instance_extensions` are those that `instance` was made
/// with: windows need `VK_KHR_surface`.
Result<DeviceFeatures> usable_features(VkInstance instance, VkPhysicalDevice device,
                                       std::span<const char* const> instance_extensions = {},
                                       PFN_vkGetInstanceProcAddr loader = nullptr);

/// What `create` adds to `GpuOptions`.
struct CreateOptions {
  PFN_vkGetInstanceProcAddr loader = nullptr;      ///< If null, Weft opens the system's loader.
  std::vector<const char*> layers{};               ///< They come below validation.
  std::vector<const char*> instance_extensions{};  ///< It is an error if one is missing.
  std::vector<const char*> device_extensions{};    ///< A device that lacks one is skipped.
  /// Makes the allocator, once there is a device. By default it is VMA if Weft was built with it, or else plain.
  std::function<Result<std::shared_ptr<Allocator>>(const Handles&)> allocator{};
};

/// Like `Gpu::create`, always on Vulkan.
Result<Gpu> create(const GpuOptions& options = {}, const CreateOptions& vulkan = {});

/// The user's device. It stays the user's, and must outlive the `Gpu` and all that is made from it.
struct AdoptOptions {
  Handles handles{};
  /// What the device was made with. Weft reads its features and extensions during `adopt`, and uses no others.
  const VkDeviceCreateInfo* device_info = nullptr;
  /// What the instance was made with. Names and labels need `VK_EXT_debug_utils`, and windows their surface's.
  std::span<const char* const> instance_extensions{};
  std::shared_ptr<Allocator> allocator{};  ///< If null, the same default as for `create`.
  /// Called around each use of a queue, if other threads use it too. Give both or neither.
  std::function<void(VkQueue)> lock_queue{};
  std::function<void(VkQueue)> unlock_queue{};
};

/// Runs Weft on the user's device. `GpuOptions::validate` only listens: turning the layer on is up to the user.
Result<Gpu> adopt(const AdoptOptions& device, const GpuOptions& options = {});

/// A simple allocator that cuts small requests out of shared blocks.
Result<std::shared_ptr<Allocator>> plain_allocator(const Handles& handles);

/// The objects beneath `gpu`; all null if it runs on another executor.
Handles handles(const Gpu& gpu);

// Resources.

/// The format's Vulkan name.
VkFormat to_vulkan(Format format);
/// The Vulkan format's name in Weft, or `Format::undefined` if it has none.
Format from_vulkan(VkFormat format);
/// The layout that an image is in for this access: during a pass that declares it, and as an entry or exit state.
/// For `Access::present`, an image that Weft has made is in `VK_IMAGE_LAYOUT_GENERAL` instead.
VkImageLayout layout_for(Access access, Format format);

/// The user's image as a lasting one; `info` is what it was made with. It starts out holding nothing, unless its first
/// import gives an entry state. `release` is called once the last copy is gone and the GPU has finished with it:
/// the image must live until then.
LastingImage wrap(const Gpu& gpu, Name name, VkImage image, const VkImageCreateInfo& info,
                  std::function<void()> release = {});
/// The same for a buffer.
LastingBuffer wrap(const Gpu& gpu, Name name, VkBuffer buffer, const VkBufferCreateInfo& info,
                   std::function<void()> release = {});

/// These give the handle of a resource; null if it could not be created, or belongs to another executor.
VkImage image(const LastingImage& image);
VkImage image(const Texture& texture);
VkBuffer buffer(const LastingBuffer& buffer);
VkBuffer buffer(const StaticBuffer& buffer);

// In a pass's callback. On another executor, or for a resource that the pass did not declare, the frame fails and
// the result is null. A transient's handles may differ from frame to frame.

/// The command buffer, inside the pass's rendering scope if it has one. After native commands that bind anything,
/// call this again or choose the pipeline again before Weft's own commands.
VkCommandBuffer command_buffer(Commands& commands);
/// The image, in `layout_for` its declared access.
VkImage image(Commands& commands, Image image, std::source_location where = std::source_location::current());
/// A view for shaders, which lives as long as the image. Its type follows from the image's kind and the range's
/// layers. Of depth and stencil, it shows the depth.
VkImageView view(Commands& commands, Image image, Range range = {},
                 std::source_location where = std::source_location::current());
/// The buffer. The resource starts at its offset 0.
VkBuffer buffer(Commands& commands, Buffer buffer, std::source_location where = std::source_location::current());

/// What a native pipeline must be built for, to draw in a pass.
struct RenderingFormats {
  std::array<VkFormat, limits::color_targets> color{};
  std::uint32_t color_count = 0;
  VkFormat depth = VK_FORMAT_UNDEFINED;
  VkFormat stencil = VK_FORMAT_UNDEFINED;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;

  /// For the `pNext` of a graphics pipeline's create info. It points into this object.
  [[nodiscard]] VkPipelineRenderingCreateInfo create_info() const;
};

/// The formats of the callback's rendering scope.
RenderingFormats rendering_formats(Commands& commands);

// Recording into the user's command buffers.

/// One of a recorded frame's submissions. The user may add command buffers and semaphores of their own to it.
struct Submission {
  Queue queue = Queue::graphics;
  std::vector<VkSemaphoreSubmitInfo> waits{};
  std::vector<VkCommandBufferSubmitInfo> command_buffers{};
  std::vector<VkSemaphoreSubmitInfo> signals{};

  /// For `vkQueueSubmit2`. It points into this object.
  [[nodiscard]] VkSubmitInfo2 submit_info() const;
};

/// Finishes `frame` like `Frame::submit`, but into the user's command buffers. `next` gives one for each submission:
/// primary, recording and outside any rendering. A frame without `async` passes has one submission.
///
/// The user ends them and submits all of `submissions`, whose storage is reused, in order and before anything else is
/// submitted through Weft: their signals tell Weft when the frame has run. After an error, the command buffers must
/// be reset instead.
Status record(Frame& frame, const std::function<VkCommandBuffer(Queue)>& next, std::vector<Submission>& submissions,
              std::source_location where = std::source_location::current());

}  // namespace weft::vulkan
