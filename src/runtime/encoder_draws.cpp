// Checking and recording draws and dispatches.

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/failure.hpp"
#include "rhi/drivers.hpp"
#include "runtime/device_state.hpp"
#include "runtime/encoder.hpp"

namespace weft::detail {
namespace {

/// The least that every device with mesh shaders allows.
constexpr std::uint32_t most_mesh_groups_along = 65'535;
constexpr std::uint64_t most_mesh_groups = 1U << 22U;

IndirectDraw without_offset(const IndirectIndexedDraw& numbers) {
  return {numbers.count, numbers.instances, numbers.first, numbers.first_instance};
}

/// How far a direct draw is known to reach into a stream. Which vertices the indices name is known only to the GPU.
std::uint64_t vertex_bytes(Build::Stream layout, const IndirectDraw& numbers, bool indexed) {
  if ((indexed && !layout.per_instance) || numbers.count == 0 || numbers.instances == 0) {
    return 1;
  }
  const std::uint64_t end = layout.per_instance ? std::uint64_t{numbers.first_instance} + numbers.instances
                                                : std::uint64_t{numbers.first} + numbers.count;
  return (end - 1) * layout.stride + layout.reach;
}

Result<std::unique_ptr<rhi::Buffer>> make_endless_count(rhi::Device& device) {
  WEFT_TRY_SET(std::unique_ptr<rhi::Buffer> buffer,
               device.create_buffer({sizeof(std::uint32_t), buffer_reads, true, rhi::Host::upload}, {}));
  WEFT_TRY_SET(std::byte* const memory, buffer->map());
  std::memset(memory, 0xFF, sizeof(std::uint32_t));
  WEFT_TRY(buffer->flush(sizeof(std::uint32_t)));
  return buffer;
}

DrawCall call_of(const NextDraw& next) {
  const auto given = [&](std::uint32_t place) {
    return (next.places >> place & 1U) != 0 ? next.buffers[place] : BufferRef{};
  };
  const IndirectDraw numbers = given(NextDraw::index_place) ? without_offset(next.indexed) : next.plain;
  return {.count = numbers.count,
          .instances = numbers.instances,
          .first = numbers.first,
          .first_instance = numbers.first_instance,
          .vertex_offset = next.indexed.vertex_offset,
          .vertices = {given(0), given(1), given(2), given(3)},
          .indices = given(NextDraw::index_place),
          .index_type = next.index_type,
          .groups = (next.places & NextDraw::unusual) != 0 ? next.groups : Extent{},
          .indirect = given(NextDraw::indirect_place),
          .draws = next.draws,
          .draw_count = given(NextDraw::count_place)};
}

DrawCall restore_draw(const Command& command, std::uint64_t stamp) {
  const auto& stored = command.arguments<DrawArguments>();
  const auto* next = command.at<StoredRef>(command.arguments_at + sizeof(stored));
  const auto take = [&](bool present) { return present ? restore(*next++, stamp) : BufferRef{}; };
  DrawCall call{.count = stored.numbers.count,
                .instances = stored.numbers.instances,
                .first = stored.numbers.first,
                .first_instance = stored.numbers.first_instance,
                .vertex_offset = stored.numbers.vertex_offset,
                .indices = take(stored.indices),
                .index_type = stored.index_type,
                .groups = stored.groups,
                .indirect = take(stored.indirect),
                .draws = stored.draws,
                .draw_count = take(stored.draw_count)};
  for (std::uint32_t stream = 0; stream < command.build->streams; ++stream) {
    call.vertices[stream] = take(true);
  }
  return call;
}

}  // namespace

inline void Encoder::emit_dispatch(const CheckedCall& call) {
  if (call.records.buffer == nullptr) {
    list_->dispatch(call.groups);
  } else {
    list_->dispatch_indirect(call.records);
  }
}

inline void Encoder::set_vertices(std::uint32_t stream, rhi::BufferSpot vertices) {
  state_.vertices[stream] = vertices;
  list_->bind_vertices(stream, vertices);
}

inline void Encoder::set_indices(rhi::BufferSpot indices, IndexType type) {
  state_.indices = indices;
  state_.index_type = type;
  list_->bind_indices(indices, type);
}

void Encoder::emit_indirect(const CheckedCall& call) {
  if (call.count.buffer != nullptr && !endless_count_ && rhi::is_lavapipe(*info_)) [[unlikely]] {
    Result<std::unique_ptr<rhi::Buffer>> made = make_endless_count(device_->rhi());
    if (!made) {
      return fail(std::move(made.error()), {});
    }
    endless_count_ = std::move(*made);
  }
  list_->draw_indirect(call.kind, call.records, call.draws,
                       call.count.buffer != nullptr ? call.count : rhi::BufferSpot{endless_count_.get()});
}

[[gnu::always_inline]] inline void Encoder::emit_draw(const CheckedCall& call) {
  if (!std::exchange(state_.buffers_known, true)) {
    state_.vertices = {};
    state_.indices = {};
  }
  for (std::uint32_t stream = 0; stream < call.streams; ++stream) {
    if (state_.vertices[stream] != call.vertices[stream]) {
      set_vertices(stream, call.vertices[stream]);
    }
  }
  if (call.kind == rhi::DrawKind::indexed && (state_.indices != call.indices || state_.index_type != call.index_type)) {
    set_indices(call.indices, call.index_type);
  }
  if (call.records.buffer != nullptr) {
    if (call.draws != 0) {
      emit_indirect(call);
    }
  } else if (call.kind == rhi::DrawKind::mesh) {
    list_->draw_mesh(call.groups);
  } else if (call.kind == rhi::DrawKind::indexed) {
    list_->draw_indexed(call.numbers);
  } else {
    list_->draw(without_offset(call.numbers));
  }
}

[[gnu::always_inline]] inline rhi::BufferSpot Encoder::check_stream(const BufferRef& vertices, std::uint32_t stream,
                                                                    std::uint64_t least, Where where) {
  const Span span = buffer(vertices, Access::vertex, least, 4, where);
  stream_bytes_[stream] = span.bytes;
  return span.spot;
}

/// `least` counts indices.
[[gnu::always_inline]] inline rhi::BufferSpot Encoder::check_indices(const BufferRef& indices, IndexType type,
                                                                     std::uint64_t least, Where where) {
  const unsigned shift = 2 - static_cast<unsigned>(type == IndexType::u16);
  const Span span = buffer(indices, Access::index, least << shift, 1U << shift, where);
  index_count_ = span.bytes >> shift;
  return span.spot;
}

bool Encoder::check_draw(const Build& build, const DrawCall& call, CheckedCall& checked, Where where) {
  checked.kind = rhi::DrawKind::vertices;
  checked.numbers = {call.count, call.instances, call.first, call.vertex_offset, call.first_instance};
  // What an indirect record names is known only to the GPU.
  const IndirectDraw known = call.indirect ? IndirectDraw{} : without_offset(checked.numbers);
  checked.streams = build.streams;
  for (std::uint32_t stream = 0; stream < build.streams; ++stream) {
    if (!call.vertices[stream]) [[unlikely]] {
      fail(ErrorCode::unbound_slot, where, "the draw has no buffer for vertex stream {} of {}", stream, build.name);
    }
    const std::uint64_t least = vertex_bytes(build.stream_layouts[stream], known, static_cast<bool>(call.indices));
    checked.vertices[stream] = check_stream(call.vertices[stream], stream, least, where);
  }
  checked.records.buffer = nullptr;
  if (build.mesh) {
    const Extent groups = checked.groups = call.groups;
    checked.kind = rhi::DrawKind::mesh;
    if (std::max({groups.width, groups.height, groups.depth}) > most_mesh_groups_along ||
        std::uint64_t{groups.width} * groups.height * groups.depth > most_mesh_groups) {
      fail(ErrorCode::limit_exceeded, where,
           "it draws {}x{}x{} mesh groups; the limit is {} along a side and {} in all", groups.width, groups.height,
           groups.depth, most_mesh_groups_along, most_mesh_groups);
    }
  } else if (call.indices) {
    checked.kind = rhi::DrawKind::indexed;
    checked.index_type = call.index_type;
    const std::uint64_t least = std::max<std::uint64_t>(std::uint64_t{known.first} + known.count, 1);
    checked.indices = check_indices(call.indices, call.index_type, least, where);
  }
  if (call.indirect) {
    check_indirect(call, checked, where);
  }
  return !failed();
}

void Encoder::check_unwritten(const Command& command) {
  command.find_entries(recording_->frame.passes[op_->pass].uses_end, entries_);
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const shader::Slot& slot = *command.build->slots.elements[i].slot;
    if (entries_[i].kind == Entry::Kind::use && slot.kind == shader::SlotKind::storage_buffer && !slot.writes) {
      check_unwritten(recording_->frame.uses[entries_[i].index].version, {});
    }
  }
}

