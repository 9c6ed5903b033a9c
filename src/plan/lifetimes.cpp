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

}  // namespace

Status ask_footprint(Workspace& work, std::uint32_t resource) {
  const PlannedResource& planned = work.plan->resources[resource];
  const Footprint footprint = work.device->footprint(work.frame.resources[resource], planned.usage, planned.shared);
  // The bounds keep every sum of sizes within 64 bits.
  if (footprint.bytes - 1 >= 4 * limits::resource_bytes || footprint.alignment - 1 >= limits::resource_bytes) {
    return unsupported(work, resource);
  }
  work.footprints[resource] = footprint;
  work.bytes[resource] = footprint.bytes;
  return {};
}

Status find_footprints(Workspace& work) {
  work.transients.clear();
  room(work.footprints, work.resources.size());
  filled(work.bytes, work.resources.size(), 0);
  for (std::uint32_t index = 0; index < work.resources.size(); ++index) {
    const Resource& resource = work.resources[index];
    if (resource.touches == 0) {
      continue;
    }
    Usage& usage = work.plan->resources[index].usage;
    usage = usage_for(resource);
    if (resource.import == ResourceFlags::none) {
      usage |= work.options.extra_usage;
      work.transients.push_back(index);
      WEFT_TRY(ask_footprint(work, index));
    }
  }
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
  const std::span<std::uint64_t> changes = filled(scratch.live, work.step_count + 1, 0);
  for (const std::uint32_t index : work.transients) {
    changes[work.lifetimes[index].first] += work.bytes[index];
    changes[work.lifetimes[index].last + 1] -= work.bytes[index];
  }
  std::uint64_t live = 0;
  std::uint64_t peak = 0;
  for (std::uint64_t& change : changes) {
    change = live += change;
    peak = std::max(peak, live);
  }
  return peak;
}

}  // namespace weft::planning
