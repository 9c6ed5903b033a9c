#pragma once

#include <utility>

#include "weft/error.hpp"

namespace weft {

/// For what runs in every frame. GCC fills the room for an error with zeros in a new `Status`, but not in a copy.
inline Status success() {
  Status status;
  return {std::as_const(status)};
}

}  // namespace weft
