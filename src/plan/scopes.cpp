#include "plan/phases.hpp"

namespace weft::planning {
namespace {

std::span<Touch> touches_of(Workspace& work, const Target& target) {
  return {work.touches.data() + target.touches.first, target.touches.count};
}

LoadOp load_for(const UseDecl& use) {
  if (reads(use.access)) {
    return LoadOp::load;
  }
  return use.detail == UseDecl::cleared ? LoadOp::clear : LoadOp::discard;
}

/// Attachment `number` of the scope that `passes` share. If any of them writes it, the first pass's touches come to
/// stand for those of all.
Attachment unite_targets(Workspace& work, std::span<const PlannedPass> passes, std::uint32_t number) {
  const auto target_of = [&](const PlannedPass& pass) -> const Target& { return work.targets_of(pass.pass)[number]; };
  const Target& first = target_of(passes.front());
  Attachment attachment = target_of(passes.back()).attachment;
  attachment.use = first.attachment.use;
  attachment.load = load_for(work.frame.uses[attachment.use]);
  const Target* last_writer = nullptr;
  for (const PlannedPass& pass : passes) {
    if (target_of(pass).attachment.layout != Layout::read_only) {
      last_writer = &target_of(pass);
    }
  }
  if (last_writer == nullptr) {
    attachment.store = StoreOp::none;
    return attachment;
  }
  attachment.layout = last_writer->attachment.layout;
  const ResourceFlags import = work.resources[attachment.resource].import;
  const bool lives_on =
      import != ResourceFlags::none || work.lifetimes[attachment.resource].last > work.step_of[passes.front().pass];
  const bool needed = any(import, ResourceFlags::manual) ||
                      std::ranges::any_of(touches_of(work, *last_writer),
                                          [](const Touch& touch) { return any(touch.effect, Effect::needed); });
  attachment.store = lives_on && needed ? StoreOp::store : StoreOp::discard;
  if (passes.size() > 1) {
    SyncState state{.layout = attachment.layout};
    for (const PlannedPass& pass : passes) {
      for (Touch& touch : touches_of(work, target_of(pass))) {
        widen(state, touch.state);
        touch.effect |= &pass == passes.data() ? Effect::writes : Effect::in_scope;
      }
    }
    for (Touch& touch : touches_of(work, first)) {
      touch.state = state;
    }
  }
  return attachment;
}

/// Adds the scope that begins with `pass`, and its passes from `Plan::passes[first]` on. Gives how many those are.
std::uint32_t add_scope(Workspace& work, std::uint32_t pass, std::uint32_t first) {
  Plan& plan = *work.plan;
  Slice passes{first, 0};
  for (std::uint32_t at = pass; at != no_index && work.step_of[at] == work.step_of[pass];
       at = work.passes[at].chain_next) {
    plan.passes[first + passes.count++] = {at, count_of(plan.scopes)};
  }
  const Slice attachments{count_of(plan.attachments), work.passes[pass].targets.count};
  for (std::uint32_t number = 0; number < attachments.count; ++number) {
    plan.attachments.push_back(unite_targets(work, passes.of(plan.passes), number));
  }
  const Attachment& last = plan.attachments.back();
  const ImageShape& shape = work.frame.resources[last.resource].shape;
  const Extent size = mip_extent(shape.size, last.range.first_mip);
  plan.scopes.push_back({passes, attachments, last.layout != Layout::color, shape.samples, size.width, size.height,
                         last.range.layer_count});
  return passes.count;
}

}  // namespace

void form_scopes(Workspace& work, std::vector<std::uint32_t>& scratch) {
  Plan& plan = *work.plan;
  plan.scopes.clear();
  plan.attachments.clear();
  plan.passes.resize(work.order.size());
  order_by_step(work, scratch);
  work.step_passes.resize(work.step_count);
  for (std::uint32_t step = 0; step < work.step_count; ++step) {
    work.step_passes[step] = {work.sorter.first(step), work.sorter.end(step) - work.sorter.first(step)};
  }
  std::uint32_t count = 0;
  for (const std::uint32_t index : work.order) {
    const Pass& pass = work.passes[index];
    if (pass.targets.count == 0) {
      plan.passes[count++] = {index};
    } else if (pass.chain_previous == no_index || work.step_of[pass.chain_previous] != work.step_of[index]) {
      count += add_scope(work, index, count);
    }
  }
}

}  // namespace weft::planning
