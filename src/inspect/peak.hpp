#pragma once

#include <cstdint>
#include <vector>

#include "weft/plan.hpp"

namespace weft::inspect {

/// The heaviest set of transients of which the plan's order separates no two. No placement can take fewer bytes.
struct Peak {
  std::uint64_t bytes = 0;
  std::vector<std::uint32_t> resources{};  ///< The largest first.
  /// Where it is reached: one step, or one on each queue between a fork and its join. None if no transient is used.
  std::vector<std::uint32_t> steps{};
  /// For each of the plan's steps, the most bytes that can be alive while it runs.
  std::vector<std::uint64_t> bytes_in_step{};
};

/// Finds it from the plan alone. Between a fork and its join, each queue may be at its own busiest step.
Peak find_peak(const Structure& frame, const Plan& plan);

/// How far the plan's heaps lie above its peak, in percent.
double gap_percent(const Structure& frame, const Plan& plan);

}  // namespace weft::inspect
