#include <algorithm>
#include <map>
#include <memory>

#include "verify/tenancy.hpp"

// Replays a plan's barriers, semaphores and accesses by Vulkan's rules. The first frame finds its setting, and the
// second its imports as the plan assumes them. Each must leave them as it promises. Transients carry their accesses
// over from the first frame to the second.

namespace weft::verifier {
namespace {

/// One access to a range: by a pass, by a scope to an attachment, or by whatever follows the frame.
struct Touch {
  std::uint32_t pass = 0;
  std::uint32_t resource = 0;
  Range range{};
  Slots slots = 0;
  Layout layout = Layout::undefined;
  bool overwrites = false;
  /// Stages that also read, but only what this access itself wrote.
  Stage rereads = Stage::none;
};

class Replay {
 public:
  explicit Replay(Model& model)
      : model_(model),
        plan_(model.plan),
        findings_(model.findings),
        cells_(model.cells.count()),
        tenancy_(model, cells_),
        signals_(plan_.batches.size()) {
    for (const ImportState& state : plan_.imports) {
      if (model_.has(state.resource, ResourceFlags::acquired)) {
        acquired_.emplace(state.first_batch, &state);
      }
    }
  }

  void run_frame(const Setting& setting) {
    clocks_.tick();
    frame_start_ = clocks_.now();
    passes_run_ = 0;
    for (std::size_t index = 0; index < plan_.imports.size(); ++index) {
      enter(plan_.imports[index].resource,
            setting.imports.empty() ? plan_.imports[index].entry : setting.imports[index]);
    }
    if (setting.heaps_busy) {
      tenancy_.follow_strangers(clocks_.now());
    }
    tenancy_.next_frame();
    run_call(setting.prologue);
    tenancy_.next_frame();
    for (std::uint32_t batch = 0; batch < plan_.batches.size(); ++batch) {
      run_batch(batch);
    }
    queue_ = Queue::graphics;
    clocks_.tick();
    leaving_ = true;
    for (const ImportState& state : plan_.imports) {
      leave(state);
    }
    leaving_ = false;
    clocks_.end_call(queue_);
    check_batches_join();
  }

 private:
  template <class Visit>
  void each_cell(std::uint32_t resource, Range range, const Visit& visit) {
    model_.cells.each(resource, range, [&](std::uint32_t cell) {
      if (!findings_.full()) {
        visit(cells_[cell]);
      }
    });
  }

  [[nodiscard]] bool is_transient(std::uint32_t resource) const {
    return !model_.has(resource, ResourceFlags::imported);
  }
  [[nodiscard]] bool has_owner(std::uint32_t resource) const {
    return model_.has(resource, ResourceFlags::exclusive) && model_.device.ownership_transfers;
  }
  /// The lanes whose writes a barrier's first side makes available.
  [[nodiscard]] Lanes covered_by(const SyncState& before) const {
    return lanes_of(queue_, stages_of(writing(slots_of(before))));
  }

  void run_batch(std::uint32_t index) {
    const Batch& batch = plan_.batches[index];
    queue_ = batch.queue;
    for (const std::uint32_t wait : batch.waits) {
      if (wait != no_index) {
        clocks_.wait(queue_, signals_[wait]);
      }
    }
    clocks_.tick();
    for (auto [at, end] = acquired_.equal_range(index); at != end; ++at) {
      const ImportState& state = *at->second;
      each_cell(state.resource, model_.whole(state.resource), [&](Cell& cell) {
        cell.write = {.time = clocks_.now()};
        cell.write.make_available(second_scope(queue_, state.entry.stages), clocks_.now());
      });
    }
    for (const Step& step : batch.steps.of(plan_.steps)) {
      run_step(step);
    }
    signals_[index] = clocks_.signal(queue_);
  }

  /// The runtime hands resources to the first batch and takes them back from the last.
  void check_batches_join() {
    const auto follows = [this](std::uint32_t later, std::uint32_t earlier) {
      const unsigned end = first_lane(plan_.batches[earlier].queue) + stage_count - 1;
      return signals_[later].finished[end] >= signals_[earlier].finished[end];
    };
    for (std::uint32_t batch = 0; batch < plan_.batches.size(); ++batch) {
      if (!follows(batch, 0) || !follows(count_of(plan_.batches) - 1, batch)) {
        findings_.add(ViolationKind::unordered_access, no_index, no_index,
                      "no semaphores order batch {} between the frame's first and last", batch);
      }
    }
  }

