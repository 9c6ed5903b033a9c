#include <array>

#include "random/trial.hpp"
#include "support/gpu_test.hpp"
#include "support/thread_per_job.hpp"

// Replayed passes have callbacks, so their commands are never kept. These frames are made of passes given as data, and
// the CPU works out what they should give while their shapes, constants, uniforms and imports keep changing.

namespace weft::test {
namespace {

/// A frame's buffers each hold one word. The first `imports` are lasting; the others are transient.
constexpr std::uint32_t imports = 3;
constexpr std::uint32_t buffers = 6;

struct Instruction {
  enum class Kind : std::uint8_t { clear, copy, upload, mix };
  Kind kind = Kind::clear;
  std::uint32_t source = 0;
  std::uint32_t target = 0;
  std::uint32_t constant = 0;
  std::uint32_t uniform = 0;
  bool async = false;
};

using Program = std::vector<Instruction>;

Program random_program(Dice& dice) {
  using Kind = Instruction::Kind;
  Program program;
  for (std::uint32_t target = imports; target < buffers; ++target) {
    program.push_back({Kind::clear, 0, target, dice.below(1000)});
  }
  for (std::uint32_t count = 4 + dice.below(12); count > 0; --count) {
    const std::uint32_t source = dice.below(buffers);
    const std::uint32_t target = (source + 1 + dice.below(buffers - 1)) % buffers;
    // What a lasting buffer holds is never replaced, so that one wrong frame shows to the end.
    const Kind kind =
        target < imports || dice.percent(70) ? Kind::mix : dice.pick({Kind::copy, Kind::copy, Kind::upload});
    program.push_back({kind, source, target, dice.below(1000), dice.below(1000), dice.percent(30)});
  }
  return program;
}

struct Lasting {
  LastingBuffer buffer;
  std::uint32_t word = 0;
};

class RandomCommands : public GpuTest {
 protected:
  /// Declares the program, and runs it on the CPU.
  static void declare(Frame& frame, const Kernel& kernel, const Program& program, std::span<Lasting> lasting) {
    std::array<Buffer, buffers> handles{};
    std::array<std::uint32_t, buffers> words{};
    for (std::uint32_t index = 0; index < buffers; ++index) {
      handles[index] = index < imports ? frame.import(lasting[index].buffer) : frame.buffer("transient", 4);
      words[index] = index < imports ? lasting[index].word : 0;
    }
    for (const auto& [kind, source, target, constant, uniform, async] : program) {
      if (kind == Instruction::Kind::mix) {
        frame.dispatch(
            "mix", kernel,
            {{"source", handles[source]}, {"target", handles[target]}, {"pushed", constant}, {"held", uniform}},
            {.groups = Extent{}, .async = async});
        words[target] = words[target] * 31 + (words[source] ^ constant) * 17 + uniform;
      } else if (kind == Instruction::Kind::copy) {
        frame.copy("copy", handles[source], handles[target]);
        words[target] = words[source];
      } else {
        kind == Instruction::Kind::clear ? frame.clear("clear", handles[target], constant)
                                         : frame.upload("upload", handles[target], bytes_of(constant));
        words[target] = constant;
      }
    }
    for (std::uint32_t index = 0; index < imports; ++index) {
      lasting[index].word = words[index];
    }
  }

  /// Changes something now and then, so that runs of equal frames and every kind of change both occur.
  void disturb(Dice& dice, Program& program, std::vector<Lasting>& lasting) {
    Instruction& instruction = program[dice.below(program.size())];
    instruction.constant += dice.percent(15) ? 1 : 0;
    instruction.uniform += dice.percent(50) ? 1 : 0;
    if (dice.percent(10)) {
      std::swap(lasting[dice.below(lasting.size())], lasting[dice.below(lasting.size())]);
    }
    if (dice.percent(4)) {
      Lasting& replaced = lasting[dice.below(lasting.size())];
      expect_right(replaced);
      replaced.buffer = gpu().buffer("lasting", bytes_of(replaced.word));
    }
  }

  void expect_right(const Lasting& lasting) {
    Frame frame = gpu().frame();
    const Readback ticket = frame.readback("check", frame.import(lasting.buffer));
    ASSERT_OK(frame.submit());
    EXPECT_THAT(values<std::uint32_t>(ticket), testing::ElementsAre(lasting.word));
  }
};

TEST_F(RandomCommands, KeptCommandsFollowEveryChange) {
  const Kernel kernel = gpu().kernel(KernelDesc{Shader::glsl(R"(#version 450
    layout(local_size_x = 1) in;
    layout(binding = 0) readonly buffer Source { uint word; } source;
    layout(binding = 1) buffer Target { uint word; } target;
    layout(binding = 2) uniform Uniforms { uint held; };
    layout(push_constant) uniform Constants { uint pushed; };
    void main() { target.word = target.word * 31u + (source.word ^ pushed) * 17u + held; })")});
  ThreadPerJob jobs;
  std::uint64_t reused = 0;
  for (const std::uint64_t seed : seeds(8)) {
    SCOPED_TRACE("WEFT_RANDOM_SEED=" + std::to_string(seed));
    Dice dice(seed);
    Graph graph = gpu().make_graph({.plan = random_options(dice),
                                    .frames_in_flight = 1 + dice.below(3),
                                    .cached_plans = dice.pick({2U, 8U}),
                                    .verify = true,
                                    .jobs = dice.percent(25) ? &jobs : nullptr});
    std::array programs{random_program(dice), random_program(dice), random_program(dice)};
    std::vector<Lasting> lasting(imports + 2);
    for (Lasting& each : lasting) {
      each.buffer = gpu().buffer("lasting", 4);
    }
    std::uint32_t current = 0;
    for (int number = 0; number < 60; ++number) {
      current = dice.percent(20) ? dice.below(programs.size()) : current;
      disturb(dice, programs[current], lasting);
      Frame frame = graph.frame();
      declare(frame, kernel, programs[current], lasting);
      ASSERT_OK(frame.submit());
      reused += graph.stats().passes_reused;
    }
    for (const Lasting& each : lasting) {
      expect_right(each);
    }
    ASSERT_THAT(take_messages(), testing::IsEmpty());
    ASSERT_FALSE(HasFailure());
  }
  EXPECT_EQ(reused != 0, gpu().info().features.command_reuse);
}

}  // namespace
}  // namespace weft::test
