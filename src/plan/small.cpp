#include "plan/phases.hpp"

// The order with the least memory is hard to find in general. This starts from two good guesses, and improves each
// by moving passes that free memory earlier and passes that take memory later. If the second guess is far worse,
// its round goes to the first again. Further rounds gain almost nothing.

namespace weft::planning {
namespace {

class OrderSearch {
 public:
  OrderSearch(Workspace& work, SmallScratch& scratch, ScheduleScratch& schedule)
      : work_(work), scratch_(scratch), schedule_(schedule) {}

  std::uint64_t run() {
    judge();
    improve();
    const std::uint64_t first = least_;
    order_just_in_time();
    if (judge() > first + first / 2) {
      work_.order = scratch_.best;
    }
    improve();
    work_.order = scratch_.best;
    return least_;
  }

 private:
  /// Keeps the current order if it is the best so far, and gives its peak.
  std::uint64_t judge() {
    const std::uint64_t peak = serial_peak(work_, work_.order, schedule_.counts);
    if (peak < least_) {
      least_ = peak;
      scratch_.best = work_.order;
    }
    return peak;
  }

  void improve() {
    spread();
    hoist();
    gather();
    spread();
    // Passes that are put off to one step keep their order. A step each would interleave the branches that end there.
    delay_passes<Gaps::ignored>(work_, schedule_);
    relieve_peaks(work_, schedule_);
    gather();
    judge();
  }

  /// Gives each pass a step, with a free one on either side for passes to move to.
  void spread() {
    std::uint32_t step = 1;
    for (const std::uint32_t pass : work_.order) {
      work_.step_of[pass] = step;
      step += 2;
    }
    use_one_queue(work_, step);
  }

  void gather() { order_by_step(work_, scratch_.stack); }

  /// Moves each pass that frees at least what it takes to the earliest step at which it does.
  void hoist() {
    const std::span<std::uint32_t> seen = filled(schedule_.counts, work_.resources.size(), 0);
    const std::span<std::uint32_t> free_from = filled(schedule_.latest, work_.resources.size(), 0);
    for (const std::uint32_t pass : work_.order) {
      std::int64_t freed = 0;
      std::uint32_t earliest = 0;
      for (const Touch& touch : work_.touches_of(pass)) {
        const auto bytes = static_cast<std::int64_t>(work_.bytes[touch.resource]);
        freed -= seen[touch.resource]++ == 0 ? bytes : 0;
        if (bytes != 0 && seen[touch.resource] == work_.resources[touch.resource].touches) {
          freed += bytes;
          earliest = std::max(earliest, free_from[touch.resource]);
        }
      }
      std::uint32_t& step = work_.step_of[pass];
      if (freed > 0) {
        // Passes of one step keep their order, so this one can share the step of what it waits for.
        for (const PassGraph::Edge& edge : work_.graph.into(pass)) {
          earliest = std::max(earliest, work_.step_of[edge.from]);
        }
        step = earliest;
      }
      for (const Touch& touch : work_.touches_of(pass)) {
        free_from[touch.resource] = std::max(free_from[touch.resource], step);
      }
    }
  }

  /// From the frame's end backwards: right before each pass come the passes that only it still waits for, the one
  /// with the shortest history last. So each branch runs in one piece, however the declaration interleaves them.
  void order_just_in_time() {
    step_early(work_, work_.order, 0);
    const std::span<std::uint32_t> dependents = filled(schedule_.counts, work_.passes.size(), 0);
    for (const std::uint32_t pass : work_.order) {
      for (const PassGraph::Edge& edge : work_.graph.into(pass)) {
        ++dependents[edge.from];
      }
    }
    std::vector<std::uint32_t>& stack = scratch_.stack;
    stack.clear();
    const auto deepest_first = [&](std::ptrdiff_t from) {
      std::ranges::sort(stack.begin() + from, stack.end(), {},
                        [&](std::uint32_t pass) { return std::uint64_t{~work_.step_of[pass]} << 32U | pass; });
    };
    std::ranges::copy_if(work_.order, std::back_inserter(stack),
                         [&](std::uint32_t pass) { return dependents[pass] == 0; });
    deepest_first(0);
    for (auto slot = work_.order.rbegin(); !stack.empty(); ++slot) {
      *slot = stack.back();
      stack.pop_back();
      const std::ptrdiff_t from = std::ssize(stack);
      for (const PassGraph::Edge& edge : work_.graph.into(*slot)) {
        if (--dependents[edge.from] == 0) {
          stack.push_back(edge.from);
        }
      }
      deepest_first(from);
    }
  }

  Workspace& work_;
  SmallScratch& scratch_;
  ScheduleScratch& schedule_;
  std::uint64_t least_ = ~std::uint64_t{0};
};

}  // namespace

std::uint64_t order_for_memory(Workspace& work, SmallScratch& scratch, ScheduleScratch& schedule) {
  return OrderSearch(work, scratch, schedule).run();
}

void step_thriftily(Workspace& work, ScheduleScratch& scratch) {
  const std::span<std::uint32_t> seen = filled(scratch.counts, work.resources.size(), 0);
  std::uint32_t step = 0;
  std::uint32_t previous = no_index;
  std::uint32_t bytes_free_from = 0;
  for (const std::uint32_t pass : work.order) {
    bool opens = false;
    bool closes = false;
    for (const Touch& touch : work.touches_of(pass)) {
      if (work.bytes[touch.resource] != 0) {
        opens |= seen[touch.resource]++ == 0;
        closes |= seen[touch.resource] == work.resources[touch.resource].touches;
      }
    }
    work.step_of[pass] = step = std::max({step, step_after(work, pass, previous), opens ? bytes_free_from : 0});
    bytes_free_from = closes ? step + 1 : bytes_free_from;
    previous = pass;
  }
  use_one_queue(work, work.order.empty() ? 0 : step + 1);
}

}  // namespace weft::planning
