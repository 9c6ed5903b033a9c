#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plan/overlap.hpp"
#include "plan/workspace.hpp"

// The phases, in the order in which planner.cpp runs them. A phase that needs arrays of its own takes a scratch
// structure, which only keeps their storage between plans.

namespace weft::planning {

/// Checks the frame's size and its resources, follows placeholders, and cuts resources into cells. `pending` is
/// scratch.
Status check_resources(Workspace& work, std::vector<std::uint32_t>& pending);

/// Checks each pass's uses and turns them into touches and targets. `touch_at` is scratch.
Status check_passes(Workspace& work, std::vector<std::uint32_t>& touch_at);

/// A part of `check_passes`: checks the targets that it found for `pass`, and pairs resolves with their sources.
Status check_attachments(Workspace& work, std::uint32_t pass);

struct VersionScratch {
  struct Readers {
    std::uint32_t pass;
    std::uint32_t next;
  };
  struct Cell {
    std::uint32_t writer = no_index;
    std::uint32_t readers = no_index;
  };
  std::vector<std::uint32_t> pass_of, first_slot, uses;
  std::vector<Cell> cells;
  std::vector<Readers> readers;
};

/// Fills `declared`. If the versions do not appear in order, it checks them and looks for cycles.
Status order_by_versions(Workspace& work, VersionScratch& scratch);

/// Who wants a cell's contents, seen from the frame's end.
struct Demand {
  /// `needed` and `rewritten`, as far as they hold for a touch at this point.
  Effect later = Effect::none;
  bool live = false;       ///< A live pass or the frame's exit needs them.
  bool unwritten = false;  ///< A live pass reads them, and no write before that has been found.
};

/// Drops the passes that nothing needs from `declared`, and refuses a read of what nothing wrote.
Status cull(Workspace& work, std::vector<Demand>& scratch);

/// Infers each resource's usage, and asks the device what each transient needs.
Status find_footprints(Workspace& work);

/// Asks the device what one transient needs with the usage and the sharing that the plan now has for it.
Status ask_footprint(Workspace& work, std::uint32_t resource);

/// How to order readers of one version that cannot run together, because they need different layouts or owners.
enum class ReaderOrder : std::uint8_t { declared, urgency };

struct DependencyScratch {
  struct Reader {
    std::uint32_t pass;
    std::uint32_t next;
    std::uint16_t need;  ///< Readers with the same need can run together.
    bool attached;
  };
  struct Cell {
    std::uint32_t writer = no_index;
    std::uint32_t readers = no_index;
    std::uint32_t quarrel = no_index;
  };
  std::vector<Cell> cells;
  std::vector<Reader> readers;
  /// The lists of readers that hold different needs.
  std::vector<std::uint32_t> quarrels, reordered;
  std::vector<std::uint64_t> keys;
  std::vector<PassGraph::Turn> turns;
};

/// Fills `graph` and `order`, and chains the passes that could share a rendering scope.
void find_dependencies(Workspace& work, DependencyScratch& scratch, ReaderOrder reader_order);

/// Numbers steps from `first_step` on for a part of `order`, and gives the number after the last. Whatever else
/// those passes wait for has an earlier step.
using Passes = std::span<const std::uint32_t>;

/// Each pass takes the earliest step that it can, which makes the fewest.
std::uint32_t step_early(Workspace& work, Passes passes, std::uint32_t first_step);

/// The passes keep their order, and neighbours share a step where they can.
std::uint32_t step_in_order(Workspace& work, Passes passes, std::uint32_t first_step);

/// The earliest step for a pass that is to run right after `previous`, as far as what it waits for goes.
std::uint32_t step_after(const Workspace& work, std::uint32_t pass, std::uint32_t previous);

/// Each pass gets a step of its own.
std::uint32_t step_singly(Workspace& work, Passes passes);

/// Makes all steps one section, on the graphics queue.
void use_one_queue(Workspace& work, std::uint32_t step_count);

/// Sorts `order` by step. Passes of one step keep their order, and `sorter` tells where each step's are.
void order_by_step(Workspace& work, std::vector<std::uint32_t>& scratch);

struct ScheduleScratch {
  /// A pass that could run as late as this, but would keep more bytes alive than it puts off.
  struct Slack {
    std::uint32_t pass;
    std::uint32_t latest;
  };
  /// A resource, as far as its users have steps.
  struct Account {
    std::uint32_t opener = no_index;
    std::uint32_t last_step = 0;
    std::uint32_t touches_left = 0;
  };
  std::vector<Account> accounts;
  std::vector<std::uint32_t> latest, counts;
  std::vector<std::uint64_t> keys, live;
  std::vector<Slack> slack;
};

/// Whether passes that a barrier must separate need different steps. They do not where steps only stand for an order.
enum class Gaps : std::uint8_t { kept, ignored };

/// Moves passes to later steps of their run where that shortens the life of more bytes than it lengthens, and fills
/// `lifetimes`.
template <Gaps gaps = Gaps::kept>
void delay_passes(Workspace& work, ScheduleScratch& scratch);

/// After `delay_passes`: moves more passes, where that lowers a busy step and raises a quieter one. Gives the peak.
std::uint64_t relieve_peaks(Workspace& work, ScheduleScratch& scratch);

/// Schedules on one queue, in few steps, so that at most `bytes` are live at once, if `order` itself achieves that.
void step_within(Workspace& work, ScheduleScratch& scratch, std::uint64_t bytes);

/// Makes `order` a legal order drawn from the options' seed.
void shuffle(Workspace& work, ScheduleScratch& scratch);

struct SmallScratch {
  std::vector<std::uint32_t> best, stack;
};

/// Makes `order` the one with the least memory that it can find, if run one pass at a time, and gives its peak.
std::uint64_t order_for_memory(Workspace& work, SmallScratch& scratch, ScheduleScratch& schedule);

/// Schedules `order` on one queue. Neighbours share a step only if that keeps no two resources from sharing bytes.
void step_thriftily(Workspace& work, ScheduleScratch& scratch);

struct QueueScratch {
  struct Slot {
    static constexpr std::uint32_t queue_bits = 2;
    static constexpr std::uint32_t queue_mask = (1U << queue_bits) - 1;

