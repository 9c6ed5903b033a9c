#include "vulkan/pipelines.hpp"

#include <cstring>

#include "rhi/rules.hpp"
#include "shader/usage.hpp"
#include "vulkan/convert.hpp"
#include "vulkan/descriptors.hpp"
#include "vulkan/shader_features.hpp"
#include "vulkan/shader_limits.hpp"

namespace weft::vulkan {
namespace {

Status create_layout(Device& device, NativeProgram& program) {
  const shader::Program& source = *program.source;
  std::vector<VkDescriptorSetLayout> sets;
  for (std::uint32_t group = 0; group < source.group_count; ++group) {
    const auto slots = std::ranges::equal_range(source.slots, group, {}, &shader::Slot::group);
    WEFT_TRY_SET(SetLayout * set, device.set_layout({slots.begin(), slots.end()}));
    program.sets.push_back(set);
    sets.push_back(set->get());
  }
  program.bindings.constants = {to_vulkan(source.constants.stages), 0, align_up(source.constants.bytes, 4)};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = count_of(sets),
                                        .pSetLayouts = sets.data(),
                                        .pushConstantRangeCount = source.constants.bytes > 0 ? 1U : 0U,
                                        .pPushConstantRanges = &program.bindings.constants};
  WEFT_TRY(WEFT_VK_CREATE(program.layout, device.vk(), vkCreatePipelineLayout, info));
  program.bindings.layout = program.layout.get();
  return {};
}

constexpr std::uint32_t all_channels = 4;

void note_stores(const shader::Binary& binary, NativeProgram& program) {
  const std::vector<shader::Slot>& slots = program.source->slots;
  const auto stores_to_image = [](const shader::Slot& slot) {
    return slot.kind == shader::SlotKind::storage_image && slot.writes;
  };
  if (std::ranges::none_of(slots, stores_to_image)) {
    return;
  }
  for (const auto& [variable, channels] : shader::find_stored_channels(binary)) {
    if (const shader::Slot* slot = shader::slot_of(*program.source, binary, variable)) {
      std::uint32_t& least = program.stored_channels[slot - slots.data()];
      least = std::min(least, channels);
    }
  }
}

/// In the order of `Factor`.
constexpr std::array factors{VK_BLEND_FACTOR_ZERO,      VK_BLEND_FACTOR_ONE,
                             VK_BLEND_FACTOR_SRC_COLOR, VK_BLEND_FACTOR_ONE_MINUS_SRC_COLOR,
                             VK_BLEND_FACTOR_SRC_ALPHA, VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                             VK_BLEND_FACTOR_DST_COLOR, VK_BLEND_FACTOR_ONE_MINUS_DST_COLOR,
                             VK_BLEND_FACTOR_DST_ALPHA, VK_BLEND_FACTOR_ONE_MINUS_DST_ALPHA};
/// In the order of `Topology`.
constexpr std::array topologies{VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP,
                                VK_PRIMITIVE_TOPOLOGY_LINE_LIST, VK_PRIMITIVE_TOPOLOGY_LINE_STRIP,
                                VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
/// In the order of `Cull`.
constexpr std::array<VkCullModeFlags, 3> culls{VK_CULL_MODE_NONE, VK_CULL_MODE_BACK_BIT, VK_CULL_MODE_FRONT_BIT};
static_assert(index_of(BlendOp::max) == VK_BLEND_OP_MAX && index_of(StencilOp::invert) == VK_STENCIL_OP_INVERT &&
                  index_of(Winding::clockwise) == VK_FRONT_FACE_CLOCKWISE,
              "these enumerations have Vulkan's order");

using BlendStates = std::array<VkPipelineColorBlendAttachmentState, limits::color_targets>;

/// Channels that share an exponent are written together, and then Vulkan wants the alpha that they lack named too.
Result<VkColorComponentFlags> write_mask(const Blend& blend, Format format) {
  constexpr VkColorComponentFlags rgb = VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT | VK_COLOR_COMPONENT_B_BIT;
  const VkColorComponentFlags written = blend.write_mask & rgb;
  if (format != Format::rgb9e5_float) {
    return blend.write_mask;
  }
  if (written != 0 && written != rgb) {
    return fail(ErrorCode::pipeline_mismatch, "a write mask must have all channels of {} or none", info(format).name);
  }
  return written != 0 ? rgb | VK_COLOR_COMPONENT_A_BIT : 0;
}

Result<BlendStates> blend_states(const shader::Program& source, const PipelineDesc& desc,
                                 std::span<const Format> targets) {
  BlendStates states{};
  for (std::uint32_t i = 0; i < targets.size(); ++i) {
    const Blend blend = rhi::target_blend(source, desc, i, targets[i]);
    WEFT_TRY_SET(const VkColorComponentFlags channels, write_mask(blend, targets[i]));
    states[i] = {.blendEnable = rhi::blends(blend),
                 .srcColorBlendFactor = factors[index_of(blend.color.src)],
                 .dstColorBlendFactor = factors[index_of(blend.color.dst)],
                 .colorBlendOp = static_cast<VkBlendOp>(blend.color.op),
                 .srcAlphaBlendFactor = factors[index_of(blend.alpha.src)],
                 .dstAlphaBlendFactor = factors[index_of(blend.alpha.dst)],
                 .alphaBlendOp = static_cast<VkBlendOp>(blend.alpha.op),
                 .colorWriteMask = channels};
  }
  return states;
}

VkPipelineDepthStencilStateCreateInfo depth_state(const PipelineDesc& desc, const Variant& variant) {
  const DepthState depth = rhi::depth_state(desc, variant);
  const StencilState stencil = rhi::stencil_state(desc, variant);
  const auto face = [&](const StencilFace& side) {
    const auto op = [](StencilOp given) { return static_cast<VkStencilOp>(given); };
    return VkStencilOpState{op(side.fail),           op(side.pass),     op(side.depth_fail),
                            to_vulkan(side.compare), stencil.read_mask, stencil.write_mask};
  };
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
          .depthTestEnable = variant.depth != Format::undefined,
          .depthWriteEnable = depth.write,
          .depthCompareOp = to_vulkan(depth.compare),
          .stencilTestEnable = stencil.front != StencilFace{} || stencil.back != StencilFace{},
          .front = face(stencil.front),
          .back = face(stencil.back)};
}

VkPipelineRasterizationStateCreateInfo raster_state(const PipelineDesc& desc, const Variant& variant) {
  // Vulkan finds the facing in framebuffer space, after the flipped viewport: it is the one on the screen.
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
          .depthClampEnable = desc.depth.clamp,
          .polygonMode = rhi::is_wireframe(desc, variant) ? VK_POLYGON_MODE_LINE : VK_POLYGON_MODE_FILL,
          .cullMode = culls[index_of(desc.cull)],
          .frontFace = static_cast<VkFrontFace>(desc.front),
          .depthBiasEnable = desc.depth.bias != 0 || desc.depth.slope_bias != 0,
          .depthBiasConstantFactor = desc.depth.bias,
          .depthBiasSlopeFactor = desc.depth.slope_bias,
          .lineWidth = 1};
}

