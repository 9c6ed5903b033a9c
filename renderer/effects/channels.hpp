#pragma once

#include "renderer/effects/prepass.hpp"

namespace renderer {

/// Shows what the effects work from. Each view names only the images that it needs, and the rest are culled.
class Channels {
 public:
  explicit Channels(const weft::Gpu& gpu)
      : colors_(pipeline(gpu, "COLORS")),
        normals_(pipeline(gpu, "NORMALS")),
        roughness_(pipeline(gpu, "ROUGHNESS")),
        occlusion_(pipeline(gpu, "OCCLUSION")),
        depth_(pipeline(gpu, "DEPTH")) {}

  void show_colors(weft::Frame& frame, weft::Image& target, weft::Image colors) const {
    frame.fullscreen("show colors", colors_, target, {{"colors", colors}});
  }

  void show_normals(weft::Frame& frame, weft::Image& target, const Surfaces& surfaces) const {
    frame.fullscreen("show normals", normals_, target, {{"depths", surfaces.depth}, {"normals", surfaces.normals}});
  }

  void show_roughness(weft::Frame& frame, weft::Image& target, const Surfaces& surfaces) const {
    frame.fullscreen("show roughness", roughness_, target, {{"normals", surfaces.normals}});
  }

  void show_occlusion(weft::Frame& frame, weft::Image& target, const View& view, const Surfaces& surfaces,
                      weft::Image occlusion) const {
    frame.fullscreen("show occlusion", occlusion_, target,
                     {{"view", view.block}, {"depths", surfaces.depth}, {"occlusion", occlusion}});
  }

  /// Nearer is brighter. What is as far as the camera's target is a middle grey.
  void show_depth(weft::Frame& frame, weft::Image& target, const View& view, const Surfaces& surfaces) const {
    frame.fullscreen("show depth", depth_, target,
                     {{"view", view.block}, {"depths", surfaces.depth}, {"middle", view.camera.distance}});
  }

  void prepare(const weft::Variant& variant) const {
    for (const weft::Pipeline* each : {&colors_, &normals_, &roughness_, &occlusion_, &depth_}) {
      each->prepare(variant);
    }
  }

 private:
  static weft::Pipeline pipeline(const weft::Gpu& gpu, const char* channel) {
    return gpu.pipeline({.fragment = shader("channels.frag"), .defines = {{channel}}});
  }

  weft::Pipeline colors_;
  weft::Pipeline normals_;
  weft::Pipeline roughness_;
  weft::Pipeline occlusion_;
  weft::Pipeline depth_;
};

}  // namespace renderer
