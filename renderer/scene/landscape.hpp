#pragma once

#include "renderer/scene/scene.hpp"

namespace renderer {

/// The default scene: a ring of standing stones in a clearing, in the evening. It is made from formulas alone.
Scene landscape();

}  // namespace renderer
