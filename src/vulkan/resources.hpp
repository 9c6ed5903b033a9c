#pragma once

#include <functional>

#include "vulkan/device.hpp"

namespace weft::vulkan {

/// Memory from the device's allocator, which gets it back.
class OwnedMemory {
 public:
  OwnedMemory() = default;
  OwnedMemory(const OwnedMemory&) = delete;
  OwnedMemory(OwnedMemory&&) = delete;
  OwnedMemory& operator=(const OwnedMemory&) = delete;
  OwnedMemory& operator=(OwnedMemory&&) = delete;
  ~OwnedMemory();

  Status allocate(Device& device, MemoryRequest request);
  [[nodiscard]] const Allocation& get() const { return allocation_; }

 private:
  Device* device_ = nullptr;
  Allocation allocation_;
  std::int64_t bytes_ = 0;
};

class HeapMemory final : public rhi::Memory {
 public:
  using Memory::Memory;
  OwnedMemory memory;
};

class ImageView final : public rhi::View {
 public:
  using View::View;
  Owned<VkImageView, &Functions::vkDestroyImageView> handle;
  Layout layout = Layout::read_only;  ///< What shaders find it in.
  Format format = Format::undefined;
};

class NativeImage final : public rhi::Image, public Nameable {
 public:
  using Image::Image;
  NativeImage(const NativeImage&) = delete;
  NativeImage(NativeImage&&) = delete;
  NativeImage& operator=(const NativeImage&) = delete;
  NativeImage& operator=(NativeImage&&) = delete;
  ~NativeImage() override;

  [[nodiscard]] std::pair<VkObjectType, std::uint64_t> native_object() const override {
    return {VK_OBJECT_TYPE_IMAGE, handle_bits(handle.get())};
  }

  OwnedMemory memory;
  Owned<VkImage, &Functions::vkDestroyImage> handle;
  std::function<void()> release;  ///< For the user's image.
  /// It is a swapchain's, or the user's and so may be. No other image is allowed in the layout for presenting.
  bool presentable = true;

 private:
  Result<std::unique_ptr<rhi::View>> create_view(const rhi::ViewDesc& wanted) override;
};

class NativeBuffer final : public rhi::Buffer, public Nameable {
 public:
  using Buffer::Buffer;
  NativeBuffer(const NativeBuffer&) = delete;
  NativeBuffer(NativeBuffer&&) = delete;
  NativeBuffer& operator=(const NativeBuffer&) = delete;
  NativeBuffer& operator=(NativeBuffer&&) = delete;
  ~NativeBuffer() override;

  Result<std::byte*> map() override;
  /// All mapped memory is coherent.
  Status flush(std::uint64_t /*bytes*/) override { return {}; }
  [[nodiscard]] std::pair<VkObjectType, std::uint64_t> native_object() const override {
    return {VK_OBJECT_TYPE_BUFFER, handle_bits(handle.get())};
  }

  OwnedMemory memory;
  Owned<VkBuffer, &Functions::vkDestroyBuffer> handle;
  std::function<void()> release;  ///< For the user's buffer.
};

class NativeSampler final : public rhi::Sampler {
 public:
  using Sampler::Sampler;
  Owned<VkSampler, &Functions::vkDestroySampler> handle;
};

inline VkImage handle_of(const rhi::Image& image) { return static_cast<const NativeImage&>(image).handle.get(); }
inline VkBuffer handle_of(const rhi::Buffer& buffer) { return static_cast<const NativeBuffer&>(buffer).handle.get(); }
inline VkImageView handle_of(const rhi::View& view) { return static_cast<const ImageView&>(view).handle.get(); }
inline VkSampler handle_of(const rhi::Sampler& sampler) {
  return static_cast<const NativeSampler&>(sampler).handle.get();
}

}  // namespace weft::vulkan
