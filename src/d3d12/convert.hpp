#pragma once

#include "d3d12/api.hpp"
#include "weft/pipeline.hpp"

namespace weft::d3d12 {

/// The format of a colour image, of a vertex input, or of a depth target's view.
DXGI_FORMAT native_format(Format format);
/// What an image is created with. Depth is typeless, so that it can be sampled too.
DXGI_FORMAT resource_format(Format format);
/// What shaders see. Of depth and stencil, that is the depth.
DXGI_FORMAT shader_format(Format format);
/// The format of an image that was created with this one, or `Format::undefined`.
Format format_from(std::uint32_t format);

D3D12_COMPARISON_FUNC native_compare(Compare compare);
D3D12_SAMPLER_DESC native_sampler(const Sampler& sampler);

}  // namespace weft::d3d12
