#include "vulkan/instance.hpp"

#include <cstdlib>

#include "base/numbers.hpp"
#include "vulkan/declarations.hpp"

namespace weft::vulkan {
namespace {

constexpr const char* validation_layer = "VK_LAYER_KHRONOS_validation";
constexpr VkBool32 yes = VK_TRUE;
// Without the second, the layer misses every hazard through a descriptor.
constexpr std::array<LayerSetting, 2> validation_settings{{
    {.layer = validation_layer, .name = "validate_sync", .values = &yes},
    {.layer = validation_layer, .name = "syncval_shader_accesses_heuristic", .values = &yes},
}};

VKAPI_ATTR VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                          VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                                          const VkDebugUtilsMessengerCallbackDataEXT* data, void* user) {
  const auto& [log, excused] = *static_cast<const Listener*>(user);
  rhi::Device& device = *log;
  const std::string_view id = data->pMessageIdName != nullptr ? data->pMessageIdName : "";
  const std::string_view text = data->pMessage != nullptr ? data->pMessage : "";
  // One pipeline serves any pass, such as one with only a depth target. Vulkan discards the outputs that are left over.
  // With NVIDIA's driver, the device is asked for a video function of the instance, which Weft knows nothing of.
  if (id == "Loader Message" || id.starts_with("Undefined-Value-ShaderOutputNotConsumed") ||
      (!excused.empty() && id.ends_with(excused)) ||
      (id == "WARNING-vkGetDeviceProcAddr-device" && text.find("Video") != std::string_view::npos)) {
    device.log(Severity::info, text);
  } else {
    const bool error = severity >= VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
    device.log_validation(error ? Severity::error : Severity::warning, fmt::format("{}: {}", id, text));
  }
  return VK_FALSE;
}

VkDebugUtilsMessengerCreateInfoEXT messenger_info(Listener& listener) {
  return {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
          .messageSeverity =
              VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
          .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
          .pfnUserCallback = on_message,
          .pUserData = &listener};
}

Status check_version(const Functions& vk) {
  std::uint32_t version = 0;
  WEFT_TRY(WEFT_VK(vk, vkEnumerateInstanceVersion, &version));
  if (version < VK_API_VERSION_1_3) {
    return fail(ErrorCode::no_device, "the Vulkan loader has version {}.{}, and Weft needs 1.3",
                VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version));
  }
  return {};
}

/// The extensions of the drivers and of `layers`, each of which must be installed.
Result<std::vector<VkExtensionProperties>> offered_extensions(const Functions& vk,
                                                              std::span<const char* const> layers) {
  const auto list = [&](const char* layer) {
    return enumerate<VkExtensionProperties>("vkEnumerateInstanceExtensionProperties",
                                            vk.vkEnumerateInstanceExtensionProperties, layer);
  };
  WEFT_TRY_SET(auto offered, list(nullptr));
  if (layers.empty()) {
    return offered;
  }
  WEFT_TRY_SET(const auto installed, enumerate<VkLayerProperties>("vkEnumerateInstanceLayerProperties",
                                                                  vk.vkEnumerateInstanceLayerProperties));
  for (const std::string_view layer : layers) {
    if (std::ranges::none_of(installed, [&](const VkLayerProperties& known) { return known.layerName == layer; })) {
      return fail(ErrorCode::unsupported, "the Vulkan layer {} is not installed", layer);
    }
    WEFT_TRY_SET(const auto more, list(layer.data()));
    offered.insert(offered.end(), more.begin(), more.end());
  }
  return offered;
}

