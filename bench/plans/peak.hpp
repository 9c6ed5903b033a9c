#pragma once

#include <cstdint>
#include <vector>

#include "weft/plan.hpp"

namespace weft::bench {

/// The heaviest set of transients of which the plan's order separates no two. No placement can take fewer bytes.
struct Peak {
  std::uint64_t bytes = 0;
  std::vector<std::uint32_t> resources{};
};

/// Finds it from the plan alone. Between a fork and its join, each queue may be at its own busiest step.
Peak find_peak(const Structure& frame, const Plan& plan);

/// How far the plan's heaps lie above its peak, in percent.
double gap_percent(const Structure& frame, const Plan& plan);

}  // namespace weft::bench
