#include "plan/misuse.hpp"
#include "plan/phases.hpp"

namespace weft::planning {
namespace {

constexpr std::size_t passes_named_in_a_cycle = 12;

[[gnu::cold]] Failure missing_version(const Workspace& work, std::uint32_t use) {
  const Version version = work.actual(work.frame.uses[use].version);
  return misuse(work.frame, {work.frame.pass_of(use), version.resource()}, ErrorCode::invalid_handle,
                "uses version {} of '{}', which no pass makes", version.number(),
                work.frame.resource_name(version.resource()));
}

/// Fills `scratch.uses` with all uses by resource and version, a version's readers before its writers.
Status sort_uses(Workspace& work, VersionScratch& scratch) {
  const Structure& frame = work.frame;
  const Indices all(0, frame.passes.back().uses_end);
  const std::span<std::uint32_t> pass_of = room(scratch.pass_of, frame.uses.size());
  // A resource has at most one more version than writes, and each version gets a slot.
  const std::span<std::uint32_t> first_slot = filled(scratch.first_slot, frame.resources.size() + 1, 1);
  std::uint32_t pass = 0;
  for (const std::uint32_t use : all) {
    while (use >= frame.passes[pass].uses_end) {
      ++pass;
    }
    pass_of[use] = pass;
    first_slot[work.actual(frame.uses[use].version).resource()] += writes(frame.uses[use].access) ? 1 : 0;
  }
  for (const std::uint32_t use : all) {
    if (const Version version = work.actual(frame.uses[use].version);
        version.number() >= first_slot[version.resource()]) {
      return missing_version(work, use);
    }
  }
  std::exclusive_scan(first_slot.begin(), first_slot.end(), first_slot.begin(), 0U);
  scratch.uses.resize(frame.passes.back().uses_end);
  work.sorter.sort(all, scratch.uses, 2 * first_slot.back(), [&](std::uint32_t use) {
    const Version version = work.actual(frame.uses[use].version);
    return 2 * (first_slot[version.resource()] + version.number()) + (writes(frame.uses[use].access) ? 1 : 0);
  });
  return {};
}

/// Refuses a version that no pass makes, or that two passes replace.
Status check_versions(const Workspace& work, const VersionScratch& scratch) {
  const Structure& frame = work.frame;
  Version replaced = ResourceDecl::unfulfilled;
  std::uint32_t replacer = no_index;
  for (const std::uint32_t use : scratch.uses) {
    const Version version = work.actual(frame.uses[use].version);
    const std::uint32_t pass = scratch.pass_of[use];
    if (version.bits == replaced.bits) {
      if (pass != replacer) {
        return misuse(frame, {pass, version.resource(), replacer}, ErrorCode::written_twice,
                      "writes the version of '{}' that pass '{}' also writes; give it the handle that the other "
                      "write advanced, not a copy from before",
                      frame.resource_name(version.resource()), frame.pass_name(replacer));
      }
    } else if (version.number() != 0 && version.bits != replaced.bits + Version::step) {
      return missing_version(work, use);
    } else if (writes(frame.uses[use].access)) {
      replaced = version;
      replacer = pass;
    }
  }
  return {};
}

/// Calls `link(from, to, resource)` for each pass that must follow another.
template <class Link>
void for_each_dependency(const Workspace& work, VersionScratch& scratch, Link link) {
  const Structure& frame = work.frame;
  const std::span<VersionScratch::Cell> cells = filled(scratch.cells, work.cells.size(), {});
  scratch.readers.clear();
  for (const std::uint32_t use : scratch.uses) {
    const UseDecl& declared = frame.uses[use];
    const std::uint32_t resource = work.actual(declared.version).resource();
    const std::uint32_t pass = scratch.pass_of[use];
    const auto follow = [&](std::uint32_t earlier) {
      if (earlier != no_index && earlier != pass) {
        link(earlier, pass, resource);
      }
    };
    work.for_each_cell(resource, resolve(declared.range, frame.resources[resource].shape), [&](std::uint32_t index) {
      VersionScratch::Cell& cell = cells[index];
      follow(cell.writer);
      if (!writes(declared.access)) {
        scratch.readers.push_back({pass, std::exchange(cell.readers, count_of(scratch.readers))});
        return;
      }
      for (std::uint32_t at = cell.readers; at != no_index; at = scratch.readers[at].next) {
        follow(scratch.readers[at].pass);
      }
      cell = {.writer = pass};
    });
  }
}

[[gnu::cold]] Failure cycle(const Workspace& work, VersionScratch& scratch, std::span<const std::uint32_t> passes) {
  const Structure& frame = work.frame;
  const std::size_t named = std::min(passes.size(), passes_named_in_a_cycle);
  std::array<std::uint32_t, passes_named_in_a_cycle> resources{};
  for_each_dependency(work, scratch, [&](std::uint32_t from, std::uint32_t to, std::uint32_t resource) {
    for (std::size_t at = 0; at < named; ++at) {
      if (passes[at] == to && passes[(at + 1) % passes.size()] == from) {
        resources[at] = resource;
      }
    }
  });
  std::string chain;
  for (std::size_t at = 0; at < named; ++at) {
    chain += fmt::format("{} '{}' for '{}'", at == 0 ? "it follows" : ", which follows",
                         frame.pass_name(passes[(at + 1) % passes.size()]), frame.resource_name(resources[at]));
  }
  if (named < passes.size()) {
    chain += fmt::format(", and so on through {} more", passes.size() - named);
  }
  return misuse(frame, {passes[0], resources[0], passes[1]}, ErrorCode::cycle,
                "waits for itself: {}; read the previous frame's history, or copy a version that is overwritten too "
                "early",
                chain);
}

}  // namespace

Status order_by_versions(Workspace& work, VersionScratch& scratch) {
  work.declared.resize(work.passes.size());
  std::iota(work.declared.begin(), work.declared.end(), 0U);
  if (work.versions_in_order) {
    return {};
  }
  WEFT_TRY(sort_uses(work, scratch));
  WEFT_TRY(check_versions(work, scratch));
  work.graph.reset(count_of(work.passes), 0);
  for_each_dependency(work, scratch, [&](std::uint32_t from, std::uint32_t to, std::uint32_t /*resource*/) {
    work.graph.make_room(1);
    work.graph.add(from, to);
  });
  if (const std::span<const std::uint32_t> passes = work.graph.sort(work.declared, work.declared); !passes.empty()) {
    return cycle(work, scratch, passes);
  }
  return {};
}

}  // namespace weft::planning
