#include <limits>
#include <utility>

#include "base/numbers.hpp"
#include "d3d12/check/model.hpp"
#include "d3d12/check/rules.hpp"

namespace weft::d3d12::check {
namespace {

/// Gives the bytes from `first` to `end` to `resource`, and returns who had them.
std::vector<Id> take_bytes(TrackedHeap& heap, std::uint64_t first, std::uint64_t end, Id resource) {
  auto& tenancies = heap.tenancies;
  for (const std::uint64_t cut : {first, end}) {
    if (const auto next = tenancies.lower_bound(cut); next != tenancies.begin() && std::prev(next)->second.end > cut) {
      TrackedHeap::Tenancy& straddling = std::prev(next)->second;
      tenancies.emplace(cut, straddling);
      straddling.end = cut;
    }
  }
  std::vector<Id> before;
  for (auto at = tenancies.lower_bound(first); at != tenancies.end() && at->first < end; at = tenancies.erase(at)) {
    before.push_back(at->second.resource);
  }
  tenancies.emplace(first, TrackedHeap::Tenancy{end, resource});
  return before;
}

/// One `ExecuteCommandLists`.
class Execution {
 public:
  Execution(Model& model, Queue queue, const Clock& finished)
      : model_(model), queue_(queue), finished_(finished), start_(++model.now) {
    // Within a queue, barriers give the order.
    finished_.times[index_of(queue)] = std::numeric_limits<Time>::max();
  }

  void run(const Command& command) {
    ++model_.now;
    Tracked* tracked = model_.find(command.resource);
    if (command.op == Op::pass) {
      pass_start_ = model_.now;
      model_.pass = command.pass;
    } else if (command.op == Op::aliasing_barrier) {
      aliasing_barrier(command, tracked);
    } else if (command.op == Op::uav_barrier && queue_ == Queue::transfer) {
      model_.report(Rule::wrong_queue, {}, "has a UAV barrier on a copy queue, which has no unordered access");
    } else if (command.resource == 0 && command.op == Op::uav_barrier) {
      uav_barrier_ = model_.now;
    } else if (command.resource == 0) {
      model_.report(Rule::malformed, {}, "is named by a command that needs a resource");
    } else if (tracked != nullptr) {
      run_on(*tracked, command);
    }
  }

  void decay() {
    for (const auto& [tracked, cell] : changed_) {
      if (queue_ == Queue::transfer || always_decays(tracked->desc) ||
          (cell->promoted && !any(cell->state, write_states))) {
        cell->state = States::common;
      }
      cell->promoted = false;
    }
  }

 private:
  void run_on(Tracked& tracked, const Command& command) {
    switch (command.op) {
      case Op::transition: return transition(tracked, command);
      case Op::uav_barrier: return uav_barrier(tracked);
      case Op::discard: return discard(tracked, command);
      default: return access(tracked, command);
    }
  }

  template <class Visit>
  void each_cell(Tracked& tracked, const Command& command, const Visit& visit) {
    const Resource& desc = tracked.desc;
    const Range range = command.range;
    const std::uint32_t mips_end = range.mip_count != 0 ? range.first_mip + range.mip_count : desc.mips;
    const std::uint32_t layers_end = range.layer_count != 0 ? range.first_layer + range.layer_count : desc.layers;
    const std::uint32_t first_plane = command.planes == Planes::stencil ? 1 : 0;
    const std::uint32_t planes_end = command.planes == Planes::depth ? 1 : desc.planes;
    if (range.first_mip >= mips_end || mips_end > desc.mips || range.first_layer >= layers_end ||
        layers_end > desc.layers || first_plane >= planes_end) {
      return model_.report(Rule::malformed, desc, "lacks a mip, a layer or a plane that a command names");
    }
    for (std::uint32_t plane = first_plane; plane < planes_end; ++plane) {
      for (std::uint32_t layer = range.first_layer; layer < layers_end; ++layer) {
        for (std::uint32_t mip = range.first_mip; mip < mips_end; ++mip) {
          visit(tracked.cells[(plane * desc.layers + layer) * desc.mips + mip]);
        }
      }
    }
  }

  static std::ptrdiff_t number(const Tracked& tracked, const Cell& cell) { return &cell - tracked.cells.data(); }

  // States.

  void check_state(const Resource& desc, States state) {
    if (const std::string_view reason = why_not_in(desc, state); !reason.empty()) {
      model_.report(Rule::illegal_state, desc, "cannot be in {}: {}", name_of(state), reason);
    } else if (!contains(supported_states(queue_), state)) {
      model_.report(Rule::wrong_queue, desc, "cannot be in {} on a {} queue", name_of(state), name_of(queue_));
    }
  }

