#include "report/flow.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/numbers.hpp"

namespace weft::report {
namespace {

template <class T>
void sort_and_unique(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

void add_once(std::vector<std::uint32_t>& items, std::uint32_t item) {
  if (items.empty() || items.back() != item) {
    items.push_back(item);
  }
}

/// Follows one resource at a time through its uses, each subresource on its own.
class Tracer {
 public:
  Tracer(const Structure& frame, const Plan& plan, Flow& flow)
      : frame_(frame), flow_(flow), culled_(frame.passes.size()) {
    for (const std::uint32_t pass : plan.culled) {
      culled_[pass] = true;
    }
  }

  void trace(std::uint32_t resource) {
    resource_ = resource;
    link([&](std::uint32_t earlier, std::uint32_t later) { connect(earlier, later); }, true);
    link([&](std::uint32_t earlier, std::uint32_t later) { depend(flow_.live, earlier, later); }, false);
    find_demand();
  }

 private:
  struct Cell {
    std::uint32_t writer = no_index;
    std::vector<std::uint32_t> readers{};
  };

  [[nodiscard]] const ResourceDecl& decl() const { return frame_.resources[resource_]; }
  [[nodiscard]] std::size_t cell_count() const { return std::size_t{decl().shape.mips} * decl().shape.layers; }

  template <class Visit>
  void each_cell(Range range, const Visit& visit) const {
    for (std::uint32_t level = 0; level < range.mip_count; ++level) {
      for (std::uint32_t index = 0; index < range.layer_count; ++index) {
        visit((range.first_mip + level) * decl().shape.layers + range.first_layer + index);
      }
    }
  }

  /// Calls `follow(earlier, later)` with the uses of different passes that must keep their order.
  template <class Follow>
  void link(const Follow& follow, bool with_culled) {
    std::vector<Cell> cells(cell_count());
    std::vector<std::uint32_t> earlier;
    for (const std::uint32_t index : flow_.history[resource_]) {
      const UseFlow& use = flow_.uses[index];
      if (culled_[use.pass] && !with_culled) {
        continue;
      }
      earlier.clear();
      each_cell(use.range, [&](std::uint32_t at) {
        Cell& cell = cells[at];
        add_once(earlier, cell.writer);
        if (writes(use.access)) {
          earlier.insert(earlier.end(), cell.readers.begin(), cell.readers.end());
          cell = {index};
        } else {
          cell.readers.push_back(index);
        }
      });
      sort_and_unique(earlier);
      for (const std::uint32_t other : earlier) {
        if (other != no_index && flow_.uses[other].pass != use.pass) {
          follow(other, index);
        }
      }
    }
  }

  void depend(std::vector<Dependency>& dependencies, std::uint32_t earlier, std::uint32_t later) const {
    const UseFlow& from = flow_.uses[earlier];
    const UseFlow& to = flow_.uses[later];
    dependencies.push_back({from.pass, to.pass, resource_, !writes(from.access) || overwrites(to.access)});
  }

  void connect(std::uint32_t earlier, std::uint32_t later) {
    depend(flow_.declared, earlier, later);
    UseFlow& write = flow_.uses[earlier];
    if (!writes(write.access)) {
      return;
    }
    if (overwrites(flow_.uses[later].access)) {
      write.overwriters.push_back(later);
    } else {
      write.takers.push_back(later);
      flow_.uses[later].sources.push_back(earlier);
    }
  }

  void find_demand() {
    const bool result = any(decl().flags, ResourceFlags::imported) && !any(decl().flags, ResourceFlags::discarded);
    std::vector<std::uint32_t> demand(cell_count(), result ? UseFlow::by_exit : no_index);
    const std::vector<std::uint32_t>& history = flow_.history[resource_];
    for (auto index = history.rbegin(); index != history.rend(); ++index) {
      UseFlow& use = flow_.uses[*index];
      each_cell(use.range, [&](std::uint32_t at) {
        if (writes(use.access)) {
          use.wanted_by = std::min(use.wanted_by, demand[at]);
        }
        if (!culled_[use.pass] && (reads(use.access) || overwrites(use.access))) {
          demand[at] = reads(use.access) ? *index : no_index;
        }
      });
    }
  }

  const Structure& frame_;
  Flow& flow_;
  std::vector<bool> culled_;
  std::uint32_t resource_ = 0;
};

}  // namespace

Version actual_version(const std::vector<Version>& origins, Version version) {
  if (version.foreign() || version.resource() >= origins.size() || origins[version.resource()].foreign()) {
    return ResourceDecl::unfulfilled;
  }
  return {origins[version.resource()].bits + version.number() * Version::step};
}

std::vector<Version> origins_of(const Structure& frame) {
  std::vector<Version> origins(frame.resources.size(), ResourceDecl::unfulfilled);
  std::vector<bool> seen(origins.size());
  std::vector<std::uint32_t> chain;
  for (std::uint32_t first = 0; first < origins.size(); ++first) {
    for (std::uint32_t at = first; at < origins.size() && !seen[at];) {
      seen[at] = true;
      if (any(frame.resources[at].flags, ResourceFlags::placeholder)) {
        chain.push_back(at);
        at = frame.resources[at].target.resource();
      } else {
        origins[at] = Version::of(at, 0);
      }
    }
    for (; !chain.empty(); chain.pop_back()) {
      origins[chain.back()] = actual_version(origins, frame.resources[chain.back()].target);
    }
  }
  return origins;
}

std::vector<std::span<const Dependency>> by_pair(std::span<const Dependency> dependencies) {
  std::vector<std::span<const Dependency>> groups;
  for (auto first = dependencies.begin(); first != dependencies.end();) {
    const auto end = std::find_if(first, dependencies.end(), [&](const Dependency& next) {
      return next.from != first->from || next.to != first->to;
    });
    groups.emplace_back(std::exchange(first, end), end);
  }
  return groups;
}

Flow trace_flow(const Structure& frame, const Plan& plan) {
  const std::vector<Version> origins = origins_of(frame);
  const auto version_of = [&](std::uint32_t use) { return actual_version(origins, frame.uses[use].version); };
  Flow flow;
  flow.history.resize(frame.resources.size());
  for (std::uint32_t pass = 0; pass < frame.passes.size(); ++pass) {
    for (const UseDecl& use : frame.uses_of(pass)) {
      const std::uint32_t resource = version_of(count_of(flow.uses)).resource();
      flow.history[resource].push_back(count_of(flow.uses));
      flow.uses.push_back({pass, resource, resolve(use.range, frame.resources[resource].shape), use.access});
    }
  }
  Tracer tracer(frame, plan, flow);
  for (std::uint32_t resource = 0; resource < frame.resources.size(); ++resource) {
    if (std::vector<std::uint32_t>& history = flow.history[resource]; !history.empty()) {
      std::ranges::sort(history, {}, [&](std::uint32_t use) {
        return std::tuple(version_of(use).number(), writes(frame.uses[use].access), use);
      });
      tracer.trace(resource);
    }
  }
  sort_and_unique(flow.declared);
  sort_and_unique(flow.live);
  return flow;
}

}  // namespace weft::report
