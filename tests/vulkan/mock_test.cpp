// What only a driver under the test's control can show: other devices, other windows, and a GPU that lags.

#include <gmock/gmock.h>

#include <array>
#include <random>
#include <thread>

#include "runtime/native.hpp"
#include "support/result_matchers.hpp"
#include "vulkan/declarations.hpp"
#include "vulkan/features.hpp"
#include "vulkan/mock_fixture.hpp"
#include "vulkan/shaders.hpp"

namespace weft::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr VkQueueFlags all_work = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT;

// Choosing a device.

using Selection = Mock;

TEST_F(Selection, PrefersARealGpuAndLogsWhyItSkippedTheOthers) {
  driver.devices = {{.name = "Soft", .type = VK_PHYSICAL_DEVICE_TYPE_CPU},
                    {.name = "Old", .version = VK_API_VERSION_1_1},
                    {.name = "Small", .type = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU}};
  std::vector<std::string> messages;
  const Gpu gpu = open({.log = [&](Severity, std::string_view text) { messages.emplace_back(text); }});
  EXPECT_EQ(gpu.info().name, "Small");
  EXPECT_THAT(messages, ElementsAre("skipped 'Old': it has Vulkan 1.1, and Weft needs 1.3",
                                    "skipped 'Soft': 'Small' comes first"));
}

TEST_F(Selection, TakesPartOfANameInAnyCase) {
  driver.devices = {{.name = "Large"}, {.name = "Soft Pipe", .type = VK_PHYSICAL_DEVICE_TYPE_CPU}};
  const Gpu gpu = open({.device = "pipe"});
  EXPECT_EQ(gpu.info().name, "Soft Pipe");
  EXPECT_TRUE(gpu.info().software);
}

TEST_F(Selection, SaysWhyNoDeviceServes) {
  driver.devices = {{.name = "A1", .dynamic_rendering = false},
                    {.name = "A2", .families = {{VK_QUEUE_COMPUTE_BIT, 1, 64, {1, 1, 1}}}},
                    {.name = "B"}};
  EXPECT_TRUE(fails_with(MockDriver::open({.device = "a"}), ErrorCode::no_device,
                         {"'A1': it lacks dynamicRendering", "'A2': it has no queue for both graphics and compute",
                          "'B': its name does not contain 'a'"}));
  EXPECT_TRUE(fails_with(vulkan::create({}, {.loader = MockDriver::loader, .device_extensions = {"VK_X_none"}}),
                         ErrorCode::no_device, {"'B': it lacks VK_X_none"}));
  driver.devices.clear();
  EXPECT_TRUE(fails_with(MockDriver::open(), ErrorCode::no_device, {"there is none"}));
}

TEST_F(Selection, NamesWhatIsNotInstalled) {
  EXPECT_TRUE(
      fails_with(MockDriver::open({.validate = true}), ErrorCode::unsupported, {"VK_LAYER_KHRONOS_validation"}));
  EXPECT_TRUE(fails_with(vulkan::create({}, {.loader = MockDriver::loader, .instance_extensions = {"VK_X_none"}}),
                         ErrorCode::unsupported, {"VK_X_none"}));
  const auto old_loader = [](VkInstance, const char*) -> PFN_vkVoidFunction { return nullptr; };
  EXPECT_TRUE(fails_with(vulkan::create({}, {.loader = old_loader}), ErrorCode::no_device, {"1.3"}));
  EXPECT_TRUE(fails_with(Gpu::create({.backend = "glide"}), ErrorCode::unsupported, {"glide", "vulkan", "null"}));
}

TEST_F(Selection, TakesOnlyDedicatedFamiliesThatCanCopyAnyRegion) {
  constexpr VkQueueFlags video = 0x20;
  driver.devices[0].families = {{VK_QUEUE_TRANSFER_BIT, 1, 0, {16, 16, 8}},
                                {VK_QUEUE_TRANSFER_BIT | video, 1, 0, {1, 1, 1}},
                                {all_work, 1, 64, {1, 1, 1}},
                                {all_work, 1, 64, {1, 1, 1}},
                                {VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, 1, 64, {1, 1, 1}}};
  const Gpu gpu = open();
  EXPECT_EQ(vulkan::handles(gpu).graphics.family, 2);
  EXPECT_EQ(vulkan::handles(gpu).compute.family, 4);
  EXPECT_FALSE(gpu.info().features.transfer_queue);
}

