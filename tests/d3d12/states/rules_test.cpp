#include <gtest/gtest.h>

#include <array>
#include <ostream>

#include "d3d12/check/checker.hpp"

// Each of Microsoft's rules, kept and broken.

namespace weft::d3d12::check {

void PrintTo(Rule rule, std::ostream* out) { *out << to_string(rule); }

namespace {

using Rules = std::vector<Rule>;

constexpr States common = States::common;
constexpr States pixel = States::pixel_shader_resource;
constexpr States non_pixel = States::non_pixel_shader_resource;
constexpr States target = States::render_target;
constexpr States unordered = States::unordered_access;
constexpr States source = States::copy_source;
constexpr States dest = States::copy_dest;
constexpr std::uint64_t page = 65536;
constexpr Id heap = 1000;
constexpr Id fence = 2000;
constexpr Command next_pass{};

Command move(Id resource, States from, States to, std::uint32_t subresource = all_subresources) {
  return {Op::transition, resource, to, from, subresource};
}
Command use(Op op, Id resource, States state, Range range = {}) {
  return {.op = op, .resource = resource, .state = state, .range = range};
}
Command read(Id resource, States state, Range range = {}) { return use(Op::read, resource, state, range); }
Command write(Id resource, States state, Range range = {}) { return use(Op::write, resource, state, range); }
Command fill(Id resource, States state, Range range = {}) { return use(Op::fill, resource, state, range); }
Command discard(Id resource, Range range = {}) { return use(Op::discard, resource, common, range); }
Command uav(Id resource) { return {Op::uav_barrier, resource}; }
Command alias(Id from, Id to) { return {.op = Op::aliasing_barrier, .resource = to, .previous = from}; }

class StateRules : public testing::Test {
 protected:
  StateRules() { checker.add(Heap{heap, 16 * page}); }

  Id add(Resource resource) {
    resource.id = ++last_id;
    checker.add(resource);
    return resource.id;
  }
  Id buffer() { return add({.buffer = true, .allows = Allows::unordered_access}); }
  Id texture(States state = common) {
    return add({.mips = 2, .layers = 3, .allows = Allows::render_target | Allows::unordered_access, .state = state});
  }
  Id depth(States state) { return add({.mips = 2, .planes = 2, .allows = Allows::depth_stencil, .state = state}); }
  Id placed_buffer(std::uint64_t first = 0, std::uint64_t pages = 1) {
    return add({.buffer = true, .heap = heap, .offset = first * page, .bytes = pages * page});
  }
  Id placed_target(States state = target) {
    constexpr Allows allows = Allows::render_target | Allows::unordered_access;
    return add({.mips = 2, .allows = allows, .state = state, .heap = heap, .bytes = page});
  }

  Rules found() {
    Rules rules;
    for (const Finding& finding : checker.take()) {
      rules.push_back(finding.rule);
    }
    return rules;
  }
  Rules run(const Commands& commands, Queue queue = Queue::graphics) {
    checker.execute(queue, std::array{&commands});
    return found();
  }
  void hand_over(Queue from, Queue to) {
    checker.signal(from, fence, ++fence_value);
    checker.wait(to, fence, fence_value);
  }

