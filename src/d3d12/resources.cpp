#include "d3d12/resources.hpp"

#include "d3d12/convert.hpp"
#include "rhi/refusals.hpp"

namespace weft::d3d12 {
namespace {

/// What every device can make as one resource, given the memory.
constexpr std::uint64_t most_resource_bytes = (std::uint64_t{4} << 30U) - D3D12_DEFAULT_RESOURCE_PLACEMENT_ALIGNMENT;

/// In the order of `rhi::Host`.
constexpr std::array heap_types{D3D12_HEAP_TYPE_DEFAULT, D3D12_HEAP_TYPE_UPLOAD, D3D12_HEAP_TYPE_READBACK};
constexpr std::array first_states{common_state, D3D12_RESOURCE_STATE_GENERIC_READ, D3D12_RESOURCE_STATE_COPY_DEST};

class NativeHeap final : public rhi::Memory {
 public:
  explicit NativeHeap(Device& device) : Memory(device), memory(device) {}
  NativeHeap(const NativeHeap&) = delete;
  NativeHeap(NativeHeap&&) = delete;
  NativeHeap& operator=(const NativeHeap&) = delete;
  NativeHeap& operator=(NativeHeap&&) = delete;
  ~NativeHeap() override {
    if (check::Checker* checker = device_of(*this).checker()) {
      checker->remove(id());
    }
  }

  Com<ID3D12Heap> handle;
  Counted memory;
};

constexpr rhi::ImageLimits image_limits{D3D12_REQ_TEXTURE2D_U_OR_V_DIMENSION, D3D12_REQ_TEXTURE3D_U_V_OR_W_DIMENSION,
                                        D3D12_REQ_TEXTURE2D_ARRAY_AXIS_DIMENSION, most_resource_bytes};

Result<D3D12_RESOURCE_DESC> image_desc(const Device& device, const rhi::ImageDesc& desc) {
  const ImageShape& shape = desc.shape;
  if (const std::string_view lacking = rhi::image_lack(device, image_limits, shape, desc.usage); !lacking.empty()) {
    return fail(ErrorCode::unsupported, "this device has no {} images with {}", info(shape.format).name, lacking);
  }
  const bool volume = shape.kind == ImageKind::volume;
  return D3D12_RESOURCE_DESC{
      .Dimension = volume ? D3D12_RESOURCE_DIMENSION_TEXTURE3D : D3D12_RESOURCE_DIMENSION_TEXTURE2D,
      .Width = shape.size.width,
      .Height = shape.size.height,
      .DepthOrArraySize = static_cast<UINT16>(volume ? shape.size.depth : shape.layers),
      .MipLevels = static_cast<UINT16>(shape.mips),
      .Format = resource_format(shape.format),
      .SampleDesc = {shape.samples, 0},
      .Flags = image_flags(shape, desc.usage)};
}

Result<D3D12_RESOURCE_DESC> buffer_desc(const rhi::BufferDesc& desc) {
  if (desc.bytes > most_resource_bytes) {
    return fail(ErrorCode::unsupported, "a buffer on this device has at most {} bytes, not {}", most_resource_bytes,
                desc.bytes);
  }
  // A constant buffer's view ends on such a boundary.
  const std::uint64_t bytes =
      align_up(std::max<std::uint64_t>(desc.bytes, 1), D3D12_CONSTANT_BUFFER_DATA_PLACEMENT_ALIGNMENT);
  return D3D12_RESOURCE_DESC{
      .Dimension = D3D12_RESOURCE_DIMENSION_BUFFER,
      .Width = bytes,
      .Height = 1,
      .DepthOrArraySize = 1,
      .MipLevels = 1,
      .SampleDesc = {1, 0},
      .Layout = D3D12_TEXTURE_LAYOUT_ROW_MAJOR,
      .Flags = desc.host == rhi::Host::none ? buffer_flags(desc.usage) : D3D12_RESOURCE_FLAG_NONE};
}

/// Its size is all ones if the device refuses the description.
D3D12_RESOURCE_ALLOCATION_INFO allocation_for(const Device& device, const D3D12_RESOURCE_DESC& desc) {
  return device.native().GetResourceAllocationInfo(0, 1, &desc);
}

check::Resource checked_resource(check::Id id, const D3D12_RESOURCE_DESC& desc, States state, D3D12_HEAP_TYPE type) {
  return {.id = id,
          .buffer = desc.Dimension == D3D12_RESOURCE_DIMENSION_BUFFER,
          .mips = desc.MipLevels,
          .layers = desc.Dimension == D3D12_RESOURCE_DIMENSION_TEXTURE3D ? 1U : desc.DepthOrArraySize,
          .planes = plane_count({.format = format_from(desc.Format)}),
          .samples = desc.SampleDesc.Count,
          .allows = static_cast<check::Allows>(desc.Flags),
          .type = static_cast<check::HeapType>(type),
          .state = static_cast<check::States>(state)};
}

class Model final : public DeviceModel {
 public:
  explicit Model(const Device& device) : device_(&device) {
    compute_queue = device.info().features.compute_queue;
    transfer_queue = device.info().features.transfer_queue;
    ownership_transfers = false;
    shared_image_states = false;
    // Windows makes each heap resident as a whole, which gets harder the larger it is.
    max_heap_bytes = std::uint64_t{1} << 30U;
  }

