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

void Tenancy::move_in(std::uint32_t resource) {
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
  const bool kept_some = std::erase(tenant.predecessors, resource) != 0;
  tenant.inherited = {};
  for (const std::uint32_t other : tenant.predecessors) {
    evict(other, resource);
    tenant.inherited.add(tenants_[other].left);
  }
  // Where others took all of its bytes, they have waited for its own accesses of the last frame.
  const Slice cells = model_.cells.of(resource);
  for (Cell& cell : cells_.subspan(cells.first, cells.count)) {
    cell = kept_some ? cell : Cell{};
    cell.settled = false;
    cell.layout = Layout::undefined;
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
    const std::uint32_t other = running != tenant.predecessors.end() ? *running : tenant.predecessors.front();
    findings.add(ViolationKind::unordered_alias, pass, resource,
                 "{} shares bytes with {}, whose last use{} is not ordered before its first use, for {}",
                 findings.resource(resource), findings.resource(other),
                 tenants_[other].frame == frame_ ? "" : " in the previous frame", findings.pass(pass));
  }
}

}  // namespace weft::verifier
