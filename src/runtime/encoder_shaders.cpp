#include <algorithm>
#include <utility>

#include "runtime/device_state.hpp"
#include "runtime/encoder.hpp"

namespace weft::detail {
namespace {

DrawCall restore(const DrawArguments& stored, std::uint64_t stamp) {
  DrawCall call{.count = stored.numbers.count,
                .instances = stored.numbers.instances,
                .first = stored.numbers.first,
                .first_instance = stored.numbers.first_instance,
                .vertex_offset = stored.numbers.vertex_offset,
                .indices = restore(stored.indices, stamp),
                .index_type = static_cast<IndexType>(stored.index_type),
                .groups = stored.groups,
                .indirect = restore(stored.indirect, stamp),
                .draws = stored.draws,
                .draw_count = restore(stored.draw_count, stamp)};
  std::ranges::transform(stored.vertices, call.vertices.begin(),
                         [stamp](const StoredRef& stream) { return restore(stream, stamp); });
  return call;
}

}  // namespace

inline void Encoder::bind_pipeline(const rhi::Pipeline& pipeline) {
  if (state_.pipeline != &pipeline) {
    state_ = {.pipeline = &pipeline};
    list_->bind_pipeline(pipeline);
  }
}

void Encoder::run_command(const Command& command, const ReadyPass& ready) {
  if (command.build == nullptr) {
    if (command.kind == Command::Kind::transfer) {
      run_transfer(command.arguments<TransferArguments>());
    }
    return;
  }
  rhi::CommandList& list = *list_;
  bind_pipeline(*ready.pipeline);
  std::uint32_t index = 0;
  for (const GroupBinding& group : ready.groups) {
    group.bind(list, index++);
  }
  if (command.arguments_at != command.constants_at) {
    list.push_constants(command.at<std::byte>(command.constants_at));
  }
  if (command.kind == Command::Kind::dispatch) {
    emit_dispatch(command.arguments<Extent>(), {});
    return;
  }
  const std::uint64_t stamp = recording_->declaration->stamp;
  if (command.kind == Command::Kind::dispatch_indirect) {
    emit_dispatch(restore(command.arguments<StoredRef>(), stamp), {});
    return;
  }
  if (info(recording_->script->scopes[op_->scope].variant.depth).stencil) {
    list.stencil_reference(command.build->stencil_reference);
  }
  if (command.kind == Command::Kind::draw) {
    emit_draw(*command.build, restore(command.arguments<DrawArguments>(), stamp), {});
  } else if (command.build->mesh || command.build->streams != 0) {
    fail(ErrorCode::invalid_command, {}, "{} needs vertex buffers or mesh groups, which a fullscreen pass has not",
         command.build->name);
  } else {
    list.draw({.count = 3, .instances = 1});
  }
}

bool Encoder::require(PassKind kind, std::string_view command, Where where) {
  if (recording_->frame.passes[op_->pass].kind != kind) {
    fail(ErrorCode::invalid_command, where, "{} needs a {} pass", command, to_string(kind));
  } else if (kind == PassKind::raster && op_->scope == no_index) {
    fail(ErrorCode::invalid_command, where, "{} needs a pass with a target", command);
  }
  return !failed();
}

void Encoder::use_kernel(const PipelineState* kernel, Where where) {
  if (!require(PassKind::compute, "a kernel", where)) {
    return;
  }
  if (const Build* build = build_on(device_->rhi(), kernel)) {
    choose(*build, *build->kernel, where);
  } else {
    fail(why_no_build(kernel), where);
  }
}

void Encoder::use_pipeline(const PipelineState* pipeline, Fill fill, Where where) {
  if (!require(PassKind::raster, "a graphics pipeline", where)) {
    return;
  }
  const Build* build = build_on(device_->rhi(), pipeline);
  if (build == nullptr) {
    fail(why_no_build(pipeline), where);
    return;
  }
  Variant wanted = variant();
  wanted.wireframe = fill == Fill::wireframe;
  Result<const rhi::Pipeline*> native = build->variant(wanted);
  if (!native) {
    fail(std::move(native.error()), where);
    return;
  }
  choose(*build, **native, where);
  if (info(wanted.depth).stencil) {
    list_->stencil_reference(build->stencil_reference);
  }
}

void Encoder::choose(const Build& build, const rhi::Pipeline& pipeline, Where where) {
  const SlotTable& slots = build.slots;
  entries_.assign(slots.elements.size(), Entry{});
  blocks_.resize(std::max<std::size_t>(blocks_.size(), slots.constant_bytes + slots.uniform_bytes));
  bound_ = {&build, entries_.data(), blocks_.data(), blocks_.data() + slots.constant_bytes,
            recording_->declaration->stamp};
  chosen_ = &pipeline;
  bind_pipeline(pipeline);
  stale_groups_ = ~0U;
  stale_constants_ = true;
  stale_uniforms_ = true;

  const PassBody& body = recording_->declaration->bodies[op_->pass];
  for (const Binding& binding : std::span(body.bindings, body.binding_count)) {
    if (const SlotTable::Target* target = slots.find(binding.slot.hash)) {
      bind_one(*target, binding, where);
    }
  }
}

inline void Encoder::bind_one(const SlotTable::Target& target, const Binding& binding, Where where) {
  const Misfit misfit = detail::bind(bound_, target, binding, [&](Access) {
    const ResourceKind kind =
        target.slot->kind <= shader::SlotKind::combined ? ResourceKind::image : ResourceKind::buffer;
    return declared(binding.use.resource.bits, kind, target.access, binding.use.range, where, target.stages) != nullptr;
  });
  if (misfit != Misfit::none) [[unlikely]] {
    fail(misfit_error(*recording_->declaration, misfit, *bound_.build, target, binding), where);
  } else if (target.entry == SlotTable::no_entry) {
    stale_constants_ = true;
  } else {
    stale_groups_ |= 1U << target.slot->group;
    stale_uniforms_ = stale_uniforms_ || binding.kind == Binding::Kind::value;
  }
}

void Encoder::bind(Bindings bindings, Where where) {
  if (chosen_ == nullptr) [[unlikely]] {
    fail(ErrorCode::invalid_command, where, "it binds before choosing a pipeline");
    return;
  }
  for (const Binding& binding : bindings) {
    const SlotTable::Target* target = binding.slot.hash != 0 ? bound_.build->slots.find(binding.slot.hash) : nullptr;
    if (target == nullptr) [[unlikely]] {
      fail(unknown_slot(*bound_.build, binding), where);
      return;
    }
    bind_one(*target, binding, where);
  }
}

inline bool Encoder::flush_bindings(Where where) {
  if (!complete(bound_)) [[unlikely]] {
    fail(unbound_slots(bound_), where);
    return false;
  }
  if (state_.pipeline != chosen_) [[unlikely]] {
    bind_pipeline(*chosen_);
    stale_groups_ = ~0U;
    stale_constants_ = true;
  }
  if (stale_constants_ && bound_.build->slots.constant_bytes != 0) {
    list_->push_constants(bound_.constants);
  }
  stale_constants_ = false;
  return stale_groups_ == 0 || flush_groups(where);
}

bool Encoder::flush_groups(Where where) {
  const Build& build = *bound_.build;
  if (std::exchange(stale_uniforms_, false) && build.slots.uniform_bytes != 0) {
    Result<Ring::Piece> piece = rings_[recording_->slot].allocate(build.slots.uniform_bytes);
    if (!piece) {
      fail(std::move(piece.error()), where);
      return false;
    }
    // Groups that are not bound again go on reading the earlier copy, whose blocks of theirs are the same.
    std::memcpy(piece->memory, bound_.uniforms, build.slots.uniform_bytes);
    uniforms_ = {piece->buffer, piece->offset};
  }
  const FrameObjects objects = recording_->objects();
  GroupBinding binding;
  for (std::uint32_t index = 0; index < build.program.group_count; ++index) {
    if ((stale_groups_ >> index & 1U) == 0) {
      continue;
    }
    if (Status found = groups_.find(build, index, bound_.entries, uniforms_, objects, binding); !found) [[unlikely]] {
      fail(std::move(found.error()), where);
      return false;
    }
    binding.bind(*list_, index);
  }
  stale_groups_ = 0;
  return true;
}

void Encoder::dispatch(const Work& work, Where where) {
  if (chosen_ == nullptr || !bound_.build->kernel) [[unlikely]] {
    fail(ErrorCode::invalid_command, where, "it dispatches before choosing a kernel");
  } else if (!work.indirect && !work.groups && !work.threads) [[unlikely]] {
    fail(ErrorCode::invalid_command, where, "a callback's dispatch needs weft::threads(...) or weft::groups(...)");
  } else if (flush_bindings(where)) {
    if (work.indirect) {
      emit_dispatch(work.indirect, where);
    } else {
      emit_dispatch(work.groups ? *work.groups : groups_for(*bound_.build, *work.threads), where);
    }
  }
}

inline void Encoder::emit_dispatch(Extent groups, Where where) {
  const Extent most = info_->limits.groups;
  if (groups.width > most.width || groups.height > most.height || groups.depth > most.depth) [[unlikely]] {
    fail(ErrorCode::limit_exceeded, where, "it dispatches {}x{}x{} groups, and the device allows {}x{}x{}",
         groups.width, groups.height, groups.depth, most.width, most.height, most.depth);
    return;
  }
  list_->dispatch(groups);
}

void Encoder::emit_dispatch(const BufferRef& indirect, Where where) {
  if (const Span record = buffer(indirect, Access::indirect, sizeof(Extent), 4, where)) {
    list_->dispatch_indirect(record.spot);
  }
}

void Encoder::draw(const DrawCall& call, Where where) {
  if (chosen_ == nullptr || bound_.build->kernel) [[unlikely]] {
    fail(ErrorCode::invalid_command, where, "it draws before choosing a pipeline");
  } else if (flush_bindings(where)) {
    emit_draw(*bound_.build, call, where);
  }
}

void Encoder::emit_draw(const Build& build, const DrawCall& call, Where where) {
  for (std::uint32_t stream = 0; stream < build.streams; ++stream) {
    if (!call.vertices[stream]) [[unlikely]] {
      fail(ErrorCode::unbound_slot, where, "the draw has no buffer for vertex stream {} of {}", stream, build.name);
      return;
    }
    const Span vertices = buffer(call.vertices[stream], Access::vertex, 1, 4, where);
    if (!vertices) [[unlikely]] {
      return;
    }
    if (std::exchange(state_.vertices[stream], vertices.spot) != vertices.spot) {
      list_->bind_vertices(stream, vertices.spot);
    }
  }
  rhi::DrawKind kind = build.mesh ? rhi::DrawKind::mesh : rhi::DrawKind::vertices;
  if (call.indices && !build.mesh) {
    kind = rhi::DrawKind::indexed;
    if (!bind_indices(call, where)) [[unlikely]] {
      return;
    }
  }
  if (call.indirect) {
    emit_indirect(kind, call, where);
  } else if (kind == rhi::DrawKind::indexed) {
    list_->draw_indexed({call.count, call.instances, call.first, call.vertex_offset, call.first_instance});
  } else if (kind == rhi::DrawKind::vertices) {
    list_->draw({call.count, call.instances, call.first, call.first_instance});
  } else {
    list_->draw_mesh(call.groups);
  }
}

bool Encoder::bind_indices(const DrawCall& call, Where where) {
  const std::uint32_t size = call.index_type == IndexType::u16 ? 2 : 4;
  const std::uint64_t needed = call.indirect ? 1 : std::max<std::uint64_t>(std::uint64_t{call.first} + call.count, 1);
  const Span indices = buffer(call.indices, Access::index, needed * size, size, where);
  if (indices && (state_.indices != indices.spot || state_.index_type != call.index_type)) {
    state_.indices = indices.spot;
    state_.index_type = call.index_type;
    list_->bind_indices(indices.spot, call.index_type);
  }
  return static_cast<bool>(indices);
}

void Encoder::emit_indirect(rhi::DrawKind kind, const DrawCall& call, Where where) {
  static constexpr std::array<std::uint64_t, 3> record_bytes{sizeof(IndirectDraw), sizeof(IndirectIndexedDraw),
                                                             sizeof(Extent)};
  const Span records = buffer(call.indirect, Access::indirect, call.draws * record_bytes[index_of(kind)], 4, where);
  Span count;
  if (call.draw_count) {
    if (!info_->features.indirect_count) {
      fail(ErrorCode::unsupported, where, "{} cannot take the number of draws from a buffer", info_->name);
    }
    count = buffer(call.draw_count, Access::indirect, 4, 4, where);
  }
  if (!failed() && call.draws != 0) {
    list_->draw_indirect(kind, records.spot, call.draws, count.spot);
  }
}

void Encoder::viewport(Rect area, float min_depth, float max_depth) {
  const std::int64_t most = info_->limits.image_size;
  const auto fits = [most](std::int64_t from, std::int64_t size) {
    return size > 0 && size <= most && from >= -2 * most && from + size < 2 * most;
  };
  if (!fits(area.x, area.width) || !fits(area.y, area.height) ||
      !(min_depth >= 0 && min_depth <= 1 && max_depth >= 0 && max_depth <= 1)) {
    fail(ErrorCode::invalid_command, {}, "a viewport of {}x{} at ({}, {}) with depths {} to {} is out of range",
         area.width, area.height, area.x, area.y, min_depth, max_depth);
  }
  if (require(PassKind::raster, "a viewport", {})) {
    viewport_changed_ = true;
    list_->viewport(area, min_depth, max_depth);
  }
}

void Encoder::scissor(Rect area) {
  if (!require(PassKind::raster, "a scissor", {})) {
    return;
  }
  const auto clip = [](std::int32_t& from, std::uint32_t& size, std::uint32_t whole) {
    const std::int64_t end = std::clamp<std::int64_t>(std::int64_t{from} + size, 0, whole);
    from = static_cast<std::int32_t>(std::clamp<std::int64_t>(from, 0, whole));
    size = static_cast<std::uint32_t>(end - from);
  };
  clip(area.x, area.width, size().width);
  clip(area.y, area.height, size().height);
  viewport_changed_ = true;
  list_->scissor(area);
}

void Encoder::stencil_reference(std::uint8_t value) {
  if (require(PassKind::raster, "a stencil reference", {})) {
    list_->stencil_reference(value);
  }
}

}  // namespace weft::detail
