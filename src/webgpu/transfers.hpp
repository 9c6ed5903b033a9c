#pragma once

#include "webgpu/resources.hpp"

namespace weft::webgpu {

// What WebGPU cannot copy. Each error follows the image's name.

/// Of either side of a copy between images.
Status check_copied(const rhi::ImageRegion& texels);
Status check_uploaded(const rhi::ImageRegion& to);
Status check_read_back(const rhi::ImageRegion& from);

/// Records copies and clears. Those that WebGPU has no command for go through resources that live for this one use.
class Transfers {
 public:
  Transfers(const Device& device, WGPUCommandEncoder encoder) : device_(device), encoder_(encoder) {}

  Status copy(rhi::BufferSpot from, rhi::BufferSpot to, std::uint64_t bytes) const;
  void copy(const rhi::ImageRegion& from, const rhi::ImageRegion& to) const;
  void copy(rhi::BufferSpot from, std::uint32_t row_bytes, const rhi::ImageRegion& to) const;
  Status copy(const rhi::ImageRegion& from, rhi::BufferSpot to, std::uint32_t row_bytes) const;
  Status clear(const Buffer& buffer, std::uint32_t value) const;
  Status clear(const Image& image, Range range, const rhi::ClearValue& value) const;

 private:
  [[nodiscard]] Result<Owned<WGPUBuffer>> scratch_buffer(std::uint64_t bytes) const;
  [[nodiscard]] Result<Owned<WGPUBuffer>> repeated(std::span<const std::byte> pattern, std::uint64_t bytes) const;
  [[nodiscard]] Result<Owned<WGPUTexture>> scratch_texture(Format format, Extent size, Usage usage) const;
  Status read_part_of_depth(const rhi::ImageRegion& from, rhi::BufferSpot to, std::uint32_t row_bytes) const;
  Status clear_by_copying(const Image& image, Range level, const rhi::ClearValue& value) const;

  const Device& device_;
  WGPUCommandEncoder encoder_;
};

}  // namespace weft::webgpu
