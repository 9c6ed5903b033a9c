#include <fmt/core.h>

#include <set>

#include "base/failure.hpp"
#include "random/trial.hpp"
#include "runtime/native.hpp"
#include "support/gpu_test.hpp"
#include "support/thread_per_job.hpp"
#include "weft/frame_file.hpp"
#include "weft/replay.hpp"
#include "weft/verify.hpp"

// Random frames on a device, under validation. One graph runs all of a test's frames, so that whatever one of its
// caches keeps wrongly shows.

namespace weft::test {
namespace {

std::string failure_of(const Error& error) { return fmt::format("{}: {}", to_string(error.code), error.message); }

class RandomReplays : public GpuTest {
 protected:
  void check(std::uint64_t count, const Repertoire& repertoire, const std::function<Result<std::string>(Trial&)>& run) {
    const std::string report = check_trials(count, repertoire, [&](Trial& trial) {
      const Result<std::string> outcome = run(trial);
      const std::vector<std::string> messages = take_messages();
      // Some drivers lack a format or a feature.
      const bool unsupported = !outcome && outcome.error().code == ErrorCode::unsupported;
      if (unsupported) {
        refusals_.insert(outcome.error().message);
      }
      ++(unsupported ? refused_ : run_);

      if (!messages.empty()) {
        return "validation: " + messages.front();
      }
      return outcome ? *outcome : (unsupported ? "" : failure_of(outcome.error()));
    });
    ASSERT_TRUE(report.empty()) << report;
    fmt::print("{} trials ran, {} were beyond the device or the replay\n", run_, refused_);
    EXPECT_GE(2 * run_, refused_) << testing::PrintToString(refusals_);
  }

  GraphOptions graph_options(const PlanOptions& plan, Dice& dice) {
    return {.plan = plan,
            .frames_in_flight = 1 + dice.below(3),
            .cached_plans = dice.pick({0U, 1U, 2U, 8U, 8U}),
            .reuse_commands = dice.percent(80),
            .verify = true,
            .poison = dice.percent(10),
            .jobs = dice.percent(20) ? &jobs_ : nullptr};
  }

 private:
  ThreadPerJob jobs_;
  int run_ = 0;
  int refused_ = 0;
  std::set<std::string> refusals_;
};

TEST_F(RandomReplays, GiveTheSerialChecksum) {
  Replayer replayer(gpu());
  Graph serial = gpu().make_graph({.plan = serial_plan, .verify = true});
  check(30, {.most_passes = 12, .replayable = true}, [&](Trial& trial) -> Result<std::string> {
    const Declared declared(trial.sketch);
    Dice dice(trial.options.seed);
    gpu().graph().set_options(graph_options(trial.options, dice));
    return replayer.run(serial, declared.structure(), 3).and_then([&](const ReplayResult& reference) {
      return replayer.run(gpu().graph(), declared.structure(), 3).map([&](const ReplayResult& result) {
        return std::string(result.checksum == reference.checksum ? "" : "checksum: it differs from the serial run's");
      });
    });
  });
}

// Shrunk from a random frame. It needs a device with a compute queue to show anything.
TEST_F(RandomReplays, AnAsyncReadIsOverOnceItsFrameHasBeenWaitedFor) {
  Sketch sketch;
  const std::uint32_t data = sketch.buffer("data");
  const PassFlags async = PassFlags::async | PassFlags::side_effect;
  sketch.pass("write", PassKind::compute, {{data, Access::storage_write}}, async);
  sketch.pass("read", PassKind::compute, {{data, Access::storage_read}}, async);
  sketch.pass("replace", PassKind::compute, {{data, Access::storage_write}}, PassFlags::side_effect);
  Graph graph = gpu().make_graph({.plan = {.force_async = true}, .frames_in_flight = 1, .verify = true});
  EXPECT_OK(Replayer(gpu()).run(graph, Declared(sketch).structure(), 3));
}

// Shrunk from a random frame.
TEST_F(RandomReplays, AnUntouchedImportLeavesForTheHostAfterItsEarlierUses) {
  const Result<FrameFile> file = FrameFile::parse(R"({"version": 1, "passes": [], "resources": [
    {"name": "seen", "type": "buffer", "bytes": 256, "imported": true, "exit": "host_read"}]})");
  ASSERT_OK(file);
  EXPECT_OK(Replayer(gpu()).run(gpu().graph(), file->structure(), 3));
}

