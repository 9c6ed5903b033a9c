#include <algorithm>
#include <utility>

#include "graph/targets.hpp"
#include "runtime/device_state.hpp"
#include "runtime/encoder.hpp"

namespace weft::detail {
namespace {

/// The least that every device with mesh shaders allows.
constexpr std::uint32_t most_mesh_groups_along = 65'535;
constexpr std::uint64_t most_mesh_groups = 1U << 22U;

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

[[gnu::always_inline]] inline void Encoder::emit_draw(const CheckedCall& call) {
  const bool known = std::exchange(state_.buffers_known, true);
  for (std::uint32_t stream = 0; stream < call.streams; ++stream) {
    if (std::exchange(state_.vertices[stream], call.vertices[stream]) != call.vertices[stream] || !known) {
      list_->bind_vertices(stream, call.vertices[stream]);
    }
  }
  if (!known) {
    state_.indices.buffer = nullptr;
  }
  if (call.kind == rhi::DrawKind::indexed && (state_.indices != call.indices || state_.index_type != call.index_type)) {
    state_.indices = call.indices;
    state_.index_type = call.index_type;
    list_->bind_indices(call.indices, call.index_type);
  }
  const IndirectIndexedDraw& numbers = call.numbers;
  if (call.records.buffer != nullptr) {
    if (call.draws != 0) {
      list_->draw_indirect(call.kind, call.records, call.draws, call.count);
    }
  } else if (call.kind == rhi::DrawKind::vertices) {
    list_->draw({numbers.count, numbers.instances, numbers.first, numbers.first_instance});
  } else if (call.kind == rhi::DrawKind::indexed) {
    list_->draw_indexed(numbers);
  } else {
    list_->draw_mesh(call.groups);
  }
}

[[gnu::always_inline]] inline void Encoder::check_streams(const Build& build, const DrawCall& call,
                                                          CheckedCall& checked, Where where) {
  checked.streams = build.streams;
  for (std::uint32_t stream = 0; stream < build.streams; ++stream) {
    if (!call.vertices[stream]) [[unlikely]] {
      fail(ErrorCode::unbound_slot, where, "the draw has no buffer for vertex stream {} of {}", stream, build.name);
      return;
    }
    // Which elements an index or an indirect record names is known only to the GPU.
    const Build::Stream layout = build.stream_layouts[stream];
    std::uint64_t end = layout.per_instance ? std::uint64_t{call.first_instance} + call.instances
                                            : (call.indices ? 0 : std::uint64_t{call.first} + call.count);
    end = call.indirect || call.count == 0 || call.instances == 0 ? 0 : end;
    const std::uint64_t least = end == 0 ? 1 : (end - 1) * layout.stride + 1;
    checked.vertices[stream] = buffer(call.vertices[stream], Access::vertex, least, 4, where).spot;
  }
}

[[gnu::always_inline]] inline bool Encoder::check_draw(const Build& build, const DrawCall& call, CheckedCall& checked,
                                                       Where where) {
  check_streams(build, call, checked, where);
  checked.kind = rhi::DrawKind::vertices;
  checked.numbers = {call.count, call.instances, call.first, call.vertex_offset, call.first_instance};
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
    const std::uint32_t size = call.index_type == IndexType::u16 ? 2 : 4;
    const std::uint64_t end = call.indirect ? 1 : std::max<std::uint64_t>(std::uint64_t{call.first} + call.count, 1);
    checked.kind = rhi::DrawKind::indexed;
    checked.index_type = call.index_type;
    checked.indices = buffer(call.indices, Access::index, end * size, size, where).spot;
  }
  if (call.indirect) {
    check_indirect(call, checked, where);
  }
  return !failed();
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
  if (command.arguments_at != command.constants_at) {
    list_->push_constants(command.at<std::byte>(command.constants_at));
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
            recording_->declaration->stamp()};
  bound_mask_ = {};
  slots_ = slots.finder();
  chosen_ = &pipeline;
  bare_draws_ = false;
  untidy_ = true;
  bind_pipeline(pipeline);
  stale_groups_ = ~0U;
  stale_constants_ = true;
  stale_uniforms_ = true;

