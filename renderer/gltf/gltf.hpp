#pragma once

#include "renderer/scene/scene.hpp"
#include "weft/error.hpp"

namespace renderer {

/// A glTF file's default scene, at rest and in the file's own units.
struct Model {
  Scene scene;
  std::vector<std::string> warnings;  ///< What the file has and the scene lacks.
};

/// Reads a glTF 2.0 file, as text or binary. An error names the file and the part of it that is wrong.
weft::Result<Model> load_gltf(const std::string& path);

}  // namespace renderer