  /// A queue must support all of the state that it finds, and a copy queue's states are its own.
  void check_arrival(const Tracked& tracked, const Cell& cell) {
    const States allowed = queue_ == Queue::transfer ? States::common : supported_states(queue_);
    if (cell.touched < start_ && tracked.desc.type == HeapType::device && !contains(allowed, cell.state)) {
      model_.report(Rule::wrong_queue, tracked.desc, "reaches a {} queue with subresource {} in {}", name_of(queue_),
                    number(tracked, cell), name_of(cell.state));
    }
  }

  void change(Tracked& tracked, Cell& cell, States state, bool promoted) {
    cell.state = state;
    cell.promoted = promoted;
    changed_.emplace_back(&tracked, &cell);
  }

  void require(Tracked& tracked, Cell& cell, States needed) {
    if (contains(cell.state, needed)) {
      return;
    }
    const bool accumulates = cell.promoted && !any(cell.state | needed, write_states);
    if ((cell.state == States::common || accumulates) && contains(promotable_states(tracked.desc, queue_), needed)) {
      return change(tracked, cell, cell.state | needed, true);
    }
    model_.report(Rule::missing_state, tracked.desc, "is used as {}, but subresource {} is in {}", name_of(needed),
                  number(tracked, cell), name_of(cell.state));
  }

  void transition(Tracked& tracked, const Command& command) {
    const Resource& desc = tracked.desc;
    const bool all = command.subresource == all_subresources;
    if (!all && command.subresource >= tracked.cells.size()) {
      return model_.report(Rule::malformed, desc, "has no subresource {}", command.subresource);
    }
    if (desc.type != HeapType::device) {
      return model_.report(Rule::illegal_state, desc, "lies in an upload or readback heap, so it keeps its state");
    }
    if (command.before == command.state) {
      model_.report(Rule::illegal_state, desc, "has a transition from {} to the same", name_of(command.state));
    }
    check_state(desc, command.before);
    check_state(desc, command.state);
    // A texture's transition may rearrange its bytes. A buffer's only orders.
    if (!desc.buffer) {
      occupy(tracked);
    }
    const std::span<Cell> cells = tracked.cells;
    for (Cell& cell : all ? cells : cells.subspan(command.subresource, 1)) {
      check_arrival(tracked, cell);
      const bool stands_for_common =
          cell.state == States::common && contains(promotable_states(desc, queue_), command.before);
      if (cell.state != command.before && !stands_for_common) {
        model_.report(Rule::state_before, desc, "goes from {} to {}, but subresource {} is in {}",
                      name_of(command.before), name_of(command.state), number(tracked, cell), name_of(cell.state));
      }
      change(tracked, cell, command.state, false);
      cell.unordered_read = cell.unordered_write = 0;
      touch(tracked, cell, !always_decays(desc));
    }
    // Other queues may go on reading what always decays, but only one at a time may move it.
    if (always_decays(desc) && !finished_.covers(tracked.moved)) {
      model_.report(Rule::missing_fence, desc, "has a transition on the {} queue while another may be running one",
                    name_of(queue_));
    }
    tracked.moved.times[index_of(queue_)] = model_.now;
  }

  // Accesses.

  void touch(Tracked& tracked, Cell& cell, bool writes) {
    if (!finished_.covers(cell.writes) || (writes && !finished_.covers(cell.reads))) {
      model_.report(Rule::missing_fence, tracked.desc, "is {} on the {} queue while another may be {} subresource {}",
                    writes ? "changed" : "read", name_of(queue_),
                    finished_.covers(cell.writes) ? "reading" : "changing", number(tracked, cell));
    }
    (writes ? cell.writes : cell.reads).times[index_of(queue_)] = model_.now;
    cell.touched = model_.now;
  }

  void uav_barrier(Tracked& tracked) {
    if (!any(tracked.desc.allows, Allows::unordered_access)) {
      model_.report(Rule::illegal_state, tracked.desc, "has a UAV barrier, but allows no unordered access");
    }
    tracked.uav_barrier = model_.now;
  }

  void access_unordered(const Tracked& tracked, Cell& cell, bool writes) {
    const Time barrier = std::max({start_, uav_barrier_, tracked.uav_barrier});
    const auto pending = [&](Time time) { return time > barrier && time < pass_start_; };
    if (pending(cell.unordered_write) || (writes && pending(cell.unordered_read))) {
      model_.report(Rule::missing_uav_barrier, tracked.desc,
                    "has no barrier between two passes' unordered accesses to subresource {}", number(tracked, cell));
    }
    Time& first = writes ? cell.unordered_write : cell.unordered_read;
    first = first > barrier ? first : model_.now;
  }

