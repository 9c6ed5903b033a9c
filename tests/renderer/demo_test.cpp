// bin/weft-demo, as a user runs it.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "command.hpp"
#include "shot.hpp"
#include "support/temp_folder.hpp"

namespace renderer::test {

namespace {

using testing::AllOf;
using testing::HasSubstr;

class Demo : public testing::Test {
 protected:
  /// It runs in a folder of its own, with no display.
  Outcome demo(const std::string& arguments) {
    return run(
        fmt::format("cd '{}' && env -u DISPLAY -u WAYLAND_DISPLAY {} {}", scratch.path(), demo_command(), arguments));
  }

  weft::test::TempFolder scratch;
};

TEST_F(Demo, SaysWhatItIs) {
  EXPECT_THAT(demo("--version").output, testing::MatchesRegex("weft-demo [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  const Outcome help = demo("--help");
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.output, AllOf(HasSubstr("--headless"), HasSubstr("wireframe"), HasSubstr("ssao")));
}

TEST_F(Demo, NamesWhatIsWrong) {
  for (const auto& [arguments, word] : {std::pair{"--size 100", "--size"},
                                        {"--size 0x10", "--size"},
                                        {"--view shiny", "shiny"},
                                        {"--hide fog,rain", "rain"},
                                        {"--msaa 3", "--msaa"},
                                        {"--frames 0", "--frames"},
                                        {"--sun 10", "--sun"},
                                        {"--sun nan,3", "--sun"},
                                        {"--backend glide", "glide"},
                                        {"lost.glb", "lost.glb"},
                                        {"--out lost/a.png", "lost/a.png"},
                                        {"--report lost/a.html", "lost/a.html: its folder"}}) {
    const Outcome outcome = demo(arguments);
    EXPECT_THAT(outcome.status, testing::AnyOf(1, 2)) << arguments;
    EXPECT_THAT(outcome.output, HasSubstr(word));
  }
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
}

TEST_F(Demo, NeverWritesOverItsModel) {
  write_red_triangle(scratch);
  for (const char* option : {"--out", "--report", "--trace"}) {
    EXPECT_THAT(demo(fmt::format("triangle.gltf {} ./triangle.gltf", option)).output, HasSubstr("it is the model"));
  }
}

TEST_F(Demo, WithoutADisplayItWritesAPictureAndSaysWhere) {
  const Outcome outcome = demo("--size 192x108 --frames 3 --shadow-size 256 --cascades --stats");
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("/weft-demo.png"), HasSubstr("fog/scatter"), HasSubstr("CPU time"),
                                    HasSubstr("with aliasing")));
  const Shot shot = Shot::load(scratch.path("weft-demo.png"));
  ASSERT_EQ(shot.width, 192);
  ASSERT_EQ(shot.height, 108);
  EXPECT_GT(shot.count([&](glm::ivec2 at) { return shot.at(at).g > shot.at(at).b + 15; }), 192 * 108 / 10) << "grass";
}

TEST_F(Demo, DrawsAModelAsTheOptionsSay) {
  const Outcome outcome = demo(fmt::format(
      "--hide ui,fog '{}' --view unlit --msaa 1 --eye 0,1,4 --look-at 0,1,0 --size 32x24 --frames 1 --out a.png",
      write_red_triangle(scratch)));
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_EQ(Shot::load(scratch.path("a.png")).at({16, 12}), glm::ivec3(255, 0, 0));
}

// These are large, and not part of the project.
TEST_F(Demo, DrawsEveryModelInTheSharedFolderIfThereIsOne) {
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(shared_models(), no_folder)) {
    if (entry.path().extension() == ".gltf" || entry.path().extension() == ".glb") {
      const std::string common =
          fmt::format("'{}' --size 96x96 --frames 1 --shadow-size 256 --hide ui", entry.path().string());
      const Outcome outcome = demo(common + " --out a.png");
      EXPECT_EQ(outcome.status, 0) << outcome.output;
      EXPECT_EQ(demo(common + " --hide shadows --out b.png").status, 0);
      EXPECT_GT(share_changed(Shot::load(scratch.path("a.png")), Shot::load(scratch.path("b.png")), 20), 0.02)
          << entry.path();
    }
  }
}

}  // namespace

}  // namespace renderer::test
