// Runs each example as a user does, and checks what it prints and draws.

#include <gmock/gmock.h>
#include <stb/stb_image.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <numbers>
#include <string>

#include "support/validating.hpp"

namespace {

using testing::HasSubstr;
using Rgb = std::array<double, 3>;

auto about(Rgb color, double tolerance = 0.03) { return testing::Pointwise(testing::DoubleNear(tolerance), color); }

class Example : public testing::Test {
 protected:
  static constexpr int width = 160;
  static constexpr int height = 120;

  void SetUp() override { std::filesystem::create_directory(folder_); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  /// Runs a program in the test's own folder, and says whether it succeeded.
  bool run(const std::string& name, const std::string& arguments, const std::string& environment = "") {
    const auto program = std::filesystem::canonical("/proc/self/exe").replace_filename("example-" + name);
    const std::string command = "cd '" + folder_.string() + "' && env " + environment + " '" + program.string() + "' " +
                                arguments + (validate ? " --validate" : "") + " 2>&1";
    FILE* pipe = popen(command.c_str(), "r");
    output.clear();
    for (int c = 0; (c = std::fgetc(pipe)) != EOF;) {
      output += static_cast<char>(c);
    }
    return pclose(pipe) == 0;
  }

  testing::AssertionResult load(const std::string& file) {
    int columns = 0;
    int rows = 0;
    pixels_.reset(stbi_load((folder_ / file).c_str(), &columns, &rows, nullptr, 3));
    return testing::AssertionResult(columns == width && rows == height) << file << ": " << columns << " by " << rows;
  }

  testing::AssertionResult draws(const std::string& name, const std::string& arguments) {
    return run(name, arguments + " --size 160x120 --out out.png") ? load("out.png")
                                                                  : testing::AssertionFailure() << output;
  }

  /// The linear colour at a distance from the picture's centre, in half heights with y up.
  [[nodiscard]] Rgb at(double x, double y) const {
    const auto column = static_cast<int>((width + x * height) / 2);
    const auto row = static_cast<int>((height - y * height) / 2);
    Rgb color{};
    for (int i = 0; i < 3; ++i) {
      const double srgb = pixels_.get()[3 * (row * width + column) + i] / 255.0;
      color[i] = srgb < 0.04045 ? srgb / 12.92 : std::pow((srgb + 0.055) / 1.055, 2.4);
    }
    return color;
  }

  void expect_triangle() const {
    EXPECT_THAT(at(-1, 0.8), about({0, 0, 0}));
    EXPECT_THAT(at(0, 0.56), about({0.9, 0.05, 0.05}));
    EXPECT_THAT(at(-0.79, -0.63), about({0.05, 0.9, 0.05}));
    EXPECT_THAT(at(0.79, -0.63), about({0.05, 0.05, 0.9}));
  }

  bool validate = weft::test::validating();
  std::string output;

 private:
  std::filesystem::path folder_ = testing::TempDir() + "weft-examples-" + std::to_string(getpid());
  std::unique_ptr<stbi_uc, void (*)(void*)> pixels_{nullptr, stbi_image_free};
};

/// The parameter is the argument that chooses between an image and a window.
class ExampleOn : public Example, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    Example::SetUp();
    if (GetParam().empty() && std::getenv("DISPLAY") == nullptr) {
      GTEST_SKIP() << "there is no display";
    }
  }

  testing::AssertionResult draws(const std::string& name, int frames) {
    testing::AssertionResult result = Example::draws(name, GetParam() + " --frames " + std::to_string(frames));
    EXPECT_THAT(output, testing::Not(HasSubstr("no display")));
    return result;
  }
};

TEST_P(ExampleOn, Triangle) {
  ASSERT_TRUE(draws("triangle", 3));
  expect_triangle();
}

TEST_P(ExampleOn, Cubes) {
  ASSERT_TRUE(draws("cubes", 11));
  EXPECT_THAT(output, HasSubstr("10 frames: planned 1 time, reused the plan 9 times"));
  constexpr double spacing = 0.61;
  for (const double y : {-1.0, 0.0, 1.0}) {
    for (const double x : {-1.0, 0.0, 1.0}) {
      const Rgb color = at(spacing * x, spacing * y);
      const double light = color[2] / 0.4;
      // Without the depth test, a face that is turned away would show, with a light of 0.25.
      EXPECT_GT(light, 0.35);
      EXPECT_THAT(color, about({light * (0.55 + 0.45 * x), light * (0.55 + 0.45 * y), light * 0.4}));
    }
  }
  EXPECT_THAT(at(spacing / 2, spacing / 2), about({0, 0, 0}));
}

