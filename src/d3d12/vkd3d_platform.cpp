#include "d3d12/platform.hpp"
#include "d3d12/vkd3d_compiler.hpp"
#include "d3d12/vkd3d_library.hpp"
#include "d3d12/vkd3d_vulkan.hpp"
#include "rhi/drivers.hpp"
#include "rhi/rules.hpp"
#include "vulkan/instance.hpp"
#include "vulkan/selection.hpp"

// After d3d12/api.hpp, which says how its types are declared.
#include <vkd3d.h>

#include <cstdlib>

namespace weft::d3d12 {
namespace {

/// vkd3d makes and destroys its Vulkan instance through a loader's functions. It is lent one of Weft's instead, which
/// has validation as the Vulkan executor sets it up.
struct Loan {
  vulkan::Instance& instance;
  const vulkan::Functions& vk;
  bool validate = false;
  Status status{};
};

/// Those functions take no pointer of the caller's. This is set only during `vkd3d_create_instance`.
thread_local Loan* current_loan = nullptr;

VKAPI_ATTR VkResult VKAPI_CALL lend_instance(const VkInstanceCreateInfo* info,
                                             const VkAllocationCallbacks* /*allocator*/, VkInstance* handle) {
  Loan& loan = *current_loan;
  const std::span extensions(info->ppEnabledExtensionNames, info->enabledExtensionCount);
  loan.status = loan.instance.create(
      {.loader = loan.vk.loader, .instance_extensions = {extensions.begin(), extensions.end()}}, loan.validate);
  *handle = loan.vk.instance;
  return loan.status ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED;
}

VKAPI_ATTR void VKAPI_CALL keep_instance(VkInstance /*instance*/, const VkAllocationCallbacks* /*allocator*/) {}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL lending_loader(VkInstance instance, const char* name) {
  if (name == std::string_view("vkCreateInstance")) {
    return reinterpret_cast<PFN_vkVoidFunction>(lend_instance);
  }
  if (name == std::string_view("vkDestroyInstance")) {
    return reinterpret_cast<PFN_vkVoidFunction>(keep_instance);
  }
  if (name == std::string_view("vkGetDeviceProcAddr")) {
    return reinterpret_cast<PFN_vkVoidFunction>(vkd3d::mending_loader);
  }
  return current_loan->vk.loader(instance, name);
}

class Vkd3d final : public Platform {
 public:
  explicit Vkd3d(rhi::Device& log) : log_(&log), instance_(vk_, log, vkd3d::excused_warning) {}

  Status create(const GpuOptions& options) {
    WEFT_TRY(load());
    // It prints a line for each thing that it does not implement, such as an aliasing barrier.
    if (std::getenv("VKD3D_DEBUG") == nullptr) {
      set_log_callback_([](const char* /*format*/, va_list /*arguments*/) {});
    }
    WEFT_TRY_SET(const auto runtime, open_runtime(options.validate));
    WEFT_TRY_SET(const auto chosen, vulkan::select_device(vk_, {.name = rhi::wanted_device(options)}, *log_));
    const vkd3d_device_create_info info{.type = VKD3D_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                        .minimum_feature_level = D3D_FEATURE_LEVEL_11_0,
                                        .instance = runtime.get(),
                                        .vk_physical_device = chosen.device};
    WEFT_TRY_SET(device_, make<ID3D12Device>("vkd3d_create_device",
                                             [&](auto&&... made) { return create_device_(&info, made...); }));
    return describe();
  }

  Status adopt(ID3D12Device& device, const GpuOptions& options) {
    WEFT_TRY(load());
    if (options.validate) {
      return fail(ErrorCode::unsupported, "vkd3d has no debug layer: validation needs a device that Weft makes");
    }
    WEFT_TRY(vk_.load_instance(get_vk_instance_(instance_from_device_(&device))));
    device_ = share(device);
    return describe();
  }

  [[nodiscard]] ID3D12Device& device() const override { return *device_; }
  [[nodiscard]] const Adapter& adapter() const override { return adapter_; }
  [[nodiscard]] const HlslCompiler& compiler() const override { return *compiler_; }
  [[nodiscard]] Result<Com<ID3DBlob>> serialize(const D3D12_ROOT_SIGNATURE_DESC& desc) const override {
    return serialize_with(serialize_, desc);
  }
  /// Vulkan's validation reports at once.
  void pass_messages() override {}

