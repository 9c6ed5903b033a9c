#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "d3d12/lowering.hpp"
#include "d3d12/pipelines.hpp"
#include "runtime/ring.hpp"

namespace weft::d3d12 {

class QueryHeaps;

/// Its members are in command_list.cpp, transitions.cpp, copies.cpp, clears.cpp and indirect.cpp.
class CommandList final : public rhi::CommandList {
 public:
  CommandList(Device& device, Queue queue)
      : rhi::CommandList(device),
        device_(&device),
        queue_(queue),
        traced_(device.checker() != nullptr),
        uploads_(device) {}

  /// Makes a list of its own.
  Status create();
  /// Or starts to record into the user's, which `end` leaves open.
  void wrap(ID3D12GraphicsCommandList& list);

  [[nodiscard]] Queue queue() const { return queue_; }
  [[nodiscard]] ID3D12GraphicsCommandList* handle() const { return list_; }
  /// The handle, for commands of the user's that may bind anything.
  ID3D12GraphicsCommandList* lend();
  [[nodiscard]] bool binds_views() const { return binds_views_; }
  /// Says that it is submitted. A plan leaves its imports in the states that they were brought into for it.
  void commit() const {
    for (const auto& [image, state] : bridged_) {
      image->empty_state = state;
    }
  }
  /// What it does to resources. Empty unless the device has a checker.
  [[nodiscard]] const check::Commands& trace() const { return trace_; }

  Status begin(bool kept) override;
  Status end() override;
  void barriers(const rhi::LoweredPlan& lowered, std::uint32_t step) override;
  void barriers(const Structure& frame, std::span<const Barrier> barriers,
                std::span<rhi::Resource* const> resources) override;
  void edge(const rhi::LoweredPlan& lowered, rhi::Edge edge, std::uint32_t index) override;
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
  void next_source_is_written() override { source_is_written_ = true; }
  void copy_buffer(rhi::BufferSpot from, rhi::BufferSpot to, std::uint64_t bytes) override;
  void copy_image(const rhi::ImageRegion& from, const rhi::ImageRegion& to) override;
  void copy_to_image(rhi::BufferSpot from, std::uint32_t row_bytes, const rhi::ImageRegion& to) override;
  void copy_to_buffer(const rhi::ImageRegion& from, rhi::BufferSpot to, std::uint32_t row_bytes) override;
  void clear_buffer(const rhi::Buffer& buffer, std::uint32_t value) override;
  void clear_image(const rhi::Image& image, Range range, const rhi::ClearValue& value) override;
  void timestamp(const rhi::Timestamps& timestamps, std::uint32_t index) override;
  void begin_label(std::string_view name) override;
  void end_label() override;

 private:
  using Values = std::array<std::uint32_t, 3>;

  /// What is bound, so that it is not bound again.
  struct Bound {
    bool heaps = false;
    bool compute = false;                              ///< The last pipeline was a kernel.
    std::array<ID3D12RootSignature*, 2> signatures{};  ///< For graphics and for compute.
    D3D12_PRIMITIVE_TOPOLOGY topology = D3D_PRIMITIVE_TOPOLOGY_UNDEFINED;
    /// What the current pipeline's system values are, if they were given as numbers.
    std::optional<Values> system{};
  };

  void restart();
  void keep_error(Status status);
  void bind_heaps();
  void bind_signature(ID3D12RootSignature* signature, bool compute);
  void bind_system(D3D12_GPU_VIRTUAL_ADDRESS address);
  void bind_system(const Values& values);
  /// Binds them if the pipeline reads them.
  void give_system(const Values& values);
  [[nodiscard]] ID3D12PipelineState* pipeline_state() const {
    return short_strips_ && pipeline_->short_strips ? pipeline_->short_strips.get() : pipeline_->state.get();
  }
  void resolve(const LoweredTarget& target);
  void poison(const Lowering& lowering, std::uint32_t step, bool start);

  void issue(const Lowering& lowering, std::uint32_t call);
  /// Changes that no lowering holds.
  void issue(const Call& call, std::span<const Backing* const> objects);
  void transition(const Backing& whole, States before, States after);
  void transition(const NativeImage& image, Range range, States before, States after);

  /// Device memory of at least this size, in `state`. All callers get the same bytes.
  Result<const NativeBuffer*> scratch(std::uint64_t bytes, States state);
  void move_scratch(States state);

  Status copy_written(rhi::BufferSpot from, rhi::BufferSpot to, std::uint64_t bytes);
  void copy_bytes(rhi::BufferSpot from, rhi::BufferSpot to, std::uint64_t bytes);
  void copy_rows(rhi::BufferSpot rows, std::uint32_t row_bytes, const rhi::ImageRegion& texels, bool to_image);
  Status copy_depth(rhi::BufferSpot rows, std::uint32_t row_bytes, const rhi::ImageRegion& texels, bool to_image);

  void clear_target(const NativeView& view, const rhi::ClearValue& value);
  Status clear_storage(const NativeImage& image, Range level, const rhi::ClearValue& value);
  Status clear_storage(const NativeBuffer& buffer, std::uint32_t value);
  Status fill_by_copying(const NativeImage& image, Range level, const rhi::ClearValue& value);
  Status fill_by_copying(const NativeBuffer& buffer, std::uint32_t value);
  /// A descriptor that shaders see. A clear needs it in `clear_view_copy_` too, which it reads at once.
  Result<const DescriptorHeap::Run*> next_clear_view();
  Result<rhi::BufferSpot> repeated(std::span<const std::byte> pattern, std::uint64_t bytes);

  Status draw_with_bases(bool indexed, rhi::BufferSpot records, std::uint32_t draws, rhi::BufferSpot count);

  void note(check::Op op, const Backing& object, States state, Range range = {}) {
    if (traced_) [[unlikely]] {
      trace_.push_back(
          {.op = op, .resource = object.check_id(), .state = static_cast<check::States>(state), .range = range});
    }
  }
  void note(const Call& call, std::span<const Backing* const> objects);
  void note_targets(const Lowering& lowering, const LoweredScope& scope);

  Device* device_;
  ID3D12GraphicsCommandList* list_ = nullptr;
  const NativePipeline* pipeline_ = nullptr;
  Bound bound_;
  Queue queue_;
  bool traced_;
  bool open_ = false;
  bool binds_views_ = false;
  bool source_is_written_ = false;
  bool short_strips_ = false;  ///< The indices last bound for strips have 16 bits.
  /// The step whose retirements, activations and discards came early, ahead of the poison.
  std::uint32_t poisoned_step_ = no_index;
  /// The scope that `end_scope` resolves.
  const Lowering* resolved_in_ = nullptr;
  const LoweredScope* resolved_ = nullptr;
  Status status_;

  OwnList own_;

  // What the commands read or go through. It lives until the list is recorded again.
  detail::Ring uploads_;
  detail::Ring::Piece values_{};  ///< Where the next system values go.
  std::uint32_t values_left_ = 0;
  std::vector<std::unique_ptr<rhi::Buffer>> scratches_;  ///< The last is the current one.
  States scratch_state_ = common_state;
  std::vector<DescriptorHeap::Run> clear_views_;
  std::size_t clear_views_used_ = 0;
  DescriptorHeap::Run clear_view_copy_;

  const QueryHeaps* queries_ = nullptr;
  std::vector<Slice> stamps_;  ///< Those that `end` resolves.
  std::vector<std::pair<const NativeImage*, States>> bridged_;
  std::vector<Change> changes_;
  std::vector<const Backing*> objects_;
  NativeBarriers unplanned_;
  std::string label_;
  check::Commands trace_;
};

}  // namespace weft::d3d12
