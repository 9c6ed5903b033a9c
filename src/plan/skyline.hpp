#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plan/workspace.hpp"

namespace weft::planning {

/// Bytes that are needed for some steps.
struct Block {
  Lifetime steps{};
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;
  /// The result: it has the bytes from `base` up to `top`, and begins at the first aligned one.
  std::uint64_t base = 0;
  std::uint64_t top = 0;
  std::uint32_t heap = 0;

  // The rest is the skyline's.
  /// Its neighbours in time, while nothing lies on top of it.
  std::uint32_t left = 0;
  std::uint32_t right = 0;
  /// The first block that begins after it ends.
  std::uint32_t after = 0;
  /// Itself while it has no place, or else some later block: following these finds the next that has none.
  std::uint32_t waiting = 0;
  std::uint32_t previous_owner = no_index;
  double worth = 0;
};

/// Packs blocks into heaps, so that no two share a byte and a step.
///
/// It fills a heap from the bottom up. Wherever the skyline has a dip, it lays there the row of blocks that best
/// covers the busiest steps, since bytes left unused at those would raise the heap. Neighbours in the skyline are also
/// the previous and the next owner of their common bytes.
class Skyline {
 public:
  struct Goal {
    std::uint32_t step_count = 0;
    std::uint64_t max_heap_bytes = 0;
    /// It tries other ways while it needs more than the peak of live bytes times this.
    double good_enough = 1;
  };

  /// Packs `blocks` from `first` on, which are sorted by first step, and appends to `heaps` and `handovers`.
  void pack(std::vector<Block>& blocks, std::uint32_t first, const Goal& goal, std::vector<Heap>& heaps,
            std::vector<Handover>& handovers);

 private:
  struct Candidate {
    std::uint32_t block;
    std::uint32_t next;  ///< The first candidate that begins after it ends, or `no_index` if it is best left out.
    double worth;        ///< Of the best row from here on.
  };
  struct StepFacts {
    std::uint64_t live = 0;
    std::uint32_t next_block = 0;  ///< The first that begins after this step.
    double weight_before = 0;
  };

  std::uint64_t survey(std::uint32_t step_count);
  void appraise(std::uint64_t peak, unsigned squarings);
  std::uint64_t fill_heaps(std::vector<Heap>& heaps);
  void fill_heap();
  void fill_dip(std::uint32_t left, std::uint32_t right, std::uint64_t base);
  std::uint32_t first_waiting(std::uint32_t from);
  void choose_row(std::uint32_t count);
  void lay(std::uint32_t block, std::uint32_t left, std::uint64_t base);
  void link(std::uint32_t left, std::uint32_t right);
  void hand_over_between_frames();

  /// The blocks from `first_` up to `edge_`, which stands for the frame's start and its end.
  Block* blocks_ = nullptr;
  std::uint32_t first_ = 0;
  std::uint32_t edge_ = 0;
  std::uint64_t max_heap_bytes_ = 0;
  std::vector<Handover>* handovers_ = nullptr;
  Heap heap_{};
  std::uint32_t heap_index_ = 0;
  /// How many more blocks it can afford to look at.
  std::int64_t looks_ = 0;
  std::vector<StepFacts> steps_;
  std::vector<Candidate> candidates_;
  /// The blocks that have some of the heap's bytes first in the frame, and last, by rising offset.
  std::vector<std::uint32_t> first_owners_, last_owners_;
};

}  // namespace weft::planning
