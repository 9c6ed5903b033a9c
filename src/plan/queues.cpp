#include <bit>

#include "plan/phases.hpp"

// Passes get a *phase*, so that a dependency between queues always leads to a later one. Async passes take the
// earliest. Graphics passes take one in which they have async work to run beside. A phase whose overlap pays for its
// waits becomes a section that forks; the others give their passes back to the graphics queue.

namespace weft::planning {
namespace {

using Slot = QueueScratch::Slot;
using Phase = QueueScratch::Phase;

// Rough costs on a desktop GPU, in nanoseconds. A pass's real work is unknown: only its resources' sizes hint at it.
constexpr std::uint64_t fork_and_join_cost = 60'000;
constexpr std::uint64_t raster_pass_cost = 20'000;
constexpr std::uint64_t other_pass_cost = 4'000;
constexpr std::uint64_t texels_per_nanosecond = 64;
constexpr std::uint64_t buffer_bytes_per_nanosecond = 128;
/// How many phases a graphics pass looks at for async work to run beside.
constexpr std::uint32_t phases_in_reach = 4;

std::uint64_t estimate_cost(Workspace& work, std::uint32_t pass) {
  const PassKind kind = work.frame.passes[pass].kind;
  std::uint64_t cost = kind == PassKind::raster ? raster_pass_cost : other_pass_cost;
  for (const Touch& touch : work.touches_of(pass)) {
    const ResourceDecl& resource = work.frame.resources[touch.resource];
    if (resource.kind == ResourceKind::image) {
      const Range range = work.cells[touch.cell];
      const Extent size = mip_extent(resource.shape.size, range.first_mip);
      cost += std::uint64_t{size.width} * size.height * size.depth * range.layer_count / texels_per_nanosecond;
    } else if (any(touch.effect, Effect::writes)) {
      // A reader often takes a small part of a large buffer.
      cost += resource.bytes / buffer_bytes_per_nanosecond;
    }
  }
  return cost;
}

Queue second_queue(Workspace& work, std::uint32_t pass) {
  const DeviceModel& device = *work.device;
  const PassKind kind = work.frame.passes[pass].kind;
  for (const Touch& touch : work.touches_of(pass)) {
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
    place_async_passes();
    bound_graphics_passes();
    place_graphics_passes();
    const std::uint32_t sections = form_sections();
    if (sections == 0) {
      return false;
    }
    number_steps(sections);
    return true;
  }

 private:
  using PhaseOfQueue = std::array<std::uint32_t, queue_count>;

  /// The earliest phase for a pass, given those of the passes before it.
  [[nodiscard]] std::uint32_t earliest_phase(std::uint32_t pass, const PhaseOfQueue& reached) const {
    const Queue queue = slots_[pass].queue;
    std::uint32_t phase = keeps_order_ ? reached[index_of(queue)] : 0;
    for (const PassGraph::Edge& edge : work_.graph.into(pass)) {
      phase = std::max(phase, slots_[edge.from].phase + (slots_[edge.from].queue != queue ? 1 : 0));
    }
    return phase;
  }

  void place_async_passes() {
    scratch_.phases.clear();
    PhaseOfQueue reached{};
    for (const std::uint32_t pass : work_.order) {
      Slot& slot = slots_[pass] = {.queue = work_.passes[pass].second_queue};
      slot.phase = reached[index_of(slot.queue)] = earliest_phase(pass, reached);
      if (slot.phase == scratch_.phases.size()) {
        scratch_.phases.emplace_back();
      }
      if (slot.queue != Queue::graphics) {
        scratch_.phases[slot.phase].nanoseconds[index_of(slot.queue)] += estimate_cost(work_, pass);
      }
    }
  }

  /// Finds the last phase that each graphics pass can take without holding up an async pass.
  void bound_graphics_passes() {
    std::uint32_t bound = count_of(scratch_.phases) - 1;
    for (const std::uint32_t pass : backwards(work_.order)) {
      Slot& slot = slots_[pass];
      const bool on_graphics = slot.queue == Queue::graphics;
      slot.last_phase = on_graphics ? std::min(slot.last_phase, bound) : slot.phase;
      if (on_graphics && keeps_order_) {
        bound = slot.last_phase;
      }
      for (const PassGraph::Edge& edge : work_.graph.into(pass)) {
        if (Slot& earlier = slots_[edge.from]; earlier.queue == Queue::graphics) {
          earlier.last_phase = std::min(earlier.last_phase, slot.last_phase - (on_graphics ? 0 : 1));
        }
      }
    }
  }

  /// The first phase whose async work outlasts its graphics work; failing that, the first with any.
  [[nodiscard]] std::uint32_t best_phase(std::uint32_t first, std::uint32_t last) const {
    std::uint32_t first_busy = no_index;
    for (std::uint32_t phase = first; phase <= std::min(last, first + phases_in_reach - 1); ++phase) {
      const auto [graphics, compute, transfer] = scratch_.phases[phase].nanoseconds;
      if (graphics < std::max(compute, transfer)) {
        return phase;
      }
      first_busy = compute + transfer > 0 ? std::min(first_busy, phase) : first_busy;
    }
    return first_busy != no_index ? first_busy : first;
  }

  void place_graphics_passes() {
    PhaseOfQueue reached{};
    for (const std::uint32_t pass : work_.order) {
      if (Slot& slot = slots_[pass]; slot.queue == Queue::graphics) {
        slot.phase = reached[0] = best_phase(earliest_phase(pass, reached), slot.last_phase);
        scratch_.phases[slot.phase].nanoseconds[0] += estimate_cost(work_, pass);
      }
    }
  }

  /// Decides which phases fork, and joins neighbours that do not. Gives the number of sections, or 0 if none forks.
  std::uint32_t form_sections() {
    std::uint32_t count = 0;
    bool last_forks = true;
    bool any_forks = false;
    for (Phase& phase : scratch_.phases) {
      const auto [graphics, compute, transfer] = phase.nanoseconds;
      const std::uint64_t overlap = graphics + compute + transfer - std::max({graphics, compute, transfer});
      phase.forks = work_.options.force_async ? compute + transfer > 0 : overlap > fork_and_join_cost;
      count += phase.forks || last_forks ? 1 : 0;
      phase.section = count - 1;
      last_forks = phase.forks;
      any_forks |= phase.forks;
    }
    return any_forks ? count : 0;
  }

  void number_steps(std::uint32_t sections) {
    const std::span<std::uint32_t> sorted = room(scratch_.sorted, work_.order.size());
    work_.sorter.sort(work_.order, sorted, sections * queue_count, [&](std::uint32_t pass) {
      const Phase& phase = scratch_.phases[slots_[pass].phase];
      return phase.section * queue_count + (phase.forks ? index_of(slots_[pass].queue) : 0);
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

  Workspace& work_;
  QueueScratch& scratch_;
  std::span<Slot> slots_;
  /// Whether each queue runs its passes as `order` has them.
  bool keeps_order_;
};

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

void share_between_queues(Workspace& work, QueueScratch& scratch) {
  const std::span<std::uint32_t> queues = filled(scratch.sorted, work.resources.size(), 0);
  const auto on_queue = [&](std::uint32_t pass) {
    const Slot& slot = scratch.slots[pass];
    return scratch.phases[slot.phase].forks ? slot.queue : Queue::graphics;
  };
  for (const std::uint32_t pass : work.order) {
    for (const Touch& touch : work.touches_of(pass)) {
      queues[touch.resource] |= 1U << index_of(on_queue(pass));
    }
  }
  for (const std::uint32_t index : work.transients) {
    work.resources[index].shared = !std::has_single_bit(queues[index]);
    work.resources[index].timeline =
        work.resources[index].shared ? Queue::graphics : static_cast<Queue>(std::countr_zero(queues[index]));
  }
  // To the graphics queue, an async pass may run at any time between its section's fork and its join.
  for (const std::uint32_t pass : work.order) {
    if (on_queue(pass) == Queue::graphics) {
      continue;
    }
    const Section& section = work.sections[scratch.phases[scratch.slots[pass].phase].section];
    for (const Touch& touch : work.touches_of(pass)) {
      if (work.resources[touch.resource].shared) {
        work.lifetimes[touch.resource].include(section.on(section_order.front()).first);
        work.lifetimes[touch.resource].include(section.on(section_order.back()).end() - 1);
      }
    }
  }
}

void stop_sharing(Workspace& work) {
  for (const std::uint32_t index : work.transients) {
    work.resources[index].shared = false;
    work.resources[index].timeline = Queue::graphics;
  }
}

}  // namespace weft::planning
