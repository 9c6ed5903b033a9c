#include "plan/phases.hpp"

namespace weft::planning {
namespace {

using Slack = ScheduleScratch::Slack;

/// How often `best_delay` settles for an earlier step before it gives up. It bounds the cost of a pass's many uses.
constexpr int delay_attempts = 3;
/// How far a pass moves to get past a peak.
constexpr std::uint32_t longest_jump = 64;

/// The latest step up to `latest` to which a pass can move without keeping more bytes alive than it puts off.
std::uint32_t best_delay(Workspace& work, Touches touches, std::uint32_t step, std::uint32_t latest) {
  for (int attempt = 0; attempt < delay_attempts && latest > step; ++attempt) {
    std::int64_t saved = 0;
    std::uint32_t free_until = step;
    for_each_resource(touches, [&](const Touch& touch) {
      const auto bytes = static_cast<std::int64_t>(work.bytes[touch.resource]);
      saved += any(touch.effect, Effect::opens) ? bytes : 0;
      if (const std::uint32_t last = work.lifetimes[touch.resource].last; last < latest) {
        saved -= bytes;
        free_until = std::max(free_until, last);
      }
    });
    if (saved >= 0) {
      return latest;
    }
    latest = free_until;
  }
  return step;
}

/// Moves a pass to just behind the busiest step within its slack, if all steps on the way end up less busy than that.
void jump_peak(Workspace& work, Slack slack, std::span<std::uint64_t> live) {
  const std::uint32_t from = work.step_of[slack.pass];
  if (const std::uint32_t partner = work.passes[slack.pass].chain_previous;
      partner != no_index && work.step_of[partner] == from) {
    return;
  }
  std::uint32_t busiest = from;
  for (const std::uint32_t step : Indices(from, std::min(slack.latest, from + longest_jump))) {
    busiest = live[step] >= live[busiest] ? step : busiest;
  }
  const std::uint32_t to = busiest + 1;
  const auto begins_here = [&](const Touch& touch) {
    return any(touch.effect, Effect::opens) && touch.cell == touch.resource;
  };
  // Differences from step to step, modulo 2^64.
  std::array<std::uint64_t, longest_jump + 1> storage;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const std::span<std::uint64_t> changes(storage.data(), to - from + 1);
  std::ranges::fill(changes, 0);
  for_each_resource(work.touches_of(slack.pass), [&](const Touch& touch) {
    const std::uint64_t bytes = work.bytes[touch.resource];
    if (begins_here(touch)) {
      changes.front() -= bytes;
      changes.back() += bytes;
    }
    if (const std::uint32_t last = work.lifetimes[touch.resource].last; last < to) {
      changes[last + 1 - from] += bytes;
    }
  });
  std::uint64_t change = 0;
  for (const std::uint32_t step : Indices(from, to + 1)) {
    change += changes[step - from];
    changes[step - from] = live[step] + change;
    if (changes[step - from] >= live[busiest]) {
      return;
    }
  }
  std::ranges::copy(changes, live.begin() + from);
  work.step_of[slack.pass] = to;
  for (const Touch& touch : work.touches_of(slack.pass)) {
    Lifetime& lifetime = work.lifetimes[touch.resource];
    lifetime = {begins_here(touch) ? to : lifetime.first, std::max(lifetime.last, to)};
  }
}

}  // namespace

template <Gaps gaps>
[[gnu::flatten]] void delay_passes(Workspace& work, ScheduleScratch& scratch) {
  const std::span<std::uint32_t> latest = filled(scratch.latest, work.passes.size(), work.step_count - 1);
  if (!work.runs.empty()) {
    for (const std::uint32_t pass : work.order) {
      latest[pass] = work.runs[work.step_of[pass]].end - 1;
    }
  }
  const std::span<Lifetime> lifetimes = filled(work.lifetimes, work.resources.size(), {});
  scratch.slack.clear();
  for (const std::uint32_t pass : backwards(work.order)) {
    const Touches touches = work.touches_of(pass);
    std::uint32_t step = work.step_of[pass];
    if (latest[pass] > step) {
      step = work.step_of[pass] = best_delay(work, touches, step, latest[pass]);
      if (latest[pass] > step) {
        scratch.slack.push_back({pass, latest[pass]});
      }
    }
    for (const PassGraph::Edge& edge : work.graph.into(pass)) {
      latest[edge.from] = std::min(latest[edge.from], step - (gaps == Gaps::kept ? edge.gap : 0));
    }
    for (const Touch& touch : touches) {
      lifetimes[touch.resource].include(step);
    }
  }
}

template void delay_passes<Gaps::kept>(Workspace& work, ScheduleScratch& scratch);
template void delay_passes<Gaps::ignored>(Workspace& work, ScheduleScratch& scratch);

std::uint64_t relieve_peaks(Workspace& work, ScheduleScratch& scratch) {
  const std::uint64_t peak = peak_bytes(work, scratch);
  if (scratch.slack.empty()) {
    return peak;
  }
  const std::span<std::uint64_t> live = std::span(scratch.live).first(work.step_count);
  const std::span<std::uint32_t> next_busy = room(scratch.counts, work.step_count);
  std::uint32_t busy = no_index;
  for (std::uint32_t step = work.step_count; step-- > 0;) {
    next_busy[step] = busy = live[step] >= peak - peak / 8 ? step : busy;
  }
  for (const Slack& slack : scratch.slack) {
    if (next_busy[work.step_of[slack.pass]] < slack.latest) {
      jump_peak(work, slack, live);
    }
  }
  return std::ranges::max(live);
}

}  // namespace weft::planning
