#pragma once

#include <fmt/core.h>

#include <optional>
#include <string_view>

namespace weft::bench {

/// For a program that takes `wanted` plain arguments: answers --help, --version and any other number of them, and then
/// gives the status to exit with.
inline std::optional<int> answer_arguments(int argc, char** argv, int wanted, std::string_view name,
                                           std::string_view usage) {
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "--version") {
    fmt::print("{} {}\n", name, WEFT_VERSION);
    return 0;
  }
  if (first == "--help" || argc != wanted + 1) {
    fmt::print(first == "--help" ? stdout : stderr, "usage: {} {}\n", name, usage);
    return first == "--help" ? 0 : 2;
  }
  return std::nullopt;
}

}  // namespace weft::bench
