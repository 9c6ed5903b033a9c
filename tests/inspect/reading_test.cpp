#include "support/result_matchers.hpp"
#include "support/temp_folder.hpp"
#include "weft/frame_file.hpp"

namespace weft::test {
namespace {

constexpr std::string_view example = R"({"version": 1, "name": "example",
 "resources": [
  {"name": "screen", "type": "image", "format": "rgba8_unorm", "size": [2048, 1080], "imported": true},
  {"name": "bloom", "type": "image", "format": "rgba16_float", "size": [960, 540], "mips": 6},
  {"name": "lights", "type": "buffer", "bytes": 65536}
 ],
 "passes": [
  {"name": "cull", "kind": "compute", "async": true, "uses": [{"resource": "lights", "access": "storage_write"}]},
  {"name": "glow", "kind": "raster", "uses": [{"resource": "lights", "access": "storage_read"}, {"resource": "bloom", "access": "color_write", "mips": [0, 1]}]},
  {"name": "compose", "kind": "raster", "uses": [{"resource": "bloom", "access": "sampled", "mips": [0, 1]}, {"resource": "screen", "access": "color_write"}]}
 ]}
)";

std::string replaced(std::string_view text, std::string_view from, std::string_view to, bool everywhere = false) {
  std::string result(text);
  std::size_t at = result.find(from);
  EXPECT_NE(at, std::string::npos) << from;
  for (; at != std::string::npos; at = everywhere ? result.find(from, at + to.size()) : std::string::npos) {
    result.replace(at, from.size(), to);
  }
  return result;
}

Result<FrameFile> parse(std::string_view text) { return FrameFile::parse(text, "f.json"); }

void expect_example(std::string_view text) {
  const Result<FrameFile> file = parse(text);
  ASSERT_OK(file);
  EXPECT_EQ(file->text(), example);
}

TEST(FrameFileReading, GivesTheArraysOfAStructure) {
  const Result<FrameFile> file = parse(example);
  ASSERT_OK(file);
  const Structure frame = file->structure();
  EXPECT_EQ(file->name(), "example");
  ASSERT_EQ(frame.resources.size(), 3U);
  EXPECT_EQ(frame.resources[0].flags, ResourceFlags::imported);
  EXPECT_EQ(frame.resources[1].shape, (ImageShape{{960, 540}, 6, 1, 1, Format::rgba16_float}));
  EXPECT_EQ(frame.resources[2].bytes, 65536U);
  ASSERT_EQ(frame.passes.size(), 3U);
  EXPECT_EQ(frame.passes[0].flags, PassFlags::async);
  EXPECT_EQ(frame.pass_name(1), "glow");
  ASSERT_EQ(frame.uses_of(1).size(), 2U);
  EXPECT_EQ(frame.uses_of(1)[0].version.bits, Version::of(2, 1).bits);
  EXPECT_EQ(frame.uses_of(1)[1].version.bits, Version::of(1, 0).bits);
  EXPECT_EQ(frame.uses_of(1)[1].range, mip(0));
}

TEST(FrameFileReading, GivesEachUseTheVersionThatItsPassBeganWith) {
  const Result<FrameFile> file = parse(R"({"version": 1,
    "resources": [{"name": "t", "type": "image", "format": "r32_float", "size": [4, 4], "mips": 3, "imported": true}],
    "passes": [{"name": "a", "kind": "compute", "uses": [{"resource": "t", "access": "storage_write", "mips": [1, 1]},
        {"resource": "t", "access": "storage_write", "mips": [2, 1]}, {"resource": "t", "access": "sampled", "mips": [0, 1]}]},
      {"name": "b", "kind": "compute", "uses": [{"resource": "t", "access": "sampled"}]}]})");
  ASSERT_OK(file);
  std::vector<std::uint32_t> numbers;
  for (const UseDecl& use : file->structure().uses) {
    numbers.push_back(use.version.number());
  }
  EXPECT_EQ(numbers, (std::vector<std::uint32_t>{0, 0, 0, 1}));
}

TEST(FrameFileReading, TakesFilesAsPeopleSaveThem) {
  expect_example("\xEF\xBB\xBF" + std::string(example));
  expect_example(replaced(example, "\n", "\r\n", true));
  expect_example(replaced(example, "\n", "", true));
  expect_example(replaced(example, "2048", "2048.0"));
  expect_example(replaced(example, "2048", "2.048e3"));
  expect_example(replaced(example, "\"version\": 1", "\"version\": 1.0"));
  expect_example(replaced(example, "\"glow\"", R"("gl\u006fw")"));
  expect_example(replaced(example, "\"mips\": 6", R"("mips": 6, "layers": 1, "imported": false, "cube": false)"));
  expect_example(replaced(example, "\"async\"", R"("comment": "why", "x-tool": {"a": [1, {"kind": 2}]}, "async")"));
  expect_example(replaced(example, " \"passes\"", "// The work.\n \"passes\""));
}

