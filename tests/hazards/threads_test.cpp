#include <atomic>
#include <thread>

#include "support/gpu_test.hpp"
#include "support/thread_per_job.hpp"

// Under ThreadSanitizer these run on the "null" backend, which computes nothing; elsewhere they check results too.

namespace weft::test {
namespace {

using testing::ElementsAre;

class Threads : public GpuTest {
 protected:
  static constexpr std::uint32_t frames = 60;

  void SetUp() override {
    GpuTest::SetUp();
    ASSERT_FALSE(HasFatalFailure());
    adder = gpu().kernel(KernelDesc{Shader::glsl(R"(#version 450
      layout(local_size_x = 1) in;
      layout(binding = 0) readonly buffer Amount { uint word; } amount;
      layout(binding = 1) buffer Total { uint word; } total;
      void main() { total.word += amount.word; })")});
    total = gpu().buffer("total", 4);
  }

  void TearDown() override {
    adder = {};
    total = {};
    GpuTest::TearDown();
  }

  void expect_word(const Readback& ticket, std::uint32_t word) {
    const std::vector<std::uint32_t> found = values<std::uint32_t>(ticket);
    if (gpu().info().backend != "null") {
      EXPECT_THAT(found, ElementsAre(word));
    }
  }

  void expect_total(std::uint32_t word) {
    Frame frame = gpu().frame();
    const Readback ticket = frame.readback("total", frame.import(total));
    ASSERT_OK(frame.submit());
    expect_word(ticket, word);
  }

  /// Adds `amount` to the total in each of some frames, from a new static buffer, in a plan that keeps changing.
  void add_repeatedly(Graph graph, std::uint32_t amount) {
    for (std::uint32_t number = 0; number < frames; ++number) {
      Frame frame = graph.frame();
      Buffer sum = frame.import(total);
      Buffer own = frame.buffer("own", 4);
      Buffer padding = frame.buffer("padding", 4 + 256 * (number % 11));
      const StaticBuffer source = gpu().static_buffer("amount", bytes_of(amount));
      frame.clear("pad", padding, number);
      frame.copy("start", padding, own, {.bytes = 4});
      for (Buffer* target : {&own, &sum}) {
        frame.pass("add", {.parts = 2}, {update(*target)}, [&, target](Commands& commands) {
          commands.pipeline(adder);
          commands.bind({{"amount", source}, {"total", *target}});
          if (commands.part() == 1) {
            commands.dispatch(groups(1));
          }
        });
      }
      const Readback ticket = frame.readback("own", own);
      ASSERT_OK(frame.submit());
      if (number % 4 == 0) {
        expect_word(ticket, number + amount);
      }
    }
  }

  Kernel adder;
  LastingBuffer total;
};

TEST_F(Threads, TwoGraphsShareADeviceAKernelAndABuffer) {
  {
    const std::jthread one([this] { add_repeatedly(gpu().make_graph({.verify = true}), 1); });
    const std::jthread two([this] { add_repeatedly(gpu().make_graph({.cached_plans = 2, .verify = true}), 1000); });
  }
  expect_total(frames * 1001);
}

TEST_F(Threads, TwoGraphsRecordOnJobsOfTheirOwn) {
  ThreadPerJob jobs;
  {
    const std::jthread one([&] { add_repeatedly(gpu().make_graph({.jobs = &jobs}), 1); });
    const std::jthread two([&] { add_repeatedly(gpu().make_graph({.jobs = &jobs}), 1000); });
  }
  expect_total(frames * 1001);
}

TEST_F(Threads, ResourcesAndGraphsComeAndGoWhileFramesRun) {
  std::atomic<bool> done = false;
  std::jthread loader([&] {
    const TextureTable table = gpu().texture_table();
    for (std::uint32_t number = 0; !done; ++number) {
      const Texture texture = gpu().texture("texture", {Format::rgba8_unorm}, bytes_of(number));
      if (gpu().info().features.texture_tables) {
        const Result<std::uint32_t> index = table.add(texture);
        ASSERT_OK(index);
        table.remove(*index);
      }
      Graph graph = gpu().make_graph();
      Frame frame = graph.frame();
      const Readback ticket = frame.readback("word", frame.import(gpu().buffer("word", bytes_of(number))));
      ASSERT_OK(frame.submit());
      expect_word(ticket, number);
      ASSERT_OK(number % 8 == 0 ? gpu().wait_idle() : Status{});
    }
  });
  add_repeatedly(gpu().make_graph(), 1);
  done = true;
  loader.join();
  expect_total(frames);
}

}  // namespace
}  // namespace weft::test
