#include "vulkan/command_list.hpp"

#include <bit>

#include "rhi/rules.hpp"
#include "vulkan/convert.hpp"
#include "vulkan/descriptors.hpp"
#include "vulkan/lowering.hpp"
#include "vulkan/queues.hpp"
#include "vulkan/resources.hpp"

namespace weft::vulkan {
namespace {

constexpr VkImageLayout source_layout = to_vulkan(Layout::copy_src);
constexpr VkImageLayout target_layout = to_vulkan(Layout::copy_dst);

VkOffset3D offset_of(const Region& region) {
  return {static_cast<std::int32_t>(region.offset.x), static_cast<std::int32_t>(region.offset.y),
          static_cast<std::int32_t>(region.offset.z)};
}

VkExtent3D extent_of(const Region& region) { return {region.size.width, region.size.height, region.size.depth}; }

VkImageSubresourceLayers layers_of(const Region& region, VkImageAspectFlags aspects) {
  return {aspects, region.range.first_mip, region.range.first_layer, region.range.layer_count};
}

VkBufferImageCopy texel_copy(const rhi::ImageRegion& texels, std::uint64_t offset, std::uint32_t row_bytes) {
  const Format format = texels.image->desc().shape.format;
  const FormatInfo& texel = info(format);
  return {.bufferOffset = offset,
          .bufferRowLength = row_bytes / rhi::copied_bytes(texel) * texel.block_size,
          .imageSubresource = layers_of(texels.region, main_aspect(format)),
          .imageOffset = offset_of(texels.region),
          .imageExtent = extent_of(texels.region)};
}

std::uint64_t size_bits(const LoweredScope& scope) {
  return std::bit_cast<std::uint64_t>(scope.info.renderArea.extent);
}

/// Begins a scope that differs from its lowered form, which other threads may be reading.
void begin_changed(const Functions& vk, VkCommandBuffer commands, const LoweredScope& scope,
                   const rhi::ClearValue* clears, rhi::Continuation continuation) {
  VkRenderingInfo info = scope.info;
  info.flags = (continuation.resumes ? VkFlags{VK_RENDERING_RESUMING_BIT} : 0) |
               (continuation.suspends ? VkFlags{VK_RENDERING_SUSPENDING_BIT} : 0);
  std::array<VkRenderingAttachmentInfo, limits::color_targets + 1> attachments;
  if (clears != nullptr) {
    for (std::uint32_t i = 0; i < scope.attachments; ++i) {
      attachments[i] = info.pColorAttachments[i];
      attachments[i].clearValue = std::bit_cast<VkClearValue>(clears[i]);
    }
    const VkRenderingAttachmentInfo* depth = attachments.data() + info.colorAttachmentCount;
    info.pColorAttachments = attachments.data();
    info.pDepthAttachment = info.pDepthAttachment != nullptr ? depth : nullptr;
    info.pStencilAttachment = info.pStencilAttachment != nullptr ? depth : nullptr;
  }
  vk.vkCmdBeginRendering(commands, &info);
}

}  // namespace

Status CommandList::create() {
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = device_of(*this).facts().families[index_of(queue_)]};
  WEFT_TRY(WEFT_VK_CREATE(pool_, *vk_, vkCreateCommandPool, pool));
  const VkCommandBufferAllocateInfo buffer{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_.get(), .commandBufferCount = 1};
  return WEFT_VK(*vk_, vkAllocateCommandBuffers, vk_->device, &buffer, &handle_);
}

Status CommandList::begin(bool kept) {
  covered_ = 0;
  foreign_commands_ = false;
  if (const VkResult result = vk_->vkResetCommandPool(vk_->device, pool_.get(), 0); result < 0) {
    return failure(result, "vkResetCommandPool");
  }
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = kept ? 0 : VkFlags{VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT}};
  return WEFT_VK(*vk_, vkBeginCommandBuffer, handle_, &info);
}

Status CommandList::end() { return WEFT_VK(*vk_, vkEndCommandBuffer, handle_); }

inline void CommandList::issue(const VkDependencyInfo& call) {
  if (splits_indirect_) {
    issue_indirect_apart(vk_->vkCmdPipelineBarrier2, handle_, call);
  } else {
    vk_->vkCmdPipelineBarrier2(handle_, &call);
  }
}

void CommandList::barriers(const rhi::LoweredPlan& lowered, std::uint32_t step) {
  issue(static_cast<const Lowering&>(lowered).call(step));
}

void CommandList::barriers(const Structure& frame, std::span<const Barrier> barriers,
                           std::span<rhi::Resource* const> resources) {
  BarrierCall call;
  store_.reset(frame, resources, barriers.size());
  store_.translate(barriers, queue_, call);
  issue(call.info);
}

