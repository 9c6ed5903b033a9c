// An engine in raw Vulkan that is moving onto Weft one pass at a time. It keeps its instance, device, images and
// command buffer. Its first and last steps are still its own, and Weft records the two passes between them.

#include <vulkan/vulkan_core.h>
// GLFW declares its Vulkan functions only after that.
#include <cstdlib>
#include <vector>
#include <weft/glfw.hpp>
#include <weft/vulkan.hpp>

#include "support/example.hpp"

namespace {

void check(VkResult result, std::source_location where = std::source_location::current()) {
  if (result != VK_SUCCESS) {
    example::quit(
        {.code = weft::ErrorCode::driver_error, .message = "VkResult " + std::to_string(result), .where = where});
  }
}

/// The engine as it was before Weft, but for asking which features to turn on.
struct Engine {
  explicit Engine(const example::Session& session) : size(session.size()) {
    create_instance(session);
    create_device();
    create_resources();
    if (session.glfw() != nullptr) {
      check(glfwCreateWindowSurface(vk.instance, session.glfw(), nullptr, &surface));
    }
  }
  Engine(const Engine&) = delete;
  Engine(Engine&&) = delete;
  Engine& operator=(const Engine&) = delete;
  Engine& operator=(Engine&&) = delete;
  ~Engine() {
    vkDestroyFence(vk.device, fence, nullptr);
    vkDestroyCommandPool(vk.device, pool, nullptr);
    vkDestroyBuffer(vk.device, screenshot, nullptr);
    vkDestroyImage(vk.device, image, nullptr);
    vkFreeMemory(vk.device, screenshot_memory, nullptr);
    vkFreeMemory(vk.device, image_memory, nullptr);
    vkDestroyDevice(vk.device, nullptr);
    if (surface != VK_NULL_HANDLE) {
      vkDestroySurfaceKHR(vk.instance, surface, nullptr);
    }
    vkDestroyInstance(vk.instance, nullptr);
  }

  void create_instance(const example::Session& session) {
    std::uint32_t count = 0;
    const char** for_windows = session.glfw() != nullptr ? glfwGetRequiredInstanceExtensions(&count) : nullptr;
    extensions.assign(for_windows, for_windows + count);
    extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    const bool validate = session.gpu_options().validate;
    const char* layer = "VK_LAYER_KHRONOS_validation";
    const VkValidationFeatureEnableEXT hazards = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkValidationFeaturesEXT checks{VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, nullptr, 1, &hazards};
    if (validate) {
      extensions.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
    }
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pNext = validate ? &checks : nullptr,
                                    .pApplicationInfo = &application,
                                    .enabledLayerCount = validate ? 1U : 0U,
                                    .ppEnabledLayerNames = &layer,
                                    .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
                                    .ppEnabledExtensionNames = extensions.data()};
    check(vkCreateInstance(&info, nullptr, &vk.instance));
  }

  void create_device() {
    std::uint32_t count = 1;
    const VkResult listed = vkEnumeratePhysicalDevices(vk.instance, &count, &vk.physical_device);
    check(count == 0 ? VK_ERROR_INITIALIZATION_FAILED : listed == VK_INCOMPLETE ? VK_SUCCESS : listed);
    features = example::check(weft::vulkan::usable_features(vk.instance, vk.physical_device, extensions));

    vkGetPhysicalDeviceQueueFamilyProperties(vk.physical_device, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    vkGetPhysicalDeviceQueueFamilyProperties(vk.physical_device, &count, families.data());
    constexpr VkQueueFlags wanted = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    while ((families.at(vk.graphics.family).queueFlags & wanted) != wanted) {
      ++vk.graphics.family;
    }
    queue_info.queueFamilyIndex = vk.graphics.family;
    device_info = features.create_info();
    device_info.queueCreateInfoCount = 1;
    device_info.pQueueCreateInfos = &queue_info;
    check(vkCreateDevice(vk.physical_device, &device_info, nullptr, &vk.device));
    vkGetDeviceQueue(vk.device, vk.graphics.family, 0, &vk.graphics.queue);

    const VkCommandPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, vk.graphics.family};
    check(vkCreateCommandPool(vk.device, &pool_info, nullptr, &pool));
    const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                          VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    check(vkAllocateCommandBuffers(vk.device, &one, &commands));
    const VkFenceCreateInfo fence_info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    check(vkCreateFence(vk.device, &fence_info, nullptr, &fence));
  }

