#include "vulkan/memory.hpp"

#include <bit>
#include <list>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <tuple>

#include "base/numbers.hpp"

namespace weft::vulkan {
namespace {

constexpr VkDeviceSize first_block_bytes = VkDeviceSize{4} << 20U;
constexpr VkDeviceSize largest_block_bytes = VkDeviceSize{64} << 20U;
/// Sizes and offsets are multiples of this, so most requests fit a gap of just their size.
constexpr VkDeviceSize grain = 256;

struct Pool;

/// One `VkDeviceMemory`.
struct Block {
  Owned<VkDeviceMemory, &Functions::vkFreeMemory> memory;
  std::byte* mapped = nullptr;
  VkDeviceSize bytes = 0;
  Pool* pool = nullptr;
  bool dedicated = false;
  /// Sizes by offset.
  std::map<VkDeviceSize, VkDeviceSize> used;
  std::list<Block>::iterator place;
};

/// The blocks of one memory type that are mapped, or those that are not: no thread may map a block while another binds
/// to it. Gaps lie between a block's used ranges, so neighbouring ones are always joined.
struct Pool {
  std::list<Block> blocks;
  /// Size, block and offset.
  std::set<std::tuple<VkDeviceSize, Block*, VkDeviceSize>> gaps;
  VkDeviceSize shared_bytes = 0;
  /// The one empty block that is kept, so that a resource made anew each frame costs no call.
  Block* spare = nullptr;

  void add_gap(Block& block, VkDeviceSize begin, VkDeviceSize end) {
    if (begin < end) {
      gaps.emplace(end - begin, &block, begin);
    }
  }
  void remove_gap(Block& block, VkDeviceSize begin, VkDeviceSize end) { gaps.erase({end - begin, &block, begin}); }
};

class PlainAllocator final : public Allocator {
 public:
  PlainAllocator(Functions vk, VkPhysicalDevice device) : vk_(std::move(vk)) {
    vk_.vkGetPhysicalDeviceMemoryProperties(device, &properties_);
    VkPhysicalDeviceProperties general{};
    vk_.vkGetPhysicalDeviceProperties(device, &general);
    most_blocks_ = general.limits.maxMemoryAllocationCount;
  }

  VkResult allocate(const MemoryRequest& request, Allocation& allocation) override {
    const std::lock_guard lock(mutex_);
    MemoryRequest rest = request;
    VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    while (const auto type = best_memory_type(properties_, rest)) {
      result = allocate_from(*type, request, allocation);
      if (result != VK_ERROR_OUT_OF_DEVICE_MEMORY) {
        break;
      }
      rest.requirements.memoryTypeBits &= ~(1U << *type);
    }
    return result;
  }

  void free(const Allocation& allocation) override {
    const std::lock_guard lock(mutex_);
    Block& block = *static_cast<Block*>(allocation.token);
    Pool& pool = *block.pool;
    if (block.dedicated) {
      pool.blocks.erase(block.place);
      return;
    }
    const auto range = block.used.find(allocation.offset);
    const VkDeviceSize begin = range == block.used.begin() ? 0 : std::prev(range)->first + std::prev(range)->second;
    const VkDeviceSize end = std::next(range) == block.used.end() ? block.bytes : std::next(range)->first;
    pool.remove_gap(block, begin, range->first);
    pool.remove_gap(block, range->first + range->second, end);
    block.used.erase(range);
    if (block.used.empty() && pool.spare != nullptr) {
      pool.shared_bytes -= block.bytes;
      pool.blocks.erase(block.place);
      return;
    }
    pool.add_gap(block, begin, end);
    if (block.used.empty()) {
      pool.spare = &block;
    }
  }

