// weft/d3d12.hpp: the ways between Weft's objects and the user's own Direct3D code.

#include "runtime/interop.hpp"

#include <algorithm>

#include "d3d12/backend.hpp"
#include "d3d12/command_list.hpp"
#include "d3d12/convert.hpp"
#include "d3d12/queues.hpp"

namespace weft::d3d12 {
namespace {

ID3D12Resource* handle_or_null(const rhi::Resource* resource) {
  const auto* backing = dynamic_cast<const Backing*>(resource);
  return backing != nullptr ? backing->handle() : nullptr;
}

Usage image_usage(D3D12_RESOURCE_FLAGS flags) {
  const auto with = [flags](D3D12_RESOURCE_FLAGS flag, Usage usage) {
    return (flags & flag) != 0 ? usage : Usage::none;
  };
  return without(Usage::copy_src | Usage::copy_dst | Usage::sampled,
                 with(D3D12_RESOURCE_FLAG_DENY_SHADER_RESOURCE, Usage::sampled)) |
         with(D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET, Usage::color) |
         with(D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL, Usage::depth) |
         with(D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS, Usage::storage);
}

/// What can be done with a texture through views of `format`.
Result<Usage> usage_as(const D3D12_RESOURCE_DESC& desc, Format format) {
  const Format own = format_from(desc.Format);
  const Usage usage = image_usage(desc.Flags);
  if (own == Format::undefined || native_format(own) != desc.Format || shader_format(format) == desc.Format) {
    return usage;
  }
  // Only a typeless texture takes views of other formats, but a back buffer can be a target for sRGB.
  if (format != own && (own != Format::rgba8_unorm || format != Format::rgba8_srgb) &&
      (own != Format::bgra8_unorm || format != Format::bgra8_srgb)) {
    return fail(ErrorCode::invalid_resource, "it was made as {} and not typeless, so it cannot be viewed as {}",
                info(own).name, info(format).name);
  }
  return without(usage, Usage::sampled | Usage::storage);
}

Result<std::unique_ptr<rhi::Image>> wrapped_image(const Gpu& gpu, ID3D12Resource* texture, const WrapOptions& options) {
  WEFT_TRY_SET(Device* const device, detail::executor_of<Device>(detail::device_of(gpu)));
  const D3D12_RESOURCE_DESC desc = texture != nullptr ? texture->GetDesc() : D3D12_RESOURCE_DESC{};
  const bool volume = desc.Dimension == D3D12_RESOURCE_DIMENSION_TEXTURE3D;
  if (!volume && desc.Dimension != D3D12_RESOURCE_DIMENSION_TEXTURE2D) {
    return fail(ErrorCode::invalid_resource, "it is null, or not a texture of two or three dimensions");
  }
  if ((desc.Flags & D3D12_RESOURCE_FLAG_ALLOW_SIMULTANEOUS_ACCESS) != 0) {
    return fail(ErrorCode::unsupported, "it allows simultaneous access, so it would not keep its state between frames");
  }
  const Format format = options.format != Format::undefined ? options.format : format_from(desc.Format);
  if (format == Format::undefined) {
    return fail(ErrorCode::unsupported, "Weft has no name for DXGI_FORMAT {}: give one in WrapOptions",
                index_of(desc.Format));
  }
  const ImageShape shape{{static_cast<std::uint32_t>(desc.Width), desc.Height, volume ? desc.DepthOrArraySize : 1U},
                         desc.MipLevels,
                         volume ? 1U : desc.DepthOrArraySize,
                         static_cast<std::uint16_t>(desc.SampleDesc.Count),
                         format,
                         volume         ? ImageKind::volume
                         : options.cube ? ImageKind::cube
                                        : ImageKind::flat};
  WEFT_TRY(detail::check_wrapped(shape));
  WEFT_TRY_SET(const Usage usage, usage_as(desc, format));
  auto image = std::make_unique<NativeImage>(*device, rhi::ImageDesc{shape, usage & device->support(format).usage});
  image->wrapped = true;
  image->empty_state = static_cast<States>(options.state);
  image->adopt(share(*texture), D3D12_HEAP_TYPE_DEFAULT);
  return image;
}

Result<std::unique_ptr<rhi::Buffer>> wrapped_buffer(const Gpu& gpu, ID3D12Resource* resource) {
  WEFT_TRY_SET(Device* const device, detail::executor_of<Device>(detail::device_of(gpu)));
  const D3D12_RESOURCE_DESC desc = resource != nullptr ? resource->GetDesc() : D3D12_RESOURCE_DESC{};
  if (desc.Dimension != D3D12_RESOURCE_DIMENSION_BUFFER || desc.Width % 4 != 0) {
    return fail(ErrorCode::invalid_resource, "it is null, or not a buffer of whole words");
  }
  // A reserved resource has no heap to tell of.
  D3D12_HEAP_PROPERTIES heap{D3D12_HEAP_TYPE_DEFAULT};
  D3D12_HEAP_FLAGS heap_flags{};
  resource->GetHeapProperties(&heap, &heap_flags);
  Usage usage = detail::buffer_reads | Usage::copy_dst;
  if (heap.Type == D3D12_HEAP_TYPE_READBACK) {
    usage = Usage::copy_dst;
  } else if (heap.Type == D3D12_HEAP_TYPE_UPLOAD) {
    usage = detail::buffer_reads;
  }
  // A constant buffer's view ends on such a boundary.
  usage = desc.Width % D3D12_CONSTANT_BUFFER_DATA_PLACEMENT_ALIGNMENT == 0 ? usage : without(usage, Usage::uniform);
  auto buffer = std::make_unique<NativeBuffer>(*device, rhi::BufferDesc{desc.Width, usage, true});
  buffer->adopt(share(*resource), heap.Type);
  buffer->address = resource->GetGPUVirtualAddress();
  return buffer;
}

/// Lends wrappers to a frame, and keeps them for as long as the GPU may read their scratch memory.
class UserLists final : public detail::ListSource {
 public:
  UserLists(Device& device, const std::function<ID3D12GraphicsCommandList*(Queue)>& next)
      : device_(&device), next_(&next) {}

