#include <set>

#include "plan/planning_test.hpp"

namespace weft::test {
namespace {

using enum Access;
constexpr ResourceFlags imported = ResourceFlags::imported;

using Versions = PlanningTest;

TEST_F(Versions, AProducerMayBeDeclaredAfterItsConsumer) {
  Version later = placeholder("later");
  Version real = image("real");
  sink("consume", {use(later, sampled)});
  compute("produce", {use(real, storage_write)});
  declared(later).target = real;
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "produce | consume");
  EXPECT_EQ(planned(real).usage, Usage::storage | Usage::sampled);
  EXPECT_EQ(planned(later).heap, no_index);
}

TEST_F(Versions, AReaderOfAnOldVersionRunsBeforeTheNextWriter) {
  Version a = image("a", color_shape, imported);
  Version old = a;
  compute("overwrite", {use(a, storage_write)});
  sink("read", {use(old, sampled)});
  options.schedule = Schedule::declared;
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "read | overwrite");
}

TEST_F(Versions, OnePassMayWriteOneVersionOrConsecutiveOnes) {
  Version a = image("a", with(color_shape, 4, 1));
  Version same = a;
  compute("same", {use(a, storage_write, mip(0)), use(same, storage_write, mip(1))});
  compute("consecutive", {use(a, storage_write, mip(2)), use(a, sampled, mip(0)), use(a, storage_write, mip(3))});
  sink("read", {use(a, sampled)});
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "same | consecutive | read");
}

TEST_F(Versions, AReadAndAWriteOfOneBufferActAsAnUpdate) {
  Version b = buffer("b");
  compute("fill", {use(b, storage_write)});
  compute("update", {use(b, storage_read), use(b, storage_write)});
  pass("shift", PassKind::copy, {use(b, copy_src), use(b, copy_dst)});
  sink("read", {use(b, uniform), use(b, storage_read)});
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "fill | update | shift | read");
}

using Culling = PlanningTest;

TEST_F(Culling, DropsWholeDeadBranchesAndOverwrittenWrites) {
  Version out = image("out", color_shape, imported);
  Version scratch = image("scratch", color_shape, imported | ResourceFlags::discarded);
  Version a = image("a");
  compute("dead producer", {use(a, storage_write)});
  compute("overwritten", {use(a, sampled), use(out, storage_write)});
  compute("whole", {use(out, storage_write)});
  compute("discarded", {use(scratch, storage_write)});
  compute("part", {use(out, storage_write_part)});
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "whole | part");
  EXPECT_EQ(plan.culled, (std::vector<std::uint32_t>{0, 1, 3}));
  EXPECT_EQ(plan.transient_bytes(), 0);
  options.cull = false;
  ASSERT_TRUE(plans());
  EXPECT_EQ(plan.passes.size(), 5);
}

TEST_F(Culling, AFrameWithNoLivePassHasOneBatch) {
  for (const Schedule schedule : {Schedule::fast, Schedule::small, Schedule::declared, Schedule::random}) {
    options.schedule = schedule;
    ASSERT_TRUE(plans());
    EXPECT_EQ(plan.batches.size(), 1);
    EXPECT_TRUE(plan.steps.empty());
  }
}

class Scheduling : public PlanningTest {
 public:
  /// Four branches, declared level by level. Each boils 100 MiB down to a little.
  void declare_branches() {
    std::vector<Version> large;
    std::vector<UseDecl> results;
    for (const char* name : {"a", "b", "c", "d"}) {
      large.push_back(buffer(name, 100 * mib));
      compute(name, {use(large.back(), storage_write)});
    }
    for (const char* name : {"A", "B", "C", "D"}) {
      Version result = buffer(name);
      compute(name, {use(large[results.size()], storage_read), use(result, storage_write)});
      results.push_back(use(result, storage_read));
    }
    sink("sum", results);
  }
};

TEST_F(Scheduling, TheBudgetTradesCallsForMemory) {
  declare_branches();
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "a b c d | A B C D | sum") << "the declared order needs as much";
  options.budget = 250 * mib;
  ASSERT_TRUE(plans());
  EXPECT_EQ(plan.barrier_calls(), 5);
  EXPECT_EQ(plan.transient_bytes() / mib, 200);
  options.budget = 0;
  ASSERT_TRUE(plans());
  EXPECT_EQ(plan.transient_bytes() / mib, 100);
}

