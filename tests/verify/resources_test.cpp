#include "verify/hand_plan.hpp"

// Plans written by hand for shared memory, queues and imports: each is safe, and each change to it is not.

namespace weft::test {
namespace {

/// An image that is written and sampled, and then a buffer in the same bytes that is only written.
class Aliases : public HandPlan {
 protected:
  const std::uint32_t a = image("a", color);
  const std::uint32_t b = buffer("b");
  const std::uint32_t write_a = pass("write a", compute, {{a, A::storage_write}});
  const std::uint32_t read_a = pass("read a", compute, {{a, A::sampled}});
  const std::uint32_t write_b = pass("write b", copy, {{b, A::copy_dst}});
  const SyncState written = at(A::storage_write, S::compute, L::storage);
  const SyncState read = at(A::sampled, S::compute, L::read_only);
  const SyncState copied = at(A::copy_dst, S::copy);

  void plan_in_turn() {
    step({first(a, copied, written)}, {write_a});
    step({on(a, written, read)}, {read_a});
    step({first(b, at(S::compute), copied)}, {write_b});
    plan.resources[b].offset = 0;
  }
};

TEST_F(Aliases, TakeTurnsWithinAFrameAndAcrossFrames) {
  plan_in_turn();
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict_without(2), "unordered_alias");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[2].before.stages = S::vertex; }), "unordered_alias");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[0].before.accesses = Accesses::none; }), "unordered_alias");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[0].first_use = false; }), "unordered_alias");
  const auto found = violations([](Plan& p) { p.barriers[0].before = {}; });
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].message,
            "'a' shares bytes with 'b', whose last use in the previous frame is not ordered before its first use, "
            "for pass 'write a'");
}

TEST_F(Aliases, AGlobalBarrierCanHandBytesToABuffer) {
  plan_in_turn();
  EXPECT_EQ(verdict([&](Plan& p) { p.barriers[2] = global(at(S::compute), copied); }), "safe");
  EXPECT_EQ(verdict([&](Plan& p) { p.barriers[2] = global(at(S::compute), at(S::vertex)); }), "unordered_alias");
}

TEST_F(Aliases, ABarrierOnAPartOfAnImageDoesNotReachAnotherResourcesWrites) {
  resources[a].decl.shape.mips = 2;
  passes[write_a].uses[0].range = passes[read_a].uses[0].range = mip(0);
  step({global(copied, at(S::copy))});
  step({first(a, copied, written, mip(0))}, {write_a});
  step({on(a, written, read, mip(0))}, {read_a});
  step({first(b, at(S::compute), copied)}, {write_b});
  plan.resources[b].offset = 0;
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict_without(0), "unordered_alias");
  const auto in_one_call = [](Plan& p) {
    p.steps[0].barriers.count = 0;
    p.steps[1].barriers = {0, 2};
  };
  EXPECT_EQ(verdict(in_one_call), "unordered_alias");
  const auto on_the_whole = [](Plan& p) {
    p.barriers[1].range.mip_count = 2;
    remove_barrier(p, 0);
  };
  EXPECT_EQ(verdict(on_the_whole), "safe");
}

TEST_F(Aliases, OneSharedByteCounts) {
  step({first(a, at(S::compute), written), first(b, copied, copied)}, {write_a, write_b});
  step({on(a, written, read)}, {read_a});
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict([&](Plan& p) { ++p.resources[a].bytes; }), "unordered_alias");
}

TEST_F(Aliases, BarriersDoNotHelpOverlappingLifetimes) {
  const Barrier everything = global(at(S::all), at(S::all));
  step({everything});
  step({first(a, at(S::all), written)}, {write_a});
  step({everything}, {write_b});
  step({everything});
  step({on(a, at(S::all, L::storage), read)}, {read_a});
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict([&](Plan& p) { p.resources[b].offset = 0; }), "unordered_alias");
}

