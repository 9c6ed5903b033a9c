// A driver that fails beneath wgpu, which aborts the process if it is asked the wrong thing afterwards.

#include <fmt/core.h>

#include "faulty_loader.hpp"
#include "support/gpu_test.hpp"
#include "weft/glfw.hpp"
#include "weft/webgpu.hpp"

namespace weft::test {
namespace {

/// Each device is made anew, so this is no `GpuTest`.
class Faults : public testing::Test {
 protected:
  void TearDown() override { faulty_loader::mend(); }

  static Gpu open() {
    faulty_loader::mend();
    const auto log = [](Severity severity, std::string_view text) { EXPECT_EQ(severity, Severity::info) << text; };
    return webgpu::create({.log = log, .graph = {.profile = Profile::frame}}).value();
  }
};

/// Makes one of everything, and gives the first error.
Status work(Gpu& gpu) {
  const Texture texture = gpu.texture("texture", {Format::rgba8_unorm, {1, 1}}, bytes_of(0x07070707U));
  const Pipeline copy =
      gpu.pipeline({.fragment = Shader::glsl(
                        "uniform sampler2D source; out vec4 o; void main() { o = texture(source, vec2(0)); }")});
  const Kernel add = gpu.kernel({Shader::glsl(R"(uniform sampler2D source; uniform In { uint given; };
    buffer Out { uint result; }; void main() { result = given + uint(texture(source, vec2(0)).x * 255.5); })")});
  Frame frame = gpu.frame();
  Image image = frame.image("image", {Format::rgba8_unorm, {2, 2}});
  Buffer result = frame.buffer("result", 4);
  frame.fullscreen("copy", copy, image, {{"source", texture}});
  frame.dispatch("add", add, {{"source", image}, {"given", 35U}, {"result", overwrite(result)}}, groups(1));
  const Readback ticket = frame.readback("result", result);
  return frame.submit().and_then([&] { return ticket.wait(); }).map([](Bytes bytes) {
    EXPECT_EQ(bytes[0], std::byte{42});
  });
}

class Exhaustion : public Faults, public testing::WithParamInterface<const char*> {};

TEST_P(Exhaustion, IsAnErrorAtEachCall) {
  for (std::uint32_t spared = 0;; ++spared) {
    SCOPED_TRACE(fmt::format("after {} calls", spared));
    Gpu gpu = open();
    faulty_loader::exhaust(GetParam(), spared);
    const Status first = work(gpu);
    if (!faulty_loader::struck()) {
      EXPECT_OK(first);
      EXPECT_GT(spared, 0) << "the function is never called";
      break;
    }
    const bool lost = !first && first.error().code == ErrorCode::device_lost;
    EXPECT_TRUE(first || lost || fails_with(first, ErrorCode::out_of_memory));
    // wgpu gives up the device, unless it could not make a resource.
    const Status second = work(gpu);
    EXPECT_TRUE(lost ? fails_with(second, ErrorCode::device_lost, {"memory ran out"}) : is_ok(second));
  }
}

// wgpu aborts within itself if the driver cannot make a render pass, a framebuffer or a command buffer.
INSTANTIATE_TEST_SUITE_P(, Exhaustion,
                         testing::Values("vkCreateBuffer", "vkCreateImage", "vkCreateImageView", "vkCreateSampler",
                                         "vkCreateQueryPool", "vkCreateShaderModule", "vkCreateDescriptorSetLayout",
                                         "vkCreatePipelineLayout", "vkCreateComputePipelines",
                                         "vkCreateGraphicsPipelines", "vkCreateDescriptorPool",
                                         "vkAllocateDescriptorSets"),
                         [](const auto& test) { return std::string(test.param); });

TEST_F(Faults, ABufferThatDoesNotFitLeavesTheDeviceWorking) {
  Gpu gpu = open();
  faulty_loader::exhaust("vkAllocateMemory", 0);
  EXPECT_TRUE(fails_with(gpu.buffer("large", 1U << 30U).status(), ErrorCode::out_of_memory, {"large"}));
  EXPECT_OK(work(gpu));
}

TEST_F(Faults, ALossThatAnotherCallMeetsFirstKeepsWeftFromSubmittingAndWaiting) {
  Gpu gpu = open();
  ASSERT_OK(work(gpu));
  Frame frame = gpu.frame();
  Buffer buffer = frame.buffer("buffer", 4);
  frame.clear("clear", buffer);
  const Readback ticket = frame.readback("buffer", buffer);
  ASSERT_OK(frame.submit());
  faulty_loader::lose("vkCreateComputePipelines");
  EXPECT_TRUE(fails_with(gpu.kernel({Shader::glsl("void main() {}")}).status(), ErrorCode::device_lost));
  EXPECT_TRUE(ticket.ready());
  EXPECT_TRUE(fails_with(ticket.wait(), ErrorCode::device_lost));
  EXPECT_TRUE(fails_with(work(gpu), ErrorCode::device_lost));
  EXPECT_TRUE(fails_with(gpu.wait_idle(), ErrorCode::device_lost));
}

// These are the limit that the manual states. When one no longer dies, wgpu-native has begun to report it.
TEST_F(Faults, ALossThatASubmissionOrAWaitMeetsFirstIsFatalInWgpu) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&](const char* function) {
    Gpu gpu = open();
    faulty_loader::lose(function);
    static_cast<void>(work(gpu));
  };
  EXPECT_DEATH(run("vkQueueSubmit"), "Error in wgpuQueueSubmit");
  EXPECT_DEATH(run("vkWaitSemaphores"), "Error in wgpuDevicePoll");
}

class WindowFaults : public Faults {
 protected:
  void SetUp() override {
    if (glfwInit() != GLFW_TRUE) {
      GTEST_SKIP() << "there is no display";
    }
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    handle_ = glfwCreateWindow(40, 30, "test", nullptr, nullptr);
  }