  const std::size_t place = recording_->declaration->bodies[op_->pass].command;
  if (place == no_command) {
    return;
  }
  for (const Binding& binding : recording_->declaration->command_at(place).arguments<std::span<const Binding>>()) {
    if (const SlotTable::Target* target = slots.find(binding.slot.hash)) {
      bind_one(*target, binding, where);
    }
  }
}

inline void Encoder::bind_one(const SlotTable::Target& target, const Binding& binding, Where where) {
  if (binding.kind == Binding::Kind::value && value_fits(target, binding, bound_.entries)) {
    bind_value(target, binding, bound_.constants, bound_.uniforms);
  } else if (binding.kind <= Binding::Kind::use && resource_fits(target, UseTail(binding.use))) {
    const bool image = target.slot->kind <= shader::SlotKind::combined;
    declared(binding.use.resource.bits, image ? ResourceKind::image : ResourceKind::buffer, target.access,
             binding.use.range, where, target.stages);

    bind_resource(bound_.entries[target.entry], binding.use.resource.bits, UseTail(binding.use));
  } else if (const Misfit misfit = bind_other(bound_, target, binding); misfit != Misfit::none) [[unlikely]] {
    fail(misfit_error(*recording_->declaration, misfit, *bound_.build, target, binding), where);
  }
  bound_mask_.add(bound_by(target, binding));
  if (target.entry == SlotTable::no_entry) {
    stale_constants_ = true;
  } else {
    stale_groups_ |= 1U << target.slot->group;
    stale_uniforms_ = stale_uniforms_ || binding.kind == Binding::Kind::value;
  }
}

void Encoder::bind(Bindings bindings, Where where) {
  // Small push constants, which most draws change, are bound without a call.
  for (const Binding* binding = bindings.data(); binding != bindings.data() + bindings.size(); ++binding) {
    const SlotTable::Target* target = chosen_ != nullptr ? &slots_.home(binding->slot.hash) : nullptr;
    if (target == nullptr || target->hash != binding->slot.hash || !small_constant_fits(*target, *binding)) {
      return bind_any({binding, bindings.data() + bindings.size()}, where);
    }
    copy_small(bound_.constants + target->offset, *binding);
    bound_mask_.add(target->binds);
    stale_constants_ = true;
  }
}

[[gnu::noinline]] void Encoder::bind_any(std::span<const Binding> bindings, Where where) {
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
  if (!complete(*bound_.build, bound_mask_)) [[unlikely]] {
    fail(unbound_slots(*bound_.build, bound_mask_), where);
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
  checked.draws = call.draws;
  checked.records =
      buffer(call.indirect, Access::indirect, call.draws * record_bytes[index_of(checked.kind)], 4, where).spot;
  checked.count = call.draw_count ? buffer(call.draw_count, Access::indirect, 4, 4, where).spot : rhi::BufferSpot{};
}

void Encoder::draw(const DrawCall& call, Where where) {
  // With nothing to check or to bind but constants, a draw goes straight to the list.
  if (!bare_draws_ || chosen_ != state_.pipeline || stale_groups_ != 0 || call.indices || call.indirect) {
    return draw_any(call, where);
  }
  if (std::exchange(stale_constants_, false) && bound_.build->slots.constant_bytes != 0) {
    list_->push_constants(bound_.constants);
  }
  list_->draw({call.count, call.instances, call.first, call.first_instance});
}

[[gnu::noinline]] void Encoder::draw_any(const DrawCall& call, Where where) {
  if (chosen_ == nullptr || bound_.build->kernel) [[unlikely]] {
    fail(ErrorCode::invalid_command, where, "it draws before choosing a pipeline");
  } else if (flush_bindings(where) && check_draw(*bound_.build, call, call_, where)) {
    emit_draw(call_);
    bare_draws_ = bound_.build->streams == 0 && !bound_.build->mesh;
  }
}

void Encoder::viewport(Rect area, float min_depth, float max_depth) {
  const std::int64_t most = info_->limits.image_size;
  const auto fits = [most](std::int64_t from, std::int64_t size) {
    return size > 0 && size <= most && from >= -2 * most && from + size < 2 * most;
  };
  if (!fits(area.x, area.width) || !fits(area.y, area.height) || !is_depth(min_depth) || !is_depth(max_depth)) {
    fail(ErrorCode::invalid_command, {}, "a viewport of {}x{} at ({}, {}) with depths {} to {} is out of range",
         area.width, area.height, area.x, area.y, min_depth, max_depth);
  }
  if (require(PassKind::raster, "a viewport", {})) {
    viewport_changed_ = true;
    untidy_ = true;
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
  untidy_ = true;
  list_->scissor(area);
}

void Encoder::stencil_reference(std::uint8_t value) {
  if (require(PassKind::raster, "a stencil reference", {})) {
    list_->stencil_reference(value);
  }
}

}  // namespace weft::detail
