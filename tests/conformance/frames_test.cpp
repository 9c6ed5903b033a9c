// What a frame means: versions, placeholders, culling, modules and schedules.

#include "conformance/conformance.hpp"

namespace weft::test {
namespace {

class Frames : public Conformance {
 protected:
  /// A module: a new buffer that holds `source` plus `amount`.
  static Buffer plus(Frame& frame, const Kernel& adder, Buffer source, std::uint32_t amount) {
    Buffer result = frame.buffer("sum", 4);
    frame.dispatch("add", adder, {{"source", source}, {"result", overwrite(result)}, {"amount", amount}}, threads(1));
    return result;
  }
};

TEST_F(Frames, AnEmptyFrameIsSubmitted) {
  EXPECT_EQ(gpu().graph().plan(), nullptr);
  EXPECT_OK(gpu().frame().submit());
  EXPECT_OK(gpu().graph().wait());
  EXPECT_EQ(stats().frames, 1U);
}

TEST_F(Frames, AReaderOfAnOlderVersionRunsBeforeTheNextWriter) {
  const Kernel appender = append();
  Frame frame = gpu().frame();
  Buffer digits = filled(frame, "digits", Words{1});
  const Buffer first = digits;
  frame.dispatch("two", appender, {{"result", digits}, {"digit", 2U}}, threads(1));
  const Buffer second = digits;
  frame.dispatch("three", appender, {{"result", digits}, {"digit", 3U}}, threads(1));
  EXPECT_NE(first, second);
  const Readback old = frame.readback("old", second);
  const Readback last = frame.readback("last", digits);
  EXPECT_EQ(run(frame, plus(frame, add(), first, 100)), Words{101});
  EXPECT_EQ(values<std::uint32_t>(old), Words{12});
  EXPECT_EQ(values<std::uint32_t>(last), Words{123});
}

TEST_F(Frames, AReadLeavesItsHandleAsItIs) {
  Frame frame = gpu().frame();
  Buffer source = filled(frame, "source", Words{1});
  const Buffer before = source;
  Buffer result = frame.buffer("result", 4);
  // The shader never reads `result`, so it needs no earlier contents.
  frame.dispatch("add", add(), {{"source", source}, {"result", result}, {"amount", 1U}}, threads(1));
  EXPECT_EQ(source, before);
  EXPECT_EQ(run(frame, result), Words{2});
}

TEST_F(Frames, PlaceholdersLetConsumersComeFirst) {
  const Pipeline shower = show();
  Frame frame = gpu().frame();
  const Image later = frame.image_placeholder("later", rgba8(4, 2));
  const Image later_still = frame.image_placeholder("later still");
  Image shown = frame.image("shown", {Format::rgba8_unorm, relative(later, 0.5F)});
  frame.fullscreen("show", shower, shown, {{"source", later}});
  const Readback early = frame.readback("early", later, {.size = {1, 1}});

  Image source = frame.image("source", rgba8(4, 2));
  frame.clear("first", source, clear(unpack(green)));
  frame.fulfil(later, later_still);
  frame.fulfil(later_still, source);
  frame.clear("second", source, clear(unpack(red)));
  const Readback last = frame.readback("last", source);
  EXPECT_EQ(run(frame, shown), Words(2, green));
  EXPECT_EQ(values<std::uint32_t>(early), Words{green});
  EXPECT_EQ(values<std::uint32_t>(last), Words(8, red));
}

TEST_F(Frames, APlaceholderIsWrittenBeforeItIsFulfilled) {
  const Kernel appender = append();
  Frame frame = gpu().frame();
  Buffer later = frame.buffer_placeholder("later");
  frame.dispatch("two", appender, {{"result", later}, {"digit", 2U}}, threads(1));
  const Buffer sum = plus(frame, add(), later, 1000);
  frame.fulfil(later, filled(frame, "digits", Words{1}));
  frame.dispatch("three", appender, {{"result", later}, {"digit", 3U}}, threads(1));
  EXPECT_EQ(frame.bytes(later), 4U);
  const Readback all = frame.readback("all", later);
  EXPECT_EQ(run(frame, sum), Words{1012});
  EXPECT_EQ(values<std::uint32_t>(all), Words{123});
}

TEST_F(Frames, APlaceholderServesAsATargetAndInACallback) {
  const Pipeline shower = show();
  const LastingImage lasting = gpu().image("lasting", rgba8(1, 1));
  Frame frame = gpu().frame();
  Image target = frame.image_placeholder("target");
  const Image source = frame.image_placeholder("source");
  frame.raster("show", {.color = {{target, clear()}}}, {{source, Access::sampled}}, [&](Draw& draw) {
    draw.pipeline(shower);
    draw.bind({{"source", source}});
    draw.draw(3);
  });
  frame.fulfil(source, filled(frame, "blue", rgba8(1, 1), Words{blue}));
  frame.fulfil(target, frame.import(lasting));
  ASSERT_OK(frame.submit());
  EXPECT_EQ(contents(lasting), Words{blue});
}

TEST_F(Frames, OnlyLivePassesRun) {
  const LastingBuffer lasting = gpu().buffer("lasting", 4);
  std::string ran;
  Frame frame = gpu().frame();
  Buffer dead = frame.buffer("dead", 4);
  Buffer kept = frame.import(lasting);
  frame.pass("feeds the dead", {}, {overwrite(dead)}, [&](Commands&) { ran += 'a'; });
  frame.pass("dead", {}, {update(dead)}, [&](Commands&) { ran += 'b'; });
  frame.pass("overwritten", {}, {overwrite(kept)}, [&](Commands&) { ran += 'c'; });
  frame.pass("final", {}, {overwrite(kept)}, [&](Commands&) { ran += 'd'; });
  frame.pass("side effect", {.side_effect = true}, {{kept, Access::storage_read}}, [&](Commands&) { ran += 'e'; });
  EXPECT_EQ(ran, "");
  ASSERT_OK(frame.submit());
  EXPECT_EQ(ran, "de");
  EXPECT_EQ(stats().heap_bytes, 0U);
}

TEST_F(Frames, CallbacksOfAnySizeAreMovedInAndDestroyedOnce) {
  struct alignas(256) Bulky {
    std::array<char, 200'000> bytes{};
  };
  const auto witness = std::make_shared<int>(0);
  {
    Frame frame = gpu().frame();
    for (const bool live : {true, false, true}) {
      frame.pass("owner", {.side_effect = live}, {},
                 [witness, only = std::make_unique<int>(1), bulky = Bulky{}](Commands&) {
                   *witness += *only;
                   EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&bulky) % alignof(Bulky), 0U);
                 });
    }
    ASSERT_OK(frame.submit());
  }
  EXPECT_EQ(*witness, 2);
  {
    Frame dropped = gpu().frame();
    EXPECT_EQ(witness.use_count(), 1);
    dropped.pass("never", {.side_effect = true}, {}, [witness](Commands&) { *witness = -1; });
  }
  gpu().graph() = gpu().make_graph();
  EXPECT_EQ(*witness, 2);
  EXPECT_EQ(witness.use_count(), 1);
}

