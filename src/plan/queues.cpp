#include "plan/phases.hpp"

// Passes get a *phase*, so that a dependency between queues always leads to a later one. Async passes take the
// earliest. Graphics passes take one in which they have async work to run beside. A phase keeps the second queues
// whose overlap pays for their submissions and waits; the others give their passes back to the graphics queue.

namespace weft::planning {
namespace {

using Slot = QueueScratch::Slot;
using Phase = QueueScratch::Phase;

/// How many phases a graphics pass looks at for async work to run beside.
constexpr std::uint32_t phases_in_reach = 4;

Queue second_queue(Workspace& work, std::uint32_t pass) {
  const DeviceModel& device = *work.device;
  const PassKind kind = work.frame.passes[pass].kind;
  const bool may_be_bound = kind == PassKind::copy || any(work.passes[pass].effects, Effect::imported | Effect::manual);
  for (const Touch& touch : may_be_bound ? work.touches_of(pass) : Touches{}) {
    const Resource& resource = work.resources[touch.resource];
    // Only a graphics queue copies depth and samples. The user's own barriers assume that queue.
    if (any(resource.import, ResourceFlags::acquired | ResourceFlags::manual) ||
        (kind == PassKind::copy && resource.aspect != Aspect::buffer &&
         (resource.aspect == Aspect::depth || work.frame.resources[touch.resource].shape.samples > 1))) {
      return Queue::graphics;
    }
  }
  if (kind == PassKind::copy && device.transfer_queue) {
    return Queue::transfer;
  }
  return kind != PassKind::raster && device.compute_queue ? Queue::compute : Queue::graphics;
}

class QueuePlanner {
 public:
  QueuePlanner(Workspace& work, QueueScratch& scratch)
      : work_(work),
        scratch_(scratch),
        slots_(room(scratch.slots, work.passes.size())),
        keeps_order_(work.options.schedule != Schedule::fast) {}

  bool plan() {
    const std::size_t edges = work_.graph.edge_count();
    if (!work_.device->shared_image_states) {
      take_turns_with_images();
    }
    place_async_passes();
    const bool may_fork = find_busy_phases();
    if (may_fork) {
      bound_graphics_passes();
      place_graphics_passes();
    }
    work_.graph.truncate(edges);
    const std::uint32_t sections = may_fork ? form_sections() : 0;
    if (sections == 0) {
      return false;
    }
    number_steps(sections);
    describe_runs();
    return true;
  }

 private:
  using PhaseOfQueue = std::array<std::uint32_t, queue_count>;

  /// Makes the queues use each image one after the other, so that no phase has it on two.
  void take_turns_with_images() {
    const std::span<std::uint32_t> leaves_graphics = filled(scratch_.sorted, work_.resources.size(), 0);
    for (const std::uint32_t pass : work_.order) {
      for (const Touch& touch :
           work_.passes[pass].second_queue != Queue::graphics ? work_.touches_of(pass) : Touches{}) {
        leaves_graphics[touch.resource] = work_.resources[touch.resource].aspect != Aspect::buffer ? 1 : 0;
      }
    }
    using Turn = PassGraph::Turn;
    std::vector<Turn>& turns = scratch_.turns;
    turns.clear();
    std::uint32_t place = 0;
    for (const std::uint32_t pass : work_.order) {
      for (const Touch& touch : work_.touches_of(pass)) {
        if (leaves_graphics[touch.resource] != 0) {
          turns.push_back(
              {std::uint64_t{touch.resource} << 32U | place, pass, index_of(work_.passes[pass].second_queue)});
        }
      }
      ++place;
    }
    std::ranges::sort(turns, {}, &Turn::key);
    turns.erase(std::ranges::unique(turns, {}, &Turn::key).begin(), turns.end());
    for (auto first = turns.begin(); first != turns.end();) {
      const auto end =
          std::find_if(first, turns.end(), [&](const Turn& turn) { return (turn.key ^ first->key) >> 32U != 0; });
      work_.graph.take_turns({first, end});
      first = end;
    }
  }

  /// The earliest phase for a pass, given those of the passes before it.
  [[nodiscard]] std::uint32_t earliest_phase(std::uint32_t pass, Queue queue, const PhaseOfQueue& reached) const {
    // Only a pass on another queue keeps some of its low bits, and so rounds up to the next phase.
    std::uint32_t place = 0;
    for (const PassGraph::Edge& edge : work_.graph.into(pass)) {
      place = std::max(place, slots_[edge.from].place ^ index_of(queue));
    }
    const std::uint32_t phase = (place + Slot::queue_mask) >> Slot::queue_bits;
    return keeps_order_ ? std::max(phase, reached[index_of(queue)]) : phase;
  }

