// The CPU time of a warm frame: Weft on WebGPU beside the same frame written by hand on wgpu, on one device and in one
// run. The hand-written code keeps its textures and bind groups, and only records and submits.

#include <webgpu/wgpu.h>

#include <ctime>

#include "../gpu/bench.hpp"
#include "webgpu/api.hpp"

namespace weft::bench {
namespace {

using webgpu::Owned;

constexpr std::uint32_t side = 16;
constexpr std::uint32_t chain_count = 12;
constexpr std::uint32_t chain_length = 16;
constexpr std::uint32_t filter_count = chain_count * chain_length;
constexpr std::uint32_t uniform_stride = 256;
constexpr std::uint32_t material_count = 64;
constexpr Goal within_a_tenth{1.1};
constexpr ImageDesc picture{Format::rgba8_unorm, {side, side}};

/// The time that this thread has run. Unlike the clock, it stands still while a software driver's threads take the
/// core.
double thread_micros() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
}

/// Declares a frame, submits it and waits for it.
template <class Declare>
Times run_weft(Graph& graph, Declare declare) {
  const double start = thread_micros();
  Frame frame = graph.frame();
  declare(frame);
  must(frame.submit());
  const double cpu = thread_micros() - start;
  must(graph.wait());
  return {.cpu = cpu};
}

/// WebGPU objects made by hand on Weft's device.
class Hand {
 public:
  explicit Hand(const Gpu& gpu) : device(webgpu::handles(gpu).device), queue(wgpuDeviceGetQueue(device)) {}

  [[nodiscard]] Owned<WGPUShaderModule> module(std::string_view wgsl) const {
    const WGPUShaderSourceWGSL code{{.sType = WGPUSType_ShaderSourceWGSL}, webgpu::to_webgpu(wgsl)};
    const WGPUShaderModuleDescriptor descriptor{.nextInChain = &code.chain};
    return Owned<WGPUShaderModule>(wgpuDeviceCreateShaderModule(device, &descriptor));
  }

  WGPUTextureView view(WGPUTexture texture) {
    return views_.emplace_back(wgpuTextureCreateView(texture, nullptr)).get();
  }

  /// Bindings count from 0.
  WGPUBindGroup group(WGPUBindGroupLayout layout, std::vector<WGPUBindGroupEntry> entries) {
    for (std::uint32_t i = 0; i < entries.size(); ++i) {
      entries[i].binding = i;
    }
    const WGPUBindGroupDescriptor descriptor{.layout = layout, .entryCount = entries.size(), .entries = entries.data()};
    return groups_.emplace_back(wgpuDeviceCreateBindGroup(device, &descriptor)).get();
  }

  /// Records a frame, submits it and waits for it.
  template <class Record>
  Times run(Record record) const {
    const double start = thread_micros();
    {
      const Owned<WGPUCommandEncoder> encoder(wgpuDeviceCreateCommandEncoder(device, nullptr));
      record(encoder.get());
      const Owned<WGPUCommandBuffer> commands(wgpuCommandEncoderFinish(encoder.get(), nullptr));
      WGPUCommandBuffer handle = commands.get();
      wgpuQueueSubmit(queue.get(), 1, &handle);
    }
    const double cpu = thread_micros() - start;
    wgpuDevicePoll(device, 1, nullptr);
    return {.cpu = cpu};
  }

  WGPUDevice device;
  Owned<WGPUQueue> queue;

 private:
  std::vector<Owned<WGPUTextureView>> views_;
  std::vector<Owned<WGPUBindGroup>> groups_;
};

/// Prints the row, after checking that both drew the same.
void compare(Bench& bench, std::string_view what, const std::vector<std::function<Times()>>& contenders,
             const LastingImage& by_weft, const LastingImage& by_hand) {
  const std::vector<Times> times = bench.race(contenders);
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

float amount_of(std::uint32_t frame, std::uint32_t filter) { return static_cast<float>((frame + filter) % 8) / 255; }

constexpr const char* filter_glsl = R"(
  layout(local_size_x = 8, local_size_y = 8) in;
  uniform texture2D source;
  layout(rgba8) uniform writeonly image2D result;
  uniform Settings { float amount; };
  void main() { ivec2 at = ivec2(gl_GlobalInvocationID); imageStore(result, at, texelFetch(source, at, 0) + amount); })";

constexpr std::string_view filter_wgsl = R"(
  @group(0) @binding(0) var source: texture_2d<f32>;
  @group(0) @binding(1) var result: texture_storage_2d<rgba8unorm, write>;
  @group(0) @binding(2) var<uniform> amount: f32;
  @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
    textureStore(result, id.xy, textureLoad(source, id.xy, 0) + amount);
  })";

