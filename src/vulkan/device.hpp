#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/numbers.hpp"
#include "rhi/device.hpp"
#include "vulkan/api.hpp"
#include "vulkan/instance.hpp"
#include "weft/vulkan.hpp"

namespace weft::vulkan {

class SetLayout;
struct Candidate;

/// The family of each `Queue`. One that the device lacks has the graphics family.
using Families = std::array<std::uint32_t, queue_count>;

/// What is known of the physical device, and what is turned on.
struct Facts {
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceVulkan11Properties vulkan11{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties vulkan12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan13Properties vulkan13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  VkPhysicalDeviceMeshShaderPropertiesEXT mesh{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_PROPERTIES_EXT};
  VkPhysicalDeviceMemoryProperties memory{};
  std::array<VkFormatFeatureFlags2, format_count> format_features{};
  DeviceFeatures enabled{};  ///< Without its extensions.
  /// The user has had no way to turn on what Weft knows nothing of.
  bool only_known_features = false;
  bool validating = false;
  /// Only the portability subset can lack these three, or ask for a multiple in the size of a vertex.
  bool multisampled_arrays = true;
  bool comparison_samplers = true;
  bool interpolation_functions = true;
  std::uint32_t stride_alignment = 0;
  bool swapchains = false;
  bool present_fences = false;
  /// Once lavapipe has bound a pipeline without colour targets, it blends all targets like the first for the rest of
  /// the command buffer. There such pipelines get one unused target.
  bool pads_depth_pipelines = false;

  Families families{};
  std::vector<std::uint32_t> distinct_families{};
  /// How many bits each queue's timestamps have; 0 if it writes none.
  std::array<std::uint32_t, queue_count> timestamp_bits{};
};

class Device final : public rhi::Device {
 public:
  static Result<std::unique_ptr<Device>> create(const GpuOptions& options, const CreateOptions& vulkan);
  static Result<std::unique_ptr<Device>> adopt(const GpuOptions& options, const AdoptOptions& adopted);
  /// The executor on the driver that does nothing.
  static Result<std::unique_ptr<Device>> create_null(const GpuOptions& options);

  explicit Device(const GpuOptions& options);
  Device(const Device&) = delete;
  Device(Device&&) = delete;
  Device& operator=(const Device&) = delete;
  Device& operator=(Device&&) = delete;
  ~Device() override;

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] const rhi::Traits& traits() const override { return traits_; }
  [[nodiscard]] FormatSupport support(Format format) const override;
  [[nodiscard]] std::unique_ptr<DeviceModel> model() override;

  Result<std::unique_ptr<rhi::Memory>> create_memory(const Heap& heap) override;
  Result<std::unique_ptr<rhi::Image>> create_image(const rhi::ImageDesc& desc, rhi::Placement placement) override;
  Result<std::unique_ptr<rhi::Buffer>> create_buffer(const rhi::BufferDesc& desc, rhi::Placement placement) override;
  Result<std::unique_ptr<rhi::Sampler>> create_sampler(const Sampler& desc) override;
  Result<std::unique_ptr<rhi::Program>> create_program(const shader::Program& source) override;
  Result<std::unique_ptr<rhi::Pipeline>> create_kernel(const rhi::Program& program) override;
  Result<std::unique_ptr<rhi::Pipeline>> create_pipeline(const rhi::Program& program, const PipelineDesc& desc,
                                                         std::span<const rhi::VertexInput> inputs,
                                                         const Variant& variant) override;
  Result<std::unique_ptr<rhi::Group>> create_group(const rhi::Program& program, std::uint32_t index,
                                                   std::span<const rhi::Descriptor> descriptors) override;
  Result<std::unique_ptr<rhi::Table>> create_table() override;
  Result<std::unique_ptr<rhi::Timeline>> create_timeline() override;
  Result<std::unique_ptr<rhi::Timestamps>> create_timestamps(std::uint32_t count) override;
  Result<std::unique_ptr<rhi::CommandList>> create_list(Queue queue) override;
  Result<std::unique_ptr<rhi::Surface>> create_surface(const Surface& window) override;
  std::unique_ptr<rhi::LoweredPlan> create_lowered_plan() override;

