#pragma once

#include <array>
#include <optional>
#include <vector>

#include "webgpu/pipelines.hpp"
#include "webgpu/queue.hpp"
#include "webgpu/render_pass.hpp"
#include "webgpu/resources.hpp"

namespace weft::webgpu {

/// Dispatches that follow one another share a compute pass, within which WebGPU places its own barriers.
class CommandList final : public rhi::CommandList {
 public:
  explicit CommandList(Device& device) : rhi::CommandList(device), render_(device) {}

  Status begin(bool kept) override;
  Status end() override;

  void barriers(const rhi::LoweredPlan& /*lowered*/, std::uint32_t /*step*/) override {}
  void barriers(const Structure& /*frame*/, std::span<const Barrier> /*barriers*/,
                std::span<rhi::Resource* const> /*resources*/) override {}

  void begin_scope(const rhi::LoweredPlan& lowered, std::uint32_t scope, const rhi::ClearValue* clears,
                   rhi::Continuation continuation) override;
  void end_scope() override;
  void viewport(Rect area, float min_depth, float max_depth) override;
  void scissor(Rect area) override;
  void stencil_reference(std::uint32_t value) override;

  void bind_pipeline(const rhi::Pipeline& pipeline) override;
  void bind_group(std::uint32_t index, const rhi::Group& group, std::span<const std::uint32_t> offsets) override;
  void push_constants(const void* bytes) override;
  void bind_vertices(std::uint32_t stream, rhi::BufferSpot vertices) override;
  void bind_indices(rhi::BufferSpot indices, IndexType type) override;

  void draw(const IndirectDraw& arguments) override;
  void draw_indexed(const IndirectIndexedDraw& arguments) override;
  void draw_mesh(Extent groups) override;
  void draw_indirect(rhi::DrawKind kind, rhi::BufferSpot records, std::uint32_t draws, rhi::BufferSpot count) override;
  void dispatch(Extent groups) override;
  void dispatch_indirect(rhi::BufferSpot groups) override;

  void copy_buffer(rhi::BufferSpot from, rhi::BufferSpot to, std::uint64_t bytes) override;
  void copy_image(const rhi::ImageRegion& from, const rhi::ImageRegion& to) override;
  void copy_to_image(rhi::BufferSpot from, std::uint32_t row_bytes, const rhi::ImageRegion& to) override;
  void copy_to_buffer(const rhi::ImageRegion& from, rhi::BufferSpot to, std::uint32_t row_bytes) override;
  void clear_buffer(const rhi::Buffer& buffer, std::uint32_t value) override;
  void clear_image(const rhi::Image& image, Range range, const rhi::ClearValue& value) override;

  void timestamp(const rhi::Timestamps& timestamps, std::uint32_t index) override;
  void begin_label(std::string_view name) override;
  void end_label() override;

  /// The encoder, with no compute pass open. It is made for the first command, since many lists have only barriers.
  WGPUCommandEncoder encoder();
  /// Null outside a scope.
  WGPURenderPassEncoder render_pass() { return render_.direct(); }
  /// Every resource that a command names goes through this.
  void use(const Tracked& resource) {
    if (resource.is_guest()) [[unlikely]] {
      add_guest(resource);
    }
  }

  [[nodiscard]] bool ended() const { return state_ == State::ended; }
  /// Once it has ended: its commands, or null if it has none; and the guests that they use, each once.
  [[nodiscard]] WGPUCommandBuffer commands() const { return finished_.get(); }
  [[nodiscard]] std::span<const Tracked* const> guests() const { return guests_; }
  /// Lets go of its commands, which can be submitted only once.
  void submitted();

 private:
  enum class State : std::uint8_t { recording, ended, submitted };

  struct BoundGroup {
    const Group* group = nullptr;
    std::uint32_t offset_count = 0;
    std::array<std::uint32_t, shader::max_dynamic_slots> offsets{};
  };

  /// Makes sure that the pass has all that is bound. False if the command must be dropped.
  bool ready() { return !deferred_ || settle(); }
  bool ready_to_dispatch() { return (!unchecked_ || check_dispatch_scope()) && ready(); }
  bool check_dispatch_scope();
  bool add_to_scope(const Group& group);
  template <class Command>
  void record_with_guest(const Buffer& guest, Command command);
  template <class Command>
  void record_draw(const Command& command);
  template <class Command>
  void settle_and_record(Command command);
  bool settle();
  void set_pipeline(const PipelineHandle& pipeline);
  void bind_unusual_group(std::uint32_t index);
  void set_group(std::uint32_t index, const Group& group, WGPUBindGroup handle, std::span<const std::uint32_t> offsets);
  void set_constants(const void* bytes);
  WGPUBuffer handle_of(const rhi::Buffer& buffer) {
    use(native(buffer));
    return native(buffer).handle();
  }
  void add_guest(const Tracked& guest);
  /// Keeps the first error for `end`.
  bool note(Status status);
  /// The same for a command that WebGPU cannot do. A message `about` a resource follows its name.
  bool allowed(const Status& status, const rhi::Resource* about = nullptr);

  Owned<WGPUCommandEncoder> encoder_;
  RenderPass render_;
  Owned<WGPUComputePassEncoder> compute_;
  Owned<WGPUCommandBuffer> finished_;
  State state_ = State::recording;
  std::optional<Error> error_;
  std::vector<const Tracked*> guests_;

  const Pipeline* pipeline_ = nullptr;
  std::array<BoundGroup, shader::max_groups> groups_{};
  const void* constants_ = nullptr;
  bool short_indices_ = false;
  /// The pass does not have the pipeline's usual form with all that is bound, so each draw or dispatch sets it all.
  bool deferred_ = false;
  Circumstances circumstances_;
  UsageScope scope_;
  bool unchecked_ = false;  ///< The groups of the next dispatch may clash.

  const Timestamps* timestamps_ = nullptr;
  std::vector<Slice> written_times_;
  /// For each open label, whether it was begun within a scope.
  std::vector<bool> labels_;
  std::uint32_t scope_labels_ = 0;
  std::uint32_t late_labels_ = 0;  ///< Ended within a scope that they were begun before.
};

}  // namespace weft::webgpu
