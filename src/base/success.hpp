#pragma once

#include "weft/error.hpp"

namespace weft {

/// For what runs in every frame: `Status{}` would first fill its room for an error with zeros.
inline Status success() {
  Status status;
  return status;
}

}  // namespace weft
