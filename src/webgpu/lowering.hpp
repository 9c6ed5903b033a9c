#pragma once

#include <vector>

#include "webgpu/resources.hpp"

namespace weft::webgpu {

/// An attachment, ready but for its clear value.
struct Target {
  const View* view = nullptr;
  const View* resolve = nullptr;
  const FormatInfo* texel = nullptr;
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

  struct Scope {
    Slice targets{};
    Variant formats{};
    bool has_guests = false;
  };

  [[nodiscard]] const Scope& scope(std::uint32_t index) const { return scopes_[index]; }
  [[nodiscard]] std::span<const Target> targets(const Scope& scope) const { return scope.targets.of(targets_); }
  /// `clears` is null or has one value for each attachment.
  [[nodiscard]] WGPURenderPassEncoder begin(WGPUCommandEncoder encoder, const Scope& scope,
                                            const rhi::ClearValue* clears) const;

 private:
  std::vector<Scope> scopes_;
  std::vector<Target> targets_;
};

/// Records a pass that only clears one view.
void clear_view(WGPUCommandEncoder encoder, WGPUTextureView view, Format format, const rhi::ClearValue& value);

}  // namespace weft::webgpu
