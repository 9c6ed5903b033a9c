// Building in the background: variants, the caches on disk and hot reload.

#include <chrono>
#include <thread>

#include "pipeline/drawing.hpp"
#include "support/temp_folder.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Whether `condition` comes true. The limit only keeps a failure from hanging.
template <class Condition>
bool eventually(Condition condition) {
  for (int i = 0; i < 6000 && !condition(); ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return condition();
}

class Builds : public DrawingTest {
 protected:
  Builds() {
    folder_.write("value.glsl", "const uint value = 1;");
    folder_.write("value.comp",
                  "#include \"value.glsl\"\nbuffer Out { uint result; };\nvoid main() { result = value; }");
    folder_.write("value.frag", "#include \"value.glsl\"\nout vec4 o;\nvoid main() { o = vec4(value / 255.0); }");
  }

  [[nodiscard]] GpuOptions options() const override {
    return {.shader_paths = {folder_.path()}, .cache_directory = folder_.path("cache")};
  }

  /// The "null" executor runs nothing, so there this only checks that the frame is accepted.
  void expect_value(std::uint32_t got, std::uint32_t expected) {
    if (gpu().info().backend != "null") {
      EXPECT_EQ(got, expected);
    }
  }

  std::uint32_t drawn_with(const Pipeline& pipeline, Format format = Format::rgba8_unorm, std::uint32_t samples = 1) {
    Frame frame = gpu().frame();
    Image target = canvas(frame, format);
    frame.draw("draw", {.color = {{target, clear()}}, .samples = samples}, pipeline, {}, {.count = 3});
    return finish(frame, target)[0][0];
  }

  void restart() {
    TearDown();
    SetUp();
  }

  TempFolder folder_;
};

TEST_F(Builds, OneDescriptionServesEveryPassAndBuildsEachVariantOnce) {
  const Pipeline pipeline = gpu().pipeline({.fragment = "value.frag"});
  for (int round = 0; round < 2; ++round) {
    expect_value(drawn_with(pipeline), 1);
    expect_value(drawn_with(pipeline, Format::bgra8_unorm), 1);
    expect_value(drawn_with(pipeline, Format::rgba8_unorm, 4), 1);
    EXPECT_EQ(gpu().stats().pipelines_built, 3);
  }
  EXPECT_EQ(gpu().stats().shaders_compiled, 2);
}

TEST_F(Builds, APreparedVariantIsReadyWithoutAnyoneWaiting) {
  const Pipeline pipeline = gpu().pipeline({.fragment = "value.frag"});
  const Kernel kernel = gpu().kernel("value.comp");
  const Variant variant{.color = {Format::rgba8_unorm}, .samples = 4};
  EXPECT_FALSE(pipeline.ready(variant));
  pipeline.prepare(variant);
  ASSERT_TRUE(eventually([&] { return pipeline.ready(variant) && kernel.ready(); }));
  EXPECT_FALSE(pipeline.ready({.color = {Format::rgba8_unorm}}));
  expect_value(drawn_with(pipeline, Format::rgba8_unorm, 4), 1);
  EXPECT_EQ(gpu().stats().pipelines_built, 2);
}

TEST_F(Builds, AVariantThatCannotBePreparedIsLogged) {
  const Pipeline pipeline = gpu().pipeline({.fragment = "value.frag"});
  pipeline.prepare({.color = {Format::rgba8_unorm}, .samples = 3});
  std::vector<std::string> messages;
  EXPECT_TRUE(eventually([&] { return !(messages = messages.empty() ? take_messages() : messages).empty(); }));
  EXPECT_THAT(messages, ElementsAre(HasSubstr("3 sample")));
}

TEST_F(Builds, ThreadsMayMakeUseAndDropPipelinesWhileTheyReload) {
  const Pipeline shared = gpu().pipeline({.fragment = "value.frag"});
  const auto work = [&](Format format) {
    for (int i = 0; i < 8; ++i) {
      const Pipeline dropped = gpu().pipeline({.fragment = "value.frag", .defines = {{"ROUND", std::to_string(i)}}});
      dropped.prepare({.color = {format}});
      shared.prepare({.color = {format}});
      if (i % 2 == 0) {
        EXPECT_OK(dropped.status());
      }
    }
  };
  {
    const std::jthread first(work, Format::rgba8_unorm);
    const std::jthread second(work, Format::rgba16_float);
    for (int i = 2; i <= 5; ++i) {
      std::filesystem::rename(folder_.write("next", "const uint value = " + std::to_string(i) + ";"),
                              folder_.path("value.glsl"));
      EXPECT_OK(gpu().reload_shaders());
    }
  }
  expect_value(drawn_with(shared), 5);
}

TEST_F(Builds, APipelineKeepsTheWorkingDirectoryThatItWasMadeIn) {
  folder_.write("here/local.comp", "buffer Out { uint result; }; void main() { result = 1; }");
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder_.path("here"));
  const Kernel kernel = gpu().kernel("local.comp");
  std::filesystem::current_path(before);
  expect_value(result_of(kernel), 1);
  folder_.write("here/local.comp", "buffer Out { uint result; }; void main() { result = 2; }");
  EXPECT_OK(gpu().reload_shaders());
  expect_value(result_of(kernel), 2);
}

