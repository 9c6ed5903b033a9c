// Devices with less than software drivers and desktop GPUs have: lower limits, and features that are turned off.

#include "runtime/native.hpp"
#include "vulkan/mock_fixture.hpp"

namespace weft::test {
namespace {

using testing::Contains;
using testing::Not;

class LowLimits : public Mock {
 protected:
  Gpu open_with(std::uint32_t VkPhysicalDeviceLimits::* limit, std::uint32_t value) {
    driver.devices[0].limits = [=](VkPhysicalDeviceLimits& most) { most.*limit = value; };
    return open({.cache_directory = ""});
  }

  /// Draws to so many new images.
  static Status draw(Gpu& gpu, const Pipeline& pipeline, std::uint32_t targets = 1,
                     Format format = Format::rgba8_unorm) {
    Frame frame = gpu.frame();
    std::vector<Image> images(targets);
    Targets all{.side_effect = true};
    for (Image& image : images) {
      image = frame.image("target", {format, {4, 4}});
      all.color.push_back({image, clear()});
    }
    frame.raster("draw", all, {}, [&](Draw& commands) { commands.pipeline(pipeline); });
    return frame.submit();
  }
};

TEST_F(LowLimits, ATargetHasNoMoreLayersThanAFramebuffer) {
  Gpu gpu = open_with(&VkPhysicalDeviceLimits::maxFramebufferLayers, 256);
  const auto fill = [&](std::uint32_t layers) {
    Frame frame = gpu.frame();
    Image slices = frame.image("slices", {Format::r8_unorm, {4, 4}, 1, 300});
    frame.raster("fill", {.color = {{slices, clear(), layer(0, layers)}}, .side_effect = true});
    return frame.submit();
  };
  EXPECT_OK(fill(256));
  EXPECT_TRUE(fails_with(fill(257), ErrorCode::unsupported, {"'slices'", "256 layers"}));
}

TEST_F(LowLimits, AViewportIsNoLargerThanATargetCanBe) {
  Gpu gpu = open_with(&VkPhysicalDeviceLimits::maxFramebufferHeight, 4096);
  const auto draw_in = [&](std::uint32_t height) {
    Frame frame = gpu.frame();
    Image target = frame.image("target", {Format::r8_unorm, {4, 4}});
    frame.raster("draw", {.color = {{target, clear()}}, .side_effect = true}, {},
                 [=](Draw& commands) { commands.viewport({0, 0, 4, height}); });
    return frame.submit();
  };
  EXPECT_OK(draw_in(4096));
  EXPECT_TRUE(fails_with(draw_in(4097), ErrorCode::invalid_command, {"viewport"}));
}

TEST_F(LowLimits, ColourTargetsCountAmongAStagesResources) {
  Gpu gpu = open_with(&VkPhysicalDeviceLimits::maxPerStageResources, 3);
  const Shader reads = Shader::glsl(R"(
    uniform texture2D taps[N]; uniform sampler near; out vec4 color;
    void main() { color = texture(sampler2D(taps[0], near), vec2(0)); })");
  EXPECT_OK(gpu.pipeline({.fragment = reads, .defines = {{"N", "3"}}}).status());
  EXPECT_TRUE(fails_with(gpu.pipeline({.fragment = reads, .defines = {{"N", "4"}}}).status(), ErrorCode::unsupported,
                         {"4 images and buffers"}));
  const Pipeline one = gpu.pipeline({.fragment = reads, .defines = {{"N", "1"}}});
  EXPECT_OK(draw(gpu, one, 2));
  EXPECT_TRUE(fails_with(draw(gpu, one, 3), ErrorCode::unsupported, {"4 images and buffers"}));
}

TEST_F(LowLimits, TheStagesShareALimitOnDescriptors) {
  const Gpu gpu = open_with(&VkPhysicalDeviceLimits::maxDescriptorSetStorageBuffers, 4);
  PipelineDesc desc{.vertex = Shader::glsl("buffer A { vec4 v; } a[2]; void main() { gl_Position = a[0].v; }"),
                    .fragment = Shader::glsl("buffer B { vec4 v; } b[N]; out vec4 c; void main() { c = b[0].v; }"),
                    .defines = {{"N", "2"}}};
  EXPECT_OK(gpu.pipeline(desc).status());
  desc.defines = {{"N", "3"}};
  EXPECT_TRUE(fails_with(gpu.pipeline(desc).status(), ErrorCode::unsupported, {"the shaders have 5 storage buffers"}));
}

TEST_F(LowLimits, AFragmentShadersOutputsAndStoresShareALimit) {
  const Gpu gpu = open_with(&VkPhysicalDeviceLimits::maxFragmentCombinedOutputResources, 4);
  const Shader writes = Shader::glsl(R"(
    out vec4 colors[N]; buffer Seen { uint seen; }; buffer Given { vec4 given; };
    void main() { colors[0] = given; seen = 1; })");
  EXPECT_OK(gpu.pipeline({.fragment = writes, .defines = {{"N", "3"}}}).status());
  EXPECT_TRUE(fails_with(gpu.pipeline({.fragment = writes, .defines = {{"N", "4"}}}).status(), ErrorCode::unsupported,
                         {"5 outputs"}));
}

TEST_F(LowLimits, SamplersAreCounted) {
  const Gpu gpu = open_with(&VkPhysicalDeviceLimits::maxSamplerAllocationCount, 1);
  rhi::Device& device = detail::device_of(gpu);
  driver.fault = {"vkCreateSampler", 0, VK_ERROR_OUT_OF_HOST_MEMORY};
  EXPECT_TRUE(fails_with(device.create_sampler({}), ErrorCode::out_of_memory));
  const auto first = device.create_sampler({});
  EXPECT_OK(first);
  EXPECT_TRUE(fails_with(device.create_sampler(sampler::nearest), ErrorCode::limit_exceeded, {"samplers"}));
}

TEST_F(LowLimits, AllocationsAreCounted) {
  const Gpu gpu = open_with(&VkPhysicalDeviceLimits::maxMemoryAllocationCount, 1);
  const auto allocator = vulkan::plain_allocator(vulkan::handles(gpu)).value();
  const vulkan::MemoryRequest request{.requirements = {256, 256, 1}, .dedicated = true};
  vulkan::Allocation first;
  vulkan::Allocation second;
  ASSERT_EQ(allocator->allocate(request, first), VK_SUCCESS);
  EXPECT_EQ(allocator->allocate(request, second), VK_ERROR_TOO_MANY_OBJECTS);
  allocator->free(first);
  ASSERT_EQ(allocator->allocate(request, second), VK_SUCCESS);
  allocator->free(second);
}

TEST_F(LowLimits, NoAllocatorIsOfferedAHeapThatIsTooSmall) {
  struct Spy final : vulkan::Allocator {
    VkResult allocate(const vulkan::MemoryRequest& request, vulkan::Allocation& /*allocation*/) override {
      types.push_back(request.requirements.memoryTypeBits);
      return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    void free(const vulkan::Allocation& /*allocation*/) override {}
    std::vector<std::uint32_t> types;
  };
  auto spy = std::make_shared<Spy>();
  driver.devices[0].heap_bytes = {4096, 1024};
  const Gpu gpu =
      vulkan::create({}, {.loader = MockDriver::loader, .allocator = [&](const auto&) { return spy; }}).value();
  for (const std::uint64_t bytes : {1024, 4096, 4097}) {
    EXPECT_TRUE(fails_with(gpu.buffer("any", bytes).status(), ErrorCode::out_of_memory));
  }
  EXPECT_THAT(spy->types, testing::ElementsAre(3, 1));
}

TEST_F(LowLimits, ASharedExponentIsWrittenWholeOrNotAtAll) {
  Gpu gpu = open();
  const auto draw_with = [&](std::uint8_t mask) {
    const Shader white = Shader::glsl("out vec3 color; void main() { color = vec3(1); }");
    return draw(gpu, gpu.pipeline({.fragment = white, .blend = {{.write_mask = mask}}}), 1, Format::rgb9e5_float);
  };
  ASSERT_OK(draw_with(7));
  EXPECT_EQ(driver.last_blends.at(0).colorWriteMask, 15);
  ASSERT_OK(draw_with(8));
  EXPECT_EQ(driver.last_blends.at(0).colorWriteMask, 0);
  EXPECT_TRUE(fails_with(draw_with(3), ErrorCode::pipeline_mismatch, {"rgb9e5_float"}));
}

TEST_F(LowLimits, ThePortabilitySubsetLimitsStridesAndInterpolation) {
  driver.devices[0].portability_subset = true;
  Gpu gpu = open();
  const auto with_stride = [&](std::uint32_t stride) {
    return draw(gpu, gpu.pipeline({.vertex = Shader::glsl("void main() {}"), .streams = {{.stride = stride}}}));
  };
  EXPECT_OK(with_stride(16));
  EXPECT_TRUE(fails_with(with_stride(12), ErrorCode::unsupported, {"multiple of 8"}));
  const Shader centroid =
      Shader::glsl("in vec2 uv; out vec2 color; void main() { color = interpolateAtCentroid(uv); }");
  EXPECT_TRUE(fails_with(gpu.pipeline({.fragment = centroid}).status(), ErrorCode::unsupported,
                         {"shaderSampleRateInterpolationFunctions"}));
}

TEST_F(Mock, OnlyImagesThatMayBePresentedTakeTheLayoutForIt) {
  Gpu gpu = open();
  const auto show = [&](const Window& window) {
    Frame frame = gpu.frame();
    Image screen = frame.acquire(window);
    frame.raster("fill", {.color = {{screen, clear()}}});
    Image other = frame.import(gpu.image("other", {Format::r8_unorm}), {.exit = State{Access::present}});
    frame.clear("zero", other, clear());
    return frame.submit();
  };
  ASSERT_OK(show(gpu.window({{}, 4, 4})));
  EXPECT_THAT(driver.layouts,
              testing::AllOf(Contains(VK_IMAGE_LAYOUT_GENERAL), Not(Contains(VK_IMAGE_LAYOUT_PRESENT_SRC_KHR))));
  ASSERT_OK(show(gpu.window({MockDriver::surface(), 4, 4})));
  EXPECT_EQ(std::ranges::count(driver.layouts, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR), 1);
}

TEST_F(Mock, TimestampsArePutOnOneClockWhereTheyCanBe) {
  driver.devices[0].extensions = {VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME};
  const Gpu gpu = open();
  const vulkan::Handles handles = vulkan::handles(gpu);
  EXPECT_THAT(vulkan::usable_features(handles.instance, handles.physical_device, {}, handles.loader).value().extensions,
              Contains(testing::StrEq(VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME)));
}

/// A feature that no capability in the SPIR-V stands for, and a kernel that needs it if `ON` is 1.
struct Unannounced {
  const char* name;
  VkBool32& (*flag)(vulkan::DeviceFeatures&);
  const char* source;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are names.
#define FEATURE(group, name) #name, [](vulkan::DeviceFeatures& all) -> VkBool32& { return all.group.name; }

const Unannounced unannounced[] = {
    {FEATURE(vulkan12, scalarBlockLayout), R"(
      #extension GL_EXT_scalar_block_layout : require
      #if ON
      layout(scalar) uniform U { vec3 few[4]; };
      #else
      layout(std430) uniform U { vec2 few[4]; };
      #endif
      void main() { result = uint(few[1].x); })"},
    {FEATURE(vulkan12, shaderSubgroupExtendedTypes), R"(
      #extension GL_KHR_shader_subgroup_arithmetic : require
      #extension GL_EXT_shader_explicit_arithmetic_types : require
      #extension GL_EXT_shader_subgroup_extended_types_float16 : require
      void main() {
      #if ON
        result = uint(subgroupAdd(f16vec2(result)).x);
      #endif
        result = subgroupAdd(result); })"},
    {FEATURE(vulkan12, subgroupBroadcastDynamicId), R"(
      #extension GL_KHR_shader_subgroup_ballot : require
      void main() { result = subgroupBroadcast(result, INDEX); })"},
    {FEATURE(vulkan12, shaderSharedInt64Atomics), R"(
      #extension GL_EXT_shader_explicit_arithmetic_types : require
      #extension GL_EXT_shader_atomic_int64 : require
      shared uint64_t near; buffer Far { uint64_t far; };
      void main() {
      #if ON
        atomicAdd(near, 1ul);
      #endif
        atomicAdd(far, 1ul); })"},
    {FEATURE(vulkan13, shaderZeroInitializeWorkgroupMemory), R"(
      #extension GL_EXT_null_initializer : require
      #if ON
      shared uint sum = {};
      #else
      shared uint sum;
      #endif
      void main() { result = sum; })"},
    {FEATURE(core, shaderUniformBufferArrayDynamicIndexing),
     "uniform U { uint n[2]; } u[2]; void main() { result = u[INDEX].n[result]; }"},
    {FEATURE(core, shaderStorageBufferArrayDynamicIndexing),
     "buffer B { uint n[]; } b[2]; void main() { result = b[INDEX].n[result]; }"},
    {FEATURE(core, shaderSampledImageArrayDynamicIndexing),
     "uniform usampler2D t[2]; void main() { result = texelFetch(t[INDEX], ivec2(0), 0).x; }"},
    {FEATURE(core, shaderStorageImageArrayDynamicIndexing),
     "layout(r32ui) uniform uimage2D t[2]; void main() { result = imageLoad(t[INDEX], ivec2(0)).x; }"},
};

TEST_F(Mock, AShaderIsRefusedWhereAFeatureIsOffThatItsSpirvDoesNotAnnounce) {
  const Gpu host = open({.cache_directory = ""});
  const vulkan::Handles handles = vulkan::handles(host);
  for (const Unannounced& feature : unannounced) {
    SCOPED_TRACE(feature.name);
    auto features = vulkan::usable_features(handles.instance, handles.physical_device, {}, handles.loader).value();
    feature.flag(features) = VK_FALSE;
    const VkDeviceCreateInfo info = features.create_info();
    const Gpu without = vulkan::adopt({handles, &info}, {.cache_directory = ""}).value();
    const Shader source = Shader::glsl(std::string("buffer Result { uint result; };\n") + feature.source);
    const KernelDesc needing{source, {{"ON", "1"}, {"INDEX", "result"}}};
    EXPECT_OK(host.kernel(needing).status());
    EXPECT_TRUE(fails_with(without.kernel(needing).status(), ErrorCode::unsupported, {feature.name}));
    EXPECT_OK(without.kernel({source, {{"ON", "0"}, {"INDEX", "1"}}}).status());
  }
}

}  // namespace
}  // namespace weft::test
