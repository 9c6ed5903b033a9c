#pragma once

#include <memory>
#include <string>

#include "weft/imgui.hpp"

// A Dear ImGui window that looks into a running graph. Link weft::inspector. docs/inspecting.md is the manual.

namespace weft {

/// Shows a graph's passes, times and memory, has the switches for hunting bugs, and shows any image as it was after
/// any pass. In a frame in which it is not shown it does no work, but the passes are still timed.
///
///     inspector.show(frame, ui);
///     ImGui::Render();
///     ui.draw(frame, screen, *ImGui::GetDrawData());
class Inspector {
 public:
  /// Which image is shown. Names are those of `resource_identities` and `pass_identities`.
  struct Choice {
    std::string image{};  ///< If it is empty, none is shown.
    std::string after{};  ///< A pass. If it is empty, the image's last version is shown.
    ImGuiView view{};
  };

  Inspector();
  Inspector(const Inspector&) = delete;
  Inspector(Inspector&& other) noexcept;
  Inspector& operator=(const Inspector&) = delete;
  Inspector& operator=(Inspector&& other) noexcept;
  ~Inspector();

  /// Adds its windows to ImGui's frame. Call it when all passes that it should show images of have been declared. The
  /// first call turns on `Profile::passes`. With `open`, its window has a button that sets that to false.
  void show(Frame& frame, ImGuiRenderer& ui, bool* open = nullptr);

  /// The user changes it by clicking, and the program may too.
  [[nodiscard]] Choice& choice();
  /// Why the last `show` could not show the chosen image; or empty. The frame itself never fails for that.
  [[nodiscard]] const std::string& problem() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
