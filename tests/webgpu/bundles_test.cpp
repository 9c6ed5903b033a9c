// Passes whose commands repeat run as render bundles. Nothing but the time may show it.

#include <webgpu/wgpu.h>

#include <random>

#include "pipeline/drawing.hpp"
#include "weft/webgpu.hpp"

namespace weft::test {
namespace {

/// More frames than any pass takes to become a bundle in each of a graph's lists.
constexpr int settling_frames = 72;

const Shader tile_vertex = Shader::glsl(R"(
  layout(push_constant) uniform Tile { vec2 place; float depth; };
  in vec2 corner;
  void main() { gl_Position = vec4(place + corner, depth, 1); })");

const Shader tile_fragment = Shader::glsl(R"(
  layout(set = 0) uniform Tint { vec4 tint; };
  layout(set = 1) uniform sampler2D material;
  out vec4 color;
  void main() { color = tint + texture(material, vec2(0.5)); })");

struct Corner {
  Vec2 corner;
};

/// One draw, as numbers that each choose something.
struct Tile {
  enum Field : std::uint8_t { pipeline, x, y, depth, tint, material, mesh, indexing, first, scissor, count };
  std::array<std::uint32_t, count> fields{};
};

class Bundles : public DrawingTest {
 protected:
  [[nodiscard]] GpuOptions options() const override { return {.backend = "webgpu"}; }

  std::size_t bundles() {
    WGPUGlobalReport report{};
    wgpuGenerateReport(webgpu::handles(gpu()).instance, &report);
    return report.hub.renderBundles.numKeptFromUser;
  }

  Pipeline tile_pipeline(Topology topology, Blend how) {
    return gpu().pipeline({.vertex = tile_vertex,
                           .fragment = tile_fragment,
                           .streams = {per_vertex<Corner>({{"corner", &Corner::corner}})},
                           .topology = topology,
                           .blend = {how}});
  }

  void make_resources(std::uint32_t seed) {
    for (std::uint32_t i = 0; i < 2; ++i) {
      const float size = static_cast<float>(2 + (seed + i) % 3) / 4;
      const std::array<Vec2, 6> corners{{{0, 0}, {size, 0}, {0, size}, {size, size}, {-size, size}, {-size, 0}}};
      meshes_.at(i) = gpu().static_buffer("corners", bytes_of(corners));
      materials_.at(i) = gpu().texture("material", {Format::rgba8_unorm, {1, 1}}, bytes_of((seed + i) * 0x130B07U));
    }
    // It cannot be filtered, so the draws that have it take another form of their pipeline.
    materials_[2] = gpu().texture("depth", {Format::d16_unorm, {2, 1}}, bytes_of(0x20002000U));
    indices_[0] = gpu().static_buffer("indices", bytes_of(std::array<std::uint32_t, 6>{0, 1, 2, 3, 4, 5}));
    indices_[1] = gpu().static_buffer("indices", bytes_of(std::array<std::uint16_t, 6>{5, 0, 4, 2, 3, 1}));
  }

  void draw_tile(Draw& draw, const Tile& tile) const {
    const auto pick = [&](Tile::Field field, std::uint32_t among) { return tile.fields.at(field) % among; };
    const auto share = [&](Tile::Field field) { return static_cast<float>(pick(field, 8)) / 8; };
    draw.bind({{"place", Vec2{2 * share(Tile::x) - 1, 2 * share(Tile::y) - 1}},
               {"depth", share(Tile::depth)},
               {"tint", Vec4{0, share(Tile::tint), 0, 0.5F}},
               {"material", materials_.at(pick(Tile::material, 3))},
               {"material", sampler::nearest}});
    if (pick(Tile::scissor, 23) == 0) {
      draw.scissor({1, 1, side - 1, side - 3});
    }
    const std::uint32_t indexing = pick(Tile::indexing, 3);
    draw.draw({.count = 3,
               .first = pick(Tile::first, 2),
               .vertices = {BufferRef(meshes_.at(pick(Tile::mesh, 2)), indexing == 2 ? sizeof(Vec2) : 0)},
               .indices = indexing < 2 ? BufferRef(indices_.at(indexing), 4) : BufferRef(),
               .index_type = indexing == 1 ? IndexType::u16 : IndexType::u32});
  }

  /// The tiles with depth of their own, and again against that depth.
  std::vector<Pixel> picture(Graph& graph, const std::vector<Tile>& tiles, std::uint32_t samples) const {
    const auto draw_some = [&](std::size_t from, std::size_t to) {
      return [&, from, to](Draw& draw) {
        for (std::size_t i = from; i < to; ++i) {
          if (const std::uint32_t choice = tiles[i].fields[Tile::pipeline] % 6; i == from || choice < 3) {
            draw.pipeline(pipelines_.at(choice % 3));
          }
          draw_tile(draw, tiles[i]);
        }
      };
    };
    Frame frame = graph.frame();
    Image color = canvas(frame);
    Image depth = canvas(frame, Format::d32_float);
    const std::size_t third = tiles.size() / 3;
    frame.raster("samples", {.color = {{color, clear()}}, .samples = samples}, {}, draw_some(0, third));
    frame.raster("depth", {.color = {color}, .depth = {depth, clear_depth(0)}}, {}, draw_some(third, 2 * third));
    frame.pass("apart", {.side_effect = true}, {{color, Access::sampled}}, [](Commands&) {});
    frame.raster("tested", {.color = {color}, .depth = read_only(depth)}, {}, draw_some(2 * third, tiles.size()));
    return finish(frame, color);
  }