TEST_F(Scheduling, SmallRunsOneBranchAtATime) {
  declare_branches();
  options.schedule = Schedule::small;
  ASSERT_TRUE(plans());
  EXPECT_EQ(plan.transient_bytes(), 100 * mib + 4 * 256);
}

TEST_F(Scheduling, RandomOrdersFollowTheirSeed) {
  declare_branches();
  options.schedule = Schedule::random;
  std::set<std::string> orders;
  for (options.seed = 0; options.seed < 20; ++options.seed) {
    ASSERT_TRUE(plans());
    const std::string first = outline();
    ASSERT_TRUE(plans());
    EXPECT_EQ(outline(), first);
    orders.insert(first);
  }
  EXPECT_GT(orders.size(), 15);
}

TEST_F(Scheduling, TheSwitchesSeparatePassesAndMemory) {
  declare_branches();
  options = {.schedule = Schedule::small, .alias = false, .full_barriers = true, .extra_usage = Usage::copy_src};
  ASSERT_TRUE(plans());
  EXPECT_EQ(plan.steps.size(), 9);
  EXPECT_EQ(std::ranges::count(plan.barriers, no_index, &Barrier::resource), 9);
  EXPECT_EQ(plan.transient_bytes(), 400 * mib + 4 * 256);
  EXPECT_EQ(plan.resources[0].usage, Usage::storage | Usage::copy_src);
}

TEST_F(Scheduling, APassWithSlackRunsLateIfItTakesMemoryAndEarlyIfItFreesIt) {
  Version large = buffer("large", 8 * mib);
  Version tiny = buffer("tiny");
  Version table = buffer("table", 8 * mib);
  Version state = buffer("state");
  compute("table", {use(table, storage_write)});
  compute("1", {use(state, storage_write), use(large, storage_write)});
  compute("2", {use(state, storage_read_write)});
  compute("3", {use(state, storage_read_write)});
  compute("reduce", {use(large, storage_read), use(tiny, storage_write)});
  sink("4", {use(state, storage_read), use(tiny, storage_read), use(table, storage_read)});
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "1 | 2 reduce | table 3 | 4");
  EXPECT_EQ(plan.transient_bytes() / mib, 8);
}

TEST_F(Scheduling, OfReadersInTwoLayoutsTheUrgentOneGoesFirst) {
  Version a = image("a");
  Version b = image("b");
  Version kept = image("kept", color_shape, imported);
  compute("write", {use(a, storage_write)});
  pass("keep", PassKind::copy, {use(a, copy_src), use(kept, copy_dst)});
  compute("blur", {use(a, sampled), use(b, storage_write)});
  sink("show", {use(b, sampled)});
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "write | blur | keep show");
  options.schedule = Schedule::declared;
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "write | keep | blur | show");
}

TEST_F(Scheduling, IndependentReadersAreGroupedByLayout) {
  Version a = image("a", color_shape, imported);
  for (const Access access : {sampled, storage_read, sampled, storage_read}) {
    sink(to_string(access), {use(a, access)});
  }
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "sampled sampled | storage_read storage_read");
}

class Scopes : public PlanningTest {
 public:
  Version screen = image("screen", color_shape, imported);
  Version depth = image("depth", depth_shape);
};

TEST_F(Scopes, PassesWithTheSameAttachmentsShareOne) {
  raster("opaque", {use(depth, depth_write, {}, UseDecl::cleared), use(screen, color_write)});
  raster("sky", {use(screen, color_read_write), use(depth, depth_read)});
  device.memoryless_attachments = true;
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "opaque sky");
  ASSERT_EQ(plan.scopes.size(), 1);
  EXPECT_TRUE(plan.scopes[0].has_depth);
  ASSERT_EQ(plan.attachments.size(), 2);
  EXPECT_EQ(plan.attachments[0].load, LoadOp::discard);
  EXPECT_EQ(plan.attachments[0].store, StoreOp::store);
  EXPECT_EQ(plan.attachments[1].layout, Layout::depth);
  EXPECT_EQ(plan.attachments[1].load, LoadOp::clear);
  EXPECT_EQ(plan.attachments[1].store, StoreOp::discard);
  EXPECT_EQ(planned(depth).usage, Usage::depth | Usage::memoryless);

  sink("fog", {use(depth, sampled)});
  ASSERT_TRUE(plans());
  EXPECT_EQ(plan.attachments[1].store, StoreOp::store);
  EXPECT_EQ(planned(depth).usage, Usage::depth | Usage::sampled);
}

