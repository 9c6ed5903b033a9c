#include "d3d12/barriers.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/numbers.hpp"

namespace weft::d3d12 {
namespace {

using Kind = Change::Kind;

/// In the order of `Call`'s members.
enum class Part : std::uint8_t { retirements, activations, discards, others };
constexpr std::uint32_t part_count = 4;

/// One mip of one layer of an image, with all its planes.
struct Cell {
  States state = common_state;
  Layout layout = Layout::undefined;
};

/// A resource, as the calls so far leave it.
struct Followed {
  ResourceFacts facts{};
  bool image = false;
  bool ignored = false;  ///< The user places its barriers, or it can have none.
  bool transient = false;
  bool active = false;  ///< A transient between its first barrier and its retirement.
  bool dead = false;    ///< Its last pass has come.
  std::uint32_t first_cell = 0;

  // Of a buffer. They hold only during `batch`.
  std::uint32_t batch = no_index;
  States state = common_state;
  /// While no transition has named it, `state` is what its passes may have promoted it to since this call.
  std::uint32_t promoted_since = no_index;
};

struct Loan {
  std::uint32_t resource = 0;
  Range range{};
};

bool writes_in(States state) {
  return state == D3D12_RESOURCE_STATE_RENDER_TARGET || state == D3D12_RESOURCE_STATE_DEPTH_WRITE ||
         state == D3D12_RESOURCE_STATE_COPY_DEST || state == D3D12_RESOURCE_STATE_RESOLVE_DEST;
}

}  // namespace

ResourceFacts usual_facts(const Structure& frame, const Plan& plan, std::uint32_t resource) {
  const ResourceDecl& decl = frame.resources[resource];
  const Usage usage = plan.resources[resource].usage | decl.allowed;
  return {decl.kind == ResourceKind::image ? image_flags(decl.shape, usage) : buffer_flags(usage), resource};
}

/// Walks a plan in submission order, with the state of each subresource.
class BarrierSchedule::Builder {
 public:
  explicit Builder(BarrierSchedule& schedule) : schedule_(schedule) {}

  Status build(const Structure& frame, const Plan& plan, std::span<const ResourceFacts> facts) {
    frame_ = &frame;
    plan_ = &plan;
    found_.clear();
    enter(facts);
    for (batch_ = 0; batch_ < plan.batches.size(); ++batch_) {
      queue_ = plan.batches[batch_].queue;
      supported_ = supported_states(queue_);
      WEFT_TRY(add_batch(plan.batches[batch_]));
    }
    if (!plan.batches.empty()) {
      --batch_;
      leave();
    }
    sort();
    return {};
  }

 private:
  struct Found {
    std::uint32_t place;  ///< The call's number times four, plus the part.
    Change change;
  };

  [[nodiscard]] const ImageShape& shape_of(std::uint32_t resource) const { return frame_->resources[resource].shape; }
  [[nodiscard]] Range all_of(std::uint32_t resource) const { return resolve(Range{}, shape_of(resource)); }

  void add(std::uint32_t call, Part part, const Change& change) {
    found_.push_back({call * part_count + index_of(part), change});
  }

  void enter(std::span<const ResourceFacts> facts) {
    resources_.assign(frame_->resources.size(), {});
    cells_.clear();
    dying_.clear();
    for (std::vector<Loan>& loans : loans_) {
      loans.clear();
    }
    for (std::uint32_t r = 0; r < resources_.size(); ++r) {
      const ResourceDecl& decl = frame_->resources[r];
      Followed& resource = resources_[r];
      if (plan_->resources[r].actual != r) {
        continue;
      }
      resource.facts = facts.empty() ? usual_facts(*frame_, *plan_, r) : facts[r];
      resource.image = decl.kind == ResourceKind::image;
      resource.ignored = resource.facts.fixed_state || any(decl.flags, ResourceFlags::manual);
      resource.transient = plan_->resources[r].heap != no_index;
      resource.first_cell = count_of(cells_);
      if (resource.image) {
        cells_.resize(cells_.size() + std::size_t{decl.shape.mips} * decl.shape.layers,
                      {resting_state(resource.facts.flags)});
      }
    }
    for (const ImportState& import : plan_->imports) {
      const Followed& resource = resources_[import.resource];
      const ResourceDecl& decl = frame_->resources[import.resource];
      if (resource.image) {
        const Layout layout = any(decl.flags, ResourceFlags::acquired) ? Layout::present : import.entry.layout;
        std::fill_n(cells_.begin() + resource.first_cell, decl.shape.mips * decl.shape.layers,
                    Cell{image_state(layout, resource.facts.flags), layout});
      }
    }
  }

