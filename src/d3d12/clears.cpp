// A command list's clears. Direct3D clears only targets and UAVs, and targets only to floats. All else is copied from a
// pattern in upload memory.

#include <algorithm>
#include <bit>
#include <cstring>

#include "d3d12/command_list.hpp"
#include "rhi/rules.hpp"
#include "rhi/texels.hpp"

namespace weft::d3d12 {
namespace {

using check::Op;
using Floats = std::array<float, 4>;

constexpr States copying = D3D12_RESOURCE_STATE_COPY_DEST;
constexpr States unordered = D3D12_RESOURCE_STATE_UNORDERED_ACCESS;

/// Up to this size, a copy is cheaper than the two transitions around a clear. It is also the most that a pattern for a
/// buffer takes, and about that for an image.
constexpr std::uint64_t pattern_bytes = 65'536;

/// The value as a target's clear takes it; or nothing, if it has an integer that no float equals.
std::optional<Floats> as_floats(Format format, const rhi::ClearValue& value) {
  const FormatInfo& texel = info(format);
  if (texel.scalar == Scalar::floating) {
    return std::bit_cast<Floats>(value);
  }
  Floats floats{};
  for (std::uint32_t i = 0; i < texel.channels; ++i) {
    const double number =
        texel.scalar == Scalar::signed_integer ? static_cast<std::int32_t>(value[i]) : double(value[i]);
    floats[i] = static_cast<float>(number);
    if (floats[i] != number) {
      return std::nullopt;
    }
  }
  return floats;
}

/// Integers without the bits above their channels. Direct3D ignores those, but vkd3d saturates as if there were no
/// sign.
rhi::ClearValue low_bits(const FormatInfo& texel, rhi::ClearValue value) {
  for (std::uint32_t& word : value) {
    word &= ~0U >> (32 - 8 * texel.block_bytes / texel.channels);
  }
  return value;
}

/// Views are cached in the image, which is not a change to it.
Result<const NativeView*> view_of(const NativeImage& image, const rhi::ViewDesc& desc) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
  return const_cast<NativeImage&>(image).view(desc).map([](const rhi::View* view) { return &native(*view); });
}

}  // namespace

void CommandList::clear_target(const NativeView& view, const rhi::ClearValue& value) {
  const NativeImage& image = view.image();
  const Format format = image.desc().shape.format;
  const Range range = view.desc().range;
  if (info(format).depth) {
    const D3D12_CLEAR_FLAGS planes =
        info(format).stencil ? D3D12_CLEAR_FLAG_DEPTH | D3D12_CLEAR_FLAG_STENCIL : D3D12_CLEAR_FLAG_DEPTH;
    list_->ClearDepthStencilView(view.target(), planes, std::bit_cast<float>(value[0]), static_cast<UINT8>(value[1]), 0,
                                 nullptr);
    note(Op::fill, image, D3D12_RESOURCE_STATE_DEPTH_WRITE, range);
    return;
  }
  // Even one that misses the value initialises the target.
  const std::optional<Floats> floats = as_floats(format, value);
  list_->ClearRenderTargetView(view.target(), floats.value_or(Floats{}).data(), 0, nullptr);
  note(Op::fill, image, D3D12_RESOURCE_STATE_RENDER_TARGET, range);
  if (!floats) [[unlikely]] {
    transition(image, range, D3D12_RESOURCE_STATE_RENDER_TARGET, copying);
    keep_error(fill_by_copying(image, range, value));
    transition(image, range, copying, D3D12_RESOURCE_STATE_RENDER_TARGET);
  }
}

void CommandList::clear_image(const rhi::Image& image, Range range, const rhi::ClearValue& value) {
  const NativeImage& target = native(image);
  const ImageShape& shape = image.desc().shape;
  range = weft::resolve(range, shape);
  const bool drawn = is_target(target.flags()) && queue_ == Queue::graphics && as_floats(shape.format, value);
  const bool stored = !drawn && any(image.desc().usage, Usage::storage) && queue_ != Queue::transfer;
  const States state = drawn ? resting_state(target.flags()) : unordered;
  if (drawn || stored) {
    transition(target, range, copying, state);
  }
  for (std::uint32_t i = 0; i < range.mip_count; ++i) {
    const Range level = range.mips(range.first_mip + i);
    if (drawn) {
      const Usage usage = info(shape.format).depth ? Usage::depth : Usage::color;
      keep_error(view_of(target, {level, {}, usage}).map([&](const NativeView* view) { clear_target(*view, value); }));
    } else {
      keep_error(stored ? clear_storage(target, level, value) : fill_by_copying(target, level, value));
    }
  }
  if (drawn || stored) {
    transition(target, range, state, copying);
  }
}

void CommandList::clear_buffer(const rhi::Buffer& buffer, std::uint32_t value) {
  const std::uint64_t bytes = buffer.desc().bytes;
  const bool stored = bytes > pattern_bytes && bytes <= most_viewed_bytes && native(buffer).allows_unordered() &&
                      queue_ != Queue::transfer;
  keep_error(stored ? clear_storage(native(buffer), value) : fill_by_copying(native(buffer), value));
}

