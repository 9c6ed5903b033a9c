// The cards of barriers and batches.

#include <array>

#include "base/numbers.hpp"
#include "inspect/text.hpp"
#include "report/cards.hpp"

namespace weft::report {
namespace {

struct Cause {
  std::string_view name;
  std::string_view why;
};

Cause cause_of(const Facts& facts, const Barrier& barrier) {
  if (barrier.resource == no_index && barrier.before.stages != Stage::all) {
    return {"memory handover",
            "An image is about to begin with some of its mips or layers, in memory that was last "
            "written. A barrier on a part of an image cannot wait for that write."};
  }
  if (barrier.resource == no_index) {
    return {"full barrier", "Full barriers are switched on, so everything waits for everything before it."};
  }
  if (barrier.from != barrier.to) {
    return {"queue transfer", "One queue family owns this import at a time, and here it changes hands."};
  }
  if (barrier.first_use) {
    return {"first use", "A transient begins here. Whatever used its memory last must have finished."};
  }
  if (barrier.after_use == no_index) {
    return {"frame exit", "The import is left ready for what follows the frame."};
  }
  if (barrier.before_use == no_index) {
    return {"frame entry", "The import arrives in the state that the last frame, or other code, left it in."};
  }
  const bool wrote = writes(facts.flow.uses[barrier.before_use].access);
  const Access next = facts.flow.uses[barrier.after_use].access;
  if (wrote && reads(next)) {
    return {"read after write", "The read must wait for the write, and see it."};
  }
  if (writes(next) || any(barrier.after.accesses, write_accesses)) {
    return wrote ? Cause{"write after write", "The later write must land after the earlier one."}
                 : Cause{"write after read", "The old contents must have been read before they are replaced."};
  }
  return {"layout change", "Both only read, but they need the image in different layouts."};
}

Line subject_of(const Facts& facts, const Barrier& barrier) {
  if (barrier.resource == no_index) {
    return "all memory";
  }
  return Line(Subject::resource(barrier.resource)) +=
         range_text(barrier.range, facts.frame.resources[barrier.resource].shape);
}

/// Whether a first use waits for memory that the frame itself uses only later.
bool wraps_around(const Facts& facts, const Barrier& barrier) {
  const auto position = [&](std::uint32_t use) { return facts.passes[facts.flow.uses[use].pass].position; };
  return barrier.first_use && barrier.after_use != no_index &&
         position(barrier.before_use) >= position(barrier.after_use);
}

Line use_text(const Facts& facts, std::uint32_t use) {
  return say("{} ({})", {Subject::pass(facts.flow.uses[use].pass), to_string(facts.flow.uses[use].access)});
}

Line earlier_side(const Facts& facts, const Barrier& barrier) {
  if (barrier.before_use == no_index) {
    return barrier.resource == no_index ? "all earlier work" : "the frame's start";
  }
  Line line = use_text(facts, barrier.before_use);
  if (const std::uint32_t other = facts.flow.uses[barrier.before_use].resource; other != barrier.resource) {
    line += say(" on {}", {Subject::resource(other)});
  }
  return line += wraps_around(facts, barrier) ? " in the previous frame" : "";
}

Line later_side(const Facts& facts, const Barrier& barrier) {
  if (barrier.after_use != no_index) {
    return use_text(facts, barrier.after_use);
  }
  if (barrier.from != barrier.to) {
    return say("the {} queue", {to_string(barrier.to)});
  }
  return barrier.resource == no_index ? "all later work" : "the frame's end";
}

std::vector<Line> side_lines(const Facts& facts, const Line& side, std::uint32_t use, const SyncState& state) {
  const std::string_view source = use != no_index ? facts.file.pass_source(facts.flow.uses[use].pass) : "";
  std::vector<Line> lines{side};
  if (!source.empty()) {
    lines.push_back(say("declared at {}", {source}));
  }
  lines.push_back(say("accesses: {}", {set_text(index_of(state.accesses), inspect::access_names())}));
  lines.push_back(
      say("stages: {}",
          {contains(state.stages, Stage::all) ? "all" : set_text(index_of(state.stages), inspect::stage_names)}));
  return lines;
}

}  // namespace

std::vector<Line> passes_at(const Facts& facts, Slice positions) {
  std::vector<Line> passes;
  for (const PlannedPass& planned : positions.of(facts.plan.passes)) {
    passes.emplace_back(Subject::pass(planned.pass));
  }
  return passes;
}

std::string_view barrier_cause(const Facts& facts, std::uint32_t barrier) {
  return cause_of(facts, facts.plan.barriers[barrier]).name;
}

Line barrier_line(const Facts& facts, std::uint32_t barrier) {
  const Barrier& planned = facts.plan.barriers[barrier];
  return say("{}, {} on {}: {} → {}",
             {Subject::barrier(barrier), barrier_cause(facts, barrier), subject_of(facts, planned),
              earlier_side(facts, planned), later_side(facts, planned)});
}

Card barrier_card(const Facts& facts, std::uint32_t barrier) {
  const Barrier& planned = facts.plan.barriers[barrier];
  const Cause cause = cause_of(facts, planned);
  const std::uint32_t index = facts.step_of_barrier[barrier];
  const Step& step = facts.plan.steps[index];
  Card card{name_of(facts, Subject::barrier(barrier)), std::string(cause.name)};

  std::vector<Line> why{say("It guards {}. {}", {subject_of(facts, planned), cause.why})};
  if (planned.from != planned.to) {
    const bool release = facts.plan.batches[facts.batch_of_step[index]].queue == planned.from;
    why.push_back(say("It is the {} of a transfer from {} to {}.",
                      {release ? "release" : "acquire", to_string(planned.from), to_string(planned.to)}));
  }
  if (const Layout before = planned.first_use ? Layout::undefined : planned.before.layout;
      before != planned.after.layout) {
    why.push_back(say("The layout changes from {} to {}.", {inspect::layout_names[index_of(before)],
                                                            inspect::layout_names[index_of(planned.after.layout)]}));
  }
  card.add("Why it is here", std::move(why));
  card.add("Before", side_lines(facts, earlier_side(facts, planned), planned.before_use, planned.before));
  card.add("After", side_lines(facts, later_side(facts, planned), planned.after_use, planned.after));

  Line call = say("The call that begins step {} of {} has {}.", {index, Subject::batch(facts.batch_of_step[index]),
                                                                 counted(step.barriers.count, "barrier", "barriers")});
  if (step.passes.count != 0) {
    call += say(" The step begins with {}.", {Subject::pass(facts.plan.passes[step.passes.first].pass)});
  }
  card.add("Where", {call});
  return card;
}

Card batch_card(const Facts& facts, std::uint32_t batch) {
  const Batch& planned = facts.plan.batches[batch];
  const Slice passes = facts.passes_of_batch(batch);
  Card card{name_of(facts, Subject::batch(batch)), std::string(to_string(planned.queue)) + " queue"};
  card.add("", {say("One submission, with {} in {}.",
                    {counted(passes.count, "pass", "passes"), counted(planned.steps.count, "step", "steps")})});
  std::vector<Line> waits;
  for (const std::uint32_t other : planned.waits) {
    if (other != no_index) {
      waits.push_back(say("{}, on the {} queue", {Subject::batch(other), to_string(facts.plan.batches[other].queue)}));
    }
  }
  card.add("Waits for", std::move(waits));
  card.add("Passes", passes_at(facts, passes));
  return card;
}

}  // namespace weft::report
