#include "d3d12/convert.hpp"

#include <algorithm>
#include <array>

#include "base/numbers.hpp"

namespace weft::d3d12 {
namespace {

/// In the order of `Format`.
constexpr std::array<DXGI_FORMAT, format_count> formats{
    DXGI_FORMAT_UNKNOWN,
    DXGI_FORMAT_R8_UNORM,
    DXGI_FORMAT_R8_SNORM,
    DXGI_FORMAT_R8_UINT,
    DXGI_FORMAT_R8_SINT,
    DXGI_FORMAT_R8G8_UNORM,
    DXGI_FORMAT_R8G8_SNORM,
    DXGI_FORMAT_R8G8_UINT,
    DXGI_FORMAT_R8G8_SINT,
    DXGI_FORMAT_R8G8B8A8_UNORM,
    DXGI_FORMAT_R8G8B8A8_SNORM,
    DXGI_FORMAT_R8G8B8A8_UINT,
    DXGI_FORMAT_R8G8B8A8_SINT,
    DXGI_FORMAT_R8G8B8A8_UNORM_SRGB,
    DXGI_FORMAT_B8G8R8A8_UNORM,
    DXGI_FORMAT_B8G8R8A8_UNORM_SRGB,
    DXGI_FORMAT_R16_UNORM,
    DXGI_FORMAT_R16_SNORM,
    DXGI_FORMAT_R16_UINT,
    DXGI_FORMAT_R16_SINT,
    DXGI_FORMAT_R16_FLOAT,
    DXGI_FORMAT_R16G16_UNORM,
    DXGI_FORMAT_R16G16_SNORM,
    DXGI_FORMAT_R16G16_UINT,
    DXGI_FORMAT_R16G16_SINT,
    DXGI_FORMAT_R16G16_FLOAT,
    DXGI_FORMAT_R16G16B16A16_UNORM,
    DXGI_FORMAT_R16G16B16A16_SNORM,
    DXGI_FORMAT_R16G16B16A16_UINT,
    DXGI_FORMAT_R16G16B16A16_SINT,
    DXGI_FORMAT_R16G16B16A16_FLOAT,
    DXGI_FORMAT_R32_UINT,
    DXGI_FORMAT_R32_SINT,
    DXGI_FORMAT_R32_FLOAT,
    DXGI_FORMAT_R32G32_UINT,
    DXGI_FORMAT_R32G32_SINT,
    DXGI_FORMAT_R32G32_FLOAT,
    DXGI_FORMAT_R32G32B32_UINT,
    DXGI_FORMAT_R32G32B32_SINT,
    DXGI_FORMAT_R32G32B32_FLOAT,
    DXGI_FORMAT_R32G32B32A32_UINT,
    DXGI_FORMAT_R32G32B32A32_SINT,
    DXGI_FORMAT_R32G32B32A32_FLOAT,
    DXGI_FORMAT_R10G10B10A2_UNORM,
    DXGI_FORMAT_R11G11B10_FLOAT,
    DXGI_FORMAT_R9G9B9E5_SHAREDEXP,
    DXGI_FORMAT_D16_UNORM,
    DXGI_FORMAT_D32_FLOAT,
    DXGI_FORMAT_D24_UNORM_S8_UINT,
    DXGI_FORMAT_D32_FLOAT_S8X24_UINT,
    DXGI_FORMAT_BC1_UNORM,
    DXGI_FORMAT_BC1_UNORM_SRGB,
    DXGI_FORMAT_BC3_UNORM,
    DXGI_FORMAT_BC3_UNORM_SRGB,
    DXGI_FORMAT_BC4_UNORM,
    DXGI_FORMAT_BC5_UNORM,
    DXGI_FORMAT_BC6H_UF16,
    DXGI_FORMAT_BC7_UNORM,
    DXGI_FORMAT_BC7_UNORM_SRGB,
};

struct DepthFormat {
  DXGI_FORMAT resource;
  DXGI_FORMAT shader;
};

/// From `Format::d16_unorm` on.
constexpr std::array<DepthFormat, 4> depth_formats{{
    {DXGI_FORMAT_R16_TYPELESS, DXGI_FORMAT_R16_UNORM},
    {DXGI_FORMAT_R32_TYPELESS, DXGI_FORMAT_R32_FLOAT},
    {DXGI_FORMAT_R24G8_TYPELESS, DXGI_FORMAT_R24_UNORM_X8_TYPELESS},
    {DXGI_FORMAT_R32G8X24_TYPELESS, DXGI_FORMAT_R32_FLOAT_X8X24_TYPELESS},
}};

const DepthFormat& depth_format(Format format) { return depth_formats[index_of(format) - index_of(Format::d16_unorm)]; }

}  // namespace

DXGI_FORMAT native_format(Format format) {
  return index_of(format) < format_count ? formats[index_of(format)] : DXGI_FORMAT_UNKNOWN;
}

DXGI_FORMAT resource_format(Format format) {
  return info(format).depth ? depth_format(format).resource : native_format(format);
}

DXGI_FORMAT shader_format(Format format) {
  return info(format).depth ? depth_format(format).shader : native_format(format);
}

Format format_from(std::uint32_t format) {
  for (unsigned i = 1; i < format_count; ++i) {
    if (index_of(formats[i]) == format || index_of(resource_format(static_cast<Format>(i))) == format) {
      return static_cast<Format>(i);
    }
  }
  return Format::undefined;
}

D3D12_COMPARISON_FUNC native_compare(Compare compare) {
  // Both enumerations have the same order.
  return static_cast<D3D12_COMPARISON_FUNC>(D3D12_COMPARISON_FUNC_NEVER + index_of(compare));
}

D3D12_SAMPLER_DESC native_sampler(const Sampler& sampler) {
  // In the order of `Wrap`.
  static constexpr std::array wraps{D3D12_TEXTURE_ADDRESS_MODE_CLAMP, D3D12_TEXTURE_ADDRESS_MODE_WRAP,
                                    D3D12_TEXTURE_ADDRESS_MODE_MIRROR};
  // A filter's number is the sum of its properties. Anisotropy exists only with linear filtering throughout.
  const bool linear = sampler.filter == Filter::linear;
  const bool linear_mips = sampler.mip_filter == Filter::linear;
  const bool anisotropic = sampler.anisotropy > 1 && linear && linear_mips;
  const auto when = [](bool condition, D3D12_FILTER filter) { return condition ? index_of(filter) : 0U; };
  const unsigned filter = when(linear, D3D12_FILTER_MIN_MAG_LINEAR_MIP_POINT) |
                          when(linear_mips, D3D12_FILTER_MIN_MAG_POINT_MIP_LINEAR) |
                          when(anisotropic, D3D12_FILTER_ANISOTROPIC) |
                          when(sampler.compare != Compare::never, D3D12_FILTER_COMPARISON_MIN_MAG_MIP_POINT);
  return {.Filter = static_cast<D3D12_FILTER>(filter),
          .AddressU = wraps[index_of(sampler.wrap_u)],
          .AddressV = wraps[index_of(sampler.wrap_v)],
          .AddressW = wraps[index_of(sampler.wrap_w)],
          .MaxAnisotropy = std::clamp<UINT>(sampler.anisotropy, 1, D3D12_MAX_MAXANISOTROPY),
          .ComparisonFunc = native_compare(sampler.compare),
          .MaxLOD = static_cast<float>(sampler.max_mip)};
}

}  // namespace weft::d3d12
