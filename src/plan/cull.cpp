#include "plan/misuse.hpp"
#include "plan/phases.hpp"

namespace weft::planning {
namespace {

[[gnu::cold]] Failure read_of_nothing(const Workspace& work, const Touch& touch) {
  const Structure& frame = work.frame;
  const Accesses accesses = touch.state.accesses;
  const char* hint = "write it in an earlier pass, and use the handle that the write advanced";
  if (any(accesses, bit(Access::storage_read_write))) {
    hint = "clear it first or, if the pass writes all of it, say so with weft::overwrite";
  } else if (any(touch.effect, Effect::writes) && any(touch.effect, Effect::attached)) {
    hint = "give the target a clear value or, if the pass draws all of it, Start::discard";
  }
  return misuse(frame, {frame.pass_of(touch.use), touch.resource}, ErrorCode::read_of_nothing,
                "reads {}, which nothing has written; {}", describe(frame, touch.resource, work.cells[touch.cell]),
                hint);
}

[[gnu::cold]] Status first_read_of_nothing(Workspace& work, std::span<const Demand> demands) {
  for (const std::uint32_t pass : work.declared) {
    for (const Touch& touch : work.touches_of(pass)) {
      if (work.passes[pass].live && any(touch.effect, Effect::reads) && demands[touch.cell].unwritten) {
        return read_of_nothing(work, touch);
      }
    }
  }
  return {};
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

bool writes_what_is_wanted(Touches touches, std::span<const Demand> demands) {
  // A pass's outputs tend to follow its inputs.
  for (const Touch& touch : Backwards<const Touch>{{touches.first, touches.last}}) {
    if (any(touch.effect, Effect::writes) && demands[touch.cell].live) {
      return true;
    }
  }
  return false;
}

/// Moves the demands from after a kept pass to before it. `followers` is how many kept passes come later.
template <bool live>
void keep(Workspace& work, Touches touches, std::uint32_t followers, std::span<Demand> demands) {
  const std::span<Resource> resources = work.resources;
  const std::span<Lifetime> lifetimes = work.declared_lifetimes;
  for (Touch& touch : touches) {
    Demand& demand = demands[touch.cell];
    Resource& resource = resources[touch.resource];
    resource.used |= touch.state.accesses;
    if (resource.touches++ == 0) {
      lifetimes[touch.resource].first = followers;
    }
    lifetimes[touch.resource].last = followers;
    const Effect effect = touch.effect;
    touch.effect |= demand.later;
    if (any(effect, Effect::replaces)) {
      demand = {.later = Effect::rewritten};
    } else if (any(effect, Effect::writes)) {
      // A partial write gives a reader something to read, but earlier writes still show through.
      demand.later |= Effect::rewritten;
      demand.unwritten = false;
    }
    if (any(effect, Effect::reads)) {
      demand.later |= Effect::needed;
      if (live) {
        demand.live = demand.unwritten = true;
      }
    }
  }
}

}  // namespace

Status cull(Workspace& work, std::vector<Demand>& scratch) {
  const std::span<Demand> demands = filled(scratch, work.cells.size(), {});
  set_for_imports(work, demands, ResourceFlags::discarded, {.later = Effect::needed, .live = true});
  std::vector<std::uint32_t>& culled = work.plan->culled;
  culled.clear();
  room(work.declared_lifetimes, work.resources.size());
  auto kept = work.declared.end();
  std::uint32_t followers = 0;
  for (const std::uint32_t pass : backwards(work.declared)) {
    const Touches touches = work.touches_of(pass);
    if (writes_what_is_wanted(touches, demands) || any(work.frame.passes[pass].flags, PassFlags::side_effect)) {
      keep<true>(work, touches, followers++, demands);
    } else if (!work.options.cull) {
      keep<false>(work, touches, followers++, demands);
      work.passes[pass].live = false;
    } else {
      culled.push_back(pass);
      continue;
    }
    *--kept = pass;
  }
  work.declared.erase(work.declared.begin(), kept);
  if (work.versions_in_order) {
    std::ranges::reverse(culled);
  } else {
    std::ranges::sort(culled);
  }

  set_for_imports(work, demands, ResourceFlags::starts_empty | ResourceFlags::acquired, {});
  return std::ranges::any_of(demands, &Demand::unwritten) ? first_read_of_nothing(work, demands) : Status{};
}

}  // namespace weft::planning
