#include "plan/place.hpp"

#include <functional>
#include <tuple>

#include "base/failure.hpp"
#include "plan/phases.hpp"

namespace weft::planning {
namespace {

constexpr std::uint32_t coarse_attempts = 8;
constexpr std::uint32_t fine_attempts = 40;
constexpr std::uint32_t most_spare_attempts = 4;

/// Asks again for the footprints that the schedule changes.
Status update_footprints(Workspace& work) {
  // Without culling, a dead pass may load an attachment that nothing has written.
  const bool lazy_memory =
      work.device->memoryless_attachments && work.options.extra_usage == Usage::none && work.options.cull;
  if (!lazy_memory && !work.has_async) {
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

/// Stacks the transients of one class of heap into blocks, with offsets from each block's start, and keeps the others
/// in `sorted`. Gives that class.
std::uint32_t stack_class(Workspace& work, PlaceScratch& scratch, std::uint64_t most_bytes) {
  const std::uint32_t heap_class = work.footprints[scratch.sorted.front()].heap_class;
  const std::uint32_t first_block = work.block_count;
  const std::span<Block> blocks = room(scratch.blocks, first_block + scratch.sorted.size());
  const std::span<std::uint32_t> latest_to_end_at = filled(scratch.block_at, work.step_count, no_index);
  const std::span<PlannedResource> planned = work.plan->resources;
  std::uint32_t count = first_block;
  std::size_t others = 0;
  for (const std::uint32_t index : scratch.sorted) {
    const Footprint& footprint = work.footprints[index];
    if (footprint.heap_class != heap_class) {
      scratch.sorted[others++] = index;
      continue;
    }
    const Lifetime steps = work.options.alias ? work.lifetimes[index] : Lifetime{0, 0};
    std::uint32_t& block = latest_to_end_at[steps.last];
    const bool alike =
        block != no_index && blocks[block].steps.first == steps.first && blocks[block].alignment == footprint.alignment;
    std::uint64_t offset = alike ? align_up(blocks[block].bytes, footprint.alignment) : 0;
    if (!alike || offset + footprint.bytes > most_bytes) {
      offset = 0;
      block = count++;
      blocks[block].steps = steps;
      blocks[block].alignment = footprint.alignment;
      blocks[block].urgency = 1;
    }
    blocks[block].bytes = offset + footprint.bytes;
    planned[index].offset = offset;
    planned[index].bytes = footprint.bytes;
    work.block_of[index] = block;
  }
  work.block_count = count;
  scratch.sorted.resize(others);
  return heap_class;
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

/// Packs blocks of up to `most_bytes`, and gives the sum of the classes' peaks.
std::uint64_t pack_blocks(Workspace& work, PlaceScratch& scratch, Effort effort, std::uint64_t most_bytes,
                          std::uint32_t attempts) {
  std::vector<Heap>& heaps = work.plan->heaps;
  heaps.clear();
  work.handovers.clear();
  work.block_count = 0;
  scratch.sorted.resize(work.transients.size());
  work.sorter.sort(work.transients, scratch.sorted, work.step_count,
                   [&](std::uint32_t index) { return work.lifetimes[index].first; });
  std::uint64_t peak = 0;
  while (!scratch.sorted.empty()) {
    const std::uint32_t first_block = work.block_count;
    const std::size_t first_heap = heaps.size();
    const std::uint32_t heap_class = stack_class(work, scratch, most_bytes);
    const Skyline::Goal goal = goal_for(work, work.block_count - first_block, effort, attempts);
    peak += scratch.skyline.pack(std::span(scratch.blocks).first(work.block_count).subspan(first_block), first_block,
                                 goal, heaps, work.handovers);
    for (Heap& heap : std::span(heaps).subspan(first_heap)) {
      heap.heap_class = heap_class;
    }
  }
  return peak;
}

void place_in_heaps(Workspace& work, PlaceScratch& scratch, Effort effort) {
  // Small blocks leave less unused where heaps are limited.
  const std::uint64_t large = work.options.alias ? work.device->max_heap_bytes / 16 : 0;
  const std::uint64_t peak = pack_blocks(work, scratch, effort, large, coarse_attempts);
  if (const std::uint64_t coarse = work.plan->transient_bytes();
      coarse > tolerable(peak) && effort == Effort::usual && work.options.alias) {
    // Smaller ones take longer to pack, but fit in more ways.
    pack_blocks(work, scratch, effort, std::min(large, peak / 64), fine_attempts);
    if (work.plan->transient_bytes() > coarse) {
      pack_blocks(work, scratch, effort, large, coarse_attempts);
    }
  }
  for (const std::uint32_t index : work.transients) {
    const Block& block = scratch.blocks[work.block_of[index]];
    work.plan->resources[index].heap = block.heap;
    work.plan->resources[index].offset += block.offset;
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
    work.block_of[index] = index;
    size_pooled(work, index);
  }
  close_pool();
  work.block_count = count_of(work.resources);
}

}  // namespace

Status place(Workspace& work, PlaceScratch& scratch, Effort effort) {
  WEFT_TRY(update_footprints(work));
  room(work.block_of, work.resources.size());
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
