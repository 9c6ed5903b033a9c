#include "d3d12/pipelines.hpp"

#include <algorithm>
#include <cmath>

#include "d3d12/convert.hpp"
#include "rhi/rules.hpp"

namespace weft::d3d12 {
namespace {

D3D12_SHADER_BYTECODE code_of(std::string_view bytecode) {
  return {bytecode.empty() ? nullptr : bytecode.data(), bytecode.size()};
}

/// Alpha's factors may not name a colour. Its fourth channel is the same thing.
D3D12_BLEND native_factor(Factor factor, bool alpha) {
  // In the order of `Factor`.
  static constexpr std::array colors{
      D3D12_BLEND_ZERO,       D3D12_BLEND_ONE,           D3D12_BLEND_SRC_COLOR,  D3D12_BLEND_INV_SRC_COLOR,
      D3D12_BLEND_SRC_ALPHA,  D3D12_BLEND_INV_SRC_ALPHA, D3D12_BLEND_DEST_COLOR, D3D12_BLEND_INV_DEST_COLOR,
      D3D12_BLEND_DEST_ALPHA, D3D12_BLEND_INV_DEST_ALPHA};
  const bool names_color = index_of(factor) % 4 >= 2;
  return colors[index_of(factor) + (alpha && names_color ? 2 : 0)];
}

D3D12_RENDER_TARGET_BLEND_DESC native_blend(const Blend& blend) {
  // Both enumerations have the same order.
  const auto op = [](BlendOp value) { return static_cast<D3D12_BLEND_OP>(D3D12_BLEND_OP_ADD + index_of(value)); };
  return {.BlendEnable = rhi::blends(blend),
          .SrcBlend = native_factor(blend.color.src, false),
          .DestBlend = native_factor(blend.color.dst, false),
          .BlendOp = op(blend.color.op),
          .SrcBlendAlpha = native_factor(blend.alpha.src, true),
          .DestBlendAlpha = native_factor(blend.alpha.dst, true),
          .BlendOpAlpha = op(blend.alpha.op),
          .LogicOp = D3D12_LOGIC_OP_NOOP,
          .RenderTargetWriteMask = blend.write_mask};
}

D3D12_DEPTH_STENCILOP_DESC native_face(const StencilFace& face) {
  // Both enumerations have the same order.
  const auto op = [](StencilOp value) {
    return static_cast<D3D12_STENCIL_OP>(D3D12_STENCIL_OP_KEEP + index_of(value));
  };
  return {op(face.fail), op(face.depth_fail), op(face.pass), native_compare(face.compare)};
}

D3D12_DEPTH_STENCIL_DESC native_depth(const PipelineDesc& desc, const Variant& variant) {
  const DepthState depth = rhi::depth_state(desc, variant);
  const StencilState stencil = rhi::stencil_state(desc, variant);
  return {.DepthEnable = variant.depth != Format::undefined,
          .DepthWriteMask = depth.write ? D3D12_DEPTH_WRITE_MASK_ALL : D3D12_DEPTH_WRITE_MASK_ZERO,
          .DepthFunc = native_compare(depth.compare),
          .StencilEnable = stencil.front != StencilFace{} || stencil.back != StencilFace{},
          .StencilReadMask = stencil.read_mask,
          .StencilWriteMask = stencil.write_mask,
          .FrontFace = native_face(stencil.front),
          .BackFace = native_face(stencil.back)};
}

D3D12_RASTERIZER_DESC native_rasterizer(const PipelineDesc& desc, const Variant& variant) {
  // In the order of `Cull`.
  static constexpr std::array culls{D3D12_CULL_MODE_NONE, D3D12_CULL_MODE_BACK, D3D12_CULL_MODE_FRONT};
  return {.FillMode = rhi::is_wireframe(desc, variant) ? D3D12_FILL_MODE_WIREFRAME : D3D12_FILL_MODE_SOLID,
          .CullMode = culls[index_of(desc.cull)],
          .FrontCounterClockwise = desc.front == Winding::counter_clockwise,
          .DepthBias = static_cast<INT>(std::lround(desc.depth.bias)),
          .SlopeScaledDepthBias = desc.depth.slope_bias,
          .DepthClipEnable = !desc.depth.clamp,
          .MultisampleEnable = variant.samples > 1};
}

struct Primitives {
  D3D12_PRIMITIVE_TOPOLOGY topology;
  D3D12_PRIMITIVE_TOPOLOGY_TYPE type;
};

/// In the order of `Topology`.
constexpr std::array<Primitives, 5> primitives{{
    {D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST, D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE},
    {D3D_PRIMITIVE_TOPOLOGY_TRIANGLESTRIP, D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE},
    {D3D_PRIMITIVE_TOPOLOGY_LINELIST, D3D12_PRIMITIVE_TOPOLOGY_TYPE_LINE},
    {D3D_PRIMITIVE_TOPOLOGY_LINESTRIP, D3D12_PRIMITIVE_TOPOLOGY_TYPE_LINE},
    {D3D_PRIMITIVE_TOPOLOGY_POINTLIST, D3D12_PRIMITIVE_TOPOLOGY_TYPE_POINT},
}};

Result<std::vector<D3D12_INPUT_ELEMENT_DESC>> input_layout(const Device& device, const PipelineDesc& desc,
                                                           std::span<const rhi::VertexInput> inputs) {
  std::vector<D3D12_INPUT_ELEMENT_DESC> elements;
  for (const rhi::VertexInput& input : inputs) {
    const VertexStream& stream = desc.streams[input.stream];
    if (stream.stride > D3D12_REQ_MULTI_ELEMENT_STRUCTURE_SIZE_IN_BYTES) {
      return fail(ErrorCode::unsupported, "a vertex has at most {} bytes on this device, not {}",
                  D3D12_REQ_MULTI_ELEMENT_STRUCTURE_SIZE_IN_BYTES, stream.stride);
    }
    if (!any(device.support(input.format).usage, Usage::vertex)) {
      return fail(ErrorCode::unsupported, "this device has no vertex attributes of {}", info(input.format).name);
    }
    elements.push_back({input_semantic, input.location, native_format(input.format), input.stream, input.offset,
                        stream.per_instance ? D3D12_INPUT_CLASSIFICATION_PER_INSTANCE_DATA
                                            : D3D12_INPUT_CLASSIFICATION_PER_VERTEX_DATA,
                        stream.per_instance ? 1U : 0U});
  }
  return elements;
}

void set_targets(D3D12_GRAPHICS_PIPELINE_STATE_DESC& state, const shader::Program& program, const PipelineDesc& desc,
                 const Variant& variant) {
  state.BlendState = {.AlphaToCoverageEnable = desc.alpha_to_coverage, .IndependentBlendEnable = 1};
  for (std::uint32_t i = 0; i < limits::color_targets; ++i) {
    const bool present = state.NumRenderTargets == i && variant.color[i] != Format::undefined;
    state.NumRenderTargets += present ? 1 : 0;
    state.RTVFormats[i] = present ? native_format(variant.color[i]) : DXGI_FORMAT_UNKNOWN;
    state.BlendState.RenderTarget[i] =
        native_blend(present ? rhi::target_blend(program, desc, i, variant.color[i]) : Blend{});
  }
  state.DSVFormat = native_format(variant.depth);
  state.SampleDesc = {variant.samples, 0};
}

}  // namespace

Result<Com<ID3D12PipelineState>> create_compute_state(Device& device, ID3D12RootSignature* signature,
                                                      std::string_view bytecode) {
  const D3D12_COMPUTE_PIPELINE_STATE_DESC desc{signature, code_of(bytecode)};
  return make<ID3D12PipelineState>("CreateComputePipelineState", [&](auto&&... made) {
    return device.native().CreateComputePipelineState(&desc, made...);
  });
}

Result<std::unique_ptr<rhi::Pipeline>> Device::create_kernel(const rhi::Program& program) {
  const auto& source = static_cast<const NativeProgram&>(program);
  auto pipeline = std::make_unique<NativePipeline>(source);
  WEFT_TRY_SET(pipeline->state, create_compute_state(*this, source.signature.get(), source.bytecode.compute));
  return pipeline;
}

Result<std::unique_ptr<rhi::Pipeline>> Device::create_pipeline(const rhi::Program& program, const PipelineDesc& desc,
                                                               std::span<const rhi::VertexInput> inputs,
                                                               const Variant& variant) {
  const auto& source = static_cast<const NativeProgram&>(program);
  WEFT_TRY_SET(const std::vector<D3D12_INPUT_ELEMENT_DESC> elements, input_layout(*this, desc, inputs));
  D3D12_GRAPHICS_PIPELINE_STATE_DESC state{.pRootSignature = source.signature.get(),
                                           .VS = code_of(source.bytecode.vertex),
                                           .PS = code_of(source.bytecode.pixel),
                                           .SampleMask = ~0U,
                                           .RasterizerState = native_rasterizer(desc, variant),
                                           .DepthStencilState = native_depth(desc, variant),
                                           .InputLayout = {elements.data(), count_of(elements)},
                                           .PrimitiveTopologyType = primitives[index_of(desc.topology)].type};
  set_targets(state, *source.source, desc, variant);
  const auto create = [&](D3D12_INDEX_BUFFER_STRIP_CUT_VALUE cut) {
    state.IBStripCutValue = cut;
    return make<ID3D12PipelineState>("CreateGraphicsPipelineState", [&](auto&&... made) {
      return native_->CreateGraphicsPipelineState(&state, made...);
    });
  };
  auto pipeline = std::make_unique<NativePipeline>(source);
  if (rhi::is_strip(desc.topology)) {
    WEFT_TRY_SET(pipeline->state, create(D3D12_INDEX_BUFFER_STRIP_CUT_VALUE_0xFFFFFFFF));
    WEFT_TRY_SET(pipeline->short_strips, create(D3D12_INDEX_BUFFER_STRIP_CUT_VALUE_0xFFFF));
  } else {
    WEFT_TRY_SET(pipeline->state, create(D3D12_INDEX_BUFFER_STRIP_CUT_VALUE_DISABLED));
  }
  pipeline->topology = primitives[index_of(desc.topology)].topology;
  std::ranges::transform(desc.streams, pipeline->strides.begin(), &VertexStream::stride);
  return pipeline;
}

}  // namespace weft::d3d12
