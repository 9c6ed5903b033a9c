#pragma once

#include "d3d12/barriers.hpp"
#include "d3d12/check/plan.hpp"

// A lowered plan in the checker's terms. It only copies what the executor has decided.

namespace weft::d3d12::check {

/// What is made and recorded for `schedule`, which was built from this plan with the usual facts.
PlanTrace trace_of(const Structure& frame, const Plan& plan, const BarrierSchedule& schedule, std::uint32_t heap_tier);

/// An `unsafe_plan` error if that breaks a rule.
inline Status check_schedule(const Structure& frame, const Plan& plan, const BarrierSchedule& schedule,
                             std::uint32_t heap_tier) {
  return check_safety(frame, plan, trace_of(frame, plan, schedule, heap_tier));
}

}  // namespace weft::d3d12::check
