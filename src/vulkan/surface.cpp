#include "rhi/refusals.hpp"
#include "vulkan/convert.hpp"
#include "vulkan/declarations.hpp"
#include "vulkan/swapchain.hpp"

namespace weft::vulkan {
namespace {

/// Null if the surface has no format that Weft knows.
const VkSurfaceFormatKHR* choose_format(std::span<const VkSurfaceFormatKHR> offered, Format wanted) {
  const auto rank = [&](const VkSurfaceFormatKHR& candidate) {
    const Format format = from_vulkan(candidate.format);
    if (format == Format::undefined || candidate.colorSpace != VK_COLOR_SPACE_SRGB_NONLINEAR_KHR) {
      return 3;
    }
    return format == wanted ? 0 : info(format).srgb ? 1 : 2;
  };
  const auto best = std::ranges::min_element(offered, {}, rank);
  return best != offered.end() && rank(*best) < 3 ? &*best : nullptr;
}

VkExtent2D choose_extent(const VkSurfaceCapabilitiesKHR& surface, const WindowDesc& desc, std::uint32_t most) {
  if (desc.width == 0 || desc.height == 0) {
    return {};
  }
  if (surface.currentExtent.width != ~0U) {
    return surface.currentExtent;
  }
  return {std::min({std::max(desc.width, surface.minImageExtent.width), surface.maxImageExtent.width, most}),
          std::min({std::max(desc.height, surface.minImageExtent.height), surface.maxImageExtent.height, most})};
}

/// The lowest of `flags`, which is opaque alpha where a surface has that.
template <class Bit>
Bit lowest(VkFlags flags) {
  return static_cast<Bit>(flags & (~flags + 1));
}

}  // namespace

NativeSurface::~NativeSurface() {
  if (owned_) {
    const Functions& vk = device_of(*this).vk();
    vk.vkDestroySurfaceKHR(vk.instance, handle_, nullptr);
  }
}

Status NativeSurface::create(const weft::Surface& window) {
  using Kind = weft::Surface::Kind;
  const Device& device = device_of(*this);
  const Functions& vk = device.vk();
  WEFT_TRY(rhi::check_names_window(window));
  if (!device.facts().swapchains) {
    return fail(ErrorCode::unsupported, "this device cannot present: it lacks {}", VK_KHR_SWAPCHAIN_EXTENSION_NAME);
  }
  if (window.kind == Kind::native) {
    handle_ = std::bit_cast<VkSurfaceKHR>(window.window);
  } else {
    const WindowSystem& system = window_systems[index_of(window.kind) - index_of(Kind::xlib)];
    const auto function = reinterpret_cast<CreateSurfaceFunction>(vk.loader(vk.instance, system.function));
    if (!device.instance().has(system.extension) || function == nullptr) {
      return fail(ErrorCode::unsupported, "this kind of window needs {}, which the Vulkan instance lacks",
                  system.extension);
    }
    const auto id = static_cast<std::uintptr_t>(window.window);
    const SurfaceCreateInfo info{
        .type = system.type,
        .first = window.kind == Kind::metal ? id : reinterpret_cast<std::uintptr_t>(window.display),
        .second = id};
    WEFT_TRY(check(function(vk.instance, &info, nullptr, &handle_), system.function));
    owned_ = true;
  }
  VkBool32 presents = VK_FALSE;
  WEFT_TRY(WEFT_VK(vk, vkGetPhysicalDeviceSurfaceSupportKHR, device.handles().physical_device,
                   device.handles().graphics.family, handle_, &presents));
  if (presents == VK_FALSE) {
    return fail(ErrorCode::unsupported, "'{}' cannot present to this window; GpuOptions::device picks another device",
                device.info().name);
  }
  return {};
}

Result<VkSwapchainCreateInfoKHR> NativeSurface::choose(const WindowDesc& desc) const {
  // In the order of `PresentMode`.
  static constexpr std::array wanted_modes{VK_PRESENT_MODE_FIFO_KHR, VK_PRESENT_MODE_MAILBOX_KHR,
                                           VK_PRESENT_MODE_IMMEDIATE_KHR};
  const Device& device = device_of(*this);
  const Functions& vk = device.vk();
  VkPhysicalDevice physical = device.handles().physical_device;
  VkSurfaceCapabilitiesKHR surface{};
  WEFT_TRY(WEFT_VK(vk, vkGetPhysicalDeviceSurfaceCapabilitiesKHR, physical, handle_, &surface));
  const std::uint32_t most = device.info().limits.image_size;
  VkSwapchainCreateInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
      .surface = handle_,
      // With one more than the least, an acquire does not wait for the window system's own work.
      .minImageCount = surface.minImageCount + (surface.minImageCount != surface.maxImageCount ? 1 : 0),
      .imageExtent = choose_extent(surface, desc, most),
      .imageArrayLayers = 1,
      .preTransform = (surface.supportedTransforms & VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR) != 0
                          ? VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR
                          : surface.currentTransform,
      .compositeAlpha = lowest<VkCompositeAlphaFlagBitsKHR>(surface.supportedCompositeAlpha),
      // A frame may read the image back, also where the window is covered.
      .clipped = VK_FALSE};
  if (info.imageExtent.width == 0 || info.imageExtent.height == 0) {
    return VkSwapchainCreateInfoKHR{};
  }
  if (std::max(info.imageExtent.width, info.imageExtent.height) > most) {
    return fail(ErrorCode::unsupported, "a window of {}x{} is beyond this device's {} pixels a side",
                info.imageExtent.width, info.imageExtent.height, most);
  }
  WEFT_TRY_SET(const auto formats,
               enumerate<VkSurfaceFormatKHR>("vkGetPhysicalDeviceSurfaceFormatsKHR",
                                             vk.vkGetPhysicalDeviceSurfaceFormatsKHR, physical, handle_));
  WEFT_TRY_SET(const auto modes,
               enumerate<VkPresentModeKHR>("vkGetPhysicalDeviceSurfacePresentModesKHR",
                                           vk.vkGetPhysicalDeviceSurfacePresentModesKHR, physical, handle_));
  const VkSurfaceFormatKHR* format = choose_format(formats, desc.format);
  if (format == nullptr) {
    return fail(ErrorCode::unsupported, "the window's surface has no format that Weft knows");
  }
  info.imageFormat = format->format;
  info.imageColorSpace = format->colorSpace;
  info.imageUsage =
      surface.supportedUsageFlags & image_usage(device.support(from_vulkan(format->format)).usage | Usage::color);
  const VkPresentModeKHR mode = wanted_modes[index_of(desc.mode) % wanted_modes.size()];
  info.presentMode = std::ranges::count(modes, mode) != 0 ? mode : VK_PRESENT_MODE_FIFO_KHR;
  return info;
}