void CommandList::begin_scope(const rhi::LoweredPlan& lowered, std::uint32_t scope, const rhi::ClearValue* clears,
                              rhi::Continuation continuation) {
  const LoweredScope& ready = static_cast<const Lowering&>(lowered).scope(scope);
  if (clears != nullptr || continuation.resumes || continuation.suspends) {
    return begin_any_scope(ready, clears, continuation);
  }
  if (covered_ != size_bits(ready)) {
    return cover_and_begin(ready);
  }
  vk_->vkCmdBeginRendering(handle_, &ready.info);
}

// The viewport and the scissor are dynamic in every pipeline, so they last from one scope to the next.
inline void CommandList::cover(const LoweredScope& scope) {
  covered_ = foreign_commands_ ? 0 : size_bits(scope);
  vk_->vkCmdSetViewport(handle_, 0, 1, &scope.viewport);
  vk_->vkCmdSetScissor(handle_, 0, 1, &scope.info.renderArea);
}

[[gnu::noinline]] void CommandList::cover_and_begin(const LoweredScope& scope) {
  cover(scope);
  vk_->vkCmdBeginRendering(handle_, &scope.info);
}

[[gnu::noinline]] void CommandList::begin_any_scope(const LoweredScope& scope, const rhi::ClearValue* clears,
                                                    rhi::Continuation continuation) {
  begin_changed(*vk_, handle_, scope, clears, continuation);
  if (covered_ != size_bits(scope)) {
    cover(scope);
  }
}

void CommandList::end_scope() { vk_->vkCmdEndRendering(handle_); }

void CommandList::viewport(Rect area, float min_depth, float max_depth) {
  const VkViewport native = flipped_viewport(area, min_depth, max_depth);
  covered_ = 0;
  vk_->vkCmdSetViewport(handle_, 0, 1, &native);
}

void CommandList::scissor(Rect area) {
  const VkRect2D native{{area.x, area.y}, {area.width, area.height}};
  covered_ = 0;
  vk_->vkCmdSetScissor(handle_, 0, 1, &native);
}

void CommandList::stencil_reference(std::uint32_t value) {
  vk_->vkCmdSetStencilReference(handle_, VK_STENCIL_FACE_FRONT_AND_BACK, value);
}

void CommandList::bind_pipeline(const rhi::Pipeline& pipeline) {
  const auto& native = static_cast<const NativePipeline&>(pipeline);
  bound_ = &native.bindings;
  if (native.stencil_reference) {
    stencil_reference(*native.stencil_reference);
  }
  vk_->vkCmdBindPipeline(handle_, bound_->bind_point, native.handle.get());
}

void CommandList::bind_group(std::uint32_t index, const rhi::Group& group, std::span<const std::uint32_t> offsets) {
  vk_->vkCmdBindDescriptorSets(handle_, bound_->bind_point, bound_->layout, index, 1,
                               &static_cast<const DescriptorSet&>(group).handle, count_of(offsets), offsets.data());
}

void CommandList::push_constants(const void* bytes) {
  vk_->vkCmdPushConstants(handle_, bound_->layout, bound_->constants.stageFlags, 0, bound_->constants.size, bytes);
}

void CommandList::bind_vertices(std::uint32_t stream, rhi::BufferSpot vertices) {
  VkBuffer buffer = handle_of(*vertices.buffer);
  vk_->vkCmdBindVertexBuffers(handle_, stream, 1, &buffer, &vertices.offset);
}

void CommandList::bind_indices(rhi::BufferSpot indices, IndexType type) {
  vk_->vkCmdBindIndexBuffer(handle_, handle_of(*indices.buffer), indices.offset,
                            type == IndexType::u32 ? VK_INDEX_TYPE_UINT32 : VK_INDEX_TYPE_UINT16);
}

void CommandList::draw(const IndirectDraw& arguments) {
  vk_->vkCmdDraw(handle_, arguments.count, arguments.instances, arguments.first, arguments.first_instance);
}

void CommandList::draw_indexed(const IndirectIndexedDraw& arguments) {
  vk_->vkCmdDrawIndexed(handle_, arguments.count, arguments.instances, arguments.first, arguments.vertex_offset,
                        arguments.first_instance);
}

void CommandList::draw_mesh(Extent groups) {
  vk_->vkCmdDrawMeshTasksEXT(handle_, groups.width, groups.height, groups.depth);
}

