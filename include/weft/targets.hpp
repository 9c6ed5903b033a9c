#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>

#include "weft/handles.hpp"

namespace weft {

/// The value that a colour target starts with.
struct ClearColor {
  std::array<std::uint32_t, 4> bits{};
  /// Floating values are converted for a target of integers, and the other way round.
  Scalar scalar = Scalar::floating;
};

/// Clears to a colour, in linear space.
constexpr ClearColor clear(float red = 0, float green = 0, float blue = 0, float alpha = 0) {
  return {std::bit_cast<std::array<std::uint32_t, 4>>(std::array{red, green, blue, alpha})};
}

/// Clears to a vector of three or four floats, of any maths library. With three, alpha is 1.
template <class Vector>
  requires requires(const Vector& v) { v[2]; } && (sizeof(Vector) == 12 || sizeof(Vector) == 16)
constexpr ClearColor clear(const Vector& color) {
  if constexpr (sizeof(Vector) == 16) {
    return clear(color[0], color[1], color[2], color[3]);
  } else {
    return clear(color[0], color[1], color[2], 1);
  }
}

/// Clears a target of integers, with all 32 bits exact.
constexpr ClearColor clear_integer(std::uint32_t red, std::uint32_t green = 0, std::uint32_t blue = 0,
                                   std::uint32_t alpha = 0) {
  return {{red, green, blue, alpha}, Scalar::unsigned_integer};
}

/// The values that a depth target starts with.
struct ClearDepth {
  float depth = 0;
  std::uint8_t stencil = 0;
};

/// Clears depth, from 0 to 1, and stencil. With the default depth test, 0 is the far plane.
constexpr ClearDepth clear_depth(float depth = 0, std::uint8_t stencil = 0) { return {depth, stencil}; }

/// What a target holds when its pass begins.
enum class Start : std::uint8_t {
  keep,       ///< Its contents so far.
  clear,      ///< A clear value.
  discard,    ///< Anything: the pass promises to cover every pixel.
  read_only,  ///< Its contents, which the pass tests against and may sample, but does not change. For depth only.
};

/// What colour and depth targets have in common. A target is one mip, the first unless `range` says otherwise, of
/// one or more layers.
struct Target {
  Mention image{};
  Range range{};
  Start start = Start::keep;
  /// Where a multisampled image is resolved to when the pass ends.
  Mention resolve{};
  Range resolve_range{};
};

/// A colour attachment.
struct ColorTarget : Target {
  ClearColor value{};

  ColorTarget() = default;
  /// Draws over its contents.
  template <ImageHandle H>
  ColorTarget(H&& target, Range part = {}) : Target{std::forward<H>(target), part} {}
  /// Starts as `how` says.
  template <ImageHandle H>
  ColorTarget(H&& target, Start how, Range part = {}) : Target{std::forward<H>(target), part, how} {}
  /// Clears it first.
  template <ImageHandle H>
  ColorTarget(H&& target, ClearColor color, Range part = {})
      : Target{std::forward<H>(target), part, Start::clear}, value(color) {}

  /// This target, with its samples averaged into `single` when the pass ends.
  [[nodiscard]] ColorTarget resolve_to(Image& single, Range part = {}) const {
    ColorTarget result = *this;
    result.resolve = single;
    result.resolve_range = part;
    return result;
  }
};

/// A depth and stencil attachment. The default is none.
struct DepthTarget : Target {
  ClearDepth value{};
  /// Whether Weft makes the image, for this pass alone.
  bool own = false;

  DepthTarget() = default;
  /// A `d32_float` image of the colour targets' size that only this pass sees.
  DepthTarget(ClearDepth depth) : Target{.start = Start::clear}, value(depth), own(true) {}
  /// Tests against its contents, and may change them.
  template <ImageHandle H>
  DepthTarget(H&& target, Range part = {}) : Target{std::forward<H>(target), part} {}
  /// Starts as `how` says.
  template <ImageHandle H>
  DepthTarget(H&& target, Start how, Range part = {}) : Target{std::forward<H>(target), part, how} {}
  /// Clears it first.
  template <ImageHandle H>
  DepthTarget(H&& target, ClearDepth depth, Range part = {})
      : Target{std::forward<H>(target), part, Start::clear}, value(depth) {}

  /// This target, with its first sample copied into `single` when the pass ends. Needs `Features::depth_resolve`.
  [[nodiscard]] DepthTarget resolve_to(Image& single, Range part = {}) const {
    DepthTarget result = *this;
    result.resolve = single;
    result.resolve_range = part;
    return result;
  }
};

/// A depth target that the pass tests against without changing it.
inline DepthTarget read_only(Image depth, Range range = {}) { return {depth, Start::read_only, range}; }

/// The colour attachments of a pass, in the order of the fragment shader's outputs.
class ColorTargets {
 public:
  // Only the first `count_` items are ever set or read, which keeps declaring a pass cheap.
  ColorTargets() {}  // NOLINT(modernize-use-equals-default)
  ColorTargets(std::initializer_list<ColorTarget> targets) {
    for (const ColorTarget& target : targets) {
      push_back(target);
    }
  }

  /// Adds a target. More than `limits::color_targets` fail the frame.
  void push_back(const ColorTarget& target) {
    if (count_ < limits::color_targets) {
      items_[count_] = target;
    }
    ++count_;
  }
  /// Whether more were added than a pass can have.
  [[nodiscard]] bool too_many() const { return count_ > limits::color_targets; }
  /// The targets; none if there are too many.
  [[nodiscard]] std::span<const ColorTarget> items() const { return {items_, too_many() ? 0 : count_}; }

 private:
  union {
    ColorTarget items_[limits::color_targets];  // NOLINT(*-avoid-c-arrays,readability-identifier-naming)
  };
  std::uint32_t count_ = 0;
};

/// What a raster pass draws to.
struct Targets {
  ColorTargets color{};
  DepthTarget depth{};
  /// More than 1 draws to multisampled images that Weft makes, and resolves them into the targets that have one
  /// sample. Those must be cleared or discarded, since their contents cannot be loaded into samples.
  std::uint32_t samples = 1;
  /// Calls the callback this many times, side by side if the graph has `Jobs`: see `Draw::part`.
  std::uint16_t parts = 1;
  bool side_effect = false;  ///< The pass is never culled.
};

}  // namespace weft
