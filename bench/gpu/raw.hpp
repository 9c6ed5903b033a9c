#pragma once

#include <functional>
#include <vector>

#include "bench.hpp"
#include "shaders.hpp"
#include "weft/vulkan.hpp"

// The setup that the hand-written baselines share. What they do in each frame, they write themselves.

namespace weft::bench {

// clang-format off
#define WEFT_BENCH_FUNCTIONS(X) \
  X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory) \
  X(BindImageMemory) X(CmdBeginRendering) X(CmdBindDescriptorSets) X(CmdBindIndexBuffer) X(CmdBindPipeline) \
  X(CmdBindVertexBuffers) X(CmdClearColorImage) X(CmdCopyBuffer) X(CmdCopyBufferToImage) X(CmdCopyImageToBuffer) \
  X(CmdDispatch) X(CmdDraw) X(CmdDrawIndexed) X(CmdEndRendering) X(CmdPipelineBarrier2) X(CmdPushConstants) \
  X(CmdResetQueryPool) X(CmdWriteTimestamp2) X(CreateBuffer) X(CreateCommandPool) X(CreateComputePipelines) \
  X(CreateDescriptorPool) X(CreateDescriptorSetLayout) X(CreateGraphicsPipelines) X(CreateImage) X(CreateImageView) \
  X(CreatePipelineCache) X(CreatePipelineLayout) X(CreateQueryPool) X(CreateSampler) X(CreateSemaphore) \
  X(CreateShaderModule) X(DestroyBuffer) X(DestroyCommandPool) X(DestroyDescriptorPool) X(DestroyDescriptorSetLayout) \
  X(DestroyImage) X(DestroyImageView) X(DestroyPipeline) X(DestroyPipelineCache) X(DestroyPipelineLayout) \
  X(DestroyQueryPool) X(DestroySampler) X(DestroySemaphore) X(DestroyShaderModule) X(EndCommandBuffer) X(FreeMemory) \
  X(GetBufferMemoryRequirements) X(GetImageMemoryRequirements) X(GetQueryPoolResults) X(MapMemory) X(QueueSubmit) \
  X(ResetCommandPool) X(UpdateDescriptorSets) X(WaitSemaphores)
// clang-format on

/// A device's own entry points, which skip the loader.
struct Functions {
#define WEFT_BENCH_MEMBER(name) PFN_vk##name name = nullptr;
  WEFT_BENCH_FUNCTIONS(WEFT_BENCH_MEMBER)
#undef WEFT_BENCH_MEMBER
};

void check(VkResult result);

/// Things to destroy, last first.
class Cleanup {
 public:
  Cleanup() = default;
  Cleanup(const Cleanup&) = delete;
  Cleanup(Cleanup&&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;
  Cleanup& operator=(Cleanup&&) = delete;
  ~Cleanup() { keep_first(0); }

  void add(std::function<void()> step) { steps_.push_back(std::move(step)); }
  [[nodiscard]] std::size_t size() const { return steps_.size(); }
  void keep_first(std::size_t count) {
    for (; steps_.size() > count; steps_.pop_back()) {
      steps_.back()();
    }
  }

 private:
  std::vector<std::function<void()>> steps_;
};

struct RawBuffer {
  VkBuffer buffer = VK_NULL_HANDLE;
  std::byte* mapped = nullptr;
};

struct RawImage {
  VkImage image = VK_NULL_HANDLE;
  VkImageView view = VK_NULL_HANDLE;
};

struct RawProgram {
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipeline pipeline = VK_NULL_HANDLE;
};

/// `uniforms` is on the device and mapped, where the device has such memory.
enum class Memory : std::uint8_t { device, upload, uniforms, readback };

/// The stages and the accesses on one side of a barrier.
struct Scope {
  VkPipelineStageFlags2 stages = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
  VkAccessFlags2 accesses = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT;
};

/// One queue of a device, and the owner of all that is made through it. It runs one frame at a time.
class Raw {
 public:
  static constexpr std::uint32_t most_lanes = 4;
  static constexpr VkFormat format = VK_FORMAT_R16G16B16A16_SFLOAT;