TEST_P(ExampleOn, Compute) {
  ASSERT_TRUE(draws("compute", 2));
  ASSERT_THAT(output, HasSubstr("area: "));
  EXPECT_NEAR(std::stod(output.substr(output.find("area: ") + 6)), 1.52, 0.03);
  EXPECT_THAT(at(0.5, 0), about({0, 0, 0}));
  EXPECT_GT(at(1, 0)[2], 0.1);
}

TEST_P(ExampleOn, MeshShader) {
  const testing::AssertionResult drawn = draws("mesh_shader", 1);
  if (output.find("has no mesh shaders") != std::string::npos) {
    GTEST_SKIP() << output;
  }
  ASSERT_TRUE(drawn);
  constexpr double third = 2 * std::numbers::pi / 3;
  for (int petal = 0; petal < 12; ++petal) {
    const double angle = petal * std::numbers::pi / 6;
    const auto wave = [&](double phase) { return std::pow(0.5 + 0.5 * std::cos(angle - phase), 2); };
    EXPECT_THAT(at(0.6 * std::cos(angle), 0.6 * std::sin(angle)), about({wave(0), wave(third), wave(2 * third)}));
    EXPECT_THAT(at(0.8 * std::cos(angle + third / 8), 0.8 * std::sin(angle + third / 8)), about({0, 0, 0}));
  }
}

TEST_P(ExampleOn, History) {
  constexpr int frames = 6;
  ASSERT_TRUE(draws("history", frames));
  for (int frame = 0; frame < 24; ++frame) {
    const double angle = frame * std::numbers::pi / 12;
    const double left = frame < frames ? std::pow(0.8, frames - 1 - frame) : 0;
    EXPECT_THAT(at(0.7 * std::cos(angle), -0.7 * std::sin(angle)), about({left, 0.6 * left, 0.1 * left})) << frame;
  }
}

TEST_P(ExampleOn, ExistingEngine) {
  ASSERT_TRUE(draws("existing_engine", 3));
  EXPECT_THAT(at(-1, 0.5), about({0.1, 0.3, 0.8}));
  EXPECT_THAT(at(0, -0.5), about({0.1, 0.5, 0.1}));
  EXPECT_THAT(at(0, 0.5), about({1, 0.8, 0.2}));
}

INSTANTIATE_TEST_SUITE_P(, ExampleOn, testing::Values("--headless", ""),
                         [](const auto& run) { return run.param.empty() ? "Window" : "Headless"; });

TEST_F(Example, WritesAPictureWhenThereIsNoDisplay) {
  ASSERT_TRUE(run("triangle", "--size 160x120", "-u DISPLAY -u WAYLAND_DISPLAY")) << output;
  EXPECT_THAT(output, HasSubstr("triangle.png"));
  ASSERT_TRUE(load("triangle.png"));
  expect_triangle();
}

TEST_F(Example, TheTutorialRunsInAWindow) {
  if (std::getenv("DISPLAY") == nullptr) {
    GTEST_SKIP() << "there is no display";
  }
  validate = false;
  EXPECT_TRUE(run("tutorial", "4 2")) << output;
}

TEST_F(Example, EachSaysWhatItIs) {
  validate = false;
  for (const char* name : {"triangle", "cubes", "compute", "mesh_shader", "history", "existing_engine", "tutorial"}) {
    EXPECT_TRUE(run(name, "--version"));
    EXPECT_THAT(output, testing::MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+\n")) << name;
    EXPECT_TRUE(run(name, "--help"));
    EXPECT_THAT(output, testing::ContainsRegex("[Uu]sage")) << name;
  }
}

TEST_F(Example, SaysWhatIsWrongWithItsArguments) {
  EXPECT_FALSE(run("triangle", "--headless --backend glide"));
  EXPECT_THAT(output, HasSubstr("glide"));
  EXPECT_FALSE(run("triangle", "--headless --size 0x10"));
  EXPECT_THAT(output, HasSubstr("--size"));
  EXPECT_FALSE(run("triangle", "--headless --frames 1 --size 8x8 --out missing/out.png"));
  EXPECT_THAT(output, HasSubstr("missing/out.png"));
}

}  // namespace