[[gnu::noinline]] bool Encoder::check_command(const Command& command, ReadyPass& ready) {
  const std::uint64_t stamp = recording_->declaration->stamp();
  switch (command.kind) {
    case Command::Kind::transfer: run_transfer(command.arguments<TransferArguments>()); return false;
    case Command::Kind::targets:
    case Command::Kind::callback: return false;
    case Command::Kind::dispatch: check_dispatch(command.arguments<Extent>(), {}, ready.call, {}); break;
    case Command::Kind::dispatch_indirect:
      check_dispatch({}, restore(command.arguments<StoredRef>(), stamp), ready.call, {});
      break;
    case Command::Kind::draw: check_draw(*command.build, restore_draw(command, stamp), ready.call, {}); break;
    case Command::Kind::fullscreen:
      if (command.build->mesh || command.build->streams != 0) {
        fail(ErrorCode::invalid_command, {}, "{} needs vertex buffers or mesh groups, which a fullscreen pass has not",
             command.build->name);
      }
      break;
  }
  if (writes_buffers_alone_) {
    check_unwritten(command);
  }
  ready.has_stencil = info(variant().depth).stencil;
  ready.checked = !failed();
  return ready.checked;
}

void Encoder::run_command(const Command& command, ReadyPass& ready) {
  // A command without shaders is never marked as checked: checking it is all that there is to running it.
  if (!ready.checked && !check_command(command, ready)) [[unlikely]] {
    return;
  }
  bind_pipeline(*ready.pipeline);
  std::uint32_t index = 0;
  for (const GroupBinding& group : ready.groups) {
    group.bind(*list_, index++);
  }
  if (command.arguments_at != sizeof(Command)) {
    list_->push_constants(command.constants());
  }
  if (command.kind <= Command::Kind::dispatch_indirect) {
    emit_dispatch(ready.call);
  } else if (command.kind == Command::Kind::fullscreen) {
    static constexpr IndirectDraw triangle{.count = 3, .instances = 1};
    list_->draw(triangle);
  } else {
    if (ready.has_stencil) {
      list_->stencil_reference(command.build->stencil_reference);
    }
    emit_draw(ready.call);
  }
}

