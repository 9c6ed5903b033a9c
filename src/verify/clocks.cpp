#include "verify/clocks.hpp"

#include <algorithm>

namespace weft::verifier {
namespace {

void merge(Clock& clock, const Clock& other) {
  join(clock.finished, other.finished);
  join(clock.available, other.available);
}

void advance(Times& times, Lanes lanes, Time time) {
  for_bits(lanes, [&](unsigned lane) { times[lane] = time; });
}

}  // namespace

void join(Times& times, const Times& others) {
  // Plain pointers keep this loop quick in the unoptimised builds that verify every plan.
  Time* time = times.data();
  const Time* other = others.data();
  for (unsigned lane = 0; lane < lane_count; ++lane) {
    time[lane] = time[lane] < other[lane] ? other[lane] : time[lane];
  }
}

Lanes unfinished(const Times& work, const Clock& clock) {
  const Time* time = work.data();
  const Time* finished = clock.finished.data();
  Lanes lanes = 0;
  for (unsigned lane = 0; lane < lane_count; ++lane) {
    lanes |= time[lane] > finished[lane] ? 1U << lane : 0;
  }
  return lanes;
}

void Write::make_available(Stage scope, Time when) {
  for_bits(index_of(scope), [&](unsigned stage) {
    available_before[stage] = available_before[stage] != 0 ? available_before[stage] : when;
  });
}

bool Write::is_available(const Clock& clock, Lanes covered) const {
  bool flushed = stages != Stage::none;
  for_bits(lanes_of(queue, stages) & ~covered, [&](unsigned lane) { flushed &= clock.available[lane] >= time; });
  if (flushed || time == 0) {
    return true;
  }
  // Waiting for any one stage that followed the barrier makes a dependency chain.
  for (unsigned stage = 0; stage < stage_count; ++stage) {
    if (available_before[stage] != 0 && clock.finished[first_lane(queue) + stage] >= available_before[stage]) {
      return true;
    }
  }
  return false;
}

const Clock& Clocks::source(Queue queue, Stage scope) {
  const auto known = std::ranges::find(sources_, scope, &Source::scope);
  if (known != sources_.end()) {
    return known->clock;
  }
  Clock& clock = sources_.emplace_back(Source{scope, waited_[index_of(queue)]}).clock;
  for_bits(lanes_of(queue, scope), [&](unsigned lane) { merge(clock, lanes_[lane]); });
  advance(clock.finished, lanes_of(queue, scope), now_ - 1);
  return clock;
}

void Clocks::order(Stage first, Stage second) {
  for_bits(index_of(second), [&](unsigned stage) { follows_[stage] |= first; });
}

void Clocks::flush(Lanes lanes, Stage second) {
  for_bits(index_of(second), [&](unsigned stage) { flushes_[stage] |= lanes; });
}

void Clocks::add_global(Queue queue, const Barrier& barrier) {
  const bool full = contains(barrier.before.stages & barrier.after.stages, Stage::all);
  const Accesses every = full ? static_cast<Accesses>(~0U) : Accesses::none;
  const Slots written = writing(slots_of(barrier.before.accesses | every, barrier.before.stages));
  const Lanes flushed = lanes_of(queue, stages_of(written));
  flush(flushed, second_scope(queue, barrier.after.stages));
  Clock clock = source(queue, first_scope(queue, barrier.before.stages));
  advance(clock.available, flushed, now_ - 1);
  // No barrier looks at these clocks, so they need not wait for the end of the call.
  for_bits(slots_of(barrier.after.accesses | every, barrier.after.stages),
           [&](unsigned slot) { merge(slots_[index_of(queue)][slot], clock); });
  last_global_[index_of(queue)] = now_;
}

void Clocks::end_call(Queue queue) {
  // All sources are taken before any lane moves.
  for (const Stage scope : follows_) {
    source(queue, scope);
  }
  for (unsigned stage = 0; stage < stage_count; ++stage) {
    if (follows_[stage] != Stage::none) {
      Clock& lane = lanes_[first_lane(queue) + stage];
      merge(lane, source(queue, follows_[stage]));
      advance(lane.available, flushes_[stage], now_ - 1);
    }
  }
  sources_.clear();
  follows_ = {};
  flushes_ = {};
}

Clock Clocks::signal(Queue queue) {
  const Stage everything = Stage::all | pipeline_end;
  tick();
  Clock clock = source(queue, everything);
  sources_.clear();
  advance(clock.available, lanes_of(queue, everything), now_ - 1);
  return clock;
}

void Clocks::wait(Queue queue, const Clock& signal) {
  merge(waited_[index_of(queue)], signal);
  for_bits(lanes_of(queue, Stage::all | Stage::host | pipeline_end),
           [&](unsigned lane) { merge(lanes_[lane], signal); });
  // Only a barrier makes writes visible to the host.
  for_bits(all_slots & ~slots_of(bit(Access::host_read), Stage::host),
           [&](unsigned slot) { merge(slots_[index_of(queue)][slot], signal); });
}

}  // namespace weft::verifier