TEST_F(Aliases, MustLieWhereTheDeviceAllows) {
  plan_in_turn();
  EXPECT_EQ(verdict([](Plan& p) { p.heaps[0].bytes = room - 1; }), "wrong_placement");
  EXPECT_EQ(verdict([](Plan& p) { p.heaps[0].heap_class = 1; }), "wrong_placement");
  EXPECT_EQ(verdict([&](Plan& p) { p.resources[a].bytes = p.resources[b].bytes = 16; }), "wrong_placement");
  EXPECT_TRUE(verdict([&](Plan& p) { p.resources[b].heap = no_index; }).ends_with("wrong_placement"));
  device.max_heap_bytes = room;
  EXPECT_EQ(verdict(), "wrong_placement");
  device = {};
  device.placed_memory = false;
  EXPECT_EQ(verdict(), "wrong_placement");
}

TEST_F(Aliases, MustBeAligned) {
  struct Aligned : DeviceModel {
    Footprint footprint(const ResourceDecl& /*resource*/, Usage /*usage*/, bool /*shared*/) override {
      return {256, 256};
    }
  } aligned;
  plan_in_turn();
  const auto faults = [&] { return verify(Declared(*this).structure(), aligned, plan).size(); };
  EXPECT_EQ(faults(), 0U);
  plan.resources[a].offset = plan.resources[b].offset = 128;
  EXPECT_EQ(faults(), 2U);
  plan.resources[a].offset = plan.resources[b].offset = 0;
  plan.heaps[0].alignment = 128;
  EXPECT_EQ(faults(), 2U);
}

TEST_F(HandPlan, APooledObjectServesOneResourceAtATime) {
  device.placed_memory = false;
  const std::uint32_t a = buffer("a");
  const std::uint32_t b = buffer("b");
  const std::uint32_t one = pass("one", copy, {{a, A::copy_dst}});
  const std::uint32_t two = pass("two", copy, {{b, A::copy_dst}});
  const SyncState copied = at(A::copy_dst, S::copy);
  step({first(a, copied, copied)}, {one});
  step({first(b, copied, copied)}, {two});
  plan.resources[b].offset = 0;
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict_without(1), "unordered_alias");
}

/// An upload on the transfer queue, a dispatch on the compute queue, and a read on the graphics queue.
class ThreeQueues : public HandPlan {
 protected:
  const std::uint32_t data = buffer("data");
  const std::uint32_t upload = pass("upload", copy, {{data, A::copy_dst}}, PassFlags::async);
  const std::uint32_t update = pass("update", compute, {{data, A::storage_read_write}}, PassFlags::async);
  const std::uint32_t draw = pass("draw", raster, {{data, A::vertex}});

  void SetUp() override {
    device.compute_queue = device.transfer_queue = true;
    batch(Queue::graphics);
    batch(Queue::transfer, {0});
    step({}, {upload});
    batch(Queue::compute, {1});
    step({on(data, at(S::compute), at(S::compute))}, {update});
    batch(Queue::graphics, {2});
    step({}, {draw});
    plan.resources[data].shared = true;
  }
};

TEST_F(ThreeQueues, SemaphoresAreTransitiveAndEachIsNeeded) {
  EXPECT_EQ(verdict(), "safe");
  for (std::size_t index = 1; index < plan.batches.size(); ++index) {
    EXPECT_EQ(verdict([&](Plan& p) { p.batches[index].waits.fill(no_index); }), "unordered_access") << index;
  }
}

TEST_F(ThreeQueues, ATransientOnSeveralQueuesIsShared) {
  EXPECT_EQ(verdict([&](Plan& p) { p.resources[data].shared = false; }), "wrong_owner");
}

TEST_F(ThreeQueues, StagesAndPassesStayOnQueuesThatHaveThem) {
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[0].before.stages = S::fragment; }), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[0].before.stages = S::all; }), "safe");
  EXPECT_EQ(verdict([](Plan& p) { std::swap(p.passes[0], p.passes[1]); }), "malformed");
  EXPECT_EQ(verdict([](Plan& p) { p.batches[1].waits[index_of(Queue::compute)] = 2; }), "malformed");
  passes[update].flags = PassFlags::none;
  EXPECT_EQ(verdict(), "malformed");
  passes[update].flags = PassFlags::async;
  device.transfer_queue = false;
  EXPECT_EQ(verdict(), "malformed");
}

