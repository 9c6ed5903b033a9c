#pragma once

#include <fmt/core.h>

#include <utility>

#include "weft/error.hpp"

namespace weft {

/// Converts to any failed `Result`.
using Failure = tl::unexpected<Error>;

/// An error with a formatted message.
template <class... Args>
[[gnu::cold]] Error make_error(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  return {.code = code, .message = fmt::format(format, std::forward<Args>(args)...)};
}

/// A failed `Result` with a formatted message.
template <class... Args>
[[gnu::cold]] Failure fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  return Failure(make_error(code, format, std::forward<Args>(args)...));
}

}  // namespace weft

// NOLINTBEGIN(cppcoreguidelines-macro-usage,bugprone-macro-parentheses): only a macro can return from its caller.

/// Returns the error of a failed `Result` from the calling function.
#define WEFT_TRY(expression)                                  \
  do {                                                        \
    if (auto weft_result = (expression); !weft_result) {      \
      return ::weft::Failure(std::move(weft_result.error())); \
    }                                                         \
  } while (false)

#define WEFT_JOIN_NOW(a, b) a##b
#define WEFT_JOIN(a, b) WEFT_JOIN_NOW(a, b)

/// Like `WEFT_TRY`, and moves the value into `target`, which may be a declaration.
#define WEFT_TRY_SET(target, expression)                                          \
  auto WEFT_JOIN(weft_result_, __LINE__) = (expression);                          \
  if (!WEFT_JOIN(weft_result_, __LINE__)) {                                       \
    return ::weft::Failure(std::move(WEFT_JOIN(weft_result_, __LINE__).error())); \
  }                                                                               \
  target = std::move(*WEFT_JOIN(weft_result_, __LINE__))

// NOLINTEND(cppcoreguidelines-macro-usage,bugprone-macro-parentheses)
