#include "plan/barriers.hpp"

namespace weft::planning {
namespace {

using Phase = CellState::Phase;
using Loan = BarrierScratch::Loan;
using Owners = BarrierScratch::Owners;

constexpr auto all_accesses = static_cast<Accesses>((1U << access_count) - 2);
constexpr std::array<Queue, 2> second_queues{Queue::compute, Queue::transfer};

/// Grows `range` by `next` if that lies right behind it.
bool extend(Range& range, Range next) {
  if (range.first_mip == next.first_mip && range.mip_count == next.mip_count &&
      range.first_layer + range.layer_count == next.first_layer) {
    range.layer_count = static_cast<std::uint16_t>(range.layer_count + next.layer_count);
    return true;
  }
  if (range.first_layer == next.first_layer && range.layer_count == next.layer_count &&
      range.first_mip + range.mip_count == next.first_mip) {
    range.mip_count = static_cast<std::uint8_t>(range.mip_count + next.mip_count);
    return true;
  }
  return false;
}

/// Makes `barrier` cover `next` too, if they differ only in ranges that meet.
bool absorb(Barrier& barrier, const Barrier& next) {
  return barrier.after_use == next.after_use && barrier.resource == next.resource &&
         barrier.first_use == next.first_use && barrier.before == next.before && barrier.after == next.after &&
         extend(barrier.range, next.range);
}

/// The barriers of one call are separate dependencies, so a change of layout follows only the writes that its own
/// barrier makes available. Vulkan lets that barrier cover another resource's writes only if it names the whole image.
/// Where an image begins with a part, this puts a call ahead of it that makes them available in all memory.
[[gnu::cold]] void flush_ahead_of_parts(Workspace& work, BarrierScratch& scratch) {
  Plan& plan = *work.plan;
  const std::span<std::uint32_t> barriers_seen = filled(scratch.loan_of, work.resources.size(), 0);
  scratch.steps = plan.steps;
  scratch.barriers = plan.barriers;
  plan.steps.clear();
  plan.barriers.clear();
  for (Batch& batch : plan.batches) {
    const std::uint32_t first_step = count_of(plan.steps);
    for (const Step& step : batch.steps.of(scratch.steps)) {
      const std::span<const Barrier> barriers = step.barriers.of(scratch.barriers);
      Barrier flush;
      for (const Barrier& barrier : barriers) {
        if (barrier.first_use && barriers_seen[barrier.resource]++ == 0 &&
            barrier.range != work.cells[barrier.resource] && any(barrier.before.accesses, write_accesses)) {
          widen(flush.before, barrier.before);
        }
      }
      if (flush.after.stages = flush.before.stages; flush.after.stages != Stage::none) {
        plan.steps.push_back({{count_of(plan.barriers), 1}, {step.passes.first, 0}});
        plan.barriers.push_back(flush);
      }
      plan.steps.push_back({{count_of(plan.barriers), count_of(barriers)}, step.passes});
      plan.barriers.insert(plan.barriers.end(), barriers.begin(), barriers.end());
    }
    batch.steps = {first_step, count_of(plan.steps) - first_step};
  }
}

/// One more than the number of the last queue that has steps.
unsigned count_queues(const Workspace& work) {
  const auto copies = [](const Section& section) { return section.on(Queue::transfer).count > 0; };
  return work.runs.empty()
             ? 1
             : index_of(std::ranges::any_of(work.sections, copies) ? Queue::transfer : Queue::compute) + 1;
}

/// Walks the steps in submission order with the state of each cell.
class BarrierPlacer {
 public:
  BarrierPlacer(Workspace& work, BarrierScratch& scratch)
      : work_(work),
        plan_(*work.plan),
        scratch_(scratch),
        cells_(filled(scratch.cells, work.cells.size(), {})),
        ranges_(work.cells),
        barriers_(plan_.barriers),
        queues_(count_queues(work)) {}

