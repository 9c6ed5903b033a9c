#include <random>

#include "plan/phases.hpp"

namespace weft::planning {
namespace {

/// How often `best_delay` settles for an earlier step before it gives up. It bounds the cost of a pass's many uses.
constexpr int delay_attempts = 3;

/// The latest step up to `latest` to which a pass can move without keeping more bytes alive than it puts off.
std::uint32_t best_delay(Workspace& work, std::uint32_t pass, std::uint32_t latest) {
  const std::uint32_t current = work.step_of[pass];
  for (int attempt = 0; attempt < delay_attempts && latest > current; ++attempt) {
    std::uint64_t saved = 0;
    std::uint64_t spent = 0;
    std::uint32_t free_until = current;
    for (const Touch& touch : work.touches_of(pass)) {
      const std::uint32_t last = work.lifetimes[touch.resource].last;
      if (any(touch.effect, Effect::replaces)) {
        saved += work.bytes[touch.resource];
      }
      if (last < latest) {
        spent += work.bytes[touch.resource];
        free_until = std::max(free_until, last);
      }
    }
    if (spent <= saved) {
      return latest;
    }
    latest = free_until;
  }
  return current;
}

}  // namespace

std::uint32_t step_early(Workspace& work, Passes passes, std::uint32_t first_step) {
  const std::span<std::uint32_t> step_of = work.step_of;
  std::uint32_t end = first_step;
  for (const std::uint32_t pass : passes) {
    std::uint32_t step = first_step;
    for (const PassGraph::Edge& edge : work.graph.into(pass)) {
      step = std::max(step, step_of[edge.from] + edge.gap);
    }
    step_of[pass] = step;
    end = std::max(end, step + 1);
  }
  return end;
}

std::uint32_t step_in_order(Workspace& work, Passes passes, std::uint32_t first_step) {
  std::uint32_t step = first_step;
  std::uint32_t previous = no_index;
  for (const std::uint32_t pass : passes) {
    step = std::max(step, step_after(work, pass, previous));
    work.step_of[pass] = step;
    previous = pass;
  }
  return passes.empty() ? first_step : step + 1;
}

std::uint32_t step_after(const Workspace& work, std::uint32_t pass, std::uint32_t previous) {
  std::uint32_t step = 0;
  for (const PassGraph::Edge& edge : work.graph.into(pass)) {
    step = std::max(step, work.step_of[edge.from] + edge.gap);
  }
  // The passes of a rendering scope are neighbours.
  if (const std::uint32_t partner = work.passes[pass].chain_previous; partner != no_index && partner != previous) {
    step = std::max(step, work.step_of[partner] + 1);
  }
  return step;
}

std::uint32_t step_singly(Workspace& work, Passes passes) {
  std::uint32_t step = 0;
  for (const std::uint32_t pass : passes) {
    work.step_of[pass] = step++;
  }
  return step;
}

void use_one_queue(Workspace& work, std::uint32_t step_count) {
  work.step_count = step_count;
  work.sections.assign(1, {{Slice{0, step_count}}});
}

void delay_passes(Workspace& work, ScheduleScratch& scratch) {
  const std::span<std::uint32_t> latest = filled(scratch.latest, work.passes.size(), no_index);
  const std::span<std::uint32_t> run_end = room(scratch.remaining, work.step_count);
  for (const Section& section : work.sections) {
    for (const Slice& run : section.steps) {
      std::ranges::fill(run_end.subspan(run.first, run.count), run.end() - 1);
    }
  }
  const std::span<Lifetime> lifetimes = filled(work.lifetimes, work.resources.size(), {});
  for (const std::uint32_t pass : backwards(work.order)) {
    std::uint32_t step = work.step_of[pass];
    if (latest[pass] > step) {
      step = work.step_of[pass] = best_delay(work, pass, std::min(latest[pass], run_end[step]));
    }
    for (const PassGraph::Edge& edge : work.graph.into(pass)) {
      latest[edge.from] = std::min(latest[edge.from], step - edge.gap);
    }
    for (const Touch& touch : work.touches_of(pass)) {
      lifetimes[touch.resource].include(step);
    }
  }
}

void shuffle(Workspace& work, ScheduleScratch& scratch) {
  // A pass's key exceeds those of the passes that it waits for, by an amount whose magnitude is random too.
  std::mt19937_64 random(work.options.seed);
  const std::span<std::uint64_t> keys = room(scratch.keys, work.passes.size());
  for (const std::uint32_t pass : work.order) {
    std::uint64_t key = 0;
    for (const PassGraph::Edge& edge : work.graph.into(pass)) {
      key = std::max(key, keys[edge.from]);
    }
    const std::uint64_t draw = random();
    keys[pass] = key + 1 + (draw >> (32 + draw % 8));
  }
  std::ranges::sort(work.order, {}, [&](std::uint32_t pass) { return std::pair(keys[pass], pass); });
}

}  // namespace weft::planning
