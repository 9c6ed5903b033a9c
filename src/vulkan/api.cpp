#include "vulkan/api.hpp"

#include <array>

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace weft::vulkan {
namespace {

#ifdef _WIN32
constexpr const char* loader_file = "vulkan-1.dll";

PFN_vkGetInstanceProcAddr open_loader(std::shared_ptr<void>& library) {
  HMODULE module = LoadLibraryA(loader_file);
  if (module == nullptr) {
    return nullptr;
  }
  library.reset(module, FreeLibrary);
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      reinterpret_cast<PFN_vkVoidFunction>(GetProcAddress(module, "vkGetInstanceProcAddr")));
}
#else
#ifdef __APPLE__
constexpr const char* loader_file = "libvulkan.1.dylib";
#else
constexpr const char* loader_file = "libvulkan.so.1";
#endif

PFN_vkGetInstanceProcAddr open_loader(std::shared_ptr<void>& library) {
  void* module = dlopen(loader_file, RTLD_NOW | RTLD_LOCAL);
  if (module == nullptr) {
    return nullptr;
  }
  library.reset(module, dlclose);
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(module, "vkGetInstanceProcAddr"));
}
#endif

/// Fills a table's members from one `vkGet...ProcAddr`, and remembers a needed one that is missing.
template <class Get, class Parent>
struct Source {
  Get get;
  Parent parent;
  const char* missing = nullptr;

  template <class Function>
  void load(Function& function, const char* name, bool needed) {
    function = reinterpret_cast<Function>(get(parent, name));
    if (function == nullptr && needed) {
      missing = name;
    }
  }

  [[nodiscard]] Status status() const {
    if (missing != nullptr) {
      return fail(ErrorCode::no_device, "Vulkan has no function {}: Weft needs version 1.3", missing);
    }
    return {};
  }
};

struct Meaning {
  VkResult result;
  ErrorCode code;
  std::string_view name;
  std::string_view text;
};

#define WEFT_MEANING(result, code, text) \
  Meaning { result, ErrorCode::code, #result, text }
constexpr std::array meanings{
    WEFT_MEANING(VK_ERROR_OUT_OF_HOST_MEMORY, out_of_memory, "the host is out of memory"),
    WEFT_MEANING(VK_ERROR_OUT_OF_DEVICE_MEMORY, out_of_memory, "the device is out of memory"),
    WEFT_MEANING(VK_ERROR_OUT_OF_POOL_MEMORY, out_of_memory, "a descriptor pool is out of memory"),
    WEFT_MEANING(VK_ERROR_FRAGMENTED_POOL, out_of_memory, "a descriptor pool is fragmented"),
    WEFT_MEANING(VK_ERROR_FRAGMENTATION, out_of_memory, "descriptor memory is fragmented"),
    WEFT_MEANING(VK_ERROR_TOO_MANY_OBJECTS, out_of_memory, "there are too many objects of that kind"),
    WEFT_MEANING(VK_ERROR_MEMORY_MAP_FAILED, out_of_memory, "there is no address space to map memory to"),
    WEFT_MEANING(VK_ERROR_DEVICE_LOST, device_lost, "the device was lost"),
    WEFT_MEANING(VK_ERROR_SURFACE_LOST_KHR, surface_lost, "the window's surface was lost"),
    WEFT_MEANING(VK_ERROR_OUT_OF_DATE_KHR, surface_lost, "the window's surface has changed"),
    WEFT_MEANING(VK_ERROR_NATIVE_WINDOW_IN_USE_KHR, invalid_call, "the window has a swapchain already"),
    WEFT_MEANING(VK_ERROR_INCOMPATIBLE_DRIVER, no_device, "no Vulkan driver is installed"),
    WEFT_MEANING(VK_ERROR_LAYER_NOT_PRESENT, unsupported, "a layer could not be loaded"),
    WEFT_MEANING(VK_ERROR_EXTENSION_NOT_PRESENT, unsupported, "an extension is missing"),
    WEFT_MEANING(VK_ERROR_FEATURE_NOT_PRESENT, unsupported, "a feature is missing"),
    WEFT_MEANING(VK_ERROR_FORMAT_NOT_SUPPORTED, unsupported, "the device lacks that format"),
    WEFT_MEANING(VK_ERROR_INITIALIZATION_FAILED, driver_error, "the driver could not set it up"),
    WEFT_MEANING(VK_ERROR_VALIDATION_FAILED_EXT, driver_error, "validation refused the call"),
    WEFT_MEANING(VK_ERROR_UNKNOWN, driver_error, "the driver gave no reason"),
};
#undef WEFT_MEANING

}  // namespace

#define WEFT_NEEDED(name) source.load(name, #name, true);
#define WEFT_OPTIONAL(name) source.load(name, #name, false);

Status Functions::load_global(PFN_vkGetInstanceProcAddr given) {
  loader = given != nullptr ? given : open_loader(library_);
  if (loader == nullptr) {
    return fail(ErrorCode::no_device, "the Vulkan loader, {}, is not installed", loader_file);
  }
  Source<PFN_vkGetInstanceProcAddr, VkInstance> source{loader, VK_NULL_HANDLE};
  WEFT_VK_GLOBAL(WEFT_NEEDED)
  return source.status();
}

Status Functions::load_instance(VkInstance handle) {
  instance = handle;
  Source<PFN_vkGetInstanceProcAddr, VkInstance> source{loader, instance};
  WEFT_VK_INSTANCE(WEFT_NEEDED)
  WEFT_VK_INSTANCE_OPTIONAL(WEFT_OPTIONAL)
  return source.status();
}

Status Functions::load_device(VkDevice handle) {
  device = handle;
  Source<PFN_vkGetDeviceProcAddr, VkDevice> source{vkGetDeviceProcAddr, device};
  WEFT_VK_DEVICE(WEFT_NEEDED)
  WEFT_VK_DEVICE_OPTIONAL(WEFT_OPTIONAL)
  return source.status();
}

Failure failure(VkResult result, std::string_view call) {
  const auto* known = std::ranges::find(meanings, result, &Meaning::result);
  if (known == meanings.end()) {
    return fail(ErrorCode::driver_error, "{} failed with VkResult {}", call, static_cast<int>(result));
  }
  return fail(known->code, "{} ({} gave {})", known->text, call, known->name);
}

}  // namespace weft::vulkan
