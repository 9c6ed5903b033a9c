#pragma once

#include <cstdint>
#include <set>
#include <unordered_map>

#include "shader/binary.hpp"
#include "shader/program.hpp"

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

/// For each storage image that is stored to, the fewest channels that a store has.
std::unordered_map<Id, std::uint32_t> find_stored_channels(const Binary& binary);

/// Each image with each separate sampler that it may be sampled through.
std::set<std::pair<Id, Id>> find_samplings(const Binary& binary);

/// The slot that a variable of one of the program's modules stands for; null for any other id.
const Slot* slot_of(const Program& program, const Binary& binary, Id variable);

/// Whether a function reads or writes a built-in input or output.
bool uses_built_in(const Binary& binary, spv::BuiltIn built_in);

/// Whether a fragment may be dropped, or some of its samples.
bool may_discard(const Binary& binary);

}  // namespace weft::shader

template <>
inline constexpr bool weft::is_flags<weft::shader::Touch> = true;
