#include <optional>

#include "base/failure.hpp"
#include "plan/barriers.hpp"
#include "plan/phases.hpp"
#include "plan/place.hpp"

namespace weft {
namespace planning {
namespace {

struct Scratch {
  std::vector<std::uint32_t> indices;
  VersionScratch versions;
  std::vector<Demand> demands;
  DependencyScratch dependencies;
  ScheduleScratch schedule;
  SmallScratch small;
  QueueScratch queues;
  PlaceScratch place;
  BarrierScratch barriers;
};

/// What the automatic budget adds to the needs of the declared order.
constexpr std::uint64_t automatic_allowance = std::uint64_t{256} << 20U;
/// How often `fast` aims lower after placement went over the budget.
constexpr int budget_attempts = 4;

/// Schedules and places, as often as it takes to meet the options.
class Arranger {
 public:
  Arranger(Workspace& work, Scratch& scratch) : work_(work), scratch_(scratch), options_(work.options) {}

  Status arrange() {
    work_.has_forked = false;
    has_async_ = find_async_passes(work_);
    work_.step_of.resize(work_.passes.size());
    const bool fast = options_.schedule == Schedule::fast;
    find_dependencies(work_, scratch_.dependencies, fast ? ReaderOrder::urgency : ReaderOrder::declared);
    if (fast) {
      WEFT_TRY(arrange_fast());
    } else if (options_.schedule == Schedule::small) {
      WEFT_TRY(arrange_small());
    } else {
      WEFT_TRY(arrange_in_order());
    }
    return options_.full_barriers ? separate_passes() : Status{};
  }

 private:
  Status place_transients(Effort effort = Effort::usual) { return place(work_, scratch_.place, effort); }
  [[nodiscard]] std::uint64_t placed() const { return work_.plan->transient_bytes(); }

  Status arrange_in_order() {
    if (options_.schedule == Schedule::random) {
      shuffle(work_, scratch_.schedule);
    }
    const bool forks = has_async_ && step_on_queues(work_, scratch_.queues);
    if (!forks) {
      use_one_queue(work_, step_in_order(work_, work_.order, 0));
    }
    find_lifetimes(work_, work_.order);
    if (forks) {
      share_between_queues(work_);
    }
    return place_transients();
  }

  /// Schedules `order` to keep at most `bytes` live, and gives the peak.
  std::uint64_t step_and_delay(std::uint64_t bytes) {
    step_within(work_, scratch_.schedule, bytes);
    delay_passes(work_, scratch_.schedule);
    if (const std::uint64_t peak = peak_bytes(work_, scratch_.schedule); peak <= bytes) {
      return peak;
    }
    // Delayed passes have piled up at some step.
    step_within(work_, scratch_.schedule, bytes);
    find_lifetimes(work_, work_.order);
    return peak_bytes(work_, scratch_.schedule);
  }

  /// Takes the fewest steps that `order`'s own peak allows, unless they leave gaps that more steps would close.
  Status arrange_for_peak(std::uint64_t least) {
    step_and_delay(least);
    WEFT_TRY(place_transients(Effort::brief));
    const std::uint64_t in_few_steps = placed();
    if (in_few_steps <= least) {
      return {};
    }
    step_thriftily(work_, scratch_.schedule);
    find_lifetimes(work_, work_.order);
    WEFT_TRY(place_transients(in_few_steps <= tolerable(least) ? Effort::brief : Effort::usual));
    if (placed() < in_few_steps) {
      return {};
    }
    step_and_delay(least);
    return place_transients(Effort::brief);
  }

  Status arrange_small() { return arrange_for_peak(order_for_memory(work_, scratch_.small, scratch_.schedule)); }

  /// Whether transients with this peak fit the budget. If so, they have been placed.
  Result<bool> place_within_budget(std::uint64_t peak) {
    if (!fits(peak)) {
      return false;
    }
    WEFT_TRY(place_transients());
    return fits(placed());
  }

  /// Pooled objects take much more than the peak of live bytes, so only placing them tells what an order needs.
  Status measure_pooled_budget() {
    use_one_queue(work_, step_singly(work_, work_.declared));
    find_lifetimes(work_, work_.declared);
    WEFT_TRY(place_transients());
    automatic_budget_ = placed() + automatic_allowance;
    return {};
  }

  Status arrange_fast() {
    if (!work_.device->placed_memory && options_.budget == PlanOptions::automatic_budget) {
      WEFT_TRY(measure_pooled_budget());
    }
    if (has_async_ && step_on_queues(work_, scratch_.queues)) {
      delay_passes(work_, scratch_.schedule);
      share_between_queues(work_);
      if (options_.force_async) {
        return place_transients();
      }
      WEFT_TRY_SET(const bool done, place_within_budget(peak_bytes(work_, scratch_.schedule)));
      if (done) {
        return {};
      }
      stop_sharing(work_);
    }
    use_one_queue(work_, step_early(work_, work_.order, 0));
    delay_passes(work_, scratch_.schedule);
    WEFT_TRY_SET(const bool done, place_within_budget(relieve_peaks(work_, scratch_.schedule)));
    return done ? Status{} : trade_steps_for_memory();
  }

