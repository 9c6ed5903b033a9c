#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/numbers.hpp"
#include "d3d12/check/checker.hpp"
#include "d3d12/descriptor_heap.hpp"
#include "d3d12/hlsl.hpp"
#include "d3d12/platform.hpp"
#include "d3d12/quirks.hpp"
#include "weft/d3d12.hpp"

namespace weft::d3d12 {

class CommandList;
class IndirectCalls;

/// In the order of `Queue`.
inline constexpr std::array list_types{D3D12_COMMAND_LIST_TYPE_DIRECT, D3D12_COMMAND_LIST_TYPE_COMPUTE,
                                       D3D12_COMMAND_LIST_TYPE_COPY};

struct Heaps {
  // Shaders see these two.
  DescriptorHeap views;
  DescriptorHeap samplers;

  DescriptorHeap color_targets;
  DescriptorHeap depth_targets;
  DescriptorHeap cleared_views;  ///< A clear of a UAV needs its descriptor here too.
};

class Device final : public rhi::Device {
 public:
  explicit Device(const GpuOptions& options);
  Device(const Device&) = delete;
  Device(Device&&) = delete;
  Device& operator=(const Device&) = delete;
  Device& operator=(Device&&) = delete;
  ~Device() override;

  /// Makes a device and queues of its own, unless `adopted` has a device.
  Status open(const GpuOptions& options, const Handles& adopted = {});

  [[nodiscard]] ID3D12Device& native() const { return *native_; }
  [[nodiscard]] Platform& platform() const { return *platform_; }
  /// Null if the device has none of that kind.
  [[nodiscard]] ID3D12CommandQueue* queue(Queue queue) const { return queues_[index_of(queue)].handle.get(); }
  [[nodiscard]] Heaps& heaps() { return heaps_; }
  [[nodiscard]] IndirectCalls& indirect() const { return *indirect_; }
  [[nodiscard]] std::uint32_t heap_tier() const { return heap_tier_; }
  [[nodiscard]] bool loads_from_storage(Format format) const;
  [[nodiscard]] bool has_timestamps(Queue queue) const { return queue != Queue::transfer || times_copies_; }

  [[nodiscard]] Quirks& quirks() { return quirks_; }
  /// Call it ahead of each submission to a queue.
  Status prepare(Queue to) { return quirks_.prepare(*native_, *queue(Queue::graphics), *queue(to)); }

  /// What follows the submitted lists in place of a debug layer. Null without `GpuOptions::validate`.
  [[nodiscard]] check::Checker* checker() const { return checker_.get(); }
  /// Passes on what it and the platform have found.
  void pass_messages();
  /// The user submits some lists, which the checker never sees, so it can no longer follow.
  void stop_checking() { checking_ = false; }

  /// A table of these samplers. Equal ones are shared, since the heap is small.
  Result<std::shared_ptr<const DescriptorHeap::Run>> sampler_table(std::span<const weft::Sampler> samplers);

  /// A wrapper for one of the user's lists, whose scratch memory the GPU has finished with.
  std::unique_ptr<CommandList> take_wrapper(Queue queue);
  /// Keeps a wrapper until a fence has reached a value.
  void keep_wrapper(std::unique_ptr<CommandList> list, FenceValue until);

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] const rhi::Traits& traits() const override { return traits_; }
  [[nodiscard]] FormatSupport support(Format format) const override {
    return index_of(format) < format_count ? support_[index_of(format)] : FormatSupport{};
  }
  [[nodiscard]] std::unique_ptr<DeviceModel> model() override;

  Result<std::unique_ptr<rhi::Memory>> create_memory(const Heap& heap) override;
  Result<std::unique_ptr<rhi::Image>> create_image(const rhi::ImageDesc& desc, rhi::Placement placement) override;
  Result<std::unique_ptr<rhi::Buffer>> create_buffer(const rhi::BufferDesc& desc, rhi::Placement placement) override;
  Result<std::unique_ptr<rhi::Sampler>> create_sampler(const weft::Sampler& desc) override;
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
  Result<std::unique_ptr<rhi::Surface>> create_surface(const weft::Surface& window) override;
  std::unique_ptr<rhi::LoweredPlan> create_lowered_plan() override;

  Status submit(const rhi::Submission& submission) override;
  Status wait_idle() override;

  void set_name(const rhi::Object& object, std::string_view name) override;
  /// Drivers keep a cache of their own, and bytecode is on disk already.
  void load_pipeline_cache(std::span<const std::byte> /*bytes*/) override {}
  std::vector<std::byte> save_pipeline_cache() override { return {}; }

 private:
  struct OwnQueue {
    Com<ID3D12CommandQueue> handle;
    Com<ID3D12Fence> progress;
    std::uint64_t signalled = 0;
  };
  struct KeptWrapper {
    std::unique_ptr<CommandList> list;
    Com<ID3D12Fence> fence;
    std::uint64_t value = 0;
  };

  Status open_queues(const Handles& adopted);
  Status create_heaps();
  void describe(const GpuOptions& options);
  void follow(const rhi::Submission& submission);

  std::unique_ptr<Platform> platform_;
  ID3D12Device* native_ = nullptr;
  std::unique_ptr<check::Checker> checker_;
  std::atomic<bool> checking_ = true;
  std::optional<Translator> translator_;
  DeviceInfo info_;
  rhi::Traits traits_;
  std::array<FormatSupport, format_count> support_{};
  std::uint32_t heap_tier_ = 1;
  bool times_copies_ = false;

  std::mutex queue_mutex_;
  std::array<OwnQueue, queue_count> queues_;
  std::vector<ID3D12CommandList*> submitted_;

  Quirks quirks_;
  Heaps heaps_;
  std::unique_ptr<IndirectCalls> indirect_;
  std::mutex mutex_;  ///< Guards the next two.
  std::map<std::vector<std::uint64_t>, std::weak_ptr<const DescriptorHeap::Run>> sampler_tables_;
  std::vector<KeptWrapper> wrappers_;
};

inline Device& device_of(const rhi::Object& object) { return static_cast<Device&>(object.owner()); }

/// Asks about a feature. Fields stay as they are if the runtime does not know it.
template <class Data>
bool ask(ID3D12Device& device, D3D12_FEATURE feature, Data& data) {
  return SUCCEEDED(device.CheckFeatureSupport(feature, &data, sizeof(data)));
}

}  // namespace weft::d3d12
