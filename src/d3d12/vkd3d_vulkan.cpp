#include "d3d12/vkd3d_vulkan.hpp"

#include <array>
#include <memory_resource>
#include <utility>
#include <vector>

#include "d3d12/vkd3d_library.hpp"

namespace weft::d3d12::vkd3d {
namespace {

/// The loader's own entry points, which every loader has, and which serve every device.
struct Loader {
  PFN_vkGetDeviceProcAddr get = nullptr;
  PFN_vkCreateRenderPass create_render_pass = nullptr;
  PFN_vkCmdPipelineBarrier pipeline_barrier = nullptr;
  PFN_vkCreateImageView create_image_view = nullptr;
  PFN_vkCreateDescriptorPool create_descriptor_pool = nullptr;
};

const Loader& loader() {
  static const Loader functions = [] {
    const Library library("libvulkan.so.1");
    return Loader{library.find<PFN_vkGetDeviceProcAddr>("vkGetDeviceProcAddr"),
                  library.find<PFN_vkCreateRenderPass>("vkCreateRenderPass"),
                  library.find<PFN_vkCmdPipelineBarrier>("vkCmdPipelineBarrier"),
                  library.find<PFN_vkCreateImageView>("vkCreateImageView"),
                  library.find<PFN_vkCreateDescriptorPool>("vkCreateDescriptorPool")};
  }();
  return functions;
}

/// Stack memory for mended arrays. It makes render passes and pools in every frame.
struct Room {
  std::array<std::byte, 512> bytes{};
  std::pmr::monotonic_buffer_resource memory{bytes.data(), bytes.size()};
};

/// It takes a depth target's layout from whether the pipeline writes, and not from the target's state, although a
/// pipeline that only tests may draw to a writable one. So all layouts of depth targets become one.
VkImageLayout one_for_depth(VkImageLayout layout) {
  const bool of_depth = layout == VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL ||
                        layout == VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL ||
                        layout == VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL ||
                        layout == VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL;
  return of_depth ? VK_IMAGE_LAYOUT_GENERAL : layout;
}

/// It takes the common state for the host's stage alone, which no wait for another queue reaches.
VkPipelineStageFlags beyond_host(VkPipelineStageFlags stages) {
  return stages == VK_PIPELINE_STAGE_HOST_BIT ? stages | VK_PIPELINE_STAGE_ALL_COMMANDS_BIT : stages;
}

[[gnu::noinline]] void mend_barrier(VkCommandBuffer commands, VkPipelineStageFlags before, VkPipelineStageFlags after,
                                    VkDependencyFlags flags, VkImageMemoryBarrier image) {
  image.oldLayout = one_for_depth(image.oldLayout);
  image.newLayout = one_for_depth(image.newLayout);
  loader().pipeline_barrier(commands, beyond_host(before), beyond_host(after), flags, 0, nullptr, 0, nullptr, 1,
                            &image);
}

/// An image is always alone in its call.
VKAPI_ATTR void VKAPI_CALL pipeline_barrier(VkCommandBuffer commands, VkPipelineStageFlags before,
                                            VkPipelineStageFlags after, VkDependencyFlags flags,
                                            std::uint32_t global_count, const VkMemoryBarrier* globals,
                                            std::uint32_t buffer_count, const VkBufferMemoryBarrier* buffers,
                                            std::uint32_t image_count, const VkImageMemoryBarrier* images) {
  if (image_count == 1 && ((images->subresourceRange.aspectMask & VK_IMAGE_ASPECT_COLOR_BIT) == 0 ||
                           ((before | after) & VK_PIPELINE_STAGE_HOST_BIT) != 0)) [[unlikely]] {
    return mend_barrier(commands, before, after, flags, *images);
  }
  loader().pipeline_barrier(commands, before, after, flags, global_count, globals, buffer_count, buffers, image_count,
                            images);
}

/// It gives up the contents of the depth or the stencil if the pipeline does not test it.
void keep_unused(VkAttachmentLoadOp& load, VkAttachmentStoreOp& store) {
  load = load == VK_ATTACHMENT_LOAD_OP_DONT_CARE ? VK_ATTACHMENT_LOAD_OP_LOAD : load;
  store = store == VK_ATTACHMENT_STORE_OP_DONT_CARE ? VK_ATTACHMENT_STORE_OP_NONE : store;
}

/// It stores depth and stencil that are read-only, which is a write that races with shaders' reads.
VKAPI_ATTR VkResult VKAPI_CALL create_render_pass(VkDevice device, const VkRenderPassCreateInfo* info,
                                                  const VkAllocationCallbacks* allocator, VkRenderPass* pass) {
  Room room;
  std::pmr::vector<VkAttachmentDescription> attachments(info->pAttachments, info->pAttachments + info->attachmentCount,
                                                        &room.memory);
  for (VkAttachmentDescription& attachment : attachments) {
    const VkImageLayout layout = attachment.initialLayout;
    const bool both = layout == VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL;
    if (both || layout == VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL) {
      attachment.storeOp = VK_ATTACHMENT_STORE_OP_NONE;
    }
    if (both || layout == VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL) {
      attachment.stencilStoreOp = VK_ATTACHMENT_STORE_OP_NONE;
    }
    if (one_for_depth(layout) != layout) {
      keep_unused(attachment.loadOp, attachment.storeOp);
      keep_unused(attachment.stencilLoadOp, attachment.stencilStoreOp);
    }
    attachment.initialLayout = one_for_depth(layout);
    attachment.finalLayout = one_for_depth(attachment.finalLayout);
  }
  // It has one subpass.
  VkSubpassDescription subpass = *info->pSubpasses;
  VkAttachmentReference depth{};
  if (subpass.pDepthStencilAttachment != nullptr) {
    depth = *std::exchange(subpass.pDepthStencilAttachment, &depth);
    depth.layout = one_for_depth(depth.layout);
  }
  // After a pipeline of a subpass without colour attachments, lavapipe 26 blends all targets like the first.
  constexpr VkAttachmentReference unused{VK_ATTACHMENT_UNUSED};
  if (subpass.colorAttachmentCount == 0) {
    subpass.colorAttachmentCount = 1;
    subpass.pColorAttachments = &unused;
  }
  VkRenderPassCreateInfo mended = *info;
  mended.pSubpasses = &subpass;
  mended.pAttachments = attachments.data();
  return loader().create_render_pass(device, &mended, allocator, pass);
}

/// It gives a view that is no array all the layers of its image.
VKAPI_ATTR VkResult VKAPI_CALL create_image_view(VkDevice device, const VkImageViewCreateInfo* info,
                                                 const VkAllocationCallbacks* allocator, VkImageView* view) {
  VkImageViewCreateInfo mended = *info;
  if (info->viewType == VK_IMAGE_VIEW_TYPE_2D || info->viewType == VK_IMAGE_VIEW_TYPE_CUBE) {
    mended.subresourceRange.layerCount = info->viewType == VK_IMAGE_VIEW_TYPE_CUBE ? 6 : 1;
  }
  return loader().create_image_view(device, &mended, allocator, view);
}

/// To clear a storage image, it takes a set from a pool that has no such descriptors.
VKAPI_ATTR VkResult VKAPI_CALL create_descriptor_pool(VkDevice device, const VkDescriptorPoolCreateInfo* info,
                                                      const VkAllocationCallbacks* allocator, VkDescriptorPool* pool) {
  Room room;
  std::pmr::vector<VkDescriptorPoolSize> sizes(info->pPoolSizes, info->pPoolSizes + info->poolSizeCount, &room.memory);
  sizes.push_back({VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, info->maxSets});
  VkDescriptorPoolCreateInfo mended = *info;
  mended.poolSizeCount = info->poolSizeCount + 1;
  mended.pPoolSizes = sizes.data();
  return loader().create_descriptor_pool(device, &mended, allocator, pool);
}

}  // namespace

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL mending_loader(VkDevice device, const char* name) {
  if (name == std::string_view("vkCreateRenderPass")) {
    return reinterpret_cast<PFN_vkVoidFunction>(create_render_pass);
  }
  if (name == std::string_view("vkCreateImageView")) {
    return reinterpret_cast<PFN_vkVoidFunction>(create_image_view);
  }
  if (name == std::string_view("vkCreateDescriptorPool")) {
    return reinterpret_cast<PFN_vkVoidFunction>(create_descriptor_pool);
  }
  if (name == std::string_view("vkCmdPipelineBarrier")) {
    return reinterpret_cast<PFN_vkVoidFunction>(pipeline_barrier);
  }
  return loader().get(device, name);
}

}  // namespace weft::d3d12::vkd3d
