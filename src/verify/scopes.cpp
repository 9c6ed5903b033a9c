#include <algorithm>

#include "verify/model.hpp"

// Checks that each rendering scope has the attachments that its passes declare, and notes what they do to them.

namespace weft::verifier {
namespace {

bool is_depth(Access access) {
  return access == Access::depth_read || access == Access::depth_write || access == Access::depth_read_write;
}

class ScopeCheck {
 public:
  ScopeCheck(Model& model, std::uint32_t index)
      : model_(model),
        index_(index),
        scope_(model.plan.scopes[index]),
        attachments_(scope_.attachments.of(model.plan.attachments)),
        colors_(scope_.attachments.count - (scope_.has_depth ? 1 : 0)),
        targets_(model.targets[index]) {}

  bool run() {
    for (std::uint32_t at = scope_.passes.first; at < scope_.passes.end(); ++at) {
      const PlannedPass& planned = model_.plan.passes[at];
      const PassDecl& pass = model_.frame.passes[planned.pass];
      if (!expect(planned.scope == index_ && pass.kind == PassKind::raster, "holds a pass that is not its own") ||
          !expect(pass.parts <= 1 || scope_.passes.count == 1, "is shared by a pass that is split into parts") ||
          !expect(match_attachments(planned.pass, at == scope_.passes.first), "has other attachments than its pass")) {
        return false;
      }
      match_resolves(planned.pass);
    }
    for (std::uint32_t slot = 0; slot < attachments_.size(); ++slot) {
      if (!expect(attachments_[slot].resolve == no_index || targets_[slot].resolver != no_index,
                  "resolves to something that no pass asked for") ||
          !expect(fills_scope(attachments_[slot]), "has another size or sample count than its attachments")) {
        return false;
      }
      check_layout(slot);
    }
    return true;
  }

 private:
  bool expect(bool holds, std::string_view text) { return model_.findings.expect(holds, "scope", index_, text); }

  [[nodiscard]] bool names(std::uint32_t slot, const Use& use) const {
    return attachments_[slot].resource == use.resource && attachments_[slot].range == use.range;
  }

  [[nodiscard]] const ImageShape& shape_of(std::uint32_t resource) const {
    return model_.frame.resources[resource].shape;
  }

  bool match_attachments(std::uint32_t pass, bool opens) {
    std::uint32_t colors = 0;
    bool depth = false;
    for (std::uint32_t index = model_.frame.first_use(pass); index < model_.frame.passes[pass].uses_end; ++index) {
      const Use& use = model_.uses[index];
      if (!is_attachment(use.access) || use.access == Access::resolve_write) {
        continue;
      }
      std::uint32_t slot = colors_;
      if (is_depth(use.access)) {
        depth = true;
      } else {
        // A second mention of a colour attachment is the same attachment.
        for (slot = 0; slot < colors && !names(slot, use);) {
          ++slot;
        }
        colors += slot == colors ? 1 : 0;
      }
      if (colors > colors_ || slot >= attachments_.size() || !names(slot, use)) {
        return false;
      }
      targets_[slot].written |= writes(use.access);
      targets_[slot].drawn_after_resolve |= writes(use.access);
      check_clear(index, attachments_[slot], opens);
    }
    return colors == colors_ && depth == scope_.has_depth;
  }

  [[nodiscard]] bool clears(std::uint32_t use) const {
    const UseDecl& declared = model_.frame.uses[use];
    return (declared.access == Access::color_write || declared.access == Access::depth_write) &&
           declared.detail == UseDecl::cleared;
  }

  /// Only a load operation clears, and it takes its value from `Attachment::use`.
  void check_clear(std::uint32_t index, const Attachment& attachment, bool opens) {
    const Use& use = model_.uses[index];
    const bool has_value =
        attachment.use < model_.uses.size() && clears(attachment.use) && model_.uses[attachment.use].pass == use.pass &&
        model_.uses[attachment.use].resource == use.resource && model_.uses[attachment.use].range == use.range;
    if (clears(index) && (!opens || attachment.load != LoadOp::clear || !has_value)) {
      model_.findings.add(ViolationKind::wrong_contents, use.pass, use.resource,
                          "{} asks for {} to be cleared, but its scope does not do that for it",
                          model_.findings.pass(use.pass), model_.findings.resource(use.resource));
    }
  }