TEST_F(HandPlan, DepthIsCopiedOnlyOnTheGraphicsQueue) {
  device.transfer_queue = true;
  const std::uint32_t target = image("target", color);
  const std::uint32_t fill = pass("fill", copy, {{target, A::copy_dst}}, PassFlags::async);
  batch(Queue::graphics);
  batch(Queue::transfer, {0});
  step({first(target, at(S::copy), at(A::copy_dst, S::copy, L::copy_dst))}, {fill});
  batch(Queue::graphics, {1});
  EXPECT_EQ(verdict(), "safe");
  resources[target].decl.shape = depth;
  EXPECT_EQ(verdict(), "malformed");
}

TEST_F(ThreeQueues, AManualImportNeedsSemaphoresButNoBarriers) {
  resources[data].decl.flags = ResourceFlags::imported | ResourceFlags::manual;
  EXPECT_EQ(verdict(), "malformed");
  remove_barrier(plan, 0);
  EXPECT_EQ(verdict(), "safe");
  // The batches are still joined, but the dispatch no longer follows the upload.
  const auto found = violations([](Plan& p) {
    p.batches[2].waits = {0, no_index, no_index};
    p.batches[3].waits = {no_index, 2, 1};
  });
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].kind, ViolationKind::unordered_access);
  EXPECT_EQ(found[0].pass, update);
}

TEST_F(HandPlan, AManualImportKeepsItsOrderOnOneQueue) {
  const std::uint32_t mine = image("mine", color, ResourceFlags::imported | ResourceFlags::manual);
  step({}, {pass("one", compute, {{mine, A::storage_write}}), pass("two", compute, {{mine, A::sampled}})});
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict([](Plan& p) { std::swap(p.passes[0], p.passes[1]); }), "wrong_contents");
}

TEST_F(HandPlan, AnExclusiveImportIsReleasedAndAcquiredBothWays) {
  device.compute_queue = true;
  const std::uint32_t owned = image("owned", color, ResourceFlags::imported | ResourceFlags::exclusive);
  const std::uint32_t update = pass("update", compute, {{owned, A::storage_read_write}}, PassFlags::async);
  const SyncState state = at(A::storage_read_write, S::compute, L::storage);
  const auto hand_over = [&](Queue from, Queue to) {
    Barrier barrier = on(owned, state, state);
    barrier.from = from;
    barrier.to = to;
    return barrier;
  };
  step({hand_over(Queue::graphics, Queue::compute)});
  batch(Queue::compute, {0});
  step({hand_over(Queue::graphics, Queue::compute)}, {update});
  step({hand_over(Queue::compute, Queue::graphics)});
  batch(Queue::graphics, {1});
  step({hand_over(Queue::compute, Queue::graphics)});
  promise(owned, state);
  EXPECT_EQ(verdict(), "safe");
  for (std::uint32_t index = 0; index < 4; ++index) {
    EXPECT_NE(verdict_without(index).find("wrong_owner"), std::string::npos) << index;
  }
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[0].before.accesses = Accesses::none; }), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].after.accesses = Accesses::none; }), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].before.layout = L::copy_dst; }), "wrong_owner");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[0].before.stages |= S::host; }), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[3].after.stages |= S::host; }), "missing_stage");
  const auto no_transfers = [](Plan& p) {
    for (std::uint32_t index = 4; index-- > 0;) {
      remove_barrier(p, index);
    }
  };
  EXPECT_EQ(verdict(no_transfers), "wrong_owner");
  device.ownership_transfers = false;
  EXPECT_EQ(verdict(no_transfers), "safe");
  EXPECT_EQ(verdict(), "wrong_owner");
}

/// A dispatch writes an import, which the frame leaves ready for sampling in fragment shaders.
class Exported : public HandPlan {
 protected:
  const std::uint32_t result = image("result", color, ResourceFlags::imported);
  const std::uint32_t writer = pass("writer", compute, {{result, A::storage_write}});
  const SyncState written = at(A::storage_write, S::compute, L::storage);
  const SyncState read = at(A::sampled, S::fragment, L::read_only);

  void SetUp() override {
    resources[result].decl.exit = A::sampled;
    resources[result].decl.exit_stages = S::fragment;
    step({on(result, read, written)}, {writer});
    step({on(result, written, read)});
    promise(result, read);
  }

