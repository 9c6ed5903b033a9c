#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "plan/workspace.hpp"

namespace weft::planning {

/// Bytes that are needed for some steps.
struct Block {
  Lifetime steps{};
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;
  double urgency = 1;  ///< It grows each time that the block ends up too high.
  // The result.
  std::uint64_t offset = 0;
  std::uint32_t heap = 0;
};

/// The most that heaps should take for this peak of live bytes: a little under 3% more.
constexpr std::uint64_t tolerable(std::uint64_t peak) { return peak + peak / 34; }

/// Packs blocks into heaps, so that two share a byte only if one ends before the other begins.
///
/// It fills a heap from the bottom up. Wherever the skyline has a dip, it lays there the row of blocks that best
/// covers the busiest steps, since bytes left unused at those would raise the heap. Neighbours in the skyline are also
/// the previous and the next owner of their common bytes.
///
/// With several queues, steps are only partly ordered. That changes nothing but which blocks can form a row.
class Skyline {
 public:
  struct Goal {
    std::uint32_t step_count = 0;
    std::span<const Run> runs{};  ///< For each step, if the plan forks.
    std::uint64_t max_heap_bytes = 0;
    /// It stops earlier once the heaps are `tolerable`,
    std::uint32_t most_attempts = 1;
    /// but this many more attempts try to reach the peak itself.
    std::uint32_t spare_attempts = 0;
  };

  /// Packs `blocks`, which are sorted by first step and numbered from `first_number` on, and appends to `heaps` and
  /// `handovers`. Gives the peak of live bytes, which no packing can beat.
  std::uint64_t pack(std::span<Block> blocks, std::uint32_t first_number, const Goal& goal, std::vector<Heap>& heaps,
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
  /// A candidate, where several queues make it harder to tell which can follow which.
  struct Link {
    double worth;        ///< Of the best row that begins with it.
    const Link* next;    ///< In that row.
    const Link* in_run;  ///< The best of it and the later ones that begin in its run,
    const Link* onward;  ///< and of it and all later ones.
  };
  struct StepFacts {
    std::uint64_t live = 0;
    std::uint64_t blocks = 0;  ///< How many begin at this step or before.
    double weight_before = 0;
    double urgency = 0;  ///< Added to its weight. It grows each time that a block of this step ends up too high.
  };
  /// The outcome of an attempt.
  struct Kept {
    std::vector<Block> blocks;
    std::vector<Heap> heaps;
    std::vector<Handover> handovers;
  };

  static Node* first_waiting(Node* from);
  Node* first_waiting_from(std::uint32_t step);
  std::uint64_t survey();
  void appraise(std::uint64_t peak);
  std::uint64_t attempt(std::uint64_t peak, bool hasty);
  void learn(std::uint64_t excess);
  void try_again(std::uint64_t peak, std::uint64_t bytes);
  template <bool forks>
  void fill_heap();
  template <bool forks>
  void fill_dip(Node* left, Node* right, std::uint64_t base);
  void choose_row(Candidate* end, const Node* unseen);
  const Candidate* choose_row_across_queues(Candidate* end, const Node* unseen, const Node* left, const Node* right);
  void add_other_queues();
  [[nodiscard]] bool in_one_run(const Node* left, const Node* right) const;
  Node* skip_unordered(Node* at, const Node* left, const Node* right);
  void lay(Node* node, std::uint64_t base);
  void link(Node* left, Node* right);
  void hand_over_between_frames();

  std::span<Block> blocks_;
  std::uint32_t first_number_ = 0;
  Goal goal_{};
  /// Up to this offset any block is allowed: it fits the largest heap, or is at its start.
  std::uint64_t safe_base_ = 0;
  std::vector<Heap>* heaps_ = nullptr;
  std::vector<Handover>* handovers_ = nullptr;
  /// How many of each there were before.
  std::uint32_t first_heap_ = 0;
  std::uint32_t first_handover_ = 0;
  /// One for each block, and then the edge, which stands for the frame's start and its end.
  std::vector<Node> nodes_;
  Node* edge_ = nullptr;
  Heap heap_{};
  std::uint32_t heap_index_ = 0;
  /// How many more nodes it can afford to look at.
  std::int64_t looks_ = 0;
  bool hasty_ = false;
  std::vector<StepFacts> steps_;
  std::vector<Candidate> candidates_;
  std::vector<Link> links_;
  std::vector<std::uint64_t> common_;
  std::vector<double> changes_;
  std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): plans are repeatable.
  Kept best_;
  /// The nodes that have some of the heap's bytes first in the frame, and last, by rising offset.
  std::vector<const Node*> first_owners_, last_owners_;
};

}  // namespace weft::planning