/// Chains of filters, each from one lasting image to another, with uniforms that change in every frame.
void bench_filters(Bench& bench) {
  const Gpu& gpu = bench.gpu;
  const auto images = [&](std::uint32_t count) {
    std::vector<LastingImage> made(count);
    std::ranges::generate(made, [&] { return gpu.image("image", picture); });
    return made;
  };
  const LastingImage source = gpu.image("source", picture);
  const std::vector<LastingImage> weft_ends = images(chain_count);
  const std::vector<LastingImage> hand_images = images(2 * chain_count);
  const LastingBuffer uniforms = gpu.buffer("uniforms", filter_count * uniform_stride);
  const Kernel kernel = gpu.kernel(
      {Shader::glsl(std::string("#extension GL_EXT_samplerless_texture_functions : require") + filter_glsl)});
  std::uint32_t weft_frames = 0;
  const auto by_weft = [&] {
    ++weft_frames;
    return run_weft(bench.gpu.graph(), [&](Frame& frame) {
      const Image start = frame.import(source);
      for (std::uint32_t chain = 0; chain < chain_count; ++chain) {
        Image last = start;
        for (std::uint32_t i = 0; i < chain_length; ++i) {
          Image next = i + 1 < chain_length ? frame.image("between", picture) : frame.import(weft_ends[chain]);
          frame.dispatch("filter", kernel,
                         {{"source", last},
                          {"result", overwrite(next)},
                          {"amount", amount_of(weft_frames, chain * chain_length + i)}});
          last = next;
        }
      }
    });
  };

  Hand hand(gpu);
  const Owned<WGPUShaderModule> module = hand.module(filter_wgsl);
  const WGPUComputePipelineDescriptor descriptor{
      .compute = {.module = module.get(), .entryPoint = webgpu::to_webgpu("main")}};
  const Owned<WGPUComputePipeline> pipeline(wgpuDeviceCreateComputePipeline(hand.device, &descriptor));
  const Owned<WGPUBindGroupLayout> layout(wgpuComputePipelineGetBindGroupLayout(pipeline.get(), 0));
  std::vector<WGPUBindGroup> groups;
  WGPUTextureView start = hand.view(webgpu::texture(source));
  for (std::uint32_t chain = 0; chain < chain_count; ++chain) {
    const std::array pair{hand.view(webgpu::texture(hand_images[2 * chain])),
                          hand.view(webgpu::texture(hand_images[2 * chain + 1]))};
    for (std::uint32_t i = 0; i < chain_length; ++i) {
      groups.push_back(hand.group(
          layout.get(), {{.textureView = i == 0 ? start : pair[1 - i % 2]},
                         {.textureView = pair[i % 2]},
                         {.buffer = webgpu::buffer(uniforms), .offset = groups.size() * uniform_stride, .size = 16}}));
    }
  }
  std::vector<float> values(filter_count * uniform_stride / 4);
  std::uint32_t hand_frames = 0;
  const auto by_hand = [&] {
    ++hand_frames;
    return hand.run([&](WGPUCommandEncoder encoder) {
      for (std::uint32_t i = 0; i < filter_count; ++i) {
        values[i * uniform_stride / 4] = amount_of(hand_frames, i);
      }
      wgpuQueueWriteBuffer(hand.queue.get(), webgpu::buffer(uniforms), 0, values.data(), values.size() * 4);
      const Owned<WGPUComputePassEncoder> pass(wgpuCommandEncoderBeginComputePass(encoder, nullptr));
      wgpuComputePassEncoderSetPipeline(pass.get(), pipeline.get());
      for (std::uint32_t i = 0; i < filter_count; ++i) {
        wgpuComputePassEncoderSetBindGroup(pass.get(), 0, groups[i % chain_count * chain_length + i / chain_count], 0,
                                           nullptr);
        wgpuComputePassEncoderDispatchWorkgroups(pass.get(), side / 8, side / 8, 1);
      }
      wgpuComputePassEncoderEnd(pass.get());
    });
  };
  compare(bench, fmt::format("{} dispatches in {} chains", filter_count, chain_count), {by_weft, by_hand},
          weft_ends.back(), hand_images.back());
}

