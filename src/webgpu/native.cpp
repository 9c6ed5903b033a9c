// The public header's ways between Weft's objects and WebGPU's.

#include "runtime/interop.hpp"
#include "webgpu/backend.hpp"
#include "webgpu/command_list.hpp"
#include "webgpu/convert.hpp"

namespace weft::webgpu {
namespace {

CommandList* list_of(Commands& commands, std::source_location where = {}) {
  return static_cast<CommandList*>(detail::if_own<Device>(commands, &detail::list_of(commands), where));
}

/// The handle of a resource if it is this executor's. `user` is the list whose commands may name it.
template <class Native>
auto native_handle(const rhi::Resource* resource, CommandList* user = nullptr) {
  const auto* own = dynamic_cast<const Native*>(resource);
  if (own != nullptr && user != nullptr) {
    user->use(*own);
  }
  return own != nullptr ? own->handle() : nullptr;
}

Result<std::unique_ptr<rhi::Image>> wrapped(const Gpu& gpu, WGPUTexture texture, bool cube) {
  WEFT_TRY_SET(Device* const device, detail::executor_of<Device>(detail::device_of(gpu)));
  const Format format = texture != nullptr ? from_webgpu(wgpuTextureGetFormat(texture)) : Format::undefined;
  if (format == Format::undefined || wgpuTextureGetDimension(texture) == WGPUTextureDimension_1D) {
    return fail(ErrorCode::invalid_resource, "the texture is null, has one dimension, or has a format that Weft lacks");
  }
  const bool volume = wgpuTextureGetDimension(texture) == WGPUTextureDimension_3D;
  const std::uint32_t third = wgpuTextureGetDepthOrArrayLayers(texture);
  const ImageShape shape{.size = {wgpuTextureGetWidth(texture), wgpuTextureGetHeight(texture), volume ? third : 1},
                         .mips = wgpuTextureGetMipLevelCount(texture),
                         .layers = volume ? 1 : third,
                         .samples = static_cast<std::uint16_t>(wgpuTextureGetSampleCount(texture)),
                         .format = format,
                         .kind = volume ? ImageKind::volume
                                 : cube ? ImageKind::cube
                                        : ImageKind::flat};
  WEFT_TRY(detail::check_wrapped(shape));
  wgpuTextureAddRef(texture);
  return std::make_unique<Image>(*device,
                                 rhi::ImageDesc{shape, usage_of_texture(wgpuTextureGetUsage(texture), format), true},
                                 Owned<WGPUTexture>(texture), Origin::user);
}

Result<std::unique_ptr<rhi::Buffer>> wrapped(const Gpu& gpu, WGPUBuffer buffer) {
  WEFT_TRY_SET(Device* const device, detail::executor_of<Device>(detail::device_of(gpu)));
  // Submitting with a mapped buffer aborts, and wgpu-native cannot tell whether one is.
  if (buffer == nullptr || (wgpuBufferGetUsage(buffer) & (WGPUBufferUsage_MapRead | WGPUBufferUsage_MapWrite)) != 0) {
    return fail(ErrorCode::invalid_resource, "the buffer is null, or can be mapped");
  }
  if (const std::uint64_t size = wgpuBufferGetSize(buffer); size == 0 || size % 4 != 0) {
    return fail(ErrorCode::invalid_resource, "its size is {} bytes, and WebGPU copies and binds multiples of 4", size);
  }
  wgpuBufferAddRef(buffer);
  return std::make_unique<Buffer>(
      *device, rhi::BufferDesc{wgpuBufferGetSize(buffer), usage_of_buffer(wgpuBufferGetUsage(buffer)), true},
      Owned<WGPUBuffer>(buffer), Origin::user);
}

}  // namespace

Handles handles(const Gpu& gpu) {
  const auto* device = dynamic_cast<const Device*>(&detail::device_of(gpu));
  return device != nullptr ? device->handles() : Handles{};
}

Result<Gpu> create(const GpuOptions& options) {
  WEFT_TRY_SET(std::unique_ptr<rhi::Device> device, open_device(options));
  return detail::make_gpu(std::move(device), options);
}

Result<Gpu> adopt(const Handles& device, const GpuOptions& options) {
  auto adopted = std::make_unique<Device>(options);
  WEFT_TRY(adopted->adopt(device, options));
  return detail::make_gpu(std::move(adopted), options);
}

LastingImage wrap(const Gpu& gpu, Name name, WGPUTexture texture, bool cube) {
  return detail::wrap_image(gpu, name, wrapped(gpu, texture, cube));
}

LastingBuffer wrap(const Gpu& gpu, Name name, WGPUBuffer buffer) {
  return detail::wrap_buffer(gpu, name, wrapped(gpu, buffer));
}

WGPUTexture texture(const LastingImage& image) { return native_handle<Image>(detail::image_of(image.state())); }

WGPUTexture texture(const Texture& image) { return native_handle<Image>(detail::image_of(image.state())); }

WGPUBuffer buffer(const LastingBuffer& resource) { return native_handle<Buffer>(detail::buffer_of(resource.state())); }

WGPUBuffer buffer(const StaticBuffer& resource) { return native_handle<Buffer>(detail::buffer_of(resource.state())); }

WGPUCommandEncoder command_encoder(Commands& commands) {
  CommandList* list = list_of(commands);
  if (list != nullptr && list->render_pass() != nullptr) {
    detail::fail_frame(commands, make_error(ErrorCode::invalid_command, "a pass with targets has only a render_pass"));
    return nullptr;
  }
  return list != nullptr ? list->encoder() : nullptr;
}

WGPURenderPassEncoder render_pass(Commands& commands) {
  CommandList* list = list_of(commands);
  if (list != nullptr && list->render_pass() == nullptr) {
    detail::fail_frame(commands, make_error(ErrorCode::invalid_command, "a pass without targets has no render_pass"));
  }
  return list != nullptr ? list->render_pass() : nullptr;
}

WGPUTexture texture(Commands& commands, weft::Image image, std::source_location where) {
  CommandList* list = list_of(commands, where);
  return list != nullptr ? native_handle<Image>(detail::image_of(commands, image, where), list) : nullptr;
}

WGPUBuffer buffer(Commands& commands, weft::Buffer resource, std::source_location where) {
  CommandList* list = list_of(commands, where);
  return list != nullptr ? native_handle<Buffer>(detail::buffer_of(commands, resource, where), list) : nullptr;
}

Variant variant(Commands& commands) { return detail::variant_of(commands); }

}  // namespace weft::webgpu
