#pragma once

#include "renderer/scene/scene.hpp"

// Pictures that are painted by formulas.

namespace renderer::pictures {

/// These tile. The clouds have one noise in red and another in green.
Picture clouds();
Picture stone();
Picture soil();
Picture tile();
Picture bumps();  ///< A normal map.

/// These are white shapes for decals, which fade out before their edges.
Picture rune_column(std::uint32_t seed);
Picture rune_circle();
Picture stain();

}  // namespace renderer::pictures