constexpr const char* sprite_vertex = R"(
  layout(push_constant) uniform Sprite { vec2 place; };
  void main() { gl_Position = vec4(place + 0.25 * vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1), 0, 1); })";

constexpr const char* sprite_fragment = R"(#extension GL_EXT_samplerless_texture_functions : require
  uniform texture2D material;
  out vec4 color;
  void main() { color = texelFetch(material, ivec2(0), 0); })";

constexpr std::string_view sprite_wgsl = R"(
  var<push_constant> place: vec2f;
  @group(0) @binding(0) var material: texture_2d<f32>;
  @vertex fn vertex(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4f(place + 0.25 * vec2f(vec2u(i & 1, i >> 1)), 0, 1);
  }
  @fragment fn fragment() -> @location(0) vec4f { return textureLoad(material, vec2u(0), 0); })";

std::array<float, 2> place_of(std::uint32_t draw) {
  return {static_cast<float>(draw % 15) / 8 - 1, static_cast<float>(draw / 15 % 15) / 8 - 1};
}

Owned<WGPURenderPipeline> sprite_pipeline(const Hand& hand, WGPUBindGroupLayout group) {
  const Owned<WGPUShaderModule> module = hand.module(sprite_wgsl);
  const WGPUPushConstantRange range{WGPUShaderStage_Vertex, 0, 8};
  const WGPUPipelineLayoutExtras extras{{.sType = static_cast<WGPUSType>(WGPUSType_PipelineLayoutExtras)}, 1, &range};
  const WGPUPipelineLayoutDescriptor groups{
      .nextInChain = &extras.chain, .bindGroupLayoutCount = 1, .bindGroupLayouts = &group};
  const Owned<WGPUPipelineLayout> layout(wgpuDeviceCreatePipelineLayout(hand.device, &groups));
  const WGPUColorTargetState target{.format = WGPUTextureFormat_RGBA8Unorm, .writeMask = WGPUColorWriteMask_All};
  const WGPUFragmentState fragment{
      .module = module.get(), .entryPoint = webgpu::to_webgpu("fragment"), .targetCount = 1, .targets = &target};
  const WGPURenderPipelineDescriptor descriptor{
      .layout = layout.get(),
      .vertex = {.module = module.get(), .entryPoint = webgpu::to_webgpu("vertex")},
      .primitive = {.topology = WGPUPrimitiveTopology_TriangleList},
      .multisample = {.count = 1, .mask = ~0U},
      .fragment = &fragment};
  return Owned<WGPURenderPipeline>(wgpuDeviceCreateRenderPipeline(hand.device, &descriptor));
}