/// Vertex input and assembly.
class VertexState {
 public:
  Status fill(const Device& device, const PipelineDesc& desc, std::span<const rhi::VertexInput> inputs) {
    const VkPhysicalDeviceLimits& limits = device.limits();
    for (const VertexStream& stream : desc.streams) {
      if (stream.stride > limits.maxVertexInputBindingStride) {
        return fail(ErrorCode::unsupported, "a vertex on this device has at most {} bytes, not {}",
                    limits.maxVertexInputBindingStride, stream.stride);
      }
      if (const std::uint32_t unit = device.facts().stride_alignment;
          unit != 0 && (stream.stride == 0 || stream.stride % unit != 0)) {
        return fail(ErrorCode::unsupported, "a vertex on this device has a multiple of {} bytes, not {}", unit,
                    stream.stride);
      }
      bindings_.push_back({count_of(bindings_), stream.stride,
                           stream.per_instance ? VK_VERTEX_INPUT_RATE_INSTANCE : VK_VERTEX_INPUT_RATE_VERTEX});
    }
    for (const rhi::VertexInput& given : inputs) {
      if (!any(device.support(given.format).usage, Usage::vertex) ||
          given.location >= limits.maxVertexInputAttributes) {
        return fail(ErrorCode::unsupported, "this device has no {} vertex input at location {}",
                    info(given.format).name, given.location);
      }
      attributes_.push_back({given.location, given.stream, to_vulkan(given.format), given.offset});
    }
    input.vertexBindingDescriptionCount = count_of(bindings_);
    input.pVertexBindingDescriptions = bindings_.data();
    input.vertexAttributeDescriptionCount = count_of(attributes_);
    input.pVertexAttributeDescriptions = attributes_.data();
    assembly.topology = topologies[index_of(desc.topology)];
    // As on the APIs that cannot turn it off.
    assembly.primitiveRestartEnable = rhi::is_strip(desc.topology);
    return {};
  }