TEST(FrameFileReading, TakesKeysInAnyOrder) {
  expect_example(R"({"name": "example", "passes": [
    {"async": true, "kind": "compute", "uses": [{"access": "storage_write", "resource": "lights"}], "name": "cull"},
    {"uses": [{"access": "storage_read", "resource": "lights"}, {"mips": [0, 1], "access": "color_write", "resource": "bloom"}],
     "kind": "raster", "name": "glow"},
    {"kind": "raster", "name": "compose", "uses": [{"access": "sampled", "mips": [0, 1], "resource": "bloom"},
     {"access": "color_write", "resource": "screen"}]}],
    "resources": [{"format": "rgba8_unorm", "imported": true, "name": "screen", "size": [2048, 1080], "type": "image"},
     {"format": "rgba16_float", "mips": 6, "name": "bloom", "size": [960, 540], "type": "image"},
     {"bytes": 65536, "name": "lights", "type": "buffer"}], "version": 1})");
}

TEST(FrameFileReading, NamesThePlaceAndTheCauseOfAMistake) {
  struct Mistake {
    std::string_view from;
    std::string_view to;
    std::string_view place;
    std::string_view cause;
  };
  for (const Mistake& mistake : std::initializer_list<Mistake>{
           {"\"imported\"", "\"imprted\"", "f.json:3: resources[0] (resource \"screen\")",
            "did you mean \"imported\"?"},
           {"\"async\"", "\"sideEffect\"", "f.json:8: passes[0] (pass \"cull\")", "did you mean \"side_effect\"?"},
           {"\"mips\": [0, 1]", "\"mip\": [0, 1]", "f.json:9: passes[1].uses[1] (pass \"glow\")",
            "did you mean \"mips\"?"},
           {"\"mips\": 6", "\"mips\": 6, \"mips\": 6", "f.json:4: resources[1]", "\"mips\" appears twice"},
           {"\"name\": \"example\"", "\"passes\": []", "f.json:7:", "\"passes\" appears twice"},
           {"\"mips\": 6", "\"mips\": \"6\"", "f.json:4: resources[1].mips", "found the text \"6\""},
           {"\"mips\": 6", "\"mips\": 6.5", "resources[1].mips", "found 6.5"},
           {"\"mips\": 6", "\"mips\": -6", "resources[1].mips", "found -6"},
           {"\"mips\": 6", "\"mips\": 0", "resources[1].mips", "from 1"},
           {"\"mips\": 6", "\"mips\": null", "resources[1].mips", "found null"},
           {"\"async\": true", "\"async\": 1", "passes[0].async", "true or false"},
           {"[960, 540]", "[960]", "resources[1].size", "too short"},
           {"[960, 540]", "[[960], 540]", "resources[1].size", "found a list"},
           {"[960, 540]", "{\"width\": 960}", "resources[1].size", "found an object"},
           {"[0, 1]", "[0, 0]", "passes[1].uses[1].mips", "from 1"},
           {"rgba16_float", "rgba16_flaot", "resources[1].format", "did you mean \"rgba16_float\"?"},
           {"\"compute\"", "\"graphics\"", "passes[0].kind", "raster, compute, copy"},
           {"\"kind\": \"compute\", ", "", "passes[0] (pass \"cull\")", "\"kind\" is missing"},
           {", \"bytes\": 65536", "", "resources[2] (resource \"lights\")", "\"bytes\" is missing"},
           {"\"version\": 1, ", "", "f.json:1:", "\"version\" is missing"},
           {"\"bytes\": 65536", "\"bytes\": 65536, \"mips\": 2", "resources[2].mips", "only for images"},
           {"\"mips\": 6", "\"bytes\": 6", "resources[1].bytes", "only for buffers"},
           {"\"mips\": 6", "\"exit\": \"sampled\"", "resources[1].exit", "only for imported resources"},
           {"\"storage_read\"", "\"storage_read\", \"clear\": true", "passes[1].uses[0].clear", "only for color_write"},
           {"\"name\": \"lights\"", "\"name\": \"bloom\"", "f.json:5: resources[2].name", "resources[1], on line 4"},
           {"\"compose\"", "\"cull\"", "f.json:10: passes[2].name", "passes[0], on line 8"},
           {"\"resource\": \"screen\"", "\"resource\": \"scren\"",
            "f.json:10: passes[2].uses[1].resource (pass \"compose\")", "no resource named \"scren\""},
           {"\"passes\": [", "\"passes\": [3, ", "f.json:7: passes[0]", "expected an object, but found 3"},
           {"65536", "NaN", "f.json:5: resources[2]", "NaN}"},
           {"65536}", "65536},", "f.json:6:", "not valid JSON"},
           {"\"glow\"", "\"gl\xF6w\"", "f.json:9:", "UTF-8"},
           {"\n ]}", "\n ]}{}", "f.json:11:", "not valid JSON"},
           {"\n ]}", std::string_view("\n ]}\0x", 6), "f.json:11:", "more after"},
       }) {
    EXPECT_TRUE(fails_with(parse(replaced(example, mistake.from, mistake.to)), ErrorCode::invalid_frame_file,
                           {mistake.place, mistake.cause}));
  }
}

