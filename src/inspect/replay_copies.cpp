#include "inspect/replay_copies.hpp"

#include <algorithm>
#include <set>

#include "base/failure.hpp"
#include "base/numbers.hpp"

namespace weft::inspect {
namespace {

using Kind = CopyCall::Kind;

/// The most bytes that one copy takes from the pattern. They start in its first half; heads follow its second.
constexpr std::uint64_t pattern_run = 1U << 20U;
constexpr std::uint32_t head_choices = 1024;
/// Offsets of texels in buffers are multiples of this on every executor.
constexpr std::uint64_t texel_alignment = 512;
/// Each subresource of a target takes from this many of the sources' at least, if there are so many.
constexpr std::size_t usual_pieces = 8;

/// Whether any box of its texels can be copied, to or from a buffer too. Others are only copied whole.
bool is_plain(const Part& part) {
  return !part.is_image() ||
         (!part.format().depth && part.format().block_size == 1 && part.resource.shape.samples == 1);
}

/// Each layer of each part on its own.
std::vector<Part> subresources_of(const std::vector<Part>& parts) {
  std::vector<Part> single;
  for (const Part& part : parts) {
    for (std::uint32_t i = 0; i < part.range.layer_count; ++i) {
      single.emplace_back(part).range = part.range.layers(part.range.first_layer + i);
    }
  }
  return single;
}

bool can_copy(const Part& source, const Part& target) {
  if (!source.is_image() || !target.is_image()) {
    return is_plain(source) && is_plain(target);
  }
  const ImageShape& from = source.resource.shape;
  const ImageShape& to = target.resource.shape;
  return from.format == to.format && from.samples == to.samples &&
         (from.kind == ImageKind::volume) == (to.kind == ImageKind::volume) &&
         (is_plain(target) || source.size() == target.size());
}

/// Lays out one pass's targets.
class Patchwork {
 public:
  Patchwork(std::uint32_t seed, std::uint32_t row_alignment) : random_(seed), row_alignment_(row_alignment) {}

  void fill(const Part& target, std::span<const Part* const> sources) {
    if (!target.is_image()) {
      fill_buffer(target, sources);
    } else if (is_plain(target)) {
      fill_image(target, sources);
    } else if (!sources.empty()) {
      const Part& source = *sources.front();
      add({Kind::images, source.use, target.use, {source.range}, {target.range}});
    } else if (target.format().block_size > 1) {
      fill_with_pattern(target, {}, target.size());
    } else {
      add({.kind = target.format().depth ? Kind::clear_depth : Kind::clear_color,
           .target = target.use,
           .to = {target.range},
           .value = next()});
    }
  }

  std::vector<CopyCall> calls;
  std::set<std::uint32_t> used_sources;

 private:
  std::uint32_t next() { return random_ = stir(random_ + 1); }
  std::uint64_t pattern_offset() { return next() % (pattern_run / texel_alignment) * texel_alignment; }
  [[nodiscard]] std::uint64_t pitch(const Part& image, std::uint32_t width) const {
    return align_up(packed_bytes(image.resource.shape.format, {width}), row_alignment_);
  }

  void add(const CopyCall& call) {
    calls.push_back(call);
    used_sources.insert(call.source);
  }

  void fill_buffer(const Part& target, std::span<const Part* const> sources) {
    const std::uint64_t whole = target.resource.bytes / 4 * 4;
    if (sources.empty() && target.head.count() == 0 && !target.keeps_some) {
      add({.kind = Kind::clear_buffer, .target = target.use, .value = next() & finite_bits});
      return;
    }
    const std::uint64_t end = target.keeps_some ? divide_up(whole, 8) * 4 : whole;
    std::uint64_t done = std::min<std::uint64_t>(target.head.count() * 4, end);
    if (done > 0) {
      const std::uint64_t head = 2 * pattern_run + 4 * (next() % head_choices * Head::words.size() + target.head.first);
      add({.target = target.use, .bytes = {head, 0, done}});
    }
    // A word of the pattern comes first, so that the pass's name is mixed in.
    const std::uint64_t start = done == 0 && end > 4 ? 4 : done;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const auto border = [&](std::size_t n) { return start + (end - start) / 4 * n / sources.size() * 4; };
      if (const std::optional<CopyCall> piece = buffer_piece(*sources[i], target, border(i), border(i + 1))) {
        fill_with_pattern(target, done, piece->bytes.to);
        add(*piece);
        done = piece->bytes.to + piece->bytes.bytes;
      }
    }
    fill_with_pattern(target, done, end);
  }

