#include "runtime/poison.hpp"

#include "runtime/encoder.hpp"

namespace weft::detail {

verifier::Fill poison_fill(const Structure& frame, const Script& script, Slice transients) {
  verifier::Fill fill{.before = {full_barrier}, .after = {full_barrier}};
  for (const std::uint32_t index : transients.of(script.poisoned)) {
    const ResourceDecl& resource = frame.resources[index];
    if (resource.kind == ResourceKind::image) {
      fill.before.push_back({.resource = index,
                             .range = resolve(Range{}, resource.shape),
                             .before = full_barrier.before,
                             .after = {bit(Access::copy_dst), Stage::copy, Layout::copy_dst},
                             .first_use = true});
    }
    // Nothing clears a compressed image.
    if (resource.kind == ResourceKind::buffer || info(resource.shape.format).block_size == 1) {
      fill.cleared.push_back(index);
    }
  }
  return fill;
}

std::vector<verifier::Fill> poison_fills(const Structure& frame, const Plan& plan, const Script& script) {
  std::vector<verifier::Fill> fills(script.poisoned.empty() ? 0 : plan.steps.size());
  for (const Op& op : script.ops) {
    if (op.poisoned.count != 0) {
      fills[op.step] = poison_fill(frame, script, op.poisoned);
    }
  }
  return fills;
}

}  // namespace weft::detail
