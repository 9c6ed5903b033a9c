#include "plan/skyline.hpp"

namespace weft::planning {
namespace {

// One row is chosen among so many blocks: many while the looks that each block pays for last, and then few. That
// keeps packing linear when thousands of blocks are live at once.
constexpr std::uint32_t wide_reach = 1024;
constexpr std::uint32_t narrow_reach = 8;
constexpr std::int64_t looks_per_block = 64;

/// A step weighs its share of the peak, squared so many times. The first suits most frames.
constexpr std::array<unsigned, 4> attempts{4, 3, 2, 5};
/// What even an empty step weighs, so that of two idle blocks the longer-lived wins.
constexpr double least_weight = 1e-6;

}  // namespace

/// Gives the peak of live bytes.
std::uint64_t Skyline::survey(std::uint32_t step_count) {
  const std::span<StepFacts> steps = filled(steps_, step_count + 1, {});
  for (const Block& block : std::span(blocks_ + first_, blocks_ + edge_)) {
    steps[block.steps.first].live += block.bytes;
    ++steps[block.steps.first].next_block;
    steps[block.steps.last + 1].live -= block.bytes;
  }
  std::uint64_t live = 0;
  std::uint64_t peak = 0;
  std::uint32_t next_block = first_;
  for (StepFacts& step : steps) {
    step.live = live += step.live;
    step.next_block = next_block += step.next_block;
    peak = std::max(peak, live);
  }
  return peak;
}

/// Makes every block wait. Its worth is its steps' weight squared, so that one long block beats two short ones.
void Skyline::appraise(std::uint64_t peak, unsigned squarings) {
  const double scale = 1 / static_cast<double>(peak);
  double sum = 0;
  for (StepFacts& step : std::span(steps_).first(blocks_[edge_].steps.first + 1)) {
    double weight = static_cast<double>(static_cast<std::int64_t>(step.live)) * scale;
    for (unsigned squaring = 0; squaring < squarings; ++squaring) {
      weight *= weight;
    }
    step.weight_before = sum;
    sum += weight + least_weight;
  }
  for (const std::uint32_t index : Indices(first_, edge_)) {
    Block& block = blocks_[index];
    const StepFacts* last = &steps_[block.steps.last];
    const double weight = last[1].weight_before - steps_[block.steps.first].weight_before;
    block.worth = weight * weight;
    block.after = last->next_block;
    block.waiting = index;
    block.previous_owner = no_index;
  }
  looks_ = looks_per_block * (edge_ - first_);
}

inline std::uint32_t Skyline::first_waiting(std::uint32_t from) {
  while (blocks_[from].waiting != from) {
    from = blocks_[from].waiting = blocks_[blocks_[from].waiting].waiting;
  }
  return from;
}

/// Finds the candidates that do not overlap and are worth the most together.
inline void Skyline::choose_row(std::uint32_t count) {
  Candidate* const all = candidates_.data();
  all[count].worth = 0;
  for (std::uint32_t at = count; at-- > 0;) {
    const Block& block = blocks_[all[at].block];
    const Candidate* next = all + count;
    if (next[-1].block >= block.after) {
      next = std::ranges::lower_bound(all + at + 1, all + count - 1, block.after, {}, &Candidate::block);
    }
    const double worth = block.worth + next->worth;
    all[at].next = worth >= all[at + 1].worth ? static_cast<std::uint32_t>(next - all) : no_index;
    all[at].worth = std::max(worth, all[at + 1].worth);
  }
}

/// Makes two blocks neighbours, so that bytes pass from one to the other.
inline void Skyline::link(std::uint32_t left, std::uint32_t right) {
  blocks_[left].right = right;
  blocks_[right].left = left;
  const auto note = [this](std::vector<std::uint32_t>& owners, std::uint32_t block) {
    if (block != edge_ && (owners.empty() || owners.back() != block)) {
      owners.push_back(block);
    }
  };
  if (left == edge_) {
    note(first_owners_, right);
  } else if (right == edge_) {
    note(last_owners_, left);
  } else if (blocks_[right].previous_owner != left) {
    blocks_[right].previous_owner = left;
    handovers_->push_back({left, right});
  }
}

inline void Skyline::lay(std::uint32_t block, std::uint32_t left, std::uint64_t base) {
  Block& laid = blocks_[block];
  laid.heap = heap_index_;
  laid.base = base;
  laid.top = align_up(base, laid.alignment) + laid.bytes;
  laid.waiting = block + 1;
  heap_.bytes = std::max(heap_.bytes, laid.top);
  heap_.alignment = std::max(heap_.alignment, laid.alignment);
  link(left, block);
}

/// Lays a row of blocks at `base`, between two that reach higher.
void Skyline::fill_dip(std::uint32_t left, std::uint32_t right, std::uint64_t base) {
  const std::uint32_t end = blocks_[right].steps.first;
  Candidate* const candidates = candidates_.data();
  bool saw_all = false;
  while (!saw_all) {
    const std::uint32_t reach = looks_ > 0 ? wide_reach : narrow_reach;
    std::uint32_t looks_left = reach;
    std::uint32_t count = 0;
    std::uint32_t at = first_waiting(blocks_[left].after);
    for (; blocks_[at].steps.first < end && looks_left > 0; at = first_waiting(at + 1), --looks_left) {
      const Block& block = blocks_[at];
      if (block.steps.last < end && (align_up(base, block.alignment) + block.bytes <= max_heap_bytes_ || base == 0)) {
        candidates[count++].block = at;
      }
    }
    looks_ -= reach - looks_left;
    if (count == 0) {
      break;
    }
    saw_all = looks_left > 0;
    choose_row(count);
    for (std::uint32_t next = 0; next < count;) {
      const Candidate& candidate = candidates[next++];
      if (candidate.next != no_index) {
        lay(candidate.block, left, base);
        left = candidate.block;
        next = candidate.next;
      }
    }
  }
  link(left, right);
}

void Skyline::fill_heap() {
  fill_dip(edge_, edge_, 0);
  // Up to `at`, the skyline never rises.
  for (std::uint32_t at = blocks_[edge_].right; at != edge_;) {
    const std::uint64_t top = blocks_[at].top;
    const std::uint32_t right = blocks_[at].right;
    if (blocks_[right].top <= top) {
      at = right;
      continue;
    }
    std::uint32_t left = blocks_[at].left;
    while (blocks_[left].top == top) {
      left = blocks_[left].left;
    }
    fill_dip(left, right, top);
    at = left == edge_ ? blocks_[edge_].right : left;
  }
}

void Skyline::hand_over_between_frames() {
  auto last = last_owners_.begin();
  auto first = first_owners_.begin();
  while (last != last_owners_.end() && first != first_owners_.end()) {
    const Block& from = blocks_[*last];
    const Block& to = blocks_[*first];
    if (from.base < to.top && to.base < from.top) {
      handovers_->push_back({*last, *first});
    }
    ++(from.top < to.top ? last : first);
  }
  first_owners_.clear();
  last_owners_.clear();
}

/// Gives the bytes of the heaps that it adds.
std::uint64_t Skyline::fill_heaps(std::vector<Heap>& heaps) {
  std::uint64_t bytes = 0;
  while (first_waiting(first_) != edge_) {
    heap_ = {};
    heap_index_ = count_of(heaps);
    looks_ = std::max<std::int64_t>(looks_, 0);
    fill_heap();
    hand_over_between_frames();
    heaps.push_back(heap_);
    bytes += heap_.bytes;
  }
  return bytes;
}

void Skyline::pack(std::vector<Block>& blocks, std::uint32_t first, const Goal& goal, std::vector<Heap>& heaps,
                   std::vector<Handover>& handovers) {
  first_ = first;
  edge_ = count_of(blocks);
  blocks.push_back({.steps = {goal.step_count}, .top = ~std::uint64_t{0}, .after = first, .waiting = edge_});
  blocks_ = blocks.data();
  max_heap_bytes_ = goal.max_heap_bytes;
  handovers_ = &handovers;
  room(candidates_, std::min(edge_ - first_, wide_reach) + 1);
  const std::uint64_t peak = survey(goal.step_count);
  const std::size_t first_heap = heaps.size();
  const std::size_t first_handover = handovers.size();
  const auto attempt = [&](unsigned squarings) {
    heaps.resize(first_heap);
    handovers.resize(first_handover);
    appraise(peak, squarings);
    return fill_heaps(heaps);
  };
  std::uint64_t least = ~std::uint64_t{0};
  unsigned best = 0;
  unsigned latest = 0;
  for (const unsigned squarings : attempts) {
    latest = squarings;
    if (const std::uint64_t bytes = attempt(squarings); bytes < least) {
      least = bytes;
      best = squarings;
    }
    if (static_cast<double>(least) <= static_cast<double>(peak) * goal.good_enough) {
      break;
    }
  }
  if (best != latest) {
    attempt(best);
  }
  blocks.pop_back();
}

}  // namespace weft::planning
