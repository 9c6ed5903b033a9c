#include "verify/tenancy.hpp"

#include <algorithm>

namespace weft::verifier {

bool Remains::are_over(const Clock& clock, Lanes covered) const {
  for (unsigned lane = 0; lane < lane_count; ++lane) {
    if (writes[lane] > clock.available[lane] && (covered & (1U << lane)) == 0) {
      return false;
    }
  }
  // A barrier covers only the writes that precede it, so they must have finished as well.
  return unfinished(reads, clock) == 0 && unfinished(writes, clock) == 0 &&
         std::ranges::all_of(unread, [&](const Write& write) { return write.is_available(clock, covered); });
}

void Remains::add(const Remains& others) {
  join(reads, others.reads);
  join(writes, others.writes);
  unread.insert(unread.end(), others.unread.begin(), others.unread.end());
}

Tenancy::Tenancy(Model& model, std::span<Cell> cells)
    : model_(model), cells_(cells), tenants_(model.plan.resources.size()), heaps_(model.plan.heaps.size()) {}

/// Enters a lease, and lists the resources whose bytes it takes.
std::vector<std::uint32_t> Tenancy::take(Leases& leases, std::uint64_t start, Lease lease) {
  const auto split = [&leases](std::uint64_t offset) {
    const auto next = leases.lower_bound(offset);
    if (next == leases.begin() || std::prev(next)->second.end <= offset) {
      return next;
    }
    Lease& front = std::prev(next)->second;
    const Lease back = front;
    front.end = offset;
    return leases.emplace_hint(next, offset, back);
  };
  split(start);
  const auto end = split(lease.end);
  std::vector<std::uint32_t> resources;
  for (auto at = leases.lower_bound(start); at != end; at = leases.erase(at)) {
    resources.push_back(at->second.resource);
  }
  leases.emplace_hint(end, start, lease);
  return resources;
}

void Tenancy::evict(std::uint32_t resource, std::uint32_t by) {
  Tenant& tenant = tenants_[resource];
  if (tenant.evicted_by != no_index) {
    return;
  }
  tenant.evicted_by = by;
  Remains& left = tenant.left = {};
  const Slice cells = model_.cells.of(resource);
  for (const Cell& cell : cells_.subspan(cells.first, cells.count)) {
    join(left.reads, cell.reads);
    const Write& write = cell.write;
    if (cell.write_seen) {
      continue;
    }
    if (write.available_before == decltype(write.available_before){}) {
      for_bits(lanes_of(write.queue, write.stages),
               [&](unsigned lane) { left.writes[lane] = std::max(left.writes[lane], write.time); });
    } else if (left.unread.empty() || left.unread.back() != write) {
      left.unread.push_back(write);
    }
  }
}

void Tenancy::follow_strangers(Time now) {
  for_bits(lanes_of(Queue::graphics, Stage::all), [&](unsigned lane) { strangers_.reads[lane] = now; });
  for_bits(lanes_of(Queue::graphics, stages_of(writing(all_slots))),
           [&](unsigned lane) { strangers_.writes[lane] = now; });
}

/// The layout that all of an image is in, if only its own object has had its bytes and `queue` may go on with it.
Layout Tenancy::layout_left_for(std::uint32_t resource, Queue queue) const {
  const std::span<const Object> objects = model_.setting.objects;
  const std::vector<std::uint32_t>& predecessors = tenants_[resource].predecessors;
  if (objects.empty() || objects[resource].identity == nullptr || predecessors.size() != 1 ||
      objects[predecessors[0]].identity != objects[resource].identity) {
    return Layout::undefined;
  }
  const bool any_queue = model_.plan.resources[resource].shared || !model_.device.ownership_transfers;
  const Slice slice = model_.cells.of(predecessors[0]);
  const std::span<const Cell> cells = cells_.subspan(slice.first, slice.count);
  const auto goes_on = [&](const Cell& cell) {
    return cell.layout == cells[0].layout && (any_queue || cell.owner == queue);
  };
  return std::ranges::all_of(cells, goes_on) ? cells[0].layout : Layout::undefined;
}

void Tenancy::move_in(std::uint32_t resource, Queue queue) {
  Tenant& tenant = tenants_[resource];
  const PlannedResource& planned = model_.plan.resources[resource];
  if (tenant.frame == frame_ || planned.heap == no_index) {
    return;
  }
  const bool placed = model_.device.placed_memory;
  const std::uint64_t start = placed ? planned.offset : 0;
  const std::uint64_t end = placed ? start + planned.bytes : 1;
  if (end <= start) {
    return;
  }
  tenant.frame = frame_;
  tenant.predecessors = take(heaps_[planned.heap], start, {end, resource});
  const Layout layout = layout_left_for(resource, queue);
  const bool kept_some = std::erase(tenant.predecessors, resource) != 0;
  tenant.inherited = strangers_;
  for (const std::uint32_t other : tenant.predecessors) {
    evict(other, resource);
    tenant.inherited.add(tenants_[other].left);
  }
  // Where others took all of its bytes, they have waited for its own accesses of the last frame.
  const Slice cells = model_.cells.of(resource);
  for (Cell& cell : cells_.subspan(cells.first, cells.count)) {
    cell = kept_some ? cell : Cell{};
    cell.settled = false;
    cell.layout = layout;
    cell.owner = queue;
  }
  tenant.evicted_by = no_index;
}

void Tenancy::touch(std::uint32_t pass, std::uint32_t resource, const Cell& cell, const Clock& clock, Lanes covered) {
  const Tenant& tenant = tenants_[resource];
  Findings& findings = model_.findings;
  if (tenant.evicted_by != no_index) {
    findings.add(ViolationKind::unordered_alias, no_index, resource,
                 "{} still needs {} after {} has taken some of its bytes", findings.pass(pass),
                 findings.resource(resource), findings.resource(tenant.evicted_by));
  } else if (!cell.settled && !tenant.inherited.are_over(clock, covered)) {
    const auto running = std::ranges::find_if(
        tenant.predecessors, [&](std::uint32_t other) { return !tenants_[other].left.are_over(clock, covered); });
    if (running == tenant.predecessors.end()) {
      findings.add(ViolationKind::unordered_alias, pass, resource,
                   "the work before the frame may still be using the bytes of {} at its first use, for {}",
                   findings.resource(resource), findings.pass(pass));
      return;
    }
    findings.add(ViolationKind::unordered_alias, pass, resource,
                 "{} shares bytes with {}, whose last use{} is not ordered before its first use, for {}",
                 findings.resource(resource), findings.resource(*running),
                 tenants_[*running].frame == frame_ ? "" : " in the previous frame", findings.pass(pass));
  }
}

}  // namespace weft::verifier
