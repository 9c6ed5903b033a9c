#include "hand.hpp"

#include <algorithm>
#include <ctime>

#include "webgpu/extensions.hpp"

namespace weft::bench {
namespace {

constexpr Goal within_a_tenth{1.1};

template <class Entry>
void number(std::vector<Entry>& entries) {
  for (std::uint32_t i = 0; i < entries.size(); ++i) {
    entries[i].binding = i;
  }
}

}  // namespace

double thread_micros() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
}

Owned<WGPUShaderModule> Hand::module(std::string_view wgsl) const {
  const WGPUShaderSourceWGSL code{{.sType = WGPUSType_ShaderSourceWGSL}, webgpu::to_webgpu(wgsl)};
  const WGPUShaderModuleDescriptor descriptor{.nextInChain = &code.chain};
  return Owned<WGPUShaderModule>(wgpuDeviceCreateShaderModule(device, &descriptor));
}

Owned<WGPURenderPipeline> Hand::pipeline(const HandPipeline& desc) const {
  const Owned<WGPUShaderModule> code = module(desc.wgsl);
  const Owned<WGPUPipelineLayout> layout(webgpu::extensions::create_layout(
      device, {.bindGroupLayoutCount = desc.groups.size(), .bindGroupLayouts = desc.groups.data()},
      WGPUShaderStage_Vertex, desc.vertex_constant_bytes));
  const WGPUColorTargetState target{.format = WGPUTextureFormat_RGBA8Unorm, .writeMask = WGPUColorWriteMask_All};
  const WGPUFragmentState fragment{
      .module = code.get(), .entryPoint = webgpu::to_webgpu("fragment"), .targetCount = 1, .targets = &target};
  const WGPURenderPipelineDescriptor descriptor{.layout = layout.get(),
                                                .vertex = {.module = code.get(),
                                                           .entryPoint = webgpu::to_webgpu("vertex"),
                                                           .bufferCount = desc.streams.size(),
                                                           .buffers = desc.streams.data()},
                                                .primitive = {.topology = WGPUPrimitiveTopology_TriangleList},
                                                .depthStencil = desc.depth,
                                                .multisample = {.count = 1, .mask = ~0U},
                                                .fragment = &fragment};
  return Owned<WGPURenderPipeline>(wgpuDeviceCreateRenderPipeline(device, &descriptor));
}

WGPUTextureView Hand::view(WGPUTexture texture) {
  return views_.emplace_back(wgpuTextureCreateView(texture, nullptr)).get();
}

WGPUTextureView Hand::image(WGPUTextureFormat format, WGPUTextureUsage usage) {
  const WGPUTextureDescriptor descriptor{.usage = usage,
                                         .dimension = WGPUTextureDimension_2D,
                                         .size = {side, side, 1},
                                         .format = format,
                                         .mipLevelCount = 1,
                                         .sampleCount = 1};
  return view(Owned<WGPUTexture>(wgpuDeviceCreateTexture(device, &descriptor)).get());
}

WGPUSampler Hand::sampler() {
  const WGPUSamplerDescriptor descriptor{.magFilter = WGPUFilterMode_Linear,
                                         .minFilter = WGPUFilterMode_Linear,
                                         .mipmapFilter = WGPUMipmapFilterMode_Linear,
                                         .lodMaxClamp = 32,
                                         .maxAnisotropy = 1};
  return samplers_.emplace_back(wgpuDeviceCreateSampler(device, &descriptor)).get();
}

WGPUBindGroupLayout Hand::layout(std::vector<WGPUBindGroupLayoutEntry> entries) {
  number(entries);
  const WGPUBindGroupLayoutDescriptor descriptor{.entryCount = entries.size(), .entries = entries.data()};
  return layouts_.emplace_back(wgpuDeviceCreateBindGroupLayout(device, &descriptor)).get();
}

WGPUBindGroup Hand::group(WGPUBindGroupLayout layout, std::vector<WGPUBindGroupEntry> entries) {
  number(entries);
  const WGPUBindGroupDescriptor descriptor{.layout = layout, .entryCount = entries.size(), .entries = entries.data()};
  return groups_.emplace_back(wgpuDeviceCreateBindGroup(device, &descriptor)).get();
}

std::vector<LastingImage> pictures(const Gpu& gpu, std::uint32_t count) {
  std::vector<LastingImage> made(count);
  std::ranges::generate(made, [&] { return gpu.image("picture", picture); });
  return made;
}

std::vector<Texture> materials(const Gpu& gpu, std::uint32_t count) {
  std::vector<Texture> made(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    made[i] = gpu.texture("material", {Format::rgba8_unorm, {1, 1}}, bytes_of(0xFF102030U + i * 0x030201U));
  }
  return made;
}

void compare(Bench& bench, std::string_view what, const std::vector<std::function<Times()>>& contenders,
             const LastingImage& by_weft, const LastingImage& by_hand) {
  std::array<int, 2> frames{};
  const auto run = [&](std::size_t which) {
    ++frames.at(which);
    return contenders[which]();
  };
  const std::vector<Times> times = bench.race({[&] { return run(0); }, [&] { return run(1); }});
  // A picture depends on its frame's number, and how many frames a turn has depends on the time.
  while (frames[0] != frames[1]) {
    run(frames[0] < frames[1] ? 0 : 1);
  }
  std::array<Readback, 2> tickets;
  run_frame(bench.gpu.graph(), [&](Frame& frame) {
    tickets = {frame.readback("weft", frame.import(by_weft)), frame.readback("hand", frame.import(by_hand))};
  });
  const auto pixels = must(tickets[0].wait());
  if (!std::ranges::equal(pixels, must(tickets[1].wait())) ||
      std::ranges::count(pixels, std::byte{0}) == std::ssize(pixels)) {
    throw std::runtime_error(fmt::format("{}: the pictures differ, or are empty", what));
  }
  bench.row(what, times[0].cpu, "by hand", times[1].cpu, within_a_tenth);
}

}  // namespace weft::bench
