#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "shader/program.hpp"
#include "weft/binding.hpp"
#include "weft/error.hpp"

namespace weft::detail {

constexpr bool is_storage_write(Access access) {
  return access == Access::storage_write || access == Access::storage_write_part ||
         access == Access::storage_read_write;
}

/// Whether a pass that declares `declared` may do `needed`.
constexpr bool allows(Access declared, Access needed) {
  return declared == needed || (is_storage_write(declared) && is_storage_write(needed)) ||
         (declared == Access::storage_read_write && needed == Access::storage_read) ||
         (declared == Access::copy_dst_part && needed == Access::copy_dst);
}

/// A program's names, arranged so that binding one costs a few instructions.
///
/// What is bound is held as one entry for each element of each slot, in the program's order, and as the bytes of its
/// blocks: the push constants in one room, and in another each uniform block at a multiple of `block_alignment`.
class SlotTable {
 public:
  static constexpr std::uint32_t max_entries = 128;
  static constexpr std::uint32_t max_required = 128;
  static constexpr std::uint32_t no_entry = 0xFFFF;

  /// One bit for each thing that must be bound.
  struct Mask {
    std::uint64_t low = 0;
    std::uint64_t high = 0;

    void add(Mask other) {
      low |= other.low;
      high |= other.high;
    }
    [[nodiscard]] bool meets(Mask other) const { return ((low & other.low) | (high & other.high)) != 0; }
    friend bool operator==(Mask, Mask) = default;
  };

  enum class Role : std::uint8_t {
    unused,    ///< Declared, but no stage uses it.
    resource,  ///< An image, a sampler, a storage buffer or a table.
    block,     ///< All of the push constants or of a uniform buffer.
    member,    ///< Part of a block.
  };

  /// What a name refers to.
  struct alignas(64) Target {
    std::uint64_t hash = 0;
    Mask binds{};
    const shader::Slot* slot = nullptr;
    std::uint32_t offset = 0;  ///< Of a block or a member, in its room.
    std::uint32_t bytes = 0;   ///< The size of a value for it.
    /// How many sizes from `bytes` on a value may have, for the padding that a C++ type may add; 0 if it takes none.
    std::uint32_t sizes = 0;
    /// One bit for each access that a binding may say that a frame's resource has here; 0 if it takes none.
    std::uint32_t sayable = 0;
    std::uint16_t entry = no_entry;
    std::uint8_t tag = 0;  ///< `entry` plus one.
    Role role = Role::unused;
    Access access = Access::none;  ///< What the shaders do to a frame's resource that is bound here.
    std::uint8_t stages = 0;       ///< As `Stage` bits.
    Binding::Numbers wrong_numbers{0xFF};
    /// Which of `texture`, `static_buffer` and `table` it would take, if the shaders do not write it.
    Binding::Kind fixed_kind{0xFF};
    /// If the shaders only read it, `access` and `stages` at their places in the second word of a `UseDecl`; else 0.
    std::uint64_t read_bits = 0;
  };

  /// Where one entry belongs.
  struct Element {
    const shader::Slot* slot = nullptr;
    std::uint32_t block_offset = 0;  ///< Of a uniform block.
  };

  struct GroupEntries {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  /// `program` must outlive the table. It is an error if it has too many names, or two that hash alike.
  static Result<SlotTable> make(const shader::Program& program, std::uint32_t block_alignment);

  /// The hash table, as two words that a loop can keep in registers.
  struct Finder {
    const Target* targets = nullptr;
    std::uint64_t mask = 0;  ///< Of an offset in bytes.

    /// Where the name with this hash is, unless another took the place first.
    [[nodiscard]] const Target& home(std::uint64_t hash) const {
      return *reinterpret_cast<const Target*>(reinterpret_cast<const std::byte*>(targets) + (hash & mask));
    }
    /// The target of the name with this hash, or else one that has no hash and takes nothing.
    [[nodiscard]] const Target& find(std::uint64_t hash) const {
      const Target* target = &home(hash);
      if (target->hash != hash) [[unlikely]] {
        for (std::uint64_t place = hash; target->hash != hash && target->hash != 0; target = &home(place)) {
          place += sizeof(Target);
        }
      }
      return *target;
    }
  };

  [[nodiscard]] Finder finder() const { return {targets_.data(), mask_}; }
  /// Null if the program has no such name.
  [[nodiscard]] const Target* find(std::uint64_t hash) const {
    const Target& target = finder().find(hash);
    return target.hash != 0 ? &target : nullptr;
  }

  /// The names that `bound` lacks, for a message.
  [[nodiscard]] std::string missing(Mask bound) const;
  /// Every name that can be bound, for a message.
  [[nodiscard]] std::string names() const;

  Mask required{};
  std::vector<Element> elements;
  std::array<GroupEntries, shader::max_groups> groups{};
  std::uint32_t constant_bytes = 0;  ///< The push constants' room, a multiple of 16.
  std::uint32_t uniform_bytes = 0;   ///< The uniform blocks' room, a multiple of the alignment.
  /// Each image's slot with the entry of each separate sampler that it may be sampled through.
  std::vector<std::pair<const shader::Slot*, std::uint32_t>> samplings;

 private:
  std::vector<Target> targets_;
  std::uint64_t mask_ = 0;
  std::vector<std::string> required_names_;
  std::vector<std::string> names_;
};

}  // namespace weft::detail
