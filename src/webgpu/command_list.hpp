#pragma once

#include <array>
#include <optional>
#include <vector>

#include "webgpu/pipelines.hpp"
#include "webgpu/queue.hpp"
#include "webgpu/resources.hpp"

namespace weft::webgpu {

/// Dispatches that follow one another share a compute pass, within which WebGPU places its own barriers.
class CommandList final : public rhi::CommandList {
 public:
  using rhi::CommandList::CommandList;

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

  /// The encoder, with no compute pass open.
  WGPUCommandEncoder encoder();
  /// Null outside a scope.
  [[nodiscard]] WGPURenderPassEncoder render_pass() const { return render_.get(); }
  /// Null unless `end` has succeeded.
  [[nodiscard]] WGPUCommandBuffer finished() const { return finished_.get(); }
  /// Lets go of its commands, which can be submitted only once.
  void forget();

 private:
  struct BoundGroup {
    const Group* group = nullptr;
    std::uint32_t offset_count = 0;
    std::array<std::uint32_t, shader::max_dynamic_slots> offsets{};
  };

  /// Makes sure that the pass has all that is bound. False if the command must be dropped.
  bool ready() { return !deferred_ || settle(); }
  bool ready_indexed();
  bool settle();
  void set_pipeline(const PipelineHandle& pipeline);
  void set_group(std::uint32_t index, WGPUBindGroup group);
  void set_constants();
  void resolve_timestamps();
  /// Keeps the first error for `end`.
  bool note(Status status);

  Owned<WGPUCommandEncoder> encoder_;
  Owned<WGPURenderPassEncoder> render_;
  Owned<WGPUComputePassEncoder> compute_;
  Owned<WGPUCommandBuffer> finished_;
  std::optional<Error> error_;

  const Pipeline* pipeline_ = nullptr;
  std::array<BoundGroup, shader::max_groups> groups_{};
  std::array<std::byte, max_push_constant_bytes> constants_{};
  bool short_indices_ = false;
  /// The pass does not have the pipeline's usual form with all that is bound, so each draw or dispatch sets it all.
  bool deferred_ = false;
  Circumstances circumstances_;

  std::vector<std::pair<const Timestamps*, std::uint32_t>> timestamps_;
  /// For each open label, whether it was begun within a scope.
  std::vector<bool> labels_;
  std::uint32_t scope_labels_ = 0;
  std::uint32_t late_labels_ = 0;  ///< Ended within a scope that they were begun before.
};

}  // namespace weft::webgpu
