#include "webgpu/resources.hpp"

#include <algorithm>

#include "rhi/refusals.hpp"
#include "webgpu/convert.hpp"

namespace weft::webgpu {
namespace {

constexpr std::uint16_t max_anisotropy = 16;

bool fits(const Device& device, const ImageShape& shape, Usage usage) {
  const WGPULimits& limits = device.limits();
  const rhi::ImageLimits most{limits.maxTextureDimension2D, limits.maxTextureDimension3D, limits.maxTextureArrayLayers};
  const bool volume = shape.kind == ImageKind::volume;
  return rhi::image_lack(device, most, shape, usage).empty() && (shape.samples == 1 || shape.layers == 1) &&
         (!volume || (info(shape.format).block_size == 1 && !any(usage, Usage::color)));
}

/// What a resource adds to the memory that Weft has allocated.
std::int64_t own_bytes(const Tracked& resource, std::uint64_t bytes) {
  return resource.is_guest() ? 0 : static_cast<std::int64_t>(bytes);
}

class Model final : public DeviceModel {
 public:
  explicit Model(const Device& device) : device_(&device) {
    ownership_transfers = false;
    placed_memory = false;
  }

  Footprint footprint(const ResourceDecl& resource, Usage usage, bool shared) override {
    const bool possible = resource.kind == ResourceKind::image
                              ? fits(*device_, resource.shape, usage)
                              : align_up(resource.bytes, block_padding) <= device_->limits().maxBufferSize;
    return possible ? DeviceModel::footprint(resource, usage, shared) : Footprint{};
  }

