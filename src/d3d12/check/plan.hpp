#pragma once

#include <vector>

#include "d3d12/check/checker.hpp"
#include "weft/plan.hpp"

namespace weft::d3d12::check {

/// The id of a frame's resource, or of a plan's heap, in a `PlanTrace`.
constexpr Id resource_id(std::uint32_t resource) { return Id{resource} + 1; }
constexpr Id heap_id(std::uint32_t heap) { return (Id{heap} + 1) << 32U; }

/// What an executor would make and record for a plan.
struct PlanTrace {
  std::uint32_t heap_tier = 2;
  std::vector<Heap> heaps{};
  /// Those that the plan touches, but not the `manual` ones, each in the state in which a frame finds it.
  std::vector<Resource> resources{};
  /// Each `Op::pass` has an index into `Plan::passes`.
  std::vector<Commands> batches{};
};

/// Appends what a pass does by its declaration, but for its scope's clears and resolves.
void add_accesses(const Structure& frame, const Plan& plan, std::uint32_t position, Commands& commands);

/// Runs two consecutive frames through a `Checker`, with the plan's waits, and then asks for each import's exit.
std::vector<Finding> check_plan(const Structure& frame, const Plan& plan, const PlanTrace& trace);

/// The same, with the findings as one `unsafe_plan` error.
Status check_safety(const Structure& frame, const Plan& plan, const PlanTrace& trace);

}  // namespace weft::d3d12::check