TEST_F(Scopes, AClearASampleOfDepthOrASplitPassBeginsANewOne) {
  raster("world", {use(screen, color_write), use(depth, depth_write)});
  raster("weapon", {use(screen, color_read_write), use(depth, depth_write, {}, UseDecl::cleared)});
  raster("soft", {use(screen, color_read_write), use(depth, depth_read), use(depth, sampled)});
  raster("crowd", {use(screen, color_read_write), use(depth, depth_read)});
  passes.back().parts = 4;
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "world | weapon | soft | crowd");
  EXPECT_EQ(plan.attachments[1].store, StoreOp::discard) << "the weapon clears it";
  EXPECT_EQ(plan.attachments[5].store, StoreOp::none);
}

TEST_F(Scopes, AResolveTakesTheSourceThatItNames) {
  Version first = image("first", with(color_shape, 1, 1, 4));
  Version second = image("second", with(color_shape, 1, 1, 4));
  raster("draw", {use(screen, resolve_write, {}, 2), use(first, color_write), use(second, color_write)});
  ASSERT_TRUE(plans());
  ASSERT_EQ(plan.attachments.size(), 2);
  EXPECT_EQ(plan.scopes[0].samples, 4);
  EXPECT_EQ(plan.attachments[0].resolve, no_index);
  EXPECT_EQ(plan.attachments[1].resolve, screen.resource());
  EXPECT_EQ(plan.attachments[1].store, StoreOp::discard);
}

class Placing : public PlanningTest {
 public:
  /// Each pass reads the image before its own.
  void declare_chain(std::initializer_list<ImageShape> shapes) {
    Version previous = image("source", color_shape, imported);
    for (const ImageShape& shape : shapes) {
      Version next = image("link", shape);
      compute("filter", {use(previous, sampled), use(next, storage_write)});
      previous = next;
    }
    pass("read back", PassKind::copy, {use(previous, copy_src)}, PassFlags::side_effect);
  }
  static constexpr ImageShape other_format{.size = {64, 64}, .format = Format::r32_float};
  static constexpr std::uint64_t bytes = 64 * 64 * 4;
};

TEST_F(Placing, AnyFormatsShareAHeapUpToItsLimit) {
  declare_chain({color_shape, color_shape, other_format, color_shape});
  ASSERT_TRUE(plans());
  EXPECT_EQ(plan.heaps.size(), 1);
  EXPECT_EQ(plan.transient_bytes(), 2 * bytes);
  device.max_heap_bytes = bytes + 1;
  ASSERT_TRUE(plans());
  EXPECT_EQ(plan.heaps.size(), 2);
  EXPECT_EQ(plan.transient_bytes(), 2 * bytes);
}

TEST_F(Placing, PooledObjectsAreSharedByEqualShapesWithAllTheirUsages) {
  declare_chain({color_shape, color_shape, other_format, color_shape});
  device.placed_memory = false;
  ASSERT_TRUE(plans());
  EXPECT_EQ(plan.heaps.size(), 3);
  EXPECT_EQ(plan.resources[1].heap, plan.resources[4].heap);
  EXPECT_EQ(plan.resources[1].usage, Usage::storage | Usage::sampled | Usage::copy_src);
  EXPECT_EQ(plan.resources[2].usage, Usage::storage | Usage::sampled);
}

TEST_F(Placing, AnImageThatBeginsWithAPartOnWrittenBytesGetsACallAheadOfIt) {
  for (const Range range : {Range{}, mip(0)}) {
    resources.clear();
    resource_labels.clear();
    drop_passes();
    Version order = buffer("order", 256, imported);
    Version depth = image("depth", depth_shape);
    Version pyramid = image("pyramid", with(color_shape, 2, 1));
    raster("draw", {use(depth, depth_write), use(order, storage_write)});
    compute("reduce", {use(order, storage_read), use(pyramid, storage_write, range)});
    sink("read", {use(pyramid, sampled, mip(0))});
    ASSERT_TRUE(plans());
    ASSERT_EQ(planned(depth).offset, planned(pyramid).offset);
    EXPECT_EQ(plan.barrier_calls(), range == Range{} ? 3 : 4);
  }
  const std::span<const Barrier> ahead = plan.steps[1].barriers.of(plan.barriers);
  ASSERT_EQ(ahead.size(), 1);
  EXPECT_EQ(ahead[0].resource, no_index);
  EXPECT_TRUE(any(ahead[0].before.accesses, bit(depth_write)));
}

