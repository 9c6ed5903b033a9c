// Closing a window while another thread is destroying its old swapchain.

#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

#include "support/result_matchers.hpp"
#include "vulkan/mock_driver.hpp"

namespace weft::test {
namespace {

using testing::Contains;
using testing::IsEmpty;
using testing::Not;

/// Holds one thread as it destroys a view of the old swapchain's, where it has no lock of the executor's.
struct Gate {
  std::promise<void> reached;
  std::promise<void> opened;
};

std::atomic<Gate*> next_gate = nullptr;

VKAPI_ATTR void VKAPI_CALL destroy_at_gate(VkDevice device, VkImageView view, const VkAllocationCallbacks* host) {
  if (Gate* gate = next_gate.exchange(nullptr)) {
    gate->reached.set_value();
    // A closing that waits for this thread cannot open the gate, so that is when the time runs out.
    gate->opened.get_future().wait_for(std::chrono::milliseconds(200));
  }
  const auto destroy = MockDriver::loader(VK_NULL_HANDLE, "vkDestroyImageView");
  reinterpret_cast<PFN_vkDestroyImageView>(destroy)(device, view, host);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL gated_loader(VkInstance instance, const char* name) {
  if (std::string_view(name) == "vkGetDeviceProcAddr") {
    const PFN_vkGetDeviceProcAddr load = [](VkDevice, const char* other) { return gated_loader(nullptr, other); };
    return reinterpret_cast<PFN_vkVoidFunction>(load);
  }
  return std::string_view(name) == "vkDestroyImageView" ? reinterpret_cast<PFN_vkVoidFunction>(destroy_at_gate)
                                                        : MockDriver::loader(instance, name);
}

TEST(Closing, WaitsForAnotherThreadThatIsDestroyingTheOldSwapchain) {
  MockDriver driver;
  Gpu gpu = vulkan::create({}, {.loader = gated_loader}).value();
  Window window = gpu.window({MockDriver::surface()});
  for (const std::uint32_t size : {10, 20}) {
    window.resize(size, size);
    Frame frame = gpu.frame();
    Image screen = frame.acquire(window);
    frame.raster("fill", {.color = {{screen, clear()}}});
    ASSERT_OK(frame.submit());
  }
  ASSERT_EQ(driver.gpu.alive().count("vkCreateSwapchainKHR"), 2);

  Gate gate;
  const std::future<void> reached = gate.reached.get_future();
  next_gate = &gate;
  const std::jthread sweeper([&] { EXPECT_OK(gpu.wait_idle()); });
  ASSERT_EQ(reached.wait_for(std::chrono::minutes(1)), std::future_status::ready);

  window = {};

  // The user destroys the platform's window now.
  const std::lock_guard lock(driver.mutex);
  EXPECT_THAT(driver.gpu.alive(), Not(Contains("vkCreateSwapchainKHR")));
  EXPECT_THAT(driver.gpu.alive(), Not(Contains("vkCreateXlibSurfaceKHR")));
  EXPECT_THAT(driver.gpu.violations, IsEmpty());
  gate.opened.set_value();
}

}  // namespace
}  // namespace weft::test
