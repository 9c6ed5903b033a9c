#include <random>

#include "plan/phases.hpp"

namespace weft::planning {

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
  work.runs.clear();
}

void order_by_step(Workspace& work, std::vector<std::uint32_t>& scratch) {
  scratch = work.order;
  work.sorter.sort(scratch, work.order, work.step_count, [&](std::uint32_t pass) { return work.step_of[pass]; });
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
