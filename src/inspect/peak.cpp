#include "inspect/peak.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/numbers.hpp"

// A *stretch* is one graphics batch, or the batches between a fork and its join. Within a stretch, a transient that
// only one queue uses there is live for some of that queue's steps; any other is live throughout, or not at all.

namespace weft::inspect {
namespace {

/// Half open.
struct Span {
  std::uint32_t first = 0;
  std::uint32_t end = 0;

  [[nodiscard]] bool holds(std::uint32_t at) const { return first <= at && at < end; }
};

/// A transient's uses within one stretch.
struct Visit {
  std::uint32_t stretch = no_index;
  std::uint32_t batch = 0;
  Span steps{};
  bool one_queue = true;

  void add(const Visit& use) {
    one_queue &= use.batch == batch;
    steps.end = use.steps.end;
  }
};

struct Life {
  std::uint32_t resource = 0;
  Span stretches{};
  std::array<Span, 2> steps{};
};

std::vector<std::uint32_t> number_stretches(const Plan& plan) {
  std::vector<std::uint32_t> stretch_of(plan.batches.size());
  for (std::size_t at = 1; at < plan.batches.size(); ++at) {
    const Batch& batch = plan.batches[at];
    const bool beside = plan.batches[at - 1].queue != Queue::graphics &&
                        (batch.queue != Queue::graphics || batch.waits == Batch{}.waits);
    stretch_of[at] = stretch_of[at - 1] + (beside ? 0 : 1);
  }
  return stretch_of;
}

Life life_between(const Plan& plan, std::uint32_t resource, const Visit& first, const Visit& last) {
  Life life{resource, {first.stretch + (first.one_queue ? 1 : 0), last.stretch + (last.one_queue ? 0 : 1)}};
  if (first.stretch == last.stretch && first.one_queue) {
    return {resource, {}, {first.steps}};
  }
  life.steps[0] = first.one_queue ? Span{first.steps.first, plan.batches[first.batch].steps.end()} : Span{};
  life.steps[1] = last.one_queue ? Span{plan.batches[last.batch].steps.first, last.steps.end} : Span{};
  return life;
}

std::vector<Life> find_lives(const Structure& frame, const Plan& plan, const std::vector<std::uint32_t>& stretch_of) {
  std::vector<Visit> firsts(plan.resources.size());
  std::vector<Visit> lasts(plan.resources.size());
  for (std::uint32_t batch = 0; batch < plan.batches.size(); ++batch) {
    for (std::uint32_t step = plan.batches[batch].steps.first; step < plan.batches[batch].steps.end(); ++step) {
      const Visit visit{stretch_of[batch], batch, {step, step + 1}};
      for (const PlannedPass& planned : plan.steps[step].passes.of(plan.passes)) {
        for (const UseDecl& use : frame.uses_of(planned.pass)) {
          const std::uint32_t resource = plan.resources[use.version.resource()].actual;
          Visit& last = lasts[resource] = lasts[resource].stretch == visit.stretch ? lasts[resource] : visit;
          last.add(visit);
          firsts[resource] = firsts[resource].stretch >= visit.stretch ? last : firsts[resource];
        }
      }
    }
  }
  std::vector<Life> lives;
  for (std::uint32_t resource = 0; resource < plan.resources.size(); ++resource) {
    if (plan.resources[resource].heap != no_index) {
      lives.push_back(life_between(plan, resource, firsts[resource], lasts[resource]));
    }
  }
  return lives;
}

/// For each batch, the first of its steps with passes that has the most of `bytes`, or `no_index`.
std::vector<std::uint32_t> busiest_steps(const Plan& plan, const std::vector<std::uint64_t>& bytes) {
  std::vector<std::uint32_t> found;
  for (const Batch& batch : plan.batches) {
    std::uint32_t& best = found.emplace_back(no_index);
    for (std::uint32_t step = batch.steps.first; step < batch.steps.end(); ++step) {
      if (plan.steps[step].passes.count != 0 && (best == no_index || bytes[step] > bytes[best])) {
        best = step;
      }
    }
  }
  return found;
}

}  // namespace

Peak find_peak(const Structure& frame, const Plan& plan) {
  const std::vector<std::uint32_t> stretch_of = number_stretches(plan);
  const std::vector<Life> lives = find_lives(frame, plan, stretch_of);
  std::vector<std::uint64_t> in_stretch(plan.batches.size() + 1);
  std::vector<std::uint64_t> in_step(plan.steps.size() + 1);
  for (const Life& life : lives) {
    const auto add = [&](std::vector<std::uint64_t>& changes, Span span) {
      changes[span.first] += plan.resources[life.resource].bytes;
      changes[span.end] -= plan.resources[life.resource].bytes;
    };
    add(in_stretch, life.stretches);
    add(in_step, life.steps[0]);
    add(in_step, life.steps[1]);
  }
  std::partial_sum(in_stretch.begin(), in_stretch.end(), in_stretch.begin());
  std::partial_sum(in_step.begin(), in_step.end(), in_step.begin());

  // Beside any step, each other queue may be at its busiest.
  const std::vector<std::uint32_t> busiest = busiest_steps(plan, in_step);
  const auto most_in = [&](std::uint32_t batch) { return busiest[batch] != no_index ? in_step[busiest[batch]] : 0; };
  for (std::uint32_t batch = 0; batch < plan.batches.size(); ++batch) {
    in_stretch[stretch_of[batch]] += most_in(batch);
  }
  Peak peak;
  std::uint32_t stretch = no_index;
  for (std::uint32_t batch = 0; batch < plan.batches.size(); ++batch) {
    const std::uint64_t total = in_stretch[stretch_of[batch]];
    for (const std::uint64_t own : plan.batches[batch].steps.of(in_step)) {
      peak.bytes_in_step.push_back(total - most_in(batch) + own);
    }
    if (busiest[batch] != no_index && total > peak.bytes) {
      peak.bytes = total;
      stretch = stretch_of[batch];
    }
  }
  for (std::uint32_t batch = 0; batch < plan.batches.size(); ++batch) {
    if (stretch_of[batch] == stretch && busiest[batch] != no_index) {
      peak.steps.push_back(busiest[batch]);
    }
  }
  for (const Life& life : lives) {
    const auto live_at = [&](std::uint32_t step) { return life.steps[0].holds(step) || life.steps[1].holds(step); };
    if (life.stretches.holds(stretch) || std::ranges::any_of(peak.steps, live_at)) {
      peak.resources.push_back(life.resource);
    }
  }
  std::ranges::stable_sort(peak.resources, std::greater{},
                           [&](std::uint32_t index) { return plan.resources[index].bytes; });
  return peak;
}

double gap_percent(const Structure& frame, const Plan& plan) {
  const std::uint64_t peak = find_peak(frame, plan).bytes;
  return peak == 0 ? 0 : 100 * static_cast<double>(plan.transient_bytes() - peak) / static_cast<double>(peak);
}

}  // namespace weft::inspect
