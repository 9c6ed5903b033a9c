#include <algorithm>
#include <cstdlib>

#include "support/gpu_test.hpp"

// The switches for hunting a bug. Each test shows the default's behaviour, and then the switch's.

namespace weft::test {
namespace {

using testing::Each;

enum class Way : std::uint8_t { option, variable };

class Switches : public GpuTest, public testing::WithParamInterface<Way> {
 protected:
  using Change = std::function<void(GraphOptions&)>;

  void SetUp() override {
    unsetenv("WEFT_DEBUG");
    GpuTest::SetUp();
  }

  void TearDown() override {
    unsetenv("WEFT_DEBUG");
    GpuTest::TearDown();
  }

  /// A graph of a new device, with either the word in WEFT_DEBUG or the change to its options.
  Graph switched(const char* word, const Change& change) {
    GraphOptions options = base;
    if (GetParam() == Way::variable) {
      setenv("WEFT_DEBUG", word, 1);
      GpuTest::SetUp();
    } else {
      change(options);
    }
    return gpu().make_graph(options);
  }

  Graph plain() { return gpu().make_graph(base); }

  /// Three chains of copies, one after the other, and a pass that nothing needs. The results must be right.
  const Plan& run_chains(Graph& graph) {
    Frame frame = graph.frame();
    std::vector<Readback> results;
    for (std::uint32_t chain = 0; chain < 3; ++chain) {
      Buffer link = frame.buffer("link", 256);
      frame.clear("start", link, chain);
      for (int copies = 0; copies < 3; ++copies) {
        Buffer next = frame.buffer("link", 256);
        frame.copy("copy", link, next);
        link = next;
      }
      results.push_back(frame.readback("fetch", link));
    }
    Buffer unread = frame.buffer("unread", 256);
    frame.pass("dead", {.kind = PassKind::copy}, {{unread, Access::copy_dst}}, [this](Commands&) { ++dead_runs; });
    EXPECT_OK(frame.submit());
    for (std::uint32_t chain = 0; chain < 3; ++chain) {
      EXPECT_EQ(values<std::uint32_t>(results[chain]), std::vector(64, chain));
    }
    static const Plan none;
    return graph.plan() != nullptr ? *graph.plan() : none;
  }

  std::vector<std::uint32_t> order_of(Graph graph) {
    std::vector<std::uint32_t> order;
    std::ranges::transform(run_chains(graph).passes, std::back_inserter(order), &PlannedPass::pass);
    return order;
  }