[[gnu::always_inline]] inline void Encoder::flush_constants() {
  if (known_.constants_stale) {
    known_.constants_stale = false;
    list_->push_constants(bound_.constants);
  }
}

inline bool Encoder::flush_bindings(Where where) {
  if (!complete(*bound_.build, bound_mask_)) [[unlikely]] {
    fail(unbound_slots(*bound_.build, bound_mask_), where);
    return false;
  }
  if (state_.pipeline != chosen_) [[unlikely]] {
    bind_pipeline(*chosen_);
    mark_all_stale();
  }
  if (stale_groups_ != 0 && !flush_groups(where)) {
    return false;
  }
  flush_constants();
  return true;
}

void Encoder::dispatch(const Work& work, Where where) {
  if (chosen_ == nullptr || !bound_.build->kernel) [[unlikely]] {
    fail(ErrorCode::invalid_command, where, "it dispatches before choosing a kernel");
  } else if (!work.indirect && !work.groups && !work.threads) [[unlikely]] {
    fail(ErrorCode::invalid_command, where, "a callback's dispatch needs weft::threads(...) or weft::groups(...)");
  } else if (flush_bindings(where)) {
    const Extent groups = work.groups ? *work.groups : groups_for(*bound_.build, work.threads.value_or(Extent{}));
    if (check_dispatch(groups, work.indirect, call_, where)) {
      emit_dispatch(call_);
    }
  }
}

