// Uploads, clears, copies, blits, mips and readbacks.

#include "conformance/conformance.hpp"

namespace weft::test {
namespace {

using Transfers = Conformance;
using Octets = std::vector<std::uint8_t>;

Floats reds(const Octets& texels) {
  Floats result;
  for (std::size_t i = 0; i < texels.size(); i += 4) {
    result.push_back(texels[i]);
  }
  return result;
}

TEST_F(Transfers, EveryFormatSurvivesAnUploadAndAReadback) {
  Frame frame = gpu().frame();
  std::vector<std::tuple<Format, Octets, Readback>> trips;
  for (unsigned i = 1; i < format_count; ++i) {
    const auto format = static_cast<Format>(i);
    if (info(format).depth || !contains(gpu().support(format).usage, Usage::copy_src | Usage::copy_dst)) {
      continue;
    }
    const Extent size{3U * info(format).block_size, 5U * info(format).block_size};
    const Octets texels = counting<std::uint8_t>(packed_bytes(format, size), 1);
    const Image image = filled(frame, info(format).name, {format, {size.width, size.height}}, texels);
    trips.emplace_back(format, texels, frame.readback("back", image));
  }
  ASSERT_OK(frame.submit());
  EXPECT_GT(trips.size(), 30U);
  for (const auto& [format, texels, ticket] : trips) {
    EXPECT_EQ(values<std::uint8_t>(ticket), texels) << info(format).name;
  }
}

TEST_F(Transfers, BuffersOfOddSizesKeepEveryByte) {
  const Octets bytes = counting<std::uint8_t>(7, 1);
  EXPECT_EQ(contents<std::uint8_t>(gpu().buffer("lasting", bytes)), bytes);
  Frame frame = gpu().frame();
  Buffer buffer = filled(frame, "buffer", bytes);
  frame.upload("tail", buffer, Octets{9, 9, 9}, 4);
  Buffer cleared = frame.buffer("cleared", 6);
  frame.clear("clear", cleared, 0x04030201);
  Buffer copied = frame.buffer("copied", 7);
  frame.copy("copy", buffer, copied);
  const Readback ticket = frame.readback("cleared", cleared);
  EXPECT_EQ(run<std::uint8_t>(frame, copied), (Octets{1, 2, 3, 4, 9, 9, 9}));
  EXPECT_EQ(values<std::uint8_t>(ticket), (Octets{1, 2, 3, 4, 1, 2}));
}

TEST_F(Transfers, PartialWritesToABufferKeepTheRest) {
  Frame frame = gpu().frame();
  Buffer target = frame.buffer("target", 28);
  frame.clear("clear", target, 7);
  frame.upload("upload", target, Words{1}, 4);
  const Buffer source = filled(frame, "source", Words{10, 11, 12});
  frame.copy("middle", source, target, {.from = 4, .to = 8, .bytes = 4});
  frame.copy("rest", source, target, {.from = 4, .to = 16});
  frame.upload("nothing", target, Words{});
  EXPECT_EQ(run(frame, target), (Words{7, 1, 11, 7, 11, 12, 7}));
}

TEST_F(Transfers, AnUploadCopiesItsBytesWhenItIsDeclared) {
  Frame frame = gpu().frame();
  Words words{1, 2};
  const Buffer buffer = filled(frame, "buffer", words);
  words.assign(2, 0);
  EXPECT_EQ(run(frame, buffer), (Words{1, 2}));
}

TEST_F(Transfers, LargeAndSmallUploadsAlternate) {
  std::vector<std::pair<Words, Readback>> trips;
  for (const std::uint32_t size : {3U, 3'000'000U, 5U, 700'000U, 1U}) {
    Frame frame = gpu().frame();
    const Words words = counting(size, size);
    trips.emplace_back(words, frame.readback("back", filled(frame, "buffer", words)));
    ASSERT_OK(frame.submit());
  }
  for (const auto& [words, ticket] : trips) {
    EXPECT_TRUE(values<std::uint32_t>(ticket) == words) << words.size();
  }
}

TEST_F(Transfers, RegionsOfImagesAreUploadedCopiedAndReadBack) {
  Frame frame = gpu().frame();
  const Image source = filled(frame, "source", {Format::r32_uint, {3, 2}}, counting(6, 1));
  Image target = frame.image("target", {Format::r32_uint, {6, 4}, 2, 2});
  frame.clear("clear", target, clear_integer(9));
  frame.copy("copy", source, target, {.offset = {1, 0}}, {.range = mip(1).layers(1), .offset = {1, 0}});
  frame.upload("upload", target, Words{20, 21}, {.range = mip(1), .offset = {0, 1}, .size = {1, 1}});
  const Readback corner = frame.readback("corner", target, {.range = mip(1).layers(1), .offset = {2, 1}});
  const Readback top = frame.readback("top", target);
  EXPECT_EQ(run(frame, target, Region{mip(1)}), (Words{9, 9, 9, 20, 9, 9, 9, 2, 3, 21, 5, 6}));
  EXPECT_EQ(values<std::uint32_t>(corner), Words{6});
  EXPECT_EQ(values<std::uint32_t>(top), Words(48, 9));
}

TEST_F(Transfers, ACopyTakesEveryMipAndLayer) {
  Frame frame = gpu().frame();
  const ImageDesc desc{Format::r32_uint, {2, 1}, 2, 3};
  Image source = filled(frame, "source", desc, counting(6));
  frame.upload("lower", source, Words{7, 8, 9}, {mip(1)});
  Image target = frame.image("target", desc);
  frame.copy("copy", source, target);
  const Readback lower = frame.readback("lower", target, {mip(1)});
  EXPECT_EQ(run(frame, target), counting(6));
  EXPECT_EQ(values<std::uint32_t>(lower), (Words{7, 8, 9}));
}

TEST_F(Transfers, OneLayerIsCopiedToAnotherOfTheSameImage) {
  Frame frame = gpu().frame();
  Image image = filled(frame, "image", {Format::r32_uint, {1, 1}, 1, 3}, Words{1, 2, 3});
  frame.copy("copy", image, image, {layer(0)}, {layer(2)});
  EXPECT_EQ(run(frame, image), (Words{1, 2, 1}));
}

TEST_F(Transfers, LayersThatWereLastUsedInDifferentWaysAreCopiedTogether) {
  Frame frame = gpu().frame();
  const ImageDesc desc{Format::r32_uint, {1, 1}, 1, 4};
  Image source = filled(frame, "source", desc, Words{1, 2, 3, 4});
  frame.raster("draw", {.color = {{source, clear_integer(7), layer(1)}}});
  Image target = frame.image("target", desc);
  frame.copy("copy", source, target);
  EXPECT_EQ(run(frame, target), (Words{1, 7, 3, 4}));
}

TEST_F(Transfers, ACopyTakesDepthAndStencilOfItsLayersAlone) {
  const bool narrow = any(gpu().support(Format::d24_unorm_s8_uint).usage, Usage::depth);
  const ImageDesc desc{narrow ? Format::d24_unorm_s8_uint : Format::d32_float_s8_uint, {1, 1}, 1, 2};
  const StencilFace same{.compare = Compare::equal};
  const Pipeline probe = box({.depth = {.compare = Compare::equal}, .stencil = {same, same}});
  Frame frame = gpu().frame();
  Image source = frame.image("source", desc);
  Image target = frame.image("target", desc);
  frame.clear("source", source, clear_depth(1, 1));
  frame.clear("target", target, clear_depth(0, 0));
  frame.copy("copy", source, target, {layer(1)}, {layer(0)});
  Image seen = frame.image("seen", {Format::rgba8_unorm, {1, 1}, 1, 2});
  for (std::uint32_t i = 0; i < 2; ++i) {
    frame.raster("probe", {.color = {{seen, clear(), layer(i)}}, .depth = read_only(target, layer(i))}, {},
                 [&probe, i](Draw& draw) {
                   draw.pipeline(probe);
                   draw.stencil_reference(i == 0 ? 1 : 0);
                   draw_box(draw, {.color = unpack(green), .depth = i == 0 ? 1.0F : 0.0F});
                 });
  }
  EXPECT_EQ(run(frame, seen), (Words{green, green}));
}

TEST_F(Transfers, CompressedMipsThatEndWithinABlockAreCopiedAndReadBack) {
  if (!contains(gpu().support(Format::bc1_unorm).usage, Usage::copy_src | Usage::copy_dst)) {
    GTEST_SKIP() << "needs bc1_unorm";
  }
  // Its second mip is 6 by 2, in two blocks.
  const ImageDesc desc{Format::bc1_unorm, {12, 4}, 2};
  const Region edge{mip(1), {4, 0}};
  Frame frame = gpu().frame();
  Image source = frame.image("source", desc);
  Image target = frame.image("target", desc);
  frame.upload("source", source, Words{1, 2, 3, 4}, {mip(1)});
  frame.upload("target", target, Words{5, 6, 7, 8}, {mip(1)});
  frame.copy("copy", source, target, edge, edge);
  EXPECT_EQ(run(frame, target, Region{mip(1)}), (Words{5, 6, 3, 4}));
}

TEST_F(Transfers, IntegersKeepTheirSignAndSaturateInEveryWayOfClearing) {
  const auto integers = [](std::int32_t r, std::int32_t g, std::int32_t b, std::int32_t a) {
    return clear_integer(r, g, b, a);
  };
  const std::vector<std::tuple<Format, ClearColor, Words>> cases{
      {Format::rgba8_sint, integers(-2, 3, -300, 300), {0x7F8003FE}},
      {Format::rgba8_sint, clear(-2, 3, -1e20F, 128), {0x7F8003FE}},
      {Format::rgba8_uint, integers(1, 255, 256, -2), {0xFFFFFF01}},
      {Format::rgba16_sint, integers(-2, 3, -40'000, 40'000), {0x0003FFFE, 0x7FFF8000}},
      {Format::rgba16_uint, clear(-2, 3, 65'536, 1e20F), {0x00030000, 0xFFFFFFFF}}};
  for (const auto& [format, color, texel] : cases) {
    // An executor may clear by whatever else the image can be used for.
    for (const Usage usage : {Usage::sampled, Usage::storage, Usage::color}) {
      const LastingImage lasting = gpu().image("image", {format}, usage | Usage::copy_src | Usage::copy_dst);
      Frame frame = gpu().frame();
      Image image = frame.import(lasting);
      frame.clear("clear", image, color);
      EXPECT_EQ(run(frame, image), texel) << info(format).name << " with usage " << static_cast<unsigned>(usage);
    }
    Frame frame = gpu().frame();
    Image target = frame.image("target", {format});
    frame.raster("clear", {.color = {{target, color}}});
    EXPECT_EQ(run(frame, target), texel) << info(format).name;
  }
}

TEST_F(Transfers, ClearValuesAreConvertedForTheirTarget) {
  for (const bool as_attachment : {false, true}) {
    const auto cleared = [&](Format format, ClearColor color) {
      Frame frame = gpu().frame();
      Image image = frame.image("image", {format});
      if (as_attachment) {
        frame.raster("clear", {.color = {{image, color}}});
      } else {
        frame.clear("clear", image, color);
      }
      return run(frame, image);
    };
    EXPECT_EQ(cleared(Format::r32_uint, clear_integer(0xFFFFFFFD)), Words{0xFFFFFFFD});
    EXPECT_EQ(cleared(Format::r32_uint, clear(42)), Words{42});
    EXPECT_EQ(cleared(Format::r32_sint, clear(-3)), Words{0xFFFFFFFD});
    EXPECT_EQ(cleared(Format::r32_float, clear_integer(2)), Words{0x40000000});
    EXPECT_EQ(cleared(Format::bgra8_unorm, clear(std::array{1.0F, 0.0F, 0.0F})), Words{blue});
    EXPECT_EQ(cleared(Format::rgba8_srgb, clear(0.2158605F, 0, 1, 0.2F)), Words{0x33FF0080});
  }
}

TEST_F(Transfers, AClearTouchesOnlyItsRange) {
  Frame frame = gpu().frame();
  Image depth = frame.image("depth", {Format::d32_float, {1, 1}, 1, 3});
  frame.clear("all", depth, clear_depth(0.25F));
  frame.clear("one", depth, clear_depth(1), layer(1));
  Image volume = frame.image("volume", {Format::r32_float, {2, 2, 2}, 2});
  frame.clear("all", volume, clear(3));
  frame.clear("one", volume, clear(4), mip(1));
  const Readback top = frame.readback("top", volume);
  const Readback lower = frame.readback("lower", volume, {mip(1)});
  EXPECT_EQ(run<float>(frame, depth), (Floats{0.25F, 1, 0.25F}));
  EXPECT_EQ(values<float>(top), Floats(8, 3));
  EXPECT_EQ(values<float>(lower), Floats{4});
}

TEST_F(Transfers, ABlitStretchesAndConvertsWithoutFlipping) {
  Frame frame = gpu().frame();
  const Image source = filled(frame, "source", rgba8(2, 2), Words{red, green, blue, blank});
  Image swapped = frame.image("swapped", {Format::bgra8_unorm, {4, 2}});
  frame.blit("stretch", source, swapped, Filter::nearest);
  Image layers = frame.image("layers", {Format::rgba32_float, {2, 2}, 2, 2});
  frame.blit("shrink", source, layers, Filter::linear, {}, mip(1).layers(1));
  const Readback mean = frame.readback("mean", layers, {mip(1).layers(1)});
  EXPECT_EQ(run(frame, swapped), (Words{blue, blue, green, green, red, red, blank, blank}));
  EXPECT_TRUE(near(values<float>(mean), {0.25F, 0.25F, 0.25F, 0.75F}, 0.01F));
}

TEST_F(Transfers, ABlitReadsOneMipOfOneLayerAndEncodesSrgb) {
  Frame frame = gpu().frame();
  Image source = frame.image("source", {Format::rgba16_float, {2, 2}, 2, 2});
  frame.clear("clear", source, clear(0.2158605F), mip(1).layers(1));
  Image target = frame.image("target", {Format::rgba8_srgb, {2, 1}});
  frame.blit("blit", source, target, Filter::linear, mip(1).layers(1));
  EXPECT_TRUE(near(reds(run<std::uint8_t>(frame, target)), {128, 128}, 1));
}

TEST_F(Transfers, ABlitFromAFormatThatCannotBeFilteredWorksWithNearest) {
  Frame frame = gpu().frame();
  Image depth = frame.image("depth", {Format::d32_float, {2, 2}});
  frame.clear("clear", depth, clear_depth(0.75F));
  Image target = frame.image("target", {Format::r32_float, {1, 1}});
  frame.blit("blit", depth, target, Filter::nearest);
  EXPECT_EQ(run<float>(frame, target), Floats{0.75F});
}

TEST_F(Transfers, MipsOfOddSizesAreAreaAverages) {
  Frame frame = gpu().frame();
  Image image = filled(frame, "image", {Format::r32_float, {5, 3}, all_mips},
                       Floats{15, 0, 30, 0, 0, 0, 0, 0, 45, 0, 0, 0, 0, 0, 60});
  frame.generate_mips("mips", image);
  const Readback second = frame.readback("second", image, {mip(1)});
  EXPECT_TRUE(near(run<float>(frame, image, Region{mip(2)}), {10}));
  // Each texel of the second mip covers two and a half columns.
  EXPECT_TRUE(near(values<float>(second), {4, 16}));
}

TEST_F(Transfers, MipsAverageSrgbInLinearSpaceAndLayersApart) {
  Frame frame = gpu().frame();
  Image image = filled(frame, "image", {Format::rgba8_srgb, {1, 2}, all_mips, 3}, Words{red, blank, red, red, 0, 0});
  frame.generate_mips("mips", image);
  const Readback top = frame.readback("top", image, {layer(0)});
  EXPECT_TRUE(near(reds(run<std::uint8_t>(frame, image, Region{mip(1)})), {188, 255, 0}, 1));
  EXPECT_EQ(values<std::uint32_t>(top), (Words{red, blank}));
}

TEST_F(Transfers, MipsOfVolumesAreAveragesInEveryDirection) {
  Frame frame = gpu().frame();
  Image odd = filled(frame, "odd", {Format::r32_float, {2, 4, 5}, all_mips}, counting<float>(40));
  frame.generate_mips("odd", odd);
  // The second mip of this one is drawn in two goes.
  constexpr std::uint32_t side = 132;
  Image tall = filled(frame, "tall", {Format::r32_float, {1, side, side}, 2}, counting<float>(side * side));
  frame.generate_mips("tall", tall);
  const Readback second = frame.readback("second", odd, {mip(1)});
  const Readback last = frame.readback("last", odd, {mip(2)});
  Floats expected;
  for (std::uint32_t z = 0; z < side; z += 2) {
    for (std::uint32_t y = 0; y < side; y += 2) {
      expected.push_back(static_cast<float>(z * side + y) + (side + 1) / 2.0F);
    }
  }
  EXPECT_TRUE(near(run<float>(frame, tall, Region{mip(1)}), expected));
  // The five slices' weighted middles lie at 0.8 and 3.2.
  EXPECT_TRUE(near(values<float>(second), {7.9F, 11.9F, 27.1F, 31.1F}));
  EXPECT_TRUE(near(values<float>(last), {19.5F}));
}

TEST_F(Transfers, AVolumeTextureGetsItsMips) {
  const Texture volume = gpu().texture("volume", {Format::rgba8_srgb, {1, 1, 2}, all_mips}, Words{red, blank});
  const Pipeline smallest = fragment(R"(
    layout(binding = 0) uniform texture3D source;
    void main() { color = texelFetch(source, ivec3(0), 1); })");
  Frame frame = gpu().frame();
  Image result = frame.image("result", {Format::r32_float});
  frame.fullscreen("fetch", smallest, result, {{"source", volume}});
  EXPECT_TRUE(near(run<float>(frame, result), {0.5F}, 0.01F));
}

TEST_F(Transfers, MipsOfCubesAndSingleLevels) {
  Frame frame = gpu().frame();
  Image cube = filled(frame, "cube", {Format::r32_float, {2, 2}, 2, 6, 1, ImageKind::cube}, counting<float>(24));
  frame.generate_mips("cube", cube);
  Image single = filled(frame, "single", rgba8(1, 1), Words{red});
  frame.generate_mips("single", single);
  const Readback faces = frame.readback("faces", cube, {mip(1)});
  EXPECT_EQ(run(frame, single), Words{red});
  EXPECT_TRUE(near(values<float>(faces), {1.5F, 5.5F, 9.5F, 13.5F, 17.5F, 21.5F}));
}

TEST_F(Transfers, CallbacksCopyBetweenBuffersAndImages) {
  const std::uint32_t row_bytes = 2 * std::max(gpu().info().limits.row_alignment, 8U);
  const std::uint32_t row = row_bytes / 4;
  Frame frame = gpu().frame();
  const Data texels = frame.data(counting(2 * row));
  Image first = frame.image("first", {Format::r32_uint, {2, 2}});
  Image second = frame.image("second", frame.describe(first));
  Buffer rows = frame.buffer("rows", 16 + 2 * row_bytes);
  constexpr PassOptions copy{.kind = PassKind::copy};
  frame.pass("fill", copy, {{first, Access::copy_dst}, {second, Access::copy_dst}, {rows, Access::copy_dst}},
             [=](Commands& commands) {
               commands.copy(texels, first, {}, row_bytes);
               commands.clear(second, clear_integer(50));
               commands.clear(rows, 99);
             });
  frame.pass("column", copy, {{first, Access::copy_src}, {second, Access::copy_dst_part}},
             [=](Commands& commands) { commands.copy(first, second, {.offset = {1, 0}}, {}); });
  frame.pass("rows", copy, {{second, Access::copy_src}, {rows, Access::copy_dst_part}},
             [=](Commands& commands) { commands.copy(second, rows, {}, 16, row_bytes); });
  const Words result = run(frame, rows);
  ASSERT_EQ(result.size(), 4 + 2 * row);
  EXPECT_EQ((Words{result[3], result[4], result[5], result[4 + row], result[5 + row]}),
            (Words{99, 1, 50, row + 1, 50}));
}

TEST_F(Transfers, CallbacksCopyFromStaticBuffersAndData) {
  const StaticBuffer fixed = gpu().static_buffer("fixed", Words{1, 2, 3});
  Frame frame = gpu().frame();
  const Data data = frame.data(Words{4, 5});
  Buffer target = frame.buffer("target", 12);
  frame.pass("copy", {.kind = PassKind::copy}, {{target, Access::copy_dst}}, [&](Commands& commands) {
    commands.copy({fixed, 4}, target);
    commands.copy(data, target, {.from = 4, .to = 8, .bytes = 4});
  });
  EXPECT_EQ(run(frame, target), (Words{2, 3, 5}));
}

TEST_F(Transfers, ATicketOutlastsLaterFramesAndItsGraph) {
  std::vector<Readback> tickets;
  {
    Graph graph = gpu().make_graph();
    for (std::uint32_t i = 0; i < 20; ++i) {
      Frame frame = graph.frame();
      Buffer buffer = frame.buffer("buffer", 4);
      frame.clear("clear", buffer, i);
      const Readback ticket = frame.readback("back", buffer);
      if (i % 3 == 0) {
        tickets.push_back(ticket);
      }
      ASSERT_OK(frame.submit());
    }
  }
  for (std::uint32_t i = 0; i < tickets.size(); ++i) {
    EXPECT_TRUE(tickets[i].ready());
    EXPECT_EQ(values<std::uint32_t>(tickets[i]), Words{3 * i});
    EXPECT_EQ(tickets[i].wait()->data(), tickets[i].wait()->data());
  }
}

TEST_F(Transfers, ATicketBecomesReadyByAskingAlone) {
  Frame frame = gpu().frame();
  const Readback ticket = frame.readback("back", filled(frame, "buffer", Words{5}));
  ASSERT_OK(frame.submit());
  while (!ticket.ready()) {
  }
  EXPECT_EQ(values<std::uint32_t>(ticket), Words{5});
}

TEST_F(Transfers, ATicketOfAFrameThatNeverRanIsAnError) {
  EXPECT_TRUE(fails_with(Readback{}.wait(), ErrorCode::invalid_handle));
  Readback dropped;
  {
    Frame frame = gpu().frame();
    dropped = frame.readback("back", filled(frame, "buffer", Words{5}));
    EXPECT_TRUE(fails_with(dropped.wait(), ErrorCode::invalid_call));
  }
  Frame frame = gpu().frame();
  const Readback failed = frame.readback("back", frame.buffer("empty", 4));
  EXPECT_FALSE(frame.submit());
  EXPECT_EQ(contents(gpu().buffer("later", Words{6})), Words{6});
  for (const Readback& ticket : {dropped, failed}) {
    EXPECT_TRUE(ticket.ready());
    EXPECT_FALSE(ticket.wait());
  }
}

}  // namespace
}  // namespace weft::test
