#include "vulkan/lowering.hpp"

#include "rhi/drivers.hpp"
#include "rhi/refusals.hpp"
#include "rhi/rules.hpp"
#include "vulkan/convert.hpp"
#include "vulkan/resources.hpp"

namespace weft::vulkan {
namespace {

/// In the order of `LoadOp` and of `StoreOp`.
constexpr std::array load_ops{VK_ATTACHMENT_LOAD_OP_LOAD, VK_ATTACHMENT_LOAD_OP_CLEAR, VK_ATTACHMENT_LOAD_OP_DONT_CARE};
constexpr std::array store_ops{VK_ATTACHMENT_STORE_OP_STORE, VK_ATTACHMENT_STORE_OP_DONT_CARE,
                               VK_ATTACHMENT_STORE_OP_NONE};

Result<VkImageView> target_view(rhi::Resource* resource, Range range) {
  return rhi::target_view(*resource, range).map([](const rhi::View* view) { return handle_of(*view); });
}

Result<VkRenderingAttachmentInfo> lower_attachment(const Attachment& attachment, const FormatInfo& format,
                                                   std::span<rhi::Resource* const> resources) {
  VkRenderingAttachmentInfo native{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                   .imageLayout = to_vulkan(attachment.layout),
                                   .loadOp = load_ops[index_of(attachment.load)],
                                   .storeOp = store_ops[index_of(attachment.store)]};
  WEFT_TRY_SET(native.imageView, target_view(resources[attachment.resource], attachment.range));
  if (attachment.resolve != no_index) {
    // Sample zero is the only mode for integers, and the only one for depth that every device has.
    const bool averages = !format.depth && format.scalar == Scalar::floating;
    native.resolveMode = averages ? VK_RESOLVE_MODE_AVERAGE_BIT : VK_RESOLVE_MODE_SAMPLE_ZERO_BIT;
    native.resolveImageLayout = to_vulkan(format.depth ? Layout::depth : Layout::color);
    WEFT_TRY_SET(native.resolveImageView, target_view(resources[attachment.resolve], attachment.resolve_range));
  }
  return native;
}

Status check_resolve(const Attachment& attachment, const Structure& frame, const DeviceInfo& device) {
  if (attachment.resolve == no_index || attachment.resolve_range.first_layer == 0 || !rhi::is_lavapipe_22(device)) {
    return {};
  }
  return rhi::in_attachment(
      make_error(ErrorCode::unsupported, "{} resolves only into layer 0, so not into layer {} of '{}'", device.driver,
                 attachment.resolve_range.first_layer, frame.resource_name(attachment.resolve)),
      frame, attachment, attachment.resolve);
}

Status check_layers(const RenderScope& scope, const Attachment& first, const Structure& frame, const Device& device) {
  const std::uint32_t most = device.limits().maxFramebufferLayers;
  if (scope.layers <= most) {
    return {};
  }
  return rhi::in_attachment(
      make_error(ErrorCode::unsupported, "this device draws to {} layers at once, not to {} of '{}'", most,
                 scope.layers, frame.resource_name(first.resource)),
      frame, first, first.resource);
}

}  // namespace

Status Lowering::lower(const Structure& frame, const Plan& plan, std::span<rhi::Resource* const> resources) {
  store_.reset(frame, resources, plan.barriers.size());
  if (calls_.size() < plan.steps.size()) {
    calls_.resize(plan.steps.size());
  }
  for (const Batch& batch : plan.batches) {
    store_.translate(batch.steps.of(plan.steps), plan.barriers.data(), batch.queue, calls_.data() + batch.steps.first);
  }
  return resources.empty() && !frame.resources.empty() ? Status{} : lower_scopes(frame, plan, resources);
}

Status Lowering::lower_scopes(const Structure& frame, const Plan& plan, std::span<rhi::Resource* const> resources) {
  const auto format_of = [&](std::uint32_t attachment) -> const FormatInfo& {
    return info(frame.resources[plan.attachments[attachment].resource].shape.format);
  };
  attachments_.resize(plan.attachments.size());
  scopes_.clear();
  for (const RenderScope& scope : plan.scopes) {
    WEFT_TRY(check_layers(scope, plan.attachments[scope.attachments.first], frame, device_of(*this)));
    for (std::uint32_t i = scope.attachments.first; i < scope.attachments.end(); ++i) {
      WEFT_TRY(check_resolve(plan.attachments[i], frame, owner().info()));
      WEFT_TRY_SET(attachments_[i], lower_attachment(plan.attachments[i], format_of(i), resources));
    }
    const std::uint32_t last = scope.attachments.end() - 1;
    const VkRenderingAttachmentInfo* depth = scope.has_depth ? &attachments_[last] : nullptr;
    scopes_.push_back({.info = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                .renderArea = {.extent = {scope.width, scope.height}},
                                .layerCount = scope.layers,
                                .colorAttachmentCount = scope.attachments.count - (scope.has_depth ? 1 : 0),
                                .pColorAttachments = attachments_.data() + scope.attachments.first,
                                .pDepthAttachment = depth,
                                .pStencilAttachment = scope.has_depth && format_of(last).stencil ? depth : nullptr},
                       .viewport = flipped_viewport({0, 0, scope.width, scope.height}, 0, 1),
                       .attachments = scope.attachments.count});
  }
  return {};
}

Result<Plan> Lowering::raise(const Structure& frame, const Plan& plan) const {
  Plan raised = plan;
  raised.barriers.clear();
  for (const Batch& batch : plan.batches) {
    for (std::uint32_t step = batch.steps.first; step < batch.steps.end(); ++step) {
      const std::uint32_t first = count_of(raised.barriers);
      if (plan.steps[step].barriers.count != 0) {
        store_.raise(calls_[step], batch.queue, frame, raised.barriers);
      }
      raised.steps[step].barriers = {first, count_of(raised.barriers) - first};
    }
  }
  return raised;
}

std::unique_ptr<rhi::LoweredPlan> Device::create_lowered_plan() {
  return std::make_unique<Lowering>(*this, facts_.families);
}

}  // namespace weft::vulkan