TEST_F(Builds, ASecondStartCompilesNothing) {
  expect_value(result_of(gpu().kernel("value.comp")), 1);
  EXPECT_EQ(gpu().stats().shaders_compiled, 1);
  restart();
  expect_value(result_of(gpu().kernel("value.comp")), 1);
  EXPECT_EQ(gpu().stats().shaders_compiled, 0);
}

TEST_F(Builds, ADamagedOrForeignDriverCacheIsReplaced) {
  const auto run = [&] {
    expect_value(result_of(gpu().kernel("value.comp")), 1);
    restart();
  };
  run();
  const std::string kept = folder_.path("cache/pipelines");
  if (gpu().info().backend != "vulkan") {
    return;  // Only Vulkan hands its cache out.
  }
  const std::filesystem::path file = std::filesystem::directory_iterator(kept)->path();
  const std::uintmax_t size = std::filesystem::file_size(file);
  // An entry that is whole, but was saved for something else, is as foreign as another driver's.
  const std::filesystem::path foreign = std::filesystem::directory_iterator(folder_.path("cache/shaders"))->path();
  for (const bool truncated : {true, false}) {
    TearDown();
    if (truncated) {
      std::filesystem::resize_file(file, size - 1);
    } else {
      std::filesystem::copy_file(foreign, file, std::filesystem::copy_options::overwrite_existing);
    }
    SetUp();
    run();
    EXPECT_EQ(std::filesystem::file_size(file), size);
  }
}

TEST_F(Builds, AReloadFollowsIncludesAndRebuildsTheVariantsInUse) {
  const Pipeline pipeline = gpu().pipeline({.fragment = "value.frag"});
  const Kernel kernel = gpu().kernel("value.comp");
  const Kernel unrelated = gpu().kernel({Shader::glsl("void main() {}")});
  expect_value(drawn_with(pipeline), 1);
  expect_value(result_of(kernel), 1);
  EXPECT_OK(gpu().reload_shaders());
  EXPECT_EQ(gpu().stats().pipelines_built, 3);

  folder_.write("value.glsl", "const uint value = 2;");
  EXPECT_OK(gpu().reload_shaders());
  EXPECT_EQ(gpu().stats().pipelines_built, 5);
  EXPECT_TRUE(pipeline.ready({.color = {Format::rgba8_unorm}}));
  expect_value(drawn_with(pipeline), 2);
  expect_value(result_of(kernel), 2);
  EXPECT_EQ(gpu().stats().pipelines_built, 5);
}

