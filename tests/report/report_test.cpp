#include "weft/report.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "random/trial.hpp"
#include "report/cards.hpp"
#include "report/formats.hpp"
#include "report/layout.hpp"
#include "support/result_matchers.hpp"

namespace weft::test {
namespace {

using enum Access;
using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// One MiB.
constexpr ImageShape square{.size = {512, 512}, .format = Format::rgba8_unorm};

report::Facts facts_of(const Sketch& sketch, const PlanOptions& options, DeviceModel& device,
                       const FrameTiming& timing = {}) {
  const FrameFile file = FrameFile::capture(Declared(sketch).structure()).value();
  Plan plan;
  EXPECT_OK(Planner().plan(file.structure(), device, options, plan));
  return {file, plan, timing};
}

class Reports : public testing::Test {
 protected:
  [[nodiscard]] Report report() {
    const report::Facts facts = facts_of(sketch, options, device);
    return {facts.file, facts.plan, timing};
  }

  std::string explain(std::string_view name) { return report().explain(name).value_or("no such name"); }

  /// The cards of all barriers.
  std::string barriers() {
    std::string text;
    const Report made = report();
    for (int i = 0; const Result<std::string> card = made.explain("barrier " + std::to_string(i)); ++i) {
      text += *card;
    }
    return text;
  }

  void compute(std::string name, std::vector<SketchUse> uses, PassFlags flags = PassFlags::none) {
    sketch.pass(std::move(name), PassKind::compute, std::move(uses), flags);
  }
  void raster(std::string name, std::vector<SketchUse> uses) {
    sketch.pass(std::move(name), PassKind::raster, std::move(uses));
  }

