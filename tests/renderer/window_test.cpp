// The demo's real window, driven by xdotool as a user would drive it.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "command.hpp"

// Xlib's macros would break the headers above.
#include <X11/Xlib.h>
#include <X11/Xutil.h>

namespace renderer::test {

namespace {

/// Whether `holds` becomes true within a minute.
template <class Condition>
bool eventually(const Condition& holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (std::chrono::steady_clock::now() < deadline) {
    if (holds()) {
      return true;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return false;
}

class DemoWindow : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(display_) << "the test needs an X display";
    demo_.emplace(fmt::format("echo $$; exec {} '{}' --size 760x410 --view unlit --shadow-size 256", demo_command(),
                              write_red_triangle(scratch_)));
    process_ = std::stoi(demo_->read_line());
    ASSERT_TRUE(eventually([&] {
      window_ = std::atol(
          run(fmt::format("xdotool search --all --onlyvisible --pid {} --name MSAA", process_)).output.c_str());
      return window_ != 0;
    }));
  }

  void TearDown() override {
    if (process_ != 0) {
      kill(process_, SIGTERM);
      ADD_FAILURE() << demo_->finish().output;
    }
  }

  std::string xdotool(const std::string& command) const {
    return run("xdotool " + fmt::format(fmt::runtime(command), window_)).output;
  }

  void click(int x, int y) const { xdotool(fmt::format("mousemove --window {{0}} {} {} click 1", x, y)); }

  /// The title says what the last frame drew.
  [[nodiscard]] bool title_becomes(const std::string& title) const {
    return eventually([&] { return xdotool("getwindowname {}") == title + "\n"; });
  }

  /// How many of the pixels that the X server shows to the left of the panel are pure red, and partly red.
  [[nodiscard]] std::pair<int, int> red_pixels() const {
    XWindowAttributes window{};
    XGetWindowAttributes(display_.get(), window_, &window);
    XImage* image = XGetImage(display_.get(), window_, 0, 0, window.width - 270, window.height, AllPlanes, ZPixmap);
    std::pair<int, int> counts;
    for (int i = 0; i < image->width * image->height; ++i) {
      const unsigned long color = XGetPixel(image, i % image->width, i / image->width) & 0xFFFFFFU;
      if (color == 0xFF0000U) {
        ++counts.first;
      } else if ((color >> 16U) > (color >> 8U & 0xFFU) + 50) {
        ++counts.second;
      }
    }
    XDestroyImage(image);
    return counts;
  }

  Outcome press_escape() {
    xdotool("windowfocus {} key Escape");
    process_ = 0;
    return demo_->finish();
  }

 private:
  std::unique_ptr<Display, int (*)(Display*)> display_{XOpenDisplay(nullptr), XCloseDisplay};
  weft::test::TempFolder scratch_;
  std::optional<Command> demo_;
  pid_t process_ = 0;
  Window window_ = 0;
};

TEST_F(DemoWindow, IsResizedAndObeysClicksOnMsaaAndWireframe) {
  ASSERT_TRUE(title_becomes("Weft: unlit, 4x MSAA, 760x410"));
  ASSERT_TRUE(eventually([&] { return red_pixels().first > 20'000 && red_pixels().second > 200; }));

  xdotool("windowsize {} 640 300");
  ASSERT_TRUE(title_becomes("Weft: unlit, 4x MSAA, 640x300"));

  click(434, 46);
  ASSERT_TRUE(title_becomes("Weft: unlit, 1x MSAA, 640x300"));
  ASSERT_TRUE(eventually([&] { return red_pixels().first > 10'000 && red_pixels().second == 0; }));

  click(398, 96);
  ASSERT_TRUE(title_becomes("Weft: wireframe, 1x MSAA, 640x300"));
  ASSERT_TRUE(eventually([&] { return red_pixels().first > 200 && red_pixels().first < 2'000; }));

  click(398, 73);
  ASSERT_TRUE(title_becomes("Weft: lit, 1x MSAA, 640x300"));
  xdotool("windowsize {} 301 203");
  ASSERT_TRUE(title_becomes("Weft: lit, 1x MSAA, 301x203"));

  const Outcome outcome = press_escape();
  EXPECT_EQ(outcome.status, 0) << outcome.output;
}

}  // namespace

}  // namespace renderer::test
