// What a user waits for once: a device and its first frame, and pipelines. "Cold" is with none of Weft's files in its
// cache, and "warm" is the next run. A driver may have a cache of its own.

#include <random>

#include "chains.hpp"
#include "views.hpp"
#include "weft/replay.hpp"

namespace weft::bench {
namespace {

/// A Vulkan device that is opened by hand: the same one as beneath `like`, with one queue.
vulkan::Handles open_device(const vulkan::Handles& like, Cleanup& cleanup) {
  const auto devices_of = [](const vulkan::Handles& handles) {
    std::uint32_t count = 0;
    check(WEFT_BENCH_LOAD(handles, vkEnumeratePhysicalDevices)(handles.instance, &count, nullptr));
    std::vector<VkPhysicalDevice> devices(count);
    check(WEFT_BENCH_LOAD(handles, vkEnumeratePhysicalDevices)(handles.instance, &count, devices.data()));
    return devices;
  };
  vulkan::Handles made{.loader = like.loader, .graphics = {.family = like.graphics.family}};
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo instance{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                      .pApplicationInfo = &application};
  const auto create_instance = WEFT_BENCH_LOAD(made, vkCreateInstance);
  check(create_instance(&instance, nullptr, &made.instance));
  cleanup.add([made] { WEFT_BENCH_LOAD(made, vkDestroyInstance)(made.instance, nullptr); });

  const std::vector<VkPhysicalDevice> known = devices_of(like);
  made.physical_device = devices_of(made).at(std::ranges::find(known, like.physical_device) - known.begin());
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, made.graphics.family, 1, &priority};
  const VkPhysicalDeviceVulkan13Features features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                                  .synchronization2 = VK_TRUE};
  const VkDeviceCreateInfo device{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, 0, 1, &queue};
  check(WEFT_BENCH_LOAD(made, vkCreateDevice)(made.physical_device, &device, nullptr, &made.device));
  cleanup.add([made] { WEFT_BENCH_LOAD(made, vkDestroyDevice)(made.device, nullptr); });
  WEFT_BENCH_LOAD(made, vkGetDeviceQueue)(made.device, made.graphics.family, 0, &made.graphics.queue);
  return made;
}

GpuOptions with_cache(const Bench& bench, std::string_view name) {
  GpuOptions options = bench.options;
  options.cache_directory = fmt::format("{}/{}", bench.scratch, name);
  return options;
}

/// A constant that no earlier run is likely to have used.
float new_salt() { return 1 + static_cast<float>(std::random_device()() >> 9U) / 0x1p23F; }

/// How long it takes a new device until so many kernels are ready. `describe(i)` gives each.
double time_kernels(const GpuOptions& options, std::uint32_t count,
                    const std::function<KernelDesc(std::uint32_t)>& describe) {
  const Gpu gpu = must(Gpu::create(options));
  const Stopwatch watch;
  std::vector<Kernel> kernels;
  kernels.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    kernels.push_back(gpu.kernel(describe(i)));
  }
  for (const Kernel& kernel : kernels) {
    must(kernel.status());
  }
  return watch.micros();
}

void compare_pipelines(Bench& bench, std::uint32_t count) {
  std::vector<float> salts(2 * count);
  std::ranges::generate(salts, new_salt);
  Raw raw(vulkan::handles(bench.gpu));
  VkPipelineCache cache = raw.pipeline_cache();
  const auto by_hand = [&] {
    const Stopwatch watch;
    for (std::uint32_t i = 0; i < count; ++i) {
      RawProgram program = filter_program(raw);
      raw.build_kernel(program, filter_comp(), salts[count + i], cache);
    }
    return watch.micros();
  };
  const auto from_spirv = [&](std::uint32_t i) {
    return KernelDesc{Shader::spirv(filter_comp()), {}, {{"salt", salts[i]}}};
  };
  const auto from_glsl = [&](std::uint32_t i) {
    return KernelDesc{
        Shader::glsl("#version 450\nlayout(local_size_x = 8, local_size_y = 8) in;\n"
                     "layout(binding = 0, rgba16f) uniform writeonly image2D result;\n"
                     "void main() { imageStore(result, ivec2(gl_GlobalInvocationID.xy), vec4(SALT)); }\n"),
        {{"SALT", fmt::format("{:.8f}", salts[i])}}};
  };
  const GpuOptions options = with_cache(bench, fmt::format("pipelines-{}", count));
  for (const char* state : {"cold", "warm"}) {
    bench.row(fmt::format("{} from SPIR-V, {}", count, state), time_kernels(options, count, from_spirv),
              "by hand, on one thread", by_hand());
    bench.row(fmt::format("{} from GLSL, {}", count, state), time_kernels(options, count, from_glsl));
  }
}

}  // namespace

void bench_starts(Bench& bench) {
  heading("From nothing to a finished frame, one run each");
  const Extent size = bench.quick ? Extent{16, 16} : Extent{256, 256};
  const auto chains_by_weft = [&](const GpuOptions& options) {
    const Stopwatch watch;
    Gpu gpu = must(Gpu::create(options));
    const WeftChains chains(gpu, size);
    run_frame(gpu.graph(), [&](Frame& frame) { chains.declare(frame, {.size = size}); });
    return watch.micros();
  };
  const auto chains_by_hand = [&] {
    const Stopwatch watch;
    Cleanup cleanup;
    Raw raw(open_device(vulkan::handles(bench.gpu), cleanup));
    RawChains chains(raw, size);
    chains.set_uniforms(0);
    raw.run([&](VkCommandBuffer commands) { chains.record(commands, RawChains::Order::level); });
    return watch.micros();
  };
  // Whichever came first would fill the driver's cache for the other.
  chains_by_hand();
  for (const char* state : {"cold", "warm"}) {
    bench.row(fmt::format("the chains, {}", state), chains_by_weft(with_cache(bench, "chains")), "by hand",
              chains_by_hand());
  }
  if (bench.quick) {
    return;
  }
  const FrameFile deferred = must(FrameFile::load(bench.frames + "/deferred.json"));
  for (const char* state : {"cold", "warm"}) {
    const Stopwatch watch;
    Gpu gpu = must(Gpu::create(with_cache(bench, "deferred")));
    Replay replay = must(Replayer(gpu).prepare(deferred.structure()));
    run_frame(gpu.graph(), [&](Frame& frame) { replay.declare(frame); });
    bench.row(fmt::format("a replay of deferred from GLSL, {}", state), watch.micros());
  }
}

void bench_pipelines(Bench& bench) {
  heading("Compute pipelines, one run each");
  compare_pipelines(bench, 1);
  compare_pipelines(bench, bench.quick ? 3 : 64);
}

}  // namespace weft::bench
