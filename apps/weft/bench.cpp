#include "allocations.hpp"
#include "base/failure.hpp"
#include "command.hpp"
#include "inspect/plain_frame.hpp"
#include "inspect/timing.hpp"
#include "named_frame.hpp"
#include "table.hpp"

namespace weft::cli {
namespace {

enum class Case : std::uint8_t { plan, cached, rerun };
constexpr std::array<const char*, 3> case_names{"plan", "cached", "rerun"};
constexpr std::array<const char*, 2> form_names{"plain", "named"};

/// Every frame in flight has its storage after this many.
constexpr std::uint32_t cold_frames = 4;

/// What a warm frame takes.
struct Cost {
  double micros = 0;
  double allocations = 0;
};

template <class F>
Status repeat(std::uint32_t frames, F one_frame) {
  for (std::uint32_t i = 0; i < frames; ++i) {
    WEFT_TRY(one_frame());
  }
  return {};
}

/// The median time of frames that each find the GPU idle, so that no wait for it is counted.
template <class F>
Result<Cost> measure_singly(Graph& graph, std::uint32_t frames, F one_frame) {
  std::vector<double> micros(frames);
  const std::uint64_t allocations = allocation_count();
  for (double& time : micros) {
    WEFT_TRY(graph.wait());
    const inspect::Stopwatch watch;
    WEFT_TRY(one_frame());
    time = watch.micros();
  }
  const double each = static_cast<double>(allocation_count() - allocations) / frames;
  return Cost{inspect::median(std::move(micros)), each};
}

template <class F>
Result<Cost> measure(Graph& graph, bool real_gpu, std::uint32_t frames, F one_frame) {
  const std::uint32_t warm = frames > cold_frames ? frames - cold_frames : 1;
  WEFT_TRY(repeat(frames - warm, one_frame));
  if (real_gpu) {
    return measure_singly(graph, warm, one_frame);
  }
  // bench/run has callgrind count the instructions between the two calls of this function.
  const std::uint64_t allocations = allocation_count();
  const inspect::Stopwatch watch;
  WEFT_TRY(repeat(warm, one_frame));
  return Cost{watch.micros() / warm, static_cast<double>(allocation_count() - allocations) / warm};
}

template <class F>
Result<Cost> measure(Gpu& gpu, Case which, std::uint32_t frames, F declare) {
  Graph& graph = gpu.graph();
  const bool real_gpu = gpu.info().backend != "null";
  const auto submit = [&] {
    Frame frame = graph.frame();
    declare(frame);
    return frame.submit();
  };
  if (which == Case::cached) {
    return measure(graph, real_gpu, frames, submit);
  }
  if (which == Case::rerun) {
    WEFT_TRY(submit());
    return measure(graph, real_gpu, frames, [&] { return graph.rerun(); });
  }
  return measure(graph, real_gpu, frames, [&] {
    Frame frame = graph.frame();
    declare(frame);
    return frame.plan();
  });
}

class BenchCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.choice("--case", case_, {case_names.begin(), case_names.end()},
                     "Declare and plan; declare, record and submit; or only record and submit");
    arguments.number("--frames", frames_, 1, "How many frames to run");
    arguments.text("--backend", gpu_options_.backend, "The executor; null leaves only the library's own cost");
    arguments.choice("--form", form_, {form_names.begin(), form_names.end()},
                     "Lists of uses with empty callbacks, or dispatches and draws with named bindings");
    arguments.flag("--reuse", reuse_, "Keep the commands of passes given as data, as a program does by default");
    arguments.flag("--json", json_, "Print one JSON object");
  }

  Result<Exit> run(const FrameFile& file) override {
    const Structure frame = file.structure();
    const auto which = static_cast<Case>(case_);
    gpu_options_.graph.reuse_commands = reuse_;
    if (which == Case::plan) {
      gpu_options_.graph.cached_plans = 0;
    }
    WEFT_TRY_SET(Gpu gpu, Gpu::create(gpu_options_));
    WEFT_TRY_SET(auto imports, inspect::create_imports(gpu, frame));
    inspect::PlainFrame plain(frame, std::move(imports));
    Cost cost;
    if (form_ == 0) {
      const auto empty_body = [](std::uint32_t /*pass*/) { return [](Commands& /*commands*/) {}; };
      WEFT_TRY_SET(cost, measure(gpu, which, frames_, [&](Frame& next) { plain.declare(next, empty_body); }));
    } else {
      WEFT_TRY_SET(NamedFrame named, NamedFrame::create(gpu, frame, plain));
      WEFT_TRY_SET(cost, measure(gpu, which, frames_, [&](Frame& next) { named.declare(next); }));
    }
    WEFT_TRY(gpu.wait_idle());
    print_cost(gpu, frame.passes.size(), cost);
    return Exit::success;
  }

 private:
  void print_cost(Gpu& gpu, std::size_t passes, Cost cost) const {
    const std::uint64_t plans = gpu.graph().stats().plans_built;
    const std::size_t live = gpu.graph().plan()->passes.size();
    if (json_) {
      print(fmt::format(R"({{"case": "{}", "form": "{}", "backend": "{}", "frames": {}, "passes": {}, )"
                        R"("live_passes": {}, "plans_built": {}, "cpu_us": {:.2f}, "allocations": {}}})",
                        case_names[case_], form_names[form_], gpu.info().backend, frames_, passes, live, plans,
                        cost.micros, cost.allocations) +
            '\n');
      return;
    }
    Table table({"case", "form", "backend", ">frames", ">passes", ">live", ">plans built", ">us per warm frame",
                 ">allocations"});
    table.add({case_names[case_], form_names[form_], gpu.info().backend, std::to_string(frames_),
               std::to_string(passes), std::to_string(live), std::to_string(plans), fmt::format("{:.2f}", cost.micros),
               fmt::format("{:.4g}", cost.allocations)});
    print(table.text());
  }

  GpuOptions gpu_options_;
  unsigned case_ = static_cast<unsigned>(Case::cached);
  unsigned form_ = 0;
  std::uint32_t frames_ = 100;
  bool reuse_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> bench_command() { return std::make_unique<BenchCommand>(); }

}  // namespace weft::cli
