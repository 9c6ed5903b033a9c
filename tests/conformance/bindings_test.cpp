// What passes and draws give their shaders: constants, uniforms, data, textures and tables.

#include "conformance/row.hpp"

namespace weft::test {
namespace {

class ShaderBindings : public Conformance {
 protected:
  Texture plain(std::uint32_t texel) { return gpu().texture("plain", rgba8(1, 1), bytes_of(texel)); }

  /// `color = a + b`, where each is a uniform block.
  Pipeline sum_of_blocks() {
    return fragment(R"(
      layout(set = 0, binding = 0) uniform A { vec4 first; } a;
      layout(set = 2, binding = 5) uniform B { vec4 second; } b;
      void main() { color = a.first + b.second; })");
  }

  Pipeline pick_from_table() {
    return fragment(R"(
      #extension GL_EXT_nonuniform_qualifier : require
      layout(set = 1, binding = 0) uniform texture2D textures[];
      layout(push_constant) uniform Constants { uint index; };
      void main() { color = texelFetch(textures[index], ivec2(0), 0); })");
  }
};

TEST_F(ShaderBindings, BlocksAreFilledWholeOrMemberByMember) {
  for (const std::string layout : {"push_constant", "binding = 1"}) {
    const Kernel echo =
        kernel("layout(" + layout + R"() uniform Block { vec2 pair; int whole; bool flag; mat4 big; } block;
      layout(binding = 0) buffer Result { float at[5]; } result;
      void main() { result.at = float[](block.pair.x, block.pair.y, block.whole, float(block.flag), block.big[3][2]); })");
    struct Block {
      Vec2 pair{1, 2};
      std::int32_t whole = -3;
      std::uint32_t flag = 1;
      std::array<float, 16> big{};
    } block;
    block.big[14] = 7;
    const auto echoed = [&](std::vector<Binding> bindings) {
      Frame frame = gpu().frame();
      Buffer result = frame.buffer("result", 20);
      bindings.emplace_back(Slot("result"), overwrite(result));
      frame.dispatch("echo", echo, bindings, threads(1));
      return run<float>(frame, result);
    };
    const Floats expected{1, 2, -3, 1, 7};
    EXPECT_EQ(echoed({{"block", block}}), expected) << layout;
    EXPECT_EQ(echoed({{"Block", bytes_of(block)}}), expected) << layout;
    EXPECT_EQ(echoed({{"big", block.big}, {"flag", true}, {"whole", -3}, {"pair", block.pair}}), expected) << layout;
    EXPECT_EQ(echoed({{"block", block}, {"flag", false}}), (Floats{1, 2, -3, 0, 7})) << layout;
  }
}

TEST_F(ShaderBindings, ConstantsLargerThanTheDevicesPushConstantsStillWork) {
  const std::uint32_t vectors = gpu().info().limits.push_constant_bytes / 16 + 1;
  const Pipeline last = fragment("layout(push_constant) uniform Block { vec4 all[" + std::to_string(vectors) +
                                 "]; } block; void main() { color = block.all[block.all.length() - 1]; }");
  Frame frame = gpu().frame();
  const Words colors{red, green, blue};
  const Words drawn = row(frame, Format::rgba8_unorm, 3, {}, [&](Draw& draw, std::uint32_t column) {
    std::vector<Vec4> block(vectors);
    block.back() = unpack(colors[column]);
    draw.pipeline(last);
    draw.bind({{"block", Bytes(block)}});
  });
  EXPECT_EQ(drawn, colors);
}

TEST_F(ShaderBindings, UniformBlocksComeFromEveryKindOfBuffer) {
  const Pipeline sum = sum_of_blocks();
  const StaticBuffer fixed = gpu().static_buffer("fixed", unpack(green));
  Frame frame = gpu().frame();
  const Buffer buffer = filled(frame, "buffer", unpack(red));
  const Data data = frame.data(unpack(blue));
  Image target = frame.image("target", {Format::rgba8_unorm, {1, 1}, 1, 3});
  frame.fullscreen("buffer and static", sum, {target, layer(0)}, {{"a", buffer}, {"b", fixed}});
  frame.fullscreen("data and value", sum, {target, layer(1)}, {{"a", data}, {"second", unpack(green)}});
  frame.fullscreen("value and buffer", sum, {target, layer(2)}, {{"a", unpack(blue)}, {"2.5", buffer}});
  EXPECT_EQ(run(frame, target), (Words{red | green, blue | green, blue | red}));
}

TEST_F(ShaderBindings, ARasterPassReadsABufferAsUniformsOrAsStorage) {
  const Pipeline uniform = sum_of_blocks();
  const Pipeline storage =
      fragment("layout(binding = 0) readonly buffer A { vec4 first; } a; void main() { color = a.first; }");
  Frame frame = gpu().frame();
  const Words drawn =
      row(frame, Format::rgba8_unorm, 2, {{"a", filled(frame, "buffer", unpack(red))}, {"b", unpack(blue)}},
          [&](Draw& draw, std::uint32_t column) { draw.pipeline(column == 0 ? uniform : storage); });
  EXPECT_EQ(drawn, (Words{red | blue, red}));
}

TEST_F(ShaderBindings, DataIsAStorageBufferOfItsOwnLength) {
  const Kernel measure = kernel(R"(
    layout(binding = 0) readonly buffer Source { uint at[]; } source;
    layout(binding = 1) buffer Result { uvec2 value; } result;
    void main() { result.value = uvec2(source.at.length(), source.at[source.at.length() - 1]); })");
  for (const std::uint32_t length : {3U, 5U, 400'000U, 1U}) {
    Frame frame = gpu().frame();
    frame.data(Words(length % 7));
    Buffer result = frame.buffer("result", 8);
    frame.dispatch("measure", measure, {{"source", frame.data(counting(length, 1))}, {"result", overwrite(result)}},
                   threads(1));
    frame.allocate(3'000'000);
    EXPECT_EQ(run(frame, result), (Words{length, length}));
  }
}

TEST_F(ShaderBindings, APassCopiesItsValuesAndNamesWhenItIsDeclared) {
  const Pipeline pipeline = box();
  Frame frame = gpu().frame();
  Image target = frame.image("target", rgba8(1, 1));
  Box value{unpack(red)};
  std::string name = "a name that is too long for a small string";
  std::string slot = "box";
  frame.raster(name, {.color = {{target, clear()}}}, {{slot, value}}, [&](Draw& draw) {
    draw.pipeline(pipeline);
    draw.draw(6);
  });
  value.color = unpack(blue);
  name.assign(name.size(), '?');
  slot = "???";
  EXPECT_EQ(frame.structure().pass_name(0), "a name that is too long for a small string");
  EXPECT_EQ(run(frame, target), Words{red});
}

TEST_F(ShaderBindings, ADrawsBindingLastsUntilThePipelineChanges) {
  const Pipeline sum = sum_of_blocks();
  const Pipeline other = paint();
  Frame frame = gpu().frame();
  const Bindings::value_type bindings[] = {{"a", unpack(red)}, {"b", Vec4{}}, {"tint", unpack(blue)}};
  const Words drawn = row(frame, Format::rgba8_unorm, 5, bindings, [&](Draw& draw, std::uint32_t column) {
    if (column == 1) {
      draw.bind({{"b", unpack(green)}});
    } else if (column == 2) {
      draw.bind({{"a", unpack(blue)}});
    } else {
      draw.pipeline(column == 3 ? other : sum);
    }
  });
  EXPECT_EQ(drawn, (Words{red, red | green, blue | green, blue, red}));
}

TEST_F(ShaderBindings, EachDrawHasItsOwnTextureOrImage) {
  const Pipeline pipeline = show();
  const std::array textures{plain(red), plain(green)};
  for (int repeat = 0; repeat < 3; ++repeat) {
    Frame frame = gpu().frame();
    const Image layers = filled(frame, "layers", {Format::rgba8_unorm, {1, 1}, 1, 2}, Words{red | blue, blue});
    const Words drawn =
        row(frame, Format::rgba8_unorm, 5, {{layers, Access::sampled}}, [&](Draw& draw, std::uint32_t column) {
          draw.pipeline(pipeline);
          if (column % 2 == 0) {
            draw.bind({{"source", textures[column / 2 % 2]}});
          } else {
            draw.bind({{"source", view(layers, layer(column / 2))}});
          }
        });
    EXPECT_EQ(drawn, (Words{red, red | blue, green, blue, red}));
  }
}

TEST_F(ShaderBindings, ThousandsOfDrawsEachHaveTheirOwnUniforms) {
  const Pipeline sum = sum_of_blocks();
  constexpr std::uint32_t columns = 2000;
  for (const std::uint32_t first : {0U, 5000U}) {
    Frame frame = gpu().frame();
    const Words drawn =
        row(frame, Format::rgba8_unorm, columns, {{"a", Vec4{}}}, [&](Draw& draw, std::uint32_t column) {
          if (column == 0) {
            draw.pipeline(sum);
          }
          draw.bind({{"second", unpack(first + column)}});
        });
    EXPECT_TRUE(drawn == counting(columns, first));
  }
}

TEST_F(ShaderBindings, AFragmentShaderWritesWhatThePassUpdates) {
  const Pipeline tally = fragment(R"(
    layout(binding = 0) buffer Tally { uint pixels; } tally;
    void main() { atomicAdd(tally.pixels, 1); color = vec4(0); })");
  Frame frame = gpu().frame();
  Buffer pixels = filled(frame, "pixels", Words{100});
  Image target = frame.image("target", rgba8(4, 2));
  frame.raster("by callback", {.color = {{target, clear()}}}, {{"tally", update(pixels)}}, [&](Draw& draw) {
    draw.pipeline(tally);
    draw.draw(3);
  });
  frame.fullscreen("as data", tally, target, {{"tally", pixels}});
  EXPECT_EQ(run(frame, pixels), Words{116});
}

TEST_F(ShaderBindings, ABufferThatAPassWritesIsReadThroughAReadonlySlotOrRefused) {
  const Kernel shift = kernel(R"(
    layout(binding = 0) readonly buffer Source { uint at[]; } source;
    layout(binding = 1) buffer Result { uint at[]; } result;
    void main() { result.at[1] = source.at[0]; })");
  for (const bool as_data : {true, false}) {
    Frame frame = gpu().frame();
    Buffer both = filled(frame, "both", Words{1, 2});
    if (as_data) {
      frame.dispatch("shift", shift, {{"source", Buffer(both)}, {"result", both}}, threads(1));
    } else {
      frame.pass("shift", {}, {update(both)}, [&](Commands& commands) {
        commands.pipeline(shift);
        commands.bind({{"source", both}, {"result", both}});
        commands.dispatch(threads(1));
      });
    }
    const Readback ticket = frame.readback("back", both);
    const Status status = frame.submit();
    if (gpu().info().backend == "vulkan") {
      EXPECT_EQ(values<std::uint32_t>(ticket), (Words{1, 1})) << as_data;
    } else {
      EXPECT_TRUE(fails_with(status, ErrorCode::unsupported, {"shift", "'both'", "readonly"})) << as_data;
    }
  }
}

TEST_F(ShaderBindings, ASlotThatNoStageUsesMayBeBoundOrNot) {
  const Pipeline lazy = fragment(R"(
    layout(binding = 0) uniform texture2D ignored;
    layout(push_constant) uniform Constants { float spare; vec4 tint; };
    void main() { color = tint; })");
  Frame frame = gpu().frame();
  Image target = frame.image("target", {Format::rgba8_unorm, {1, 1}, 1, 2});
  const Image ignored = filled(frame, "ignored", rgba8(1, 1), Words{blue});
  frame.fullscreen("bound", lazy, {target, layer(0)}, {{"ignored", ignored}, {"spare", 1.0F}, {"tint", unpack(red)}});
  frame.fullscreen("unbound", lazy, {target, layer(1)}, {{"tint", unpack(green)}});
  EXPECT_EQ(run(frame, target), (Words{red, green}));
}

TEST_F(ShaderBindings, ATableGivesTexturesByIndexAndReusesFreedOnes) {
  const TextureTable table = gpu().texture_table();
  if (!gpu().info().features.texture_tables) {
    EXPECT_TRUE(fails_with(table.status(), ErrorCode::unsupported));
    EXPECT_TRUE(fails_with(table.add(plain(red)), ErrorCode::unsupported));
    return;
  }
  const Pipeline pick = pick_from_table();
  const auto picked = [&](const Words& chosen) {
    Frame frame = gpu().frame();
    return row(frame, Format::rgba8_unorm, static_cast<std::uint32_t>(chosen.size()), {{"textures", table}},
               [&](Draw& draw, std::uint32_t column) {
                 draw.pipeline(pick);
                 draw.bind({{"index", chosen[column]}});
               });
  };
  const std::uint32_t first = table.add(plain(red)).value();
  const std::uint32_t second = table.add(plain(green)).value();
  EXPECT_EQ(picked({second, first}), (Words{green, red}));
  table.remove(first);
  table.remove(first);
  table.remove(12345678);
  ASSERT_OK(gpu().wait_idle());
  const std::uint32_t third = table.add(plain(blue)).value();
  const std::uint32_t fourth = table.add(plain(red | green)).value();
  EXPECT_EQ(third, first);
  EXPECT_EQ(picked({second, third, fourth}), (Words{green, blue, red | green}));
}

TEST_F(ShaderBindings, AFrameKeepsSeeingATextureThatLeftItsTable) {
  SKIP_WITHOUT(texture_tables);
  const TextureTable table = gpu().texture_table();
  const Pipeline pick = pick_from_table();
  std::uint32_t index = table.add(plain(0)).value();
  std::vector<Readback> tickets;
  for (std::uint32_t i = 1; i <= 8; ++i) {
    Frame frame = gpu().frame();
    Image target = frame.image("target", rgba8(1, 1));
    frame.fullscreen("pick", pick, target, {{"textures", table}, {"index", index}});
    tickets.push_back(frame.readback("back", target));
    table.remove(index);
    const std::uint32_t next = table.add(plain(i)).value();
    EXPECT_NE(next, index);
    index = next;
    ASSERT_OK(frame.submit());
  }
  for (std::uint32_t i = 0; i < tickets.size(); ++i) {
    EXPECT_EQ(values<std::uint32_t>(tickets[i]), Words{i});
  }
}

TEST_F(ShaderBindings, ATableRefusesWhatItCannotHold) {
  SKIP_WITHOUT(texture_tables);
  const TextureTable table = gpu().texture_table();
  EXPECT_FALSE(table.add(Texture{}));
  EXPECT_FALSE(table.add(gpu().texture("volume", {Format::rgba8_unorm, {1, 1, 2}}, Words(2))));
  const Texture texture = plain(red);
  for (std::uint32_t i = 0; i < gpu().info().limits.table_textures; ++i) {
    ASSERT_OK(table.add(texture));
  }
  EXPECT_TRUE(fails_with(table.add(texture), ErrorCode::limit_exceeded));
}

}  // namespace
}  // namespace weft::test
