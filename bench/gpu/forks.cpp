// What a second queue costs and gains. The costs in src/plan/overlap.cpp come from here.

#include "bench.hpp"
#include "views.hpp"
#include "weft/replay.hpp"

namespace weft::bench {
namespace {

/// One pass of this kind beside one async pass, between a pass before both and a pass after both.
FrameFile two_branches(std::string_view kind, std::uint32_t side, std::uint32_t async_side) {
  const std::string text = fmt::format(
      R"({{"version": 1, "name": "{0} {2} beside async {3}", "resources": [
        {{"name": "seed", "type": "buffer", "bytes": 256}},
        {{"name": "a", "type": "image", "format": "rgba8_unorm", "size": [{2}, {2}]}},
        {{"name": "b", "type": "image", "format": "rgba8_unorm", "size": [{3}, {3}]}},
        {{"name": "result", "type": "buffer", "bytes": 256, "imported": true}}], "passes": [
        {{"name": "before", "kind": "compute", "uses": [{{"resource": "seed", "access": "storage_write"}}]}},
        {{"name": "beside", "kind": "{0}", "uses": [
          {{"resource": "seed", "access": "storage_read"}}, {{"resource": "a", "access": "{1}"}}]}},
        {{"name": "async", "kind": "compute", "async": true, "uses": [
          {{"resource": "seed", "access": "storage_read"}}, {{"resource": "b", "access": "storage_write"}}]}},
        {{"name": "after", "kind": "compute", "uses": [{{"resource": "a", "access": "sampled"}},
          {{"resource": "b", "access": "sampled"}}, {{"resource": "result", "access": "storage_write"}}]}}]}})",
      kind, kind == "raster" ? "color_write" : "storage_write", side, async_side);
  return must(FrameFile::parse(text));
}

void compare_queues(Bench& bench, Replayer& replayer, const FrameFile& file) {
  Replay replay = must(replayer.prepare(file.structure()));
  Graph forced = bench.timed_graph({.plan = {.force_async = true}});
  Graph one_queue = bench.timed_graph({.plan = {.async = false}});
  Graph usual = bench.gpu.make_graph();
  const auto frame_on = [&](Graph& graph) {
    return [&] { return run_frame(graph, [&](Frame& frame) { replay.declare(frame); }); };
  };
  frame_on(usual)();
  const std::vector<Times> times = bench.race({frame_on(forced), frame_on(one_queue)});
  bench.row(fmt::format("{}: GPU", file.name()), times[0].gpu, "one queue", times[1].gpu);
  bench.row(fmt::format("  CPU (submissions: {}; by default {})", forced.plan()->batches.size(),
                        usual.plan()->batches.size()),
            times[0].cpu, "one queue", times[1].cpu);
}

}  // namespace

void bench_forks(Bench& bench) {
  heading("Async passes forced to a second queue");
  Replayer replayer(bench.gpu);
  compare_queues(bench, replayer, two_branches("raster", 8, 8));
  if (bench.quick) {
    return;
  }
  for (const std::uint32_t side : {128U, 256U, 512U, 1024U}) {
    compare_queues(bench, replayer, two_branches("raster", side, 6 * side));
  }
  for (const std::uint32_t side : {8U, 1024U, 4096U}) {
    compare_queues(bench, replayer, two_branches("compute", side, side));
  }
  const FrameFile deferred = must(FrameFile::load(bench.frames + "/deferred.json"));
  compare_queues(bench, replayer, deferred);
  for (const Views& views : std::span(standard_views).first(2)) {
    compare_queues(bench, replayer, must(repeat_view(deferred, views)));
  }
}

}  // namespace weft::bench
