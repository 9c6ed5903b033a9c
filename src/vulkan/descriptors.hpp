#pragma once

#include <mutex>
#include <vector>

#include "vulkan/device.hpp"

namespace weft::vulkan {

using OwnedPool = Owned<VkDescriptorPool, &Functions::vkDestroyDescriptorPool>;

VkShaderStageFlags to_vulkan(shader::Stages stages);

/// A descriptor set layout with its own pools. Its sets are all alike and are written anew when they come back, so no
/// pool fragments, and memory follows the most sets that were alive at once.
class SetLayout {
 public:
  explicit SetLayout(Device& device) : device_(&device) {}

  Status create(std::span<const shader::Slot> slots);
  [[nodiscard]] VkDescriptorSetLayout get() const { return handle_.get(); }

  /// A set that holds `descriptors`.
  Result<VkDescriptorSet> take(std::span<const rhi::Descriptor> descriptors);
  void give_back(VkDescriptorSet set);
  /// A new pool, which all of `sets` come from.
  Result<OwnedPool> allocate(std::span<VkDescriptorSet> sets) const;

 private:
  Result<VkDescriptorSet> take_unwritten();

  Device* device_;
  Owned<VkDescriptorSetLayout, &Functions::vkDestroyDescriptorSetLayout> handle_;
  Owned<VkDescriptorUpdateTemplate, &Functions::vkDestroyDescriptorUpdateTemplate> update_;
  std::vector<VkDescriptorPoolSize> sizes_;  ///< Of one set.
  std::size_t descriptor_count_ = 0;
  bool table_ = false;

  std::mutex mutex_;
  std::vector<OwnedPool> pools_;
  std::vector<VkDescriptorSet> free_;
};

/// A table is a group too, so every group of this executor is one of these.
class DescriptorSet final : public rhi::Table {
 public:
  using Table::Table;
  DescriptorSet(const DescriptorSet&) = delete;
  DescriptorSet(DescriptorSet&&) = delete;
  DescriptorSet& operator=(const DescriptorSet&) = delete;
  DescriptorSet& operator=(DescriptorSet&&) = delete;
  ~DescriptorSet() override;

  void set(std::uint32_t index, const rhi::View& view) override;

  VkDescriptorSet handle = VK_NULL_HANDLE;
  SetLayout* home = nullptr;  ///< Takes a group's set back.
  OwnedPool pool;             ///< A table's own.
};

}  // namespace weft::vulkan
