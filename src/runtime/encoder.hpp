#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "graph/binder.hpp"
#include "runtime/instance.hpp"
#include "runtime/ring.hpp"

namespace weft::detail {

/// The frame that is being recorded. All threads that record it share this.
struct Recording {
  const Declaration* declaration = nullptr;
  Structure frame{};
  const Plan* plan = nullptr;
  const Script* script = nullptr;
  Instance* instance = nullptr;
  std::uint32_t slot = 0;
  bool labels = false;
  /// Both are set while passes are timed.
  const rhi::Timestamps* timestamps = nullptr;
  PassTiming* timings = nullptr;

  [[nodiscard]] FrameObjects objects() const { return {&frame, plan, instance->resources.data()}; }
};

/// Records command lists, one thread at a time. It checks every command, so executors need not.
///
/// encoder.cpp walks the script; the files beside it have bindings, draws and dispatches, and copies.
class Encoder final : rhi::RefusalListener {
 public:
  Encoder(DeviceState& device, const Recording& recording, std::uint32_t slots);
  Encoder(const Encoder&) = delete;
  Encoder(Encoder&&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  Encoder& operator=(Encoder&&) = delete;
  ~Encoder() override = default;

  /// Starts on the graph's frame `number`, whose slot the GPU has finished with.
  void begin_frame(std::uint64_t number) {
    error_.reset();
    groups_.advance(number);
    rings_[recording_->slot].rewind();
  }
  /// Records a chunk to a list that has begun. It stops at the first error, outside any scope.
  void record(const Chunk& chunk, rhi::CommandList& list);
  /// Makes the frame's per-draw uniforms visible, and gives the first error.
  Status end_frame() { return error_ ? Failure(*error_) : rings_[recording_->slot].flush(); }

  [[nodiscard]] bool failed() const { return error_.has_value(); }
  /// Fails the frame outside any pass.
  void fail_frame(Error error);
  GroupCache& groups() { return groups_; }

  // What `Commands` and `Draw` do.

  void use_kernel(const PipelineState* kernel, Where where);
  void use_pipeline(const PipelineState* pipeline, Fill fill, Where where);
  void bind(Bindings bindings, Where where);
  void dispatch(const Work& work, Where where);
  template <bool Indexed>
  void draw_next(Where where);
  void geometry(List<BufferRef> vertices, const BufferRef& indices, IndexType index_type, Where where);
  void draw_indexed(std::uint32_t count, std::uint32_t first, std::int32_t vertex_offset, Where where);
  void viewport(Rect area, float min_depth, float max_depth);
  void scissor(Rect area);
  void stencil_reference(std::uint8_t value);

  void copy_buffer(const BufferRef& source, Buffer target, BufferCopy part, Where where);
  void copy_image(Image source, Image target, const Region& from, const Region& to, Where where);
  void copy_to_image(const BufferRef& source, Image target, const Region& to, std::uint32_t row_bytes, Where where);
  void copy_to_buffer(Image source, const BufferRef& target, const Region& from, std::uint32_t row_bytes, Where where);
  void clear_buffer(Buffer target, std::uint32_t value, Where where);
  void clear_image(Image target, const StoredClear& value, bool depth, Range range, Where where);

  [[nodiscard]] std::uint32_t part() const { return part_; }
  [[nodiscard]] std::uint32_t parts() const { return op_->parts; }
  [[nodiscard]] Extent size() const;
  [[nodiscard]] Variant variant() const;
  /// The list, for commands that the encoder does not see.
  rhi::CommandList& native_list();
  /// The object behind a handle, if the pass declares it: for `access` to `range`, or with `none` at all.
  /// Otherwise the frame fails and the result is null.
  rhi::Resource* declared(std::uint64_t handle, ResourceKind kind, Access access, Range range, Where where,
                          std::uint8_t stages = 0);

  /// Fails the frame in the current pass, unless it has failed already.
  [[gnu::cold]] void fail(Error error, Where where);
  template <class... Args>
  [[gnu::cold]] void fail(ErrorCode code, Where where, fmt::format_string<Args...> format, Args&&... args) {
    fail(make_error(code, format, std::forward<Args>(args)...), where);
  }
  /// The same for an error about a resource, whose name the message follows.
  [[gnu::cold]] void fail_resource(std::uint64_t handle, Error error, Where where);

 private:
  /// A place in a buffer, and how many bytes follow it.
  struct Span {
    rhi::BufferSpot spot{};
    std::uint64_t bytes = 0;

    explicit operator bool() const { return spot.buffer != nullptr; }
  };

  /// What is bound in the list, as far as it is known.
  struct ListState {
    const rhi::Pipeline* pipeline = nullptr;
    std::array<rhi::BufferSpot, max_vertex_streams> vertices{};
    rhi::BufferSpot indices{};
    IndexType index_type{};
    bool buffers_known = false;
  };

  [[gnu::cold]] void refused(const Error& error, const rhi::Resource* about) override;
  void record_plainly(std::span<const Op> ops);
  void record_in_full(const Op& op, Slice parts);
  void begin_scope(const Op& op, rhi::Continuation continuation);
  void begin_clearing_scope(const Op& op, rhi::Continuation continuation);
  void end_scope();
  void run_body(const Op& op, const PassBody& body);
  void tidy_up();
  /// Uses of the current pass, among which are all of this resource.
  std::span<const UseDecl> uses_to_search(std::uint32_t actual);
  bool pass_writes(std::uint32_t resource);
  /// With `Traits::writes_buffers_alone`: these fail the frame if the pass writes a buffer of a read-only slot.
  bool check_unwritten(Version buffer, Where where);
  void check_unwritten(const Command& command);
  [[gnu::cold]] void fail_with_exception();
  void run_command(const Command& command, ReadyPass& ready);
  bool check_command(const Command& command, ReadyPass& ready);
  void run_transfer(const TransferArguments& transfer);
  void announce_source(const BufferRef& source);
  void copy_all_mips(Image source, Image target);
  void poison(Slice resources);

  bool require(PassKind kind, std::string_view command, Where where);
  void choose(const Build& build, const rhi::Pipeline& pipeline, Where where);
  void bind_pipeline(const rhi::Pipeline& pipeline) {
    if (state_.pipeline != &pipeline) {
      state_.pipeline = &pipeline;
      state_.buffers_known = false;
      list_->bind_pipeline(pipeline);
    }
  }
  void bind_one(const SlotTable::Target& target, const Binding& binding, Where where);
  void bind_seldom(const SlotTable::Target& target, const Binding& binding, Where where);
  void mark_all_stale() {
    stale_groups_ = (1U << bound_.build->program.group_count) - 1;
    known_.constants_stale = bound_.build->slots.constant_bytes != 0;
  }
  bool stage_uniforms(Where where);
  bool find_group(std::uint32_t index, Where where);
  void forget_pipeline() {
    chosen_ = nullptr;
    next_.stale = NextDraw::everything;
    known_.forget();
  }
  template <bool Indexed>
  void draw_changed(Where where);
  template <bool Indexed>
  void draw_bound(Where where);
  template <bool Indexed>
  void draw_with_care(Where where);
  template <bool Indexed>
  void emit_next();
  void draw_in_full(Where where);
  [[nodiscard]] bool indices_reach() const;
  [[nodiscard]] bool streams_reach(bool indexed) const;
  void draw_geometry(Where where);
  void flush_constants();
  bool flush_bindings(Where where);
  bool flush_groups(Where where);
  bool check_dispatch(Extent groups, const BufferRef& indirect, CheckedCall& checked, Where where);
  bool check_draw(const Build& build, const DrawCall& call, CheckedCall& checked, Where where);
  rhi::BufferSpot check_stream(const BufferRef& vertices, std::uint32_t stream, std::uint64_t least, Where where);
  rhi::BufferSpot check_indices(const BufferRef& indices, IndexType type, std::uint64_t least, Where where);
  void check_indirect(const DrawCall& call, CheckedCall& checked, Where where);
  void emit_dispatch(const CheckedCall& call);
  void emit_draw(const CheckedCall& call);
  void emit_indirect(const CheckedCall& call);
  void set_vertices(std::uint32_t stream, rhi::BufferSpot vertices);
  void set_indices(rhi::BufferSpot indices, IndexType type);

  /// Null, and the frame has failed, unless it is declared for `access` and has `least` bytes at an aligned offset.
  [[gnu::always_inline]] Span buffer(const BufferRef& reference, Access access, std::uint64_t least,
                                     std::uint32_t alignment, Where where) {
    const auto* fixed = static_cast<const BufferState*>(reference.object);
    if (reference.kind == BufferRef::Kind::fixed && usable(fixed) && &fixed->object->owner() == rhi_) [[likely]] {
      const auto* native = static_cast<const rhi::Buffer*>(fixed->object.get());
      if (has_bytes(native->desc().bytes, reference.offset, least) && (reference.offset & (alignment - 1)) == 0)
          [[likely]] {
        return {{native, reference.offset}, native->desc().bytes - reference.offset};
      }
    }
    return any_buffer(reference, access, least, alignment, where);
  }
  Span any_buffer(const BufferRef& reference, Access access, std::uint64_t least, std::uint32_t alignment, Where where);
  static bool has_bytes(std::uint64_t size, std::uint64_t offset, std::uint64_t bytes) {
    return offset <= size && bytes <= size - offset;
  }
  /// Whether a buffer's last word is all there, as it is in any but the user's own. If not, the frame fails.
  bool whole_words(const rhi::Buffer& native, std::uint64_t handle, Where where);
  std::optional<rhi::ImageRegion> region(Image image, Access access, const Region& part, Where where);
  Span rows_in(const BufferRef& reference, Access access, Image image, const rhi::ImageRegion& texels,
               std::uint32_t& row_bytes, Where where);

  DeviceState* device_;
  const rhi::Device* rhi_;
  const DeviceInfo* info_;
  const Recording* recording_;
  bool writes_buffers_alone_;
  GroupCache groups_;
  std::vector<Ring> rings_;
  KnownSlots known_;
  NextDraw next_;
  Draw commands_;
  std::optional<Error> error_;

  rhi::CommandList* list_ = nullptr;
  rhi::Resource* const* resources_ = nullptr;
  const Op* op_ = nullptr;
  std::uint32_t part_ = 0;
  /// The uses of a pass that has many, by resource.
  std::vector<UseDecl> sorted_uses_;
  const Op* sorted_for_ = nullptr;
  ListState state_;
  bool viewport_changed_ = false;
  /// The last callback failed, chose a pipeline, or set the viewport or geometry.
  bool untidy_ = false;

  // The pipeline that a callback has chosen, and what it has bound.
  Bound bound_;
  SlotTable::Mask bound_mask_;
  SlotTable::Finder slots_;
  DrawCall geometry_;
  // Of the last draw's buffers.
  bool from_geometry_ = false;
  bool counted_streams_ = false;  ///< A draw's numbers say how far it reaches into some stream.
  std::uint64_t index_count_ = 0;
  std::array<std::uint64_t, max_vertex_streams> stream_bytes_{};
  CheckedCall call_;
  const rhi::Pipeline* chosen_ = nullptr;
  std::vector<Entry> entries_;
  /// For each entry that has been bound, the state of its texture, static buffer or table; or else this encoder.
  std::array<const void*, SlotTable::max_entries> fixed_states_{};
  std::vector<std::byte> blocks_;
  rhi::BufferSpot uniforms_;
  GroupBinding group_;
  std::uint32_t stale_groups_ = 0;
  bool stale_uniforms_ = false;
  /// On a driver that keeps a draw's count: from the first one on, draws without a count get this, which limits none.
  std::unique_ptr<rhi::Buffer> endless_count_;
};

/// A clear value in the terms of an image of `format`.
rhi::ClearValue clear_value(const StoredClear& stored, Format format);

/// Orders everything before it on its queue before everything after.
inline constexpr Barrier full_barrier{.before = {write_accesses, Stage::all},
                                      .after = {static_cast<Accesses>((1U << access_count) - 2), Stage::all}};

}  // namespace weft::detail
