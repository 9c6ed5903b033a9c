#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "inspect/frame_paths.hpp"
#include "support/temp_folder.hpp"
#include "support/validating.hpp"

// The programs, as a user runs them.

namespace weft::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

class Programs : public testing::Test {
 protected:
  /// `before` is shell text to put in front of the program.
  Outcome run(std::string_view program, std::string_view arguments, std::string_view before = {}) {
    const std::filesystem::path bin = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    const std::string command = fmt::format("({} '{}' {}) >'{}' 2>'{}'", before, (bin / program).string(), arguments,
                                            folder.path("out"), folder.path("err"));
    const int status = std::system(command.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents_of(folder.path("out")),
            contents_of(folder.path("err"))};
  }

  Outcome weft(std::string_view command, const std::string& frame, std::string_view options = {}) {
    return run("weft", fmt::format("{} '{}' {}", command, frame, options));
  }

  json weft_json(std::string_view command, const std::string& frame, std::string_view options = {}) {
    const Outcome outcome = weft(command, frame, fmt::format("{} --json", options));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.err, "");
    return json::parse(outcome.out);
  }

  static std::string_view validate() { return validating() ? "--validate" : ""; }

  TempFolder folder;
  std::string deferred = bench_frame("deferred");
};

TEST_F(Programs, TellHowToUseThem) {
  EXPECT_THAT(run("weft", "--version").out, testing::StartsWith("weft 0."));
  const Outcome help = run("weft", "--help");
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, AllOf(HasSubstr("plan"), HasSubstr("verify"), HasSubstr("replay"), HasSubstr("bench")));
  EXPECT_THAT(run("weft", "plan --help").out, HasSubstr("--schedule"));
  for (const char* wrong :
       {"", "paln x", "plan", "plan x --schedule quick", "plan x --budget -1", "plan x --budget 1GiB",
        "plan x --budget nan", "replay x --frames 0", "bench x --frames -1", "bench x --case all"}) {
    const Outcome outcome = run("weft", wrong);
    EXPECT_EQ(outcome.status, 2) << wrong;
    EXPECT_NE(outcome.err, "") << wrong;
  }
}

TEST_F(Programs, PrintAPlanAsJson) {
  const json plan = weft_json("plan", deferred);
  EXPECT_EQ(plan["culled"], json({"debug_overdraw", "debug_heat_map"}));
  EXPECT_EQ(plan["passes"].size(), 61U);
  int calls = 0;
  for (const json& pass : plan["passes"]) {
    EXPECT_EQ(pass["queue"], "graphics");
    calls += pass["barriers"].empty() ? 0 : 1;
  }
  EXPECT_EQ(plan["barrier_calls"], calls + (plan["batches"][0]["final_barriers"].empty() ? 0 : 1));
  EXPECT_EQ(plan["resources"].size(), 33U);
  for (const json& resource : plan["resources"]) {
    EXPECT_LE(resource["offset"].get<std::uint64_t>() + resource["bytes"].get<std::uint64_t>(),
              plan["heaps"][resource["heap"].get<std::size_t>()]);
  }
}

TEST_F(Programs, PassOnThePlansOptions) {
  const std::string chains = bench_frame("chains");
  const json fast = weft_json("plan", chains, "--budget none");
  const json tight = weft_json("plan", chains, "--budget 8.5");
  EXPECT_LE(tight["transient_bytes"], 8.5 * 1024 * 1024);
  EXPECT_GT(tight["barrier_calls"], fast["barrier_calls"]);
  EXPECT_LT(weft_json("plan", chains, "--schedule small")["transient_bytes"], fast["transient_bytes"]);
  EXPECT_EQ(weft_json("plan", chains, "--schedule declared")["passes"][1]["name"], "chain0/p1");
  EXPECT_EQ(weft_json("plan", chains, "--no-alias")["transient_bytes"], 96 << 20);
  EXPECT_EQ(weft_json("plan", deferred, "--no-cull")["culled"], json::array());
  EXPECT_GT(weft_json("plan", deferred, "--queues --force-async")["batches"].size(), 1U);
}

TEST_F(Programs, PrintTablesInWhichNamesStayText) {
  const std::string path = folder.write("odd.json", R"({"version": 1, "resources": [],
    "passes": [{"name": "red\u001b[31m\n\"", "kind": "copy", "side_effect": true}]})");
  EXPECT_THAT(weft("plan", path).out,
              AllOf(HasSubstr("red\\x1b[31m\\x0a\""), Not(HasSubstr("\x1b")), HasSubstr("1 live")));
  EXPECT_EQ(weft_json("plan", path)["passes"][0]["name"], "red\x1b[31m\n\"");
}

