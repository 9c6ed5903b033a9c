// The card of the frame as a whole.

#include <algorithm>
#include <functional>
#include <map>

#include "report/cards.hpp"

namespace weft::report {
namespace {

constexpr std::size_t most_lines = 8;

/// A line for each of the first few `items`, and one that counts the rest.
template <class Item, class Describe>
void add_first(std::vector<Line>& lines, const std::vector<Item>& items, const Describe& describe) {
  const std::size_t shown = items.size() <= most_lines + 1 ? items.size() : most_lines;
  for (std::size_t i = 0; i < shown; ++i) {
    lines.push_back(describe(items[i]));
  }
  if (shown < items.size()) {
    lines.push_back(say("And {} more.", {items.size() - shown}));
  }
}

std::vector<Line> summary(const Facts& facts) {
  const Plan& plan = facts.plan;
  return {
      say("{} to run in {}, and {} culled.", {counted(plan.passes.size(), "pass", "passes"),
                                              counted(plan.batches.size(), "batch", "batches"), plan.culled.size()}),
      say("{} in {}.",
          {counted(plan.barriers.size(), "barrier", "barriers"), counted(plan.barrier_calls(), "call", "calls")}),
      say("Transients take {} in {}; without aliasing they would take {}.",
          {bytes_text(plan.transient_bytes()), counted(plan.heaps.size(), "heap", "heaps"),
           bytes_text(facts.unaliased_bytes)})};
}

std::vector<Line> times(const Facts& facts) {
  if (facts.timed_frame == 0) {
    return {};
  }
  std::vector<Line> lines{say("Frame {} took {} on the GPU.", {facts.timed_frame, micros_text(facts.gpu_micros)})};
  if (!facts.timed_passes) {
    return lines;
  }
  std::vector<std::uint32_t> slowest;
  double sum = 0;
  for (const PlannedPass& planned : facts.plan.passes) {
    slowest.push_back(planned.pass);
    sum += facts.micros_of(planned.pass);
  }
  lines[0] +=
      say(" Its passes add up to {}, which is {} of that.", {micros_text(sum), percent_text(sum, facts.gpu_micros)});
  std::ranges::stable_sort(slowest, std::greater{}, [&](std::uint32_t pass) { return facts.micros_of(pass); });
  add_first(lines, slowest, [&](std::uint32_t pass) {
    return say("{}: {}, {}", {Subject::pass(pass), micros_text(facts.micros_of(pass)),
                              percent_text(facts.micros_of(pass), facts.gpu_micros)});
  });
  return lines;
}

std::vector<Line> critical_path(const Facts& facts) {
  constexpr std::size_t most_named = 60;
  const std::vector<std::uint32_t>& path = facts.critical_path;
  if (path.empty()) {
    return {};
  }
  Line chain;
  double sum = 0;
  for (std::size_t i = 0; i < path.size(); ++i) {
    sum += facts.micros_of(path[i]);
    if (i < most_named / 2 || i + most_named / 2 >= path.size()) {
      chain += say("{}{}", {i == 0 ? "" : " → ", Subject::pass(path[i])});
    } else if (i == most_named / 2) {
      chain += say(" → {} more", {path.size() - most_named});
    }
  }
  const std::string count = counted(path.size(), "pass", "passes");
  return {facts.timed_passes
              ? say("The slowest chain of dependencies has {} and takes {}, {} of the frame. No order of passes and no "
                    "second queue can shorten it.",
                    {count, micros_text(sum), percent_text(sum, facts.gpu_micros)})
              : say("The longest chain of dependencies has {}. With times, it would be the slowest chain.", {count}),
          chain};
}

/// The copies of a module each hold little, so holders whose paths end alike are added up too.
void add_namesakes(const Facts& facts, std::vector<Line>& lines) {
  constexpr std::size_t most_named = 3;
  struct Sum {
    std::string_view name;
    std::size_t count = 0;
    std::uint64_t bytes = 0;
  };
  std::map<std::string_view, Sum> by_name;
  for (const std::uint32_t resource : facts.peak.resources) {
    std::string_view name = facts.frame.resource_labels[resource].name();
    name = name.substr(name.rfind('/') + 1);
    name = name.substr(0, name.rfind('#'));
    Sum& sum = by_name[name];
    sum = {name, sum.count + 1, sum.bytes + facts.plan.resources[resource].bytes};
  }
  std::vector<Sum> sums;
  for (const auto& [name, sum] : by_name) {
    if (sum.count > 1 && sum.bytes >= facts.peak.bytes / 20) {
      sums.push_back(sum);
    }
  }
  std::ranges::stable_sort(sums, std::greater{}, &Sum::bytes);
  sums.resize(std::min(sums.size(), most_named));
  for (const Sum& sum : sums) {
    lines.push_back(say("{} named '{}' hold {} together.", {sum.count, sum.name, bytes_text(sum.bytes)}));
  }
}

std::vector<Line> memory_peak(const Facts& facts) {
  if (facts.peak.steps.empty()) {
    return {};
  }
  const auto pass_at = [&](std::uint32_t position) { return Subject::pass(facts.plan.passes[position].pass); };
  Line where;
  for (const std::uint32_t& step : facts.peak.steps) {
    where += say(&step == facts.peak.steps.data() ? "in step {}, which runs {}" : ", beside step {}, which runs {}",
                 {step, listed(passes_at(facts, facts.plan.steps[step].passes), 4)});
  }
  std::vector<Line> lines{say("{} are alive {}. To lower the peak, shrink one of these or shorten its life.",
                              {bytes_text(facts.peak.bytes), where})};
  add_namesakes(facts, lines);
  add_first(lines, facts.peak.resources, [&](std::uint32_t resource) {
    const PlannedResource& planned = facts.plan.resources[resource];
    return say("{}: {}, from {} to {}", {Subject::resource(resource), bytes_text(planned.bytes),
                                         pass_at(planned.first_pass), pass_at(planned.last_pass)});
  });
  return lines;
}

}  // namespace

Line waste_line(const Facts& facts, std::uint32_t index) {
  const Waste& waste = facts.waste[index];
  const Subject pass = Subject::pass(facts.flow.uses[waste.use].pass);
  const Line contents = say("{} of {}", {bytes_text(waste.bytes), resource_of(facts, waste.use)});
  if (waste.kind == Waste::Kind::reloaded) {
    return say("{} stores {} only for {} to load again.",
               {Subject::pass(facts.flow.uses[waste.other].pass), contents, pass});
  }
  return say("{} {} {}, but {}.", {pass, waste.kind == Waste::Kind::unstored ? "loads and draws to" : "writes",
                                   contents, fate_of(facts, waste.use)});
}

Card advice_card(const Facts& facts) {
  Card card{std::string(facts.file.name()), "summary and advice"};
  card.add("", summary(facts));
  card.add("What is slow", times(facts));
  card.add("What holds the memory peak", memory_peak(facts));

  std::vector<Line> waste;
  add_first(waste, facts.waste, [&](const Waste& each) {
    return waste_line(facts, static_cast<std::uint32_t>(&each - facts.waste.data()));
  });
  if (std::ranges::count(facts.waste, Waste::Kind::reloaded, &Waste::kind) != 0) {
    waste.emplace_back("Neighbours with the same attachments share a scope, and need no store and load between them.");
  }
  card.add("Loaded or stored for nothing", waste.empty() ? std::vector<Line>{"Nothing."} : waste);

  std::vector<Line> culled;
  add_first(culled, facts.plan.culled,
            [&](std::uint32_t pass) { return say("{}: {}", {Subject::pass(pass), culling_reasons(facts, pass)[0]}); });
  card.add("Culled", std::move(culled));
  card.add("Critical path", critical_path(facts));
  return card;
}

}  // namespace weft::report
