#pragma once

#include <cstdint>
#include <vector>

#include "weft/plan.hpp"

namespace weft::rhi {

/// Gathers indices into runs, for an API that resolves a list's timestamps a range at a time.
inline void add_to_runs(std::vector<Slice>& runs, std::uint32_t index) {
  if (!runs.empty() && runs.back().end() == index) {
    ++runs.back().count;
  } else {
    runs.push_back({index, 1});
  }
}

}  // namespace weft::rhi
