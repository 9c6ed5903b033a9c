#pragma once

#include "renderer/bindings.hpp"
#include "renderer/effects/prepass.hpp"
#include "renderer/effects/shadows.hpp"
#include "renderer/effects/sky.hpp"

namespace renderer {

/// What lighting.glsl needs.
struct Lighting {
  Daylight daylight;
  ShadowMap shadows;
  weft::Image occlusion;
  weft::StaticBuffer lights;
  weft::Buffer clusters;

  /// All but `occlusion`, which only surfaces need: naming it would make the fog wait for it.
  [[nodiscard]] std::array<weft::Binding, 7> bindings() const {
    return {{{"sky", daylight.sky},
             {"environment", daylight.environment},
             {"cascades", shadows.cascades},
             {"shadow_map", shadows.image},
             {"shadow_sampler", weft::sampler::shadow},
             {"lights", lights},
             {"clusters", clusters}}};
  }
};

/// Draws grass, objects and the sky into a new image. With several samples, Weft makes the multisampled images,
/// resolves the colour and stores none of the samples.
class MainPass {
 public:
  static constexpr weft::Format format = weft::Format::rgba16_float;

  explicit MainPass(const weft::Gpu& gpu)
      : lit_{{gpu, "object.frag", {{"LIT"}}}, {gpu, {{"LIT"}}}}, unlit_{{gpu, "object.frag"}, {gpu, {}}} {}

  weft::Image draw_lit(weft::Frame& frame, const View& view, const VisibleScene& scene, const Sky& sky,
                       const Lighting& lighting, std::uint32_t samples) const {
    weft::Image hdr = frame.image("hdr", {.format = format, .size = view.size});
    frame.raster("main", targets(hdr, samples),
                 join({scene.bindings(view), lighting.bindings(), {{"occlusion", lighting.occlusion}}}),
                 [this, scene, &sky, eye = view.camera.eye()](weft::Draw& draw) {
                   lit_.draw(draw, scene, sky, eye, weft::Fill::solid);
                 });
    return hdr;
  }

  /// Surfaces show their base colours. The sky is always solid.
  weft::Image draw_unlit(weft::Frame& frame, const View& view, const VisibleScene& scene, const Sky& sky,
                         const Daylight& daylight, std::uint32_t samples, weft::Fill fill) const {
    weft::Image colors = frame.image("base colors", {.format = format, .size = view.size});
    frame.raster("main unlit", targets(colors, samples), join({scene.bindings(view), {{"sky", daylight.sky}}}),
                 [this, scene, &sky, eye = view.camera.eye(), fill](weft::Draw& draw) {
                   unlit_.draw(draw, scene, sky, eye, fill);
                 });
    return colors;
  }

  /// Builds the pipelines for a sample count in the background.
  void prepare(const Sky& sky, std::uint32_t samples, bool wireframe) const {
    weft::Variant variant{{format}, weft::Format::d32_float, static_cast<std::uint8_t>(samples)};
    sky.prepare(variant);
    lit_.prepare(variant);
    unlit_.prepare(variant);
    variant.wireframe = wireframe;
    unlit_.prepare(variant);
  }

 private:
  struct Painters {
    ObjectPainter objects;
    GrassPainter grass;

    void draw(weft::Draw& draw, const VisibleScene& scene, const Sky& sky, glm::vec3 eye, weft::Fill fill) const {
      // Grass hides much of the ground and is cheaper to shade, and the sky lies behind everything.
      grass.draw(draw, *scene.grass, scene.patches, fill);
      objects.draw_solid(draw, *scene.objects, scene.instances, fill);
      sky.draw(draw);
      objects.draw_blended(draw, *scene.objects, scene.instances, eye, fill);
    }

    void prepare(const weft::Variant& variant) const {
      objects.prepare(variant);
      grass.prepare(variant);
    }
  };

  static weft::Targets targets(weft::Image& color, std::uint32_t samples) {
    return {.color = {{color, weft::clear()}}, .depth = weft::clear_depth(0), .samples = samples};
  }

  Painters lit_;
  Painters unlit_;
};

}  // namespace renderer
