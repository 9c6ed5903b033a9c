#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace weft {

/// The layout of a texel or of a vertex attribute. The three-channel 32-bit formats are for vertices only.
enum class Format : std::uint8_t {
  undefined,
  r8_unorm,
  r8_snorm,
  r8_uint,
  r8_sint,
  rg8_unorm,
  rg8_snorm,
  rg8_uint,
  rg8_sint,
  rgba8_unorm,
  rgba8_snorm,
  rgba8_uint,
  rgba8_sint,
  rgba8_srgb,
  bgra8_unorm,
  bgra8_srgb,
  r16_unorm,
  r16_snorm,
  r16_uint,
  r16_sint,
  r16_float,
  rg16_unorm,
  rg16_snorm,
  rg16_uint,
  rg16_sint,
  rg16_float,
  rgba16_unorm,
  rgba16_snorm,
  rgba16_uint,
  rgba16_sint,
  rgba16_float,
  r32_uint,
  r32_sint,
  r32_float,
  rg32_uint,
  rg32_sint,
  rg32_float,
  rgb32_uint,
  rgb32_sint,
  rgb32_float,
  rgba32_uint,
  rgba32_sint,
  rgba32_float,
  rgb10a2_unorm,
  rg11b10_float,
  rgb9e5_float,
  d16_unorm,
  d32_float,
  d24_unorm_s8_uint,
  d32_float_s8_uint,
  bc1_unorm,
  bc1_srgb,
  bc3_unorm,
  bc3_srgb,
  bc4_unorm,
  bc5_unorm,
  bc6h_float,
  bc7_unorm,
  bc7_srgb,
};

/// One more than the last format's value.
inline constexpr unsigned format_count = static_cast<unsigned>(Format::bc7_srgb) + 1;

/// How a shader sees a value. Normalised formats read as `floating`.
enum class Scalar : std::uint8_t { floating, unsigned_integer, signed_integer };

/// The facts about a format that no device changes.
struct FormatInfo {
  std::string_view name;  ///< As the enumeration spells it.
  /// The bytes in one block of `block_size` by `block_size` texels.
  std::uint8_t block_bytes = 0;
  std::uint8_t channels = 0;
  Scalar scalar = Scalar::floating;
  std::uint8_t block_size = 1;
  bool depth = false;
  bool stencil = false;
  bool srgb = false;  ///< Shaders see linear values, and texels hold sRGB ones.
};

/// The facts about `format`. A value outside the enumeration gives those of `undefined`.
const FormatInfo& info(Format format);

/// The format with this name, such as "rgba16_float".
std::optional<Format> parse_format(std::string_view name);

}  // namespace weft
