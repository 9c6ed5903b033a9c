#include "panel.hpp"

#include <algorithm>
#include <cmath>
#include <string>

namespace demo {

namespace {

constexpr float margin = 10;
constexpr float panel_width = 250;
constexpr std::array<float, 3> columns{0, 94, 162};

/// Starts the item with this number on a grid of `columns`.
void next_cell(std::size_t item) {
  if (item % 3 != 0) {
    ImGui::SameLine(ImGui::GetStyle().WindowPadding.x + columns[item % 3]);
  }
}

template <class T>
void choice(const std::string& label, T& value, T mine, bool available = true) {
  ImGui::BeginDisabled(!available);
  if (ImGui::RadioButton(label.c_str(), value == mine)) {
    value = mine;
  }
  ImGui::EndDisabled();
}

void show_settings(renderer::Settings& settings, const weft::Gpu& gpu) {
  ImGui::AlignTextToFramePadding();
  ImGui::TextUnformatted("MSAA");
  for (const std::uint32_t samples : renderer::sample_counts) {
    ImGui::SameLine();
    choice(std::to_string(samples) + "x", settings.samples, samples, renderer::Renderer::supports(gpu, samples));
  }
  ImGui::Separator();
  for (std::size_t i = 0; i < renderer::view_mode_names.size(); ++i) {
    const auto mode = static_cast<renderer::ViewMode>(i);
    if (i % 2 != 0) {
      ImGui::SameLine(panel_width / 2);
    }
    choice(renderer::view_mode_names[i], settings.view, mode,
           mode != renderer::ViewMode::wireframe || gpu.info().features.wireframe);
  }
  ImGui::Separator();
  for (std::size_t i = 0; i < renderer::effect_names.size(); ++i) {
    bool shown = !settings.hidden[i];
    next_cell(i);
    ImGui::Checkbox(static_cast<renderer::Effect>(i) == renderer::Effect::ui ? "ui (F1)" : renderer::effect_names[i],
                    &shown);
    settings.hidden[i] = !shown;
  }
  ImGui::Separator();
  ImGui::SliderFloat("sun azimuth", &settings.sun.azimuth, -180, 180, "%.0f deg", ImGuiSliderFlags_AlwaysClamp);
  ImGui::SliderFloat("sun elevation", &settings.sun.elevation, -10, 90, "%.0f deg", ImGuiSliderFlags_AlwaysClamp);
  if (ImGui::BeginCombo("shadow size", std::to_string(settings.shadow_size).c_str())) {
    for (const std::uint32_t size : {256U, 512U, 1024U, 2048U, 4096U}) {
      if (ImGui::Selectable(std::to_string(size).c_str(), size == settings.shadow_size)) {
        settings.shadow_size = size;
      }
    }
    ImGui::EndCombo();
  }
}

}  // namespace

void show_panel(Controls& controls, const weft::Gpu& gpu, bool live) {
  // In a small picture it starts folded. With its size given, it shows in the very first frame.
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos({display.x - panel_width - margin, margin});
  ImGui::SetNextWindowSize({panel_width, live ? 380.0F : 363.0F}, ImGuiCond_Once);
  ImGui::SetNextWindowCollapsed(display.x < 3 * panel_width || display.y < 400, ImGuiCond_Once);
  if (ImGui::Begin("Weft", nullptr, ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove)) {
    ImGui::PushItemWidth(panel_width / 2);
    show_settings(controls.inputs.settings, gpu);
    ImGui::PopItemWidth();
    ImGui::Checkbox("show cascades", &controls.cascades);
    ImGui::SameLine();
    ImGui::Checkbox("inspector", &controls.inspector);
    ImGui::Separator();
    ImGui::AlignTextToFramePadding();
    ImGui::TextUnformatted("camera");
    ImGui::SameLine();
    choice("orbit", controls.fly, false);
    ImGui::SameLine();
    choice("fly", controls.fly, true);
    ImGui::TextDisabled("drag, scroll, W A S D Q E");
    if (live) {
      ImGui::Text("%.1f ms a frame, %s", 1000.0 / static_cast<double>(ImGui::GetIO().Framerate),
                  gpu.info().backend.c_str());
    }
  }
  ImGui::End();
}

void show_cascades(weft::Frame& frame, weft::ImGuiRenderer& ui, weft::Image cascades) {
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  const ImGuiStyle& style = ImGui::GetStyle();
  const std::uint32_t layers = frame.describe(cascades).layers;
  const float side = std::floor(std::max(display.x / 7, 8.0F));
  ImGui::SetNextWindowPos({margin, display.y - margin}, ImGuiCond_Always, {0, 1});
  ImGui::SetNextWindowSize({static_cast<float>(layers) * (side + style.ItemSpacing.x) + style.WindowPadding.x,
                            side + 2 * style.WindowPadding.y});
  if (ImGui::Begin("Cascades", nullptr, ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove)) {
    for (std::uint32_t layer = 0; layer < layers; ++layer) {
      ImGui::Image(
          ui.show(frame, cascades, {.layer = layer, .high = 0.8F, .longest_side = static_cast<std::uint32_t>(side)}),
          {side, side});
      ImGui::SameLine();
    }
  }
  ImGui::End();
}

void steer(Controls& controls) {
  const ImGuiIO& io = ImGui::GetIO();
  renderer::Camera& camera = controls.inputs.camera;
  if (!io.WantCaptureMouse) {
    const renderer::Angles turn{0.25F * io.MouseDelta.x, -0.25F * io.MouseDelta.y};
    if (io.MouseDown[1] || (io.MouseDown[0] && controls.fly)) {
      camera.look(turn);
    } else if (io.MouseDown[0]) {
      camera.orbit(turn);
    }
    camera.distance = std::clamp(camera.distance * std::pow(0.9F, io.MouseWheel), 0.1F, 2000.0F);
  }
  if (!io.WantCaptureKeyboard) {
    const auto axis = [&](int more, int less) { return float(io.KeysDown[more]) - float(io.KeysDown[less]); };
    const float speed = camera.distance * (io.KeyShift ? 1.5F : 0.3F);
    camera.fly(glm::vec3(axis('D', 'A'), axis('E', 'Q'), axis('W', 'S')) * speed * std::min(io.DeltaTime, 0.25F));
  }
}

}  // namespace demo