Result<std::unique_ptr<rhi::Swapchain>> NativeSurface::create_swapchain(const WindowDesc& desc,
                                                                        rhi::Swapchain* /*old*/) {
  WEFT_TRY_SET(VkSwapchainCreateInfoKHR info, choose(desc));
  if (info.imageExtent.width == 0) {
    return nullptr;
  }
  const Functions& vk = device_of(*this).vk();
  VkSwapchainKHR handle = VK_NULL_HANDLE;
  // The call retires it even if it fails.
  info.oldSwapchain = std::exchange(current_, VK_NULL_HANDLE);
  const VkResult result = vk.vkCreateSwapchainKHR(vk.device, &info, nullptr, &handle);
  if (result == VK_ERROR_OUT_OF_DATE_KHR) {
    // Some drivers say so when the window has changed since it was measured. The next frame measures it again.
    return nullptr;
  }
  WEFT_TRY(check(result, "vkCreateSwapchainKHR"));
  current_ = handle;
  auto swapchain = std::make_unique<NativeSwapchain>(*this, handle);
  WEFT_TRY(swapchain->create_images(info));
  return swapchain;
}

void NativeSurface::destroy_swapchain(VkSwapchainKHR swapchain) {
  const Functions& vk = device_of(*this).vk();
  current_ = current_ == swapchain ? VK_NULL_HANDLE : current_;
  vk.vkDestroySwapchainKHR(vk.device, swapchain, nullptr);
}

bool NativeSurface::turns_images_of(Extent size) const {
  const Device& device = device_of(*this);
  VkSurfaceCapabilitiesKHR now{};
  return WEFT_VK(device.vk(), vkGetPhysicalDeviceSurfaceCapabilitiesKHR, device.handles().physical_device, handle_,
                 &now) &&
         now.currentTransform != VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR &&
         (now.supportedTransforms & VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR) != 0 &&
         (now.currentExtent.width == ~0U ||
          (now.currentExtent.width == size.width && now.currentExtent.height == size.height));
}

Result<std::unique_ptr<rhi::Surface>> Device::create_surface(const Surface& window) {
  auto surface = std::make_unique<NativeSurface>(*this);
  WEFT_TRY(surface->create(window));
  return surface;
}

}  // namespace weft::vulkan
