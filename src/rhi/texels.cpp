#include "rhi/texels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/numbers.hpp"

namespace weft::rhi {
namespace {

constexpr int exponent_bias = 15;

/// A float with five bits of exponent and no sign, rounded to the nearest.
std::uint32_t small_float(float value, int mantissa_bits) {
  const std::uint32_t infinity = 31U << mantissa_bits;
  if (std::isnan(value) || std::isinf(value)) {
    return std::isnan(value) ? infinity + 1 : value > 0 ? infinity : 0;
  }
  if (value <= 0) {
    return 0;
  }
  // The mantissa's leading one adds to the exponent, and so does a carry. Small numbers have none.
  const int exponent = std::clamp(std::ilogb(value) + exponent_bias, 1, 31);
  const float mantissa = std::nearbyint(std::ldexp(value, exponent_bias + mantissa_bits - exponent));
  const auto capped = static_cast<std::uint32_t>(std::min(mantissa, static_cast<float>(infinity)));
  return std::min((static_cast<std::uint32_t>(exponent - 1) << mantissa_bits) + capped, infinity - 1);
}

std::uint32_t shared_exponent(const std::array<float, 4>& color) {
  constexpr int mantissa_bits = 9;
  const auto channel = [&](std::size_t i) { return color[i] > 0 ? std::min(color[i], 65408.0F) : 0.0F; };
  const float largest = std::max({channel(0), channel(1), channel(2)});
  int exponent = std::max(std::ilogb(std::max(largest, 1e-9F)) + 1 + exponent_bias, 0);
  const auto mantissa = [&](float value) {
    return static_cast<std::uint32_t>(std::lround(std::ldexp(value, exponent_bias + mantissa_bits - exponent)));
  };
  exponent += mantissa(largest) >> mantissa_bits != 0 ? 1 : 0;
  return mantissa(channel(0)) | mantissa(channel(1)) << 9U | mantissa(channel(2)) << 18U |
         static_cast<std::uint32_t>(exponent) << 27U;
}

float encode_srgb(float linear) {
  return linear <= 0.0031308F ? 12.92F * linear : 1.055F * std::pow(linear, 1 / 2.4F) - 0.055F;
}

/// A channel of at most 16 bits. Those above `bits` may hold anything.
std::uint32_t narrow(const FormatInfo& format, std::uint32_t word, std::uint32_t bits, bool alpha) {
  const auto most = static_cast<std::int32_t>((1U << bits) - 1);
  const auto value = std::bit_cast<float>(word);
  if (format.scalar != Scalar::floating) {
    return word;
  }
  if (format.name.ends_with("float")) {
    return small_float(std::abs(value), 10) | (std::signbit(value) ? 0x8000U : 0U);
  }
  const bool is_signed = format.name.ends_with("snorm");
  const float clamped = std::isnan(value) ? 0 : std::clamp(value, is_signed ? -1.0F : 0.0F, 1.0F);
  const std::int32_t scale = is_signed ? most / 2 : most;
  return static_cast<std::uint32_t>(
      std::lround((format.srgb && !alpha ? encode_srgb(clamped) : clamped) * static_cast<float>(scale)));
}

}  // namespace

std::array<std::byte, 16> pack_texel(Format format, const ClearValue& value) {
  const FormatInfo& texel = info(format);
  const auto color = std::bit_cast<std::array<float, 4>>(value);
  ClearValue words{};
  if (format == Format::rgb9e5_float) {
    words[0] = shared_exponent(color);
  } else if (format == Format::rg11b10_float) {
    words[0] = small_float(color[0], 6) | small_float(color[1], 6) << 11U | small_float(color[2], 5) << 22U;
  } else {
    const bool blue_first = format == Format::bgra8_unorm || format == Format::bgra8_srgb;
    for (std::uint32_t i = 0, at = 0; i < texel.channels; ++i) {
      const std::uint32_t bits =
          format == Format::rgb10a2_unorm ? (i < 3 ? 10 : 2) : texel.block_bytes * 8U / texel.channels;
      const std::uint32_t given = value[blue_first && i < 3 ? 2 - i : i];
      words[at / 32] |= bits == 32 ? given : (narrow(texel, given, bits, i == 3) & ((1U << bits) - 1)) << (at % 32);
      at += bits;
    }
  }
  return std::bit_cast<std::array<std::byte, 16>>(words);
}

Extent in_whole_blocks(const ImageRegion& texels) {
  const std::uint32_t block = info(texels.image->desc().shape.format).block_size;
  const Extent size = texels.region.size;
  return {align_up(size.width, block), align_up(size.height, block), size.depth};
}

}  // namespace weft::rhi