  /// As much of `source` as fits between two offsets.
  [[nodiscard]] std::optional<CopyCall> buffer_piece(const Part& source, const Part& target, std::uint64_t begin,
                                                     std::uint64_t end) const {
    CopyCall call{.source = source.use, .target = target.use};
    if (!source.is_image()) {
      const std::uint64_t available = source.resource.bytes / 4 * 4;
      const std::uint64_t bytes = std::min(available, end - begin);
      call.bytes = {available - bytes, begin, bytes};
    } else if (const std::uint64_t at = align_up(begin, texel_alignment); at < end) {
      const Extent size = source.size();
      const std::uint64_t texel = source.format().block_bytes;
      const std::uint64_t row = std::min(size.width * texel, end - at) / texel * texel / 4 * 4;
      // Rows that are padded would leave holes.
      const bool tight = row > 0 && row % row_alignment_ == 0;
      const std::uint64_t rows = tight ? std::min<std::uint64_t>(size.height, (end - at) / row) : 1;
      call.kind = Kind::image_to_buffer;
      call.from = {source.range, {}, {static_cast<std::uint32_t>(row / texel), static_cast<std::uint32_t>(rows), 1}};
      call.bytes = {0, at, row * rows};
    } else {
      call.bytes.bytes = 0;
    }
    return call.bytes.bytes > 0 ? std::optional(call) : std::nullopt;
  }

  void fill_with_pattern(const Part& target, std::uint64_t begin, std::uint64_t end) {
    for (; begin < end; begin += pattern_run) {
      add({.target = target.use, .bytes = {pattern_offset(), begin, std::min(end - begin, pattern_run)}});
    }
  }

  /// Cuts the image into strips across its longer side. The first is one texel wide, and is the pattern's.
  void fill_image(const Part& target, std::span<const Part* const> sources) {
    Extent size = target.size();
    const bool tall = size.height >= size.width;
    std::uint32_t& length = tall ? size.height : size.width;
    length = target.keeps_some ? divide_up(length, 2) : length;
    const std::uint32_t start = sources.empty() ? length : std::min(length - 1, 1U);
    const auto strip = [&](std::uint32_t begin, std::uint32_t end) {
      return tall ? Region{target.range, {0, begin}, {size.width, end - begin, size.depth}}
                  : Region{target.range, {begin, 0}, {end - begin, size.height, size.depth}};
    };
    fill_with_pattern(target, {}, strip(0, start).size);
    for (std::uint32_t i = 0; i < sources.size(); ++i) {
      const auto border = [&](std::uint32_t n) { return start + (length - start) * n / count_of(sources); };
      if (border(i) < border(i + 1)) {
        fill_box(*sources[i], target, strip(border(i), border(i + 1)));
      }
    }
  }

  /// Copies as much of `source` as fits into a corner of `box`, and the pattern around it.
  void fill_box(const Part& source, const Part& target, const Region& box) {
    const auto [x, y, z] = box.offset;
    const auto [width, height, depth] = box.size;
    Extent piece;
    if (source.is_image()) {
      const Extent size = source.size();
      piece = {std::min(size.width, width), std::min(size.height, height), std::min(size.depth, depth)};
      const Offset from{std::min(x, size.width - piece.width), std::min(y, size.height - piece.height), 0};
      add({Kind::images, source.use, target.use, {source.range, from, piece}, box});
    } else {
      const std::uint64_t bytes = source.resource.bytes / 4 * 4;
      piece.width = static_cast<std::uint32_t>(std::min<std::uint64_t>(width, bytes / target.format().block_bytes));
      if (piece.width > 0) {
        piece.height =
            static_cast<std::uint32_t>(std::clamp<std::uint64_t>(bytes / pitch(target, piece.width), 1, height));
        add({Kind::buffer_to_image, source.use, target.use, {}, {box.range, box.offset, piece}});
      }
    }
    fill_with_pattern(target, {x + piece.width, y, z}, {width - piece.width, piece.height, piece.depth});
    fill_with_pattern(target, {x, y + piece.height, z}, {width, height - piece.height, piece.depth});
    fill_with_pattern(target, {x, y, z + piece.depth}, {width, height, depth - piece.depth});
  }

