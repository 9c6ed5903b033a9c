// How near placement comes to the peak of live bytes, and what `small` takes to plan beside `fast`.

#include <algorithm>
#include <charconv>
#include <cstring>
#include <ctime>

#include "arguments.hpp"
#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "inspect/peak.hpp"
#include "inspect/timing.hpp"
#include "plans/synthetic.hpp"

namespace weft::bench {
namespace {

constexpr double most_gap = 3;
constexpr double most_ratio = 4;

constexpr std::string_view usage = R"(FOLDER [FIRST_SEED SEEDS]

FOLDER holds bench/frames and what weft-bench-views writes. SEEDS frames of each kind and size are drawn, 50 by default,
but a fifth of that for sizes above 1,000 passes.)";

struct Seeds {
  std::uint64_t first = 0;
  std::uint64_t count = 50;
};

/// The figures of some plans.
struct Tally {
  std::vector<double> one_queue;
  std::vector<double> several_queues;
  std::vector<double> ratios;
};

class Surveyor {
 public:
  /// Plans `frame` in each way on one queue, and `async` with every fork that it allows.
  Status add(const Structure& frame, const Structure& async, Tally& tally) {
    DeviceModel device;
    for (const PlanOptions& options : {PlanOptions{},
                                       {.budget = PlanOptions::no_budget},
                                       {.schedule = Schedule::small},
                                       {.schedule = Schedule::declared}}) {
      WEFT_TRY(planner_.plan(frame, device, options, plan_));
      tally.one_queue.push_back(inspect::gap_percent(frame, plan_));
    }
    tally.ratios.push_back(small_over_fast(frame));
    device.compute_queue = device.transfer_queue = true;
    WEFT_TRY(planner_.plan(async, device, {.force_async = true}, plan_));
    if (plan_.batches.size() > 1) {
      tally.several_queues.push_back(inspect::gap_percent(async, plan_));
    }
    return {};
  }

 private:
  /// Of processor time, which other programs disturb least.
  double small_over_fast(const Structure& frame) {
    DeviceModel device;
    const auto ticks = [&](Schedule schedule) {
      const std::clock_t start = std::clock();
      for (std::size_t passes = 0; passes < 1'000; passes += frame.passes.size()) {
        static_cast<void>(planner_.plan(frame, device, {.schedule = schedule}, plan_));
      }
      return static_cast<double>(std::max<std::clock_t>(std::clock() - start, 1));
    };
    std::vector<double> ratios(7);
    std::ranges::generate(ratios, [&] { return ticks(Schedule::small) / ticks(Schedule::fast); });
    return inspect::median(ratios);
  }

  Planner planner_;
  Plan plan_;
};

template <class... Cells>
void print_row(const Cells&... cells) {
  fmt::print("{:<22} {:>10} {:>10} {:>15} {:>10} {:>13} {:>7} {:>10}\n", cells...);
}

void print_tally(std::string_view name, const Tally& tally) {
  const auto worst = [](const std::vector<double>& values, std::string_view unit) {
    return values.empty() ? "" : fmt::format("{:.1f}{}", std::ranges::max(values), unit);
  };
  const auto above = [](const std::vector<double>& values, double most) {
    const auto count = std::ranges::count_if(values, [most](double value) { return value > most; });
    return values.empty() ? "" : fmt::format("{} of {}", count, values.size());
  };
  print_row(name, worst(tally.one_queue, "%"), above(tally.one_queue, most_gap), worst(tally.several_queues, "%"),
            above(tally.several_queues, most_gap), fmt::format("{:.1f}", inspect::median(tally.ratios)),
            worst(tally.ratios, ""), above(tally.ratios, most_ratio));
}

Status run(const std::string& folder, Seeds seeds) {
  fmt::print("The largest gap between the heaps and the peak of live bytes, and the time to plan small over fast\n");
  print_row("frame", "one queue", "above 3%", "several queues", "above 3%", "small / fast", "worst", "above 4");
  Surveyor surveyor;
  for (const char* name : {"deferred", "split_screen", "views_16", "tangle_1000", "chains", "views_160"}) {
    WEFT_TRY_SET(const FrameFile file, FrameFile::load(fmt::format("{}/{}.json", folder, name)));
    Tally tally;
    WEFT_TRY(surveyor.add(file.structure(), file.structure(), tally));
    print_tally(name, tally);
  }
  WEFT_TRY_SET(const FrameFile view, FrameFile::load(folder + "/deferred.json"));
  for (const auto& [kind, name] :
       {std::pair(Kind::tangle, "tangles"), {Kind::chains, "chains"}, {Kind::views, "views"}}) {
    for (const std::uint32_t passes : {100U, 1'000U, 10'000U, 30'000U}) {
      Tally tally;
      const std::uint64_t end = seeds.first + (passes > 1'000 ? divide_up(seeds.count, 5) : seeds.count);
      for (std::uint64_t seed = seeds.first; seed < end; ++seed) {
        WEFT_TRY_SET(const FrameFile frame, synthetic_frame(kind, passes, seed, false, view));
        WEFT_TRY_SET(const FrameFile async, synthetic_frame(kind, passes, seed, true, view));
        WEFT_TRY(surveyor.add(frame.structure(), async.structure(), tally));
      }
      print_tally(fmt::format("{}, {} passes", name, passes), tally);
    }
  }
  return {};
}

bool parse(const char* word, std::uint64_t& number) {
  const char* const end = word + std::strlen(word);
  const std::from_chars_result result = std::from_chars(word, end, number);
  return result.ec == std::errc{} && result.ptr == end;
}

}  // namespace
}  // namespace weft::bench

int main(int argc, char** argv) {
  using weft::bench::parse;
  weft::bench::Seeds seeds;
  const bool has_seeds = argc == 4 && parse(argv[2], seeds.first) && parse(argv[3], seeds.count) && seeds.count > 0;
  if (const auto status =
          weft::bench::answer_arguments(argc, argv, has_seeds ? 3 : 1, "weft-bench-plans", weft::bench::usage)) {
    return *status;
  }
  const weft::Status status = weft::bench::run(argv[1], seeds);
  if (!status) {
    fmt::print(stderr, "{}\n", status.error().text());
  }
  return status ? 0 : 1;
}
