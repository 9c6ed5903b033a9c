#include <fmt/core.h>

#include <cmath>

#include "base/numbers.hpp"
#include "inspect/text.hpp"
#include "report/cards.hpp"
#include "report/formats.hpp"
#include "report/layout.hpp"

namespace weft::report {
namespace {

/// page/page.html, with the style sheet and the scripts in it.
constexpr char page_bytes[] = {
#include "page.inc"
};
constexpr std::string_view data_marker = "@data@";

/// The page sets names in a font of fixed width.
constexpr double character_width = 7.3;
constexpr double label_padding = 18;
constexpr std::size_t longest_label = 30;

using inspect::json_string;

/// A JSON array with what `item` gives for each number below `count`.
template <class Item>
std::string array_of(std::size_t count, const Item& item) {
  std::string text = "[";
  for (std::uint32_t i = 0; i < count; ++i) {
    text.append(i == 0 ? "" : ",").append(item(i));
  }
  return text += ']';
}

std::string index_json(std::uint32_t index) { return index == no_index ? "-1" : std::to_string(index); }

class PageData {
 public:
  explicit PageData(const Facts& facts) : facts_(facts), plan_(facts.plan) {
    for (std::uint32_t pass = 0; pass < facts.passes.size(); ++pass) {
      labels_.push_back(shortened(inspect::printable(facts.frame.pass_name(pass)), longest_label));
      widths_.push_back(std::ceil(label_padding + character_width * static_cast<double>(characters(labels_.back()))));
    }
    drawing_ = draw_graph(widths_, facts.flow.declared);
  }

  [[nodiscard]] std::string json() const {
    std::string text = fmt::format(
        R"({{"overview":{},"graphWidth":{:.0f},"graphRows":{},"transientBytes":{},"barrierCalls":{},"peakStep":{},)"
        R"("timedFrame":{},"gpuMicros":{:.3f})",
        card(advice_card(facts_)), drawing_.width, drawing_.rows, plan_.transient_bytes(), plan_.barrier_calls(),
        index_json(facts_.peak.steps.empty() ? no_index : facts_.peak.steps.back()), facts_.timed_frame,
        facts_.gpu_micros);
    const auto add = [&](std::string_view key, std::size_t count, const auto& item) {
      text.append(",\n\"").append(key).append("\":").append(array_of(count, item));
    };
    const std::vector<Subject> subjects = subjects_of(facts_);
    add("cards", subjects.size(), [&](std::uint32_t i) { return card(card_of(facts_, subjects[i])); });
    add("passes", facts_.passes.size(), [&](std::uint32_t i) { return pass(i); });
    add("resources", facts_.resources.size(), [&](std::uint32_t i) { return resource(i); });
    add("uses", facts_.flow.uses.size(), [&](std::uint32_t i) { return use(i); });
    add("barriers", plan_.barriers.size(), [&](std::uint32_t i) { return barrier(i); });
    add("steps", plan_.steps.size(), [&](std::uint32_t i) { return step(i); });
    add("batches", plan_.batches.size(), [&](std::uint32_t i) { return batch(i); });
    add("edges", drawing_.edges.size(), [&](std::uint32_t i) { return edge(drawing_.edges[i]); });
    add("order", plan_.passes.size(), [&](std::uint32_t i) { return std::to_string(plan_.passes[i].pass); });
    add("liveBytes", plan_.passes.size(), [&](std::uint32_t i) {
      return std::to_string(facts_.peak.bytes_in_step[facts_.passes[plan_.passes[i].pass].step]);
    });
    add("heaps", plan_.heaps.size(), [&](std::uint32_t i) { return std::to_string(plan_.heaps[i].bytes); });
    return text += '}';
  }

 private:
  /// Its place in `subjects_of`.
  [[nodiscard]] std::size_t id_of(Subject subject) const {
    return subject.index + (subject.kind > Subject::Kind::pass ? facts_.passes.size() : 0) +
           (subject.kind > Subject::Kind::resource ? facts_.resources.size() : 0) +
           (subject.kind > Subject::Kind::barrier ? plan_.barriers.size() : 0);
  }

  [[nodiscard]] std::string line(const Line& words) const {
    return array_of(words.pieces.size(), [&](std::uint32_t i) {
      const Piece& piece = words.pieces[i];
      return json_string(piece.words) +
             (piece.subject.kind == Subject::Kind::none ? "" : fmt::format(",{}", id_of(piece.subject)));
    });
  }