/// Raster passes to targets of their own, in which each draw has its own constants and material.
void bench_sprites(Bench& bench, std::uint32_t passes, std::uint32_t draws) {
  const Gpu& gpu = bench.gpu;
  std::vector<Texture> materials;
  materials.reserve(material_count);
  for (std::uint32_t i = 0; i < material_count; ++i) {
    materials.push_back(gpu.texture("material", {Format::rgba8_unorm, {1, 1}}, bytes_of(0xFF000000U + i * 0x030201U)));
  }
  std::vector<LastingImage> targets(2 * passes);
  std::ranges::generate(targets, [&] { return gpu.image("target", picture); });
  const Pipeline pipeline =
      gpu.pipeline({.vertex = Shader::glsl(sprite_vertex), .fragment = Shader::glsl(sprite_fragment)});
  const auto by_weft = [&] {
    return run_weft(bench.gpu.graph(), [&](Frame& frame) {
      for (std::uint32_t pass = 0; pass < passes; ++pass) {
        Image target = frame.import(targets[pass]);
        frame.raster("sprites", {.color = {{target, clear()}}}, {}, [&](Draw& draw) {
          draw.pipeline(pipeline);
          for (std::uint32_t i = 0; i < draws; ++i) {
            draw.bind({{"material", materials[i % material_count]}, {"place", place_of(i)}});
            draw.draw(3);
          }
        });
      }
    });
  };

  Hand hand(gpu);
  const WGPUBindGroupLayoutEntry entry{
      .visibility = WGPUShaderStage_Fragment,
      .texture = {.sampleType = WGPUTextureSampleType_Float, .viewDimension = WGPUTextureViewDimension_2D}};
  const WGPUBindGroupLayoutDescriptor entries{.entryCount = 1, .entries = &entry};
  const Owned<WGPUBindGroupLayout> layout(wgpuDeviceCreateBindGroupLayout(hand.device, &entries));
  const Owned<WGPURenderPipeline> native = sprite_pipeline(hand, layout.get());
  std::vector<WGPUBindGroup> groups(material_count);
  std::ranges::transform(materials, groups.begin(), [&](const Texture& material) {
    return hand.group(layout.get(), {{.textureView = hand.view(webgpu::texture(material))}});
  });
  std::vector<WGPUTextureView> views(passes);
  std::transform(targets.begin() + passes, targets.end(), views.begin(),
                 [&](const LastingImage& target) { return hand.view(webgpu::texture(target)); });
  const auto by_hand = [&] {
    return hand.run([&](WGPUCommandEncoder encoder) {
      for (WGPUTextureView view : views) {
        const WGPURenderPassColorAttachment color{.view = view,
                                                  .depthSlice = WGPU_DEPTH_SLICE_UNDEFINED,
                                                  .loadOp = WGPULoadOp_Clear,
                                                  .storeOp = WGPUStoreOp_Store};
        const WGPURenderPassDescriptor descriptor{.colorAttachmentCount = 1, .colorAttachments = &color};
        const Owned<WGPURenderPassEncoder> pass(wgpuCommandEncoderBeginRenderPass(encoder, &descriptor));
        wgpuRenderPassEncoderSetPipeline(pass.get(), native.get());
        for (std::uint32_t i = 0; i < draws; ++i) {
          const auto place = place_of(i);
          wgpuRenderPassEncoderSetBindGroup(pass.get(), 0, groups[i % material_count], 0, nullptr);
          wgpuRenderPassEncoderSetPushConstants(pass.get(), WGPUShaderStage_Vertex, 0, sizeof(place), &place);
          wgpuRenderPassEncoderDraw(pass.get(), 3, 1, 0, 0);
        }
        wgpuRenderPassEncoderEnd(pass.get());
      }
    });
  };
  compare(bench, fmt::format("{} raster passes of {} draws", passes, draws), {by_weft, by_hand}, targets.front(),
          targets.back());
}

int run() {
  const GpuOptions options{.backend = "webgpu"};
  Gpu gpu = must(Gpu::create(options));
  Bench bench{gpu, options};
  fmt::print("{}, {}: medians; a ratio is the first time over the second\n", gpu.info().name, gpu.info().driver);
  heading("CPU time of a warm frame on WebGPU");
  bench_filters(bench);
  bench_sprites(bench, 48, 4);
  bench_sprites(bench, 4, 500);
  fmt::print("\n{} targets missed\n", bench.missed);
  return gpu.stats().validation_messages == 0 ? 0 : 3;
}

}  // namespace
}  // namespace weft::bench

int main(int argc, char** /*argv*/) {
  if (argc > 1) {
    fmt::print(
        "usage: weft-bench-webgpu\n\nWEFT_DEVICE chooses the device. A missed target is printed, and is no failure.\n");
    return 2;
  }
  try {
    return weft::bench::run();
  } catch (const std::exception& error) {
    fmt::print(stderr, "weft-bench-webgpu: {}\n", error.what());
    return 1;
  }
}
