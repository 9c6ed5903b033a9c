#pragma once

#include <nlohmann/json_fwd.hpp>

namespace renderer::gltf {

/// Checks the type of each property that the loader uses, and spells its integers without a fraction or an exponent.
/// tinygltf takes anything else for a property that is missing. It throws like the rest of the loader.
void check_properties(nlohmann::json& document);

}  // namespace renderer::gltf
