#include "weft/report.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "inspect/text.hpp"
#include "report/cards.hpp"
#include "report/formats.hpp"

namespace weft {
namespace report {
namespace {

std::string card_text(const Facts& facts, const Card& card) {
  std::string text = fmt::format("{}: {}\n", inspect::printable(card.title), card.kind);
  if (!card.source.empty()) {
    text += fmt::format("  declared at {}\n", inspect::printable(card.source));
  }
  for (const Section& section : card.sections) {
    text += section.heading.empty() ? "" : fmt::format("\n{}\n", section.heading);
    for (const Line& line : section.lines) {
      text += fmt::format("  {}\n", plain_text(facts, line));
    }
  }
  return text;
}

Failure unknown_name(const Facts& facts, std::string_view name) {
  constexpr std::size_t most_compared = 64;
  std::vector<Line> similar;
  std::vector<std::string_view> names;
  for (const std::span<const Label> labels : {facts.frame.pass_labels, facts.frame.resource_labels}) {
    for (const Label& label : labels) {
      names.push_back(label.name().substr(0, most_compared));
      if (label.name().find(name) != std::string_view::npos) {
        similar.emplace_back(inspect::excerpt(label.name()));
      }
    }
  }
  std::string hint = similar.empty() ? "" : "; there are " + plain_text(facts, listed(similar));
  if (hint.empty() && !names.empty()) {
    const std::string guess = inspect::suggest(name, names);
    hint = guess.starts_with("did you mean") ? "; " + inspect::printable(guess) : "";
  }
  return fail(ErrorCode::invalid_call, "the frame has no pass or resource named {}{}", inspect::excerpt(name), hint);
}

}  // namespace

std::vector<Subject> subjects_of(const Facts& facts) {
  std::vector<Subject> subjects;
  const auto add = [&](Subject::Kind kind, std::uint32_t count) {
    for (std::uint32_t index = 0; index < count; ++index) {
      subjects.push_back({kind, index});
    }
  };
  add(Subject::Kind::pass, count_of(facts.passes));
  add(Subject::Kind::resource, count_of(facts.resources));
  add(Subject::Kind::barrier, count_of(facts.plan.barriers));
  add(Subject::Kind::batch, count_of(facts.plan.batches));
  return subjects;
}

std::string name_of(const Facts& facts, Subject subject) {
  switch (subject.kind) {
    case Subject::Kind::pass: return facts.frame.pass_name(subject.index);
    case Subject::Kind::resource: return facts.frame.resource_name(subject.index);
    case Subject::Kind::barrier: return fmt::format("barrier {}", subject.index);
    case Subject::Kind::batch: return fmt::format("batch {}", subject.index);
    case Subject::Kind::none: break;
  }
  return {};
}

Card card_of(const Facts& facts, Subject subject) {
  switch (subject.kind) {
    case Subject::Kind::pass: return pass_card(facts, subject.index);
    case Subject::Kind::resource: return resource_card(facts, subject.index);
    case Subject::Kind::barrier: return barrier_card(facts, subject.index);
    case Subject::Kind::batch: return batch_card(facts, subject.index);
    case Subject::Kind::none: break;
  }
  return advice_card(facts);
}

std::string plain_text(const Facts& facts, const Line& line) {
  std::string text;
  for (const auto& [words, subject] : line.pieces) {
    const char* quote = subject.kind == Subject::Kind::pass || subject.kind == Subject::Kind::resource ? "'" : "";
    text.append(words).append(quote).append(name_of(facts, subject)).append(quote);
  }
  return inspect::printable(text);
}

}  // namespace report

Report::Report(const FrameFile& file, Plan plan, const FrameTiming& timing)
    : facts_(std::make_shared<report::Facts>(file, std::move(plan), timing)) {}

std::string Report::html() const { return report::page(report::page_data(*facts_)); }

std::string Report::dot() const { return report::dot(*facts_); }

std::string Report::advice() const { return report::card_text(*facts_, report::advice_card(*facts_)); }

Result<std::string> Report::explain(std::string_view name) const {
  std::string text;
  for (const report::Subject subject : report::subjects_of(*facts_)) {
    if (report::name_of(*facts_, subject) == name) {
      text.append(text.empty() ? "" : "\n").append(report::card_text(*facts_, report::card_of(*facts_, subject)));
    }
  }
  if (text.empty()) {
    return report::unknown_name(*facts_, name);
  }
  return text;
}

Status Report::save(const std::string& path) const {
  return inspect::write_file(path, path.ends_with(".dot") || path.ends_with(".gv") ? dot() : html());
}

}  // namespace weft