 private:
  VkResult allocate_from(std::uint32_t type, const MemoryRequest& request, Allocation& allocation) {
    const bool mapped = (request.required & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0;
    Pool& pool = pools_[2 * type + (mapped ? 1 : 0)];
    const VkDeviceSize alignment = std::max(request.requirements.alignment, grain);
    const VkDeviceSize bytes = align_up(request.requirements.size, grain);
    const VkDeviceSize room = bytes + alignment - grain;
    Block* block = nullptr;
    VkDeviceSize offset = 0;
    if (request.dedicated || room > largest_block_bytes / 4) {
      if (const VkResult result = add_block(pool, type, request.requirements.size, true); result != VK_SUCCESS) {
        return result;
      }
      block = &pool.blocks.back();
    } else {
      if (pool.gaps.lower_bound({room, nullptr, 0}) == pool.gaps.end()) {
        const VkDeviceSize usual = std::clamp(pool.shared_bytes, first_block_bytes, largest_block_bytes);
        if (const VkResult result = add_block(pool, type, std::max(usual, room), false); result != VK_SUCCESS) {
          return result;
        }
      }
      const auto [size, owner, begin] = pool.gaps.extract(pool.gaps.lower_bound({room, nullptr, 0})).value();
      block = owner;
      offset = align_up(begin, alignment);
      block->used.emplace(offset, bytes);
      pool.add_gap(*block, begin, offset);
      pool.add_gap(*block, offset + bytes, begin + size);
      pool.spare = pool.spare == block ? nullptr : pool.spare;
    }
    allocation = {.memory = block->memory.get(), .offset = offset, .token = block};
    return mapped ? map(*block, allocation) : VK_SUCCESS;
  }

  VkResult add_block(Pool& pool, std::uint32_t type, VkDeviceSize bytes, bool dedicated) {
    const auto add_blocks = [](std::size_t sum, const Pool& each) { return sum + each.blocks.size(); };
    if (std::accumulate(pools_.begin(), pools_.end(), std::size_t{0}, add_blocks) >= most_blocks_) {
      return VK_ERROR_TOO_MANY_OBJECTS;
    }
    const VkMemoryAllocateInfo info{
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = bytes, .memoryTypeIndex = type};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    if (const VkResult result = vk_.vkAllocateMemory(vk_.device, &info, nullptr, &memory); result != VK_SUCCESS) {
      return result;
    }
    Block& block =
        pool.blocks.emplace_back(Block{.memory = {vk_, memory}, .bytes = bytes, .pool = &pool, .dedicated = dedicated});
    block.place = std::prev(pool.blocks.end());
    if (!dedicated) {
      pool.shared_bytes += bytes;
      pool.add_gap(block, 0, bytes);
    }
    return VK_SUCCESS;
  }

  /// Gives the allocation back if it fails.
  VkResult map(Block& block, Allocation& allocation) {
    if (block.mapped == nullptr) {
      void* mapped = nullptr;
      const VkResult result = vk_.vkMapMemory(vk_.device, block.memory.get(), 0, VK_WHOLE_SIZE, 0, &mapped);
      if (result != VK_SUCCESS) {
        free(allocation);
        return result;
      }
      block.mapped = static_cast<std::byte*>(mapped);
    }
    allocation.mapped = block.mapped + allocation.offset;
    return VK_SUCCESS;
  }

  Functions vk_;
  VkPhysicalDeviceMemoryProperties properties_{};
  std::uint32_t most_blocks_ = 0;
  std::recursive_mutex mutex_;
  std::array<Pool, std::size_t{2} * VK_MAX_MEMORY_TYPES> pools_;
};

}  // namespace

std::uint32_t types_that_hold(const VkPhysicalDeviceMemoryProperties& memory, VkDeviceSize bytes) {
  std::uint32_t types = 0;
  for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    types |= bytes <= memory.memoryHeaps[memory.memoryTypes[type].heapIndex].size ? 1U << type : 0;
  }
  return types;
}

std::optional<std::uint32_t> best_memory_type(const VkPhysicalDeviceMemoryProperties& memory,
                                              const MemoryRequest& request) {
  constexpr VkMemoryPropertyFlags special = VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT | VK_MEMORY_PROPERTY_PROTECTED_BIT |
                                            VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD;
  const VkMemoryPropertyFlags excluded = special & ~(request.required | request.preferred);
  const std::uint32_t types = request.requirements.memoryTypeBits & types_that_hold(memory, request.requirements.size);
  std::optional<std::uint32_t> best;
  int best_score = -1;
  // Vulkan lists a type before those with more flags, so the first of equals is the plainest.
  for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    const VkMemoryPropertyFlags flags = memory.memoryTypes[type].propertyFlags;
    const int score = std::popcount(flags & request.preferred);
    if ((types & (1U << type)) != 0 && (flags & request.required) == request.required && (flags & excluded) == 0 &&
        score > best_score) {
      best = type;
      best_score = score;
    }
  }
  return best;
}

std::shared_ptr<Allocator> make_plain_allocator(const Functions& vk, VkPhysicalDevice device) {
  return std::make_shared<PlainAllocator>(vk, device);
}

#ifndef WEFT_HAS_VMA
Result<std::shared_ptr<Allocator>> make_default_allocator(const Functions& vk, VkPhysicalDevice device) {
  return make_plain_allocator(vk, device);
}
#endif

}  // namespace weft::vulkan
