#pragma once

#include <map>
#include <string>
#include <vector>

#include "weft/gpu.hpp"

namespace demo {

/// Gathers what --stats prints.
class Stats {
 public:
  /// Call it after each frame, with the time that declaring and submitting it took.
  void add(const weft::Graph& graph, double cpu_micros);

  /// Waits for the last frame, and prints the medians and that frame's memory.
  weft::Status print(weft::Gpu& gpu);

 private:
  void add_timing(const weft::FrameTiming& timing);

  std::vector<double> cpu_;
  std::vector<double> gpu_;
  std::map<std::string, std::vector<double>> passes_;
  std::uint64_t last_timed_ = 0;
};

}  // namespace demo
