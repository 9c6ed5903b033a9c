#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

namespace weft {

/// How a pass uses a resource.
enum class Access : std::uint8_t {
  none,
  // These read the contents.
  sampled,
  storage_read,
  uniform,
  vertex,
  index,
  indirect,
  depth_read,
  copy_src,
  host_read,  ///< Only as an entry or exit state of a buffer.
  present,    ///< Only as an entry or exit state of an image.
  // These write the whole range, so the old contents do not matter.
  color_write,
  depth_write,
  resolve_write,
  storage_write,
  copy_dst,
  // These write some of the range and keep the rest, if anything was there.
  storage_write_part,
  copy_dst_part,
  // These read the old contents and write.
  color_read_write,
  depth_read_write,
  storage_read_write,
};

/// One more than the last access's value.
inline constexpr unsigned access_count = static_cast<unsigned>(Access::storage_read_write) + 1;

/// Whether the access makes a new version of its resource.
constexpr bool writes(Access access) { return access >= Access::color_write; }

/// Whether the access replaces its whole range.
constexpr bool overwrites(Access access) { return writes(access) && access <= Access::copy_dst; }

/// Whether the access needs something to have written its range.
constexpr bool reads(Access access) {
  return access != Access::none && (!writes(access) || access >= Access::color_read_write);
}

/// A set of pipeline stages.
enum class Stage : std::uint16_t {
  none = 0,
  vertex = 1U << 0U,  ///< Every shader before rasterisation: vertex, task and mesh.
  fragment = 1U << 1U,
  compute = 1U << 2U,
  indirect = 1U << 3U,
  vertex_input = 1U << 4U,  ///< The fetching of indices and attributes.
  depth_test = 1U << 5U,    ///< Early and late fragment tests.
  color_output = 1U << 6U,  ///< Colour attachments, and resolves of colour and of depth.
  copy = 1U << 7U,
  host = 1U << 8U,
  shaders = vertex | fragment | compute,
  all = (1U << 8U) - 1U,  ///< Every stage on the device.
};

/// A set of things that a resource is created for.
enum class Usage : std::uint16_t {
  none = 0,
  sampled = 1U << 0U,
  storage = 1U << 1U,
  color = 1U << 2U,
  depth = 1U << 3U,
  uniform = 1U << 4U,
  vertex = 1U << 5U,
  index = 1U << 6U,
  indirect = 1U << 7U,
  copy_src = 1U << 8U,
  copy_dst = 1U << 9U,
  /// An attachment that never leaves its rendering scope, so it may need no memory.
  memoryless = 1U << 10U,
};

/// Specialise as true to give an enumeration the set operators below.
template <class E>
inline constexpr bool is_flags = std::is_same_v<E, Stage> || std::is_same_v<E, Usage>;

/// An enumeration whose values are sets.
template <class E>
concept Flags = is_flags<E>;

/// The union of two sets.
template <Flags E>
constexpr E operator|(E a, E b) {
  return static_cast<E>(static_cast<std::uint32_t>(a) | static_cast<std::uint32_t>(b));
}

/// The intersection of two sets.
template <Flags E>
constexpr E operator&(E a, E b) {
  return static_cast<E>(static_cast<std::uint32_t>(a) & static_cast<std::uint32_t>(b));
}

/// Adds `b` to `a`.
template <Flags E>
constexpr E& operator|=(E& a, E b) {
  return a = a | b;
}

/// What is in `a` and not in `b`.
template <Flags E>
constexpr E without(E a, E b) {
  return static_cast<E>(static_cast<std::uint32_t>(a) & ~static_cast<std::uint32_t>(b));
}

/// Whether the sets share a member.
template <Flags E>
constexpr bool any(E set, E wanted) {
  return (set & wanted) != E{};
}

/// Whether `set` holds all of `wanted`.
template <Flags E>
constexpr bool contains(E set, E wanted) {
  return (set & wanted) == wanted;
}

namespace detail {
template <class T>
constexpr T saturate(std::uint32_t value) {
  constexpr auto most = static_cast<T>(~0U);
  return value < most ? static_cast<T>(value) : most;
}
}  // namespace detail

/// Mips and layers of an image. A count of 0 means all from the first on, so `{}` is the whole resource.
struct Range {
  std::uint8_t first_mip = 0;
  std::uint8_t mip_count = 0;
  std::uint16_t first_layer = 0;
  std::uint16_t layer_count = 0;

  /// This range, narrowed to some mips. A number too large to hold stays out of bounds.
  [[nodiscard]] constexpr Range mips(std::uint32_t first, std::uint32_t count = 1) const {
    return {detail::saturate<std::uint8_t>(first), detail::saturate<std::uint8_t>(count), first_layer, layer_count};
  }

  /// This range, narrowed to some layers. A number too large to hold stays out of bounds.
  [[nodiscard]] constexpr Range layers(std::uint32_t first, std::uint32_t count = 1) const {
    return {first_mip, mip_count, detail::saturate<std::uint16_t>(first), detail::saturate<std::uint16_t>(count)};
  }

  friend constexpr bool operator==(Range, Range) = default;
};

/// `count` mips from `first` on, in every layer.
constexpr Range mip(std::uint32_t first, std::uint32_t count = 1) { return Range{}.mips(first, count); }

/// `count` layers from `first` on, with every mip.
constexpr Range layer(std::uint32_t first, std::uint32_t count = 1) { return Range{}.layers(first, count); }

/// The sort of commands that a pass records.
enum class PassKind : std::uint8_t { raster, compute, copy };

/// A queue of the device. Every device has `graphics`.
enum class Queue : std::uint8_t { graphics, compute, transfer };

/// One more than the last queue's value.
inline constexpr unsigned queue_count = 3;

/// The value's name as it is spelled above.
std::string_view to_string(Access access);
std::string_view to_string(PassKind kind);
std::string_view to_string(Queue queue);

}  // namespace weft
