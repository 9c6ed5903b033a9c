#pragma once

#include <string>

#include "vulkan/barriers.hpp"
#include "vulkan/pipelines.hpp"

namespace weft::vulkan {

struct LoweredScope;

/// One command buffer: Weft's, with a pool of its own, or the user's.
class CommandList final : public rhi::CommandList {
 public:
  /// Without `recording`, call `create` next.
  CommandList(Device& device, Queue queue, VkCommandBuffer recording = VK_NULL_HANDLE)
      : rhi::CommandList(device),
        vk_(&device.vk()),
        handle_(recording),
        queue_(queue),
        foreign_commands_(recording != VK_NULL_HANDLE),
        splits_indirect_(device.facts().properties.vendorID == nvidia_vendor),
        store_(device.facts().families) {}

  Status create();
  [[nodiscard]] VkCommandBuffer handle() const { return handle_; }
  /// The handle, for the user's own commands.
  VkCommandBuffer lend() {
    foreign_commands_ = true;
    covered_ = 0;
    return handle_;
  }

  Status begin(bool kept) override;
  Status end() override;

  void barriers(const rhi::LoweredPlan& lowered, std::uint32_t step) override;
  void barriers(const Structure& frame, std::span<const Barrier> barriers,
                std::span<rhi::Resource* const> resources) override;

  void begin_scope(const rhi::LoweredPlan& lowered, std::uint32_t scope, const rhi::ClearValue* clears,
                   rhi::Continuation continuation) override;
  void end_scope() override;
  void viewport(Rect area, float min_depth, float max_depth) override;
  void scissor(Rect area) override;
  void stencil_reference(std::uint32_t value) override;

  void bind_pipeline(const rhi::Pipeline& pipeline) override;
  void bind_group(std::uint32_t index, const rhi::Group& group, std::span<const std::uint32_t> offsets) override;
  void push_constants(const void* bytes) override;
  void bind_vertices(std::uint32_t stream, rhi::BufferSpot vertices) override;
  void bind_indices(rhi::BufferSpot indices, IndexType type) override;

  void draw(const IndirectDraw& arguments) override;
  void draw_indexed(const IndirectIndexedDraw& arguments) override;
  void draw_mesh(Extent groups) override;
  void draw_indirect(rhi::DrawKind kind, rhi::BufferSpot records, std::uint32_t draws, rhi::BufferSpot count) override;
  void dispatch(Extent groups) override;
  void dispatch_indirect(rhi::BufferSpot groups) override;

  void copy_buffer(rhi::BufferSpot from, rhi::BufferSpot to, std::uint64_t bytes) override;
  void copy_image(const rhi::ImageRegion& from, const rhi::ImageRegion& to) override;
  void copy_to_image(rhi::BufferSpot from, std::uint32_t row_bytes, const rhi::ImageRegion& to) override;
  void copy_to_buffer(const rhi::ImageRegion& from, rhi::BufferSpot to, std::uint32_t row_bytes) override;
  void clear_buffer(const rhi::Buffer& buffer, std::uint32_t value) override;
  void clear_image(const rhi::Image& image, Range range, const rhi::ClearValue& value) override;

  void timestamp(const rhi::Timestamps& timestamps, std::uint32_t index) override;
  void begin_label(std::string_view name) override;
  void end_label() override;

 private:
  void issue(const VkDependencyInfo& call);
  void cover(const LoweredScope& scope);
  void cover_and_begin(const LoweredScope& scope);
  void begin_any_scope(const LoweredScope& scope, const rhi::ClearValue* clears, rhi::Continuation continuation);

  const Functions* vk_;
  VkCommandBuffer handle_;
  const Interface* bound_ = nullptr;
  /// The width and height that the viewport and the scissor both cover, or 0.
  std::uint64_t covered_ = 0;
  Queue queue_;
  /// The user has the command buffer too, and may change its state at any time.
  bool foreign_commands_;
  bool splits_indirect_;
  Owned<VkCommandPool, &Functions::vkDestroyCommandPool> pool_;
  BarrierStore store_;
  std::string label_;
};

}  // namespace weft::vulkan