  void place_async_passes() {
    scratch_.phases.clear();
    PhaseOfQueue reached{};
    std::uint32_t phase_count = 0;
    for (const std::uint32_t pass : work_.order) {
      const Queue queue = work_.passes[pass].second_queue;
      const std::uint32_t phase = reached[index_of(queue)] = earliest_phase(pass, queue, reached);
      (slots_[pass] = {}).move_to(phase, queue);
      if (phase == phase_count) {
        scratch_.phases.resize(++phase_count);
      }
      if (queue != Queue::graphics) {
        add_work(work_, pass, queue, scratch_.phases[phase].load);
      }
    }
  }

  /// Forgets async work that is too short to pay for a fork, and says whether any is left.
  bool find_busy_phases() {
    std::uint32_t busy = no_index;
    for (std::uint32_t index = count_of(scratch_.phases); index-- > 0;) {
      Phase& phase = scratch_.phases[index];
      if (phase.load.compute + phase.load.transfer > 0 && (work_.options.force_async || could_pay(phase.load))) {
        busy = index;
        last_busy_ = std::max(last_busy_, index);
      } else {
        phase.load = {};
      }
      phase.next_busy = busy;
    }
    return busy != no_index;
  }

  /// Finds the last phase that each graphics pass can take without holding up an async pass. Passes beyond the last
  /// busy phase neither move nor are held up.
  void bound_graphics_passes() {
    std::uint32_t bound = last_busy_;
    for (const std::uint32_t pass : backwards(work_.order)) {
      Slot& slot = slots_[pass];
      if (slot.phase() > last_busy_) {
        continue;
      }
      std::uint32_t last = slot.phase() - 1;
      if (slot.queue() == Queue::graphics) {
        last = slot.last_phase = std::min(slot.last_phase, bound);
        bound = keeps_order_ ? last : bound;
      }
      for (const PassGraph::Edge& edge : work_.graph.into(pass)) {
        slots_[edge.from].last_phase = std::min(slots_[edge.from].last_phase, last);
      }
    }
  }

  /// The first phase up to `last` whose async work could hide more of this kind of pass; failing that, `first`.
  [[nodiscard]] std::uint32_t best_phase(PassKind kind, std::uint32_t first, std::uint32_t last) const {
    for (const std::uint32_t phase : Indices(first, last + 1)) {
      if (has_room_for(scratch_.phases[phase].load, kind)) {
        return phase;
      }
    }
    return first;
  }

  void place_graphics_passes() {
    PhaseOfQueue reached{};
    // The latest phase that a pass has moved to. It cannot hold up passes that begin there or later.
    std::uint32_t moved_to = 0;
    for (const std::uint32_t pass : work_.order) {
      Slot& slot = slots_[pass];
      std::uint32_t phase = slot.phase();
      if (phase > last_busy_ || slot.queue() != Queue::graphics) {
        continue;
      }
      if (phase < moved_to) {
        phase = earliest_phase(pass, Queue::graphics, reached);
      }
      const std::uint32_t busy = scratch_.phases[phase].next_busy;
      if (const std::uint32_t last = std::min(slot.last_phase, phase + phases_in_reach - 1); busy <= last) {
        phase = best_phase(work_.frame.passes[pass].kind, busy, last);
        moved_to = std::max(moved_to, phase);
        add_work(work_, pass, Queue::graphics, scratch_.phases[phase].load);
      }
      slot.move_to(reached[0] = phase, Queue::graphics);
    }
  }

  /// Decides which phases fork, and joins neighbours that do not. Gives the number of sections, or 0 if none forks.
  std::uint32_t form_sections() {
    std::uint32_t count = 0;
    bool last_forks = true;
    bool any_forks = false;
    for (Phase& phase : scratch_.phases) {
      phase.uses = choose_queues(phase.load, work_.options.force_async);
      const bool forks = phase.uses[index_of(Queue::compute)] || phase.uses[index_of(Queue::transfer)];
      count += forks || last_forks ? 1 : 0;
      phase.section = count - 1;
      last_forks = forks;
      any_forks |= forks;
    }
    return any_forks ? count : 0;
  }

