#include "webgpu/device.hpp"

#include <algorithm>

#include "rhi/rules.hpp"
#include "webgpu/backend.hpp"
#include "webgpu/convert.hpp"

// Opening a device, and learning what it can do.

namespace weft::webgpu {
namespace {

constexpr WGPUFeatureName wanted_features[] = {
    WGPUFeatureName_DepthClipControl,     WGPUFeatureName_Depth32FloatStencil8,    WGPUFeatureName_TimestampQuery,
    WGPUFeatureName_TextureCompressionBC, WGPUFeatureName_IndirectFirstInstance,   WGPUFeatureName_ShaderF16,
    WGPUFeatureName_BGRA8UnormStorage,    WGPUFeatureName_RG11B10UfloatRenderable, WGPUFeatureName_Float32Filterable,
    WGPUFeatureName_Float32Blendable,     WGPUFeatureName_ClipDistances,
};

struct AdapterFacts {
  std::string name;
  std::string driver;
  WGPUAdapterType type;
};

AdapterFacts facts_of(WGPUAdapter adapter) {
  WGPUAdapterInfo info{};
  wgpuAdapterGetInfo(adapter, &info);
  const std::string_view api = info.backendType == WGPUBackendType_Vulkan  ? "Vulkan"
                               : info.backendType == WGPUBackendType_Metal ? "Metal"
                               : info.backendType == WGPUBackendType_D3D12 ? "Direct3D 12"
                                                                           : "another API";
  AdapterFacts facts{std::string(text_of(info.device)),
                     fmt::format("{} {}, through {}", text_of(info.vendor), text_of(info.description), api),
                     info.adapterType};
  wgpuAdapterInfoFreeMembers(info);
  return facts;
}

/// Lower is better.
int rank(WGPUAdapterType type) {
  return type == WGPUAdapterType_DiscreteGPU     ? 0
         : type == WGPUAdapterType_IntegratedGPU ? 1
         : type == WGPUAdapterType_CPU           ? 3
                                                 : 2;
}

Result<Owned<WGPUAdapter>> select_adapter(WGPUInstance instance, const std::string& wanted) {
  std::vector<Owned<WGPUAdapter>> adapters = extensions::adapters(instance);
  std::ranges::stable_sort(adapters, {}, [](const auto& adapter) { return rank(facts_of(adapter.get()).type); });
  std::string reasons;
  for (Owned<WGPUAdapter>& adapter : adapters) {
    const std::string name = facts_of(adapter.get()).name;
    if (rhi::is_wanted(name, wanted)) {
      return std::move(adapter);
    }
    reasons += fmt::format("; skipped '{}': its name does not contain '{}'", name, wanted);
  }
  return fail(ErrorCode::no_device, "no WebGPU adapter serves{}", adapters.empty() ? ": there is none" : reasons);
}

/// The answer to a probe is kept, so a lack of memory or a lost device must not count as a refusal.
template <class Object>
bool is_taken(const Result<Object>& made) {
  return made || made.error().code != ErrorCode::unsupported;
}

/// Whether each channel has 32 bits.
bool is_wide(const FormatInfo& texel) { return texel.block_size == 1 && texel.block_bytes == 4 * texel.channels; }

}  // namespace

Device::~Device() {
  if (!device_) {
    return;
  }
  if (confirm_alive() || health_ != Health::lost) {
    // Callbacks that are still due point to `finished_`, and the user's device may live on.
    extensions::wait(device_.get());
  } else {
    // wgpu-native waits for a device as it releases it, and aborts if the driver says that it is lost.
    abandon(std::move(device_));
    abandon(std::move(finished_));
  }
}

Status Device::open(const GpuOptions& options) {
  instance_ = extensions::create_instance();
  WEFT_TRY_SET(adapter_, select_adapter(instance_.get(), rhi::wanted_device(options)));
  WEFT_TRY(request_device());
  describe(options);
  return {};
}

Status Device::request_device() {
  const auto on_loss = [](const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView message, void* self, void*) {
    if (!claim_loss(message)) {
      static_cast<Device*>(self)->lose(Health::lost);
    }
  };
  const auto on_error = [](const WGPUDevice*, WGPUErrorType type, WGPUStringView message, void* self, void*) {
    auto& device = *static_cast<Device*>(self);
    if (!claim_error(type, message) && device.health_ == Health::alive) {
      device.log_validation(Severity::error, text_of(message));
    }
  };
  const auto on_answer = [](WGPURequestDeviceStatus, WGPUDevice made, WGPUStringView message, void* self, void* why) {
    static_cast<Device*>(self)->device_.reset(made);
    *static_cast<std::string*>(why) = text_of(message);
  };
  std::string why;
  extensions::request_device(
      adapter_.get(), {std::begin(wanted_features), std::end(wanted_features)},
      {.deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_loss, .userdata1 = this},
       .uncapturedErrorCallbackInfo = {.callback = on_error, .userdata1 = this}},
      {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_answer, .userdata1 = this, .userdata2 = &why});
  return device_ ? Status() : fail(ErrorCode::no_device, "WebGPU gives no device: {}", why);
}

