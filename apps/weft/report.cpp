#include "weft/report.hpp"

#include <algorithm>
#include <filesystem>

#include "base/failure.hpp"
#include "command.hpp"
#include "weft/replay.hpp"

namespace weft::cli {
namespace {

/// Makes the report of a frame file: planned without a device, or replayed on one and timed.
class Reporter {
 public:
  void declare(Arguments& arguments) {
    planner_.declare(arguments);
    arguments.flag("--replay", replay_,
                   "Run the frame on a device, for its plan there and the times of replay's bodies");
    arguments.text("--backend", gpu_options_.backend, "With --replay: the executor");
    arguments.text("--device", gpu_options_.device, "With --replay: part of the device's name");
    arguments.number("--frames", frames_, 1, "With --replay: how often to run the frame; the median one is reported");
    arguments.text("--trace", trace_, "Write the frames' times to this file, for Perfetto. It implies --replay");
  }

  Result<Report> report(const FrameFile& file) {
    WEFT_TRY(spare(file, trace_));
    if (replay_ || !trace_.empty()) {
      return replay(file);
    }
    WEFT_TRY_SET(Plan plan, planner_.plan(file.structure()));
    return Report(file, std::move(plan));
  }

  /// Refuses to write over the frame file.
  static Status spare(const FrameFile& file, const std::string& path) {
    if (std::error_code missing; std::filesystem::equivalent(file.origin(), path, missing)) {
      return fail(ErrorCode::file_error, "cannot write {}: it is the frame file", path);
    }
    return {};
  }

 private:
  Result<Report> replay(const FrameFile& file) {
    gpu_options_.graph.plan = planner_.options();
    gpu_options_.graph.profile = Profile::passes;
    WEFT_TRY_SET(Gpu gpu, Gpu::create(gpu_options_));
    WEFT_TRY_SET(Replay bodies, Replayer(gpu).prepare(file.structure()));
    std::vector<FrameTiming> timings;
    for (std::uint32_t i = 0; i < frames_; ++i) {
      WEFT_TRY(bodies.submit(gpu.graph()));
      WEFT_TRY(gpu.graph().wait());
      timings.push_back(gpu.graph().timing());
    }
    if (!trace_.empty()) {
      WEFT_TRY(save_trace(timings, trace_));
    }
    std::ranges::sort(timings, {}, &FrameTiming::gpu_micros);
    return Report(file, *gpu.graph().plan(), timings[(timings.size() - 1) / 2]);
  }

  OfflinePlanner planner_;
  GpuOptions gpu_options_;
  bool replay_ = false;
  std::uint32_t frames_ = 5;
  std::string trace_;
};

class ReportCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.text("--out", out_, "The file to write (weft-report.html); FILE.dot or FILE.gv is for Graphviz");
    reporter_.declare(arguments);
  }

  Result<Exit> run(const FrameFile& file) override {
    WEFT_TRY(Reporter::spare(file, out_));
    WEFT_TRY_SET(const Report report, reporter_.report(file));
    WEFT_TRY(report.save(out_));
    return Exit::success;
  }

 private:
  Reporter reporter_;
  std::string out_ = "weft-report.html";
};

class ExplainCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.text("name", name_, R"(A pass, a resource, "barrier N" or "batch N". Without one, it gives advice)",
                   true);
    reporter_.declare(arguments);
  }

  Result<Exit> run(const FrameFile& file) override {
    WEFT_TRY_SET(const Report report, reporter_.report(file));
    WEFT_TRY_SET(const std::string text, name_.empty() ? report.advice() : report.explain(name_));
    print(text);
    return Exit::success;
  }

 private:
  Reporter reporter_;
  std::string name_;
};

}  // namespace

std::unique_ptr<Command> report_command() { return std::make_unique<ReportCommand>(); }

std::unique_ptr<Command> explain_command() { return std::make_unique<ExplainCommand>(); }

}  // namespace weft::cli