/// Mesa tries to reach a compositor whenever Wayland's extension is on, and prints an error where none can be.
bool may_connect(const WindowSystem& system) {
  return system.type != VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR ||
         std::ranges::any_of(std::array{"XDG_RUNTIME_DIR", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"},
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

Result<std::vector<const char*>> choose_extensions(std::span<const VkExtensionProperties> offered,
                                                   std::vector<const char*> chosen, bool validate) {
  for (const char* name : chosen) {
    if (!has_name(offered, name)) {
      return fail(ErrorCode::unsupported, "Vulkan lacks the instance extension {}", name);
    }
  }
  const auto take = [&](const char* name) {
    if (has_name(offered, name) && !has_name(chosen, name)) {
      chosen.push_back(name);
    }
    return has_name(chosen, name);
  };
  take(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
  take(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
  if (take(VK_KHR_SURFACE_EXTENSION_NAME)) {
    for (const WindowSystem& system : window_systems) {
      if (may_connect(system)) {
        take(system.extension);
      }
    }
    // For surfaces that the user makes: GLFW prefers XCB.
    take("VK_KHR_xcb_surface");
    take("VK_KHR_android_surface");
    if (take(VK_KHR_GET_SURFACE_CAPABILITIES_2_EXTENSION_NAME)) {
      take(VK_EXT_SURFACE_MAINTENANCE_1_EXTENSION_NAME);
    }
  }
  // The layer reads its settings without their extension, which loaders from before it refuse to turn on.
  if (validate && !has_name(offered, layer_settings_extension)) {
    take(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
  }
  return chosen;
}

}  // namespace

Instance::~Instance() {
  if (messenger_ != VK_NULL_HANDLE) {
    vk_->vkDestroyDebugUtilsMessengerEXT(vk_->instance, messenger_, nullptr);
  }
  if (owned_ && vk_->vkDestroyInstance != nullptr) {
    vk_->vkDestroyInstance(vk_->instance, nullptr);
  }
}

Status Instance::create(const CreateOptions& options, bool validate) {
  WEFT_TRY(vk_->load_global(options.loader));
  WEFT_TRY(check_version(*vk_));
  std::vector<const char*> layers = options.layers;
  if (validate && !has_name(layers, validation_layer)) {
    layers.insert(layers.begin(), validation_layer);
  }
  WEFT_TRY_SET(const auto offered, offered_extensions(*vk_, layers));
  WEFT_TRY_SET(const auto extensions, choose_extensions(offered, options.instance_extensions, validate));
  extensions_.assign(extensions.begin(), extensions.end());

  const LayerSettingsCreateInfo settings{.count = count_of(validation_settings),
                                         .settings = validation_settings.data()};
  const auto synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  const VkValidationFeaturesEXT older_settings{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                               .enabledValidationFeatureCount = 1,
                                               .pEnabledValidationFeatures = &synchronization};
  VkDebugUtilsMessengerCreateInfoEXT messenger = messenger_info(listener_);
  if (has_name(offered, layer_settings_extension)) {
    messenger.pNext = &settings;
  } else if (has(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME)) {
    messenger.pNext = &older_settings;
  }
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Weft", .apiVersion = VK_API_VERSION_1_3};
  const bool portability = has(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pNext = validate ? &messenger : nullptr,
                                  .flags = portability ? VkFlags{VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR} : 0,
                                  .pApplicationInfo = &application,
                                  .enabledLayerCount = count_of(layers),
                                  .ppEnabledLayerNames = layers.data(),
                                  .enabledExtensionCount = count_of(extensions),
                                  .ppEnabledExtensionNames = extensions.data()};
  VkInstance instance = VK_NULL_HANDLE;
  WEFT_TRY(WEFT_VK(*vk_, vkCreateInstance, &info, nullptr, &instance));
  owned_ = true;
  WEFT_TRY(vk_->load_instance(instance));
  return validate ? listen() : Status{};
}

Status Instance::adopt(const AdoptOptions& options, bool validate) {
  WEFT_TRY(vk_->load_global(options.handles.loader));
  WEFT_TRY(vk_->load_instance(options.handles.instance));
  extensions_.assign(options.instance_extensions.begin(), options.instance_extensions.end());
  return validate ? listen() : Status{};
}

bool Instance::has(std::string_view extension) const {
  return std::ranges::find(extensions_, extension) != extensions_.end();
}

std::vector<const char*> Instance::extensions() const {
  std::vector<const char*> names(extensions_.size());
  std::ranges::transform(extensions_, names.begin(), [](const std::string& name) { return name.c_str(); });
  return names;
}

Status Instance::listen() {
  if (!has(VK_EXT_DEBUG_UTILS_EXTENSION_NAME)) {
    return fail(ErrorCode::unsupported, "validation needs an instance with {}", VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
  }
  const VkDebugUtilsMessengerCreateInfoEXT info = messenger_info(listener_);
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  WEFT_TRY(WEFT_VK(*vk_, vkCreateDebugUtilsMessengerEXT, vk_->instance, &info, nullptr, &messenger));
  messenger_ = messenger;
  return {};
}

}  // namespace weft::vulkan
