#pragma once

#include <vector>

#include "webgpu/resources.hpp"

namespace weft::webgpu {

/// An attachment, ready but for its clear value.
struct Target {
  const View* view = nullptr;
  const View* resolve = nullptr;
  LoadOp load = LoadOp::clear;
  StoreOp store = StoreOp::store;
  bool read_only = false;
};

/// A plan's rendering scopes. WebGPU places its own barriers.
class Lowering final : public rhi::LoweredPlan {
 public:
  using LoweredPlan::LoweredPlan;

  Status lower(const Structure& frame, const Plan& plan, std::span<rhi::Resource* const> resources) override;
  [[nodiscard]] Result<Plan> raise(const Structure& /*frame*/, const Plan& plan) const override { return plan; }

  /// `clears` is null or has one value for each attachment.
  [[nodiscard]] WGPURenderPassEncoder begin(WGPUCommandEncoder encoder, std::uint32_t scope,
                                            const rhi::ClearValue* clears) const;

 private:
  std::vector<Slice> scopes_;
  std::vector<Target> targets_;
};

/// Records a pass that only clears one view.
void clear_view(WGPUCommandEncoder encoder, WGPUTextureView view, Format format, const rhi::ClearValue& value);

}  // namespace weft::webgpu
