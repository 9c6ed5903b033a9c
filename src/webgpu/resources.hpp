#pragma once

#include <memory>
#include <vector>

#include "webgpu/device.hpp"

namespace weft::webgpu {

/// WebGPU rounds a block's size up to its alignment, and wants that much bound. Only doubles need more than this.
inline constexpr std::uint32_t block_padding = 16;

/// WebGPU also wants one element of an unsized array bound, where the user may have none. So a storage buffer has at
/// least this many bytes, and as many follow the end of an upload buffer.
inline constexpr std::uint32_t binding_room = 1024;

/// Who decides when a resource's memory goes.
enum class Origin : std::uint8_t { own, user, surface };

/// What buffers and images have in common. One that is not Weft's own is a guest, which lists keep track of.
class Tracked {
 public:
  explicit Tracked(Origin origin) : origin_(origin) {}
  Tracked(const Tracked&) = delete;
  Tracked(Tracked&&) = delete;
  Tracked& operator=(const Tracked&) = delete;
  Tracked& operator=(Tracked&&) = delete;

  [[nodiscard]] Origin origin() const { return origin_; }
  [[nodiscard]] bool is_guest() const { return origin_ != Origin::own; }
  /// Raises an error that says "destroyed" if the user has destroyed it, and perhaps another if not.
  virtual void probe() const = 0;

 protected:
  ~Tracked() = default;

 private:
  Origin origin_;
};

class Buffer final : public rhi::Buffer, public Tracked {
 public:
  Buffer(Device& device, const rhi::BufferDesc& desc, Owned<WGPUBuffer> handle, Origin origin);
  Buffer(const Buffer&) = delete;
  Buffer(Buffer&&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  Buffer& operator=(Buffer&&) = delete;
  ~Buffer() override;

  Result<std::byte*> map() override;
  void unmap() override;
  Status flush(std::uint64_t bytes) override;
  void probe() const override { wgpuBufferUnmap(handle()); }

  [[nodiscard]] WGPUBuffer handle() const { return handle_.get(); }
  /// With its padding.
  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  Owned<WGPUBuffer> handle_;
  std::uint64_t size_;
  /// The CPU's copy of an upload buffer: WebGPU cannot keep one mapped while the GPU reads it.
  std::unique_ptr<std::byte[]> staged_;
  const std::byte* mapped_ = nullptr;
};

class Image;

class View final : public rhi::View {
 public:
  View(Device& device, const Image& image, const rhi::ViewDesc& desc)
      : rhi::View(device), image_(&image), desc_(desc) {}

  [[nodiscard]] const Image& image() const { return *image_; }
  [[nodiscard]] const rhi::ViewDesc& desc() const { return desc_; }
  [[nodiscard]] WGPUTextureView handle() const { return handle_.get(); }

 private:
  friend class Image;
  const Image* image_;
  rhi::ViewDesc desc_;
  Owned<WGPUTextureView> handle_;
};

class Image final : public rhi::Image, public Tracked {
 public:
  Image(Device& device, const rhi::ImageDesc& desc, Owned<WGPUTexture> handle, Origin origin);
  Image(const Image&) = delete;
  Image(Image&&) = delete;
  Image& operator=(const Image&) = delete;
  Image& operator=(Image&&) = delete;
  ~Image() override;

  [[nodiscard]] WGPUTexture handle() const { return handle_.get(); }
  [[nodiscard]] bool is_attachable() const {
    return (wgpuTextureGetUsage(handle()) & WGPUTextureUsage_RenderAttachment) != 0;
  }
  void probe() const override { wgpuTextureViewRelease(wgpuTextureCreateView(handle(), nullptr)); }
  /// A view that the caller owns. Errors go to the thread's catcher.
  [[nodiscard]] WGPUTextureView make_view(const rhi::ViewDesc& desc) const;

  // A surface has a new texture for each frame. One image stands for them all, so that plans stay lowered.

  /// Takes another texture, or none, and renews the views. It gives the old texture back.
  Owned<WGPUTexture> exchange(Owned<WGPUTexture> texture);

 private:
  Result<std::unique_ptr<rhi::View>> create_view(const rhi::ViewDesc& desc) override;

  Owned<WGPUTexture> handle_;
  std::vector<View*> renewed_;
};

struct Sampler final : rhi::Sampler {
  using rhi::Sampler::Sampler;
  Owned<WGPUSampler> handle;
  bool filters = false;
};

inline const Buffer& native(const rhi::Buffer& buffer) { return static_cast<const Buffer&>(buffer); }
inline const Image& native(const rhi::Image& image) { return static_cast<const Image&>(image); }

}  // namespace weft::webgpu
