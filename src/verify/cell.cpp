#include "verify/cell.hpp"

#include <algorithm>

namespace weft::verifier {

Cell Cell::entering(const SyncState& entry, Time now) {
  Cell cell{.layout = entry.layout};
  // If only the host has it, the host has waited for everything else.
  if (!any(entry.stages, Stage::all)) {
    return cell;
  }
  cell.write = {.time = now, .stages = stages_of(writing(slots_of(entry)))};
  for_bits(lanes_of(Queue::graphics, entry.stages & Stage::all), [&](unsigned lane) { cell.reads[lane] = now; });
  if (cell.write.stages == Stage::none) {
    cell.write.make_available(second_scope(Queue::graphics, entry.stages), now);
    cell.visible[index_of(Queue::graphics)] = slots_of(entry);
    cell.write_seen = any(entry.stages, Stage::all);
  }
  return cell;
}

Slots Cell::hidden(Slots slots, Queue queue, const Clocks& clocks) const {
  slots &= ~visible[index_of(queue)];
  for_bits(slots,
           [&](unsigned slot) { slots &= write.is_available(clocks.visible_to(queue, slot)) ? ~(1U << slot) : ~0U; });
  return slots;
}

void Cell::access(std::uint32_t pass, Queue queue, Time now, Stage read_at, Stage written_at) {
  if (written_at != Stage::none) {
    const Stage so_far = write.time == now ? write.stages : Stage::none;
    replace_write(pass, queue, now);
    write.stages = so_far | written_at;
  }
  if (read_at != Stage::none) {
    for_bits(lanes_of(queue, read_at), [&](unsigned lane) { reads[lane] = now; });
    reader = pass;
    write_seen = write.time < now;
  }
}

void Cell::replace_write(std::uint32_t pass, Queue queue, Time now) {
  // Earlier reads have been checked against this write, and precede whatever follows it.
  std::ranges::replace_if(reads, [now](Time time) { return time < now; }, 0);
  write = {.time = now, .queue = queue};
  visible = {};
  write_seen = false;
  settled = true;
  writer = pass;
}

}  // namespace weft::verifier
