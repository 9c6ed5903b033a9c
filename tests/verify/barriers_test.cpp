#include "verify/hand_plan.hpp"

// Plans written by hand from the specification: each is safe, and each change to it is not.

namespace weft::test {
namespace {

/// One pass writes a transient buffer, and a fragment shader reads it.
class WriteThenRead : public HandPlan {
 protected:
  const std::uint32_t data = buffer("data");
  const std::uint32_t writer = pass("writer", compute, {{data, A::storage_write}});
  const std::uint32_t reader =
      pass("reader", raster, {{data, A::storage_read, {}, static_cast<std::uint8_t>(S::fragment)}});
  const SyncState written = at(A::storage_write, S::compute);
  const SyncState read = at(A::storage_read, S::fragment);

  void SetUp() override { step({first(data, at(S::fragment), written)}, {writer}); }
};

TEST_F(WriteThenRead, NeedsABarrierWithBothStagesAndBothAccesses) {
  step({on(data, written, read)}, {reader});
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict_without(1), "unordered_access");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].before.stages = S::vertex; }), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].before.accesses = Accesses::none; }), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].after.accesses = bit(A::uniform); }), "missing_stage");
  // An earlier stage orders the fragment shader, but makes nothing visible to it.
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].after.stages = S::vertex; }), "missing_stage");
}

TEST_F(WriteThenRead, TheMessageNamesBothPassesAndTheResource) {
  step({}, {reader});
  const std::vector<Violation> found = violations();
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].pass, reader);
  EXPECT_EQ(found[0].resource, data);
  EXPECT_EQ(found[0].message,
            "no barrier orders the use at fragment of 'data' for pass 'reader' after the write at compute by pass "
            "'writer'");
}

TEST_F(WriteThenRead, TheNextFramesWriteWaitsForTheRead) {
  step({on(data, written, read)}, {reader});
  EXPECT_EQ(verdict_without(0), "unordered_access");
  const auto found = violations([](Plan& p) { p.barriers[0].before.stages = S::vertex; });
  ASSERT_EQ(found.size(), 1U);
  EXPECT_TRUE(found[0].message.ends_with("by pass 'reader' in the previous frame")) << found[0].message;
  // Logically later stages include the fragment shader.
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[0].before.stages = S::color_output; }), "safe");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[0].before.stages = S::depth_test; }), "safe");
}

TEST_F(WriteThenRead, AvailabilityAndVisibilityMayComeFromAChain) {
  step({on(data, written, at(S::copy))});
  step({on(data, at(S::copy), read)}, {reader});
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[2].before.stages = S::vertex; }), "missing_stage");
  for (const std::uint32_t index : {1U, 2U}) {
    EXPECT_EQ(verdict([&](Plan& p) { p.barriers[index].resource = no_index; }), "safe");
  }
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].resource = p.barriers[2].resource = no_index; }), "safe");
}

TEST_F(WriteThenRead, NoChainLeadsThroughTheHost) {
  step({on(data, written, at(S::host))});
  step({on(data, at(S::host), read)}, {reader});
  EXPECT_EQ(verdict(), "missing_stage");
}

TEST_F(WriteThenRead, BarriersOfOneCallMakeNoChain) {
  step({on(data, written, at(S::copy)), on(data, at(S::copy), read)}, {reader});
  EXPECT_EQ(verdict(), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].resource = p.barriers[2].resource = no_index; }), "missing_stage");
}

TEST_F(WriteThenRead, AGlobalBarrierCoversOnlyItsStagesAndAccesses) {
  step({global(written, read)}, {reader});
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].before = at(A::copy_dst, S::copy | S::compute); }), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].after.accesses = bit(A::sampled); }), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1] = global(at(S::all), at(S::all)); }), "safe");
}

TEST_F(WriteThenRead, AnAccessNeedsAStageThatPerformsIt) {
  step({on(data, written, {bit(A::storage_read) | bit(A::index), S::fragment})}, {reader});
  EXPECT_EQ(verdict(), "missing_stage");
}

