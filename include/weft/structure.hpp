#pragma once

#include <cstdint>
#include <source_location>
#include <span>
#include <string>
#include <string_view>

#include "weft/access.hpp"
#include "weft/format.hpp"

// A frame as the planner sees it: three flat arrays. Their bytes are the plan cache's key, so the records have no
// padding and hold nothing that changes while the frame keeps its shape.

namespace weft {

/// What a frame may hold. More gets `ErrorCode::limit_exceeded`.
namespace limits {
inline constexpr std::uint32_t passes = 1'000'000;     ///< Live and culled.
inline constexpr std::uint32_t resources = 1'000'000;  ///< Placeholders count too.
inline constexpr std::uint32_t uses = 8'000'000;       ///< Mentions of resources, over all passes.
/// The sum, over all resources and again over all uses, of mips times layers.
inline constexpr std::uint32_t subresources = 16'000'000;
inline constexpr std::uint32_t image_size = 32'768;                       ///< Texels along any side.
inline constexpr std::uint32_t layers = 2'048;                            ///< Of one image.
inline constexpr std::uint32_t samples = 64;                              ///< Of one texel.
inline constexpr std::uint32_t color_targets = 8;                         ///< Of one pass.
inline constexpr std::uint64_t resource_bytes = std::uint64_t{1} << 40U;  ///< Of one resource.
}  // namespace limits

/// A width, a height and a depth, in texels or in work groups.
struct Extent {
  std::uint32_t width = 1;
  std::uint32_t height = 1;
  std::uint32_t depth = 1;

  friend constexpr bool operator==(Extent, Extent) = default;
};

/// The size of mip `level` of an image of this size.
constexpr Extent mip_extent(Extent size, std::uint32_t level) {
  const auto halve = [level](std::uint32_t n) { return level < 32 && (n >> level) > 0 ? n >> level : 1; };
  return {halve(size.width), halve(size.height), halve(size.depth)};
}

/// How an image's texels are addressed. Arrays are `flat` or `cube` images with more layers.
enum class ImageKind : std::uint8_t { flat, volume, cube };

/// Everything that fixes an image's texels.
struct ImageShape {
  Extent size{};
  std::uint32_t mips = 1;
  std::uint32_t layers = 1;  ///< Six for each cube.
  std::uint16_t samples = 1;
  Format format = Format::undefined;
  ImageKind kind = ImageKind::flat;

  friend constexpr bool operator==(const ImageShape&, const ImageShape&) = default;
};

/// The tightly packed bytes of one layer of one mip, at one sample.
std::uint64_t packed_bytes(Format format, Extent size);

/// The tightly packed bytes of all mips, layers and samples.
std::uint64_t packed_bytes(const ImageShape& shape);

/// `range` with its counts spelled out. It may lie outside the image.
constexpr Range resolve(Range range, const ImageShape& shape) {
  const auto count = [](std::uint32_t first, std::uint32_t given, std::uint32_t total) {
    return given != 0 || first >= total ? given : total - first;
  };
  return range.mips(range.first_mip, count(range.first_mip, range.mip_count, shape.mips))
      .layers(range.first_layer, count(range.first_layer, range.layer_count, shape.layers));
}

/// A resource of a frame, after so many writes. Each use that writes takes version `v` and makes `v + 1`.
struct Version {
  /// These give the width of the resource's index, and of the version's number.
  static constexpr unsigned field_bits = 20;
  static constexpr std::uint64_t field_mask = (std::uint64_t{1} << field_bits) - 1;
  /// What a write adds to `bits`.
  static constexpr std::uint64_t step = std::uint64_t{1} << field_bits;

  /// The resource's index, the version's number, and above them zeros unless the handle was not this frame's.
  std::uint64_t bits = 0;

  /// Version `number` of the resource with this index. Both must fit `field_mask`.
  static constexpr Version of(std::uint32_t resource, std::uint32_t number) { return {resource + number * step}; }
  /// An index into `Structure::resources`.
  [[nodiscard]] constexpr std::uint32_t resource() const { return static_cast<std::uint32_t>(bits & field_mask); }
  /// How many writes came before it.
  [[nodiscard]] constexpr std::uint32_t number() const {
    return static_cast<std::uint32_t>((bits >> field_bits) & field_mask);
  }
  /// Whether the handle was empty, or came from another frame.
  [[nodiscard]] constexpr bool foreign() const { return (bits >> (2 * field_bits)) != 0; }
};

/// What a `ResourceDecl` describes.
enum class ResourceKind : std::uint8_t { image, buffer };

/// A set of facts about a declared resource. One that is not imported is transient.
enum class ResourceFlags : std::uint8_t {
  none = 0,
  /// The application owns it. Its contents are valid on entry and are a result of the frame.
  imported = 1U << 0U,
  /// An import whose contents are not valid on entry.
  starts_empty = 1U << 1U,
  /// An import whose final contents keep no pass alive.
  discarded = 1U << 2U,
  /// An import that one queue family owns at a time. It enters and leaves on the graphics queue.
  exclusive = 1U << 3U,
  /// An import that orders and keeps passes like any other, but gets no barriers: the user places them.
  manual = 1U << 4U,
  /// A swapchain image: it starts in no layout, behind a semaphore. Only the graphics queue touches it.
  acquired = 1U << 5U,
  /// Not a resource, but another name for one: see `ResourceDecl::target`.
  placeholder = 1U << 6U,
};

template <>
inline constexpr bool is_flags<ResourceFlags> = true;

/// One resource of a frame.
struct ResourceDecl {
  /// As `final_version`: passes may write it any number of times.
  static constexpr std::uint32_t any_version = ~0U;
  /// As `target`: it stands for nothing.
  static constexpr Version unfulfilled{~std::uint64_t{0}};

