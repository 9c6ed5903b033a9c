#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "weft/plan.hpp"

// How the tools spell things.

namespace weft::inspect {

/// The names of a set's members, by bit.
inline constexpr std::array<std::string_view, 9> stage_names{
    "vertex", "fragment", "compute", "indirect", "vertex_input", "depth_test", "color_output", "copy", "host"};
inline constexpr std::array<std::string_view, 11> usage_names{"sampled",  "storage",  "color",     "depth",
                                                              "uniform",  "vertex",   "index",     "indirect",
                                                              "copy_src", "copy_dst", "memoryless"};

/// The names of an enumeration's values.
inline constexpr std::array<std::string_view, 2> resource_kind_names{"image", "buffer"};
inline constexpr std::array<std::string_view, 8> layout_names{"undefined", "read_only", "storage",  "color",
                                                              "depth",     "copy_src",  "copy_dst", "present"};
std::span<const std::string_view> access_names();
std::span<const std::string_view> pass_kind_names();
std::span<const std::string_view> format_names();

/// Whether shaders perform the access, so that `UseDecl::detail` holds stages.
constexpr bool by_shaders(Access access) {
  return access == Access::sampled || access == Access::uniform || access == Access::storage_read ||
         access == Access::storage_write || access == Access::storage_write_part ||
         access == Access::storage_read_write;
}

/// `text` as a JSON string, with U+FFFD for bytes that are not UTF-8.
std::string json_string(std::string_view text);

/// `texts` as a JSON array of strings.
std::string json_list(std::span<const std::string> texts);

/// `text` with U+FFFD for bytes that are not UTF-8.
std::string valid_utf8(std::string_view text);

/// `text` with its control characters spelled out, so that a name cannot steer the terminal.
std::string printable(std::string_view text, bool keep_lines = false);

/// The user's `text` for a message: in quotes, escaped, and cut if it is long.
std::string excerpt(std::string_view text);

/// The names of the set bits as a JSON array.
std::string json_set(std::uint32_t bits, std::span<const std::string_view> names);

/// For a message about a `word` that is none of `choices`: the nearest of them if it is near, or else all.
std::string suggest(std::string_view word, std::span<const std::string_view> choices);

/// Makes `text` the contents of a file. If that fails, a file that was there is left as it was.
Status write_file(const std::string& path, std::string_view text);

}  // namespace weft::inspect
