#include <gtest/gtest.h>

#include <deque>

#include "base/failure.hpp"
#include "inspect/plain_frame.hpp"
#include "random/trial.hpp"
#include "support/result_matchers.hpp"

// Frames that share their imports and their heaps take turns, so that each finds them as another left them. The graph
// has the verifier check the barriers that it puts between them. No driver is needed, so there can be many.

namespace weft::test {
namespace {

/// `whole` without about a third of its passes and of its imports' exit states.
Sketch thinned(Sketch whole, Dice& dice) {
  std::erase_if(whole.passes, [&](const SketchPass& /*pass*/) { return dice.percent(33); });
  for (SketchResource& resource : whole.resources) {
    resource.decl.exit = dice.percent(33) ? Access::none : resource.decl.exit;
  }
  drop_reads_of_nothing(whole);
  return whole;
}

Status take_turns(Gpu& gpu, const Trial& trial) {
  Dice dice(trial.options.seed);
  WEFT_TRY_SET(const auto imports, inspect::create_imports(gpu, Declared(trial.sketch).structure()));
  std::deque<inspect::PlainFrame> variants;
  for (int count = 0; count < 3; ++count) {
    const Declared declared(thinned(trial.sketch, dice));
    variants.emplace_back(declared.structure(), imports);
  }
  gpu.graph().set_options({.plan = trial.options, .verify = true});
  for (int count = 0; count < 8; ++count) {
    Frame frame = gpu.frame();
    variants[dice.below(variants.size())].declare(frame, [](std::uint32_t /*pass*/) { return [](Commands&) {}; });
    WEFT_TRY(frame.submit());
  }
  return {};
}

TEST(RandomArrivals, AreBridgedSafely) {
  Result<Gpu> gpu = Gpu::create({.backend = "null"});
  ASSERT_OK(gpu);
  int run = 0;
  const std::string report =
      check_trials(300, {.most_passes = 10, .replayable = true}, [&](Trial& trial) -> std::string {
        trial.sketch.shuffle = 0;
        const Status status = take_turns(*gpu, trial);
        run += status ? 1 : 0;
        return status || status.error().code == ErrorCode::unsupported ? "" : "refused: " + status.error().text();
      });
  EXPECT_TRUE(report.empty()) << report;
  EXPECT_GT(2 * run, seeds(300).size());
}

}  // namespace
}  // namespace weft::test
