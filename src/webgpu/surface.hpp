#pragma once

#include "webgpu/resources.hpp"

namespace weft::webgpu {

/// A surface as it is configured now.
class Swapchain final : public rhi::Swapchain {
 public:
  Swapchain(Device& device, WGPUSurface surface, const rhi::ImageDesc& desc)
      : rhi::Swapchain(device), surface_(surface), image_(device, desc, nullptr, Origin::surface) {}
  Swapchain(const Swapchain&) = delete;
  Swapchain(Swapchain&&) = delete;
  Swapchain& operator=(const Swapchain&) = delete;
  Swapchain& operator=(Swapchain&&) = delete;
  ~Swapchain() override { release(); }

  Result<rhi::Acquired> acquire() override;
  Image& image() override { return image_; }
  Result<rhi::Acquired> present() override;

  /// Gives back an image that was not presented. WebGPU lets a surface have only one out, and none as it is configured.
  void release();
  /// Commands that clear the image: wgpu presents only what some command has used.
  Result<Owned<WGPUCommandBuffer>> clear();

 private:
  void abandon_with_surface(Owned<WGPUTexture> texture);

  WGPUSurface surface_;
  Image image_;
};

}  // namespace weft::webgpu
