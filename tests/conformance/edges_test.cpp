// Rare meetings of features.

#include <stdexcept>

#include "conformance/conformance.hpp"

namespace weft::test {
namespace {

using Edges = Conformance;

TEST_F(Edges, ImportingAgainSeesWritesThroughAPlaceholder) {
  const LastingBuffer number = gpu().buffer("number", Words{1});
  for (const bool imported_between : {false, true}) {
    Frame frame = gpu().frame();
    Buffer start = frame.import(number);
    frame.clear("start", start, 1);
    Buffer later = frame.buffer_placeholder("later");
    frame.dispatch("append", append(), {{"result", later}, {"digit", 2U}}, threads(1));
    if (imported_between) {
      EXPECT_EQ(frame.import(number), start);
    }
    frame.fulfil(later, start);
    EXPECT_EQ(run(frame, frame.import(number)), Words{12});
  }
}

TEST_F(Edges, APassWithManyUsesFindsEachOfThemAndNoOther) {
  for (const bool strays : {false, true}) {
    Frame frame = gpu().frame();
    const Buffer undeclared = filled(frame, "undeclared", Words{0});
    std::vector<Buffer> sources;
    std::vector<Use> uses;
    for (std::uint32_t i = 0; i < 40; ++i) {
      sources.push_back(filled(frame, "source", Words{i}));
      uses.emplace(uses.begin(), sources.back(), Access::copy_src);
    }
    Buffer all = frame.buffer("all", 4 * sources.size());
    uses.emplace_back(all, Access::copy_dst);
    frame.pass("gather", {.kind = PassKind::copy}, uses, [&](Commands& commands) {
      for (std::uint64_t i = 0; i < sources.size(); ++i) {
        commands.copy(strays && i == 7 ? undeclared : sources[i], all, {.to = 4 * i});
      }
    });
    if (strays) {
      const Readback ticket = frame.readback("result", all);
      EXPECT_TRUE(fails_with(frame.submit(), ErrorCode::undeclared_resource, {"gather", "undeclared"}));
    } else {
      EXPECT_EQ(run(frame, all), counting(40));
    }
  }
}

TEST_F(Edges, AJobSystemThatThrowsFailsOnlyItsFrame) {
  SKIP_WITHOUT(parallel_recording);
  struct Broken final : Jobs {
    [[nodiscard]] std::uint32_t threads() const override { return 2; }
    void run(std::uint32_t /*count*/, void (* /*job*/)(void*, std::uint32_t), void* /*context*/) override {
      throw std::runtime_error("no threads");
    }
  } jobs;
  Graph graph = gpu().make_graph({.jobs = &jobs});
  const auto submit = [&] {
    Frame frame = graph.frame();
    frame.pass("heavy", {.side_effect = true, .parts = 2}, {}, [](Commands& /*commands*/) {});
    return frame.submit();
  };
  EXPECT_TRUE(fails_with(submit(), ErrorCode::callback_failed, {"job system"}));
  graph.set_options({});
  EXPECT_OK(submit());
}

}  // namespace
}  // namespace weft::test
