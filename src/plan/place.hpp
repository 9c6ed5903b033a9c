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
  /// Transients of one size that take over each other's bytes, with no step in between.
  struct Strand {
    Lifetime steps;
    std::uint64_t bytes;
    std::uint64_t alignment;
    /// Its first and its last transient.
    std::uint32_t first;
    std::uint32_t last;
    Strand* next;  ///< In its queue of `open`, which is a ring.
    const Block* block;
    std::uint64_t offset;  ///< From the block's start.
  };
  std::vector<std::uint32_t> sorted, block_at;
  std::vector<Strand> strands;
  /// The strands that could go on, and each resource's.
  std::vector<Strand*> open, strand_of;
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
