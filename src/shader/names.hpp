#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shader/binary.hpp"
#include "shader/program.hpp"

// What things in a shader are called, whichever compiler made it.

namespace weft::shader {

/// The name that the push constants answer to, whatever the source calls them.
inline constexpr std::string_view push_constants_name = "push_constants";

/// Whether a global is a variable that is bound: by a descriptor or as push constants.
bool is_slot(const Instruction& global);

/// Whether such a variable is a storage buffer.
bool is_storage_buffer(const Binary& binary, const Instruction& variable);

/// The names that the source gives a slot, the variable's first. None if names are stripped.
std::vector<std::string> source_names(const Binary& binary, const Instruction& variable);

/// "set.binding" as declared, or `push_constants_name`.
std::string place_name(const Binary& binary, const Instruction& variable);

/// The name of a stage's input or output: that of its block, or else its own without what compilers put before it.
std::string varying_name(const Binary& binary, const Instruction& variable);

/// Every name by which something that the module declares could be bound.
std::vector<std::string> declared_names(const Binary& binary);

/// "vertex", "fragment" and so on, for one stage.
std::string_view stage_name(Stages stage);

/// "'a', 'b'", or "none", for a message.
std::string quoted_list(const std::vector<std::string>& names);

/// Adds `name` unless it is empty or already there.
void add_name(std::vector<std::string>& names, std::string name);

}  // namespace weft::shader
