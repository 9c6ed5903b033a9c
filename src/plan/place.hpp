#pragma once

#include <cstdint>
#include <vector>

#include "plan/skyline.hpp"
#include "plan/workspace.hpp"

namespace weft::planning {

struct PlaceScratch {
  /// A pooled object, and the transients that have had it first and last.
  struct Pooled {
    std::uint32_t free_from;
    std::uint32_t first;
    std::uint32_t last;
  };
  std::vector<std::uint32_t> sorted, block_at;
  std::vector<Block> blocks;
  std::vector<Pooled> pool;
  std::vector<Usage> usages;
  Skyline skyline;
};

/// How hard to try to come near the peak of live bytes. `brief` is for a caller that has another schedule to try.
enum class Effort : std::uint8_t { brief, usual };

/// Gives each transient its final usage, its heap and its offset, from `lifetimes`. It can run again for others.
Status place(Workspace& work, PlaceScratch& scratch, Effort effort);

/// After the last `place` on a device without placed memory: gives the users of one object the same usage.
Status unite_pooled_usages(Workspace& work, PlaceScratch& scratch);

}  // namespace weft::planning