  VkPipelineVertexInputStateCreateInfo input{.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  VkPipelineInputAssemblyStateCreateInfo assembly{.sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO};

 private:
  std::vector<VkVertexInputBindingDescription> bindings_;
  std::vector<VkVertexInputAttributeDescription> attributes_;
};

constexpr std::array dynamic_states{VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR,
                                    VK_DYNAMIC_STATE_STENCIL_REFERENCE};
constexpr VkPipelineDynamicStateCreateInfo dynamic_state{.sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                                         .dynamicStateCount = count_of(dynamic_states),
                                                         .pDynamicStates = dynamic_states.data()};
constexpr VkPipelineViewportStateCreateInfo viewport_state{
    .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1};

bool made_by(std::span<const std::byte> cache, const VkPhysicalDeviceProperties& device) {
  VkPipelineCacheHeaderVersionOne header{};
  if (cache.size() < sizeof(header)) {
    return false;
  }
  std::memcpy(&header, cache.data(), sizeof(header));
  return header.vendorID == device.vendorID && header.deviceID == device.deviceID &&
         std::ranges::equal(header.pipelineCacheUUID, device.pipelineCacheUUID);
}

}  // namespace

Result<std::unique_ptr<rhi::Program>> Device::create_program(const shader::Program& source) {
  auto program = std::make_unique<NativeProgram>(*this, source);
  program->stored_channels.assign(source.slots.size(), all_channels);
  for (const shader::Module& module : source.modules) {
    WEFT_TRY_SET(const shader::Binary binary, shader::Binary::parse(module.spirv));
    WEFT_TRY(check_features(source, module, binary, *this));
    WEFT_TRY(check_demands(module, facts_));
    note_stores(binary, *program);
  }
  WEFT_TRY(check_slot_counts(source, *this));
  for (const shader::Module& module : source.modules) {
    if (module.stage == shader::Stages::compute) {
      program->bindings.bind_point = VK_PIPELINE_BIND_POINT_COMPUTE;
    }
    const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = module.spirv.size() * sizeof(std::uint32_t),
                                        .pCode = module.spirv.data()};
    WEFT_TRY(WEFT_VK_CREATE(program->modules.emplace_back(), vk_, vkCreateShaderModule, code));
    program->stages.push_back({.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                               .stage = static_cast<VkShaderStageFlagBits>(to_vulkan(module.stage)),
                               .module = program->modules.back().get(),
                               .pName = module.entry.c_str()});
  }
  WEFT_TRY(create_layout(*this, *program));
  return program;
}

Result<std::unique_ptr<rhi::Pipeline>> Device::create_kernel(const rhi::Program& program) {
  const auto& native = static_cast<const NativeProgram&>(program);
  const VkComputePipelineCreateInfo created{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                            .stage = native.stages.front(),
                                            .layout = native.layout.get()};
  VkPipeline handle = VK_NULL_HANDLE;
  WEFT_TRY(WEFT_VK(vk_, vkCreateComputePipelines, vk_.device, pipeline_cache_.get(), 1, &created, nullptr, &handle));
  auto pipeline = std::make_unique<NativePipeline>(*this, native);
  pipeline->handle = {vk_, handle};
  return pipeline;
}

