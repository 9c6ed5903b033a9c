#include "vulkan/convert.hpp"

#include <algorithm>

namespace weft::vulkan {
namespace {

/// In the order of `Format`.
constexpr std::array<VkFormat, format_count> formats{VK_FORMAT_UNDEFINED,
                                                     VK_FORMAT_R8_UNORM,
                                                     VK_FORMAT_R8_SNORM,
                                                     VK_FORMAT_R8_UINT,
                                                     VK_FORMAT_R8_SINT,
                                                     VK_FORMAT_R8G8_UNORM,
                                                     VK_FORMAT_R8G8_SNORM,
                                                     VK_FORMAT_R8G8_UINT,
                                                     VK_FORMAT_R8G8_SINT,
                                                     VK_FORMAT_R8G8B8A8_UNORM,
                                                     VK_FORMAT_R8G8B8A8_SNORM,
                                                     VK_FORMAT_R8G8B8A8_UINT,
                                                     VK_FORMAT_R8G8B8A8_SINT,
                                                     VK_FORMAT_R8G8B8A8_SRGB,
                                                     VK_FORMAT_B8G8R8A8_UNORM,
                                                     VK_FORMAT_B8G8R8A8_SRGB,
                                                     VK_FORMAT_R16_UNORM,
                                                     VK_FORMAT_R16_SNORM,
                                                     VK_FORMAT_R16_UINT,
                                                     VK_FORMAT_R16_SINT,
                                                     VK_FORMAT_R16_SFLOAT,
                                                     VK_FORMAT_R16G16_UNORM,
                                                     VK_FORMAT_R16G16_SNORM,
                                                     VK_FORMAT_R16G16_UINT,
                                                     VK_FORMAT_R16G16_SINT,
                                                     VK_FORMAT_R16G16_SFLOAT,
                                                     VK_FORMAT_R16G16B16A16_UNORM,
                                                     VK_FORMAT_R16G16B16A16_SNORM,
                                                     VK_FORMAT_R16G16B16A16_UINT,
                                                     VK_FORMAT_R16G16B16A16_SINT,
                                                     VK_FORMAT_R16G16B16A16_SFLOAT,
                                                     VK_FORMAT_R32_UINT,
                                                     VK_FORMAT_R32_SINT,
                                                     VK_FORMAT_R32_SFLOAT,
                                                     VK_FORMAT_R32G32_UINT,
                                                     VK_FORMAT_R32G32_SINT,
                                                     VK_FORMAT_R32G32_SFLOAT,
                                                     VK_FORMAT_R32G32B32_UINT,
                                                     VK_FORMAT_R32G32B32_SINT,
                                                     VK_FORMAT_R32G32B32_SFLOAT,
                                                     VK_FORMAT_R32G32B32A32_UINT,
                                                     VK_FORMAT_R32G32B32A32_SINT,
                                                     VK_FORMAT_R32G32B32A32_SFLOAT,
                                                     VK_FORMAT_A2B10G10R10_UNORM_PACK32,
                                                     VK_FORMAT_B10G11R11_UFLOAT_PACK32,
                                                     VK_FORMAT_E5B9G9R9_UFLOAT_PACK32,
                                                     VK_FORMAT_D16_UNORM,
                                                     VK_FORMAT_D32_SFLOAT,
                                                     VK_FORMAT_D24_UNORM_S8_UINT,
                                                     VK_FORMAT_D32_SFLOAT_S8_UINT,
                                                     VK_FORMAT_BC1_RGBA_UNORM_BLOCK,
                                                     VK_FORMAT_BC1_RGBA_SRGB_BLOCK,
                                                     VK_FORMAT_BC3_UNORM_BLOCK,
                                                     VK_FORMAT_BC3_SRGB_BLOCK,
                                                     VK_FORMAT_BC4_UNORM_BLOCK,
                                                     VK_FORMAT_BC5_UNORM_BLOCK,
                                                     VK_FORMAT_BC6H_UFLOAT_BLOCK,
                                                     VK_FORMAT_BC7_UNORM_BLOCK,
                                                     VK_FORMAT_BC7_SRGB_BLOCK};
static_assert(formats.back() == VK_FORMAT_BC7_SRGB_BLOCK);

struct UsageBits {
  Usage usage;
  VkFlags image;
  VkFlags buffer;
  VkFlags format;
};

constexpr std::array<UsageBits, 11> usages{{
    {Usage::sampled, VK_IMAGE_USAGE_SAMPLED_BIT, 0, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT},
    {Usage::storage, VK_IMAGE_USAGE_STORAGE_BIT, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
     VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT},
    {Usage::color, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, 0, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT},
    {Usage::depth, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, 0, VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT},
    {Usage::uniform, 0, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, 0},
    {Usage::vertex, 0, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, 0},
    {Usage::index, 0, VK_BUFFER_USAGE_INDEX_BUFFER_BIT, 0},
    {Usage::indirect, 0, VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT, 0},
    {Usage::copy_src, VK_IMAGE_USAGE_TRANSFER_SRC_BIT, VK_BUFFER_USAGE_TRANSFER_SRC_BIT,
     VK_FORMAT_FEATURE_TRANSFER_SRC_BIT},
    {Usage::copy_dst, VK_IMAGE_USAGE_TRANSFER_DST_BIT, VK_BUFFER_USAGE_TRANSFER_DST_BIT,
     VK_FORMAT_FEATURE_TRANSFER_DST_BIT},
    {Usage::memoryless, VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT, 0, 0},
}};

VkFlags flags_for(Usage usage, VkFlags UsageBits::* column) {
  VkFlags flags = 0;
  for (const UsageBits& row : usages) {
    flags |= any(usage, row.usage) ? row.*column : 0;
  }
  return flags;
}

Usage usage_for(VkFlags flags, VkFlags UsageBits::* column) {
  Usage usage = Usage::none;
  for (const UsageBits& row : usages) {
    usage |= (flags & row.*column) != 0 ? row.usage : Usage::none;
  }
  return usage;
}

}  // namespace

VkFormat to_vulkan(Format format) { return formats[index_of(format) < format_count ? index_of(format) : 0]; }

Format from_vulkan(VkFormat format) {
  const auto* found = std::ranges::find(formats, format);
  return found == formats.end() ? Format::undefined : static_cast<Format>(found - formats.begin());
}

VkImageUsageFlags image_usage(Usage usage) { return flags_for(usage, &UsageBits::image); }
VkBufferUsageFlags buffer_usage(Usage usage) { return flags_for(usage, &UsageBits::buffer); }
Usage usage_of_image(VkImageUsageFlags flags) { return usage_for(flags, &UsageBits::image); }
Usage usage_of_buffer(VkBufferUsageFlags flags) { return usage_for(flags, &UsageBits::buffer); }
Usage usage_of_format(VkFormatFeatureFlags features) { return usage_for(features, &UsageBits::format); }

RenderingFormats rendering_formats(const Variant& variant) {
  RenderingFormats result{.depth = to_vulkan(variant.depth),
                          .stencil = info(variant.depth).stencil ? to_vulkan(variant.depth) : VK_FORMAT_UNDEFINED,
                          .samples = static_cast<VkSampleCountFlagBits>(variant.samples)};
  for (const Format format : variant.color) {
    if (format == Format::undefined) {
      break;
    }
    result.color[result.color_count++] = to_vulkan(format);
  }
  return result;
}

VkPipelineRenderingCreateInfo RenderingFormats::create_info() const {
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
          .colorAttachmentCount = color_count,
          .pColorAttachmentFormats = color.data(),
          .depthAttachmentFormat = depth,
          .stencilAttachmentFormat = stencil};
}

}  // namespace weft::vulkan