TEST_F(Programs, VerifyAPlan) {
  EXPECT_EQ(weft_json("verify", deferred, "--queues --force-async"),
            json::parse(R"({"safe": true, "violations": []})"));
  EXPECT_THAT(weft("verify", deferred).out, testing::StartsWith("safe"));
}

TEST_F(Programs, GiveOneMessageForABadFile) {
  const std::string cut = folder.write("cut.json", contents_of(deferred).substr(0, 5000));
  const std::string wrong =
      folder.write("wrong.json", R"({"version": 1, "resources": [{"name": "b", "type": "buffer", "bytes": 4}],
    "passes": [{"name": "p", "kind": "compute", "side_effect": true, "uses": [{"resource": "b", "access": "uniform"}]}]})");
  for (const auto& [command, options] :
       {std::pair{"plan", "--json"}, {"verify", ""}, {"replay", "--backend null"}, {"bench", "--backend null"}}) {
    for (const auto& [path, words] :
         {std::pair{cut, "ends too early"}, {wrong, "wrong.json:2: "}, {folder.path("none"), "cannot read"}}) {
      const Outcome outcome = weft(command, path, options);
      EXPECT_EQ(outcome.status, 1);
      EXPECT_EQ(outcome.out, "");
      EXPECT_THAT(outcome.err, HasSubstr(words));
      EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    }
  }
  EXPECT_THAT(weft("replay", deferred, "--backend glide").err, HasSubstr("glide"));
  EXPECT_EQ(weft("plan", deferred, ">/dev/full").status, 1);
}

TEST_F(Programs, RefuseAFileWithoutAnEnd) {
  const Outcome outcome = run("weft", "plan /dev/stdin", "yes ' ' |");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("limit of 128 MiB"));
}

TEST_F(Programs, ReplayWithTheSerialChecksum) {
  for (const char* name : {"forward", "chains"}) {
    const json planned = weft_json("replay", bench_frame(name), fmt::format("--frames 1 {}", validate()));
    const json serial = weft_json("replay", bench_frame(name), "--frames 1 --serial");
    EXPECT_EQ(planned["checksum"], serial["checksum"]);
    EXPECT_EQ(planned["validation_messages"], 0);
    EXPECT_LT(planned["barrier_calls"], serial["barrier_calls"]);
    EXPECT_GT(planned["cpu_us"], 0);
    EXPECT_GT(planned["gpu_us"], 0);
  }
}

TEST_F(Programs, RunEachCaseOfTheBenchmark) {
  for (const char* form : {"plain", "named"}) {
    const auto bench = [&](const char* which) {
      return weft_json("bench", deferred, fmt::format("--case {} --form {} --frames 8 --backend null", which, form));
    };
    EXPECT_EQ(bench("plan")["plans_built"], 8);
    for (const char* which : {"cached", "rerun"}) {
      const json result = bench(which);
      EXPECT_EQ(result["plans_built"], 1);
      EXPECT_EQ(result["live_passes"], 61) << form;
      EXPECT_EQ(result["allocations"], 0) << form << ' ' << which;
    }
  }
  // The first frame does allocate, so the counter works.
  EXPECT_GT(weft_json("bench", deferred, "--frames 1 --backend null")["allocations"], 0);
}

TEST_F(Programs, MakeTheMultiViewFrames) {
  ASSERT_EQ(run("weft-bench-views", fmt::format("'{}' '{}'", deferred, folder.path())).status, 0);
  const json plan = weft_json("plan", folder.path("views_16.json"));
  EXPECT_EQ(plan["passes"].size() + plan["culled"].size(), 978U);
  EXPECT_EQ(plan["culled"].back(), "view15/debug_heat_map");
  // The frames that the targets were set on, where they lie beside the project.
  for (const std::string name : {"split_screen.json", "views_16.json", "views_160.json"}) {
    if (const std::string original = contents_of(source_path("../shared/frames/" + name)); !original.empty()) {
      EXPECT_TRUE(contents_of(folder.path(name)) == original) << name;
    }
  }
}

TEST_F(Programs, DoTheSameWorkAsTheHandWrittenBaseline) {
  const Outcome outcome =
      run("weft-bench-gpu", fmt::format("--quick {} --frames '{}' chains overlap draws frames changes transfers",
                                        validate(), source_path("bench/frames")));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("by hand, level order"));
}

}  // namespace
}  // namespace weft::test