  /// Whether some schedule that follows `order` fits the budget. If so, its transients have been placed.
  Result<bool> fit_order(std::uint64_t limit) {
    // Placement leaves some bytes unused, so the live bytes stay a little below the budget.
    std::uint64_t aim = limit - limit / 64;
    for (int attempt = 1; attempt <= budget_attempts; ++attempt) {
      const std::uint64_t peak = step_and_delay(aim);
      if (peak > limit) {
        break;
      }
      WEFT_TRY(place_transients());
      if (placed() <= limit) {
        return true;
      }
      const double share = static_cast<double>(limit) / static_cast<double>(placed()) - 0.01 * attempt;
      aim = static_cast<std::uint64_t>(static_cast<double>(std::min(aim, peak)) * std::max(share, 0.0));
    }
    return false;
  }

  Status trade_steps_for_memory() {
    WEFT_TRY_SET(bool done, fit_order(budget()));
    if (done) {
      return {};
    }
    find_dependencies(work_, scratch_.dependencies, ReaderOrder::declared);
    const std::uint64_t least = order_for_memory(work_, scratch_.small, scratch_.schedule);
    if (least < budget()) {
      WEFT_TRY_SET(done, fit_order(budget()));
    }
    return done ? Status{} : arrange_for_peak(least);
  }

  /// Without aliasing, no order saves anything.
  bool fits(std::uint64_t bytes) {
    return !options_.alias || (options_.budget == PlanOptions::automatic_budget && bytes <= automatic_allowance) ||
           bytes <= budget();
  }

  std::uint64_t budget() {
    if (options_.budget != PlanOptions::automatic_budget) {
      return options_.budget;
    }
    if (!automatic_budget_) {
      automatic_budget_ = declared_peak(work_, scratch_.schedule) + automatic_allowance;
    }
    return *automatic_budget_;
  }

  /// Keeps the order, and gives each pass a step of its own.
  Status separate_passes() {
    order_by_step(work_, scratch_.indices);
    use_one_queue(work_, step_singly(work_, work_.order));
    find_lifetimes(work_, work_.order);
    return place_transients();
  }

  Workspace& work_;
  Scratch& scratch_;
  const PlanOptions& options_;
  /// Whether any kept pass has a second queue.
  bool has_async_ = false;
  std::optional<std::uint64_t> automatic_budget_;
};

Status run_phases(Workspace& work, Scratch& scratch) {
  WEFT_TRY(check_resources(work, scratch.indices));
  WEFT_TRY(check_passes(work, scratch.indices));
  WEFT_TRY(order_by_versions(work, scratch.versions));
  WEFT_TRY(cull(work, scratch.demands));
  WEFT_TRY(find_footprints(work));
  WEFT_TRY(Arranger(work, scratch).arrange());
  if (!work.device->placed_memory) {
    WEFT_TRY(unite_pooled_usages(work, scratch.place));
  }
  form_scopes(work, scratch.indices);
  settle_imports(work, scratch.barriers);
  place_barriers(work, scratch.barriers);
  return {};
}

}  // namespace
}  // namespace planning

struct Planner::Workspace {
  planning::Workspace work;
  planning::Scratch scratch;
};

Planner::Planner() : workspace_(std::make_unique<Workspace>()) {}
Planner::Planner(Planner&& other) noexcept = default;
Planner& Planner::operator=(Planner&& other) noexcept = default;
Planner::~Planner() = default;

Status Planner::plan(const Structure& frame, DeviceModel& device, const PlanOptions& options, Plan& plan) {
  planning::Workspace& work = workspace_->work;
  work.frame = frame;
  work.device = &device;
  work.options = options;
  work.plan = &plan;
  return planning::run_phases(work, workspace_->scratch);
}

Footprint DeviceModel::footprint(const ResourceDecl& resource, Usage /*usage*/, bool /*shared*/) {
  constexpr std::uint64_t alignment = 256;
  const std::uint64_t bytes = resource.kind == ResourceKind::buffer ? resource.bytes : packed_bytes(resource.shape);
  return {align_up(bytes, alignment), alignment};
}

std::uint64_t Plan::transient_bytes() const {
  return std::transform_reduce(heaps.begin(), heaps.end(), std::uint64_t{0}, std::plus{},
                               [](const Heap& heap) { return heap.bytes; });
}

std::uint32_t Plan::barrier_calls() const {
  return static_cast<std::uint32_t>(
      std::ranges::count_if(steps, [](const Step& step) { return step.barriers.count > 0; }));
}

}  // namespace weft