void CommandList::draw_indirect(rhi::DrawKind kind, rhi::BufferSpot records, std::uint32_t draws,
                                rhi::BufferSpot count) {
  struct Form {
    PFN_vkCmdDrawIndirect Functions::* fixed;
    PFN_vkCmdDrawIndirectCount Functions::* counted;
    std::uint32_t stride;
  };
  // In the order of `DrawKind`.
  static constexpr std::array<Form, 3> forms{{
      {&Functions::vkCmdDrawIndirect, &Functions::vkCmdDrawIndirectCount, sizeof(IndirectDraw)},
      {&Functions::vkCmdDrawIndexedIndirect, &Functions::vkCmdDrawIndexedIndirectCount, sizeof(IndirectIndexedDraw)},
      {&Functions::vkCmdDrawMeshTasksIndirectEXT, &Functions::vkCmdDrawMeshTasksIndirectCountEXT, sizeof(Extent)},
  }};
  const Form& form = forms[index_of(kind)];
  VkBuffer buffer = handle_of(*records.buffer);
  if (count.buffer != nullptr) {
    (vk_->*form.counted)(handle_, buffer, records.offset, handle_of(*count.buffer), count.offset, draws, form.stride);
    return;
  }
  const Device& device = device_of(*this);
  const std::uint64_t most =
      device.facts().enabled.core.multiDrawIndirect != VK_FALSE ? device.limits().maxDrawIndirectCount : 1;
  for (std::uint64_t first = 0; first < draws; first += most) {
    (vk_->*form.fixed)(handle_, buffer, records.offset + first * form.stride,
                       static_cast<std::uint32_t>(std::min(most, draws - first)), form.stride);
  }
}

void CommandList::dispatch(Extent groups) { vk_->vkCmdDispatch(handle_, groups.width, groups.height, groups.depth); }

void CommandList::dispatch_indirect(rhi::BufferSpot groups) {
  vk_->vkCmdDispatchIndirect(handle_, handle_of(*groups.buffer), groups.offset);
}

void CommandList::copy_buffer(rhi::BufferSpot from, rhi::BufferSpot to, std::uint64_t bytes) {
  const VkBufferCopy copy{from.offset, to.offset, bytes};
  vk_->vkCmdCopyBuffer(handle_, handle_of(*from.buffer), handle_of(*to.buffer), 1, &copy);
}

void CommandList::copy_image(const rhi::ImageRegion& from, const rhi::ImageRegion& to) {
  const VkImageAspectFlags aspects = aspects_of(from.image->desc().shape.format);
  const VkImageCopy copy{layers_of(from.region, aspects), offset_of(from.region), layers_of(to.region, aspects),
                         offset_of(to.region), extent_of(from.region)};
  vk_->vkCmdCopyImage(handle_, handle_of(*from.image), source_layout, handle_of(*to.image), target_layout, 1, &copy);
}

void CommandList::copy_to_image(rhi::BufferSpot from, std::uint32_t row_bytes, const rhi::ImageRegion& to) {
  const VkBufferImageCopy copy = texel_copy(to, from.offset, row_bytes);
  vk_->vkCmdCopyBufferToImage(handle_, handle_of(*from.buffer), handle_of(*to.image), target_layout, 1, &copy);
}

void CommandList::copy_to_buffer(const rhi::ImageRegion& from, rhi::BufferSpot to, std::uint32_t row_bytes) {
  const VkBufferImageCopy copy = texel_copy(from, to.offset, row_bytes);
  vk_->vkCmdCopyImageToBuffer(handle_, handle_of(*from.image), source_layout, handle_of(*to.buffer), 1, &copy);
}

void CommandList::clear_buffer(const rhi::Buffer& buffer, std::uint32_t value) {
  vk_->vkCmdFillBuffer(handle_, handle_of(buffer), 0, VK_WHOLE_SIZE, value);
}

void CommandList::clear_image(const rhi::Image& image, Range range, const rhi::ClearValue& value) {
  const ImageShape& shape = image.desc().shape;
  const VkImageSubresourceRange part = subresources(aspects_of(shape.format), resolve(range, shape));
  const auto native = std::bit_cast<VkClearValue>(value);
  if (info(shape.format).depth) {
    vk_->vkCmdClearDepthStencilImage(handle_, handle_of(image), target_layout, &native.depthStencil, 1, &part);
  } else {
    vk_->vkCmdClearColorImage(handle_, handle_of(image), target_layout, &native.color, 1, &part);
  }
}

void CommandList::timestamp(const rhi::Timestamps& timestamps, std::uint32_t index) {
  if (device_of(*this).facts().timestamp_bits[index_of(queue_)] != 0) {
    vk_->vkCmdWriteTimestamp2(handle_, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                              static_cast<const QueryPool&>(timestamps).handle.get(), index);
  }
}

void CommandList::begin_label(std::string_view name) {
  label_ = name;
  const VkDebugUtilsLabelEXT label{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = label_.c_str()};
  vk_->vkCmdBeginDebugUtilsLabelEXT(handle_, &label);
}

void CommandList::end_label() { vk_->vkCmdEndDebugUtilsLabelEXT(handle_); }

Result<std::unique_ptr<rhi::CommandList>> Device::create_list(Queue queue) {
  auto list = std::make_unique<CommandList>(*this, queue);
  WEFT_TRY(list->create());
  return list;
}

}  // namespace weft::vulkan
