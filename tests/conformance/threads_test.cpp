// Recording on several threads, and using one device from several. On the "null" backend, which runs nothing, these
// tests still give TSan the same work to watch.

#include <atomic>
#include <thread>

#include "conformance/conformance.hpp"

namespace weft::test {
namespace {

/// Gives each job a thread of its own, and starts the last first.
class ThreadPerJob : public Jobs {
 public:
  [[nodiscard]] std::uint32_t threads() const override { return 4; }

  void run(std::uint32_t count, void (*job)(void*, std::uint32_t), void* context) override {
    most_at_once = std::max(most_at_once, count);
    std::vector<std::jthread> running;
    running.reserve(count);
    for (std::uint32_t i = count; i-- > 0;) {
      running.emplace_back(job, context, i);
    }
  }

  std::uint32_t most_at_once = 0;
};

class Threads : public Conformance {
 protected:
  void expect_values(const Readback& ticket, const Words& expected) {
    const Words actual = values<std::uint32_t>(ticket);
    EXPECT_EQ(actual.size(), expected.size());
    if (gpu().info().backend != "null") {
      EXPECT_EQ(actual, expected);
    }
  }

  /// Runs `body` without jobs, and then with them.
  template <class Body>
  void alone_and_with_jobs(Body body) {
    for (Jobs* chosen : std::initializer_list<Jobs*>{nullptr, &jobs_}) {
      configure([&](GraphOptions& options) { options.jobs = chosen; });
      for (std::uint32_t repeat = 0; repeat < 4; ++repeat) {
        SCOPED_TRACE(chosen != nullptr ? "with jobs" : "alone");
        body(repeat);
      }
    }
    EXPECT_EQ(jobs_.most_at_once > 1, gpu().info().features.parallel_recording);
  }

