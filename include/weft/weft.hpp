#pragma once

// All that a renderer needs. Access to a graphics API itself is in weft/vulkan.hpp and its siblings.

#include "weft/gpu.hpp"  // IWYU pragma: export
