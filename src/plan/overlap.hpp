#pragma once

#include <array>
#include <cstdint>

#include "plan/workspace.hpp"

// Whether a second queue pays. A pass's real work is unknown, so its kind and its resources stand in for it.

namespace weft::planning {

/// The nanoseconds of passes that could run side by side.
struct PhaseLoad {
  std::uint64_t raster = 0;    ///< On the graphics queue,
  std::uint64_t other = 0;     ///< and its compute and copy passes.
  std::uint64_t compute = 0;   ///< On the compute queue.
  std::uint64_t transfer = 0;  ///< On the transfer queue.
};

/// Adds a pass that runs on `queue`.
void add_work(const Workspace& work, std::uint32_t pass, Queue queue, PhaseLoad& load);

/// Whether more graphics work of this kind would run beside async work that is long enough to pay for a fork.
bool has_room_for(const PhaseLoad& load, PassKind kind);

/// Whether the async work is long enough to pay for a fork, if enough graphics work runs beside it.
bool could_pay(const PhaseLoad& load);

/// For each queue, whether it takes its passes: those that save the most, or if `forced`, all that have any.
std::array<bool, queue_count> choose_queues(const PhaseLoad& load, bool forced);

}  // namespace weft::planning
