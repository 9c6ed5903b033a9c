#include "rhi/rules.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace weft::rhi {

std::string wanted_device(const GpuOptions& options) {
  const char* variable = std::getenv("WEFT_DEVICE");
  return options.device.empty() && variable != nullptr ? variable : options.device;
}

bool is_wanted(std::string_view name, std::string_view wanted) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  return wanted.empty() || !std::ranges::search(name, wanted, {}, lower, lower).empty();
}

Result<const View*> target_view(Resource& image, Range range) {
  auto& target = static_cast<Image&>(image);
  return target.view({range, range.layer_count > 1 ? shader::ViewKind::flat_array : shader::ViewKind::flat,
                      info(target.desc().shape.format).depth ? Usage::depth : Usage::color});
}

Blend target_blend(const shader::Program& program, const PipelineDesc& desc, std::uint32_t target, Format format) {
  if (std::ranges::none_of(program.outputs, [target](const shader::Location& output) {
        return target >= output.location && target < output.location + output.locations;
      })) {
    return {.write_mask = 0};
  }
  Blend blend = desc.blend.empty() ? Blend{} : desc.blend[std::min<std::size_t>(target, desc.blend.size() - 1)];
  blend.write_mask &= 0xFU;
  return info(format).scalar == Scalar::floating ? blend : Blend{.write_mask = blend.write_mask};
}

DepthState depth_state(const PipelineDesc& desc, const Variant& variant) {
  DepthState depth = desc.depth;
  depth.write = depth.write && variant.depth != Format::undefined && !variant.depth_read_only;
  return depth;
}

StencilState stencil_state(const PipelineDesc& desc, const Variant& variant) {
  const StencilState& stencil = desc.stencil;
  if (!info(variant.depth).stencil) {
    return {.write_mask = 0};
  }
  if (variant.depth_read_only) {
    return {{stencil.front.compare}, {stencil.back.compare}, stencil.read_mask, 0, stencil.reference};
  }
  return stencil;
}

}  // namespace weft::rhi
