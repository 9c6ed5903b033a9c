#include "webgpu/pipelines.hpp"

#include <algorithm>
#include <cmath>

#include "rhi/rules.hpp"
#include "webgpu/convert.hpp"

namespace weft::webgpu {
namespace {

// Each in the order of Weft's enumeration.
constexpr std::array topologies{WGPUPrimitiveTopology_TriangleList, WGPUPrimitiveTopology_TriangleStrip,
                                WGPUPrimitiveTopology_LineList, WGPUPrimitiveTopology_LineStrip,
                                WGPUPrimitiveTopology_PointList};
constexpr std::array culls{WGPUCullMode_None, WGPUCullMode_Back, WGPUCullMode_Front};
constexpr std::array stencil_ops{WGPUStencilOperation_Keep,           WGPUStencilOperation_Zero,
                                 WGPUStencilOperation_Replace,        WGPUStencilOperation_IncrementClamp,
                                 WGPUStencilOperation_DecrementClamp, WGPUStencilOperation_Invert,
                                 WGPUStencilOperation_IncrementWrap,  WGPUStencilOperation_DecrementWrap};
constexpr std::array factors{WGPUBlendFactor_Zero,     WGPUBlendFactor_One,
                             WGPUBlendFactor_Src,      WGPUBlendFactor_OneMinusSrc,
                             WGPUBlendFactor_SrcAlpha, WGPUBlendFactor_OneMinusSrcAlpha,
                             WGPUBlendFactor_Dst,      WGPUBlendFactor_OneMinusDst,
                             WGPUBlendFactor_DstAlpha, WGPUBlendFactor_OneMinusDstAlpha};
constexpr std::array blend_ops{WGPUBlendOperation_Add, WGPUBlendOperation_Subtract, WGPUBlendOperation_ReverseSubtract,
                               WGPUBlendOperation_Min, WGPUBlendOperation_Max};

WGPUBlendComponent blend_component(BlendEquation equation) {
  // These two ignore their factors, which WebGPU wants to be one.
  if (equation.op == BlendOp::min || equation.op == BlendOp::max) {
    equation.src = equation.dst = Factor::one;
  }
  return {blend_ops.at(index_of(equation.op)), factors.at(index_of(equation.src)), factors.at(index_of(equation.dst))};
}

WGPUStencilFaceState stencil_face(const StencilFace& face) {
  return {to_webgpu(face.compare), stencil_ops.at(index_of(face.fail)), stencil_ops.at(index_of(face.depth_fail)),
          stencil_ops.at(index_of(face.pass))};
}

WGPUDepthStencilState depth_stencil(const PipelineDesc& desc, const Variant& variant) {
  const DepthState depth = rhi::depth_state(desc, variant);
  const StencilState stencil = rhi::stencil_state(desc, variant);
  const bool biased = desc.topology == Topology::triangles || desc.topology == Topology::triangle_strip;
  return {.format = to_webgpu(variant.depth),
          .depthWriteEnabled = depth.write ? WGPUOptionalBool_True : WGPUOptionalBool_False,
          .depthCompare = to_webgpu(depth.compare),
          .stencilFront = stencil_face(stencil.front),
          .stencilBack = stencil_face(stencil.back),
          .stencilReadMask = stencil.read_mask,
          .stencilWriteMask = stencil.write_mask,
          .depthBias = biased ? static_cast<std::int32_t>(std::lround(depth.bias)) : 0,
          .depthBiasSlopeScale = biased ? depth.slope_bias : 0};
}

WGPUPrimitiveState primitive(const PipelineDesc& desc, bool short_indices) {
  const WGPUIndexFormat indices = short_indices ? WGPUIndexFormat_Uint16 : WGPUIndexFormat_Uint32;
  return {.topology = topologies.at(index_of(desc.topology)),
          .stripIndexFormat = rhi::is_strip(desc.topology) ? indices : WGPUIndexFormat_Undefined,
          .frontFace = desc.front == Winding::clockwise ? WGPUFrontFace_CW : WGPUFrontFace_CCW,
          .cullMode = culls.at(index_of(desc.cull)),
          .unclippedDepth = desc.depth.clamp};
}

using StreamPlaces = std::array<std::uint8_t, max_vertex_streams>;

StreamPlaces places_of(std::span<const rhi::VertexInput> inputs) {
  StreamPlaces places{};
  std::uint8_t next = 0;
  for (const bool read : {true, false}) {
    for (std::uint32_t stream = 0; stream < max_vertex_streams; ++stream) {
      if ((std::ranges::count(inputs, stream, &rhi::VertexInput::stream) != 0) == read) {
        places.at(stream) = next++;
      }
    }
  }
  return places;
}

Chores chores_of(const Pipeline::State& state) {
  Chores chores{.cuts_out = state.desc.alpha_to_coverage && state.variant.samples == 1};
  for (const rhi::VertexInput& input : state.inputs) {
    if (is_packed_input(input.format)) {
      chores.packed[input.location] = input.format;
    }
  }
  return chores;
}

/// The arrays that a render pipeline's descriptor points to.
struct Arrays {
  Arrays(const shader::Program& source, const Pipeline::State& state) {
    for (const rhi::VertexInput& input : state.inputs) {
      attributes.at(input.stream).push_back({*vertex_format(input.format), input.offset, input.location});
    }
    const StreamPlaces places = places_of(state.inputs);
    streams.resize(state.desc.streams.size());
    for (std::size_t i = 0; i < streams.size(); ++i) {
      const VertexStream& stream = state.desc.streams[i];
      streams.at(places.at(i)) = {stream.per_instance ? WGPUVertexStepMode_Instance : WGPUVertexStepMode_Vertex,
                                  stream.stride, attributes.at(i).size(), attributes.at(i).data()};
    }
    for (const Format format : state.variant.color) {
      if (format == Format::undefined) {
        break;
      }
      const Blend blend = rhi::target_blend(source, state.desc, count_of(targets), format);
      WGPUBlendState& equations = blends.at(targets.size());
      equations = {blend_component(blend.color), blend_component(blend.alpha)};
      targets.push_back({.format = to_webgpu(format),
                         .blend = rhi::blends(blend) ? &equations : nullptr,
                         .writeMask = blend.write_mask});
    }
  }

