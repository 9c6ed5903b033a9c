#include "weft/format.hpp"

#include <array>

#include "base/numbers.hpp"

namespace weft {
namespace {

constexpr std::array<FormatInfo, format_count> formats{{
    {.name = "undefined", .block_bytes = 0, .channels = 0},
    {.name = "r8_unorm", .block_bytes = 1, .channels = 1},
    {.name = "r8_snorm", .block_bytes = 1, .channels = 1},
    {.name = "r8_uint", .block_bytes = 1, .channels = 1, .scalar = Scalar::unsigned_integer},
    {.name = "r8_sint", .block_bytes = 1, .channels = 1, .scalar = Scalar::signed_integer},
    {.name = "rg8_unorm", .block_bytes = 2, .channels = 2},
    {.name = "rg8_snorm", .block_bytes = 2, .channels = 2},
    {.name = "rg8_uint", .block_bytes = 2, .channels = 2, .scalar = Scalar::unsigned_integer},
    {.name = "rg8_sint", .block_bytes = 2, .channels = 2, .scalar = Scalar::signed_integer},
    {.name = "rgba8_unorm", .block_bytes = 4, .channels = 4},
    {.name = "rgba8_snorm", .block_bytes = 4, .channels = 4},
    {.name = "rgba8_uint", .block_bytes = 4, .channels = 4, .scalar = Scalar::unsigned_integer},
    {.name = "rgba8_sint", .block_bytes = 4, .channels = 4, .scalar = Scalar::signed_integer},
    {.name = "rgba8_srgb", .block_bytes = 4, .channels = 4, .srgb = true},
    {.name = "bgra8_unorm", .block_bytes = 4, .channels = 4},
    {.name = "bgra8_srgb", .block_bytes = 4, .channels = 4, .srgb = true},
    {.name = "r16_unorm", .block_bytes = 2, .channels = 1},
    {.name = "r16_snorm", .block_bytes = 2, .channels = 1},
    {.name = "r16_uint", .block_bytes = 2, .channels = 1, .scalar = Scalar::unsigned_integer},
    {.name = "r16_sint", .block_bytes = 2, .channels = 1, .scalar = Scalar::signed_integer},
    {.name = "r16_float", .block_bytes = 2, .channels = 1},
    {.name = "rg16_unorm", .block_bytes = 4, .channels = 2},
    {.name = "rg16_snorm", .block_bytes = 4, .channels = 2},
    {.name = "rg16_uint", .block_bytes = 4, .channels = 2, .scalar = Scalar::unsigned_integer},
    {.name = "rg16_sint", .block_bytes = 4, .channels = 2, .scalar = Scalar::signed_integer},
    {.name = "rg16_float", .block_bytes = 4, .channels = 2},
    {.name = "rgba16_unorm", .block_bytes = 8, .channels = 4},
    {.name = "rgba16_snorm", .block_bytes = 8, .channels = 4},
    {.name = "rgba16_uint", .block_bytes = 8, .channels = 4, .scalar = Scalar::unsigned_integer},
    {.name = "rgba16_sint", .block_bytes = 8, .channels = 4, .scalar = Scalar::signed_integer},
    {.name = "rgba16_float", .block_bytes = 8, .channels = 4},
    {.name = "r32_uint", .block_bytes = 4, .channels = 1, .scalar = Scalar::unsigned_integer},
    {.name = "r32_sint", .block_bytes = 4, .channels = 1, .scalar = Scalar::signed_integer},
    {.name = "r32_float", .block_bytes = 4, .channels = 1},
    {.name = "rg32_uint", .block_bytes = 8, .channels = 2, .scalar = Scalar::unsigned_integer},
    {.name = "rg32_sint", .block_bytes = 8, .channels = 2, .scalar = Scalar::signed_integer},
    {.name = "rg32_float", .block_bytes = 8, .channels = 2},
    {.name = "rgb32_uint", .block_bytes = 12, .channels = 3, .scalar = Scalar::unsigned_integer},
    {.name = "rgb32_sint", .block_bytes = 12, .channels = 3, .scalar = Scalar::signed_integer},
    {.name = "rgb32_float", .block_bytes = 12, .channels = 3},
    {.name = "rgba32_uint", .block_bytes = 16, .channels = 4, .scalar = Scalar::unsigned_integer},
    {.name = "rgba32_sint", .block_bytes = 16, .channels = 4, .scalar = Scalar::signed_integer},
    {.name = "rgba32_float", .block_bytes = 16, .channels = 4},
    {.name = "rgb10a2_unorm", .block_bytes = 4, .channels = 4},
    {.name = "rg11b10_float", .block_bytes = 4, .channels = 3},
    {.name = "rgb9e5_float", .block_bytes = 4, .channels = 3},
    {.name = "d16_unorm", .block_bytes = 2, .channels = 1, .depth = true},
    {.name = "d32_float", .block_bytes = 4, .channels = 1, .depth = true},
    {.name = "d24_unorm_s8_uint", .block_bytes = 4, .channels = 1, .depth = true, .stencil = true},
    {.name = "d32_float_s8_uint", .block_bytes = 8, .channels = 1, .depth = true, .stencil = true},
    {.name = "bc1_unorm", .block_bytes = 8, .channels = 4, .block_size = 4},
    {.name = "bc1_srgb", .block_bytes = 8, .channels = 4, .block_size = 4, .srgb = true},
    {.name = "bc3_unorm", .block_bytes = 16, .channels = 4, .block_size = 4},
    {.name = "bc3_srgb", .block_bytes = 16, .channels = 4, .block_size = 4, .srgb = true},
    {.name = "bc4_unorm", .block_bytes = 8, .channels = 1, .block_size = 4},
    {.name = "bc5_unorm", .block_bytes = 16, .channels = 2, .block_size = 4},
    {.name = "bc6h_float", .block_bytes = 16, .channels = 3, .block_size = 4},
    {.name = "bc7_unorm", .block_bytes = 16, .channels = 4, .block_size = 4},
    {.name = "bc7_srgb", .block_bytes = 16, .channels = 4, .block_size = 4, .srgb = true},
}};

static_assert(formats.back().name == "bc7_srgb", "the table follows the enumeration");

}  // namespace

const FormatInfo& info(Format format) { return formats[index_of(format) < format_count ? index_of(format) : 0]; }

std::optional<Format> parse_format(std::string_view name) {
  for (unsigned i = 1; i < format_count; ++i) {
    if (formats[i].name == name) {
      return static_cast<Format>(i);
    }
  }
  return std::nullopt;
}

}  // namespace weft
