#pragma once

#include <cstdint>
#include <set>
#include <unordered_map>

#include "shader/binary.hpp"
#include "weft/access.hpp"

namespace weft::shader {

/// A set of things that code does with a variable.
enum class Touch : std::uint8_t { none = 0, read = 1, written = 2, filtered = 4, compared = 8 };

/// What the functions of a module do with one variable.
struct VariableUse {
  Touch touch = Touch::none;
  bool whole = false;               ///< Any of its members may be used.
  std::set<std::uint32_t> members;  ///< Otherwise, these are.
};

/// Has an entry for each global variable that a function mentions. Pointers and images are followed through calls,
/// and an instruction that is not understood counts as reading and writing.
std::unordered_map<Id, VariableUse> find_uses(const Binary& binary);

/// Whether a fragment may be dropped, or some of its samples.
bool may_discard(const Binary& binary);

}  // namespace weft::shader

template <>
inline constexpr bool weft::is_flags<weft::shader::Touch> = true;