  GraphOptions base{.verify = true};
  int dead_runs = 0;
};

INSTANTIATE_TEST_SUITE_P(By, Switches, testing::Values(Way::option, Way::variable),
                         [](const auto& test) { return test.param == Way::option ? "option" : "variable"; });

TEST_P(Switches, NoReorderKeepsTheDeclaredOrder) {
  EXPECT_FALSE(std::ranges::is_sorted(order_of(plain())));
  const auto declared = [](GraphOptions& options) { options.plan.schedule = Schedule::declared; };
  EXPECT_TRUE(std::ranges::is_sorted(order_of(switched("no-reorder", declared))));
}

TEST_P(Switches, NoAliasGivesEachTransientItsOwnMemory) {
  const auto shares = [this](Graph graph) {
    const Plan& plan = run_chains(graph);
    std::uint64_t bytes = 0;
    for (const PlannedResource& resource : plan.resources) {
      bytes += resource.heap != no_index ? resource.bytes : 0;
    }
    return plan.transient_bytes() < bytes;
  };
  EXPECT_TRUE(shares(plain()));
  EXPECT_FALSE(shares(switched("no-alias", [](GraphOptions& options) { options.plan.alias = false; })));
}

TEST_P(Switches, NoCullRunsEveryPass) {
  order_of(plain());
  EXPECT_EQ(dead_runs, 0);
  order_of(switched("no-cull", [](GraphOptions& options) { options.plan.cull = false; }));
  EXPECT_EQ(dead_runs, 1);
}

TEST_P(Switches, FullBarriersStandBeforeEveryPass) {
  const auto serial = [this](Graph graph) {
    const Plan& plan = run_chains(graph);
    const auto full = [](const Barrier& barrier) {
      return barrier.resource == no_index && barrier.before.stages == Stage::all && barrier.after.stages == Stage::all;
    };
    return std::ranges::all_of(plan.steps, [&](const Step& step) {
      return step.passes.count == 0 ||
             (step.passes.count == 1 && std::ranges::any_of(step.barriers.of(plan.barriers), full));
    });
  };
  EXPECT_FALSE(serial(plain()));
  EXPECT_TRUE(serial(switched("full-barriers", [](GraphOptions& options) { options.plan.full_barriers = true; })));
}

TEST_P(Switches, RandomDrawsALegalOrderFromItsSeed) {
  const auto order = [this](std::uint64_t seed) {
    return order_of(switched(("random=" + std::to_string(seed)).c_str(), [seed](GraphOptions& options) {
      options.plan.schedule = Schedule::random;
      options.plan.seed = seed;
    }));
  };
  const std::vector<std::uint32_t> first = order(1);
  EXPECT_EQ(order(1), first);
  EXPECT_NE(order(2), first);
}

TEST_P(Switches, PoisonShowsAnOverwriteThatWritesNothing) {
  Graph graph = switched("poison", [](GraphOptions& options) { options.poison = true; });
  // The second frame would otherwise find what the first left in the same memory.
  for (const bool honest : {true, false}) {
    Frame frame = graph.frame();
    Buffer words = frame.buffer("words", 16);
    Image picture = frame.image("picture", {Format::rgba8_unorm, {2, 2}});
    frame.pass("fill", {.kind = PassKind::copy}, {{words, Access::copy_dst}, {picture, Access::copy_dst}},
               [&](Commands& commands) {
                 if (honest) {
                   commands.clear(words, 1);
                   commands.clear(picture, clear(0, 1, 0, 1));
                 }
               });
    const Readback from_buffer = frame.readback("buffer", words);
    const Readback from_image = frame.readback("image", picture);
    ASSERT_OK(frame.submit());
    EXPECT_THAT(values<std::uint32_t>(from_buffer), Each(honest ? 1U : 0xDEADBEEF));
    // A hardware driver may drop the pattern when the image's first use discards its contents.
    if (honest || gpu().info().software) {
      EXPECT_THAT(values<std::uint32_t>(from_image), Each(honest ? 0xFF00FF00 : 0xFFFF00FF));
    }
  }
}

TEST_P(Switches, NoReuseRecordsEveryFrame) {
  const auto reused = [this](Graph graph) {
    const LastingBuffer lasting = gpu().buffer("lasting", 16);
    for (int number = 0; number < 4; ++number) {
      Frame frame = graph.frame();
      Buffer buffer = frame.import(lasting);
      frame.clear("clear", buffer);
      EXPECT_OK(frame.submit());
    }
    return graph.stats().passes_reused;
  };
  EXPECT_EQ(reused(plain()), gpu().info().features.command_reuse ? 1U : 0U);
  EXPECT_EQ(reused(switched("no-reuse", [](GraphOptions& options) { options.reuse_commands = false; })), 0U);
}

/// Plans an async pass on an exclusive import, for a device that is said to have a compute queue. Nothing runs.
Result<const Plan*> plan_async_pass(Gpu& gpu, Graph& graph, bool ownership_transfers) {
  const LastingImage lasting = gpu.image("lasting", {Format::r32_float, {4, 4}});
  graph.device_model().compute_queue = true;
  graph.device_model().ownership_transfers = ownership_transfers;
  Frame frame = graph.frame();
  frame.pass("simulate", {.async = true}, {update(frame.import(lasting))}, [](Commands&) {});
  return frame.plan();
}

TEST_P(Switches, ForceAsyncLeavesTheGraphicsQueueAndNoAsyncKeepsToIt) {
  const auto batches = [this](Graph graph) {
    const Result<const Plan*> plan = plan_async_pass(gpu(), graph, false);
    EXPECT_OK(plan);
    return plan ? (*plan)->batches.size() : 0;
  };
  EXPECT_EQ(batches(plain()), 1U);
  EXPECT_GT(batches(switched("force-async", [](GraphOptions& options) { options.plan.force_async = true; })), 1U);
  base.plan.force_async = true;

  EXPECT_EQ(batches(switched("no-async", [](GraphOptions& options) { options.plan.async = false; })), 1U);
}

// The null driver has one queue family, so its native barriers cannot make the transfer that the plan asks for.
class VerifySwitch : public Switches {
 protected:
  [[nodiscard]] GpuOptions options() const override { return {.backend = "null"}; }
};

INSTANTIATE_TEST_SUITE_P(By, VerifySwitch, testing::Values(Way::option, Way::variable));

TEST_P(VerifySwitch, RefusesAPlanWhoseNativeBarriersAreUnsafe) {
  base = {.plan = {.force_async = true}, .verify = false};
  Graph trusting = plain();
  EXPECT_OK(plan_async_pass(gpu(), trusting, true));
  Graph checking = switched("verify", [](GraphOptions& options) { options.verify = true; });
  EXPECT_TRUE(fails_with(plan_async_pass(gpu(), checking, true), ErrorCode::unsafe_plan, {"native", "lasting"}));
}

TEST(DebugVariable, TakesSeveralWordsAndRefusesUnknownOnes) {
  const auto open = [](const char* words) {
    setenv("WEFT_DEBUG", words, 1);
    Result<Gpu> gpu = Gpu::create({.backend = "null"});
    unsetenv("WEFT_DEBUG");
    return gpu;
  };
  Result<Gpu> gpu = open("no-cull, random=7,no-alias");
  ASSERT_OK(gpu);
  gpu->graph().set_options({});
  EXPECT_EQ(gpu->graph().options().plan,
            (PlanOptions{.schedule = Schedule::random, .seed = 7, .cull = false, .alias = false}));
  EXPECT_TRUE(fails_with(open("no-aliasing"), ErrorCode::invalid_call, {"'no-aliasing'", "no-alias,"}));
  EXPECT_TRUE(fails_with(open("random=soon"), ErrorCode::invalid_call, {"random=soon"}));
}

}  // namespace
}  // namespace weft::test
