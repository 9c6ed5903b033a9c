#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/numbers.hpp"
#include "weft/plan.hpp"

// The outer form of a frame file. nlohmann/json parses it, and its events are sorted into one object at a time: its
// tree has no line numbers, hides a repeated key, and takes many times the memory of a large file.

namespace weft::inspect {

// clang-format off
enum class Key : std::uint8_t {
  version, name, resources, passes, source, type, format, size, mips, layers, samples, cube, bytes,
  imported, starts_empty, discarded, exclusive, manual, acquired, placeholder,  // In the order of ResourceFlags' bits.
  target, target_version, final_version, usage, exit, exit_stages, kind,
  async, side_effect, data,  // In the order of PassFlags' bits.
  parts, uses, resource, access, clear, stages, resolves, none,
};
inline constexpr std::array<std::string_view, index_of(Key::none)> key_names{
  "version", "name", "resources", "passes", "source", "type", "format", "size", "mips", "layers", "samples", "cube",
  "bytes", "imported", "starts_empty", "discarded", "exclusive", "manual", "acquired", "placeholder",
  "target", "target_version", "final_version", "usage", "exit", "exit_stages", "kind", "async", "side_effect", "data",
  "parts", "uses", "resource", "access", "clear", "stages", "resolves",
};
// clang-format on

/// The keys that stand for the bits of `ResourceFlags` and of `PassFlags`.
inline constexpr std::array resource_flag_keys{Key::imported, Key::starts_empty, Key::discarded,  Key::exclusive,
                                               Key::manual,   Key::acquired,     Key::placeholder};
inline constexpr std::array pass_flag_keys{Key::async, Key::side_effect, Key::data};

/// The sorts of object in a file.
enum class Section : std::uint8_t { frame, resource, pass, use };

/// A place in a file.
struct Place {
  Section section = Section::frame;
  std::uint32_t index = 0;   ///< Of the resource or the pass.
  std::uint32_t use = 0;     ///< Within the pass.
  std::uint32_t offset = 0;  ///< In bytes.
  Key key = Key::none;
};

/// What is wrong with a file.
struct Problem {
  Place place{};
  std::string cause{};
  ErrorCode code = ErrorCode::invalid_frame_file;
};

/// A JSON value. An object's members are not kept, nor those of a list within a list.
struct Value {
  enum class Type : std::uint8_t { null, boolean, whole, other_number, text, list, object };

  Type type = Type::null;
  std::uint32_t offset = 0;
  std::uint64_t number = 0;  ///< Of `boolean` and `whole`.
  std::string text{};        ///< Of `text`, and the spelling of `other_number`.
  std::vector<Value> items{};
};

/// One object of a file.
struct Record {
  Place place{};
  std::uint64_t present = 0;  ///< A bit for each key.
  std::array<Value, key_names.size()> values{};

  [[nodiscard]] bool has(Key key) const { return ((present >> index_of(key)) & 1U) != 0; }
  [[nodiscard]] const Value& operator[](Key key) const { return values[index_of(key)]; }
};

/// What a scan reports to.
class RecordSink {
 public:
  virtual ~RecordSink() = default;

  /// Takes each object as it ends, so a pass's uses come before it. `frame` is the top object as far as it has
  /// come. Gives false to stop the scan.
  virtual bool take(const Record& record, const Record& frame) = 0;
  /// Takes a fault in the objects' keys or nesting. The scan goes on.
  virtual void complain(Problem problem) = 0;
};

/// Scans `text`, of at most `limits::file_bytes`. Gives the reason if it is not JSON, or passes a limit.
std::optional<Problem> scan_frame_file(std::string_view text, RecordSink& sink);

/// What a message calls a value, such as `the text "8"`.
std::string describe(const Value& value);

}  // namespace weft::inspect
