// Frames of many passes that are given as data.

#include "hand.hpp"

namespace weft::bench {
namespace {

constexpr std::uint32_t chain_count = 12;
constexpr std::uint32_t chain_length = 16;
constexpr std::uint32_t filter_count = chain_count * chain_length;
constexpr std::uint32_t uniform_stride = 256;
constexpr std::uint32_t effect_count = 20;

float amount_of(std::uint32_t frame, std::uint32_t filter) { return static_cast<float>((frame + filter) % 8) / 255; }

constexpr const char* filter_glsl = R"(#extension GL_EXT_samplerless_texture_functions : require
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

constexpr const char* effect_glsl = R"(
  uniform texture2D source;
  uniform sampler linear;
  uniform Settings { float amount; };
  layout(location = 0) in vec2 uv;
  out vec4 color;
  void main() { color = texture(sampler2D(source, linear), uv) + amount; })";

constexpr std::string_view effect_wgsl = R"(
  @group(0) @binding(0) var source: texture_2d<f32>;
  @group(0) @binding(1) var linear: sampler;
  @group(0) @binding(2) var<uniform> amount: f32;
  struct Corner { @builtin(position) at: vec4f, @location(0) uv: vec2f }
  @vertex fn vertex(@builtin(vertex_index) i: u32) -> Corner {
    let uv = 2 * vec2f(vec2u(i & 1, i >> 1));
    return Corner(vec4f(2 * uv.x - 1, 1 - 2 * uv.y, 0, 1), uv);
  }
  @fragment fn fragment(in: Corner) -> @location(0) vec4f { return textureSample(source, linear, in.uv) + amount; })";

}  // namespace

/// Chains of filters, each from one lasting image to another, with uniforms that change in every frame.
void bench_filters(Bench& bench) {
  const Gpu& gpu = bench.gpu;
  const LastingImage source = gpu.image("source", picture);
  const std::vector<LastingImage> weft_ends = pictures(gpu, chain_count);
  const std::vector<LastingImage> hand_images = pictures(gpu, 2 * chain_count);
  const LastingBuffer uniforms = gpu.buffer("uniforms", filter_count * uniform_stride);
  const Kernel kernel = gpu.kernel({Shader::glsl(filter_glsl)});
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

/// One chain of fullscreen passes through transients, with uniforms that change in every frame.
void bench_effects(Bench& bench) {
  const Gpu& gpu = bench.gpu;
  const Texture source = materials(gpu, 1)[0];
  const std::vector<LastingImage> ends = pictures(gpu, 2);
  const Pipeline pipeline = gpu.pipeline({.fragment = Shader::glsl(effect_glsl)});
  std::uint32_t weft_frames = 0;
  const auto by_weft = [&] {
    ++weft_frames;
    return run_weft(bench.gpu.graph(), [&](Frame& frame) {
      Image last;
      for (std::uint32_t i = 0; i < effect_count; ++i) {
        Image next = i + 1 < effect_count ? frame.image("between", picture) : frame.import(ends[0]);
        frame.fullscreen(
            "effect", pipeline, next,
            {i == 0 ? Binding("source", source) : Binding("source", last), {"amount", amount_of(weft_frames, i)}});
        last = next;
      }
    });
  };

  Hand hand(gpu);
  const LastingBuffer uniforms = gpu.buffer("uniforms", effect_count * uniform_stride);
  WGPUBuffer amounts = webgpu::buffer(uniforms);
  WGPUBindGroupLayout layout = hand.layout({texture_entry,
                                            sampler_entry,
                                            {.visibility = WGPUShaderStage_Fragment,
                                             .buffer = {.type = WGPUBufferBindingType_Uniform, .minBindingSize = 16}}});
  const Owned<WGPURenderPipeline> native = hand.pipeline({effect_wgsl, {layout}});
  const WGPUTextureUsage usage = WGPUTextureUsage_RenderAttachment | WGPUTextureUsage_TextureBinding;
  const std::array pair{hand.image(WGPUTextureFormat_RGBA8Unorm, usage),
                        hand.image(WGPUTextureFormat_RGBA8Unorm, usage)};
  WGPUTextureView end = hand.view(webgpu::texture(ends[1]));
  WGPUSampler linear = hand.sampler();
  std::array<WGPUBindGroup, effect_count> groups{};
  for (std::uint32_t i = 0; i < effect_count; ++i) {
    groups[i] = hand.group(layout, {{.textureView = i == 0 ? hand.view(webgpu::texture(source)) : pair[1 - i % 2]},
                                    {.sampler = linear},
                                    {.buffer = amounts, .offset = std::uint64_t{i} * uniform_stride, .size = 16}});
  }
  std::vector<float> values(effect_count * uniform_stride / 4);
  std::uint32_t hand_frames = 0;
  const auto by_hand = [&] {
    ++hand_frames;
    return hand.run([&](WGPUCommandEncoder encoder) {
      for (std::uint32_t i = 0; i < effect_count; ++i) {
        values[i * uniform_stride / 4] = amount_of(hand_frames, i);
        const Owned<WGPURenderPassEncoder> pass = begin_pass(encoder, i + 1 < effect_count ? pair[i % 2] : end);
        wgpuRenderPassEncoderSetPipeline(pass.get(), native.get());
        wgpuRenderPassEncoderSetBindGroup(pass.get(), 0, groups[i], 0, nullptr);
        wgpuRenderPassEncoderDraw(pass.get(), 3, 1, 0, 0);
        wgpuRenderPassEncoderEnd(pass.get());
      }
      wgpuQueueWriteBuffer(hand.queue.get(), amounts, 0, values.data(), values.size() * 4);
    });
  };
  compare(bench, fmt::format("{} fullscreen passes in a chain", effect_count), {by_weft, by_hand}, ends[0], ends[1]);
}

}  // namespace weft::bench
