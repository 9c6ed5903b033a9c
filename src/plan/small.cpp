#include "plan/phases.hpp"

namespace weft::planning {

void step_small(Workspace& work, SmallScratch& /*scratch*/, ScheduleScratch& schedule) {
  use_one_queue(work, step_singly(work, work.order));
  find_lifetimes(work, work.order);
  step_within(work, schedule, peak_bytes(work, schedule));
  delay_passes(work, schedule);
}

}  // namespace weft::planning
