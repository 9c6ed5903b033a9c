#include "runtime/script.hpp"

#include <algorithm>
#include <utility>

#include "graph/declaration.hpp"

namespace weft::detail {
namespace {

/// Keeping fewer passes than this saves less than their own command list costs.
constexpr std::uint32_t least_kept_passes = 4;
/// One changed constant has this many passes recorded again at most.
constexpr std::uint32_t most_kept_passes = 256;

Status check_scope(const RenderScope& scope, const Plan& plan, const DeviceInfo& device) {
  const std::span<const Attachment> attachments = scope.attachments.of(plan.attachments);
  if (scope.layers > 1 && !device.features.layered_targets) {
    return fail(ErrorCode::unsupported, "{} cannot draw to several layers at once", device.name);
  }
  if (scope.has_depth && attachments.back().resolve != no_index && !device.features.depth_resolve) {
    return fail(ErrorCode::unsupported, "{} cannot resolve depth", device.name);
  }
  if (attachments.size() - (scope.has_depth ? 1 : 0) > device.limits.color_targets) {
    return fail(ErrorCode::unsupported, "{} has only {} colour targets", device.name, device.limits.color_targets);
  }
  return {};
}

ScopeFacts facts_of(const RenderScope& scope, const Structure& frame, const Plan& plan) {
  ScopeFacts facts{.size = {scope.width, scope.height, scope.layers}};
  facts.variant.samples = static_cast<std::uint8_t>(scope.samples);
  for (std::uint32_t i = 0; i < scope.attachments.count; ++i) {
    const Attachment& attachment = plan.attachments[scope.attachments.first + i];
    const bool depth = scope.has_depth && i + 1 == scope.attachments.count;
    (depth ? facts.variant.depth : facts.variant.color[i]) = frame.resources[attachment.resource].shape.format;
  }
  return facts;
}

/// For each step, the transients whose memory becomes theirs with it.
std::vector<std::vector<std::uint32_t>> first_uses(const Plan& plan) {
  std::vector<std::vector<std::uint32_t>> by_step(plan.steps.size());
  std::vector<std::uint32_t> first(plan.resources.size(), no_index);
  std::vector<std::uint32_t> step_of_pass(plan.passes.size());
  for (std::uint32_t s = 0; s < plan.steps.size(); ++s) {
    std::fill_n(step_of_pass.begin() + plan.steps[s].passes.first, plan.steps[s].passes.count, s);
    for (const Barrier& barrier : plan.steps[s].barriers.of(plan.barriers)) {
      if (barrier.resource != no_index) {
        first[barrier.resource] = std::min(first[barrier.resource], s);
      }
    }
  }
  for (std::uint32_t r = 0; r < plan.resources.size(); ++r) {
    if (plan.resources[r].heap != no_index && plan.resources[r].actual == r) {
      by_step[std::min(first[r], step_of_pass[plan.resources[r].first_pass])].push_back(r);
    }
  }
  return by_step;
}

class Writer {
 public:
  Writer(const Structure& frame, const Plan& plan, Script& script) : frame_(frame), plan_(plan), script_(script) {
    if (script.chunking.poison) {
      first_uses_ = first_uses(plan);
    }
    const auto callbacks = static_cast<std::uint32_t>(
        std::ranges::count_if(plan.passes, [&](const PlannedPass& planned) { return !is_data(planned.pass); }));
    script.has_data_passes = callbacks < plan.passes.size();
    const std::uint32_t recorded = script.chunking.reuse ? callbacks : count_of(plan.passes);
    // Two lists for each thread even out passes of different weight.
    most_recorded_ = script.chunking.threads > 1 ? std::max(divide_up(recorded, 2 * script.chunking.threads), 1U) : ~0U;
  }

  void write_batch(std::uint32_t batch) {
    std::vector<Chunk> units;
    const Slice steps = plan_.batches[batch].steps;
    for (std::uint32_t step = steps.first; step < steps.end(); ++step) {
      write_step(step, batch, units);
    }
    demote_short_runs(units);
    const std::size_t first_chunk = script_.chunks.size();
    for (const Chunk& unit : units) {
      if (const std::uint32_t parts = script_.ops[unit.ops.first].parts; parts > 1 && script_.chunking.threads > 1) {
        split(unit, parts);
      } else if (script_.chunks.size() == first_chunk || !absorb(script_.chunks.back(), unit)) {
        script_.chunks.push_back(unit);
      }
    }
    if (script_.chunking.batch_edges) {
      if (script_.chunks.size() == first_chunk) {
        script_.chunks.push_back({.batch = batch, .kept = script_.chunking.reuse});
      }
      script_.chunks[first_chunk].starts_batch = true;
      script_.chunks.back().ends_batch = true;
    }
  }

