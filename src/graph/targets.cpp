#include "graph/targets.hpp"

#include <algorithm>

namespace weft::detail {
namespace {

/// The accesses of one kind of attachment.
struct Role {
  Access write;
  Access read_write;
  std::uint8_t resolve_detail;
};

constexpr Role depth_role{Access::depth_write, Access::depth_read_write, 0};

constexpr Role color_role(std::size_t number) {
  return {Access::color_write, Access::color_read_write, static_cast<std::uint8_t>(number + 1)};
}

Range one_mip(Range range) {
  range.mip_count = std::max<std::uint8_t>(range.mip_count, 1);
  return range;
}

/// A transient as large as what `like` draws to, named after the pass being declared.
Mention add_companion(Declaration& frame, const Target& like, std::string_view suffix, Format format,
                      std::uint32_t samples, Where where) {
  const ImageShape shape = frame.shape_of(like.image.bits, where);
  const Extent size = mip_extent(shape.size, like.range.first_mip);
  const std::string_view pass = frame.pass_labels.items().back().name();
  auto* text = static_cast<char*>(frame.arena.allocate(pass.size() + suffix.size(), 1));
  std::ranges::copy(suffix, std::ranges::copy(pass, text).out);
  return Image{frame.add_resource(Name::lasting({text, pass.size() + suffix.size()}), where, [&](ResourceDecl& decl) {
    decl.shape = shape_from({.format = format == Format::undefined ? shape.format : format,
                             .size = {size.width, size.height},
                             .layers = std::max<std::uint32_t>(resolve(like.range, shape).layer_count, 1),
                             .samples = std::max<std::uint32_t>(samples, shape.samples)});
  })};
}

void attach(Declaration& frame, const Target& target, Start start, Role role) {
  Access access = start == Start::keep ? role.read_write : role.write;
  if (start == Start::read_only) {
    access = Access::depth_read;
  }
  frame.add_use(target.image, access, one_mip(target.range), start == Start::clear ? UseDecl::cleared : 0);
  if (target.resolve.bits != 0) {
    frame.add_use(target.resolve, Access::resolve_write, one_mip(target.resolve_range), role.resolve_detail);
  }
}

/// Attaches `target`, or a multisampled image that is resolved into it.
void attach_with_samples(Declaration& frame, const Target& target, Role role, std::uint32_t samples, Where where) {
  const std::uint32_t own = samples == 1 ? 1 : frame.shape_of(target.image.bits, where).samples;
  if (own == samples) {
    attach(frame, target, target.start, role);
  } else if (own != 1 || samples == 0 || target.resolve.bits != 0) {
    frame.reject_resource(
        target.image.bits,
        make_error(ErrorCode::attachment_mismatch, "has {} samples, but the pass asks for {}", own, samples), where);
  } else if (target.start != Start::clear && target.start != Start::discard) {
    frame.reject_resource(target.image.bits,
                          make_error(ErrorCode::attachment_mismatch,
                                     "has one sample, so a pass with {} cannot start from its contents: clear it, or "
                                     "draw to a multisampled image of your own",
                                     samples),
                          where);
  } else {
    const std::string_view suffix = role.write == Access::depth_write ? " depth samples" : " samples";
    const Mention many = add_companion(frame, target, suffix, Format::undefined, samples, where);
    attach(frame, {.image = many, .resolve = target.image, .resolve_range = target.range}, target.start, role);
  }
}

bool writable_color(Declaration& frame, const ColorTarget& target, Where where) {
  if (target.start == Start::read_only) {
    frame.reject_resource(target.image.bits,
                          make_error(ErrorCode::attachment_mismatch, "is a colour target, which cannot be read-only"),
                          where);
  }
  return target.start != Start::read_only;
}

}  // namespace

std::size_t clear_count(const Targets& targets) {
  const std::span<const ColorTarget> color = targets.color.items();
  const bool clears = targets.depth.start == Start::clear ||
                      std::ranges::any_of(color, [](const Target& target) { return target.start == Start::clear; });
  return clears ? color.size() + 1 : 0;
}

void declare_target(Declaration& frame, const ColorTarget& target, Start start, StoredClear* clear, Where where) {
  if (writable_color(frame, target, where)) {
    attach(frame, target, start, color_role(0));
  }
  if (start == Start::clear) {
    *clear = store(target.value);
  }
}

void declare_targets(Declaration& frame, const Targets& targets, StoredClear* clears, Where where) {
  if (targets.color.too_many()) {
    frame.reject(ErrorCode::attachment_mismatch, where, "it has more than {} colour targets", limits::color_targets);
  }
  const std::span<const ColorTarget> color = targets.color.items();
  for (std::size_t i = 0; i < color.size(); ++i) {
    if (writable_color(frame, color[i], where)) {
      attach_with_samples(frame, color[i], color_role(i), targets.samples, where);
    }
    if (color[i].start == Start::clear) {
      clears[i] = store(color[i].value);
    }
  }

  const DepthTarget& depth = targets.depth;
  if (depth.start == Start::clear) {
    clears[color.size()] = store(depth.value);
    if (!(depth.value.depth >= 0 && depth.value.depth <= 1)) {
      frame.reject(ErrorCode::invalid_command, where, "depth is cleared to {}, outside 0 to 1", depth.value.depth);
    }
  }
  if (depth.own && color.empty()) {
    frame.reject(ErrorCode::attachment_mismatch, where, "its own depth image needs a colour target to give its size");
  } else if (depth.own) {
    Target own = depth;
    own.image = add_companion(frame, color[0], " depth", Format::d32_float, targets.samples, where);
    attach(frame, own, Start::clear, depth_role);
  } else if (depth.image.bits != 0 || depth.start != Start::keep) {
    attach_with_samples(frame, depth, depth_role, targets.samples, where);
  }
}

}  // namespace weft::detail
