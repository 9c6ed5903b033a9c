#include "vulkan/barriers.hpp"
#include "vulkan/convert.hpp"

// Native barriers back in Weft's terms, for the verifier. The tables here say what each stage and access needs by the
// specification. They are not those that lowering uses, so that a slip in either shows.

namespace weft::vulkan {
namespace {

Stage raise_stages(VkPipelineStageFlags2 mask) {
  static constexpr std::array<std::pair<Stage, VkPipelineStageFlags2>, 10> needs{{
      {Stage::vertex, VK_PIPELINE_STAGE_2_PRE_RASTERIZATION_SHADERS_BIT},
      {Stage::fragment, VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT},
      {Stage::compute, VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT},
      {Stage::indirect, VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT},
      {Stage::vertex_input, VK_PIPELINE_STAGE_2_VERTEX_INPUT_BIT},
      {Stage::depth_test, VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT},
      {Stage::color_output, VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT},
      {Stage::copy, VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT},
      {Stage::host, VK_PIPELINE_STAGE_2_HOST_BIT},
      {Stage::all, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT},
  }};
  Stage stages = Stage::none;
  for (const auto& [stage, needed] : needs) {
    stages |= (mask & needed) == needed ? stage : Stage::none;
  }
  return stages;
}

/// Where an access happens, what it reads and what it writes.
struct Needs {
  Stage stages = Stage::none;
  VkAccessFlags2 read = 0;
  VkAccessFlags2 written = 0;
};

Needs needs_of(Access access) {
  constexpr VkAccessFlags2 color_write = VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT;
  constexpr VkAccessFlags2 depth_read = VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT;
  constexpr VkAccessFlags2 storage_write = VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT;
  switch (access) {
    case Access::sampled: return {Stage::shaders, VK_ACCESS_2_SHADER_SAMPLED_READ_BIT};
    case Access::storage_read: return {Stage::shaders, VK_ACCESS_2_SHADER_STORAGE_READ_BIT};
    case Access::uniform: return {Stage::shaders, VK_ACCESS_2_UNIFORM_READ_BIT};
    case Access::vertex: return {Stage::vertex_input, VK_ACCESS_2_VERTEX_ATTRIBUTE_READ_BIT};
    case Access::index: return {Stage::vertex_input, VK_ACCESS_2_INDEX_READ_BIT};
    case Access::indirect: return {Stage::indirect, VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT};
    case Access::depth_read: return {Stage::depth_test, depth_read};
    case Access::copy_src: return {Stage::copy, VK_ACCESS_2_TRANSFER_READ_BIT};
    case Access::host_read: return {Stage::host, VK_ACCESS_2_HOST_READ_BIT};
    case Access::resolve_write: return {Stage::color_output, 0, color_write};
    case Access::color_write:
    case Access::color_read_write: return {Stage::color_output, VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT, color_write};
    case Access::depth_write:
    case Access::depth_read_write:
      return {Stage::depth_test, depth_read, VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT};
    case Access::storage_write:
    case Access::storage_write_part: return {Stage::shaders, 0, storage_write};
    case Access::storage_read_write: return {Stage::shaders, VK_ACCESS_2_SHADER_STORAGE_READ_BIT, storage_write};
    case Access::copy_dst:
    case Access::copy_dst_part: return {Stage::copy, 0, VK_ACCESS_2_TRANSFER_WRITE_BIT};
    default: return {};
  }
}

bool covers(VkAccessFlags2 mask, VkAccessFlags2 needed, VkAccessFlags2 wildcard) {
  return (mask & needed) == needed || (mask & wildcard) != 0;
}

template <class Native>
Barrier raise_masks(const Native& native, Queue queue) {
  Barrier barrier{.from = queue, .to = queue};
  barrier.before.stages = raise_stages(native.srcStageMask);
  barrier.after.stages = raise_stages(native.dstStageMask);
  for (unsigned i = 0; i < access_count; ++i) {
    const auto access = static_cast<Access>(i);
    const auto [stages, read, written] = needs_of(access);
    if (any(barrier.before.stages, stages) && writes(access) &&
        covers(native.srcAccessMask, written, VK_ACCESS_2_MEMORY_WRITE_BIT)) {
      barrier.before.accesses |= bit(access);
    }
    if (any(barrier.after.stages, stages) && covers(native.dstAccessMask, read, VK_ACCESS_2_MEMORY_READ_BIT) &&
        covers(native.dstAccessMask, written, VK_ACCESS_2_MEMORY_WRITE_BIT)) {
      barrier.after.accesses |= bit(access);
    }
  }
  return barrier;
}

template <class Native>
Barrier raise_named(const Native& native, std::uint32_t resource, Queue queue, const Families& families) {
  Barrier barrier = raise_masks(native, queue);
  barrier.resource = resource;
  barrier.range = Range{}.mips(0).layers(0);
  if (native.srcQueueFamilyIndex != native.dstQueueFamilyIndex) {
    barrier.from = static_cast<Queue>(std::ranges::find(families, native.srcQueueFamilyIndex) - families.begin());
    barrier.to = static_cast<Queue>(std::ranges::find(families, native.dstQueueFamilyIndex) - families.begin());
  }
  return barrier;
}

Layout raise_layout(VkImageLayout layout) {
  return static_cast<Layout>(std::ranges::find(layouts, layout) - layouts.begin());
}

/// Whether writes to other resources are covered as far as the image barrier names any.
bool reaches_other_resources(const Barrier& image, const Barrier& global) {
  const Accesses written = image.before.accesses & write_accesses;
  return written == Accesses::none ||
         (contains(global.before.accesses, written) && contains(global.before.stages, image.before.stages) &&
          contains(global.after.accesses, image.after.accesses) && contains(global.after.stages, image.after.stages));
}

}  // namespace

void BarrierStore::raise(const BarrierCall& call, Queue queue, const Structure& frame,
                         std::vector<Barrier>& raised) const {
  const VkDependencyInfo& info = call.info;
  Barrier global;
  if (info.memoryBarrierCount != 0) {
    global = raised.emplace_back(raise_masks(*info.pMemoryBarriers, queue));
  }
  for (const auto& native : std::span(info.pBufferMemoryBarriers, info.bufferMemoryBarrierCount)) {
    raised.push_back(raise_named(native, buffer_resources_[&native - buffers_.data()], queue, families_));
  }
  for (const auto& native : std::span(info.pImageMemoryBarriers, info.imageMemoryBarrierCount)) {
    Barrier barrier = raise_named(native, image_resources_[&native - images_.data()], queue, families_);
    const VkImageSubresourceRange& range = native.subresourceRange;
    const FormatInfo& format = weft::info(frame.resources[barrier.resource].shape.format);
    const VkImageAspectFlags all_aspects = (format.depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT) |
                                           (format.stencil ? VK_IMAGE_ASPECT_STENCIL_BIT : VK_IMAGE_ASPECT_NONE);
    barrier.range = Range{}.mips(range.baseMipLevel, range.levelCount).layers(range.baseArrayLayer, range.layerCount);
    barrier.before.layout = raise_layout(native.oldLayout);
    barrier.after.layout = raise_layout(native.newLayout);
    barrier.first_use = barrier.before.layout == Layout::undefined && reaches_other_resources(barrier, global) &&
                        !any(frame.resources[barrier.resource].flags, ResourceFlags::imported);
    if (range.aspectMask == all_aspects) {
      raised.push_back(barrier);
    }
  }
}

}  // namespace weft::vulkan
