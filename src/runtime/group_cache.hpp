#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/command.hpp"

namespace weft::detail {

/// The objects behind a frame's resources, placeholders included.
struct FrameObjects {
  const Structure* frame = nullptr;
  const Plan* plan = nullptr;
  rhi::Resource* const* resources = nullptr;

  [[nodiscard]] const ResourceDecl& decl(std::uint32_t resource) const {
    return frame->resources[plan->resources[resource].actual];
  }
};

/// A group, and the offsets to bind it with.
struct GroupBinding {
  const rhi::Group* group = nullptr;
  std::uint32_t offset_count = 0;
  std::array<std::uint32_t, shader::max_dynamic_slots> offsets{};

  void bind(rhi::CommandList& list, std::uint32_t index) const {
    list.bind_group(index, *group, {offsets.data(), offset_count});
  }
};

/// Descriptor groups by what is in them. One thread at a time uses it.
class GroupCache {
 public:
  /// Keeps a group from being released; null for a table, which is its own group.
  using Pin = std::shared_ptr<const rhi::Group>;
  /// What is in one element of a group.
  using Word = std::array<std::uint64_t, 3>;

  explicit GroupCache(DeviceState& device);

  /// Finds or makes group `index` of `build` for its `entries`. `uniforms` is where the blocks bound as values are.
  /// Making one checks that each thing suits its slot.
  Status find(const Build& build, std::uint32_t index, const Entry* entries, rhi::BufferSpot uniforms,
              const FrameObjects& objects, GroupBinding& binding, Pin* pin = nullptr);

  /// The same for a group that was found lately, and so needs no check. It gives false for any other.
  bool recall(const Build& build, std::uint32_t index, const Entry* entries, rhi::BufferSpot uniforms,
              rhi::Resource* const* resources, GroupBinding& binding);

  /// Starts the graph's frame number `frame`, and now and then releases the groups that have long been idle. A number
  /// comes again after a frame that failed.
  void advance(std::uint64_t frame) {
    if (std::exchange(frame_, frame) == frame || frame >= next_sweep_) [[unlikely]] {
      sweep();
    }
  }

 private:
  /// The program and the group's index, and then its elements.
  using Key = std::vector<Word>;
  struct Hash {
    std::size_t operator()(const Key& key) const noexcept;
  };
  struct Cached {
    Pin group;
    std::uint64_t made = 0;
    std::uint64_t last_used = 0;
  };

  using Groups = std::unordered_map<Key, Cached, Hash>;

  Result<Pin> create(const Build& build, std::uint32_t index, const Entry* entries, rhi::BufferSpot uniforms,
                     const FrameObjects& objects);
  void sweep();

  DeviceState* device_;
  Groups groups_;
  /// Of `groups_`, the last that was found with these highest bits of its hash. It spares most searches of the map.
  std::vector<Groups::value_type*> recent_;
  std::array<Word, SlotTable::max_entries + 1> spelled_{};
  Key key_;
  std::uint64_t frame_ = 0;
  std::uint64_t next_sweep_ = 0;
};

}  // namespace weft::detail
