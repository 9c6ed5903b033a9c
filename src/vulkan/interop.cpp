#include "runtime/interop.hpp"

#include <list>
#include <optional>

#include "vulkan/command_list.hpp"
#include "vulkan/convert.hpp"
#include "vulkan/features.hpp"
#include "vulkan/memory.hpp"
#include "vulkan/queues.hpp"
#include "vulkan/resources.hpp"

// weft/vulkan.hpp, as far as it lies between the runtime and the user's own Vulkan code.

namespace weft::vulkan {
namespace {

/// Null for another executor's.
Device* as_vulkan(rhi::Device& device) { return dynamic_cast<Device*>(&device); }

/// The handle of a resource that may be null or another executor's.
template <class Resource>
auto handle_or_null(const Resource* resource) -> decltype(handle_of(*resource)) {
  return resource != nullptr && as_vulkan(resource->owner()) != nullptr ? handle_of(*resource) : VK_NULL_HANDLE;
}

/// Whether all of Weft's queues may use the user's resource without an ownership transfer.
template <class Info>
Result<bool> is_shared(const Device& device, const Info& info) {
  if (info.sharingMode != VK_SHARING_MODE_CONCURRENT) {
    return false;
  }
  for (const std::uint32_t family : device.facts().distinct_families) {
    if (std::ranges::count(std::span(info.pQueueFamilyIndices, info.queueFamilyIndexCount), family) == 0) {
      return fail(ErrorCode::invalid_resource, "it is shared, but not with queue family {}, which Weft uses", family);
    }
  }
  return true;
}

Result<rhi::ImageDesc> describe(const Device& device, const VkImageCreateInfo& info) {
  const Format format = from_vulkan(info.format);
  if (format == Format::undefined) {
    return fail(ErrorCode::unsupported, "Weft has no name for VkFormat {}", index_of(info.format));
  }
  if (info.imageType == VK_IMAGE_TYPE_1D) {
    return fail(ErrorCode::unsupported, "Weft has no one-dimensional images");
  }
  const bool cube = (info.flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT) != 0 && info.arrayLayers % 6 == 0;
  const ImageKind kind = info.imageType == VK_IMAGE_TYPE_3D ? ImageKind::volume
                         : cube                             ? ImageKind::cube
                                                            : ImageKind::flat;
  const ImageShape shape{{info.extent.width, info.extent.height, info.extent.depth},
                         info.mipLevels,
                         info.arrayLayers,
                         static_cast<std::uint16_t>(info.samples),
                         format,
                         kind};
  WEFT_TRY(detail::check_wrapped(shape));
  WEFT_TRY_SET(const bool shared, is_shared(device, info));
  // With extended usage, an image has some of its uses only in views of other formats.
  return rhi::ImageDesc{shape, usage_of_image(info.usage) & device.support(format).usage, shared};
}

Result<rhi::BufferDesc> describe(const Device& device, const VkBufferCreateInfo& info) {
  WEFT_TRY_SET(const bool shared, is_shared(device, info));
  return rhi::BufferDesc{info.size, usage_of_buffer(info.usage), shared};
}

/// Calls `release` at once if it fails.
template <class Native, class Handle, class Info>
Result<std::unique_ptr<Native>> borrow(rhi::Device& owner, Handle handle, const Info& info,
                                       std::function<void()> release) {
  const auto attempt = [&]() -> Result<std::unique_ptr<Native>> {
    WEFT_TRY_SET(Device* const device, detail::executor_of<Device>(owner));
    WEFT_TRY_SET(const auto desc, describe(*device, info));
    if (handle == VK_NULL_HANDLE || desc.usage == Usage::none) {
      return fail(ErrorCode::invalid_resource, "it has no handle, or no usage that Weft knows");
    }
    auto native = std::make_unique<Native>(*device, desc);
    native->handle = decltype(Native::handle)::borrowed(handle);
    native->release = std::exchange(release, nullptr);
    return native;
  };
  auto result = attempt();
  if (release) {
    release();
  }
  return result;
}

shader::ViewKind view_kind(const ImageShape& shape, Range range) {
  if (shape.kind == ImageKind::volume) {
    return shader::ViewKind::volume;
  }
  if (shape.kind == ImageKind::cube && range.layer_count % 6 == 0) {
    return range.layer_count == 6 ? shader::ViewKind::cube : shader::ViewKind::cube_array;
  }
  return range.layer_count == 1 ? shader::ViewKind::flat : shader::ViewKind::flat_array;
}

Result<const rhi::View*> shader_view(rhi::Image& image, Range range) {
  const ImageShape& shape = image.desc().shape;
  range = resolve(range, shape);
  if (range.mip_count == 0 || range.first_mip + std::uint32_t{range.mip_count} > shape.mips || range.layer_count == 0 ||
      range.first_layer + std::uint32_t{range.layer_count} > shape.layers) {
    return fail(ErrorCode::range_out_of_bounds, "the view reaches beyond the image's {} mips and {} layers", shape.mips,
                shape.layers);
  }
  const Usage usage = image.desc().usage & (Usage::sampled | Usage::storage);
  if (usage == Usage::none) {
    return fail(ErrorCode::invalid_access, "no pass declares that shaders use the image, so it has no view for them");
  }
  return image.view({range, view_kind(shape, range), usage});
}

class UserLists final : public detail::ListSource {
 public:
  UserLists(Device& device, const std::function<VkCommandBuffer(Queue)>& next) : device_(&device), next_(&next) {}

