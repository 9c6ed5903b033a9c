#include "observers.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "weft/report.hpp"

namespace demo {

namespace {

/// A trace holds at least so many of the last frames, and at most twice as many.
constexpr std::ptrdiff_t traced_frames = 500;

}  // namespace

weft::Status Observers::start(weft::Gpu& gpu, const Options& options) {
  report_ = options.report;
  trace_ = options.trace;
  if (!trace_.empty() || (!report_.empty() && gpu.info().features.timestamps)) {
    weft::GraphOptions timed = gpu.graph().options();
    timed.profile = weft::Profile::passes;
    gpu.graph().set_options(timed);
  }
  if (!options.serve) {
    return {};
  }
  return weft::Server::start(gpu.graph(), *options.serve).map([&](weft::Server server) {
    fmt::print("Serving on http://127.0.0.1:{}/\n", server_.emplace(std::move(server)).port());
    std::fflush(stdout);
  });
}

void Observers::add(const weft::Graph& graph) {
  if (trace_.empty()) {
    return;
  }
  if (std::ssize(timings_) == 2 * traced_frames) {
    timings_.erase(timings_.begin(), timings_.begin() + traced_frames);
  }
  timings_.push_back(graph.timing());
}

weft::Status Observers::finish(weft::Graph& graph) {
  weft::Status status = graph.wait();
  add(graph);
  if (status && !report_.empty()) {
    status =
        weft::Report::of(graph, "weft-demo").and_then([&](const weft::Report& made) { return made.save(report_); });
  }
  return status && !trace_.empty() ? weft::save_trace(timings_, trace_) : status;
}

}  // namespace demo
