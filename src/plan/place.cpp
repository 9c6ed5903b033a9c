#include "plan/place.hpp"

#include <array>
#include <bit>
#include <functional>
#include <tuple>
#include <utility>

#include "base/failure.hpp"
#include "plan/phases.hpp"

namespace weft::planning {
namespace {

using Strand = PlaceScratch::Strand;

/// One way to put transients together and pack them.
struct Method {
  bool strands;
  /// Small blocks take longer to pack, but fit in more ways.
  bool small_blocks;
  std::uint32_t attempts;
};

/// Each is tried if those before it end too far above the peak. What is hard for one is often easy for another.
constexpr std::array<Method, 3> methods{{{true, false, 5}, {false, true, 20}, {true, true, 28}}};
constexpr std::uint32_t most_spare_attempts = 4;

/// Asks again for the footprints that the schedule changes.
Status update_footprints(Workspace& work) {
  // Without culling, a dead pass may load an attachment that nothing has written.
  const bool lazy_memory =
      work.device->memoryless_attachments && work.options.extra_usage == Usage::none && work.options.cull;
  if (!lazy_memory && !work.has_forked) {
    return {};
  }
  for (const std::uint32_t index : work.transients) {
    const Resource& resource = work.resources[index];
    PlannedResource& planned = work.plan->resources[index];
    // Within one step, only a rendering scope can both write a cell and use it again.
    const bool memoryless = lazy_memory && contains(color_accesses | depth_accesses, resource.used) &&
                            work.lifetimes[index].first == work.lifetimes[index].last;
    if (memoryless != any(planned.usage, Usage::memoryless) || resource.shared != planned.shared) {
      planned.usage = without(planned.usage, Usage::memoryless) | (memoryless ? Usage::memoryless : Usage::none);
      planned.shared = resource.shared;
      WEFT_TRY(ask_footprint(work, index));
    }
  }
  return {};
}

/// The strands that could go on: a hash table of queues, by size and by the step that comes next. Where two keys
/// meet, the earlier queue is lost, and its strands just end.
class OpenStrands {
 public:
  OpenStrands(std::vector<Strand*>& storage, std::uint32_t transients)
      : shift_(32 + std::countl_zero(transients | 32U)), newest_(room(storage, std::size_t{1} << (64 - shift_))) {
    std::ranges::fill(newest_, nullptr);
  }

  /// Takes out the strand of this size that has waited the longest for `step`, or gives null.
  Strand* take(const Footprint& footprint, std::uint32_t step) {
    Strand*& newest = slot(footprint.bytes, step);
    if (!awaits(newest, footprint.bytes, step) || newest->next->alignment != footprint.alignment) {
      return nullptr;
    }
    Strand* const oldest = newest->next;
    newest->next = oldest->next;
    newest = oldest != newest ? newest : nullptr;
    return oldest;
  }

  void put(Strand* strand) {
    Strand*& newest = slot(strand->bytes, strand->steps.last + 1);
    strand->next = awaits(newest, strand->bytes, strand->steps.last + 1) ? std::exchange(newest->next, strand) : strand;
    newest = strand;
  }

 private:
  Strand*& slot(std::uint64_t bytes, std::uint32_t step) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    return newest_[(bytes + step) * golden_ratio >> shift_];
  }
  static bool awaits(const Strand* strand, std::uint64_t bytes, std::uint32_t step) {
    return strand != nullptr && strand->steps.last + 1 == step && strand->bytes == bytes;
  }