  /// A resolve that the scope does not perform writes nothing, which shows when its target is read.
  void match_resolves(std::uint32_t pass) {
    std::array<bool, max_targets> taken{};
    for (std::uint32_t index = model_.frame.first_use(pass); index < model_.frame.passes[pass].uses_end; ++index) {
      const Use& use = model_.uses[index];
      if (use.access != Access::resolve_write) {
        continue;
      }
      std::uint32_t slot = model_.frame.uses[index].detail - 1U;
      if (info(shape_of(use.resource).format).depth) {
        slot = colors_;
      } else if (slot == no_index) {
        for (slot = 0; slot < colors_ && (taken[slot] || shape_of(attachments_[slot].resource).samples == 1);) {
          ++slot;
        }
      }
      if (slot < attachments_.size()) {
        taken[slot] = true;
        if (attachments_[slot].resolve == use.resource && attachments_[slot].resolve_range == use.range) {
          targets_[slot].resolver = pass;
          targets_[slot].drawn_after_resolve = false;
        }
      }
    }
  }

  [[nodiscard]] bool fills_scope(const Attachment& attachment) const {
    const ImageShape& shape = shape_of(attachment.resource);
    const Extent size = mip_extent(shape.size, attachment.range.first_mip);
    const std::uint32_t layers = shape.kind == ImageKind::volume ? size.depth : attachment.range.layer_count;
    return size.width == scope_.width && size.height == scope_.height && layers == scope_.layers &&
           shape.samples == scope_.samples;
  }

  void check_layout(std::uint32_t slot) {
    const Attachment& attachment = attachments_[slot];
    const bool only_read = !targets_[slot].written && attachment.load == LoadOp::load;
    if (slot < colors_ ? attachment.layout != Layout::color
                       : attachment.layout != Layout::depth && (!only_read || attachment.layout != Layout::read_only)) {
      const std::uint32_t pass = model_.plan.passes[scope_.passes.first].pass;
      model_.findings.add(ViolationKind::wrong_layout, pass, attachment.resource, "{} cannot draw to {} in layout {}",
                          model_.findings.pass(pass), model_.findings.resource(attachment.resource),
                          name_of(attachment.layout));
    }
  }

  Model& model_;
  std::uint32_t index_;
  const RenderScope& scope_;
  std::span<const Attachment> attachments_;
  std::uint32_t colors_;
  std::array<Target, max_targets>& targets_;
};

/// Whether a pass has a scope if it has attachments, and that scope holds it and lies within its step.
bool is_in_its_scope(const Model& model, const Step& step, std::uint32_t at) {
  const PlannedPass& planned = model.plan.passes[at];
  if (planned.scope == no_index) {
    return std::ranges::none_of(model.uses_of(planned.pass), is_attachment, &Use::access);
  }
  if (planned.scope >= model.plan.scopes.size()) {
    return false;
  }
  const Slice passes = model.plan.scopes[planned.scope].passes;
  return step.passes.first <= passes.first && passes.first <= at && at < passes.end() &&
         passes.end() <= step.passes.end();
}

}  // namespace

bool check_scopes(Model& model) {
  for (const Step& step : model.plan.steps) {
    for (std::uint32_t at = step.passes.first; at < step.passes.end(); ++at) {
      if (!model.findings.expect(is_in_its_scope(model, step, at), "planned pass", at,
                                 "is not in a rendering scope that lies within its step")) {
        return false;
      }
    }
  }
  model.targets.resize(model.plan.scopes.size());
  for (std::uint32_t index = 0; index < model.plan.scopes.size(); ++index) {
    if (!ScopeCheck(model, index).run()) {
      return false;
    }
  }
  return true;
}

}  // namespace weft::verifier