  Footprint footprint(const ResourceDecl& resource, Usage usage, bool shared) override {
    const Result<D3D12_RESOURCE_DESC> desc = resource.kind == ResourceKind::image
                                                 ? image_desc(*device_, {resource.shape, usage, shared})
                                                 : buffer_desc({resource.bytes, usage, shared});
    if (!desc) {
      return {};
    }
    const D3D12_RESOURCE_ALLOCATION_INFO needs = allocation_for(*device_, *desc);
    if (needs.SizeInBytes > most_resource_bytes) {
      return {};
    }
    return {needs.SizeInBytes, needs.Alignment, index_of(heap_class(resource.kind, desc->Flags, device_->heap_tier()))};
  }

 private:
  const Device* device_;
};

}  // namespace

Backing::~Backing() {
  if (check::Checker* checker = device_->checker()) {
    checker->remove(id_);
  }
}

void Backing::describe(const D3D12_RESOURCE_DESC& desc, D3D12_HEAP_TYPE type) {
  flags_ = desc.Flags;
  buffer_ = desc.Dimension == D3D12_RESOURCE_DIMENSION_BUFFER;
  fixed_state_ = type == D3D12_HEAP_TYPE_UPLOAD || type == D3D12_HEAP_TYPE_READBACK;
}

Status Backing::create(const D3D12_RESOURCE_DESC& desc, States state, D3D12_HEAP_TYPE type, rhi::Placement placement) {
  describe(desc, type);
  ID3D12Device& device = device_->native();
  const auto* heap = static_cast<const NativeHeap*>(placement.memory);
  // Only clears to this value are sure to be fast, and it is the usual one with reversed depth.
  const D3D12_CLEAR_VALUE zero{.Format = native_format(format_from(desc.Format))};
  const D3D12_CLEAR_VALUE* clear = is_target(desc.Flags) ? &zero : nullptr;
  if (heap != nullptr) {
    WEFT_TRY_SET(handle_, make<ID3D12Resource>("CreatePlacedResource", [&](auto&&... made) {
                   return device.CreatePlacedResource(heap->handle.get(), placement.offset, &desc, state, clear,
                                                      made...);
                 }));
  } else {
    const D3D12_HEAP_PROPERTIES properties{type};
    WEFT_TRY_SET(handle_, make<ID3D12Resource>("CreateCommittedResource", [&](auto&&... made) {
                   return device.CreateCommittedResource(&properties, D3D12_HEAP_FLAG_NONE, &desc, state, clear,
                                                         made...);
                 }));
    memory_.add(allocation_for(*device_, desc).SizeInBytes);
  }
  if (check::Checker* checker = device_->checker()) {
    check::Resource resource = checked_resource(id_, desc, state, type);
    if (heap != nullptr) {
      const D3D12_RESOURCE_ALLOCATION_INFO needs = allocation_for(*device_, desc);
      resource.heap = heap->id();
      resource.offset = placement.offset;
      resource.bytes = needs.SizeInBytes;
      resource.alignment = needs.Alignment;
    }
    checker->add(resource);
  }
  return {};
}

void Backing::adopt(Com<ID3D12Resource> resource, D3D12_HEAP_TYPE type) {
  handle_ = std::move(resource);
  describe(handle_->GetDesc(), type);
}

Result<std::byte*> NativeBuffer::map() {
  if (mapped_ == nullptr) {
    const D3D12_RANGE read{0, desc().host == rhi::Host::readback ? static_cast<SIZE_T>(desc().bytes) : 0};
    void* memory = nullptr;
    WEFT_TRY(outcome(handle()->Map(0, &read, &memory), "Map"));
    mapped_ = static_cast<std::byte*>(memory);
  }
  return mapped_;
}

void NativeBuffer::unmap() {
  if (std::exchange(mapped_, nullptr) != nullptr) {
    const D3D12_RANGE nothing_written{};
    handle()->Unmap(0, &nothing_written);
  }
}

std::unique_ptr<DeviceModel> Device::model() { return std::make_unique<Model>(*this); }

Result<std::unique_ptr<rhi::Memory>> Device::create_memory(const Heap& heap) {
  const std::uint64_t alignment = heap.alignment > D3D12_DEFAULT_RESOURCE_PLACEMENT_ALIGNMENT
                                      ? D3D12_DEFAULT_MSAA_RESOURCE_PLACEMENT_ALIGNMENT
                                      : D3D12_DEFAULT_RESOURCE_PLACEMENT_ALIGNMENT;
  const D3D12_HEAP_DESC desc{.SizeInBytes = align_up(heap.bytes, alignment),
                             .Properties = {D3D12_HEAP_TYPE_DEFAULT},
                             .Alignment = alignment,
                             .Flags = heap_flags(static_cast<HeapClass>(heap.heap_class))};
  auto result = std::make_unique<NativeHeap>(*this);
  WEFT_TRY_SET(result->handle,
               make<ID3D12Heap>("CreateHeap", [&](auto&&... made) { return native_->CreateHeap(&desc, made...); }));
  result->memory.add(desc.SizeInBytes);
  if (checker_) {
    checker_->add(check::Heap{result->id(), desc.SizeInBytes, alignment, static_cast<check::Denies>(desc.Flags)});
  }
  return result;
}

Result<std::unique_ptr<rhi::Image>> Device::create_image(const rhi::ImageDesc& desc, rhi::Placement placement) {
  WEFT_TRY_SET(D3D12_RESOURCE_DESC created, image_desc(*this, desc));
  auto image = std::make_unique<NativeImage>(*this, desc);
  image->texture = desc.shared && placement.memory == nullptr;
  if (image->texture) {
    // Nothing promotes a depth target.
    created.Flags &= ~D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL;
  }
  image->empty_state = resting_state(created.Flags);
  WEFT_TRY(image->create(created, image->empty_state, D3D12_HEAP_TYPE_DEFAULT, placement));
  WEFT_TRY(quirks_.meet_image(*native_, *image->handle(), image->empty_state));
  return image;
}

Result<std::unique_ptr<rhi::Buffer>> Device::create_buffer(const rhi::BufferDesc& desc, rhi::Placement placement) {
  WEFT_TRY_SET(const D3D12_RESOURCE_DESC created, buffer_desc(desc));
  auto buffer = std::make_unique<NativeBuffer>(*this, desc);
  WEFT_TRY(buffer->create(created, first_states[index_of(desc.host)], heap_types[index_of(desc.host)], placement));
  buffer->address = buffer->handle()->GetGPUVirtualAddress();
  return buffer;
}

}  // namespace weft::d3d12
