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
  // The result.
  std::uint64_t offset = 0;
  std::uint32_t heap = 0;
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
    /// It tries other ways while it is 3% above the peak of live bytes, or with this, while it is above it at all.
    bool thorough = false;
  };

  /// One way to judge blocks.
  struct Taste {
    unsigned squarings = 0;    ///< A step weighs its share of the peak, squared so many times.
    bool likes_large = false;  ///< Large blocks count for a little more, since they are hard to fit later.
    bool hasty = false;        ///< It always takes the first block that fits.
  };

  /// Packs `blocks`, which are sorted by first step and numbered from `first_number` on, and appends to `heaps` and
  /// `handovers`.
  void pack(std::span<Block> blocks, std::uint32_t first_number, const Goal& goal, std::vector<Heap>& heaps,
            std::vector<Handover>& handovers);

 private:
  struct Node {
    Lifetime steps;
    Block* block;
    std::uint32_t number;
    /// How many candidates came before it, when it was last looked at.
    std::uint32_t rank;
    double worth;
    /// The nodes that wait for a place are a list. From a placed one, `next` leads back into that list.
    Node* previous;
    Node* next;
    /// This leads to the first waiting node that begins after it ends.
    Node* after;
    /// It has the bytes from `base` up to `top`, padding included. `top` is 0 while it waits.
    std::uint64_t base;
    std::uint64_t top;
    /// Its neighbours in time, while nothing lies on top of it.
    Node* left;
    Node* right;
    Node* previous_owner;
  };
  struct Candidate {
    Node* node;
    const Candidate* next;  ///< The first that begins after it ends, or null if it is best left out.
    double worth;           ///< Of the best row from here on.
  };
  struct StepFacts {
    std::uint64_t live = 0;
    std::uint64_t blocks = 0;  ///< How many begin at this step or before.
    double weight_before = 0;
  };

  static Node* first_waiting(Node* from);
  std::uint64_t survey();
  void appraise(std::uint64_t peak, const Taste& taste);
  std::uint64_t fill_heaps(std::vector<Heap>& heaps);
  void fill_heap();
  void fill_dip(Node* left, Node* right, std::uint64_t base);
  void choose_row(Candidate* end, const Node* unseen);
  void lay(Node* node, std::uint64_t base);
  void link(Node* left, Node* right);
  void hand_over_between_frames();

  std::span<Block> blocks_;
  std::uint32_t first_number_ = 0;
  Goal goal_{};
  /// Up to this offset any block is allowed: it fits the largest heap, or is at its start.
  std::uint64_t safe_base_ = 0;
  std::vector<Handover>* handovers_ = nullptr;
  /// One for each block, and then the edge, which stands for the frame's start and its end.
  std::vector<Node> nodes_;
  Node* edge_ = nullptr;
  Heap heap_{};
  std::uint32_t heap_index_ = 0;
  /// How many more nodes it can afford to look at.
  std::int64_t looks_ = 0;
  std::vector<StepFacts> steps_;
  std::vector<Candidate> candidates_;
  /// The nodes that have some of the heap's bytes first in the frame, and last, by rising offset.
  std::vector<const Node*> first_owners_, last_owners_;
};

}  // namespace weft::planning
