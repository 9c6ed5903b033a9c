#include "graph/targets.hpp"

#include <algorithm>

namespace weft::detail {
namespace {

/// A transient as large as what `like` draws to, named after the pass being declared.
Mention add_companion(Declaration& frame, const Target& like, std::string_view suffix, Format format,
                      std::uint32_t samples, Where where) {
  const ImageShape shape = frame.shape_of(like.image.bits, where);
  const Extent size = mip_extent(shape.size, like.range.first_mip);
  const std::string_view pass = frame.pass_labels.items().back().name();
  auto* text = static_cast<char*>(frame.arena.allocate(pass.size() + suffix.size()));
  std::ranges::copy(suffix, std::ranges::copy(pass, text).out);
  const ImageDesc desc{.format = format == Format::undefined ? shape.format : format,
                       .size = {size.width, size.height},
                       .layers = std::max<std::uint32_t>(resolve(like.range, shape).layer_count, 1),
                       .samples = std::max<std::uint32_t>(samples, shape.samples)};
  return Image{
      frame.add_resource(Name::lasting({text, pass.size() + suffix.size()}), where, {.shape = shape_from(desc)})};
}

/// Attaches `target`, or a multisampled image that is resolved into it.
[[gnu::noinline]] void attach_with_samples(Declaration& frame, const Target& target, Role role, std::uint32_t samples,
                                           Where where) {
  const std::uint32_t own = frame.shape_of(target.image.bits, where).samples;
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

[[gnu::always_inline]] inline void attach_as_asked(Declaration& frame, const Target& target, Role role,
                                                   std::uint32_t samples, Where where) {
  if (samples == 1) [[likely]] {
    attach(frame, target, target.start, role);
  } else {
    attach_with_samples(frame, target, role, samples, where);
  }
}

}  // namespace

void attach_resolve(Declaration& frame, const Target& target, Role role) {
  add_target_use(frame, target.resolve, target.resolve_range, Access::resolve_write, role.resolve_detail);
}

void reject_read_only(Declaration& frame, const ColorTarget& target, Where where) {
  frame.reject_resource(target.image.bits,
                        make_error(ErrorCode::attachment_mismatch, "is a colour target, which cannot be read-only"),
                        where);
}

void declare_targets(Declaration& frame, const Targets& targets, StoredClear* clears, Where where) {
  if (targets.color.too_many()) {
    frame.reject(ErrorCode::attachment_mismatch, where, "it has more than {} colour targets", limits::color_targets);
  }
  const std::span<const ColorTarget> color = targets.color.items();
  for (std::size_t i = 0; i < color.size(); ++i) {
    attach_as_asked(frame, color[i], color_role(i), targets.samples, where);
    start_color(frame, color[i], clears + i, where);
  }

  const DepthTarget& depth = targets.depth;
  if (depth.start == Start::clear) {
    clears[color.size()] = store(depth.value);
    if (!is_depth(depth.value.depth)) {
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
    attach_as_asked(frame, depth, depth_role, targets.samples, where);
  }
}

}  // namespace weft::detail
