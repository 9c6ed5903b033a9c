#include "vulkan/resources.hpp"

#include "vulkan/convert.hpp"
#include "vulkan/memory.hpp"

namespace weft::vulkan {
namespace {

template <class Info>
void set_sharing(Info& info, const Device& device, bool shared) {
  const std::vector<std::uint32_t>& families = device.facts().distinct_families;
  if (shared && families.size() > 1) {
    info.sharingMode = VK_SHARING_MODE_CONCURRENT;
    info.queueFamilyIndexCount = count_of(families);
    info.pQueueFamilyIndices = families.data();
  }
}

/// What the device lacks for this image, or nothing.
std::string_view lack(const Device& device, const rhi::ImageDesc& desc, const VkImageFormatProperties& most) {
  const ImageShape& shape = desc.shape;
  const VkPhysicalDeviceLimits& limits = device.limits();
  const bool target = any(desc.usage, Usage::color | Usage::depth);
  if (shape.size.width > most.maxExtent.width || shape.size.height > most.maxExtent.height ||
      shape.size.depth > most.maxExtent.depth || shape.mips > most.maxMipLevels ||
      packed_bytes(shape) > most.maxResourceSize ||
      (target && (shape.size.width > limits.maxFramebufferWidth || shape.size.height > limits.maxFramebufferHeight))) {
    return "that size";
  }
  if (shape.layers > most.maxArrayLayers) {
    return "that many layers";
  }
  if (shape.layers > 1 && shape.samples > 1 && !device.facts().multisampled_arrays) {
    return "both layers and samples";
  }
  const bool no_multisampled_storage = device.facts().enabled.core.shaderStorageImageMultisample == VK_FALSE;
  if (!std::has_single_bit(shape.samples) || (most.sampleCounts & shape.samples) == 0 ||
      (target && (device.support(shape.format).samples & shape.samples) == 0) ||
      (shape.samples > 1 && any(desc.usage, Usage::storage) && no_multisampled_storage)) {
    return "that many samples";
  }
  return {};
}

Result<VkImageCreateInfo> image_info(const Device& device, const rhi::ImageDesc& desc) {
  const ImageShape& shape = desc.shape;
  VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                         .flags = shape.kind == ImageKind::cube ? VkFlags{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT} : 0,
                         .imageType = shape.kind == ImageKind::volume ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
                         .format = to_vulkan(shape.format),
                         .extent = {shape.size.width, shape.size.height, shape.size.depth},
                         .mipLevels = shape.mips,
                         .arrayLayers = shape.layers,
                         .samples = static_cast<VkSampleCountFlagBits>(shape.samples),
                         .usage = image_usage(desc.usage)};
  set_sharing(info, device, desc.shared);
  VkImageFormatProperties most{};
  VkResult result = VK_ERROR_FORMAT_NOT_SUPPORTED;
  if (info.usage != 0 && contains(device.support(shape.format).usage, without(desc.usage, Usage::memoryless))) {
    result = persist([&] {
      return device.vk().vkGetPhysicalDeviceImageFormatProperties(
          device.handles().physical_device, info.format, info.imageType, info.tiling, info.usage, info.flags, &most);
    });
  }
  std::string_view lacking = "that kind and usage";
  if (result != VK_ERROR_FORMAT_NOT_SUPPORTED) {
    WEFT_TRY(check(result, "vkGetPhysicalDeviceImageFormatProperties"));
    lacking = lack(device, desc, most);
  }
  if (!lacking.empty()) {
    return fail(ErrorCode::unsupported, "this device has no {} images with {}", weft::info(shape.format).name, lacking);
  }
  return info;
}

Result<VkBufferCreateInfo> buffer_info(const Device& device, const rhi::BufferDesc& desc) {
  const Facts& facts = device.facts();
  const std::uint64_t most = std::min(facts.vulkan13.maxBufferSize, facts.vulkan11.maxMemoryAllocationSize) & ~3ULL;
  if (desc.bytes > most) {
    return fail(ErrorCode::unsupported, "a buffer on this device has at most {} bytes, not {}", most, desc.bytes);
  }
  // Whole words, so that a fill reaches every byte.
  VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = align_up(std::max<std::uint64_t>(desc.bytes, 1), 4),
                          .usage = buffer_usage(desc.usage != Usage::none ? desc.usage : Usage::copy_dst)};
  set_sharing(info, device, desc.shared);
  return info;
}

