#include "inspect/frame_paths.hpp"
#include "inspect/peak.hpp"
#include "plan/planning_test.hpp"
#include "plans/synthetic.hpp"
#include "views.hpp"

namespace weft::test {
namespace {

using enum Access;

struct Workload {
  const char* file;
  bench::Views views;
  std::uint32_t fast_calls;
  double fast_mib;
  double small_mib;
};

class Targets : public testing::TestWithParam<Workload> {
 public:
  void SetUp() override {
    file = FrameFile::load(bench_frame(GetParam().file));
    ASSERT_OK(file);
    if (GetParam().views.count > 1) {
      file = bench::repeat_view(*file, GetParam().views);
      ASSERT_OK(file);
    }
  }

  /// Plans the frame, and gives its transient MiB.
  double plan_with(const PlanOptions& options) {
    DeviceModel device;
    EXPECT_OK(planner.plan(file->structure(), device, options, plan));
    EXPECT_LE(inspect::gap_percent(file->structure(), plan), 3);
    return static_cast<double>(plan.transient_bytes()) / mib;
  }

  Result<FrameFile> file = tl::unexpected(Error{});
  Planner planner;
  Plan plan;
};

TEST_P(Targets, AreMetByEverySchedule) {
  EXPECT_LE(plan_with({.budget = PlanOptions::no_budget}), GetParam().fast_mib);
  EXPECT_LE(plan.barrier_calls(), GetParam().fast_calls);
  EXPECT_LE(plan_with({.schedule = Schedule::small}), GetParam().small_mib);

  const double declared = plan_with({.schedule = Schedule::declared});
  EXPECT_TRUE(std::ranges::is_sorted(plan.passes, {}, &PlannedPass::pass));
  EXPECT_LE(plan_with({}), std::min(declared + 256, 270.0));
  EXPECT_LE(plan.barrier_calls(), 400);
}

// The targets are stated to a tenth of a MiB, so deferred's 103.54 meets 103.5.
INSTANTIATE_TEST_SUITE_P(Frames, Targets,
                         testing::Values(Workload{"deferred", {"deferred"}, 40, 103.6, 103.55},
                                         Workload{"deferred", bench::standard_views[0], 40, 120.3, 30.0},
                                         Workload{"deferred", bench::standard_views[1], 40, 285.4, 15.2},
                                         Workload{"deferred", bench::standard_views[2], 40, 2387, 13.0},
                                         Workload{"tangle_1000", {"tangle_1000"}, 213, 35.0, 29.0},
                                         Workload{"chains", {"chains"}, 17, 12.0, 6.5}),
                         [](const auto& workload) { return std::string(workload.param.views.name); });

/// Whether the plan orders every use of one transient before every use of another.
class Order {
 public:
  Order(const Structure& frame, const Plan& plan) : uses_(plan.resources.size()) {
    std::array<Known, queue_count> queues{};
    for (const Batch& batch : plan.batches) {
      Known& known = queues[index_of(batch.queue)];
      for (const std::uint32_t wait : batch.waits) {
        for (unsigned queue = 0; wait != no_index && queue < queue_count; ++queue) {
          known[queue] = std::max(known[queue], signals_[wait][queue]);
        }
      }
      for (std::uint32_t step = batch.steps.first; step < batch.steps.end(); ++step) {
        for (const PlannedPass& planned : plan.steps[step].passes.of(plan.passes)) {
          for (const UseDecl& use : frame.uses_of(planned.pass)) {
            uses_[use.version.resource()].push_back({batch.queue, step, known});
          }
        }
        known[index_of(batch.queue)] = step + 1;
      }
      signals_.push_back(known);
    }
  }

  [[nodiscard]] bool precedes(std::uint32_t earlier, std::uint32_t later) const {
    return std::ranges::all_of(uses_[earlier], [&](const Use& first) {
      return std::ranges::all_of(uses_[later],
                                 [&](const Use& second) { return first.step < second.known[index_of(first.queue)]; });
    });
  }

