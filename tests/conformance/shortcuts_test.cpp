// Binding and drawing take shortcuts for what they have seen before. None may show.

#include "conformance/misuse.hpp"
#include "conformance/row.hpp"

namespace weft::test {
namespace {

using enum ErrorCode;

class Shortcuts : public Conformance {
 protected:
  /// Fills its target with `value` of a block of push constants that has these members.
  Pipeline shown(const std::string& members, const std::string& value) {
    return gpu().pipeline({.fragment = glsl("layout(push_constant) uniform Block { " + members +
                                            " } block; layout(location = 0) out uint result;"
                                            "void main() { result = " +
                                            value + "; }")});
  }
};

TEST_F(Shortcuts, ValuesOfEverySizeArriveWholeEachTime) {
  for (const std::uint32_t count : {1U, 2U, 3U, 4U, 5U, 7U, 8U, 9U, 16U, 17U, 25U, 32U}) {
    std::string members;
    std::string weighted = "0";
    for (std::uint32_t i = 0; i < count; ++i) {
      members += "uint m" + std::to_string(i) + ";";
      weighted += " + block.m" + std::to_string(i) + " * " + std::to_string(i + 1);
    }
    const auto sum_from = [count](std::uint32_t first) {
      const Words values = counting(count, first);
      return std::inner_product(values.begin(), values.end(), counting(count, 1).begin(), 0U);
    };
    const Pipeline pipeline = shown(members, weighted);
    Frame frame = gpu().frame();
    Image single = frame.image("single", {Format::r32_uint});
    frame.fullscreen("as data", pipeline, single, {{"block", Bytes(counting(count, 7))}});
    const Readback ticket = frame.readback("single", single);
    const Words numbers = row(frame, Format::r32_uint, 3, {}, [&](Draw& draw, std::uint32_t column) {
      if (column == 0) {
        draw.pipeline(pipeline);
      }
      draw.bind({{"block", Bytes(counting(count, 100 * column))}});
    });
    EXPECT_EQ(numbers, (Words{sum_from(0), sum_from(100), sum_from(200)})) << count;
    EXPECT_EQ(values<std::uint32_t>(ticket), Words{sum_from(7)}) << count;
  }
}

TEST_F(Shortcuts, ANameHasAnotherPlaceInAnotherPipeline) {
  const std::array pipelines{shown("uint a; uint b;", "10 * block.a + block.b"),
                             shown("uint b; uint a;", "10 * block.a + block.b")};
  Frame frame = gpu().frame();
  const Words numbers = row(frame, Format::r32_uint, 4, {}, [&](Draw& draw, std::uint32_t column) {
    if (column % 2 == 0) {
      draw.pipeline(pipelines[column / 2]);
      draw.bind({{"b", 9U}});
    }
    draw.bind({{"a", column}});
  });
  EXPECT_EQ(numbers, (Words{9, 19, 29, 39}));
}

TEST_F(Shortcuts, ThousandsOfGroupsAreToldApartFrameAfterFrame) {
  constexpr std::uint32_t count = 3'000;
  const Pipeline pipeline = gpu().pipeline({.fragment = glsl(R"(
      layout(binding = 0) readonly buffer Source { uint number; } source;
      layout(location = 0) out uint result;
      void main() { result = source.number; })")});
  for (std::uint32_t first = 0; first < 3; ++first) {
    Frame frame = gpu().frame();
    std::vector<Data> sources;
    for (const std::uint32_t number : counting(count, first)) {
      sources.push_back(frame.data(bytes_of(number)));
    }
    const Words numbers = row(frame, Format::r32_uint, count, {}, [&](Draw& draw, std::uint32_t column) {
      if (column == 0) {
        draw.pipeline(pipeline);
      }
      draw.bind({{"source", sources[column]}});
    });
    EXPECT_EQ(numbers, counting(count, first));
  }
}

TEST_F(Shortcuts, ATextureThatComesBackIsBoundAgain) {
  const Pipeline pipeline = gpu().pipeline({.fragment = glsl(R"(
      #extension GL_EXT_samplerless_texture_functions : require
      layout(binding = 0) uniform utexture2D source;
      layout(push_constant) uniform Block { uint tens; uint hundreds; };
      layout(location = 0) out uint result;
      void main() { result = texelFetch(source, ivec2(0), 0).x + 10 * tens + 100 * hundreds; })")});
  const std::array textures{gpu().texture("one", {Format::r32_uint}, bytes_of(1U)),
                            gpu().texture("two", {Format::r32_uint}, bytes_of(2U))};
  Frame frame = gpu().frame();
  const Image three = filled(frame, "three", {Format::r32_uint}, bytes_of(3U));
  const Words sources{1, 1, 2, 1, 3, 1, 1, 2};
  Image target = frame.image("row", {Format::r32_uint, {8, 1}});
  frame.raster("row", {.color = {{target, clear()}}}, {{three, Access::sampled}}, [&](Draw& draw) {
    for (std::uint32_t column = 0; column < sources.size(); ++column) {
      if (column % 6 == 0) {
        draw.pipeline(pipeline);
      }
      const Binding source =
          sources[column] == 3 ? Binding("source", three) : Binding("source", textures[sources[column] - 1]);
      draw.bind({{"tens", column}, source, {"hundreds", column / 2}});
      draw.scissor({static_cast<std::int32_t>(column), 0, 1, 1});
      draw.draw(3);
    }
  });
  EXPECT_EQ(run(frame, target), (Words{1, 11, 122, 131, 243, 251, 361, 372}));
}

TEST_F(Shortcuts, OfTwoBindingsOfOneSlotTheLaterCounts) {
  const Pipeline pipeline = show();
  const Texture texture = gpu().texture("green", rgba8(1, 1), bytes_of(green));
  for (const bool texture_last : {false, true, false}) {
    Frame frame = gpu().frame();
    const Image image = filled(frame, "red", rgba8(1, 1), bytes_of(red));
    std::array<Binding, 2> bindings{{{"source", texture}, {"source", image}}};
    if (texture_last) {
      std::swap(bindings[0], bindings[1]);
    }
    Image target = frame.image("target", rgba8(1, 1));
    frame.fullscreen("show", pipeline, target, bindings);
    EXPECT_EQ(run(frame, target), Words{texture_last ? green : red});
  }
}

TEST_F(Shortcuts, SwappingTwoNamesIsAChangeThoughTheUsesStayTheSame) {
  const Kernel difference = kernel(R"(
      layout(binding = 0) readonly buffer A { uint number; } a;
      layout(binding = 1) readonly buffer B { uint number; } b;
      layout(binding = 2) buffer Result { uint number; } result;
      void main() { result.number = 10 * a.number + b.number; })");
  for (const bool swapped : {false, false, false, true, true, false}) {
    Frame frame = gpu().frame();
    const Buffer one = filled(frame, "one", Words{1});
    const Buffer two = filled(frame, "two", Words{2});
    Buffer result = filled(frame, "result", Words{0});
    frame.dispatch("digits", difference,
                   {{swapped ? Slot("b") : Slot("a"), one}, {swapped ? Slot("a") : Slot("b"), two}, {"result", result}},
                   threads(1));
    EXPECT_EQ(run(frame, result), Words{swapped ? 21U : 12U});
  }
}

TEST_F(Shortcuts, AScopeCoversItsTargetWhateverTheLastOneSet) {
  const Pipeline pipeline = paint();
  for (const bool by_scissor : {false, true}) {
    Frame frame = gpu().frame();
    Image first = frame.image("first", rgba8(2, 1));
    Image second = frame.image("second", rgba8(2, 1));
    frame.raster("narrow", {.color = {{first, clear()}}}, {},
                 [&](Draw& draw) { by_scissor ? draw.scissor({0, 0, 1, 1}) : draw.viewport({0, 0, 1, 1}); });
    frame.raster("whole", {.color = {{second, clear()}}}, {{first, Access::sampled}}, [&](Draw& draw) {
      draw.pipeline(pipeline);
      draw.bind({{"tint", unpack(red)}});
      draw.draw(3);
    });
    EXPECT_EQ(run(frame, second), (Words{red, red}));
  }
}

TEST_F(Misuse, AConstantThatWasBoundRightlyBefore) {
  const Pipeline pipeline = paint();
  const auto after_a_draw = [&](Draw& draw) {
    draw.pipeline(pipeline);
    draw.bind({{"tint", unpack(red)}});
    draw.draw(3);
  };
  frame().raster("integers", {.color = {picture}}, {}, [&](Draw& draw) {
    after_a_draw(draw);
    faulty(draw).bind({{"tint", std::array<int, 4>{}}});
  });
  expect(slot_mismatch, "integers", "", "integers");

  frame().raster("short", {.color = {picture}}, {}, [&](Draw& draw) {
    after_a_draw(draw);
    faulty(draw).bind({{"tint", Vec2{}}});
  });
  expect(slot_mismatch, "short", "", "bytes");

  frame().raster("before", {.color = {picture}}, {}, after_a_draw);
  frame().raster("bind", {.color = {picture}}, {}, [&](Draw& draw) { faulty(draw).bind({{"tint", unpack(red)}}); });
  expect(invalid_command, "bind", "", "before choosing");

  frame().raster("before", {.color = {picture}}, {}, after_a_draw);
  frame().raster("draw", {.color = {picture}}, {}, [&](Draw& draw) { faulty(draw).draw(3); });
  expect(invalid_command, "draw", "", "before choosing");
}

TEST_F(Misuse, ASecondDrawThatLeavesTheSameBuffers) {
  const Pipeline pipeline = from_corners();
  const StaticBuffer corners = gpu().static_buffer("corners", std::array<Corner, 3>{});
  const StaticBuffer order = gpu().static_buffer("order", std::array<std::uint16_t, 4>{});
  const auto draw_both = [&](const DrawCall& first, const DrawCall& second) {
    frame().raster("draws", {.color = {picture}, .depth = clear_depth()}, {}, [=, this](Draw& draw) {
      draw.pipeline(pipeline);
      draw.draw(first);
      faulty(draw).draw(second);
    });
  };
  const DrawCall direct{.count = 3, .vertices = {corners}};
  draw_both(direct, {.count = 3, .first = 1, .vertices = {corners}});
  expect(range_out_of_bounds, "draws", "corners");

  // Only the last number of the last vertex is missing.
  draw_both({.count = 2, .vertices = {BufferRef(corners, 4)}}, {.count = 3, .vertices = {BufferRef(corners, 4)}});
  expect(range_out_of_bounds, "draws", "corners");

  draw_both(direct, {.count = 3});
  expect(unbound_slot, "draws", "", "vertex stream 0");

  draw_both(direct, {.count = 3, .vertices = {corners}, .indices = StaticBuffer{}});
  expect(invalid_handle, "draws", "");

  const DrawCall indexed{.count = 3, .vertices = {corners}, .indices = order, .index_type = IndexType::u16};
  draw_both(indexed, {.count = 3, .first = 2, .vertices = {corners}, .indices = order, .index_type = IndexType::u16});
  expect(range_out_of_bounds, "draws", "order");

  draw_both(indexed, {.count = 3, .vertices = {corners}, .indices = order});
  expect(range_out_of_bounds, "draws", "order");

  const auto from_geometry = [&](Draw& draw) {
    draw.pipeline(pipeline);
    draw.geometry({corners}, order, IndexType::u16);
    draw.draw_indexed(3, 1);
  };
  frame().raster("draws", {.color = {picture}, .depth = clear_depth()}, {}, [&](Draw& draw) {
    from_geometry(draw);
    faulty(draw).draw_indexed(3, 2);
  });
  expect(range_out_of_bounds, "draws", "order");

  frame().raster("before", {.color = {picture}, .depth = clear_depth()}, {}, from_geometry);
  frame().raster("after", {.color = {picture}, .depth = clear_depth()}, {}, [&](Draw& draw) {
    draw.pipeline(pipeline);
    faulty(draw).draw_indexed(3);
  });
  expect(invalid_command, "after", "", "geometry");

  frame().raster("many", {.color = {picture}}, {},
                 [&](Draw& draw) { faulty(draw).geometry({corners, corners, corners, corners, corners}, order); });
  expect(limit_exceeded, "many", "");
}

}  // namespace
}  // namespace weft::test