  [[nodiscard]] std::string card(const Card& shown) const {
    const auto section = [&](std::uint32_t index) {
      const Section& each = shown.sections[index];
      return fmt::format("[{},{}]", json_string(each.heading),
                         array_of(each.lines.size(), [&](std::uint32_t i) { return line(each.lines[i]); }));
    };
    return fmt::format(R"({{"title":{},"kind":"{}","source":{},"sections":{}}})", json_string(shown.title), shown.kind,
                       json_string(shown.source), array_of(shown.sections.size(), section));
  }

  [[nodiscard]] std::string pass(std::uint32_t index) const {
    const PassFacts& pass = facts_.passes[index];
    const std::string time = pass.timing
                                 ? fmt::format(R"({{"start_micros":{:.3f},"micros":{:.3f},"cpu_micros":{:.3f}}})",
                                               pass.timing->start_micros, pass.timing->micros, pass.timing->cpu_micros)
                                 : "null";
    return fmt::format(
        R"({{"label":{},"kind":"{}","position":{},"step":{},"queue":"{}","critical":{},"row":{},"x":{:.0f},)"
        R"("width":{:.0f},"time":{}}})",
        json_string(labels_[index]), to_string(facts_.frame.passes[index].kind), index_json(pass.position),
        index_json(pass.step), pass.culled() ? "" : to_string(facts_.queue_of(index)), pass.critical,
        drawing_.nodes[index].row, drawing_.nodes[index].x, widths_[index], time);
  }

  [[nodiscard]] std::string resource(std::uint32_t index) const {
    const PlannedResource& planned = plan_.resources[index];
    const Slice life = facts_.resources[index].life;
    return fmt::format(R"({{"first":{},"end":{},"heap":{},"offset":{},"bytes":{}}})", life.first, life.end(),
                       index_json(planned.actual == index ? planned.heap : no_index), planned.offset, planned.bytes);
  }

  [[nodiscard]] std::string use(std::uint32_t index) const {
    const UseFlow& use = facts_.flow.uses[index];
    return fmt::format(R"({{"pass":{},"resource":{},"access":"{}{}","reads":{},"writes":{}}})", use.pass, use.resource,
                       to_string(use.access), range_text(use.range, facts_.frame.resources[use.resource].shape),
                       reads(use.access), writes(use.access));
  }

  [[nodiscard]] std::string barrier(std::uint32_t index) const {
    const Barrier& barrier = plan_.barriers[index];
    return fmt::format(R"({{"resource":{},"step":{},"before":{},"after":{}}})", index_json(barrier.resource),
                       facts_.step_of_barrier[index], index_json(barrier.before_use), index_json(barrier.after_use));
  }

  [[nodiscard]] std::string step(std::uint32_t index) const {
    const auto [barriers, passes] = plan_.steps[index];
    return fmt::format(R"({{"firstBarrier":{},"barriers":{},"first":{},"end":{}}})", barriers.first, barriers.count,
                       passes.first, passes.end());
  }

  [[nodiscard]] std::string batch(std::uint32_t index) const {
    const Batch& batch = plan_.batches[index];
    return fmt::format(R"({{"queue":"{}","firstStep":{},"endStep":{},"waits":{}}})", to_string(batch.queue),
                       batch.steps.first, batch.steps.end(),
                       array_of(queue_count, [&](std::uint32_t i) { return index_json(batch.waits[i]); }));
  }

  static std::string edge(const Drawing::Edge& edge) {
    return fmt::format(R"({{"from":{},"to":{},"orderOnly":{},"implied":{},"way":{}}})", edge.from, edge.to,
                       edge.order_only, edge.implied,
                       array_of(edge.way.size(), [&](std::uint32_t i) { return fmt::format("{:.0f}", edge.way[i]); }));
  }

  const Facts& facts_;
  const Plan& plan_;
  std::vector<std::string> labels_;
  std::vector<double> widths_;
  Drawing drawing_;
};

}  // namespace

std::string page_data(const Facts& facts) {
  // Only a '<' can end the script element that holds the data, and JSON has it only within strings.
  std::string safe;
  for (const char c : PageData(facts).json()) {
    c == '<' ? safe += "\\u003c" : safe += c;
  }
  return safe;
}

std::string page(std::string_view data) {
  std::string text(page_bytes, sizeof(page_bytes));
  return text.replace(text.find(data_marker), data_marker.size(), data);
}

}  // namespace weft::report
