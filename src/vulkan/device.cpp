#include "vulkan/device.hpp"

#include "rhi/rules.hpp"
#include "vulkan/backend.hpp"
#include "vulkan/convert.hpp"
#include "vulkan/declarations.hpp"
#include "vulkan/descriptors.hpp"
#include "vulkan/features.hpp"
#include "vulkan/memory.hpp"
#include "vulkan/null_driver.hpp"
#include "vulkan/selection.hpp"

// Opening a device, and learning what it can do.

namespace weft::vulkan {
namespace {

constexpr std::uint32_t most_table_textures = 16'384;

std::array<DeviceQueue*, queue_count> queues_of(Handles& handles) {
  return {&handles.graphics, &handles.compute, &handles.transfer};
}

std::uint32_t table_textures(const Facts& facts) {
  const VkPhysicalDeviceVulkan12Features& on = facts.enabled.vulkan12;
  if (on.runtimeDescriptorArray == VK_FALSE || on.descriptorBindingPartiallyBound == VK_FALSE ||
      on.descriptorBindingSampledImageUpdateAfterBind == VK_FALSE ||
      on.descriptorBindingUpdateUnusedWhilePending == VK_FALSE ||
      on.shaderSampledImageArrayNonUniformIndexing == VK_FALSE) {
    return 0;
  }
  // The other half is for the rest of a pipeline's bindings.
  return std::min({most_table_textures, facts.vulkan12.maxPerStageDescriptorUpdateAfterBindSampledImages / 2,
                   facts.vulkan12.maxDescriptorSetUpdateAfterBindSampledImages / 2,
                   facts.vulkan12.maxPerStageUpdateAfterBindResources / 2});
}

std::string cache_key(const VkPhysicalDeviceProperties& properties) {
  std::string key = fmt::format("vulkan-{:x}-{:x}-", properties.vendorID, properties.deviceID);
  for (const std::uint8_t byte : properties.pipelineCacheUUID) {
    key += fmt::format("{:02x}", byte);
  }
  return key;
}

/// The sample counts that any target of this format may have.
VkSampleCountFlags framebuffer_samples(const Facts& facts, const FormatInfo& format) {
  const VkPhysicalDeviceLimits& limits = facts.properties.limits;
  if (format.depth) {
    return limits.framebufferDepthSampleCounts & (format.stencil ? limits.framebufferStencilSampleCounts : ~0U);
  }
  return format.scalar == Scalar::floating ? limits.framebufferColorSampleCounts
                                           : facts.vulkan12.framebufferIntegerColorSampleCounts;
}

}  // namespace

Device::Device(const GpuOptions& options) : rhi::Device(options) { info_.backend = "vulkan"; }

Device::~Device() = default;

Result<std::unique_ptr<Device>> Device::create(const GpuOptions& options, const CreateOptions& vulkan) {
  auto device = std::make_unique<Device>(options);
  WEFT_TRY(device->open(options, vulkan));
  return device;
}

Result<std::unique_ptr<Device>> Device::adopt(const GpuOptions& options, const AdoptOptions& adopted) {
  auto device = std::make_unique<Device>(options);
  WEFT_TRY(device->open(options, adopted));
  return device;
}

Result<std::unique_ptr<Device>> Device::create_null(const GpuOptions& options) {
  auto device = std::make_unique<Device>(options);
  const GpuOptions plain{.device = null_device_name, .debug_names = options.debug_names};
  const auto allocator = [&](const Handles& handles) {
    return make_plain_allocator(device->vk_, handles.physical_device);
  };
  WEFT_TRY(device->open(plain, CreateOptions{.loader = null_loader, .allocator = allocator}));
  device->info_.backend = "null";
  return device;
}

Status Device::open(const GpuOptions& options, const CreateOptions& vulkan) {
  WEFT_TRY(instance_.create(vulkan, options.validate));
  const Wishes wishes{rhi::wanted_device(options), vulkan.device_extensions, instance_.extensions()};
  WEFT_TRY_SET(Candidate candidate, select_device(vk_, wishes, *this));
  facts_.only_known_features = vulkan.device_extensions.empty();
  WEFT_TRY(create_device(candidate, options));
  WEFT_TRY_SET(allocator_,
               vulkan.allocator ? vulkan.allocator(handles_) : make_default_allocator(vk_, handles_.physical_device));
  if (!allocator_) {
    return fail(ErrorCode::invalid_call, "CreateOptions::allocator gave no allocator");
  }
  return {};
}

Status Device::open(const GpuOptions& options, const AdoptOptions& adopted) {
  handles_ = adopted.handles;
  if (handles_.instance == VK_NULL_HANDLE || handles_.physical_device == VK_NULL_HANDLE ||
      handles_.device == VK_NULL_HANDLE || handles_.graphics.queue == VK_NULL_HANDLE ||
      adopted.device_info == nullptr) {
    return fail(ErrorCode::invalid_call,
                "adopt needs an instance, a physical device, a device, its create info and a graphics queue");
  }
  if (static_cast<bool>(adopted.lock_queue) != static_cast<bool>(adopted.unlock_queue)) {
    return fail(ErrorCode::invalid_call, "adopt needs both lock_queue and unlock_queue, or neither");
  }
  if (const std::string missing = missing_features(enabled_features(*adopted.device_info)); !missing.empty()) {
    return fail(ErrorCode::unsupported, "the device was made without {}: see vulkan::required_features", missing);
  }
  lock_queue_ = adopted.lock_queue;
  unlock_queue_ = adopted.unlock_queue;
  WEFT_TRY(instance_.adopt(adopted, options.validate));
  WEFT_TRY(vk_.load_device(handles_.device));
  handles_.loader = vk_.loader;
  WEFT_TRY(describe(*adopted.device_info, options));
  allocator_ = adopted.allocator;
  if (!allocator_) {
    WEFT_TRY_SET(allocator_, make_default_allocator(vk_, handles_.physical_device));
  }
  return {};
}

Status Device::create_device(Candidate& candidate, const GpuOptions& options) {
  VkDeviceCreateInfo created = candidate.features.create_info();
  const float priority = 1;
  std::vector<VkDeviceQueueCreateInfo> queues;
  for (const auto& family : candidate.families) {
    if (family) {
      queues.push_back({VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, *family, 1, &priority});
    }
  }
  created.queueCreateInfoCount = count_of(queues);
  created.pQueueCreateInfos = queues.data();
  handles_ = {.loader = vk_.loader, .instance = vk_.instance, .physical_device = candidate.device};
  WEFT_TRY(WEFT_VK(vk_, vkCreateDevice, candidate.device, &created, nullptr, &handles_.device));
  owned_device_ = {handles_.device, [this](VkDevice device) { vk_.vkDestroyDevice(device, nullptr); }};
  WEFT_TRY(vk_.load_device(handles_.device));
  for (unsigned i = 0; i < queue_count; ++i) {
    if (const auto family = candidate.families[i]) {
      DeviceQueue& queue = *queues_of(handles_)[i];
      queue.family = *family;
      vk_.vkGetDeviceQueue(vk_.device, *family, 0, &queue.queue);
    }
  }
  return describe(created, options);
}

Status Device::describe(const VkDeviceCreateInfo& created, const GpuOptions& options) {
  facts_.validating = options.validate;
  facts_.enabled = enabled_features(created);
  const std::vector<const char*> extensions = std::exchange(facts_.enabled.extensions, {});

  facts_.vulkan11.pNext = &facts_.vulkan12;
  facts_.vulkan12.pNext = &facts_.vulkan13;
  facts_.vulkan13.pNext = has_name(extensions, VK_EXT_MESH_SHADER_EXTENSION_NAME) ? &facts_.mesh : nullptr;
  VkPhysicalDeviceProperties2 query{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &facts_.vulkan11};
  PortabilitySubsetProperties subset{.next = query.pNext};
  if (has_name(extensions, portability_subset_extension)) {
    query.pNext = &subset;
  }
  vk_.vkGetPhysicalDeviceProperties2(handles_.physical_device, &query);
  facts_.properties = query.properties;
  vk_.vkGetPhysicalDeviceMemoryProperties(handles_.physical_device, &facts_.memory);

  facts_.swapchains = has_name(extensions, VK_KHR_SWAPCHAIN_EXTENSION_NAME);
  facts_.present_fences = turns_on(created, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SWAPCHAIN_MAINTENANCE_1_FEATURES_EXT);
  facts_.pads_depth_pipelines =
      facts_.properties.vendorID == VK_VENDOR_ID_MESA && turns_on(created, unused_attachments_features);
  if (has_name(extensions, portability_subset_extension)) {
    facts_.multisampled_arrays = turns_on(created, portability_subset_features, multisample_array_image);
    facts_.comparison_samplers = turns_on(created, portability_subset_features, mutable_comparison_samplers);
    facts_.interpolation_functions =
        turns_on(created, portability_subset_features, sample_rate_interpolation_functions);
    facts_.stride_alignment = subset.stride_alignment;
  }

  WEFT_TRY(describe_queues());
  describe_abilities();
  WEFT_TRY(describe_formats());
  if (instance_.has(VK_EXT_DEBUG_UTILS_EXTENSION_NAME)) {
    WEFT_TRY_SET(const bool attached, tool_attached());
    traits_.debug_names = options.debug_names.value_or(options.validate || attached);
  }
  const VkPipelineCacheCreateInfo cache{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
  return WEFT_VK_CREATE(pipeline_cache_, vk_, vkCreatePipelineCache, cache);
}

Status Device::describe_queues() {
  const auto families = queue_families(vk_, handles_.physical_device);
  const auto queues = queues_of(handles_);
  const bool one_family = std::ranges::all_of(queues, [&](const DeviceQueue* given) {
    return given->queue == VK_NULL_HANDLE || given->family == handles_.graphics.family;
  });
  for (unsigned i = 0; i < queue_count; ++i) {
    DeviceQueue& given = *queues[i];
    const auto queue = static_cast<Queue>(i);
    if (given.queue != VK_NULL_HANDLE && (given.family >= families.size() || !serves(families[given.family], queue))) {
      return fail(ErrorCode::invalid_call, "queue family {} cannot serve as the {} queue", given.family,
                  to_string(queue));
    }
    // A plan transfers ownership between all of its queues or between none, so their families must differ or agree.
    const bool new_family = std::ranges::count(facts_.distinct_families, given.family) == 0;
    if (given.queue == VK_NULL_HANDLE || std::ranges::count(queues_, given.queue) != 0 || !(new_family || one_family)) {
      given = {};
    } else if (new_family) {
      facts_.distinct_families.push_back(given.family);
    }
    const DeviceQueue& used = given.queue != VK_NULL_HANDLE ? given : handles_.graphics;
    queues_[i] = used.queue;
    facts_.families[i] = used.family;
    facts_.timestamp_bits[i] = families[used.family].timestampValidBits;
  }
  return {};
}

void Device::describe_abilities() {
  const DeviceFeatures& on = facts_.enabled;
  const VkPhysicalDeviceLimits& most = limits();
  info_.name = facts_.properties.deviceName;
  info_.driver = fmt::format("{} {}", facts_.vulkan12.driverName, facts_.vulkan12.driverInfo);
  info_.software = facts_.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  info_.limits = {
      .push_constant_bytes = most.maxPushConstantsSize,
      .uniform_bytes = most.maxUniformBufferRange,
      .storage_bytes = most.maxStorageBufferRange,
      // Viewports are only sure to be as large as a target can be.
      .image_size = std::min({most.maxImageDimension2D, most.maxFramebufferWidth, most.maxFramebufferHeight}),
      .color_targets = std::min(most.maxColorAttachments, limits::color_targets),
      .table_textures = table_textures(facts_),
      .groups = {most.maxComputeWorkGroupCount[0], most.maxComputeWorkGroupCount[1], most.maxComputeWorkGroupCount[2]}};
  info_.features = {.mesh_shaders = on.mesh.meshShader != VK_FALSE && on.mesh.taskShader != VK_FALSE,
                    .wireframe = on.core.fillModeNonSolid != VK_FALSE,
                    .depth_clamp = on.core.depthClamp != VK_FALSE,
                    .depth_resolve = true,
                    .indirect_count = on.vulkan12.drawIndirectCount != VK_FALSE,
                    .texture_tables = info_.limits.table_textures > 0,
                    .layered_targets = on.vulkan12.shaderOutputLayer != VK_FALSE,
                    .timestamps = on.vulkan12.hostQueryReset != VK_FALSE && facts_.timestamp_bits[0] > 0,
                    .compute_queue = handles_.compute.queue != VK_NULL_HANDLE,
                    .transfer_queue = handles_.transfer.queue != VK_NULL_HANDLE,
                    .parallel_recording = true,
                    .command_reuse = true};
  traits_.binding_alignment = static_cast<std::uint32_t>(
      std::max({most.minUniformBufferOffsetAlignment, most.minStorageBufferOffsetAlignment, VkDeviceSize{16}}));
  traits_.samples_storage_layout = true;
  traits_.cache_key = cache_key(facts_.properties);
}

Status Device::describe_formats() {
  for (unsigned i = 1; i < format_count; ++i) {
    const auto format = static_cast<Format>(i);
    const FormatInfo& texel = weft::info(format);
    VkFormatProperties3 wide{.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3};
    VkFormatProperties2 query{.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2, .pNext = &wide};
    vk_.vkGetPhysicalDeviceFormatProperties2(handles_.physical_device, to_vulkan(format), &query);
    const VkFormatProperties& properties = query.formatProperties;
    facts_.format_features[i] = wide.optimalTilingFeatures;
    const bool for_vertices_only = !std::has_single_bit(texel.block_bytes);
    const bool turned_off = texel.block_size > 1 && facts_.enabled.core.textureCompressionBC == VK_FALSE;
    const VkFormatFeatureFlags features = for_vertices_only || turned_off ? 0 : properties.optimalTilingFeatures;
    FormatSupport& support = formats_[i];
    // Some devices can store to depth, but no pass may.
    support = {.usage = without(usage_of_format(features), texel.depth ? Usage::storage : Usage::none),
               .filterable = (features & VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT) != 0,
               .blendable = (features & VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT) != 0};
    if (const Usage target = support.usage & (Usage::color | Usage::depth); target != Usage::none) {
      VkImageFormatProperties image{};
      const VkResult result =
          vk_.vkGetPhysicalDeviceImageFormatProperties(handles_.physical_device, to_vulkan(format), VK_IMAGE_TYPE_2D,
                                                       VK_IMAGE_TILING_OPTIMAL, image_usage(target), 0, &image);
      if (result != VK_ERROR_FORMAT_NOT_SUPPORTED) {
        WEFT_TRY(check(result, "vkGetPhysicalDeviceImageFormatProperties"));
        support.samples = (image.sampleCounts & framebuffer_samples(facts_, texel)) | VK_SAMPLE_COUNT_1_BIT;
      }
    }
    if ((properties.bufferFeatures & VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT) != 0) {
      support.usage |= Usage::vertex;
    }
  }
  return {};
}

Result<bool> Device::tool_attached() const {
  constexpr VkToolPurposeFlags reads_names =
      VK_TOOL_PURPOSE_TRACING_BIT | VK_TOOL_PURPOSE_PROFILING_BIT | VK_TOOL_PURPOSE_DEBUG_MARKERS_BIT_EXT;
  if (vk_.vkGetPhysicalDeviceToolProperties == nullptr) {
    return false;
  }
  const auto list = [&](std::uint32_t* count, VkPhysicalDeviceToolProperties* tools) {
    std::fill_n(tools, tools != nullptr ? *count : 0,
                VkPhysicalDeviceToolProperties{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TOOL_PROPERTIES});
    return vk_.vkGetPhysicalDeviceToolProperties(handles_.physical_device, count, tools);
  };
  WEFT_TRY_SET(const auto tools, enumerate<VkPhysicalDeviceToolProperties>("vkGetPhysicalDeviceToolProperties", list));
  return std::ranges::any_of(tools, [](const auto& tool) { return (tool.purposes & reads_names) != 0; });
}

FormatSupport Device::support(Format format) const {
  return index_of(format) < format_count ? formats_[index_of(format)] : FormatSupport{};
}

void Device::set_name(const rhi::Object& object, std::string_view name) {
  const auto* nameable = dynamic_cast<const Nameable*>(&object);
  if (nameable == nullptr) {
    return;
  }
  const std::string text(name);
  const auto [type, handle] = nameable->native_object();
  const VkDebugUtilsObjectNameInfoEXT named{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                            .objectType = type,
                                            .objectHandle = handle,
                                            .pObjectName = text.c_str()};
  if (const Status status = WEFT_VK(vk_, vkSetDebugUtilsObjectNameEXT, vk_.device, &named); !status) {
    log(Severity::info, fmt::format("'{}' has no name in tools: {}", name, status.error().message));
  }
}

Result<std::unique_ptr<rhi::Device>> open_device(const GpuOptions& options) { return Device::create(options, {}); }

Result<std::unique_ptr<rhi::Device>> open_null_device(const GpuOptions& options) {
  return Device::create_null(options);
}

}  // namespace weft::vulkan