  ImageShape shape{};       ///< Of an image. A buffer keeps the default: one mip of one layer.
  std::uint64_t bytes = 0;  ///< Of a buffer.
  /// Version `n` of a placeholder is `n` writes after this one, which may belong to a placeholder too.
  Version target = unfulfilled;
  /// If given, no pass may write beyond this version: it has been presented, or kept as history.
  std::uint32_t final_version = any_version;
  /// What an import was created for, or `none` if anything goes.
  Usage allowed = Usage::none;
  /// The shader stages of `exit`; `none` means all that could perform it.
  Stage exit_stages = Stage::none;
  /// The access that an import is left ready for. With `none`, it stays as its last use leaves it.
  Access exit = Access::none;
  ResourceKind kind = ResourceKind::image;
  ResourceFlags flags = ResourceFlags::none;
  std::uint8_t unused_byte = 0;
  std::uint32_t unused_word = 0;
};

/// One mention of a resource by a pass. Colour attachments are numbered in the order of their mentions.
struct UseDecl {
  /// As the `detail` of `color_write` or `depth_write`: the attachment is cleared first.
  static constexpr std::uint8_t cleared = 1;

  Version version{};  ///< The version that is read, or that the write replaces.
  Range range{};
  Access access = Access::none;
  /// For an access by shaders, their `Stage` bits; 0 means all of the pass's kind.
  /// For a colour `resolve_write`, one more than its source's attachment number; 0 means the first multisampled
  /// colour attachment that no earlier resolve took. A depth `resolve_write` takes the depth attachment.
  std::uint8_t detail = 0;
};

/// A set of facts about a declared pass.
enum class PassFlags : std::uint8_t {
  none = 0,
  async = 1U << 0U,        ///< It may run on a second queue.
  side_effect = 1U << 1U,  ///< It is never culled.
  data = 1U << 2U,         ///< It has no callback, so its commands can be kept. Planning ignores this.
};

template <>
inline constexpr bool is_flags<PassFlags> = true;

/// One pass of a frame. Its uses follow those of the pass declared before it.
struct PassDecl {
  std::uint32_t uses_end = 0;  ///< One past its last use.
  PassKind kind = PassKind::compute;
  PassFlags flags = PassFlags::none;
  /// How many calls its callback is split into. A pass with several shares no rendering scope.
  std::uint16_t parts = 1;
};

/// What the user called a pass, a resource or a group, and where. It never affects a plan.
struct Label {
  /// As `group`: it was declared outside any.
  static constexpr std::uint32_t no_group = ~0U;

  const char* text = "";
  std::uint32_t size = 0;
  std::uint32_t group = no_group;  ///< An index into `Structure::group_labels`.
  std::source_location where{};

  /// Its own name, without its groups'.
  [[nodiscard]] std::string_view name() const { return {text, size}; }
};

/// A view of a declared frame.
///
/// The uses of a resource take effect in the order of their versions: the write that makes a version, then its
/// readers, then the write that replaces it. Each subresource counts on its own, and each pass acts at once: it
/// never depends on itself.
struct Structure {
  std::span<const ResourceDecl> resources{};
  std::span<const PassDecl> passes{};
  std::span<const UseDecl> uses{};
  /// One for each resource and for each pass.
  std::span<const Label> resource_labels{};
  std::span<const Label> pass_labels{};
  std::span<const Label> group_labels{};

  /// The index of a pass's first use.
  [[nodiscard]] std::uint32_t first_use(std::uint32_t pass) const { return pass == 0 ? 0 : passes[pass - 1].uses_end; }
  /// A pass's uses, in the order of their mentions.
  [[nodiscard]] std::span<const UseDecl> uses_of(std::uint32_t pass) const {
    return uses.subspan(first_use(pass), passes[pass].uses_end - first_use(pass));
  }
  /// The pass that a use belongs to.
  [[nodiscard]] std::uint32_t pass_of(std::uint32_t use) const;
  /// The label's name behind those of its groups, joined by '/'.
  [[nodiscard]] std::string path(const Label& label) const;
  /// These two give the `path` of a pass, and of a resource. Neither need be unique.
  [[nodiscard]] std::string pass_name(std::uint32_t pass) const { return path(pass_labels[pass]); }
  [[nodiscard]] std::string resource_name(std::uint32_t resource) const { return path(resource_labels[resource]); }
};

}  // namespace weft
