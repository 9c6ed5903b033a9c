// The pipeline that a callback chooses, what it binds, and the state that it sets.

#include <algorithm>
#include <bit>
#include <utility>

#include "graph/targets.hpp"
#include "runtime/device_state.hpp"
#include "runtime/encoder.hpp"

namespace weft::detail {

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
  if (const Build* build = build_on(*rhi_, kernel)) {
    choose(*build, *build->kernel, where);
  } else {
    fail(why_no_build(kernel), where);
  }
}

void Encoder::use_pipeline(const PipelineState* pipeline, Fill fill, Where where) {
  if (!require(PassKind::raster, "a graphics pipeline", where)) {
    return;
  }
  const Build* build = build_on(*rhi_, pipeline);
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
  resources_ = recording_->instance->resources.data();
  bound_mask_ = {};
  slots_ = slots.finder();
  forget_pipeline();
  chosen_ = &pipeline;
  untidy_ = true;
  bind_pipeline(pipeline);
  mark_all_stale();
  stale_uniforms_ = slots.uniform_bytes != 0;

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

[[gnu::always_inline]] inline void Encoder::bind_one(const SlotTable::Target& target, const Binding& binding,
                                                     Where where) {
  if (target.entry == SlotTable::no_entry && value_fits(target, binding)) {
    bind_value(target, binding, bound_.constants);
    known_.remember_value(binding, bound_.constants + target.offset);
    known_.constants_stale = true;
  } else if (rhi::Object* fixed = fixed_that_fits(target, binding, *rhi_)) {
    if (bind_fixed(bound_.entries[target.entry], *fixed)) {
      stale_groups_ |= 1U << target.slot->group;
    }
    fixed_states_[target.entry] = binding.object;
    if (binding.kind == Binding::Kind::texture) {
      known_.remember_texture(binding, &fixed_states_[target.entry]);
    }
  } else {
    return bind_seldom(target, binding, where);
  }
  bound_mask_.add(target.binds);
}

[[gnu::noinline]] void Encoder::bind_seldom(const SlotTable::Target& target, const Binding& binding, Where where) {
  if (target.hash == 0) [[unlikely]] {
    return fail(unknown_slot(*bound_.build, binding), where);
  }
  if (value_fits(target, binding) && !has_buffer(target, bound_.entries)) {
    bind_value(target, binding, bound_.uniforms);
  } else if (resource_fits(target, binding)) {
    const bool image = target.slot->kind <= shader::SlotKind::combined;
    declared(binding.use.resource.bits, image ? ResourceKind::image : ResourceKind::buffer, target.access,
             binding.use.range, where, target.stages);
    bind_resource(bound_.entries[target.entry], binding.use.resource.bits, UseTail(binding.use));
  } else if (const Misfit misfit = bind_other(bound_, target, binding); misfit != Misfit::none) [[unlikely]] {
    fail(misfit_error(*recording_->declaration, misfit, *bound_.build, target, binding), where);
  }
  bound_mask_.add(bound_by(target, binding));
  if (target.entry != SlotTable::no_entry) {
    fixed_states_[target.entry] = this;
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
    bind_one(slots_.find(binding.slot.hash), binding, where);
  }
}

bool Encoder::stage_uniforms(Where where) {
  const std::uint32_t bytes = bound_.build->slots.uniform_bytes;
  Result<Ring::Piece> piece = rings_[recording_->slot].allocate(bytes);
  if (!piece) {
    fail(std::move(piece.error()), where);
    return false;
  }
  // Groups that are not bound again go on reading the earlier copy, whose blocks of theirs are the same.
  std::memcpy(piece->memory, bound_.uniforms, bytes);
  uniforms_ = {piece->buffer, piece->offset};
  stale_uniforms_ = false;
  return true;
}

[[gnu::noinline]] bool Encoder::find_group(std::uint32_t index, Where where) {
  Status found = groups_.find(*bound_.build, index, bound_.entries, uniforms_, recording_->objects(), group_);
  if (!found) {
    fail(std::move(found.error()), where);
  }
  return found.has_value();
}

bool Encoder::flush_groups(Where where) {
  if (stale_uniforms_ && !stage_uniforms(where)) {
    return false;
  }
  for (; stale_groups_ != 0; stale_groups_ &= stale_groups_ - 1) {
    const auto index = static_cast<std::uint32_t>(std::countr_zero(stale_groups_));
    if (!groups_.recall(*bound_.build, index, bound_.entries, uniforms_, resources_, group_) &&
        !find_group(index, where)) [[unlikely]] {
      return false;
    }
    group_.bind(*list_, index);
  }
  return true;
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
