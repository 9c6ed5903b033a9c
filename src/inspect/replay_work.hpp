#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "weft/plan.hpp"

// What each pass of a replay has to read and write, sorted by the way in which it can do so.

namespace weft::inspect {

/// Scatters the bits of a number, one to one.
constexpr std::uint32_t stir(std::uint32_t h) {
  h = (h ^ (h >> 16U)) * 0x85ebca6bU;
  h = (h ^ (h >> 13U)) * 0xc2b2ae35U;
  return h ^ (h >> 16U);
}

/// The bits that a word in a buffer may have. Copied into an image of floats of any size, it is a finite number.
inline constexpr std::uint32_t finite_bits = 0x3BDF3BFF;

/// A word that is `base + scale * (h & mask)` for its writer's hash `h`.
struct HeadWord {
  std::uint32_t base = 0;
  std::uint32_t scale = 0;
  std::uint32_t mask = 0;
};

/// The first words of a buffer that commands take arguments or indices from. Every writer gives them a valid form that
/// still depends on its hash.
struct Head {
  // clang-format off
  static constexpr std::array<HeadWord, 12> words{{
      {0, 3, 1023}, {1, 3, 511}, {2, 3, 255},  // Indices. A corner is its index modulo 3.
      {3}, {1}, {64, 1, 1023}, {0},            // A triangle from some vertex on; or that many times 3 work groups.
      {3}, {1}, {0}, {0, 1, 1023}, {0}}};      // An indexed triangle, with some vertex offset.
  // clang-format on
  /// They come first, since lavapipe 22 ignores an index buffer's offset in an indirect draw.
  static constexpr std::uint32_t indices = 0;
  static constexpr std::uint32_t draw = 3;
  static constexpr std::uint32_t indexed_draw = 7;
  static constexpr std::uint32_t least_groups = 3 * 64;

  /// The part of `words` that a buffer begins with.
  std::uint32_t first = draw;
  std::uint32_t end = draw;

  [[nodiscard]] constexpr std::uint32_t count() const { return end - first; }
};

/// Part of one use.
struct Part {
  std::uint32_t use = 0;
  Access access = Access::none;
  Range range{};  ///< With its counts spelled out.
  Stage stages = Stage::none;
  ResourceDecl resource{};  ///< Never a placeholder.
  Head head{};
  bool reads_old = false;   ///< A write that mixes in the old contents.
  bool keeps_some = false;  ///< A write that leaves some of the old contents as they are.

  [[nodiscard]] bool is_image() const { return resource.kind == ResourceKind::image; }
  [[nodiscard]] const FormatInfo& format() const { return info(resource.shape.format); }
  /// The size of its first mip.
  [[nodiscard]] Extent size() const { return mip_extent(resource.shape.size, range.first_mip); }
};

/// A pass's uses. No two of `outputs` overlap, nor does any of them overlap what is read.
struct PassWork {
  PassKind kind = PassKind::compute;
  std::uint32_t seed = 0;
  std::vector<Part> inputs;   ///< What shaders or copies read.
  std::vector<Part> outputs;  ///< What they write, one mip each.
  std::vector<Part> colors;
  std::optional<Part> depth;
  std::vector<Part> vertices;
  std::vector<Part> indices;
  std::vector<Part> indirects;
  /// The most passes of the frame that draw over the old contents of one of its attachments.
  std::uint32_t overdraws = 0;
  /// Uses whose reading cannot reach the pass's results. Building its body adds to them.
  std::vector<std::uint32_t> gaps;
};

/// The work of a frame.
struct FrameWork {
  std::vector<PassWork> passes;
  std::vector<Head> heads;  ///< By resource.
};

/// Checks `frame` and sorts its uses. `heads` may give some resources a head that their uses here would not.
Result<FrameWork> sort_work(const Structure& frame, std::vector<Head> heads = {});

}  // namespace weft::inspect
