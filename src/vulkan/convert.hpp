#pragma once

#include <array>

#include "base/numbers.hpp"
#include "weft/vulkan.hpp"

// Weft's plain values in Vulkan's terms.

namespace weft::vulkan {

/// In the order of `Layout`.
inline constexpr std::array<VkImageLayout, 8> layouts{VK_IMAGE_LAYOUT_UNDEFINED,
                                                      VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL,
                                                      VK_IMAGE_LAYOUT_GENERAL,
                                                      VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                                                      VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
                                                      VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
                                                      VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                                                      VK_IMAGE_LAYOUT_PRESENT_SRC_KHR};

constexpr VkImageLayout to_vulkan(Layout layout) { return layouts[index_of(layout)]; }

/// The two enumerations have the same order.
constexpr VkCompareOp to_vulkan(Compare compare) { return static_cast<VkCompareOp>(compare); }
static_assert(to_vulkan(Compare::greater_equal) == VK_COMPARE_OP_GREATER_OR_EQUAL);

/// Every aspect of each `Format`.
inline constexpr auto format_aspects = [] {
  std::array<std::uint8_t, format_count> aspects{};
  aspects.fill(VK_IMAGE_ASPECT_COLOR_BIT);
  for (const Format format : {Format::d16_unorm, Format::d32_float}) {
    aspects[index_of(format)] = VK_IMAGE_ASPECT_DEPTH_BIT;
  }
  for (const Format format : {Format::d24_unorm_s8_uint, Format::d32_float_s8_uint}) {
    aspects[index_of(format)] = VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
  }
  return aspects;
}();

constexpr VkImageAspectFlags aspects_of(Format format) { return format_aspects[index_of(format)]; }

/// The one aspect that shaders and buffer copies see.
constexpr VkImageAspectFlags main_aspect(Format format) { return aspects_of(format) & ~VK_IMAGE_ASPECT_STENCIL_BIT; }

constexpr VkImageSubresourceRange subresources(VkImageAspectFlags aspects, Range range) {
  return {aspects, range.first_mip, range.mip_count, range.first_layer, range.layer_count};
}

VkImageUsageFlags image_usage(Usage usage);
VkBufferUsageFlags buffer_usage(Usage usage);
Usage usage_of_image(VkImageUsageFlags flags);
Usage usage_of_buffer(VkBufferUsageFlags flags);
/// What optimally tiled images of a format with these features can be used for.
Usage usage_of_format(VkFormatFeatureFlags features);

RenderingFormats rendering_formats(const Variant& variant);

}  // namespace weft::vulkan