  [[nodiscard]] VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted) const {
    VkPhysicalDeviceMemoryProperties heaps{};
    vkGetPhysicalDeviceMemoryProperties(vk.physical_device, &heaps);
    VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size};
    // Vulkan promises a device-local type for each image, and a host-coherent one for each buffer.
    while ((needs.memoryTypeBits >> info.memoryTypeIndex & 1U) == 0 ||
           (heaps.memoryTypes[info.memoryTypeIndex].propertyFlags & wanted) != wanted) {
      ++info.memoryTypeIndex;
    }
    VkDeviceMemory memory = VK_NULL_HANDLE;
    check(vkAllocateMemory(vk.device, &info, nullptr, &memory));
    return memory;
  }

  void create_resources() {
    VkMemoryRequirements needs{};
    check(vkCreateImage(vk.device, &image_info, nullptr, &image));
    vkGetImageMemoryRequirements(vk.device, image, &needs);
    image_memory = allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    check(vkBindImageMemory(vk.device, image, image_memory, 0));

    const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0,
                                  std::uint64_t{4} * size.width * size.height, VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    check(vkCreateBuffer(vk.device, &info, nullptr, &screenshot));
    vkGetBufferMemoryRequirements(vk.device, screenshot, &needs);
    screenshot_memory = allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    check(vkBindBufferMemory(vk.device, screenshot, screenshot_memory, 0));
    void* mapped = nullptr;
    check(vkMapMemory(vk.device, screenshot_memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    pixels = {static_cast<const std::byte*>(mapped), info.size};
  }

  /// Begins the command buffer, and paints the sky.
  void begin_frame() const {
    check(vkResetCommandPool(vk.device, pool, 0));
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(vkBeginCommandBuffer(commands, &begin));
    const VkImageMemoryBarrier discard{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                       .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                       .newLayout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                                       .image = image,
                                       .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr, 0,
                         nullptr, 1, &discard);
    const VkClearColorValue sky{{0.1F, 0.3F, 0.8F, 1}};
    vkCmdClearColorImage(commands, image, discard.newLayout, &sky, 1, &discard.subresourceRange);
  }

  /// Takes a screenshot, submits, and waits.
  void end_frame(const VkSubmitInfo2& submission) const {
    const VkBufferImageCopy all{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                .imageExtent = image_info.extent};
    vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, screenshot, 1, &all);
    const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                  VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                         nullptr, 0, nullptr);
    check(vkEndCommandBuffer(commands));
    check(vkQueueSubmit2(vk.graphics.queue, 1, &submission, fence));
    check(vkWaitForFences(vk.device, 1, &fence, VK_TRUE, UINT64_MAX));
    check(vkResetFences(vk.device, 1, &fence));
  }

  static constexpr float priority = 1;
  weft::Extent size;
  weft::vulkan::Handles vk{.loader = vkGetInstanceProcAddr};
  std::vector<const char*> extensions;
  weft::vulkan::DeviceFeatures features;
  VkDeviceQueueCreateInfo queue_info{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  VkDeviceCreateInfo device_info{};
  VkImageCreateInfo image_info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = VK_FORMAT_R8G8B8A8_SRGB,
                               .extent = {size.width, size.height, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                        VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT};
  VkSurfaceKHR surface = VK_NULL_HANDLE;
  VkCommandPool pool = VK_NULL_HANDLE;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  VkFence fence = VK_NULL_HANDLE;
  VkImage image = VK_NULL_HANDLE;
  VkBuffer screenshot = VK_NULL_HANDLE;
  VkDeviceMemory image_memory = VK_NULL_HANDLE;
  VkDeviceMemory screenshot_memory = VK_NULL_HANDLE;
  std::span<const std::byte> pixels;
};

/// A pass of the engine's that has moved: Weft places its barriers and begins its rendering, and it records natively.
void draw_ground(weft::Draw& draw) {
  const weft::Extent size = draw.size();
  const VkClearAttachment grass{VK_IMAGE_ASPECT_COLOR_BIT, 0, {.color = {{0.1F, 0.5F, 0.1F, 1}}}};
  const VkClearRect lower_half{
      {{0, static_cast<std::int32_t>(size.height / 2)}, {size.width, (size.height + 1) / 2}}, 0, 1};
  vkCmdClearAttachments(weft::vulkan::command_buffer(draw), 1, &grass, 1, &lower_half);
}

constexpr const char* sun_fragment = R"(#version 450
  layout(location = 0) in vec2 uv;
  layout(location = 0) out vec4 result;
  void main() {
    vec2 pixel = fwidth(uv);
    float radius = length((uv - vec2(0.5, 0.25)) / pixel) * pixel.y;
    result = vec4(1, 0.8, 0.2, smoothstep(0, pixel.y, 0.12 - radius));
  })";

}  // namespace

int main(int argc, char** argv) {
  example::Session session(argc, argv, "existing_engine");
  const Engine engine(session);
  weft::Gpu gpu = example::check(weft::vulkan::adopt(
      {.handles = engine.vk, .device_info = &engine.device_info, .instance_extensions = engine.extensions},
      session.gpu_options()));
  const weft::LastingImage picture = weft::vulkan::wrap(gpu, "picture", engine.image, engine.image_info);
  const weft::Pipeline sun =
      gpu.pipeline({.fragment = weft::Shader::glsl(sun_fragment), .blend = {weft::blend::alpha}});
  weft::Window window;
  if (engine.surface != VK_NULL_HANDLE) {
    window = gpu.window({{weft::Surface::Kind::native, nullptr, reinterpret_cast<std::uint64_t>(engine.surface)}});
  }

  std::vector<weft::vulkan::Submission> submissions;
  while (session.next()) {
    engine.begin_frame();

    // The states say what the engine did to the image last, and what it will do next.
    weft::Frame frame = gpu.frame();
    weft::Image image = frame.import(
        picture, {.entry = weft::State{weft::Access::copy_dst}, .exit = weft::State{weft::Access::copy_src}});
    frame.pass("ground", {.kind = weft::PassKind::raster}, {{image, weft::Access::color_read_write}}, draw_ground);
    frame.fullscreen("sun", sun, image);
    example::check(weft::vulkan::record(frame, [&](weft::Queue) { return engine.commands; }, submissions));

    engine.end_frame(submissions.front().submit_info());
    if (session.wants_picture()) {
      session.save(engine.pixels, engine.size, weft::Format::rgba8_srgb);
    }

    // Weft can also submit by itself on the engine's queue, and here it looks after the swapchain.
    if (window) {
      window.resize(session.size().width, session.size().height);
      weft::Frame show = gpu.frame();
      weft::Image screen = show.acquire(window);
      show.blit("show", show.import(picture), screen);
      example::check(show.submit());
    }
  }
  example::check(gpu.wait_idle());
  return gpu.stats().validation_messages == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
