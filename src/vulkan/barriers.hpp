#pragma once

#include <span>
#include <vector>

#include "vulkan/device.hpp"

namespace weft::vulkan {

/// The Vulkan stages that a set of Weft's stands for on a queue.
VkPipelineStageFlags2 native_stages(Stage stages, Queue queue = Queue::graphics);

inline constexpr std::uint32_t nvidia_vendor = 0x10DE;

/// Issues `call`, in two parts if it has image barriers and also makes writes visible to indirect commands. When one
/// call does both, NVIDIA's driver (seen with 580) lets a dispatch take its arguments before a copy has written them.
void issue_indirect_apart(PFN_vkCmdPipelineBarrier2 issue, VkCommandBuffer commands, const VkDependencyInfo& call);

/// What one barrier call is made of.
struct BarrierCall {
  VkDependencyInfo info{.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO};
  VkMemoryBarrier2 global{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2};
};

/// Turns Weft's barriers into Vulkan's, and holds the results.
///
/// Only a change of layout or of owner needs a barrier that names its resource. All else in a call is folded into one
/// global barrier, whose scopes hold those of each barrier in it.
///
/// The first use of an aliased image is a change of layout whose source writes went to other resources. Its image
/// barrier keeps the whole source scope, which is what the specification's "Memory Aliasing" asks of an image barrier
/// between aliases, and which orders the change itself. But that barrier reaches only its own subresources, so those
/// writes go into the global barrier too.
class BarrierStore {
 public:
  explicit BarrierStore(const Families& families) : families_(families) {}

  /// Forgets all, and makes room for this many barriers. With no `resources`, the results have no handles.
  void reset(const Structure& frame, std::span<rhi::Resource* const> resources, std::size_t barriers);
  /// Fills one of `calls` for each step. They must not move, and stay valid until the next `reset`.
  void translate(std::span<const Step> steps, const Barrier* barriers, Queue queue, BarrierCall* calls);
  void translate(std::span<const Barrier> barriers, Queue queue, BarrierCall& call) {
    const Step step{.barriers = {0, count_of(barriers)}};
    translate({&step, 1}, barriers.data(), queue, &call);
  }

  /// Appends what `call` promises, as far as Weft's terms can say it. It reads nothing but the native structures and
  /// which resource each belongs to.
  void raise(const BarrierCall& call, Queue queue, const Structure& frame, std::vector<Barrier>& raised) const;

 private:
  template <bool WithHandles>
  void translate_steps(std::span<const Step> steps, const Barrier* barriers, Queue queue, BarrierCall* calls);
  /// Gives whether the barrier is an image's, and so has taken `image`.
  bool transfer(const Barrier& barrier, Queue queue, VkImageMemoryBarrier2& image, VkDependencyInfo& call);

  Families families_;
  const ResourceDecl* declarations_ = nullptr;
  rhi::Resource* const* resources_ = nullptr;
  std::vector<VkImageMemoryBarrier2> images_;
  std::vector<std::uint32_t> image_resources_;
  std::uint32_t image_count_ = 0;
  bool images_name_families_ = false;
  std::vector<VkBufferMemoryBarrier2> buffers_;
  std::vector<std::uint32_t> buffer_resources_;
};

}  // namespace weft::vulkan
