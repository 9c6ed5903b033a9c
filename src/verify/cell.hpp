#pragma once

#include <array>
#include <cstdint>

#include "verify/clocks.hpp"
#include "verify/model.hpp"

namespace weft::verifier {

/// What the replay knows of one cell.
struct Cell {
  Write write{};
  /// For each queue, the slots to which barriers on the cell have made the write visible.
  std::array<Slots, queue_count> visible{};
  /// The last read in each lane.
  Times reads{};
  /// A later read has seen the write, so whatever follows the reads follows the write.
  bool write_seen = false;
  /// It has been written since its resource took its bytes.
  bool settled = false;
  Layout layout = Layout::undefined;
  Queue owner = Queue::graphics;
  /// The barrier that released it to another queue, until that queue acquires it.
  const Barrier* release = nullptr;
  // For messages.
  Time last_barrier = 0;
  std::uint32_t writer = frame_entry;
  std::uint32_t reader = frame_entry;

  /// An import's cell in the state that `ImportState::entry` describes.
  static Cell entering(const SyncState& entry, Time now);

  /// Those of `slots` on `queue` to which its last write is not visible.
  [[nodiscard]] Slots hidden(Slots slots, Queue queue, const Clocks& clocks) const;

  /// Notes one pass's reads and writes at these stages.
  void access(std::uint32_t pass, Queue queue, Time now, Stage read_at, Stage written_at);
  /// Starts a new last write, as yet at no stage.
  void replace_write(std::uint32_t pass, Queue queue, Time now);
};

}  // namespace weft::verifier
