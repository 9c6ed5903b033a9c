#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/numbers.hpp"
#include "support/result_matchers.hpp"
#include "support/validating.hpp"
#include "vulkan/api.hpp"
#include "weft/vulkan.hpp"

namespace weft::test {

/// A program with a Vulkan device of its own. It borrows only an instance from Weft, for its validation.
class Engine : public testing::Test {
 protected:
  [[nodiscard]] virtual std::vector<const char*> layers() const { return {}; }

  void SetUp() override {
    const auto log = [this](Severity severity, std::string_view text) {
      const std::lock_guard lock(mutex_);
      if (severity != Severity::info) {
        messages_.emplace_back(text);
      }
    };
    Result<Gpu> host = vulkan::create({.validate = validating(), .log = log}, {.layers = layers()});
    ASSERT_OK(host);
    handles = vulkan::handles(host_.emplace(std::move(*host)));
    handles.device = VK_NULL_HANDLE;
    ASSERT_OK(vk.load_global(handles.loader));
    ASSERT_OK(vk.load_instance(handles.instance));
  }

  void TearDown() override {
    if (handles.device != VK_NULL_HANDLE) {
      for (VkCommandPool pool : pools_) {
        vk.vkDestroyCommandPool(vk.device, pool, nullptr);
      }
      vk.vkDestroyDevice(vk.device, nullptr);
    }
    host_.reset();
    EXPECT_THAT(take_messages(), testing::IsEmpty());
  }

  /// Makes the device, with a queue of each family that the host has.
  vulkan::AdoptOptions create_device(const VkDeviceCreateInfo& features) {
    static constexpr float priority = 1;
    std::vector<VkDeviceQueueCreateInfo> infos;
    std::vector<vulkan::DeviceQueue*> present;
    for (vulkan::DeviceQueue* queue : {&handles.graphics, &handles.compute, &handles.transfer}) {
      if (queue->queue != VK_NULL_HANDLE) {
        infos.push_back({VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, queue->family, 1, &priority});
        present.push_back(queue);
      }
    }
    device_info_ = features;
    VkDeviceCreateInfo info = features;
    info.queueCreateInfoCount = count_of(infos);
    info.pQueueCreateInfos = infos.data();
    EXPECT_EQ(vk.vkCreateDevice(handles.physical_device, &info, nullptr, &handles.device), VK_SUCCESS);
    EXPECT_OK(vk.load_device(handles.device));
    for (vulkan::DeviceQueue* queue : present) {
      vk.vkGetDeviceQueue(vk.device, queue->family, 0, &queue->queue);
    }
    return {.handles = handles, .device_info = &device_info_};
  }

  /// The same, with no more features than Weft needs.
  vulkan::AdoptOptions create_device() { return create_device(least_.create_info()); }

  [[nodiscard]] vulkan::DeviceQueue queue_of(Queue queue) const {
    return std::array{handles.graphics, handles.compute, handles.transfer}[index_of(queue)];
  }

  /// A new command buffer that is recording.
  VkCommandBuffer begin(Queue queue = Queue::graphics) {
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, queue_of(queue).family};
    EXPECT_EQ(vk.vkCreateCommandPool(vk.device, &pool, nullptr, &pools_.emplace_back()), VK_SUCCESS);
    const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pools_.back(),
                                          VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    EXPECT_EQ(vk.vkAllocateCommandBuffers(vk.device, &one, &commands), VK_SUCCESS);
    EXPECT_EQ(vk.vkBeginCommandBuffer(commands, &info), VK_SUCCESS);
    return commands;
  }

  /// Ends the command buffers, and submits them.
  void submit(const std::vector<vulkan::Submission>& submissions) const {
    for (const vulkan::Submission& submission : submissions) {
      for (const VkCommandBufferSubmitInfo& commands : submission.command_buffers) {
        EXPECT_EQ(vk.vkEndCommandBuffer(commands.commandBuffer), VK_SUCCESS);
      }
      const VkSubmitInfo2 info = submission.submit_info();
      EXPECT_EQ(vk.vkQueueSubmit2(queue_of(submission.queue).queue, 1, &info, VK_NULL_HANDLE), VK_SUCCESS);
    }
  }

  std::vector<std::string> take_messages() {
    const std::lock_guard lock(mutex_);
    return std::exchange(messages_, {});
  }

  vulkan::Functions vk;
  vulkan::Handles handles;

 private:
  std::mutex mutex_;
  std::vector<std::string> messages_;
  std::optional<Gpu> host_;
  vulkan::DeviceFeatures least_ = vulkan::required_features();
  VkDeviceCreateInfo device_info_{};
  std::vector<VkCommandPool> pools_;
};

}  // namespace weft::test
