// Mistakes in a frame's structure.

#include <limits>

#include "conformance/misuse.hpp"

namespace weft::test {
namespace {

using enum ErrorCode;

constexpr auto no_commands = [](Commands&) {};
constexpr PassOptions kept{.side_effect = true};

TEST_F(Misuse, HandlesThatAreEmptyStaleOrForeign) {
  faulty().copy("empty", Buffer{}, words);
  const Buffer stale = words;
  expect(invalid_handle, "empty", "");

  faulty().pass("stale", kept, {{stale, Access::storage_read}}, no_commands);
  expect(invalid_handle, "stale", "");

  Graph other = gpu().make_graph();
  Frame elsewhere = other.frame();
  Image foreign = elsewhere.image("foreign", rgba8(4, 4));
  faulty().raster("foreign", {.color = {{foreign, clear()}}});
  expect(invalid_handle, "foreign", "");

  faulty().describe(foreign);
  expect(invalid_handle, "", "");

  faulty().image("half", {Format::rgba8_unorm, relative(foreign, 0.5F)});
  expect(invalid_handle, "", "");

  faulty().import(LastingImage{});
  expect(invalid_handle, "", "");

  faulty().acquire(Window{});
  expect(invalid_handle, "", "");
}

TEST_F(Misuse, ObjectsOfAnotherDeviceOrThatFailed) {
  const Result<Gpu> other = Gpu::create({.backend = "null"});
  ASSERT_OK(other);
  faulty().import(other->buffer("stranger", 4));
  expect(invalid_handle, "", "stranger");

  faulty().fullscreen("show", show(), picture, {{"source", other->texture("stranger", rgba8(1, 1), Words{0})}});
  expect(invalid_handle, "show", "stranger");

  faulty().dispatch("run", other->kernel({glsl("void main() {}")}), {}, {.groups = Extent{}, .side_effect = true});
  expect(invalid_handle, "run", "");

  frame().import(faulty(gpu()).image("broken", rgba8(0, 0)));
  expect(invalid_resource, "", "broken");
}

TEST_F(Misuse, ReadsOfNothing) {
  faulty().copy("copy", frame().buffer("blank", 16), words);
  EXPECT_NE(expect(read_of_nothing, "copy", "blank").other.line(), 0U);

  Image partly = frame().image("partly", {Format::rgba8_unorm, {4, 4}, 2});
  frame().clear("top", partly, clear(), mip(0));
  faulty().fullscreen("show", show(), picture, {{"source", partly}});
  expect(read_of_nothing, "show", "partly");

  Image target = frame().image("target", rgba8(4, 4));
  faulty().raster("load", {.color = {target}, .side_effect = true});
  expect(read_of_nothing, "load", "target");

  const Window window = gpu().window({.width = 4, .height = 4});
  faulty().blit("grab", frame().acquire(window), picture);
  expect(read_of_nothing, "grab", "screen");
}

TEST_F(Misuse, WritesThatFork) {
  Buffer copy = words;
  frame().clear("first", words);
  faulty().clear("second", copy);
  EXPECT_THAT(expect(written_twice, "second", "words").text(), testing::HasSubstr("first"));

  const Buffer constant = words;
  faulty().dispatch("count", count(), {{"result", constant}, {"first", 0U}}, threads(1));
  expect(invalid_access, "count", "words", "const");
}

TEST_F(Misuse, Cycles) {
  const Buffer later = frame().buffer_placeholder("later");
  Buffer middle = frame().buffer("middle", 16);
  frame().pass("there", kept, {{later, Access::storage_read}, overwrite(middle)}, no_commands);
  frame().pass("back", kept, {{middle, Access::storage_read}, overwrite(words)}, no_commands);
  frame().fulfil(later, words);
  const Status status = frame().submit();
  EXPECT_TRUE(fails_with(status, cycle, {"there", "back", "misuse_structure_test.cpp"}));

  // It needs both the old contents and what was made from the new ones.
  Frame next = gpu().frame();
  Buffer buffer = filled(next, "buffer", Words{1});
  const Buffer old = buffer;
  next.clear("replace", buffer);
  Buffer copy = next.buffer("copy", 4);
  next.copy("copy", buffer, copy);
  next.pass("both", kept, {{old, Access::storage_read}, {copy, Access::storage_read}}, no_commands);
  EXPECT_TRUE(fails_with(next.submit(), cycle, {"replace", "both"}));
}

TEST_F(Misuse, Placeholders) {
  frame().pass("wait", kept, {{faulty().buffer_placeholder("never"), Access::storage_read}}, no_commands);
  expect(unfulfilled_placeholder, "wait", "never");

  faulty().describe(frame().image_placeholder("shapeless"));
  expect(unfulfilled_placeholder, "", "shapeless");

  const Buffer twice = frame().buffer_placeholder("twice");
  frame().fulfil(twice, words);
  faulty().fulfil(twice, words);
  expect(invalid_call, "", "twice");

  faulty().fulfil(words, frame().buffer("other", 16));
  expect(invalid_call, "", "words");

  faulty().fulfil(frame().image_placeholder("promised", rgba8(2, 2)), picture);
  expect(unfulfilled_placeholder, "", "promised");

  const Buffer itself = frame().buffer_placeholder("itself");
  frame().pass("wait", kept, {{itself, Access::storage_read}}, no_commands);
  frame().fulfil(itself, itself);
  faulty().bytes(itself);
  expect(unfulfilled_placeholder, "", "itself");
}

TEST_F(Misuse, ResourcesThatCannotExist) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const auto expect_invalid = [&](ImageDesc desc, float scale = 1) {
    desc.size = scale == 1 ? desc.size : relative(picture, scale);
    frame().pass("use", kept, {{faulty().image("bad", desc), Access::copy_dst}}, no_commands);
    expect(invalid_resource, "", "bad");
  };
  expect_invalid({});
  expect_invalid(rgba8(0, 1));
  expect_invalid({Format::rgba8_unorm, {4, 4}, 4});
  expect_invalid({Format::rgba8_unorm, {4, 4}, 0});
  expect_invalid({Format::rgba8_unorm, {4, 4}, 1, 0});
  expect_invalid({Format::rgba8_unorm, {4, 4}, 1, 1, 3});
  expect_invalid({Format::rgba8_unorm, {4, 4}, 1, 1, 65537});
  expect_invalid({Format::rgba8_unorm, {4, 4}, 2, 1, 4});
  expect_invalid({Format::rgba8_unorm, {4, 4, 4}, 1, 2});
  expect_invalid({Format::rgba8_unorm, {4, 2}, 1, 6, 1, ImageKind::cube});
  expect_invalid({Format::rgba8_unorm, {4, 4}, 1, 5, 1, ImageKind::cube});
  expect_invalid({Format::rgba8_unorm}, -1);
  expect_invalid({Format::rgba8_unorm}, nan);