  /// Brings each cell of a range into the state that `wanted` gives for it. Gives whether any was there already.
  template <class Wanted>
  bool move(std::uint32_t call, Part part, std::uint32_t resource, Range range, const Wanted& wanted) {
    const ImageShape& shape = shape_of(resource);
    Cell* cells = &cells_[resources_[resource].first_cell];
    const std::size_t first = found_.size();
    bool stayed = false;
    for_each_in(range, [&](std::uint32_t level, std::uint32_t slice) {
      Cell& cell = cells[subresource(shape, level, slice)];
      const States after = wanted(cell);
      stayed = stayed || after == cell.state;
      for (std::uint32_t plane = 0; plane < plane_count(shape) && after != cell.state; ++plane) {
        add(call, part, {Kind::transition, resource, cell.state, after, subresource(shape, level, slice, plane)});
      }
      cell.state = after;
    });
    const std::span<Found> added = std::span(found_).subspan(first);
    const auto alike = [&](const Found& other) {
      return other.change.before == added[0].change.before && other.change.after == added[0].change.after;
    };
    if (!stayed && !added.empty() && is_whole(range, shape) && std::ranges::all_of(added, alike)) {
      added[0].change.subresource = D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES;
      found_.resize(first + 1);
    }
    return stayed;
  }

  bool move_to(std::uint32_t call, Part part, std::uint32_t resource, Range range, States state) {
    return move(call, part, resource, range, [state](const Cell&) { return state; });
  }

  /// Brings a range into the states of its layouts, as far as `supported` has them.
  void move_within(std::uint32_t call, const Loan& loan, States supported) {
    const D3D12_RESOURCE_FLAGS flags = resources_[loan.resource].facts.flags;
    move(call, Part::others, loan.resource, loan.range,
         [&](const Cell& cell) { return image_state(cell.layout, flags) & supported; });
  }

  /// Orders accesses that need no transition between them.
  void order(std::uint32_t call, std::uint32_t resource, States state, Range range = {}) {
    if (state == D3D12_RESOURCE_STATE_UNORDERED_ACCESS) {
      const bool repeats = !found_.empty() && found_.back().change.kind == Kind::unordered &&
                           found_.back().change.resource == resource && found_.back().place / part_count == call;
      if (!repeats) {
        add(call, Part::others, {Kind::unordered, resource});
      }
    } else if (writes_in(state)) {
      const ImageShape& shape = shape_of(resource);
      if (!resources_[resource].image || is_whole(range, shape)) {
        add(call, Part::others, {Kind::in_order, resource, state, state});
        return;
      }
      for_each_in(range, [&](std::uint32_t level, std::uint32_t slice) {
        add(call, Part::others, {Kind::in_order, resource, state, state, subresource(shape, level, slice)});
      });
    }
  }

  Status add_batch(const Batch& batch) {
    if (queue_ == Queue::graphics) {
      take_back(batch);
    } else {
      hand_over(batch);
    }
    for (std::uint32_t index = batch.steps.first; index < batch.steps.end(); ++index) {
      const Step& step = plan_->steps[index];
      if (step.barriers.count != 0) {
        retire(index);
      }
      for (const Barrier& barrier : step.barriers.of(plan_->barriers)) {
        WEFT_TRY(add_barrier(index, barrier));
      }
      for (std::uint32_t position = step.passes.first; position < step.passes.end(); ++position) {
        add_pass(position);
      }
    }
    retire(schedule_.batch_end(batch_));
    if (queue_ == Queue::transfer) {
      for (const Loan& loan : loans_[index_of(queue_)]) {
        move_to(schedule_.batch_end(batch_), Part::others, loan.resource, loan.range, common_state);
      }
    }
    return {};
  }

  [[nodiscard]] bool is_private(std::uint32_t resource) const {
    return resources_[resource].transient && !plan_->resources[resource].shared;
  }

  /// A compute queue takes an image in those bits of its state that it knows, and a copy queue in the common state.
  void hand_over(const Batch& batch) {
    std::vector<Loan>& loans = loans_[index_of(queue_)];
    const std::size_t first = loans.size();
    for (const Step& step : batch.steps.of(plan_->steps)) {
      for (const PlannedPass& planned : step.passes.of(plan_->passes)) {
        for (const UseDecl& use : frame_->uses_of(planned.pass)) {
          const std::uint32_t r = plan_->resources[use.version.resource()].actual;
          if (resources_[r].image && !resources_[r].ignored) {
            loans.push_back({r, resolve(use.range, shape_of(r))});
          }
        }
      }
    }
    const std::uint32_t waited = batch.waits[index_of(Queue::graphics)];
    const std::uint32_t fork = schedule_.batch_end(waited != no_index ? waited : 0);
    for (const Loan& loan : std::span(loans).subspan(first)) {
      if (!is_private(loan.resource)) {
        move_within(fork, loan, queue_ == Queue::compute ? supported_ : common_state);
      }
    }
    for (const Loan& loan : std::span(loans).subspan(first)) {
      if (!resources_[loan.resource].transient || resources_[loan.resource].active) {
        move_within(schedule_.batch_start(batch_), loan, supported_);
      }
    }
  }

