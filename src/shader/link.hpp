#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "shader/reflect.hpp"

namespace weft::shader {

struct LinkOptions {
  std::uint32_t push_constant_bytes = 128;  ///< A larger block becomes a uniform buffer.
  bool points = false;                      ///< The pipeline draws points.
};

/// Joins stages, given in pipeline order. `declared` has every name that their sources declare, used or not.
Result<Program> link(std::vector<Reflection> stages, std::span<const std::string> declared, const LinkOptions& options);

}  // namespace weft::shader
