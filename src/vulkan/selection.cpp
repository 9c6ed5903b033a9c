#include "vulkan/selection.hpp"

#include "base/numbers.hpp"
#include "rhi/rules.hpp"
#include "vulkan/features.hpp"

namespace weft::vulkan {
namespace {

/// Lower is better.
int rank(VkPhysicalDeviceType type) {
  switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return 0;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: return 1;
    case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU: return 2;
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return 4;
    default: return 3;
  }
}

/// The first family that serves `queue` and is meant for nothing broader.
std::optional<std::uint32_t> find_family(std::span<const VkQueueFamilyProperties> families, Queue queue) {
  constexpr VkQueueFlags general = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
  constexpr VkQueueFlags harmless = VK_QUEUE_TRANSFER_BIT | VK_QUEUE_SPARSE_BINDING_BIT | VK_QUEUE_PROTECTED_BIT;
  // Video and optical flow families copy too, but they are other engines.
  constexpr std::array<VkQueueFlags, queue_count> excluded{0, general & ~VK_QUEUE_COMPUTE_BIT, ~harmless};
  for (std::uint32_t i = 0; i < families.size(); ++i) {
    if (serves(families[i], queue) && (families[i].queueFlags & excluded[index_of(queue)]) == 0) {
      return i;
    }
  }
  return std::nullopt;
}

Result<Candidate> examine(const Functions& vk, VkPhysicalDevice device, const char* name, const Wishes& wishes) {
  if (!rhi::is_wanted(name, wishes.name)) {
    return fail(ErrorCode::no_device, "its name does not contain '{}'", wishes.name);
  }
  Candidate candidate{.device = device, .name = name};
  WEFT_TRY_SET(const auto offered, device_extensions(vk, device));
  WEFT_TRY_SET(candidate.features, usable_features(vk, device, offered, wishes.instance_extensions));
  for (const char* extension : wishes.extensions) {
    if (!has_name(offered, extension)) {
      return fail(ErrorCode::no_device, "it lacks {}", extension);
    }
    if (!has_name(candidate.features.extensions, extension)) {
      candidate.features.extensions.push_back(extension);
    }
  }
  const auto families = queue_families(vk, device);
  for (unsigned queue = 0; queue < queue_count; ++queue) {
    candidate.families[queue] = find_family(families, static_cast<Queue>(queue));
  }
  if (!candidate.families[0]) {
    return fail(ErrorCode::no_device, "it has no queue for both graphics and compute");
  }
  return candidate;
}

}  // namespace

std::vector<VkQueueFamilyProperties> queue_families(const Functions& vk, VkPhysicalDevice device) {
  std::uint32_t count = 0;
  vk.vkGetPhysicalDeviceQueueFamilyProperties(device, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vk.vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families.data());
  return families;
}

bool serves(const VkQueueFamilyProperties& family, Queue queue) {
  const auto has = [&](VkQueueFlags flags) { return family.queueCount > 0 && (family.queueFlags & flags) == flags; };
  if (queue == Queue::graphics) {
    return has(VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
  }
  const VkExtent3D step = family.minImageTransferGranularity;
  const bool copies_any_region = has(VK_QUEUE_TRANSFER_BIT) && step.width == 1 && step.height == 1 && step.depth == 1;
  return has(VK_QUEUE_COMPUTE_BIT) || (queue == Queue::transfer && copies_any_region);
}

Result<Candidate> select_device(const Functions& vk, const Wishes& wishes, const rhi::Device& log) {
  auto devices = enumerate<VkPhysicalDevice>("vkEnumeratePhysicalDevices", vk.vkEnumeratePhysicalDevices, vk.instance);
  if (!devices && devices.error().code != ErrorCode::out_of_memory) {
    // This is how the loader says that no driver found a device.
    return fail(ErrorCode::no_device, "Vulkan lists no device: {}", devices.error().message);
  }
  WEFT_TRY_SET(const auto handles, std::move(devices));
  std::vector<std::pair<VkPhysicalDevice, VkPhysicalDeviceProperties>> ranked;
  for (VkPhysicalDevice device : handles) {
    vk.vkGetPhysicalDeviceProperties(device, &ranked.emplace_back(device, VkPhysicalDeviceProperties{}).second);
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return rank(entry.second.deviceType); });

  std::optional<Candidate> best;
  std::string reasons;
  for (const auto& [device, properties] : ranked) {
    Result<Candidate> candidate = examine(vk, device, properties.deviceName, wishes);
    if (!candidate && candidate.error().code != ErrorCode::no_device) {
      return candidate;
    }
    if (candidate && !best) {
      best = std::move(*candidate);
      continue;
    }
    const std::string reason = fmt::format("skipped '{}': {}", properties.deviceName,
                                           candidate ? "'" + best->name + "' comes first" : candidate.error().message);
    log.log(Severity::info, reason);
    reasons += "; " + reason;
  }
  if (!best) {
    return fail(ErrorCode::no_device, "no Vulkan device serves{}", ranked.empty() ? ": there is none" : reasons);
  }
  return std::move(*best);
}

}  // namespace weft::vulkan
