#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "rhi/objects.hpp"

namespace weft::webgpu {

/// How one storage slot uses what is bound to it.
struct StorageUse {
  const rhi::Resource* resource = nullptr;
  Range range{0, 1, 0, 1};  ///< With its counts spelled out.
  bool reads = true;        ///< Always, for a buffer.
  bool writes = false;

  friend bool operator==(const StorageUse&, const StorageUse&) = default;
};

/// The storage uses of one dispatch, or of all draws of a render pass. WebGPU wants those of one subresource to be
/// alike. The planner has ruled out every other mix of uses that WebGPU refuses.
class UsageScope {
 public:
  void clear() { uses_.clear(); }

  /// Gives a resource that is now used in two ways, or null.
  const rhi::Resource* add(std::span<const StorageUse> added) {
    for (const StorageUse& use : added) {
      const auto known = std::ranges::equal_range(uses_, use.resource, {}, &StorageUse::resource);
      if (std::ranges::find(known, use) != known.end()) {
        continue;
      }
      if (std::ranges::any_of(known, [&](const StorageUse& other) { return clash(use, other); })) {
        return use.resource;
      }
      uses_.insert(known.end(), use);
    }
    return nullptr;
  }

 private:
  static bool clash(const StorageUse& a, const StorageUse& b) {
    const auto meet = [](int first, int count, int other_first, int other_count) {
      return first < other_first + other_count && other_first < first + count;
    };
    return (a.reads != b.reads || a.writes != b.writes) &&
           meet(a.range.first_mip, a.range.mip_count, b.range.first_mip, b.range.mip_count) &&
           meet(a.range.first_layer, a.range.layer_count, b.range.first_layer, b.range.layer_count);
  }

  std::vector<StorageUse> uses_;  ///< By resource.
};

}  // namespace weft::webgpu
