#include "pipeline/checks.hpp"

#include <algorithm>
#include <bit>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "rhi/rules.hpp"
#include "shader/names.hpp"

namespace weft::detail {
namespace {

using shader::Location;
using Member = VertexStream::Member;

// The least that every API allows.
constexpr std::uint32_t max_vertex_locations = 16;
constexpr std::uint32_t max_vertex_stride = 2048;

Status need(bool used, bool present, std::string_view what, const DeviceInfo& device) {
  if (used && !present) {
    return fail(ErrorCode::unsupported, "it needs Features::{}, which {} lacks on {}", what, device.name,
                device.backend);
  }
  return {};
}

std::string_view numbers(Scalar scalar) {
  return scalar == Scalar::floating         ? "floats"
         : scalar == Scalar::signed_integer ? "signed integers"
                                            : "unsigned integers";
}

Format word_format(Scalar scalar, std::uint32_t components) {
  constexpr std::array<std::array<Format, 4>, 3> formats{{
      {Format::r32_float, Format::rg32_float, Format::rgb32_float, Format::rgba32_float},
      {Format::r32_uint, Format::rg32_uint, Format::rgb32_uint, Format::rgba32_uint},
      {Format::r32_sint, Format::rg32_sint, Format::rgb32_sint, Format::rgba32_sint},
  }};
  return formats.at(index_of(scalar)).at(components - 1);
}

bool is_vertex_format(Format format) {
  const FormatInfo& facts = info(format);
  return facts.block_bytes > 0 && facts.block_size == 1 && !facts.depth && !facts.srgb &&
         format != Format::rg11b10_float && format != Format::rgb9e5_float;
}

/// The format of each of an input's locations.
Result<Format> format_for(const Location& input, const Member& member) {
  const std::uint32_t bytes = member.bytes / input.locations;
  const bool divides = member.bytes % input.locations == 0;
  if (member.format != Format::undefined) {
    const FormatInfo& facts = info(member.format);
    if (!is_vertex_format(member.format)) {
      return fail(ErrorCode::pipeline_mismatch, "the attribute '{}' cannot have the format {}", member.name,
                  facts.name);
    }
    if (facts.scalar != input.scalar || !divides || facts.block_bytes > bytes) {
      return fail(ErrorCode::pipeline_mismatch,
                  "the attribute '{}' has {} bytes as {}, but the shader reads {} at {} location(s)", member.name,
                  member.bytes, facts.name, numbers(input.scalar), input.locations);
    }
    return member.format;
  }
  const bool known = member.element_bytes != 0;
  if (known && (member.element_bytes != 4 || member.floating != (input.scalar == Scalar::floating))) {
    return fail(ErrorCode::pipeline_mismatch,
                "the attribute '{}' holds {}-bit {}, but the shader reads 32-bit {}; give it a format if it is packed",
                member.name, member.element_bytes * 8, member.floating ? "floats" : "integers", numbers(input.scalar));
  }
  // A three-component position may feed a vec4, whose w is then 1.
  const std::uint32_t least = input.locations == 1 ? std::min(input.components, 3U) : input.components;
  if (!divides || bytes % 4 != 0 || bytes < least * 4 || bytes > 16) {
    return fail(
        ErrorCode::pipeline_mismatch,
        "the attribute '{}' has {} bytes, but the shader reads {} x {} 32-bit {}; give it a format if it is packed",
        member.name, member.bytes, input.locations, input.components, numbers(input.scalar));
  }
  return word_format(input.scalar, bytes / 4);
}

Result<std::pair<std::uint32_t, const Member*>> find_member(const Location& input,
                                                            std::span<const VertexStream> streams) {
  std::pair<std::uint32_t, const Member*> found{};
  std::vector<std::string> names;
  for (std::uint32_t stream = 0; stream < streams.size(); ++stream) {
    for (const Member& member : streams[stream].members) {
      names.push_back(member.name);
      if (member.name != std::to_string(input.location) && (member.name != input.name || input.name.empty())) {
        continue;
      }
      if (found.second != nullptr) {
        return fail(ErrorCode::pipeline_mismatch, "two attributes feed the vertex input '{}'", member.name);
      }
      found = {stream, &member};
    }
  }
  if (found.second == nullptr) {
    return fail(ErrorCode::pipeline_mismatch,
                "no attribute feeds the vertex input '{}' at location {}; the streams have {}", input.name,
                input.location, shader::quoted_list(names));
  }
  return found;
}

Status check_target(const shader::Program& program, const PipelineDesc& desc, std::uint32_t index, Format format,
                    const rhi::Device& device) {
  const FormatInfo& facts = info(format);
  const auto output = std::ranges::find_if(program.outputs, [&](const Location& candidate) {
    return candidate.location <= index && index < candidate.location + candidate.locations;
  });
  if (output == program.outputs.end()) {
    return {};
  }
  if (output->scalar != facts.scalar) {
    return fail(ErrorCode::pipeline_mismatch, "the output '{}' holds {}, but colour target {} is {}", output->name,
                numbers(output->scalar), index, facts.name);
  }
  const Blend blend = rhi::target_blend(program, desc, index, format);
  const auto written = static_cast<std::uint32_t>(std::bit_width(blend.write_mask & ((1U << facts.channels) - 1U)));
  if (output->components < written) {
    return fail(ErrorCode::pipeline_mismatch,
                "the output '{}' has {} components, which would leave the rest of colour target {} ({}) undefined",
                output->name, output->components, index, facts.name);
  }
  if (rhi::blends(blend) && !device.support(format).blendable) {
    return fail(ErrorCode::unsupported, "colour target {} is {}, which {} cannot blend", index, facts.name,
                device.info().name);
  }
  return {};
}

Status check_attachment(Format format, Usage usage, std::uint32_t samples, const rhi::Device& device) {
  const FormatSupport support = device.support(format);
  if (!any(support.usage, usage) || !std::has_single_bit(samples) || (support.samples & samples) == 0) {
    return fail(ErrorCode::unsupported, "{} cannot draw to {} as a {} target with {} sample(s)", device.info().name,
                info(format).name, usage == Usage::depth ? "depth" : "colour", samples);
  }
  return {};
}

}  // namespace

Status check_description(const PipelineDesc& desc, const DeviceInfo& device) {
  if (desc.vertex && desc.mesh) {
    return fail(ErrorCode::pipeline_mismatch, "a pipeline cannot have both a vertex and a mesh shader");
  }
  if (desc.task && !desc.mesh) {
    return fail(ErrorCode::pipeline_mismatch, "a task shader needs a mesh shader");
  }
  if (!desc.vertex && !desc.mesh && !desc.fragment) {
    return fail(ErrorCode::pipeline_mismatch, "a pipeline needs a shader");
  }
  if (!desc.vertex && !desc.streams.empty()) {
    return fail(ErrorCode::pipeline_mismatch, "vertex streams need a vertex shader");
  }
  if (desc.streams.size() > max_vertex_streams || desc.blend.size() > limits::color_targets) {
    return fail(ErrorCode::limit_exceeded, "a pipeline may have {} streams and {} blends, not {} and {}",
                max_vertex_streams, limits::color_targets, desc.streams.size(), desc.blend.size());
  }
  for (const VertexStream& stream : desc.streams) {
    if (stream.stride > max_vertex_stride || stream.stride % 4 != 0) {
      return fail(ErrorCode::pipeline_mismatch, "a vertex has {} bytes, but must have a multiple of 4 up to {}",
                  stream.stride, max_vertex_stride);
    }
  }
  WEFT_TRY(need(static_cast<bool>(desc.mesh), device.features.mesh_shaders, "mesh_shaders", device));
  WEFT_TRY(need(desc.fill == Fill::wireframe, device.features.wireframe, "wireframe", device));
  return need(desc.depth.clamp, device.features.depth_clamp, "depth_clamp", device);
}

Status check_program(const shader::Program& program, const rhi::Device& device) {
  const DeviceInfo& facts = device.info();
  for (const shader::Slot& slot : program.slots) {
    const Status status =
        need(slot.kind == shader::SlotKind::table, facts.features.texture_tables, "texture_tables", facts);
    if (!status) {
      return fail(ErrorCode::unsupported, "for '{}' {}", slot.names[0], status.error().message);
    }
    if (slot.kind == shader::SlotKind::uniform_buffer && slot.bytes > facts.limits.uniform_bytes) {
      return fail(ErrorCode::limit_exceeded, "the block '{}' has {} bytes, but {} allows {}", slot.names[0], slot.bytes,
                  facts.name, facts.limits.uniform_bytes);
    }
    if (slot.storage_format != Format::undefined && !any(device.support(slot.storage_format).usage, Usage::storage)) {
      return fail(ErrorCode::unsupported, "'{}' is {}, which {} cannot use as a storage image", slot.names[0],
                  info(slot.storage_format).name, facts.name);
    }
  }
  return {};
}

Result<std::vector<rhi::VertexInput>> match_streams(const shader::Program& program,
                                                    std::span<const VertexStream> streams) {
  std::vector<rhi::VertexInput> inputs;
  for (const Location& input : program.inputs) {
    if (input.location + input.locations > max_vertex_locations) {
      return fail(ErrorCode::limit_exceeded, "the vertex input '{}' reaches beyond the first {} locations", input.name,
                  max_vertex_locations);
    }
    WEFT_TRY_SET(const auto found, find_member(input, streams));
    const auto& [stream, member] = found;
    WEFT_TRY_SET(const Format format, format_for(input, *member));
    const std::uint32_t step = member->bytes / input.locations;
    const std::uint32_t alignment = std::min<std::uint32_t>(info(format).block_bytes, 4);
    if (member->offset % alignment != 0 || step % alignment != 0 ||
        std::uint64_t{member->offset} + member->bytes > streams[stream].stride) {
      return fail(ErrorCode::pipeline_mismatch,
                  "the attribute '{}' must lie within its vertex, at a multiple of {} bytes", member->name, alignment);
    }
    for (std::uint32_t i = 0; i < input.locations; ++i) {
      inputs.push_back({input.location + i, stream, member->offset + i * step, format});
    }
  }
  return inputs;
}

Status check_variant(const shader::Program& program, const PipelineDesc& desc, const Variant& variant,
                     const rhi::Device& device) {
  const DeviceInfo& facts = device.info();
  WEFT_TRY(need(variant.wireframe, facts.features.wireframe, "wireframe", facts));
  for (std::uint32_t i = 0; i < variant.color.size() && variant.color[i] != Format::undefined; ++i) {
    if (i >= facts.limits.color_targets) {
      return fail(ErrorCode::unsupported, "{} allows {} colour targets", facts.name, facts.limits.color_targets);
    }
    WEFT_TRY(check_attachment(variant.color[i], Usage::color, variant.samples, device));
    WEFT_TRY(check_target(program, desc, i, variant.color[i], device));
  }
  if (desc.alpha_to_coverage &&
      (program.outputs.empty() || program.outputs[0].location != 0 || program.outputs[0].components < 4)) {
    return fail(ErrorCode::pipeline_mismatch, "alpha to coverage needs an output with alpha at location 0");
  }
  return variant.depth == Format::undefined ? Status()
                                            : check_attachment(variant.depth, Usage::depth, variant.samples, device);
}

}  // namespace weft::detail