  Raw(const vulkan::Handles& handles, vulkan::DeviceQueue queue);
  explicit Raw(const vulkan::Handles& handles) : Raw(handles, handles.graphics) {}

  RawBuffer buffer(VkDeviceSize bytes, VkBufferUsageFlags usage, Memory memory);
  /// Images of `format`, all in one allocation.
  std::vector<RawImage> images(std::uint32_t count, Extent size, VkImageUsageFlags usage);

  /// Layouts without a pipeline. `bindings` have their types and counts.
  RawProgram program(const std::vector<std::pair<VkDescriptorType, std::uint32_t>>& bindings, VkShaderStageFlags stages,
                     VkPushConstantRange constants = {});
  VkPipelineCache pipeline_cache();
  /// `salt` is the shader's first specialisation constant.
  void build_kernel(RawProgram& program, Code code, float salt = 0, VkPipelineCache cache = VK_NULL_HANDLE);
  /// `positions` gives it a stream of two floats for each vertex.
  void build_pipeline(RawProgram& program, Code vertex, Code fragment, Extent size, bool positions = false);

  /// Room for the sets that follow.
  void descriptor_pool(std::uint32_t sets);
  /// `views` are of images in the general layout, and fill the image bindings in their order.
  VkDescriptorSet set(const RawProgram& program, const std::vector<VkImageView>& views,
                      VkDescriptorBufferInfo uniforms = {});

  /// Starts a lane's command buffer. Each lane has its own pool, so threads can record side by side.
  VkCommandBuffer begin(std::uint32_t lane = 0,
                        VkCommandBufferUsageFlags flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
  /// The frame's last command buffer notes the time as it ends.
  void end(VkCommandBuffer commands, bool is_last = true);
  void submit(std::uint32_t lanes = 1);
  /// Gives the GPU's clock at the frame's start and at its end, in microseconds.
  std::pair<double, double> wait();
  /// Times `record`, which fills so many lanes, then submits them and waits.
  Times run_lanes(std::uint32_t lanes, const std::function<void()>& record);
  /// The same for one command buffer.
  Times run(const std::function<void(VkCommandBuffer)>& record);

  /// One barrier on all memory.
  void barrier(VkCommandBuffer commands, Scope before, Scope after) const;
  /// Discards the images' contents, and gives them a layout.
  void prepare(VkCommandBuffer commands, std::span<const RawImage> images, VkImageLayout layout) const;
  void begin_rendering(VkCommandBuffer commands, RawImage target, Extent size, VkAttachmentLoadOp load,
                       VkRenderingFlags flags = 0) const;

  Functions vk;
  Cleanup cleanup;

 private:
  template <class Info, class Handle>
  Handle create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                const std::type_identity_t<Info>& info);
  VkDeviceMemory allocate(VkMemoryRequirements needs, Memory memory);
  VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits kind, Code code);

  VkDevice device_;
  VkQueue queue_;
  VkPhysicalDeviceMemoryProperties memory_{};
  double tick_micros_ = 0;
  /// Those of this frame, then those of the other frame in flight: no renderer records to what it has just submitted.
  std::array<VkCommandPool, 2 * most_lanes> pools_{};
  std::array<VkCommandBuffer, 2 * most_lanes> commands_{};
  /// It is what Weft waits on too. How a driver sleeps in a wait decides how cold the core is in the next frame.
  VkSemaphore timeline_ = VK_NULL_HANDLE;
  std::uint64_t submitted_ = 0;
  VkQueryPool timestamps_ = VK_NULL_HANDLE;
  VkSampler sampler_ = VK_NULL_HANDLE;
  VkDescriptorPool descriptor_pool_ = VK_NULL_HANDLE;
};

/// An entry point of an instance.
#define WEFT_BENCH_LOAD(handles, name) reinterpret_cast<PFN_##name>((handles).loader((handles).instance, #name))

}  // namespace weft::bench