TEST_F(WriteThenRead, TheReaderCannotRunFirstOrLoseItsWriter) {
  step({on(data, written, read)}, {reader});
  EXPECT_TRUE(verdict([](Plan& p) { std::swap(p.passes[0], p.passes[1]); }).starts_with("wrong_contents"));
  EXPECT_EQ(verdict([&](Plan& p) {
              p.passes = {{reader}};
              p.culled = {writer};
              p.steps[0].passes = {0, 0};
              p.steps[1].passes = {0, 1};
            }),
            "wrong_contents");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].first_use = true; }), "wrong_contents");
}

TEST_F(HandPlan, ABarrierOnAnotherResourceOrdersWorkButNotMemory) {
  const std::uint32_t a = buffer("a", ResourceFlags::imported);
  const std::uint32_t b = buffer("b", ResourceFlags::imported);
  const std::uint32_t one = pass("one", compute, {{a, A::storage_read}, {b, A::storage_write}});
  const std::uint32_t two = pass("two", compute, {{a, A::storage_write}, {b, A::storage_read}});
  const SyncState written = at(A::storage_write, S::compute);
  const SyncState read = at(A::storage_read, S::compute);
  step({on(a, written, read), on(b, read, written)}, {one});
  step({on(a, read, written), on(b, written, read)}, {two});
  promise(a, written);
  promise(b, read);
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict_without(2), "safe");
  EXPECT_EQ(verdict_without(3), "unordered_access wrong_final_state");
}

TEST_F(HandPlan, TwoWritesNeedAMemoryDependency) {
  const std::uint32_t data = buffer("data");
  const std::uint32_t one = pass("one", copy, {{data, A::copy_dst}});
  const std::uint32_t two = pass("two", compute, {{data, A::storage_write}});
  const SyncState copied = at(A::copy_dst, S::copy);
  const SyncState written = at(A::storage_write, S::compute);
  step({first(data, written, copied)}, {one});
  step({on(data, copied, written)}, {two});
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].before.accesses = Accesses::none; }), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[0].before.accesses = Accesses::none; }), "missing_stage");
}

TEST_F(HandPlan, APassNeverWaitsForItselfButItsNeighbourMust) {
  const std::uint32_t data = buffer("data", ResourceFlags::imported);
  const std::uint32_t both = pass("both", compute, {{data, A::storage_read}, {data, A::storage_write}});
  const std::uint32_t again = pass("again", compute, {{data, A::storage_read_write}});
  const SyncState state = at(A::storage_read_write, S::compute);
  step({on(data, state, state)}, {both});
  step({on(data, state, state)}, {again});
  promise(data, state);
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict_without(1), "unordered_access");
}

/// A dispatch writes three mips of two layers, and another samples them.
class Mips : public HandPlan {
 protected:
  const std::uint32_t chain = image("chain", {.size = {8, 8}, .mips = 3, .layers = 2, .format = Format::r32_float});
  const std::uint32_t writer = pass("writer", compute, {{chain, A::storage_write}});
  const std::uint32_t reader = pass("reader", compute, {{chain, A::sampled}});
  const SyncState written = at(A::storage_write, S::compute, L::storage);
  const SyncState read = at(A::sampled, S::compute, L::read_only);

  void SetUp() override { step({first(chain, at(S::compute), written)}, {writer}); }
};

TEST_F(Mips, EachSubresourceNeedsItsBarrier) {
  step({on(chain, written, read, mip(0, 2)), on(chain, written, read, mip(2))}, {reader});
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict_without(2), "unordered_access wrong_layout");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].range.layer_count = 1; }), "unordered_access wrong_layout");
}

TEST_F(Mips, TwoTransitionsInOneCallRace) {
  step({on(chain, written, at(S::compute, L::copy_src)), on(chain, at(S::compute, L::copy_src), read)}, {reader});
  EXPECT_EQ(verdict(), "missing_stage");
}

