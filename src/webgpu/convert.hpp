#pragma once

#include "rhi/objects.hpp"
#include "webgpu/api.hpp"

// Weft's enumerations in WebGPU's terms.

namespace weft::webgpu {

/// Nothing if it is no vertex format.
std::optional<WGPUVertexFormat> vertex_format(Format format);

WGPUTextureUsage texture_usage(Usage usage);
WGPUBufferUsage buffer_usage(Usage usage);
Usage usage_of_texture(WGPUTextureUsage usage, Format format);
Usage usage_of_buffer(WGPUBufferUsage usage);

WGPUShaderStage to_webgpu(shader::Stages stages);
WGPUTextureViewDimension to_webgpu(shader::ViewKind kind);

inline WGPUCompareFunction to_webgpu(Compare compare) {
  static_assert(WGPUCompareFunction_Always - WGPUCompareFunction_Never == index_of(Compare::always));
  return static_cast<WGPUCompareFunction>(WGPUCompareFunction_Never + index_of(compare));
}

/// A size, with its layers in place of the depth unless it is a volume's.
inline WGPUExtent3D to_webgpu(Extent size, std::uint32_t layers) {
  return {size.width, size.height, size.depth * layers};
}

}  // namespace weft::webgpu
