// A command list's copies.
//
// Texels in a buffer must start on a multiple of 512 bytes. Those that do not are named as a box within a footprint
// that starts earlier. Depth, like samples, can only be copied a whole subresource at a time.

#include "d3d12/command_list.hpp"
#include "d3d12/convert.hpp"
#include "graph/regions.hpp"
#include "rhi/rules.hpp"
#include "rhi/texels.hpp"

namespace weft::d3d12 {
namespace {

using check::Op;

constexpr States source_state = D3D12_RESOURCE_STATE_COPY_SOURCE;
constexpr States target_state = D3D12_RESOURCE_STATE_COPY_DEST;

D3D12_TEXTURE_COPY_LOCATION location(const rhi::ImageRegion& texels, std::uint32_t layer, std::uint32_t plane = 0) {
  const Range range = texels.region.range;
  D3D12_TEXTURE_COPY_LOCATION place{native(*texels.image).handle(), D3D12_TEXTURE_COPY_TYPE_SUBRESOURCE_INDEX};
  place.SubresourceIndex = subresource(texels.image->desc().shape, range.first_mip, range.first_layer + layer, plane);
  return place;
}

D3D12_TEXTURE_COPY_LOCATION location(const rhi::Buffer& buffer, const D3D12_PLACED_SUBRESOURCE_FOOTPRINT& footprint) {
  D3D12_TEXTURE_COPY_LOCATION place{native(buffer).handle(), D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT};
  place.PlacedFootprint = footprint;
  return place;
}

D3D12_BOX box_of(Offset corner, Extent size) {
  return {corner.x, corner.y, corner.z, corner.x + size.width, corner.y + size.height, corner.z + size.depth};
}

Extent box_size(const rhi::ImageRegion& texels) {
  return Quirks::boxes_end_with_mips ? texels.region.size : rhi::in_whole_blocks(texels);
}

bool covers_mip(const rhi::ImageRegion& texels) {
  return detail::covers_mip(texels.region, texels.image->desc().shape);
}

/// It follows the image's name.
Error only_whole(const ImageShape& shape) {
  return make_error(ErrorCode::unsupported, "is a {} image, of which Direct3D 12 copies only a whole mip at a time",
                    shape.samples > 1 ? "multisampled" : "depth");
}

/// A copy between one layer of an image and rows in a buffer.
struct RowCopy {
  ID3D12GraphicsCommandList& list;
  D3D12_TEXTURE_COPY_LOCATION image;
  const rhi::Buffer& buffer;
  Format format;
  std::uint32_t row_bytes;
  bool to_image;

  /// Shifted rows may run over into the footprint's next row. This copies what does, or what does not, and gives
  /// whether any does. It takes more than one slice only from an aligned `offset`.
  [[nodiscard]] bool run(std::uint64_t offset, Offset corner, Extent size, bool overrun) const {
    const FormatInfo& texel = info(format);
    const auto skipped = static_cast<std::uint32_t>(offset % D3D12_TEXTURE_DATA_PLACEMENT_ALIGNMENT);
    const auto texels_in = [&](std::uint32_t bytes) { return bytes / texel.block_bytes * texel.block_size; };
    const Offset start{texels_in(skipped % row_bytes), skipped / row_bytes * texel.block_size, 0};
    const std::uint32_t fitting = std::min(size.width, texels_in(row_bytes) - start.x);
    if (!overrun) {
      run_part(offset - skipped, start, corner, {fitting, size.height, size.depth});
    } else if (fitting < size.width) {
      run_part(offset - skipped, {0, start.y + texel.block_size, 0}, {corner.x + fitting, corner.y, corner.z},
               {size.width - fitting, size.height, size.depth});
    }
    return fitting < size.width;
  }

