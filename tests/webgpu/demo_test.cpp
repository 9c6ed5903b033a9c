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
  const Shot vulkan = picture("vulkan", "");
  // At most one pixel in a hundred may differ by more than 2 of 255. The UI names the executor and shows its figures.
  constexpr double most = 0.01;
  EXPECT_LE(share_changed(vulkan, picture("webgpu", ""), 2), most);
  EXPECT_GT(share_changed(vulkan, picture("webgpu", "--hide ui"), 2), 5 * most) << "the UI counts";
}

}  // namespace
}  // namespace renderer::test
