#pragma once

#include <imgui.h>

#include <array>
#include <cstdint>
#include <source_location>
#include <vector>

#include "weft/gpu.hpp"

// Dear ImGui as a pass of the frame, on any executor. Link weft::imgui. Feeding `ImGuiIO` is the program's part.

namespace weft {

/// Which part of a frame's image is shown, and how its numbers become colours.
struct ImGuiView {
  std::uint32_t mip = 0;
  std::uint32_t layer = 0;  ///< Or the slice of a volume.
  /// The values that become black and white. Swapping them inverts the picture.
  float low = 0;
  float high = 1;
  /// From 0 to 3, shows that channel in grey. By default it shows colour, or grey if there is only one channel.
  int channel = -1;
  /// The picture's longer side has at most this many texels. With 0, it has as many as the image.
  std::uint32_t longest_side = 0;
};

/// Draws the Dear ImGui context that was current when it was made.
///
///     ImGui::NewFrame();
///     ImGui::Image(ui.show(frame, shadows, {.layer = 2}), {256, 256});
///     ImGui::Render();
///     ui.draw(frame, screen, *ImGui::GetDrawData());
class ImGuiRenderer {
 public:
  /// The caller's line, for errors to name. A wrapper can pass on its own caller's.
  using Where = std::source_location;

  /// Uploads the context's font atlas, so add fonts first.
  explicit ImGuiRenderer(Gpu& gpu);

  /// An id for `ImGui::Image`, valid until the next `draw`. `texture` is a 2D texture that can be filtered.
  [[nodiscard]] ImTextureID show(const Texture& texture);
  /// The same for this version of any image of the frame, whatever its format and kind; of several samples, the
  /// first is shown. It adds a pass that makes a picture of the image, and which is culled unless ImGui draws it.
  [[nodiscard]] ImTextureID show(Frame& frame, Image image, const ImGuiView& view = {}, Where where = Where::current());

  /// Blends `lists` over `target`, as linear colours. They must stay as they are until the frame is submitted.
  void draw(Frame& frame, Image& target, const ImDrawData& lists, Where where = Where::current());

 private:
  /// What an id stands for: one of the two.
  struct Picture {
    Texture texture{};
    Image image{};
  };

  ImTextureID add(Picture picture);
  const Pipeline& picture_pipeline(const ImageDesc& source);

  Gpu* gpu_;
  Pipeline pipeline_;
  /// For each way to address an image and each kind of number. All but the usual one are made when needed.
  std::array<std::array<Pipeline, 3>, 3> picture_pipelines_{};
  Texture font_;
  std::vector<Picture> pictures_;  ///< An id is one more than an index into this. The first is the font.
};

}  // namespace weft
