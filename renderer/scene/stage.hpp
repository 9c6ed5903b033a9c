#pragma once

#include "renderer/scene/scene.hpp"

namespace renderer {

/// Scales a model to a few metres, stands it on a ground in the sun, and points the camera at all of it.
/// `aspect` is the width of the picture over its height.
Scene stage(Scene model, float aspect);

}  // namespace renderer