  void TearDown() override {
    Faults::TearDown();
    glfwTerminate();
  }

  static Status show(Gpu& gpu, const Window& window) {
    Frame frame = gpu.frame();
    Image screen = frame.acquire(window);
    frame.raster("fill", {.color = {{screen, clear()}}});
    return frame.submit();
  }

  GLFWwindow* handle_ = nullptr;
};

TEST_F(WindowFaults, ALossInPresentingIsAnErrorAndANewDeviceWorks) {
  {
    Gpu gpu = open();
    const Window window = glfw::window(gpu, handle_);
    ASSERT_OK(show(gpu, window));
    faulty_loader::lose("vkQueuePresentKHR");
    EXPECT_TRUE(fails_with(show(gpu, window), ErrorCode::device_lost));
    EXPECT_TRUE(fails_with(show(gpu, window), ErrorCode::device_lost));
  }
  Gpu gpu = open();
  EXPECT_OK(work(gpu));
}

TEST_F(WindowFaults, ALossWhileAnImageIsOutIsAnError) {
  for (const bool resizes : {false, true}) {
    Gpu gpu = open();
    const Window window = glfw::window(gpu, handle_);
    gpu.frame().acquire(window);
    wgpuDeviceDestroy(webgpu::handles(gpu).device);
    if (resizes) {
      window.resize(20, 20);
    }
    EXPECT_TRUE(fails_with(show(gpu, window), ErrorCode::device_lost));
  }
}

TEST_F(WindowFaults, OneWindowHasOneSwapchainAtATime) {
  Gpu gpu = open();
  Window first = glfw::window(gpu, handle_);
  const Window second = glfw::window(gpu, handle_);
  EXPECT_OK(show(gpu, first));
  EXPECT_TRUE(fails_with(show(gpu, second), ErrorCode::invalid_call, {"another Window"}));
  first = {};
  EXPECT_OK(show(gpu, second));
}

}  // namespace
}  // namespace weft::test
