#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>
#include <utility>

#include "weft/handles.hpp"
#include "weft/lasting.hpp"

namespace weft {

/// A resource, and how a pass uses it.
struct Use {
  Mention resource{};
  Range range{};
  /// With `none`, a named binding takes the access from its shader.
  Access access = Access::none;
  /// The `Stage` bits of an access by shaders; 0 means all of the pass's kind.
  std::uint8_t stages = 0;

  Use() = default;
  /// Uses `part` of a resource in one way. `shader_stages` narrows an access by shaders; `none` means all.
  Use(Mention handle, Access how, Range part = {}, Stage shader_stages = Stage::none)
      : resource(handle), range(part), access(how), stages(static_cast<std::uint8_t>(shader_stages)) {}
};

/// Binds some mips or layers of an image.
inline Use view(Mention image, Range range) { return {image, Access::none, range}; }

/// Says that the shader writes all of the range, so whatever only wrote it before can be culled.
inline Use overwrite(Mention resource, Range range = {}) { return {resource, Access::storage_write, range}; }

/// Says that shaders read and write the range. Passes with a callback need this, as their shaders are not yet known.
inline Use update(Mention resource, Range range = {}) { return {resource, Access::storage_read_write, range}; }

/// Declares that the pass's draws or dispatches take their arguments from `buffer`.
inline Use indirect(Buffer buffer) { return {buffer, Access::indirect}; }

/// Declares that the pass's draws take vertices from `buffer`.
inline Use vertices(Buffer buffer) { return {buffer, Access::vertex}; }

/// Declares that the pass's draws take indices from `buffer`.
inline Use indices(Buffer buffer) { return {buffer, Access::index}; }

/// When a new value passes a test against the stored one.
enum class Compare : std::uint8_t { never, less, equal, less_equal, greater, not_equal, greater_equal, always };

/// How texels are blended.
enum class Filter : std::uint8_t { linear, nearest };

/// What lies beyond an image's edge.
enum class Wrap : std::uint8_t { clamp, repeat, mirror };

/// How an image is sampled. It is a value: bind it by name. A sampler slot that is not bound gets the default, unless
/// it compares. For a combined image sampler, name the slot twice: once with the image and once with the sampler.
struct Sampler {
  Filter filter = Filter::linear;      ///< Within a mip, both enlarging and shrinking.
  Filter mip_filter = Filter::linear;  ///< Between mips.
  Wrap wrap_u = Wrap::clamp;
  Wrap wrap_v = Wrap::clamp;
  Wrap wrap_w = Wrap::clamp;
  std::uint8_t anisotropy = 1;       ///< Lowered to what the device has.
  Compare compare = Compare::never;  ///< Anything else makes a comparison sampler.
  std::uint8_t max_mip = 0xFF;       ///< The coarsest mip that is used.

  friend bool operator==(const Sampler&, const Sampler&) = default;
};

/// The usual samplers.
namespace sampler {
inline constexpr Sampler linear{};                                   ///< Filters linearly, and clamps.
inline constexpr Sampler nearest{Filter::nearest, Filter::nearest};  ///< Takes one texel, and clamps.
/// Filters linearly, and tiles.
inline constexpr Sampler repeat{Filter::linear, Filter::linear, Wrap::repeat, Wrap::repeat, Wrap::repeat};
/// Gives 1 where the reference is at least as near as the stored depth, with reversed depth.
inline constexpr Sampler shadow{.compare = Compare::greater_equal};
}  // namespace sampler

/// The name of something in a shader: a resource, a block, a block's member, or an array's element as "name[2]".
/// A literal is hashed at compile time.
struct Slot {
  std::uint64_t hash = 0;
  std::string_view name{};

  Slot() = default;
  template <std::size_t N>
  consteval Slot(const char (&literal)[N]) : hash(hash_of({literal, N - 1})), name(literal, N - 1) {}
  /// Hashes at run time. The text is not copied.
  template <RuntimeText T>
  Slot(T&& text) : hash(hash_of(text)), name(text) {}

  /// FNV-1a, and never 0. Names that collide within one pipeline are reported when it is built.
  static constexpr std::uint64_t hash_of(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325U;
    for (const char c : text) {
      hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3U;
    }
    return hash | (std::uint64_t{1} << 63U);
  }
};

/// Part of a buffer that a command reads: a frame's buffer that the pass declares, a static one, or a frame's data.
struct BufferRef {
  /// A whole word, since a struct without padding is filled in with half as many stores.
  enum class Kind : std::uint64_t { none, declared, fixed, data };

  Kind kind = Kind::none;
  std::uint64_t bits = 0;        ///< A handle; or for data, its stamp plus the offset of its end.
  const void* object = nullptr;  ///< Opaque.
  std::uint64_t offset = 0;

