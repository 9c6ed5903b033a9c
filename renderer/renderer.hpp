#pragma once

#include <memory>

#include "renderer/scene/gpu_scene.hpp"
#include "renderer/settings.hpp"

namespace renderer {

/// Everything that a frame depends on.
struct Inputs {
  const GpuScene* scene = nullptr;  ///< It must live until the frame is submitted.
  Camera camera{};
  Settings settings{};
  float time = 0;  ///< In seconds.
};

/// Images that a user interface may like to show. They cost nothing unless something uses them.
struct Outputs {
  weft::Image cascades;  ///< The shadow map, with a layer for each cascade.
};

/// The reference renderer. It holds pipelines, and what one frame leaves for the next.
class Renderer {
 public:
  explicit Renderer(const weft::Gpu& gpu);
  Renderer(const Renderer&) = delete;
  Renderer(Renderer&& other) noexcept;
  Renderer& operator=(const Renderer&) = delete;
  Renderer& operator=(Renderer&& other) noexcept;
  ~Renderer();

  /// Declares a picture of the scene in `target`, which has an sRGB format.
  Outputs draw(weft::Frame& frame, weft::Image& target, const Inputs& inputs);

  /// Forgets the earlier frames, as after a jump of the camera.
  void cut();

  /// Builds the pipelines of every setting in the background, so that changing one does not stall a frame.
  void prepare(const weft::Gpu& gpu, weft::Format target) const;

  /// Whether `Settings::samples` can be this number on a device.
  static bool supports(const weft::Gpu& gpu, std::uint32_t samples);

 private:
  struct Effects;
  std::unique_ptr<Effects> effects_;
};

}  // namespace renderer