TEST_F(Frames, AMovedFrameGoesOn) {
  std::optional<Frame> first(gpu().frame());
  const Buffer buffer = filled(*first, "buffer", Words{4});
  Frame second(std::move(*first));
  first.reset();
  EXPECT_EQ(run(second, buffer), Words{4});
}

TEST_F(Frames, GroupsNameTheUsesOfAModule) {
  const Kernel adder = add();
  Frame frame = gpu().frame();
  Buffer value = filled(frame, "start", Words{0});
  for (const std::string side : {"left", "right"}) {
    const Frame::Group outer = frame.group(side);
    {
      const Frame::Group inner = frame.group("inner");
      value = plus(frame, adder, value, 1);
    }
    value = plus(frame, adder, plus(frame, adder, value, 10), 100);
  }
  EXPECT_EQ(run(frame, value), Words{222});
  EXPECT_EQ(pass_identities(gpu().graph().structure()),
            (std::vector<std::string>{"upload", "left/inner/add", "left/add", "left/add#2", "right/inner/add",
                                      "right/add", "right/add#2", "result"}));
  EXPECT_EQ(gpu().graph().structure().resource_name(1), "left/inner/sum");
}

TEST_F(Frames, AGroupMayOutliveItsFrame) {
  Frame first = gpu().frame();
  std::unique_ptr<Frame::Group> stale(new Frame::Group(first.group("stale")));
  ASSERT_OK(first.submit());
  Frame second = gpu().frame();
  const Frame::Group fresh = second.group("fresh");
  stale.reset();
  second.buffer("buffer", 4);
  EXPECT_EQ(second.structure().resource_name(0), "fresh/buffer");
}

