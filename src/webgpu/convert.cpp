#include "webgpu/convert.hpp"

#include <algorithm>

#include "webgpu/extensions.hpp"

namespace weft::webgpu {
namespace {

struct FormatNames {
  Format format;
  WGPUTextureFormat texture;
  std::optional<WGPUVertexFormat> vertex{};  ///< A word for those that the shader unpacks: see `PackedInputs`.
};

constexpr FormatNames formats[] = {
    {Format::undefined, WGPUTextureFormat_Undefined},
    {Format::r8_unorm, WGPUTextureFormat_R8Unorm, WGPUVertexFormat_Unorm8},
    {Format::r8_snorm, WGPUTextureFormat_R8Snorm, WGPUVertexFormat_Snorm8},
    {Format::r8_uint, WGPUTextureFormat_R8Uint, WGPUVertexFormat_Uint8},
    {Format::r8_sint, WGPUTextureFormat_R8Sint, WGPUVertexFormat_Sint8},
    {Format::rg8_unorm, WGPUTextureFormat_RG8Unorm, WGPUVertexFormat_Unorm8x2},
    {Format::rg8_snorm, WGPUTextureFormat_RG8Snorm, WGPUVertexFormat_Snorm8x2},
    {Format::rg8_uint, WGPUTextureFormat_RG8Uint, WGPUVertexFormat_Uint8x2},
    {Format::rg8_sint, WGPUTextureFormat_RG8Sint, WGPUVertexFormat_Sint8x2},
    {Format::rgba8_unorm, WGPUTextureFormat_RGBA8Unorm, WGPUVertexFormat_Unorm8x4},
    {Format::rgba8_snorm, WGPUTextureFormat_RGBA8Snorm, WGPUVertexFormat_Snorm8x4},
    {Format::rgba8_uint, WGPUTextureFormat_RGBA8Uint, WGPUVertexFormat_Uint8x4},
    {Format::rgba8_sint, WGPUTextureFormat_RGBA8Sint, WGPUVertexFormat_Sint8x4},
    {Format::rgba8_srgb, WGPUTextureFormat_RGBA8UnormSrgb},
    {Format::bgra8_unorm, WGPUTextureFormat_BGRA8Unorm, WGPUVertexFormat_Uint32},
    {Format::bgra8_srgb, WGPUTextureFormat_BGRA8UnormSrgb},
    {Format::r16_unorm, WGPUTextureFormat_Undefined, WGPUVertexFormat_Unorm16},
    {Format::r16_snorm, WGPUTextureFormat_Undefined, WGPUVertexFormat_Snorm16},
    {Format::r16_uint, WGPUTextureFormat_R16Uint, WGPUVertexFormat_Uint16},
    {Format::r16_sint, WGPUTextureFormat_R16Sint, WGPUVertexFormat_Sint16},
    {Format::r16_float, WGPUTextureFormat_R16Float, WGPUVertexFormat_Float16},
    {Format::rg16_unorm, WGPUTextureFormat_Undefined, WGPUVertexFormat_Unorm16x2},
    {Format::rg16_snorm, WGPUTextureFormat_Undefined, WGPUVertexFormat_Snorm16x2},
    {Format::rg16_uint, WGPUTextureFormat_RG16Uint, WGPUVertexFormat_Uint16x2},
    {Format::rg16_sint, WGPUTextureFormat_RG16Sint, WGPUVertexFormat_Sint16x2},
    {Format::rg16_float, WGPUTextureFormat_RG16Float, WGPUVertexFormat_Float16x2},
    {Format::rgba16_unorm, WGPUTextureFormat_Undefined, WGPUVertexFormat_Unorm16x4},
    {Format::rgba16_snorm, WGPUTextureFormat_Undefined, WGPUVertexFormat_Snorm16x4},
    {Format::rgba16_uint, WGPUTextureFormat_RGBA16Uint, WGPUVertexFormat_Uint16x4},
    {Format::rgba16_sint, WGPUTextureFormat_RGBA16Sint, WGPUVertexFormat_Sint16x4},
    {Format::rgba16_float, WGPUTextureFormat_RGBA16Float, WGPUVertexFormat_Float16x4},
    {Format::r32_uint, WGPUTextureFormat_R32Uint, WGPUVertexFormat_Uint32},
    {Format::r32_sint, WGPUTextureFormat_R32Sint, WGPUVertexFormat_Sint32},
    {Format::r32_float, WGPUTextureFormat_R32Float, WGPUVertexFormat_Float32},
    {Format::rg32_uint, WGPUTextureFormat_RG32Uint, WGPUVertexFormat_Uint32x2},
    {Format::rg32_sint, WGPUTextureFormat_RG32Sint, WGPUVertexFormat_Sint32x2},
    {Format::rg32_float, WGPUTextureFormat_RG32Float, WGPUVertexFormat_Float32x2},
    {Format::rgb32_uint, WGPUTextureFormat_Undefined, WGPUVertexFormat_Uint32x3},
    {Format::rgb32_sint, WGPUTextureFormat_Undefined, WGPUVertexFormat_Sint32x3},
    {Format::rgb32_float, WGPUTextureFormat_Undefined, WGPUVertexFormat_Float32x3},
    {Format::rgba32_uint, WGPUTextureFormat_RGBA32Uint, WGPUVertexFormat_Uint32x4},
    {Format::rgba32_sint, WGPUTextureFormat_RGBA32Sint, WGPUVertexFormat_Sint32x4},
    {Format::rgba32_float, WGPUTextureFormat_RGBA32Float, WGPUVertexFormat_Float32x4},
    {Format::rgb10a2_unorm, WGPUTextureFormat_RGB10A2Unorm, WGPUVertexFormat_Uint32},
    {Format::rg11b10_float, WGPUTextureFormat_RG11B10Ufloat},
    {Format::rgb9e5_float, WGPUTextureFormat_RGB9E5Ufloat},
    {Format::d16_unorm, WGPUTextureFormat_Depth16Unorm},
    {Format::d32_float, WGPUTextureFormat_Depth32Float},
    {Format::d24_unorm_s8_uint, WGPUTextureFormat_Depth24PlusStencil8},
    {Format::d32_float_s8_uint, WGPUTextureFormat_Depth32FloatStencil8},
    {Format::bc1_unorm, WGPUTextureFormat_BC1RGBAUnorm},
    {Format::bc1_srgb, WGPUTextureFormat_BC1RGBAUnormSrgb},
    {Format::bc3_unorm, WGPUTextureFormat_BC3RGBAUnorm},
    {Format::bc3_srgb, WGPUTextureFormat_BC3RGBAUnormSrgb},
    {Format::bc4_unorm, WGPUTextureFormat_BC4RUnorm},
    {Format::bc5_unorm, WGPUTextureFormat_BC5RGUnorm},
    {Format::bc6h_float, WGPUTextureFormat_BC6HRGBUfloat},
    {Format::bc7_unorm, WGPUTextureFormat_BC7RGBAUnorm},
    {Format::bc7_srgb, WGPUTextureFormat_BC7RGBAUnormSrgb},
};
static_assert(std::size(formats) == format_count && std::ranges::is_sorted(formats, {}, &FormatNames::format));

const FormatNames& names_of(Format format) { return formats[index_of(format) < format_count ? index_of(format) : 0]; }

using UsageBit = std::pair<Usage, WGPUFlags>;

const UsageBit texture_usages[] = {
    {Usage::sampled, WGPUTextureUsage_TextureBinding}, {Usage::storage, WGPUTextureUsage_StorageBinding},
    {Usage::color, WGPUTextureUsage_RenderAttachment}, {Usage::depth, WGPUTextureUsage_RenderAttachment},
    {Usage::copy_src, WGPUTextureUsage_CopySrc},       {Usage::copy_dst, WGPUTextureUsage_CopyDst},
};

const UsageBit buffer_usages[] = {
    {Usage::uniform, WGPUBufferUsage_Uniform},   {Usage::storage, WGPUBufferUsage_Storage},
    {Usage::vertex, WGPUBufferUsage_Vertex},     {Usage::index, WGPUBufferUsage_Index},
    {Usage::indirect, WGPUBufferUsage_Indirect}, {Usage::copy_src, WGPUBufferUsage_CopySrc},
    {Usage::copy_dst, WGPUBufferUsage_CopyDst},
};

WGPUFlags flags_of(Usage usage, std::span<const UsageBit> bits) {
  WGPUFlags flags = 0;
  for (const auto& [ours, theirs] : bits) {
    flags |= any(usage, ours) ? theirs : 0;
  }
  return flags;
}

Usage usage_of(WGPUFlags flags, std::span<const UsageBit> bits) {
  Usage usage = Usage::none;
  for (const auto& [ours, theirs] : bits) {
    usage |= (flags & theirs) != 0 ? ours : Usage::none;
  }
  return usage;
}

}  // namespace

WGPUTextureFormat to_webgpu(Format format) {
  const WGPUTextureFormat standard = names_of(format).texture;
  return standard != WGPUTextureFormat_Undefined ? standard : extensions::norm16_format(format);
}

Format from_webgpu(WGPUTextureFormat format) {
  const auto* found =
      std::ranges::find(formats, format, [](const FormatNames& names) { return to_webgpu(names.format); });
  return found != std::end(formats) ? found->format : Format::undefined;
}

std::optional<WGPUVertexFormat> vertex_format(Format format) { return names_of(format).vertex; }

WGPUTextureUsage texture_usage(Usage usage) { return flags_of(usage, texture_usages); }

WGPUBufferUsage buffer_usage(Usage usage) { return flags_of(usage, buffer_usages); }

Usage usage_of_texture(WGPUTextureUsage usage, Format format) {
  return without(usage_of(usage, texture_usages), info(format).depth ? Usage::color : Usage::depth);
}

Usage usage_of_buffer(WGPUBufferUsage usage) { return usage_of(usage, buffer_usages); }

WGPUShaderStage to_webgpu(shader::Stages stages) {
  return (any(stages, shader::Stages::vertex) ? WGPUShaderStage_Vertex : 0) |
         (any(stages, shader::Stages::fragment) ? WGPUShaderStage_Fragment : 0) |
         (any(stages, shader::Stages::compute) ? WGPUShaderStage_Compute : 0);
}

WGPUTextureViewDimension to_webgpu(shader::ViewKind kind) {
  // In the order of `ViewKind`.
  constexpr std::array kinds{WGPUTextureViewDimension_2D, WGPUTextureViewDimension_2DArray, WGPUTextureViewDimension_3D,
                             WGPUTextureViewDimension_Cube, WGPUTextureViewDimension_CubeArray};
  return kinds[index_of(kind)];
}

}  // namespace weft::webgpu