 private:
  [[nodiscard]] bool is_data(std::uint32_t pass) const { return any(frame_.passes[pass].flags, PassFlags::data); }

  /// Adds the step's ops, and a unit for each run of them that cannot be cut.
  void write_step(std::uint32_t index, std::uint32_t batch, std::vector<Chunk>& units) {
    const Step& step = plan_.steps[index];
    Op op{.step = step.barriers.count != 0 ? index : no_index, .parts = 0};
    if (!first_uses_.empty()) {
      op.poisoned = {count_of(script_.poisoned), count_of(first_uses_[index])};
      script_.poisoned.insert(script_.poisoned.end(), first_uses_[index].begin(), first_uses_[index].end());
    }
    const Chunk empty{.ops = {count_of(script_.ops), 0}, .batch = batch, .kept = script_.chunking.reuse};
    if (step.passes.count == 0 && op.step != no_index) {
      units.emplace_back(empty).ops.count = 1;
      script_.ops.push_back(op);
    }
    for (std::uint32_t position = step.passes.first; position < step.passes.end(); ++position) {
      op.position = position;
      op.pass = plan_.passes[position].pass;
      op.scope = plan_.passes[position].scope;
      op.parts = std::max<std::uint16_t>(frame_.passes[op.pass].parts, 1);
      op.begins_scope = op.scope != no_index && plan_.scopes[op.scope].passes.first == position;
      op.ends_scope = op.scope != no_index && plan_.scopes[op.scope].passes.end() == position + 1;
      op.clears = op.begins_scope && std::ranges::count(plan_.scopes[op.scope].attachments.of(plan_.attachments),
                                                        LoadOp::clear, &Attachment::load) != 0;
      op.unusual = op.clears || op.parts != 1;
      op.bare = op.step == no_index && !op.begins_scope && op.parts == 1;
      if (op.scope == no_index || op.begins_scope) {
        units.emplace_back(empty).ops.first = count_of(script_.ops);
      }
      Chunk& unit = units.back();
      ++unit.ops.count;
      ++unit.passes;
      unit.kept = unit.kept && is_data(op.pass);
      script_.ops.push_back(std::exchange(op, {}));
    }
  }

  static void demote_short_runs(std::vector<Chunk>& units) {
    for (auto run = units.begin(); run != units.end();) {
      const auto end = std::find_if(run, units.end(), [&](const Chunk& unit) { return unit.kept != run->kept; });
      std::uint32_t passes = 0;
      std::for_each(run, end, [&](const Chunk& unit) { passes += unit.passes; });
      if (passes < least_kept_passes && (run != units.begin() || end != units.end())) {
        std::for_each(run, end, [](Chunk& unit) { unit.kept = false; });
      }
      run = end;
    }
  }

  bool absorb(Chunk& chunk, const Chunk& unit) const {
    if (chunk.kept != unit.kept || chunk.parts.count != 0 ||
        (unit.passes != 0 && chunk.passes >= (chunk.kept ? most_kept_passes : most_recorded_))) {
      return false;
    }
    chunk.ops.count += unit.ops.count;
    chunk.passes += unit.passes;
    return true;
  }

  void split(Chunk unit, std::uint32_t parts) {
    const std::uint32_t lists = std::min(parts, script_.chunking.threads);
    for (std::uint32_t i = 0; i < lists; ++i) {
      unit.parts = {parts * i / lists, parts * (i + 1) / lists - parts * i / lists};
      script_.chunks.push_back(unit);
      unit.passes = 0;
    }
  }

  const Structure& frame_;
  const Plan& plan_;
  Script& script_;
  std::vector<std::vector<std::uint32_t>> first_uses_;
  std::uint32_t most_recorded_ = 0;
};

}  // namespace

Result<Script> write_script(const Structure& frame, const Plan& plan, const DeviceInfo& device, Chunking chunking) {
  Script script{.chunking = chunking};
  for (const RenderScope& scope : plan.scopes) {
    if (Status fits = check_scope(scope, plan, device); !fits) {
      return Failure(in_pass(std::move(fits.error()), frame, plan.passes[scope.passes.first].pass, {}));
    }
    script.scopes.push_back(facts_of(scope, frame, plan));
  }
  Writer writer(frame, plan, script);
  for (std::uint32_t batch = 0; batch < plan.batches.size(); ++batch) {
    writer.write_batch(batch);
  }
  return script;
}

Variant variant_for(const Script& script, const Structure& frame, const Op& op) {
  Variant variant = script.scopes[op.scope].variant;
  if (variant.depth != Format::undefined) {
    // Passes that write the depth may share the scope, so only the pass's own use tells.
    variant.depth_read_only = std::ranges::none_of(frame.uses_of(op.pass), [](const UseDecl& use) {
      return use.access == Access::depth_write || use.access == Access::depth_read_write;
    });
  }
  return variant;
}

}  // namespace weft::detail