TEST_F(Frames, PlanningAloneCreatesNothingAndTheFrameGoesOn) {
  Frame frame = gpu().frame();
  Image image = frame.image("image", rgba8(2, 2));
  frame.raster("clear", {.color = {{image, clear(unpack(red))}}, .side_effect = true});
  const Result<const Plan*> plan = frame.plan();
  ASSERT_OK(plan);
  EXPECT_EQ((*plan)->passes.size(), 1U);
  EXPECT_GT((*plan)->transient_bytes(), 0U);
  EXPECT_EQ(stats().heaps_created + stats().transients_created + stats().frames, 0U);
  EXPECT_EQ(run(frame, frame.image_at(Version::of(0, 1))), Words(4, red));
}

TEST_F(Frames, EveryScheduleAndSwitchGivesTheSameResult) {
  const Kernel adder = add();
  const Pipeline shower = show();
  const PlanOptions all[] = {{},
                             {.schedule = Schedule::small},
                             {.schedule = Schedule::declared, .cull = false},
                             {.schedule = Schedule::random, .seed = 1},
                             {.schedule = Schedule::random, .seed = 2},
                             {.budget = 0},
                             {.alias = false, .full_barriers = true},
                             {.extra_usage = Usage::copy_src}};
  std::uint64_t plans = 0;
  for (const PlanOptions& plan : all) {
    configure([&](GraphOptions& options) { options.plan = plan; });
    // The second frame runs on memory that the first has left full of other things.
    for (std::uint32_t start = 0; start < 2; ++start) {
      Frame frame = gpu().frame();
      Buffer results = frame.buffer("results", 12);
      Image pictures = frame.image("pictures", {Format::rgba8_unorm, {1, 1}, 1, 3});
      for (std::uint32_t chain = 0; chain < 3; ++chain) {
        Buffer value = filled(frame, "start", Words{start});
        Image picture = filled(frame, "picture", rgba8(1, 1), Words{start + chain});
        for (std::uint32_t link = 0; link < 3; ++link) {
          value = plus(frame, adder, value, chain);
          Image next = frame.image("next", rgba8(8 + link, 8));
          frame.fullscreen("show", shower, next, {{"source", picture}});
          picture = next;
        }
        frame.copy("gather", value, results, {.to = 4 * chain});
        frame.fullscreen("gather", shower, {pictures, layer(chain)}, {{"source", picture}});
      }
      const Readback ticket = frame.readback("pictures", pictures);
      EXPECT_EQ(run(frame, results), (Words{start, start + 3, start + 6})) << plans;
      EXPECT_EQ(values<std::uint32_t>(ticket), counting(3, start)) << plans;
    }
    EXPECT_EQ(stats().plans_built, ++plans);
  }
}

