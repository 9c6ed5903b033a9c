#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>
#include <vector>

#include "d3d12/check/checker.hpp"

// What the checker remembers of a device.

namespace weft::d3d12::check {

/// Counts the commands of all queues, in the order in which they are submitted.
using Time = std::uint64_t;

/// A time for each queue.
struct Clock {
  std::array<Time, queue_count> times{};

  void merge(const Clock& other) {
    std::ranges::transform(times, other.times, times.begin(), [](Time a, Time b) { return std::max(a, b); });
  }
  /// Whether nothing in `other` is later.
  [[nodiscard]] bool covers(const Clock& other) const {
    return std::ranges::equal(times, other.times, std::greater_equal{});
  }
};

/// One subresource.
struct Cell {
  States state = States::common;
  bool promoted = false;  ///< An access gave it this state, in the current `ExecuteCommandLists`.
  bool initialised = true;
  bool lost = false;
  Clock reads{};
  Clock writes{};
  Time touched = 0;
  /// The first unordered accesses that no barrier has followed.
  Time unordered_read = 0;
  Time unordered_write = 0;
};

struct Tracked {
  Resource desc;
  std::vector<Cell> cells{};
  Clock touched{};  ///< When its bytes were, which a buffer's transition leaves alone.
  Clock moved{};
  Time uav_barrier = 0;

  /// Whether a placed resource is the last to have touched all of its bytes.
  bool resident = false;
  /// When an aliasing barrier last named it as the resource before.
  Time handed_over = 0;
  /// The last touches of whatever had its bytes before.
  Clock inherited{};
  /// Those of them that no aliasing barrier parts from it yet.
  std::vector<Id> predecessors{};

  [[nodiscard]] Time last_touch() const { return std::ranges::max(touched.times); }
};

struct TrackedHeap {
  /// Bytes whose last user was `resource`.
  struct Tenancy {
    std::uint64_t end = 0;
    Id resource = 0;
  };

  Heap desc;
  /// By their first bytes. They do not overlap.
  std::map<std::uint64_t, Tenancy> tenancies{};
};

struct Model {
  Checker::Options options;
  std::unordered_map<Id, Tracked> resources{};
  std::unordered_map<Id, TrackedHeap> heaps{};
  std::vector<Finding> findings{};
  Time now = 0;
  std::uint32_t pass = ~0U;

  [[nodiscard]] Tracked* find(Id id) {
    const auto found = resources.find(id);
    return found != resources.end() ? &found->second : nullptr;
  }

  /// The message follows the resource's name.
  template <class... Args>
  [[gnu::cold]] void report(Rule rule, const Resource& resource, fmt::format_string<Args...> format,
                            const Args&... args) {
    record(rule, resource, format, fmt::make_format_args(args...));
  }

 private:
  void record(Rule rule, const Resource& resource, fmt::string_view format, fmt::format_args args);
};

/// Follows one `ExecuteCommandLists`. `finished` is what is known to have finished before it starts.
void follow(Model& model, Queue queue, const Clock& finished, std::span<const Commands* const> lists);

}  // namespace weft::d3d12::check