  Sketch sketch;
  PlanOptions options{.schedule = Schedule::declared};
  DeviceModel device;
  FrameTiming timing;
  std::uint32_t screen = sketch.image("screen", square, ResourceFlags::imported);
  std::uint32_t a = sketch.image("a", square);
  std::uint32_t b = sketch.image("b", square);
  std::uint32_t c = sketch.image("c", square);
};

TEST_F(Reports, SayWhyEachPassIsCulledOrRuns) {
  const std::uint32_t scratch = sketch.buffer("scratch", ResourceFlags::imported | ResourceFlags::discarded);
  const std::uint32_t list = sketch.buffer("list");
  compute("feeds dead", {{a, storage_write}});
  compute("dead end", {{a, sampled}, {b, storage_write}});
  compute("too early", {{c, storage_write}});
  compute("in time", {{c, storage_write}});
  compute("only reads", {{c, sampled}});
  compute("dropped", {{scratch, storage_write}});
  compute("begins", {{list, storage_write}});
  compute("adds", {{list, storage_write_part}});
  compute("logs", {}, PassFlags::side_effect);
  compute("shows", {{c, sampled}, {screen, storage_write}});

  for (const std::uint64_t shuffle : {0, 5}) {
    sketch.shuffle = shuffle;
    EXPECT_THAT(explain("feeds dead"), HasSubstr("It writes 'a', but only 'dead end' reads that, and it is culled."));
    EXPECT_THAT(explain("dead end"), HasSubstr("It writes 'b', but nothing reads that."));
    EXPECT_THAT(explain("too early"), HasSubstr("overwritten by 'in time' before anything reads it"));
    EXPECT_THAT(explain("only reads"), HasSubstr("It writes nothing, and has no side effect."));
    EXPECT_THAT(explain("dropped"), HasSubstr("the import is not kept after the frame"));
    EXPECT_THAT(explain("begins"), HasSubstr("'adds' adds to that, but no live pass reads the result"));
    EXPECT_THAT(explain("in time"), HasSubstr("'shows' reads what it writes to 'c'."));
    EXPECT_THAT(explain("logs"), HasSubstr("It has a side effect."));
    EXPECT_THAT(explain("shows"), HasSubstr("the final contents of the import 'screen'"));
  }
  options.cull = false;
  EXPECT_THAT(explain("dead end"), HasSubstr("culling is off"));
}

TEST_F(Reports, FollowEachMipOnItsOwn) {
  const std::uint32_t chain = sketch.image("chain", {.size = {8, 8}, .mips = 2, .format = Format::r32_float});
  compute("first", {{chain, storage_write, mip(0)}});
  compute("second", {{chain, storage_write, mip(1)}});
  compute("shows", {{chain, sampled, mip(0)}, {screen, storage_write}});
  EXPECT_THAT(explain("second"), HasSubstr("It writes 'chain' (mip 1), but nothing reads that."));
  EXPECT_THAT(explain("shows"), HasSubstr("'chain' (mip 0) as sampled, from 'first'\n"));
}

TEST_F(Reports, NameTheTwoUsesBehindEachBarrier) {
  raster("draws", {{a, color_write}});
  compute("blurs", {{a, sampled}, {b, storage_write}});
  compute("tints", {{b, sampled}, {c, storage_write}});
  compute("reuses", {{c, sampled}, {b, storage_write}});
  raster("shows", {{b, sampled}, {screen, color_write}});
  EXPECT_THAT(explain("blurs"), HasSubstr("read after write on 'a': 'draws' (color_write) → 'blurs' (sampled)"));
  EXPECT_THAT(explain("reuses"), HasSubstr("write after read on 'b': 'tints' (sampled) → 'reuses' (storage_write)"));
  EXPECT_THAT(explain("tints"), HasSubstr("first use on 'c': 'blurs' (sampled) on 'a' → 'tints'"));
  EXPECT_THAT(explain("draws"), HasSubstr("'reuses' (sampled) on 'c' in the previous frame → 'draws'"));
  EXPECT_THAT(explain("c"), HasSubstr("It takes memory over from 'a'."));
  EXPECT_THAT(barriers(), AllOf(HasSubstr("The layout changes from color to read_only."), HasSubstr("frame entry")));
  options.full_barriers = true;
  EXPECT_THAT(explain("blurs"), HasSubstr("full barrier on all memory"));
}

TEST_F(Reports, ShowQueuesAndTheirWaits) {
  const std::uint32_t owned = sketch.buffer("owned", ResourceFlags::imported | ResourceFlags::exclusive);
  compute("aside", {{owned, storage_read}, {a, storage_write}}, PassFlags::async);
  raster("shows", {{a, sampled}, {screen, color_write}});
  EXPECT_THAT(explain("aside"), HasSubstr("this plan keeps it on the first"));
  device.compute_queue = options.force_async = true;
  EXPECT_THAT(explain("aside"), HasSubstr("of batch 1, on the compute queue"));
  EXPECT_THAT(explain("batch 2"), HasSubstr("Waits for\n  batch 1, on the compute queue"));
  EXPECT_THAT(barriers(), AllOf(HasSubstr("release of a transfer from graphics to compute"),
                                HasSubstr("acquire of a transfer from compute to graphics")));
}

TEST_F(Reports, FindTheCriticalPathByCountOrByTime) {
  compute("short 1", {{a, storage_write}});
  compute("short 2", {{a, sampled}, {b, storage_write}});
  compute("long", {{c, storage_write}});
  compute("shows", {{b, sampled}, {c, sampled}, {screen, storage_write}});
  EXPECT_THAT(report().advice(), HasSubstr("  'short 1' → 'short 2' → 'shows'\n"));
  timing = {7,
            100,
            {{.name = "short 1", .micros = 10},
             {.name = "short 2", .micros = 10},
             {.name = "long", .micros = 50},
             {.name = "shows", .micros = 20}}};
  EXPECT_THAT(report().advice(), AllOf(HasSubstr("  'long' → 'shows'\n"), HasSubstr("takes 70.0 µs, 70% of the frame"),
                                       HasSubstr("add up to 90.0 µs, which is 90%")));
}

TEST_F(Reports, SayWhatHoldsTheMemoryPeak) {
  const std::uint32_t large = sketch.buffer("large", ResourceFlags::none, 5U << 20U);
  compute("one", {{a, storage_write}});
  compute("two", {{a, sampled}, {b, storage_write}, {large, storage_write}});
  compute("three", {{b, sampled}, {large, storage_read}, {screen, storage_write}});
  EXPECT_THAT(report().advice(), AllOf(HasSubstr("7.0 MiB are alive in step 1, which runs 'two'"),
                                       HasSubstr("life.\n  'large': 5.0 MiB, from 'two' to 'three'\n  'a': 1.0 MiB")));
  sketch.resources[a].name = "left/color";
  sketch.resources[b].name = "right/color";
  EXPECT_THAT(report().advice(), HasSubstr("2 named 'color' hold 2.0 MiB together."));
}

TEST_F(Reports, AddUpThePeaksOfQueuesThatRunSideBySide) {
  device.compute_queue = options.force_async = true;
  compute("async", {{a, storage_write}, {b, storage_write}}, PassFlags::async | PassFlags::side_effect);
  compute("beside", {{c, storage_write}}, PassFlags::side_effect);
  EXPECT_THAT(report().advice(),
              HasSubstr("3.0 MiB are alive in step 0, which runs 'async', beside step 1, which runs 'beside'."));
  EXPECT_THAT(explain("c"), HasSubstr("It holds 33% of the memory peak."));
  EXPECT_THAT(facts_of(sketch, options, device).peak.bytes_in_step, testing::Each(3U << 20U));
}

TEST_F(Reports, FindWhatIsLoadedOrStoredForNothing) {
  const std::uint32_t depth = sketch.image("depth", {.size = {512, 512}, .format = Format::d32_float});
  raster("scene", {{a, color_write}, {depth, depth_write}});
  raster("shows", {{a, sampled}, {screen, color_write}});
  EXPECT_THAT(report().advice(), HasSubstr("for nothing\n  Nothing.\n"));

  compute("two results", {{b, storage_write}, {c, storage_write}});
  raster("overlay", {{b, sampled}, {screen, color_read_write}, {a, color_read_write}});
  EXPECT_THAT(report().advice(),
              AllOf(HasSubstr("'two results' writes 1.0 MiB of 'c', but nothing reads that."),
                    HasSubstr("'overlay' loads and draws to 1.0 MiB of 'a', but nothing reads that."),
                    HasSubstr("'shows' stores 1.0 MiB of 'screen' only for 'overlay' to load again."),
                    Not(HasSubstr("'scene' stores")), Not(HasSubstr("of 'depth'"))));
}

TEST_F(Reports, SuggestNamesAndTakeAnEmptyFrame) {
  EXPECT_THAT(report().advice(), HasSubstr("0 passes"));
  EXPECT_TRUE(json::accept(report::page_data(facts_of(sketch, options, device))));
  compute("view/tonemap", {{screen, storage_write}});
  EXPECT_TRUE(fails_with(report().explain("tonemap"), ErrorCode::invalid_call, {"there are \"view/tonemap\""}));
  EXPECT_TRUE(fails_with(report().explain("sceen"), ErrorCode::invalid_call, {"did you mean \"screen\""}));
  EXPECT_TRUE(fails_with(report().save("/no such folder/x.html"), ErrorCode::file_error));
}

TEST_F(Reports, KeepNamesAsText) {
  const std::string name = "</script><!--\"];x->y\\N&lt;{}@data@\x1b[2J\n";
  sketch.resources[a].name = name + "\xff";
  compute(name, {{a, storage_write}});
  compute("shows", {{a, sampled}, {screen, storage_write}});
  timing = {1, 2, {{.name = name, .micros = 1}}};

  const std::string data = report::page_data(facts_of(sketch, options, device, timing));
  EXPECT_THAT(data, Not(HasSubstr("<")));
  EXPECT_THAT(report().html(), HasSubstr("application/json\">" + data + "</script>"));
  EXPECT_EQ(json::parse(data)["cards"][0]["title"], name);
  EXPECT_EQ(json::parse(data)["cards"][2 + a]["title"], name + "\uFFFD");
  EXPECT_THAT(report().dot(), HasSubstr(R"(label="</script><!--\"];x->y\\N&amp;lt;{}@data@\\x1b[2J\\x0a\n)"));
  EXPECT_THAT(explain(name) + report().advice(), AllOf(HasSubstr("\\x1b[2J\\x0a"), Not(HasSubstr("\x1b"))));
  EXPECT_EQ(json::parse(chrome_trace({&timing, 1}))["traceEvents"].back()["name"], name);
}

TEST(Trace, GivesOverlappingPassesTracksOfTheirOwn) {
  const FrameTiming first{
      1, 30, {{"a", Queue::graphics, 0, 20, 4}, {"b", Queue::graphics, 10, 20}, {"c", Queue::compute, 5, 1}}};
  const std::vector<FrameTiming> frames{{}, first, first, {2, 10, {{"a", Queue::graphics, 1, 2}}}};
  std::map<int, std::string> tracks;
  std::vector<std::string> slices;
  const json trace = json::parse(chrome_trace(frames));
  for (const json& event : trace["traceEvents"]) {
    if (event["name"] == "thread_name") {
      tracks[event["tid"]] = event["args"]["name"].get<std::string>() + " " + event["tid"].dump();
    } else if (event["ph"] == "X") {
      slices.push_back(tracks[event["tid"]] + ": " + json{event["name"], event["ts"], event["dur"]}.dump());
    }
  }
  EXPECT_THAT(slices, testing::ElementsAre(
                          R"(CPU recording, end to end 2: ["a",0.0,4.0])", R"(GPU frames 3: ["frame 1",0.0,30.0])",
                          R"(GPU graphics queue 4: ["a",0.0,20.0])", R"(GPU compute queue 5: ["c",5.0,1.0])",
                          R"(GPU graphics queue 6: ["b",10.0,20.0])", R"(GPU frames 3: ["frame 2",30.0,10.0])",
                          R"(GPU graphics queue 4: ["a",31.0,2.0])"));
  EXPECT_TRUE(fails_with(save_trace(std::span(frames).first(1), "unwritten.json"), ErrorCode::invalid_call));
}

/// The report finds readers on its own, so it and the planner check each other.
std::string disagreement(const report::Facts& facts, const PlanOptions& options) {
  std::vector<bool> needed(facts.passes.size());
  for (const report::UseFlow& use : facts.flow.uses) {
    needed[use.pass] = needed[use.pass] || use.wanted_by != no_index;
  }
  for (std::uint32_t pass = 0; pass < needed.size() && options.cull; ++pass) {
    if ((needed[pass] || any(facts.frame.passes[pass].flags, PassFlags::side_effect)) == facts.passes[pass].culled()) {
      return "culling: " + facts.frame.pass_name(pass);
    }
  }
  for (const report::Dependency& edge : facts.flow.live) {
    if (facts.passes[edge.from].position >= facts.passes[edge.to].position) {
      return "order: " + facts.frame.pass_name(edge.to);
    }
  }
  return facts.peak.bytes > facts.plan.transient_bytes() ? "peak: it is larger than the heaps" : "";
}

std::string bad_drawing(const report::Facts& facts) {
  const std::vector<double> widths(facts.passes.size(), 50);
  const report::Drawing drawing = report::draw_graph(widths, facts.flow.declared);
  const auto hits = [&](std::uint32_t row, double x, double reach) {
    return std::ranges::count_if(drawing.nodes,
                                 [&](auto node) { return node.row == row && std::abs(node.x - x) < reach; });
  };
  for (const report::Drawing::Node& node : drawing.nodes) {
    if (hits(node.row, node.x, 50) != 1 || node.x < 25 || node.x + 25 > drawing.width || node.row >= drawing.rows) {
      return "node: it overlaps another, or lies outside";
    }
  }
  for (const report::Drawing::Edge& edge : drawing.edges) {
    std::uint32_t row = drawing.nodes[edge.from].row;
    const bool crosses = std::ranges::any_of(edge.way, [&](double x) { return hits(++row, x, 25) != 0; });
    if (crosses || row >= drawing.nodes[edge.to].row) {
      return "edge: it points up, or crosses a node";
    }
  }
  return "";
}

TEST(RandomReports, AgreeWithThePlannerAndDrawWithoutOverlap) {
  const auto property = [](Trial& trial) {
    const report::Facts facts = facts_of(trial.sketch, trial.options, trial.device);
    const bool valid = json::accept(report::page_data(facts)) && report::dot(facts).ends_with("}\n");
    return valid ? disagreement(facts, trial.options) + bad_drawing(facts) : "syntax: the page's data or the DOT";
  };
  EXPECT_EQ(check_trials(120, {}, property), "");
}

}  // namespace
}  // namespace weft::test
