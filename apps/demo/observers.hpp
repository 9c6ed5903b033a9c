#pragma once

#include <optional>
#include <string>
#include <vector>

#include "options.hpp"
#include "weft/server.hpp"

namespace demo {

/// The server, the report and the trace, as far as the options ask for them.
class Observers {
 public:
  weft::Status start(weft::Gpu& gpu, const Options& options);
  /// Call it after each frame.
  void add(const weft::Graph& graph);
  /// Writes the files.
  weft::Status finish(weft::Graph& graph);

 private:
  std::optional<weft::Server> server_;
  std::string report_;
  std::string trace_;
  std::vector<weft::FrameTiming> timings_;
};

}  // namespace demo
