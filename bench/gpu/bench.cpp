#include "bench.hpp"

#include <cstdio>

namespace weft::bench {
namespace {

constexpr std::string_view row_format = "{:<52} {:>11}  {:<28} {:>11} {:>7} {:>8}  {}";

/// A renderer's frames follow each other, and a driver takes several to reach its pace after other work. Slow frames
/// get only one for each frame in flight.
constexpr int settling_frames = 12;
constexpr double settling_micros = 30'000;

template <class... Cells>
void print_row(const Cells&... cells) {
  const std::string line = fmt::format(row_format, cells...);
  fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  std::fflush(stdout);
}

}  // namespace

Graph Bench::timed_graph(GraphOptions graph) const {
  graph.profile = Profile::frame;
  return gpu.make_graph(graph);
}

std::vector<Times> Bench::race(const std::vector<std::function<Times()>>& contenders) const {
  const int least_rounds = quick ? 1 : 3;
  const int most_rounds = quick ? 5 : 201;
  const double budget_micros = quick ? 0.3e6 : 2.5e6;
  for (const auto& contender : contenders) {
    // Each frame in flight has commands and memory of its own to make first.
    for (int i = 0; i < (quick ? 1 : 3); ++i) {
      contender();
    }
  }
  std::vector<std::vector<Times>> samples(contenders.size());
  const Stopwatch watch;
  for (int round = 0; round < least_rounds || (round < most_rounds && watch.micros() < budget_micros); ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      const Stopwatch turn;
      for (int frame = 0; frame < 2 || (frame < settling_frames && turn.micros() < settling_micros); ++frame) {
        contenders[i]();
      }
      samples[i].push_back(contenders[i]());
    }
  }
  std::vector<Times> medians(contenders.size());
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    for (const auto field : {&Times::cpu, &Times::gpu, &Times::submit, &Times::wall}) {
      std::vector<double> values;
      for (const Times& times : samples[i]) {
        values.push_back(times.*field);
      }
      medians[i].*field = inspect::median(values);
    }
  }
  return medians;
}

void Bench::row(std::string_view what, double micros, std::string_view baseline, double baseline_micros, Goal goal) {
  const auto number = [](double value) { return fmt::format("{:.{}f}", value, value < 10 ? 3 : 1); };
  if (baseline.empty()) {
    print_row(what, number(micros), "", "", "", "", "");
    return;
  }
  const double ratio = micros / baseline_micros;
  const bool met = ratio <= goal.most;
  missed += goal.most != 0 && !met ? 1 : 0;
  print_row(what, number(micros), baseline, number(baseline_micros), number(ratio),
            goal.most != 0 ? "<= " + number(goal.most) : "",
            goal.most == 0 ? ""
            : met          ? "met"
                           : "MISSED");
}

void heading(std::string_view title) {
  fmt::print("\n");
  print_row(title, "us", "against", "us", "ratio", "target", "");
}

Times run_frame(Graph& graph, const std::function<void(Frame&)>& declare) {
  const Stopwatch watch;
  Frame frame = graph.frame();
  declare(frame);
  must(frame.submit());
  const double cpu = watch.micros();
  must(graph.wait());
  return {.cpu = cpu, .gpu = graph.timing().gpu_micros, .wall = watch.micros()};
}

}  // namespace weft::bench