bool Encoder::check_dispatch(Extent groups, const BufferRef& indirect, CheckedCall& checked, Where where) {
  const Extent most = info_->limits.groups;
  checked.groups = groups;
  checked.records = {};
  if (indirect) {
    checked.records = buffer(indirect, Access::indirect, sizeof(Extent), 4, where).spot;
  } else if (groups.width > most.width || groups.height > most.height || groups.depth > most.depth) [[unlikely]] {
    fail(ErrorCode::limit_exceeded, where, "it dispatches {}x{}x{} groups, and the device allows {}x{}x{}",
         groups.width, groups.height, groups.depth, most.width, most.height, most.depth);
  }
  return !failed();
}

void Encoder::check_indirect(const DrawCall& call, CheckedCall& checked, Where where) {
  static constexpr std::array<std::uint64_t, 3> record_bytes{sizeof(IndirectDraw), sizeof(IndirectIndexedDraw),
                                                             sizeof(Extent)};
  if (call.draw_count && !info_->features.indirect_count) {
    fail(ErrorCode::unsupported, where, "{} cannot take the number of draws from a buffer", info_->name);
  }
  if (checked.kind == rhi::DrawKind::indexed && checked.indices.offset != 0 && rhi::is_lavapipe_22(*info_)) {
    fail(ErrorCode::unsupported, where,
         "{} ignores the offset of indices in an indirect draw: give it a whole buffer of indices, not frame data, "
         "and put the first index in the record",
         info_->driver);
  }
  checked.draws = call.draws;
  checked.records =
      buffer(call.indirect, Access::indirect, call.draws * record_bytes[index_of(checked.kind)], 4, where).spot;
  checked.count = call.draw_count ? buffer(call.draw_count, Access::indirect, 4, 4, where).spot : rhi::BufferSpot{};
}

/// The way of a pipeline's first draw, of unusual ones, and of any that is wrong.
[[gnu::noinline]] void Encoder::draw_in_full(Where where) {
  if (chosen_ == nullptr || bound_.build->kernel) [[unlikely]] {
    return fail(ErrorCode::invalid_command, where, "it draws before choosing a pipeline");
  }
  const Build& build = *bound_.build;
  if (!flush_bindings(where) || !check_draw(build, call_of(next_), call_, where)) [[unlikely]] {
    return;
  }
  next_.stale = build.mesh ? NextDraw::everything : 0;
  from_geometry_ = false;
  counted_streams_ = std::ranges::any_of(
      std::span(build.stream_layouts).first(build.streams),
      [&](Build::Stream layout) { return layout.per_instance || call_.kind != rhi::DrawKind::indexed; });
  // It comes last, since an executor that refuses the draw makes all of that unknown again.
  emit_draw(call_);
}

inline bool Encoder::indices_reach() const {
  return std::uint64_t{next_.indexed.first} + next_.indexed.count <= index_count_;
}

inline bool Encoder::streams_reach(bool indexed) const {
  const IndirectDraw numbers = indexed ? without_offset(next_.indexed) : next_.plain;
  for (std::uint32_t stream = 0; stream < call_.streams; ++stream) {
    if (vertex_bytes(bound_.build->stream_layouts[stream], numbers, indexed) > stream_bytes_[stream]) {
      return false;
    }
  }
  return true;
}