  int shift_;
  std::span<Strand*> newest_;
};

/// Strings the transients of one class of heap into strands, from `first` on, and keeps the others in `sorted`.
/// A strand leaves no holes, and is less to pack. Without `joins`, each has one transient.
std::span<Strand> string_class(Workspace& work, PlaceScratch& scratch, std::uint32_t heap_class, bool joins,
                               Strand* first) {
  OpenStrands open(scratch.open, joins ? count_of(scratch.sorted) : 0);
  Strand* end = first;
  std::size_t others = 0;
  for (const std::uint32_t index : scratch.sorted) {
    const Footprint& footprint = work.footprints[index];
    if (footprint.heap_class != heap_class) {
      scratch.sorted[others++] = index;
      continue;
    }
    const Lifetime steps = work.options.alias ? work.lifetimes[index] : Lifetime{0, 0};
    Strand* strand = joins ? open.take(footprint, steps.first) : nullptr;
    if (strand != nullptr) {
      const std::uint32_t joint = work.block_count++;
      work.blocks_of[strand->last].leaves = work.blocks_of[index].enters = joint;
      work.handovers.push_back({joint, joint});
    } else {
      strand = end++;
      strand->bytes = footprint.bytes;
      strand->alignment = footprint.alignment;
      strand->steps.first = steps.first;
      strand->first = index;
    }
    strand->steps.last = steps.last;
    strand->last = index;
    scratch.strand_of[index] = strand;
    if (joins) {
      open.put(strand);
    }
  }
  scratch.sorted.resize(others);
  return {first, end};
}

/// Stacks strands that have one lifetime into blocks, which it appends.
std::span<Block> stack_strands(Workspace& work, PlaceScratch& scratch, std::span<Strand> strands,
                               std::uint64_t most_bytes) {
  const std::uint32_t first_block = work.block_count;
  const std::span<Block> blocks = scratch.blocks;
  const std::span<std::uint32_t> latest_to_end_at = filled(scratch.block_at, work.step_count, no_index);
  std::uint32_t count = first_block;
  for (Strand& strand : strands) {
    std::uint32_t block = latest_to_end_at[strand.steps.last];
    const bool alike = block != no_index && blocks[block].steps.first == strand.steps.first &&
                       blocks[block].alignment == strand.alignment;
    std::uint64_t offset = alike ? align_up(blocks[block].bytes, strand.alignment) : 0;
    if (!alike || offset + strand.bytes > most_bytes) {
      offset = 0;
      block = latest_to_end_at[strand.steps.last] = count++;
      blocks[block].steps = strand.steps;
      blocks[block].alignment = strand.alignment;
      blocks[block].urgency = 1;
    }
    blocks[block].bytes = offset + strand.bytes;
    strand.block = &blocks[block];
    strand.offset = offset;
    work.blocks_of[strand.first].enters = work.blocks_of[strand.last].leaves = block;
  }
  work.block_count = count;
  return blocks.first(count).subspan(first_block);
}

Skyline::Goal goal_for(const Workspace& work, std::uint32_t blocks, Effort effort, std::uint32_t attempts) {
  // Another attempt costs little beside the other phases where many passes have few blocks. `small`, which alone is
  // brief, has more time, and most of it goes by touches.
  const bool brief = effort == Effort::brief;
  const std::uint32_t affordable =
      brief ? std::max(work.touch_count / blocks, 3U) - 3 : count_of(work.order) / blocks / 8;
  const std::uint32_t spare = std::min(affordable, most_spare_attempts);
  return {work.step_count, work.runs, work.device->max_heap_bytes, brief ? 1 + spare : attempts, spare};
}

/// Gives the sum of the classes' peaks. For small blocks, `known_peak` is that of an earlier call.
std::uint64_t pack_blocks(Workspace& work, PlaceScratch& scratch, Effort effort, const Method& method,
                          std::uint64_t known_peak) {
  // Small blocks also leave less unused where heaps are limited.
  const std::uint64_t large = work.options.alias ? work.device->max_heap_bytes / 16 : 0;
  const std::uint64_t most_bytes = method.small_blocks ? std::min(large, known_peak / 64) : large;
  // Between a fork and its join, the step before may be on another queue.
  const bool joins = method.strands && work.runs.empty();
  std::vector<Heap>& heaps = work.plan->heaps;
  heaps.clear();
  work.handovers.clear();
  work.block_count = 0;
  scratch.sorted.resize(work.transients.size());
  work.sorter.sort(work.transients, scratch.sorted, work.step_count,
                   [&](std::uint32_t index) { return work.lifetimes[index].first; });
  std::uint64_t peak = 0;
  Strand* next_strand = scratch.strands.data();
  while (!scratch.sorted.empty()) {
    const std::uint32_t heap_class = work.footprints[scratch.sorted.front()].heap_class;
    const std::span<Strand> strands = string_class(work, scratch, heap_class, joins, next_strand);
    next_strand += strands.size();
    const std::span<Block> blocks = stack_strands(work, scratch, strands, most_bytes);
    const std::size_t first_heap = heaps.size();
    peak += scratch.skyline.pack(blocks, work.block_count - count_of(blocks),
                                 goal_for(work, count_of(blocks), effort, method.attempts), heaps, work.handovers);
    for (Heap& heap : std::span(heaps).subspan(first_heap)) {
      heap.heap_class = heap_class;
    }
  }
  return peak;
}

/// Goes on from the first method while the heaps are not `tolerable`, and ends with the best.
void try_other_methods(Workspace& work, PlaceScratch& scratch, std::uint64_t peak) {
  const Method* best = methods.data();
  std::uint64_t least = work.plan->transient_bytes();
  for (const Method& method : std::span(methods).subspan(1)) {
    if (least <= tolerable(peak)) {
      return;
    }
    pack_blocks(work, scratch, Effort::usual, method, peak);
    if (const std::uint64_t bytes = work.plan->transient_bytes(); bytes <= least) {
      least = bytes;
      best = &method;
    }
  }
  if (best != &methods.back()) {
    pack_blocks(work, scratch, Effort::usual, *best, peak);
  }
}

void place_in_heaps(Workspace& work, PlaceScratch& scratch, Effort effort) {
  room(scratch.strands, work.transients.size());
  room(scratch.blocks, work.transients.size());
  room(scratch.strand_of, work.resources.size());
  const std::uint64_t peak = pack_blocks(work, scratch, effort, methods.front(), 0);
  if (effort == Effort::usual && work.options.alias) {
    try_other_methods(work, scratch, peak);
  }
  const std::span<PlannedResource> planned = work.plan->resources;
  for (const std::uint32_t index : work.transients) {
    const Strand& strand = *scratch.strand_of[index];
    planned[index].heap = strand.block->heap;
    planned[index].offset = strand.block->offset + strand.offset;
    planned[index].bytes = strand.bytes;
  }
}

/// Transients can be one pooled object only if this is the same.
auto pool_key(const Workspace& work, std::uint32_t index) {
  const ResourceDecl& resource = work.frame.resources[index];
  const ImageShape shape = resource.kind == ResourceKind::image ? resource.shape : ImageShape{};
  return std::tuple(resource.kind, resource.bytes, shape.size.width, shape.size.height, shape.size.depth, shape.mips,
                    shape.layers, shape.samples, shape.format, shape.kind, work.resources[index].shared,
                    work.resources[index].shared ? Queue::graphics : work.resources[index].first_queue,
                    work.footprints[index].heap_class, any(work.plan->resources[index].usage, Usage::memoryless));
}

/// Makes a transient's pooled object large enough for it.
void size_pooled(Workspace& work, std::uint32_t index) {
  const Footprint& footprint = work.footprints[index];
  PlannedResource& planned = work.plan->resources[index];
  Heap& heap = work.plan->heaps[planned.heap];
  planned.bytes = footprint.bytes;
  heap = {footprint.heap_class, std::max(heap.bytes, footprint.bytes), std::max(heap.alignment, footprint.alignment)};
}

/// The step from which on any transient with the same key can have this one's pooled object.
std::uint32_t free_from(const Workspace& work, std::uint32_t index) {
  const std::uint32_t last = work.lifetimes[index].last;
  return work.resources[index].shared && work.runs[last].queue != Queue::graphics ? work.runs[last].section_end
                                                                                  : last + 1;
}

/// Gives each transient, by rising first step, the object that has been free the longest, or a new one. Each
/// transient is a block of its own.
void place_in_pools(Workspace& work, PlaceScratch& scratch) {
  using Pooled = PlaceScratch::Pooled;
  work.plan->heaps.clear();
  work.handovers.clear();
  scratch.sorted = work.transients;
  std::ranges::sort(scratch.sorted, {}, [&](std::uint32_t index) {
    return std::tuple(pool_key(work, index), work.lifetimes[index].first, index);
  });
  std::vector<Pooled>& pool = scratch.pool;
  const auto close_pool = [&] {
    for (const Pooled& object : pool) {
      work.handovers.push_back({object.last, object.first});
    }
    pool.clear();
  };
  for (const std::uint32_t index : scratch.sorted) {
    if (!pool.empty() && pool_key(work, pool.front().first) != pool_key(work, index)) {
      close_pool();
    }
    PlannedResource& planned = work.plan->resources[index];
    if (work.options.alias && !pool.empty() && pool.front().free_from <= work.lifetimes[index].first) {
      std::ranges::pop_heap(pool, std::greater{}, &Pooled::free_from);
      work.handovers.push_back({pool.back().last, index});
      planned.heap = work.plan->resources[pool.back().first].heap;
    } else {
      pool.push_back({.first = index});
      planned.heap = count_of(work.plan->heaps);
      work.plan->heaps.emplace_back();
    }
    pool.back().last = index;
    pool.back().free_from = free_from(work, index);
    std::ranges::push_heap(pool, std::greater{}, &Pooled::free_from);
    planned.offset = 0;
    work.blocks_of[index] = {index, index};
    size_pooled(work, index);
  }
  close_pool();
  work.block_count = count_of(work.resources);
}

}  // namespace

Status place(Workspace& work, PlaceScratch& scratch, Effort effort) {
  WEFT_TRY(update_footprints(work));
  room(work.blocks_of, work.resources.size());
  if (work.device->placed_memory) {
    place_in_heaps(work, scratch, effort);
  } else {
    place_in_pools(work, scratch);
  }
  return {};
}

Status unite_pooled_usages(Workspace& work, PlaceScratch& scratch) {
  const std::span<Usage> usages = filled(scratch.usages, work.plan->heaps.size(), Usage::none);
  for (const std::uint32_t index : work.transients) {
    usages[work.plan->resources[index].heap] |= work.plan->resources[index].usage;
  }
  for (const std::uint32_t index : work.transients) {
    if (PlannedResource& planned = work.plan->resources[index]; planned.usage != usages[planned.heap]) {
      planned.usage = usages[planned.heap];
      WEFT_TRY(ask_footprint(work, index));
      size_pooled(work, index);
    }
  }
  return {};
}

}  // namespace weft::planning