Status Device::adopt(const Handles& given, const GpuOptions& options) {
  if (given.instance == nullptr || given.adapter == nullptr || given.device == nullptr) {
    return fail(ErrorCode::invalid_call, "adopt needs an instance, an adapter and a device");
  }
  wgpuInstanceAddRef(given.instance);
  wgpuAdapterAddRef(given.adapter);
  wgpuDeviceAddRef(given.device);
  instance_.reset(given.instance);
  adapter_.reset(given.adapter);
  device_.reset(given.device);
  describe(options);
  // Without this, a failed command would go unnoticed until submitting it aborts.
  const WGPUBufferDescriptor useless{.usage = WGPUBufferUsage_None, .size = 4};
  if (create([&] { return wgpuDeviceCreateBuffer(handle(), &useless); })) {
    return fail(ErrorCode::invalid_call,
                "the device's error callback must call webgpu::claim_error, and no error scope may be open");
  }
  return alive();
}

void Device::describe(const GpuOptions& options) {
  queue_.reset(wgpuDeviceGetQueue(handle()));
  wgpuDeviceGetLimits(handle(), &limits_);
  extensions_ = extensions::enabled(handle());
  AdapterFacts facts = facts_of(adapter_.get());
  const std::uint32_t groups = limits_.maxComputeWorkgroupsPerDimension;
  info_ = {.backend = "webgpu",
           .name = std::move(facts.name),
           .driver = std::move(facts.driver),
           .software = facts.type == WGPUAdapterType_CPU,
           .features = {.wireframe = extensions_.wireframe,
                        .depth_clamp = wgpuDeviceHasFeature(handle(), WGPUFeatureName_DepthClipControl) != 0,
                        .indirect_count = extensions_.indirect_count,
                        .timestamps = extensions_.timestamps},
           .limits = {.push_constant_bytes = std::min(extensions_.push_constant_bytes, max_push_constant_bytes),
                      .uniform_bytes =
                          static_cast<std::uint32_t>(std::min<std::uint64_t>(limits_.maxUniformBufferBindingSize, ~0U)),
                      .storage_bytes = limits_.maxStorageBufferBindingSize,
                      .image_size = limits_.maxTextureDimension2D,
                      .color_targets = std::min(limits_.maxColorAttachments, limits::color_targets),
                      .groups = {groups, groups, groups},
                      .row_alignment = 256}};
  traits_ = {
      .binding_alignment = std::max(limits_.minUniformBufferOffsetAlignment, limits_.minStorageBufferOffsetAlignment),
      .debug_names = options.debug_names.value_or(options.validate),
      .shader_target = 10,
      .cache_key = "webgpu"};
}

FormatSupport Device::support(Format format) const {
  const unsigned index = index_of(format) < format_count ? index_of(format) : 0;
  std::call_once(probed_[index], [&] { formats_[index] = probe(static_cast<Format>(index)); });
  return formats_[index];
}

