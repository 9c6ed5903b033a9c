#include <gmock/gmock.h>

#include <algorithm>

#include "base/numbers.hpp"
#include "random/sketch.hpp"
#include "support/result_matchers.hpp"
#include "weft/verify.hpp"

// Faults that other render graphs have shipped, where the plan decides. Each test asserts the right result itself; the
// verifier then has its say as well.

namespace weft::test {
namespace {

using A = Access;
using L = Layout;
using S = Stage;
constexpr PassKind compute = PassKind::compute;
constexpr PassKind copy = PassKind::copy;
constexpr PassKind raster = PassKind::raster;
constexpr PassFlags kept = PassFlags::side_effect;
constexpr auto in_fragment = static_cast<std::uint8_t>(Stage::fragment);

constexpr ImageShape color{.size = {64, 64}, .format = Format::rgba8_unorm};
constexpr ImageShape mipped{.size = {64, 64}, .mips = 4, .format = Format::rgba8_unorm};
constexpr ImageShape depth{.size = {64, 64}, .format = Format::d32_float};
constexpr ImageShape multisampled_depth{.size = {64, 64}, .samples = 4, .format = Format::d32_float};

class Hazards : public testing::Test, protected Sketch {
 protected:
  Status try_to_plan() {
    const Declared declared(*this);
    Status status = Planner().plan(declared.structure(), device, options, plan);
    for (const Violation& violation : status ? verify(declared.structure(), device, plan) : std::vector<Violation>()) {
      ADD_FAILURE() << violation.message;
    }
    return status;
  }

  void use_three_queues() { device.compute_queue = device.transfer_queue = options.force_async = true; }

  [[nodiscard]] std::uint32_t place_of(std::uint32_t pass) const {
    return static_cast<std::uint32_t>(std::ranges::find(plan.passes, pass, &PlannedPass::pass) - plan.passes.begin());
  }

  [[nodiscard]] std::uint32_t step_of(std::uint32_t pass) const {
    const auto holds = [at = place_of(pass)](const Step& step) { return at - step.passes.first < step.passes.count; };
    return static_cast<std::uint32_t>(std::ranges::find_if(plan.steps, holds) - plan.steps.begin());
  }

  [[nodiscard]] std::uint32_t batch_of(std::uint32_t pass) const {
    const auto holds = [at = step_of(pass)](const Batch& batch) { return at - batch.steps.first < batch.steps.count; };
    return static_cast<std::uint32_t>(std::ranges::find_if(plan.batches, holds) - plan.batches.begin());
  }

  [[nodiscard]] Queue queue_of(std::uint32_t pass) const { return plan.batches.at(batch_of(pass)).queue; }

  /// Whether semaphores, one or a chain of them, put `later` after `earlier`.
  [[nodiscard]] bool waits_for(std::uint32_t later, std::uint32_t earlier) const {
    std::array<std::uint32_t, queue_count> first_after{no_index, no_index, no_index};
    first_after.at(index_of(queue_of(earlier))) = batch_of(earlier);
    for (std::uint32_t index = batch_of(earlier); index <= batch_of(later); ++index) {
      const Batch& batch = plan.batches[index];
      for (unsigned queue = 0; queue < queue_count; ++queue) {
        if (batch.waits[queue] != no_index && batch.waits[queue] >= first_after[queue]) {
          first_after[index_of(batch.queue)] = std::min(first_after[index_of(batch.queue)], index);
        }
      }
    }
    return queue_of(later) != queue_of(earlier) && first_after.at(index_of(queue_of(later))) != no_index;
  }

  /// The barriers on `resource` after `from`, or from the start, and before `to`, or up to the end.
  [[nodiscard]] std::vector<Barrier> between(std::uint32_t from, std::uint32_t to, std::uint32_t resource) const {
    std::vector<Barrier> found;
    const std::uint32_t end = to == no_index ? count_of(plan.steps) : step_of(to) + 1;
    for (std::uint32_t step = from == no_index ? 0 : step_of(from) + 1; step < end; ++step) {
      std::ranges::copy_if(plan.steps.at(step).barriers.of(plan.barriers), std::back_inserter(found),
                           [&](const Barrier& barrier) { return barrier.resource == resource; });
    }
    return found;
  }

