#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "inspect/frame_paths.hpp"
#include "random/trial.hpp"
#include "support/result_matchers.hpp"
#include "support/temp_folder.hpp"
#include "weft/frame_file.hpp"

namespace weft::test {
namespace {

using testing::HasSubstr;

std::string planned(const Structure& frame, DeviceModel& device, const PlanOptions& options) {
  Plan plan;
  const Status status = Planner().plan(frame, device, options, plan);
  std::string text = status ? plan_json(frame, plan) : status.error().message;
  for (const Attachment& attachment : plan.attachments) {
    text += fmt::format(" {} {} {}", static_cast<int>(attachment.load), static_cast<int>(attachment.store),
                        attachment.resolve);
  }
  return text;
}

Result<FrameFile> through_text(const Structure& frame) {
  return FrameFile::capture(frame).and_then([](const FrameFile& file) { return FrameFile::parse(file.text()); });
}

TEST(FrameFileWriting, GivesBackTheTextThatWasRead) {
  for (const std::string& path : {bench_frame("deferred"), source_path("tests/inspect/every_key.json")}) {
    const Result<FrameFile> file = FrameFile::load(path);
    ASSERT_OK(file);
    EXPECT_EQ(file->text(), contents_of(path));
  }
}

TEST(FrameFileWriting, HasAKeyForEachFieldOfAStructure) {
  const Result<FrameFile> file = FrameFile::load(source_path("tests/inspect/every_key.json"));
  ASSERT_OK(file);
  const Structure frame = file->structure();
  using enum ResourceFlags;
  EXPECT_EQ(frame.resources[0].flags, imported | starts_empty | acquired);
  EXPECT_EQ(frame.resources[0].allowed, Usage::color | Usage::copy_dst);
  EXPECT_EQ(frame.resources[0].final_version, 1U);
  EXPECT_EQ(frame.resources[1].flags, imported | exclusive);
  EXPECT_EQ(frame.resources[1].shape.kind, ImageKind::cube);
  EXPECT_EQ(frame.resources[1].exit, Access::sampled);
  EXPECT_EQ(frame.resources[1].exit_stages, Stage::fragment);
  EXPECT_EQ(frame.resources[2].flags, imported | discarded | manual);
  EXPECT_EQ(frame.resources[3].shape.kind, ImageKind::volume);
  EXPECT_EQ(frame.resources[6].target.bits, Version::of(7, 1).bits);
  EXPECT_EQ(frame.uses[0].detail, static_cast<std::uint8_t>(Stage::vertex));
  EXPECT_EQ(frame.uses[1].range, (Range{1, 0, 2, 3}));
  EXPECT_EQ(frame.uses[2].version.number(), 1U);
  EXPECT_EQ(frame.uses[3].detail, UseDecl::cleared);
  EXPECT_EQ(frame.uses[5].detail, 1);
  EXPECT_EQ(frame.passes[0].parts, 2);
  EXPECT_EQ(frame.passes[1].flags, PassFlags::async | PassFlags::data);
  EXPECT_EQ(file->pass_source(0), "main.cpp:20");
  EXPECT_EQ(file->resource_source(0), "main.cpp:10");
}

TEST(FrameFileWriting, KeepsThePlanOfRandomFrames) {
  const std::string report = check_trials(300, {}, [](Trial& trial) -> std::string {
    const Declared declared(trial.sketch);
    const Result<FrameFile> file = through_text(declared.structure());
    if (!file) {
      return "capture: " + file.error().text();
    }
    const bool same = planned(file->structure(), trial.device, trial.options) ==
                      planned(declared.structure(), trial.device, trial.options);
    return same ? "" : "plan: it differs";
  });
  EXPECT_EQ(report, "");
}

TEST(FrameFileWriting, MakesAnyNamesUniqueText) {
  Sketch sketch;
  for (const char* name : {"a", "a", "a#2", "", "", "bad\xFF", "bad\xFE", "\"</script>\\\n", "größe"}) {
    sketch.pass(name, PassKind::copy, {{sketch.buffer(name), Access::copy_dst}});
  }
  const Declared declared(sketch);
  const Result<FrameFile> file = through_text(declared.structure());
  ASSERT_OK(file);
  const Structure frame = file->structure();
  EXPECT_EQ(frame.pass_name(0), "a");
  EXPECT_EQ(frame.pass_name(5), "bad\xEF\xBF\xBD");
  EXPECT_EQ(frame.resource_name(6), "bad\xEF\xBF\xBD#2");
  EXPECT_EQ(frame.pass_name(7), "\"</script>\\\n");
  EXPECT_EQ(frame.resource_name(8), "größe");
  for (std::uint32_t i = 0; i < frame.uses.size(); ++i) {
    EXPECT_EQ(frame.uses[i].version.resource(), i);
  }
}

TEST(FrameFileWriting, KeepsGroupsAndSourceLines) {
  const std::source_location here = std::source_location::current();
  const std::array groups{Label{"post", 4}};
  const std::array labels{Label{"blur", 4, 0, here}};
  const std::array passes{PassDecl{}};
  const Result<FrameFile> file = through_text({.passes = passes, .pass_labels = labels, .group_labels = groups});
  ASSERT_OK(file);
  EXPECT_EQ(file->structure().pass_name(0), "post/blur");
  EXPECT_EQ(file->pass_source(0), fmt::format("{}:{}", here.file_name(), here.line()));
}

TEST(FrameFileWriting, RefusesAForeignHandle) {
  const std::array uses{UseDecl{{std::uint64_t{1} << 50U}, {}, Access::sampled}};
  const std::array labels{Label{"blur", 4}};
  const std::array passes{PassDecl{1}};
  EXPECT_TRUE(fails_with(FrameFile::capture({.passes = passes, .uses = uses, .pass_labels = labels}),
                         ErrorCode::invalid_handle, {"blur"}));
}

TEST(FrameFileWriting, ReplacesAFileOnlyIfItCan) {
  namespace fs = std::filesystem;
  const Result<FrameFile> file = FrameFile::load(bench_frame("forward"));
  ASSERT_OK(file);
  const TempFolder folder;
  const std::string path = folder.write("frame.json", "old");
  const std::string link = folder.path("link.json");
  fs::create_symlink(path, link);
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  const std::string neighbour = folder.write("frame.json.part", "mine");

  // The disk seems to fill up after a few bytes.
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tiny{16, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  const std::array failures{file->save(path), file->save(link)};
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  for (const Status& failure : failures) {
    EXPECT_TRUE(fails_with(failure, ErrorCode::file_error, {".json", "too large"}));
  }
  EXPECT_EQ(contents_of(path), "old");

  ASSERT_OK(file->save(link));
  EXPECT_EQ(contents_of(path), file->text());
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(contents_of(neighbour), "mine");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 3);
  EXPECT_TRUE(fails_with(file->save(folder.path("none/frame.json")), ErrorCode::file_error, {"No such file"}));
}

TEST(PlanJson, GivesEachBarrierItsTwoSides) {
  Sketch sketch;
  const std::uint32_t image = sketch.image("t", {{4, 4}, 2, 1, 1, Format::r32_float});
  sketch.pass("write", PassKind::compute, {{image, Access::storage_write, mip(1)}});
  sketch.pass("read", PassKind::compute, {{image, Access::sampled, mip(1)}}, PassFlags::side_effect);
  const Declared declared(sketch);
  DeviceModel device;
  EXPECT_THAT(
      planned(declared.structure(), device, {}),
      HasSubstr(
          R"("barriers": [{"resource": "t", "mips": [1, 1], "layers": [0, 1], )"
          R"("before": {"pass": "write", "accesses": ["storage_write"], "stages": ["compute"], "layout": "storage"}, )"
          R"("after": {"pass": "read", "accesses": ["sampled"], "stages": ["compute"], "layout": "read_only"}}])"));
}

}  // namespace
}  // namespace weft::test