  const Rules none;
  Checker checker{{.sees_all_writes = true}};
  Id last_id = 0;
  std::uint64_t fence_value = 0;
};

TEST_F(StateRules, ATransitionStartsFromEachSubresourcesState) {
  const Id image = texture(target);
  EXPECT_EQ(run({move(image, target, pixel, 3), read(image, pixel, mip(1).layers(1))}), none);
  EXPECT_EQ(run({read(image, pixel, mip(0).layers(1))}), Rules{Rule::missing_state});
  EXPECT_EQ(run({move(image, target, source)}), Rules{Rule::state_before});
  EXPECT_EQ(run({move(image, source, source | pixel), move(image, source, target)}), Rules{Rule::state_before});
}

TEST_F(StateRules, StencilIsASubresourceOfItsOwn) {
  const Id image = depth(States::depth_write);
  Command sample = read(image, pixel, mip(1));
  sample.planes = Planes::depth;
  EXPECT_EQ(run({move(image, States::depth_write, States::depth_read | pixel, 1), sample}), none);
  EXPECT_EQ(run({read(image, States::depth_read, mip(1))}), Rules{Rule::missing_state});
  EXPECT_EQ(run({move(image, States::depth_write, States::depth_read, 3), read(image, States::depth_read, mip(1))}),
            none);
}

TEST_F(StateRules, CommandsNameWhatExists) {
  EXPECT_EQ(run({move(texture(), common, pixel, 6)}), Rules{Rule::malformed});
  EXPECT_EQ(run({read(texture(), pixel, mip(2))}), Rules{Rule::malformed});
  EXPECT_EQ(run({read(texture(), pixel, layer(2, 2))}), Rules{Rule::malformed});
  EXPECT_EQ(run({read(0, pixel)}), Rules{Rule::malformed});
  EXPECT_EQ(run({alias(0, texture())}), Rules{Rule::malformed});
  EXPECT_EQ(run({write(12345, target)}), none) << "the application's own resource";
}

TEST_F(StateRules, OnlyReadingStatesCombine) {
  EXPECT_EQ(run({move(texture(), common, pixel | non_pixel | source)}), none);
  EXPECT_EQ(run({move(texture(), common, pixel | target)}), Rules{Rule::illegal_state});
  EXPECT_EQ(run({move(texture(), common, dest | unordered)}), Rules{Rule::illegal_state});
  EXPECT_EQ(run({move(texture(pixel), pixel, pixel)}), Rules{Rule::illegal_state});
}

TEST_F(StateRules, AStateNeedsItsFlagAndDimension) {
  for (const States state : {target, unordered, States::depth_read, States::index_buffer}) {
    EXPECT_EQ(run({move(add({}), common, state)}), Rules{Rule::illegal_state});
  }
  EXPECT_EQ(run({move(buffer(), common, States::resolve_dest)}), Rules{Rule::illegal_state});
  EXPECT_EQ(run({move(add({.allows = Allows::depth_stencil | Allows::no_shader_resource}), common, pixel)}),
            Rules{Rule::illegal_state});
  EXPECT_EQ(run({uav(add({}))}), Rules{Rule::illegal_state});
}

TEST_F(StateRules, HostHeapsKeepTheirStates) {
  const Id upload = add({.buffer = true, .type = HeapType::upload, .state = States::generic_read});
  const Id readback = add({.buffer = true, .type = HeapType::readback, .state = dest});
  EXPECT_EQ(run({read(upload, source), write(readback, dest)}, Queue::transfer), none);
  checker.idle();
  EXPECT_EQ(run({read(upload, States::vertex_and_constant_buffer)}, Queue::compute), none);
  EXPECT_EQ(run({move(upload, States::generic_read, source)}), Rules{Rule::illegal_state});
  EXPECT_EQ(run({read(readback, source)}), (Rules{Rule::illegal_state, Rule::missing_state}));
}

TEST_F(StateRules, ABufferIsPromotedToOneWriteOrManyReads) {
  const Id data = buffer();
  EXPECT_EQ(run({read(data, source), read(data, pixel), move(data, source | pixel, dest)}), none);
  EXPECT_EQ(run({read(data, source), move(data, source | pixel, dest)}), Rules{Rule::state_before});
  EXPECT_EQ(run({write(data, unordered), read(data, pixel)}), Rules{Rule::missing_state});
  EXPECT_EQ(run({read(data, pixel), write(data, dest)}), Rules{Rule::missing_state});
  EXPECT_EQ(run({move(data, common, pixel), read(data, source)}), Rules{Rule::missing_state});
  EXPECT_EQ(run({write(data, dest), move(data, common, pixel)}), Rules{Rule::state_before});
}

TEST_F(StateRules, ABufferDecaysBetweenCallsButNotBetweenLists) {
  const Id data = buffer();
  const Commands first{move(data, common, unordered), write(data, unordered)};
  const Commands second{read(data, States::indirect_argument)};
  EXPECT_EQ(run(first), none);
  EXPECT_EQ(run(second), none);
  EXPECT_EQ(run({move(data, unordered, pixel)}), none) << "any promotable state may stand for the common one";
  checker.execute(Queue::graphics, std::array{&first, &second});
  EXPECT_EQ(found(), Rules{Rule::missing_state});
}

TEST_F(StateRules, ATextureIsPromotedOnlyForShaderReadsAndCopies) {
  for (const States state : {pixel, non_pixel, source}) {
    EXPECT_EQ(run({read(texture(), state)}), none);
  }
  for (const States state : {target, unordered, States::resolve_dest}) {
    EXPECT_EQ(run({write(texture(), state)}), Rules{Rule::missing_state});
  }
  EXPECT_EQ(run({read(depth(common), States::depth_read)}), Rules{Rule::missing_state});
  EXPECT_EQ(run({move(texture(), target, pixel)}), Rules{Rule::state_before});
  const Id shared = add({.allows = Allows::render_target | Allows::simultaneous_access});
  EXPECT_EQ(run({write(shared, target)}), none);
  EXPECT_EQ(run({read(shared, pixel)}), none);
}

TEST_F(StateRules, ATextureDecaysOnlyFromAPromotedRead) {
  const Id image = texture();
  EXPECT_EQ(run({read(image, pixel)}), none);
  EXPECT_EQ(run({write(image, dest)}), none);
  EXPECT_EQ(run({read(image, pixel)}), Rules{Rule::missing_state});
  EXPECT_EQ(run({move(image, dest, pixel)}), none);
  EXPECT_EQ(run({read(image, source)}), Rules{Rule::missing_state});
}

TEST_F(StateRules, UnorderedAccessesOfTwoPassesNeedABarrierIfOneWrites) {
  const Id data = buffer();
  const Command reading = read(data, unordered);
  const Command writing = write(data, unordered);
  const Rules missing{Rule::missing_uav_barrier};
  EXPECT_EQ(run({writing, next_pass, writing}), missing);
  EXPECT_EQ(run({writing, next_pass, reading}), missing);
  EXPECT_EQ(run({reading, next_pass, reading, writing}), missing);
  EXPECT_EQ(run({writing, uav(buffer()), next_pass, reading}), missing);
  EXPECT_EQ(run({reading, next_pass, reading}), none);
  EXPECT_EQ(run({writing, reading, writing}), none);
  EXPECT_EQ(run({writing, uav(data), next_pass, writing, uav(0), next_pass, reading}), none);
  EXPECT_EQ(run({writing, move(data, unordered, pixel), move(data, pixel, unordered), next_pass, writing}), none);
  const Id image = texture(unordered);
  EXPECT_EQ(run({write(image, unordered, mip(0)), next_pass, write(image, unordered, mip(1))}), none);
}

TEST_F(StateRules, AComputeQueueNeitherUsesNorLeavesGraphicsStates) {
  const Rules wrong{Rule::wrong_queue};
  EXPECT_EQ(run({move(texture(unordered), unordered, non_pixel | source)}, Queue::compute), none);
  EXPECT_EQ(run({read(buffer(), States::indirect_argument)}, Queue::compute), none);
  EXPECT_EQ(run({move(texture(unordered), unordered, pixel)}, Queue::compute), wrong);
  EXPECT_EQ(run({move(texture(target), target, non_pixel)}, Queue::compute), wrong);
  EXPECT_EQ(run({read(texture(pixel | non_pixel), non_pixel)}, Queue::compute), wrong);
  EXPECT_EQ(run({read(depth(States::depth_read | non_pixel), non_pixel)}, Queue::compute), wrong);
  EXPECT_EQ(run({move(buffer(), common, States::index_buffer)}, Queue::compute), wrong);
}

TEST_F(StateRules, ACopyQueueTakesAndLeavesTheCommonState) {
  EXPECT_EQ(run({write(texture(dest), dest)}, Queue::transfer), Rules{Rule::wrong_queue});
  EXPECT_EQ(run({move(texture(), common, non_pixel)}, Queue::transfer), Rules{Rule::wrong_queue});
  EXPECT_EQ(run({read(depth(common), source)}, Queue::transfer), none);
  const Id image = texture();
  EXPECT_EQ(run({write(image, dest), move(image, dest, source), read(image, source)}, Queue::transfer), none);
  hand_over(Queue::transfer, Queue::graphics);
  EXPECT_EQ(run({move(image, common, target)}), none);
}

TEST_F(StateRules, QueuesShareWritesOnlyThroughFences) {
  const Rules missing{Rule::missing_fence};
  const Id data = buffer();
  checker.signal(Queue::graphics, fence, ++fence_value);
  EXPECT_EQ(run({write(data, unordered)}), none);
  checker.wait(Queue::compute, fence, fence_value);
  EXPECT_EQ(run({read(data, non_pixel)}, Queue::compute), missing) << "the signal came before the write";
  hand_over(Queue::graphics, Queue::compute);
  hand_over(Queue::compute, Queue::transfer);
  EXPECT_EQ(run({read(data, source)}, Queue::transfer), none) << "waits chain";
  EXPECT_EQ(run({read(data, pixel)}), none) << "readers may overlap";
  EXPECT_EQ(run({write(data, dest)}), missing);
  checker.signal(Queue::transfer, fence, ++fence_value);
  checker.reached(fence, fence_value);
  EXPECT_EQ(run({write(data, dest)}), none) << "the host has waited";
}

TEST_F(StateRules, ATexturesTransitionIsAWrite) {
  const Id image = texture(non_pixel);
  EXPECT_EQ(run({read(image, non_pixel)}, Queue::compute), none);
  EXPECT_EQ(run({read(image, non_pixel)}), none);
  EXPECT_EQ(run({move(image, non_pixel, non_pixel | pixel)}), Rules{Rule::missing_fence});
}

TEST_F(StateRules, ABuffersTransitionOverlapsOnlyReads) {
  const Id data = buffer();
  const Rules missing{Rule::missing_fence};
  EXPECT_EQ(run({move(data, common, pixel)}), none);
  EXPECT_EQ(run({read(data, non_pixel)}, Queue::compute), none);
  EXPECT_EQ(run({move(data, common, non_pixel)}, Queue::compute), missing);
  const Id other = buffer();
  EXPECT_EQ(run({move(other, common, pixel)}), none);
  EXPECT_EQ(run({write(other, dest)}, Queue::transfer), missing);
}

TEST_F(StateRules, SharedBytesNeedAnAliasingBarrierWithinACall) {
  const Id a = placed_buffer();
  const Id b = placed_buffer();
  const Id beside = placed_buffer(1);
  const auto with = [&](Command barrier) { return run({write(a, dest), barrier, write(b, dest)}); };
  for (const Command& barrier : {alias(a, b), alias(0, b), alias(a, 0), alias(0, 0)}) {
    EXPECT_EQ(with(barrier), none);
  }
  for (const Command& barrier : {next_pass, uav(0), alias(0, beside), alias(beside, b), alias(b, a)}) {
    EXPECT_EQ(with(barrier), Rules{Rule::missing_aliasing_barrier});
  }
  EXPECT_EQ(run({write(a, dest), write(beside, dest)}), none);
  EXPECT_EQ(run({write(b, dest)}), none) << "the end of a call is such a barrier";
  EXPECT_EQ(run({alias(0, a), write(b, dest)}), Rules{Rule::missing_aliasing_barrier});
}

TEST_F(StateRules, EachEarlierUserOfTheBytesCounts) {
  const Id wide = placed_buffer(0, 3);
  const Id left = placed_buffer(0);
  const Id right = placed_buffer(2);
  const Rules missing{Rule::missing_aliasing_barrier};
  EXPECT_EQ(run({write(left, dest), write(right, dest), alias(left, wide), write(wide, dest)}), missing);
  EXPECT_EQ(run({write(wide, dest), alias(wide, left), write(left, dest), write(right, dest)}), missing);
  EXPECT_EQ(run({write(left, dest), write(right, dest), alias(left, wide), alias(right, wide), write(wide, dest)}),
            none);
  EXPECT_EQ(run({write(left, dest)}, Queue::compute), Rules{Rule::missing_fence});
}

TEST_F(StateRules, ABufferTakesItsWholePage) {
  const Id small = add({.buffer = true, .heap = heap, .bytes = 256});
  const Id tile = add({.heap = heap, .offset = 4096, .bytes = 4096, .alignment = 4096});
  EXPECT_EQ(run({write(small, dest), write(tile, dest)}), Rules{Rule::missing_aliasing_barrier});
}

TEST_F(StateRules, ATransitionOfAnEvictedTextureDisturbsItsSuccessor) {
  const Id image = placed_target();
  const Id data = placed_buffer();
  EXPECT_EQ(run({fill(image, target), alias(0, data), write(data, dest)}), none);
  EXPECT_EQ(run({move(image, target, pixel)}), none);
  EXPECT_EQ(run({read(data, source)}), Rules{Rule::lost_contents});
}

TEST_F(StateRules, APlacedTargetIsInitialisedFirst) {
  const Rules uninitialised{Rule::uninitialised};
  Id image = placed_target();
  EXPECT_EQ(run({write(image, target)}), uninitialised);
  image = placed_target();
  EXPECT_EQ(run({fill(image, target, mip(0)), discard(image, mip(1)), write(image, target)}), none);
  EXPECT_EQ(run({write(image, target)}), none) << "nothing else has had its bytes";
  EXPECT_EQ(run({discard(image), alias(0, image), write(image, target)}), uninitialised);
  EXPECT_EQ(run({alias(0, image), discard(image, mip(0)), write(image, target)}), uninitialised);
  EXPECT_EQ(run({write(placed_buffer(), dest), alias(0, 0), write(image, target)}), uninitialised);
  EXPECT_EQ(run({fill(placed_target(dest), dest)}), none);
  EXPECT_EQ(run({write(placed_target(dest), dest)}), uninitialised);
  EXPECT_EQ(run({fill(placed_target(unordered), unordered)}), uninitialised);
  EXPECT_EQ(run({write(placed_target(States::resolve_dest), States::resolve_dest)}), uninitialised);
  EXPECT_EQ(run({write(add({.heap = heap, .bytes = page}), dest)}), none) << "only targets have metadata";
}

TEST_F(StateRules, ADiscardNeedsTheStateOfItsQueue) {
  EXPECT_EQ(run({discard(texture(target)), discard(depth(States::depth_write)), discard(add({}))}), none);
  EXPECT_EQ(run({discard(texture(unordered))}), Rules{Rule::missing_state});
  EXPECT_EQ(run({discard(depth(States::depth_read))}), Rules{Rule::missing_state});
  EXPECT_EQ(run({discard(texture(unordered))}, Queue::compute), none);
  EXPECT_EQ(run({discard(texture(dest))}, Queue::compute), Rules{Rule::missing_state});
  EXPECT_EQ(run({discard(texture())}, Queue::transfer), Rules{Rule::wrong_queue});
}

TEST_F(StateRules, ADiscardLosesWhatWasWritten) {
  const Id image = texture(target);
  EXPECT_EQ(run({write(image, target), discard(image, mip(1)), use(Op::update, image, target, mip(0))}), none);
  EXPECT_EQ(run({use(Op::update, image, target)}), Rules{Rule::lost_contents});
}

TEST_F(StateRules, ABackBufferIsPresentedInTheCommonState) {
  const Id image = add({.allows = Allows::render_target});
  EXPECT_EQ(run({move(image, common, target)}), none);
  checker.present(image);
  EXPECT_EQ(found(), Rules{Rule::missing_state});
  EXPECT_EQ(run({move(image, target, common)}), none);
  checker.present(image);
  EXPECT_EQ(found(), none);
}

TEST_F(StateRules, AResourceOutlivesItsUses) {
  const Id early = buffer();
  const Id late = buffer();
  EXPECT_EQ(run({read(early, source), read(late, source)}), none);
  checker.signal(Queue::graphics, fence, 5);
  checker.reached(fence, 4);
  checker.remove(early);
  EXPECT_EQ(found(), Rules{Rule::released_in_use});
  checker.reached(fence, 5);
  checker.remove(late);
  EXPECT_EQ(found(), none);
}

TEST_F(StateRules, CreationRefusesWhatTheRuntimeWould) {
  checker.add(Heap{heap + 1, page, 0, Denies::targets | Denies::buffers});
  constexpr Allows drawn = Allows::render_target;
  for (const Resource& resource : std::vector<Resource>{
           {.buffer = true, .allows = Allows::simultaneous_access},
           {.allows = Allows::depth_stencil | Allows::unordered_access},
           {.allows = Allows::no_shader_resource},
           {.samples = 4},
           {.samples = 4, .allows = drawn | Allows::unordered_access},
           {.state = target},
           {.type = HeapType::upload, .state = States::generic_read},
           {.buffer = true, .type = HeapType::upload, .state = source},
           {.buffer = true, .type = HeapType::readback},
           {.buffer = true, .heap = heap + 1, .bytes = page},
           {.allows = drawn, .heap = heap + 1, .bytes = page},
           {.heap = heap + 2, .bytes = page},
           {.heap = heap, .offset = 4096, .bytes = page},
           {.allows = drawn, .heap = heap, .bytes = 4096, .alignment = 4096},
           {.samples = 4, .allows = drawn, .heap = heap, .bytes = page, .alignment = 64 * page},
           {.heap = heap, .offset = 15 * page, .bytes = 2 * page},
       }) {
    add(resource);
    EXPECT_EQ(found(), Rules{Rule::creation}) << "case " << last_id;
  }
  add({.heap = heap + 1, .bytes = page});
  EXPECT_EQ(found(), none);
}

TEST(HeapTiers, TheFirstKeepsCategoriesApart) {
  Checker checker({.heap_tier = 1});
  checker.add(Heap{1, page, 0, Denies::buffers | Denies::other_textures});
  EXPECT_TRUE(checker.take().empty());
  checker.add(Heap{2, page});
  checker.add(Heap{3, page, 0, Denies::buffers});
  checker.add(Heap{4, page, 4096, Denies::buffers | Denies::targets});
  EXPECT_EQ(checker.take().size(), 3U);
}

TEST_F(StateRules, AFindingNamesTheResourceTheStatesAndThePass) {
  const Id image = texture(target);
  checker.rename(image, "albedo");
  const Commands commands{{.pass = 7}, read(image, pixel | non_pixel, mip(1))};
  checker.execute(Queue::graphics, std::array{&commands});
  const std::vector<Finding> findings = checker.take();
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].pass, 7U);
  EXPECT_EQ(findings[0].message,
            "'albedo' is used as NON_PIXEL_SHADER_RESOURCE | PIXEL_SHADER_RESOURCE, but subresource 1 is in "
            "RENDER_TARGET");
}

}  // namespace
}  // namespace weft::d3d12::check
