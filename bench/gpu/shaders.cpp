#include "shaders.hpp"

namespace weft::bench {

Code filter_comp() {
  static constexpr std::uint32_t words[] = {
#include "filter.comp.inc"
  };
  return words;
}

Code gather_comp() {
  static constexpr std::uint32_t words[] = {
#include "gather.comp.inc"
  };
  return words;
}

Code cover_vert() {
  static constexpr std::uint32_t words[] = {
#include "cover.vert.inc"
  };
  return words;
}

Code shade_frag() {
  static constexpr std::uint32_t words[] = {
#include "shade.frag.inc"
  };
  return words;
}

Code mesh_vert() {
  static constexpr std::uint32_t words[] = {
#include "mesh.vert.inc"
  };
  return words;
}

Code sprite_vert() {
  static constexpr std::uint32_t words[] = {
#include "sprite.vert.inc"
  };
  return words;
}

Code sprite_frag() {
  static constexpr std::uint32_t words[] = {
#include "sprite.frag.inc"
  };
  return words;
}

}  // namespace weft::bench