TEST_F(Builds, AFailedReloadKeepsTheOldBuildAndNamesTheLine) {
  const Pipeline pipeline = gpu().pipeline({.fragment = "value.frag"});
  expect_value(drawn_with(pipeline), 1);
  folder_.write("value.glsl", "\nconst uint value = oops;");
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(
        fails_with(gpu().reload_shaders(), ErrorCode::shader_compilation, {"value.glsl:2:", "builds_test.cpp"}));
  }
  EXPECT_THAT(take_messages(), ElementsAre(HasSubstr("value.glsl:2:")));
  EXPECT_OK(pipeline.status());
  expect_value(drawn_with(pipeline), 1);

  // This compiles, but no longer fits the target that is in use.
  folder_.write("value.frag", "out uvec4 o; void main() { o = uvec4(7); }");
  EXPECT_TRUE(fails_with(gpu().reload_shaders(), ErrorCode::pipeline_mismatch, {"rgba8_unorm"}));
  EXPECT_EQ(take_messages().size(), 1);
  expect_value(drawn_with(pipeline), 1);

  folder_.write("value.frag", "out vec4 o; void main() { o = vec4(3 / 255.0); }");
  EXPECT_OK(gpu().reload_shaders());
  expect_value(drawn_with(pipeline), 3);
}

TEST_F(Builds, AReloadReadsFilesWhoseLinesEndInCarriageReturns) {
  const Kernel kernel = gpu().kernel("value.comp");
  expect_value(result_of(kernel), 1);
  folder_.write("value.glsl", "\r\rconst uint value = oops;\r");
  EXPECT_TRUE(fails_with(gpu().reload_shaders(), ErrorCode::shader_compilation, {"value.glsl:3:"}));
  EXPECT_EQ(take_messages().size(), 1);
  folder_.write("value.glsl", "\r\rconst uint value = __LINE__;\r");
  EXPECT_OK(gpu().reload_shaders());
  expect_value(result_of(kernel), 3);
}

TEST_F(Builds, AFirstBuildThatFailedRecovers) {
  const Kernel kernel = gpu().kernel("later.comp");
  EXPECT_TRUE(fails_with(kernel.status(), ErrorCode::shader_not_found));
  folder_.write("later.comp", "#include \"later.glsl\"\n");
  EXPECT_TRUE(fails_with(gpu().reload_shaders(), ErrorCode::shader_compilation, {"later.glsl"}));
  EXPECT_EQ(take_messages().size(), 1);
  folder_.write("later.glsl", "#include \"value.comp\"\n");
  EXPECT_OK(gpu().reload_shaders());
  expect_value(result_of(kernel), 1);
}

TEST_F(Builds, AFrameThatIsBeingDeclaredOutlivesAReloadAndOldBuildsGo) {
  const Kernel kernel = gpu().kernel("value.comp");
  std::vector<std::uint64_t> objects;
  for (std::uint32_t value = 1; value <= 24; ++value) {
    Frame frame = gpu().frame();
    Buffer result = frame.buffer("result", 4);
    frame.dispatch("run", kernel, {{"result", overwrite(result)}}, groups(1));
    folder_.write("value.glsl", "const uint value = " + std::to_string(value + 1) + ";");
    EXPECT_OK(gpu().reload_shaders());
    expect_value(finish<std::uint32_t>(frame, result)[0], value);
    objects.push_back(gpu().stats().objects);
  }
  // A build is at least two objects.
  EXPECT_LT(objects[23], objects[11] + 12 * 2);
}

class Watching : public Builds {
  [[nodiscard]] GpuOptions options() const override {
    GpuOptions chosen = Builds::options();
    chosen.hot_reload = true;
    return chosen;
  }
};

TEST_F(Watching, ASavedFileIsTakenUpWhileFramesRun) {
  const Kernel kernel = gpu().kernel("value.comp");
  expect_value(result_of(kernel), 1);
  std::filesystem::rename(folder_.write("next", "const uint value = 2;"), folder_.path("value.glsl"));
  EXPECT_TRUE(eventually([&] {
    result_of(kernel);
    return gpu().stats().pipelines_built == 2;
  }));
  EXPECT_OK(gpu().reload_shaders());
  expect_value(result_of(kernel), 2);
  EXPECT_EQ(gpu().stats().pipelines_built, 2);
}

}  // namespace
}  // namespace weft::test
