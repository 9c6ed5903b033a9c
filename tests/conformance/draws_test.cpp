// Every kind of draw and dispatch.

#include <random>

#include "conformance/conformance.hpp"
#include "rhi/drivers.hpp"

namespace weft::test {
namespace {

struct Dot {
  float column = 0;
  std::uint32_t value = 0;
};

struct Shift {
  std::int32_t columns = 0;
};

constexpr const char* value_fragment =
    "layout(location = 0) flat in uint shown; layout(location = 0) out uint result; void main() { result = shown; }";

/// Draws points to a row of eight numbers, so that each vertex of each instance shows on its own.
class Draws : public Conformance {
 protected:
  void SetUp() override {
    Conformance::SetUp();
    dots = dots_with("gl_InstanceIndex");
    points = gpu().static_buffer("points", point_list);
    shifts = gpu().static_buffer("shifts", std::array<Shift, 2>{{{0}, {4}}});
  }

  [[nodiscard]] Pipeline dots_with(const char* hundreds) {
    return gpu().pipeline({.vertex = glsl(R"(
        layout(location = 0) in float column;
        layout(location = 1) in uint value;
        layout(location = 2) in int shift;
        layout(location = 0) flat out uint shown;
        void main() {
          gl_Position = vec4((column + shift + 0.5) / 4 - 1, 0, 0.5, 1);
          gl_PointSize = 1;
          shown = value + 100 * HUNDREDS;
        })"),
                           .fragment = glsl(value_fragment),
                           .defines = {{"HUNDREDS", hundreds}},
                           .streams = {per_vertex<Dot>({{"column", &Dot::column}, {"value", &Dot::value}}),
                                       per_instance<Shift>({{"shift", &Shift::columns}})},
                           .topology = Topology::points});
  }

  void TearDown() override {
    dots = {};
    points = shifts = {};
    Conformance::TearDown();
  }

  /// What a draw gives, once as a pass of its own and once from a callback, which declares `uses`.
  void expect_row(Frame& frame, DrawCall call, const Words& expected, Bindings uses = {}, Pipeline pipeline = {}) {
    if (!pipeline) {
      pipeline = dots;
      call.vertices = {call.vertices[0] ? call.vertices[0] : points, shifts};
    }
    Image first = frame.image("first", {Format::r32_uint, {8, 1}});
    Image second = frame.image("second", frame.describe(first));
    frame.draw("as data", {.color = {{first, clear()}}}, pipeline, {}, call);
    frame.raster("by callback", {.color = {{second, clear()}}}, uses, [&](Draw& draw) {
      draw.pipeline(pipeline);
      draw.draw(call);
    });
    const Readback ticket = frame.readback("second", second);
    EXPECT_EQ(run(frame, first), expected);
    EXPECT_EQ(values<std::uint32_t>(ticket), expected);
  }

  void expect_row(const DrawCall& call, const Words& expected) {
    Frame frame = gpu().frame();
    expect_row(frame, call, expected);
  }

