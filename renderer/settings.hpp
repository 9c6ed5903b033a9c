#pragma once

#include <array>
#include <cstdint>

#include "renderer/camera.hpp"

namespace renderer {

/// What the picture shows.
enum class ViewMode : std::uint8_t { lit, unlit, wireframe, normals, roughness, occlusion, depth };
inline constexpr std::array view_mode_names{"lit", "unlit", "wireframe", "normals", "roughness", "occlusion", "depth"};

/// What can be hidden.
enum class Effect : std::uint8_t { shadows, fog, bloom, decals, grass, ssao, particles, taa, ui };
inline constexpr std::array effect_names{"shadows", "fog",       "bloom", "decals", "grass",
                                         "ssao",    "particles", "taa",   "ui"};

inline constexpr std::array<std::uint32_t, 4> sample_counts{1, 2, 4, 8};

/// How a scene is drawn. Any of it may change from one frame to the next.
struct Settings {
  ViewMode view = ViewMode::lit;
  std::array<bool, effect_names.size()> hidden{};
  std::uint32_t samples = 4;  ///< One that `Renderer::supports`.
  std::uint32_t shadow_size = 2048;
  Angles sun{};

  [[nodiscard]] bool shows(Effect effect) const { return !hidden[static_cast<std::size_t>(effect)]; }
  void set_shown(Effect effect, bool shown) { hidden[static_cast<std::size_t>(effect)] = !shown; }
};

}  // namespace renderer