  void fill_with_pattern(const Part& target, Offset offset, Extent size) {
    if (size.width == 0 || size.height == 0) {
      return;
    }
    const auto run = static_cast<std::uint32_t>(pattern_run / pitch(target, size.width));
    const std::uint32_t rows = run * target.format().block_size;
    const std::uint32_t slices = std::max(run / size.height, 1U);
    for (std::uint32_t z = 0; z < size.depth; z += slices) {
      for (std::uint32_t y = 0; y < size.height; y += rows) {
        add({.kind = Kind::buffer_to_image,
             .target = target.use,
             .to = {target.range,
                    {offset.x, offset.y + y, offset.z + z},
                    {size.width, std::min(rows, size.height - y), std::min(slices, size.depth - z)}},
             .bytes = {pattern_offset()}});
      }
    }
  }

  std::uint32_t random_;
  std::uint32_t row_alignment_;
};

}  // namespace

std::vector<std::uint32_t> pattern_words() {
  std::vector<std::uint32_t> words(2 * pattern_run / 4);
  for (std::uint32_t i = 0; i < words.size(); ++i) {
    words[i] = stir(i + 1) & finite_bits;
  }
  for (std::uint32_t choice = 0; choice < head_choices; ++choice) {
    for (const HeadWord& word : Head::words) {
      words.push_back(word.base + word.scale * (choice & word.mask));
    }
  }
  return words;
}

void CopyCall::record(Commands& commands, const PlainFrame& frame, const StaticBuffer& pattern_buffer) const {
  const auto source_buffer = [&](std::uint64_t offset) {
    return source == pattern ? BufferRef(pattern_buffer, offset) : BufferRef(frame.handle<Buffer>(source), offset);
  };
  const auto image = frame.handle<Image>(target);
  const auto buffer = frame.handle<Buffer>(target);
  const auto unit = [this](std::uint32_t byte) { return static_cast<float>((value >> (8 * byte)) & 0xFFU) / 255; };
  switch (kind) {
    case Kind::buffers: commands.copy(source_buffer(0), buffer, bytes); break;
    case Kind::images: commands.copy(frame.handle<Image>(source), image, from, to); break;
    case Kind::buffer_to_image: commands.copy(source_buffer(bytes.from), image, to); break;
    case Kind::image_to_buffer: commands.copy(frame.handle<Image>(source), buffer, from, bytes.to); break;
    case Kind::clear_buffer: commands.clear(buffer, value); break;
    case Kind::clear_color: commands.clear(image, clear(unit(0), unit(1), unit(2), unit(3)), to.range); break;
    case Kind::clear_depth:
      commands.clear(image, clear_depth(static_cast<float>(value >> 16U) / 0xFFFF), to.range);
      break;
  }
}

Result<std::vector<CopyCall>> copies_for(PassWork& work, std::uint32_t row_alignment) {
  const std::vector<Part> sources = subresources_of(work.inputs);
  const std::vector<Part> targets = subresources_of(work.outputs);
  Patchwork patchwork(work.seed, row_alignment);
  std::size_t turn = 0;
  for (const Part& target : targets) {
    if (!target.is_image() && target.resource.bytes < 4) {
      return fail(ErrorCode::unsupported, "uses a buffer of less than 4 bytes");
    }
    const std::size_t most = is_plain(target) ? std::max(usual_pieces, divide_up(sources.size(), targets.size())) : 1;
    std::vector<const Part*> chosen;
    for (std::size_t tried = 0; tried < sources.size() && chosen.size() < most; ++tried) {
      if (const Part& source = sources[turn++ % sources.size()]; can_copy(source, target)) {
        chosen.push_back(&source);
      }
    }
    patchwork.fill(target, chosen);
  }
  for (const Part& source : work.inputs) {
    if (!targets.empty() && patchwork.used_sources.insert(source.use).second) {
      work.gaps.push_back(source.use);
    }
  }
  return std::move(patchwork.calls);
}

}  // namespace weft::inspect
