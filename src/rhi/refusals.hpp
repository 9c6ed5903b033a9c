#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/failure.hpp"
#include "rhi/device.hpp"

// What Weft allows and more than one API does not, and the errors that say so.

namespace weft::rhi {

/// The slot of each of a group's descriptors.
std::vector<const shader::Slot*> element_slots(const shader::Program& program, std::uint32_t group);

/// `error` as one about `resource`, in the pass that began an attachment's scope.
Failure in_attachment(Error error, const Structure& frame, const Attachment& attachment, std::uint32_t resource);

/// For an API that resolves only by averaging colours.
Status check_averaged(const Device& device, const Structure& frame, const Attachment& attachment);

/// For an API whose viewports cannot flip the depth.
Status check_depths_rise(const Device& device, float min_depth, float max_depth);

/// What bounds images in an API that has no query for them.
struct ImageLimits {
  std::uint32_t side = 0;
  std::uint32_t volume_side = 0;
  std::uint32_t layers = 0;
  std::uint64_t bytes = ~std::uint64_t{0};
};

/// What such a device lacks for an image, to follow "no images with"; or nothing. It has no volumes of depth, no
/// partial blocks in the first mip, and no storage with several samples.
std::string_view image_lack(const Device& device, const ImageLimits& limits, const ImageShape& shape, Usage usage);

/// Refuses a surface that lacks its window, or the display that its kind needs.
Status check_names_window(const weft::Surface& surface);

}  // namespace weft::rhi