// Shrunk from a random frame. With NVIDIA's driver, the dispatch took the arguments that the first pass wrote.
TEST_F(RandomReplays, ADispatchTakesItsArgumentsFromTheLatestCopy) {
  const Result<FrameFile> file = FrameFile::parse(R"({"version": 1,
    "resources": [
      {"name": "texels", "type": "image", "format": "rgba16_float", "size": [4, 4], "imported": true},
      {"name": "arguments", "type": "buffer", "bytes": 64},
      {"name": "result", "type": "buffer", "bytes": 256, "imported": true}],
    "passes": [
      {"name": "first", "kind": "copy", "uses": [
        {"resource": "texels", "access": "copy_src"}, {"resource": "arguments", "access": "copy_dst"}]},
      {"name": "second", "kind": "copy", "uses": [
        {"resource": "texels", "access": "copy_dst"}, {"resource": "arguments", "access": "copy_dst"}]},
      {"name": "dispatch", "kind": "compute", "uses": [
        {"resource": "arguments", "access": "indirect"}, {"resource": "texels", "access": "sampled"},
        {"resource": "result", "access": "storage_write"}]}]})");
  ASSERT_OK(file);
  Replayer replayer(gpu());
  Graph serial = gpu().make_graph({.plan = serial_plan});
  const Result<ReplayResult> with_first = replayer.run(serial, file->structure(), 1);
  const Result<ReplayResult> first_culled = replayer.run(gpu().graph(), file->structure(), 1);
  ASSERT_OK(with_first);
  ASSERT_OK(first_culled);
  EXPECT_EQ(with_first->checksum, first_culled->checksum);
}

/// A frame, and its twin for the serial reference.
struct Pair {
  Replay tested;
  Replay reference;
};

/// The trial's frame twice, which gives one plan two sets of imports; and twice with a pass left out.
Result<std::vector<Pair>> prepare_variants(Replayer& replayer, const Sketch& whole, Dice& dice) {
  std::vector<Pair> variants;
  for (int variant = 0; variant < 4; ++variant) {
    Sketch sketch = whole;
    if (variant >= 2 && !sketch.passes.empty()) {
      sketch.passes.erase(sketch.passes.begin() + dice.below(sketch.passes.size()));
      drop_reads_of_nothing(sketch);
    }
    const Declared declared(sketch);
    WEFT_TRY_SET(Replay tested, replayer.prepare(declared.structure()));
    WEFT_TRY_SET(Replay reference, replayer.prepare(declared.structure()));
    variants.push_back({std::move(tested), std::move(reference)});
  }
  return variants;
}

TEST_F(RandomReplays, GiveItThroughChangingFramesAndOptions) {
  Replayer replayer(gpu());
  Graph serial = gpu().make_graph({.plan = serial_plan, .verify = true});
  Graph& graph = gpu().graph();
  check(6, {.most_passes = 8, .replayable = true}, [&](Trial& trial) -> Result<std::string> {
    Dice dice(trial.options.seed);
    WEFT_TRY_SET(std::vector<Pair> variants, prepare_variants(replayer, trial.sketch, dice));
    graph.set_options(graph_options(trial.options, dice));
    std::vector<Replay*> references;
    for (int frame = 0; frame < 16; ++frame) {
      Pair& variant = variants[dice.below(variants.size())];
      const bool again = frame > 0 && dice.percent(20);
      if (dice.percent(15)) {
        graph.set_options(graph_options(random_options(dice), dice));
      }
      WEFT_TRY(again ? graph.rerun() : variant.tested.submit(graph));
      references.push_back(again ? references.back() : &variant.reference);
    }
    // These come afterwards, since their full barriers would hide a missing one between the frames above.
    for (Replay* reference : references) {
      WEFT_TRY(reference->submit(serial));
    }
    for (Pair& variant : variants) {
      WEFT_TRY_SET(const std::uint64_t found, variant.tested.checksum());
      WEFT_TRY_SET(const std::uint64_t expected, variant.reference.checksum());
      if (found != expected) {
        return "checksum: it differs from the serial run's";
      }
    }
    return "";
  });
  EXPECT_GT(graph.stats().plans_reused, 0U);
}

// Lowering needs no objects, so it gets as many frames as the planner.
TEST_F(RandomReplays, HaveSafeNativeBarriers) {
  const std::unique_ptr<rhi::LoweredPlan> lowered = detail::device_of(gpu()).create_lowered_plan();
  DeviceModel& real = gpu().graph().device_model();
  Planner planner;
  Plan plan;
  check(3000, {}, [&](Trial& trial) -> Result<std::string> {
    // Ownership can only move between queue families that exist.
    trial.device.ownership_transfers &= real.ownership_transfers &&
                                        (real.compute_queue || !trial.device.compute_queue) &&
                                        (real.transfer_queue || !trial.device.transfer_queue);
    // Direct3D 12's rules cover alignments and heap classes too, which only the real device's plans keep.
    DeviceModel& device = real.shared_image_states ? trial.device : real;
    const Declared declared(trial.sketch);
    WEFT_TRY(planner.plan(declared.structure(), device, trial.options, plan));
    WEFT_TRY(lowered->lower(declared.structure(), plan, {}));
    WEFT_TRY_SET(const Plan native, lowered->raise(declared.structure(), plan));
    const std::vector<Violation> violations = verify(declared.structure(), device, native);
    return violations.empty() ? "" : fmt::format("{}: {}", to_string(violations[0].kind), violations[0].message);
  });
}

}  // namespace
}  // namespace weft::test
