#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "vulkan/queues.hpp"
#include "vulkan/resources.hpp"

namespace weft::vulkan {

class NativeSurface final : public rhi::Surface {
 public:
  using Surface::Surface;
  NativeSurface(const NativeSurface&) = delete;
  NativeSurface(NativeSurface&&) = delete;
  NativeSurface& operator=(const NativeSurface&) = delete;
  NativeSurface& operator=(NativeSurface&&) = delete;
  ~NativeSurface() override;

  Status create(const weft::Surface& window);
  Result<std::unique_ptr<rhi::Swapchain>> create_swapchain(const WindowDesc& desc, rhi::Swapchain* old) override;
  void destroy_swapchain(VkSwapchainKHR swapchain);
  /// Whether it is turned, and takes upright images of this size. Every swapchain of Weft's is suboptimal there.
  [[nodiscard]] bool turns_images_of(Extent size) const;

 private:
  /// Its extent is 0 if the window has no area.
  Result<VkSwapchainCreateInfoKHR> choose(const WindowDesc& desc) const;

  VkSurfaceKHR handle_ = VK_NULL_HANDLE;
  bool owned_ = false;
  /// The swapchain that Vulkan has not retired. It may be one that was given up while the window had no area.
  VkSwapchainKHR current_ = VK_NULL_HANDLE;
};

/// An acquire's semaphore is used again once a timeline shows that its wait has run. A present's belongs to its image,
/// and is signalled again only behind that image's next acquire, which follows the present.
class NativeSwapchain final : public rhi::Swapchain {
 public:
  NativeSwapchain(NativeSurface& surface, VkSwapchainKHR handle)
      : Swapchain(surface.owner()), surface_(&surface), handle_(handle), waited_(surface.owner()) {}
  NativeSwapchain(const NativeSwapchain&) = delete;
  NativeSwapchain(NativeSwapchain&&) = delete;
  NativeSwapchain& operator=(const NativeSwapchain&) = delete;
  NativeSwapchain& operator=(NativeSwapchain&&) = delete;
  ~NativeSwapchain() override;

  Status create_images(const VkSwapchainCreateInfoKHR& info);

  Result<rhi::Acquired> acquire() override;
  rhi::Image& image() override { return *images_[index_].image; }
  Result<rhi::Acquired> present() override;

  /// Makes `submission` wait for the acquired image, unless an earlier one has.
  void add_wait(Submission& submission, VkPipelineStageFlags2 stages) const;
  /// Notes that the submission with that wait has reached its queue.
  void wait_submitted();
  /// Makes `present` wait for `submission`.
  void add_signal(Submission& submission) const;

 private:
  struct Presentable {
    std::unique_ptr<NativeImage> image;
    OwnedSemaphore drawn;
  };
  struct AcquireSemaphore {
    OwnedSemaphore handle;
    std::uint64_t free_at = 0;  ///< On `waited_`.
  };
  struct PresentFence {
    Owned<VkFence, &Functions::vkDestroyFence> handle;
    bool pending = false;
  };

  Result<rhi::Acquired> outcome(VkResult result, const char* call) const;
  Result<std::size_t> free_semaphore();
  Result<PresentFence*> free_fence();
  /// Whether the fences show that every present has finished, after a while at most.
  bool presents_finish();

  NativeSurface* surface_;
  VkSwapchainKHR handle_;
  std::vector<Presentable> images_;
  std::uint32_t index_ = 0;

  std::vector<AcquireSemaphore> semaphores_;
  std::optional<std::size_t> unwaited_;  ///< The last acquire's semaphore, until a submission waits for it.
  TimelineSemaphore waited_;
  std::uint64_t waits_ = 0;

  std::vector<PresentFence> fences_;
  bool holds_image_ = false;  ///< One was acquired, and no present has taken it.
};

}  // namespace weft::vulkan
