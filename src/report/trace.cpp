#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "inspect/text.hpp"
#include "weft/report.hpp"

namespace weft {
namespace {

/// Times are rounded before they are compared or added, so that slices which touch never come to overlap.
std::int64_t nanos(double micros) { return std::llround(micros * 1000); }

/// Perfetto drops a slice that overlaps another of its track in part, so each row has as many tracks as it needs.
class TraceWriter {
 public:
  void add(const FrameTiming& frame) {
    std::int64_t length = nanos(frame.gpu_micros);
    std::int64_t recorded = 0;
    std::vector<const PassTiming*> by_start;
    for (const PassTiming& pass : frame.passes) {
      by_start.push_back(&pass);
      if (const std::int64_t cpu = nanos(pass.cpu_micros); cpu > 0) {
        slice(cpu_row, pass.name, std::exchange(recorded, recorded + cpu), cpu, frame.frame);
      }
    }
    std::ranges::stable_sort(by_start, {}, &PassTiming::start_micros);
    slice(frame_row, fmt::format("frame {}", frame.frame), 0, length, frame.frame);
    for (const PassTiming* pass : by_start) {
      const std::int64_t start = nanos(pass->start_micros);
      const std::int64_t end = nanos(pass->start_micros + pass->micros);
      slice(1 + index_of(pass->queue), pass->name, start, end - start, frame.frame);
      length = std::max(length, end);
    }
    now_ += std::max(length, recorded);
  }

  [[nodiscard]] std::string text() const {
    return fmt::format(
        "{{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n"
        R"({{"ph": "M", "pid": 1, "name": "process_name", "args": {{"name": "Weft"}}}}{})"
        "\n]}}\n",
        events_);
  }

 private:
  static constexpr unsigned frame_row = 0;
  static constexpr unsigned cpu_row = 1 + queue_count;
  static constexpr std::array<std::string_view, cpu_row + 1> row_names{
      "GPU frames", "GPU graphics queue", "GPU compute queue", "GPU transfer queue", "CPU recording, end to end"};

  struct Track {
    unsigned id = 0;
    std::int64_t busy_until = 0;
  };

  void slice(unsigned row, std::string_view name, std::int64_t start, std::int64_t length, std::uint64_t frame) {
    start += now_;
    std::vector<Track>& tracks = rows_[row];
    auto track = std::ranges::find_if(tracks, [&](const Track& each) { return each.busy_until <= start; });
    if (track == tracks.end()) {
      track = tracks.insert(track, {++track_count_});
      events_ += fmt::format(
          ",\n"
          R"({{"ph": "M", "pid": 1, "tid": {}, "name": "thread_name", "args": {{"name": "{}"}}}})",
          track->id, row_names[row]);
    }
    track->busy_until = start + length;
    events_ += fmt::format(
        ",\n"
        R"({{"ph": "X", "pid": 1, "tid": {}, "name": {}, "ts": {:.3f}, "dur": {:.3f}, "args": {{"frame": {}}}}})",
        track->id, inspect::json_string(name), static_cast<double>(start) / 1000, static_cast<double>(length) / 1000,
        frame);
  }

  std::array<std::vector<Track>, cpu_row + 1> rows_;
  unsigned track_count_ = 1;
  std::int64_t now_ = 0;
  std::string events_;
};

}  // namespace

std::string chrome_trace(std::span<const FrameTiming> frames) {
  TraceWriter writer;
  std::uint64_t last = 0;
  for (const FrameTiming& frame : frames) {
    if (frame.frame != 0 && std::exchange(last, frame.frame) != frame.frame) {
      writer.add(frame);
    }
  }
  return writer.text();
}

Status save_trace(std::span<const FrameTiming> frames, const std::string& path) {
  if (std::ranges::all_of(frames, [](const FrameTiming& frame) { return frame.frame == 0; })) {
    return fail(ErrorCode::invalid_call, "no frame was timed for {}: set GraphOptions::profile, and let one finish",
                path);
  }
  return inspect::write_file(path, chrome_trace(frames));
}

}  // namespace weft
