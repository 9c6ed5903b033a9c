#include "verify/hand_plan.hpp"

// Plans written by hand that follow other work, or whose images keep their layout from one use to the next.

namespace weft::test {
namespace {

constexpr Barrier everything{.before = {write_accesses, S::all}, .after = {write_accesses, S::all}};

using Arrivals = HandPlan;

TEST_F(Arrivals, AnImportInAnotherStateNeedsABarrierAheadOfTheFrame) {
  const std::uint32_t texture = image("texture", color, ResourceFlags::imported);
  const SyncState read = at(A::sampled, S::compute, L::read_only);
  const SyncState copied = at(A::copy_dst, S::copy, L::copy_dst);
  step({}, {pass("read", compute, {{texture, A::sampled}}, PassFlags::side_effect)});
  promise(texture, read);
  setting.imports = {&copied, 1};
  EXPECT_EQ(verdict(), "unordered_access wrong_layout wrong_final_state");

  Barrier bridge = on(texture, copied, read);
  setting.prologue = {&bridge, 1};
  EXPECT_EQ(verdict(), "safe");
  bridge.before.accesses = Accesses::none;
  EXPECT_EQ(verdict(), "missing_stage");
  bridge = on(texture, at(A::copy_dst, S::copy, L::storage), read);
  EXPECT_EQ(verdict(), "wrong_layout");
  bridge.resource = 1;
  EXPECT_EQ(verdict(), "malformed");
}

TEST_F(Arrivals, HeapsThatAnotherPlanHasHadNeedAFullBarrier) {
  const std::uint32_t data = buffer("data");
  const SyncState written = at(A::storage_write, S::compute);
  step({first(data, written, written)}, {pass("write", compute, {{data, A::storage_write}}, PassFlags::side_effect)});
  EXPECT_EQ(verdict(), "safe");
  setting.heaps_busy = true;
  EXPECT_EQ(verdict(), "unordered_alias");

  Barrier bridge = everything;
  setting.prologue = {&bridge, 1};
  EXPECT_EQ(verdict(), "safe");
  bridge.before = at(A::storage_write, S::shaders);
  EXPECT_EQ(verdict(), "unordered_alias");
}

TEST_F(HandPlan, AFillAheadOfAStepIsCheckedLikeAPass) {
  const std::uint32_t data = buffer("data");
  const std::uint32_t picture = image("picture", color);
  const SyncState written = at(A::storage_write, S::compute);
  const SyncState stored = at(A::storage_write, S::compute, L::storage);
  step({first(data, at(S::compute), written)}, {pass("write", compute, {{data, A::storage_write}})});
  step({on(data, written, at(A::storage_read, S::compute)), first(picture, stored, stored)},
       {pass("read", compute, {{data, A::storage_read}, {picture, A::storage_write}}, PassFlags::side_effect)});
  plan.barriers.back().before.layout = L::undefined;
  const Barrier to_clear = first(picture, everything.before, at(A::copy_dst, S::copy, L::copy_dst));
  const auto verdict_with = [&](const verifier::Fill& fill) {
    const std::array fills{verifier::Fill{}, fill};
    setting.fills = fills;
    return verdict();
  };
  EXPECT_EQ(verdict_with({{to_clear}, {picture}, {everything}}), "safe");
  EXPECT_EQ(verdict_with({{to_clear}, {picture}, {}}), "missing_stage");
  EXPECT_EQ(verdict_with({{everything}, {picture}, {everything}}), "wrong_layout");
  EXPECT_EQ(verdict_with({{everything}, {data}, {everything}}), "wrong_contents");
  EXPECT_EQ(verdict_with({{}, {picture + 1}, {}}), "malformed");
  plan.resources[picture].usage = Usage::storage;
  EXPECT_EQ(verdict_with({{to_clear}, {picture}, {everything}}), "missing_usage");
}

/// Two equal images that take turns in one place, each written and then sampled in the storage layout.
class KeptLayouts : public HandPlan {
 protected:
  KeptLayouts() {
    for (const std::uint32_t each : {a, b}) {
      step({first(each, read, written)}, {pass("write", compute, {{each, A::storage_write}})});
      step({on(each, written, read)}, {pass("read", compute, {{each, A::sampled}}, PassFlags::side_effect)});
    }
    plan.resources[b].offset = 0;
    setting = {.objects = objects, .prologue = {&preparation, 1}};
  }

  const std::uint32_t a = image("a", color);
  const std::uint32_t b = image("b", color);
  const SyncState written = at(A::storage_write, S::compute, L::storage);
  const SyncState read = at(A::sampled, S::compute, L::storage);
  std::array<verifier::Object, 2> objects{{{&a, true}, {&a, true}}};
  Barrier preparation = first(a, at(S::all), at(S::all, L::storage));
};

TEST_F(KeptLayouts, NeedOneObjectThatWasPrepared) {
  EXPECT_EQ(verdict(), "safe");
  objects[b].identity = &b;
  EXPECT_EQ(verdict(), "wrong_layout");
  objects[b].identity = &a;
  setting.prologue = {};
  EXPECT_EQ(verdict(), "wrong_layout");
}

TEST_F(KeptLayouts, AreSampledOnlyInObjectsThatWereMadeForIt) {
  objects[b].storage_only = false;
  EXPECT_EQ(verdict(), "wrong_layout");
}

TEST_F(KeptLayouts, DoNotPassToAnotherQueueThatMustOwnThem) {
  device.compute_queue = true;
  for (SketchPass& each : passes) {
    each.flags |= PassFlags::async;
  }
  plan.batches = {
      {}, {Queue::compute, {0, 4}, {0, no_index, no_index}}, {Queue::graphics, {4, 0}, {no_index, 1, no_index}}};
  EXPECT_EQ(verdict(), "wrong_layout");
  plan.resources[a].shared = plan.resources[b].shared = true;
  EXPECT_EQ(verdict(), "safe");
}

}  // namespace
}  // namespace weft::test
