#pragma once

#include <atomic>

#include "d3d12/barriers.hpp"
#include "d3d12/device.hpp"

namespace weft::d3d12 {

/// A view of a buffer has at most 2 to the 27 elements, and a raw view's are words.
inline constexpr std::uint64_t most_viewed_bytes = std::uint64_t{4} << 27U;

/// Device memory that counts in `GpuStats` for as long as this lives.
class Counted {
 public:
  explicit Counted(Device& device) : device_(&device) {}
  Counted(const Counted&) = delete;
  Counted(Counted&&) = delete;
  Counted& operator=(const Counted&) = delete;
  Counted& operator=(Counted&&) = delete;
  ~Counted() { device_->count_memory(-bytes_); }

  void add(std::uint64_t bytes) {
    bytes_ += static_cast<std::int64_t>(bytes);
    device_->count_memory(static_cast<std::int64_t>(bytes));
  }

 private:
  Device* device_;
  std::int64_t bytes_ = 0;
};

/// What images and buffers have in common: the native resource, which the checker knows for as long as this lives.
class Backing {
 public:
  explicit Backing(const rhi::Object& object) : device_(&device_of(object)), id_(object.id()), memory_(*device_) {}
  Backing(const Backing&) = delete;
  Backing(Backing&&) = delete;
  Backing& operator=(const Backing&) = delete;
  Backing& operator=(Backing&&) = delete;
  virtual ~Backing();

  /// Makes the resource in `state`: in its place, or else in memory of its own.
  Status create(const D3D12_RESOURCE_DESC& desc, States state, D3D12_HEAP_TYPE type, rhi::Placement placement);
  /// Takes one that others have made. The checker passes over it, since they change its state too.
  void adopt(Com<ID3D12Resource> resource, D3D12_HEAP_TYPE type);

  [[nodiscard]] ID3D12Resource* handle() const { return handle_.get(); }
  [[nodiscard]] check::Id check_id() const { return id_; }
  [[nodiscard]] D3D12_RESOURCE_FLAGS flags() const { return flags_; }
  [[nodiscard]] bool allows_unordered() const { return (flags_ & D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS) != 0; }
  [[nodiscard]] bool is_buffer() const { return buffer_; }
  [[nodiscard]] bool has_fixed_state() const { return fixed_state_; }

 private:
  void describe(const D3D12_RESOURCE_DESC& desc, D3D12_HEAP_TYPE type);

  Com<ID3D12Resource> handle_;
  Device* device_;
  check::Id id_;
  Counted memory_;
  D3D12_RESOURCE_FLAGS flags_ = D3D12_RESOURCE_FLAG_NONE;
  bool buffer_ = false;
  bool fixed_state_ = false;
};

class NativeImage final : public rhi::Image, public Backing {
 public:
  NativeImage(Device& device, const rhi::ImageDesc& desc)
      : rhi::Image(device, desc), Backing(static_cast<Object&>(*this)) {}

  /// The view as a target that has both its depth and its stencil read-only.
  static constexpr Usage read_only_depth = Usage::depth | Usage::sampled;

  /// The state of all of it when an import says that it holds nothing.
  mutable std::atomic<States> empty_state = common_state;
  bool wrapped = false;  ///< It is the user's, whose `empty_state` never changes.
  bool texture = false;  ///< It is a `Texture`.

 private:
  Result<std::unique_ptr<rhi::View>> create_view(const rhi::ViewDesc& wanted) override;
};

class NativeBuffer final : public rhi::Buffer, public Backing {
 public:
  NativeBuffer(Device& device, const rhi::BufferDesc& desc)
      : rhi::Buffer(device, desc), Backing(static_cast<Object&>(*this)) {}

  Result<std::byte*> map() override;
  void unmap() override;
  /// Upload heaps are coherent.
  Status flush(std::uint64_t /*bytes*/) override { return {}; }

  D3D12_GPU_VIRTUAL_ADDRESS address = 0;

 private:
  std::byte* mapped_ = nullptr;
};

/// A view for shaders is written into each group that holds it. A target's has a descriptor of its own.
class NativeView final : public rhi::View {
 public:
  NativeView(const NativeImage& image, const rhi::ViewDesc& desc) : View(image.owner()), image_(&image), desc_(desc) {}

  /// Of a view for shaders.
  void write(D3D12_CPU_DESCRIPTOR_HANDLE place) const;
  Status create_target();

  [[nodiscard]] const NativeImage& image() const { return *image_; }
  [[nodiscard]] const rhi::ViewDesc& desc() const { return desc_; }
  [[nodiscard]] D3D12_CPU_DESCRIPTOR_HANDLE target() const { return target_.cpu(); }

 private:
  const NativeImage* image_;
  rhi::ViewDesc desc_;
  DescriptorHeap::Run target_;
};

inline const NativeImage& native(const rhi::Image& image) { return static_cast<const NativeImage&>(image); }
inline const NativeBuffer& native(const rhi::Buffer& buffer) { return static_cast<const NativeBuffer&>(buffer); }
inline const NativeView& native(const rhi::View& view) { return static_cast<const NativeView&>(view); }

inline const Backing& backing_of(const rhi::Resource& resource, ResourceKind kind) {
  if (kind == ResourceKind::image) {
    return static_cast<const NativeImage&>(resource);
  }
  return static_cast<const NativeBuffer&>(resource);
}

inline D3D12_GPU_VIRTUAL_ADDRESS address_of(rhi::BufferSpot spot) { return native(*spot.buffer).address + spot.offset; }

/// A raw view of `bytes` from `offset` on.
void write_raw_view(Device& device, rhi::BufferSpot from, std::uint64_t bytes, bool writable,
                    D3D12_CPU_DESCRIPTOR_HANDLE place);

}  // namespace weft::d3d12
