#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "plan/workspace.hpp"

namespace weft::planning {

/// A cell, as the steps so far leave it to one queue.
struct CellState {
  enum class Phase : std::uint8_t {
    unborn,   ///< A transient's cell before its first use.
    written,  ///< `state` holds a write that nothing has waited for.
    read,     ///< `state` holds the readers since the last barrier, or nothing if a semaphore has covered them.
  };

  SyncState state{};
  /// The barrier that the readers follow, which more readers widen; `no_index` if they need none.
  std::uint32_t barrier = no_index;
  std::uint32_t use = no_index;
  Phase phase = Phase::unborn;
};

struct BarrierScratch {
  /// An import's cell, seen from the frame's end: its last run of uses that need no barrier between them, and the
  /// earliest such run so far.
  struct Runs {
    SyncState last{};
    SyncState first{};
    bool last_writes = false;
    bool first_writes = false;
    bool one_run = true;
  };
  /// A cell that a second queue uses for one section.
  struct Loan {
    std::uint32_t cell;
    std::uint32_t resource;
    bool changed;   ///< It is written, or its layout changes.
    bool transfer;  ///< Its ownership moves.
    CellState before;
  };
  /// The last uses of some bytes.
  struct Owners {
    SyncState state{};
    std::uint32_t use = no_index;
  };
  std::vector<CellState> cells;
  std::vector<Runs> runs;
  std::array<std::vector<Loan>, queue_count> loans;
  std::vector<std::uint32_t> loan_of;
  /// For each queue, the last uses there of each block, and of the bytes that each block takes.
  std::array<std::vector<Owners>, queue_count> leaving;
  std::vector<Owners> arriving;
  std::vector<Step> steps;
  std::vector<Barrier> barriers;
};

/// Fills `Plan::imports`, all but `first_batch`: it chooses the state in which each import enters and leaves.
void settle_imports(Workspace& work, BarrierScratch& scratch);

/// Fills the plan's batches, steps and barriers, and each resource's first and last pass.
void place_barriers(Workspace& work, BarrierScratch& scratch);

/// The access that an import must be left ready for.
inline Access exit_of(const ResourceDecl& import) {
  return import.exit == Access::none && any(import.flags, ResourceFlags::acquired) ? Access::present : import.exit;
}

}  // namespace weft::planning
