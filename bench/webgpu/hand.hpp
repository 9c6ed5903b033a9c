#pragma once

#include <webgpu/wgpu.h>

#include <span>

#include "../gpu/bench.hpp"
#include "webgpu/api.hpp"

// What the frames share: the hand-written side's objects, and the race. The hand-written code keeps its textures and
// bind groups, sets no state twice, and only records and submits.

namespace weft::bench {

using webgpu::Owned;

inline constexpr std::uint32_t side = 16;
inline constexpr ImageDesc picture{Format::rgba8_unorm, {side, side}};

/// The time that this thread has run. Unlike the clock, it stands still while a software driver's threads take the
/// core.
double thread_micros();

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

/// A render pipeline to `picture`, whose shader has the entry points "vertex" and "fragment".
struct HandPipeline {
  std::string_view wgsl;
  std::vector<WGPUBindGroupLayout> groups{};
  std::uint32_t vertex_constant_bytes = 0;
  std::vector<WGPUVertexBufferLayout> streams{};
  const WGPUDepthStencilState* depth = nullptr;
};

/// WebGPU objects made by hand on Weft's device. They live as long as this.
class Hand {
 public:
  explicit Hand(const Gpu& gpu) : device(webgpu::handles(gpu).device), queue(wgpuDeviceGetQueue(device)) {}

  [[nodiscard]] Owned<WGPUShaderModule> module(std::string_view wgsl) const;
  [[nodiscard]] Owned<WGPURenderPipeline> pipeline(const HandPipeline& desc) const;
  WGPUTextureView view(WGPUTexture texture);
  /// The view of a new texture of `picture`'s size.
  WGPUTextureView image(WGPUTextureFormat format, WGPUTextureUsage usage);
  /// Filters as `sampler::linear` does.
  WGPUSampler sampler();
  /// In both, bindings count from 0.
  WGPUBindGroupLayout layout(std::vector<WGPUBindGroupLayoutEntry> entries);
  WGPUBindGroup group(WGPUBindGroupLayout layout, std::vector<WGPUBindGroupEntry> entries);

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
  std::vector<Owned<WGPUSampler>> samplers_;
  std::vector<Owned<WGPUBindGroupLayout>> layouts_;
  std::vector<Owned<WGPUBindGroup>> groups_;
};

inline constexpr WGPUBindGroupLayoutEntry texture_entry{
    .visibility = WGPUShaderStage_Fragment,
    .texture = {.sampleType = WGPUTextureSampleType_Float, .viewDimension = WGPUTextureViewDimension_2D}};
inline constexpr WGPUBindGroupLayoutEntry sampler_entry{.visibility = WGPUShaderStage_Fragment,
                                                        .sampler = {.type = WGPUSamplerBindingType_Filtering}};

/// Begins a pass that clears its targets to zero, and keeps the colour.
inline Owned<WGPURenderPassEncoder> begin_pass(WGPUCommandEncoder encoder, WGPUTextureView color,
                                               WGPUTextureView depth = nullptr) {
  const WGPURenderPassColorAttachment kept{.view = color,
                                           .depthSlice = WGPU_DEPTH_SLICE_UNDEFINED,
                                           .loadOp = WGPULoadOp_Clear,
                                           .storeOp = WGPUStoreOp_Store};
  const WGPURenderPassDepthStencilAttachment dropped{
      .view = depth, .depthLoadOp = WGPULoadOp_Clear, .depthStoreOp = WGPUStoreOp_Discard};
  const WGPURenderPassDescriptor descriptor{.colorAttachmentCount = 1,
                                            .colorAttachments = &kept,
                                            .depthStencilAttachment = depth != nullptr ? &dropped : nullptr};
  return Owned<WGPURenderPassEncoder>(wgpuCommandEncoderBeginRenderPass(encoder, &descriptor));
}

std::vector<LastingImage> pictures(const Gpu& gpu, std::uint32_t count);
/// Textures of one texel, each of another colour.
std::vector<Texture> materials(const Gpu& gpu, std::uint32_t count);

/// Races Weft, the first contender, against the second, and prints the row after checking that both drew the same.
void compare(Bench& bench, std::string_view what, const std::vector<std::function<Times()>>& contenders,
             const LastingImage& by_weft, const LastingImage& by_hand);

void bench_filters(Bench& bench);
void bench_effects(Bench& bench);
void bench_sprites(Bench& bench, std::uint32_t passes, std::uint32_t draws);
void bench_meshes(Bench& bench);

}  // namespace weft::bench
