#include "vulkan/lowering.hpp"

#include <gmock/gmock.h>

#include "runtime/native.hpp"
#include "support/result_matchers.hpp"
#include "vulkan/queues.hpp"
#include "vulkan/resources.hpp"
#include "weft/verify.hpp"

namespace weft::vulkan {
namespace {

using testing::IsEmpty;

constexpr Families families{0, 5, 7};
constexpr Range whole{.mip_count = 1, .layer_count = 1};
constexpr VkPipelineStageFlags2 fragment_tests =
    VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT;

/// Barriers on a colour image, a depth and stencil image, and a buffer.
class Barriers : public testing::Test {
 protected:
  enum : std::uint32_t { color, depth, data };

  Barrier barrier(std::uint32_t resource, Access before, Access after) {
    return {.resource = resource,
            .range = whole,
            .before = state_for(before, Stage::compute, resources_[resource]),
            .after = state_for(after, Stage::compute, resources_[resource])};
  }

  const VkDependencyInfo& lower(const std::vector<Barrier>& barriers, Queue queue = Queue::graphics) {
    store_.reset({.resources = resources_}, {}, barriers.size());
    store_.translate(barriers, queue, call_);
    return call_.info;
  }

 private:
  std::array<ResourceDecl, 3> resources_{{{.shape = {.format = Format::rgba8_unorm}},
                                          {.shape = {.layers = 4, .format = Format::d24_unorm_s8_uint}},
                                          {.bytes = 16, .kind = ResourceKind::buffer}}};
  BarrierStore store_{families};
  BarrierCall call_{};
};

TEST_F(Barriers, OnNvidiaThoseForIndirectArgumentsFollowTheImagesInACallOfTheirOwn) {
  // How many global and image barriers each call has.
  using Calls = std::vector<std::pair<std::uint32_t, std::uint32_t>>;
  const auto calls_for = [this](const std::vector<Barrier>& barriers) {
    Calls calls;
    const auto note = [](VkCommandBuffer log, const VkDependencyInfo* call) {
      reinterpret_cast<Calls*>(log)->emplace_back(call->memoryBarrierCount, call->imageMemoryBarrierCount);
    };
    issue_indirect_apart(note, reinterpret_cast<VkCommandBuffer>(&calls), lower(barriers));
    return calls;
  };
  const Barrier arguments = barrier(data, Access::copy_dst, Access::indirect);
  const Barrier texels = barrier(color, Access::copy_dst, Access::sampled);
  EXPECT_EQ(calls_for({arguments, texels}), (Calls{{0, 1}, {1, 0}}));
  EXPECT_EQ(calls_for({arguments}), (Calls{{1, 0}}));
  EXPECT_EQ(calls_for({barrier(data, Access::copy_dst, Access::uniform), texels}), (Calls{{1, 1}}));
}

TEST_F(Barriers, ThoseThatChangeNoLayoutFoldIntoOne) {
  const VkDependencyInfo& call = lower(
      {barrier(data, Access::copy_dst, Access::indirect), barrier(color, Access::storage_write, Access::storage_read)});
  ASSERT_EQ(call.memoryBarrierCount, 1);
  EXPECT_EQ(call.imageMemoryBarrierCount + call.bufferMemoryBarrierCount, 0);
  const VkMemoryBarrier2& global = *call.pMemoryBarriers;
  EXPECT_EQ(global.srcStageMask, VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT | VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT);
  EXPECT_EQ(global.srcAccessMask, VK_ACCESS_2_TRANSFER_WRITE_BIT | VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT);
  EXPECT_EQ(global.dstStageMask, VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT | VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT);
  EXPECT_EQ(global.dstAccessMask, VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT | VK_ACCESS_2_SHADER_STORAGE_READ_BIT);
}

TEST_F(Barriers, AChangeOfLayoutMovesBothAspectsOfItsRange) {
  Barrier moved = barrier(depth, Access::depth_write, Access::sampled);
  moved.range = whole.layers(2);
  const VkDependencyInfo& call = lower({moved});
  ASSERT_EQ(call.imageMemoryBarrierCount, 1);
  EXPECT_EQ(call.memoryBarrierCount, 0);
  const VkImageMemoryBarrier2& image = *call.pImageMemoryBarriers;
  EXPECT_EQ(image.srcStageMask, fragment_tests);
  EXPECT_EQ(image.srcAccessMask, VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT);
  EXPECT_EQ(image.oldLayout, VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
  EXPECT_EQ(image.newLayout, VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL);
  EXPECT_EQ(image.subresourceRange.aspectMask, VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT);
  EXPECT_EQ(image.subresourceRange.baseArrayLayer, 2);
  EXPECT_EQ(image.subresourceRange.layerCount, 1);
  EXPECT_EQ(image.srcQueueFamilyIndex, image.dstQueueFamilyIndex);
}

TEST_F(Barriers, AFirstUseIsGlobalTooIfItsBytesWereLastWritten) {
  Barrier first = barrier(color, Access::copy_dst, Access::color_write);
  first.before.layout = Layout::undefined;
  first.first_use = true;
  const VkDependencyInfo& call = lower({first});
  ASSERT_EQ(call.memoryBarrierCount, 1);
  ASSERT_EQ(call.imageMemoryBarrierCount, 1);
  EXPECT_EQ(call.pMemoryBarriers->srcAccessMask, VK_ACCESS_2_TRANSFER_WRITE_BIT);
  EXPECT_EQ(call.pImageMemoryBarriers->srcAccessMask, VK_ACCESS_2_TRANSFER_WRITE_BIT);

  first.before.accesses = bit(Access::copy_src);
  EXPECT_EQ(lower({first}).memoryBarrierCount, 0);
}

TEST_F(Barriers, AnOwnershipTransferNamesItsResourceAndFamilies) {
  std::vector halves{barrier(data, Access::storage_write, Access::none),
                     barrier(color, Access::sampled, Access::sampled)};
  for (Barrier& half : halves) {
    half.from = Queue::compute;
    half.to = Queue::transfer;
  }
  const VkDependencyInfo& call = lower(halves, Queue::compute);
  ASSERT_EQ(call.bufferMemoryBarrierCount, 1);
  ASSERT_EQ(call.imageMemoryBarrierCount, 1);
  EXPECT_EQ(call.pBufferMemoryBarriers->srcQueueFamilyIndex, 5);
  EXPECT_EQ(call.pImageMemoryBarriers->dstQueueFamilyIndex, 7);
  // The next call reuses that storage.
  EXPECT_EQ(lower({barrier(color, Access::copy_dst, Access::sampled)}).pImageMemoryBarriers->dstQueueFamilyIndex,
            VK_QUEUE_FAMILY_IGNORED);
}

TEST_F(Barriers, AQueueGetsOnlyTheStagesAndAccessesThatItHas) {
  const VkImageMemoryBarrier2& image =
      *lower({barrier(color, Access::color_write, Access::copy_src)}, Queue::transfer).pImageMemoryBarriers;
  // With no stage at all, the change of layout would not follow the semaphore.
  EXPECT_EQ(image.srcStageMask, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
  EXPECT_EQ(image.srcAccessMask, 0);
}

TEST_F(Barriers, AFullOneCoversAllMemory) {
  const VkMemoryBarrier2& global =
      *lower({{.before = {.stages = Stage::all}, .after = {.stages = Stage::all}}}).pMemoryBarriers;
  EXPECT_EQ(global.srcStageMask & global.dstStageMask, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
  EXPECT_EQ(global.srcAccessMask, VK_ACCESS_2_MEMORY_WRITE_BIT);
  EXPECT_EQ(global.dstAccessMask, VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT);
}

/// A frame with resolves, a read-only depth target, a buffer and aliasing, lowered for images of the null driver.
class Lowered : public testing::Test {
 protected:
  void SetUp() override {
    const auto image = [&](const char* name, Format format, std::uint32_t samples = 1) {
      return frame.image(name, {.format = format, .size = {64, 32}, .samples = samples});
    };
    Image color = image("color", Format::rgba8_unorm);
    Image ids = image("ids", Format::r32_uint);
    Image depth = image("depth", Format::d32_float_s8_uint);
    Image late = image("late", Format::rgba16_float);
    Buffer draws = frame.buffer("draws", 16);
    const auto nothing = [](Commands&) {};
    frame.pass("cull", {}, {{draws, Access::storage_write}}, nothing);
    frame.raster("scene", {.color = {{color, clear()}, {ids, clear()}}, .depth = {depth, clear_depth()}, .samples = 4},
                 {indirect(draws)}, nothing);
    frame.raster("light", {.color = {{late, Start::discard}}, .depth = read_only(depth)},
                 {{"color", color}, {"ids", ids}}, nothing);
    frame.pass("use", {.side_effect = true}, {{late, Access::sampled}}, nothing);
    const Result<const Plan*> planned = frame.plan();
    ASSERT_OK(planned);
    plan = *planned;
    std::vector<rhi::Resource*> resources;
    for (std::size_t i = 0; i < plan->resources.size(); ++i) {
      const ResourceDecl& declared = frame.structure().resources[i];
      if (declared.kind == ResourceKind::image) {
        objects.push_back(device.create_image({declared.shape, plan->resources[i].usage}, {}).value());
      } else {
        objects.push_back(device.create_buffer({declared.bytes, plan->resources[i].usage}, {}).value());
      }
      resources.push_back(objects.back().get());
    }
    ASSERT_OK(lowering.lower(frame.structure(), *plan, resources));
  }

  std::vector<Violation> violations() {
    return verify(frame.structure(), gpu.graph().device_model(), lowering.raise(frame.structure(), *plan).value());
  }

  /// How many of the bits in `mask` the verifier misses when they are taken out.
  template <class Mask>
  int needed_bits(const Mask& mask) {
    int needed = 0;
    for (Mask bit = 1; bit != 0; bit <<= 1U) {
      if ((mask & bit) != 0) {
        const_cast<Mask&>(mask) ^= bit;
        needed += violations().empty() ? 0 : 1;
        const_cast<Mask&>(mask) ^= bit;
      }
    }
    return needed;
  }

  /// The barrier call before the pass at this place in the order.
  const VkDependencyInfo& call_before(std::uint32_t pass) {
    const auto step = std::ranges::find_if(plan->steps, [&](const Step& each) { return each.passes.end() > pass; });
    return lowering.call(static_cast<std::uint32_t>(step - plan->steps.begin()));
  }

  Gpu gpu = Gpu::create({.backend = "null", .validate = true}).value();
  rhi::Device& device = detail::device_of(gpu);
  Frame frame = gpu.frame();
  const Plan* plan = nullptr;
  std::vector<std::unique_ptr<rhi::Resource>> objects;
  Lowering lowering{device, families};
};

TEST_F(Lowered, ResolvesAverageColoursAndTakeSampleZeroOfAllElse) {
  const VkRenderingInfo& scene = lowering.scope(0).info;
  ASSERT_EQ(scene.colorAttachmentCount, 2);
  EXPECT_EQ(scene.pColorAttachments[0].resolveMode, VK_RESOLVE_MODE_AVERAGE_BIT);
  EXPECT_EQ(scene.pColorAttachments[0].loadOp, VK_ATTACHMENT_LOAD_OP_CLEAR);
  EXPECT_EQ(scene.pColorAttachments[0].storeOp, VK_ATTACHMENT_STORE_OP_DONT_CARE);
  EXPECT_EQ(scene.pColorAttachments[1].resolveMode, VK_RESOLVE_MODE_SAMPLE_ZERO_BIT);
  EXPECT_EQ(scene.pDepthAttachment->resolveMode, VK_RESOLVE_MODE_SAMPLE_ZERO_BIT);
  EXPECT_EQ(scene.pStencilAttachment, scene.pDepthAttachment);
}

TEST_F(Lowered, ReadOnlyDepthIsNotStoredAndYPointsUp) {
  const LoweredScope& light = lowering.scope(1);
  EXPECT_EQ(light.info.pDepthAttachment->imageLayout, VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL);
  EXPECT_EQ(light.info.pDepthAttachment->storeOp, VK_ATTACHMENT_STORE_OP_NONE);
  EXPECT_EQ(light.viewport.y, 32);
  EXPECT_EQ(light.viewport.height, -32);
}

TEST_F(Lowered, TheVerifierSeesTheNativeStructures) {
  EXPECT_THAT(violations(), IsEmpty());
  const VkMemoryBarrier2& global = *call_before(1).pMemoryBarriers;
  for (const auto* mask : {&global.srcStageMask, &global.srcAccessMask, &global.dstStageMask, &global.dstAccessMask}) {
    EXPECT_GT(needed_bits(*mask), 0);
  }
  const VkDependencyInfo& call = call_before(2);
  for (const VkImageMemoryBarrier2& image : std::span(call.pImageMemoryBarriers, call.imageMemoryBarrierCount)) {
    EXPECT_GT(needed_bits(image.dstAccessMask), 0);
    EXPECT_EQ(needed_bits(image.subresourceRange.aspectMask), std::popcount(image.subresourceRange.aspectMask));
  }
  EXPECT_EQ(call.imageMemoryBarrierCount, 4);
}

TEST_F(Lowered, WithoutResourcesItMakesNoViews) {
  objects.clear();
  const std::uint64_t before = gpu.stats().objects;
  ASSERT_OK(lowering.lower(frame.structure(), *plan, {}));
  EXPECT_EQ(gpu.stats().objects, before);
  EXPECT_THAT(violations(), IsEmpty());
}

TEST(Timestamps, CountAcrossAWrapAndNeverBackwards) {
  EXPECT_EQ(ticks_between((1ULL << 36U) - 5, 7, 36), 12);
  EXPECT_EQ(ticks_between(~0ULL, 1, 64), 2);
  EXPECT_EQ(ticks_between(10, 9, 36), 0);
}

TEST(Formats, EachHasAVulkanNameOfItsOwn) {
  for (unsigned i = 0; i < format_count; ++i) {
    EXPECT_EQ(index_of(from_vulkan(to_vulkan(static_cast<Format>(i)))), i);
  }
  EXPECT_EQ(from_vulkan(VK_FORMAT_R5G6B5_UNORM_PACK16), Format::undefined);
  EXPECT_EQ(layout_for(Access::resolve_write, Format::d32_float), VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
}

}  // namespace
}  // namespace weft::vulkan
