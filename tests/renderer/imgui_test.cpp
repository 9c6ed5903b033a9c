#include "weft/imgui.hpp"

#include "studio.hpp"

namespace renderer::test {

namespace {

using weft::Format;

class DearImGui : public PictureTest {
 protected:
  void SetUp() override {
    ImGui::CreateContext();
    ImGui::GetIO().IniFilename = nullptr;
    ImGui::GetIO().DisplaySize = {16, 16};
    ui.emplace(gpu());
  }

  void TearDown() override {
    ui.reset();
    ImGui::DestroyContext();
    PictureTest::TearDown();
  }

  /// Draws what `paint` adds over blue, at `scale` pixels for each of ImGui's.
  weft::Result<Shot> draw(const std::function<void(weft::Frame&, ImDrawList&)>& paint, int scale = 1) {
    const auto side = static_cast<std::uint32_t>(16 * scale);
    weft::Frame frame = gpu().frame();
    weft::Image target = frame.image("target", {.format = Format::rgba8_srgb, .size = {side, side}});
    frame.raster("blue", {.color = {{target, weft::clear(0, 0, 1, 1)}}});
    ImGui::NewFrame();
    paint(frame, *ImGui::GetForegroundDrawList());
    ImGui::Render();
    ui->draw(frame, target, *ImGui::GetDrawData());
    const weft::Readback ticket = frame.readback("read", target);
    return frame.submit().map([&] { return Shot{16 * scale, 16 * scale, weft::test::values<std::uint8_t>(ticket)}; });
  }

  /// The colour in which an image is shown.
  glm::ivec3 shown(const std::function<weft::Image(weft::Frame&)>& make, const weft::ImGuiView& view) {
    const weft::Result<Shot> shot = draw([&](weft::Frame& frame, ImDrawList& list) {
      list.AddImage(ui->show(frame, make(frame), view), {0, 0}, {16, 16});
    });
    EXPECT_OK(shot);
    return shot ? shot->at({8, 8}) : glm::ivec3(-9);
  }

  std::optional<weft::ImGuiRenderer> ui;
};

TEST_F(DearImGui, KeepsItsColoursAndClipsAtAnyScale) {
  for (const int scale : {1, 2}) {
    const weft::Result<Shot> shot = draw(
        [](weft::Frame&, ImDrawList& list) {
          ImGui::GetBackgroundDrawList()->AddRectFilled({12, 12}, {16, 16}, IM_COL32_WHITE);
          list.PushClipRect({-5, 0}, {8, 4});
          list.AddRectFilled({0, 0}, {16, 16}, IM_COL32(200, 100, 30, 255));
          list.PopClipRect();
        },
        scale);
    ASSERT_OK(shot);
    EXPECT_LE(largest_difference(shot->at(glm::ivec2(8, 4) * scale - 1), {200, 100, 30}), 1);
    EXPECT_EQ(shot->count([&](glm::ivec2 at) { return shot->at(at) != glm::ivec3(0, 0, 255); }),
              (32 + 16) * scale * scale);
  }
}

TEST_F(DearImGui, DrawsMoreVerticesThanItsIndicesCanCount) {
  const weft::Result<Shot> shot = draw([](weft::Frame&, ImDrawList& list) {
    for (int i = 0; i < 17'000; ++i) {
      list.AddRectFilled({0, 0}, {1, 1}, IM_COL32_BLACK);
    }
    list.AddRectFilled({8, 8}, {9, 9}, IM_COL32_WHITE);
  });
  ASSERT_OK(shot);
  EXPECT_EQ(shot->grey({8, 8}), 255);
}

TEST_F(DearImGui, ShowsATexture) {
  const weft::Texture green =
      gpu().texture("green", {.format = Format::rgba8_srgb}, std::array<std::uint8_t, 4>{0, 99, 0, 255});
  const weft::Result<Shot> shot =
      draw([&](weft::Frame&, ImDrawList& list) { list.AddImage(ui->show(green), {0, 0}, {16, 16}); });
  ASSERT_OK(shot);
  EXPECT_LE(largest_difference(shot->at({8, 8}), {0, 99, 0}), 1);
}

TEST_F(DearImGui, ShowsAnyKindOfImage) {
  const auto depth_layer = [](weft::Frame& frame) {
    weft::Image image = frame.image("depth", {.format = Format::d32_float, .size = {4, 4}, .mips = 2, .layers = 3});
    frame.raster("clear", {.depth = {image, weft::clear_depth(0.25F), weft::mip(1).layers(2)}});
    return image;
  };
  EXPECT_LE(largest_difference(shown(depth_layer, {.mip = 1, .layer = 2, .high = 0.5F}), glm::ivec3(188)), 1);

  const auto integers = [](weft::Frame& frame) {
    weft::Image image = frame.image("ids", {.format = Format::rg32_uint, .size = {40, 4}});
    frame.raster("clear", {.color = {{image, weft::clear_integer(5, 1000)}}});
    return image;
  };
  EXPECT_EQ(shown(integers, {.high = 1000, .channel = 1, .longest_side = 8}), glm::ivec3(255));

  const auto samples = [](weft::Frame& frame) {
    weft::Image image = frame.image("samples", {.format = Format::rgba8_unorm, .size = {4, 4}, .samples = 4});
    frame.raster("clear", {.color = {{image, weft::clear(1, 0, 0, 0)}}});
    return image;
  };
  EXPECT_EQ(shown(samples, {}), glm::ivec3(255, 0, 0));

  const auto volume = [](weft::Frame& frame) {
    weft::Image image = frame.image("volume", {.format = Format::rgba8_unorm, .size = {1, 1, 2}});
    frame.upload("fill", image, std::array<std::uint8_t, 8>{255, 0, 0, 0, 0, 255, 0, 0});
    return image;
  };
  EXPECT_EQ(shown(volume, {.layer = 1}), glm::ivec3(0, 255, 0));
}

TEST_F(DearImGui, ShowsTwoVersionsOfOneImage) {
  const weft::Result<Shot> shot = draw([&](weft::Frame& frame, ImDrawList& list) {
    weft::Image image = frame.image("image", {.format = Format::rgba8_unorm});
    frame.clear("red", image, weft::clear(1, 0, 0));
    const weft::Image red = image;
    frame.clear("green", image, weft::clear(0, 1, 0));
    list.AddImage(ui->show(frame, red), {0, 0}, {8, 16});
    list.AddImage(ui->show(frame, image), {8, 0}, {16, 16});
  });
  ASSERT_OK(shot);
  EXPECT_EQ(shot->at({4, 8}), glm::ivec3(255, 0, 0));
  EXPECT_EQ(shot->at({12, 8}), glm::ivec3(0, 255, 0));
}

TEST_F(DearImGui, AnIdThatWasNotGivenOutFailsTheFrame) {
  for (ImTextureID id : {ImTextureID(nullptr), ImTextureID(this)}) {
    const weft::Result<Shot> shot = draw([&](weft::Frame&, ImDrawList& list) { list.AddImage(id, {0, 0}, {8, 8}); });
    EXPECT_TRUE(weft::test::fails_with(shot, weft::ErrorCode::callback_failed, {"ImTextureID"}));
  }
}

}  // namespace

}  // namespace renderer::test
