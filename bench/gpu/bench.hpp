#pragma once

#include <fmt/core.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "inspect/timing.hpp"
#include "weft/weft.hpp"

// What the benchmarks on a real device share. Any failure ends the program, by an exception.

namespace weft::bench {

using inspect::Stopwatch;

template <class T>
T must(Result<T> result) {
  if (!result) {
    throw std::runtime_error(result.error().text());
  }
  if constexpr (!std::is_void_v<T>) {
    return std::move(*result);
  }
}

/// What one frame took, in microseconds.
struct Times {
  double cpu = 0;  ///< To declare or record it, and to submit it.
  double gpu = 0;
  double submit = 0;  ///< Of hand-written code: the part of `cpu` that is not recording.
  double wall = 0;    ///< From its start until the GPU has finished it.
};

/// A bound on Weft's time divided by the baseline's.
struct Goal {
  double most = 0;  ///< 0 if there is none.
};

inline constexpr Goal times_faster(double factor) { return {1 / factor}; }

struct Bench {
  Gpu& gpu;
  GpuOptions options;   ///< For more devices like it.
  bool quick = false;   ///< Tiny sizes and few rounds, for software drivers.
  std::string frames;   ///< The folder of frame files.
  std::string scratch;  ///< An empty folder.
  int missed = 0;

  /// A graph with these options that times its frames.
  [[nodiscard]] Graph timed_graph(GraphOptions graph = {}) const;

  /// The median times of each contender. They take turns, so that the clocks and the machine's load treat them alike,
  /// and each turn begins with some frames that do not count.
  [[nodiscard]] std::vector<Times> race(const std::vector<std::function<Times()>>& contenders) const;

  /// Prints two times in microseconds and their ratio. A baseline without a name is left out.
  void row(std::string_view what, double micros, std::string_view baseline = {}, double baseline_micros = 0,
           Goal goal = {});
};

void heading(std::string_view title);

/// Declares a frame, submits it and waits for it.
Times run_frame(Graph& graph, const std::function<void(Frame&)>& declare);

void bench_chains(Bench& bench);
void bench_overlap(Bench& bench);
void bench_changes(Bench& bench);
void bench_frames(Bench& bench);
void bench_forks(Bench& bench);
void bench_loading(Bench& bench);
void bench_draws(Bench& bench);
void bench_starts(Bench& bench);
void bench_pipelines(Bench& bench);
void bench_transfers(Bench& bench);

}  // namespace weft::bench
