// A command list's barriers: the plan's, and those that no plan holds.

#include "d3d12/command_list.hpp"
#include "d3d12/feed.hpp"

namespace weft::d3d12 {

using Kind = Change::Kind;

void CommandList::note(const Call& call, std::span<const Backing* const> objects) {
  for (const std::span<const Change> part : {call.retirements, call.activations, call.discards, call.others}) {
    for (const Change& change : part) {
      if (change.kind != Kind::in_order) {
        trace_.push_back(command_for(change, change.resource != no_index ? objects[change.resource]->check_id() : 0));
      }
    }
  }
}

void CommandList::issue(const Lowering& lowering, std::uint32_t call) {
  lowering.issue(*list_, call);
  if (traced_) [[unlikely]] {
    note(lowering.schedule().call(call), lowering.objects());
    trace_.push_back({.op = check::Op::pass, .pass = call});
  }
}

void CommandList::issue(const Call& call, std::span<const Backing* const> objects) {
  unplanned_.clear();
  unplanned_.issue(*list_, unplanned_.add(call, objects, queue_));
  if (traced_) [[unlikely]] {
    note(call, objects);
  }
}

void CommandList::barriers(const rhi::LoweredPlan& lowered, std::uint32_t step) {
  const auto& lowering = static_cast<const Lowering&>(lowered);
  if (step != poisoned_step_) [[likely]] {
    issue(lowering, BarrierSchedule::step(step));
  } else {
    issue({.others = lowering.schedule().call(BarrierSchedule::step(step)).others}, lowering.objects());
  }
}

void CommandList::edge(const rhi::LoweredPlan& lowered, rhi::Edge edge, std::uint32_t index) {
  const auto& lowering = static_cast<const Lowering&>(lowered);
  switch (edge) {
    case rhi::Edge::batch_start: return issue(lowering, lowering.schedule().batch_start(index));
    case rhi::Edge::batch_end: return issue(lowering, lowering.schedule().batch_end(index));
    default: poison(lowering, index, edge == rhi::Edge::poison_start);
  }
}

/// The step's transients get their memory ahead of the poison, and are then put back as the step expects them.
void CommandList::poison(const Lowering& lowering, std::uint32_t step, bool start) {
  constexpr States written = D3D12_RESOURCE_STATE_COPY_DEST;
  const Call call = lowering.schedule().call(BarrierSchedule::step(step));
  std::vector<Change> discards;
  changes_.clear();
  for (const Change& arrival : call.activations) {
    if (start && is_target(lowering.objects()[arrival.resource]->flags())) {
      discards.push_back({Kind::discard, arrival.resource});
    }
    changes_.push_back({arrival.before != written ? Kind::transition : Kind::in_order, arrival.resource,
                        start ? arrival.before : written, start ? written : arrival.before});
  }
  issue(start ? Call{call.retirements, call.activations, discards, changes_} : Call{.others = changes_},
        lowering.objects());
  poisoned_step_ = step;
}

/// These bring imports into the states that a plan assumes. Buffers need nothing, since they have decayed; nor do
/// transients, which are at rest; and poison has its edges.
void CommandList::barriers(const Structure& frame, std::span<const Barrier> barriers,
                           std::span<rhi::Resource* const> resources) {
  changes_.clear();
  objects_.clear();
  for (const Barrier& barrier : barriers) {
    if (barrier.resource == no_index || barrier.first_use ||
        frame.resources[barrier.resource].kind != ResourceKind::image) {
      continue;
    }
    const auto& image = static_cast<const NativeImage&>(*resources[barrier.resource]);
    const States before = barrier.before.layout == Layout::undefined
                              ? image.empty_state.load()
                              : image_state(barrier.before.layout, image.flags());
    const States after = image_state(barrier.after.layout, image.flags());
    if (before != after) {
      changes_.push_back({Kind::transition, count_of(objects_), before, after});
    } else if (after == D3D12_RESOURCE_STATE_UNORDERED_ACCESS) {
      changes_.push_back({Kind::unordered, count_of(objects_)});
    }
    objects_.push_back(&image);
    if (!image.wrapped) {
      bridged_.emplace_back(&image, after);
    }
  }
  issue({.others = changes_}, objects_);
}

void CommandList::transition(const Backing& whole, States before, States after) {
  if (before == after || !whole.has_fixed_state()) {
    const Change change{before != after ? Kind::transition : Kind::in_order, 0, before, after};
    const Backing* object = &whole;
    issue({.others = {&change, 1}}, {&object, 1});
  }
}

void CommandList::transition(const NativeImage& image, Range range, States before, States after) {
  const ImageShape& shape = image.desc().shape;
  if (is_whole(range, shape)) {
    return transition(image, before, after);
  }
  changes_.clear();
  for_each_in(range, [&](std::uint32_t level, std::uint32_t slice) {
    for (std::uint32_t plane = 0; plane < plane_count(shape); ++plane) {
      changes_.push_back({before != after ? Kind::transition : Kind::in_order, 0, before, after,
                          subresource(shape, level, slice, plane)});
    }
  });
  const Backing* object = &image;
  issue({.others = changes_}, {&object, 1});
}

Result<const NativeBuffer*> CommandList::scratch(std::uint64_t bytes, States state) {
  if (scratches_.empty() || scratches_.back()->desc().bytes < bytes) {
    const rhi::BufferDesc desc{
        std::bit_ceil(std::max<std::uint64_t>(bytes, D3D12_DEFAULT_RESOURCE_PLACEMENT_ALIGNMENT)), Usage::storage};
    WEFT_TRY_SET(std::unique_ptr<rhi::Buffer> buffer, device_->create_buffer(desc, {}));
    scratches_.push_back(std::move(buffer));
    scratch_state_ = common_state;
  }
  move_scratch(state);
  return &native(*scratches_.back());
}

void CommandList::move_scratch(States state) {
  transition(native(*scratches_.back()), std::exchange(scratch_state_, state), state);
}

}  // namespace weft::d3d12
