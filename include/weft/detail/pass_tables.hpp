#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <source_location>

#include "weft/binding.hpp"
#include "weft/detail/storage.hpp"

// Not part of the API. It is in a header so that declaring a pass compiles, where it is written, to a few stores.

namespace weft {
class Draw;
}

namespace weft::detail {

inline constexpr std::size_t no_command = ~std::size_t{0};

using Call = void (*)(void* callback, Draw& commands);

/// A pass's payload: what it does in this frame, which no plan depends on.
struct PassBody {
  Call call;  ///< Null for a pass given as data.
  void* callback;
  std::size_t command;  ///< Where its record starts among the frame's commands, or `no_command`.
};

constexpr PassFlags pass_flags(bool async, bool side_effect) {
  static_assert(PassFlags::async == PassFlags{1} && PassFlags::side_effect == PassFlags{2});
  return static_cast<PassFlags>(static_cast<unsigned>(async) + 2 * static_cast<unsigned>(side_effect));
}

/// The arrays that a frame's passes are appended to. The functions named `put_...` need room that has been made.
class PassTables {
 public:
  [[nodiscard]] std::uint64_t stamp() const { return unstamp_[0]; }

  /// The label for a name whose text lasts as long as the frame.
  [[nodiscard]] Label label(Name name, std::source_location where) const {
    return {name.text, name.size, group, where};
  }

  /// Starts a pass of the frame with this stamp. What goes wrong until `end_pass` is blamed on it.
  void begin_pass(const Name& name, std::uint64_t frame_stamp, std::source_location where) {
    // The three arrays of passes grow together, so one of them tells.
    if (name.needs_copy || pass_labels.full() || frame_stamp != stamp()) [[unlikely]] {
      begin_any_pass(name, frame_stamp, where);
    } else {
      *pass_labels.take(1) = label(name, where);
    }
  }
  void end_pass(PassKind kind, PassFlags flags, std::uint16_t parts, const PassBody& body) {
    *passes.take(1) = {uses.size(), kind, flags, parts};
    *bodies.take(1) = body;
  }

  /// Fills in uses of the pass being declared, and advances the handles that they write.
  void put_uses(UseDecl* decl, std::span<const Use> given) {
    const std::array<std::uint64_t, 2> unstamp = unstamp_;
    for (const Use& use : given) {
      // A use ends with the two words of its declaration.
      static_assert(sizeof(Use) == 3 * sizeof(std::uint64_t) && offsetof(Mention, bits) == sizeof(std::uint64_t));
      std::array<std::uint64_t, 2> words{};
      std::memcpy(words.data(), reinterpret_cast<const std::byte*>(&use) + sizeof(std::uint64_t), sizeof(words));
      words = {words[0] ^ unstamp[0], words[1] ^ unstamp[1]};
      std::memcpy(static_cast<void*>(decl), words.data(), sizeof(words));
      if (writes(use.access)) {
        advance(use.resource, decl);
      }
      ++decl;
    }
  }
  /// Advances the handle that the use `decl` writes.
  void advance(const Mention& written, const UseDecl* decl) {
    if (written.variable > Mention::constant) [[likely]] {
      *reinterpret_cast<std::uint64_t*>(written.variable) = written.bits + Version::step;
    } else if (written.variable == Mention::constant) {
      constant_write_ = decl;
    }
  }

  std::uint32_t group = Label::no_group;
  Stream<PassDecl> passes;
  Stream<UseDecl> uses;
  Stream<Label> pass_labels;
  Stream<PassBody> bodies;
  Arena arena;

 protected:
  /// The frame's stamp, and a zero: what turns the two words of a use into those of its declaration.
  std::array<std::uint64_t, 2> unstamp_{};
  /// A use that writes through a const handle. It may be in storage that `uses` has outgrown.
  const UseDecl* constant_write_ = nullptr;

 private:
  void begin_any_pass(Name name, std::uint64_t frame_stamp, std::source_location where);
};

}  // namespace weft::detail
