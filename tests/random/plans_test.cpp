#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "random/trial.hpp"
#include "weft/frame_file.hpp"
#include "weft/verify.hpp"

namespace weft::test {
namespace {

/// One planner and one plan serve all trials, so that anything left over from an earlier frame shows.
class RandomPlans : public testing::Test {
 protected:
  std::string plan_and_verify(Trial& trial) {
    const Declared declared(trial.sketch);
    if (const Status planned = planner.plan(declared.structure(), trial.device, trial.options, plan); !planned) {
      return fmt::format("{}: {}", to_string(planned.error().code), planned.error().message);
    }
    std::string report;
    for (const Violation& violation : verify(declared.structure(), trial.device, plan)) {
      report += fmt::format("{}: {}\n", to_string(violation.kind), violation.message);
    }
    return report;
  }

  void expect_safe(std::uint64_t count, const Repertoire& repertoire) {
    const std::string report = check_trials(count, repertoire, [this](Trial& trial) { return plan_and_verify(trial); });
    EXPECT_TRUE(report.empty()) << report;
  }

  Planner planner;
  Plan plan;
};

TEST_F(RandomPlans, SmallFramesAreSafe) { expect_safe(10000, {.most_passes = 12}); }

TEST_F(RandomPlans, MediumFramesAreSafe) { expect_safe(2000, {.most_passes = 60}); }

TEST_F(RandomPlans, LargeFramesAreSafe) { expect_safe(40, {.most_passes = 600}); }

TEST_F(RandomPlans, DoNotDependOnWhatWasPlannedBefore) {
  const std::string report = check_trials(300, {.most_passes = 60}, [this](Trial& trial) -> std::string {
    const Declared declared(trial.sketch);
    const Structure frame = declared.structure();
    Plan fresh;
    const bool planned = planner.plan(frame, trial.device, trial.options, plan) &&
                         Planner().plan(frame, trial.device, trial.options, fresh);
    return planned && plan_json(frame, plan) == plan_json(frame, fresh) ? "" : "differs: from a new planner's";
  });
  EXPECT_TRUE(report.empty()) << report;
}

// Random frames prove nothing about what they never contain.
TEST_F(RandomPlans, ReachEveryAccessAndEveryPartOfAPlan) {
  std::map<std::string, int> seen;
  const auto note = [&](const char* what, bool happened) { seen[what] += happened ? 1 : 0; };
  const auto some = [](const auto& items, const auto& test) { return std::ranges::any_of(items, test); };
  auto accesses = Accesses::none;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    Trial trial = random_trial(seed, {});
    const Declared declared(trial.sketch);
    const Structure frame = declared.structure();
    ASSERT_TRUE(planner.plan(frame, trial.device, trial.options, plan));
    std::uint64_t unaliased = 0;
    for (const PlannedResource& resource : plan.resources) {
      unaliased += resource.heap != no_index ? resource.bytes : 0;
    }
    for (const PlannedPass& pass : plan.passes) {
      for (const UseDecl& use : frame.uses_of(pass.pass)) {
        accesses |= bit(use.access);
      }
    }
    for (const ResourceDecl& resource : frame.resources) {
      accesses |= bit(resource.exit);
    }
    note("culled passes", !plan.culled.empty());
    note("aliasing", trial.device.placed_memory && plan.transient_bytes() < unaliased);
    note("pooling", !trial.device.placed_memory && plan.transient_bytes() < unaliased);
    note("placeholders", frame.resources.size() > trial.sketch.resources.size());
    note("compute queue", some(plan.batches, [](const Batch& batch) { return batch.queue == Queue::compute; }));
    note("transfer queue", some(plan.batches, [](const Batch& batch) { return batch.queue == Queue::transfer; }));
    note("ownership transfers", some(plan.barriers, [](const Barrier& barrier) { return barrier.from != barrier.to; }));
    note("shared transients that begin on a second queue", some(plan.batches, [&](const Batch& batch) {
           return batch.queue != Queue::graphics && some(batch.steps.of(plan.steps), [&](const Step& step) {
                    return some(step.barriers.of(plan.barriers), [&](const Barrier& barrier) {
                      return barrier.first_use && plan.resources[barrier.resource].shared;
                    });
                  });
         }));
    note("shared scopes", some(plan.scopes, [](const RenderScope& scope) { return scope.passes.count > 1; }));
    note("depth resolves", some(plan.attachments, [](const Attachment& attachment) {
           return attachment.resolve != no_index && attachment.layout != Layout::color;
         }));
    note("memoryless", some(plan.resources, [](const auto& planned) { return any(planned.usage, Usage::memoryless); }));
    note("swapchains", some(plan.imports, [](const ImportState& state) { return state.entry != state.exit; }));
  }
  EXPECT_EQ(static_cast<std::uint32_t>(accesses), (1U << access_count) - 2);
  for (const auto& [what, frames] : seen) {
    EXPECT_GE(frames, 5) << what;
  }
}

/// Frames that random ones were shrunk to, when the planner got them wrong.
class ShrunkFrames : public RandomPlans {
 protected:
  static constexpr ImageShape color{.size = {8, 8}, .format = Format::r32_float};
  static constexpr ImageShape depth{.size = {8, 8}, .format = Format::d32_float};

