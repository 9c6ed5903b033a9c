#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "webgpu/api.hpp"

// All that Weft uses of wgpu-native beyond the standard webgpu.h. No other file includes wgpu.h.

namespace weft::webgpu::extensions {

/// Which extensions a device has turned on.
struct Enabled {
  std::uint32_t push_constant_bytes = 0;
  bool adapter_formats = false;  ///< Formats can do what they can on the adapter, beyond WebGPU's tables.
  bool wireframe = false;
  bool indirect_count = false;
  bool timestamps = false;  ///< Between commands, and not only around passes.
};

/// An instance on Vulkan, Metal or Direct3D 12.
Owned<WGPUInstance> create_instance();
std::vector<Owned<WGPUAdapter>> adapters(WGPUInstance instance);
/// Requests a device with the adapter's own limits, `features`, and the extensions that the adapter offers.
void request_device(WGPUAdapter adapter, std::vector<WGPUFeatureName> features, WGPUDeviceDescriptor descriptor,
                    WGPURequestDeviceCallbackInfo callback);
Enabled enabled(WGPUDevice device);

/// A texture format of normalised 16-bit numbers; undefined for any other.
WGPUTextureFormat norm16_format(Format format);

WGPUPipelineLayout create_layout(WGPUDevice device, WGPUPipelineLayoutDescriptor descriptor, WGPUShaderStage stages,
                                 std::uint32_t push_constant_bytes);
WGPURenderPipeline create_wireframe_pipeline(WGPUDevice device, WGPURenderPipelineDescriptor descriptor);

void push_constants(WGPURenderPassEncoder pass, WGPUShaderStage stages, const void* bytes, std::uint32_t size);
void push_constants(WGPURenderBundleEncoder bundle, WGPUShaderStage stages, const void* bytes, std::uint32_t size);
void push_constants(WGPUComputePassEncoder pass, const void* bytes, std::uint32_t size);
/// `count` is null unless the GPU gives the number of draws.
void draw_indirect(WGPURenderPassEncoder pass, bool indexed, WGPUBuffer records, std::uint64_t offset,
                   std::uint32_t draws, WGPUBuffer count, std::uint64_t count_offset);
void write_timestamp(WGPURenderPassEncoder pass, WGPUQuerySet queries, std::uint32_t index);
/// The nanoseconds in one tick of a timestamp.
double timestamp_period(WGPUQueue queue);

/// Gives a ticket for `wait`.
std::uint64_t submit(WGPUQueue queue, std::span<const WGPUCommandBuffer> commands);
/// Runs the callbacks of finished work, without waiting.
void poll(WGPUDevice device);
/// The same, after waiting for one submission; with no ticket, for all.
void wait(WGPUDevice device, std::optional<std::uint64_t> ticket = {});

}  // namespace weft::webgpu::extensions
