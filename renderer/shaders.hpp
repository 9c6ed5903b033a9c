#pragma once

#include <string_view>

#include "weft/pipeline.hpp"

namespace renderer {

/// The folder that the environment variable WEFT_RENDERER_SHADERS names, or nothing.
std::string_view shader_folder();

/// A file of renderer/shaders. It is the copy built into the program, unless there is a `shader_folder`.
weft::Shader shader(std::string_view file);

}  // namespace renderer
