#pragma once

#include <span>

#include "shader/reflect.hpp"

namespace weft::shader {

/// Gives a location to each input and output that has none, and checks that each stage gets what it reads from the
/// one before. An input without a location takes that of the output with its name. `stages` are in pipeline order.
Status connect_stages(std::span<Reflection> stages);

/// A vertex shader's inputs or a fragment shader's outputs, as far as they are used.
std::vector<Location> locations_of(std::span<const Varying> varyings);

/// Makes a vertex shader draw points one pixel wide, unless it sets their size.
void default_point_size(Binary& binary);

}  // namespace weft::shader
