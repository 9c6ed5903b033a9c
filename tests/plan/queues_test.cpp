#include "plan/planning_test.hpp"

namespace weft::test {
namespace {

using enum Access;
constexpr ResourceFlags imported = ResourceFlags::imported;
constexpr ImageShape large_shape{.size = {4096, 4096}, .format = Format::rgba8_unorm};

class Queues : public PlanningTest {
 public:
  Queues() { device.compute_queue = device.transfer_queue = true; }

  /// Shadows and async ambient occlusion are independent, and both lie between the prepass and the lighting.
  void declare_lighting(std::uint32_t size) {
    const ImageShape color{.size = {size, size}, .format = Format::rgba8_unorm};
    Version depth = image("depth", {.size = {size, size}, .format = Format::d32_float});
    Version shadow = image("shadow", {.size = {size, size}, .format = Format::d32_float});
    Version noisy = image("noisy", color);
    Version smooth = image("smooth", color);
    raster("shadow", {use(shadow, depth_write)});
    raster("prepass", {use(depth, depth_write)});
    compute("ao", {use(depth, sampled), use(noisy, storage_write)}, PassFlags::async);
    compute("blur", {use(noisy, sampled), use(smooth, storage_write)}, PassFlags::async);
    sink("light", {use(shadow, sampled), use(smooth, sampled)});
  }
};

TEST_F(Queues, IndependentWorkRunsBesideAsyncPasses) {
  declare_lighting(2048);
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "prepass [compute] ao | blur [graphics] shadow [graphics] light");
  EXPECT_EQ(plan.batches[1].waits, (std::array{0U, no_index, no_index}));
  EXPECT_EQ(plan.batches[2].waits, (std::array{no_index, no_index, no_index}));
  EXPECT_EQ(plan.batches[3].waits, (std::array{no_index, 1U, no_index}));
  EXPECT_TRUE(plan.resources[0].shared);
  EXPECT_FALSE(plan.resources[2].shared) << "only the compute queue uses it";
}

TEST_F(Queues, OverlapThatCannotPayForItsWaitsStaysOnOneQueueUnlessForced) {
  declare_lighting(64);
  ASSERT_TRUE(plans());
  EXPECT_EQ(plan.batches.size(), 1);
  options.force_async = true;
  ASSERT_TRUE(plans());
  EXPECT_EQ(plan.batches.size(), 4);
}

TEST_F(Queues, OneBatchIsLeftWithoutTheQueueTheOptionOrTheMemory) {
  declare_lighting(2048);
  for (const PlanOptions& one_queue :
       {PlanOptions{.async = false}, {.budget = 40 * mib}, {.schedule = Schedule::small}}) {
    options = one_queue;
    ASSERT_TRUE(plans());
    EXPECT_EQ(plan.batches.size(), 1);
    EXPECT_FALSE(plan.resources[0].shared);
  }
  options = {};
  device.compute_queue = false;
  ASSERT_TRUE(plans());
  EXPECT_EQ(plan.batches.size(), 1);
}

TEST_F(Queues, CopiesTakeTheBestQueueThatCanRunThem) {
  Version data = buffer("data", 256, imported);
  Version depth = image("depth", depth_shape, imported);
  Version screen = image("screen", color_shape, imported | ResourceFlags::acquired);
  pass("data", PassKind::copy, {use(data, copy_dst)}, PassFlags::async);
  pass("depth", PassKind::copy, {use(depth, copy_dst)}, PassFlags::async);
  pass("screen", PassKind::copy, {use(screen, copy_dst)}, PassFlags::async);
  options.force_async = true;
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "[transfer] data [graphics] depth screen [graphics]");
  EXPECT_EQ(plan.imports.back().first_batch, 2);
  device.transfer_queue = false;
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "[compute] data [graphics] depth screen [graphics]");
}