  void take_back(const Batch& batch) {
    for (const Queue queue : {Queue::compute, Queue::transfer}) {
      if (batch.waits[index_of(queue)] == no_index) {
        continue;
      }
      for (const Loan& loan : loans_[index_of(queue)]) {
        if (is_private(loan.resource)) {
          continue;
        }
        if (resources_[loan.resource].dead) {
          rest(schedule_.batch_start(batch_), loan.resource);
        } else {
          move_within(schedule_.batch_start(batch_), loan, supported_);
        }
      }
      loans_[index_of(queue)].clear();
    }
  }

  void rest(std::uint32_t call, std::uint32_t resource) {
    if (std::exchange(resources_[resource].active, false)) {
      move_to(call, Part::retirements, resource, all_of(resource), resting_state(resources_[resource].facts.flags));
    }
  }

  void retire(std::uint32_t call) {
    for (const std::uint32_t resource : dying_) {
      rest(call, resource);
    }
    dying_.clear();
  }

  Status add_barrier(std::uint32_t call, const Barrier& barrier) {
    if (barrier.resource == no_index) {
      if (queue_ != Queue::transfer) {
        add(call, Part::others, {Kind::unordered});
      }
      return {};
    }
    Followed& resource = resources_[barrier.resource];
    if (resource.ignored || barrier.from != barrier.to) {
      return {};
    }
    const bool arrives = resource.transient && !std::exchange(resource.active, true);
    if (!resource.image) {
      add_buffer_barrier(call, barrier, arrives);
      return {};
    }
    if (arrives) {
      WEFT_TRY(activate_image(call, barrier));
    }
    const bool resolved_to = barrier.after.accesses == bit(Access::resolve_write);
    const States state = resolved_to ? D3D12_RESOURCE_STATE_RESOLVE_DEST
                                     : image_state(barrier.after.layout, resource.facts.flags) & supported_;
    const auto take_layout = [&](Cell& cell) {
      cell.layout = barrier.after.layout;
      return state;
    };
    if (move(call, Part::others, barrier.resource, barrier.range, take_layout)) {
      order(call, barrier.resource, state, barrier.range);
    }
    return {};
  }

  Status activate_image(std::uint32_t call, const Barrier& first) {
    const D3D12_RESOURCE_FLAGS flags = resources_[first.resource].facts.flags;
    const States resting = resting_state(flags);
    if ((resting & supported_) != resting) {
      Error error =
          make_error(ErrorCode::unsupported, "only the {} queue uses '{}', so it cannot have that extra_usage",
                     to_string(queue_), frame_->resource_name(first.resource));
      error.resource = frame_->resource_name(first.resource);
      return Failure(std::move(error));
    }
    add(call, Part::activations, {Kind::activate, first.resource, resting, resting});
    const UseDecl& use = frame_->uses[first.after_use];
    const bool cleared = (use.access == Access::color_write || use.access == Access::depth_write) &&
                         use.detail == UseDecl::cleared && is_whole(first.range, shape_of(first.resource));
    if (is_target(flags) && !cleared) {
      add(call, Part::discards, {Kind::discard, first.resource, resting, resting});
    }
    return {};
  }

  Followed& buffer_object(std::uint32_t resource) {
    Followed& object = resources_[resources_[resource].facts.object];
    if (std::exchange(object.batch, batch_) != batch_) {
      object.state = common_state;
      object.promoted_since = schedule_.batch_start(batch_);
    }
    return object;
  }

  /// The state of a buffer that a barrier is about to name. A callback need not make every access that it declares,
  /// so what it has promoted is not known: a transition takes the promotion's place.
  States& exact_state(std::uint32_t resource) {
    Followed& object = buffer_object(resource);
    if (object.promoted_since != no_index && object.state != common_state) {
      add(std::exchange(object.promoted_since, no_index), Part::others,
          {Kind::transition, resource, common_state, object.state});
    }
    return object.state;
  }

  void move_buffer(std::uint32_t call, std::uint32_t resource, States after) {
    const States before = std::exchange(exact_state(resource), after);
    if (Followed& object = buffer_object(resource); object.promoted_since != no_index) {
      object.promoted_since = call;
    } else if (before != after) {
      add(call, Part::others, {Kind::transition, resource, before, after});
    } else {
      order(call, resource, after);
    }
  }

  void add_buffer_barrier(std::uint32_t call, const Barrier& barrier, bool arrives) {
    if (arrives) {
      const States state = exact_state(barrier.resource);
      add(call, Part::activations, {Kind::activate, barrier.resource, state, state});
    }
    // What follows the frame finds the buffer decayed.
    if (barrier.after_use != no_index) {
      move_buffer(call, barrier.resource, buffer_state(barrier.after.accesses, barrier.after.stages) & supported_);
    }
  }

