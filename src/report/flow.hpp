#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "weft/plan.hpp"

// Where each use's contents come from and go to. The planner needs only the outcome, so it keeps none of this.

namespace weft::report {

/// The resource and the version that each resource's version 0 stands for: itself, unless it is a placeholder. The
/// frame may hold anything; a placeholder that leads nowhere gives a foreign version.
std::vector<Version> origins_of(const Structure& frame);

/// `version` with its placeholder resolved; or a foreign version.
Version actual_version(const std::vector<Version>& origins, Version version);

/// One mention of a resource, with what links it to those of other passes.
struct UseFlow {
  /// As `wanted_by`: it is the final contents of an import.
  static constexpr std::uint32_t by_exit = no_index - 1;

  std::uint32_t pass = 0;
  std::uint32_t resource = 0;  ///< Never a placeholder.
  Range range{};               ///< With its counts spelled out.
  Access access = Access::none;
  /// The last writes before it, unless it overwrites them.
  std::vector<std::uint32_t> sources{};
  /// For a write, the uses that have it among their `sources`, and those that overwrite it.
  std::vector<std::uint32_t> takers{};
  std::vector<std::uint32_t> overwriters{};
  /// For a write, a live pass's use that reads some of it; or `by_exit`; or `no_index`.
  std::uint32_t wanted_by = no_index;
};

/// One pass must follow another.
struct Dependency {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  std::uint32_t resource = 0;
  /// `to` replaces what `from` used, and takes no contents from it.
  bool order_only = false;

  friend auto operator<=>(const Dependency&, const Dependency&) = default;
};

/// Sorted dependencies, in a group for each pair of passes.
std::vector<std::span<const Dependency>> by_pair(std::span<const Dependency> dependencies);

struct Flow {
  std::vector<UseFlow> uses;                        ///< One for each of `Structure::uses`.
  std::vector<std::vector<std::uint32_t>> history;  ///< Each resource's uses, in the order in which they take effect.
  /// Both are sorted: among all passes, and as if the culled ones had not been declared.
  std::vector<Dependency> declared;
  std::vector<Dependency> live;
};

/// `plan` is a plan of `frame`.
Flow trace_flow(const Structure& frame, const Plan& plan);

}  // namespace weft::report
