#include "weft/replay.hpp"

#include <atomic>
#include <cstdio>

#include "base/failure.hpp"
#include "command.hpp"
#include "inspect/text.hpp"
#include "table.hpp"

namespace weft::cli {
namespace {

class ReplayCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.text("--backend", gpu_options_.backend,
                   "The executor: vulkan, d3d12 or webgpu; by default $WEFT_BACKEND, or vulkan");
    arguments.text("--device", gpu_options_.device, "Part of the device's name");
    arguments.number("--frames", frames_, 1, "How often to run the frame");
    arguments.flag("--serial", serial_,
                   "The reference: file order, no culling, no aliasing, one queue and full barriers");
    arguments.flag("--validate", gpu_options_.validate, "Turn on the API's validation, and fail on any message");
    plan_arguments_.declare(arguments);
    arguments.flag("--json", json_, "Print one JSON object");
  }

  Result<Exit> run(const FrameFile& file) override {
    WEFT_TRY(replay(file.structure()));
    const std::uint64_t messages = messages_ + (logged_ - logged_before_closing_);
    if (json_) {
      print(plan_json(
          file.structure(), plan_,
          fmt::format(R"("backend": {}, "device": {}, "checksum": "{:016x}", "validation_messages": {}, )"
                      R"("cpu_us": {:.1f}, "gpu_us": {:.1f}, "gaps": {})",
                      inspect::json_string(device_.backend), inspect::json_string(device_.name), result_.checksum,
                      messages, result_.cpu_micros, result_.gpu_micros, inspect::json_list(result_.gaps))));
    } else {
      print(plan_tables(file.structure(), plan_));
      print(
          fmt::format("device: {} ({})\nmedian frame: {:.1f} us on the CPU, {:.1f} us on the GPU\nvalidation messages: "
                      "{}\nchecksum: {:016x}\n",
                      device_.name, device_.backend, result_.cpu_micros, result_.gpu_micros,
                      gpu_options_.validate ? std::to_string(messages) : "not asked for", result_.checksum));
      for (const std::string& gap : result_.gaps) {
        print(fmt::format("note: {}\n", printable(gap)));
      }
    }
    return gpu_options_.validate && messages > 0 ? Exit::check_failed : Exit::success;
  }

 private:
  /// Closes the device before it returns, since validation reports leaks only then.
  Status replay(const Structure& frame) {
    gpu_options_.graph.plan = serial_ ? serial_plan : plan_arguments_.options();
    gpu_options_.log = [this](Severity severity, std::string_view text) {
      if (severity != Severity::info) {
        ++logged_;
        std::fputs((printable(text, true) + '\n').c_str(), stderr);
      }
    };
    WEFT_TRY_SET(Gpu gpu, Gpu::create(gpu_options_));
    GraphOptions options = gpu.graph().options();
    options.profile = gpu.info().features.timestamps ? Profile::frame : Profile::off;
    options.verify = gpu_options_.validate ? true : options.verify;
    gpu.graph().set_options(options);
    WEFT_TRY_SET(result_, Replayer(gpu).run(gpu.graph(), frame, frames_));
    WEFT_TRY(gpu.wait_idle());
    plan_ = *gpu.graph().plan();
    device_ = gpu.info();
    messages_ = gpu.stats().validation_messages;
    logged_before_closing_ = logged_;
    return {};
  }

  GpuOptions gpu_options_;
  PlanArguments plan_arguments_;
  std::uint32_t frames_ = 3;
  bool serial_ = false;
  bool json_ = false;

  ReplayResult result_;
  Plan plan_;
  DeviceInfo device_;
  std::uint64_t messages_ = 0;
  std::atomic<std::uint64_t> logged_ = 0;
  std::uint64_t logged_before_closing_ = 0;
};

}  // namespace

std::unique_ptr<Command> replay_command() { return std::make_unique<ReplayCommand>(); }

}  // namespace weft::cli
