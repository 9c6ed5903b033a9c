// The frame files: on the GPU with a replay's bodies, and the time to read them.

#include <fstream>

#include "bench.hpp"
#include "views.hpp"
#include "weft/replay.hpp"

namespace weft::bench {
namespace {

FrameFile load(const Bench& bench, std::string_view name) {
  return must(FrameFile::load(fmt::format("{}/{}.json", bench.frames, name)));
}

void compare_orders(Bench& bench, Replayer& replayer, const FrameFile& file) {
  Replay replay = must(replayer.prepare(file.structure()));
  Graph usual = bench.timed_graph();
  Graph declared = bench.timed_graph({.plan = {.schedule = Schedule::declared, .async = false}});
  const auto frame_on = [&](Graph& graph) {
    return [&] { return run_frame(graph, [&](Frame& frame) { replay.declare(frame); }); };
  };
  const auto checksum_on = [&](Graph& graph) {
    must(replay.reset());
    frame_on(graph)();
    return must(replay.checksum());
  };
  if (checksum_on(usual) != checksum_on(declared)) {
    throw std::runtime_error(fmt::format("the two orders of {} give different checksums", file.name()));
  }
  const std::vector<Times> times = bench.race({frame_on(usual), frame_on(declared)});
  bench.row(fmt::format("{} (barrier calls: {}, submissions: {})", file.name(), usual.plan()->barrier_calls(),
                        usual.plan()->batches.size()),
            times[0].gpu, "declared order, one queue", times[1].gpu, {1.02});
}

}  // namespace

void bench_frames(Bench& bench) {
  heading("Frame files with a replay's bodies, GPU");
  Replayer replayer(bench.gpu);
  if (bench.quick) {
    compare_orders(bench, replayer, must(repeat_view(load(bench, "forward"), {"forward, small", 1, 36})));
    return;
  }
  for (const char* name : {"forward", "deferred", "chains", "tangle_1000"}) {
    compare_orders(bench, replayer, load(bench, name));
  }
  for (const Views& views : std::span(standard_views).first(3)) {
    compare_orders(bench, replayer, must(repeat_view(load(bench, "deferred"), views)));
  }
}

void bench_loading(Bench& bench) {
  heading("Loading a frame file");
  const FrameFile deferred = load(bench, "deferred");
  for (const FrameFile& file : {deferred, must(repeat_view(deferred, standard_views[bench.quick ? 1 : 2]))}) {
    const std::string path = bench.scratch + "/frame.json";
    must(file.save(path));
    std::string bytes = file.text();
    const auto loading = [&] {
      const Stopwatch watch;
      must(FrameFile::load(path));
      return Times{watch.micros()};
    };
    const auto reading = [&] {
      const Stopwatch watch;
      std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
      return Times{watch.micros()};
    };
    const std::vector<Times> times = bench.race({loading, reading});
    bench.row(fmt::format("{} ({} kB)", file.name(), bytes.size() / 1000), times[0].cpu, "reading its bytes",
              times[1].cpu);
  }
}

}  // namespace weft::bench