 private:
  ThreadPerJob jobs_;
};

TEST_F(Threads, PartsOfARasterPassDrawInTheirOrder) {
  constexpr std::uint32_t parts = 7;
  const Pipeline tinted = fragment(R"(
    layout(binding = 0) uniform Uniforms { vec4 tint; };
    layout(binding = 1) uniform texture2D base;
    layout(push_constant) uniform Constants { uvec2 columns; };
    void main() {
      if (gl_FragCoord.x < columns.x || gl_FragCoord.x > columns.y) discard;
      color = tint + texelFetch(base, ivec2(0), 0);
    })");
  std::array<Texture, parts> textures;
  for (std::uint32_t i = 0; i < parts; ++i) {
    textures[i] = gpu().texture("texture", rgba8(1, 1), Words{i << 8U});
  }
  alone_and_with_jobs([&](std::uint32_t repeat) {
    std::array<std::atomic<int>, parts> calls{};
    Frame frame = gpu().frame();
    Image row = frame.image("row", rgba8(parts + 1, 1));
    const Targets targets{.color = {{row, clear(unpack(blue))}},
                          .depth = clear_depth(),
                          .samples = repeat % 2 == 0 ? 1U : 4U,
                          .parts = parts};
    frame.raster("parts", targets, {{"tint", unpack(repeat)}}, [&](Draw& draw) {
      EXPECT_EQ(draw.parts(), parts);
      ++calls.at(draw.part());
      // Each covers its own column and those of all later parts.
      draw.pipeline(tinted);
      draw.bind({{"base", textures[draw.part()]}, {"columns", std::array{draw.part(), draw.parts()}}});
      draw.draw(3);
    });
    const Readback ticket = frame.readback("back", row);
    ASSERT_OK(frame.submit());
    Words expected;
    for (std::uint32_t i = 0; i < parts; ++i) {
      EXPECT_EQ(calls[i], 1);
      expected.push_back((i << 8U) + repeat);
    }
    expected.push_back(blue);
    expect_values(ticket, expected);
  });
}

TEST_F(Threads, ManyPassesOfEveryKindGiveTheSameResult) {
  constexpr std::uint32_t links = 60;
  const Kernel adder = add();
  const Pipeline brighten = paint({.blend = {blend::additive}});
  alone_and_with_jobs([&](std::uint32_t repeat) {
    configure([&](GraphOptions& options) { options.profile = repeat == 3 ? Profile::passes : Profile::off; });
    Frame frame = gpu().frame();
    Buffer value = filled(frame, "start", Words{repeat});
    Image image = filled(frame, "image", rgba8(1, 1), Words{repeat});
    for (std::uint32_t i = 0; i < links; ++i) {
      Buffer next = frame.buffer("next", 4);
      if (i % 5 == 0) {
        frame.dispatch("as data", adder, {{"source", value}, {"result", overwrite(next)}, {"amount", i}}, threads(1));
      } else {
        const PassOptions options{.async = i % 7 == 0, .parts = static_cast<std::uint16_t>(1 + i % 2)};
        frame.pass("callback", options, {{value, Access::storage_read}, overwrite(next)},
                   [=, &adder](Commands& commands) {
                     commands.pipeline(adder);
                     commands.bind({{"source", value}, {"result", next}, {"amount", i}});
                     if (commands.part() + 1 == commands.parts()) {
                       commands.dispatch(threads(1));
                     }
                   });
      }
      value = next;
      frame.raster("brighten", {.color = {image}}, {{"tint", unpack(1)}}, [&](Draw& draw) {
        draw.pipeline(brighten);
        draw.draw(3);
      });
    }
    const Readback sum = frame.readback("sum", value);
    const Readback pixel = frame.readback("pixel", image);
    ASSERT_OK(frame.submit());
    expect_values(sum, {repeat + links * (links - 1) / 2});
    expect_values(pixel, {repeat + links});
  });
}

TEST_F(Threads, TheFirstPartToFailIsReported) {
  alone_and_with_jobs([&](std::uint32_t) {
    Frame frame = gpu().frame();
    Image image = frame.image("image", rgba8(1, 1));
    frame.raster("parts", {.color = {{image, clear()}}, .parts = 4, .side_effect = true}, {}, [](Draw& draw) {
      if (draw.part() > 0) {
        draw.fail("part " + std::to_string(draw.part()));
      }
    });
    EXPECT_TRUE(fails_with(frame.submit(), ErrorCode::callback_failed, {"parts", "part 1"}));
    EXPECT_OK(gpu().frame().submit());
  });
}

TEST_F(Threads, GraphsOnSeveralThreadsShareADeviceAndItsResources) {
  constexpr std::uint32_t workers = 3;
  constexpr std::uint32_t frames = 15;
  const Kernel increment =
      kernel("layout(binding = 0) buffer Result { uint value; } result; void main() { ++result.value; }");
  const Pipeline shower = show();
  const LastingBuffer total = gpu().buffer("total", 4);
  const TextureTable table = gpu().texture_table();
  const auto work = [&](std::uint32_t worker) {
    Graph graph = gpu().make_graph();
    for (std::uint32_t i = 0; i < frames; ++i) {
      const Texture texture = gpu().texture("texture", rgba8(1, 1), Words{100 * worker + i});
      const Result<std::uint32_t> index = table.add(texture);
      Frame frame = graph.frame();
      frame.dispatch("increment", increment, {{"result", frame.import(total)}}, threads(1));
      Image image = frame.image("image", rgba8(1 + i % 3, 1));
      frame.fullscreen("show", shower, image, {{"source", texture}});
      const Readback ticket = frame.readback("back", image);
      EXPECT_OK(frame.submit());
      if (index) {
        table.remove(*index);
      }
      if (i % 5 == worker) {
        EXPECT_OK(gpu().wait_idle());
      }
      expect_values(ticket, Words(1 + i % 3, 100 * worker + i));
    }
  };
  {
    std::array<std::jthread, workers> running;
    for (std::uint32_t worker = 0; worker < workers; ++worker) {
      running[worker] = std::jthread(work, worker);
    }
  }
  Frame frame = gpu().frame();
  const Readback ticket = frame.readback("total", frame.import(total));
  ASSERT_OK(frame.submit());
  expect_values(ticket, {workers * frames});
}

TEST_F(Threads, TicketsAreAwaitedAndReleasedOnOtherThreads) {
  std::vector<std::jthread> waiting;
  for (std::uint32_t i = 0; i < 12; ++i) {
    Frame frame = gpu().frame();
    const Readback ticket = frame.readback("back", frame.import(gpu().buffer("buffer", Words{i})));
    ASSERT_OK(frame.submit());
    for (int copy = 0; copy < 2; ++copy) {
      waiting.emplace_back([this, ticket, i] { expect_values(ticket, {i}); });
    }
  }
}

}  // namespace
}  // namespace weft::test