TEST_F(Queues, TheHostGetsABarrierOfItsOwnAfterATransferOfOwnership) {
  Version mapped = buffer("mapped", 256, imported | ResourceFlags::exclusive);
  declared(mapped).exit = host_read;
  pass("fetch", PassKind::copy, {use(mapped, copy_dst)}, PassFlags::async);
  options.force_async = true;
  ASSERT_TRUE(plans());
  ASSERT_EQ(plan.barriers.size(), 6) << "two transfers, the write, and the host";
  for (const Barrier& barrier : plan.barriers) {
    EXPECT_EQ(any(barrier.before.stages | barrier.after.stages, Stage::host), &barrier == &plan.barriers.back());
  }
}

TEST_F(Queues, ComputeWorkBesideComputeWorkStaysOnOneQueue) {
  Version a = image("a", large_shape, imported);
  Version b = image("b", large_shape, imported);
  compute("a", {use(a, storage_write)});
  compute("b", {use(b, storage_write)}, PassFlags::async);
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "a b");
}

TEST_F(Queues, SmallRasterPassesPayForAForkOnlyIfThereAreSeveral) {
  Version filtered = image("filtered", large_shape, imported);
  compute("filter", {use(filtered, storage_write)}, PassFlags::async);
  for (std::uint32_t count = 1; count <= 6; ++count) {
    Version target = image("target", color_shape, imported);
    raster("shade", {use(target, color_write)});
    ASSERT_TRUE(plans());
    if (count == 1 || count == 6) {
      EXPECT_EQ(plan.batches.size(), count == 1 ? 1 : 4);
    }
  }
}

TEST_F(Queues, EachQueuePaysForItsOwnSubmission) {
  declare_lighting(2048);
  Version data = buffer("data", 256, imported);
  Version more = buffer("more", 256, imported);
  pass("beside the prepass", PassKind::copy, {use(more, copy_dst)}, PassFlags::async);
  compute("fill", {use(data, storage_write)});
  pass("beside the shadow", PassKind::copy, {use(data, copy_dst_part)}, PassFlags::async);
  ASSERT_TRUE(plans());
  EXPECT_EQ(std::ranges::count(plan.batches, Queue::transfer, &Batch::queue), 0);
  EXPECT_EQ(plan.batches.size(), 4);
  declared(data).bytes = 256 * mib;
  ASSERT_TRUE(plans());
  EXPECT_EQ(std::ranges::count(plan.batches, Queue::transfer, &Batch::queue), 1);
}

class Sharing : public Queues {
 public:
  /// A chain of three images on each queue, and a pass before and after them that needs four.
  Sharing() {
    options.force_async = true;
    Version start = image("start", color_shape, imported);
    Version before = buffer("before", 4 * bytes);
    compute("before", {use(start, storage_write), use(before, storage_write)});
    std::vector<UseDecl> ends;
    for (const PassFlags flags : {PassFlags::async, PassFlags::none}) {
      Version last = start;
      for (int link = 0; link < 3; ++link) {
        Version next = image("link");
        compute("filter", {use(last, sampled), use(next, storage_write)}, flags);
        last = next;
      }
      ends.push_back(use(last, sampled));
    }
    Version after = buffer("after", 2 * bytes);
    ends.push_back(use(after, storage_write));
    sink("after", ends);
  }
  static constexpr std::uint64_t bytes = 64 * 64 * 4;
};

TEST_F(Sharing, BytesPassBetweenQueuesAtTheForkAndTheJoin) {
  ASSERT_TRUE(plans());
  ASSERT_EQ(plan.batches.size(), 4);
  EXPECT_EQ(plan.transient_bytes(), 4 * bytes);
}

TEST_F(Sharing, WithoutSharedImageStatesTheQueuesTakeTurnsWithAnImage) {
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(),
            "before [compute] filter | filter | filter [graphics] filter | filter | filter [graphics] after");
  device.shared_image_states = false;
  const std::vector<Violation> violations = verify(frame(), device, plan);
  ASSERT_EQ(violations.size(), 2)
      << "both queues read the start, and the async chain's end begins on the compute queue";
  EXPECT_EQ(violations[0].kind, ViolationKind::wrong_owner);
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "before [compute] filter | filter | filter [graphics] filter | filter | filter | after");
}

}  // namespace
}  // namespace weft::test