  std::string verdict_promising(SyncState state) {
    return verdict([&](Plan& p) { p.imports[0].entry = p.imports[0].exit = p.barriers[0].before = state; });
  }
};

TEST_F(Exported, LeavesInTheStateThatWasAskedFor) {
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict_without(1), "wrong_final_state");
  resources[result].decl.exit_stages = S::none;
  EXPECT_EQ(verdict(), "wrong_final_state");
}

TEST_F(Exported, KeepsItsPromises) {
  EXPECT_EQ(verdict_promising(at(A::sampled, S::fragment | S::compute, L::read_only)), "wrong_final_state");
  EXPECT_EQ(verdict_promising(at(A::sampled, S::fragment, L::storage)), "wrong_final_state");
  // Nothing could chain to the last transition from here.
  EXPECT_EQ(verdict_promising(at(S::copy, L::read_only)), "wrong_final_state");
  EXPECT_EQ(verdict([](Plan& p) { p.imports[0].entry.accesses = Accesses::none; }), "wrong_final_state");
  EXPECT_NE(verdict([](Plan& p) { p.imports.clear(); }).find("wrong_final_state"), std::string::npos);
}

TEST_F(Exported, WaitsForTheReadersBeforeTheFrame) {
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[0].before.stages = S::compute; }), "missing_stage");
}

TEST_F(Exported, IsUsedOnlyForWhatItWasCreatedFor) {
  resources[result].decl.allowed = Usage::sampled;
  EXPECT_EQ(verdict(), "missing_usage");
}

TEST_F(HandPlan, TheHostNeedsABarrierEvenAfterASemaphore) {
  device.transfer_queue = true;
  const std::uint32_t mapped = buffer("mapped", ResourceFlags::imported);
  resources[mapped].decl.exit = A::host_read;
  const std::uint32_t fetch = pass("fetch", copy, {{mapped, A::copy_dst}}, PassFlags::async);
  batch(Queue::graphics);
  batch(Queue::transfer, {0});
  step({}, {fetch});
  batch(Queue::graphics, {1});
  step({on(mapped, at(S::copy), at(A::host_read, S::host))});
  promise(mapped, at(A::host_read, S::host));
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict_without(0), "wrong_final_state");
}

TEST_F(HandPlan, ASwapchainImageIsChainedToItsSemaphore) {
  const std::uint32_t screen = image("screen", color, ResourceFlags::imported | ResourceFlags::acquired);
  resources[screen].decl.exit = A::present;
  const std::uint32_t fill = pass("fill", copy, {{screen, A::copy_dst}});
  const SyncState copied = at(A::copy_dst, S::copy, L::copy_dst);
  const SyncState shown = at(A::present, S::none, L::present);
  step({on(screen, at(S::copy), copied)}, {fill});
  batch(Queue::graphics);
  step({on(screen, copied, shown)});
  plan.imports.push_back({screen, at(S::copy), shown, 0});
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[0].before.stages = S::none; }), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.imports[0].entry.stages = S::color_output; }), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.imports[0].first_batch = 1; }), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[0].before.layout = L::present; }), "wrong_layout");
  EXPECT_EQ(verdict_without(1), "wrong_final_state");
}

TEST_F(HandPlan, EveryPassIsPlannedOrCulledOnce) {
  step({}, {pass("only", compute, {})});
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict([](Plan& p) { p.culled = {0}; }), "malformed");
  EXPECT_EQ(verdict([](Plan& p) { p.passes[0].pass = 1; }), "malformed");
  EXPECT_EQ(verdict([](Plan& p) { p.steps[0].passes.count = 0; }), "malformed");
  EXPECT_EQ(verdict([](Plan& p) { p.steps[0].barriers = {no_index, 2}; }), "malformed");
  EXPECT_EQ(verdict([](Plan& p) { p = {}; }), "malformed");
}

TEST_F(HandPlan, TheListOfFindingsIsBounded) {
  for (std::size_t index = 0; index < 2 * max_violations; ++index) {
    plan.culled.push_back(pass("log", compute, {}, PassFlags::side_effect));
  }
  step({});
  EXPECT_EQ(violations().size(), max_violations);
}

}  // namespace
}  // namespace weft::test
