#pragma once

#include <vector>

#include "runtime/transient_pool.hpp"

// Doing without changes of layout.
//
// An image that shaders only store to and sample gains nothing from leaving the storage layout, and a driver takes
// as long to record one change of layout as a whole dispatch. So it stays there, and its barriers keep their stages
// and accesses but change nothing. If no other object shares its bytes, its first use needs no change either.

namespace weft::detail {

/// For each resource, whether it is such a transient. None is if a callback uses it, since a native callback expects
/// the layouts of the plan.
std::vector<bool> find_storage_only(const Structure& frame, const Plan& plan);

/// A plan as it is run.
struct SettledPlan {
  Plan plan;
  std::vector<bool> storage_only;
  /// Puts the images whose layout never changes into it. It is needed after any other plan has had their memory.
  std::vector<Barrier> preparation{};
};

/// `plan` without the changes of layout that its objects do not need.
SettledPlan settle_layouts(const Structure& frame, const Plan& plan, const std::vector<bool>& storage_only,
                           const Transients& transients);

}  // namespace weft::detail
