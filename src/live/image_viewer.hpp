#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weft/inspector.hpp"

namespace weft::live {

/// A row that can be clicked, for a name that ImGui must not read its own syntax into. Its id is `index`.
bool name_row(std::uint32_t index, std::string_view name, bool selected, ImGuiSelectableFlags flags = 0);

/// The inspector's second window. It shows an old version of an image by adding a pass that reads it, so the planner
/// keeps that version until then, whatever shares its memory or overwrites it.
class ImageViewer {
 public:
  void show(Frame& frame, ImGuiRenderer& ui);

  Inspector::Choice choice;
  std::string problem;

 private:
  void learn(const Structure& frame);
  void show_choosers(const Structure& frame);
  void show_view(const ImageShape& shape);
  [[nodiscard]] Version chosen_version(const Structure& frame, std::uint32_t resource) const;
  const std::string& try_reading(Frame& frame, UseDecl use);

  // What is known of the frame with this fingerprint.
  std::uint64_t fingerprint_ = 0;
  std::vector<std::string> pass_names_;
  std::vector<std::string> resource_names_;
  std::vector<Version> origins_;
  UseDecl tried_{};
  std::string trial_problem_;
};

}  // namespace weft::live