Result<std::unique_ptr<rhi::Pipeline>> Device::create_pipeline(const rhi::Program& program, const PipelineDesc& desc,
                                                               std::span<const rhi::VertexInput> inputs,
                                                               const Variant& variant) {
  const auto& native = static_cast<const NativeProgram&>(program);
  RenderingFormats formats = rendering_formats(variant);
  WEFT_TRY(check_stage_resources(*native.source, formats.color_count, limits()));
  WEFT_TRY_SET(const BlendStates blends,
               blend_states(*native.source, desc, {variant.color.data(), formats.color_count}));
  formats.color_count = std::max(formats.color_count, facts_.pads_depth_pipelines ? 1U : 0U);

  const VkPipelineRenderingCreateInfo rendering = formats.create_info();
  VertexState vertices;
  WEFT_TRY(vertices.fill(*this, desc, inputs));
  const VkPipelineRasterizationStateCreateInfo raster = raster_state(desc, variant);
  const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                  .attachmentCount = formats.color_count,
                                                  .pAttachments = blends.data()};
  const VkPipelineMultisampleStateCreateInfo multisample{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      .rasterizationSamples = formats.samples,
      .alphaToCoverageEnable = desc.alpha_to_coverage};
  const VkPipelineDepthStencilStateCreateInfo depth = depth_state(desc, variant);
  const VkGraphicsPipelineCreateInfo created{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                             .pNext = &rendering,
                                             .stageCount = count_of(native.stages),
                                             .pStages = native.stages.data(),
                                             .pVertexInputState = &vertices.input,
                                             .pInputAssemblyState = &vertices.assembly,
                                             .pViewportState = &viewport_state,
                                             .pRasterizationState = &raster,
                                             .pMultisampleState = &multisample,
                                             .pDepthStencilState = &depth,
                                             .pColorBlendState = &blend,
                                             .pDynamicState = &dynamic_state,
                                             .layout = native.layout.get()};
  VkPipeline handle = VK_NULL_HANDLE;
  WEFT_TRY(WEFT_VK(vk_, vkCreateGraphicsPipelines, vk_.device, pipeline_cache_.get(), 1, &created, nullptr, &handle));
  auto pipeline = std::make_unique<NativePipeline>(*this, native);
  pipeline->handle = {vk_, handle};
  if (depth.stencilTestEnable != VK_FALSE) {
    pipeline->stencil_reference = desc.stencil.reference;
  }
  return pipeline;
}

void Device::load_pipeline_cache(std::span<const std::byte> bytes) {
  if (!made_by(bytes, facts_.properties)) {
    return;
  }
  const VkPipelineCacheCreateInfo created{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                          .initialDataSize = bytes.size(),
                                          .pInitialData = bytes.data()};
  if (const Status status = WEFT_VK_CREATE(pipeline_cache_, vk_, vkCreatePipelineCache, created); !status) {
    log(Severity::info, "the pipeline cache starts empty: " + status.error().message);
  }
}

std::vector<std::byte> Device::save_pipeline_cache() {
  const auto read = [&](std::uint32_t* count, std::byte* bytes) {
    std::size_t size = *count;
    const VkResult result = vk_.vkGetPipelineCacheData(vk_.device, pipeline_cache_.get(), &size, bytes);
    *count = static_cast<std::uint32_t>(size);
    return *count == size ? result : VK_ERROR_OUT_OF_HOST_MEMORY;
  };
  Result<std::vector<std::byte>> bytes = enumerate<std::byte>("vkGetPipelineCacheData", read);
  if (!bytes) {
    log(Severity::info, "the pipeline cache is not saved: " + bytes.error().message);
    return {};
  }
  return std::move(*bytes);
}

}  // namespace weft::vulkan
