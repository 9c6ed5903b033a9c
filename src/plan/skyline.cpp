#include "plan/skyline.hpp"

#include <cmath>
#include <utility>

namespace weft::planning {
namespace {

// A row is chosen among many blocks while the looks that each block pays for last. After that it takes the first
// block that fits, of a few. That keeps packing linear when thousands of blocks are live at once.
constexpr std::uint32_t wide_reach = 1024;
constexpr std::uint32_t narrow_reach = 64;
constexpr std::int64_t looks_per_block = 64;

/// In order: the first suits most frames.
constexpr std::array<Skyline::Taste, 6> tastes{{{3, true}, {4, false}, {3, false}, {5, true}, {2, true}, {1, false}}};

/// The only other attempt where looks run out. It wastes nothing if all blocks have one size.
constexpr Skyline::Taste haste{.hasty = true};

/// What even an empty step weighs, so that of two idle blocks the longer-lived wins.
constexpr double least_weight = 1e-6;

/// The edge is higher than any block, so that every dip ends at it.
constexpr std::uint64_t edge_top = ~std::uint64_t{0};

}  // namespace

/// Gives the peak of live bytes.
std::uint64_t Skyline::survey() {
  const std::span<StepFacts> steps = filled(steps_, goal_.step_count + 1, {});
  std::uint64_t largest = 0;
  for (const Block& block : blocks_) {
    const std::uint64_t bytes = align_up(block.bytes, block.alignment);
    largest = std::max(largest, block.bytes + block.alignment);
    steps[block.steps.first].live += bytes;
    ++steps[block.steps.first].blocks;
    steps[block.steps.last + 1].live -= bytes;
  }
  safe_base_ = goal_.max_heap_bytes - std::min(largest, goal_.max_heap_bytes);
  StepFacts sum;
  std::uint64_t peak = 0;
  for (StepFacts& step : steps) {
    step.live = sum.live += step.live;
    step.blocks = sum.blocks += step.blocks;
    peak = std::max(peak, sum.live);
  }
  return peak;
}

/// Makes every block wait. Its worth is its steps' weight squared, so that one long block beats two short ones.
void Skyline::appraise(std::uint64_t peak, const Taste& taste) {
  const std::span<StepFacts> steps(steps_.data(), goal_.step_count + 1);
  const double scale = 1 / static_cast<double>(peak);
  double sum = 0;
  for (StepFacts& step : steps) {
    double weight = static_cast<double>(static_cast<std::int64_t>(step.live)) * scale;
    for (unsigned left = taste.squarings; left > 0; --left) {
      weight *= weight;
    }
    step.weight_before = sum;
    sum += weight + least_weight;
  }
  Node* const first = nodes_.data();
  Node* previous = edge_;
  Node* node = first;
  std::uint32_t number = first_number_;
  for (Block& block : blocks_) {
    const StepFacts* last = &steps[block.steps.last];
    const double weight = last[1].weight_before - steps[block.steps.first].weight_before;
    double worth = weight * weight;
    if (taste.likes_large) {
      worth *= std::sqrt(std::sqrt(static_cast<double>(static_cast<std::int64_t>(block.bytes))));
    }
    *node = {block.steps, &block, number++, 0, worth, previous, node + 1, first + last->blocks};
    previous = node++;
  }
  *edge_ = {.steps = {goal_.step_count}, .previous = previous, .next = first, .after = first, .top = edge_top};
  looks_ = taste.hasty ? 0 : looks_per_block * std::ssize(blocks_);
}

inline Skyline::Node* Skyline::first_waiting(Node* from) {
  const auto is_placed = [](const Node* node) { return node->top != 0 && node->top != edge_top; };
  while (is_placed(from)) {
    if (is_placed(from->next)) {
      from->next = from->next->next;
    }
    from = from->next;
  }
  return from;
}

/// Finds the candidates that do not overlap and are worth the most together.
inline void Skyline::choose_row(Candidate* end, const Node* unseen) {
  Candidate* const first = candidates_.data();
  double best = end->worth = 0;
  for (Candidate* at = end; at != first;) {
    Node* node = (--at)->node;
    const Candidate* next = end;
    if (node->after < unseen) {
      node->after = first_waiting(node->after);
      next = node->after < unseen ? first + node->after->rank : end;
    }
    const double worth = node->worth + next->worth;
    at->next = worth >= best ? next : nullptr;
    at->worth = best = std::max(worth, best);
  }
}

/// Makes two nodes neighbours, so that bytes pass from one to the other.
inline void Skyline::link(Node* left, Node* right) {
  left->right = right;
  right->left = left;
  const auto note = [this](std::vector<const Node*>& owners, const Node* node) {
    if (node != edge_ && (owners.empty() || owners.back() != node)) {
      owners.push_back(node);
    }
  };
  if (left == edge_) {
    note(first_owners_, right);
  } else if (right == edge_) {
    note(last_owners_, left);
  } else if (right->previous_owner != left) {
    right->previous_owner = left;
    const Handover handover{left->number, right->number};
    handovers_->push_back(handover);
  }
}

inline void Skyline::lay(Node* node, std::uint64_t base) {
  Block& block = *node->block;
  block.heap = heap_index_;
  block.offset = align_up(base, block.alignment);
  node->base = base;
  node->top = block.offset + block.bytes;
  node->previous->next = node->next;
  node->next->previous = node->previous;
  heap_.bytes = std::max(heap_.bytes, node->top);
  heap_.alignment = std::max(heap_.alignment, block.alignment);
}

/// Lays a row of blocks at `base`, between two that reach higher.
[[gnu::always_inline]] inline void Skyline::fill_dip(Node* left, Node* right, std::uint64_t base) {
  const std::uint32_t end_step = right->steps.first;
  const bool near_limit = base > safe_base_;
  for (bool saw_all = false; !saw_all;) {
    const bool hasty = looks_ <= 0;
    const std::uint32_t reach = hasty ? narrow_reach : wide_reach;
    Candidate* const candidates = candidates_.data();
    std::uint32_t looks_left = reach;
    std::uint32_t count = 0;
    Node* at = left->after = first_waiting(left->after);
    for (; at->steps.first < end_step && --looks_left > 0; at = at->next) {
      at->rank = count;
      if (at->steps.last < end_step &&
          (!near_limit || align_up(base, at->block->alignment) + at->block->bytes <= goal_.max_heap_bytes)) {
        candidates[count++].node = at;
        if (hasty) {
          break;
        }
      }
    }
    looks_ -= reach - looks_left;
    if (count == 0) {
      break;
    }
    saw_all = looks_left > 0 && !hasty;
    choose_row(candidates + count, at);
    for (const Candidate* candidate = candidates; candidate != candidates + count;) {
      if (candidate->next == nullptr) {
        ++candidate;
        continue;
      }
      lay(candidate->node, base);
      link(std::exchange(left, candidate->node), candidate->node);
      candidate = candidate->next;
    }
  }
  link(left, right);
}

void Skyline::fill_heap() {
  Node* left = edge_;
  Node* right = edge_;
  std::uint64_t base = 0;
  while (true) {
    fill_dip(left, right, base);
    // Up to `at`, the skyline never rises. The next dip is where it first does.
    Node* at = left == edge_ ? edge_->right : left;
    if (at == edge_) {
      return;
    }
    while (at->right->top <= at->top) {
      at = at->right;
    }
    base = at->top;
    right = at->right;
    for (left = at->left; left->top == base;) {
      left = left->left;
    }
  }
}

void Skyline::hand_over_between_frames() {
  auto last = last_owners_.begin();
  auto first = first_owners_.begin();
  while (last != last_owners_.end() && first != first_owners_.end()) {
    const Node& from = **last;
    const Node& to = **first;
    if (from.base < to.top && to.base < from.top) {
      handovers_->push_back({from.number, to.number});
    }
    ++(from.top < to.top ? last : first);
  }
  first_owners_.clear();
  last_owners_.clear();
}

/// Gives the bytes of the heaps that it adds.
std::uint64_t Skyline::fill_heaps(std::vector<Heap>& heaps) {
  std::uint64_t bytes = 0;
  while (edge_->next != edge_) {
    heap_ = {};
    heap_index_ = count_of(heaps);
    fill_heap();
    hand_over_between_frames();
    heaps.push_back(heap_);
    bytes += heap_.bytes;
  }
  return bytes;
}

void Skyline::pack(std::span<Block> blocks, std::uint32_t first_number, const Goal& goal, std::vector<Heap>& heaps,
                   std::vector<Handover>& handovers) {
  blocks_ = blocks;
  first_number_ = first_number;
  goal_ = goal;
  handovers_ = &handovers;
  edge_ = &room(nodes_, blocks.size() + 1).back();
  room(candidates_, std::min(count_of(blocks), wide_reach) + 1);
  const std::uint64_t peak = survey();
  const std::size_t first_heap = heaps.size();
  const std::size_t first_handover = handovers.size();
  const auto attempt = [&](const Taste& taste) {
    heaps.resize(first_heap);
    handovers.resize(first_handover);
    appraise(peak, taste);
    return fill_heaps(heaps);
  };
  std::uint64_t least = ~std::uint64_t{0};
  const Taste* best = tastes.data();
  const Taste* latest = best;
  for (const Taste& taste : tastes) {
    if (latest == &haste || least <= peak + peak / (goal.thorough ? 1000 : 34)) {
      break;
    }
    latest = &taste != tastes.data() && looks_ <= 0 ? &haste : &taste;
    if (const std::uint64_t bytes = attempt(*latest); bytes < least) {
      least = bytes;
      best = latest;
    }
  }
  if (best != latest) {
    attempt(*best);
  }
}

}  // namespace weft::planning
