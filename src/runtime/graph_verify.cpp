// Having the verifier check a new plan, and the barriers that the graph puts before it.

#include <algorithm>

#include "runtime/graph_state.hpp"
#include "runtime/poison.hpp"

namespace weft::detail {
namespace {

/// More than a frame's swapchain images and histories go through.
constexpr std::size_t most_remembered_settings = 16;

Status check_safety(const Structure& frame, const std::vector<Violation>& violations, std::string_view what) {
  if (violations.empty()) {
    return {};
  }
  const Violation& first = violations.front();
  Error error = make_error(ErrorCode::unsafe_plan, "{} has {} faults, which are Weft's own; the first: {}", what,
                           violations.size(), first.message);
  if (first.pass != no_index) {
    error.pass = frame.pass_name(first.pass);
    error.where = frame.pass_labels[first.pass].where;
  }
  if (first.resource != no_index) {
    error.resource = frame.resource_name(first.resource);
  }
  return Failure(std::move(error));
}

}  // namespace

Status GraphState::verify_plan(const Plan& plan, const verifier::Setting& setting, bool natively) {
  const Structure& frame = recording_.frame;
  WEFT_TRY(check_safety(frame, verifier::verify_in(setting, frame, model_, plan), "the plan"));
  if (!natively) {
    return {};
  }
  WEFT_TRY(lower_without_objects(plan));
  WEFT_TRY_SET(const Plan native, scratch_lowering_->raise(frame, plan));
  return check_safety(frame, verifier::verify_in(setting, frame, model_, native), "the plan's native form");
}

Status GraphState::verify_prologue() {
  Running& running = *current_->running;
  const bool heaps_busy = last_run_ != &running;
  bool as_assumed = !heaps_busy && prologue_.empty();
  setting_.clear();
  for (const ImportState& assumed : current_->plan.imports) {
    const Import& import = import_for(assumed);
    setting_.push_back(import.state != nullptr ? state_of(import) : assumed.entry);
    as_assumed &= setting_.back() == assumed.entry;
  }
  setting_.push_back(heaps_busy ? full_barrier.before : SyncState{});
  if (as_assumed || std::ranges::find(running.verified, setting_) != running.verified.end()) {
    return {};
  }

  // The objects matter to the frame that prepares them, and to the one after it, which the verifier also replays.
  const SettledPlan* settled = heaps_busy && running.settled ? &*running.settled : nullptr;
  std::vector<verifier::Object> objects;
  for (std::size_t index = 0; settled != nullptr && index < settled->storage_only.size(); ++index) {
    objects.push_back({running.transients.resources[index], settled->storage_only[index]});
  }
  const std::vector<verifier::Fill> fills = poison_fills(recording_.frame, current_->plan, running.script);
  const verifier::Setting setting{objects, std::span(setting_).first(setting_.size() - 1), heaps_busy, prologue_,
                                  fills};
  WEFT_TRY(verify_plan(settled != nullptr ? settled->plan : current_->plan, setting, settled != nullptr));
  if (running.verified.size() == most_remembered_settings) {
    running.verified.erase(running.verified.begin());
  }
  running.verified.push_back(setting_);
  return {};
}

}  // namespace weft::detail
