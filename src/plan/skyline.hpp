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
  /// The result.
  std::uint64_t offset = 0;
  std::uint32_t heap = 0;
};

/// Packs blocks into heaps, so that no two share a byte and a step.
///
/// It fills a heap from the bottom up. At the lowest offset where some steps are free, it puts the longest-lived
/// block that fits between those on either side. Those neighbours are also the bytes' previous and next owners.
class Skyline {
 public:
  /// `blocks` are sorted by first step and then by falling last step, and are numbered from `first_block` in
  /// `handovers`. It appends to `heaps` and `handovers`.
  void pack(std::span<Block> blocks, std::uint32_t first_block, std::uint64_t max_heap_bytes, std::vector<Heap>& heaps,
            std::vector<Handover>& handovers);

 private:
  struct Node {
    /// Its neighbours in time, while it crosses the current offset.
    std::uint32_t left = no_index;
    std::uint32_t right = no_index;
    /// The first block that begins after it ends.
    std::uint32_t after = 0;
    /// Itself while it waits for a place, or else some later block: following these finds the next that waits.
    std::uint32_t waiting = 0;
    std::uint32_t previous_owner = no_index;
  };
  struct Top {
    std::uint64_t offset;
    std::uint32_t block;
  };

  std::uint32_t first_waiting(std::uint32_t from);
  std::uint32_t choose(std::uint32_t left, std::uint32_t right);
  void fill_after(std::uint32_t left);
  void hand_over(std::uint32_t from, std::uint32_t to);
  void fill_heap();

  std::span<Block> blocks_;
  std::uint32_t first_block_ = 0;
  std::uint64_t max_heap_bytes_ = 0;
  std::vector<Handover>* handovers_ = nullptr;
  Heap* heap_ = nullptr;
  std::uint32_t heap_index_ = 0;
  std::uint64_t offset_ = 0;
  /// One for each block, and one more that closes the ring of neighbours.
  std::vector<Node> nodes_;
  std::vector<Top> tops_;
  std::vector<std::uint32_t> ended_;
};

}  // namespace weft::planning
