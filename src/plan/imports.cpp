#include "plan/barriers.hpp"

namespace weft::planning {
namespace {

using Runs = BarrierScratch::Runs;

/// Takes in a touch that comes before all that `runs` has seen.
void prepend(Runs& runs, const Touch& touch) {
  const bool writes = any(touch.effect, Effect::writes);
  if (!writes && !runs.first_writes && runs.first.layout == touch.state.layout) {
    widen(runs.first, touch.state);
  } else {
    runs.one_run = runs.first.stages == Stage::none;
    runs.first = touch.state;
    runs.first_writes = writes;
  }
  if (runs.one_run) {
    runs.last = runs.first;
    runs.last_writes = runs.first_writes;
  }
}

/// The layout in which the most cells end, counted by a majority vote.
Layout commonest_layout(std::span<const Runs> cells) {
  Layout leader = Layout::undefined;
  std::uint32_t lead = 0;
  for (const Runs& cell : cells) {
    if (cell.last.stages != Stage::none) {
      leader = lead == 0 ? cell.last.layout : leader;
      lead = cell.last.layout == leader ? lead + 1 : lead - 1;
    }
  }
  return leader;
}

SyncState exit_state(const ResourceDecl& import, std::span<const Runs> cells) {
  const Access exit = exit_of(import);
  SyncState state =
      exit == Access::none ? SyncState{.layout = commonest_layout(cells)} : state_for(exit, import.exit_stages, import);
  if (writes(exit)) {
    return state;
  }
  for (const Runs& cell : cells) {
    if (cell.last.layout == state.layout && (exit == Access::none || !cell.last_writes)) {
      widen(state, cell.last);
    } else if (exit == Access::host_read) {
      // The host's stage alone would not chain the next frame's first barrier to this frame's write.
      state.stages |= cell.last.stages;
    }
  }
  // Nor to whatever came before a frame that does not touch it.
  if (state.stages == Stage::host) {
    state.stages |= Stage::all;
  }
  // If the next frame's first readers are covered too, they need no barrier.
  for (const Runs& cell : cells) {
    if (!any(state.accesses, write_accesses) && !cell.first_writes && cell.first.layout == state.layout) {
      widen(state, cell.first);
    }
  }
  return state;
}

/// The stages that must wait for an acquired image: those of the first barrier on each cell.
Stage acquire_stages(std::span<const Runs> cells, const SyncState& exit) {
  Stage stages = Stage::none;
  for (const Runs& cell : cells) {
    stages |= cell.first.stages == Stage::none ? exit.stages : cell.first.stages;
  }
  return stages;
}

}  // namespace

void settle_imports(Workspace& work, BarrierScratch& scratch) {
  Plan& plan = *work.plan;
  const std::span<Runs> runs = room(scratch.runs, work.cells.size());
  const auto runs_of = [&](std::uint32_t index) {
    return runs.subspan(work.resources[index].cells.first, work.resources[index].cells.count);
  };
  for (const std::uint32_t index : work.imports) {
    std::ranges::fill(runs_of(index), Runs{});
  }
  for (auto planned = plan.passes.rbegin(); planned != plan.passes.rend(); ++planned) {
    if (!any(work.passes[planned->pass].effects, Effect::imported)) {
      continue;
    }
    for (const Touch& touch : work.touches_of(planned->pass)) {
      if (any(touch.effect, Effect::imported) && !any(touch.effect, Effect::in_scope)) {
        prepend(runs[touch.cell], touch);
      }
    }
  }
  plan.imports.clear();
  for (const std::uint32_t index : work.imports) {
    const ResourceDecl& import = work.frame.resources[index];
    if (any(import.flags, ResourceFlags::manual) ||
        (work.resources[index].touches == 0 && exit_of(import) == Access::none)) {
      continue;
    }
    const SyncState exit = exit_state(import, runs_of(index));
    const bool acquired = any(import.flags, ResourceFlags::acquired);
    plan.imports.push_back({index, acquired ? SyncState{.stages = acquire_stages(runs_of(index), exit)} : exit, exit});
  }
}

}  // namespace weft::planning