TEST_F(Selection, ThePortabilitySubsetIsTurnedOnAndKeptTo) {
  driver.devices[0].portability_subset = true;
  const Gpu gpu = open();
  const vulkan::Handles handles = vulkan::handles(gpu);
  vulkan::DeviceFeatures usable =
      vulkan::usable_features(handles.instance, handles.physical_device, {}, handles.loader).value();
  EXPECT_THAT(usable.extensions, ElementsAre(testing::StrEq("VK_KHR_portability_subset")));
  EXPECT_NE(vulkan::find_in_chain<std::byte>(usable.create_info().pNext, vulkan::portability_subset_features), nullptr);

  EXPECT_OK(gpu.image("samples", {Format::rgba8_unorm, {4, 4}, 1, 1, 4}).status());
  EXPECT_TRUE(fails_with(gpu.image("both", {Format::rgba8_unorm, {4, 4}, 1, 2, 4}).status(), ErrorCode::unsupported));
  EXPECT_TRUE(fails_with(detail::device_of(gpu).create_sampler({.compare = Compare::less}), ErrorCode::unsupported,
                         {"mutableComparisonSamplers"}));
}

TEST_F(Mock, StorageImagesWithoutAFormatAreUsedOnlyAsTheDeviceAllows) {
  Gpu gpu = open();
  const auto run = [&](const std::string& statement) {
    Frame frame = gpu.frame();
    Image image = frame.import(gpu.image("image", {Format::rg16_float}));
    const Shader shader =
        Shader::hlsl("RWTexture2D<float2> cells; [numthreads(1, 1, 1)] void main() {" + statement + "}");
    frame.dispatch("run", gpu.kernel(KernelDesc{shader}), {{"cells", image}});
    return frame.submit();
  };
  EXPECT_OK(run("cells[uint2(0, 0)] = 1;"));
  EXPECT_TRUE(fails_with(run("cells[uint2(0, 0)] += 1;"), ErrorCode::unsupported, {"'run'", "'cells'", "rg16_float"}));
}

// Memory.

using Memory = Mock;

TEST_F(Memory, ThousandsOfSmallBuffersShareAFewAllocations) {
  const Gpu gpu = open();
  std::vector<LastingBuffer> buffers(5000);
  for (LastingBuffer& buffer : buffers) {
    buffer = gpu.buffer("small", 1000);
  }
  ASSERT_OK(gpu.wait_idle());
  EXPECT_OK(buffers.back().status());
  EXPECT_LE(driver.gpu.alive().count("vkAllocateMemory"), 4);
  buffers.clear();
  ASSERT_OK(gpu.wait_idle());
  EXPECT_LE(driver.gpu.alive().count("vkAllocateMemory"), 2);
}

TEST_F(Memory, ThePlainAllocatorAlignsAndNeverOverlaps) {
  const Gpu gpu = open();
  const auto allocator = vulkan::plain_allocator(vulkan::handles(gpu)).value();
  std::mt19937 random(1);
  // Each allocation and its end, by memory and offset.
  std::map<std::pair<VkDeviceMemory, VkDeviceSize>, std::pair<vulkan::Allocation, VkDeviceSize>> live;
  for (int step = 0; step < 20'000; ++step) {
    if (random() % 400 < live.size()) {
      const auto victim = std::next(live.begin(), static_cast<long>(random() % live.size()));
      allocator->free(victim->second.first);
      live.erase(victim);
      continue;
    }
    const VkMemoryRequirements needs{1 + random() % (1U << (random() % 26)), 1U << (random() % 18), 1};
    vulkan::Allocation made;
    ASSERT_EQ(allocator->allocate({needs}, made), VK_SUCCESS);
    ASSERT_EQ(made.offset % needs.alignment, 0);
    ASSERT_LE(made.offset + needs.size, driver.gpu.find(reinterpret_cast<std::uint64_t>(made.memory))->number);
    const auto [at, fresh] = live.insert({{made.memory, made.offset}, {made, made.offset + needs.size}});
    ASSERT_TRUE(fresh);
    ASSERT_TRUE(at == live.begin() || std::prev(at)->first.first != made.memory ||
                std::prev(at)->second.second <= made.offset);
    ASSERT_TRUE(std::next(at) == live.end() || std::next(at)->first.first != made.memory ||
                at->second.second <= std::next(at)->first.second);
  }
  for (const auto& [place, allocation] : live) {
    allocator->free(allocation.first);
  }
  EXPECT_EQ(driver.gpu.alive().count("vkAllocateMemory"), 1);
}

