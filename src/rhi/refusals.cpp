#include "rhi/refusals.hpp"

#include <algorithm>
#include <bit>

namespace weft::rhi {

std::vector<const shader::Slot*> element_slots(const shader::Program& program, std::uint32_t group) {
  std::vector<const shader::Slot*> slots;
  for (const shader::Slot& slot : program.slots) {
    slots.insert(slots.end(), slot.group == group ? slot.count : 0, &slot);
  }
  return slots;
}

Failure in_attachment(Error error, const Structure& frame, const Attachment& attachment, std::uint32_t resource) {
  const std::uint32_t pass = frame.pass_of(attachment.use);
  error.pass = frame.pass_name(pass);
  error.resource = frame.resource_name(resource);
  error.where = frame.pass_labels[pass].where;
  return Failure(std::move(error));
}

Status check_averaged(const Device& device, const Structure& frame, const Attachment& attachment) {
  const FormatInfo& texel = info(frame.resources[attachment.resource].shape.format);
  if (attachment.resolve == no_index || (!texel.depth && texel.scalar == Scalar::floating)) {
    return {};
  }
  return in_attachment(
      make_error(ErrorCode::unsupported, "the executor '{}' cannot resolve '{}', since it holds {}",
                 device.info().backend, frame.resource_name(attachment.resource), texel.depth ? "depth" : "integers"),
      frame, attachment, attachment.resource);
}

Status check_depths_rise(const Device& device, float min_depth, float max_depth) {
  if (min_depth <= max_depth) {
    return {};
  }
  return fail(ErrorCode::unsupported, "the executor '{}' takes no viewport whose depths run backwards",
              device.info().backend);
}

std::string_view image_lack(const Device& device, const ImageLimits& limits, const ImageShape& shape, Usage usage) {
  const FormatInfo& texel = info(shape.format);
  const FormatSupport support = device.support(shape.format);
  const bool volume = shape.kind == ImageKind::volume;
  usage = without(usage, Usage::memoryless);
  if (usage == Usage::none || !contains(without(support.usage, Usage::vertex), usage) || (volume && texel.depth)) {
    return "that kind and usage";
  }
  if (std::max({shape.size.width, shape.size.height, shape.size.depth}) > (volume ? limits.volume_side : limits.side) ||
      shape.layers > limits.layers || packed_bytes(shape) > limits.bytes || shape.size.width % texel.block_size != 0 ||
      shape.size.height % texel.block_size != 0) {
    return "that size";
  }
  if (shape.samples > 1 &&
      (!std::has_single_bit(shape.samples) || (support.samples & shape.samples) == 0 || any(usage, Usage::storage))) {
    return "that many samples";
  }
  return {};
}

Status check_names_window(const weft::Surface& surface) {
  using Kind = weft::Surface::Kind;
  const bool needs_display = surface.kind == Kind::xlib || surface.kind == Kind::wayland;
  if (surface.kind == Kind::none || surface.kind > Kind::native || surface.window == 0 ||
      (needs_display && surface.display == nullptr)) {
    return fail(ErrorCode::invalid_call, "the surface names no window");
  }
  return {};
}

}  // namespace weft::rhi
