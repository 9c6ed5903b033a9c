#version 450
#include "material.glsl"

void main() {
  if (base_color().a < material.alpha_cutoff) {
    discard;
  }
}