TEST_F(Placing, ATransientTakesTheBytesOfAnEqualOneThatHasJustEndedAndWaitsOnlyForThat) {
  Version first = buffer("first");
  Version beside = buffer("beside", 512);
  Version between = buffer("between", 1024);
  Version second = buffer("second");
  compute("write", {use(first, storage_write), use(beside, storage_write)});
  compute("read", {use(first, uniform), use(beside, indirect), use(between, storage_write)});
  sink("go on", {use(between, storage_read), use(second, storage_write)});
  ASSERT_TRUE(plans());
  EXPECT_EQ(planned(second).offset, planned(first).offset);
  EXPECT_EQ(barriers_on(second).at(0).before, (SyncState{bit(uniform), Stage::compute}));
}

TEST_F(Placing, ClassesNeverShare) {
  struct ByFormat : DeviceModel {
    Footprint footprint(const ResourceDecl& resource, Usage /*usage*/, bool /*shared*/) override {
      return {100, 64, index_of(resource.shape.format)};
    }
  } by_format;
  declare_chain({color_shape, color_shape, other_format, color_shape});
  ASSERT_OK(planner.plan(frame(), by_format, options, plan));
  ASSERT_EQ(plan.heaps.size(), 2);
  EXPECT_EQ(plan.heaps[plan.resources[1].heap].bytes, 128 + 100);
  EXPECT_EQ(plan.heaps[plan.resources[3].heap].heap_class, index_of(Format::r32_float));
}

using Imports = PlanningTest;

TEST_F(Imports, OneThatIsOnlyReadOrIsManualGetsNoBarrier) {
  Version texture = image("texture", color_shape, imported);
  Version own = buffer("own", 256, imported | ResourceFlags::manual);
  compute("write", {use(texture, sampled), use(own, storage_write)});
  raster("read", {use(texture, sampled), use(own, vertex)}, PassFlags::side_effect);
  ASSERT_TRUE(plans());
  EXPECT_EQ(outline(), "write | read");
  EXPECT_TRUE(plan.barriers.empty());
  ASSERT_EQ(plan.imports.size(), 1);
  EXPECT_EQ(plan.imports[0].entry, (SyncState{bit(sampled), Stage::shaders, Layout::read_only}));
}

TEST_F(Imports, AHistoryThatLeavesReadyToReadIsReadWithoutABarrier) {
  Version history = add("history", {.shape = color_shape, .exit = sampled, .flags = imported});
  sink("read", {use(history, sampled)});
  pass("replace", PassKind::copy, {use(history, copy_dst)});
  ASSERT_TRUE(plans());
  EXPECT_EQ(plan.steps.front().barriers.count, 0);
  EXPECT_EQ(plan.barrier_calls(), 2);
}

TEST_F(Imports, MipsThatEndInOtherLayoutsAreUnitedInTheLastCall) {
  Version chain = image("chain", with(color_shape, 3, 1), imported);
  Version b = buffer("b");
  compute("0", {use(chain, storage_write, mip(0))});
  compute("1", {use(chain, sampled, mip(0)), use(chain, storage_write, mip(1))});
  compute("2", {use(chain, sampled, mip(1)), use(chain, storage_write, mip(2)), use(b, storage_write)});
  sink("3", {use(b, storage_read)});
  ASSERT_TRUE(plans());
  EXPECT_EQ(plan.imports[0].exit.layout, Layout::read_only);
  EXPECT_EQ(barriers_on(chain).back().range, mip(2).layers(0));
  EXPECT_EQ(plan.barrier_calls(), 4);
}

using Identities = PlanningTest;

TEST_F(Identities, RepeatedNamesAreNumberedAroundThoseThatTheUserChose) {
  for (const char* name : {"a", "a", "a#2", "b", "a"}) {
    sink(name, {});
    image(name);
  }
  const std::vector<std::string> expected{"a", "a#3", "a#2", "b", "a#4"};
  EXPECT_EQ(pass_identities(frame()), expected);
  EXPECT_EQ(resource_identities(frame()), expected);
}

}  // namespace
}  // namespace weft::test
