#include "inspect/frame_scanner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "inspect/text.hpp"
#include "weft/frame_file.hpp"

namespace weft::inspect {
namespace {

using Json = nlohmann::json;
using Type = Value::Type;

std::span<const Key> keys_of(Section section) {
  using enum Key;
  static constexpr std::array of_frame{version, name, resources, passes};
  static constexpr std::array of_resource{name,   type,           format,        size,     bytes,      mips,
                                          layers, samples,        cube,          imported, source,     starts_empty,
                                          exit,   discarded,      exclusive,     manual,   acquired,   placeholder,
                                          target, target_version, final_version, usage,    exit_stages};
  static constexpr std::array of_pass{name, kind, uses, async, side_effect, data, parts, source};
  static constexpr std::array of_use{resource, access, mips, layers, version, clear, stages, resolves};
  switch (section) {
    case Section::frame: return of_frame;
    case Section::resource: return of_resource;
    case Section::pass: return of_pass;
    default: return of_use;
  }
}

/// The sort of object that a key's list holds, if it holds objects.
std::optional<Section> section_under(Key key) {
  switch (key) {
    case Key::resources: return Section::resource;
    case Key::passes: return Section::pass;
    case Key::uses: return Section::use;
    default: return std::nullopt;
  }
}

/// Whether a key is left to the file's author.
bool is_remark(std::string_view key) {
  return key == "comment" || key == "description" || key == "$schema" || key.starts_with("x-");
}

/// The parser's input. It tells the scanner how far the parser is, and ends early at `stop`: the parser keeps all
/// that it has seen since the last string or number, several times over when it reports an error.
struct Cursor {
  const char* at = nullptr;
  const char* stop = nullptr;
  bool wanted_more = false;
};

struct CursorIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  Cursor* cursor;

  const char& operator*() const { return *cursor->at; }
  CursorIterator& operator++() {
    ++cursor->at;
    return *this;
  }
  bool operator==(const CursorIterator& /*end*/) const {
    if (cursor->at != cursor->stop) {
      return false;
    }
    return cursor->wanted_more = true;
  }
};

/// The parser's event handler.
class Scanner {
 public:
  Scanner(std::string_view text, RecordSink& sink) : text_(text), sink_(sink), cursor_{std::to_address(text.begin())} {
    passed_token();
  }

  std::optional<Problem> run() {
    const CursorIterator input{&cursor_};
    if (Json::sax_parse(input, input, this, Json::input_format_t::json, true, true) && offset() != text_.size()) {
      stop_parsing("there is more after the frame's closing brace");
    }
    return fatal_;
  }

  bool null() { return scalar(Type::null); }
  bool boolean(bool value) { return scalar(Type::boolean, value ? 1 : 0); }
  bool number_unsigned(std::uint64_t value) { return passed_token() && scalar(Type::whole, value); }
  bool number_integer(std::int64_t value) { return number_float(static_cast<double>(value), std::to_string(value)); }
  bool number_float(double value, const std::string& spelling) {
    constexpr double exact = 0x1p53;
    const bool whole = value >= 0 && value <= exact && value == std::floor(value);
    return passed_token() &&
           (whole ? scalar(Type::whole, static_cast<std::uint64_t>(value)) : scalar(Type::other_number, 0, spelling));
  }
  bool string(const std::string& text) { return passed_token() && scalar(Type::text, 0, text); }
  static bool binary(const Json::binary_t& /*never in text*/) { return false; }

  bool key(const std::string& name) {
    if (skipped_ == 0) {
      open_.back().key = find_key(name);
    }
    return passed_token();
  }

  bool start_object(std::size_t /*unknown*/) {
    if (skipped_ > 0 || (!open_.empty() && open_.back().role != Role::records)) {
      return scalar(Type::object) && skip();
    }
    const Place where = place();
    Record& record = records_[index_of(where.section)];
    record.place = where;
    record.present = 0;
    open_.push_back({Role::record, where.section});
    return true;
  }

  bool start_array(std::size_t /*unknown*/) {
    scalar(Type::list);
    if (skipped_ > 0 || open_.empty() || open_.back().role != Role::record || open_.back().key == Key::none) {
      return skip();
    }
    const Open parent = open_.back();
    const std::optional<Section> section = section_under(parent.key);
    open_.push_back(section ? Open{Role::records, *section} : Open{Role::values, parent.section, parent.key});
    return true;
  }

  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) {
    // The library's text begins with its own code and position, and may go on to quote a great deal.
    std::string_view cause = error.what();
    cause = cause.substr(0, cause.find("; last read"));
    const std::size_t dash = cause.find(" - ");
    cause = cause.substr(dash != std::string_view::npos ? dash + 3 : cause.find("] ") + 2, 160);
    if (cursor_.wanted_more && (!open_.empty() || skipped_ > 0)) {
      cause = "the file ends too early";
    }
    stop_parsing(fmt::format("this is not valid JSON in UTF-8: {}, at {}", cause, excerpt(surroundings())));
    return false;
  }

 private:
  enum class Role : std::uint8_t { record, records, values };

  /// An object or an array that has begun.
  struct Open {
    Role role = Role::record;
    Section section = Section::frame;
    Key key = Key::none;
    std::uint32_t count = 0;  ///< Of the records that have ended in it.
  };

