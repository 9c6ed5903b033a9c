#pragma once

#include <cstdint>
#include <vector>

namespace weft::report {

using Indices = std::vector<std::uint32_t>;

/// A pass, or the lane that one pass's edges share in a row.
struct Box {
  double width = 0;  ///< With the room around it.
  bool lane = false;
  std::uint32_t row = 0;
  double x = 0;  ///< Of its middle.
  /// The boxes that it is linked to, in the rows next to its own.
  Indices above{};
  Indices below{};
};

/// Orders each row so that few links cross, and sets each `x` so that no boxes overlap and many links are upright.
void arrange(std::vector<Box>& boxes, std::vector<Indices>& rows);

}  // namespace weft::report