  std::uint32_t import(const ImageShape& shape, Access exit) {
    const std::uint32_t index = sketch.image("import", shape, ResourceFlags::imported);
    sketch.resources[index].decl.exit = exit;
    return index;
  }

  void pass(PassKind kind, std::vector<SketchUse> uses, PassFlags flags = PassFlags::none) {
    sketch.pass("p" + std::to_string(sketch.passes.size()), kind, std::move(uses), flags | PassFlags::side_effect);
  }

  Trial trial{.options = {.schedule = Schedule::declared, .force_async = true}};
  Sketch& sketch = trial.sketch;
};

TEST_F(ShrunkFrames, AnUntouchedImportIsMadeReadyForItsNextWriter) {
  import(color, Access::color_read_write);
  EXPECT_EQ(plan_and_verify(trial), "");
  EXPECT_EQ(plan.barriers.size(), 1U);
}

TEST_F(ShrunkFrames, AReadOnlyResolveSourceIsMadeReadyForItsExit) {
  const std::uint32_t samples = import({.size = {8, 8}, .samples = 4, .format = depth.format}, Access::sampled);
  trial.options.full_barriers = true;
  pass(PassKind::raster, {{samples, Access::depth_write}});
  pass(PassKind::raster, {{samples, Access::depth_read}, {sketch.image("single", depth), Access::resolve_write}});
  EXPECT_EQ(plan_and_verify(trial), "");
}

TEST_F(ShrunkFrames, PaddingCountsAgainstTheLargestHeap) {
  trial.device.max_heap_bytes = 16384;
  trial.device.image_alignment = 65536;
  pass(PassKind::copy, {{sketch.image("a", color), Access::copy_dst}, {sketch.image("b", color), Access::copy_dst}});
  EXPECT_EQ(plan_and_verify(trial), "");
  EXPECT_EQ(plan.heaps.size(), 2U);
}

TEST_F(ShrunkFrames, AnAttachmentThatADeadPassLoadsHasMemory) {
  trial.device.memoryless_attachments = true;
  trial.options.cull = false;
  sketch.pass("dead", PassKind::raster, {{sketch.image("unwritten", depth), Access::depth_read}});
  EXPECT_EQ(plan_and_verify(trial), "");
}

TEST_F(ShrunkFrames, StagesThatAPassLacksAreIgnored) {
  const auto stages = static_cast<std::uint8_t>(Stage::fragment | Stage::compute);
  pass(PassKind::compute, {{sketch.image("a", color), Access::storage_write, {}, stages}});
  EXPECT_EQ(plan_and_verify(trial), "");
}

TEST(Shrinking, FindsTheSmallestFrameThatFails) {
  const Property resolves_nothing = [](Trial& trial) -> std::string {
    for (const SketchPass& pass : trial.sketch.passes) {
      if (std::ranges::count(pass.uses, Access::resolve_write, &SketchUse::access) != 0) {
        return "resolve: found one";
      }
    }
    return {};
  };
  Trial trial;
  for (std::uint64_t seed = 0; trial.sketch.passes.size() < 20 || resolves_nothing(trial).empty(); ++seed) {
    trial = random_trial(seed, {});
  }
  const Trial shrunk = shrink(trial, resolves_nothing);
  ASSERT_EQ(shrunk.sketch.passes.size(), 1U);
  EXPECT_EQ(shrunk.sketch.passes[0].uses.size(), 1U);
  EXPECT_EQ(shrunk.sketch.resources.size(), 1U);
  EXPECT_NE(describe(shrunk).find("\"resolve_write\""), std::string::npos);
}

}  // namespace
}  // namespace weft::test