  Status submit(const rhi::Submission& submission) override;
  Status wait_idle() override;

  void set_name(const rhi::Object& object, std::string_view name) override;
  void load_pipeline_cache(std::span<const std::byte> bytes) override;
  std::vector<std::byte> save_pipeline_cache() override;

  [[nodiscard]] const Functions& vk() const { return vk_; }
  [[nodiscard]] const Instance& instance() const { return instance_; }
  [[nodiscard]] const Handles& handles() const { return handles_; }
  [[nodiscard]] const Facts& facts() const { return facts_; }
  [[nodiscard]] const VkPhysicalDeviceLimits& limits() const { return facts_.properties.limits; }
  [[nodiscard]] Allocator& allocator() const { return *allocator_; }

  /// The one layout for groups of these slots. It lives as long as the device.
  Result<SetLayout*> set_layout(std::span<const shader::Slot> slots);

  /// Gives what `use(VkQueue)` gives, while no other thread uses that queue.
  template <class Use>
  auto with_queue(Queue queue, Use use) {
    const std::lock_guard lock(queue_mutex_);
    VkQueue handle = queues_[index_of(queue)];
    if (lock_queue_) {
      lock_queue_(handle);
    }
    auto result = use(handle);
    if (unlock_queue_) {
      unlock_queue_(handle);
    }
    return result;
  }

 private:
  using OwnedDevice = std::unique_ptr<VkDevice_T, std::function<void(VkDevice)>>;

  Status open(const GpuOptions& options, const CreateOptions& vulkan);
  Status open(const GpuOptions& options, const AdoptOptions& adopted);
  Status create_device(Candidate& candidate, const GpuOptions& options);
  /// Learns the device in `handles_`, which was made with `created`.
  Status describe(const VkDeviceCreateInfo& created, const GpuOptions& options);
  Status describe_queues();
  void describe_abilities();
  Status describe_formats();
  Result<bool> tool_attached() const;

  Functions vk_;
  Instance instance_{vk_, *this};
  OwnedDevice owned_device_;
  Handles handles_;
  Facts facts_;
  DeviceInfo info_;
  rhi::Traits traits_;
  std::array<FormatSupport, format_count> formats_{};
  std::shared_ptr<Allocator> allocator_;
  Owned<VkPipelineCache, &Functions::vkDestroyPipelineCache> pipeline_cache_;

  /// The runtime keeps each sampler as long as the device.
  std::atomic<std::uint32_t> samplers_ = 0;

  std::mutex layouts_mutex_;
  std::map<std::vector<std::uint32_t>, std::unique_ptr<SetLayout>> layouts_;

  std::mutex queue_mutex_;
  std::array<VkQueue, queue_count> queues_{};
  std::function<void(VkQueue)> lock_queue_;
  std::function<void(VkQueue)> unlock_queue_;
  Submission scratch_;
};

/// An object that has a name in tools.
class Nameable {
 public:
  Nameable() = default;
  Nameable(const Nameable&) = delete;
  Nameable(Nameable&&) = delete;
  Nameable& operator=(const Nameable&) = delete;
  Nameable& operator=(Nameable&&) = delete;
  virtual ~Nameable() = default;

  [[nodiscard]] virtual std::pair<VkObjectType, std::uint64_t> native_object() const = 0;
};

/// A handle as a number. It is a pointer or a number already, depending on the platform.
template <class Handle>
std::uint64_t handle_bits(Handle handle) {
  return std::bit_cast<std::uint64_t>(handle);
}

/// The device of an object that this executor made.
inline Device& device_of(const rhi::Object& object) { return static_cast<Device&>(object.owner()); }

}  // namespace weft::vulkan
