// The examples and the whole demo, with its UI, on each executor beside Vulkan.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "renderer/command.hpp"
#include "renderer/shot.hpp"

namespace renderer::test {
namespace {

/// At most this share of the pixels differs by more than so many of 255 in a channel.
struct Tolerance {
  int difference = 2;
  double share = 0.001;
};

struct Executor {
  std::string name;
  Tolerance multisampled{};
};

void PrintTo(const Executor& executor, std::ostream* out) { *out << executor.name; }  // NOLINT(*-identifier-naming)

class Pictures : public testing::TestWithParam<Executor> {
 protected:
  void expect_match(const std::string& command, Tolerance tolerance = {}) {
    const Shot expected = picture(command, "vulkan");
    EXPECT_GT(expected.count([&](glm::ivec2 pixel) { return expected.at(pixel) != expected.at({0, 0}); }), 100);
    EXPECT_LE(share_changed(expected, picture(command, GetParam().name), tolerance.difference), tolerance.share)
        << command;
  }

 private:
  Shot picture(const std::string& command, const std::string& backend) {
    const std::string file = scratch_.path(backend + ".png");
    const Outcome outcome = run(fmt::format("{} --backend {} --out '{}'", command, backend, file));
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    return Shot::load(file);
  }

  weft::test::TempFolder scratch_;
};

TEST_P(Pictures, OfTheExamplesMatchVulkans) {
  for (const std::string name : {"triangle", "cubes", "compute", "history"}) {
    const auto program = std::filesystem::canonical("/proc/self/exe").replace_filename("example-" + name);
    expect_match(fmt::format("'{}' --headless --size 160x120 --frames 6", program.string()));
  }
}

TEST_P(Pictures, OfTheDemoMatchVulkans) {
  const std::string demo = demo_command() + " --size 320x180 --frames 3 --shadow-size 256";
  expect_match(demo + " --msaa 1");
  expect_match(demo + " --msaa 4", GetParam().multisampled);
}

std::vector<Executor> executors() {
  std::vector<Executor> built;
#ifdef WEFT_HAS_WEBGPU
  // wgpu ignores `centroid`, which shows only with several samples.
  built.push_back({"webgpu", {8, 0.01}});
#endif
#ifdef WEFT_HAS_D3D12
  built.push_back({"d3d12"});
#endif
  return built;
}

INSTANTIATE_TEST_SUITE_P(, Pictures, testing::ValuesIn(executors()), testing::PrintToStringParamName());

}  // namespace
}  // namespace renderer::test
