#pragma once

#include <string>
#include <vector>

#include "rhi/device.hpp"
#include "vulkan/api.hpp"
#include "weft/vulkan.hpp"

namespace weft::vulkan {

/// Where validation's messages go.
struct Listener {
  rhi::Device* log = nullptr;
  std::string_view excused;
};

/// A Vulkan instance, Weft's or the user's, and the way from its validation to a device's log.
class Instance {
 public:
  /// Fills `vk`, and logs to `log`. Both outlive it. A warning whose id ends in `excused` is only information.
  Instance(Functions& vk, rhi::Device& log, std::string_view excused = {}) : vk_(&vk), listener_{&log, excused} {}
  Instance(const Instance&) = delete;
  Instance(Instance&&) = delete;
  Instance& operator=(const Instance&) = delete;
  Instance& operator=(Instance&&) = delete;
  ~Instance();

  Status create(const CreateOptions& options, bool validate);
  Status adopt(const AdoptOptions& options, bool validate);

  /// Whether this extension is turned on.
  [[nodiscard]] bool has(std::string_view extension) const;
  /// All that are.
  [[nodiscard]] std::vector<const char*> extensions() const;

 private:
  Status listen();

  Functions* vk_;
  Listener listener_;
  bool owned_ = false;
  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
  std::vector<std::string> extensions_;
};

}  // namespace weft::vulkan