  Result<rhi::CommandList*> next(Queue queue) override {
    VkCommandBuffer handle = *next_ ? (*next_)(queue) : VK_NULL_HANDLE;
    if (handle == VK_NULL_HANDLE) {
      return fail(ErrorCode::invalid_call, "record got no command buffer for the {} queue", to_string(queue));
    }
    return first_ ? &others_.emplace_back(*device_, queue, handle) : &first_.emplace(*device_, queue, handle);
  }

 private:
  Device* device_;
  const std::function<VkCommandBuffer(Queue)>* next_;
  std::optional<CommandList> first_;  ///< Most frames have no other, and so allocate nothing.
  std::list<CommandList> others_;
};

Status load(Functions& vk, PFN_vkGetInstanceProcAddr loader, VkInstance instance) {
  if (instance == VK_NULL_HANDLE) {
    return fail(ErrorCode::invalid_call, "the Vulkan instance is null");
  }
  WEFT_TRY(vk.load_global(loader));
  return vk.load_instance(instance);
}

}  // namespace

Result<DeviceFeatures> usable_features(VkInstance instance, VkPhysicalDevice device,
                                       std::span<const char* const> instance_extensions,
                                       PFN_vkGetInstanceProcAddr loader) {
  Functions vk;
  WEFT_TRY(load(vk, loader, instance));
  WEFT_TRY_SET(const auto extensions, device_extensions(vk, device));
  return usable_features(vk, device, extensions, instance_extensions);
}

Result<Gpu> create(const GpuOptions& options, const CreateOptions& vulkan) {
  WEFT_TRY_SET(std::unique_ptr<Device> device, Device::create(options, vulkan));
  return detail::make_gpu(std::move(device), options);
}

Result<Gpu> adopt(const AdoptOptions& device, const GpuOptions& options) {
  WEFT_TRY_SET(std::unique_ptr<Device> adopted, Device::adopt(options, device));
  return detail::make_gpu(std::move(adopted), options);
}

Result<std::shared_ptr<Allocator>> plain_allocator(const Handles& handles) {
  Functions vk;
  WEFT_TRY(load(vk, handles.loader, handles.instance));
  WEFT_TRY(vk.load_device(handles.device));
  return make_plain_allocator(vk, handles.physical_device);
}

Handles handles(const Gpu& gpu) {
  const Device* device = as_vulkan(detail::device_of(gpu));
  return device != nullptr ? device->handles() : Handles{};
}

VkImageLayout layout_for(Access access, Format format) {
  return to_vulkan(state_for(access, Stage::none, {.shape = {.format = format}}).layout);
}

LastingImage wrap(const Gpu& gpu, Name name, VkImage image, const VkImageCreateInfo& info,
                  std::function<void()> release) {
  return detail::wrap_image(gpu, name, borrow<NativeImage>(detail::device_of(gpu), image, info, std::move(release)));
}

LastingBuffer wrap(const Gpu& gpu, Name name, VkBuffer buffer, const VkBufferCreateInfo& info,
                   std::function<void()> release) {
  return detail::wrap_buffer(gpu, name, borrow<NativeBuffer>(detail::device_of(gpu), buffer, info, std::move(release)));
}

VkImage image(const LastingImage& image) { return handle_or_null(detail::image_of(image.state())); }
VkImage image(const Texture& texture) { return handle_or_null(detail::image_of(texture.state())); }
VkBuffer buffer(const LastingBuffer& buffer) { return handle_or_null(detail::buffer_of(buffer.state())); }
VkBuffer buffer(const StaticBuffer& buffer) { return handle_or_null(detail::buffer_of(buffer.state())); }

VkCommandBuffer command_buffer(Commands& commands) {
  auto* list = static_cast<CommandList*>(detail::if_own<Device>(commands, &detail::list_of(commands)));
  return list != nullptr ? list->lend() : VK_NULL_HANDLE;
}

VkImage image(Commands& commands, Image image, std::source_location where) {
  const rhi::Image* found = detail::if_own<Device>(commands, detail::image_of(commands, image, where), where);
  return found != nullptr ? handle_of(*found) : VK_NULL_HANDLE;
}

VkImageView view(Commands& commands, Image image, Range range, std::source_location where) {
  rhi::Image* found = detail::if_own<Device>(commands, detail::image_of(commands, image, where), where);
  if (found == nullptr) {
    return VK_NULL_HANDLE;
  }
  Result<const rhi::View*> made = shader_view(*found, range);
  if (!made) {
    made.error().where = where;
    detail::fail_frame(commands, std::move(made.error()));
    return VK_NULL_HANDLE;
  }
  return handle_of(**made);
}

VkBuffer buffer(Commands& commands, Buffer buffer, std::source_location where) {
  const rhi::Buffer* found = detail::if_own<Device>(commands, detail::buffer_of(commands, buffer, where), where);
  return found != nullptr ? handle_of(*found) : VK_NULL_HANDLE;
}

RenderingFormats rendering_formats(Commands& commands) { return rendering_formats(detail::variant_of(commands)); }

Status record(Frame& frame, const std::function<VkCommandBuffer(Queue)>& next, std::vector<Submission>& submissions,
              std::source_location where) {
  WEFT_TRY_SET(Device* const device, detail::executor_of<Device>(detail::device_of(frame)));
  UserLists lists(*device, next);
  Result<std::span<const rhi::Submission>> recorded = detail::record_frame(frame, lists, where);
  submissions.resize(recorded ? recorded->size() : 0);
  for (std::size_t i = 0; i < submissions.size(); ++i) {
    translate((*recorded)[i], submissions[i]);
  }
  return recorded.map([](auto) {});
}

}  // namespace weft::vulkan