TEST(FrameFileReading, NamesAPassWhoseNameComesAfterTheMistake) {
  const Result<FrameFile> file =
      parse(R"({"passes": [{"uses": [{"access": 3, "resource": "r"}], "kind": "copy", "name": "late"}]})");
  ASSERT_TRUE(fails_with(file, ErrorCode::invalid_frame_file, {"passes[0].uses[0].access (pass \"late\")"}));
  EXPECT_EQ(file.error().pass, "late");
}

TEST(FrameFileReading, BlamesANewerVersionForWhatItDoesNotKnow) {
  EXPECT_TRUE(fails_with(parse(R"({"version": 3, "passes": [{"rays": 1}, {}]})"), ErrorCode::invalid_frame_file,
                         {"version 3"}));
  EXPECT_TRUE(fails_with(parse(R"({"passes": [{"rays": 1}], "queues": {}, "version": 2})"),
                         ErrorCode::invalid_frame_file, {"version 2", "newer Weft"}));
}

TEST(FrameFileReading, RefusesEveryTruncation) {
  for (std::size_t size = 1; size + 1 < example.size(); ++size) {
    EXPECT_TRUE(
        fails_with(parse(example.substr(0, size)), ErrorCode::invalid_frame_file, {"f.json:", "ends too early"}))
        << size;
  }
}

TEST(FrameFileReading, SaysWhatAFileIsIfNotAFrame) {
  EXPECT_TRUE(fails_with(parse(" \n"), ErrorCode::invalid_frame_file, {"empty"}));
  EXPECT_TRUE(fails_with(parse("[1]"), ErrorCode::invalid_frame_file, {"expected an object"}));
  EXPECT_TRUE(fails_with(parse(std::string_view("\xFF\xFE{\0", 4)), ErrorCode::invalid_frame_file, {"JSON in UTF-8"}));
  const TempFolder folder;
  EXPECT_TRUE(
      fails_with(FrameFile::load(folder.path("none.json")), ErrorCode::file_error, {"none.json", "No such file"}));
  EXPECT_TRUE(fails_with(FrameFile::load(folder.path()), ErrorCode::file_error, {"directory"}));
}

TEST(FrameFileReading, RefusesWhatPassesALimit) {
  const auto refused = [](const std::string& text, std::string_view words) {
    return fails_with(parse(text), ErrorCode::limit_exceeded, {words});
  };
  EXPECT_TRUE(refused(replaced(example, "2048", "32769"), "limit of 32768"));
  EXPECT_TRUE(refused(replaced(example, "2048", "4294967297"), "limit of 32768"));
  EXPECT_TRUE(refused(replaced(example, "65536", "18446744073709551615"), "limit of 1099511627776"));
  EXPECT_TRUE(refused(replaced(example, "[0, 1]", "[256, 1]"), "limit of 15"));
  EXPECT_TRUE(refused(std::string(100'000, '['), "nest deeper"));
  EXPECT_TRUE(
      refused(replaced(example, "example", std::string(limits::file_token_bytes, 'a')), "limit of 1048576 bytes"));
  EXPECT_TRUE(refused("{" + std::string(2 * limits::file_token_bytes, '\n') + "x", "limit of 1048576 bytes"));

  const TempFolder folder;
  const std::string path = folder.write("large.json", example);
  std::filesystem::resize_file(path, std::uintmax_t{limits::file_bytes} + 1);
  EXPECT_TRUE(fails_with(FrameFile::load(path), ErrorCode::limit_exceeded, {"large.json", "128 MiB"}));
}

TEST(FrameFileReading, RefusesOnePassTooMany) {
  std::string text = R"({"version": 1, "resources": [], "passes": [)";
  for (std::uint32_t i = 0; i <= limits::passes; ++i) {
    text.append(R"({"kind":"copy","name":")").append(std::to_string(i)).append("\"},");
  }
  EXPECT_TRUE(fails_with(parse(text), ErrorCode::limit_exceeded, {"passes[1000000]", "limit of 1000000 passes"}));
}

TEST(FrameFileReading, PutsThePlannersErrorsAtTheirLine) {
  const Result<FrameFile> file =
      parse(replaced(example, R"("sampled", "mips": [0, 1]}, {"resource": "screen", "access": "color_write"}])",
                     R"("sampled"}, {"resource": "screen", "access": "color_write"}], "source": "post.cpp:7")"));
  ASSERT_OK(file);
  DeviceModel device;
  Plan plan;
  const Status status = Planner().plan(file->structure(), device, {}, plan).map_error([&](const Error& error) {
    return file->locate(error);
  });
  EXPECT_TRUE(fails_with(status, ErrorCode::read_of_nothing, {"f.json:10: ", "compose", "bloom", "post.cpp:7"}));
}

}  // namespace
}  // namespace weft::test