TEST_F(Mips, ATransitionIsAWriteThatLaterBarriersMustChainTo) {
  step({on(chain, written, at(S::copy, L::read_only))});
  step({on(chain, at(S::copy, L::read_only), read)}, {reader});
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[2].before.stages = S::compute; }), "missing_stage");
}

TEST_F(Mips, LayoutsMustFollowEachOther) {
  step({on(chain, written, read)}, {reader});
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].before.layout = L::copy_dst; }), "wrong_layout");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].after.layout = L::copy_src; }), "wrong_layout");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].before.layout = L::undefined; }), "wrong_contents");
  // The first frame finds a transient in no layout.
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[0].before.layout = L::read_only; }), "wrong_layout");
}

TEST_F(Mips, UsageMustCoverEveryUse) {
  step({on(chain, written, read)}, {reader});
  EXPECT_EQ(verdict([](Plan& p) { p.resources[0].usage = Usage::storage | Usage::sampled; }), "safe");
  EXPECT_EQ(verdict([](Plan& p) { p.resources[0].usage = Usage::storage; }), "missing_usage");
  EXPECT_EQ(verdict([](Plan& p) { p.resources[0].usage |= Usage::memoryless; }), "missing_usage");
}

TEST_F(HandPlan, APartialWriteKeepsWhatWasThere) {
  const std::uint32_t data = buffer("data");
  const std::uint32_t base = pass("base", copy, {{data, A::copy_dst}});
  const std::uint32_t patch = pass("patch", copy, {{data, A::copy_dst_part}});
  const std::uint32_t reader = pass("reader", copy, {{data, A::copy_src}});
  const SyncState copied = at(A::copy_dst, S::copy);
  step({first(data, at(S::copy), copied)}, {base});
  step({on(data, copied, copied)}, {patch});
  step({on(data, copied, at(A::copy_src, S::copy))}, {reader});
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].first_use = true; }), "wrong_contents");
}

TEST_F(HandPlan, ASideEffectCannotBeCulled) {
  plan.culled = {pass("log", compute, {})};
  step({});
  EXPECT_EQ(verdict(), "safe");
  passes[0].flags = PassFlags::side_effect;
  EXPECT_EQ(verdict(), "wrong_contents");
}

// Rendering scopes.

/// One pass clears an imported target, and another draws over it.
class TwoDraws : public HandPlan {
 protected:
  const std::uint32_t target = image("target", color, ResourceFlags::imported);
  const std::uint32_t one = pass("one", raster, {{target, A::color_write, {}, UseDecl::cleared}});
  const std::uint32_t two = pass("two", raster, {{target, A::color_read_write}});
  const SyncState drawn = at(A::color_read_write, S::color_output, L::color);
  const Attachment cleared{.resource = target, .layout = L::color, .load = LoadOp::clear, .use = 0};
};

TEST_F(TwoDraws, NeedNoBarrierInOneScope) {
  step({on(target, drawn, drawn)}, {one, two});
  scope({cleared}, 2);
  promise(target, drawn);
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict([](Plan& p) { p.attachments[0].load = LoadOp::discard; }), "wrong_contents");
  EXPECT_EQ(verdict([](Plan& p) { p.attachments[0].use = 1; }), "wrong_contents");
  EXPECT_EQ(verdict([](Plan& p) { p.attachments[0].store = StoreOp::discard; }), "wrong_contents");
  EXPECT_EQ(verdict([](Plan& p) { p.attachments[0].store = StoreOp::none; }), "wrong_contents");
  EXPECT_EQ(verdict([](Plan& p) { p.attachments[0].layout = L::storage; }), "wrong_layout");
  EXPECT_EQ(verdict([](Plan& p) { p.scopes[0].width = 4; }), "malformed");
  EXPECT_EQ(verdict([](Plan& p) { p.passes[1].scope = no_index; }), "malformed");
  passes[two].parts = 2;
  EXPECT_EQ(verdict(), "malformed");
}

