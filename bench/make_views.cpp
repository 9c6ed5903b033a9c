// Writes the multi-view frame files.

#include "arguments.hpp"
#include "base/failure.hpp"
#include "views.hpp"

namespace {

weft::Status write_views(const std::string& single_view, const std::string& folder) {
  WEFT_TRY_SET(const weft::FrameFile single, weft::FrameFile::load(single_view));
  for (const weft::bench::Views& views : weft::bench::standard_views) {
    WEFT_TRY_SET(const weft::FrameFile file, weft::bench::repeat_view(single, views));
    WEFT_TRY(file.save(fmt::format("{}/{}.json", folder, views.name)));
  }
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  if (const auto status =
          weft::bench::answer_arguments(argc, argv, 2, "weft-bench-views", "bench/frames/deferred.json FOLDER")) {
    return *status;
  }
  const weft::Status status = write_views(argv[1], argv[2]);
  if (!status) {
    fmt::print(stderr, "{}\n", status.error().text());
  }
  return status ? 0 : 1;
}
