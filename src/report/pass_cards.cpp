// The cards of passes and resources.

#include <algorithm>
#include <array>

#include "base/numbers.hpp"
#include "inspect/text.hpp"
#include "report/cards.hpp"

namespace weft::report {
namespace {

constexpr std::array<std::string_view, 3> load_words{"loaded", "cleared", "not loaded"};
constexpr std::array<std::string_view, 3> store_words{"stored", "discarded", "left as it is"};

/// The passes of those `uses` for which `wanted` holds.
template <class Wanted>
std::vector<Line> passes_of(const Facts& facts, const std::vector<std::uint32_t>& uses, const Wanted& wanted) {
  std::vector<Line> passes;
  std::uint32_t last = no_index;
  for (const std::uint32_t index : uses) {
    if (const UseFlow& use = facts.flow.uses[index]; wanted(use) && std::exchange(last, use.pass) != use.pass) {
      passes.emplace_back(Subject::pass(use.pass));
    }
  }
  return passes;
}

std::vector<Line> passes_of(const Facts& facts, const std::vector<std::uint32_t>& uses) {
  return passes_of(facts, uses, [](const UseFlow&) { return true; });
}

std::vector<std::uint32_t> uses_of(const Facts& facts, std::uint32_t pass, bool (*which)(Access)) {
  std::vector<std::uint32_t> uses;
  for (std::uint32_t use = facts.frame.first_use(pass); use < facts.frame.passes[pass].uses_end; ++use) {
    if (which(facts.flow.uses[use].access)) {
      uses.push_back(use);
    }
  }
  return uses;
}

bool is_imported(const Facts& facts, std::uint32_t resource) {
  return any(facts.frame.resources[resource].flags, ResourceFlags::imported);
}

Line reason_to_run(const Facts& facts, std::uint32_t pass) {
  if (any(facts.frame.passes[pass].flags, PassFlags::side_effect)) {
    return "It has a side effect.";
  }
  for (const std::uint32_t index : uses_of(facts, pass, writes)) {
    const std::uint32_t reader = facts.flow.uses[index].wanted_by;
    if (reader == UseFlow::by_exit) {
      return say("It writes the final contents of the import {}.", {resource_of(facts, index)});
    }
    if (reader != no_index) {
      return say("{} reads what it writes to {}.",
                 {Subject::pass(facts.flow.uses[reader].pass), resource_of(facts, index)});
    }
  }
  return "Nothing needs it, but culling is off.";
}

std::vector<Line> placement(const Facts& facts, std::uint32_t index) {
  const PassFacts& pass = facts.passes[index];
  std::vector<Line> lines{say("Number {} of {} to run, in step {} of {}, on the {} queue.",
                              {pass.position + 1, facts.plan.passes.size(), pass.step, Subject::batch(pass.batch),
                               to_string(facts.queue_of(index))})};
  if (any(facts.frame.passes[index].flags, PassFlags::async) && facts.queue_of(index) == Queue::graphics) {
    lines.emplace_back("It may run on a second queue, but this plan keeps it on the first.");
  }
  if (pass.timing) {
    const double cpu = pass.timing->cpu_micros;
    lines.push_back(
        say("In frame {} it took {} on the GPU, {} of the frame, and {}.",
            {facts.timed_frame, micros_text(pass.timing->micros), percent_text(pass.timing->micros, facts.gpu_micros),
             cpu > 0 ? micros_text(cpu) + " to record" : "its commands were kept"}));
  }
  if (pass.critical) {
    lines.emplace_back("It is on the critical path.");
  }
  return lines;
}

Line read_line(const Facts& facts, std::uint32_t index) {
  const UseFlow& use = facts.flow.uses[index];
  const char* without_source = is_imported(facts, use.resource) ? "before the frame" : "nowhere";
  return say("{} as {}, from {}", {resource_of(facts, index), to_string(use.access),
                                   use.sources.empty() ? without_source : listed(passes_of(facts, use.sources))});
}

Line write_line(const Facts& facts, std::uint32_t index) {
  const UseFlow& use = facts.flow.uses[index];
  const Line written = say("{} as {}", {resource_of(facts, index), to_string(use.access)});
  if (use.wanted_by == no_index) {
    return say("{}; {}", {written, fate_of(facts, index)});
  }
  const Line wanter =
      use.wanted_by == UseFlow::by_exit ? Line("after the frame") : Subject::pass(facts.flow.uses[use.wanted_by].pass);
  return say("{}, for {}", {written, use.takers.empty() ? wanter : listed(passes_of(facts, use.takers))});
}

std::vector<Line> scope_lines(const Facts& facts, std::uint32_t pass) {
  const std::uint32_t index = facts.plan.passes[facts.passes[pass].position].scope;
  if (index == no_index) {
    return {};
  }
  const RenderScope& scope = facts.plan.scopes[index];
  std::vector<Line> lines;
  if (scope.passes.count > 1) {
    const auto at = [&](std::uint32_t position) { return Subject::pass(facts.plan.passes[position].pass); };
    lines.push_back(say("{} passes share it, from {} to {}, with no barrier between them.",
                        {scope.passes.count, at(scope.passes.first), at(scope.passes.end() - 1)}));
  }
  for (const Attachment& attachment : scope.attachments.of(facts.plan.attachments)) {
    lines.push_back(
        say("{} is {}, then {}{}.",
            {resource_of(facts, attachment.use), load_words[index_of(attachment.load)],
             attachment.resolve != no_index ? say("resolved to {} and ", {Subject::resource(attachment.resolve)}) : "",
             store_words[index_of(attachment.store)]}));
  }
  return lines;
}

template <class Item, class Describe>
std::vector<Line> lines_for(const Facts& facts, const std::vector<Item>& items, const Describe& describe) {
  std::vector<Line> lines;
  lines.reserve(items.size());
  for (const Item& item : items) {
    lines.push_back(describe(facts, item));
  }
  return lines;
}

Line resource_link(const Facts& /*facts*/, std::uint32_t resource) { return Subject::resource(resource); }

std::vector<Line> memory_lines(const Facts& facts, std::uint32_t index) {
  const PlannedResource& planned = facts.plan.resources[index];
  const ResourceFacts& resource = facts.resources[index];
  if (resource.life.count == 0) {
    return {is_imported(facts, index) ? "No live pass uses it." : "No live pass uses it, so it gets no memory."};
  }
  const auto at = [&](std::uint32_t position) { return facts.plan.passes[position].pass; };
  const std::uint32_t first = facts.passes[at(planned.first_pass)].step;
  const std::uint32_t last = facts.passes[at(planned.last_pass)].step;
  std::vector<Line> lines{
      say("It is used from {} in step {} to {} in step {}.",
          {Subject::pass(at(planned.first_pass)), first, Subject::pass(at(planned.last_pass)), last})};
  if (planned.heap == no_index) {
    return lines;
  }
  lines.push_back(
      say("It takes {} of heap {}, at offset {}.", {bytes_text(planned.bytes), planned.heap, planned.offset}));
  if (std::ranges::count(facts.peak.resources, index) != 0) {
    lines.push_back(say("It holds {} of the memory peak.",
                        {percent_text(static_cast<double>(planned.bytes), static_cast<double>(facts.peak.bytes))}));
  }
  if (!resource.follows.empty()) {
    lines.push_back(say("It takes memory over from {}.", {listed(lines_for(facts, resource.follows, resource_link))}));
  }
  if (!resource.precedes.empty()) {
    lines.push_back(say("It leaves memory to {}.", {listed(lines_for(facts, resource.precedes, resource_link))}));
  }
  lines.push_back(say("It is created for {}{}.", {set_text(index_of(planned.usage), inspect::usage_names),
                                                  planned.shared ? ", and for several queues" : ""}));
  return lines;
}

Line history_line(const Facts& facts, std::uint32_t index) {
  const UseFlow& use = facts.flow.uses[index];
  return say("{}: {}{}{}", {Subject::pass(use.pass), to_string(use.access),
                            range_text(use.range, facts.frame.resources[use.resource].shape),
                            facts.passes[use.pass].culled() ? ", culled" : ""});
}

}  // namespace

Line resource_of(const Facts& facts, std::uint32_t use) {
  const UseFlow& flow = facts.flow.uses[use];
  return Line(Subject::resource(flow.resource)) += range_text(flow.range, facts.frame.resources[flow.resource].shape);
}

Line fate_of(const Facts& facts, std::uint32_t use) {
  const UseFlow& write = facts.flow.uses[use];
  const auto readers = passes_of(facts, write.takers, [](const UseFlow& taker) { return reads(taker.access); });
  if (!readers.empty()) {
    return say("only {} {} culled",
               {listed(readers), readers.size() == 1 ? "reads that, and it is" : "read that, and they are"});
  }
  if (!write.takers.empty()) {
    return say("{} adds to that, but no live pass reads the result", {listed(passes_of(facts, write.takers))});
  }
  if (!write.overwriters.empty()) {
    return say("that is overwritten by {} before anything reads it", {listed(passes_of(facts, write.overwriters))});
  }
  return is_imported(facts, write.resource) ? "nothing reads that, and the import is not kept after the frame"
                                            : "nothing reads that";
}

std::vector<Line> culling_reasons(const Facts& facts, std::uint32_t pass) {
  std::vector<Line> lines;
  for (const std::uint32_t use : uses_of(facts, pass, writes)) {
    lines.push_back(say("It writes {}, but {}.", {resource_of(facts, use), fate_of(facts, use)}));
  }
  if (lines.empty()) {
    lines.emplace_back("It writes nothing, and has no side effect.");
  }
  return lines;
}

Card pass_card(const Facts& facts, std::uint32_t pass) {
  const bool culled = facts.passes[pass].culled();
  Card card{facts.frame.pass_name(pass),
            std::string(culled ? "culled " : "").append(to_string(facts.frame.passes[pass].kind)) + " pass",
            std::string(facts.file.pass_source(pass))};
  if (culled) {
    card.add("Why it is culled", culling_reasons(facts, pass));
    card.add("To keep it", {"Read its result in a live pass, write an import, or give it a side effect."});
  } else {
    card.add("", placement(facts, pass));
    card.add("Why it runs", {reason_to_run(facts, pass)});
  }
  card.add("Reads", lines_for(facts, uses_of(facts, pass, reads), read_line));
  if (!culled) {
    card.add("Writes", lines_for(facts, uses_of(facts, pass, writes), write_line));
    card.add("Rendering scope", scope_lines(facts, pass));
    card.add("Loaded or stored for nothing", lines_for(facts, facts.passes[pass].waste, waste_line));
    card.add("Barriers made for it", lines_for(facts, facts.passes[pass].barriers, barrier_line));
  }
  return card;
}

Card resource_card(const Facts& facts, std::uint32_t resource) {
  const ResourceDecl& decl = facts.frame.resources[resource];
  Card card{facts.frame.resource_name(resource), "placeholder", std::string(facts.file.resource_source(resource))};
  if (any(decl.flags, ResourceFlags::placeholder)) {
    const bool fulfilled = !decl.target.foreign();
    card.add("", {fulfilled ? say("It stands for {}.", {Subject::resource(decl.target.resource())})
                            : "It stands for nothing."});
    return card;
  }
  card.kind = std::string(is_imported(facts, resource) ? "imported " : "transient ")
                  .append(inspect::resource_kind_names[index_of(decl.kind)]);
  card.add("", {shape_text(decl)});
  card.add("Lifetime and memory", memory_lines(facts, resource));
  card.add("Uses", lines_for(facts, facts.flow.history[resource], history_line));
  card.add("Barriers", lines_for(facts, facts.resources[resource].barriers, barrier_line));
  return card;
}

}  // namespace weft::report