  std::array<std::vector<WGPUVertexAttribute>, max_vertex_streams> attributes;
  std::vector<WGPUVertexBufferLayout> streams;
  std::array<WGPUBlendState, limits::color_targets> blends{};
  std::vector<WGPUColorTargetState> targets;
};

/// Only a pipeline with a fragment shader can name colour targets, and it must name those of its pass.
Result<Owned<WGPUShaderModule>> idle_fragment_shader(const Device& device) {
  const WGPUShaderSourceWGSL code{{.sType = WGPUSType_ShaderSourceWGSL}, to_webgpu("@fragment fn main() {}")};
  const WGPUShaderModuleDescriptor descriptor{.nextInChain = &code.chain};
  return device.create([&] { return wgpuDeviceCreateShaderModule(device.handle(), &descriptor); });
}

Result<Owned<WGPURenderPipeline>> build_render(const Device& device, const shader::Program& source, const Form& form,
                                               const Pipeline::State& state, bool short_indices) {
  const auto& [desc, inputs, variant] = state;
  const Arrays arrays(source, state);
  WGPUFragmentState fragment{.targetCount = arrays.targets.size(), .targets = arrays.targets.data()};
  Owned<WGPUShaderModule> idle;
  if (source.modules.size() > 1) {
    fragment.module = form.modules[1].get();
    fragment.entryPoint = to_webgpu(source.modules[1].entry);
  } else if (!arrays.targets.empty()) {
    WEFT_TRY_SET(idle, idle_fragment_shader(device));
    fragment.module = idle.get();
    fragment.entryPoint = to_webgpu("main");
  }
  const WGPUDepthStencilState depth = depth_stencil(desc, variant);
  const WGPURenderPipelineDescriptor descriptor{
      .layout = form.layout.get(),
      .vertex = {.module = form.modules[0].get(),
                 .entryPoint = to_webgpu(source.modules[0].entry),
                 .bufferCount = arrays.streams.size(),
                 .buffers = arrays.streams.data()},
      .primitive = primitive(desc, short_indices),
      .depthStencil = variant.depth != Format::undefined ? &depth : nullptr,
      .multisample = {.count = variant.samples,
                      .mask = ~0U,
                      .alphaToCoverageEnabled = desc.alpha_to_coverage && variant.samples > 1},
      .fragment = fragment.module != nullptr ? &fragment : nullptr};
  return device.create([&] {
    return rhi::is_wireframe(desc, variant) ? extensions::create_wireframe_pipeline(device.handle(), descriptor)
                                            : wgpuDeviceCreateRenderPipeline(device.handle(), &descriptor);
  });
}

}  // namespace

Pipeline::Pipeline(const Program& program, std::optional<State> state)
    : rhi::Pipeline(program.owner()),
      group_count(program.source.group_count),
      constant_bytes(program.source.constants.bytes),
      constant_stages(static_cast<std::uint32_t>(to_webgpu(program.source.constants.stages))),
      strip(state && rhi::is_strip(state->desc.topology)),
      stream_places(state ? places_of(state->inputs) : StreamPlaces{}),
      program_(program),
      state_(std::move(state)) {}

Result<std::unique_ptr<rhi::Pipeline>> Pipeline::create(const Program& program, std::optional<State> state) {
  auto pipeline = std::make_unique<Pipeline>(program, std::move(state));
  WEFT_TRY_SET(pipeline->usual_, pipeline->build({}));
  return pipeline;
}

Result<PipelineHandle> Pipeline::build(const Circumstances& circumstances) const {
  const Device& device = device_of(*this);
  WEFT_TRY_SET(const Form* form, program_.form(circumstances.fits, state_ ? chores_of(*state_) : Chores{}));
  PipelineHandle built;
  if (state_) {
    WEFT_TRY_SET(built.render,
                 build_render(device, program_.source, *form, *state_, circumstances.short_strip_indices));
    return built;
  }
  const WGPUComputePipelineDescriptor descriptor{
      .layout = form->layout.get(),
      .compute = {.module = form->modules[0].get(), .entryPoint = to_webgpu(program_.source.modules[0].entry)}};
  WEFT_TRY_SET(built.compute,
               device.create([&] { return wgpuDeviceCreateComputePipeline(device.handle(), &descriptor); }));
  return built;
}

Result<const PipelineHandle*> Pipeline::under(const Circumstances& circumstances) const {
  if (circumstances == Circumstances{}) {
    return &usual_;
  }
  const std::lock_guard lock(mutex_);
  auto found = others_.find(circumstances);
  if (found == others_.end()) {
    WEFT_TRY_SET(PipelineHandle built, build(circumstances));
    found = others_.emplace(circumstances, std::move(built)).first;
  }
  return &found->second;
}

Result<std::unique_ptr<rhi::Pipeline>> Device::create_kernel(const rhi::Program& program) {
  return Pipeline::create(static_cast<const Program&>(program), std::nullopt);
}

Result<std::unique_ptr<rhi::Pipeline>> Device::create_pipeline(const rhi::Program& program, const PipelineDesc& desc,
                                                               std::span<const rhi::VertexInput> inputs,
                                                               const Variant& variant) {
  Pipeline::State state{desc, {inputs.begin(), inputs.end()}, variant};
  state.desc.vertex = state.desc.fragment = {};
  return Pipeline::create(static_cast<const Program&>(program), std::move(state));
}

}  // namespace weft::webgpu
