#include <algorithm>
#include <bit>
#include <cmath>

#include "graph/regions.hpp"
#include "graph/targets.hpp"
#include "rhi/rules.hpp"
#include "runtime/device_state.hpp"
#include "runtime/encoder.hpp"
#include "runtime/poison.hpp"

namespace weft::detail {
namespace {

constexpr std::uint32_t poison_word = 0xDEADBEEF;
/// Vulkan's limit, which holds even for a single row.
constexpr std::uint32_t most_row_bytes = 0x7FFF'FFFF;

/// Magenta, as bright as a half-precision float can be; halfway in depth.
StoredClear poison_for(Format format) {
  constexpr float bright = 65504;
  if (info(format).depth) {
    return store(clear_depth(0.5F, 0xAD));
  }
  return store(info(format).scalar == Scalar::floating ? clear(bright, 0, bright, 1) : clear_integer(111, 77, 111, 77));
}

/// The size that a valid buffer was asked to have. Data has no padding to leave out.
std::uint64_t unpadded_bytes(const BufferRef& reference, const FrameObjects& objects) {
  switch (reference.kind) {
    case BufferRef::Kind::declared: return objects.decl(Version{reference.bits}.resource()).bytes;
    case BufferRef::Kind::fixed: return static_cast<const BufferState*>(reference.object)->decl.bytes;
    default: return whole_size;
  }
}

/// The nearest integers that a format's channels hold. Of others, an API may keep the low bits, or anything at all.
[[gnu::noinline]] rhi::ClearValue saturated(rhi::ClearValue value, bool floats, const FormatInfo& texel) {
  const bool is_signed = texel.scalar == Scalar::signed_integer;
  const auto count = static_cast<double>(std::uint64_t{1} << (8 * texel.block_bytes / texel.channels));
  const double least = is_signed ? -count / 2 : 0;
  for (std::uint32_t& word : value) {
    const double integer = is_signed ? static_cast<std::int32_t>(word) : static_cast<double>(word);
    const double number = std::clamp(floats ? std::bit_cast<float>(word) : integer, least, least + count - 1);
    word = std::isnan(number) ? 0 : static_cast<std::uint32_t>(static_cast<std::int64_t>(number));
  }
  return value;
}

}  // namespace

rhi::ClearValue clear_value(const StoredClear& stored, Format format) {
  const FormatInfo& texel = info(format);
  const bool given_floats = stored.scalar == index_of(Scalar::floating);
  if (texel.scalar != Scalar::floating) [[unlikely]] {
    return saturated(stored.bits, given_floats, texel);
  }
  rhi::ClearValue value = stored.bits;
  if (!given_floats) [[unlikely]] {
    for (std::uint32_t& word : value) {
      word = std::bit_cast<std::uint32_t>(static_cast<float>(word));
    }
  }
  return value;
}

Encoder::Span Encoder::any_buffer(const BufferRef& reference, Access access, std::uint64_t least,
                                  std::uint32_t alignment, Where where) {
  const rhi::Buffer* native = nullptr;
  const std::uint64_t data_end = reference.bits ^ recording_->declaration->stamp();
  const auto* fixed = static_cast<const BufferState*>(reference.object);
  if (reference.kind == BufferRef::Kind::fixed) {
    if (!usable(fixed)) [[unlikely]] {
      fail(why_unusable(fixed), where);
    } else if (&fixed->object->owner() != rhi_) [[unlikely]] {
      fail(on_another_device(*fixed), where);
    } else {
      native = static_cast<const rhi::Buffer*>(fixed->object.get());
    }
  } else if (reference.kind == BufferRef::Kind::declared) {
    native = static_cast<const rhi::Buffer*>(declared(reference.bits, ResourceKind::buffer, access, {}, where));
  } else if (reference && reference.object != nullptr && !Version{data_end}.foreign()) {
    native = static_cast<const rhi::Buffer*>(reference.object);
  } else {
    fail(ErrorCode::invalid_handle, where, "a buffer is empty, or is data of another frame");
  }
  if (native == nullptr) [[unlikely]] {
    return {};
  }
  const std::uint64_t size = reference.kind == BufferRef::Kind::data ? data_end : native->desc().bytes;
  const bool inside = has_bytes(size, reference.offset, least);
  if (inside && (reference.offset & (alignment - 1)) == 0) [[likely]] {
    return {{native, reference.offset}, size - reference.offset};
  }
  Error error = inside
                    ? make_error(ErrorCode::invalid_command, "is used at offset {}, which is not a multiple of {}",
                                 reference.offset, alignment)
                    : make_error(ErrorCode::range_out_of_bounds, "has {} bytes from its offset on, but {} are needed",
                                 size - std::min(size, reference.offset), least);
  if (reference.kind == BufferRef::Kind::declared) {
    fail_resource(reference.bits, std::move(error), where);
  } else {
    error.resource = reference.kind == BufferRef::Kind::fixed ? fixed->name : "data";
    error.message = fmt::format("'{}' {}", error.resource, error.message);
    fail(std::move(error), where);
  }
  return {};
}

std::optional<rhi::ImageRegion> Encoder::region(Image image, Access access, const Region& part, Where where) {
  const auto* native = static_cast<rhi::Image*>(declared(image.bits, ResourceKind::image, Access::none, {}, where));
  if (native == nullptr) {
    return std::nullopt;
  }
  Result<Region> resolved = resolve(part, native->desc().shape);
  if (!resolved) {
    fail_resource(image.bits, std::move(resolved.error()), where);
    return std::nullopt;
  }
  declared(image.bits, ResourceKind::image, access, resolved->range, where);
  return failed() ? std::nullopt : std::optional(rhi::ImageRegion{native, *resolved});
}

Encoder::Span Encoder::rows_in(const BufferRef& reference, Access access, Image image, const rhi::ImageRegion& texels,
                               std::uint32_t& row_bytes, Where where) {
  const ImageShape& shape = texels.image->desc().shape;
  Rows rows(texels.region, shape.format, info_->limits.row_alignment);
  const std::uint32_t unit = std::max(info_->limits.row_alignment, rhi::copied_bytes(info(shape.format)));
  if (shape.samples != 1) {
    fail_resource(image.bits,
                  make_error(ErrorCode::invalid_command,
                             "is multisampled, so it cannot be copied to or from a buffer: resolve it"),
                  where);
    return {};
  }
  if (row_bytes != 0 && (row_bytes < rows.bytes || row_bytes > most_row_bytes || row_bytes % unit != 0)) {
    fail(ErrorCode::invalid_command, where, "rows are {} bytes apart, which must be a multiple of {} from {} to {}",
         row_bytes, unit, rows.bytes, most_row_bytes);
    return {};
  }
  rows.stride = row_bytes = row_bytes != 0 ? row_bytes : rows.stride;
  return buffer(reference, access, rows.buffer_bytes(), info_->limits.copy_alignment, where);
}

bool Encoder::whole_words(const rhi::Buffer& native, std::uint64_t handle, Where where) {
  if (const std::uint64_t bytes = native.desc().bytes; bytes % 4 != 0) {
    fail_resource(handle,
                  make_error(ErrorCode::invalid_command,
                             "was wrapped with {} bytes, but copies and clears work in whole words of 4", bytes),
                  where);
  }
  return !failed();
}

void Encoder::announce_source(const BufferRef& source) {
  if (source.kind == BufferRef::Kind::declared && pass_writes(Version{source.bits}.resource())) {
    list_->next_source_is_written();
  }
}

void Encoder::copy_buffer(const BufferRef& source, Buffer target, BufferCopy part, Where where) {
  BufferRef shifted = source;
  shifted.offset += std::min(part.from, limits::resource_bytes + 4);

  const Span from = buffer(shifted, Access::copy_src, part.bytes == whole_size ? 0 : part.bytes, 4, where);
  std::uint64_t bytes = part.bytes;
  if (bytes == whole_size) {
    // The rest of the source ends before its padding.
    const std::uint64_t size = from ? unpadded_bytes(source, recording_->objects()) : 0;
    bytes = std::min(from.bytes, size - std::min(size, from.spot.offset));
  }
  const Span to = buffer({target, part.to}, Access::copy_dst, bytes, 4, where);
  if (failed() || bytes == 0) {
    return;
  }
  if (bytes % 4 != 0 &&
      (!whole_words(*from.spot.buffer, source.bits, where) || !whole_words(*to.spot.buffer, target.bits, where))) {
    return;
  }
  // Buffers are padded to whole words, so a copy may be rounded up where that writes only padding.
  if (bytes % 4 != 0 && part.to + bytes != recording_->objects().decl(Version{target.bits}.resource()).bytes) {
    fail_resource(target.bits,
                  make_error(ErrorCode::invalid_command,
                             "is written {} bytes, which must be a multiple of 4 or reach its end", bytes),
                  where);
  } else if (from.spot.buffer == to.spot.buffer && from.spot.offset < part.to + bytes &&
             part.to < from.spot.offset + bytes) {
    fail_resource(target.bits, make_error(ErrorCode::invalid_command, "is copied onto the same bytes"), where);
  } else {
    announce_source(source);
    list_->copy_buffer(from.spot, to.spot, align_up<std::uint64_t>(bytes, 4));
  }
}

void Encoder::copy_image(Image source, Image target, const Region& from, const Region& to, Where where) {
  const std::optional<rhi::ImageRegion> read = region(source, Access::copy_src, from, where);
  if (!read) {
    return;
  }
  const std::optional<rhi::ImageRegion> written =
      region(target, Access::copy_dst, matching_region(read->region, to), where);
  if (!written) {
    return;
  }
  const ImageShape& a = read->image->desc().shape;
  const ImageShape& b = written->image->desc().shape;
  if (a.format != b.format || a.samples != b.samples ||
      (a.kind == ImageKind::volume) != (b.kind == ImageKind::volume)) {
    fail_resource(target.bits,
                  make_error(ErrorCode::invalid_command,
                             "differs from '{}' in format, samples or kind, so it cannot be a copy; try a blit",
                             recording_->declaration->name_of(source.bits)),
                  where);
    return;
  }
  list_->copy_image(*read, *written);
}

void Encoder::copy_to_image(const BufferRef& source, Image target, const Region& to, std::uint32_t row_bytes,
                            Where where) {
  if (const std::optional<rhi::ImageRegion> written = region(target, Access::copy_dst, to, where)) {
    if (const Span rows = rows_in(source, Access::copy_src, target, *written, row_bytes, where)) {
      announce_source(source);
      list_->copy_to_image(rows.spot, row_bytes, *written);
    }
  }
}

void Encoder::copy_to_buffer(Image source, const BufferRef& target, const Region& from, std::uint32_t row_bytes,
                             Where where) {
  if (const std::optional<rhi::ImageRegion> read = region(source, Access::copy_src, from, where)) {
    if (const Span rows = rows_in(target, Access::copy_dst, source, *read, row_bytes, where)) {
      list_->copy_to_buffer(*read, rows.spot, row_bytes);
    }
  }
}

void Encoder::clear_buffer(Buffer target, std::uint32_t value, Where where) {
  const Span whole = buffer(target, Access::copy_dst, 0, 1, where);
  if (!failed() && whole_words(*whole.spot.buffer, target.bits, where)) {
    list_->clear_buffer(*whole.spot.buffer, value);
  }
}

void Encoder::clear_image(Image target, const StoredClear& value, bool depth, Range range, Where where) {
  const auto* image =
      static_cast<rhi::Image*>(declared(target.bits, ResourceKind::image, Access::copy_dst, range, where));
  if (failed()) {
    return;
  }
  const ImageShape& shape = image->desc().shape;
  const auto refuse = [&](std::string_view why) {
    fail_resource(target.bits, make_error(ErrorCode::invalid_command, "cannot be cleared {}", why), where);
  };
  const auto level = std::bit_cast<float>(value.bits[0]);
  range = resolve(range, shape);
  if (info(shape.format).depth != depth) {
    refuse(depth ? "to a depth, since it holds colours" : "to a colour, since it holds depth");
  } else if (depth && !is_depth(level)) {
    refuse("to a depth outside 0 to 1");
  } else if (info(shape.format).block_size > 1) {
    refuse("since it is compressed");
  } else if (range.mip_count == 0 || range.layer_count == 0) {
    refuse("beyond its last mip or layer");
  } else if (any(recording_->frame.passes[op_->pass].flags, PassFlags::async)) {
    refuse("in an async pass, since only the graphics queue clears images");
  } else {
    list_->clear_image(*image, range, clear_value(value, shape.format));
  }
}

void Encoder::run_transfer(const TransferArguments& transfer) {
  using Kind = TransferArguments::Kind;
  const std::uint64_t stamp = recording_->declaration->stamp();
  const BufferRef source = restore(transfer.source, stamp);
  const std::uint64_t target = transfer.target.bits ^ stamp;
  state_.pipeline = nullptr;
  switch (transfer.kind) {
    case Kind::copy_buffer: copy_buffer(source, {target}, transfer.part, {}); break;
    case Kind::copy_image: copy_image({source.bits}, {target}, transfer.from.region(), transfer.to.region(), {}); break;
    case Kind::copy_all_mips: copy_all_mips({source.bits}, {target}); break;
    case Kind::copy_to_image: copy_to_image(source, {target}, transfer.to.region(), 0, {}); break;
    case Kind::copy_to_buffer: copy_to_buffer({source.bits}, Buffer{target}, transfer.from.region(), 0, {}); break;
    case Kind::clear_buffer: clear_buffer({target}, transfer.value.bits[0], {}); break;
    case Kind::clear_color:
    case Kind::clear_depth:
      clear_image({target}, transfer.value, transfer.kind == Kind::clear_depth, transfer.to.range, {});
      break;
  }
}

void Encoder::copy_all_mips(Image source, Image target) {
  const FrameObjects objects = recording_->objects();
  const ImageShape& a = objects.decl(Version{source.bits}.resource()).shape;
  const ImageShape& b = objects.decl(Version{target.bits}.resource()).shape;
  if (a.size != b.size || a.mips != b.mips || a.layers != b.layers) {
    fail_resource(
        target.bits,
        make_error(ErrorCode::invalid_command, "differs from '{}' in size, mips or layers; copy a region, or blit",
                   recording_->declaration->name_of(source.bits)),
        {});
  }
  for (std::uint32_t level = 0; level < a.mips && !failed(); ++level) {
    copy_image(source, target, {mip(level)}, {mip(level)}, {});
  }
}

void Encoder::poison(Slice resources) {
  const Recording& recording = *recording_;
  const std::span<rhi::Resource* const> objects = recording.instance->resources;
  const verifier::Fill fill = poison_fill(recording.frame, *recording.script, resources);
  list_->barriers(recording.frame, fill.before, objects);
  for (const std::uint32_t r : fill.cleared) {
    const ImageShape& shape = recording.frame.resources[r].shape;
    if (recording.frame.resources[r].kind == ResourceKind::buffer) {
      list_->clear_buffer(static_cast<rhi::Buffer&>(*objects[r]), poison_word);
    } else {
      list_->clear_image(static_cast<rhi::Image&>(*objects[r]), resolve(Range{}, shape),
                         clear_value(poison_for(shape.format), shape.format));
    }
  }
  list_->barriers(recording.frame, fill.after, objects);
  state_.pipeline = nullptr;
}

}  // namespace weft::detail