  void run_part(std::uint64_t offset, Offset start, Offset corner, Extent size) const {
    const std::uint32_t block = info(format).block_size;
    const D3D12_SUBRESOURCE_FOOTPRINT footprint{resource_format(format), align_up(start.x + size.width, block),
                                                align_up(start.y + size.height, block), size.depth, row_bytes};
    const D3D12_TEXTURE_COPY_LOCATION rows = location(buffer, {offset, footprint});
    const D3D12_BOX box = box_of(to_image ? start : corner, size);
    const Offset to = to_image ? corner : start;
    list.CopyTextureRegion(to_image ? &image : &rows, to.x, to.y, to.z, to_image ? &rows : &image, &box);
  }
};

}  // namespace

void CommandList::copy_bytes(rhi::BufferSpot from, rhi::BufferSpot to, std::uint64_t bytes) {
  list_->CopyBufferRegion(native(*to.buffer).handle(), to.offset, native(*from.buffer).handle(), from.offset, bytes);
  note(Op::read, native(*from.buffer), source_state);
  note(Op::write, native(*to.buffer), target_state);
}

void CommandList::copy_buffer(rhi::BufferSpot from, rhi::BufferSpot to, std::uint64_t bytes) {
  if (std::exchange(source_is_written_, false)) [[unlikely]] {
    keep_error(copy_written(from, to, bytes));
  } else {
    copy_bytes(from, to, bytes);
  }
}

/// No state allows both reading and writing by copies, so a copy within one buffer takes a detour.
Status CommandList::copy_written(rhi::BufferSpot from, rhi::BufferSpot to, std::uint64_t bytes) {
  const bool detour = from.buffer == to.buffer;
  rhi::BufferSpot first = to;
  if (detour) {
    WEFT_TRY_SET(first.buffer, scratch(bytes, target_state));
    first.offset = 0;
  }
  transition(native(*from.buffer), target_state, source_state);
  copy_bytes(from, first, bytes);
  transition(native(*from.buffer), source_state, target_state);
  if (detour) {
    move_scratch(source_state);
    copy_bytes(first, to, bytes);
  }
  return {};
}

void CommandList::copy_image(const rhi::ImageRegion& from, const rhi::ImageRegion& to) {
  const ImageShape& shape = from.image->desc().shape;
  const bool whole = covers_mip(from) && covers_mip(to);
  if (!whole && (shape.samples > 1 || info(shape.format).depth)) {
    return refuse(only_whole(shape), covers_mip(to) ? from.image : to.image);
  }
  const D3D12_BOX box = box_of(from.region.offset, box_size(from));
  const Offset corner = to.region.offset;
  const std::uint32_t planes = Quirks::copies_planes_together ? 1 : plane_count(shape);
  for (std::uint32_t plane = 0; plane < planes; ++plane) {
    for (std::uint32_t i = 0; i < from.region.range.layer_count; ++i) {
      const D3D12_TEXTURE_COPY_LOCATION source = location(from, i, plane);
      const D3D12_TEXTURE_COPY_LOCATION target = location(to, i, plane);
      list_->CopyTextureRegion(&target, corner.x, corner.y, corner.z, &source, whole ? nullptr : &box);
    }
  }
  note(Op::read, native(*from.image), source_state, from.region.range);
  note(whole ? Op::fill : Op::write, native(*to.image), target_state, to.region.range);
}

void CommandList::copy_to_image(rhi::BufferSpot from, std::uint32_t row_bytes, const rhi::ImageRegion& to) {
  const bool written = std::exchange(source_is_written_, false);
  if (const ImageShape& shape = to.image->desc().shape; info(shape.format).depth && !covers_mip(to)) {
    return refuse(only_whole(shape), to.image);
  }
  if (written) [[unlikely]] {
    transition(native(*from.buffer), target_state, source_state);
  }
  copy_rows(from, row_bytes, to, true);
  if (written) [[unlikely]] {
    transition(native(*from.buffer), source_state, target_state);
  }
}

void CommandList::copy_to_buffer(const rhi::ImageRegion& from, rhi::BufferSpot to, std::uint32_t row_bytes) {
  copy_rows(to, row_bytes, from, false);
}

void CommandList::copy_rows(rhi::BufferSpot rows, std::uint32_t row_bytes, const rhi::ImageRegion& texels,
                            bool to_image) {
  const Format format = texels.image->desc().shape.format;
  note(to_image ? Op::read : Op::write, native(*rows.buffer), to_image ? source_state : target_state);
  note(to_image ? Op::write : Op::read, native(*texels.image), to_image ? target_state : source_state,
       texels.region.range);
  if (info(format).depth) {
    return keep_error(copy_depth(rows, row_bytes, texels, to_image));
  }
  const Extent size = box_size(texels);
  const Offset corner = texels.region.offset;
  const std::uint64_t slice_bytes = std::uint64_t{row_bytes} * divide_up(size.height, info(format).block_size);
  const auto sweep = [&](bool overrun) {
    bool runs_over = false;
    for (std::uint32_t i = 0; i < texels.region.range.layer_count; ++i) {
      const RowCopy copy{*list_, location(texels, i), *rows.buffer, format, row_bytes, to_image};
      const std::uint64_t offset = rows.offset + i * slice_bytes;
      const std::uint32_t slices = offset % D3D12_TEXTURE_DATA_PLACEMENT_ALIGNMENT == 0 ? size.depth : 1;
      for (std::uint32_t z = 0; z < size.depth; z += slices) {
        runs_over |= copy.run(offset + z * slice_bytes, {corner.x, corner.y, corner.z + z},
                              {size.width, size.height, slices}, overrun);
      }
    }
    return runs_over;
  };
  if (sweep(false)) {
    to_image ? transition(native(*texels.image), texels.region.range, target_state, target_state)
             : transition(native(*rows.buffer), target_state, target_state);
    sweep(true);
  }
}

/// What is not a whole mip at an aligned offset goes through the scratch buffer. Only a whole mip is written.
Status CommandList::copy_depth(rhi::BufferSpot rows, std::uint32_t row_bytes, const rhi::ImageRegion& texels,
                               bool to_image) {
  const ImageShape& shape = texels.image->desc().shape;
  const Region& part = texels.region;
  const bool whole = covers_mip(texels);
  const Extent size = mip_extent(shape.size, part.range.first_mip);
  const std::uint64_t texel_bytes = rhi::copied_bytes(info(shape.format));
  const auto pitch =
      whole ? row_bytes : align_up(size.width * static_cast<UINT>(texel_bytes), D3D12_TEXTURE_DATA_PITCH_ALIGNMENT);
  const std::uint64_t mip_bytes = std::uint64_t{pitch} * (size.height - 1) + size.width * texel_bytes;
  const DXGI_FORMAT plane_format = texel_bytes == 2 ? DXGI_FORMAT_R16_TYPELESS : DXGI_FORMAT_R32_TYPELESS;
  for (std::uint32_t i = 0; i < part.range.layer_count; ++i) {
    const rhi::BufferSpot given{rows.buffer, rows.offset + std::uint64_t{i} * row_bytes * part.size.height};
    const bool direct = whole && given.offset % D3D12_TEXTURE_DATA_PLACEMENT_ALIGNMENT == 0;
    rhi::BufferSpot near_image = given;
    if (!direct) {
      WEFT_TRY_SET(near_image.buffer, scratch(mip_bytes, target_state));
      near_image.offset = 0;
    }
    if (!direct && to_image) {
      copy_bytes(given, near_image, mip_bytes);
      move_scratch(source_state);
    }
    const D3D12_TEXTURE_COPY_LOCATION image = location(texels, i);
    const D3D12_TEXTURE_COPY_LOCATION buffer =
        location(*near_image.buffer, {near_image.offset, {plane_format, size.width, size.height, 1, pitch}});
    list_->CopyTextureRegion(to_image ? &image : &buffer, 0, 0, 0, to_image ? &buffer : &image, nullptr);
    if (!direct && !to_image) {
      move_scratch(source_state);
      for (std::uint64_t y = 0; y < part.size.height; ++y) {
        copy_bytes({near_image.buffer, (part.offset.y + y) * pitch + part.offset.x * texel_bytes},
                   {given.buffer, given.offset + y * row_bytes}, part.size.width * texel_bytes);
      }
    }
  }
  return {};
}

}  // namespace weft::d3d12
