#include "plan/planning_test.hpp"

namespace weft::test {
namespace {

using enum Access;
using enum ErrorCode;

class Misuse : public PlanningTest {
 public:
  /// Whether a frame of just one pass with these uses fails so.
  testing::AssertionResult refuses(PassKind kind, const std::vector<UseDecl>& mentions, ErrorCode code,
                                   std::initializer_list<std::string_view> words) {
    drop_passes();
    pass("culprit", kind, mentions, PassFlags::side_effect);
    const Status status = try_plan();
    if (!status && status.error().pass != "culprit") {
      return testing::AssertionFailure() << "it does not name the pass: " << status.error().text();
    }
    return fails_with(status, code, words);
  }
  testing::AssertionResult mismatches(const std::vector<UseDecl>& mentions, std::string_view words) {
    return refuses(PassKind::raster, mentions, attachment_mismatch, {words});
  }
};

TEST_F(Misuse, AnErrorNamesThePassTheResourceAndBothLines) {
  const std::uint32_t line = Where::current().line();
  Version bloom = image("bloom");
  sink("tonemap", {use(bloom, sampled)});
  const Status status = try_plan();
  ASSERT_TRUE(fails_with(status, read_of_nothing, {"'tonemap'", "'bloom'"}));
  EXPECT_EQ(status.error().pass, "tonemap");
  EXPECT_EQ(status.error().resource, "bloom");
  EXPECT_EQ(status.error().where.line(), line + 2);
  EXPECT_EQ(status.error().other.line(), line + 1);

  drop_passes();
  sink("fill", {use(bloom, storage_write)});
  EXPECT_TRUE(plans()) << "the planner works again after an error";
}

TEST_F(Misuse, ACycleListsItsPassesAndNoOthers) {
  Version later = placeholder("later");
  Version a = image("a");
  Version b = image("b");
  Version c = image("c");
  sink("bystander", {use(later, sampled)});
  compute("first", {use(later, sampled), use(a, storage_write)});
  compute("second", {use(a, sampled), use(b, storage_write)});
  compute("third", {use(b, sampled), use(c, storage_write)});
  declared(later).target = c;
  const Status status = try_plan();
  ASSERT_TRUE(fails_with(status, cycle, {"'first' for 'a'", "'second' for 'b'", "'third' for 'c'"}));
  EXPECT_EQ(status.error().message.find("bystander"), std::string::npos);
}

TEST_F(Misuse, ReadingTwoVersionsOfTheSameTexelsIsACycle) {
  Version a = image("a");
  compute("write", {use(a, storage_write)});
  Version old = a;
  compute("edit", {use(a, storage_read_write)});
  sink("compare", {use(old, sampled), use(a, sampled)});
  EXPECT_TRUE(fails_with(try_plan(), cycle, {"'edit'", "'compare'"}));
}

TEST_F(Misuse, HandlesMustBeThisFramesAndExist) {
  Version a = image("a", color_shape, ResourceFlags::imported);
  const auto read = [](Version version) { return std::vector<UseDecl>{{version, {}, sampled}}; };
  EXPECT_TRUE(refuses(PassKind::compute, read({a.bits | std::uint64_t{1} << 50U}), invalid_handle, {"another frame"}));
  EXPECT_TRUE(refuses(PassKind::compute, read(ResourceDecl::unfulfilled), invalid_handle, {"empty"}));
  EXPECT_TRUE(refuses(PassKind::compute, read(Version::of(1, 0)), invalid_handle, {"use 1"}));
  EXPECT_TRUE(refuses(PassKind::compute, read(Version::of(0, 1)), invalid_handle, {"version 1 of 'a'"}));
  EXPECT_TRUE(refuses(PassKind::compute, {{Version::of(0, 1), {}, storage_write}}, invalid_handle, {"version 1"}));

  declared(placeholder("alias")).target = {std::uint64_t{1} << 50U};
  EXPECT_TRUE(fails_with(try_plan(), invalid_handle, {"'alias'", "another frame"}));
}

TEST_F(Misuse, ReadsOfNothingCountByMipAndLayerAndOnlyInLivePasses) {
  Version array = image("array", with(color_shape, 2, 3));
  Version out = buffer("out");
  compute("write", {use(array, storage_write, layer(0, 2))});
  compute("dead", {use(array, sampled), use(out, storage_write)});
  EXPECT_OK(try_plan());
  options.cull = false;
  EXPECT_OK(try_plan());
  sink("live", {use(array, sampled, mip(1))});
  EXPECT_TRUE(fails_with(try_plan(), read_of_nothing, {"'live'", "mip 1 of layer 2 of 'array'"}));
}

TEST_F(Misuse, AnUpdateOfNothingSuggestsOverwrite) {
  const Version a = image("a");
  const Version empty = image("empty", color_shape, ResourceFlags::imported | ResourceFlags::starts_empty);
  EXPECT_TRUE(refuses(PassKind::compute, {{a, {}, storage_read_write}}, read_of_nothing, {"weft::overwrite"}));
  EXPECT_TRUE(refuses(PassKind::raster, {{a, {}, color_read_write}}, read_of_nothing, {"clear"}));
  EXPECT_TRUE(refuses(PassKind::compute, {{empty, {}, sampled}}, read_of_nothing, {"'empty'"}));
}

TEST_F(Misuse, RangesStayInside) {
  const Version a = image("a", with(color_shape, 3, 2));
  for (const Range range : {mip(3), mip(2, 2), mip(3, 0), mip(1000), layer(2), layer(1, 2), layer(100'000, 100'000)}) {
    EXPECT_TRUE(refuses(PassKind::compute, {{a, mip(0), storage_write}, {a, range, storage_write}}, range_out_of_bounds,
                        {"'a'", "3 mips and 2 layers"}));
  }
  EXPECT_TRUE(refuses(PassKind::compute, {{buffer("b"), layer(1), storage_write}}, range_out_of_bounds, {"'b'"}));
}

TEST_F(Misuse, AttachmentsMustAgree) {
  const UseDecl color{image("color"), {}, color_write};
  const UseDecl depth{image("depth", depth_shape), {}, depth_write};
  const Version chain = image("chain", with(color_shape, 2, 1));
  const ImageShape volume{.size = {64, 64, 4}, .format = Format::rgba8_unorm, .kind = ImageKind::volume};
  EXPECT_TRUE(mismatches({color, {chain, mip(1), color_write}}, "is 32x32 with 1 layers, but 'color' is 64x64"));
  EXPECT_TRUE(mismatches({color, {image("array", with(color_shape, 1, 2)), {}, color_write}}, "with 2 layers"));
  EXPECT_TRUE(mismatches({depth, {image("msaa", with(color_shape, 1, 1, 4)), {}, color_write}}, "samples"));
  EXPECT_TRUE(mismatches({{chain, {}, color_write}}, "has 2 mips"));
  EXPECT_TRUE(mismatches({depth, color, {image("other", depth_shape), {}, depth_write}}, "second depth"));
  EXPECT_TRUE(mismatches({{image("volume", volume), {}, color_write}}, "is a volume"));

  std::vector<UseDecl> colors{depth};
  while (colors.size() <= limits::color_targets) {
    colors.push_back({image("one of many"), {}, color_write});
  }
  drop_passes();
  raster("eight", colors, PassFlags::side_effect);
  EXPECT_TRUE(plans());
  colors.push_back(color);
  EXPECT_TRUE(mismatches(colors, "one more than the 8"));
}

TEST_F(Misuse, AResolveNeedsASourceLikeItself) {
  const UseDecl msaa{image("msaa", with(color_shape, 1, 1, 4)), {}, color_write};
  const UseDecl resolve{image("resolved"), {}, resolve_write};
  const auto resolve_to = [&](const ImageShape& shape) { return UseDecl{image("odd", shape), {}, resolve_write}; };
  EXPECT_TRUE(mismatches({resolve}, "no multisampled attachment"));
  EXPECT_TRUE(mismatches({{image("plain"), {}, color_write}, resolve}, "no multisampled attachment"));
  EXPECT_TRUE(mismatches({msaa, resolve, resolve_to(color_shape)}, "no multisampled attachment"));
  EXPECT_TRUE(mismatches({msaa, {resolve.version, {}, resolve_write, 2}}, "no multisampled attachment"));
  EXPECT_TRUE(mismatches({msaa, resolve_to(depth_shape)}, "no multisampled attachment"));
  EXPECT_TRUE(mismatches({msaa, resolve_to({.size = {64, 64}, .format = Format::rgba16_float})}, "rgba16_float"));
  EXPECT_TRUE(mismatches({msaa, resolve_to({.size = {32, 64}, .format = Format::rgba8_unorm})}, "32x64"));
  EXPECT_TRUE(mismatches({msaa, resolve_to(with(color_shape, 1, 1, 4))}, "one sample"));
}

TEST_F(Misuse, TwoPassesCannotReplaceOneVersion) {
  Version a = image("a");
  Version copy = a;
  const std::uint32_t line = Where::current().line();
  sink("first", {use(a, storage_write)});
  sink("second", {use(copy, storage_write)});
  const Status status = try_plan();
  ASSERT_TRUE(fails_with(status, written_twice, {"'first'", "'second'", "'a'"}));
  EXPECT_EQ(status.error().where.line(), line + 2);
  EXPECT_EQ(status.error().other.line(), line + 1);
}

TEST_F(Misuse, UsesOfTheSameTexelsMustGoTogether) {
  const Version a = image("a", with(color_shape, 2, 1), ResourceFlags::imported);
  const Version b = buffer("b", 256, ResourceFlags::imported);
  EXPECT_TRUE(refuses(PassKind::raster, {{a, {}, sampled}, {a, mip(1), color_write}}, conflicting_uses,
                      {"mip 1 of 'a'", "sampled", "color_write"}));
  EXPECT_TRUE(refuses(PassKind::raster, {{a, mip(0), color_write}, {a, mip(0), color_write}}, conflicting_uses, {}));
  EXPECT_TRUE(refuses(PassKind::compute, {{a, {}, sampled}, {a, {}, storage_read}}, conflicting_uses, {}));
  EXPECT_TRUE(refuses(PassKind::copy, {{a, {}, copy_src}, {a, {}, copy_dst}}, conflicting_uses, {}));
  EXPECT_TRUE(refuses(PassKind::compute, {{b, {}, indirect}, {b, {}, storage_write}}, conflicting_uses, {"'b'"}));
}

TEST_F(Misuse, AnAccessMustSuitThePassAndTheResource) {
  const Version color = image("color");
  const Version depth = image("depth", depth_shape);
  const Version blocks = image("blocks", {.size = {64, 64}, .format = Format::bc7_unorm});
  const Version narrow =
      add("narrow", {.shape = color_shape, .allowed = Usage::sampled, .flags = ResourceFlags::imported});
  const auto fragment = static_cast<std::uint8_t>(Stage::fragment);
  EXPECT_TRUE(refuses(PassKind::compute, {{color, {}, color_write}}, invalid_access, {"a compute pass"}));
  EXPECT_TRUE(refuses(PassKind::copy, {{color, {}, sampled}}, invalid_access, {"a copy pass"}));
  EXPECT_TRUE(refuses(PassKind::raster, {{color, {}, copy_dst}}, invalid_access, {"a raster pass"}));
  for (const Access never : {none, present, host_read, static_cast<Access>(200)}) {
    EXPECT_TRUE(refuses(PassKind::raster, {{color, {}, never}}, invalid_access, {"'color'"}));
  }
  EXPECT_TRUE(refuses(PassKind::compute, {{color, {}, storage_write, fragment}}, invalid_access, {"stages"}));
  EXPECT_TRUE(refuses(PassKind::compute, {{buffer("b"), {}, sampled}}, invalid_access, {"it is a buffer"}));
  EXPECT_TRUE(refuses(PassKind::compute, {{color, {}, uniform}}, invalid_access, {"it is an image"}));
  EXPECT_TRUE(refuses(PassKind::raster, {{color, {}, depth_write}}, invalid_access, {"rgba8_unorm"}));
  EXPECT_TRUE(refuses(PassKind::raster, {{depth, {}, color_write}}, invalid_access, {"d32_float"}));
  EXPECT_TRUE(refuses(PassKind::compute, {{blocks, {}, storage_write}}, invalid_access, {"bc7_unorm"}));
  EXPECT_TRUE(refuses(PassKind::compute, {{narrow, {}, storage_write}}, invalid_access, {"not created for"}));
  declared(narrow).exit = host_read;
  EXPECT_TRUE(fails_with(try_plan(), invalid_access, {"'narrow'", "host_read"}));
}

TEST_F(Misuse, ResourcesMustBePossible) {
  const auto refuses_shape = [&](const ImageShape& shape, ErrorCode code, std::string_view words) {
    resources.clear();
    resource_labels.clear();
    image("bad", shape);
    return fails_with(try_plan(), code, {"resource 'bad'", words});
  };
  constexpr Format format = Format::rgba8_unorm;
  constexpr std::uint32_t most = limits::image_size;
  EXPECT_TRUE(refuses_shape({}, invalid_resource, "undefined"));
  EXPECT_TRUE(refuses_shape({.format = Format::rgb32_float}, invalid_resource, "rgb32_float"));
  EXPECT_TRUE(refuses_shape({.size = {0, 4}, .format = format}, invalid_resource, "no texels"));
  EXPECT_TRUE(refuses_shape(with(color_shape, 8, 1), invalid_resource, "allows 7"));
  EXPECT_TRUE(refuses_shape(with(color_shape, 1, 0), invalid_resource, "0 layers"));
  EXPECT_TRUE(refuses_shape(with(color_shape, 1, 1, 3), invalid_resource, "3 samples"));
  EXPECT_TRUE(refuses_shape(with(color_shape, 2, 1, 4), invalid_resource, "multisampled"));
  EXPECT_TRUE(refuses_shape({.size = {4, 4, 4}, .format = format}, invalid_resource, "volume"));
  EXPECT_TRUE(refuses_shape({.layers = 5, .format = format, .kind = ImageKind::cube}, invalid_resource, "cube"));
  EXPECT_TRUE(refuses_shape({.size = {most + 1, 1}, .format = format}, limit_exceeded, "32768"));
  EXPECT_TRUE(refuses_shape({.size = {~0U, ~0U, ~0U}, .format = format}, limit_exceeded, "32768"));
  EXPECT_TRUE(refuses_shape(with(color_shape, 1, limits::layers + 1), limit_exceeded, "2048"));
  EXPECT_TRUE(refuses_shape({.size = {most, most, most}, .format = format, .kind = ImageKind::volume}, limit_exceeded,
                            "bytes"));
  EXPECT_TRUE(fails_with(check_resource({.kind = ResourceKind::buffer}), invalid_resource, {"no bytes"}));
  EXPECT_TRUE(fails_with(check_resource({.bytes = ~std::uint64_t{0}, .kind = ResourceKind::buffer}), limit_exceeded));
}

TEST_F(Misuse, SubresourcesAreLimitedOverResourcesAndOverUses) {
  const ImageShape large = with({.size = {512, 512}, .format = Format::r8_unorm}, 10, limits::layers);
  const std::uint32_t too_many = limits::subresources / (large.mips * large.layers) + 1;
  const Version array = image("array", large, ResourceFlags::imported);
  for (std::uint32_t count = 0; count < too_many; ++count) {
    sink("read", {{array, {}, sampled}});
  }
  EXPECT_TRUE(fails_with(try_plan(), limit_exceeded, {"uses", "16000000"}));
  drop_passes();
  while (resources.size() < too_many) {
    image("array", large);
  }
  EXPECT_TRUE(fails_with(try_plan(), limit_exceeded, {"resources", "16000000"}));
}

TEST_F(Misuse, ArraysThatContradictEachOtherAreRefused) {
  sink("pass", {});
  passes[0].uses_end = 1;
  EXPECT_TRUE(fails_with(try_plan(), invalid_call, {"'pass'"}));
  pass_labels.clear();
  EXPECT_TRUE(fails_with(try_plan(), invalid_call, {"label"}));
  passes.resize(limits::passes + 1);
  EXPECT_TRUE(fails_with(try_plan(), limit_exceeded, {"1000001 passes"}));
}

TEST_F(Misuse, APlaceholderThatIsUsedMustLeadToAResourceLikeItself) {
  const Version a = placeholder("a");
  const Version b = placeholder("b");
  EXPECT_TRUE(plans());
  EXPECT_TRUE(refuses(PassKind::compute, {{a, {}, sampled}}, unfulfilled_placeholder, {"'a'"}));
  declared(a).target = b;
  declared(b).target = a;
  EXPECT_TRUE(refuses(PassKind::compute, {{a, {}, sampled}}, unfulfilled_placeholder, {"'a'"}));
  const Version real = image("real", color_shape, ResourceFlags::imported);
  declared(b).target = real;
  EXPECT_TRUE(plans());
  EXPECT_EQ(planned(a).actual, real.resource());
  declared(a).shape = depth_shape;
  EXPECT_TRUE(fails_with(try_plan(), unfulfilled_placeholder, {"'a'", "'real'"}));
}

TEST_F(Misuse, NothingWritesPastAFinalVersion) {
  Version screen = image("screen", color_shape, ResourceFlags::imported);
  compute("draw", {use(screen, storage_write)});
  const Version shown = placeholder("shown");
  declared(shown).target = screen;
  declared(screen).final_version = screen.number();
  EXPECT_TRUE(plans());
  compute("late", {use(screen, storage_read_write)});
  EXPECT_TRUE(fails_with(try_plan(), final_version_overwritten, {"'late'", "'screen'"}));
  declared(screen).final_version = ResourceDecl::any_version;
  declared(shown).final_version = 0;
  EXPECT_TRUE(fails_with(try_plan(), final_version_overwritten, {"'late'", "'screen'"}));
}

TEST_F(Misuse, WhatTheDeviceCannotCreateIsUnsupported) {
  struct NoStorage : DeviceModel {
    Footprint footprint(const ResourceDecl& /*resource*/, Usage usage, bool /*shared*/) override {
      return {any(usage, Usage::storage) ? 0U : 256U};
    }
  } picky;
  Version a = image("a");
  compute("write", {use(a, storage_write)});
  EXPECT_OK(planner.plan(frame(), picky, options, plan)) << "it is culled";
  sink("read", {use(a, sampled)});
  EXPECT_TRUE(
      fails_with(planner.plan(frame(), picky, options, plan), unsupported, {"'write'", "'a'", "storage_write"}));
}

}  // namespace
}  // namespace weft::test
