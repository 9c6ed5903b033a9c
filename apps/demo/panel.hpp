#pragma once

#include "renderer/renderer.hpp"
#include "weft/imgui.hpp"

namespace demo {

/// What the user can change.
struct Controls {
  renderer::Inputs inputs;
  bool fly = false;       ///< Dragging turns the camera around itself, and not around its target.
  bool cascades = false;  ///< They are shown.
  bool inspector = false;
};

/// The window of controls. With `live`, it also shows the frame rate.
void show_panel(Controls& controls, const weft::Gpu& gpu, bool live);

/// A window with the layers of the shadow map.
void show_cascades(weft::Frame& frame, weft::ImGuiRenderer& ui, weft::Image cascades);

/// Moves the camera as the mouse and the keys say, unless ImGui wants them.
void steer(Controls& controls);

}  // namespace demo
