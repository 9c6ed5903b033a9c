// The manual's code that stands in the middle of someone else's program. It is compiled, and never run.

#include "weft/inspector.hpp"
#include "weft/server.hpp"
#include "weft/vulkan.hpp"

namespace fragments {

// docs/existing-engine.md

void adopt(VkInstance instance, VkPhysicalDevice physical_device, VkDevice device, VkQueue graphics_queue,
           std::uint32_t graphics_family) {
  weft::vulkan::DeviceFeatures features = weft::vulkan::usable_features(instance, physical_device).value();
  VkDeviceCreateInfo device_info = features.create_info();
  // Add your queues, and create the device.

  weft::Gpu gpu =
      weft::vulkan::adopt(
          {
              .handles = {vkGetInstanceProcAddr, instance, physical_device, device, {graphics_queue, graphics_family}},
              .device_info = &device_info,
          })
          .value();
}

struct Particles {
  void record(VkCommandBuffer commands) const;
};

void move_one_pass(weft::Gpu& gpu, VkImage hdr_image, const VkImageCreateInfo& hdr_create_info,
                   const Particles& particles) {
  weft::LastingImage hdr = weft::vulkan::wrap(gpu, "hdr", hdr_image, hdr_create_info);

  weft::Frame frame = gpu.frame();
  weft::Image target =
      frame.import(hdr, {.entry = weft::State{weft::Access::color_write}, .exit = weft::State{weft::Access::sampled}});
  frame.pass("particles", {.kind = weft::PassKind::raster}, {{target, weft::Access::color_read_write}},
             [&](weft::Draw& draw) { particles.record(weft::vulkan::command_buffer(draw)); });
}

weft::Status record(weft::Frame& frame, VkCommandBuffer command_buffer, const VkSemaphoreSubmitInfo& image_acquired,
                    VkQueue graphics_queue, VkFence fence) {
  std::vector<weft::vulkan::Submission> submissions;
  weft::Status recorded = weft::vulkan::record(frame, [&](weft::Queue) { return command_buffer; }, submissions);
  if (!recorded) {
    return recorded;
  }
  // Record more, and end the command buffer.
  submissions[0].waits.push_back(image_acquired);
  const VkSubmitInfo2 info = submissions[0].submit_info();
  vkQueueSubmit2(graphics_queue, 1, &info, fence);
  return {};
}

// docs/inspecting.md

void times(weft::Gpu& gpu) {
  weft::GpuOptions options{.graph = {.profile = weft::Profile::passes}};
  // After any submit:
  for (const weft::PassTiming& pass : gpu.graph().timing().passes) { /* name, queue, start_micros, micros, cpu_micros */
  }
}

void inspect(weft::Inspector& inspector, weft::ImGuiRenderer& ui, weft::Frame& frame, weft::Image& screen) {
  inspector.show(frame, ui);  // ui is the weft::ImGuiRenderer
  ImGui::Render();
  ui.draw(frame, screen, *ImGui::GetDrawData());
}

void serve(weft::Gpu& gpu) {
  weft::Result<weft::Server> server = weft::Server::start(gpu.graph(), 8080);  // link weft::server
}

// docs/imgui.md

void show_image(weft::Gpu& gpu, weft::Frame& frame, weft::Image shadow_map, weft::Image& screen) {
  weft::ImGuiRenderer ui(gpu);  // after ImGui::CreateContext()

  ImGui::NewFrame();
  ImGui::Image(ui.show(frame, shadow_map, {.layer = 2}), {256, 256});
  ImGui::Render();
  ui.draw(frame, screen, *ImGui::GetDrawData());
}

// docs/d3d12-shaders.md

void own_bytecode(weft::Gpu& gpu, const std::string& compiled_by_dxc) {
  weft::Shader shader("blur.hlsl");
  shader.bytecode = compiled_by_dxc;
  weft::Kernel blur = gpu.kernel(shader);
}

}  // namespace fragments