  void access(Tracked& tracked, const Command& command) {
    const Resource& desc = tracked.desc;
    const bool writes = command.op != Op::read;
    const bool reads = command.op == Op::read || command.op == Op::update;
    const bool initialises =
        command.op == Op::fill && any(command.state, States::render_target | States::depth_write | States::copy_dest);
    check_state(desc, command.state);
    occupy(tracked);
    each_cell(tracked, command, [&](Cell& cell) {
      check_arrival(tracked, cell);
      require(tracked, cell, command.state);
      touch(tracked, cell, writes);
      if (command.state == States::unordered_access) {
        access_unordered(tracked, cell, writes);
      }
      if (!cell.initialised && !initialises) {
        model_.report(Rule::uninitialised, desc, "is used before a clear, a discard or a whole copy of subresource {}",
                      number(tracked, cell));
      } else if (reads && cell.lost && model_.options.sees_all_writes) {
        model_.report(Rule::lost_contents, desc, "is read, but subresource {} has been discarded or aliased",
                      number(tracked, cell));
      }
      cell.initialised = true;
      cell.lost = cell.lost && !writes;
    });
  }

  void discard(Tracked& tracked, const Command& command) {
    const Resource& desc = tracked.desc;
    if (queue_ == Queue::transfer) {
      return model_.report(Rule::wrong_queue, desc, "cannot be discarded on a copy queue");
    }
    const States as_target = any(desc.allows, Allows::depth_stencil) ? States::depth_write : States::render_target;
    const States on_direct = is_target(desc) ? as_target : States::common;
    const States needed = queue_ == Queue::compute ? States::unordered_access : on_direct;
    check_state(desc, needed);
    occupy(tracked);
    each_cell(tracked, command, [&](Cell& cell) {
      require(tracked, cell, needed);
      touch(tracked, cell, true);
      cell.initialised = cell.lost = true;
    });
  }

  // Aliasing.

  static void invalidate(Tracked& tracked) {
    for (Cell& cell : tracked.cells) {
      cell.initialised = !is_target(tracked.desc);
      cell.lost = true;
    }
  }

  void move_in(Tracked& tracked) {
    const Resource& desc = tracked.desc;
    const auto heap = model_.heaps.find(desc.heap);
    if (tracked.resident || heap == model_.heaps.end()) {
      return;
    }
    const std::uint64_t end = desc.offset + (desc.buffer ? align_up(desc.bytes, page_bytes) : desc.bytes);
    for (const Id id : take_bytes(heap->second, desc.offset, end, desc.id)) {
      if (Tracked* other = model_.find(id); other != nullptr && other != &tracked) {
        if (std::exchange(other->resident, false)) {
          invalidate(*other);
        }
        tracked.inherited.merge(other->touched);
        tracked.predecessors.push_back(id);
      }
    }
    tracked.resident = true;
  }

  void check_inheritance(const Tracked& tracked) {
    if (!finished_.covers(tracked.inherited)) {
      model_.report(Rule::missing_fence, tracked.desc, "takes bytes on the {} queue that another may still be using",
                    name_of(queue_));
    }
  }

  /// Whatever touches a placed resource needs all of its bytes.
  void occupy(Tracked& tracked) {
    move_in(tracked);
    check_inheritance(tracked);
    tracked.touched.times[index_of(queue_)] = model_.now;
    for (const Id id : std::exchange(tracked.predecessors, {})) {
      const Tracked* other = model_.find(id);
      if (other != nullptr && other->last_touch() > std::max({start_, aliasing_barrier_, other->handed_over})) {
        model_.report(Rule::missing_aliasing_barrier, tracked.desc,
                      "takes bytes from '{}' with no aliasing barrier between them", other->desc.name);
      }
    }
  }

  void aliasing_barrier(const Command& command, Tracked* after) {
    Tracked* before = model_.find(command.previous);
    for (const Tracked* named : {before, after}) {
      if (named != nullptr && named->desc.heap == 0) {
        model_.report(Rule::malformed, named->desc, "has an aliasing barrier, but is not placed");
      }
    }
    if (after != nullptr) {
      activate(*after, command.previous);
    } else if (before != nullptr) {
      before->handed_over = model_.now;
    } else if (command.resource == 0 && command.previous == 0) {
      aliasing_barrier_ = model_.now;
    }
  }

  void activate(Tracked& tracked, Id previous) {
    move_in(tracked);
    check_inheritance(tracked);
    std::erase_if(tracked.predecessors, [&](Id id) { return previous == 0 || id == previous; });
    if (is_target(tracked.desc)) {
      invalidate(tracked);
    }
    tracked.touched.times[index_of(queue_)] = model_.now;
  }

  Model& model_;
  Queue queue_;
  Clock finished_;
  Time start_;
  Time pass_start_ = 0;
  /// The last barriers that named no resource.
  Time uav_barrier_ = 0;
  Time aliasing_barrier_ = 0;
  std::vector<std::pair<Tracked*, Cell*>> changed_;
};

}  // namespace

void follow(Model& model, Queue queue, const Clock& finished, std::span<const Commands* const> lists) {
  Execution execution(model, queue, finished);
  for (const Commands* list : lists) {
    for (const Command& command : *list) {
      execution.run(command);
    }
  }
  execution.decay();
}

}  // namespace weft::d3d12::check
