// From a declared frame to its plan, and to the objects that run it.

#include <algorithm>
#include <exception>
#include <functional>

#include "runtime/graph_state.hpp"

namespace weft::detail {
namespace {

/// Memory that no frame has needed for this long is released.
constexpr std::uint64_t frames_kept_idle = 128;
/// Enough for three or four swapchain images, times two of history.
constexpr std::size_t most_instances = 8;

/// Kept commands hold the labels of their passes.
std::uint64_t hash_of_names(const Structure& frame) {
  std::uint64_t hash = 0;
  for (const std::span<const Label> labels : {frame.pass_labels, frame.group_labels}) {
    for (const Label& label : labels) {
      hash = (hash + label.group) * 0x9E3779B97F4A7C15U + std::hash<std::string_view>{}(label.name());
    }
  }
  return hash;
}

}  // namespace

Status GraphState::find_plan() {
  current_ = nullptr;
  if (declaration.failed()) [[unlikely]] {
    return Failure(*declaration.error);
  }
  recording_.frame = declaration.structure();
  if (options_.cached_plans != 0) {
    current_ = cache_.find(recording_.frame, plan_options_);
  }
  if (current_ == nullptr) {
    return build_plan();
  }
  ++stats.plans_reused;
  return success();
}

Status GraphState::build_plan() {
  CachedPlan& entry = cache_.spare();
  WEFT_TRY(planner_.plan(recording_.frame, model_, plan_options_, entry.plan));
  ++stats.plans_built;
  if (verifies_) {
    WEFT_TRY(verify_plan(entry.plan, {}, true));
  }
  for (std::unique_ptr<Running>& dropped : cache_.keep_spare(recording_.frame, plan_options_, options_.cached_plans)) {
    stop_running(dropped);
  }
  current_ = &entry;
  try {
    if (options_.on_plan) {
      options_.on_plan(recording_.frame, entry.plan);
    }
  } catch (const std::exception& exception) {
    return fail(ErrorCode::callback_failed, "on_plan threw: {}", exception.what());
  } catch (...) {
    return fail(ErrorCode::callback_failed, "on_plan threw");
  }
  return success();
}

Status GraphState::lower_without_objects(const Plan& plan) {
  if (!scratch_lowering_) {
    scratch_lowering_ = device.rhi().create_lowered_plan();
  }
  return scratch_lowering_->lower(recording_.frame, plan, {});
}

Result<const Plan*> GraphState::plan_frame() {
  WEFT_TRY(find_plan());
  WEFT_TRY(lower_without_objects(current_->plan));
  return &current_->plan;
}

void GraphState::stop_running(std::unique_ptr<Running>& running) {
  if (running) {
    last_run_ = last_run_ == running.get() ? nullptr : last_run_;
    device.graveyard().bury_after_submitted(as_retirable(std::move(running)), *lane_);
  }
}

void GraphState::stop_outdated() {
  for (const std::unique_ptr<CachedPlan>& entry : cache_.plans()) {
    // Without heaps to take turns in, each plan's objects have memory of their own.
    const bool idle = !model_.placed_memory && entry->last_used + frames_kept_idle < stats.frames;
    if (entry->running && (idle || entry->running->transients.outdated())) {
      stop_running(entry->running);
    }
  }
}

Status GraphState::realise(Running& running) {
  const bool headroom = plan_options_.budget >= PlanOptions::automatic_budget;
  const std::vector<bool> storage_only = device.rhi().traits().samples_storage_layout
                                             ? find_storage_only(recording_.frame, current_->plan)
                                             : std::vector<bool>(current_->plan.resources.size());
  Result<Transients> made = pool_.realise(recording_.frame, current_->plan, storage_only, headroom);
  if (!made && made.error().code == ErrorCode::out_of_memory) {
    // Earlier frames and other plans may hold the memory that this one needs.
    WEFT_TRY(timelines_[0]->wait(done_));
    pool_.drop_idle(0);
    for (const std::unique_ptr<CachedPlan>& entry : cache_.plans()) {
      entry->running.reset();
    }
    last_run_ = nullptr;
    device.graveyard().collect();
    made = pool_.realise(recording_.frame, current_->plan, storage_only, false);
  }
  stop_outdated();
  WEFT_TRY_SET(running.transients, std::move(made));
  if (std::ranges::find(storage_only, true) != storage_only.end()) {
    running.settled = settle_layouts(recording_.frame, current_->plan, storage_only, running.transients);
  }
  return success();
}

Status GraphState::start_running(Chunking chunking) {
  current_->last_used = stats.frames;
  if (stats.frames % 16 == 15) [[unlikely]] {
    pool_.drop_idle(frames_kept_idle);
    stop_outdated();
  }
  if (!current_->running || current_->running->script.chunking != chunking) [[unlikely]] {
    stop_running(current_->running);
    auto running = std::make_unique<Running>();
    WEFT_TRY_SET(running->script, write_script(recording_.frame, current_->plan, device.rhi().info(), chunking));
    WEFT_TRY(realise(*running));
    const std::span<const Import> imports = declaration.imports.items();
    for (const ImportState& state : current_->plan.imports) {
      const auto found = std::ranges::lower_bound(imports, state.resource, {}, &Import::resource);
      running->imports.push_back(static_cast<std::uint32_t>(found - imports.begin()));
    }
    running->instances.resize(slots_.size());
    current_->running = std::move(running);
  }
  pool_.touch(current_->plan, current_->running->transients);
  return success();
}

Result<Instance*> GraphState::find_instance() {
  Running& running = *current_->running;
  environment_.resize(3 + std::size_t{declaration.imports.size()});
  std::uint64_t* id = environment_.data();
  *id++ = declaration.uniforms.empty() ? 0 : slot().uniforms->id();
  *id++ = recording_.timings != nullptr ? recording_.timestamps->id() : 0;
  *id++ = recording_.labels && running.script.has_data_passes ? hash_of_names(recording_.frame) : 0;
  for (const Import& import : declaration.imports.items()) {
    *id++ = import.object->id();
  }

  std::vector<std::unique_ptr<Instance>>& instances = running.instances[recording_.slot];
  for (const std::unique_ptr<Instance>& instance : instances) {
    if (same_bytes(instance->environment, environment_)) {
      instance->last_used = stats.frames;
      return instance.get();
    }
  }
  Instance& instance = instances.size() < most_instances
                           ? *instances.emplace_back(std::make_unique<Instance>())
                           : **std::ranges::min_element(instances, {}, &Instance::last_used);
  instance.last_used = stats.frames;
  const Plan& plan = running.settled ? running.settled->plan : current_->plan;
  WEFT_TRY(instance.bind(device.rhi(), declaration, plan, running.script, running.transients, environment_));
  return &instance;
}

}  // namespace weft::detail
