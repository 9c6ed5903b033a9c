#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "verify/rules.hpp"

// Happens-before as vector clocks. Every barrier orders all work at its stages, whatever resource it names, so
// execution dependencies and their chains are kept once for each lane; so are barriers on all memory. A subresource
// keeps only its last accesses and the barriers that named it.

namespace weft::verifier {

/// A place in submission order. 0 is never.
using Time = std::uint32_t;

/// A time for each lane.
using Times = std::array<Time, lane_count>;

/// Raises each of `times` to that in `others`.
void join(Times& times, const Times& others);

/// What is known to have happened before some point.
struct Clock {
  Times finished{};   ///< The lane's work up to this time has finished.
  Times available{};  ///< The lane's writes up to this time, to any memory, are available.
};

/// The last write to a subresource, by a pass or by a layout transition.
struct Write {
  Time time = 0;
  Queue queue = Queue::graphics;
  /// The stages that wrote. A transition has none: it is available by itself.
  Stage stages = Stage::none;
  /// For each stage of `queue`, the first barrier on the subresource that made it available before that stage.
  std::array<Time, stage_count> available_before{};

  /// Notes that a barrier with this second scope made it available.
  void make_available(Stage scope, Time when);

  /// Whether it is available at a point with this clock, where a barrier also covers the writes of `covered`.
  [[nodiscard]] bool is_available(const Clock& clock, Lanes covered = 0) const;

  friend bool operator==(const Write&, const Write&) = default;
};

/// The lanes whose last work in `work` is not known to have finished.
Lanes unfinished(const Times& work, const Clock& clock);

/// The clocks of all queues, as barrier calls and semaphores advance them.
class Clocks {
 public:
  [[nodiscard]] Time now() const { return now_; }
  /// Moves on to the next barrier call, or the next passes that may run at the same time.
  void tick() { ++now_; }

  /// What precedes new work in a lane.
  [[nodiscard]] const Clock& before(unsigned lane) const { return lanes_[lane]; }
  /// What precedes the barriers on all memory and the semaphores that made writes visible to a slot.
  [[nodiscard]] const Clock& visible_to(Queue queue, unsigned slot) const { return slots_[index_of(queue)][slot]; }
  /// When the queue last had a barrier on all memory.
  [[nodiscard]] Time last_global(Queue queue) const { return last_global_[index_of(queue)]; }

  /// What precedes a barrier of the current call with this first scope. It lasts until this is next called.
  const Clock& source(Queue queue, Stage scope);
  /// Adds a barrier's execution dependency, from one scope to the other, to the current call.
  void order(Stage first, Stage second);
  /// Adds to the current call that all writes in `lanes` are available before the second scope.
  void flush(Lanes lanes, Stage second);
  /// Adds a barrier on all memory to the current call.
  void add_global(Queue queue, const Barrier& barrier);
  /// Lets the call take effect. Until then its barriers know nothing of each other.
  void end_call(Queue queue);

  /// What a semaphore that `queue` signals now tells its waiter.
  Clock signal(Queue queue);
  void wait(Queue queue, const Clock& signal);

 private:
  struct Source {
    Stage scope;
    Clock clock;
  };

  Time now_ = 0;
  std::array<Clock, lane_count> lanes_{};
  std::array<std::array<Clock, slot_count>, queue_count> slots_{};
  /// What the queue's semaphore waits have put before everything that follows on it.
  std::array<Clock, queue_count> waited_{};
  std::array<Time, queue_count> last_global_{};
  // The current call.
  std::vector<Source> sources_;
  std::array<Stage, stage_count> follows_{};
  std::array<Lanes, stage_count> flushes_{};
};

}  // namespace weft::verifier
