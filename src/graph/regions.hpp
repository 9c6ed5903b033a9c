#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/commands.hpp"

// The arithmetic of copies.

namespace weft::detail {

/// `region` with one mip, and with its layers and size spelled out; or why it is not a part of such an image, as the
/// end of a sentence that begins with the image's name.
Result<Region> resolve(Region region, const ImageShape& shape);

/// Where a copy of the resolved region `from` lands, if it starts where `to` does.
inline Region matching_region(const Region& from, const Region& to) {
  return {to.range.layers(to.range.first_layer, from.range.layer_count), to.offset, from.size};
}

/// Whether a resolved region is all of its mip.
bool covers_mip(const Region& region, const ImageShape& shape);

/// How a resolved region's texels lie in a buffer. Of depth and stencil, they are the depth.
struct Rows {
  std::uint64_t count = 0;   ///< Over all slices and layers.
  std::uint32_t bytes = 0;   ///< Of the texels in one.
  std::uint32_t stride = 0;  ///< From one to the next.

  Rows() = default;
  Rows(const Region& region, Format format, std::uint32_t alignment);
  /// Plain bytes, as one row.
  explicit Rows(std::uint32_t all) : count(1), bytes(all), stride(all) {}

  /// Copies `packed_bytes()` from `packed` to their places among the `buffer_bytes()` at `buffer`.
  void spread(const std::byte* packed, std::byte* buffer) const;

  [[nodiscard]] std::uint64_t packed_bytes() const { return count * bytes; }
  [[nodiscard]] std::uint64_t buffer_bytes() const { return count == 0 ? 0 : (count - 1) * stride + bytes; }
};

/// The rows of one mip, in every layer.
Rows mip_rows(const ImageShape& shape, std::uint32_t level, std::uint32_t alignment);

}  // namespace weft::detail