  /// The same, where there must be exactly one.
  [[nodiscard]] Barrier only(std::uint32_t from, std::uint32_t to, std::uint32_t resource) const {
    const std::vector<Barrier> found = between(from, to, resource);
    EXPECT_EQ(found.size(), 1U);
    return found.empty() ? Barrier{} : found[0];
  }

  [[nodiscard]] const Attachment& attachment_of(std::uint32_t pass) const {
    return plan.attachments.at(plan.scopes.at(plan.passes.at(place_of(pass)).scope).attachments.first);
  }

  [[nodiscard]] bool share_memory(std::uint32_t one, std::uint32_t other) const {
    const PlannedResource& a = plan.resources.at(one);
    const PlannedResource& b = plan.resources.at(other);
    return a.heap == b.heap && a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes;
  }

  DeviceModel device;
  PlanOptions options;
  Plan plan;
};

bool has(const SyncState& side, Access access, Stage stages) {
  return contains(side.accesses, bit(access)) && contains(side.stages, stages);
}

TEST_F(Hazards, ReadersAtTwoStagesShareOneBarrier) {
  const auto t = image("T", color);
  const auto between_readers = buffer("link");
  const auto write = pass("write", compute, {{t, A::storage_write}});
  const auto draw = pass("draw", raster, {{t, A::sampled, {}, in_fragment}, {between_readers, A::storage_write}});
  pass("dispatch", compute, {{t, A::sampled}, {between_readers, A::storage_read}}, kept);
  ASSERT_OK(try_to_plan());
  EXPECT_TRUE(has(only(write, draw, t).after, A::sampled, S::fragment | S::compute));
  EXPECT_THAT(between(draw, no_index, t), testing::IsEmpty());
}

TEST_F(Hazards, AWriteToOneMipWaitsForAReadOfAll) {
  const auto t = image("T", mipped, ResourceFlags::imported);
  const auto read = pass("read", raster, {{t, A::sampled, {}, in_fragment}}, kept);
  const auto write = pass("write", compute, {{t, A::storage_write, mip(1)}});
  ASSERT_OK(try_to_plan());
  const Barrier barrier = only(read, write, t);
  EXPECT_EQ(barrier.range, mip(1).layers(0));
  EXPECT_TRUE(contains(barrier.before.stages, S::fragment));
  EXPECT_TRUE(has(barrier.after, A::storage_write, S::compute));
}

TEST_F(Hazards, TwoUpdatesOfOneBufferGetABarrier) {
  const auto counts = buffer("counts", ResourceFlags::imported);
  const auto one = pass("one", compute, {{counts, A::storage_read_write}});
  const auto two = pass("two", compute, {{counts, A::storage_read_write}});
  ASSERT_OK(try_to_plan());
  const Barrier barrier = only(one, two, counts);
  EXPECT_TRUE(has(barrier.before, A::storage_read_write, S::compute));
  EXPECT_TRUE(has(barrier.after, A::storage_read_write, S::compute));
}

TEST_F(Hazards, IndirectArgumentsAreCoveredAtTheIndirectStage) {
  const auto arguments = buffer("arguments");
  const auto write = pass("write", compute, {{arguments, A::storage_write}});
  const auto use = pass("use", compute, {{arguments, A::indirect}}, kept);
  ASSERT_OK(try_to_plan());
  EXPECT_TRUE(has(only(write, use, arguments).after, A::indirect, S::indirect));
  EXPECT_TRUE(contains(only(no_index, write, arguments).before.stages, S::indirect));
}

TEST_F(Hazards, DepthThatIsTestedAndSampledIsReadOnlyAndNotStored) {
  const auto d = image("D", depth);
  const auto draw = pass("draw", raster, {{d, A::depth_write}});
  const auto both = pass("both", raster, {{d, A::depth_read}, {d, A::sampled, {}, in_fragment}}, kept);
  ASSERT_OK(try_to_plan());
  EXPECT_EQ(attachment_of(both).layout, L::read_only);
  EXPECT_EQ(attachment_of(both).load, LoadOp::load);
  EXPECT_EQ(attachment_of(both).store, StoreOp::none);
  const Barrier barrier = only(draw, both, d);
  EXPECT_TRUE(has(barrier.after, A::depth_read, S::depth_test) && has(barrier.after, A::sampled, S::fragment));
}

// `Stage::depth_test` stands for the early and the late fragment tests together.
TEST_F(Hazards, MultisampledDepthGoesToComputeAndBack) {
  const auto d = image("D", multisampled_depth);
  const auto draw = pass("draw", raster, {{d, A::depth_write}});
  const auto read = pass("read", compute, {{d, A::sampled}}, kept);
  const auto again = pass("again", raster, {{d, A::depth_read_write}}, kept);
  ASSERT_OK(try_to_plan());
  const Barrier there = only(draw, read, d);
  const Barrier back = only(read, again, d);
  EXPECT_TRUE(has(there.before, A::depth_write, S::depth_test) && has(there.after, A::sampled, S::compute));
  EXPECT_TRUE(contains(back.before.stages, S::compute) && has(back.after, A::depth_read_write, S::depth_test));
  EXPECT_EQ(back.before.layout, L::read_only);
  EXPECT_EQ(attachment_of(draw).store, StoreOp::store);
}

TEST_F(Hazards, ADepthResolveIsSynchronisedAtColourOutput) {
  const auto samples = image("samples", multisampled_depth);
  const auto single = image("single", depth);
  const auto draw = pass("draw", raster, {{samples, A::depth_write}, {single, A::resolve_write}});
  const auto read = pass("read", compute, {{single, A::sampled}}, kept);
  ASSERT_OK(try_to_plan());
  const Barrier before = only(no_index, draw, single);
  EXPECT_TRUE(has(before.after, A::resolve_write, S::color_output));
  EXPECT_EQ(before.after.layout, L::depth);
  EXPECT_TRUE(has(only(draw, read, single).before, A::resolve_write, S::color_output));
  EXPECT_TRUE(contains(only(no_index, draw, samples).before.stages, S::color_output));
}

TEST_F(Hazards, EveryMipThatOneDispatchWritesIsTracked) {
  const auto t = image("T", mipped);
  const auto write = pass("write", compute, {{t, A::storage_write, mip(0, 4)}});
  std::array<std::uint32_t, 4> readers{};
  for (std::uint32_t level = 0; level < 4; ++level) {
    readers[level] = pass("read", compute, {{t, A::sampled, mip(level)}}, kept);
  }
  ASSERT_OK(try_to_plan());
  for (std::uint32_t level = 0; level < 4; ++level) {
    const auto covers = [&](const Barrier& barrier) {
      return overlap(barrier.range, mip(level).layers(0)) && has(barrier.before, A::storage_write, S::compute) &&
             barrier.after.layout == L::read_only;
    };
    EXPECT_EQ(std::ranges::count_if(between(write, readers[level], t), covers), 1) << level;
  }
}

TEST_F(Hazards, APassThatNamesAResourceTwiceMergesTheUsesOrFails) {
  const auto t = image("T", color);
  const auto write = pass("write", copy, {{t, A::copy_dst}});
  const auto twice = pass("twice", compute, {{t, A::storage_read}, {t, A::storage_write}}, kept);
  ASSERT_OK(try_to_plan());
  EXPECT_EQ(plan.passes.size(), 2U);
  EXPECT_EQ(only(write, twice, t).after.layout, L::storage);
  EXPECT_THAT(between(twice, no_index, t), testing::IsEmpty());

  passes[twice].uses[0].access = A::sampled;
  EXPECT_TRUE(fails_with(try_to_plan(), ErrorCode::conflicting_uses, {"twice", "'T'"}));
}

TEST_F(Hazards, OverwritingOneLayerKeepsTheOtherLayersWriters) {
  const auto array = image("array", {.size = {64, 64}, .layers = 3, .format = Format::rgba8_unorm});
  pass("layer 0", raster, {{array, A::color_write, layer(0)}});
  const auto replaced = pass("layer 1", raster, {{array, A::color_write, layer(1)}});
  pass("layer 2", raster, {{array, A::color_write, layer(2)}});
  pass("layer 1 again", raster, {{array, A::color_write, layer(1)}});
  pass("read", compute, {{array, A::sampled}}, kept);
  ASSERT_OK(try_to_plan());
  EXPECT_THAT(plan.culled, testing::ElementsAre(replaced));
}

TEST_F(Hazards, AnAliasWaitsForTheOtherOnesLastReadInThePreviousFrame) {
  const auto a = image("A", color);
  const auto b = image("B", color);
  const auto link = buffer("link", ResourceFlags::imported);
  const auto write_a = pass("write A", compute, {{a, A::storage_write}});
  pass("read A", compute, {{a, A::sampled}, {link, A::storage_write}});
  pass("write B", compute, {{b, A::storage_write}, {link, A::storage_read}});
  pass("read B", raster, {{b, A::sampled, {}, in_fragment}}, kept);
  ASSERT_OK(try_to_plan());
  ASSERT_TRUE(share_memory(a, b));
  const Barrier first = only(no_index, write_a, a);
  EXPECT_TRUE(first.first_use);
  EXPECT_TRUE(contains(first.before.stages, S::fragment));
}

TEST_F(Hazards, MemoryIsSharedAcrossQueuesOnlyBehindASemaphore) {
  use_three_queues();
  const auto a = image("A", color);
  const auto b = image("B", color);
  const auto c = image("C", color);
  const auto from_a = buffer("from A", ResourceFlags::imported);
  const auto from_b = buffer("from B", ResourceFlags::imported);
  const auto write_a = pass("write A", compute, {{a, A::storage_write}});
  const auto read_a = pass("read A", compute, {{a, A::sampled}, {from_a, A::storage_write}});
  const auto write_b = pass("write B", compute, {{b, A::storage_write}}, PassFlags::async);
  const auto read_b = pass("read B", compute, {{b, A::sampled}, {from_b, A::storage_write}}, PassFlags::async);
  const auto write_c =
      pass("write C", compute, {{c, A::storage_write}, {from_a, A::uniform}, {from_b, A::uniform}}, kept);
  ASSERT_OK(try_to_plan());
  ASSERT_EQ(queue_of(read_b), Queue::compute);
  const bool ordered = waits_for(write_a, read_b) || waits_for(write_b, read_a);
  EXPECT_TRUE(ordered || !share_memory(a, b));
  EXPECT_TRUE(waits_for(write_c, read_b));
  EXPECT_TRUE(share_memory(c, a) || share_memory(c, b));
}

TEST_F(Hazards, APassWaitsForBothOtherQueues) {
  use_three_queues();
  const auto a = buffer("a");
  const auto b = buffer("b");
  const auto upload = pass("upload", copy, {{a, A::copy_dst}}, PassFlags::async);
  const auto simulate = pass("simulate", compute, {{b, A::storage_write}}, PassFlags::async);
  const auto draw = pass("draw", raster, {{a, A::vertex}, {b, A::index}}, kept);
  ASSERT_OK(try_to_plan());
  EXPECT_EQ(queue_of(upload), Queue::transfer);
  EXPECT_EQ(queue_of(simulate), Queue::compute);
  EXPECT_TRUE(waits_for(draw, upload));
  EXPECT_TRUE(waits_for(draw, simulate));
}

TEST_F(Hazards, AnUploadOnAnotherQueueGetsASemaphoreAndATransferWhereNeeded) {
  use_three_queues();
  const auto t = image("T", color, ResourceFlags::imported | ResourceFlags::exclusive);
  const auto upload = pass("upload", copy, {{t, A::copy_dst}}, PassFlags::async);
  const auto draw = pass("draw", raster, {{t, A::sampled}}, kept);
  for (const bool needed : {true, false}) {
    device.ownership_transfers = needed;
    ASSERT_OK(try_to_plan());
    EXPECT_EQ(queue_of(upload), Queue::transfer);
    EXPECT_TRUE(waits_for(draw, upload));
    const auto hands_back = [](const Barrier& barrier) {
      return barrier.from == Queue::transfer && barrier.to == Queue::graphics;
    };
    EXPECT_EQ(std::ranges::count_if(between(upload, draw, t), hands_back), needed ? 2 : 0);
  }
}

TEST_F(Hazards, ASideEffectPassIsKeptThoughNobodyReadsIt) {
  const auto input = buffer("input");
  const auto unread = buffer("unread");
  pass("feed", compute, {{input, A::storage_write}});
  const auto effect = pass("effect", compute, {{input, A::storage_read}, {unread, A::storage_write}}, kept);
  ASSERT_OK(try_to_plan());
  EXPECT_THAT(plan.culled, testing::IsEmpty());

  passes[effect].flags = PassFlags::none;
  ASSERT_OK(try_to_plan());
  EXPECT_EQ(plan.culled.size(), 2U);
}

TEST_F(Hazards, ACulledSamplerLeavesNoSampledUsage) {
  const auto t = image("T", color);
  pass("draw", raster, {{t, A::color_write}});
  pass("copy", copy, {{t, A::copy_src}}, kept);
  const auto sampler = pass("sample", compute, {{t, A::sampled}});
  ASSERT_OK(try_to_plan());
  EXPECT_THAT(plan.culled, testing::ElementsAre(sampler));
  EXPECT_EQ(plan.resources[t].usage, Usage::color | Usage::copy_src);
}

TEST_F(Hazards, TheFirstOfTwoDrawsToAnImportStoresAndTheSecondLoads) {
  const auto target = image("target", color, ResourceFlags::imported);
  const auto z = image("z", depth);
  const auto one = pass("one", raster, {{target, A::color_write, {}, UseDecl::cleared}, {z, A::depth_write}});
  const auto two = pass("two", raster, {{target, A::color_read_write}});
  ASSERT_OK(try_to_plan());
  EXPECT_EQ(attachment_of(one).load, LoadOp::clear);
  EXPECT_EQ(attachment_of(one).store, StoreOp::store);
  EXPECT_EQ(attachment_of(two).load, LoadOp::load);
  EXPECT_EQ(attachment_of(two).store, StoreOp::store);
  EXPECT_TRUE(has(only(one, two, target).after, A::color_read_write, S::color_output));
}

TEST_F(Hazards, ReadingATransientThatNothingWroteIsAnError) {
  const auto t = image("blank", mipped);
  pass("first mip", compute, {{t, A::storage_write, mip(0)}});
  pass("reader", compute, {{t, A::sampled}}, kept);
  const Status status = try_to_plan();
  ASSERT_TRUE(fails_with(status, ErrorCode::read_of_nothing, {"reader", "blank"}));
  EXPECT_EQ(status.error().pass, "reader");
  EXPECT_EQ(status.error().resource, "blank");
}

class SwapchainHazards : public Hazards {
 protected:
  void SetUp() override { resources[screen].decl.exit = A::present; }