  Result<rhi::CommandList*> next(Queue queue) override {
    ID3D12GraphicsCommandList* handle = *next_ ? (*next_)(queue) : nullptr;
    if (handle == nullptr || handle->GetType() != list_types[index_of(queue)]) {
      return fail(ErrorCode::invalid_call, "record got no command list of the {} queue's type", to_string(queue));
    }
    // Most frames have no other, and so allocate nothing.
    std::unique_ptr<CommandList>& list = first_ ? others_.emplace_back() : first_;
    list = device_->take_wrapper(queue);
    list->wrap(*handle);
    return list.get();
  }

  Status finish(rhi::CommandList& list) override { return list.end(); }

  /// The last submission is ordered after all the others.
  void give_back(FenceValue last) {
    if (first_) {
      device_->keep_wrapper(std::move(first_), last);
    }
    for (std::unique_ptr<CommandList>& list : others_) {
      device_->keep_wrapper(std::move(list), last);
    }
  }

 private:
  Device* device_;
  const std::function<ID3D12GraphicsCommandList*(Queue)>* next_;
  std::unique_ptr<CommandList> first_;
  std::vector<std::unique_ptr<CommandList>> others_;
};

}  // namespace

Handles handles(const Gpu& gpu) {
  const auto* device = dynamic_cast<const Device*>(&detail::device_of(gpu));
  return device != nullptr ? Handles{&device->native(), device->queue(Queue::graphics), device->queue(Queue::compute),
                                     device->queue(Queue::transfer)}
                           : Handles{};
}

Result<Gpu> create(const GpuOptions& options) {
  WEFT_TRY_SET(std::unique_ptr<rhi::Device> device, open_device(options));
  return detail::make_gpu(std::move(device), options);
}

Result<Gpu> adopt(const Handles& device, const GpuOptions& options) {
  if (device.device == nullptr) {
    return fail(ErrorCode::invalid_call, "the Direct3D 12 device is null");
  }
  auto adopted = std::make_unique<Device>(options);
  WEFT_TRY(adopted->open(options, device));
  return detail::make_gpu(std::move(adopted), options);
}

std::uint32_t to_dxgi(Format format) { return native_format(format); }

Format from_dxgi(std::uint32_t format) { return format_from(format); }

std::uint32_t state_for(Access access, Format format) {
  const ResourceDecl image{.shape = {.format = format}};
  const Layout layout = weft::state_for(access, Stage::none, image).layout;
  return layout == Layout::undefined ? common_state : image_state(layout, image_flags(image.shape, Usage::none));
}

LastingImage wrap_image(const Gpu& gpu, Name name, ID3D12Resource* texture, const WrapOptions& options) {
  return detail::wrap_image(gpu, name, wrapped_image(gpu, texture, options));
}

LastingBuffer wrap_buffer(const Gpu& gpu, Name name, ID3D12Resource* buffer) {
  return detail::wrap_buffer(gpu, name, wrapped_buffer(gpu, buffer));
}

ID3D12Resource* resource(const LastingImage& image) { return handle_or_null(detail::image_of(image.state())); }
ID3D12Resource* resource(const Texture& texture) { return handle_or_null(detail::image_of(texture.state())); }
ID3D12Resource* resource(const LastingBuffer& buffer) { return handle_or_null(detail::buffer_of(buffer.state())); }
ID3D12Resource* resource(const StaticBuffer& buffer) { return handle_or_null(detail::buffer_of(buffer.state())); }

ID3D12GraphicsCommandList* command_list(Commands& commands) {
  auto* list = static_cast<CommandList*>(detail::if_own<Device>(commands, &detail::list_of(commands)));
  return list != nullptr ? list->lend() : nullptr;
}

ID3D12Resource* resource(Commands& commands, Image image, std::source_location where) {
  return handle_or_null(detail::if_own<Device>(commands, detail::image_of(commands, image, where), where));
}

ID3D12Resource* resource(Commands& commands, Buffer buffer, std::source_location where) {
  return handle_or_null(detail::if_own<Device>(commands, detail::buffer_of(commands, buffer, where), where));
}

Variant variant(Commands& commands) { return detail::variant_of(commands); }

Status record(Frame& frame, const std::function<ID3D12GraphicsCommandList*(Queue)>& next,
              std::vector<Submission>& submissions, std::source_location where) {
  submissions.clear();
  WEFT_TRY_SET(Device* const device, detail::executor_of<Device>(detail::device_of(frame)));
  device->stop_checking();
  UserLists lists(*device, next);
  Result<std::span<const rhi::Submission>> recorded = detail::record_frame(frame, lists, where);
  for (const rhi::Submission& given : recorded.value_or(std::span<const rhi::Submission>{})) {
    const auto& list = static_cast<const CommandList&>(*given.lists[0]);
    list.commit();
    if (list.binds_views()) {
      device->quirks().meet_tables();
    }
    Submission& submission = submissions.emplace_back(
        Submission{.queue = given.queue, .list = list.handle(), .signal = fence_value(given.signal)});
    std::ranges::transform(given.waits, submission.waits.begin(), fence_value);
  }
  Status prepared = device->prepare(Queue::graphics);
  lists.give_back(submissions.empty() ? FenceValue{} : submissions.back().signal);
  return recorded.and_then([&](auto) { return prepared; });
}

}  // namespace weft::d3d12