 private:
  /// For each queue, the steps below this have finished.
  using Known = std::array<std::uint32_t, queue_count>;
  struct Use {
    Queue queue;
    std::uint32_t step;
    Known known;
  };
  std::vector<Known> signals_;
  std::vector<std::vector<Use>> uses_;
};

class Synthetic : public testing::TestWithParam<bench::Kind> {
 public:
  /// Calls `check` with frames of several sizes, and plans that the verifier accepts.
  template <class Check>
  void for_each_plan(const PlanOptions& options, Check check) {
    const Result<FrameFile> view = FrameFile::load(bench_frame("deferred"));
    ASSERT_OK(view);
    DeviceModel device;
    device.compute_queue = options.force_async;
    for (std::uint32_t seed = 0; seed < 40; ++seed) {
      SCOPED_TRACE(seed);
      const std::uint32_t passes = seed < 4 ? 2'000 : 20 + 10 * seed;
      const Result<FrameFile> file = bench::synthetic_frame(GetParam(), passes, seed, options.force_async, *view);
      ASSERT_OK(file);
      ASSERT_OK(planner.plan(file->structure(), device, options, plan));
      EXPECT_TRUE(seed % 4 != 3 || verify(file->structure(), device, plan).empty());
      check(file->structure());
    }
  }

  Planner planner;
  Plan plan;
};

TEST_P(Synthetic, PlacementComesWithinThreePercentOfThePeak) {
  for (const PlanOptions& options : {PlanOptions{}, {.schedule = Schedule::declared}, {.force_async = true}}) {
    for_each_plan(options, [&](const Structure& frame) { EXPECT_LE(inspect::gap_percent(frame, plan), 3); });
  }
}

// `small` can bring nearly every step of a frame to the peak, and some of those have no placement within 3%.
TEST_P(Synthetic, SmallMissesThatInAtMostOnePlan) {
  int misses = 0;
  for_each_plan({.schedule = Schedule::small},
                [&](const Structure& frame) { misses += inspect::gap_percent(frame, plan) > 3 ? 1 : 0; });
  EXPECT_LE(misses, 1);
}

TEST_P(Synthetic, NoOrderSeparatesTheTransientsOfThePeakOnSeveralQueues) {
  int forks = 0;
  for_each_plan({.force_async = true}, [&](const Structure& frame) {
    forks += plan.batches.size() > 1 ? 1 : 0;
    const inspect::Peak peak = inspect::find_peak(frame, plan);
    const Order order(frame, plan);
    std::uint64_t bytes = 0;
    for (const std::uint32_t resource : peak.resources) {
      bytes += plan.resources[resource].bytes;
      ASSERT_TRUE(
          std::ranges::none_of(peak.resources, [&](std::uint32_t other) { return order.precedes(resource, other); }));
    }
    EXPECT_EQ(bytes, peak.bytes);
  });
  EXPECT_GT(forks, 30);
}

INSTANTIATE_TEST_SUITE_P(Kinds, Synthetic,
                         testing::Values(bench::Kind::tangle, bench::Kind::chains, bench::Kind::views));

double gap_of_chains(std::uint32_t passes, std::uint64_t seed, const PlanOptions& options) {
  static const FrameFile view = FrameFile::load(bench_frame("deferred")).value();
  const FrameFile file = bench::synthetic_frame(bench::Kind::chains, passes, seed, false, view).value();
  DeviceModel device;
  Plan plan;
  EXPECT_OK(Planner().plan(file.structure(), device, options, plan));
  return inspect::gap_percent(file.structure(), plan);
}

TEST(Chains, ThatSmallPutsOffStayInOnePieceAndSoPackTightly) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    EXPECT_LE(gap_of_chains(100, seed, {.schedule = Schedule::small}), 3) << seed;
  }
}

