// Weft beside hand-written Vulkan that does the same work, on the same device and in the same run.

#include <algorithm>
#include <filesystem>
#include <random>

#include "bench.hpp"

namespace weft::bench {
namespace {

struct Section {
  std::string_view name;
  void (*run)(Bench&);
};

constexpr std::array<Section, 10> sections{{{"chains", bench_chains},
                                            {"overlap", bench_overlap},
                                            {"forks", bench_forks},
                                            {"draws", bench_draws},
                                            {"frames", bench_frames},
                                            {"changes", bench_changes},
                                            {"transfers", bench_transfers},
                                            {"starts", bench_starts},
                                            {"pipelines", bench_pipelines},
                                            {"loading", bench_loading}}};

constexpr std::string_view usage =
    R"(usage: weft-bench-gpu [--quick] [--validate] [--frames FOLDER] [--help] [--version] [SECTION...]

  --quick     tiny sizes and few rounds; the default on a software driver
  --validate  run under the validation layer, and fail on any message; the times then mean nothing
  --frames    the folder of frame files; bench/frames by default
  SECTION     chains, overlap, forks, draws, frames, changes, transfers, starts, pipelines or loading; all by default

WEFT_DEVICE chooses the device. A missed target is printed, and is no failure.
)";

/// A new folder that goes with this object.
class Scratch {
 public:
  Scratch() : path_(std::filesystem::temp_directory_path() / fmt::format("weft-bench-{:08x}", std::random_device()())) {
    if (!std::filesystem::create_directory(path_)) {
      throw std::runtime_error(path_.string() + " exists already");
    }
  }
  Scratch(const Scratch&) = delete;
  Scratch(Scratch&&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  Scratch& operator=(Scratch&&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string path() const { return path_.string(); }

 private:
  std::filesystem::path path_;
};

int run(std::span<char*> arguments) {
  GpuOptions options{.backend = "vulkan"};
  bool quick = false;
  std::string frames = "bench/frames";
  std::vector<Section> chosen;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    if (const auto* section = std::ranges::find(sections, word, &Section::name); section != sections.end()) {
      chosen.push_back(*section);
    } else if (word == "--quick") {
      quick = true;
    } else if (word == "--validate") {
      options.validate = true;
    } else if (word == "--frames" && i + 1 < arguments.size()) {
      frames = arguments[++i];
    } else if (word == "--version") {
      fmt::print("weft-bench-gpu " WEFT_VERSION "\n");
      return 0;
    } else {
      fmt::print(word == "--help" ? stdout : stderr, "{}", usage);
      return word == "--help" ? 0 : 2;
    }
  }
  const Stopwatch watch;
  const Scratch scratch;
  Gpu gpu = must(Gpu::create(options));
  Bench bench{gpu, options, quick || gpu.info().software, frames, scratch.path()};
  fmt::print("{}, {}: medians; a ratio is the first time over the second\n", gpu.info().name, gpu.info().driver);
#ifndef NDEBUG
  fmt::print("This build verifies each new plan, which a release build does not.\n");
#endif
  if (bench.quick) {
    fmt::print("This is a quick run with tiny sizes. The targets are for a full one on a GPU.\n");
  }
  for (const Section& section : chosen.empty() ? std::span<const Section>(sections) : chosen) {
    section.run(bench);
  }
  must(gpu.wait_idle());
  fmt::print("\n{} targets missed; {:.0f} s\n", bench.missed, watch.micros() / 1e6);
  return gpu.stats().validation_messages == 0 ? 0 : 3;
}

}  // namespace
}  // namespace weft::bench

int main(int argc, char** argv) {
  try {
    return weft::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "weft-bench-gpu: {}\n", error.what());
    return 1;
  }
}
