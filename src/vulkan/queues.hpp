#pragma once

#include "vulkan/device.hpp"

// Submitting, and what tells the host how far the GPU has come.

namespace weft::vulkan {

class TimelineSemaphore final : public rhi::Timeline {
 public:
  using Timeline::Timeline;
  TimelineSemaphore(const TimelineSemaphore&) = delete;
  TimelineSemaphore(TimelineSemaphore&&) = delete;
  TimelineSemaphore& operator=(const TimelineSemaphore&) = delete;
  TimelineSemaphore& operator=(TimelineSemaphore&&) = delete;
  ~TimelineSemaphore() override;

  Status create();
  Result<std::uint64_t> reached() override;
  Status wait(std::uint64_t value) override;

  OwnedSemaphore handle;
  bool awaited_by_queue = false;
};

class QueryPool final : public rhi::Timestamps {
 public:
  QueryPool(Device& device, std::uint32_t count) : Timestamps(device), results_(count) {}

  Status create();
  Status read(std::span<double> micros) override;

  Owned<VkQueryPool, &Functions::vkDestroyQueryPool> handle;

 private:
  struct Query {
    std::uint64_t ticks = 0;
    std::uint64_t written = 0;
  };
  std::vector<Query> results_;
};

/// The ticks from `start` to `end` on a counter of so many bits, which may have wrapped around; 0 if `end` is earlier.
constexpr std::uint64_t ticks_between(std::uint64_t start, std::uint64_t end, std::uint32_t bits) {
  const std::uint64_t mask = bits >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << bits) - 1;
  const std::uint64_t ticks = (end - start) & mask;
  return ticks > mask / 2 ? 0 : ticks;
}

constexpr VkSemaphoreSubmitInfo semaphore_info(VkSemaphore semaphore, std::uint64_t value = 0,
                                               VkPipelineStageFlags2 stages = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT) {
  return {
      .sType = VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, .semaphore = semaphore, .value = value, .stageMask = stages};
}

/// Replaces the contents of `native`.
void translate(const rhi::Submission& submission, Submission& native);

}  // namespace weft::vulkan
