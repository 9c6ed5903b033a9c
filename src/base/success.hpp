#pragma once

#include "weft/error.hpp"

namespace weft {

/// For what runs in every frame. GCC fills the room for an error with zeros in a new `Status`, but not in a copy.
inline Status success() {
  const Status status;
  return {status};
}

}  // namespace weft
