#pragma once

#include "webgpu/resources.hpp"

namespace weft::webgpu {

/// A surface as it is configured now.
class Swapchain final : public rhi::Swapchain {
 public:
  Swapchain(Device& device, WGPUSurface surface, const rhi::ImageDesc& desc)
      : rhi::Swapchain(device), surface_(surface), image_(device, desc, nullptr, Origin::surface) {}

  Result<rhi::Acquired> acquire() override;
  rhi::Image& image() override { return image_; }
  Result<rhi::Acquired> present() override;

  /// Gives back an image that was not presented. WebGPU lets a surface have only one out, and none as it is configured.
  void release() { image_.exchange(nullptr); }
  /// wgpu presents only what some command has used. Null if one has.
  Result<Owned<WGPUCommandBuffer>> clear_if_untouched();

 private:
  WGPUSurface surface_;
  Image image_;
};

}  // namespace weft::webgpu
