#include "graph/regions.hpp"

#include <cstring>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "rhi/rules.hpp"

namespace weft::detail {

Result<Region> resolve(Region region, const ImageShape& shape) {
  region.range = resolve(region.range.mips(region.range.first_mip), shape);
  const Range range = region.range;
  if (range.first_mip >= shape.mips || range.layer_count == 0 ||
      std::uint32_t{range.first_layer} + range.layer_count > shape.layers) {
    return fail(ErrorCode::range_out_of_bounds, "has {} mips and {} layers, so not mip {} of layers {} to {}",
                shape.mips, shape.layers, range.first_mip, range.first_layer,
                range.first_layer + std::max<int>(range.layer_count, 1) - 1);
  }
  const Extent whole = mip_extent(shape.size, range.first_mip);
  const std::uint32_t block = info(shape.format).block_size;
  bool inside = true;
  bool aligned = true;
  const auto fit = [&](std::uint32_t offset, std::uint32_t& size, std::uint32_t limit, std::uint32_t unit) {
    inside = inside && offset < limit && size <= limit - offset;
    size = size != 0 ? size : limit - offset;
    aligned = aligned && offset % unit == 0 && (size % unit == 0 || offset + size == limit);
  };
  const Region given = region;
  fit(region.offset.x, region.size.width, whole.width, block);
  fit(region.offset.y, region.size.height, whole.height, block);
  fit(region.offset.z, region.size.depth, whole.depth, 1);
  if (!inside) {
    return fail(ErrorCode::range_out_of_bounds, "is {}x{}x{} in mip {}, which does not hold {}x{}x{} at ({}, {}, {})",
                whole.width, whole.height, whole.depth, range.first_mip, given.size.width, given.size.height,
                given.size.depth, given.offset.x, given.offset.y, given.offset.z);
  }
  if (!aligned) {
    return fail(ErrorCode::invalid_command, "is compressed, so a region must be whole blocks of {0}x{0}", block);
  }
  return region;
}

bool covers_mip(const Region& region, const ImageShape& shape) {
  return region.size == mip_extent(shape.size, region.range.first_mip);
}

Rows::Rows(const Region& region, Format format, std::uint32_t alignment) {
  const std::uint32_t block = info(format).block_size;
  count = std::uint64_t{divide_up(region.size.height, block)} * region.size.depth * region.range.layer_count;
  bytes = divide_up(region.size.width, block) * rhi::copied_bytes(info(format));
  stride = align_up(bytes, alignment);
}

void Rows::spread(const std::byte* packed, std::byte* buffer) const {
  if (stride == bytes) {
    std::memcpy(buffer, packed, packed_bytes());
    return;
  }
  for (std::uint64_t row = 0; row < count; ++row) {
    std::memcpy(buffer + row * stride, packed + row * bytes, bytes);
  }
}

Rows mip_rows(const ImageShape& shape, std::uint32_t level, std::uint32_t alignment) {
  return {{mip(level).layers(0, shape.layers), {}, mip_extent(shape.size, level)}, shape.format, alignment};
}

}  // namespace weft::detail