  /// A frame of one pass, in which `body` runs between a few draws.
  template <class Body>
  Status submit_pass(const Pipeline& pipeline, Body body) {
    Frame frame = gpu().frame();
    Image color = canvas(frame);
    frame.raster("pass", {.color = {{color, clear()}}, .side_effect = true}, {}, [&](Draw& draw) {
      draw.pipeline(pipeline);
      body(draw);
      for (int i = 0; i < 8; ++i) {
        draw.draw(3);
      }
    });
    return frame.submit();
  }

  Pipeline constant_color() {
    return gpu().pipeline(
        {.fragment =
             Shader::glsl("layout(push_constant) uniform C { int c; }; out vec4 o; void main() { o = vec4(c); }")});
  }

  std::array<Pipeline, 3> pipelines_;
  std::array<Texture, 3> materials_;
  std::array<StaticBuffer, 2> meshes_;
  std::array<StaticBuffer, 2> indices_;

  void TearDown() override {
    pipelines_ = {};
    materials_ = {};
    meshes_ = indices_ = {};
    DrawingTest::TearDown();
  }
};

TEST_F(Bundles, DrawWhatANewGraphDrawsWhateverChanges) {
  pipelines_ = {tile_pipeline(Topology::triangles, blend::opaque), tile_pipeline(Topology::triangles, blend::alpha),
                tile_pipeline(Topology::triangle_strip, blend::alpha)};
  make_resources(0);
  std::mt19937 random(8);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto next = [&] { return static_cast<std::uint32_t>(random()); };
  std::vector<Tile> tiles(18);
  for (Tile& tile : tiles) {
    std::ranges::generate(tile.fields, next);
  }
  std::uint32_t samples = 1;
  std::vector<Pixel> last;
  int changes_seen = 0;
  int rounds_with_bundles = 0;
  constexpr std::uint32_t rounds = 60;
  for (std::uint32_t round = 0; round < rounds; ++round) {
    if (round % 12 == 5) {
      make_resources(round);
    } else if (round % 12 == 8) {
      samples = 5 - samples;
    } else if (round % 12 == 11) {
      tiles.pop_back();
    } else {
      ++tiles[next() % tiles.size()].fields.at(next() % Tile::count);
    }
    Graph fresh = gpu().make_graph();
    const std::vector<Pixel> expected = picture(fresh, tiles, samples);
    changes_seen += std::exchange(last, expected) != expected ? 1 : 0;
    for (std::uint32_t frames = round % 4 == 0 ? settling_frames : next() % 8; frames > 0; --frames) {
      ASSERT_EQ(picture(gpu().graph(), tiles, samples), expected) << "in round " << round;
    }
    rounds_with_bundles += bundles() > 0 ? 1 : 0;
  }
  EXPECT_GT(changes_seen, rounds / 3);
  EXPECT_GT(rounds_with_bundles, rounds / 2);
}

TEST_F(Bundles, AreMadeOnlyOfWhatRepeatsAndGoWithTheirPass) {
  const Pipeline pipeline = constant_color();
  for (int i = 0; i < settling_frames; ++i) {
    ASSERT_OK(submit_pass(pipeline, [&](Draw& draw) { draw.bind({{"c", i}}); }));
    ASSERT_EQ(bundles(), 0);
  }
  for (int i = 0; i < settling_frames; ++i) {
    ASSERT_OK(submit_pass(pipeline, [](Draw& draw) { draw.bind({{"c", 1}}); }));
  }
  EXPECT_EQ(bundles(), gpu().graph().options().frames_in_flight);
  for (int i = 0; i < settling_frames; ++i) {
    Frame frame = gpu().frame();
    frame.pass("nothing", {.side_effect = true}, {}, [](Commands&) {});
    ASSERT_OK(frame.submit());
  }
  EXPECT_EQ(bundles(), 0);
}

TEST_F(Bundles, AreNeverMadeOfCommandsThatWebGpuRefuses) {
  const Pipeline reader =
      gpu().pipeline({.fragment = Shader::glsl("readonly buffer B { vec4 v; }; out vec4 o; void main() { o = v; }")});
  const Pipeline writer =
      gpu().pipeline({.fragment = Shader::glsl("buffer B { vec4 v; }; out vec4 o; void main() { o = v++; }")});
  const LastingBuffer lasting = gpu().buffer("shared", 16);
  for (int i = 0; i < settling_frames; ++i) {
    Frame frame = gpu().frame();
    Image color = canvas(frame);
    Buffer shared = frame.import(lasting);
    frame.raster("pass", {.color = {{color, clear()}}}, {{"v", update(shared)}}, [&](Draw& draw) {
      for (int j = 0; j < 8; ++j) {
        draw.pipeline(j % 2 == 0 ? reader : writer);
        draw.draw(3);
      }
    });
    ASSERT_TRUE(fails_with(frame.submit(), ErrorCode::unsupported, {"readonly"}));
  }
}

TEST_F(Bundles, AreNotMadeOnALostDevice) {
  const Pipeline pipeline = constant_color();
  const auto bind = [](Draw& draw) { draw.bind({{"c", 1}}); };
  for (int i = 0; i < settling_frames && bundles() == 0; ++i) {
    ASSERT_OK(submit_pass(pipeline, bind));
  }
  // The next frame's list is about to make its own.
  ASSERT_EQ(bundles(), 1);
  const auto lose = [&](Draw& draw) {
    bind(draw);
    wgpuDeviceDestroy(webgpu::handles(gpu()).device);
  };
  EXPECT_TRUE(fails_with(submit_pass(pipeline, lose), ErrorCode::device_lost));
}

}  // namespace
}  // namespace weft::test