MemoryRequest request_for(const Device& device, const VkImageCreateInfo& info) {
  const VkDeviceImageMemoryRequirements query{.sType = VK_STRUCTURE_TYPE_DEVICE_IMAGE_MEMORY_REQUIREMENTS,
                                              .pCreateInfo = &info};
  VkMemoryRequirements2 answer{.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
  device.vk().vkGetDeviceImageMemoryRequirements(device.vk().device, &query, &answer);
  MemoryRequest request{.requirements = answer.memoryRequirements, .preferred = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  // An image that fills whole pages shares none with a buffer, wherever either is put.
  const VkDeviceSize page = device.limits().bufferImageGranularity;
  request.requirements.alignment = std::max(request.requirements.alignment, page);
  request.requirements.size = align_up(request.requirements.size, page);
  if ((info.usage & VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT) != 0) {
    request.preferred |= VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT;
  }
  return request;
}

/// Shaders read small upload buffers, which hold uniforms, so those go to the device's own memory where the CPU can
/// reach it. There is often little of that, and large ones are only copied from.
constexpr VkDeviceSize most_local_upload = VkDeviceSize{1} << 20U;

MemoryRequest request_for(const Device& device, const VkBufferCreateInfo& info, rhi::Host host) {
  const VkDeviceBufferMemoryRequirements query{.sType = VK_STRUCTURE_TYPE_DEVICE_BUFFER_MEMORY_REQUIREMENTS,
                                               .pCreateInfo = &info};
  VkMemoryRequirements2 answer{.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
  device.vk().vkGetDeviceBufferMemoryRequirements(device.vk().device, &query, &answer);
  MemoryRequest request{.requirements = answer.memoryRequirements, .preferred = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  if (host != rhi::Host::none) {
    request.required = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    if (host == rhi::Host::readback) {
      request.preferred = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    } else if (info.size > most_local_upload) {
      request.preferred = 0;
    }
  }
  return request;
}

/// Binds an image or a buffer to its place in a heap, or else to `own`, which is allocated for it.
template <class Request>
Status bind_memory(Device& device, VkImage image, VkBuffer buffer, rhi::Placement placement, OwnedMemory& own,
                   Request request) {
  const auto* heap = static_cast<const HeapMemory*>(placement.memory);
  if (heap == nullptr) {
    WEFT_TRY(own.allocate(device, request()));
  }
  const Allocation& memory = heap != nullptr ? heap->memory.get() : own.get();
  const VkDeviceSize offset = heap != nullptr ? placement.offset : 0;
  const Functions& vk = device.vk();
  const bool is_image = image != VK_NULL_HANDLE;
  std::optional<VkResult> result = device.allocator().bind(memory, offset, image, buffer);
  if (!result) {
    result = is_image ? vk.vkBindImageMemory(vk.device, image, memory.memory, memory.offset + offset)
                      : vk.vkBindBufferMemory(vk.device, buffer, memory.memory, memory.offset + offset);
  }
  return check(*result, is_image ? "vkBindImageMemory" : "vkBindBufferMemory");
}

/// A heap class is the index of a memory type.
class Model final : public DeviceModel {
 public:
  explicit Model(const Device& device) : device_(&device) {
    const Facts& facts = device.facts();
    compute_queue = device.info().features.compute_queue;
    transfer_queue = device.info().features.transfer_queue;
    ownership_transfers = facts.distinct_families.size() > 1;
    const MemoryRequest lazy{.requirements = {.memoryTypeBits = ~0U},
                             .required = VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT};
    memoryless_attachments = best_memory_type(facts.memory, lazy).has_value();
    max_heap_bytes = std::min(max_heap_bytes, facts.vulkan11.maxMemoryAllocationSize);
  }

  Footprint footprint(const ResourceDecl& resource, Usage usage, bool shared) override {
    const Result<MemoryRequest> request =
        resource.kind == ResourceKind::image
            ? image_info(*device_, {resource.shape, usage, shared}).map([&](const VkImageCreateInfo& info) {
                return request_for(*device_, info);
              })
            : buffer_info(*device_, {resource.bytes, usage, shared}).map([&](const VkBufferCreateInfo& info) {
                return request_for(*device_, info, rhi::Host::none);
              });
    const auto type = request ? best_memory_type(device_->facts().memory, *request) : std::nullopt;
    if (!type || request->requirements.size > device_->facts().vulkan11.maxMemoryAllocationSize) {
      return {};
    }
    return {request->requirements.size, request->requirements.alignment, *type};
  }

 private:
  const Device* device_;
};

}  // namespace

OwnedMemory::~OwnedMemory() {
  if (device_ != nullptr) {
    device_->allocator().free(allocation_);
    device_->count_memory(-bytes_);
  }
}

Status OwnedMemory::allocate(Device& device, MemoryRequest request) {
  const VkDeviceSize bytes = request.requirements.size;
  // Not every allocator knows that no heap may be asked for more than its size.
  request.requirements.memoryTypeBits &= types_that_hold(device.facts().memory, bytes);
  const VkResult result =
      request.requirements.memoryTypeBits == 0 || bytes > device.facts().vulkan11.maxMemoryAllocationSize
          ? VK_ERROR_OUT_OF_DEVICE_MEMORY
          : device.allocator().allocate(request, allocation_);
  if (result != VK_SUCCESS) {
    return failure(result, fmt::format("allocating {} bytes", bytes));
  }
  device_ = &device;
  bytes_ = static_cast<std::int64_t>(bytes);
  device.count_memory(bytes_);
  return {};
}

NativeImage::~NativeImage() {
  drop_views();
  if (release) {
    release();
  }
}

Result<std::unique_ptr<rhi::View>> NativeImage::create_view(const rhi::ViewDesc& wanted) {
  // In the order of `ViewKind`.
  static constexpr std::array types{VK_IMAGE_VIEW_TYPE_2D, VK_IMAGE_VIEW_TYPE_2D_ARRAY, VK_IMAGE_VIEW_TYPE_3D,
                                    VK_IMAGE_VIEW_TYPE_CUBE, VK_IMAGE_VIEW_TYPE_CUBE_ARRAY};
  Device& device = device_of(*this);
  const ImageShape& shape = desc().shape;
  if (wanted.kind == shader::ViewKind::cube_array && device.facts().enabled.core.imageCubeArray == VK_FALSE) {
    return fail(ErrorCode::unsupported, "this device has no arrays of cubes");
  }
  if ((shape.kind == ImageKind::volume) != (wanted.kind == shader::ViewKind::volume)) {
    return fail(ErrorCode::unsupported, "a volume can only be seen as a volume, so it cannot be drawn to");
  }
  // The user's image may have uses that its own format lacks.
  const VkImageViewUsageCreateInfo usage{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO,
                                         .usage = image_usage(wanted.usage | (desc().usage & Usage::memoryless))};
  const VkImageAspectFlags aspects =
      wanted.usage == Usage::depth ? aspects_of(shape.format) : main_aspect(shape.format);
  const VkImageViewCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .pNext = &usage,
                                   .image = handle.get(),
                                   .viewType = types[index_of(wanted.kind)],
                                   .format = to_vulkan(shape.format),
                                   .subresourceRange = subresources(aspects, wanted.range)};
  auto view = std::make_unique<ImageView>(device);
  view->format = shape.format;
  view->layout = wanted.usage == Usage::storage || desc().storage_only ? Layout::storage : Layout::read_only;
  WEFT_TRY(WEFT_VK_CREATE(view->handle, device.vk(), vkCreateImageView, info));
  return view;
}

NativeBuffer::~NativeBuffer() {
  if (release) {
    release();
  }
}

Result<std::byte*> NativeBuffer::map() {
  if (memory.get().mapped == nullptr) {
    return fail(ErrorCode::invalid_call, "the allocator did not map memory that the host must see");
  }
  return static_cast<std::byte*>(memory.get().mapped);
}

std::unique_ptr<DeviceModel> Device::model() { return std::make_unique<Model>(*this); }

Result<std::unique_ptr<rhi::Memory>> Device::create_memory(const Heap& heap) {
  const VkMemoryPropertyFlags lazy =
      facts_.memory.memoryTypes[heap.heap_class].propertyFlags & VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT;
  // Whole pages, so that nothing outside the heap shares one with an image in it.
  const VkDeviceSize page = limits().bufferImageGranularity;
  const MemoryRequest request{
      .requirements = {align_up(heap.bytes, page), std::max(heap.alignment, page), 1U << heap.heap_class},
      .required = lazy,
      .dedicated = lazy != 0};
  auto result = std::make_unique<HeapMemory>(*this);
  WEFT_TRY(result->memory.allocate(*this, request));
  return result;
}

Result<std::unique_ptr<rhi::Image>> Device::create_image(const rhi::ImageDesc& desc, rhi::Placement placement) {
  WEFT_TRY_SET(const VkImageCreateInfo created, image_info(*this, desc));
  auto image = std::make_unique<NativeImage>(*this, desc);
  image->presentable = false;
  WEFT_TRY(WEFT_VK_CREATE(image->handle, vk_, vkCreateImage, created));
  const auto request = [&] { return request_for(*this, created); };
  WEFT_TRY(bind_memory(*this, image->handle.get(), VK_NULL_HANDLE, placement, image->memory, request));
  return image;
}

Result<std::unique_ptr<rhi::Buffer>> Device::create_buffer(const rhi::BufferDesc& desc, rhi::Placement placement) {
  WEFT_TRY_SET(const VkBufferCreateInfo created, buffer_info(*this, desc));
  auto buffer = std::make_unique<NativeBuffer>(*this, desc);
  WEFT_TRY(WEFT_VK_CREATE(buffer->handle, vk_, vkCreateBuffer, created));
  const auto request = [&] { return request_for(*this, created, desc.host); };
  WEFT_TRY(bind_memory(*this, VK_NULL_HANDLE, buffer->handle.get(), placement, buffer->memory, request));
  return buffer;
}

Result<std::unique_ptr<rhi::Sampler>> Device::create_sampler(const Sampler& desc) {
  // In the order of `Wrap`.
  static constexpr std::array wraps{VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, VK_SAMPLER_ADDRESS_MODE_REPEAT,
                                    VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT};
  if (desc.compare != Compare::never && !facts_.comparison_samplers) {
    return fail(ErrorCode::unsupported,
                "this device cannot bind samplers that compare: it lacks mutableComparisonSamplers");
  }
  const VkFilter filter = desc.filter == Filter::linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
  const bool anisotropic = desc.anisotropy > 1 && facts_.enabled.core.samplerAnisotropy != VK_FALSE;
  const VkSamplerCreateInfo created{
      .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
      .magFilter = filter,
      .minFilter = filter,
      .mipmapMode = desc.mip_filter == Filter::linear ? VK_SAMPLER_MIPMAP_MODE_LINEAR : VK_SAMPLER_MIPMAP_MODE_NEAREST,
      .addressModeU = wraps[index_of(desc.wrap_u)],
      .addressModeV = wraps[index_of(desc.wrap_v)],
      .addressModeW = wraps[index_of(desc.wrap_w)],
      .anisotropyEnable = anisotropic,
      .maxAnisotropy = anisotropic ? std::min<float>(desc.anisotropy, limits().maxSamplerAnisotropy) : 1,
      .compareEnable = desc.compare != Compare::never,
      .compareOp = to_vulkan(desc.compare),
      .maxLod = static_cast<float>(desc.max_mip)};
  auto sampler = std::make_unique<NativeSampler>(*this);
  const std::uint32_t most = limits().maxSamplerAllocationCount;
  if (Status made = samplers_++ < most
                        ? WEFT_VK_CREATE(sampler->handle, vk_, vkCreateSampler, created)
                        : fail(ErrorCode::limit_exceeded, "this device allows {} different samplers", most);
      !made) {
    --samplers_;
    return Failure(std::move(made.error()));
  }
  return sampler;
}

}  // namespace weft::vulkan
