#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <spirv_cross/spirv.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "weft/error.hpp"

namespace weft::shader {

using Words = std::vector<std::uint32_t>;
using Id = std::uint32_t;

struct Instruction {
  spv::Op op = spv::OpNop;  ///< Setting it to `OpNop` erases the instruction.
  Id type = 0;
  Id result = 0;
  Words operands{};  ///< The words after the type and the result.
  Words ids{};       ///< Those operands that were ids when it was parsed.

  /// The string that starts at an operand.
  [[nodiscard]] std::string text(std::size_t first) const;
  /// Replaces the operands from `first` on.
  void set_text(std::size_t first, std::string_view characters);
};

/// A SPIR-V module to look into and to edit. Queries do not see added instructions.
class Binary {
 public:
  /// Anything but parsing assumes that the module is valid.
  static Result<Binary> parse(std::span<const std::uint32_t> words);
  [[nodiscard]] Words words() const;

  [[nodiscard]] std::span<Instruction> instructions() { return instructions_; }
  [[nodiscard]] std::span<const Instruction> instructions() const { return instructions_; }
  /// The instructions between the annotations and the functions: types, constants and global variables.
  [[nodiscard]] std::span<const Instruction> globals() const;
  [[nodiscard]] std::span<const Instruction> functions() const { return instructions().subspan(first_function_); }

  /// The first entry point, which after specialising is the only one.
  [[nodiscard]] Instruction& entry();
  /// Whether an entry point lists every global variable that it uses, as it does from SPIR-V 1.4 on.
  [[nodiscard]] bool lists_all_globals() const { return header_[version] >= 0x10400; }
  /// The first instruction of the entry point's function that does anything.
  [[nodiscard]] const Instruction& entry_start();

  /// An `OpNop` if nothing defines `id`.
  [[nodiscard]] const Instruction& definition(Id id) const;
  /// What a variable holds, without the arrays around it.
  [[nodiscard]] const Instruction& element_type(const Instruction& variable) const;
  /// The value of a 32-bit constant.
  [[nodiscard]] std::optional<std::uint32_t> constant(Id id) const;
  [[nodiscard]] std::string name(Id id) const;
  [[nodiscard]] std::string member_name(Id type, std::uint32_t member) const;
  /// A decoration's first value, which is 0 if it has none.
  [[nodiscard]] std::optional<std::uint32_t> decoration(Id id, spv::Decoration which) const;
  [[nodiscard]] std::optional<std::uint32_t> member_decoration(Id type, std::uint32_t member,
                                                               spv::Decoration which) const;

  /// Sets a decoration, in place of any that was parsed.
  void decorate(Id id, spv::Decoration which, std::optional<std::uint32_t> value = {});
  /// Removes a decoration from `id` and from its members.
  void undecorate(Id id, spv::Decoration which);
  /// Erases a global variable with its name and decorations.
  void erase(Id id);
  /// Adds an instruction before `place`, which is one of `instructions()`.
  void insert(const Instruction& place, Instruction added);
  /// Adds a type, a constant or a variable after all others, and gives its new id.
  Id add_global(spv::Op op, Id type, Words operands);
  /// The type with these operands, which is added if the module has none.
  Id type_id(spv::Op op, const Words& operands);
  Id new_id() { return header_[bound]++; }

 private:
  static constexpr std::size_t version = 1;
  static constexpr std::size_t bound = 3;

  void append(Instruction instruction);
  [[nodiscard]] std::span<const std::size_t> notes(Id id) const;

  std::array<std::uint32_t, 5> header_{};
  std::vector<Instruction> instructions_;
  std::multimap<std::size_t, Instruction> added_;
  std::unordered_map<Id, std::size_t> definitions_;
  /// For each id, the places of its names and decorations.
  std::unordered_map<Id, std::vector<std::size_t>> notes_;
  std::vector<std::size_t> types_;  ///< Their places.
  std::size_t first_global_ = 0;
  std::size_t first_function_ = 0;
};

/// The storage class of a variable or of a pointer type.
inline spv::StorageClass storage_of(const Instruction& instruction) {
  return static_cast<spv::StorageClass>(instruction.operands[0]);
}

/// The operand of an `OpEntryPoint` at which its interface's variables begin.
inline std::size_t interface_start(const Instruction& entry) { return 3 + entry.text(2).size() / 4; }

}  // namespace weft::shader