    /// The phase, and in the low bits the queue.
    std::uint32_t place = 0;
    std::uint32_t last_phase = no_index;

    [[nodiscard]] std::uint32_t phase() const { return place >> queue_bits; }
    [[nodiscard]] Queue queue() const { return static_cast<Queue>(place & queue_mask); }
    void move_to(std::uint32_t phase, Queue queue) { place = phase << queue_bits | index_of(queue); }
  };
  struct Phase {
    PhaseLoad load{};
    std::array<bool, queue_count> uses{};
    /// The first phase from this one on that has async work worth a fork.
    std::uint32_t next_busy = 0;
    std::uint32_t section = 0;
  };
  std::vector<Slot> slots;
  std::vector<Phase> phases;
  std::vector<std::uint32_t> sorted;
  std::vector<PassGraph::Turn> turns;
};

/// Sets each kept pass's `second_queue`, and says whether any has one.
bool find_async_passes(Workspace& work);

/// Schedules on several queues. If that would gain nothing, it says so and leaves the steps to its caller.
bool step_on_queues(Workspace& work, QueueScratch& scratch);

/// After `step_on_queues`: finds the transients that several queues use, and widens their `lifetimes` to suit.
void share_between_queues(Workspace& work);

/// Takes that back, for a schedule on one queue.
void stop_sharing(Workspace& work);

/// Fills `lifetimes` from the steps of `passes`.
void find_lifetimes(Workspace& work, Passes passes);

/// The most transient bytes that are live at one step. Those of each step are left in `scratch.live`.
std::uint64_t peak_bytes(const Workspace& work, ScheduleScratch& scratch);

/// The same if all kept passes ran one at a time, in declared order or in that of `passes`.
std::uint64_t declared_peak(const Workspace& work, ScheduleScratch& scratch);
std::uint64_t serial_peak(Workspace& work, Passes passes, std::vector<std::uint32_t>& scratch);

/// Lists the passes by step, forms the rendering scopes, and infers their load and store operations.
void form_scopes(Workspace& work, std::vector<std::uint32_t>& scratch);

}  // namespace weft::planning
