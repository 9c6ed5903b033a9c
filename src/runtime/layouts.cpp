#include "runtime/layouts.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_set>

#include "runtime/encoder.hpp"

namespace weft::detail {
namespace {

/// The objects that share bytes with a different one.
std::unordered_set<const rhi::Resource*> find_aliased(const Plan& plan, const Transients& transients) {
  std::vector<std::uint32_t> placed;
  for (std::uint32_t r = 0; r < plan.resources.size(); ++r) {
    if (transients.resources[r] != nullptr) {
      placed.push_back(r);
    }
  }
  std::ranges::sort(placed, {},
                    [&](std::uint32_t r) { return std::tuple(plan.resources[r].heap, plan.resources[r].offset); });
  std::unordered_set<const rhi::Resource*> aliased;
  // Each run is resources that overlap one after the other. Counting all of a mixed run as aliased errs safely.
  for (auto run = placed.begin(); run != placed.end();) {
    const std::uint32_t heap = plan.resources[*run].heap;
    std::uint64_t end = plan.resources[*run].offset + 1;
    bool mixed = false;
    auto next = run;
    for (; next != placed.end() && plan.resources[*next].heap == heap && plan.resources[*next].offset < end; ++next) {
      end = std::max(end, plan.resources[*next].offset + plan.resources[*next].bytes);
      mixed = mixed || transients.resources[*next] != transients.resources[*run];
    }
    for (; run != next; ++run) {
      if (mixed) {
        aliased.insert(transients.resources[*run]);
      }
    }
  }
  return aliased;
}

/// Adds the objects that belong to a second queue, for which the graphics queue cannot prepare them.
void add_async(const Plan& plan, const Transients& transients, std::unordered_set<const rhi::Resource*>& objects) {
  for (const Batch& batch : plan.batches) {
    for (const Step& step : batch.queue != Queue::graphics ? batch.steps.of(plan.steps) : std::span<const Step>{}) {
      for (const Barrier& barrier : step.barriers.of(plan.barriers)) {
        if (barrier.first_use && !plan.resources[barrier.resource].shared) {
          objects.insert(transients.resources[barrier.resource]);
        }
      }
    }
  }
}

}  // namespace

std::vector<bool> find_storage_only(const Structure& frame, const Plan& plan) {
  std::vector<bool> found(plan.resources.size());
  for (std::size_t r = 0; r < found.size(); ++r) {
    const PlannedResource& resource = plan.resources[r];
    found[r] = resource.heap != no_index && frame.resources[r].kind == ResourceKind::image &&
               without(resource.usage, Usage::sampled) == Usage::storage;
  }
  for (const PlannedPass& planned : plan.passes) {
    if (!any(frame.passes[planned.pass].flags, PassFlags::data)) {
      for (const UseDecl& use : frame.uses_of(planned.pass)) {
        found[plan.resources[use.version.resource()].actual] = false;
      }
    }
  }
  return found;
}

SettledPlan settle_layouts(const Structure& frame, const Plan& plan, const std::vector<bool>& storage_only,
                           const Transients& transients) {
  SettledPlan settled{plan, storage_only};
  std::unordered_set<const rhi::Resource*> discarded = find_aliased(plan, transients);
  add_async(plan, transients, discarded);
  std::unordered_set<const rhi::Resource*> prepared;
  for (Barrier& barrier : settled.plan.barriers) {
    if (barrier.resource == no_index || !storage_only[barrier.resource]) {
      continue;
    }
    const rhi::Resource* image = transients.resources[barrier.resource];
    const bool alone = !discarded.contains(image);
    barrier.after.layout = Layout::storage;
    if (alone || barrier.before.layout != Layout::undefined) {
      barrier.before.layout = Layout::storage;
    }
    if (alone && prepared.insert(image).second) {
      settled.preparation.push_back({.resource = barrier.resource,
                                     .range = resolve(Range{}, frame.resources[barrier.resource].shape),
                                     .before = full_barrier.before,
                                     .after = {full_barrier.after.accesses, Stage::all, Layout::storage},
                                     .first_use = true});
    }
  }
  return settled;
}

}  // namespace weft::detail
