#include "d3d12/lowering.hpp"

#include <algorithm>
#include <unordered_map>

#include "d3d12/check/raise.hpp"
#include "d3d12/quirks.hpp"
#include "rhi/refusals.hpp"
#include "rhi/rules.hpp"

namespace weft::d3d12 {
namespace {

Result<LoweredTarget> lower_target(const Attachment& attachment, const Structure& frame,
                                   std::span<rhi::Resource* const> resources) {
  auto& image = static_cast<rhi::Image&>(*resources[attachment.resource]);
  WEFT_TRY_SET(const rhi::View* view, attachment.layout == Layout::read_only
                                          ? image.view({attachment.range, {}, NativeImage::read_only_depth})
                                          : rhi::target_view(image, attachment.range));
  LoweredTarget target{&native(*view), attachment.load == LoadOp::clear};
  if (attachment.resolve != no_index) {
    WEFT_TRY(rhi::check_averaged(image.owner(), frame, attachment));
    target.resolve = static_cast<const NativeImage*>(resources[attachment.resolve]);
    target.resolve_range = attachment.resolve_range;
    target.manual_source = any(frame.resources[attachment.resource].flags, ResourceFlags::manual);
    target.manual_resolve = any(frame.resources[attachment.resolve].flags, ResourceFlags::manual);
  }
  return target;
}

}  // namespace

void NativeBarriers::clear() {
  barriers_.clear();
  discards_.clear();
}

NativeBarriers::Place NativeBarriers::add(const Call& call, std::span<const Backing* const> objects, Queue queue) {
  Place place{.early = {count_of(barriers_)}, .discards = {count_of(discards_), count_of(call.discards)}};
  append(call.retirements, objects, queue);
  append(call.activations, objects, queue);
  for (const Change& change : call.discards) {
    discards_.push_back(objects[change.resource]->handle());
  }
  place.early.count = call.discards.empty() ? 0 : count_of(barriers_) - place.early.first;
  append(call.others, objects, queue);
  place.late = {place.early.end(), count_of(barriers_) - place.early.end()};
  return place;
}

void NativeBarriers::append(std::span<const Change> changes, std::span<const Backing* const> objects, Queue queue) {
  for (const Change& change : changes) {
    const Backing* object = change.resource != no_index ? objects[change.resource] : nullptr;
    substitutes_.clear();
    Quirks::substitute(change, object != nullptr && object->is_buffer(), queue, substitutes_);
    for (const Change& given : substitutes_) {
      append(given, given.resource != no_index ? object : nullptr);
    }
  }
}

void NativeBarriers::append(const Change& change, const Backing* object) {
  if (change.kind == Change::Kind::in_order) {
    return;
  }
  ID3D12Resource* handle = object != nullptr ? object->handle() : nullptr;
  D3D12_RESOURCE_BARRIER& barrier = barriers_.emplace_back();
  if (change.kind == Change::Kind::unordered) {
    barrier.Type = D3D12_RESOURCE_BARRIER_TYPE_UAV;
    barrier.UAV = {handle};
  } else if (change.kind == Change::Kind::activate) {
    // Another plan may have had the memory, so the resource before is not known.
    barrier.Type = D3D12_RESOURCE_BARRIER_TYPE_ALIASING;
    barrier.Aliasing = {nullptr, handle};
  } else {
    barrier.Type = D3D12_RESOURCE_BARRIER_TYPE_TRANSITION;
    barrier.Transition = {handle, change.subresource, change.before, change.after};
  }
}

Status Lowering::lower(const Structure& frame, const Plan& plan, std::span<rhi::Resource* const> resources) {
  if (resources.empty() && !frame.resources.empty()) {
    return schedule_.build(frame, plan);
  }
  find_facts(frame, plan, resources);
  WEFT_TRY(schedule_.build(frame, plan, facts_));
  translate(plan);
  return lower_scopes(frame, plan, resources);
}

void Lowering::find_facts(const Structure& frame, const Plan& plan, std::span<rhi::Resource* const> resources) {
  objects_.assign(resources.size(), nullptr);
  facts_.resize(resources.size());
  std::unordered_map<const Backing*, std::uint32_t> buffers;
  for (std::uint32_t r = 0; r < resources.size(); ++r) {
    facts_[r] = {.object = r};
    if (resources[r] == nullptr || plan.resources[r].actual != r) {
      continue;
    }
    const Backing& object = backing_of(*resources[r], frame.resources[r].kind);
    objects_[r] = &object;
    facts_[r] = {object.flags(), object.is_buffer() ? buffers.try_emplace(&object, r).first->second : r,
                 object.has_fixed_state(), !object.is_buffer() && static_cast<const NativeImage&>(object).texture};
  }
}

void Lowering::translate(const Plan& plan) {
  barriers_.clear();
  places_.resize(schedule_.call_count());
  const auto add = [&](std::uint32_t call, Queue queue) {
    places_[call] = barriers_.add(schedule_.call(call), objects_, queue);
  };
  for (std::uint32_t b = 0; b < plan.batches.size(); ++b) {
    const Batch& batch = plan.batches[b];
    add(schedule_.batch_start(b), batch.queue);
    for (std::uint32_t step = batch.steps.first; step < batch.steps.end(); ++step) {
      add(BarrierSchedule::step(step), batch.queue);
    }
    add(schedule_.batch_end(b), batch.queue);
  }
  for (std::uint32_t scope = 0; scope < plan.scopes.size(); ++scope) {
    add(schedule_.scope_end(scope), Queue::graphics);
  }
}

Status Lowering::lower_scopes(const Structure& frame, const Plan& plan, std::span<rhi::Resource* const> resources) {
  targets_.resize(plan.attachments.size());
  scopes_.clear();
  for (const RenderScope& scope : plan.scopes) {
    const Rect whole{0, 0, scope.width, scope.height};
    LoweredScope lowered{.targets = scope.attachments,
                         .colors = scope.attachments.count - (scope.has_depth ? 1 : 0),
                         .end_call = schedule_.scope_end(count_of(scopes_)),
                         .viewport = native_viewport(whole, 0, 1),
                         .area = native_rect(whole)};
    for (std::uint32_t i = 0; i < scope.attachments.count; ++i) {
      LoweredTarget& target = targets_[scope.attachments.first + i];
      WEFT_TRY_SET(target, lower_target(plan.attachments[scope.attachments.first + i], frame, resources));
      lowered.handles[i] = target.view->target();
      lowered.resolves = lowered.resolves || target.resolve != nullptr;
    }
    scopes_.push_back(lowered);
  }
  return {};
}

Result<Plan> Lowering::raise(const Structure& frame, const Plan& plan) const {
  // The runtime refuses to run a plan that resolves depth, and says why.
  const auto resolves_depth = [&](const Attachment& attachment) {
    return attachment.resolve != no_index && attachment.layout != Layout::color;
  };
  if (std::ranges::none_of(plan.attachments, resolves_depth)) {
    WEFT_TRY(check::check_schedule(frame, plan, schedule_, device_of(*this).heap_tier()));
  }
  return plan;
}

std::unique_ptr<rhi::LoweredPlan> Device::create_lowered_plan() { return std::make_unique<Lowering>(*this); }

}  // namespace weft::d3d12
