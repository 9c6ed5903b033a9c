// Weft inside a program that has its own device, resources and command buffers.

#include <atomic>
#include <numeric>

#include "support/gpu_test.hpp"
#include "vulkan/engine.hpp"
#include "vulkan/shaders.hpp"

/// A device function that Weft has no use for.
#define FUNCTION(name) reinterpret_cast<PFN_##name>(vk.vkGetDeviceProcAddr(vk.device, #name))

namespace weft::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;

const GpuOptions verified{.graph = {.plan = {.force_async = true}, .verify = true}};
constexpr VkImageCreateInfo picture_info{
    .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
    .imageType = VK_IMAGE_TYPE_2D,
    .format = VK_FORMAT_R8G8B8A8_UNORM,
    .extent = {2, 2, 1},
    .mipLevels = 1,
    .arrayLayers = 1,
    .samples = VK_SAMPLE_COUNT_1_BIT,
    .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
constexpr VkBufferCreateInfo numbers_info{
    .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
    .size = 64,
    .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};

std::vector<std::uint32_t> counted(std::uint32_t first) {
  std::vector<std::uint32_t> numbers(16);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// The engine's own resources, which Weft hands back to it.
class Adoption : public Engine {
 protected:
  LastingImage own_picture(const Gpu& gpu) {
    VkImage image = VK_NULL_HANDLE;
    EXPECT_EQ(vk.vkCreateImage(vk.device, &picture_info, nullptr, &image), VK_SUCCESS);
    VkMemoryRequirements needs{};
    FUNCTION(vkGetImageMemoryRequirements)(vk.device, image, &needs);
    const vulkan::Allocation memory = allocate({needs});
    EXPECT_EQ(vk.vkBindImageMemory(vk.device, image, memory.memory, memory.offset), VK_SUCCESS);
    return vulkan::wrap(gpu, "picture", image, picture_info, [this, image, memory] {
      vk.vkDestroyImage(vk.device, image, nullptr);
      allocator_->free(memory);
      ++released;
    });
  }

  /// The host sees it as `numbers`.
  LastingBuffer own_numbers(const Gpu& gpu) {
    VkBuffer buffer = VK_NULL_HANDLE;
    EXPECT_EQ(vk.vkCreateBuffer(vk.device, &numbers_info, nullptr, &buffer), VK_SUCCESS);
    VkMemoryRequirements needs{};
    FUNCTION(vkGetBufferMemoryRequirements)(vk.device, buffer, &needs);
    const vulkan::Allocation memory =
        allocate({needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT});
    EXPECT_EQ(vk.vkBindBufferMemory(vk.device, buffer, memory.memory, memory.offset), VK_SUCCESS);
    numbers = {static_cast<const std::uint32_t*>(memory.mapped), 16};
    return vulkan::wrap(gpu, "numbers", buffer, numbers_info, [this, buffer, memory] {
      vk.vkDestroyBuffer(vk.device, buffer, nullptr);
      allocator_->free(memory);
      ++released;
    });
  }

  void TearDown() override {
    allocator_.reset();
    Engine::TearDown();
  }

  std::span<const std::uint32_t> numbers;
  int released = 0;
  std::vector<vulkan::Submission> submissions;

 private:
  vulkan::Allocation allocate(vulkan::MemoryRequest request) {
    allocator_ = allocator_ ? allocator_ : vulkan::plain_allocator(handles).value();
    request.dedicated = true;
    vulkan::Allocation memory;
    EXPECT_EQ(allocator_->allocate(request, memory), VK_SUCCESS);
    return memory;
  }

  std::shared_ptr<vulkan::Allocator> allocator_;
};

TEST_F(Adoption, WeftRecordsBetweenTheEnginesOwnCommands) {
  Gpu gpu = vulkan::adopt(create_device(), verified).value();
  LastingImage picture = own_picture(gpu);
  const LastingBuffer screenshot = own_numbers(gpu);
  const Pipeline add = gpu.pipeline({.fragment = Shader::glsl(tint_shader), .blend = {blend::additive}});
  const Texture blue = gpu.texture("blue", {.format = Format::rgba8_unorm}, bytes_of(0x00FF0000U));

  VkCommandBuffer commands = begin();
  const VkImageMemoryBarrier2 start{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                    .dstStageMask = VK_PIPELINE_STAGE_2_CLEAR_BIT,
                                    .dstAccessMask = VK_ACCESS_2_TRANSFER_WRITE_BIT,
                                    .newLayout = vulkan::layout_for(Access::copy_dst, Format::rgba8_unorm),
                                    .image = vulkan::image(picture),
                                    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  const VkDependencyInfo before{
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &start};
  vk.vkCmdPipelineBarrier2(commands, &before);
  const VkClearColorValue red{{1, 0, 0, 0}};
  vk.vkCmdClearColorImage(commands, start.image, start.newLayout, &red, 1, &start.subresourceRange);

  Frame frame = gpu.frame();
  Image image = frame.import(picture, {.entry = State{Access::copy_dst}, .exit = State{Access::copy_src}});
  frame.pass("green corner", {.kind = PassKind::raster}, {{image, Access::color_read_write}}, [&](Draw& draw) {
    EXPECT_EQ(vulkan::command_buffer(draw), commands);
    EXPECT_EQ(vulkan::rendering_formats(draw).color_count, 1);
    EXPECT_EQ(vulkan::rendering_formats(draw).color[0], picture_info.format);
    const VkClearAttachment green{VK_IMAGE_ASPECT_COLOR_BIT, 0, {.color = {{0, 1, 0, 0}}}};
    const VkClearRect corner{{{1, 0}, {1, 1}}, 0, 1};
    FUNCTION(vkCmdClearAttachments)(commands, 1, &green, 1, &corner);
  });
  frame.fullscreen("add blue", add, image, {{"source", blue}, {"gain", 1.0F}});
  ASSERT_OK(vulkan::record(frame, [&](Queue) { return commands; }, submissions));
  ASSERT_EQ(submissions.size(), 1);

  const VkBufferImageCopy all{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, .imageExtent = {2, 2, 1}};
  vk.vkCmdCopyImageToBuffer(commands, start.image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, vulkan::buffer(screenshot), 1,
                            &all);
  picture = {};
  submit(submissions);
  EXPECT_EQ(released, 0);

  Frame look = gpu.frame();
  const Readback ticket = look.readback("look", look.import(screenshot, {.entry = State{Access::copy_dst}}));
  ASSERT_OK(look.submit());
  std::vector<std::uint32_t> pixels = values<std::uint32_t>(ticket);
  pixels.resize(4);
  EXPECT_THAT(pixels, ElementsAre(0xFF00FF, 0xFFFF00, 0xFF00FF, 0xFF00FF));
  ASSERT_OK(gpu.wait_idle());
  EXPECT_EQ(released, 1);
}

TEST_F(Adoption, WeftSubmitsUnderTheEnginesLockAndTakesItsMemory) {
  struct Counting final : vulkan::Allocator {
    VkResult allocate(const vulkan::MemoryRequest& request, vulkan::Allocation& allocation) override {
      ++live;
      return inner->allocate(request, allocation);
    }
    void free(const vulkan::Allocation& allocation) override {
      --live;
      inner->free(allocation);
    }
    std::shared_ptr<Allocator> inner;
    std::atomic<int> live = 0;
  };
  vulkan::AdoptOptions options = create_device();
  const auto allocator = std::make_shared<Counting>();
  allocator->inner = vulkan::plain_allocator(handles).value();
  options.allocator = allocator;
  std::string locks;
  options.lock_queue = [&](VkQueue queue) { locks += queue == handles.graphics.queue ? '(' : '?'; };
  options.unlock_queue = [&](VkQueue) { locks += ')'; };
  {
    Gpu gpu = vulkan::adopt(options, verified).value();
    const Kernel count = gpu.kernel({.shader = Shader::glsl(count_shader)});
    Frame frame = gpu.frame();
    Buffer buffer = frame.import(own_numbers(gpu), {.exit = State{Access::host_read}});
    frame.dispatch("count", count, {{"numbers", overwrite(buffer)}, {"first", 7U}}, groups(1));
    ASSERT_OK(frame.submit());
    EXPECT_EQ(locks, "()");
    EXPECT_GT(allocator->live, 0);
  }
  EXPECT_EQ(allocator->live, 0);
  EXPECT_EQ(released, 1);
}

TEST_F(Adoption, OnlyFeaturesThatAreTurnedOnAreUsed) {
  // An engine from before Vulkan 1.2 has a structure for each extension.
  VkPhysicalDeviceVulkan13Features newest = vulkan::required_features().vulkan13;
  VkPhysicalDeviceTimelineSemaphoreFeatures timeline{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES,
                                                     &newest, VK_TRUE};
  VkPhysicalDeviceUniformBufferStandardLayoutFeatures layout{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES, &timeline, VK_TRUE};
  const VkPhysicalDeviceFeatures2 core{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &layout, {.independentBlend = VK_TRUE, .depthClamp = VK_TRUE}};
  const vulkan::AdoptOptions options = create_device({.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .pNext = &core});
  const Gpu gpu = vulkan::adopt(options).value();
  EXPECT_TRUE(gpu.info().features.depth_clamp);
  EXPECT_FALSE(gpu.info().features.wireframe);
  EXPECT_EQ(gpu.support(Format::bc7_unorm).usage, Usage::none);
  EXPECT_TRUE(fails_with(gpu.texture_table().status(), ErrorCode::unsupported));
  const Kernel doubles = gpu.kernel({.shader = Shader::glsl(R"(#version 450
    layout(binding = 0) buffer B { double x; };
    void main() { x *= x; })")});
  EXPECT_TRUE(fails_with(doubles.status(), ErrorCode::unsupported, {"shaderFloat64"}));
  const Shader stores = Shader::glsl("buffer B { vec4 x; }; void main() { x = vec4(1); }");
  EXPECT_TRUE(fails_with(gpu.pipeline({.fragment = stores}).status(), ErrorCode::unsupported, {"fragmentStores"}));
  EXPECT_TRUE(fails_with(gpu.pipeline({.vertex = stores}).status(), ErrorCode::unsupported, {"vertexPipelineStores"}));

  layout.pNext = &newest;
  EXPECT_TRUE(fails_with(vulkan::adopt(options), ErrorCode::unsupported, {"timelineSemaphore"}));
}

TEST_F(Adoption, TheUsableFeaturesMakeADeviceAsAbleAsWeftsOwn) {
  vulkan::DeviceFeatures usable = vulkan::usable_features(handles.instance, handles.physical_device).value();
  const Features adopted = vulkan::adopt(create_device(usable.create_info())).value().info().features;
  const Features own = vulkan::create({}, {.layers = layers()}).value().info().features;
  EXPECT_EQ(std::memcmp(&adopted, &own, sizeof(own)), 0);
}

TEST_F(Adoption, ItsOwnDeviceRefusesCapabilitiesThatWeftDoesNotTurnOn) {
  const Kernel floats = vulkan::create().value().kernel({Shader::glsl(R"(
    #extension GL_EXT_shader_atomic_float : require
    buffer B { float sum; };
    void main() { atomicAdd(sum, 1); })")});
  EXPECT_TRUE(fails_with(floats.status(), ErrorCode::unsupported, {"capability AtomicFloat32AddEXT,", "adopt"}));
}

TEST_F(Adoption, MistakesAreErrors) {
  EXPECT_TRUE(fails_with(vulkan::adopt({}), ErrorCode::invalid_call, {"instance"}));
  vulkan::AdoptOptions options = create_device();
  Gpu gpu = vulkan::adopt(options).value();
  EXPECT_TRUE(fails_with(vulkan::adopt(options, {.validate = true}), ErrorCode::unsupported, {"VK_EXT_debug_utils"}));
  options.handles.graphics.family = 99;
  EXPECT_TRUE(fails_with(vulkan::adopt(options), ErrorCode::invalid_call, {"99", "graphics"}));

  VkImageCreateInfo odd = picture_info;
  odd.format = VK_FORMAT_R5G6B5_UNORM_PACK16;
  const LastingImage refused = vulkan::wrap(gpu, "odd", VkImage{}, odd, [&] { ++released; });
  EXPECT_TRUE(fails_with(refused.status(), ErrorCode::unsupported, {"'odd'", "VkFormat 4"}));
  EXPECT_EQ(vulkan::image(refused), VK_NULL_HANDLE);
  EXPECT_EQ(released, 1);

  Frame frame = gpu.frame();
  frame.pass("nothing", {.side_effect = true}, {}, [](Commands&) {});
  EXPECT_TRUE(fails_with(vulkan::record(
                             frame, [](Queue) { return VkCommandBuffer{}; }, submissions),
                         ErrorCode::invalid_call, {"no command buffer"}));
}

TEST_F(Adoption, CallbacksGetTheHandlesOfWhatTheyDeclared) {
  Gpu gpu = vulkan::adopt(create_device(), verified).value();
  const auto run = [&](auto callback) {
    Frame frame = gpu.frame();
    Image image = frame.image("image", {.format = Format::r32_uint, .size = {2, 2}, .mips = 2});
    Buffer buffer = frame.buffer("buffer", 16);
    const Buffer other = frame.buffer("other", 16);
    frame.clear("fill", image, clear_integer(9));
    frame.pass("native", {.kind = PassKind::copy}, {{image, Access::copy_src}, {buffer, Access::copy_dst}},
               [=](Commands& commands) { callback(commands, image, buffer, other); });
    frame.pass("shaders", {.side_effect = true}, {{image, Access::sampled}}, [](Commands&) {});
    const Readback ticket = frame.readback("result", buffer);
    return frame.submit().map([&] { return values<std::uint32_t>(ticket); });
  };
  const auto copied = run([&](Commands& commands, Image image, Buffer buffer, Buffer) {
    const VkBufferImageCopy all{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, .imageExtent = {2, 2, 1}};
    vk.vkCmdCopyImageToBuffer(vulkan::command_buffer(commands), vulkan::image(commands, image),
                              vulkan::layout_for(Access::copy_src, Format::r32_uint), vulkan::buffer(commands, buffer),
                              1, &all);
    EXPECT_EQ(vulkan::view(commands, image), vulkan::view(commands, image, mip(0, 2)));
    EXPECT_NE(vulkan::view(commands, image), vulkan::view(commands, image, mip(1)));
  });
  ASSERT_OK(copied);
  EXPECT_THAT(*copied, ElementsAre(9, 9, 9, 9));
  EXPECT_TRUE(fails_with(run([](Commands& commands, Image, Buffer, Buffer other) {
                           EXPECT_EQ(vulkan::buffer(commands, other), VK_NULL_HANDLE);
                         }),
                         ErrorCode::undeclared_resource, {"native", "other"}));
  EXPECT_TRUE(
      fails_with(run([](Commands& commands, Image image, Buffer, Buffer) { vulkan::view(commands, image, mip(2)); }),
                 ErrorCode::range_out_of_bounds, {"native", "adoption_test.cpp"}));
}

TEST_F(Adoption, AViewportThatOnePassSetsDoesNotReachTheNext) {
  Gpu gpu = vulkan::adopt(create_device(), verified).value();
  const Pipeline tint = gpu.pipeline({.fragment = Shader::glsl(tint_shader)});
  const Texture white = gpu.texture("white", {.format = Format::r8_unorm}, bytes_of(std::uint8_t{255}));
  const std::array<std::function<void(Draw&)>, 3> narrowings{
      [](Draw& draw) { draw.viewport({0, 0, 1, 1}); }, [](Draw& draw) { draw.scissor({0, 0, 1, 1}); },
      [&](Draw& draw) {
        const VkRect2D corner{{0, 0}, {1, 1}};
        vk.vkCmdSetScissor(vulkan::command_buffer(draw), 0, 1, &corner);
      }};
  for (const auto& narrow : narrowings) {
    Frame frame = gpu.frame();
    Image first = frame.image("first", {.format = Format::r8_unorm, .size = {2, 2}});
    Image second = frame.image("second", frame.describe(first));
    frame.raster("narrow", {.color = {{first, clear()}}}, {}, narrow);
    frame.raster("fill", {.color = {{second, clear()}}}, {{first, Access::sampled}}, [&](Draw& draw) {
      draw.pipeline(tint);
      draw.bind({{"source", white}, {"gain", 1.0F}});
      draw.draw(3);
    });
    const Readback ticket = frame.readback("look", second);
    ASSERT_OK(frame.submit());
    EXPECT_THAT(values<std::uint8_t>(ticket), ElementsAre(255, 255, 255, 255));
  }
}

/// On a driver with three queues, as validation sees it.
class ThreeQueues : public Adoption {
 protected:
  [[nodiscard]] std::vector<const char*> layers() const override { return {"VK_LAYER_WEFT_queues"}; }

  /// Counts on the compute queue and copies on the transfer queue, both in the engine's exclusive buffer.
  void record_frame(Gpu& gpu, const LastingBuffer& buffer, std::uint32_t first) {
    const Kernel count = gpu.kernel({.shader = Shader::glsl(count_shader)});
    Frame frame = gpu.frame();
    Buffer result = frame.import(buffer, {.exit = State{Access::host_read}});
    Buffer scratch = frame.buffer("scratch", 64);
    frame.clear("start", result);
    frame.dispatch("count", count, {{"numbers", overwrite(scratch)}, {"first", first}},
                   {.groups = Extent{}, .async = true});
    frame.pass("copy", {.kind = PassKind::copy, .async = true},
               {{scratch, Access::copy_src}, {result, Access::copy_dst_part}},
               [=](Commands& commands) { commands.copy(scratch, result); });
    ASSERT_OK(vulkan::record(frame, [&](Queue queue) { return begin(queue); }, submissions));
  }

  [[nodiscard]] bool uses(Queue queue) const {
    return std::ranges::count(submissions, queue, &vulkan::Submission::queue) > 0;
  }
};

TEST_F(ThreeQueues, ARecordedFrameSpansThemWithItsSemaphores) {
  Gpu gpu = vulkan::adopt(create_device(), verified).value();
  const LastingBuffer buffer = own_numbers(gpu);
  for (const std::uint32_t first : {10, 20, 30}) {
    record_frame(gpu, buffer, first);
    submit(submissions);
  }
  EXPECT_TRUE(uses(Queue::compute) && uses(Queue::transfer));
  ASSERT_OK(gpu.graph().wait());
  EXPECT_THAT(numbers, ElementsAreArray(counted(30)));
}

TEST_F(ThreeQueues, ValidationCatchesADroppedSemaphore) {
  if (!validating()) {
    GTEST_SKIP() << "it needs the validation layer";
  }
  Gpu gpu = vulkan::adopt(create_device(), verified).value();
  record_frame(gpu, own_numbers(gpu), 0);
  std::ranges::find(submissions, Queue::transfer, &vulkan::Submission::queue)->waits.clear();
  submit(submissions);
  ASSERT_OK(gpu.wait_idle());
  EXPECT_THAT(take_messages(), Contains(HasSubstr("SYNC-HAZARD")));
}

}  // namespace
}  // namespace weft::test
