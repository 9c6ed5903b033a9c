// Real windows. Their pixels are read from the X server, so they are what the user would see.

#include <vulkan/vulkan_core.h>
//
#include <chrono>
#include <thread>

#include "support/gpu_test.hpp"
#include "weft/glfw.hpp"
#include "weft/vulkan.hpp"
// Xlib's macros come last.
#include <X11/Xutil.h>
#undef Status

namespace weft::test {
namespace {

constexpr std::uint32_t red = 0xFF0000;
constexpr std::uint32_t green = 0x00FF00;

using Handle = std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)>;

/// Waits until `holds`, for long enough on a busy machine.
template <class Condition>
bool eventually(Condition holds) {
  for (int i = 0; i < 1000; ++i) {
    glfwPollEvents();
    if (holds()) {
      return true;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

std::uint32_t pixel_at(const Handle& handle, int x, int y) {
  XImage* image = XGetImage(glfwGetX11Display(), glfwGetX11Window(handle.get()), x, y, 1, 1, AllPlanes, ZPixmap);
  const auto pixel = static_cast<std::uint32_t>(XGetPixel(image, 0, 0) & 0xFFFFFFU);
  XDestroyImage(image);
  return pixel;
}

bool shows(const Handle& handle, std::uint32_t color, int x = 0, int y = 0) {
  return eventually([&] { return pixel_at(handle, x, y) == color; });
}

class Windows : public GpuTest {
 protected:
  static void SetUpTestSuite() { has_display = glfwInit() == GLFW_TRUE; }
  static void TearDownTestSuite() { glfwTerminate(); }

  void SetUp() override {
    if (!has_display) {
      GTEST_SKIP() << "there is no display";
    }
    GpuTest::SetUp();
  }

  static Handle open(int x = 0) {
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    Handle handle(glfwCreateWindow(40, 30, "test", nullptr, nullptr), glfwDestroyWindow);
    glfwSetWindowPos(handle.get(), x, 0);
    return handle;
  }

  static void set_size(const Handle& handle, std::uint32_t width, std::uint32_t height) {
    glfwSetWindowSize(handle.get(), static_cast<int>(width), static_cast<int>(height));
    ASSERT_TRUE(eventually([&] { return glfw::size(handle.get()) == Extent{width, height}; }));
  }

  /// Gives what was drawn to.
  ImageDesc fill(const Window& window, ClearColor color) {
    Frame frame = gpu().frame();
    Image screen = frame.acquire(window);
    frame.raster("fill", {.color = {{screen, color}}});
    const ImageDesc desc = frame.describe(screen);
    EXPECT_OK(frame.submit());
    return desc;
  }

  static inline bool has_display = false;
};

TEST_F(Windows, ShowThePictureWithYUp) {
  const Handle handle = open();
  const Window window = glfw::window(gpu(), handle.get());
  const Pipeline upper_half = gpu().pipeline({.vertex = Shader::glsl(R"(#version 450
    void main() { gl_Position = vec4(vec2[](vec2(-3, 0), vec2(3, 0), vec2(0, 3))[gl_VertexIndex], 0, 1); })"),
                                              .fragment = Shader::glsl(R"(#version 450
    layout(location = 0) out vec4 color;
    void main() { color = vec4(0, 1, 0, 1); })"),
                                              .cull = Cull::back});
  Frame frame = gpu().frame();
  Image screen = frame.acquire(window);
  frame.draw("half", {.color = {{screen, clear(1, 0, 0, 1)}}, .samples = 4}, upper_half, {}, {.count = 3});
  ASSERT_OK(frame.submit());
  EXPECT_TRUE(shows(handle, green, 20, 2));
  EXPECT_TRUE(shows(handle, red, 20, 27));
}

TEST_F(Windows, FollowTheirSizeWithFlatMemory) {
  const Handle handle = open();
  const Window window = glfw::window(gpu(), handle.get());
  std::uint64_t most_objects = 0;
  for (std::uint32_t i = 0; i < 60; ++i) {
    set_size(handle, 20 + i, 80 - i);
    ASSERT_TRUE(glfw::poll(window, handle.get()));
    EXPECT_EQ(fill(window, clear(0, 1, 0, 1)).size.width, 20 + i);
    ASSERT_OK(gpu().graph().wait());
    most_objects = i < 30 ? std::max(most_objects, gpu().stats().objects) : most_objects;
    EXPECT_LE(gpu().stats().objects, most_objects);
  }
  EXPECT_TRUE(shows(handle, green, 78, 20));
}

TEST_F(Windows, NoticeByThemselvesThatTheyAreOutOfDate) {
  const Handle handle = open();
  const Window window = glfw::window(gpu(), handle.get());
  fill(window, clear());
  set_size(handle, 64, 48);
  EXPECT_TRUE(eventually([&] { return fill(window, clear(1, 0, 0, 1)).size.width == 64; }));
  EXPECT_TRUE(shows(handle, red, 63, 47));
}

TEST_F(Windows, SkipFramesWhileMinimised) {
  const Handle handle = open();
  const Window window = glfw::window(gpu(), handle.get());
  fill(window, clear(1, 0, 0, 1));
  window.resize(0, 0);
  fill(window, clear(0, 0, 1, 1));
  EXPECT_TRUE(window.minimised());
  EXPECT_TRUE(shows(handle, red));
  window.resize(40, 30);
  fill(window, clear(0, 1, 0, 1));
  EXPECT_FALSE(window.minimised());
  EXPECT_TRUE(shows(handle, green));
}

TEST_F(Windows, ChangeFormatAndMode) {
  const Handle handle = open();
  const Window window = glfw::window(gpu(), handle.get());
  constexpr float linear = 0.2F;
  for (const PresentMode mode : {PresentMode::vsync, PresentMode::mailbox, PresentMode::immediate}) {
    window.set_mode(mode);
    for (const auto& [format, shown] : {std::pair{Format::bgra8_srgb, 124U}, {Format::bgra8_unorm, 51U}}) {
      window.set_format(format);
      for (int i = 0; i < 6; ++i) {
        EXPECT_EQ(fill(window, clear(0, 0, linear, 1)).format, format);
      }
      EXPECT_TRUE(shows(handle, shown));
    }
  }
}

TEST_F(Windows, SeveralShareAFrameAndOneCanClose) {
  const Handle left = open();
  const Window first = glfw::window(gpu(), left.get());
  {
    const Handle right = open(100);
    const Window second = glfw::window(gpu(), right.get());
    for (int i = 0; i < 8; ++i) {
      Frame frame = gpu().frame();
      Image a = frame.acquire(first);
      Image b = frame.acquire(second);
      frame.raster("a", {.color = {{a, clear(1, 0, 0, 1)}}});
      frame.raster("b", {.color = {{b, clear(0, 1, 0, 1)}}});
      ASSERT_OK(frame.submit());
    }
    EXPECT_TRUE(shows(left, red));
    EXPECT_TRUE(shows(right, green));
  }
  fill(first, clear(0, 1, 0, 1));
  EXPECT_TRUE(shows(left, green));
}

TEST_F(Windows, OutliveFramesThatAreEmptyOrDropped) {
  const Handle handle = open();
  const Window window = glfw::window(gpu(), handle.get());
  for (int i = 0; i < 9; ++i) {
    Frame frame = gpu().frame();
    frame.acquire(window);
    if (i % 3 == 0) {
      ASSERT_OK(frame.submit());
    }
  }
  fill(window, clear(1, 0, 0, 1));
  EXPECT_TRUE(shows(handle, red));
  // It closes with an image that is acquired and never shown.
  gpu().frame().acquire(window);
}

TEST_F(Windows, TakeTheUsersOwnSurface) {
  const Handle handle = open();
  const vulkan::Handles vk = vulkan::handles(gpu());
  VkSurfaceKHR surface = VK_NULL_HANDLE;
  ASSERT_EQ(glfwCreateWindowSurface(vk.instance, handle.get(), nullptr, &surface), VK_SUCCESS);
  for (const auto& [color, shown] : {std::pair{clear(1, 0, 0, 1), red}, {clear(0, 1, 0, 1), green}}) {
    const Window window =
        gpu().window({{Surface::Kind::native, nullptr, reinterpret_cast<std::uint64_t>(surface)}, 40, 30});
    fill(window, color);
    EXPECT_TRUE(shows(handle, shown));
  }
  reinterpret_cast<PFN_vkDestroySurfaceKHR>(vk.loader(vk.instance, "vkDestroySurfaceKHR"))(vk.instance, surface,
                                                                                           nullptr);
}

}  // namespace
}  // namespace weft::test