  /// More than any key's list may hold.
  static constexpr std::size_t most_items = 33;

  [[nodiscard]] std::uint32_t offset() const { return static_cast<std::uint32_t>(cursor_.at - text_.data()); }

  /// A little of the text around the parser, within its line.
  [[nodiscard]] std::string_view surroundings() const {
    constexpr std::size_t reach = 16;
    const std::size_t last = std::max(offset(), 1U) - 1;
    const std::size_t line = text_.substr(0, last).rfind('\n') + 1;
    const std::size_t first = std::max(line, last - std::min(last, reach));
    return text_.substr(first, std::min(text_.find_first_of("\r\n", last), last + reach) - first);
  }

  bool passed_token() {
    if (!cursor_.wanted_more) {
      cursor_.stop = cursor_.at + std::min<std::size_t>(text_.size() - offset(), limits::file_token_bytes);
    }
    return true;
  }

  [[nodiscard]] Place place() const {
    Place where{.offset = offset()};
    for (const Open& open : open_) {
      where.section = open.section;
      if (open.role == Role::records) {
        (open.section == Section::use ? where.use : where.index) = open.count;
      }
    }
    return where;
  }

  void stop_parsing(std::string cause) {
    if (cursor_.wanted_more && offset() != text_.size()) {
      fatal_ = {place(),
                fmt::format("a string, or the gap before one, is longer than the limit of {} bytes",
                            limits::file_token_bytes),
                ErrorCode::limit_exceeded};
    } else {
      fatal_ = {place(), std::move(cause)};
    }
  }

  /// Only the first complaint is shown, and making each of a million would be slow.
  template <class F>
  void complain(F cause) {
    if (!std::exchange(complained_, true)) {
      sink_.complain({place(), cause()});
    }
  }

  Key find_key(std::string_view name) {
    const std::span<const Key> keys = keys_of(open_.back().section);
    const auto spelling = [](Key key) { return key_names[index_of(key)]; };
    const auto found = std::ranges::find(keys, name, spelling);
    if (found != keys.end() && !records_[index_of(open_.back().section)].has(*found)) {
      return *found;
    }
    if (found != keys.end()) {
      complain([&] { return fmt::format("the key \"{}\" appears twice", name); });
    } else if (!is_remark(name)) {
      complain([&] {
        std::vector<std::string_view> names(keys.size());
        std::ranges::transform(keys, names.begin(), spelling);
        return fmt::format("unknown key {} (keys of your own begin with \"x-\"); {}", excerpt(name),
                           suggest(name, names));
      });
    }
    return Key::none;
  }

  /// Takes a value that is not a record. Lists and objects come here too, as they begin.
  bool scalar(Type type, std::uint64_t number = 0, std::string_view text = {}) {
    if (skipped_ > 0) {
      return true;
    }
    if (open_.empty() || open_.back().role == Role::records) {
      complain([&] { return "expected an object, but found " + describe({type, 0, number, std::string(text)}); });
      return true;
    }
    const Open& open = open_.back();
    if (open.key == Key::none) {
      return true;
    }
    Record& record = records_[index_of(open.section)];
    Value* value = &record.values[index_of(open.key)];
    if (open.role == Role::values) {
      value = value->items.size() < most_items ? &value->items.emplace_back() : &value->items.back();
    }
    record.present |= std::uint64_t{1} << index_of(open.key);
    value->type = type;
    value->offset = offset();
    value->number = number;
    value->text = text;
    value->items.clear();
    return true;
  }

  /// Ignores the object or the array that has just begun.
  bool skip() {
    if (open_.size() + ++skipped_ > limits::file_nesting) {
      fatal_ = {place(), fmt::format("objects and arrays nest deeper than the limit of {}", limits::file_nesting),
                ErrorCode::limit_exceeded};
    }
    return !fatal_;
  }

  bool close() {
    if (skipped_ > 0) {
      --skipped_;
      return true;
    }
    const Open closed = open_.back();
    open_.pop_back();
    if (closed.role != Role::record) {
      return true;
    }
    if (!open_.empty()) {
      ++open_.back().count;
    }
    return sink_.take(records_[index_of(closed.section)], records_[index_of(Section::frame)]);
  }

  std::string_view text_;
  RecordSink& sink_;
  Cursor cursor_;
  std::vector<Open> open_;
  std::uint32_t skipped_ = 0;  ///< How deep the parser is in a value that is ignored.
  std::array<Record, 4> records_;
  bool complained_ = false;
  std::optional<Problem> fatal_;
};

}  // namespace

std::optional<Problem> scan_frame_file(std::string_view text, RecordSink& sink) {
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    return Problem{{}, "the file is empty"};
  }

  return Scanner(text, sink).run();
}

std::string describe(const Value& value) {
  switch (value.type) {
    case Type::null: return "null";
    case Type::boolean: return value.number != 0 ? "true" : "false";
    case Type::whole: return std::to_string(value.number);
    case Type::other_number: return value.text.substr(0, 40);
    case Type::text: return "the text " + excerpt(value.text);
    case Type::list: return "a list";
    default: return "an object";
  }
}

}  // namespace weft::inspect
