#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/plan.hpp"

// Sentences in which the names of passes and resources stay apart from the words around them, so that each medium
// can link them and escape them in its own way.

namespace weft::report {

/// Something that has a card.
struct Subject {
  enum class Kind : std::uint8_t { none, pass, resource, barrier, batch };
  Kind kind = Kind::none;
  std::uint32_t index = 0;

  static Subject pass(std::uint32_t index) { return {Kind::pass, index}; }
  static Subject resource(std::uint32_t index) { return {Kind::resource, index}; }
  static Subject barrier(std::uint32_t index) { return {Kind::barrier, index}; }
  static Subject batch(std::uint32_t index) { return {Kind::batch, index}; }
};

/// Words, and then perhaps the name of a subject.
struct Piece {
  std::string words{};
  Subject subject{};
};

struct Line {
  Line() = default;
  Line(std::string words) : pieces{{std::move(words)}} {}
  Line(std::string_view words) : Line(std::string(words)) {}
  Line(const char* words) : Line(std::string(words)) {}
  Line(Subject subject) : pieces{{{}, subject}} {}
  template <std::integral Number>
  Line(Number number) : Line(std::to_string(number)) {}

  Line& operator+=(const Line& more);

  std::vector<Piece> pieces;
};

/// `pattern` with each "{}" replaced by the next of `parts`.
Line say(std::string_view pattern, std::initializer_list<Line> parts);

/// "a, b and c". Beyond `most` items, it says how many more there are.
Line listed(std::span<const Line> items, std::size_t most = 6);

/// "1 pass" or "2 passes".
std::string counted(std::size_t count, std::string_view one, std::string_view many);

/// "103.6 MiB", "1.25 ms" and "12%".
std::string bytes_text(std::uint64_t bytes);
std::string micros_text(double micros);
std::string percent_text(double part, double whole);

/// The names of the set bits, joined by " + "; or "none".
std::string set_text(std::uint32_t bits, std::span<const std::string_view> names);

/// " (mip 2, layers 0 to 3)", or nothing if `range` is all of `shape`.
std::string range_text(Range range, const ImageShape& shape);

/// "1920×1080 rgba16_float, 6 mips", or a buffer's size.
std::string shape_text(const ResourceDecl& resource);

/// Valid UTF-8 cut to `most` characters, with an ellipsis in place of its middle.
std::string shortened(std::string_view name, std::size_t most);

/// How many characters valid UTF-8 has.
std::size_t characters(std::string_view text);

}  // namespace weft::report
