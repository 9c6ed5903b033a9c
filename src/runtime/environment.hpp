#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "weft/graph.hpp"

namespace weft::detail {

/// The bug-hunting switches in the environment variable WEFT_DEBUG, which override every graph's options.
class DebugSwitches {
 public:
  /// Reads words between commas, such as "no-alias,random=7".
  static Result<DebugSwitches> parse(std::string_view text);

  void apply(GraphOptions& options) const;

 private:
  std::uint32_t chosen_ = 0;
  std::optional<std::uint64_t> seed_;
};

}  // namespace weft::detail