  static constexpr std::array<Dot, 4> point_list{{{0, 1}, {1, 2}, {2, 3}, {3, 4}}};
  Pipeline dots;
  StaticBuffer points;
  StaticBuffer shifts;
};

TEST_F(Draws, DirectAndInstanced) {
  expect_row({.count = 4}, {1, 2, 3, 4, 0, 0, 0, 0});
  expect_row({.count = 2, .instances = 2, .first = 1}, {0, 2, 3, 0, 0, 102, 103, 0});
  expect_row({.count = 1, .first_instance = 1}, {0, 0, 0, 0, 101, 0, 0, 0});
  expect_row({.count = 1, .vertices = {BufferRef(points, 3 * sizeof(Dot))}}, {0, 0, 0, 4, 0, 0, 0, 0});
  expect_row({.count = 0}, Words(8));
  expect_row({.count = 4, .instances = 0}, Words(8));
}

TEST_F(Draws, Indexed) {
  const StaticBuffer wide = gpu().static_buffer("wide", Words{3, 1, 2});
  const StaticBuffer narrow = gpu().static_buffer("narrow", std::array<std::uint16_t, 3>{3, 1, 2});
  expect_row({.count = 2, .indices = wide}, {0, 2, 0, 4, 0, 0, 0, 0});
  expect_row({.count = 2, .first = 1, .vertex_offset = -1, .indices = wide}, {1, 2, 0, 0, 0, 0, 0, 0});
  expect_row({.count = 1, .instances = 2, .indices = {wide, 8}}, {0, 0, 3, 0, 0, 0, 103, 0});
  expect_row({.count = 3, .indices = narrow, .index_type = IndexType::u16}, {0, 2, 3, 4, 0, 0, 0, 0});
}

TEST_F(Draws, EachOfACallbacksDrawsHasItsOwnBuffersAndRange) {
  const StaticBuffer order = gpu().static_buffer("order", std::array<std::uint16_t, 4>{2, 0, 3, 0});
  const BufferRef right(shifts, sizeof(Shift));
  Frame frame = gpu().frame();
  Image row = frame.image("row", {Format::r32_uint, {8, 1}});
  frame.raster("draws", {.color = {{row, clear()}}}, {}, [&](Draw& draw) {
    draw.pipeline(dots);
    draw.draw({.count = 1, .first = 1, .vertices = {points, shifts}});
    draw.draw({.count = 1, .first = 1, .vertices = {points, right}});
    draw.draw({.count = 1, .vertices = {points, right}, .indices = order});
    draw.draw({.count = 1, .first = 1, .vertices = {points, right}, .indices = order});
    draw.draw({.count = 1, .first = 1, .vertices = {points, right}, .indices = order, .index_type = IndexType::u16});
    draw.draw({.count = 1, .first = 3, .vertices = {points, shifts}});
    draw.draw({.count = 1, .vertices = {points, shifts}});
  });
  EXPECT_EQ(run(frame, row), (Words{1, 2, 0, 4, 1, 2, 3, 4}));
}

TEST_F(Draws, NoneShowsWhatTheDrawsBeforeItHad) {
  constexpr std::uint32_t rows = 400;
  const StaticBuffer order = gpu().static_buffer("order", Words{2, 1, 0});
  Frame frame = gpu().frame();
  const Data more_points = frame.data(std::array<Dot, 3>{{{3, 7}, {2, 8}, {1, 9}}});
  const std::array<BufferRef, 3> sources{points, BufferRef(points, sizeof(Dot)), more_points};
  const std::array<std::array<Dot, 3>, 3> source_dots{
      {{{{0, 1}, {1, 2}, {2, 3}}}, {{{1, 2}, {2, 3}, {3, 4}}}, {{{3, 7}, {2, 8}, {1, 9}}}}};
  const std::array<BufferRef, 4> orders{BufferRef(), order, order, BufferRef(order, 4)};
  const std::array<Words, 4> order_indices{{{0, 1}, {2, 1}, {2, 0}, {1, 0}}};

  std::mt19937 random(1);
  std::vector<DrawCall> calls;
  Words expected(std::size_t{8} * rows);
  std::array<std::size_t, 4> choices{};
  const auto& [source, shift, indexing, first] = choices;
  for (std::size_t row = 0; row < rows; ++row) {
    // One thing changes at a time, so that each meets the others' leftovers.
    const std::size_t changed = random() % choices.size();
    choices[changed] = random() % std::array<std::size_t, 4>{sources.size(), 2, orders.size(), 2}[changed];
    DrawCall& call = calls.emplace_back(DrawCall{.count = 1,
                                                 .first = static_cast<std::uint32_t>(first),
                                                 .vertices = {sources[source], {shifts, shift * sizeof(Shift)}},
                                                 .indices = orders[indexing],
                                                 .index_type = indexing == 2 ? IndexType::u16 : IndexType::u32});
    if (indexing == 0 && random() % 4 == 0) {
      call.indirect = frame.data(bytes_of(IndirectDraw{1, 1, std::exchange(call.first, 0)}));
    }
    const Dot dot = source_dots[source][order_indices[indexing][first]];
    expected[8 * row + 4 * shift + static_cast<std::size_t>(dot.column)] = dot.value;
  }

  Image image = frame.image("rows", {Format::r32_uint, {8, rows}});
  frame.raster("draws", {.color = {{image, clear()}}}, {}, [&](Draw& draw) {
    draw.pipeline(dots);
    for (std::int32_t row = 0; const DrawCall& call : calls) {
      draw.viewport({0, row++, 8, 1});
      if (call.indices && random() % 3 == 0) {
        draw.geometry({call.vertices[0], call.vertices[1]}, call.indices, call.index_type);
        draw.draw_indexed(1, call.first);
      } else {
        draw.draw(call);
      }
    }
  });
  EXPECT_EQ(run(frame, image), expected);
}

TEST_F(Draws, GeometryLastsThroughOtherDrawsAndPipelines) {
  const StaticBuffer order = gpu().static_buffer("order", Words{0, 1, 2});
  const StaticBuffer narrow = gpu().static_buffer("narrow", std::array<std::uint16_t, 2>{1, 2});
  const BufferRef right(shifts, sizeof(Shift));
  Frame frame = gpu().frame();
  Image row = frame.image("row", {Format::r32_uint, {8, 1}});
  frame.raster("draws", {.color = {{row, clear()}}}, {}, [&](Draw& draw) {
    draw.geometry({points, shifts}, order);
    draw.pipeline(dots);
    draw.draw_indexed(1);
    draw.draw_indexed(1, 2, 1);
    draw.draw({.count = 1, .vertices = {points, right}});
    draw.draw_indexed(1, 1);
    draw.pipeline(dots);
    draw.draw_indexed(1, 2);
    draw.geometry({points, right}, narrow, IndexType::u16);
    draw.draw_indexed(2);
  });
  EXPECT_EQ(run(frame, row), (Words{1, 2, 3, 4, 1, 2, 3, 0}));
}

TEST_F(Draws, FromBuffersOfTheFrameAndFromData) {
  {
    Frame frame = gpu().frame();
    const Buffer corners = filled(frame, "corners", point_list);
    Buffer order = frame.buffer("order", 8);
    frame.dispatch("count", count(), {{"result", overwrite(order)}, {"first", 2U}}, threads(2));
    expect_row(frame, {.count = 2, .vertices = {corners}, .indices = order}, {0, 0, 3, 4, 0, 0, 0, 0},
               {vertices(corners), indices(order)});
  }
  Frame frame = gpu().frame();
  const Data order = frame.data(Words{0, 1});
  const Data corners = frame.allocate(2 * sizeof(Dot));
  ASSERT_EQ(corners.bytes.size(), 2 * sizeof(Dot));
  const std::array<Dot, 2> list{{{7, 70}, {5, 50}}};
  std::memcpy(corners.bytes.data(), &list, sizeof(list));
  expect_row(frame, {.count = 2, .vertices = {corners}, .indices = order}, {0, 0, 0, 0, 0, 50, 0, 70});
}

TEST_F(Draws, Indirect) {
  {
    Frame frame = gpu().frame();
    const Buffer records = filled(frame, "records", std::array<IndirectDraw, 3>{{{4, 1}, {1, 2}, {1, 1, 3}}});
    expect_row(frame, {.indirect = {records, sizeof(IndirectDraw)}, .draws = 2}, {1, 0, 0, 4, 101, 0, 0, 0},
               {indirect(records)});
  }
  const StaticBuffer order = gpu().static_buffer("order", Words{0, 2, 1});
  const StaticBuffer records =
      gpu().static_buffer("records", std::array<IndirectIndexedDraw, 2>{{{1, 1, 1, 1, 0}, {1, 1, 0, 0, 1}}});
  expect_row({.indices = order, .indirect = records, .draws = 2}, {0, 0, 0, 4, 101, 0, 0, 0});
  expect_row({.indices = order, .indirect = records, .draws = 0}, Words(8));
}

TEST_F(Draws, IndirectFromTheMiddleOfItsIndicesOrRefused) {
  const StaticBuffer order = gpu().static_buffer("order", Words{0, 2});
  const StaticBuffer records = gpu().static_buffer("records", bytes_of(IndirectIndexedDraw{1, 1}));
  const DrawCall call{.vertices = {points, shifts}, .indices = {order, 4}, .indirect = records};
  if (!rhi::is_lavapipe_22(gpu().info())) {
    expect_row(call, {0, 0, 3, 0, 0, 0, 0, 0});
    return;
  }
  Frame frame = gpu().frame();
  Image row = frame.image("row", {Format::r32_uint, {8, 1}});
  frame.draw("shifted", {.color = {{row, clear()}}, .side_effect = true}, dots, {}, call);
  EXPECT_TRUE(fails_with(frame.submit(), ErrorCode::unsupported, {"shifted", "first index"}));
}

TEST_F(Draws, IndirectWithACountFromTheGpu) {
  const StaticBuffer records =
      gpu().static_buffer("records", std::array<IndirectDraw, 3>{{{1, 1, 0}, {1, 1, 1}, {1, 1, 2}}});
  for (const std::uint32_t wanted : {0U, 2U, 9U}) {
    Frame frame = gpu().frame();
    Buffer number = frame.buffer("number", 4);
    frame.dispatch("count", count(), {{"result", overwrite(number)}, {"first", wanted}}, threads(1));
    const DrawCall call{.vertices = {points, shifts}, .indirect = records, .draws = 3, .draw_count = number};
    if (gpu().info().features.indirect_count) {
      Words expected = counting(std::min(wanted, 3U), 1);
      expected.resize(8);
      expect_row(frame, call, expected, {indirect(number)});
    } else {
      Image row = frame.image("row", {Format::r32_uint, {8, 1}});
      frame.draw("counted", {.color = {{row, clear()}}, .side_effect = true}, dots, {}, call);
      EXPECT_TRUE(fails_with(frame.submit(), ErrorCode::unsupported, {"counted"}));
    }
  }
}

TEST_F(Draws, ACountLimitsOnlyItsOwnDraw) {
  const StaticBuffer records =
      gpu().static_buffer("records", std::array<IndirectDraw, 3>{{{1, 1, 0}, {1, 1, 1}, {1, 1, 2}}});
  const StaticBuffer one = gpu().static_buffer("one", Words{1});
  const DrawCall all{.vertices = {points, shifts}, .indirect = records, .draws = 3};
  DrawCall counted = all;
  counted.draw_count = gpu().info().features.indirect_count ? one : BufferRef{};
  // Direct3D 12 draws in another way if the shader reads its instance.
  for (const Pipeline& pipeline : {dots, dots_with("0")}) {
    // The later frames run kept commands.
    for (int i = 0; i < 5; ++i) {
      Frame frame = gpu().frame();
      Image row = frame.image("row", {Format::r32_uint, {8, 1}});
      frame.draw("counted", {.color = {{row, clear()}}}, pipeline, {}, counted);
      frame.draw("all", {.color = {row}}, pipeline, {}, all);
      EXPECT_EQ(run(frame, row), Words({1, 2, 3, 0, 0, 0, 0, 0}));
    }
    Frame frame = gpu().frame();
    Image row = frame.image("row", {Format::r32_uint, {8, 1}});
    frame.raster("both", {.color = {{row, clear()}}}, {}, [&](Draw& draw) {
      draw.pipeline(pipeline);
      draw.draw(counted);
      draw.draw(all);
    });
    EXPECT_EQ(run(frame, row), Words({1, 2, 3, 0, 0, 0, 0, 0}));
  }
}

TEST_F(Draws, MeshDirectAndIndirect) {
  const Pipeline mesh = gpu().pipeline({.mesh = glsl(R"(
      #extension GL_EXT_mesh_shader : require
      layout(local_size_x = 1) in;
      layout(triangles, max_vertices = 3, max_primitives = 1) out;
      layout(location = 0) flat out uint shown[];
      void main() {
        SetMeshOutputsEXT(3, 1);
        uint column = gl_WorkGroupID.x + 4 * gl_WorkGroupID.y;
        for (uint i = 0; i < 3; ++i) {
          gl_MeshVerticesEXT[i].gl_Position = vec4((column + 0.5 * i) / 4 - 1, i == 1 ? 1 : -1, 0.5, 1);
          shown[i] = column + 1;
        }
        gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
      })"),
                                        .fragment = glsl(value_fragment)});
  if (!gpu().info().features.mesh_shaders) {
    EXPECT_TRUE(fails_with(mesh.status(), ErrorCode::unsupported, {"mesh"}));
    return;
  }
  {
    Frame frame = gpu().frame();
    expect_row(frame, {.groups = {3, 2}}, {1, 2, 3, 0, 5, 6, 7, 0}, {}, mesh);
  }
  Frame frame = gpu().frame();
  const Buffer records = filled(frame, "records", std::array<Extent, 2>{{{1, 2}, {2, 1}}});
  expect_row(frame, {.indirect = records, .draws = 2}, {1, 2, 0, 0, 5, 0, 0, 0}, {indirect(records)}, mesh);
}

TEST_F(Draws, WireframeLeavesTheInsideEmptyOrIsUnsupported) {
  const Pipeline pipeline = box();
  Frame frame = gpu().frame();
  Image color = frame.image("color", rgba8(16, 16));
  frame.raster("wires", {.color = {{color, clear()}}}, {}, [&](Draw& draw) {
    draw.pipeline(pipeline, Fill::wireframe);
    draw_box(draw, {unpack(red), {-0.8125F, -0.8125F, 0.8125F, 0.8125F}});
    draw.pipeline(pipeline);
    draw_box(draw, {unpack(green), {0.25F, -0.5F, 0.5F, -0.25F}});
  });
  const Readback ticket = frame.readback("back", color, {.offset = {0, 10}, .size = {16, 1}});
  const Status status = frame.submit();
  if (gpu().info().features.wireframe) {
    EXPECT_EQ(values<std::uint32_t>(ticket), (Words{0, red, 0, 0, 0, red, 0, 0, 0, 0, green, green, 0, 0, red, 0}));
  } else {
    EXPECT_TRUE(fails_with(status, ErrorCode::unsupported, {"wireframe"}));
  }
}

class Dispatches : public Conformance {
 protected:
  /// Counts the threads in each dimension, in groups of 4 by 2.
  Kernel census() {
    return gpu().kernel({glsl(R"(
      layout(local_size_x = 4, local_size_y = 2) in;
      layout(binding = 0) buffer Result { uint at[3]; } result;
      void main() { for (int i = 0; i < 3; ++i) atomicMax(result.at[i], gl_GlobalInvocationID[i] + 1); })")});
  }

  void expect_threads(Frame& frame, const Work& work, const Words& expected, Buffer arguments = {}) {
    const Kernel counter = census();
    Buffer first = filled(frame, "first", Words(3));
    Buffer second = filled(frame, "second", Words(3));
    frame.dispatch("as data", counter, {{"result", first}}, work);
    std::vector<Use> uses{update(second)};
    if (arguments) {
      uses.push_back(indirect(arguments));
    }
    frame.pass("by callback", {}, uses, [&](Commands& commands) {
      commands.pipeline(counter);
      commands.bind({{"result", second}});
      commands.dispatch(work);
    });
    const Readback ticket = frame.readback("second", second);
    EXPECT_EQ(run(frame, first), expected);
    EXPECT_EQ(values<std::uint32_t>(ticket), expected);
  }
};

TEST_F(Dispatches, ThreadsRoundUpToGroups) {
  const std::pair<Work, Words> cases[] = {
      {threads(5, 2, 3), {8, 2, 3}}, {groups(3, 2), {12, 4, 1}}, {threads(0), {0, 0, 0}}, {groups(1, 0), {0, 0, 0}}};
  for (const auto& [work, expected] : cases) {
    Frame frame = gpu().frame();
    expect_threads(frame, work, expected);
  }
}

TEST_F(Dispatches, Indirect) {
  {
    Frame frame = gpu().frame();
    Buffer arguments = frame.buffer("arguments", 16);
    frame.dispatch("count", count(), {{"result", overwrite(arguments)}, {"first", 1U}}, threads(4));
    expect_threads(frame, {.indirect = {arguments, 4}}, {8, 6, 4}, arguments);
  }
  Frame frame = gpu().frame();
  expect_threads(frame, {.indirect = frame.data(bytes_of(Extent{1, 1, 2}))}, {4, 2, 2});
}

TEST_F(Dispatches, ACallbackChangesKernelsAndBindings) {
  const Kernel counter = count();
  const Kernel adder = add();
  const StaticBuffer fixed = gpu().static_buffer("fixed", Words{50, 60});
  Frame frame = gpu().frame();
  std::array<Buffer, 3> results{frame.buffer("a", 8), frame.buffer("b", 8), frame.buffer("c", 8)};
  frame.pass("three", {}, {overwrite(results[0]), overwrite(results[1]), overwrite(results[2])},
             [&](Commands& commands) {
               commands.pipeline(counter);
               commands.bind({{"result", results[0]}, {"first", 5U}});
               commands.dispatch(threads(2));
               commands.bind({{"result", results[1]}});
               commands.dispatch(threads(2));
               commands.pipeline(adder);
               commands.bind({{"source", fixed}, {"result", results[2]}, {"amount", 1U}});
               commands.dispatch(threads(2));
             });
  Buffer all = frame.buffer("all", 24);
  for (std::uint64_t i = 0; i < 3; ++i) {
    frame.copy("gather", results[i], all, {.to = 8 * i});
  }
  EXPECT_EQ(run(frame, all), (Words{5, 6, 5, 6, 51, 61}));
}

TEST_F(Dispatches, AsyncPassesRunBesideRasterPassesOverSeveralFrames) {
  configure([](GraphOptions& options) { options.plan.force_async = true; });
  const Kernel appender = append();
  const Pipeline display = fragment(R"(
    layout(binding = 0) readonly buffer Source { uint at[]; } source;
    layout(binding = 1) uniform texture2D base;
    void main() { color = source.at[0] + texelFetch(base, ivec2(0), 0); })");
  const LastingBuffer total = gpu().buffer("total", 4);
  std::vector<Readback> tickets;
  for (std::uint32_t digit = 1; digit <= 4; ++digit) {
    Frame frame = gpu().frame();
    Buffer digits = frame.import(total);
    frame.dispatch("append", appender, {{"result", digits}, {"digit", digit}}, {.threads = Extent{}, .async = true});
    Buffer copy = frame.buffer("copy", 4);
    frame.pass("copy", {.kind = PassKind::copy, .async = true}, {{digits, Access::copy_src}, {copy, Access::copy_dst}},
               [=](Commands& commands) { commands.copy(digits, copy); });
    Image base = frame.image("base", {Format::r32_float});
    frame.raster("base", {.color = {{base, clear(0.5F)}}});
    Image shown = frame.image("shown", {Format::r32_float});
    frame.fullscreen("show", display, shown, {{"source", copy}, {"base", base}});
    tickets.push_back(frame.readback("back", shown));
    ASSERT_OK(frame.submit());
  }
  const Features& features = gpu().info().features;
  EXPECT_EQ(gpu().graph().plan()->batches.size() > 1, features.compute_queue || features.transfer_queue);
  const Floats expected{1.5F, 12.5F, 123.5F, 1234.5F};
  for (std::size_t i = 0; i < tickets.size(); ++i) {
    EXPECT_EQ(values<float>(tickets[i]), Floats{expected[i]});
  }
}

}  // namespace
}  // namespace weft::test
