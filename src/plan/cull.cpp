#include "plan/misuse.hpp"
#include "plan/phases.hpp"

namespace weft::planning {
namespace {

[[gnu::cold]] Failure read_of_nothing(const Workspace& work, const Touch& touch) {
  const Structure& frame = work.frame;
  const Accesses accesses = touch.state.accesses;
  const char* hint = "write it in an earlier pass, and use the handle that the write advanced";
  if (any(accesses, bit(Access::storage_read_write))) {
    hint = "if the pass writes all of it, say so with weft::overwrite";
  } else if (any(touch.effect, Effect::writes) && any(touch.effect, Effect::attached)) {
    hint = "clear the attachment, or say with weft::overwrite that the pass draws all of it";
  }
  return misuse(frame, {frame.pass_of(touch.use), touch.resource}, ErrorCode::read_of_nothing,
                "reads {}, which nothing has written; {}", describe(frame, touch.resource, work.cells[touch.cell]),
                hint);
}

/// Sets the demand for each cell of the imports that have none of the flags `unless`.
void set_for_imports(const Workspace& work, std::span<Demand> demands, ResourceFlags unless, Demand demand) {
  for (const std::uint32_t index : work.imports) {
    const Resource& resource = work.resources[index];
    if (!any(resource.import, unless)) {
      std::ranges::fill(demands.subspan(resource.cells.first, resource.cells.count), demand);
    }
  }
}

bool writes_what_is_wanted(std::span<const Touch> touches, std::span<const Demand> demands) {
  for (const Touch& touch : touches) {
    if (any(touch.effect, Effect::writes) && demands[touch.cell].live_reader != no_index) {
      return true;
    }
  }
  return false;
}

/// Moves the demands from after a kept pass to before it.
void keep(Workspace& work, std::uint32_t pass, bool live, std::span<Demand> demands) {
  const Slice touches = work.passes[pass].touches;
  for (const std::uint32_t index : Indices(touches.first, touches.end())) {
    Touch& touch = work.touches[index];
    Demand& demand = demands[touch.cell];
    Resource& resource = work.resources[touch.resource];
    resource.used |= touch.state.accesses;
    ++resource.touches;
    if (any(touch.effect, Effect::writes)) {
      if (demand.kept_reader) {
        touch.effect |= Effect::needed;
      }
      // A partial write gives a reader something to read, but earlier writes still show through.
      demand.unwritten = false;
      if (any(touch.effect, Effect::replaces)) {
        demand = {};
      }
    }
    if (any(touch.effect, Effect::reads)) {
      demand.kept_reader = true;
      if (live) {
        demand.live_reader = index;
        demand.unwritten = true;
      }
    }
  }
}

}  // namespace

Status cull(Workspace& work, std::vector<Demand>& scratch) {
  const std::span<Demand> demands = filled(scratch, work.cells.size(), {});
  set_for_imports(work, demands, ResourceFlags::discarded, {Demand::by_exit, true});
  std::vector<std::uint32_t>& culled = work.plan->culled;
  culled.clear();
  auto kept = work.declared.end();
  for (const std::uint32_t pass : backwards(work.declared)) {
    const bool live = any(work.frame.passes[pass].flags, PassFlags::side_effect) ||
                      writes_what_is_wanted(work.touches_of(pass), demands);
    if (live || !work.options.cull) {
      keep(work, pass, live, demands);
      *--kept = pass;
    } else {
      culled.push_back(pass);
    }
  }
  work.declared.erase(work.declared.begin(), kept);
  if (work.versions_in_order) {
    std::ranges::reverse(culled);
  } else {
    std::ranges::sort(culled);
  }

  set_for_imports(work, demands, ResourceFlags::starts_empty | ResourceFlags::acquired, {});
  std::uint32_t first_fault = no_index;
  for (const Demand& demand : demands) {
    if (demand.unwritten) {
      first_fault = std::min(first_fault, demand.live_reader);
    }
  }
  return first_fault == no_index ? Status{} : read_of_nothing(work, work.touches[first_fault]);
}

}  // namespace weft::planning
