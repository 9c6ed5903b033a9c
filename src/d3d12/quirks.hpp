#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <mutex>
#include <vector>

#include "d3d12/barriers.hpp"
#include "weft/d3d12.hpp"

// Where the runtime falls short of what Microsoft documents. Windows has nothing here; vkd3d's are in vkd3d_quirks.cpp.

namespace weft::d3d12 {

#ifdef _WIN32

struct Quirks {
  /// Whether `ExecuteIndirect` takes no root arguments, so that each record needs a call of its own.
  static constexpr bool plain_indirect_only = false;
  /// Whether a clear of a UAV reads the descriptor that shaders see, beside the other.
  static constexpr bool clears_through_both = true;
  /// Whether draws and dispatches spoil each other's tables, until the root signature is unbound and bound again.
  static constexpr bool mixes_root_arguments = false;
  /// Whether a copy of depth takes the stencil along, while the stencil's own index names a layer beyond the last.
  static constexpr bool copies_planes_together = false;
  /// Whether a copy's box must end at the edge of a mip that ends within a compressed block.
  static constexpr bool boxes_end_with_mips = false;
  /// In the heap that shaders see. Every tier allows a million.
  static constexpr std::uint32_t view_descriptors = 1'000'000;
  static constexpr std::uint32_t table_textures = 16'384;
  /// `D3D12_QUERY_HEAP_TYPE_COPY_QUEUE_TIMESTAMP`, which not every header has.
  static constexpr auto copy_queue_timestamps = std::bit_cast<D3D12_QUERY_HEAP_TYPE>(5);

  /// Appends what the runtime must be given in place of `change`.
  static void substitute(const Change& change, bool /*buffer*/, Queue /*queue*/, std::vector<Change>& changes) {
    changes.push_back(change);
  }

  /// Called for each image that is made, with the state that it is in. Any thread may call it.
  static Status meet_image(ID3D12Device& /*device*/, ID3D12Resource& /*image*/, States /*state*/) { return {}; }
  /// Called for each resource that a group gets a descriptor of. Any thread may call it.
  static void meet_described(ID3D12Resource& /*resource*/) {}
  /// Called ahead of each submission that binds a table of views.
  static void meet_tables() {}
  /// Called ahead of each submission, the user's too.
  static Status prepare(ID3D12Device& /*device*/, ID3D12CommandQueue& /*graphics*/, ID3D12CommandQueue& /*queue*/) {
    return {};
  }
};

#else

class Quirks {
 public:
  static constexpr bool plain_indirect_only = true;
  static constexpr bool clears_through_both = false;
  static constexpr bool mixes_root_arguments = true;
  static constexpr bool copies_planes_together = true;
  static constexpr bool boxes_end_with_mips = true;
  /// Its heaps are Vulkan descriptor sets, one for each type of descriptor, which take far more memory.
  static constexpr std::uint32_t view_descriptors = 32'768;
  static constexpr std::uint32_t table_textures = 2'048;
  static constexpr auto copy_queue_timestamps = D3D12_QUERY_HEAP_TYPE_TIMESTAMP;

  static void substitute(const Change& change, bool buffer, Queue queue, std::vector<Change>& changes);

  Status meet_image(ID3D12Device& device, ID3D12Resource& image, States state);
  void meet_described(ID3D12Resource& resource);
  void meet_tables();
  Status prepare(ID3D12Device& device, ID3D12CommandQueue& graphics, ID3D12CommandQueue& queue);

 private:
  /// Signals the queue's fence behind all that it has been given.
  Result<FenceValue> mark(ID3D12Device& device, ID3D12CommandQueue& queue);

  std::mutex mutex_;
  /// Of each of `new_images_`. It exists while there are any.
  OwnList first_uses_;
  std::vector<Com<ID3D12Resource> > new_images_;
  /// Those described since the last submission with a table, and those described before it.
  std::array<std::vector<Com<ID3D12Resource> >, 2> described_;
  /// One for each type of queue, and the value that it was last given.
  std::array<std::pair<Com<ID3D12Fence>, std::uint64_t>, D3D12_COMMAND_LIST_TYPE_COPY + 1> fences_;
};

#endif

}  // namespace weft::d3d12
