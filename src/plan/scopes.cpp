#include "plan/phases.hpp"

namespace weft::planning {
namespace {

std::span<Touch> touches_of(Workspace& work, const Target& target) {
  return {work.touches.data() + target.touches.first, target.touches.count};
}

/// Lets the touches of a scope's first pass stand for those of all its passes, on one attachment that is written.
[[gnu::noinline]] void unite_touches(Workspace& work, std::span<const PlannedPass> passes, std::uint32_t number,
                                     Layout layout) {
  SyncState state{.layout = layout};
  for (const PlannedPass& pass : passes) {
    for (Touch& touch : touches_of(work, work.targets_of(pass.pass)[number])) {
      widen(state, touch.state);
      touch.effect |= &pass == passes.data() ? Effect::writes : Effect::in_scope;
    }
  }
  for (Touch& touch : touches_of(work, work.targets_of(passes.front().pass)[number])) {
    touch.state = state;
  }
}

StoreOp store_for(Workspace& work, const Target& last_writer, std::uint32_t step) {
  Effect effects = Effect::none;
  for (const Touch& touch : touches_of(work, last_writer)) {
    effects |= touch.effect;
  }
  // What needs the contents may be a later pass of this very scope.
  const bool lives_on = any(effects, Effect::imported) || work.lifetimes[last_writer.resource].last > step;
  return any(effects, Effect::manual) || (lives_on && any(effects, Effect::needed)) ? StoreOp::store : StoreOp::discard;
}

/// Fills in attachment `number` of the scope that `passes` share.
void unite_targets(Workspace& work, std::span<const PlannedPass> passes, std::uint32_t number, Attachment& attachment) {
  const Target& first = work.targets_of(passes.front().pass)[number];
  const Target* last = &first;
  const Target* last_writer = writes(first.access) ? &first : nullptr;
  for (const PlannedPass& pass : passes.subspan(1)) {
    last = &work.targets_of(pass.pass)[number];
    last_writer = writes(last->access) ? last : last_writer;
  }
  const LoadOp unread = first.cleared ? LoadOp::clear : LoadOp::discard;
  attachment.resource = first.resource;
  attachment.range = first.range;
  attachment.layout = Layout::read_only;
  attachment.load = overwrites(first.access) ? unread : LoadOp::load;
  attachment.store = StoreOp::none;
  attachment.use = first.use;
  attachment.resolve = no_index;
  attachment.resolve_range = {};
  if (last->resolve != no_index) {
    attachment.resolve = work.targets[last->resolve].resource;
    attachment.resolve_range = work.targets[last->resolve].range;
  }
  if (last_writer != nullptr) {
    attachment.layout = access_rules[index_of(last_writer->access)].state.layout;
    attachment.store = store_for(work, *last_writer, work.step_of[passes.front().pass]);
    if (passes.size() > 1) {
      unite_touches(work, passes, number, attachment.layout);
    }
  }
}

/// Fills in the scope that begins with `pass`, given where its passes and its attachments begin.
void fill_scope(Workspace& work, std::uint32_t pass, std::uint32_t index, RenderScope& scope) {
  Plan& plan = *work.plan;
  for (std::uint32_t at = pass; at != no_index && work.step_of[at] == work.step_of[pass];
       at = work.passes[at].chain_next) {
    plan.passes[scope.passes.first + scope.passes.count++] = {at, index};
  }
  const std::span<const Target> targets = work.targets_of(pass);
  scope.attachments.count = count_of(targets);
  Attachment* attachments = room(plan.attachments, scope.attachments.end()).data() + scope.attachments.first;
  for (const std::uint32_t number : Indices(0, scope.attachments.count)) {
    unite_targets(work, scope.passes.of(plan.passes), number, attachments[number]);
  }
  const Target& last = targets.back();
  const ImageShape& shape = work.frame.resources[last.resource].shape;
  scope.has_depth = attachments[targets.size() - 1].layout != Layout::color;
  scope.samples = shape.samples;
  scope.width = std::max(shape.size.width >> last.range.first_mip, 1U);
  scope.height = std::max(shape.size.height >> last.range.first_mip, 1U);
  scope.layers = last.range.layer_count;
}

}  // namespace

void form_scopes(Workspace& work, std::vector<std::uint32_t>& scratch) {
  Plan& plan = *work.plan;
  plan.passes.resize(work.order.size());
  order_by_step(work, scratch);
  const std::span<std::uint32_t> step_starts = room(work.step_starts, work.step_count + 1);
  step_starts[0] = 0;
  std::ranges::copy(work.sorter.ends(work.step_count), step_starts.begin() + 1);
  std::uint32_t passes = 0;
  std::uint32_t scopes = 0;
  std::uint32_t attachments = 0;
  for (const std::uint32_t index : work.order) {
    const Pass& pass = work.passes[index];
    if (pass.targets.count == 0) {
      plan.passes[passes++] = {index};
    } else if (pass.chain_previous == no_index || work.step_of[pass.chain_previous] != work.step_of[index]) {
      RenderScope& scope = room(plan.scopes, scopes + 1).back();
      scope.passes = {passes, 0};
      scope.attachments = {attachments, 0};
      fill_scope(work, index, scopes++, scope);
      passes = scope.passes.end();
      attachments = scope.attachments.end();
    }
  }
  plan.scopes.resize(scopes);
  plan.attachments.resize(attachments);
}

}  // namespace weft::planning