  [[nodiscard]] std::uint32_t next_pass() const {
    return passes_run_ < plan_.passes.size() ? plan_.passes[passes_run_].pass : frame_exit;
  }

  void run_call(std::span<const Barrier> barriers) {
    if (barriers.empty()) {
      return;
    }
    clocks_.tick();

    for (const Barrier& barrier : barriers) {
      run_barrier(barrier, barrier.after_use < model_.uses.size() ? model_.uses[barrier.after_use].pass : next_pass());
    }
    clocks_.end_call(queue_);
  }

  void run_fill(const Fill& fill) {
    run_call(fill.before);
    clocks_.tick();
    for (const std::uint32_t resource : fill.cleared) {
      const Touch clear{next_pass(),
                        resource,
                        model_.whole(resource),
                        slots_of(bit(Access::copy_dst), Stage::copy),
                        layout_of(Access::copy_dst, model_.frame.resources[resource]),
                        true};
      check(clear);
      record(clear);
    }
    run_call(fill.after);
  }

  void run_step(const Step& step) {
    if (const Fill* fill = model_.fill_before(step)) {
      run_fill(*fill);
    }
    run_call(step.barriers.of(plan_.barriers));
    clocks_.tick();
    for (std::uint32_t at = step.passes.first; at < step.passes.end(); ++at) {
      const PlannedPass& planned = plan_.passes[at];
      if (planned.scope != no_index && plan_.scopes[planned.scope].passes.first == at) {
        run_scope(planned);
      }
      run_pass(planned.pass);
      ++passes_run_;
    }
  }

  // Accesses.

  /// Loads, draws, resolves and stores follow each other in rasterisation order, so they count as one access.
  void run_scope(const PlannedPass& first) {
    const RenderScope& scope = plan_.scopes[first.scope];
    for (std::uint32_t slot = 0; slot < scope.attachments.count; ++slot) {
      const Attachment& attachment = plan_.attachments[scope.attachments.first + slot];
      const bool depth = scope.has_depth && slot + 1 == scope.attachments.count;
      const bool loads = attachment.load == LoadOp::load;
      const bool draws = !loads || model_.targets[first.scope][slot].written;
      Slots slots = slots_of(bit(depth ? Access::depth_read_write : Access::color_read_write), Stage::all);
      slots = (loads ? reading(slots) : 0) | (draws || attachment.store != StoreOp::none ? writing(slots) : 0);
      Touch touch{first.pass, attachment.resource, attachment.range, slots, attachment.layout, !loads};
      if (attachment.resolve != no_index) {
        const Slots resolving = slots_of(bit(Access::color_read_write), Stage::color_output);
        touch.slots |= draws ? 0 : reading(resolving);
        touch.rereads = Stage::color_output;
        const Layout layout = layout_of(Access::resolve_write, model_.frame.resources[attachment.resolve]);
        const Touch target{first.pass, attachment.resolve, attachment.resolve_range, writing(resolving), layout, true};
        check(target);
        record(target);
      }
      check(touch);
      record(touch);
    }
  }

  /// All of a pass's uses are checked before any is recorded: it never waits for itself.
  void run_pass(std::uint32_t pass) {
    touches_.clear();
    for (const Use& use : model_.uses_of(pass)) {
      if (!is_attachment(use.access)) {
        touches_.push_back({pass, use.resource, use.range, slots_of(bit(use.access), use.stages),
                            model_.layout_for(use), overwrites(use.access)});
        check(touches_.back());
      }
    }
    for (const Touch& touch : touches_) {
      record(touch);
    }
  }