  BufferRef() = default;
  /// These three mean all from byte `from` on.
  BufferRef(Buffer buffer, std::uint64_t from = 0) : kind(Kind::declared), bits(buffer.bits), offset(from) {}
  BufferRef(const StaticBuffer& buffer, std::uint64_t from = 0)
      : kind(Kind::fixed), object(buffer.state()), offset(from) {}
  BufferRef(const Data& data, std::uint64_t from = 0)
      : kind(Kind::data),
        bits(data.stamp + data.offset + data.bytes.size()),
        object(data.buffer),
        offset(data.offset + (from <= data.bytes.size() ? from : data.bytes.size() + 1)) {}

  /// Whether it refers to anything.
  explicit operator bool() const { return kind != Kind::none; }
};

/// A plain value that a shader's block or member can be filled from.
template <class T>
concept BlockValue = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !Handle<T> && !std::same_as<T, Use> &&
                     !std::same_as<T, Sampler> && !std::same_as<T, Data> && !std::same_as<T, Bytes> &&
                     !std::same_as<T, BufferRef> && !requires { T::extent; };

/// One thing that a pass or a draw gives its shaders, by name; or a use without a name, which only declares.
/// It refers to values of more than 16 bytes, and to a slot's text, so it must not outlive them.
struct Binding {
  /// What is bound, and so which member of the union holds it.
  enum class Kind : std::uint8_t { image, buffer, use, texture, static_buffer, table, data, sampler, value };
  /// What is known of a value's numbers.
  enum class Numbers : std::uint8_t { unknown, floating, integer };
  /// A value of up to this size is copied into the binding.
  static constexpr std::size_t inline_bytes = 16;

  Slot slot{};
  Kind kind = Kind::use;
  Numbers numbers = Numbers::unknown;
  std::uint32_t size = 0;  ///< Of a value.
  union {
    Use use;             ///< `image`, `buffer` and `use`
    const void* object;  ///< `texture`, `static_buffer`, `table`, and a large `value`
    const Data* data;
    Sampler sampler;
    std::array<std::byte, inline_bytes> small;
  };

  /// These two declare a use, and fill no slot.
  Binding(const Use& unnamed) : use(unnamed) {}
  Binding(Mention resource, Access access, Range range = {}) : use(resource, access, range) {}
  /// Binds a resource with the range or the access from `view`, `overwrite` or `update`.
  Binding(Slot name, const Use& resource) : slot(name), use(resource) {}
  /// Binds all of a resource. If the pass writes it, the variable is advanced.
  template <Handle H>
  Binding(Slot name, H&& handle)
      : slot(name), kind(ImageHandle<H> ? Kind::image : Kind::buffer), use(std::forward<H>(handle), Access::none) {}
  /// A lasting resource is bound through the handle that `Frame::import` gives.
  Binding(Slot name, const LastingImage& bind_what_frame_import_gives) = delete;
  Binding(Slot name, const LastingBuffer& bind_what_frame_import_gives) = delete;
  /// These four never change within a frame, so they order no passes.
  Binding(Slot name, const Texture& texture) : slot(name), kind(Kind::texture), object(texture.state()) {}
  Binding(Slot name, const StaticBuffer& buffer) : slot(name), kind(Kind::static_buffer), object(buffer.state()) {}
  Binding(Slot name, const TextureTable& table) : slot(name), kind(Kind::table), object(table.state()) {}
  Binding(Slot name, const Data& bytes) : slot(name), kind(Kind::data), data(&bytes) {}
  /// Fills a sampler, or that half of a combined image sampler.
  Binding(Slot name, const Sampler& how) : slot(name), kind(Kind::sampler), sampler(how) {}
  /// Fills a block of push constants or uniforms, or one member, with bytes in the shader's layout.
  Binding(Slot name, Bytes bytes) : slot(name), kind(Kind::value), object(bytes.data()) {
    size = bytes.size() < ~0U ? static_cast<std::uint32_t>(bytes.size()) : ~0U;
    if (size > 0 && size <= inline_bytes) {
      std::memcpy(&small, bytes.data(), size);
    }
  }
  /// Fills a block of push constants or uniforms, or one member. Its size must be the shader's; a `bool` counts as
  /// four bytes.
  template <BlockValue T>
  Binding(Slot name, const T& value) : slot(name), kind(Kind::value), numbers(numbers_of<T>()), size(sizeof(T)) {
    if constexpr (std::same_as<T, bool>) {
      const std::uint32_t word = value ? 1 : 0;
      size = sizeof(word);
      std::memcpy(&small, &word, sizeof(word));
    } else if constexpr (sizeof(T) <= inline_bytes) {
      std::memcpy(&small, &value, sizeof(T));
    } else {
      object = &value;
    }
  }

  /// Where a value's bytes are.
  [[nodiscard]] const void* value() const { return size <= inline_bytes ? static_cast<const void*>(&small) : object; }

 private:
  template <class T>
  static constexpr Numbers numbers_of() {
    if constexpr (requires { typename T::value_type; }) {
      return numbers_of<typename T::value_type>();
    } else if constexpr (std::is_floating_point_v<T>) {
      return Numbers::floating;
    } else {
      return std::is_integral_v<T> || std::is_enum_v<T> ? Numbers::integer : Numbers::unknown;
    }
  }
};

/// The bindings of a pass or a draw, in any order.
using Bindings = List<Binding>;

}  // namespace weft
