#pragma once

#include "renderer/shaders.hpp"
#include "weft/gpu.hpp"

namespace renderer {

/// Turns the scene's light into colours that a screen can show.
class ToneMap {
 public:
  explicit ToneMap(const weft::Gpu& gpu) : pipeline_(gpu.pipeline({.fragment = shader("tone_map.frag")})) {}

  /// A little of `bloom` is mixed in, so with `hdr` in its place there is none.
  void draw(weft::Frame& frame, weft::Image& target, weft::Image hdr, weft::Image bloom, weft::Image exposure) const {
    frame.fullscreen("tone map", pipeline_, target,
                     {{"hdr", hdr}, {"bloom", weft::view(bloom, weft::mip(0))}, {"exposure", exposure}});
  }

  void prepare(const weft::Variant& variant) const { pipeline_.prepare(variant); }

 private:
  weft::Pipeline pipeline_;
};

}  // namespace renderer