  const std::uint32_t screen =
      image("screen", color, ResourceFlags::imported | ResourceFlags::starts_empty | ResourceFlags::acquired);
};

TEST_F(SwapchainHazards, TheFirstBarrierIsChainedToTheAcquire) {
  const auto first = pass("first", compute, {});
  for (const auto& [kind, access] :
       {std::pair{raster, A::color_write}, {compute, A::storage_write}, {copy, A::copy_dst}}) {
    passes[first] = {"first", kind, {{screen, access}}};
    ASSERT_OK(try_to_plan());
    ASSERT_EQ(plan.imports.size(), 1U);
    const Barrier barrier = only(no_index, first, screen);
    EXPECT_TRUE(any(barrier.before.stages, plan.imports[0].entry.stages));
    EXPECT_EQ(barrier.before.layout, L::undefined);
    EXPECT_LE(plan.imports[0].first_batch, batch_of(first));
  }
}

TEST_F(SwapchainHazards, AFrameWithNoPassesStillWaitsAndTransitions) {
  ASSERT_OK(try_to_plan());
  ASSERT_EQ(plan.imports.size(), 1U);
  EXPECT_LT(plan.imports[0].first_batch, plan.batches.size());
  const Barrier barrier = only(no_index, no_index, screen);
  EXPECT_TRUE(any(barrier.before.stages, plan.imports[0].entry.stages));
  EXPECT_EQ(barrier.before.layout, L::undefined);
  EXPECT_EQ(barrier.after.layout, L::present);
}

}  // namespace
}  // namespace weft::test
