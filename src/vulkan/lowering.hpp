#pragma once

#include <vector>

#include "vulkan/barriers.hpp"

namespace weft::vulkan {

/// The viewport that maps clip space to `area` with y up.
constexpr VkViewport flipped_viewport(Rect area, float min_depth, float max_depth) {
  const auto height = static_cast<float>(area.height);
  return {static_cast<float>(area.x),
          static_cast<float>(area.y) + height,
          static_cast<float>(area.width),
          -height,
          min_depth,
          max_depth};
}

/// A rendering scope, ready but for its clear values. Its attachments lie in a row, with depth last.
struct LoweredScope {
  VkRenderingInfo info;
  VkViewport viewport;
  std::uint32_t attachments;
};

class Lowering final : public rhi::LoweredPlan {
 public:
  Lowering(rhi::Device& device, const Families& families) : LoweredPlan(device), store_(families) {}

  Status lower(const Structure& frame, const Plan& plan, std::span<rhi::Resource* const> resources) override;
  [[nodiscard]] Result<Plan> raise(const Structure& frame, const Plan& plan) const override;

  /// Of a step that has barriers.
  [[nodiscard]] const VkDependencyInfo& call(std::uint32_t step) const { return calls_[step].info; }
  [[nodiscard]] const LoweredScope& scope(std::uint32_t index) const { return scopes_[index]; }

 private:
  Status lower_scopes(const Structure& frame, const Plan& plan, std::span<rhi::Resource* const> resources);

  BarrierStore store_;
  std::vector<BarrierCall> calls_;
  std::vector<LoweredScope> scopes_;
  std::vector<VkRenderingAttachmentInfo> attachments_;
};

}  // namespace weft::vulkan
