#include "plan/skyline.hpp"

#include <cmath>
#include <utility>

namespace weft::planning {
namespace {

// A row is chosen among many blocks at a time while the looks that each block pays for last, and after that among a
// few. That keeps packing linear when thousands of blocks are live at once.
constexpr std::uint32_t wide_reach = 512;
constexpr std::uint32_t narrow_reach = 64;
constexpr std::int64_t looks_per_block = 32;

constexpr std::uint32_t most_attempts_without_gain = 16;

/// What spare attempts aim for.
constexpr std::uint64_t nearly(std::uint64_t peak) { return peak + peak / 1000; }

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
  if (!goal_.runs.empty()) {
    add_other_queues();
    peak = std::ranges::max(steps, {}, &StepFacts::live).live;
  }
  return peak;
}

/// Counts the live bytes again: beside any step, each other queue may be at the busiest step of its run.
void Skyline::add_other_queues() {
  const std::span<StepFacts> steps(steps_.data(), goal_.step_count + 1);
  const std::span<std::uint64_t> common = filled(common_, steps.size(), 0);
  for (StepFacts& step : steps) {
    step.live = 0;
  }
  for (const Block& block : blocks_) {
    const std::uint64_t bytes = align_up(block.bytes, block.alignment);
    const Run& first = goal_.runs[block.steps.first];
    const Run& last = goal_.runs[block.steps.last];
    if (first.has_after(block.steps.last)) {
      common[first.section_first] += bytes;
      common[first.section_end] -= bytes;
      continue;
    }
    steps[block.steps.first].live += bytes;
    steps[block.steps.last + 1].live -= bytes;
    if (block.steps.last >= first.end) {
      steps[first.end].live -= bytes;
      steps[last.first].live += bytes;
      common[first.section_end] += bytes;
      common[last.section_first] -= bytes;
    }
  }
  std::uint64_t own = 0;
  for (StepFacts& step : steps) {
    step.live = own += step.live;
  }
  std::uint64_t through = 0;
  for (std::uint32_t at = 0; at < goal_.step_count;) {
    const std::uint32_t end = goal_.runs[at].section_end;
    std::uint64_t total = through += common[at];
    std::array<std::uint64_t, queue_count> most{};
    for (const std::uint32_t step : Indices(at, end)) {
      std::uint64_t& own_most = most[index_of(goal_.runs[step].queue)];
      own_most = std::max(own_most, steps[step].live);
    }
    total += most[0] + most[1] + most[2];
    for (; at < end; ++at) {
      steps[at].live += total - most[index_of(goal_.runs[at].queue)];
    }
  }
}

/// Makes every block wait. Its worth grows faster than its steps' weight, so that one long block beats two short ones,
/// and a little with its size, since large blocks are hard to fit later.
void Skyline::appraise(std::uint64_t peak) {
  const std::span<StepFacts> steps(steps_.data(), goal_.step_count + 1);
  const double scale = 1 / static_cast<double>(peak);
  double sum = 0;
  for (StepFacts& step : steps) {
    const double share = static_cast<double>(static_cast<std::int64_t>(step.live)) * scale;
    step.weight_before = sum;
    sum += (share * share) * (share * share) + step.urgency + least_weight;
  }
  Node* const first = nodes_.data();
  Node* previous = edge_;
  Node* node = first;
  std::uint32_t number = first_number_;
  for (Block& block : blocks_) {
    const StepFacts* last = &steps[block.steps.last];
    const double weight = last[1].weight_before - steps[block.steps.first].weight_before;
    const auto bytes = static_cast<double>(static_cast<std::int64_t>(block.bytes));
    const double worth = block.urgency * weight * std::sqrt(weight * std::sqrt(bytes));
    // Laying it sets the rest. To assign it whole, GCC would first clear it with a slow string instruction.
    node->steps = block.steps;
    node->block = &block;
    node->number = number++;
    node->worth = worth;
    node->previous = previous;
    node->next = node + 1;
    node->after = first + last->blocks;
    node->top = 0;
    node->previous_owner = nullptr;
    previous = node++;
  }
  *edge_ = {.steps = {goal_.step_count}, .previous = previous, .next = first, .after = first, .top = edge_top};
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

/// The first waiting node that begins at `step`, which is not 0, or later.
inline Skyline::Node* Skyline::first_waiting_from(std::uint32_t step) {
  return first_waiting(&nodes_[steps_[step - 1].blocks]);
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

/// The same where a row passes through each section on one queue. Gives the row's first candidate.
const Skyline::Candidate* Skyline::choose_row_across_queues(Candidate* end, const Node* unseen, const Node* left,
                                                            const Node* right) {
  Candidate* const first = candidates_.data();
  Link* const none = &links_[end - first];
  *none = {0, none, none, none};
  const auto better = [](const Link* a, const Link* b) { return a->worth >= b->worth ? a : b; };
  const auto begins = [](const Candidate& candidate) { return candidate.node->steps.first; };
  // The nodes that `fill_dip` skipped have stale ranks, so this skips them too.
  const auto candidate_from = [&](Node* waiting) {
    const Node* seen = waiting < unseen ? skip_unordered(waiting, left, right) : unseen;
    return seen < unseen ? first + seen->rank : end;
  };
  for (Candidate* at = end; at != first;) {
    Node* const node = (--at)->node;
    const Lifetime steps = node->steps;
    const Run& run = goal_.runs[steps.last];
    node->after = first_waiting(node->after);
    const Candidate* after = candidate_from(node->after);
    const Link* next = links_[after - first].onward;
    if (run.end != run.section_end && after != end && begins(*after) < run.section_end) {
      const Candidate* beyond = candidate_from(first_waiting_from(run.section_end));
      next = better(begins(*after) < run.end ? links_[after - first].in_run : none, links_[beyond - first].onward);
    }
    Link* link = &links_[at - first];
    link->worth = node->worth + next->worth;
    const bool run_goes_on = at + 1 != end && begins(at[1]) < goal_.runs[steps.first].end;
    link->in_run = run_goes_on ? better(link, link[1].in_run) : link;
    link->onward = better(link, link[1].onward);
    at->next = first + (next - links_.data());
  }
  return first + (links_[0].onward - links_.data());
}

/// Whether all steps from one node to the other follow each other on one queue.
inline bool Skyline::in_one_run(const Node* left, const Node* right) const {
  return std::min(right->steps.first, goal_.step_count - 1) < goal_.runs[left != edge_ ? left->steps.last : 0].end;
}

/// The first waiting node from `at` on that does not begin on another queue, beside `left` or `right`.
inline Skyline::Node* Skyline::skip_unordered(Node* at, const Node* left, const Node* right) {
  if (left != edge_ && goal_.runs[left->steps.last].has_after(at->steps.first)) {
    at = first_waiting_from(goal_.runs[left->steps.last].section_end);
  }
  if (right != edge_ && goal_.runs[right->steps.first].has_before(at->steps.first)) {
    at = first_waiting_from(goal_.runs[right->steps.first].first);
  }
  return at;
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
template <bool forks>
[[gnu::always_inline]] inline void Skyline::fill_dip(Node* left, Node* right, std::uint64_t base) {
  const std::uint32_t end_step = right->steps.first;
  const bool near_limit = base > safe_base_;
  for (bool saw_all = false; !saw_all;) {
    const std::uint32_t reach = looks_ <= 0 ? narrow_reach : wide_reach;
    Candidate* const candidates = candidates_.data();
    std::uint32_t looks_left = reach;
    std::uint32_t count = 0;
    Node* at = left->after = first_waiting(left->after);
    for (; (forks ? at = skip_unordered(at, left, right) : at)->steps.first < end_step && --looks_left > 0;
         at = at->next) {
      at->rank = count;
      const bool ends_beside = forks && right != edge_ && goal_.runs[end_step].has_before(at->steps.last);
      if (at->steps.last < end_step && !ends_beside &&
          (!near_limit || align_up(base, at->block->alignment) + at->block->bytes <= goal_.max_heap_bytes)) {
        candidates[count++].node = at;
        if (hasty_) {
          break;
        }
      }
    }
    looks_ -= reach - looks_left;
    if (count == 0) {
      break;
    }
    saw_all = looks_left > 0 && !hasty_;
    const Candidate* candidate = candidates;
    if constexpr (forks) {
      candidate = choose_row_across_queues(candidates + count, at, left, right);
    } else {
      choose_row(candidates + count, at);
    }
    for (; candidate != candidates + count;) {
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

template <bool forks>
[[gnu::flatten]] void Skyline::fill_heap() {
  Node* left = edge_;
  Node* right = edge_;
  std::uint64_t base = 0;
  while (true) {
    if (forks && !in_one_run(left, right)) {
      fill_dip<true>(left, right, base);
    } else {
      fill_dip<false>(left, right, base);
    }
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

/// Replaces the heaps and handovers of the attempt before, and gives the new heaps' bytes.
std::uint64_t Skyline::attempt(std::uint64_t peak, bool hasty) {
  heaps_->resize(first_heap_);
  handovers_->resize(first_handover_);
  appraise(peak);
  hasty_ = hasty;
  looks_ = hasty ? 0 : looks_per_block * std::ssize(blocks_);
  std::uint64_t bytes = 0;
  while (edge_->next != edge_) {
    heap_ = {};
    heap_index_ = count_of(*heaps_);
    goal_.runs.empty() ? fill_heap<false>() : fill_heap<true>();
    hand_over_between_frames();
    heaps_->push_back(heap_);
    bytes += heap_.bytes;
  }
  return bytes;
}

/// Makes the blocks in the last heap's top `excess` bytes more urgent, and their steps too.
void Skyline::learn(std::uint64_t excess) {
  const std::span<StepFacts> steps(steps_.data(), goal_.step_count + 1);
  const std::span<double> changes = filled(changes_, steps.size(), 0);
  for (Block& block : blocks_) {
    if (block.heap == heap_index_ && block.offset + block.bytes + excess > heap_.bytes) {
      // Unequal raises keep the attempts from going round in a circle.
      const double raise = static_cast<double>(random_()) / std::minstd_rand::modulus;
      block.urgency *= 2;
      changes[block.steps.first] += raise;
      changes[block.steps.last + 1] -= raise;
    }
  }
  double raise = 0;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    raise += changes[step];
    steps[step].urgency += std::max(raise, 0.0);
  }
}

/// Goes on from a first attempt that took `bytes`, and ends with the best.
void Skyline::try_again(std::uint64_t peak, std::uint64_t bytes) {
  // A caller that comes back for more attempts gets other ones.
  random_.seed(goal_.most_attempts);
  std::uint64_t least = ~std::uint64_t{0};
  for (std::uint32_t count = 1, last_gain = 0;; ++count) {
    if (bytes < least) {
      least = bytes;
      last_gain = count;
      best_.blocks.assign(blocks_.begin(), blocks_.end());
      best_.heaps.assign(heaps_->begin() + first_heap_, heaps_->end());
      best_.handovers.assign(handovers_->begin() + first_handover_, handovers_->end());
    }
    const bool spare = count <= goal_.spare_attempts;
    const std::uint64_t limit = spare ? nearly(peak) : tolerable(peak);
    if (least <= limit || count == goal_.most_attempts || count == last_gain + most_attempts_without_gain) {
      break;
    }
    if (!hasty_) {
      learn(bytes - limit);
    }
    // Where looks run out, try once to take whatever fits first. That wastes nothing if all blocks have one size.
    const bool hasty = count == 1 && looks_ <= 0;
    bytes = attempt(peak, hasty);
  }
  if (bytes > least) {
    std::ranges::copy(best_.blocks, blocks_.begin());
    heaps_->resize(first_heap_);
    heaps_->insert(heaps_->end(), best_.heaps.begin(), best_.heaps.end());
    handovers_->resize(first_handover_);
    handovers_->insert(handovers_->end(), best_.handovers.begin(), best_.handovers.end());
  }
}

std::uint64_t Skyline::pack(std::span<Block> blocks, std::uint32_t first_number, const Goal& goal,
                            std::vector<Heap>& heaps, std::vector<Handover>& handovers) {
  blocks_ = blocks;
  first_number_ = first_number;
  goal_ = goal;
  heaps_ = &heaps;
  handovers_ = &handovers;
  first_heap_ = count_of(heaps);
  first_handover_ = count_of(handovers);
  edge_ = &room(nodes_, blocks.size() + 1).back();
  room(candidates_, std::min(count_of(blocks), wide_reach) + 1);
  room(links_, candidates_.size());
  const std::uint64_t peak = survey();
  const std::uint64_t bytes = attempt(peak, false);
  if (goal.most_attempts > 1 && bytes > (goal.spare_attempts > 0 ? nearly(peak) : tolerable(peak))) {
    try_again(peak, bytes);
  }
  return peak;
}

}  // namespace weft::planning