template <bool Indexed>
[[gnu::always_inline]] inline void Encoder::emit_next() {
  flush_constants();
  Indexed ? list_->draw_indexed(next_.indexed) : list_->draw(next_.plain);
}

template <bool Indexed>
[[gnu::noinline]] void Encoder::draw_with_care(Where where) {
  if ((Indexed && !indices_reach()) || (counted_streams_ && !streams_reach(Indexed))) [[unlikely]] {
    draw_in_full(where);
  } else if (stale_groups_ == 0 || flush_groups(where)) {
    emit_next<Indexed>();
  }
}

/// Draws from the buffers that are bound. All but the usual is left by a tail call, so `where` need not be kept.
template <bool Indexed>
[[gnu::always_inline]] inline void Encoder::draw_bound(Where where) {
  if (stale_groups_ != 0 || counted_streams_ || (Indexed && !indices_reach())) {
    return draw_with_care<Indexed>(where);
  }
  emit_next<Indexed>();
}

template <bool Indexed>
[[gnu::noinline]] void Encoder::draw_changed(Where where) {
  const std::uint32_t stale = next_.stale;
  if ((stale & NextDraw::everything) != 0) [[unlikely]] {
    return draw_in_full(where);
  }
  next_.stale = 0;
  from_geometry_ = false;
  for (std::uint32_t stream = 0; stream < call_.streams; ++stream) {
    if ((stale >> stream & 1U) != 0) {
      const rhi::BufferSpot vertices = check_stream(next_.buffers[stream], stream, 1, where);
      if (vertices.buffer == nullptr) [[unlikely]] {
        return;
      }
      set_vertices(stream, vertices);
    }
  }
  if (Indexed && (stale >> NextDraw::index_place & 1U) != 0) {
    const rhi::BufferSpot indices = check_indices(next_.buffers[NextDraw::index_place], next_.index_type, 1, where);
    if (indices.buffer == nullptr) [[unlikely]] {
      return;
    }
    set_indices(indices, next_.index_type);
  }
  draw_bound<Indexed>(where);
}

template <bool Indexed>
inline void Encoder::draw_next(Where where) {
  next_.stale != 0 ? draw_changed<Indexed>(where) : draw_bound<Indexed>(where);
}

void Encoder::geometry(List<BufferRef> vertices, const BufferRef& indices, IndexType index_type, Where where) {
  if (vertices.size() > max_vertex_streams) {
    return fail(ErrorCode::limit_exceeded, where, "it gives {} vertex buffers; the limit is {}", vertices.size(),
                max_vertex_streams);
  }
  geometry_ = {.indices = indices, .index_type = index_type};
  std::ranges::copy(vertices, geometry_.vertices.begin());
  from_geometry_ = false;
  untidy_ = true;
}

inline void Encoder::draw_indexed(std::uint32_t count, std::uint32_t first, std::int32_t vertex_offset, Where where) {
  next_.indexed = {count, 1, first, vertex_offset, 0};
  from_geometry_&& next_.stale == 0 ? draw_bound<true>(where) : draw_geometry(where);
}

[[gnu::noinline]] void Encoder::draw_geometry(Where where) {
  if (!geometry_.indices) {
    return fail(ErrorCode::invalid_command, where, "it calls draw_indexed before it gives indices to geometry");
  }
  geometry_.count = next_.indexed.count;
  geometry_.first = next_.indexed.first;
  geometry_.vertex_offset = next_.indexed.vertex_offset;
  next_.take(geometry_);
  draw_next<true>(where);
  from_geometry_ = true;
}

}  // namespace weft::detail

void weft::Draw::draw_next(Where where) { encoder().draw_next<false>(where); }

void weft::Draw::draw_next_indexed(Where where) { encoder().draw_next<true>(where); }

void weft::Draw::draw_indexed(std::uint32_t count, std::uint32_t first, std::int32_t vertex_offset, Where where) {
  encoder().draw_indexed(count, first, vertex_offset, where);
}