  void place() {
    plan_.batches.clear();
    plan_.steps.clear();
    enter_imports();
    for (const unsigned queue : Indices(0, queues_)) {
      filled(scratch_.leaving[queue], work_.block_count, {});
    }
    plan_.batches.emplace_back();
    for (const Section& section : work_.sections) {
      if (section.forks()) {
        add_fork(section);
      } else {
        add_steps(section.on(Queue::graphics));
      }
    }
    leave_imports();
    plan_.barriers.resize(barrier_count_);
    note_last_uses();
    Accesses followed = Accesses::none;
    for (const unsigned queue : Indices(0, queues_)) {
      followed |= follow_previous_owners(static_cast<Queue>(queue));
    }
    if (any(followed, write_accesses) && work_.cells.size() > work_.resources.size()) {
      flush_ahead_of_parts(work_, scratch_);
    }
  }

 private:
  std::span<CellState> cells_of(std::uint32_t resource) {
    return cells_.subspan(work_.resources[resource].cells.first, work_.resources[resource].cells.count);
  }

  void enter_imports() {
    for (const ImportState& import : plan_.imports) {
      const bool acquired = any(work_.resources[import.resource].import, ResourceFlags::acquired);
      std::ranges::fill(cells_of(import.resource),
                        CellState{.state = acquired ? SyncState{} : import.entry,
                                  .phase = any(import.entry.accesses, write_accesses) ? Phase::written : Phase::read});
    }
  }

  /// Ends a step with the barriers since the last one, unless it would be empty.
  void end_step(Slice passes) {
    const Slice barriers{step_barriers_, barrier_count_ - step_barriers_};
    if (barriers.count + passes.count > 0) {
      plan_.steps.push_back({barriers, passes});
      ++plan_.batches.back().steps.count;
      step_barriers_ = barriers.end();
      next_pass_ = passes.end();
    }
  }
  void end_step() { end_step({next_pass_, 0}); }

  [[gnu::flatten]] void add_steps(Slice steps) {
    const std::span<PlannedResource> resources = plan_.resources;
    for (const std::uint32_t step : Indices(steps.first, steps.end())) {
      const Slice passes{work_.step_starts[step], work_.step_starts[step + 1] - work_.step_starts[step]};
      if (work_.options.full_barriers) {
        append_barrier() = {.before = {write_accesses, Stage::all}, .after = {all_accesses, Stage::all}};
      }
      for (const std::uint32_t index : Indices(passes.first, passes.end())) {
        for (const Touch& touch : work_.touches_of(plan_.passes[index].pass)) {
          PlannedResource& planned = resources[touch.resource];
          planned.first_pass = std::min(planned.first_pass, index);
          planned.last_pass = index;
          if (!any(touch.effect, Effect::in_scope | Effect::manual)) {
            prepare(touch);
          }
        }
      }
      end_step(passes);
    }
  }

  /// Makes a cell ready for a touch.
  void prepare(const Touch& touch) {
    CellState& cell = cells_[touch.cell];
    const bool writes = any(touch.effect, Effect::writes);
    const bool same_layout = cell.phase == Phase::read && cell.state.layout == touch.state.layout;
    if (same_layout && !writes) {
      widen(cell.state, touch.state);
      if (cell.barrier != no_index) {
        widen(barriers_[cell.barrier].after, touch.state);
      }
      cell.use = touch.use;
      return;
    }
    const bool covered = same_layout && cell.state.stages == Stage::none;
    cell.barrier = covered ? no_index : add_barrier(touch.resource, touch.cell, touch.state, touch.use);
    cell.use = touch.use;
    cell.phase = writes ? Phase::written : Phase::read;
    copy_whole(cell.state, touch.state);
  }

  /// The next barrier, which holds stale values.
  Barrier& append_barrier() {
    if (barrier_count_ == barriers_.size()) [[unlikely]] {
      barriers_ = room(plan_.barriers, std::size_t{barrier_count_} + 16);
    }
    return barriers_[barrier_count_++];
  }