TEST_F(Memory, ThePlainAllocatorNeverMapsWhatAnotherThreadMayBeBindingTo) {
  const Gpu gpu = open();
  const auto allocator = vulkan::plain_allocator(vulkan::handles(gpu)).value();
  // As where the device's own memory is the host's too.
  const VkMemoryRequirements needs{256, 256, 1U << 1U};
  vulkan::Allocation unmapped;
  vulkan::Allocation mapped;
  ASSERT_EQ(allocator->allocate({needs}, unmapped), VK_SUCCESS);
  ASSERT_EQ(allocator->allocate({needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT}, mapped), VK_SUCCESS);
  EXPECT_NE(mapped.mapped, nullptr);
  EXPECT_NE(mapped.memory, unmapped.memory);
  allocator->free(unmapped);
  allocator->free(mapped);
}

TEST_F(Memory, NoDriverIsAskedForMoreThanAHeapHolds) {
  const Gpu gpu = open();
  vulkan::Allocation made;
  EXPECT_EQ(vulkan::plain_allocator(vulkan::handles(gpu)).value()->allocate({{VkDeviceSize{1} << 41U, 1, ~0U}}, made),
            VK_ERROR_OUT_OF_DEVICE_MEMORY);
  EXPECT_EQ(driver.calls["vkAllocateMemory"], 0);
}

