#include "webgpu/lowering.hpp"

#include <bit>

#include "rhi/refusals.hpp"
#include "rhi/rules.hpp"

namespace weft::webgpu {
namespace {

/// WebGPU has no contents that do not matter, and a clear is the cheapest start. This white is as fast as black, and
/// shows where a pass has not covered what it promised to.
constexpr auto anything = std::bit_cast<rhi::ClearValue>(std::array{1.0F, 1.0F, 1.0F, 1.0F});

/// A render pass's attachments.
class Attachments {
 public:
  void add(WGPUTextureView view, const Target& target, const rhi::ClearValue& value) {
    const FormatInfo& texel = *target.texel;
    const WGPULoadOp load = target.load == LoadOp::load ? WGPULoadOp_Load : WGPULoadOp_Clear;
    const WGPUStoreOp store = target.store == StoreOp::discard ? WGPUStoreOp_Discard : WGPUStoreOp_Store;
    if (!texel.depth) {
      const auto channel = [&](std::uint32_t bits) -> double {
        return texel.scalar == Scalar::floating         ? static_cast<double>(std::bit_cast<float>(bits))
               : texel.scalar == Scalar::signed_integer ? static_cast<double>(std::bit_cast<std::int32_t>(bits))
                                                        : static_cast<double>(bits);
      };
      colors_[color_count_++] = {
          .view = view,
          .depthSlice = WGPU_DEPTH_SLICE_UNDEFINED,
          .resolveTarget = target.resolve != nullptr ? target.resolve->handle() : nullptr,
          .loadOp = load,
          .storeOp = store,
          .clearValue = {channel(value[0]), channel(value[1]), channel(value[2]), channel(value[3])}};
      return;
    }
    const bool writes_stencil = texel.stencil && !target.read_only;
    depth_ = {.view = view,
              .depthLoadOp = target.read_only ? WGPULoadOp_Undefined : load,
              .depthStoreOp = target.read_only ? WGPUStoreOp_Undefined : store,
              .depthClearValue = std::bit_cast<float>(value[0]),
              .depthReadOnly = target.read_only,
              .stencilLoadOp = writes_stencil ? load : WGPULoadOp_Undefined,
              .stencilStoreOp = writes_stencil ? store : WGPUStoreOp_Undefined,
              .stencilClearValue = value[1] & 0xFFU,
              .stencilReadOnly = !writes_stencil};
  }

  [[nodiscard]] WGPURenderPassEncoder begin(WGPUCommandEncoder encoder) const {
    const WGPURenderPassDescriptor descriptor{.colorAttachmentCount = color_count_,
                                              .colorAttachments = colors_.data(),
                                              .depthStencilAttachment = depth_.view != nullptr ? &depth_ : nullptr};
    return wgpuCommandEncoderBeginRenderPass(encoder, &descriptor);
  }

 private:
  std::array<WGPURenderPassColorAttachment, limits::color_targets> colors_;  // Only those that are added are read.
  std::size_t color_count_ = 0;
  WGPURenderPassDepthStencilAttachment depth_{};
};

Result<const View*> view_of(rhi::Resource* image, Range range) {
  if (range.layer_count > 1) {
    return fail(ErrorCode::unsupported, "WebGPU cannot draw to several layers at once: see Features::layered_targets");
  }
  return rhi::target_view(*image, range).map([](const rhi::View* view) { return static_cast<const View*>(view); });
}

Lowering::Scope describe(const RenderScope& planned, std::span<const Target> targets) {
  Lowering::Scope scope{planned.attachments, {.samples = static_cast<std::uint8_t>(planned.samples)}};
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Target& target = targets[i];
    const Image& image = target.view->image();
    (target.texel->depth ? scope.formats.depth : scope.formats.color.at(i)) = image.desc().shape.format;
    scope.formats.depth_read_only |= target.texel->depth && target.read_only;
    scope.has_guests |= image.is_guest() || (target.resolve != nullptr && target.resolve->image().is_guest());
  }
  return scope;
}

}  // namespace

Status Lowering::lower(const Structure& frame, const Plan& plan, std::span<rhi::Resource* const> resources) {
  scopes_.clear();
  targets_.clear();
  if (resources.empty()) {
    return {};
  }
  for (const Attachment& attachment : plan.attachments) {
    const FormatInfo& texel = info(frame.resources[attachment.resource].shape.format);
    Target target{.texel = &texel,
                  .load = attachment.load,
                  .store = attachment.store,
                  .read_only = attachment.layout == Layout::read_only};
    WEFT_TRY_SET(target.view, view_of(resources[attachment.resource], attachment.range));
    if (attachment.resolve != no_index) {
      WEFT_TRY(rhi::check_averaged(owner(), frame, attachment));
      WEFT_TRY_SET(target.resolve, view_of(resources[attachment.resolve], attachment.resolve_range));
    }
    targets_.push_back(target);
  }
  for (const RenderScope& scope : plan.scopes) {
    scopes_.push_back(describe(scope, scope.attachments.of(targets_)));
  }
  return {};
}

WGPURenderPassEncoder Lowering::begin(WGPUCommandEncoder encoder, const Scope& scope,
                                      const rhi::ClearValue* clears) const {
  Attachments attachments;
  std::size_t index = 0;
  for (const Target& target : targets(scope)) {
    attachments.add(target.view->handle(), target, target.load == LoadOp::clear ? clears[index] : anything);
    ++index;
  }
  return attachments.begin(encoder);
}

void clear_view(WGPUCommandEncoder encoder, WGPUTextureView view, Format format, const rhi::ClearValue& value) {
  Attachments attachments;
  attachments.add(view, {.texel = &info(format)}, value);
  const Owned<WGPURenderPassEncoder> pass(attachments.begin(encoder));
  wgpuRenderPassEncoderEnd(pass.get());
}

std::unique_ptr<rhi::LoweredPlan> Device::create_lowered_plan() { return std::make_unique<Lowering>(*this); }

}  // namespace weft::webgpu
