#include "webgpu/extensions.hpp"

#include <webgpu/wgpu.h>

#include <algorithm>

namespace weft::webgpu::extensions {
namespace {

constexpr WGPUNativeFeature wanted_features[] = {
    WGPUNativeFeature_PushConstants,
    WGPUNativeFeature_TextureAdapterSpecificFormatFeatures,
    WGPUNativeFeature_MultiDrawIndirectCount,
    WGPUNativeFeature_VertexWritableStorage,
    WGPUNativeFeature_TextureFormat16bitNorm,
    WGPUNativeFeature_PolygonModeLine,
    WGPUNativeFeature_TimestampQueryInsideEncoders,
    WGPUNativeFeature_TimestampQueryInsidePasses,
    WGPUNativeFeature_ShaderF64,
    WGPUNativeFeature_ShaderI16,
    WGPUNativeFeature_ShaderInt64,
    WGPUNativeFeature_ShaderPrimitiveIndex,
    WGPUNativeFeature_ShaderEarlyDepthTest,
    WGPUNativeFeature_Subgroup,
};

constexpr WGPUSType type_of(WGPUNativeSType type) { return static_cast<WGPUSType>(type); }

}  // namespace

Owned<WGPUInstance> create_instance() {
  const WGPUInstanceExtras extras{.chain = {.sType = type_of(WGPUSType_InstanceExtras)},
                                  .backends = WGPUInstanceBackend_Primary};
  const WGPUInstanceDescriptor descriptor{.nextInChain = &extras.chain};
  return Owned<WGPUInstance>(wgpuCreateInstance(&descriptor));
}

std::vector<Owned<WGPUAdapter>> adapters(WGPUInstance instance) {
  std::vector<WGPUAdapter> found(wgpuInstanceEnumerateAdapters(instance, nullptr, nullptr));
  if (!found.empty()) {
    found.resize(wgpuInstanceEnumerateAdapters(instance, nullptr, found.data()));
  }
  return {found.begin(), found.end()};
}

void request_device(WGPUAdapter adapter, std::vector<WGPUFeatureName> features, WGPUDeviceDescriptor descriptor,
                    WGPURequestDeviceCallbackInfo callback) {
  for (const WGPUNativeFeature feature : wanted_features) {
    features.push_back(static_cast<WGPUFeatureName>(feature));
  }
  std::erase_if(features, [adapter](WGPUFeatureName feature) { return wgpuAdapterHasFeature(adapter, feature) == 0; });
  WGPUNativeLimits native{.chain = {.sType = type_of(WGPUSType_NativeLimits)}};
  WGPULimits limits{.nextInChain = &native.chain};
  wgpuAdapterGetLimits(adapter, &limits);
  descriptor.requiredFeatureCount = features.size();
  descriptor.requiredFeatures = features.data();
  descriptor.requiredLimits = &limits;
  wgpuAdapterRequestDevice(adapter, &descriptor, callback);
}

Enabled enabled(WGPUDevice device) {
  const auto has = [device](auto feature) {
    return wgpuDeviceHasFeature(device, static_cast<WGPUFeatureName>(feature)) != 0;
  };
  WGPUNativeLimits native{.chain = {.sType = type_of(WGPUSType_NativeLimits)}};
  WGPULimits limits{.nextInChain = &native.chain};
  wgpuDeviceGetLimits(device, &limits);
  return {.push_constant_bytes = has(WGPUNativeFeature_PushConstants) ? native.maxPushConstantSize : 0,
          .adapter_formats = has(WGPUNativeFeature_TextureAdapterSpecificFormatFeatures),
          .wireframe = has(WGPUNativeFeature_PolygonModeLine),
          .indirect_count = has(WGPUNativeFeature_MultiDrawIndirectCount),
          .timestamps = has(WGPUFeatureName_TimestampQuery) && has(WGPUNativeFeature_TimestampQueryInsideEncoders) &&
                        has(WGPUNativeFeature_TimestampQueryInsidePasses)};
}

WGPUTextureFormat norm16_format(Format format) {
  const auto standard = [](WGPUNativeTextureFormat native) { return static_cast<WGPUTextureFormat>(native); };
  switch (format) {
    case Format::r16_unorm: return standard(WGPUNativeTextureFormat_R16Unorm);
    case Format::r16_snorm: return standard(WGPUNativeTextureFormat_R16Snorm);
    case Format::rg16_unorm: return standard(WGPUNativeTextureFormat_Rg16Unorm);
    case Format::rg16_snorm: return standard(WGPUNativeTextureFormat_Rg16Snorm);
    case Format::rgba16_unorm: return standard(WGPUNativeTextureFormat_Rgba16Unorm);
    case Format::rgba16_snorm: return standard(WGPUNativeTextureFormat_Rgba16Snorm);
    default: return WGPUTextureFormat_Undefined;
  }
}

WGPUPipelineLayout create_layout(WGPUDevice device, WGPUPipelineLayoutDescriptor descriptor, WGPUShaderStage stages,
                                 std::uint32_t push_constant_bytes) {
  const WGPUPushConstantRange range{stages, 0, push_constant_bytes};
  const WGPUPipelineLayoutExtras extras{{.sType = type_of(WGPUSType_PipelineLayoutExtras)}, 1, &range};
  descriptor.nextInChain = push_constant_bytes > 0 ? &extras.chain : nullptr;
  return wgpuDeviceCreatePipelineLayout(device, &descriptor);
}

WGPURenderPipeline create_wireframe_pipeline(WGPUDevice device, WGPURenderPipelineDescriptor descriptor) {
  const WGPUPrimitiveStateExtras extras{{.sType = type_of(WGPUSType_PrimitiveStateExtras)}, WGPUPolygonMode_Line};
  descriptor.primitive.nextInChain = &extras.chain;
  return wgpuDeviceCreateRenderPipeline(device, &descriptor);
}

void push_constants(WGPURenderPassEncoder pass, WGPUShaderStage stages, const void* bytes, std::uint32_t size) {
  wgpuRenderPassEncoderSetPushConstants(pass, stages, 0, size, bytes);
}

void push_constants(WGPURenderBundleEncoder bundle, WGPUShaderStage stages, const void* bytes, std::uint32_t size) {
  wgpuRenderBundleEncoderSetPushConstants(bundle, stages, 0, size, bytes);
}

void push_constants(WGPUComputePassEncoder pass, const void* bytes, std::uint32_t size) {
  wgpuComputePassEncoderSetPushConstants(pass, 0, size, bytes);
}

void draw_indirect(WGPURenderPassEncoder pass, bool indexed, WGPUBuffer records, std::uint64_t offset,
                   std::uint32_t draws, WGPUBuffer count, std::uint64_t count_offset) {
  if (count != nullptr) {
    (indexed ? wgpuRenderPassEncoderMultiDrawIndexedIndirectCount : wgpuRenderPassEncoderMultiDrawIndirectCount)(
        pass, records, offset, count, count_offset, draws);
  } else {
    (indexed ? wgpuRenderPassEncoderMultiDrawIndexedIndirect : wgpuRenderPassEncoderMultiDrawIndirect)(pass, records,
                                                                                                       offset, draws);
  }
}

void write_timestamp(WGPURenderPassEncoder pass, WGPUQuerySet queries, std::uint32_t index) {
  wgpuRenderPassEncoderWriteTimestamp(pass, queries, index);
}

double timestamp_period(WGPUQueue queue) { return wgpuQueueGetTimestampPeriod(queue); }

std::uint64_t submit(WGPUQueue queue, std::span<const WGPUCommandBuffer> commands) {
  return wgpuQueueSubmitForIndex(queue, commands.size(), commands.data());
}

void poll(WGPUDevice device) { wgpuDevicePoll(device, 0, nullptr); }

void wait(WGPUDevice device, std::optional<std::uint64_t> ticket) {
  wgpuDevicePoll(device, 1, ticket ? &*ticket : nullptr);
}

}  // namespace weft::webgpu::extensions