TEST_F(Memory, TheUsersBufferIsNotWrittenBeyondItsEnd) {
  Gpu gpu = open();
  const ObjectPtr object = driver.gpu.create("the user's buffer");
  const VkBufferCreateInfo info{.size = 6,
                                .usage = VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  Frame frame = gpu.frame();
  Buffer odd = frame.import(vulkan::wrap(gpu, "odd", reinterpret_cast<VkBuffer>(object->handle), info,
                                         [this, object] { driver.gpu.destroy(object); }));
  frame.upload("all", odd, std::array<std::uint16_t, 3>{});
  EXPECT_TRUE(fails_with(frame.submit(), ErrorCode::invalid_command, {"'odd'", "whole words"}));
}

TEST_F(Memory, ImagesFillWholePagesAndWhatCannotExistHasNoBytes) {
  driver.devices[0].limits = [](VkPhysicalDeviceLimits& most) { most.bufferImageGranularity = 4096; };
  Gpu gpu = open();
  DeviceModel& model = gpu.graph().device_model();
  const ResourceDecl image{.shape = {.size = {4, 4}, .format = Format::rgba8_srgb}};
  EXPECT_EQ(model.footprint(image, Usage::sampled, false).bytes, 4096);
  EXPECT_EQ(model.footprint(image, Usage::sampled, false).alignment, 4096);
  EXPECT_EQ(model.footprint({.bytes = 4, .kind = ResourceKind::buffer}, Usage::storage, false).bytes, 256);
  EXPECT_EQ(model.footprint(image, Usage::storage, false).bytes, 0);
  EXPECT_EQ(model.footprint({.shape = {.samples = 16, .format = Format::r8_unorm}}, Usage::color, false).bytes, 0);
  EXPECT_EQ(model.footprint({.shape = {.format = Format::rgb32_float}}, Usage::sampled, false).bytes, 0);
}

TEST_F(Memory, AttachmentsThatNeverLeaveTheirPassAreLazilyAllocated) {
  driver.devices[0].lazy_memory = true;
  Gpu gpu = open();
  Frame frame = gpu.frame();
  Image color = frame.image("color", {.format = Format::rgba8_unorm, .size = {8, 8}});
  frame.raster("scene", {.color = {{color, clear()}}, .depth = clear_depth(), .samples = 4});
  const Readback ticket = frame.readback("picture", color);
  ASSERT_OK(frame.submit());
  std::map<std::uint32_t, std::uint64_t> bytes_by_type;
  for (const Heap& heap : gpu.graph().plan()->heaps) {
    bytes_by_type[heap.heap_class] += heap.bytes;
  }
  EXPECT_THAT(bytes_by_type, ElementsAre(std::pair(0, 8 * 8 * 4), std::pair(2, 2 * 8 * 8 * 4 * 4)));
}

using Uploads = Mock;

TEST_F(Uploads, OneThatFailsLeavesTheOthersOfItsBatch) {
  const std::array<std::uint32_t, 16> words{};
  // Generating mips fails when it is declared, or when it is recorded.
  for (const char* function : {"vkCreateShaderModule", "vkCreateGraphicsPipelines"}) {
    Gpu gpu = open();
    const std::uint64_t copies = driver.gpu.host_reads_checked;
    driver.fault = {function, 0, VK_ERROR_OUT_OF_HOST_MEMORY, true};
    const StaticBuffer before = gpu.static_buffer("before", words);
    const Texture mipped = gpu.texture("mipped", {Format::rgba8_unorm, {4, 4}, all_mips}, words);
    const Texture after = gpu.texture("after", {Format::rgba8_unorm, {4, 4}}, words);
    static_cast<void>(gpu.wait_idle());
    EXPECT_TRUE(fails_with(mipped.status(), ErrorCode::out_of_memory, {"'mipped' could not be filled"}));
    EXPECT_OK(before.status());
    EXPECT_OK(after.status());
    EXPECT_EQ(driver.gpu.host_reads_checked - copies, 2);
  }
}

TEST_F(Uploads, ATableFailsWithATextureThatWasNeverFilled) {
  const std::array<std::uint32_t, 16> words{};
  Gpu gpu = open();
  const TextureTable harmed = gpu.texture_table();
  const TextureTable spared = gpu.texture_table();
  driver.fault = {"vkCreateGraphicsPipelines", 0, VK_ERROR_OUT_OF_HOST_MEMORY, true};
  const Texture mipped = gpu.texture("mipped", {Format::rgba8_unorm, {4, 4}, all_mips}, words);
  const Texture plain = gpu.texture("plain", {Format::rgba8_unorm, {4, 4}}, words);
  ASSERT_OK(harmed.add(mipped));
  ASSERT_OK(harmed.add(plain));
  ASSERT_OK(spared.add(plain));
  ASSERT_OK(gpu.texture_table().add(mipped));
  EXPECT_FALSE(gpu.wait_idle());
  EXPECT_TRUE(fails_with(harmed.status(), ErrorCode::out_of_memory, {"'mipped' could not be filled"}));
  EXPECT_OK(spared.status());
}

TEST_F(Uploads, OneWithNoRoomToBeStagedFailsAloneAndAtOnce) {
  Gpu gpu = open();
  const std::vector<std::byte> bytes(std::size_t{20} << 20U);
  const LastingBuffer small = gpu.buffer("small", Bytes(bytes.data(), 4));
  driver.fault = {"vkAllocateMemory", driver.calls["vkAllocateMemory"] + 1, VK_ERROR_OUT_OF_HOST_MEMORY};
  EXPECT_TRUE(fails_with(gpu.buffer("large", bytes).status(), ErrorCode::out_of_memory, {"could not be filled"}));
  EXPECT_OK(gpu.frame().submit());
  EXPECT_OK(small.status());
}

TEST_F(Uploads, AFrameFailsIfWhatItMayUseFailsElsewhereWhileItIsDeclared) {
  Gpu gpu = open();
  const LastingBuffer number = gpu.buffer("number", bytes_of(1));
  Frame frame = gpu.frame();
  const Readback ticket = frame.readback("look", frame.import(number));
  driver.fault = {"vkQueueSubmit2", 0, VK_ERROR_OUT_OF_HOST_MEMORY, true};
  EXPECT_FALSE(gpu.make_graph().frame().submit());
  driver.fault = {};
  EXPECT_TRUE(fails_with(frame.submit(), ErrorCode::out_of_memory, {"'number' could not be filled"}));
  EXPECT_OK(gpu.frame().submit());
}

TEST_F(Uploads, ABatchThatFailsOnceLosesNothing) {
  Gpu gpu = open();
  const LastingBuffer first = gpu.buffer("first", bytes_of(1));
  const LastingBuffer second = gpu.buffer("second", bytes_of(2));
  driver.fault = {"vkQueueSubmit2", 0, VK_ERROR_OUT_OF_HOST_MEMORY};
  EXPECT_OK(gpu.frame().submit());
  EXPECT_OK(gpu.wait_idle());
  EXPECT_OK(first.status());
  EXPECT_OK(second.status());
  EXPECT_EQ(driver.gpu.host_reads_checked, 2);
}

// Windows.

class Swapchains : public Mock {
 protected:
  static Status show(Gpu& gpu, const Window& window, bool fails = false) {
    Frame frame = gpu.frame();
    Image screen = frame.acquire(window);
    frame.raster("fill", {.color = {{screen, clear()}}}, {}, [fails](Draw& draw) {
      if (fails) {
        draw.fail("on purpose");
      }
    });
    return frame.submit();
  }
};

TEST_F(Swapchains, FallBackToSrgbAndVsync) {
  Gpu gpu = open();
  const Window window = gpu.window({MockDriver::surface(), 9000, 20, Format::rgba16_float, PresentMode::immediate});
  ASSERT_OK(show(gpu, window));
  const VkSwapchainCreateInfoKHR& made = driver.last_swapchain;
  EXPECT_EQ(made.imageFormat, VK_FORMAT_B8G8R8A8_SRGB);
  EXPECT_EQ(made.imageUsage & VK_IMAGE_USAGE_STORAGE_BIT, 0);
  EXPECT_EQ(made.presentMode, VK_PRESENT_MODE_FIFO_KHR);
  EXPECT_EQ(made.compositeAlpha, VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR);
  EXPECT_EQ(made.imageExtent.width, 4096);
  window.set_format(Format::bgra8_unorm);
  window.set_mode(PresentMode::mailbox);
  ASSERT_OK(show(gpu, window));
  EXPECT_EQ(made.imageFormat, VK_FORMAT_B8G8R8A8_UNORM);
  EXPECT_EQ(made.presentMode, VK_PRESENT_MODE_MAILBOX_KHR);
}

TEST_F(Swapchains, SurviveASurfaceWithoutArea) {
  Gpu gpu = open({.graph = {.frames_in_flight = 4}});
  const Window window = gpu.window({MockDriver::surface(), 20, 20});
  ASSERT_OK(show(gpu, window));
  driver.window_size = {0, 0};
  driver.fault = {"vkAcquireNextImageKHR", 1, VK_ERROR_OUT_OF_DATE_KHR};
  ASSERT_OK(show(gpu, window));
  EXPECT_TRUE(window.minimised());
  // The first swapchain still waits for its frame, and must be named when the next is made.
  driver.window_size = {30, 10};
  ASSERT_OK(show(gpu, window));
  EXPECT_FALSE(window.minimised());
  EXPECT_EQ(driver.last_swapchain.imageExtent.width, 30);
  EXPECT_EQ(driver.calls["vkQueuePresentKHR"], 2);
}

TEST_F(Swapchains, CloseWithAnImageThatNoFrameWaitedFor) {
  Gpu gpu = open();
  const Window window = gpu.window({MockDriver::surface(), 20, 20});
  EXPECT_TRUE(fails_with(show(gpu, window, true), ErrorCode::callback_failed));
  EXPECT_EQ(driver.calls["vkAcquireNextImageKHR"], 1);
}

TEST_F(Swapchains, WithPresentFencesResizingNeverWaitsForIdle) {
  driver.devices[0].present_fences = true;
  Gpu gpu = open();
  const Window window = gpu.window({MockDriver::surface()});
  for (std::uint32_t size = 10; size < 40; ++size) {
    window.resize(size, size);
    ASSERT_OK(show(gpu, window));
  }
  EXPECT_EQ(driver.calls["vkQueueWaitIdle"], 0);
  EXPECT_LE(driver.gpu.alive().count("vkCreateSwapchainKHR"), 4);
}

// On Win32, destroying one may wait for the window's thread, which may be waiting for the other.
TEST_F(Swapchains, AreDestroyedOnlyByTheThreadThatUsesTheWindow) {
  Gpu gpu = open();
  Window window = gpu.window({MockDriver::surface()});
  const auto resize_and_finish_elsewhere = [&](std::uint32_t size) {
    window.resize(size, size);
    ASSERT_OK(show(gpu, window));
    std::thread([&] { EXPECT_OK(gpu.wait_idle()); }).join();
  };
  const auto swapchains = [&] { return driver.gpu.alive().count("vkCreateSwapchainKHR"); };
  resize_and_finish_elsewhere(10);
  resize_and_finish_elsewhere(20);
  EXPECT_EQ(swapchains(), 2);
  ASSERT_OK(show(gpu, window));
  EXPECT_EQ(swapchains(), 1);

  resize_and_finish_elsewhere(30);
  window = {};
  // The user destroys the platform's window now.
  EXPECT_EQ(swapchains(), 0);
  EXPECT_EQ(driver.gpu.alive().count("vkCreateXlibSurfaceKHR"), 0);
}

TEST_F(Swapchains, AreKeptOnATurnedScreenUntilItsSizeChanges) {
  Gpu gpu = open();
  const Window window = gpu.window({MockDriver::surface(), 20, 20});
  driver.window_size = {30, 10};
  driver.window_transform = VK_SURFACE_TRANSFORM_ROTATE_90_BIT_KHR;
  for (int frame = 0; frame < 5; ++frame) {
    ASSERT_OK(show(gpu, window));
  }
  EXPECT_EQ(driver.last_swapchain.preTransform, VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR);
  EXPECT_EQ(driver.calls["vkCreateSwapchainKHR"], 1);
  driver.window_size = {40, 10};
  ASSERT_OK(show(gpu, window));
  ASSERT_OK(show(gpu, window));
  EXPECT_EQ(driver.last_swapchain.imageExtent.width, 40);
}

TEST_F(Swapchains, AreNoLargerThanTheDevicesImages) {
  driver.devices[0].limits = [](VkPhysicalDeviceLimits& limits) { limits.maxImageDimension2D = 2048; };
  Gpu gpu = open();
  const Window window = gpu.window({MockDriver::surface(), 3000, 20});
  ASSERT_OK(show(gpu, window));
  EXPECT_EQ(driver.last_swapchain.imageExtent.width, 2048);
  // Now the surface leaves no choice.
  driver.window_size = {3001, 20};
  window.resize(3001, 20);
  EXPECT_TRUE(fails_with(show(gpu, window), ErrorCode::unsupported, {"3001x20", "2048"}));
  EXPECT_EQ(driver.calls["vkCreateSwapchainKHR"], 1);
  driver.window_size = {30, 20};
  EXPECT_OK(show(gpu, window));
}

TEST_F(Swapchains, RefuseASurfaceThatCannotBeMade) {
  const Gpu gpu = open();
  EXPECT_TRUE(fails_with(gpu.window({{Surface::Kind::xlib}}).status(), ErrorCode::invalid_call));
  EXPECT_TRUE(fails_with(gpu.window({{Surface::Kind::metal, nullptr, 1}}).status(), ErrorCode::unsupported,
                         {"VK_EXT_metal_surface"}));
  EXPECT_TRUE(fails_with(Gpu::create({.backend = "null"})->window({MockDriver::surface()}).status(),
                         ErrorCode::unsupported, {"cannot present"}));
}

// Lifetimes.

using MockHazards = Mock;

TEST_F(MockHazards, TheGpuRunsSeveralFramesBehind) {
  Gpu gpu = open({.graph = {.plan = {.force_async = true}, .frames_in_flight = 5, .profile = Profile::passes}});
  const Window window = gpu.window({MockDriver::surface(), 16, 16});
  const Kernel count = gpu.kernel({.shader = Shader::glsl(count_shader)});
  const Pipeline tint = gpu.pipeline({.fragment = Shader::glsl(tint_shader)});
  const LastingBuffer totals = gpu.buffer("totals", 64);
  std::size_t semaphores = 0;
  for (std::uint32_t i = 0; i < 60; ++i) {
    const auto gain = static_cast<float>(i);
    const Texture texture = gpu.texture("texture", {.format = Format::rgba8_unorm}, bytes_of(i));
    Frame frame = gpu.frame();
    Image screen = frame.acquire(window);
    Image scene = frame.image("scene", {.format = Format::rgba8_unorm, .size = {8 + i / 12, 8}});
    Buffer numbers = frame.import(totals);
    frame.dispatch("count", count, {{"numbers", numbers}, {"first", i}}, {.groups = Extent{}, .async = true});
    frame.raster("scene", {.color = {{scene, clear()}}}, {}, [&](Draw& draw) {
      draw.pipeline(tint);
      draw.bind({{"source", texture}, {"gain", gain}});
      draw.draw(3);
    });
    frame.fullscreen("show", tint, screen, {{"source", scene}, {"gain", gain}});
    frame.upload("word", numbers, bytes_of(i));
    ASSERT_OK(frame.submit());
    semaphores = i == 20 ? driver.gpu.alive().count("vkCreateSemaphore") : semaphores;
  }
  EXPECT_GE(driver.gpu.most_unfinished, 5);
  EXPECT_GE(driver.gpu.host_reads_checked, 5 * 50);
  EXPECT_EQ(driver.calls["vkQueueWaitIdle"], 0);
  EXPECT_EQ(driver.gpu.alive().count("vkCreateSemaphore"), semaphores);
}

TEST_F(MockHazards, ANativeHandleValueComesBack) {
  Gpu gpu = open();
  const Pipeline tint = gpu.pipeline({.fragment = Shader::glsl(tint_shader)});
  const LastingImage target = gpu.image("target", {.format = Format::rgba8_unorm, .size = {8, 8}});
  const VkImageCreateInfo info{.imageType = VK_IMAGE_TYPE_2D,
                               .format = VK_FORMAT_R8G8B8A8_UNORM,
                               .extent = {8, 8, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
  ASSERT_OK(tint.status());
  std::set<std::uint64_t> values;
  for (int life = 0; life < 4; ++life) {
    // Weft does not own it, so only its own views can keep it apart from the one before.
    const ObjectPtr object = driver.gpu.create("the user's image");
    values.insert(object->handle);
    LastingImage own = vulkan::wrap(gpu, "own", reinterpret_cast<VkImage>(object->handle), info,
                                    [this, object] { driver.gpu.destroy(object); });
    for (int i = 0; i < 8; ++i) {
      Frame frame = gpu.frame();
      Image source = frame.import(own);
      Image result = frame.import(target);
      frame.raster("fill", {.color = {{source, clear()}}});
      frame.fullscreen("tint", tint, result, {{"source", source}, {"gain", 1.0F}});
      ASSERT_OK(frame.submit());
    }
    EXPECT_GT(gpu.graph().stats().passes_reused, 0);
    own = {};
    ASSERT_OK(gpu.wait_idle());
  }
  EXPECT_EQ(values.size(), 1);
}

// The tests above pass when the mock finds nothing, so it must be able to find something.
TEST_F(Mock, NoticesWhatIsReusedOrDestroyedEarly) {
  Gpu gpu = open();
  rhi::Device& device = detail::device_of(gpu);
  auto source = device.create_buffer({16, Usage::copy_src, false, rhi::Host::upload}, {}).value();
  auto target = device.create_buffer({16, Usage::copy_dst}, {}).value();
  const auto list = device.create_list(Queue::graphics).value();
  const std::array lists{list.get()};
  ASSERT_OK(list->begin(true));
  list->copy_buffer({source.get()}, {target.get()}, 16);
  ASSERT_OK(list->end());
  ASSERT_OK(device.submit({.lists = lists}));
  *source->map().value() = std::byte{1};
  target.reset();
  ASSERT_OK(device.wait_idle());
  target = device.create_buffer({16, Usage::copy_dst}, {}).value();
  ASSERT_OK(device.submit({.lists = lists}));
  ASSERT_OK(list->begin(true));
  ASSERT_OK(device.wait_idle());
  for (const char* text : {"changed bytes", "destroyed while", "outlives", "reset while"}) {
    EXPECT_THAT(driver.gpu.violations, Contains(HasSubstr(text)));
  }
  driver.gpu.violations.clear();
}

}  // namespace
}  // namespace weft::test
