#include "d3d12/check/raise.hpp"

#include <algorithm>
#include <bit>

#include "base/numbers.hpp"
#include "d3d12/check/rules.hpp"
#include "d3d12/feed.hpp"

namespace weft::d3d12::check {
namespace {

Resource resource_of(const Structure& frame, const Plan& plan, std::uint32_t index, Layout layout) {
  const ResourceDecl& decl = frame.resources[index];
  const bool buffer = decl.kind == ResourceKind::buffer;
  D3D12_RESOURCE_FLAGS flags = usual_facts(frame, plan, index).flags;
  // An import that allows anything can be left ready for what none of its passes does.
  if (any(decl.flags, ResourceFlags::imported) && decl.allowed == Usage::none) {
    const Usage all = decl.shape.samples == 1 ? Usage::color | Usage::storage : Usage::color;
    flags = flags | (buffer ? buffer_flags(all) : image_flags(decl.shape, all));
  }
  return {.id = resource_id(index),
          .name = frame.resource_name(index),
          .buffer = buffer,
          .mips = decl.shape.mips,
          .layers = decl.shape.layers,
          .planes = info(decl.shape.format).stencil ? 2U : 1U,
          .samples = decl.shape.samples,
          .allows = static_cast<Allows>(flags),
          .state = buffer ? States::common : static_cast<States>(image_state(layout, flags))};
}

void add_objects(const Structure& frame, const Plan& plan, PlanTrace& trace) {
  for (const weft::Heap& heap : plan.heaps) {
    trace.heaps.push_back({heap_id(count_of(trace.heaps)), heap.bytes, std::max(heap.alignment, page_bytes),
                           static_cast<Denies>(heap_flags(static_cast<HeapClass>(heap.heap_class)))});
  }
  for (std::uint32_t index = 0; index < plan.resources.size(); ++index) {
    if (const PlannedResource& planned = plan.resources[index]; planned.actual == index && planned.heap != no_index) {
      Resource& resource = trace.resources.emplace_back(resource_of(frame, plan, index, Layout::undefined));
      resource.heap = heap_id(planned.heap);
      resource.offset = planned.offset;
      resource.bytes = planned.bytes;
      // Only the device knows what it asks for, so this is the most that the place provides.
      resource.alignment = std::uint64_t{1} << std::countr_zero(planned.offset | trace.heaps[planned.heap].alignment);
    }
  }
  for (const ImportState& import : plan.imports) {
    const bool acquired = any(frame.resources[import.resource].flags, ResourceFlags::acquired);
    trace.resources.push_back(
        resource_of(frame, plan, import.resource, acquired ? Layout::present : import.entry.layout));
  }
}

void add_call(const Call& call, Commands& commands) {
  for (const std::span<const Change> part : {call.retirements, call.activations, call.discards, call.others}) {
    for (const Change& change : part) {
      if (change.kind != Change::Kind::in_order) {
        commands.push_back(command_for(change, change.resource != no_index ? resource_id(change.resource) : 0));
      }
    }
  }
}

/// A pass, and the beginning or the end of its scope.
void add_pass(const Structure& frame, const Plan& plan, const BarrierSchedule& schedule, std::uint32_t position,
              Commands& commands) {
  const auto use = [&](Op op, std::uint32_t resource, States state, Range range) {
    commands.push_back({.op = op, .resource = resource_id(resource), .state = state, .range = range});
  };
  const std::uint32_t index = plan.passes[position].scope;
  const RenderScope scope = index != no_index ? plan.scopes[index] : RenderScope{};
  for (const Attachment& target : scope.attachments.of(plan.attachments)) {
    if (position == scope.passes.first && target.load == LoadOp::clear) {
      use(Op::fill, target.resource, target.layout == Layout::color ? States::render_target : States::depth_write,
          target.range);
    }
  }
  commands.push_back({.op = Op::pass, .pass = position});
  add_accesses(frame, plan, position, commands);
  if (position + 1 != scope.passes.end()) {
    return;
  }
  add_call(schedule.call(schedule.scope_end(index)), commands);
  for (const Attachment& target : scope.attachments.of(plan.attachments)) {
    if (target.resolve != no_index) {
      use(Op::read, target.resource, States::resolve_source, target.range);
      use(Op::write, target.resolve, States::resolve_dest, target.resolve_range);
    }
  }
}

}  // namespace

PlanTrace trace_of(const Structure& frame, const Plan& plan, const BarrierSchedule& schedule, std::uint32_t heap_tier) {
  PlanTrace trace{.heap_tier = heap_tier};
  add_objects(frame, plan, trace);
  for (std::uint32_t batch = 0; batch < plan.batches.size(); ++batch) {
    Commands& commands = trace.batches.emplace_back();
    add_call(schedule.call(schedule.batch_start(batch)), commands);
    for (std::uint32_t index = plan.batches[batch].steps.first; index < plan.batches[batch].steps.end(); ++index) {
      const Step& step = plan.steps[index];
      // The runtime makes no call for a step without barriers.
      if (step.barriers.count != 0) {
        add_call(schedule.call(BarrierSchedule::step(index)), commands);
      }
      for (std::uint32_t position = step.passes.first; position < step.passes.end(); ++position) {
        add_pass(frame, plan, schedule, position, commands);
      }
    }
    add_call(schedule.call(schedule.batch_end(batch)), commands);
  }
  return trace;
}

}  // namespace weft::d3d12::check