// WebGPU has no query for what a format can do, so this tries it.
FormatSupport Device::probe(Format format) const {
  FormatSupport support{.usage = vertex_format(format) ? Usage::vertex : Usage::none};
  const FormatInfo& texel = weft::info(format);
  const auto works = [&](Usage usage, std::uint32_t samples) {
    const WGPUTextureDescriptor descriptor{.usage = texture_usage(usage),
                                           .dimension = WGPUTextureDimension_2D,
                                           .size = {4, 4, 1},
                                           .format = to_webgpu(format),
                                           .mipLevelCount = 1,
                                           .sampleCount = samples};
    return descriptor.format != WGPUTextureFormat_Undefined &&
           is_taken(create([&] { return wgpuDeviceCreateTexture(handle(), &descriptor); }));
  };
  const Usage target = texel.depth ? Usage::depth : Usage::color;
  for (const Usage usage : {Usage::sampled | Usage::copy_src | Usage::copy_dst, Usage::storage, target}) {
    const bool allowed = usage != Usage::storage || !texel.depth;
    support.usage |= allowed && works(usage, 1) ? usage : Usage::none;
  }
  for (std::uint32_t samples = 1; any(support.usage, target) && samples <= 16; samples *= 2) {
    support.samples |= samples == 1 || works(target, samples) ? samples : 0;
  }
  const bool smooth = texel.scalar == Scalar::floating && !texel.depth;
  support.filterable = any(support.usage, Usage::sampled) && smooth &&
                       (!is_wide(texel) || wgpuDeviceHasFeature(handle(), WGPUFeatureName_Float32Filterable) != 0);
  // WebGPU's table lets the other targets of floats be blended on every device.
  const bool optional = is_wide(texel) || texel.name.ends_with("snorm") || texel.name.ends_with("16_unorm");
  support.blendable = any(support.usage, Usage::color) && smooth && (!optional || probe_blending(format));
  return support;
}

bool Device::probe_blending(Format format) const {
  const WGPUShaderSourceWGSL code{{.sType = WGPUSType_ShaderSourceWGSL},
                                  to_webgpu("@vertex fn v() -> @builtin(position) vec4f { return vec4f(); }"
                                            "@fragment fn f() -> @location(0) vec4f { return vec4f(); }")};
  const WGPUShaderModuleDescriptor source{.nextInChain = &code.chain};
  const WGPUBlendComponent sum{WGPUBlendOperation_Add, WGPUBlendFactor_One, WGPUBlendFactor_One};
  const WGPUBlendState blend{sum, sum};
  const WGPUColorTargetState target{.format = to_webgpu(format), .blend = &blend, .writeMask = WGPUColorWriteMask_All};
  return is_taken(create([&] {
    const Owned<WGPUShaderModule> module(wgpuDeviceCreateShaderModule(handle(), &source));
    const WGPUFragmentState fragment{
        .module = module.get(), .entryPoint = to_webgpu("f"), .targetCount = 1, .targets = &target};
    const WGPURenderPipelineDescriptor descriptor{.vertex = {.module = module.get(), .entryPoint = to_webgpu("v")},
                                                  .primitive = {.topology = WGPUPrimitiveTopology_TriangleList},
                                                  .multisample = {.count = 1, .mask = ~0U},
                                                  .fragment = &fragment};
    return wgpuDeviceCreateRenderPipeline(handle(), &descriptor);
  }));
}

bool Device::resolves(Format format) const { return extensions_.adapter_formats || !is_wide(weft::info(format)); }

void Device::lose(Health how) const {
  Health before = Health::alive;
  health_.compare_exchange_strong(before, how);
}

void Device::look_for_loss(Health cause) const {
  Catcher catcher(ErrorCode::driver_error);
  const WGPUPipelineLayoutDescriptor empty{};
  wgpuPipelineLayoutRelease(wgpuDeviceCreatePipelineLayout(handle(), &empty));
  if (catcher.error()) {
    lose(catcher.error()->code == ErrorCode::out_of_memory ? Health::exhausted : cause);
  }
}

Status Device::failed(Error error) const {
  if (error.code == ErrorCode::device_lost) {
    lose(Health::lost);
  } else if (error.code == ErrorCode::out_of_memory) {
    // Unless that was for a buffer, a texture or a query set, wgpu has given up the device, and has not said so.
    look_for_loss(Health::exhausted);
  }
  WEFT_TRY(alive());
  return Failure(std::move(error));
}

Status Device::alive() const {
  const Health health = health_;
  if (health == Health::alive) {
    return {};
  }
  return fail(ErrorCode::device_lost, "the WebGPU device is lost{}",
              health == Health::exhausted ? ", because memory ran out" : "");
}

Status Device::confirm_alive() const {
  if (health_ == Health::alive) {
    look_for_loss(Health::lost);
  }
  return alive();
}

Result<std::unique_ptr<rhi::Memory>> Device::create_memory(const Heap& /*heap*/) {
  return fail(ErrorCode::unsupported, "WebGPU has no memory to place resources in");
}

Result<std::unique_ptr<rhi::Table>> Device::create_table() {
  return fail(ErrorCode::unsupported, "WebGPU has no texture tables");
}

Result<std::unique_ptr<rhi::Device>> open_device(const GpuOptions& options) {
  auto device = std::make_unique<Device>(options);
  WEFT_TRY(device->open(options));
  return device;
}

}  // namespace weft::webgpu
