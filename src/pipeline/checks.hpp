#pragma once

#include <vector>

#include "rhi/device.hpp"

// What must hold before an executor is asked for a pipeline.

namespace weft::detail {

/// That the stages make a pipeline, and that the device has the features of its fixed state.
Status check_description(const PipelineDesc& desc, const DeviceInfo& device);

/// That the device can bind and run what the shaders declare.
Status check_program(const shader::Program& program, const rhi::Device& device);

/// Finds each vertex input's member in the streams. Members that the shader does not read are passed over.
Result<std::vector<rhi::VertexInput>> match_streams(const shader::Program& program,
                                                    std::span<const VertexStream> streams);

/// That the shaders and the device can draw to these targets.
Status check_variant(const shader::Program& program, const PipelineDesc& desc, const Variant& variant,
                     const rhi::Device& device);

}  // namespace weft::detail
