#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "rhi/command_list.hpp"

// What an executor implements. It only translates: caches, lifetimes, checks and every decision that another
// executor would also face are the runtime's.

namespace weft::rhi {

enum class Acquired : std::uint8_t {
  image,
  suboptimal,   ///< There is an image, but the swapchain should be made anew afterwards.
  out_of_date,  ///< There is no image; make the swapchain anew.
};

/// A surface's images at one size, format and mode.
class Swapchain : public Object {
 public:
  using Object::Object;

  /// Takes the next image. The one before has been presented. The executor sees to it that no semaphore is used again
  /// too early, however far the GPU is behind.
  virtual Result<Acquired> acquire() = 0;
  /// The image last acquired. Its usage has at least `color`.
  virtual Image& image() = 0;
  /// Shows that image, after the submission that names this swapchain in `presents`.
  virtual Result<Acquired> present() = 0;
};

/// A window's surface. It outlives its swapchains.
class Surface : public Object {
 public:
  using Object::Object;

  /// A swapchain for `desc` that replaces `old`, which is destroyed after its frames; or null if the window has no
  /// area. Either way, nothing more is acquired from `old`.
  virtual Result<std::unique_ptr<Swapchain>> create_swapchain(const WindowDesc& desc, Swapchain* old) = 0;
};

struct TimelinePoint {
  Timeline* timeline = nullptr;
  std::uint64_t value = 0;
};

struct SwapchainWait {
  Swapchain* swapchain = nullptr;
  Stage stages = Stage::none;
};

/// Work for one queue. Timelines are waited for and signalled at all stages.
struct Submission {
  Queue queue = Queue::graphics;
  std::span<CommandList* const> lists{};
  std::array<TimelinePoint, queue_count> waits{};  ///< Those with a timeline.
  TimelinePoint signal{};
  std::span<const SwapchainWait> acquires{};
  std::span<Swapchain* const> presents{};
};

/// Where a transient lies. Without `DeviceModel::placed_memory`, and for lasting resources, `memory` is null.
struct Placement {
  const Memory* memory = nullptr;
  std::uint64_t offset = 0;
};

/// What the runtime needs to know beyond `DeviceInfo`.
struct Traits {
  std::uint32_t binding_alignment = 256;  ///< Of the offsets of uniform and storage buffers.

  bool debug_names = false;
  /// Whether an image can be sampled without leaving `Layout::storage`.
  bool samples_storage_layout = false;
  /// Whether `CommandList::edge` is called at both ends of each batch.
  bool batch_edges = false;
  /// Whether a buffer that a pass writes is in a state for that alone, so that the pass can otherwise only copy from
  /// it.
  bool writes_buffers_alone = false;
  /// The Vulkan version that shaders are compiled for, as 10, 11, 12 or 13.
  std::uint32_t shader_target = 13;
  /// Tells drivers apart, for the name of the pipeline cache's file.
  std::string cache_key{};
};

/// Any thread may call any of its functions.
class Device {
 public:
  explicit Device(const GpuOptions& options) : log_(options.log) {}
  Device(const Device&) = delete;
  Device(Device&&) = delete;
  Device& operator=(const Device&) = delete;
  Device& operator=(Device&&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  [[nodiscard]] virtual const Traits& traits() const = 0;
  [[nodiscard]] virtual FormatSupport support(Format format) const = 0;
  /// The device as the planner sees it. Each graph takes its own and the runtime caches its answers.
  [[nodiscard]] virtual std::unique_ptr<DeviceModel> model() = 0;

  virtual Result<std::unique_ptr<Memory>> create_memory(const Heap& heap) = 0;
  virtual Result<std::unique_ptr<Image>> create_image(const ImageDesc& desc, Placement placement) = 0;
  virtual Result<std::unique_ptr<Buffer>> create_buffer(const BufferDesc& desc, Placement placement) = 0;
  virtual Result<std::unique_ptr<Sampler>> create_sampler(const weft::Sampler& desc) = 0;
  /// `source` outlives the program, and the program outlives its pipelines.
  virtual Result<std::unique_ptr<Program>> create_program(const shader::Program& source) = 0;
  virtual Result<std::unique_ptr<Pipeline>> create_kernel(const Program& program) = 0;
  /// Of `desc`, only the fixed state and the streams' strides and rates count. Targets that the fragment shader does
  /// not write keep their contents. With `variant.depth_read_only`, neither depth nor stencil is written.
  virtual Result<std::unique_ptr<Pipeline>> create_pipeline(const Program& program, const PipelineDesc& desc,
                                                            std::span<const VertexInput> inputs,
                                                            const Variant& variant) = 0;
  /// `descriptors` has one entry for each element of each slot of the group, in order. The group may outlive `program`.
  virtual Result<std::unique_ptr<Group>> create_group(const Program& program, std::uint32_t index,
                                                      std::span<const Descriptor> descriptors) = 0;
  virtual Result<std::unique_ptr<Table>> create_table() = 0;
  virtual Result<std::unique_ptr<Timeline>> create_timeline() = 0;
  virtual Result<std::unique_ptr<Timestamps>> create_timestamps(std::uint32_t count) = 0;
  virtual Result<std::unique_ptr<CommandList>> create_list(Queue queue) = 0;
  virtual Result<std::unique_ptr<Surface>> create_surface(const weft::Surface& window) = 0;
  virtual std::unique_ptr<LoweredPlan> create_lowered_plan() = 0;

  /// The runtime never calls this or `Swapchain::present` on two threads at once.
  virtual Status submit(const Submission& submission) = 0;
  /// Waits for all queues, presentation included. Only shutdown, closing a window and recovery need it.
  virtual Status wait_idle() = 0;

  /// Names an image, a buffer or a pipeline for tools. Only called with `Traits::debug_names`.
  virtual void set_name(const Object& object, std::string_view name) = 0;
  /// The driver's pipeline cache. `load` comes before any pipeline, with bytes that `save` once gave for this key.
  virtual void load_pipeline_cache(std::span<const std::byte> bytes) = 0;
  virtual std::vector<std::byte> save_pipeline_cache() = 0;

  /// Passes a message on to the user.
  void log(Severity severity, std::string_view message) const;
  /// Passes on and counts an error or a warning of the API's validation.
  void log_validation(Severity severity, std::string_view message);
  /// Executors report each allocation of device memory, and with a negative number each release.
  void count_memory(std::int64_t bytes) { memory_bytes_ += bytes; }
  /// `objects`, `memory_bytes` and `validation_messages`.
  [[nodiscard]] GpuStats stats() const;
  /// A number that is never 0 and never given twice.
  std::uint64_t next_id() { return ++last_id_; }

 private:
  friend class Object;
  std::function<void(Severity, std::string_view)> log_;
  std::atomic<std::uint64_t> last_id_ = 0;
  std::atomic<std::uint64_t> objects_ = 0;
  std::atomic<std::int64_t> memory_bytes_ = 0;
  std::atomic<std::uint64_t> validation_messages_ = 0;
};

}  // namespace weft::rhi
