#include "runtime/transient_pool.hpp"

#include <algorithm>
#include <numeric>

#include "base/failure.hpp"
#include "base/numbers.hpp"

namespace weft::detail {
namespace {

bool holds(const Transients& transients, const std::shared_ptr<PooledHeap>& heap) {
  return std::ranges::find(transients.heaps, heap) != transients.heaps.end();
}

}  // namespace

bool Transients::outdated() const {
  return std::ranges::any_of(heaps, [](const auto& heap) { return heap->dropped; });
}

Result<Transients> TransientPool::realise(const Structure& frame, const Plan& plan,
                                          const std::vector<bool>& storage_only, bool headroom) {
  std::erase_if(objects_, [](const auto& entry) { return entry.second.expired(); });
  Transients transients;
  const bool placed = model_->placed_memory;
  if (placed) {
    WEFT_TRY(take_heaps(plan, headroom, transients));
  }
  transients.resources.resize(plan.resources.size());
  std::vector<rhi::Resource*> pooled(placed ? 0 : plan.heaps.size());
  // Equal resources in the same place can be one object, unless tools should see each under its own name.
  const bool named = device_->traits().debug_names;
  std::unordered_map<Key, std::uint32_t, Hash> repeats;

  for (std::uint32_t r = 0; r < plan.resources.size(); ++r) {
    const PlannedResource& planned = plan.resources[r];
    if (planned.heap == no_index || planned.actual != r) {
      continue;
    }
    if (!placed && pooled[planned.heap] != nullptr) {
      transients.resources[r] = pooled[planned.heap];
      continue;
    }
    const std::shared_ptr<PooledHeap> heap = placed ? transients.heaps[planned.heap] : nullptr;
    Key key{{frame.resources[r], planned.usage, planned.shared}, placed ? heap->memory->id() : 0, planned.offset};
    key.storage_only = storage_only[r];
    if (named || !placed) {
      key.ordinal = repeats[key]++;
    }
    std::weak_ptr<Placed>& known = objects_[key];
    std::shared_ptr<Placed> object = known.lock();
    if (!object) {
      WEFT_TRY_SET(object, create(frame.resources[r], planned, storage_only[r], heap));
      known = object;
    }
    if (named) {
      device_->set_name(*object->resource, frame.resource_name(r));
    }
    transients.resources[r] = object->resource.get();
    if (!placed) {
      pooled[planned.heap] = object->resource.get();
    }
    transients.objects.push_back(std::move(object));
  }
  return transients;
}

Status TransientPool::take_heaps(const Plan& plan, bool headroom, Transients& transients) {
  transients.heaps.resize(plan.heaps.size());
  std::vector<std::uint32_t> order(plan.heaps.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::uint32_t h) { return plan.heaps[h].bytes; });
  for (const std::uint32_t h : order) {
    const Heap& wanted = plan.heaps[h];
    std::shared_ptr<PooledHeap> best;
    for (const std::shared_ptr<PooledHeap>& heap : heaps_) {
      if (heap->desc.heap_class == wanted.heap_class && heap->desc.bytes >= wanted.bytes &&
          heap->desc.alignment >= wanted.alignment && (!best || heap->desc.bytes < best->desc.bytes) &&
          !holds(transients, heap)) {
        best = heap;
      }
    }
    if (!best) {
      WEFT_TRY_SET(best, create_heap(wanted, headroom, transients));
    }
    transients.heaps[h] = std::move(best);
  }
  return {};
}

Result<std::shared_ptr<PooledHeap>> TransientPool::create_heap(Heap desc, bool headroom, const Transients& taken) {
  auto replaced = heaps_.end();
  for (auto heap = heaps_.begin(); heap != heaps_.end(); ++heap) {
    if ((*heap)->desc.heap_class == desc.heap_class && !holds(taken, *heap) &&
        (replaced == heaps_.end() || (*heap)->desc.bytes > (*replaced)->desc.bytes)) {
      replaced = heap;
    }
  }
  if (replaced != heaps_.end()) {
    // What outgrew a heap once, such as a window being dragged, is likely to go on growing.
    const std::uint64_t roomy = align_up(desc.bytes + (headroom ? desc.bytes / 8 : 0), desc.alignment);
    desc.bytes = std::max({desc.bytes, std::min(roomy, model_->max_heap_bytes), (*replaced)->desc.bytes});
    desc.alignment = std::max(desc.alignment, (*replaced)->desc.alignment);
    (*replaced)->dropped = true;
    heaps_.erase(replaced);
  }
  auto heap = std::make_shared<PooledHeap>(PooledHeap{.desc = desc, .last_needed = stats_->frames});
  WEFT_TRY_SET(heap->memory, device_->create_memory(desc));
  ++stats_->heaps_created;
  return heaps_.emplace_back(std::move(heap));
}

Result<std::shared_ptr<Placed>> TransientPool::create(const ResourceDecl& resource, const PlannedResource& planned,
                                                      bool storage_only, const std::shared_ptr<PooledHeap>& heap) {
  const rhi::Placement place{heap ? heap->memory.get() : nullptr, planned.offset};
  auto object = std::make_shared<Placed>(Placed{.heap = heap, .own_bytes = heap ? 0 : planned.bytes});
  if (resource.kind == ResourceKind::image) {
    WEFT_TRY_SET(object->resource,
                 device_->create_image({resource.shape, planned.usage, planned.shared, storage_only}, place));
  } else {
    const rhi::BufferDesc desc{align_up<std::uint64_t>(resource.bytes, 4), planned.usage, planned.shared};
    WEFT_TRY_SET(object->resource, device_->create_buffer(desc, place));
  }
  ++stats_->transients_created;
  return object;
}

void TransientPool::touch(const Plan& plan, const Transients& transients) {
  for (std::size_t h = 0; h < transients.heaps.size(); ++h) {
    if (plan.heaps[h].bytes > transients.heaps[h]->desc.bytes / 2) {
      transients.heaps[h]->last_needed = stats_->frames;
    }
  }
}

void TransientPool::drop_idle(std::uint64_t frames) {
  std::erase_if(heaps_, [&](const std::shared_ptr<PooledHeap>& heap) {
    heap->dropped = heap->last_needed + frames <= stats_->frames;
    return heap->dropped;
  });
}

std::uint64_t TransientPool::bytes() const {
  std::uint64_t total = 0;
  for (const std::shared_ptr<PooledHeap>& heap : heaps_) {
    total += heap->desc.bytes;
  }
  if (!model_->placed_memory) {
    for (const auto& [key, weak] : objects_) {
      const std::shared_ptr<Placed> object = weak.lock();
      total += object ? object->own_bytes : 0;
    }
  }
  return total;
}

}  // namespace weft::detail
