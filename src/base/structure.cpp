#include "weft/structure.hpp"

#include <algorithm>
#include <array>

#include "base/numbers.hpp"

namespace weft {
namespace {

static_assert(std::has_unique_object_representations_v<ResourceDecl> &&
                  std::has_unique_object_representations_v<PassDecl> &&
                  std::has_unique_object_representations_v<UseDecl>,
              "structures are compared as bytes");

template <class E, std::size_t N>
std::string_view name_in(const std::array<std::string_view, N>& names, E value) {
  return index_of(value) < N ? names[index_of(value)] : "unknown";
}

}  // namespace

std::string_view to_string(Access access) {
  static constexpr std::array<std::string_view, access_count> names{"none",
                                                                    "sampled",
                                                                    "storage_read",
                                                                    "uniform",
                                                                    "vertex",
                                                                    "index",
                                                                    "indirect",
                                                                    "depth_read",
                                                                    "copy_src",
                                                                    "host_read",
                                                                    "present",
                                                                    "color_write",
                                                                    "depth_write",
                                                                    "resolve_write",
                                                                    "storage_write",
                                                                    "copy_dst",
                                                                    "storage_write_part",
                                                                    "copy_dst_part",
                                                                    "color_read_write",
                                                                    "depth_read_write",
                                                                    "storage_read_write"};
  return name_in(names, access);
}

std::string_view to_string(PassKind kind) {
  static constexpr std::array<std::string_view, 3> names{"raster", "compute", "copy"};
  return name_in(names, kind);
}

std::string_view to_string(Queue queue) {
  static constexpr std::array<std::string_view, queue_count> names{"graphics", "compute", "transfer"};
  return name_in(names, queue);
}

std::uint64_t packed_bytes(Format format, Extent size) {
  const FormatInfo& facts = info(format);
  if (facts.block_size > 1) {
    size = {divide_up(size.width, facts.block_size), divide_up(size.height, facts.block_size), size.depth};
  }
  return std::uint64_t{size.width} * size.height * size.depth * facts.block_bytes;
}

std::uint64_t packed_bytes(const ImageShape& shape) {
  std::uint64_t bytes = 0;
  for (std::uint32_t level = 0; level < shape.mips; ++level) {
    bytes += packed_bytes(shape.format, mip_extent(shape.size, level));
  }
  return bytes * shape.layers * shape.samples;
}

std::uint32_t Structure::pass_of(std::uint32_t use) const {
  return static_cast<std::uint32_t>(std::ranges::upper_bound(passes, use, {}, &PassDecl::uses_end) - passes.begin());
}

std::string Structure::path(const Label& label) const {
  std::string text(label.name());
  for (std::uint32_t group = label.group; group != Label::no_group; group = group_labels[group].group) {
    text.insert(0, 1, '/').insert(0, group_labels[group].name());
  }
  return text;
}

}  // namespace weft
