#include "webgpu/transfers.hpp"

#include <algorithm>
#include <cstring>

#include "graph/regions.hpp"
#include "rhi/rules.hpp"
#include "rhi/texels.hpp"
#include "webgpu/convert.hpp"
#include "webgpu/lowering.hpp"

namespace weft::webgpu {
namespace {

constexpr std::uint32_t row_alignment = 256;
constexpr std::uint64_t most_pattern_bytes = 256 << 10;

const FormatInfo& texel_of(const rhi::ImageRegion& texels) { return info(texels.image->desc().shape.format); }

WGPUTexelCopyTextureInfo corner_of(const rhi::ImageRegion& texels, bool depth_alone) {
  const Region& region = texels.region;
  return {native(*texels.image).handle(),
          region.range.first_mip,
          {region.offset.x, region.offset.y, region.offset.z + region.range.first_layer},
          depth_alone && texel_of(texels).depth ? WGPUTextureAspect_DepthOnly : WGPUTextureAspect_All};
}

WGPUExtent3D size_of(const rhi::ImageRegion& texels) {
  return to_webgpu(rhi::in_whole_blocks(texels), texels.region.range.layer_count);
}

WGPUTexelCopyBufferInfo rows_of(WGPUBuffer buffer, std::uint64_t offset, std::uint32_t row_bytes,
                                const rhi::ImageRegion& texels) {
  return {{offset, row_bytes, divide_up(texels.region.size.height, texel_of(texels).block_size)}, buffer};
}

}  // namespace

Status check_copied(const rhi::ImageRegion& texels) {
  const ImageShape& shape = texels.image->desc().shape;
  if ((texel_of(texels).depth || shape.samples > 1) && !detail::covers_mip(texels.region, shape)) {
    return fail(ErrorCode::unsupported, "{}, which WebGPU copies only a whole mip at a time; draw the part instead",
                texel_of(texels).depth ? "holds depth" : "has several samples");
  }
  return {};
}

Status check_uploaded(const rhi::ImageRegion& to) {
  if (texel_of(to).depth && to.image->desc().shape.format != Format::d16_unorm) {
    return fail(ErrorCode::unsupported, "is {}, which WebGPU cannot copy from a buffer; of depth, only d16_unorm",
                texel_of(to).name);
  }
  return check_copied(to);
}

Status check_read_back(const rhi::ImageRegion& from) {
  if (from.image->desc().shape.format == Format::d24_unorm_s8_uint) {
    return fail(ErrorCode::unsupported, "is {}, which WebGPU cannot copy to a buffer", texel_of(from).name);
  }
  return {};
}

Result<Owned<WGPUBuffer>> Transfers::scratch_buffer(std::uint64_t bytes) const {
  const WGPUBufferDescriptor descriptor{.usage = WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst, .size = bytes};
  return device_.create([&] { return wgpuDeviceCreateBuffer(device_.handle(), &descriptor); });
}

Result<Owned<WGPUBuffer>> Transfers::repeated(std::span<const std::byte> pattern, std::uint64_t bytes) const {
  const WGPUBufferDescriptor descriptor{.usage = WGPUBufferUsage_CopySrc, .size = bytes, .mappedAtCreation = 1};
  WEFT_TRY_SET(Owned<WGPUBuffer> buffer,
               device_.create([&] { return wgpuDeviceCreateBuffer(device_.handle(), &descriptor); }));
  auto* memory = static_cast<std::byte*>(wgpuBufferGetMappedRange(buffer.get(), 0, bytes));
  for (std::uint64_t at = 0; at < bytes; at += pattern.size()) {
    std::memcpy(memory + at, pattern.data(), pattern.size());
  }
  WEFT_TRY(device_.checked([&] { wgpuBufferUnmap(buffer.get()); }));
  return buffer;
}

Result<Owned<WGPUTexture>> Transfers::scratch_texture(Format format, Extent size, Usage usage) const {
  const WGPUTextureDescriptor descriptor{.usage = texture_usage(usage),
                                         .dimension = WGPUTextureDimension_2D,
                                         .size = {size.width, size.height, 1},
                                         .format = to_webgpu(format),
                                         .mipLevelCount = 1,
                                         .sampleCount = 1};
  return device_.create([&] { return wgpuDeviceCreateTexture(device_.handle(), &descriptor); });
}

Status Transfers::copy(rhi::BufferSpot from, rhi::BufferSpot to, std::uint64_t bytes) const {
  WGPUBuffer source = native(*from.buffer).handle();
  WGPUBuffer target = native(*to.buffer).handle();
  if (source != target) {
    wgpuCommandEncoderCopyBufferToBuffer(encoder_, source, from.offset, target, to.offset, bytes);
    return {};
  }
  // WebGPU copies only from one buffer to another.
  WEFT_TRY_SET(const auto detour, scratch_buffer(bytes));
  wgpuCommandEncoderCopyBufferToBuffer(encoder_, source, from.offset, detour.get(), 0, bytes);
  wgpuCommandEncoderCopyBufferToBuffer(encoder_, detour.get(), 0, target, to.offset, bytes);
  return {};
}

void Transfers::copy(const rhi::ImageRegion& from, const rhi::ImageRegion& to) const {
  WGPUTexelCopyTextureInfo source = corner_of(from, false);
  WGPUTexelCopyTextureInfo target = corner_of(to, false);
  const WGPUExtent3D size = to_webgpu(rhi::in_whole_blocks(from), 1);
  // wgpu has room for two barriers before a copy, and aborts if layers in different states need more.
  for (std::uint32_t i = 0; i < from.region.range.layer_count; ++i, ++source.origin.z, ++target.origin.z) {
    wgpuCommandEncoderCopyTextureToTexture(encoder_, &source, &target, &size);
  }
}

void Transfers::copy(rhi::BufferSpot from, std::uint32_t row_bytes, const rhi::ImageRegion& to) const {
  const WGPUTexelCopyBufferInfo source = rows_of(native(*from.buffer).handle(), from.offset, row_bytes, to);
  const WGPUTexelCopyTextureInfo target = corner_of(to, true);
  const WGPUExtent3D size = size_of(to);
  wgpuCommandEncoderCopyBufferToTexture(encoder_, &source, &target, &size);
}

Status Transfers::copy(const rhi::ImageRegion& from, rhi::BufferSpot to, std::uint32_t row_bytes) const {
  if (texel_of(from).depth && !detail::covers_mip(from.region, from.image->desc().shape)) {
    return read_part_of_depth(from, to, row_bytes);
  }
  const WGPUTexelCopyTextureInfo source = corner_of(from, true);
  const WGPUTexelCopyBufferInfo target = rows_of(native(*to.buffer).handle(), to.offset, row_bytes, from);
  const WGPUExtent3D size = size_of(from);
  wgpuCommandEncoderCopyTextureToBuffer(encoder_, &source, &target, &size);
  return {};
}

// WebGPU copies depth only a whole mip at a time. A colour texture of the same texels has no such rule.
Status Transfers::read_part_of_depth(const rhi::ImageRegion& from, rhi::BufferSpot to, std::uint32_t row_bytes) const {
  const Region& part = from.region;
  const Extent whole = mip_extent(from.image->desc().shape.size, part.range.first_mip);
  const std::uint32_t texel_bytes = rhi::copied_bytes(texel_of(from));
  const std::uint32_t pitch = align_up(whole.width * texel_bytes, row_alignment);
  WEFT_TRY_SET(const auto buffer, scratch_buffer(std::uint64_t{pitch} * whole.height));
  WEFT_TRY_SET(const auto texture, scratch_texture(texel_bytes == 2 ? Format::r16_uint : Format::r32_uint, whole,
                                                   Usage::copy_src | Usage::copy_dst));
  const WGPUTexelCopyBufferInfo rows{{0, pitch, whole.height}, buffer.get()};
  const WGPUTexelCopyTextureInfo all{texture.get(), 0, {}, WGPUTextureAspect_All};
  const WGPUTexelCopyTextureInfo wanted{texture.get(), 0, {part.offset.x, part.offset.y, 0}, WGPUTextureAspect_All};
  const WGPUExtent3D whole_extent = to_webgpu(whole, 1);
  const WGPUExtent3D part_extent = to_webgpu(part.size, 1);
  for (std::uint64_t i = 0; i < part.range.layer_count; ++i) {
    const WGPUTexelCopyTextureInfo source =
        corner_of({from.image, {part.range.layers(part.range.first_layer + static_cast<std::uint32_t>(i))}}, true);
    const WGPUTexelCopyBufferInfo target =
        rows_of(native(*to.buffer).handle(), to.offset + i * row_bytes * part.size.height, row_bytes, from);
    wgpuCommandEncoderCopyTextureToBuffer(encoder_, &source, &rows, &whole_extent);
    wgpuCommandEncoderCopyBufferToTexture(encoder_, &rows, &all, &whole_extent);
    wgpuCommandEncoderCopyTextureToBuffer(encoder_, &wanted, &target, &part_extent);
  }
  return {};
}

Status Transfers::clear(const Buffer& buffer, std::uint32_t value) const {
  const std::uint64_t bytes = buffer.size();
  if (value == 0) {
    wgpuCommandEncoderClearBuffer(encoder_, buffer.handle(), 0, bytes);
    return {};
  }
  const std::uint64_t step = std::min(bytes, most_pattern_bytes);
  WEFT_TRY_SET(const auto pattern, repeated(bytes_of(value), step));
  for (std::uint64_t at = 0; at < bytes; at += step) {
    wgpuCommandEncoderCopyBufferToBuffer(encoder_, pattern.get(), 0, buffer.handle(), at, std::min(step, bytes - at));
  }
  return {};
}

Status Transfers::clear(const Image& image, Range range, const rhi::ClearValue& value) const {
  const ImageShape& shape = image.desc().shape;
  range = resolve(range, shape);
  for (std::uint32_t level = range.first_mip; level < std::uint32_t{range.first_mip} + range.mip_count; ++level) {
    if (shape.kind == ImageKind::volume || !image.is_attachable()) {
      WEFT_TRY(clear_by_copying(image, range.mips(level), value));
      continue;
    }
    for (std::uint32_t i = 0; i < range.layer_count; ++i) {
      const Owned<WGPUTextureView> view(
          image.make_view({.range = mip(level).layers(range.first_layer + i), .usage = Usage::color}));
      clear_view(encoder_, view.get(), shape.format, value);
    }
  }
  return {};
}

// One slice is filled, by rendering where the format allows it, and copied to all.
Status Transfers::clear_by_copying(const Image& image, Range level, const rhi::ClearValue& value) const {
  const Format format = image.desc().shape.format;
  const FormatInfo& texel = info(format);
  const Extent size = mip_extent(image.desc().shape.size, level.first_mip);
  const Usage target = device_.support(format).usage & (Usage::color | Usage::depth);
  WEFT_TRY_SET(const auto slice, scratch_texture(format, size, target | Usage::copy_src | Usage::copy_dst));
  const WGPUTexelCopyTextureInfo filled{slice.get(), 0, {}, WGPUTextureAspect_All};
  const WGPUExtent3D extent{size.width, size.height, 1};
  if (target != Usage::none) {
    const Owned<WGPUTextureView> view(wgpuTextureCreateView(slice.get(), nullptr));
    clear_view(encoder_, view.get(), format, value);
  } else if (value != rhi::ClearValue{}) {  // A new texture holds zeros.
    const std::array<std::byte, 16> packed = rhi::pack_texel(format, value);
    const std::uint32_t pitch = align_up(size.width * texel.block_bytes, row_alignment);
    WEFT_TRY_SET(const auto buffer,
                 repeated(bytes_of(packed).first(texel.block_bytes), std::uint64_t{pitch} * size.height));
    const WGPUTexelCopyBufferInfo rows{{0, pitch, size.height}, buffer.get()};
    wgpuCommandEncoderCopyBufferToTexture(encoder_, &rows, &filled, &extent);
  }
  for (std::uint32_t i = 0; i < size.depth * level.layer_count; ++i) {
    const WGPUTexelCopyTextureInfo to{
        image.handle(), level.first_mip, {0, 0, level.first_layer + i}, WGPUTextureAspect_All};
    wgpuCommandEncoderCopyTextureToTexture(encoder_, &filled, &to, &extent);
  }
  return {};
}

}  // namespace weft::webgpu