TEST_F(TwoDraws, NeedOneBetweenTwoScopes) {
  step({on(target, drawn, drawn)}, {one});
  scope({cleared});
  step({on(target, drawn, drawn)}, {two});
  scope({{.resource = target, .layout = L::color}});
  promise(target, drawn);
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict_without(1), "unordered_access");
  // Loading reads.
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].after.accesses = bit(A::color_write); }), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.attachments[1].load = LoadOp::discard; }), "wrong_contents");
  EXPECT_EQ(verdict([](Plan& p) { p.attachments[0].store = StoreOp::discard; }), "wrong_contents");
}

TEST_F(HandPlan, AStoreWritesEvenToAReadOnlyDepthTarget) {
  const std::uint32_t z = image("z", depth, ResourceFlags::imported | ResourceFlags::discarded);
  const std::uint32_t both = pass("both", raster, {{z, A::depth_read}, {z, A::sampled}});
  step({}, {both});
  scope({{.resource = z, .layout = L::read_only, .store = StoreOp::none}});
  promise(z, {bit(A::depth_read) | bit(A::sampled), S::depth_test | S::vertex | S::fragment, L::read_only});
  EXPECT_EQ(verdict(), "safe");
  for (const StoreOp store : {StoreOp::store, StoreOp::discard}) {
    EXPECT_TRUE(verdict([&](Plan& p) { p.attachments[0].store = store; }).starts_with("unordered_access"));
  }
}

TEST_F(HandPlan, TheFragmentStageCoversNeitherHalfOfTheDepthTest) {
  const std::uint32_t z = image("z", depth, ResourceFlags::imported);
  const std::uint32_t test = pass("test", raster, {{z, A::depth_read}});
  const std::uint32_t fill = pass("fill", copy, {{z, A::copy_dst}});
  const SyncState copied = at(A::copy_dst, S::copy, L::copy_dst);
  step({on(z, copied, at(A::depth_read, S::depth_test, L::read_only))}, {test});
  scope({{.resource = z, .layout = L::read_only, .store = StoreOp::none}});
  step({on(z, at(S::depth_test, L::read_only), copied)}, {fill});
  promise(z, copied);
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[0].after.stages = S::fragment; }), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].before.stages = S::fragment; }), "missing_stage");
}

/// A pass draws multisampled depth and resolves it.
class DepthResolve : public HandPlan {
 protected:
  const std::uint32_t samples = image("samples", {.size = {8, 8}, .samples = 4, .format = Format::d32_float});
  const std::uint32_t single = image("single", depth, ResourceFlags::imported);
  const std::uint32_t draw = pass("draw", raster, {{samples, A::depth_write}, {single, A::resolve_write}});
  const SyncState resolved = at(A::resolve_write, S::color_output, L::depth);

  void plan_scope(std::initializer_list<std::uint32_t> running) {
    const SyncState tested = at(A::depth_write, S::depth_test, L::depth);
    step({first(samples, at(A::depth_write, S::depth_test | S::color_output), tested), on(single, resolved, resolved)},
         running);
    scope({{.resource = samples,
            .layout = L::depth,
            .load = LoadOp::discard,
            .store = StoreOp::discard,
            .resolve = single}},
          count_of(running));
    promise(single, resolved);
  }
};

TEST_F(DepthResolve, HappensAtTheColourOutputStage) {
  plan_scope({draw});
  EXPECT_EQ(verdict(), "safe");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[1].after = at(A::depth_write, S::depth_test, L::depth); }),
            "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.barriers[0].before.stages = S::depth_test; }), "missing_stage");
  EXPECT_EQ(verdict([](Plan& p) { p.attachments[0].resolve = no_index; }), "wrong_contents");
  EXPECT_EQ(verdict([](Plan& p) { p.resources[0].usage = Usage::depth | Usage::memoryless; }), "safe");
}

TEST_F(DepthResolve, MustNotSeeALaterDrawOfItsScope) {
  plan_scope({draw, pass("more", raster, {{samples, A::depth_read_write}})});
  EXPECT_EQ(verdict(), "wrong_contents");
}

}  // namespace
}  // namespace weft::test
