#include <bit>

#include "plan/misuse.hpp"
#include "plan/phases.hpp"

namespace weft::planning {
namespace {

Usage usage_for(const Resource& resource) {
  Usage usage = Usage::none;
  for (auto rest = static_cast<std::uint32_t>(resource.used); rest != 0; rest &= rest - 1) {
    usage |= rule_for(static_cast<Access>(std::countr_zero(rest)), resource.aspect).usage;
  }
  // The source of a resolve is read as a colour attachment, whatever it holds.
  return resource.aspect == Aspect::depth ? without(usage, Usage::color) : usage;
}

[[gnu::cold]] Failure unsupported(Workspace& work, std::uint32_t resource) {
  std::string accesses;
  for (auto rest = static_cast<std::uint32_t>(work.resources[resource].used); rest != 0; rest &= rest - 1) {
    accesses +=
        fmt::format("{}{}", accesses.empty() ? "" : ", ", to_string(static_cast<Access>(std::countr_zero(rest))));
  }
  const auto first_user = std::ranges::find_if(work.declared, [&](std::uint32_t pass) {
    return std::ranges::count(work.touches_of(pass), resource, &Touch::resource) > 0;
  });
  return misuse(work.frame, {*first_user, resource}, ErrorCode::unsupported,
                "uses '{}', which this device cannot create for {}; try another format, size or sample count",
                work.frame.resource_name(resource), accesses);
}

std::uint64_t peak_of(const Workspace& work, std::span<const Lifetime> lifetimes, std::uint32_t steps,
                      std::vector<std::uint64_t>& scratch) {
  const std::span<std::uint64_t> changes = filled(scratch, steps + 1, 0);
  for (const std::uint32_t index : work.transients) {
    const std::uint64_t bytes = work.bytes[index];
    changes[lifetimes[index].first] += bytes;
    changes[lifetimes[index].last + 1] -= bytes;
  }
  std::uint64_t live = 0;
  std::uint64_t peak = 0;
  for (std::uint64_t& change : changes) {
    change = live += change;
    peak = std::max(peak, live);
  }
  return peak;
}

/// Asks the device, and says whether it can create the transient.
[[gnu::always_inline]] inline bool take_footprint(Workspace& work, std::uint32_t resource, Usage usage, bool shared) {
  const Footprint footprint = work.device->footprint(work.frame.resources[resource], usage, shared);
  work.footprints[resource] = footprint;
  work.bytes[resource] = footprint.bytes;
  // The bounds keep every sum of sizes within 64 bits.
  return footprint.bytes - 1 < 4 * limits::resource_bytes && footprint.alignment - 1 < limits::resource_bytes;
}

}  // namespace

Status ask_footprint(Workspace& work, std::uint32_t resource) {
  const PlannedResource& planned = work.plan->resources[resource];
  return take_footprint(work, resource, planned.usage, planned.shared) ? Status{} : unsupported(work, resource);
}

Status find_footprints(Workspace& work) {
  const std::uint32_t count = count_of(work.resources);
  work.transients.resize(count);
  room(work.footprints, count);
  filled(work.bytes, count, 0);
  auto transient = work.transients.begin();
  for (const std::uint32_t index : Indices(0, count)) {
    Resource& resource = work.resources[index];
    if (resource.touches == 0) {
      continue;
    }
    resource.readers_differ =
        any(resource.import, ResourceFlags::exclusive) ||
        (resource.aspect != Aspect::buffer && any(resource.used, bits(Access::storage_read, Access::copy_src)));
    Usage& usage = work.plan->resources[index].usage;
    usage = usage_for(resource);
    if (resource.import == ResourceFlags::none) {
      usage |= work.options.extra_usage;
      *transient++ = index;
      if (!take_footprint(work, index, usage, false)) {
        return unsupported(work, index);
      }
    }
  }
  work.transients.erase(transient, work.transients.end());
  return {};
}

void find_lifetimes(Workspace& work, Passes passes) {
  const std::span<Lifetime> lifetimes = filled(work.lifetimes, work.resources.size(), {});
  for (const std::uint32_t pass : passes) {
    const std::uint32_t step = work.step_of[pass];
    for (const Touch& touch : work.touches_of(pass)) {
      lifetimes[touch.resource].include(step);
    }
  }
}

std::uint64_t serial_peak(Workspace& work, Passes passes, std::vector<std::uint32_t>& scratch) {
  const std::span<std::uint32_t> seen = filled(scratch, work.resources.size(), 0);
  std::uint64_t live = 0;
  std::uint64_t peak = 0;
  for (const std::uint32_t pass : passes) {
    std::uint64_t freed = 0;
    for (const Touch& touch : work.touches_of(pass)) {
      if (seen[touch.resource]++ == 0) {
        live += work.bytes[touch.resource];
      }
      if (seen[touch.resource] == work.resources[touch.resource].touches) {
        freed += work.bytes[touch.resource];
      }
    }
    peak = std::max(peak, live);
    live -= freed;
  }
  return peak;
}

std::uint64_t peak_bytes(const Workspace& work, ScheduleScratch& scratch) {
  return peak_of(work, work.lifetimes, work.step_count, scratch.live);
}

std::uint64_t declared_peak(const Workspace& work, ScheduleScratch& scratch) {
  return peak_of(work, work.declared_lifetimes, count_of(work.declared), scratch.live);
}

}  // namespace weft::planning
