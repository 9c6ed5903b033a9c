#include "plan/skyline.hpp"

#include <functional>
#include <utility>

namespace weft::planning {
namespace {

/// How many blocks one choice looks at. It keeps packing linear.
constexpr std::uint32_t blocks_in_reach = 256;

}  // namespace

std::uint32_t Skyline::first_waiting(std::uint32_t from) {
  while (nodes_[from].waiting != from) {
    from = nodes_[from].waiting = nodes_[nodes_[from].waiting].waiting;
  }
  return from;
}

std::uint32_t Skyline::choose(std::uint32_t left, std::uint32_t right) {
  const std::uint32_t ring = count_of(blocks_);
  const std::uint32_t end = right == ring ? no_index : blocks_[right].steps.first;
  std::uint32_t best = no_index;
  std::uint32_t best_length = 0;
  std::uint32_t reach = blocks_in_reach;
  for (std::uint32_t at = first_waiting(nodes_[left].after); at != ring && reach-- > 0; at = first_waiting(at + 1)) {
    const Block& block = blocks_[at];
    if (block.steps.first + best_length >= end) {
      break;
    }
    const std::uint32_t length = block.steps.last - block.steps.first + 1;
    if (block.steps.last < end && length > best_length &&
        (heap_->bytes == 0 || align_up(offset_, block.alignment) + block.bytes <= max_heap_bytes_)) {
      best = at;
      best_length = length;
    }
  }
  return best;
}

void Skyline::hand_over(std::uint32_t from, std::uint32_t to) {
  const std::uint32_t ring = count_of(blocks_);
  from = from == ring ? nodes_[ring].left : from;
  to = to == ring ? nodes_[ring].right : to;
  if (to != ring && nodes_[to].previous_owner != from) {
    nodes_[to].previous_owner = from;
    handovers_->push_back({first_block_ + from, first_block_ + to});
  }
}

void Skyline::fill_after(std::uint32_t left) {
  const std::uint32_t stop = nodes_[left].right;
  for (std::uint32_t at = left;;) {
    const std::uint32_t right = nodes_[at].right;
    const std::uint32_t chosen = choose(at, right);
    if (chosen == no_index) {
      if (right == stop) {
        return;
      }
      at = right;
      continue;
    }
    Block& block = blocks_[chosen];
    block.heap = heap_index_;
    block.offset = align_up(offset_, block.alignment);
    heap_->bytes = std::max(heap_->bytes, block.offset + block.bytes);
    heap_->alignment = std::max(heap_->alignment, block.alignment);
    nodes_[chosen].waiting = chosen + 1;
    nodes_[chosen].left = at;
    nodes_[chosen].right = right;
    nodes_[at].right = nodes_[right].left = chosen;
    tops_.push_back({block.offset + block.bytes, chosen});
    std::ranges::push_heap(tops_, std::greater{}, &Top::offset);
  }
}

void Skyline::fill_heap() {
  const std::uint32_t ring = count_of(blocks_);
  nodes_[ring].left = nodes_[ring].right = ring;
  offset_ = 0;
  ended_.assign(1, ring);
  while (true) {
    for (const std::uint32_t left : ended_) {
      if (nodes_[left].left == no_index) {
        continue;
      }
      const std::uint32_t stop = nodes_[left].right;
      fill_after(left);
      std::uint32_t at = left;
      do {
        hand_over(at, nodes_[at].right);
        at = nodes_[at].right;
      } while (at != stop);
    }
    if (tops_.empty()) {
      return;
    }
    offset_ = tops_.front().offset;
    ended_.clear();
    while (!tops_.empty() && tops_.front().offset == offset_) {
      Node& node = nodes_[tops_.front().block];
      std::ranges::pop_heap(tops_, std::greater{}, &Top::offset);
      tops_.pop_back();
      nodes_[node.left].right = node.right;
      nodes_[node.right].left = node.left;
      ended_.push_back(std::exchange(node.left, no_index));
    }
  }
}

void Skyline::pack(std::span<Block> blocks, std::uint32_t first_block, std::uint64_t max_heap_bytes,
                   std::vector<Heap>& heaps, std::vector<Handover>& handovers) {
  blocks_ = blocks;
  first_block_ = first_block;
  max_heap_bytes_ = max_heap_bytes;
  handovers_ = &handovers;
  const std::uint32_t ring = count_of(blocks);
  nodes_.resize(ring + 1);
  for (std::uint32_t at = 0; at < ring; ++at) {
    const auto after = std::ranges::upper_bound(blocks, blocks[at].steps.last, {},
                                                [](const Block& block) { return block.steps.first; });
    nodes_[at] = {.after = static_cast<std::uint32_t>(after - blocks.begin()), .waiting = at};
  }
  nodes_[ring] = {.waiting = ring};
  while (first_waiting(0) != ring) {
    heap_index_ = count_of(heaps);
    heap_ = &heaps.emplace_back();
    fill_heap();
  }
}

}  // namespace weft::planning
