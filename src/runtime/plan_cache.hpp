#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/instance.hpp"
#include "runtime/layouts.hpp"

namespace weft::detail {

/// What running a plan has needed. It can be let go and made again without planning.
struct Running {
  Transients transients;
  /// If it differs from the plan.
  std::optional<SettledPlan> settled;
  Script script;
  /// For each of the plan's imports, its index among the declaration's.
  std::vector<std::uint32_t> imports;
  /// For each frame in flight.
  std::vector<std::vector<std::unique_ptr<Instance>>> instances;
  /// The settings in which it was last verified: the imports' states, and then one for the heaps.
  std::vector<std::vector<SyncState>> verified;
};

/// A plan and the structure that it is for.
struct CachedPlan {
  std::vector<ResourceDecl> resources;
  std::vector<PassDecl> passes;
  std::vector<UseDecl> uses;
  PlanOptions options;

  Plan plan;
  std::unique_ptr<Running> running;
  std::uint64_t last_used = 0;
};

/// A graph's recent plans, the latest first. There are few, and structures that differ nearly always differ early or
/// in length, so they are compared outright: no hash is computed and none can collide.
class PlanCache {
 public:
  /// The plan for exactly this structure, which becomes the latest; or null.
  CachedPlan* find(const Structure& frame, const PlanOptions& options);

  /// Room for a new plan, with the storage of an earlier one.
  CachedPlan& spare();
  /// Makes the spare the latest plan, and drops those beyond `capacity`. With none, it is kept but never found.
  /// Gives what the dropped plans had running.
  std::vector<std::unique_ptr<Running>> keep_spare(const Structure& frame, const PlanOptions& options,
                                                   std::uint32_t capacity);

  [[nodiscard]] const std::vector<std::unique_ptr<CachedPlan>>& plans() const { return plans_; }

 private:
  std::vector<std::unique_ptr<CachedPlan>> plans_;
  std::unique_ptr<CachedPlan> spare_;
  bool findable_ = false;
};

}  // namespace weft::detail