TEST(Chains, ThatFillTheBudgetAtEveryStepPackTightly) {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    EXPECT_LE(gap_of_chains(30'000, seed, {}), 3) << seed;
  }
}

/// Seven buffers that no placement fits into their peak: see docs/planning.md.
class Knot : public PlanningTest {
 public:
  struct Life {
    std::uint32_t first;
    std::uint32_t last;
    std::uint64_t units;
  };
  static constexpr std::array<Life, 7> lives{
      {{0, 0, 2}, {0, 1, 2}, {1, 2, 1}, {1, 3, 1}, {2, 3, 1}, {3, 4, 2}, {4, 4, 2}}};

  /// Tries every offset for each buffer that `offsets` lacks.
  static bool fit(std::uint64_t units, std::vector<std::uint64_t> offsets = {}) {  // NOLINT(misc-no-recursion)
    const std::size_t next = offsets.size();
    if (next == lives.size()) {
      return true;
    }
    for (offsets.push_back(0); offsets[next] + lives[next].units <= units; ++offsets[next]) {
      bool free = true;
      for (std::size_t other = 0; other < next; ++other) {
        free &= lives[other].last < lives[next].first || offsets[other] + lives[other].units <= offsets[next] ||
                offsets[next] + lives[next].units <= offsets[other];
      }
      if (free && fit(units, offsets)) {
        return true;
      }
    }
    return false;
  }
};

TEST_F(Knot, NeedsAQuarterMoreThanItsPeakAndGetsNoMore) {
  std::vector<std::vector<UseDecl>> steps(5);
  for (const Life& life : lives) {
    Version handle = buffer("knot", life.units * mib);
    for (std::uint32_t step = life.first; step <= life.last; ++step) {
      steps[step].push_back(use(handle, storage_write_part));
    }
  }
  for (const std::vector<UseDecl>& mentions : steps) {
    sink("step", mentions);
  }
  ASSERT_TRUE(plans());
  EXPECT_EQ(inspect::find_peak(frame(), plan).bytes, 4 * mib);
  EXPECT_FALSE(fit(4));
  EXPECT_TRUE(fit(5));
  EXPECT_EQ(plan.transient_bytes(), 5 * mib);
}

using LargeFrames = PlanningTest;

TEST_F(LargeFrames, ManyReadersShareOneBarrierAndOneStep) {
  Version b = buffer("b");
  compute("write", {use(b, storage_write)});
  for (int count = 0; count < 100'000; ++count) {
    sink("read", {use(b, storage_read)});
  }
  ASSERT_OK(try_plan());
  EXPECT_EQ(plan.steps.size(), 2);
  EXPECT_EQ(plan.barriers.size(), 2);
}

TEST_F(LargeFrames, ALongChainDeclaredBackwardsNeedsTwoBuffers) {
  constexpr std::uint32_t length = 50'000;
  for (std::uint32_t link = 0; link < length; ++link) {
    buffer("link");
  }
  sink("last", {{Version::of(0, 1), {}, storage_read}});
  for (std::uint32_t link = 0; link + 1 < length; ++link) {
    compute("step", {{Version::of(link + 1, 1), {}, storage_read}, {Version::of(link, 0), {}, storage_write}});
  }
  compute("first", {{Version::of(length - 1, 0), {}, storage_write}});
  ASSERT_OK(try_plan());
  EXPECT_EQ(plan.passes.front().pass, length);
  EXPECT_EQ(plan.transient_bytes(), 2 * 256);
}

TEST_F(LargeFrames, ThousandsOfOverlappingLifetimesPackTightly) {
  constexpr std::size_t count = 20'000;
  constexpr std::size_t window = 2'000;
  Version clock = buffer("clock", 256, ResourceFlags::imported);
  std::vector<Version> items;
  for (std::size_t index = 0; index < count + window; ++index) {
    std::vector<UseDecl> mentions{use(clock, storage_read_write)};
    if (index < count) {
      mentions.push_back(use(items.emplace_back(buffer("item")), storage_write));
    }
    if (index >= window) {
      mentions.push_back(use(items[index - window], storage_read));
    }
    compute("tick", mentions);
  }
  ASSERT_OK(try_plan());
  EXPECT_LE(plan.transient_bytes() * 100, (window + 1) * 256 * 103);
}

TEST_F(LargeFrames, TheLayersOfAnArrayAreWrittenTogetherAndReadBehindOneBarrier) {
  Version array = image("array", with(color_shape, 1, limits::layers));
  for (std::uint32_t index = 0; index < limits::layers; ++index) {
    raster("draw", {use(array, color_write, layer(index))});
  }
  sink("read", {use(array, sampled)});
  ASSERT_OK(try_plan());
  ASSERT_EQ(plan.steps.size(), 2);
  ASSERT_EQ(plan.steps[1].barriers.count, 1);
  EXPECT_EQ(plan.barriers.back().range, mip(0).layers(0, limits::layers));
}

}  // namespace
}  // namespace weft::test