  void check(const Touch& touch) {
    if (is_transient(touch.resource)) {
      tenancy_.move_in(touch.resource, queue_);
    }
    const bool manual = model_.has(touch.resource, ResourceFlags::manual);
    each_cell(touch.resource, touch.range, [&](Cell& cell) {
      if (manual) {
        check_order_alone(touch, cell);
        return;
      }
      if (cell.layout != touch.layout) {
        findings_.add(unless_leaving(ViolationKind::wrong_layout), touch.pass, touch.resource,
                      "{} needs {} in layout {}, but it is in {}", findings_.pass(touch.pass),
                      findings_.resource(touch.resource), name_of(touch.layout), name_of(cell.layout));
      }
      claim(touch.pass, touch.resource, cell, touch.overwrites && !model_.is_image(touch.resource));
      const Slots needed = cell.write_seen ? reading(touch.slots) : touch.slots;
      if (const Slots missing = cell.hidden(needed, queue_, clocks_); missing != 0) {
        report_hazard(touch.pass, touch.resource, cell, 0, fmt::format("use at {}", name_of(stages_of(missing))));
      }
      for_bits(lanes_of(queue_, stages_of(touch.slots)), [&](unsigned lane) {
        if (is_transient(touch.resource)) {
          tenancy_.touch(touch.pass, touch.resource, cell, clocks_.before(lane), 0);
        }
      });
      for_bits(lanes_of(queue_, stages_of(writing(touch.slots))), [&](unsigned lane) {
        if (const Lanes running = unfinished(cell.reads, clocks_.before(lane)); running != 0) {
          report_hazard(touch.pass, touch.resource, cell, running, "write");
        }
      });
    });
  }

  /// The user's barriers can order one queue's passes, but only the plan's semaphores can order two queues.
  void check_order_alone(const Touch& touch, const Cell& cell) {
    const Clock& clock = clocks_.before(first_lane(queue_) + stage_count - 1);
    const Lanes others = ~lanes_of(queue_, Stage::all);
    const Lanes running = writing(touch.slots) != 0 ? unfinished(cell.reads, clock) & others : 0;
    if (running != 0 || (cell.write.queue != queue_ && !cell.write.is_available(clock))) {
      report_hazard(touch.pass, touch.resource, cell, running, "use");
    }
  }

  void record(const Touch& touch) {
    const Stage read_at = stages_of(reading(touch.slots)) | touch.rereads;
    const Stage written_at = stages_of(writing(touch.slots));
    each_cell(touch.resource, touch.range,
              [&](Cell& cell) { cell.access(touch.pass, queue_, clocks_.now(), read_at, written_at); });
  }

  /// A queue may take an exclusive import without a transfer only by giving up its contents.
  void claim(std::uint32_t pass, std::uint32_t resource, Cell& cell, bool discarding) {
    if (has_owner(resource) && (cell.release != nullptr || (cell.owner != queue_ && !discarding))) {
      findings_.add(ViolationKind::wrong_owner, pass, resource, "{} needs {} on the {} queue, which does not own it",
                    findings_.pass(pass), findings_.resource(resource), to_string(queue_));
    }
    cell.owner = queue_;
    cell.release = nullptr;
  }

  [[nodiscard]] ViolationKind unless_leaving(ViolationKind kind) const {
    return leaving_ ? ViolationKind::wrong_final_state : kind;
  }

  /// `what` is not ordered after the cell's reads in the lanes `reads`, or after its write if there are none.
  [[gnu::cold]] void report_hazard(std::uint32_t pass, std::uint32_t resource, const Cell& cell, Lanes reads,
                                   std::string_view what) {
    const unsigned lane = reads != 0 ? std::countr_zero(reads) : first_lane(cell.write.queue);
    const Time time = reads != 0 ? cell.reads[lane] : cell.write.time;
    const bool same_queue = lane / stage_count == index_of(queue_);
    const bool has_barrier = same_queue && std::max(cell.last_barrier, clocks_.last_global(queue_)) >= time;
    const Stage stages = reads != 0 ? static_cast<Stage>(1U << (lane % stage_count)) : cell.write.stages;
    const std::string earlier = stages == Stage::none
                                    ? "transition for"
                                    : fmt::format("{} at {} by", reads != 0 ? "read" : "write", name_of(stages));
    const std::string_view remedy = same_queue ? "no barrier orders" : "no semaphore orders";
    findings_.add(unless_leaving(has_barrier ? ViolationKind::missing_stage : ViolationKind::unordered_access), pass,
                  resource, "{} the {} of {} for {} after the {} {}{}",
                  has_barrier ? "a barrier lacks a stage or an access to order" : remedy, what,
                  findings_.resource(resource), findings_.pass(pass), earlier,
                  findings_.pass(reads != 0 ? cell.reader : cell.writer),
                  time < frame_start_ ? " in the previous frame" : "");
  }

  // Barriers.

