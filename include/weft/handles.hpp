#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <type_traits>

#include "weft/structure.hpp"

namespace weft {

/// One version of an image, valid in the frame that made it. A pass that writes it advances the variable that it
/// was given; a copy taken earlier still means the older contents.
struct Image {
  std::uint64_t bits = 0;  ///< Opaque. Zero is no image.

  /// Whether it is not empty. It may still be of another frame.
  explicit operator bool() const { return bits != 0; }
  friend bool operator==(Image, Image) = default;
};

/// One version of a buffer. It behaves like `Image`.
struct Buffer {
  std::uint64_t bits = 0;  ///< Opaque. Zero is no buffer.

  /// Whether it is not empty. It may still be of another frame.
  explicit operator bool() const { return bits != 0; }
  friend bool operator==(Buffer, Buffer) = default;
};

/// `Image` or `Buffer`, however it is qualified.
template <class T>
concept Handle = std::same_as<std::remove_cvref_t<T>, Image> || std::same_as<std::remove_cvref_t<T>, Buffer>;

/// `Image`, however it is qualified.
template <class T>
concept ImageHandle = std::same_as<std::remove_cvref_t<T>, Image>;

/// A handle's value, and the variable to advance if the pass writes it.
struct Mention {
  /// The variable's address; or `temporary`; or `constant`, which it is an error to write through.
  std::uint64_t variable = temporary;
  std::uint64_t bits = 0;

  /// These stand in `variable` for a handle that is an rvalue, and for one that is const.
  static constexpr std::uint64_t temporary = 0;
  static constexpr std::uint64_t constant = 1;

  Mention() = default;
  /// Remembers a variable by its address, so it must not outlive the variable.
  template <Handle H>
  Mention(H&& handle) : bits(handle.bits) {
    if constexpr (std::is_const_v<std::remove_reference_t<H>>) {
      variable = constant;
    } else if constexpr (std::is_lvalue_reference_v<H>) {
      variable = reinterpret_cast<std::uintptr_t>(&handle.bits);
    }
  }
};

/// An image's size: a number of texels, or a fraction of another image's.
struct Size {
  std::uint32_t width = 1;
  std::uint32_t height = 1;
  std::uint32_t depth = 1;  ///< More than 1 makes a volume.
  float scale = 1;
  Image base{};  ///< If set, width and height are this image's times `scale`.
};

/// The width and height of `base` times `scale`, rounded up.
constexpr Size relative(Image base, float scale = 1) { return {.scale = scale, .base = base}; }

/// As `ImageDesc::mips`: every mip down to one texel.
inline constexpr std::uint32_t all_mips = ~0U;

/// An image to create. Its usage flags follow from the passes that use it.
struct ImageDesc {
  Format format = Format::undefined;
  Size size{};
  std::uint32_t mips = 1;
  std::uint32_t layers = 1;  ///< Six for each cube.
  std::uint32_t samples = 1;
  ImageKind kind = ImageKind::flat;
};

/// Text that is not a string literal.
template <class T>
concept RuntimeText = std::convertible_to<T, std::string_view> &&
                      !(std::is_array_v<std::remove_reference_t<T>> && std::is_const_v<std::remove_reference_t<T>>);

/// The label of a pass or a resource. A literal costs nothing; other text is copied into the frame.
struct Name {
  const char* text = "";
  std::uint32_t size = 0;
  bool needs_copy = false;

  Name() = default;
  template <std::size_t N>
  consteval Name(const char (&literal)[N]) : text(literal), size(N - 1) {}
  template <RuntimeText T>
  Name(T&& name) : Name(lasting(name)) {
    needs_copy = true;
  }

  /// Text that is not copied, because it stays valid until the graph's next frame begins.
  static Name lasting(std::string_view name) {
    Name result;
    result.text = name.data();
    result.size = static_cast<std::uint32_t>(name.size());
    return result;
  }
};

/// A parameter that takes a braced list or any contiguous container. Like a span, it owns nothing.
template <class T>
class List : public std::span<const T> {
 public:
  List() = default;
  List(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}
  template <class Container>
    requires std::constructible_from<std::span<const T>, const Container&>
  List(const Container& items) : std::span<const T>(items) {}
};

/// The bytes of a contiguous container of plain values. Like a span, it owns nothing.
class Bytes : public std::span<const std::byte> {
 public:
  Bytes() = default;
  Bytes(const void* data, std::size_t size) : std::span<const std::byte>(static_cast<const std::byte*>(data), size) {}
  template <class Container>
    requires requires(const Container& items) {
      requires std::is_trivially_copyable_v<std::remove_cvref_t<decltype(*std::span(items).data())>>;
    }
  Bytes(const Container& items) : std::span<const std::byte>(std::as_bytes(std::span(items))) {}
};

/// The bytes of one plain value.
template <class T>
  requires std::is_trivially_copyable_v<T> && (!std::is_pointer_v<T>)
Bytes bytes_of(const T& value) {
  return {&value, sizeof(T)};
}

namespace detail {
struct Internals;
}

}  // namespace weft