 private:
  using Runtime = std::unique_ptr<vkd3d_instance, PFN_vkd3d_instance_decref>;

  Status load() {
    WEFT_TRY_SET(compiler_, vkd3d::open_compiler());
    WEFT_TRY(library_.load(create_instance_, "vkd3d_create_instance"));
    WEFT_TRY(library_.load(release_instance_, "vkd3d_instance_decref"));
    WEFT_TRY(library_.load(get_vk_instance_, "vkd3d_instance_get_vk_instance"));
    WEFT_TRY(library_.load(instance_from_device_, "vkd3d_instance_from_device"));
    WEFT_TRY(library_.load(create_device_, "vkd3d_create_device"));
    WEFT_TRY(library_.load(get_physical_device_, "vkd3d_get_vk_physical_device"));
    WEFT_TRY(library_.load(serialize_, "vkd3d_serialize_root_signature"));
    WEFT_TRY(library_.load(set_log_callback_, "vkd3d_set_log_callback"));
    return vk_.load_global(nullptr);
  }

  Result<Runtime> open_runtime(bool validate) {
    const vkd3d_application_info application{
        .type = VKD3D_STRUCTURE_TYPE_APPLICATION_INFO, .engine_name = "Weft", .api_version = VKD3D_API_VERSION_2_1};
    const vkd3d_instance_create_info info{.type = VKD3D_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                          .next = &application,
                                          .pfn_signal_event = [](HANDLE /*event*/) { return E_NOTIMPL; },
                                          .wchar_size = sizeof(WCHAR),
                                          .pfn_vkGetInstanceProcAddr = lending_loader};
    Loan loan{instance_, vk_, validate};
    vkd3d_instance* made = nullptr;
    current_loan = &loan;
    const HRESULT result = create_instance_(&info, &made);
    current_loan = nullptr;
    WEFT_TRY(std::move(loan.status));
    WEFT_TRY(outcome(result, "vkd3d_create_instance"));
    return Runtime(made, release_instance_);
  }

  Status describe() {
    VkPhysicalDeviceDriverProperties driver{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 query{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &driver};
    vk_.vkGetPhysicalDeviceProperties2(get_physical_device_(device_.get()), &query);
    const VkPhysicalDeviceProperties& properties = query.properties;
    const DeviceInfo beneath{.driver = fmt::format("{} {}", driver.driverName, driver.driverInfo)};
    if (rhi::is_lavapipe_22(beneath)) {
      return fail(ErrorCode::no_device, "vkd3d's shaders crash {}: use a GPU, or lavapipe 26", beneath.driver);
    }
    adapter_ = {.name = properties.deviceName,
                // It comes first, since the runtime knows a driver's faults by the start of its name.
                .driver = fmt::format("{}, through {}", beneath.driver, compiler_->name()),
                .software = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU};
    return {};
  }

  rhi::Device* log_;
  vkd3d::Library library_{"libvkd3d.so.1"};
  PFN_vkd3d_create_instance create_instance_ = nullptr;
  PFN_vkd3d_instance_decref release_instance_ = nullptr;
  PFN_vkd3d_instance_get_vk_instance get_vk_instance_ = nullptr;
  PFN_vkd3d_instance_from_device instance_from_device_ = nullptr;
  PFN_vkd3d_create_device create_device_ = nullptr;
  PFN_vkd3d_get_vk_physical_device get_physical_device_ = nullptr;
  PFN_vkd3d_serialize_root_signature serialize_ = nullptr;
  PFN_vkd3d_set_log_callback set_log_callback_ = nullptr;
  std::unique_ptr<HlslCompiler> compiler_;
  vulkan::Functions vk_;
  vulkan::Instance instance_;
  Com<ID3D12Device> device_;
  Adapter adapter_;
};

}  // namespace

Result<std::unique_ptr<Platform>> Platform::create(const GpuOptions& options, rhi::Device& log) {
  auto platform = std::make_unique<Vkd3d>(log);
  WEFT_TRY(platform->create(options));
  return platform;
}

Result<std::unique_ptr<Platform>> Platform::adopt(ID3D12Device& device, const GpuOptions& options, rhi::Device& log) {
  auto platform = std::make_unique<Vkd3d>(log);
  WEFT_TRY(platform->adopt(device, options));
  return platform;
}

}  // namespace weft::d3d12