  /// Adds a barrier from a cell's state to `after`, or widens the last one's range to it. Gives its index.
  std::uint32_t add_barrier(std::uint32_t resource, std::uint32_t index, const SyncState& after, std::uint32_t use) {
    const CellState& cell = cells_[index];
    Barrier& barrier = append_barrier();
    barrier.resource = resource;
    barrier.range = ranges_[index];
    barrier.from = barrier.to = Queue::graphics;
    copy_whole(barrier.before, cell.state);
    copy_whole(barrier.after, after);
    barrier.first_use = cell.phase == Phase::unborn;
    barrier.before_use = cell.use;
    barrier.after_use = use;
    if (cell.state.stages == Stage::none) {
      // This chains a change of layout to the wait for a semaphore.
      barrier.before.stages = after.stages;
    }
    if (index != resource && barrier_count_ > step_barriers_ + 1 && absorb(barriers_[barrier_count_ - 2], barrier)) {
      --barrier_count_;
    }
    return barrier_count_ - 1;
  }

  void begin_batch(Queue queue, std::array<std::uint32_t, queue_count> waits) {
    plan_.batches.push_back({queue, {count_of(plan_.steps), 0}, waits});
  }

  /// The graphics queue brings the cells that other queues use into their first layouts, lends them out, runs its
  /// own steps meanwhile, and then waits for the others. A transient that begins on another queue gets its first
  /// barriers there, since its bytes may not be free before.
  void add_fork(const Section& section) {
    for (const Queue queue : second_queues) {
      list_loans(section.on(queue), queue);
    }
    end_step();
    for (const Queue queue : second_queues) {
      release(queue, Queue::graphics, queue);
    }
    end_step();
    const std::uint32_t fork = count_of(plan_.batches) - 1;
    std::array<std::uint32_t, queue_count> joined = Batch{}.waits;
    for (const Queue queue : second_queues) {
      if (section.on(queue).count > 0) {
        joined[index_of(queue)] = count_of(plan_.batches);
        begin_batch(queue, {fork, no_index, no_index});
        add_lent_steps(section.on(queue), queue);
      }
    }
    if (section.on(Queue::graphics).count > 0) {
      begin_batch(Queue::graphics, Batch{}.waits);
      add_steps(section.on(Queue::graphics));
    }
    begin_batch(Queue::graphics, joined);
    for (const Queue queue : second_queues) {
      acquire(queue, queue, Queue::graphics);
    }
    end_step();
  }

  void list_loans(Slice steps, Queue queue) {
    std::vector<Loan>& loans = scratch_.loans[index_of(queue)];
    loans.clear();
    const std::span<std::uint32_t> loan_of = room(scratch_.loan_of, work_.cells.size());
    for (const std::uint32_t index : Indices(work_.step_starts[steps.first], work_.step_starts[steps.end()])) {
      for (const Touch& touch : work_.touches_of(plan_.passes[index].pass)) {
        const Resource& resource = work_.resources[touch.resource];
        if (resource.first_queue == queue && !resource.shared) {
          continue;
        }
        // Stale entries of `loan_of` fail this test, so it is never cleared.
        if (loan_of[touch.cell] >= loans.size() || loans[loan_of[touch.cell]].cell != touch.cell) {
          const CellState& cell = cells_[touch.cell];
          const bool begins_here =
              resource.first_queue == queue && work_.lifetimes[touch.resource].first >= steps.first;
          if (!begins_here && (cell.phase == Phase::unborn || cell.state.layout != touch.state.layout)) {
            prepare(touch);
          }
          loan_of[touch.cell] = count_of(loans);
          const bool transfer = work_.device->ownership_transfers && any(resource.import, ResourceFlags::exclusive);
          loans.push_back({touch.cell, touch.resource, begins_here, transfer, cell});
        }
        Loan& loan = loans[loan_of[touch.cell]];
        loan.changed |= any(touch.effect, Effect::writes) || touch.state.layout != loan.before.state.layout;
      }
    }
  }