  frame().pass("use", kept, {overwrite(faulty().buffer("bad", 0))}, no_commands);
  expect(invalid_resource, "", "bad");

  frame().pass("use", kept, {overwrite(faulty().image("vast", {Format::rgba8_unorm, relative(picture, 1e30F)}))},
               no_commands);
  expect(limit_exceeded, "", "vast");

  frame().pass("use", kept, {overwrite(faulty().image("stored", {Format::bc1_unorm, {4, 4}}))}, no_commands);
  expect(invalid_access, "use", "stored", "bc1_unorm");
}

TEST_F(Misuse, RangesOutOfBounds) {
  faulty().clear("mip", picture, clear(), mip(1));
  expect(range_out_of_bounds, "mip", "picture");

  faulty().clear("layer", picture, clear(), layer(0, 70'000));
  expect(range_out_of_bounds, "layer", "picture");

  faulty().upload("texels", picture, Words(4), {.offset = {3, 3}, .size = {2, 2}});
  expect(range_out_of_bounds, "texels", "picture");

  faulty().upload("wraps", picture, Words(2), {.offset = {~0U, 0}, .size = {2, 1}});
  expect(range_out_of_bounds, "wraps", "picture");

  faulty().upload("bytes", words, Words(2), 12);
  expect(range_out_of_bounds, "bytes", "words");

  faulty().upload("wraps", words, Words(2), ~std::uint64_t{3});
  expect(range_out_of_bounds, "wraps", "words");

  faulty().copy("copy", filled(frame(), "source", Words(2)), words, {.bytes = 12});
  expect(range_out_of_bounds, "copy", "source");

  faulty().copy("copy", cleared("source", rgba8(2, 2)), picture, {}, {.offset = {3, 0}});
  expect(range_out_of_bounds, "copy", "picture");

  const Readback ticket = faulty().readback("back", picture, {.offset = {0, 0, 1}});
  expect(range_out_of_bounds, "back", "picture");
  EXPECT_FALSE(ticket.wait());
}

TEST_F(Misuse, TransfersThatDoNotFit) {
  faulty().upload("short", picture, Words(15));
  expect(invalid_command, "short", "picture");

  faulty().upload("askew", words, Words(1), 2);
  expect(invalid_command, "askew", "words");

  faulty().copy("askew", filled(frame(), "source", Words(4)), words, {.to = 2, .bytes = 4});
  expect(invalid_command, "askew", "words");

  faulty().copy("shape", cleared("source", rgba8(2, 2)), picture);
  expect(invalid_command, "shape", "picture");

  faulty().copy("format", cleared("source", {Format::r32_float, {4, 4}}), picture, {}, {});
  expect(invalid_command, "format", "picture");

  faulty().blit("integers", cleared("source", {Format::r32_uint}), picture);
  expect(unsupported, "integers", "source");

  faulty().blit("slices", cleared("volume", {Format::rgba8_unorm, {2, 2, 2}}), picture);
  expect(unsupported, "slices", "volume");

  faulty().clear("depth", picture, clear_depth());
  expect(invalid_command, "depth", "picture");

  Image samples = frame().image("samples", {.format = Format::rgba8_unorm, .samples = 4});
  frame().raster("clear", {.color = {{samples, clear()}}});
  EXPECT_FALSE(faulty().readback("back", samples).wait());
  expect(invalid_command, "back", "samples");
}

TEST_F(Misuse, AttachmentsThatDoNotMatch) {
  Image small = frame().image("small", rgba8(2, 2));
  faulty().raster("sizes", {.color = {picture, {small, clear()}}});
  expect(attachment_mismatch, "sizes", "small");

  Image samples = frame().image("samples", {.format = Format::d32_float, .size = {4, 4}, .samples = 4});
  faulty().raster("counts", {.color = {picture}, .depth = {samples, clear_depth()}});
  expect(attachment_mismatch, "counts", "samples");

  faulty().raster("loaded", {.color = {picture}, .samples = 4});
  expect(attachment_mismatch, "loaded", "picture");

  Image single = frame().image("single", rgba8(4, 4));
  faulty().raster("resolve", {.color = {ColorTarget(single, clear()).resolve_to(picture)}});
  expect(attachment_mismatch, "resolve", "picture");

  faulty().raster("alone", {.depth = clear_depth(), .side_effect = true});
  expect(attachment_mismatch, "alone", "");

  faulty().raster("colour as depth", {.depth = {picture, clear_depth()}});
  expect(invalid_access, "colour as depth", "picture");

  faulty().raster("read-only colour", {.color = {{picture, Start::read_only}}, .side_effect = true});
  expect(attachment_mismatch, "read-only colour", "picture");

  Image depth = frame().image("depth", {Format::d32_float, {4, 4}});
  faulty().raster("too deep", {.depth = {depth, clear_depth(2)}, .side_effect = true});
  expect(invalid_command, "too deep", "");

  Targets nine;
  for (int i = 0; i < 9; ++i) {
    nine.color.push_back({frame().image("one", rgba8(4, 4)), clear()});
  }
  faulty().raster("nine", nine);
  expect(attachment_mismatch, "nine", "");
}

TEST_F(Misuse, UsesThatConflictOrDoNotApply) {
  faulty().fullscreen("feedback", show(), picture, {{"source", picture}});
  expect(conflicting_uses, "feedback", "picture");

  faulty().copy("onto itself", picture, picture);
  expect(conflicting_uses, "onto itself", "picture");

  faulty().pass("sampled buffer", kept, {{words, Access::sampled}}, no_commands);
  expect(invalid_access, "sampled buffer", "words");

  faulty().pass("attachment", kept, {{picture, Access::color_write}}, no_commands);
  expect(invalid_access, "attachment", "picture");

  faulty().pass("no access", kept, {view(picture, {})}, no_commands);
  expect(invalid_access, "no access", "picture");

  Image narrow = frame().import(gpu().image("narrow", rgba8(1, 1), Usage::sampled));
  faulty().raster("draw", {.color = {{narrow, clear()}}});
  expect(invalid_access, "draw", "narrow");
}

TEST_F(Misuse, WindowsAndHistories) {
  const Window window = gpu().window({.width = 4, .height = 4});
  Image screen = frame().acquire(window);
  frame().raster("draw", {.color = {{screen, clear()}}});
  frame().present(screen);
  faulty().raster("late", {.color = {screen}});
  expect(final_version_overwritten, "late", "screen");

  faulty().present(picture);
  expect(invalid_call, "", "picture");

  faulty().keep(picture);
  expect(invalid_call, "", "picture");

  History history;
  HistoryImages images = frame().history("trail", history, rgba8(4, 4));
  frame().clear("draw", images.current);
  frame().keep(images.current);
  faulty().clear("late", images.current);
  expect(final_version_overwritten, "late", "trail");

  images = frame().history("trail", history, rgba8(4, 4));
  frame().clear("edit", images.previous);
  EXPECT_TRUE(fails_with(frame().submit(), final_version_overwritten, {"edit", "trail"}));

  Frame next = gpu().frame();
  next.keep(next.history("trail", history, rgba8(4, 4)).current);
  EXPECT_TRUE(fails_with(next.submit(), read_of_nothing, {"trail"}));
}

TEST_F(Misuse, OnlyTheFirstMistakeIsReported) {
  faulty().describe(Image{});
  frame().upload("second", words, Words(9));
  frame().dispatch("third", Kernel{}, {{"result", words}});
  frame().generate_mips("fourth", *std::make_unique<Image>());
  frame().allocate(16);
  expect(invalid_handle, "", "");
}

TEST_F(Misuse, FramesOutOfTurn) {
  {
    Frame second = gpu().frame();
    second.buffer("buffer", 4);
    EXPECT_TRUE(fails_with(second.submit(), invalid_call));
  }
  EXPECT_TRUE(fails_with(frame().submit(), invalid_call));

  Frame done = gpu().frame();
  EXPECT_OK(done.submit());
  Frame next = gpu().frame();
  const Buffer buffer = filled(next, "buffer", Words{3});
  EXPECT_TRUE(fails_with(done.submit(), invalid_call));
  EXPECT_TRUE(fails_with(done.plan(), invalid_call));
  EXPECT_EQ(run(next, buffer), Words{3});
}

}  // namespace
}  // namespace weft::test