  void number_steps(std::uint32_t sections) {
    const std::span<std::uint32_t> sorted = room(scratch_.sorted, work_.order.size());
    work_.sorter.sort(work_.order, sorted, sections * queue_count, [&](std::uint32_t pass) {
      const Phase& phase = scratch_.phases[slots_[pass].phase()];
      const unsigned queue = index_of(slots_[pass].queue());
      return phase.section * queue_count + (phase.uses[queue] ? queue : 0);
    });
    work_.sections.resize(sections);
    std::uint32_t step = 0;
    for (std::uint32_t section = 0; section < sections; ++section) {
      for (const Queue queue : section_order) {
        const std::uint32_t key = section * queue_count + index_of(queue);
        const Passes run = sorted.first(work_.sorter.end(key)).subspan(work_.sorter.first(key));
        const std::uint32_t end = keeps_order_ ? step_in_order(work_, run, step) : step_early(work_, run, step);
        work_.sections[section].steps[index_of(queue)] = {step, end - step};
        step = end;
      }
    }
    work_.step_count = step;
  }

  void describe_runs() {
    work_.runs.resize(work_.step_count);
    for (const Section& section : work_.sections) {
      const std::uint32_t first = section.on(section_order.front()).first;
      const std::uint32_t end = section.on(section_order.back()).end();
      for (const Queue queue : section_order) {
        const Slice steps = section.on(queue);
        std::fill_n(work_.runs.begin() + steps.first, steps.count, Run{first, steps.first, steps.end(), end, queue});
      }
    }
  }

  Workspace& work_;
  QueueScratch& scratch_;
  std::span<Slot> slots_;
  /// Whether each queue runs its passes as `order` has them.
  bool keeps_order_;
  std::uint32_t last_busy_ = 0;
};

/// Keeps a transient's bytes from other queues' steps that no order separates from one of its uses, in `run`.
void widen_lifetime(Workspace& work, std::uint32_t index, const Run& run, bool whole_section) {
  Lifetime& lifetime = work.lifetimes[index];
  if (run.has_before(lifetime.first) || (whole_section && lifetime.first >= run.section_first)) {
    work.resources[index].first_queue = Queue::graphics;
    lifetime.first = run.section_first;
    whole_section = true;
  }
  if (whole_section || run.has_after(lifetime.last)) {
    lifetime.last = std::max(lifetime.last, run.section_end - 1);
  }
}

}  // namespace

bool find_async_passes(Workspace& work) {
  const PlanOptions& options = work.options;
  if (!options.async || options.full_barriers || options.schedule == Schedule::small ||
      !(work.device->compute_queue || work.device->transfer_queue)) {
    return false;
  }
  bool found = false;
  for (const std::uint32_t pass : work.declared) {
    if (any(work.frame.passes[pass].flags, PassFlags::async)) {
      work.passes[pass].second_queue = second_queue(work, pass);
      found |= work.passes[pass].second_queue != Queue::graphics;
    }
  }
  return found;
}

bool step_on_queues(Workspace& work, QueueScratch& scratch) { return QueuePlanner(work, scratch).plan(); }

[[gnu::flatten]] void share_between_queues(Workspace& work) {
  work.has_forked = true;
  const std::span<const Run> runs = work.runs;
  for (const std::uint32_t index : work.transients) {
    work.resources[index].first_queue = runs[work.lifetimes[index].first].queue;
  }
  const auto for_each_transient_use = [&](auto visit) {
    for (const std::uint32_t pass : work.order) {
      const Run run = runs[work.step_of[pass]];
      for (const Touch& touch : work.touches_of(pass)) {
        if (!any(touch.effect, Effect::imported | Effect::manual)) {
          visit(touch.resource, work.resources[touch.resource], run);
        }
      }
    }
  };
  for_each_transient_use([&](std::uint32_t index, Resource& resource, const Run& run) {
    resource.shared |= run.queue != resource.first_queue;
    if (run.end - run.first != run.section_end - run.section_first) {
      widen_lifetime(work, index, run, false);
    }
  });
  if (!work.device->shared_image_states) {
    for_each_transient_use([&](std::uint32_t index, const Resource& resource, const Run& run) {
      if (run.queue != Queue::graphics && resource.shared && resource.aspect != Aspect::buffer) {
        widen_lifetime(work, index, run, true);
      }
    });
  }
}

void stop_sharing(Workspace& work) {
  for (const std::uint32_t index : work.transients) {
    work.resources[index].shared = false;
    work.resources[index].first_queue = Queue::graphics;
  }
}

}  // namespace weft::planning
