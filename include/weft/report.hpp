#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "weft/frame_file.hpp"
#include "weft/graph.hpp"

// Why a frame is planned as it is: as a web page, as a drawing, or as text. Link weft::report, which needs no device.
// docs/inspecting.md is the manual.

namespace weft {

namespace report {
struct Facts;
}

/// What can be said of one frame and its plan. It never changes; copies share it, and any thread may use them.
class Report {
 public:
  /// `plan` must be a plan of `file.structure()`. Times are matched to passes by name.
  Report(const FrameFile& file, Plan plan, const FrameTiming& timing = {});

  /// A report on the graph's last frame, with the latest times if it has a `Profile`. Call it between frames.
  static Result<Report> of(const Graph& graph, std::string_view name = "frame") {
    if (graph.plan() == nullptr) {
      return tl::unexpected(Error{ErrorCode::invalid_call, "there is no plan to report on: submit a frame first"});
    }
    return FrameFile::capture(graph.structure(), name).map([&](const FrameFile& file) {
      return Report(file, *graph.plan(), graph.timing());
    });
  }

  /// One page that needs no other file and no network.
  [[nodiscard]] std::string html() const;
  /// The passes and what flows between them, for Graphviz.
  [[nodiscard]] std::string dot() const;
  /// A summary with advice: the critical path, what holds the memory peak, and what is loaded or stored for nothing.
  [[nodiscard]] std::string advice() const;
  /// All about the pass and the resource of this name, or about "barrier N" or "batch N". An unknown name is an error
  /// that lists similar ones.
  [[nodiscard]] Result<std::string> explain(std::string_view name) const;

  /// Writes `html()`, or `dot()` if the path ends in ".dot" or ".gv". If that fails, an old file is left as it was.
  [[nodiscard]] Status save(const std::string& path) const;

 private:
  std::shared_ptr<const report::Facts> facts_;
};

/// Saves the graph's last frame as a frame file, even if it could not be planned. Call it between frames.
inline Status capture(const Graph& graph, const std::string& path) {
  return FrameFile::capture(graph.structure()).and_then([&](const FrameFile& file) { return file.save(path); });
}

/// Timed frames in Chrome's trace format, which Perfetto opens. Each frame starts where the one before it ended, and
/// a frame that repeats the number of the one before is left out, so `Graph::timing` can be collected after each
/// submit.
std::string chrome_trace(std::span<const FrameTiming> frames);

/// Writes `chrome_trace(frames)`. It is an error if none of them was timed.
[[nodiscard]] Status save_trace(std::span<const FrameTiming> frames, const std::string& path);

}  // namespace weft