Result<const DescriptorHeap::Run*> CommandList::next_clear_view() {
  if (!clear_view_copy_) {
    WEFT_TRY_SET(clear_view_copy_, device_->heaps().cleared_views.allocate(1));
  }
  if (clear_views_used_ == clear_views_.size()) {
    WEFT_TRY_SET(DescriptorHeap::Run run, device_->heaps().views.allocate(1));
    clear_views_.push_back(std::move(run));
  }
  bind_heaps();
  return &clear_views_[clear_views_used_++];
}

Status CommandList::clear_storage(const NativeImage& image, Range level, const rhi::ClearValue& value) {
  const ImageShape& shape = image.desc().shape;
  const auto kind = shape.kind == ImageKind::volume ? shader::ViewKind::volume : shader::ViewKind::flat_array;
  WEFT_TRY_SET(const NativeView* view, view_of(image, {level, kind, Usage::storage}));
  WEFT_TRY_SET(const DescriptorHeap::Run* place, next_clear_view());
  if (Quirks::clears_through_both) {
    view->write(place->cpu());
  }
  view->write(clear_view_copy_.cpu());
  if (info(shape.format).scalar == Scalar::floating) {
    list_->ClearUnorderedAccessViewFloat(place->gpu(), clear_view_copy_.cpu(), image.handle(),
                                         std::bit_cast<Floats>(value).data(), 0, nullptr);
  } else {
    list_->ClearUnorderedAccessViewUint(place->gpu(), clear_view_copy_.cpu(), image.handle(),
                                        low_bits(info(shape.format), value).data(), 0, nullptr);
  }
  note(Op::fill, image, unordered, level);
  return {};
}

Status CommandList::clear_storage(const NativeBuffer& buffer, std::uint32_t value) {
  WEFT_TRY_SET(const DescriptorHeap::Run* place, next_clear_view());
  if (Quirks::clears_through_both) {
    write_raw_view(*device_, {&buffer}, buffer.desc().bytes, true, place->cpu());
  }
  write_raw_view(*device_, {&buffer}, buffer.desc().bytes, true, clear_view_copy_.cpu());
  const rhi::ClearValue words{value, value, value, value};
  transition(buffer, copying, unordered);
  list_->ClearUnorderedAccessViewUint(place->gpu(), clear_view_copy_.cpu(), buffer.handle(), words.data(), 0, nullptr);
  note(Op::fill, buffer, unordered);
  transition(buffer, unordered, copying);
  return {};
}

Result<rhi::BufferSpot> CommandList::repeated(std::span<const std::byte> pattern, std::uint64_t bytes) {
  // A page's worth is put together first, since reading upload memory back is slow.
  std::array<std::byte, D3D12_TEXTURE_DATA_PITCH_ALIGNMENT> block{};
  for (std::size_t at = 0; at < block.size(); at += pattern.size()) {
    std::ranges::copy(pattern, &block[at]);
  }
  WEFT_TRY_SET(const detail::Ring::Piece piece, uploads_.allocate(bytes));
  for (std::uint64_t at = 0; at < bytes; at += block.size()) {
    std::memcpy(piece.memory + at, block.data(), block.size());
  }
  return rhi::BufferSpot{piece.buffer, piece.offset};
}

Status CommandList::fill_by_copying(const NativeBuffer& buffer, std::uint32_t value) {
  const std::uint64_t bytes = buffer.desc().bytes;
  const std::uint64_t step = std::min(bytes, pattern_bytes);
  WEFT_TRY_SET(const rhi::BufferSpot pattern, repeated(bytes_of(value), step));
  for (std::uint64_t at = 0; at < bytes; at += step) {
    copy_bytes(pattern, {&buffer, at}, std::min(step, bytes - at));
  }
  return {};
}

Status CommandList::fill_by_copying(const NativeImage& image, Range level, const rhi::ClearValue& value) {
  const ImageShape& shape = image.desc().shape;
  if (shape.samples > 1) {
    return fail(ErrorCode::unsupported, "Direct3D 12 clears a multisampled image only to integers that a float holds");
  }
  const Extent size = mip_extent(shape.size, level.first_mip);
  const std::uint32_t texel_bytes = info(shape.format).block_bytes;
  const std::uint32_t row_bytes = align_up(size.width * texel_bytes, D3D12_TEXTURE_DATA_PITCH_ALIGNMENT);
  const auto rows =
      static_cast<std::uint32_t>(std::clamp<std::uint64_t>(4 * pattern_bytes / row_bytes, 1, size.height));
  const std::array<std::byte, 16> texel = rhi::pack_texel(shape.format, value);
  WEFT_TRY_SET(const rhi::BufferSpot pattern,
               repeated(std::span(texel).first(texel_bytes), std::uint64_t{row_bytes} * rows));
  for_each_in(level, [&](std::uint32_t /*mip*/, std::uint32_t slice) {
    for (std::uint32_t z = 0; z < size.depth; ++z) {
      for (std::uint32_t y = 0; y < size.height; y += rows) {
        const Region band{level.layers(slice), {0, y, z}, {size.width, std::min(rows, size.height - y), 1}};
        copy_rows(pattern, row_bytes, {&image, band}, true);
      }
    }
  });
  return {};
}

}  // namespace weft::d3d12
