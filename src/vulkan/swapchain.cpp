#include "vulkan/swapchain.hpp"

#include "vulkan/convert.hpp"

namespace weft::vulkan {
namespace {

constexpr VkSemaphoreCreateInfo binary_semaphore{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};

}  // namespace

Result<rhi::Acquired> NativeSwapchain::outcome(VkResult result, const char* call) const {
  switch (result) {
    case VK_SUCCESS: return rhi::Acquired::image;
    case VK_SUBOPTIMAL_KHR:
      return surface_->turns_images_of(images_[0].image->desc().shape.size) ? rhi::Acquired::image
                                                                            : rhi::Acquired::suboptimal;
    case VK_TIMEOUT:
    case VK_NOT_READY:
    case VK_ERROR_FULL_SCREEN_EXCLUSIVE_MODE_LOST_EXT:
    case VK_ERROR_OUT_OF_DATE_KHR: return rhi::Acquired::out_of_date;
    default: return failure(result, call);
  }
}

NativeSwapchain::~NativeSwapchain() {
  // Its frames have finished, but the window system may still have to signal a semaphore, or to wait for one. Errors
  // change nothing here: a device that is lost has finished with everything.
  Device& device = device_of(*this);
  if (!presents_finish() || holds_image_) {
    device.with_queue(Queue::graphics, [&](VkQueue queue) {
      if (unwaited_) {
        Submission wait;
        add_wait(wait, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
        const VkSubmitInfo2 info = wait.submit_info();
        persist([&] { return device.vk().vkQueueSubmit2(queue, 1, &info, VK_NULL_HANDLE); });
      }
      return persist([&] { return device.vk().vkQueueWaitIdle(queue); });
    });
  }
  for (Presentable& presentable : images_) {
    presentable.image.reset();
  }
  surface_->destroy_swapchain(handle_);
}

bool NativeSwapchain::presents_finish() {
  constexpr std::uint64_t patience_nanoseconds = 1'000'000'000;
  const Device& device = device_of(*this);
  std::vector<VkFence> pending;
  for (const PresentFence& fence : fences_) {
    if (fence.pending) {
      pending.push_back(fence.handle.get());
    }
  }
  if (pending.empty()) {
    return waits_ == 0;
  }
  return device.vk().vkWaitForFences(device.vk().device, count_of(pending), pending.data(), VK_TRUE,
                                     patience_nanoseconds) == VK_SUCCESS;
}

Status NativeSwapchain::create_images(const VkSwapchainCreateInfoKHR& info) {
  Device& device = device_of(*this);
  const Functions& vk = device.vk();
  WEFT_TRY(waited_.create());
  WEFT_TRY_SET(const auto handles,
               enumerate<VkImage>("vkGetSwapchainImagesKHR", vk.vkGetSwapchainImagesKHR, vk.device, handle_));
  const rhi::ImageDesc desc{
      .shape = {.size = {info.imageExtent.width, info.imageExtent.height}, .format = from_vulkan(info.imageFormat)},
      .usage = usage_of_image(info.imageUsage)};
  for (VkImage handle : handles) {
    Presentable& added = images_.emplace_back(Presentable{std::make_unique<NativeImage>(device, desc)});
    added.image->handle = decltype(NativeImage::handle)::borrowed(handle);
    WEFT_TRY(WEFT_VK_CREATE(added.drawn, vk, vkCreateSemaphore, binary_semaphore));
  }
  return {};
}

Result<std::size_t> NativeSwapchain::free_semaphore() {
  WEFT_TRY_SET(const std::uint64_t reached, waited_.reached());
  for (std::size_t i = 0; i < semaphores_.size(); ++i) {
    if (semaphores_[i].free_at <= reached) {
      return i;
    }
  }
  AcquireSemaphore added;
  WEFT_TRY(WEFT_VK_CREATE(added.handle, device_of(*this).vk(), vkCreateSemaphore, binary_semaphore));
  semaphores_.push_back(std::move(added));
  return semaphores_.size() - 1;
}

Result<rhi::Acquired> NativeSwapchain::acquire() {
  if (holds_image_) {
    // Its semaphores are in a state that only a new swapchain gets out of.
    return rhi::Acquired::out_of_date;
  }
  const Functions& vk = device_of(*this).vk();
  WEFT_TRY_SET(const std::size_t semaphore, free_semaphore());
  std::uint32_t index = 0;
  Result<rhi::Acquired> result =
      outcome(vk.vkAcquireNextImageKHR(vk.device, handle_, ~std::uint64_t{0}, semaphores_[semaphore].handle.get(),
                                       VK_NULL_HANDLE, &index),
              "vkAcquireNextImageKHR");
  if (result && *result != rhi::Acquired::out_of_date) {
    index_ = index;
    unwaited_ = semaphore;
    holds_image_ = true;
  }
  return result;
}

void NativeSwapchain::add_wait(Submission& submission, VkPipelineStageFlags2 stages) const {
  if (unwaited_) {
    submission.waits.push_back(semaphore_info(semaphores_[*unwaited_].handle.get(), 0, stages));
    submission.signals.push_back(semaphore_info(waited_.handle.get(), waits_ + 1));
  }
}

void NativeSwapchain::wait_submitted() {
  if (unwaited_) {
    semaphores_[*std::exchange(unwaited_, std::nullopt)].free_at = ++waits_;
  }
}

void NativeSwapchain::add_signal(Submission& submission) const {
  submission.signals.push_back(semaphore_info(images_[index_].drawn.get()));
}

Result<NativeSwapchain::PresentFence*> NativeSwapchain::free_fence() {
  const Functions& vk = device_of(*this).vk();
  for (PresentFence& fence : fences_) {
    VkFence handle = fence.handle.get();
    const VkResult status = vk.vkGetFenceStatus(vk.device, handle);
    WEFT_TRY(check(status, "vkGetFenceStatus"));
    if (status == VK_SUCCESS || !fence.pending) {
      fence.pending = false;
      WEFT_TRY(WEFT_VK(vk, vkResetFences, vk.device, 1, &handle));
      return &fence;
    }
  }
  const VkFenceCreateInfo info{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  PresentFence added;
  WEFT_TRY(WEFT_VK_CREATE(added.handle, vk, vkCreateFence, info));
  return &fences_.emplace_back(std::move(added));
}

Result<rhi::Acquired> NativeSwapchain::present() {
  Device& device = device_of(*this);
  PresentFence* fence = nullptr;
  if (device.facts().present_fences) {
    WEFT_TRY_SET(fence, free_fence());
  }
  VkFence fence_handle = fence != nullptr ? fence->handle.get() : VK_NULL_HANDLE;
  const VkSwapchainPresentFenceInfoEXT fences{
      .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_FENCE_INFO_EXT, .swapchainCount = 1, .pFences = &fence_handle};
  VkSemaphore drawn = images_[index_].drawn.get();
  const VkPresentInfoKHR info{.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                              .pNext = fence != nullptr ? &fences : nullptr,
                              .waitSemaphoreCount = 1,
                              .pWaitSemaphores = &drawn,
                              .swapchainCount = 1,
                              .pSwapchains = &handle_,
                              .pImageIndices = &index_};
  const VkResult result =
      device.with_queue(Queue::graphics, [&](VkQueue queue) { return device.vk().vkQueuePresentKHR(queue, &info); });
  // A present that the window system rejects has still been queued.
  holds_image_ = result < 0 && result != VK_ERROR_OUT_OF_DATE_KHR && result != VK_ERROR_SURFACE_LOST_KHR &&
                 result != VK_ERROR_FULL_SCREEN_EXCLUSIVE_MODE_LOST_EXT;
  if (fence != nullptr) {
    fence->pending = !holds_image_;
  }
  return outcome(result, "vkQueuePresentKHR");
}

}  // namespace weft::vulkan
