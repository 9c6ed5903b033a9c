// The whole demo, with its UI, on both executors.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "renderer/command.hpp"
#include "renderer/shot.hpp"

namespace renderer::test {
namespace {

TEST(DemoOnWebGpu, MatchesVulkan) {
  const Scratch scratch;
  const auto picture = [&](const std::string& backend, const char* arguments) {
    const std::string file = scratch.path(backend + ".png");
    const Outcome outcome = run(fmt::format("{} --backend {} --size 320x180 --frames 3 --shadow-size 256 {} --out '{}'",
                                            demo_command(), backend, arguments, file));
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    return Shot::load(file);
  };
  EXPECT_LE(share_changed(picture("vulkan", "--msaa 1"), picture("webgpu", "--msaa 1"), 2), 0.001);
  // wgpu ignores `centroid`, which shows only with several samples.
  EXPECT_LE(share_changed(picture("vulkan", "--msaa 4"), picture("webgpu", "--msaa 4"), 8), 0.01);
}

}  // namespace
}  // namespace renderer::test