  void add_pass(std::uint32_t position) {
    const PlannedPass& planned = plan_->passes[position];
    const Stage stages =
        frame_->passes[planned.pass].kind == PassKind::raster ? Stage::vertex | Stage::fragment : Stage::compute;
    for (const UseDecl& use : frame_->uses_of(planned.pass)) {
      const std::uint32_t r = plan_->resources[use.version.resource()].actual;
      Followed& resource = resources_[r];
      if (!resource.image && !resource.ignored) {
        promote(buffer_object(r), buffer_state(bit(use.access), stages));
      } else if (resource.transient && plan_->resources[r].last_pass == position &&
                 !std::exchange(resource.dead, true) && (queue_ == Queue::graphics || is_private(r))) {
        dying_.push_back(r);
      }
    }
    if (planned.scope != no_index && plan_->scopes[planned.scope].passes.end() == position + 1) {
      add_resolves(planned.scope);
    }
  }

  /// A pass that reads and writes a buffer does both in the state for writing.
  static void promote(Followed& buffer, States needed) {
    const auto writable = [](States state) {
      return state == D3D12_RESOURCE_STATE_UNORDERED_ACCESS || writes_in(state);
    };
    if (buffer.promoted_since != no_index && !writable(buffer.state)) {
      buffer.state = writable(needed) ? needed : buffer.state | needed;
    }
  }

  /// Both images stay in these states until their next barrier, which any later use of them has.
  void add_resolves(std::uint32_t scope) {
    for (const Attachment& attachment : plan_->scopes[scope].attachments.of(plan_->attachments)) {
      if (attachment.resolve != no_index) {
        resolve_state(scope, attachment.resource, attachment.range, D3D12_RESOURCE_STATE_RESOLVE_SOURCE);
        resolve_state(scope, attachment.resolve, attachment.resolve_range, D3D12_RESOURCE_STATE_RESOLVE_DEST);
      }
    }
  }

  void resolve_state(std::uint32_t scope, std::uint32_t resource, Range range, States state) {
    if (!resources_[resource].ignored) {
      move_to(schedule_.scope_end(scope), Part::others, resource, range, state);
    }
  }

  void leave() {
    const std::uint32_t call = schedule_.batch_end(batch_);
    for (const ImportState& import : plan_->imports) {
      const Followed& resource = resources_[import.resource];
      if (resource.image) {
        const States state = image_state(import.exit.layout, resource.facts.flags);
        move_to(call, Part::others, import.resource, all_of(import.resource), state);
        if (resource.facts.released) {
          add(call, Part::others, {Kind::release, import.resource, state, common_state});
        }
      } else if (!resource.ignored && frame_->resources[import.resource].exit != Access::none) {
        // The user's commands may follow in the same list, before it has decayed.
        move_buffer(call, import.resource, common_state);
      }
    }
  }

  /// Orders the changes by their places, and otherwise keeps their order.
  void sort() {
    std::vector<std::uint32_t>& starts = schedule_.starts_;
    starts.assign(std::size_t{schedule_.calls_} * part_count + 2, 0);
    for (const Found& found : found_) {
      ++starts[found.place + 2];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    schedule_.changes_.resize(found_.size());
    for (const Found& found : found_) {
      schedule_.changes_[starts[found.place + 1]++] = found.change;
    }
  }

  BarrierSchedule& schedule_;
  const Structure* frame_ = nullptr;
  const Plan* plan_ = nullptr;
  std::uint32_t batch_ = 0;
  Queue queue_ = Queue::graphics;
  States supported_ = common_state;
  std::vector<Followed> resources_;
  std::vector<Cell> cells_;
  std::vector<std::uint32_t> dying_;  ///< Transient images that the next call retires.
  /// What each queue has used since the graphics queue last waited for it.
  std::array<std::vector<Loan>, queue_count> loans_;
  std::vector<Found> found_;
};

BarrierSchedule::BarrierSchedule() : builder_(std::make_unique<Builder>(*this)) {}

BarrierSchedule::~BarrierSchedule() = default;

Status BarrierSchedule::build(const Structure& frame, const Plan& plan, std::span<const ResourceFacts> facts) {
  steps_ = count_of(plan.steps);
  batches_ = count_of(plan.batches);
  calls_ = scope_end(count_of(plan.scopes));
  return builder_->build(frame, plan, facts);
}

Call BarrierSchedule::call(std::uint32_t number) const {
  const auto part = [&](std::uint32_t index) {
    const std::uint32_t* start = &starts_[number * part_count + index];
    return std::span(changes_).subspan(start[0], start[1] - start[0]);
  };
  return {part(0), part(1), part(2), part(3)};
}

}  // namespace weft::d3d12