  void check_side(const SyncState& side, const Barrier& barrier, std::uint32_t pass) {
    if (contains(side.stages, Stage::all)) {
      return;
    }
    bool performed = true;
    for_bits(index_of(without(side.accesses, bit(Access::present))),
             [&](unsigned access) { performed &= slots_of(static_cast<Accesses>(1U << access), side.stages) != 0; });
    if (!performed || !contains(legal_stages(queue_), side.stages)) {
      findings_.add(ViolationKind::missing_stage, pass, barrier.resource, "a barrier for {} at {} names {}",
                    findings_.pass(pass), name_of(side.stages),
                    performed ? "a stage that its queue lacks" : "an access that none of these stages performs");
    }
  }

  void run_barrier(const Barrier& given, std::uint32_t pass) {
    // Each half of an ownership transfer ignores the side that lies on the other queue.
    Barrier barrier = given;
    if (barrier.from != barrier.to) {
      SyncState& ignored = queue_ == barrier.from ? barrier.after : barrier.before;
      ignored = {.layout = ignored.layout};
    }
    check_side(barrier.before, barrier, pass);
    check_side(barrier.after, barrier, pass);
    const Stage first = first_scope(queue_, barrier.before.stages);
    clocks_.order(first, second_scope(queue_, barrier.after.stages));
    if (barrier.resource == no_index) {
      clocks_.add_global(queue_, barrier);
      return;
    }
    // It does not say whose writes it covers, so an executor makes them available in all memory.
    if (barrier.first_use) {
      clocks_.flush(covered_by(barrier.before), second_scope(queue_, barrier.after.stages));
    }
    const bool transfers = barrier.from != barrier.to;
    const bool moves = transfers || barrier.first_use || barrier.before.layout != barrier.after.layout;
    if (moves && is_transient(barrier.resource)) {
      tenancy_.move_in(barrier.resource, queue_);
    }
    const Clock& source = clocks_.source(queue_, first);
    each_cell(barrier.resource, barrier.range, [&](Cell& cell) {
      cell.last_barrier = clocks_.now();
      if (transfers) {
        transfer(given, pass, cell);
      } else if (model_.is_image(barrier.resource)) {
        claim(pass, barrier.resource, cell, model_.discards(barrier));
      }
      if (!transfers || queue_ == barrier.from) {
        change_layout(barrier, pass, cell);
      }
      if (moves) {
        transition(barrier, pass, cell, source);
      } else if (!cell.write.is_available(source, covered_by(barrier.before))) {
        return;
      }
      if (cell.write.queue == queue_) {
        cell.write.make_available(second_scope(queue_, barrier.after.stages), clocks_.now());
      }
      cell.visible[index_of(queue_)] |= slots_of(barrier.after);
    });
  }

  void change_layout(const Barrier& barrier, std::uint32_t pass, Cell& cell) {
    const Layout from = barrier.before.layout;
    const Layout to = barrier.after.layout;
    if ((from != Layout::undefined && from != cell.layout) ||
        (to == Layout::undefined) == model_.is_image(barrier.resource)) {
      findings_.add(ViolationKind::wrong_layout, pass, barrier.resource,
                    "a barrier for {} moves {} from layout {} to {}, but it is in {}", findings_.pass(pass),
                    findings_.resource(barrier.resource), name_of(from), name_of(to), name_of(cell.layout));
    }
    cell.layout = to;
  }

  /// A layout transition is a write. So are both halves of an ownership transfer, and taking bytes over.
  void transition(const Barrier& barrier, std::uint32_t pass, Cell& cell, const Clock& source) {
    const Lanes covered = covered_by(barrier.before);
    check_quiet(pass, barrier.resource, cell, source, covered, "transition");
    if (is_transient(barrier.resource)) {
      // A change of layout follows only its own barrier, which reaches an alias only if it names the whole image.
      const bool reaches_aliases = barrier.first_use && (barrier.before.layout == barrier.after.layout ||
                                                         barrier.range == model_.whole(barrier.resource));
      tenancy_.touch(pass, barrier.resource, cell, source, reaches_aliases ? covered : 0);
    }
    cell.replace_write(pass, queue_, clocks_.now());
  }

