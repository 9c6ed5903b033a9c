#include "stats.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace demo {

namespace {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? 0 : values[(values.size() - 1) / 2];
}

double mebibytes(std::uint64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

void Stats::add(const weft::Graph& graph, double cpu_micros) {
  cpu_.push_back(cpu_micros);
  add_timing(graph.timing());
}

void Stats::add_timing(const weft::FrameTiming& timing) {
  if (std::exchange(last_timed_, timing.frame) != timing.frame) {
    gpu_.push_back(timing.gpu_micros);
    for (const weft::PassTiming& pass : timing.passes) {
      passes_[pass.name].push_back(pass.micros);
    }
  }
}

weft::Status Stats::print(weft::Gpu& gpu) {
  weft::Graph& graph = gpu.graph();
  if (weft::Status waited = graph.wait(); !waited || graph.plan() == nullptr) {
    return waited;
  }
  add_timing(graph.timing());
  weft::PlanOptions options = graph.options().plan;
  options.alias = false;
  weft::Plan apart;
  if (weft::Status planned = weft::Planner().plan(graph.structure(), graph.device_model(), options, apart); !planned) {
    return planned;
  }

  fmt::print("{} ({}), medians of {} frames\n\n", gpu.info().name, gpu.info().backend, cpu_.size());
  if (gpu_.empty()) {
    fmt::print("The device gives no GPU times.\n");
  } else {
    fmt::print("{:<32}{:>12}\n", "pass (neighbours may overlap)", "GPU us");
    for (const weft::PassTiming& pass : graph.timing().passes) {
      fmt::print("{:<32}{:>12.1f}\n", pass.name, median(passes_[pass.name]));
    }
    fmt::print("\nGPU time of a frame: {:.1f} us\n", median(gpu_));
  }
  const weft::Plan& plan = *graph.plan();
  fmt::print("CPU time of a frame: {:.1f} us to declare, record and submit it\n", median(cpu_));
  fmt::print("Passes: {} live, {} culled; {} barrier calls; {} plans built\n", plan.passes.size(), plan.culled.size(),
             plan.barrier_calls(), graph.stats().plans_built);
  fmt::print("Transient memory: {:.1f} MiB with aliasing, {:.1f} MiB without\n", mebibytes(plan.transient_bytes()),
             mebibytes(apart.transient_bytes()));
  return {};
}

}  // namespace demo