  /// Forgets a cell's accesses, because a semaphore covers them.
  static void cover(CellState& cell) { cell = {{.layout = cell.state.layout}, no_index, cell.use, Phase::read}; }

  void add_lent_steps(Slice steps, Queue queue) {
    for (const Loan& loan : scratch_.loans[index_of(queue)]) {
      if (loan.before.phase != Phase::unborn) {
        cover(cells_[loan.cell]);
      }
    }
    acquire(queue, Queue::graphics, queue);
    end_step();
    add_steps(steps);
    release(queue, queue, Queue::graphics);
    end_step();
    for (const Loan& loan : scratch_.loans[index_of(queue)]) {
      if (work_.resources[loan.resource].shared) {
        note_last_use(scratch_.leaving[index_of(queue)][work_.blocks_of[loan.resource].leaves], cells_[loan.cell]);
      }
      if (loan.changed) {
        cover(cells_[loan.cell]);
      } else {
        // The graphics queue may be reading it at the same time, and then needs its own barrier from the last write.
        cells_[loan.cell] = loan.before;
      }
    }
  }

  void release(Queue borrower, Queue from, Queue to) {
    for (const Loan& loan : scratch_.loans[index_of(borrower)]) {
      if (const CellState& cell = cells_[loan.cell]; loan.transfer) {
        // A transfer may not name the host, whose reads the host itself orders before it submits.
        const SyncState before{without(cell.state.accesses, bit(Access::host_read)),
                               without(cell.state.stages, Stage::host), cell.state.layout};
        append_barrier() = {loan.resource, work_.cells[loan.cell],    from,  to,
                            before,        {.layout = before.layout}, false, cell.use};
      }
    }
  }

  /// An acquire acts like a barrier before readers: later readers widen it, and anything else chains to its stage.
  void acquire(Queue borrower, Queue from, Queue to) {
    for (const Loan& loan : scratch_.loans[index_of(borrower)]) {
      if (CellState& cell = cells_[loan.cell]; loan.transfer) {
        const SyncState state{Accesses::none, to == Queue::compute ? Stage::compute : Stage::copy, cell.state.layout};
        cell = {state, barrier_count_, cell.use, Phase::read};
        append_barrier() = {loan.resource, work_.cells[loan.cell], from, to, state, state, false, cell.use};
      }
    }
  }

  /// Brings one cell of an import into the state `exit`.
  void leave(std::uint32_t resource, std::uint32_t index, const SyncState& exit) {
    const CellState& cell = cells_[index];
    const Access asked = exit_of(work_.frame.resources[resource]);
    const bool may_be_writing = any(exit.accesses, write_accesses);
    bool needs_barrier = cell.state.layout != exit.layout;
    if (cell.phase == Phase::written) {
      needs_barrier |= asked != Access::none || !may_be_writing;
    } else if (writes(asked)) {
      needs_barrier = true;
    } else if (asked == Access::host_read && cell.barrier == no_index) {
      // A semaphore makes a write visible to the device, but not to the host.
      needs_barrier |= any(work_.resources[resource].used, write_accesses);
    } else if (asked == Access::host_read) {
      // Nor can an acquire, since a transfer may not name the host.
      needs_barrier |= barriers_[cell.barrier].from != barriers_[cell.barrier].to;
    }
    if (needs_barrier) {
      add_barrier(resource, index, exit, no_index);
    } else if (cell.phase == Phase::read && cell.barrier != no_index &&
               (asked != Access::none || !may_be_writing || cell.state.accesses == Accesses::none)) {
      widen(barriers_[cell.barrier].after, exit);
    }
  }