  /// Checks that nothing can still be accessing the cell, at a point with this clock.
  void check_quiet(std::uint32_t pass, std::uint32_t resource, const Cell& cell, const Clock& clock, Lanes covered,
                   std::string_view what) {
    const Lanes running = unfinished(cell.reads, clock);
    if (running != 0 || (!cell.write_seen && !cell.write.is_available(clock, covered))) {
      report_hazard(pass, resource, cell, running, what);
    }
  }

  void transfer(const Barrier& barrier, std::uint32_t pass, Cell& cell) {
    const Barrier* release = cell.release;
    const bool matches = release != nullptr && release->from == barrier.from && release->to == barrier.to &&
                         release->range == barrier.range && release->before.layout == barrier.before.layout &&
                         release->after.layout == barrier.after.layout;
    if (!has_owner(barrier.resource) || (queue_ != barrier.from && (queue_ != barrier.to || !matches))) {
      findings_.add(ViolationKind::wrong_owner, pass, barrier.resource,
                    "a barrier on the {} queue takes {} from the {} queue to the {} queue, but {}", to_string(queue_),
                    findings_.resource(barrier.resource), to_string(barrier.from), to_string(barrier.to),
                    has_owner(barrier.resource) ? "no release matches it" : "no queue owns it");
    }
    if (any(barrier.before.stages | barrier.after.stages, Stage::host)) {
      findings_.add(ViolationKind::missing_stage, pass, barrier.resource,
                    "a barrier that takes {} to the {} queue names the host, which no transfer may",
                    findings_.resource(barrier.resource), to_string(barrier.to));
    }
    if (queue_ == barrier.from) {
      claim(pass, barrier.resource, cell, false);
    }
    cell.owner = queue_;
    cell.release = queue_ == barrier.from ? &barrier : nullptr;
  }

  // Imports.

  void enter(std::uint32_t resource, const SyncState& state) {
    // Nothing can follow a swapchain image's write until `run_batch` replaces it with the semaphore's.
    const Cell cell = model_.has(resource, ResourceFlags::acquired) ? Cell{.write = {.time = clocks_.now()}}
                                                                    : Cell::entering(state, clocks_.now());
    std::fill_n(cells_.begin() + model_.cells.of(resource).first, model_.cells.of(resource).count, cell);
  }

  void leave(const ImportState& state) {
    const std::uint32_t resource = state.resource;
    const ResourceDecl& declared = model_.frame.resources[resource];
    const SyncState& exit = state.exit;
    if (model_.has(resource, ResourceFlags::acquired) ? state.entry.layout != Layout::undefined : state.entry != exit) {
      findings_.add(ViolationKind::wrong_final_state, no_index, resource,
                    "{} does not enter in the state that the previous frame leaves", findings_.resource(resource));
    }
    if (declared.exit != Access::none) {
      const Stage shaders = declared.exit_stages != Stage::none ? declared.exit_stages : Stage::shaders;
      check({frame_exit, resource, model_.whole(resource),
             slots_of(bit(declared.exit), stages_of(declared.exit, shaders)), layout_of(declared.exit, declared)});
    }
    const Slots promised = writing(slots_of(exit)) == 0 ? slots_of(exit) : 0;
    check({frame_exit, resource, model_.whole(resource), promised, exit.layout});
    // The next user's barrier starts from `exit`, unless a presentation's semaphores stand between them.
    if (exit.layout != Layout::present) {
      const Clock& source = clocks_.source(queue_, first_scope(queue_, exit.stages));
      each_cell(resource, model_.whole(resource), [&](const Cell& cell) {
        check_quiet(frame_exit, resource, cell, source, covered_by(exit), "promised state");
      });
    }
  }

  Model& model_;
  const Plan& plan_;
  Findings& findings_;
  std::vector<Cell> cells_;
  Tenancy tenancy_;
  Clocks clocks_;
  /// What the end of each batch signals.
  std::vector<Clock> signals_;
  /// The swapchain images, by the batch that waits for them.
  std::multimap<std::uint32_t, const ImportState*> acquired_;
  std::vector<Touch> touches_;
  Queue queue_ = Queue::graphics;
  Time frame_start_ = 0;
  std::uint32_t passes_run_ = 0;
  bool leaving_ = false;
};

}  // namespace

void check_synchronisation(Model& model) {
  // Its clocks are too large for a small thread's stack.
  const auto replay = std::make_unique<Replay>(model);
  replay->run_frame(model.setting);
  replay->run_frame({});
}

}  // namespace weft::verifier
