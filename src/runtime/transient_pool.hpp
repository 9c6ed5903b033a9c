#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "rhi/device.hpp"
#include "runtime/footprints.hpp"

namespace weft::detail {

/// A heap of a graph. Its plans take turns in it.
struct PooledHeap {
  Heap desc;
  std::unique_ptr<rhi::Memory> memory;
  /// The last frame that needed more than half of it.
  std::uint64_t last_needed = 0;
  /// The pool has let it go, so plans that lie in it should too.
  bool dropped = false;
};

/// A transient's native object. It keeps its memory.
struct Placed {
  std::shared_ptr<PooledHeap> heap;
  std::unique_ptr<rhi::Resource> resource;
  std::uint64_t own_bytes = 0;  ///< What it takes if it lies in no heap.
};

/// The objects behind one plan's transients.
struct Transients {
  std::vector<std::shared_ptr<PooledHeap>> heaps;  ///< One for each of the plan's, where memory is placed.
  std::vector<std::shared_ptr<Placed>> objects;
  std::vector<rhi::Resource*> resources;  ///< One for each of the frame's resources; null unless a live transient.

  [[nodiscard]] bool outdated() const;
};

/// Makes the objects for a graph's plans. Heaps that are large enough are used again, and so is any image or buffer
/// that some plan still has, if it is the same and lies in the same place.
class TransientPool {
 public:
  TransientPool(rhi::Device& device, const DeviceModel& model, GraphStats& stats)
      : device_(&device), model_(&model), stats_(&stats) {}

  /// This may outdate the transients of other plans. With `headroom`, a heap that has to grow grows a little more.
  Result<Transients> realise(const Structure& frame, const Plan& plan, const std::vector<bool>& storage_only,
                             bool headroom);
  /// Notes that this frame runs `plan`.
  void touch(const Plan& plan, const Transients& transients);
  /// Drops the heaps that no frame has needed for `frames`.
  void drop_idle(std::uint64_t frames);

  [[nodiscard]] std::uint64_t bytes() const;

 private:
  struct Key {
    ResourceKey resource;
    std::uint64_t heap = 0;
    std::uint64_t offset = 0;
    /// Tells apart equal resources of one plan that must not be one object.
    std::uint32_t ordinal = 0;
    bool storage_only = false;

    friend bool operator==(const Key&, const Key&) = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return key.resource.hash() + key.heap * 0x9E3779B1U + (key.offset >> 8U) * 0x85EBCA6BU + key.ordinal;
    }
  };

  Status take_heaps(const Plan& plan, bool headroom, Transients& transients);
  Result<std::shared_ptr<PooledHeap>> create_heap(Heap desc, bool headroom, const Transients& taken);
  Result<std::shared_ptr<Placed>> create(const ResourceDecl& resource, const PlannedResource& planned,
                                         bool storage_only, const std::shared_ptr<PooledHeap>& heap);

  rhi::Device* device_;
  const DeviceModel* model_;
  GraphStats* stats_;
  std::vector<std::shared_ptr<PooledHeap>> heaps_;
  std::unordered_map<Key, std::weak_ptr<Placed>, Hash> objects_;
};

}  // namespace weft::detail