  [[nodiscard]] std::uint32_t batch_of(std::uint32_t pass) const {
    const auto step = std::ranges::upper_bound(plan_.steps, pass, {}, [](const Step& at) { return at.passes.end(); });
    const auto batch = std::ranges::upper_bound(plan_.batches, static_cast<std::uint32_t>(step - plan_.steps.begin()),
                                                {}, [](const Batch& at) { return at.steps.end(); });
    return std::min(static_cast<std::uint32_t>(batch - plan_.batches.begin()), count_of(plan_.batches) - 1);
  }

  void leave_imports() {
    // The last step's call takes these barriers too, if its passes are done with the imports that need them.
    const Step last = plan_.batches.back().steps.count > 0 ? plan_.steps.back() : Step{};
    bool fits_last_step = last.barriers.count > 0 && last.passes.count > 0;
    for (ImportState& import : plan_.imports) {
      const Resource& resource = work_.resources[import.resource];
      const PlannedResource& planned = plan_.resources[import.resource];
      const std::uint32_t count = barrier_count_;
      for (const std::uint32_t index : Indices(resource.cells.first, resource.cells.end())) {
        leave(import.resource, index, import.exit);
      }
      fits_last_step &= barrier_count_ == count || resource.touches == 0 || planned.last_pass < last.passes.first;
      import.first_batch = plan_.batches.size() > 1 ? batch_of(planned.first_pass) : 0;
    }
    if (fits_last_step) {
      plan_.steps.back().barriers.count = barrier_count_ - last.barriers.first;
    } else {
      end_step();
    }
  }

  static void note_last_use(Owners& owners, const CellState& cell) {
    widen(owners.state, cell.state);
    owners.use = cell.use != no_index ? cell.use : owners.use;
  }

  void note_last_uses() {
    for (const std::uint32_t index : work_.transients) {
      const Resource& resource = work_.resources[index];
      Owners& owners =
          scratch_.leaving[resource.shared ? 0 : index_of(resource.first_queue)][work_.blocks_of[index].leaves];
      for (const CellState& cell : cells_of(index)) {
        note_last_use(owners, cell);
      }
    }
  }

  /// Makes each first use on a queue wait for the last uses of its bytes there. Semaphores cover those elsewhere.
  /// Gives all the accesses that it waits for.
  Accesses follow_previous_owners(Queue queue) {
    const std::span<const Owners> leaving = scratch_.leaving[index_of(queue)];
    const std::span<Owners> arriving = filled(scratch_.arriving, work_.block_count, {});
    for (const Handover& handover : work_.handovers) {
      widen(arriving[handover.to].state, leaving[handover.from].state);
      arriving[handover.to].use = leaving[handover.from].use;
    }
    Accesses followed = Accesses::none;
    const std::span<const BlocksOf> blocks_of = work_.blocks_of;
    for (const Batch& batch : plan_.batches) {
      if (batch.queue != queue || batch.steps.count == 0) {
        continue;
      }
      const std::span<const Step> steps = batch.steps.of(plan_.steps);
      for (Barrier& barrier : barriers_.first(steps.back().barriers.end()).subspan(steps.front().barriers.first)) {
        if (!barrier.first_use) {
          continue;
        }
        const Owners& owners = arriving[blocks_of[barrier.resource].enters];
        barrier.before_use = owners.use;
        if (owners.state.stages != Stage::none) {
          copy_whole(barrier.before, owners.state);
        }
        followed |= owners.state.accesses;
      }
    }
    return followed;
  }

  Workspace& work_;
  Plan& plan_;
  BarrierScratch& scratch_;
  std::span<CellState> cells_;
  std::span<const Range> ranges_;
  /// The storage of `Plan::barriers`, and how much of it is filled.
  std::span<Barrier> barriers_;
  std::uint32_t barrier_count_ = 0;
  /// How many queues it has to think of.
  unsigned queues_;
  /// Where the barriers and the passes of the step that is being built begin.
  std::uint32_t step_barriers_ = 0;
  std::uint32_t next_pass_ = 0;
};

}  // namespace

void place_barriers(Workspace& work, BarrierScratch& scratch) { BarrierPlacer(work, scratch).place(); }

}  // namespace weft::planning
