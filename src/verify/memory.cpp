#include <algorithm>
#include <utility>

#include "verify/model.hpp"

// Checks that each resource is created for what the plan does with it, and lies where the device allows.

namespace weft::verifier {
namespace {

/// What the plan does with one resource.
struct Demand {
  unsigned queues = 0;  ///< One bit for each queue with a use or a barrier.
  /// Its contents go into or come out of a rendering scope.
  bool leaves_scope = false;
};

void check_use(Model& model, const Use& use) {
  const ResourceDecl& declared = model.frame.resources[use.resource];
  const Usage needed = usage_of(use.access, declared);
  const bool allowed = declared.allowed == Usage::none || contains(declared.allowed, needed);
  if (!contains(model.plan.resources[use.resource].usage, needed) ||
      (model.has(use.resource, ResourceFlags::imported) && !allowed)) {
    model.findings.add(ViolationKind::missing_usage, use.pass, use.resource,
                       "{} uses {} as {}, which it is not created for", model.findings.pass(use.pass),
                       model.findings.resource(use.resource), to_string(use.access));
  }
}

void check_layout_usage(Model& model, const Barrier& barrier) {
  const Usage allowing = usages_allowing(barrier.after.layout);
  if (!model.has(barrier.resource, ResourceFlags::imported) && allowing != Usage::none &&
      !any(model.plan.resources[barrier.resource].usage, allowing)) {
    model.findings.add(ViolationKind::missing_usage, no_index, barrier.resource,
                       "{} is moved to layout {}, which it is not created for",
                       model.findings.resource(barrier.resource), name_of(barrier.after.layout));
  }
}

std::vector<Demand> collect_demands(Model& model) {
  const Plan& plan = model.plan;
  std::vector<Demand> demands(plan.resources.size());
  for (const Batch& batch : plan.batches) {
    const unsigned queue = 1U << index_of(batch.queue);
    for (const Step& step : batch.steps.of(plan.steps)) {
      for (const Barrier& barrier : step.barriers.of(plan.barriers)) {
        if (barrier.resource != no_index) {
          demands[barrier.resource].queues |= queue;
          check_layout_usage(model, barrier);
        }
      }
      for (const PlannedPass& planned : step.passes.of(plan.passes)) {
        for (const Use& use : model.uses_of(planned.pass)) {
          Demand& demand = demands[use.resource];
          demand.queues |= queue;
          demand.leaves_scope |= !is_attachment(use.access);
          check_use(model, use);
        }
      }
    }
  }
  for (const Fill& fill : model.setting.fills) {
    for (const std::uint32_t resource : fill.cleared) {
      check_use(model, {.pass = frame_entry, .resource = resource, .access = Access::copy_dst});
    }
  }
  for (const Attachment& attachment : plan.attachments) {
    demands[attachment.resource].leaves_scope |= attachment.load == LoadOp::load || attachment.store == StoreOp::store;
  }
  return demands;
}

void check_import(Model& model, std::uint32_t resource, const Demand& demand) {
  Findings& findings = model.findings;
  const bool involved = demand.queues != 0 || model.frame.resources[resource].exit != Access::none;
  if (involved && !model.has(resource, ResourceFlags::manual) && model.import_state[resource] == no_index) {
    findings.add(ViolationKind::wrong_final_state, no_index, resource,
                 "the plan does not say in which state {} enters and leaves", findings.resource(resource));
  }
  if (model.has(resource, ResourceFlags::acquired) && demand.queues > 1U << index_of(Queue::graphics)) {
    findings.add(ViolationKind::wrong_owner, no_index, resource, "the swapchain image {} leaves the graphics queue",
                 findings.resource(resource));
  }
}

void check_transient(Model& model, std::uint32_t resource, const Demand& demand) {
  Findings& findings = model.findings;
  const PlannedResource& planned = model.plan.resources[resource];
  if (!planned.shared && !std::has_single_bit(demand.queues)) {
    findings.add(ViolationKind::wrong_owner, no_index, resource, "several queues use {}, but it is created for one",
                 findings.resource(resource));
  }
  if (any(planned.usage, Usage::memoryless) &&
      (demand.leaves_scope || !contains(Usage::color | Usage::depth | Usage::memoryless, planned.usage))) {
    findings.add(ViolationKind::missing_usage, no_index, resource,
                 "{} may get no memory, but is more than an attachment that is never loaded or stored",
                 findings.resource(resource));
  }
}

/// What is wrong with a transient's place, or nothing. `tenant` is a transient in the same heap.
std::string_view placement_fault(Model& model, std::uint32_t resource, std::uint32_t tenant) {
  const ResourceDecl& declared = model.frame.resources[resource];
  const PlannedResource& planned = model.plan.resources[resource];
  if (!model.device.placed_memory) {
    const ResourceDecl& other = model.frame.resources[tenant];
    const bool alike = declared.kind == other.kind &&
                       (model.is_image(resource) ? declared.shape == other.shape : declared.bytes == other.bytes);
    return alike && planned.offset == 0 ? "" : "shares a pooled object with a resource of another shape";
  }
  const Heap& heap = model.plan.heaps[planned.heap];
  const Footprint needed = model.device.footprint(declared, planned.usage, planned.shared);
  if (needed.bytes == 0 || planned.bytes < needed.bytes) {
    return "has less room than the device needs for it";
  }
  if (planned.offset > heap.bytes || planned.bytes > heap.bytes - planned.offset) {
    return "lies outside its heap";
  }
  if (heap.heap_class != needed.heap_class) {
    return "lies in a heap of the wrong class";
  }
  return ((planned.offset | heap.alignment) & (needed.alignment - 1)) != 0 ? "is misaligned" : "";
}

}  // namespace

void check_image_turns(Model& model) {
  const Plan& plan = model.plan;
  // For each queue, the batches below this number precede some point.
  using Known = std::array<std::uint32_t, queue_count>;
  std::array<Known, queue_count> queues{};
  std::vector<Known> signals;
  std::vector<std::uint32_t> last_batch(plan.resources.size(), no_index);
  for (const Batch& batch : plan.batches) {
    const std::uint32_t number = count_of(signals);
    Known& known = queues[index_of(batch.queue)];
    for (const std::uint32_t wait : batch.waits) {
      if (wait != no_index) {
        std::ranges::transform(known, signals[wait], known.begin(), std::ranges::max);
      }
    }
    known[index_of(batch.queue)] = number + 1;
    signals.push_back(known);
    const auto touch = [&](std::uint32_t resource, bool first_use) {
      const std::uint32_t last = std::exchange(last_batch[resource], number);
      const bool unordered = last != no_index && known[index_of(plan.batches[last].queue)] <= last;
      if (model.is_image(resource) &&
          (unordered || (first_use && plan.resources[resource].shared && batch.queue != Queue::graphics))) {
        model.findings.add(ViolationKind::wrong_owner, no_index, resource,
                           "{} reaches the {} queue without being handed over, which this device needs",
                           model.findings.resource(resource), to_string(batch.queue));
      }
    };
    for (const Step& step : batch.steps.of(plan.steps)) {
      for (const Barrier& barrier : step.barriers.of(plan.barriers)) {
        if (barrier.resource != no_index) {
          touch(barrier.resource, barrier.first_use);
        }
      }
      for (const PlannedPass& planned : step.passes.of(plan.passes)) {
        for (const Use& use : model.uses_of(planned.pass)) {
          touch(use.resource, false);
        }
      }
    }
  }
}

void check_memory(Model& model) {
  const Plan& plan = model.plan;
  const std::vector<Demand> demands = collect_demands(model);
  std::vector<std::uint32_t> largest(plan.heaps.size(), no_index);
  const auto misplaced = [&](std::uint32_t resource, std::string_view fault) {
    model.findings.add(ViolationKind::wrong_placement, no_index, resource, "{} {}", model.findings.resource(resource),
                       fault);
  };
  for (std::uint32_t resource = 0; resource < demands.size(); ++resource) {
    const PlannedResource& planned = plan.resources[resource];
    if (model.has(resource, ResourceFlags::placeholder)) {
      continue;
    }
    if (model.has(resource, ResourceFlags::imported)) {
      check_import(model, resource, demands[resource]);
    } else if (demands[resource].queues != 0 && planned.heap == no_index) {
      misplaced(resource, "is used, but lies in no heap");
    } else if (demands[resource].queues != 0) {
      check_transient(model, resource, demands[resource]);
      std::uint32_t& tenant = largest[planned.heap];
      const std::string_view fault = placement_fault(model, resource, tenant == no_index ? resource : tenant);
      if (!fault.empty()) {
        misplaced(resource, fault);
      }
      tenant = tenant == no_index || plan.resources[tenant].bytes < planned.bytes ? resource : tenant;
    }
  }
  for (std::size_t heap = 0; heap < largest.size(); ++heap) {
    if (largest[heap] != no_index && model.device.placed_memory &&
        plan.heaps[heap].bytes > std::max(model.device.max_heap_bytes, plan.resources[largest[heap]].bytes)) {
      misplaced(largest[heap], "lies in a heap that is larger than the device allows");
    }
  }
}

}  // namespace weft::verifier
