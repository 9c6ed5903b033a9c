#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "rhi/device.hpp"
#include "webgpu/api.hpp"
#include "webgpu/extensions.hpp"

namespace weft::webgpu {

/// No more push constants are used than this, whatever the device has.
inline constexpr std::uint32_t max_push_constant_bytes = 256;

class Device final : public rhi::Device {
 public:
  explicit Device(const GpuOptions& options) : rhi::Device(options) {}
  Device(const Device&) = delete;
  Device(Device&&) = delete;
  Device& operator=(const Device&) = delete;
  Device& operator=(Device&&) = delete;
  ~Device() override;

  Status open(const GpuOptions& options);
  Status adopt(const Handles& given, const GpuOptions& options);

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] const rhi::Traits& traits() const override { return traits_; }
  [[nodiscard]] FormatSupport support(Format format) const override;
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

  /// wgpu-native takes labels only as objects are created, and has no pipeline cache.
  void set_name(const rhi::Object& /*object*/, std::string_view /*name*/) override {}
  void load_pipeline_cache(std::span<const std::byte> /*bytes*/) override {}
  std::vector<std::byte> save_pipeline_cache() override { return {}; }

  [[nodiscard]] Handles handles() const { return {instance_.get(), adapter_.get(), device_.get()}; }
  [[nodiscard]] WGPUDevice handle() const { return device_.get(); }
  [[nodiscard]] WGPUQueue queue() const { return queue_.get(); }
  [[nodiscard]] const WGPULimits& limits() const { return limits_; }
  /// Whether a multisampled target of this format, which holds floats, can be resolved.
  [[nodiscard]] bool resolves(Format format) const;

  /// Runs `calls`, and gives the first error that they raise. `invalid` is the code for what validation refuses.
  template <class Calls>
  Status checked(Calls calls, ErrorCode invalid = ErrorCode::unsupported) const {
    Catcher catcher(invalid);
    calls();
    return catcher.error() ? failed(std::move(*catcher.error())) : Status();
  }

  /// The object that `call` makes, unless it raises an error.
  template <class Call, class Handle = std::invoke_result_t<Call>>
  Result<Owned<Handle>> create(Call call) const {
    Owned<Handle> made;
    WEFT_TRY(checked([&] { made.reset(call()); }));
    return made;
  }

  /// An error if the device is known to be lost.
  Status alive() const;
  /// The same, after asking WebGPU. It comes before calls that abort on a lost device.
  Status confirm_alive() const;

  /// The number of submissions that are known to have finished, after looking for more.
  Result<std::uint64_t> poll();
  /// Waits for the submission of this number, which WebGPU knows by `ticket`.
  Status wait(std::uint64_t number, std::uint64_t ticket);
  /// Maps all of a buffer that the GPU has finished with.
  Result<const std::byte*> map(WGPUBuffer buffer);
  /// Keeps other threads from submitting.
  [[nodiscard]] std::unique_lock<std::mutex> lock_queue() { return std::unique_lock(queue_mutex_); }
  /// The platform's windows that have a swapchain. Hold `lock_queue`.
  [[nodiscard]] std::vector<std::uint64_t>& windows() { return windows_; }

 private:
  enum class Health : std::uint8_t {
    alive,
    exhausted,  ///< wgpu gave it up when memory ran out. The driver's device still answers.
    lost,
  };

  Status request_device();
  void describe(const GpuOptions& options);
  [[nodiscard]] FormatSupport probe(Format format) const;
  [[nodiscard]] bool probe_blending(Format format) const;
  Status failed(Error error) const;
  /// Asks WebGPU for a cheap object, which a lost device refuses.
  void look_for_loss(Health cause) const;
  void lose(Health how) const;
  Status check_guests(const rhi::Submission& submission) const;

  Owned<WGPUInstance> instance_;
  Owned<WGPUAdapter> adapter_;
  Owned<WGPUDevice> device_;
  Owned<WGPUQueue> queue_;
  WGPULimits limits_{};
  extensions::Enabled extensions_;
  DeviceInfo info_;
  rhi::Traits traits_;
  mutable std::array<std::once_flag, format_count> probed_;
  mutable std::array<FormatSupport, format_count> formats_{};
  mutable std::atomic<Health> health_ = Health::alive;

  std::mutex queue_mutex_;
  std::vector<WGPUCommandBuffer> submitting_;
  std::atomic<std::uint64_t> submitted_ = 0;
  /// WebGPU's callbacks point to it, and those of a lost device may outlive this object.
  std::unique_ptr<std::atomic<std::uint64_t>> finished_ = std::make_unique<std::atomic<std::uint64_t>>(0);
  std::vector<std::uint64_t> windows_;
};

inline Device& device_of(const rhi::Object& object) { return static_cast<Device&>(object.owner()); }

}  // namespace weft::webgpu
