#include <algorithm>

#include "verify/model.hpp"

// Checks every index and enumerator in a plan, so that the other checks can follow them blindly.

namespace weft::verifier {
namespace {

bool within(Slice slice, std::size_t size) { return std::uint64_t{slice.first} + slice.count <= size; }

/// Whether `slice` comes next in an array that is handed out in order; `next` moves past it.
bool continues(Slice slice, std::size_t size, std::uint32_t& next) {
  const bool fits = within(slice, size) && (slice.count == 0 || slice.first == next);
  next += slice.count;
  return fits;
}

bool known(Queue queue) { return index_of(queue) < queue_count; }
bool known(Layout layout) { return layout <= Layout::present; }

bool known(const SyncState& state) {
  return known(state.layout) && contains(Stage::all | Stage::host, state.stages) &&
         index_of(state.accesses) < (1U << access_count);
}

bool check_batches(Model& model) {
  const Plan& plan = model.plan;
  const std::array<bool, queue_count> present{true, model.device.compute_queue, model.device.transfer_queue};
  std::uint32_t next_step = 0;
  for (std::uint32_t index = 0; index < plan.batches.size(); ++index) {
    const Batch& batch = plan.batches[index];
    const auto expect = [&](bool holds, std::string_view text) {
      return model.findings.expect(holds, "batch", index, text);
    };
    bool waits_exist = true;
    for (unsigned queue = 0; queue < queue_count; ++queue) {
      const std::uint32_t wait = batch.waits[queue];
      waits_exist &= wait == no_index ||
                     (wait < index && index_of(plan.batches[wait].queue) == queue && index_of(batch.queue) != queue);
    }
    const bool outermost = index == 0 || index + 1 == plan.batches.size();
    if (!expect(known(batch.queue) && present[index_of(batch.queue)], "is on a queue that the device lacks") ||
        !expect(!outermost || batch.queue == Queue::graphics, "begins or ends the frame off the graphics queue") ||
        !expect(waits_exist, "waits for something that is not an earlier batch of that other queue") ||
        !expect(continues(batch.steps, plan.steps.size(), next_step), "does not hold the next steps")) {
      return false;
    }
  }
  return model.findings.expect(next_step == plan.steps.size(), "step", next_step, "is in no batch");
}

bool check_steps(Model& model) {
  const Plan& plan = model.plan;
  std::uint32_t next_pass = 0;
  std::uint64_t barriers = 0;
  for (std::uint32_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    barriers += step.barriers.count;
    if (!model.findings.expect(within(step.barriers, plan.barriers.size()) && barriers <= plan.barriers.size(), "step",
                               index, "has barriers that the plan lacks") ||
        !model.findings.expect(continues(step.passes, plan.passes.size(), next_pass), "step", index,
                               "does not hold the next passes")) {
      return false;
    }
  }
  return model.findings.expect(next_pass == plan.passes.size(), "planned pass", next_pass, "is in no step");
}

bool check_passes(Model& model) {
  const Plan& plan = model.plan;
  std::vector<bool> listed(model.frame.passes.size());
  const auto list = [&](std::uint32_t pass) {
    if (!model.findings.expect(pass < listed.size() && !listed[pass], "pass", pass,
                               "is not in the frame, or is in the plan twice")) {
      return false;
    }
    listed[pass] = true;
    return true;
  };
  if (!std::ranges::all_of(plan.passes, list, &PlannedPass::pass) || !std::ranges::all_of(plan.culled, list)) {
    return false;
  }
  const auto missing = static_cast<std::size_t>(std::find(listed.begin(), listed.end(), false) - listed.begin());
  return model.findings.expect(missing == listed.size(), "pass", missing, "is neither planned nor culled");
}

bool check_queues(Model& model) {
  const Plan& plan = model.plan;
  for (const Batch& batch : plan.batches) {
    for (const Step& step : batch.steps.of(plan.steps)) {
      for (const PlannedPass& planned : step.passes.of(plan.passes)) {
        const PassDecl& pass = model.frame.passes[planned.pass];
        const auto runs_here = [&](const Use& use) {
          // Only a graphics queue copies depth.
          const bool copies_depth = use.stages == Stage::copy && model.is_image(use.resource) &&
                                    info(model.frame.resources[use.resource].shape.format).depth;
          return contains(legal_stages(batch.queue), use.stages) && !copies_depth;
        };
        const bool kind_fits = pass.kind == PassKind::copy ||  //
                               (pass.kind == PassKind::compute && batch.queue == Queue::compute);
        if (batch.queue != Queue::graphics && (!any(pass.flags, PassFlags::async) || !kind_fits ||
                                               !std::ranges::all_of(model.uses_of(planned.pass), runs_here))) {
          model.findings.add(ViolationKind::malformed, planned.pass, no_index, "{} cannot run on the {} queue",
                             model.findings.pass(planned.pass), to_string(batch.queue));
          return false;
        }
      }
    }
  }
  return true;
}

bool check_barriers(Model& model, std::span<const Barrier> barriers, std::string_view part) {
  for (std::size_t index = 0; index < barriers.size(); ++index) {
    const Barrier& barrier = barriers[index];
    const auto expect = [&](bool holds, std::string_view text) {
      return model.findings.expect(holds, part, index, text);
    };
    if (!expect(known(barrier.before) && known(barrier.after) && known(barrier.from) && known(barrier.to),
                "has an unknown stage, access, layout or queue")) {
      return false;
    }
    if (barrier.resource == no_index) {
      if (!expect(barrier.from == barrier.to, "transfers the ownership of nothing")) {
        return false;
      }
    } else if (!expect(model.holds(barrier.resource, barrier.range), "names something that is not in the frame") ||
               !expect(!model.has(barrier.resource, ResourceFlags::manual), "is on a manual import")) {
      return false;
    }
  }
  return true;
}

bool check_attachments(Model& model) {
  const Plan& plan = model.plan;
  for (std::size_t index = 0; index < plan.scopes.size(); ++index) {
    const RenderScope& scope = plan.scopes[index];
    if (!model.findings.expect(within(scope.passes, plan.passes.size()) && scope.passes.count != 0 &&
                                   within(scope.attachments, plan.attachments.size()) &&
                                   scope.attachments.count - 1 < max_targets,
                               "scope", index, "has no passes or attachments, or ones that the plan lacks")) {
      return false;
    }
  }
  for (std::size_t index = 0; index < plan.attachments.size(); ++index) {
    const Attachment& attachment = plan.attachments[index];
    if (!model.findings.expect(known(attachment.layout) && attachment.load <= LoadOp::discard &&
                                   attachment.store <= StoreOp::none &&
                                   model.holds(attachment.resource, attachment.range),
                               "attachment", index, "has an unknown resource, range, layout or operation")) {
      return false;
    }
  }
  return true;
}

bool check_resources(Model& model) {
  const Plan& plan = model.plan;
  if (!model.findings.expect(plan.resources.size() == model.actual.size(), "resource",
                             std::min(plan.resources.size(), model.actual.size()),
                             "is in only one of the frame and the plan")) {
    return false;
  }
  for (std::size_t index = 0; index < plan.resources.size(); ++index) {
    const PlannedResource& resource = plan.resources[index];
    if (!model.findings.expect(model.actual[index] == no_index || resource.actual == model.actual[index], "resource",
                               index, "stands for the wrong one") ||
        !model.findings.expect(resource.heap == no_index || resource.heap < plan.heaps.size(), "resource", index,
                               "lies in a heap that the plan lacks")) {
      return false;
    }
  }
  model.import_state.assign(plan.resources.size(), no_index);
  for (std::uint32_t index = 0; index < plan.imports.size(); ++index) {
    const ImportState& state = plan.imports[index];
    const std::uint32_t resource = state.resource;
    if (!model.findings.expect(resource < plan.resources.size() && model.has(resource, ResourceFlags::imported) &&
                                   !model.has(resource, ResourceFlags::manual | ResourceFlags::placeholder) &&
                                   model.import_state[resource] == no_index && known(state.entry) && known(state.exit),
                               "import state", index, "is not the one known state of an import that Weft drives") ||
        !model.findings.expect(
            !model.has(resource, ResourceFlags::acquired) ||
                (state.first_batch < plan.batches.size() && plan.batches[state.first_batch].queue == Queue::graphics),
            "import state", index, "is not acquired by a batch of the graphics queue")) {
      return false;
    }
    model.import_state[resource] = index;
  }
  return true;
}

bool check_fill(Model& model, const Fill& fill) {
  const auto is_transient = [&](std::uint32_t resource) {
    return resource < model.plan.resources.size() && model.plan.resources[resource].heap != no_index;
  };
  return check_barriers(model, fill.before, "a fill's barrier") &&
         check_barriers(model, fill.after, "a fill's barrier") &&
         model.findings.expect(std::ranges::all_of(fill.cleared, is_transient), "fill",
                               &fill - model.setting.fills.data(), "clears something that lies in no heap");
}

bool check_setting(Model& model) {
  const Setting& setting = model.setting;
  const bool fits = (setting.objects.empty() || setting.objects.size() == model.plan.resources.size()) &&
                    (setting.imports.empty() || setting.imports.size() == model.plan.imports.size()) &&
                    (setting.fills.empty() || setting.fills.size() == model.plan.steps.size()) &&
                    std::ranges::all_of(setting.imports, [](const SyncState& state) { return known(state); });
  return model.findings.expect(fits, "frame", 1, "finds other objects, imports or steps than the plan has") &&
         check_barriers(model, setting.prologue, "the prologue's barrier") &&
         std::ranges::all_of(setting.fills, [&](const Fill& fill) { return check_fill(model, fill); });
}

}  // namespace

bool check_shape(Model& model) {
  return check_batches(model) && check_steps(model) && check_passes(model) && check_queues(model) &&
         check_barriers(model, model.plan.barriers, "barrier") && check_attachments(model) && check_resources(model) &&
         check_setting(model);
}

}  // namespace weft::verifier