TEST_F(Frames, PoisonShowsAFalseOverwrite) {
  configure([](GraphOptions& options) { options.poison = true; });
  const Kernel counter = count();
  for (int repeat = 0; repeat < 2; ++repeat) {
    Frame frame = gpu().frame();
    Buffer buffer = frame.buffer("buffer", 8);
    frame.dispatch("half", counter, {{"result", overwrite(buffer)}, {"first", 5U}}, threads(1));
    Image image = frame.image("image", rgba8(1, 1));
    frame.raster("nothing", {.color = {{image, Start::discard}}, .depth = clear_depth()});
    Image honest = frame.image("honest", rgba8(1, 1));
    frame.raster("clear", {.color = {{honest, clear(unpack(green))}}, .samples = 4});
    const Readback untouched = frame.readback("untouched", image);
    const Readback cleared = frame.readback("cleared", honest);
    EXPECT_EQ(run(frame, buffer), (Words{5, 0xDEADBEEF}));
    EXPECT_THAT(values<std::uint32_t>(untouched), testing::ElementsAre(testing::Ne(blank)));
    EXPECT_EQ(values<std::uint32_t>(cleared), Words{green});
  }
}

// No barrier of the plan's names these buffers after their first, so only validation can tell that the order holds.
TEST_F(Frames, PoisonComesBeforeAWriteThatNothingReads) {
  configure([](GraphOptions& options) { options.poison = true; });
  Frame frame = gpu().frame();
  const Data words = frame.data(Words{1});
  Buffer copied = frame.buffer("copied", 4);
  frame.pass("copy", {.kind = PassKind::copy, .side_effect = true}, {{copied, Access::copy_dst}},
             [=](Commands& commands) { commands.copy(words, copied); });
  frame.dispatch("store", count(), {{"result", overwrite(frame.buffer("stored", 4))}, {"first", 1U}},
                 {.threads = Extent{}, .side_effect = true});
  ASSERT_OK(frame.submit());
  ASSERT_OK(gpu().wait_idle());
  EXPECT_EQ(stats().passes_recorded, 2U);
  EXPECT_THAT(take_messages(), testing::IsEmpty());
}

TEST_F(Frames, TimingsNameTheLivePassesOfAFinishedFrame) {
  SKIP_WITHOUT(timestamps);
  const Kernel adder = add();
  const auto timed = [&](Profile profile) {
    configure([&](GraphOptions& options) { options.profile = profile; });
    for (int repeat = 0; repeat < 6; ++repeat) {
      Frame frame = gpu().frame();
      const Buffer start = filled(frame, "start", Words{1});
      plus(frame, adder, start, 0);
      Image image = frame.image("image", rgba8(1, 1));
      frame.raster("clear", {.color = {{image, clear()}}});
      frame.raster("more", {.color = {image}, .side_effect = true}, {{start, Access::uniform}}, [](Draw&) {});
      EXPECT_EQ(run(frame, plus(frame, adder, start, 1)), Words{2});
    }
    EXPECT_OK(gpu().graph().wait());
    return gpu().graph().timing();
  };
  EXPECT_EQ(timed(Profile::off).frame, 0U);
  const FrameTiming whole = timed(Profile::frame);
  EXPECT_EQ(whole.frame, 12U);
  EXPECT_GT(whole.gpu_micros, 0);
  EXPECT_TRUE(whole.passes.empty());

  const FrameTiming timing = timed(Profile::passes);
  EXPECT_EQ(timing.frame, 18U);
  std::vector<std::string> names;
  for (const PassTiming& pass : timing.passes) {
    names.push_back(pass.name);
    EXPECT_GE(pass.start_micros, 0) << pass.name;
    EXPECT_GE(pass.micros, 0) << pass.name;
    EXPECT_LE(pass.start_micros + pass.micros, timing.gpu_micros + 1) << pass.name;
    EXPECT_TRUE(pass.name != "more" || pass.cpu_micros > 0);
  }
  std::ranges::sort(names);
  EXPECT_EQ(names, (std::vector<std::string>{"add#2", "clear", "more", "result", "upload"}));
}

}  // namespace
}  // namespace weft::test
