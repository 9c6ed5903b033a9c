// The CPU time of a warm frame: Weft on WebGPU beside the same frame written by hand on wgpu, on one device and in one
// run.

#include <algorithm>

#include "../arguments.hpp"
#include "hand.hpp"

namespace weft::bench {
namespace {

constexpr std::string_view usage = R"([filters|effects|passes|sprites|meshes|small|--help|--version]

Compares the CPU time of Weft's warm frames on WebGPU with the same frames written by hand.
WEFT_DEVICE chooses the device. A missed target is printed, and is no failure.)";

struct Case {
  std::string_view name;
  void (*run)(Bench&);
};

constexpr std::array<Case, 6> cases{{
    {"filters", bench_filters},
    {"effects", bench_effects},
    {"passes", [](Bench& bench) { bench_sprites(bench, 48, 4); }},
    {"sprites", [](Bench& bench) { bench_sprites(bench, 4, 500); }},
    {"meshes", bench_meshes},
    {"small", [](Bench& bench) { bench_sprites(bench, 3, 10); }},
}};

int run(std::span<const Case> chosen) {
  const GpuOptions options{.backend = "webgpu"};
  Gpu gpu = must(Gpu::create(options));
  Bench bench{gpu, options};
  fmt::print("{}, {}: medians; a ratio is the first time over the second\n", gpu.info().name, gpu.info().driver);
  heading("CPU time of a warm frame on WebGPU");
  for (const Case& each : chosen) {
    each.run(bench);
  }
  fmt::print("\n{} targets missed\n", bench.missed);
  return gpu.stats().validation_messages == 0 ? 0 : 3;
}

}  // namespace
}  // namespace weft::bench

int main(int argc, char** argv) {
  using weft::bench::Case;
  const std::span<const Case> all = weft::bench::cases;
  const auto named = std::ranges::find(all, std::string_view(argc == 2 ? argv[1] : ""), &Case::name);
  const bool has_case = named != all.end();
  if (const auto status =
          weft::bench::answer_arguments(argc, argv, has_case ? 1 : 0, "weft-bench-webgpu", weft::bench::usage)) {
    return *status;
  }
  try {
    return weft::bench::run(has_case ? std::span<const Case>(named, 1) : all);
  } catch (const std::exception& error) {
    fmt::print(stderr, "weft-bench-webgpu: {}\n", error.what());
    return 1;
  }
}
