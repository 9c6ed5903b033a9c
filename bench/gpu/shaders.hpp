#pragma once

#include <cstdint>
#include <span>

namespace weft::bench {

/// SPIR-V.
using Code = std::span<const std::uint32_t>;

// The files in shaders/.
Code filter_comp();
Code gather_comp();
Code cover_vert();
Code shade_frag();
Code mesh_vert();
Code sprite_vert();
Code sprite_frag();

}  // namespace weft::bench
