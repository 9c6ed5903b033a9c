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

/// Cuts `items` wherever an item is not `alike` to the one that began its run.
template <class T, class Alike>
std::vector<std::span<const T>> runs_of(std::span<const T> items, const Alike& alike) {
  std::vector<std::span<const T>> runs;
  for (auto first = items.begin(); first != items.end();) {
    const auto end = std::find_if_not(first, items.end(), [&](const T& next) { return alike(*first, next); });
    runs.emplace_back(std::exchange(first, end), end);
  }
  return runs;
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
    turns_ = runs_of(Turn(flow_.history[resource]),
                     [&](std::uint32_t a, std::uint32_t b) { return flow_.uses[a].pass == flow_.uses[b].pass; });
    link([&](std::uint32_t earlier, std::uint32_t later) { connect(earlier, later); }, true);
    link([&](std::uint32_t earlier, std::uint32_t later) { depend(flow_.live, earlier, later); }, false);
    find_demand();
  }

 private:
  /// Uses by one pass, which take effect at once.
  using Turn = std::span<const std::uint32_t>;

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
    for (const Turn turn : turns_) {
      const std::uint32_t pass = flow_.uses[turn[0]].pass;
      if (culled_[pass] && !with_culled) {
        continue;
      }
      for (const std::uint32_t index : turn) {
        for (const std::uint32_t other : uses_before(flow_.uses[index], cells)) {
          if (other != no_index && flow_.uses[other].pass != pass) {
            follow(other, index);
          }
        }
      }
      for (const std::uint32_t index : turn) {
        each_cell(flow_.uses[index].range, [&](std::uint32_t at) {
          if (writes(flow_.uses[index].access)) {
            cells[at] = {index};
          } else {
            cells[at].readers.push_back(index);
          }
        });
      }
    }
  }

  [[nodiscard]] std::vector<std::uint32_t> uses_before(const UseFlow& use, const std::vector<Cell>& cells) const {
    std::vector<std::uint32_t> earlier;
    each_cell(use.range, [&](std::uint32_t at) {
      earlier.push_back(cells[at].writer);
      if (writes(use.access)) {
        earlier.insert(earlier.end(), cells[at].readers.begin(), cells[at].readers.end());
      }
    });
    sort_and_unique(earlier);
    return earlier;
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
    for (auto turn = turns_.rbegin(); turn != turns_.rend(); ++turn) {
      const auto each_use = [&](bool (*which)(Access), const auto& visit) {
        for (const std::uint32_t index : *turn) {
          if (which(flow_.uses[index].access)) {
            each_cell(flow_.uses[index].range, [&](std::uint32_t at) { visit(index, demand[at]); });
          }
        }
      };
      each_use(writes, [&](std::uint32_t index, std::uint32_t reader) {
        flow_.uses[index].wanted_by = std::min(flow_.uses[index].wanted_by, reader);
      });
      if (!culled_[flow_.uses[turn->front()].pass]) {
        each_use(overwrites, [](std::uint32_t, std::uint32_t& reader) { reader = no_index; });
        each_use(reads, [](std::uint32_t index, std::uint32_t& reader) { reader = index; });
      }
    }
  }

  const Structure& frame_;
  Flow& flow_;
  std::vector<bool> culled_;
  std::uint32_t resource_ = 0;
  std::vector<Turn> turns_;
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
  return runs_of(dependencies,
                 [](const Dependency& a, const Dependency& b) { return a.from == b.from && a.to == b.to; });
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
