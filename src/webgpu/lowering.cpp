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

/// What WebGPU counts for a sample of a colour target, after `bytes` for the targets before it.
std::uint32_t add_sample_bytes(std::uint32_t bytes, const FormatInfo& texel) {
  const bool packed = texel.name.starts_with("rgb10") || texel.name.starts_with("rg11");
  const bool expanded = texel.block_bytes == 4 && texel.channels > 2 && texel.scalar == Scalar::floating;
  return align_up(bytes, packed ? 4U : texel.block_bytes / texel.channels) + (expanded ? 8U : texel.block_bytes);
}

Status check_targets(const Device& device, const Structure& frame, std::span<const Attachment> attachments) {
  const WGPULimits& most = device.limits();
  std::uint32_t colors = 0;
  std::uint32_t bytes = 0;
  for (const Attachment& attachment : attachments) {
    const Format format = frame.resources[attachment.resource].shape.format;
    const auto refuse = [&](std::string_view why) {
      return rhi::in_attachment(make_error(ErrorCode::unsupported, "WebGPU cannot draw to '{}' {}",
                                           frame.resource_name(attachment.resource), why),
                                frame, attachment, attachment.resource);
    };
    if (attachment.range.layer_count > 1) {
      return refuse("in several layers at once: see Features::layered_targets");
    }
    WEFT_TRY(rhi::check_averaged(device, frame, attachment));
    if (attachment.resolve != no_index && !device.resolves(format)) {
      return refuse(fmt::format("and resolve it, since it is {}", info(format).name));
    }
    if (!info(format).depth) {
      bytes = add_sample_bytes(bytes, info(format));
      if (++colors > most.maxColorAttachments || bytes > most.maxColorAttachmentBytesPerSample) {
        return refuse(
            fmt::format("too: that makes {} colour targets and {} bytes a sample, and the device has {} and {}", colors,
                        bytes, most.maxColorAttachments, most.maxColorAttachmentBytesPerSample));
      }
    }
  }
  return {};
}

Result<const View*> view_of(rhi::Resource* image, Range range) {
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
  for (const RenderScope& scope : plan.scopes) {
    WEFT_TRY(check_targets(device_of(*this), frame, scope.attachments.of(plan.attachments)));
  }
  for (const Attachment& attachment : plan.attachments) {
    const FormatInfo& texel = info(frame.resources[attachment.resource].shape.format);
    Target target{.texel = &texel,
                  .load = attachment.load,
                  .store = attachment.store,
                  .read_only = attachment.layout == Layout::read_only};
    WEFT_TRY_SET(target.view, view_of(resources[attachment.resource], attachment.range));
    if (attachment.resolve != no_index) {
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
