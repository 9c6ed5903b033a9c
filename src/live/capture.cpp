#include "live/capture.hpp"

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "base/failure.hpp"
#include "runtime/graph_state.hpp"
#include "weft/frame_file.hpp"

namespace weft::live {
namespace {

/// Saves the frame with a given number. With none given, it saves each frame that has more passes than all before it,
/// which passes over those that only load or read back; but the first frame that fails is the last to be saved.
struct Capture {
  void see(const detail::GraphState& graph) {
    const std::lock_guard lock(mutex);
    const Structure frame = graph.declaration.structure();
    const bool failed = graph.plan() == nullptr;
    ++seen;
    if (finished || (wanted != 0 ? seen != wanted : seen > 1 && frame.passes.size() <= most_passes && !failed)) {
      return;
    }
    most_passes = frame.passes.size();
    const Status saved = FrameFile::capture(frame).and_then([&](const FrameFile& file) { return file.save(path); });
    finished = failed || !saved;
    if (!saved) {
      const std::string text = "WEFT_CAPTURE: " + saved.error().text();
      log ? log(Severity::error, text) : static_cast<void>(std::fputs((text + '\n').c_str(), stderr));
    }
  }

  std::string path;
  std::function<void(Severity, std::string_view)> log;
  std::uint64_t wanted = 0;

  std::mutex mutex;
  std::uint64_t seen = 0;
  std::size_t most_passes = 0;
  bool finished = false;
};

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

Result<Gpu> capture_if_asked(Gpu gpu, const GpuOptions& options) {
  if (variable("WEFT_CAPTURE").empty()) {
    return gpu;
  }
  const auto capture = std::make_shared<Capture>();
  capture->path = variable("WEFT_CAPTURE");
  capture->log = options.log;
  if (const std::string number(variable("WEFT_CAPTURE_FRAME")); !number.empty()) {
    const char* end = number.data() + number.size();
    if (std::from_chars(number.data(), end, capture->wanted).ptr != end || capture->wanted == 0) {
      return fail(ErrorCode::invalid_call, "WEFT_CAPTURE_FRAME is '{}', but must be a whole number from 1 on", number);
    }
  }
  detail::GraphState& first = detail::Internals::graph(gpu.graph());
  first.device.observer = std::make_shared<detail::Observer>([capture](const auto& graph) { capture->see(graph); });
  first.observers.push_back(first.device.observer);
  return gpu;
}

}  // namespace weft::live