 private:
  const Device* device_;
};

}  // namespace

std::unique_ptr<DeviceModel> Device::model() { return std::make_unique<Model>(*this); }

Buffer::Buffer(Device& device, const rhi::BufferDesc& desc, Owned<WGPUBuffer> handle, Origin origin)
    : rhi::Buffer(device, desc), Tracked(origin), handle_(std::move(handle)), size_(wgpuBufferGetSize(handle_.get())) {
  if (desc.host == rhi::Host::upload) {
    staged_ = std::make_unique<std::byte[]>(size_);
  }
  device.count_memory(own_bytes(*this, size_));
}

Buffer::~Buffer() {
  // Cached groups and bundles may still refer to it, and would keep its memory.
  if (!is_guest()) {
    wgpuBufferDestroy(handle());
  }
  owner().count_memory(-own_bytes(*this, size_));
}

Result<std::byte*> Buffer::map() {
  if (staged_) {
    return staged_.get();
  }
  if (mapped_ == nullptr) {
    WEFT_TRY_SET(mapped_, device_of(*this).map(handle()));
  }
  return const_cast<std::byte*>(mapped_);
}

void Buffer::unmap() {
  if (std::exchange(mapped_, nullptr) != nullptr) {
    // Only a lost device refuses, and that is remembered.
    static_cast<void>(device_of(*this).checked([&] { wgpuBufferUnmap(handle()); }));
  }
}

Status Buffer::flush(std::uint64_t bytes) {
  const Device& device = device_of(*this);
  return device.checked([&] { wgpuQueueWriteBuffer(device.queue(), handle(), 0, staged_.get(), align_up(bytes, 4)); });
}

Result<std::unique_ptr<rhi::Buffer>> Device::create_buffer(const rhi::BufferDesc& desc, rhi::Placement /*placement*/) {
  Usage usage = desc.usage;
  // Push constants that do not fit are bound as storage: see `is_storage`.
  usage |= any(usage, Usage::uniform) ? Usage::storage : Usage::none;
  usage |= desc.host == rhi::Host::upload ? Usage::copy_dst : Usage::none;
  const std::uint64_t bytes = desc.host == rhi::Host::upload ? desc.bytes + binding_room
                              : any(usage, Usage::storage)   ? std::max<std::uint64_t>(desc.bytes, binding_room)
                                                             : desc.bytes;
  const WGPUBufferDescriptor descriptor{.usage = desc.host == rhi::Host::readback
                                                     ? WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst
                                                     : buffer_usage(usage),
                                        .size = align_up(bytes, block_padding)};
  WEFT_TRY_SET(Owned<WGPUBuffer> made, create([&] { return wgpuDeviceCreateBuffer(handle(), &descriptor); }));
  return std::make_unique<Buffer>(*this, desc, std::move(made), Origin::own);
}

Image::Image(Device& device, const rhi::ImageDesc& desc, Owned<WGPUTexture> handle, Origin origin)
    : rhi::Image(device, desc), Tracked(origin), handle_(std::move(handle)) {
  device.count_memory(own_bytes(*this, packed_bytes(desc.shape)));
}

Image::~Image() {
  drop_views();
  if (!is_guest()) {
    wgpuTextureDestroy(handle());
  }
  owner().count_memory(-own_bytes(*this, packed_bytes(desc().shape)));
}

WGPUTextureView Image::make_view(const rhi::ViewDesc& desc) const {
  const bool depth_alone = desc.usage == Usage::sampled && info(this->desc().shape.format).stencil;
  const WGPUTextureViewDescriptor descriptor{
      .dimension = to_webgpu(desc.kind),
      .baseMipLevel = desc.range.first_mip,
      .mipLevelCount = desc.range.mip_count,
      .baseArrayLayer = desc.range.first_layer,
      .arrayLayerCount = desc.range.layer_count,
      .aspect = depth_alone ? WGPUTextureAspect_DepthOnly : WGPUTextureAspect_All};
  return wgpuTextureCreateView(handle(), &descriptor);
}

Result<std::unique_ptr<rhi::View>> Image::create_view(const rhi::ViewDesc& desc) {
  auto view = std::make_unique<View>(device_of(*this), *this, desc);
  if (handle_) {
    WEFT_TRY_SET(view->handle_, device_of(*this).create([&] { return make_view(desc); }));
  }
  if (origin() == Origin::surface) {
    renewed_.push_back(view.get());
  }
  return view;
}

Owned<WGPUTexture> Image::exchange(Owned<WGPUTexture> texture) {
  std::swap(handle_, texture);
  for (View* view : renewed_) {
    view->handle_.reset(handle_ ? make_view(view->desc_) : nullptr);
  }
  return texture;
}

Result<std::unique_ptr<rhi::Image>> Device::create_image(const rhi::ImageDesc& desc, rhi::Placement /*placement*/) {
  const ImageShape& shape = desc.shape;
  const bool volume = shape.kind == ImageKind::volume;
  Usage usage = desc.usage;
  // WebGPU clears only by rendering, and wants every multisampled texture to be a target.
  if (!volume && (any(usage, Usage::copy_dst) || shape.samples > 1)) {
    usage |= support(shape.format).usage & (Usage::color | Usage::depth);
  }
  const WGPUTextureDescriptor descriptor{.usage = texture_usage(usage),
                                         .dimension = volume ? WGPUTextureDimension_3D : WGPUTextureDimension_2D,
                                         .size = to_webgpu(shape.size, shape.layers),
                                         .format = to_webgpu(shape.format),
                                         .mipLevelCount = shape.mips,
                                         .sampleCount = shape.samples};
  if (descriptor.format == WGPUTextureFormat_Undefined) {
    return fail(ErrorCode::unsupported, "WebGPU has no {} images", weft::info(shape.format).name);
  }
  WEFT_TRY_SET(Owned<WGPUTexture> made, create([&] { return wgpuDeviceCreateTexture(handle(), &descriptor); }));
  return std::make_unique<Image>(*this, desc, std::move(made), Origin::own);
}

Result<std::unique_ptr<rhi::Sampler>> Device::create_sampler(const weft::Sampler& desc) {
  // In the order of `Wrap`.
  constexpr std::array wraps{WGPUAddressMode_ClampToEdge, WGPUAddressMode_Repeat, WGPUAddressMode_MirrorRepeat};
  const bool linear = desc.filter == Filter::linear;
  const bool linear_mips = desc.mip_filter == Filter::linear;
  const WGPUFilterMode filter = linear ? WGPUFilterMode_Linear : WGPUFilterMode_Nearest;
  const WGPUSamplerDescriptor descriptor{
      .addressModeU = wraps.at(index_of(desc.wrap_u)),
      .addressModeV = wraps.at(index_of(desc.wrap_v)),
      .addressModeW = wraps.at(index_of(desc.wrap_w)),
      .magFilter = filter,
      .minFilter = filter,
      .mipmapFilter = linear_mips ? WGPUMipmapFilterMode_Linear : WGPUMipmapFilterMode_Nearest,
      .lodMaxClamp = static_cast<float>(desc.max_mip),
      .compare = desc.compare == Compare::never ? WGPUCompareFunction_Undefined : to_webgpu(desc.compare),
      .maxAnisotropy = std::clamp<std::uint16_t>(desc.anisotropy, 1, linear && linear_mips ? max_anisotropy : 1)};
  auto sampler = std::make_unique<Sampler>(*this);
  WEFT_TRY_SET(sampler->handle, create([&] { return wgpuDeviceCreateSampler(handle(), &descriptor); }));
  sampler->filters = linear || linear_mips;
  return sampler;
}

}  // namespace weft::webgpu
