// Mistakes in bindings and commands.

#include <array>
#include <cstdint>
#include <stdexcept>

#include "conformance/misuse.hpp"

namespace weft::test {
namespace {

using enum ErrorCode;

TEST_F(Misuse, SlotsThatAreUnknownOrUnbound) {
  const Kernel counter = count();
  faulty().dispatch("typo", counter, {{"result", words}, {"frist", 0U}}, threads(1));
  EXPECT_THAT(expect(unknown_slot, "typo", "", "frist").message, testing::HasSubstr("first"));

  faulty().dispatch("no constant", counter, {{"result", words}}, threads(1));
  expect(unbound_slot, "no constant", "", "first");

  faulty().fullscreen("no image", show(), picture);
  expect(unbound_slot, "no image", "", "source");

  frame().pass("typo", {}, {update(words)}, [&](Commands& commands) {
    commands.pipeline(counter);
    faulty(commands).bind({{"reslut", words}});
  });
  expect(unknown_slot, "typo", "", "reslut");

  frame().pass("forgotten", {}, {update(words)}, [&](Commands& commands) {
    commands.pipeline(counter);
    commands.bind({{"result", words}, {"first", 0U}});
    commands.pipeline(count());
    faulty(commands).dispatch(threads(1));
  });
  expect(unbound_slot, "forgotten", "", "result");

  const Pipeline shadowed = fragment(R"(
    layout(binding = 0) uniform texture2D shadows;
    layout(binding = 1) uniform samplerShadow how;
    void main() { color = vec4(texture(sampler2DShadow(shadows, how), vec3(uv, 0))); })");
  faulty().fullscreen("compare", shadowed, picture, {{"shadows", cleared("depth", {Format::d32_float})}});
  expect(unbound_slot, "compare", "", "how");

  faulty().fullscreen("compare", shadowed, picture,
                      {{"shadows", cleared("d", {Format::d32_float})}, {"how", Sampler{}}});
  expect(slot_mismatch, "compare", "", "how");
}

TEST_F(Misuse, ValuesOfTheWrongSizeOrKind) {
  const Kernel counter = count();
  faulty().dispatch("double", counter, {{"result", words}, {"first", std::uint64_t{1}}}, threads(1));
  expect(slot_mismatch, "double", "", "first");

  faulty().dispatch("float", counter, {{"result", words}, {"first", 1.0F}}, threads(1));
  expect(slot_mismatch, "float", "", "first");

  faulty().fullscreen("short", paint(), picture, {{"tint", Vec2{}}});
  expect(slot_mismatch, "short", "", "tint");

  faulty().fullscreen("value", show(), picture, {{"source", 1U}});
  expect(slot_mismatch, "value", "", "source");

  faulty().dispatch("data", counter, {{"result", frame().data(Words(4))}, {"first", 0U}},
                    {.threads = Extent{}, .side_effect = true});
  expect(slot_mismatch, "data", "", "result");

  const StaticBuffer fixed = gpu().static_buffer("fixed", Words(4));
  faulty().dispatch("static", counter, {{"result", fixed}, {"first", 0U}}, {.threads = Extent{}, .side_effect = true});
  expect(slot_mismatch, "static", "fixed", "result");
}

TEST_F(Misuse, ResourcesThatDoNotSuitTheirSlot) {
  const Pipeline shower = show();
  faulty().fullscreen("buffer", shower, picture, {{"source", words}});
  expect(invalid_access, "buffer", "words", "it is a buffer");

  faulty().dispatch("image", count(), {{"result", picture}, {"first", 0U}}, threads(1));
  expect(slot_mismatch, "image", "picture", "result");

  const ImageDesc unsuitable[] = {{Format::r32_uint},
                                  {Format::rgba8_unorm, {2, 2, 2}},
                                  {Format::rgba8_unorm, {1, 1}, 1, 2},
                                  {Format::rgba8_unorm, {1, 1}, 1, 1, 4}};
  for (const ImageDesc& desc : unsuitable) {
    faulty().fullscreen("show", shower, picture, {{"source", frame().import(gpu().image("odd", desc))}});
    expect(slot_mismatch, "show", "odd", "source");
  }

  const Kernel store = kernel(R"(
    layout(binding = 0, r32f) uniform writeonly image2D result;
    void main() { imageStore(result, ivec2(0), vec4(0)); })");
  faulty().dispatch("format", store, {{"result", picture}});
  expect(slot_mismatch, "format", "picture", "result");

  const Pipeline wide =
      fragment("layout(binding = 0) uniform Block { mat4 m; } block; void main() { color = block.m[3]; }");
  faulty().fullscreen("small", wide, picture, {{"block", words}});
  expect(slot_mismatch, "small", "words", "block");

  faulty().fullscreen("small", wide, picture, {{"block", frame().data(Words(4))}});
  expect(slot_mismatch, "small", "", "block");
}

TEST_F(Misuse, BlendingTexelsThatCannotBeFiltered) {
  const Pipeline lookup = fragment(R"(
    layout(binding = 0) uniform utexture2D ids;
    layout(binding = 1) uniform sampler how;
    void main() { color = unpackUnorm4x8(textureLod(usampler2D(ids, how), uv, 0).x); })");
  if (gpu().info().backend == "webgpu" || gpu().info().backend == "d3d12") {
    EXPECT_TRUE(fails_with(lookup.status(), ErrorCode::unsupported)) << "they only fetch integers";
    return;
  }
  faulty().fullscreen("lookup", lookup, picture, {{"ids", cleared("ids", {Format::r32_uint})}});
  expect(slot_mismatch, "lookup", "ids", "sampler::nearest");

  const Image ids = filled(frame(), "ids", {Format::r32_uint}, Words{green});
  frame().fullscreen("lookup", lookup, picture, {{"ids", ids}, {"how", sampler::nearest}});
  EXPECT_EQ(run(frame(), picture), Words(16, green));
}

TEST_F(Misuse, PipelinesThatAreMissingBrokenOrUnsuitable) {
  faulty().dispatch("none", Kernel{}, {{"result", words}});
  expect(invalid_handle, "none", "");

  faulty().dispatch("no size", count(), {{"result", words}, {"first", 0U}});
  expect(invalid_command, "no size", "");

  faulty().dispatch("too many", count(), {{"result", words}, {"first", 0U}}, groups(1, 1, ~0U));
  expect(limit_exceeded, "too many", "");

  Image integers = frame().import(gpu().image("integers", {Format::r32_uint}));
  faulty().fullscreen("floats", paint(), integers, {{"tint", Vec4{}}});
  expect(pipeline_mismatch, "floats", "");

  frame().dispatch("broken", kernel("void main() { nonsense; }"), {}, {.groups = Extent{}, .side_effect = true});
  EXPECT_TRUE(fails_with(frame().submit(), shader_compilation, {"nonsense"}));
  take_messages();
}

TEST_F(Misuse, ResourcesThatTheCallbackDidNotDeclare) {
  const Pipeline shower = show();
  const Kernel counter = count();
  const Image hidden = cleared("hidden", rgba8(1, 1));
  frame().raster("unlisted", {.color = {picture}}, {}, [&](Draw& draw) {
    draw.pipeline(shower);
    faulty(draw).bind({{"source", hidden}});
    draw.draw(3);
  });
  expect(undeclared_resource, "unlisted", "hidden");

  const Image layers = cleared("layers", {Format::rgba8_unorm, {1, 1}, 1, 2});
  frame().raster("other layer", {.color = {picture}}, {{layers, Access::sampled, layer(0)}}, [&](Draw& draw) {
    draw.pipeline(shower);
    faulty(draw).bind({{"source", view(layers, layer(1))}});
    draw.draw(3);
  });
  expect(undeclared_resource, "other layer", "layers");

  frame().pass("only read", {.side_effect = true}, {{words, Access::storage_read}}, [&](Commands& commands) {
    commands.pipeline(counter);
    faulty(commands).bind({{"result", words}, {"first", 0U}});
    commands.dispatch(threads(1));
  });
  expect(undeclared_resource, "only read", "words");

  frame().raster("arguments", {.color = {picture}}, {{"tint", Vec4{}}}, [&](Draw& draw) {
    draw.pipeline(paint());
    faulty(draw).draw({.indirect = words});
  });
  expect(undeclared_resource, "arguments", "words");

  frame().pass("clear", {.side_effect = true}, {}, [&](Commands& commands) { faulty(commands).clear(words); });
  expect(undeclared_resource, "clear", "words");
}

TEST_F(Misuse, DataOfAnotherFrame) {
  const Data stale = frame().data(Words(4));
  faulty().describe(Image{});
  expect(invalid_handle, "", "");

  faulty().dispatch("add", add(), {{"source", stale}, {"result", words}, {"amount", 1U}}, threads(1));
  expect(invalid_handle, "add", "");

  faulty().dispatch("count", count(), {{"result", words}, {"first", 1U}}, {.indirect = stale});
  expect(invalid_handle, "count", "");

  EXPECT_TRUE(frame().allocate(~std::uint64_t{0}).bytes.empty());
  EXPECT_TRUE(fails_with(frame().submit(), limit_exceeded));
}

TEST_F(Misuse, CommandsOutOfPlace) {
  const Pipeline pipeline = paint();
  frame().raster("no pipeline", {.color = {picture}}, {}, [&](Draw& draw) { faulty(draw).draw(3); });
  expect(invalid_command, "no pipeline", "");

  frame().pass("no kernel", {}, {update(words)}, [&](Commands& commands) { faulty(commands).bind({{"first", 0U}}); });
  expect(invalid_command, "no kernel", "");

  frame().pass("in compute", {}, {update(words)}, [&](Draw& draw) { faulty(draw).pipeline(pipeline); });
  expect(invalid_command, "in compute", "");

  frame().raster("in raster", {.color = {picture}}, {},
                 [&](Commands& commands) { faulty(commands).pipeline(count()); });
  expect(invalid_command, "in raster", "");

  frame().raster("clear", {.color = {picture}}, {}, [&](Draw& draw) { faulty(draw).clear(picture, clear()); });
  expect(undeclared_resource, "clear", "picture");
}

TEST_F(Misuse, DrawsThatLeaveTheirBuffers) {
  const Pipeline pipeline = from_corners();
  const StaticBuffer corners = gpu().static_buffer("corners", std::array<Corner, 3>{});
  const auto draw = [&](const DrawCall& call) {
    faulty().draw("draw", {.color = {picture}, .depth = clear_depth()}, pipeline, {}, call);
  };
  draw({.count = 3});
  expect(unbound_slot, "draw", "", "vertex stream 0");

  draw({.count = 3, .vertices = {BufferRef(corners, 4096)}});
  expect(range_out_of_bounds, "draw", "corners");

  draw({.count = 4, .vertices = {corners}});
  expect(range_out_of_bounds, "draw", "corners");

  // Only the last number of the last vertex is missing.
  draw({.count = 3, .vertices = {BufferRef(corners, 4)}});
  expect(range_out_of_bounds, "draw", "corners", "48 are needed");

  draw({.count = 3, .first = 2, .vertices = {corners}, .indices = words});
  expect(range_out_of_bounds, "draw", "words");

  draw({.count = 3, .vertices = {corners}, .indices = {words, 2}});
  expect(invalid_command, "draw", "words");

  draw({.vertices = {corners}, .indirect = words, .draws = 2});
  expect(range_out_of_bounds, "draw", "words");

  faulty().dispatch("dispatch", kernel("void main() {}"), {}, {.indirect = {words, 8}, .side_effect = true});
  expect(range_out_of_bounds, "dispatch", "words");
}

TEST_F(Misuse, CallbacksThatFail) {
  bool later_ran = false;
  frame().raster("gives up", {.color = {picture}}, {}, [&](Draw& draw) {
    faulty(draw).fail("the level is not loaded");
    draw.draw(3);
  });
  frame().raster("later", {.color = {picture}}, {}, [&](Draw&) { later_ran = true; });
  expect(callback_failed, "gives up", "", "the level is not loaded");
  EXPECT_FALSE(later_ran);

  faulty().raster("throws", {.color = {picture}}, {}, [](Draw&) { throw std::runtime_error("out of cheese"); });
  expect(callback_failed, "throws", "", "out of cheese");

  faulty().pass("throws", {}, {update(words)}, [](Commands&) { throw 5; });
  expect(callback_failed, "throws", "");
}

TEST_F(Misuse, FramesThatAllFailHoldNoMoreAndMoreObjects) {
  const Kernel adder = add();
  ASSERT_OK(frame().submit());
  std::vector<std::uint64_t> objects;
  for (std::size_t size = 1; size <= 20; ++size) {
    Frame next = gpu().frame();
    Buffer result = next.buffer("result", 4);
    const Data source = next.data(Words(size));
    next.pass("gives up", {.side_effect = true}, {overwrite(result)}, [&](Commands& commands) {
      commands.pipeline(adder);
      commands.bind({{"source", source}, {"result", result}, {"amount", 1U}});
      commands.dispatch(threads(1));
      commands.fail("no");
    });
    EXPECT_TRUE(fails_with(next.submit(), callback_failed));
    objects.push_back(gpu().stats().objects);
  }
  EXPECT_LE(objects.back(), objects[2]);
}

TEST_F(Misuse, AFailedFrameLeavesItsWindowUsable) {
  const Window window = gpu().window({.width = 1, .height = 1, .format = Format::rgba8_unorm});
  for (int i = 0; i < 10; ++i) {
    Image screen = frame().acquire(window);
    frame().raster("gives up", {.color = {{screen, clear()}}}, {}, [&](Draw& draw) { faulty(draw).fail("no"); });
    expect(callback_failed, "gives up", "");
  }
  Image screen = frame().acquire(window);
  frame().raster("clear", {.color = {{screen, clear(unpack(red))}}});
  EXPECT_EQ(run(frame(), screen), Words{red});
}

TEST_F(Misuse, AFullscreenPassOverSeveralLayers) {
  Image array = frame().import(gpu().image("array", {Format::rgba8_unorm, {2, 2}, 1, 3}));
  faulty().fullscreen("paint", paint(), array, {{"tint", unpack(red)}});
  if (gpu().info().features.layered_targets) {
    expect(invalid_command, "paint", "", "3 layers");
  } else {
    expect(unsupported, "paint", "");
  }
}

TEST_F(Misuse, ACopyThatWouldWriteItsSourcesPadding) {
  faulty().copy("declared", frame().import(gpu().buffer("odd", 6)), words);
  expect(invalid_command, "declared", "words", "6 bytes");

  const StaticBuffer fixed = gpu().static_buffer("odd", counting<std::uint8_t>(7));
  frame().pass("fixed", {.kind = PassKind::copy}, {{words, Access::copy_dst_part}},
               [&](Commands& commands) { faulty(commands).copy(fixed, words); });
  expect(invalid_command, "fixed", "words", "7 bytes");
}

TEST_F(Misuse, ReadingBackAfterSubmitting) {
  ASSERT_OK(frame().submit());
  const std::array tickets{frame().readback("late", words), frame().readback("late", picture)};
  ASSERT_OK(gpu().frame().submit());
  for (const Readback& ticket : tickets) {
    EXPECT_TRUE(ticket.ready());
    EXPECT_TRUE(fails_with(ticket.wait(), invalid_call, {"ended"}));
  }
}

TEST_F(Misuse, APassAfterSubmittingIsLoggedOrFailsTheFrameThatItStraysInto) {
  ASSERT_OK(frame().submit());
  frame().clear("late", words, 7);
  Frame next = gpu().frame();
  EXPECT_THAT(take_messages(),
              testing::ElementsAre(testing::AllOf(testing::HasSubstr("pass 'late'"), testing::HasSubstr("never ran"),
                                                  testing::HasSubstr("misuse_commands_test.cpp"))));
  frame().pass("stray", {.side_effect = true}, {}, [](Commands&) { ADD_FAILURE(); });
  EXPECT_TRUE(fails_with(next.submit(), invalid_call, {"stray", "has ended"}));
  EXPECT_TRUE(fails_with(frame().submit(), invalid_call, {"submitted already"}));
  EXPECT_OK(gpu().frame().submit());
}

TEST_F(Misuse, RowsThatLieTooNearOrTooFarApart) {
  for (const std::uint32_t row_bytes : {12U, 258U, 1U << 31U}) {
    const Data texels = frame().data(Words(4));
    frame().pass("copy", {.kind = PassKind::copy}, {{picture, Access::copy_dst_part}}, [=, this](Commands& commands) {
      faulty(commands).copy(texels, picture, {.size = {4, 1, 1}}, row_bytes);
    });
    expect(invalid_command, "copy", "", "bytes apart");
  }
}

TEST_F(Misuse, DataEndsWhereItsBytesDo) {
  const auto copy = [&](std::uint64_t offset, BufferCopy part) {
    frame().data(Words(64));
    const Data data = frame().data(Words(2));
    frame().data(Words(64));
    frame().pass("copy", {.kind = PassKind::copy}, {{words, Access::copy_dst_part}},
                 [=, this](Commands& commands) { faulty(commands).copy({data, offset}, words, part); });
  };
  copy(0, {.bytes = 12});
  expect(range_out_of_bounds, "copy", "data", "has 8 bytes");

  copy(4, {.from = 4, .bytes = 4});
  expect(range_out_of_bounds, "copy", "data", "has 0 bytes");

  copy(12, {});
  expect(range_out_of_bounds, "copy", "data");

  copy(std::uint64_t{0} - 4, {.bytes = 4});
  expect(range_out_of_bounds, "copy", "data");
}

TEST_F(Misuse, MoreMeshGroupsThanEveryDeviceDraws) {
  SKIP_WITHOUT(mesh_shaders);
  const Pipeline mesh = gpu().pipeline({.mesh = glsl(R"(
    #extension GL_EXT_mesh_shader : require
    layout(triangles, max_vertices = 3, max_primitives = 1) out;
    void main() { SetMeshOutputsEXT(0, 0); })")});
  for (const Extent groups : {Extent{1, 65'536}, Extent{2048, 2048, 2}, Extent{1U << 31U, 1U << 31U, 4}}) {
    faulty().draw("mesh", {.color = {picture}}, mesh, {}, {.groups = groups});
    expect(limit_exceeded, "mesh", "", "mesh groups");
  }
}

TEST_F(Misuse, AWindowOrAHistoryAfterSubmittingIsNoPartOfTheNextFrame) {
  const Window window = gpu().window({.width = 1, .height = 1});
  History history;
  ASSERT_OK(frame().submit());
  EXPECT_FALSE(frame().acquire(window));
  EXPECT_FALSE(frame().history("late", history, rgba8(1, 1)).current);
  Frame next = gpu().frame();
  EXPECT_FALSE(next.history("in time", history, rgba8(1, 1)).valid);
  EXPECT_OK(next.submit());
}

TEST_F(Misuse, DeclaringInACallback) {
  frame().pass("greedy", {.side_effect = true}, {update(words)}, [&](Commands&) {
    for (int i = 0; i < 1000; ++i) {
      frame().pass("more", {.side_effect = true}, {overwrite(frame().buffer("more", 4))},
                   [](Commands&) { ADD_FAILURE(); });
    }
    EXPECT_TRUE(fails_with(frame().submit(), invalid_call));
    EXPECT_TRUE(fails_with(gpu().graph().rerun(), invalid_call));
  });
  frame().clear("after", words, 2);
  frame().pass("reader", {.side_effect = true}, {{words, Access::storage_read}}, [](Commands&) {});
  EXPECT_TRUE(fails_with(frame().submit(), invalid_call));
  EXPECT_EQ(stats().frames, 0U);
  EXPECT_OK(gpu().frame().submit());
}

}  // namespace
}  // namespace weft::test
