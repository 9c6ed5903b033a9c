#include "vulkan/queues.hpp"

#include "vulkan/command_list.hpp"
#include "vulkan/swapchain.hpp"

namespace weft::vulkan {
namespace {

VkSemaphoreSubmitInfo semaphore_info(rhi::TimelinePoint point) {
  return vulkan::semaphore_info(static_cast<TimelineSemaphore*>(point.timeline)->handle.get(), point.value);
}

}  // namespace

TimelineSemaphore::~TimelineSemaphore() {
  // Mesa emulates timelines in lavapipe, and touches those that a submission waits for once more after it has
  // signalled.
  if (awaited_by_queue && device_of(*this).facts().vulkan12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE) {
    static_cast<void>(owner().wait_idle());
  }
}

Status TimelineSemaphore::create() {
  const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type};
  return WEFT_VK_CREATE(handle, device_of(*this).vk(), vkCreateSemaphore, info);
}

Result<std::uint64_t> TimelineSemaphore::reached() {
  const Functions& vk = device_of(*this).vk();
  std::uint64_t value = 0;
  if (const VkResult result = vk.vkGetSemaphoreCounterValue(vk.device, handle.get(), &value); result < 0) {
    return failure(result, "vkGetSemaphoreCounterValue");
  }
  return value;
}

Status TimelineSemaphore::wait(std::uint64_t value) {
  const Functions& vk = device_of(*this).vk();
  VkSemaphore semaphore = handle.get();
  const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &semaphore,
                                 .pValues = &value};
  VkResult result = VK_TIMEOUT;
  while (result == VK_TIMEOUT) {
    result = vk.vkWaitSemaphores(vk.device, &info, ~std::uint64_t{0});
  }
  return check(result, "vkWaitSemaphores");
}

Status QueryPool::create() {
  const Functions& vk = device_of(*this).vk();
  const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                   .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                   .queryCount = count_of(results_)};
  WEFT_TRY(WEFT_VK_CREATE(handle, vk, vkCreateQueryPool, info));
  vk.vkResetQueryPool(vk.device, handle.get(), 0, count_of(results_));
  return {};
}

Status QueryPool::read(std::span<double> micros) {
  const Device& device = device_of(*this);
  const Functions& vk = device.vk();
  std::fill_n(results_.begin(), micros.size(), Query{});
  Status status;
  if (!micros.empty()) {
    status =
        WEFT_VK(vk, vkGetQueryPoolResults, vk.device, handle.get(), 0, count_of(micros), micros.size() * sizeof(Query),
                results_.data(), sizeof(Query), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
  }
  vk.vkResetQueryPool(vk.device, handle.get(), 0, count_of(results_));
  std::uint32_t bits = 64;
  for (const std::uint32_t queue_bits : device.facts().timestamp_bits) {
    bits = queue_bits != 0 ? std::min(bits, queue_bits) : bits;
  }
  const double micros_per_tick = device.limits().timestampPeriod / 1000.0;
  for (std::size_t i = 0; i < micros.size(); ++i) {
    const bool known = status && results_[0].written != 0 && results_[i].written != 0;
    micros[i] =
        known ? static_cast<double>(ticks_between(results_[0].ticks, results_[i].ticks, bits)) * micros_per_tick : -1;
  }
  return status;
}

void translate(const rhi::Submission& submission, Submission& native) {
  native.queue = submission.queue;
  native.waits.clear();
  native.command_buffers.clear();
  native.signals.clear();
  for (const rhi::TimelinePoint& point : submission.waits) {
    if (point.timeline != nullptr) {
      native.waits.push_back(semaphore_info(point));
      static_cast<TimelineSemaphore*>(point.timeline)->awaited_by_queue = true;
    }
  }
  for (const rhi::CommandList* list : submission.lists) {
    native.command_buffers.push_back({.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                      .commandBuffer = static_cast<const CommandList*>(list)->handle()});
  }
  for (const auto& [swapchain, stages] : submission.acquires) {
    static_cast<const NativeSwapchain*>(swapchain)->add_wait(
        native, native_stages(stages != Stage::none ? stages : Stage::all));
  }
  for (const rhi::Swapchain* swapchain : submission.presents) {
    static_cast<const NativeSwapchain*>(swapchain)->add_signal(native);
  }
  if (submission.signal.timeline != nullptr) {
    native.signals.push_back(semaphore_info(submission.signal));
  }
}

VkSubmitInfo2 Submission::submit_info() const {
  return {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
          .waitSemaphoreInfoCount = count_of(waits),
          .pWaitSemaphoreInfos = waits.data(),
          .commandBufferInfoCount = count_of(command_buffers),
          .pCommandBufferInfos = command_buffers.data(),
          .signalSemaphoreInfoCount = count_of(signals),
          .pSignalSemaphoreInfos = signals.data()};
}

Result<std::unique_ptr<rhi::Timeline>> Device::create_timeline() {
  auto timeline = std::make_unique<TimelineSemaphore>(*this);
  WEFT_TRY(timeline->create());
  return timeline;
}

Result<std::unique_ptr<rhi::Timestamps>> Device::create_timestamps(std::uint32_t count) {
  if (!info_.features.timestamps) {
    return fail(ErrorCode::unsupported, "this device has no timestamps");
  }
  auto pool = std::make_unique<QueryPool>(*this, std::max(count, 1U));
  WEFT_TRY(pool->create());
  return pool;
}

Status Device::submit(const rhi::Submission& submission) {
  // When the host sees a frame end on the graphics queue, validation forgets that queue's accesses, but not those of
  // the queues that it waited for, and takes them for hazards. Looking at their timeline makes it forget them too.
  if (submission.queue != Queue::graphics && facts_.validating) [[unlikely]] {
    static_cast<void>(submission.signal.timeline->reached());
  }

  const VkResult result = with_queue(submission.queue, [&](VkQueue queue) {
    translate(submission, scratch_);
    const VkSubmitInfo2 native = scratch_.submit_info();
    return vk_.vkQueueSubmit2(queue, 1, &native, VK_NULL_HANDLE);
  });
  if (result < 0) {
    return failure(result, "vkQueueSubmit2");
  }
  for (const rhi::SwapchainWait& wait : submission.acquires) {
    static_cast<NativeSwapchain*>(wait.swapchain)->wait_submitted();
  }
  return success();
}

Status Device::wait_idle() {
  // A failure on one queue is no reason to leave the others running.
  VkResult worst = VK_SUCCESS;
  for (unsigned i = 0; i < queue_count; ++i) {
    if (i == 0 || queues_[i] != queues_[0]) {
      worst = std::min(worst, persist([&] { return with_queue(static_cast<Queue>(i), vk_.vkQueueWaitIdle); }));
    }
  }
  return check(worst, "vkQueueWaitIdle");
}

}  // namespace weft::vulkan
