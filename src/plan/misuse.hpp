#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "base/failure.hpp"
#include "weft/plan.hpp"

namespace weft::planning {

/// Who an error is about. It has a pass, a resource or both.
struct Culprits {
  std::uint32_t pass = no_index;
  std::uint32_t resource = no_index;
  /// Whose line becomes `Error::other`; without one, the resource's does.
  std::uint32_t other_pass = no_index;
};

[[gnu::cold]] Failure blame(const Structure& frame, Culprits culprits, ErrorCode code, const std::string& predicate);

/// An error whose message names the pass, or the resource if there is no pass, and goes on with the formatted text.
template <class... Args>
[[gnu::cold]] Failure misuse(const Structure& frame, Culprits culprits, ErrorCode code,
                             fmt::format_string<Args...> format, Args&&... args) {
  return blame(frame, culprits, code, fmt::format(format, std::forward<Args>(args)...));
}

/// Such as "mips 1 to 3 of layer 0 of 'bloom'", or just the quoted name if `range`, spelled out, is all of it.
[[gnu::cold]] std::string describe(const Structure& frame, std::uint32_t resource, Range range);

}  // namespace weft::planning
