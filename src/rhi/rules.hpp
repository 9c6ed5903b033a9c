#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "rhi/device.hpp"

// Decisions that every executor would otherwise have to make alike.

namespace weft::rhi {

/// What a device's name must contain: from the options, or else from the environment.
std::string wanted_device(const GpuOptions& options);

/// Whether a device of this name is the wanted one, whatever the case of their letters.
bool is_wanted(std::string_view name, std::string_view wanted);

/// The view through which a scope draws to a range of an image.
Result<const View*> target_view(Resource& image, Range range);

/// How fragments reach a colour target. Nothing reaches one that the shader does not write, and integers are never
/// blended, so that one description serves a colour target and a target of ids beside it.
Blend target_blend(const shader::Program& program, const PipelineDesc& desc, std::uint32_t target, Format format);

/// Whether it does anything but replace.
inline bool blends(const Blend& blend) { return blend.color != BlendEquation{} || blend.alpha != BlendEquation{}; }

/// The depth and stencil state that counts for a variant: no test of what it lacks, no write to what is read-only.
DepthState depth_state(const PipelineDesc& desc, const Variant& variant);
StencilState stencil_state(const PipelineDesc& desc, const Variant& variant);

inline bool is_wireframe(const PipelineDesc& desc, const Variant& variant) {
  return variant.wireframe || desc.fill == Fill::wireframe;
}

inline bool is_strip(Topology topology) {
  return topology == Topology::triangle_strip || topology == Topology::line_strip;
}

/// The bytes of one block of texels in a buffer. Of depth and stencil, only the depth is copied.
inline std::uint32_t copied_bytes(const FormatInfo& format) { return format.stencil ? 4 : format.block_bytes; }

}  // namespace weft::rhi
