#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "inspect/frame_scanner.hpp"
#include "inspect/text.hpp"

namespace weft::inspect {

/// Typed access to a record's values. A wrong value is noted in `problem`, unless that already holds one, and reads as
/// something harmless.
class Fields {
 public:
  using Type = Value::Type;

  Fields(const Record& record, std::optional<Problem>& problem) : record_(record), problem_(problem) {}

  [[nodiscard]] bool has(Key key) const { return record_.has(key); }

  template <class... Args>
  void complain(Key key, fmt::format_string<Args...> format, Args&&... args) {
    if (!problem_) {
      problem_ = {record_.place, fmt::format(format, std::forward<Args>(args)...)};
      if (has(key)) {
        problem_->place.key = key;
        problem_->place.offset = record_[key].offset;
      }
    }
  }

  void require(std::initializer_list<Key> keys) {
    for (const Key key : keys) {
      if (!has(key)) {
        complain(key, "the key \"{}\" is missing", key_names[index_of(key)]);
      }
    }
  }

  /// Complains of any of `keys` that is there, unless the record is the `subject` that they are for.
  void only_for(bool is_subject, std::string_view subject, std::initializer_list<Key> keys) {
    for (const Key key : keys) {
      if (!is_subject && has(key)) {
        complain(key, "this key is only for {}", subject);
      }
    }
  }

  std::string_view text(Key key) { return holds(key, Type::text, "text") ? record_[key].text : std::string_view(); }
  bool flag(Key key) { return holds(key, Type::boolean, "true or false") && record_[key].number != 0; }

  /// A set with bit `n` for the flag `keys[n]`.
  template <class E>
  E flags(std::span<const Key> keys) {
    unsigned bits = 0;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      bits |= flag(keys[i]) ? 1U << i : 0U;
    }
    return static_cast<E>(bits);
  }

  /// A whole number from `least` to `most`, which is a limit. It is `least` if it is not given.
  template <class T>
  T number(Key key, std::uint64_t least, T most) {
    return static_cast<T>(has(key) ? number(key, record_[key], least, most) : least);
  }

  std::uint64_t number(Key key, const Value& value, std::uint64_t least, std::uint64_t most) {
    if (value.type == Type::whole && value.number >= least && value.number <= most) {
      return value.number;
    }
    if (!problem_) {
      complain(key, "expected a whole number from {} to the limit of {}, but found {}", least, most, describe(value));
      if (value.type == Type::whole && value.number > most) {
        problem_->code = ErrorCode::limit_exceeded;
      }
    }
    return least;
  }

  /// The position of a word among `names`, of which those before `first` cannot be chosen; 0 if it is not given.
  template <class E>
  E choice(Key key, std::span<const std::string_view> names, unsigned first = 0) {
    return static_cast<E>(has(key) ? first + position(key, record_[key], names.subspan(first)) : 0);
  }

  /// A list of words as a set, with bit `n` for `names[n]`.
  template <class E>
  E set(Key key, std::span<const std::string_view> names) {
    unsigned bits = 0;
    for (const Value& item : list(key, 0, names.size(), "a list of different words")) {
      bits |= 1U << position(key, item, names);
    }
    return static_cast<E>(bits);
  }

  /// A list's items, or none if there are too few or too many for its `form`.
  std::span<const Value> list(Key key, std::size_t least, std::size_t most, std::string_view form) {
    if (!holds(key, Type::list, form)) {
      return {};
    }
    const std::vector<Value>& items = record_[key].items;
    if (items.size() < least || items.size() > most) {
      complain(key, "expected {}, but the list is too {}", form, items.size() < least ? "short" : "long");
      return {};
    }
    return items;
  }

  /// Whether the key is there with this type. It is wrong for it to have another.
  bool holds(Key key, Type type, std::string_view form) {
    if (has(key) && record_[key].type != type && !problem_) {
      complain(key, "expected {}, but found {}", form, describe(record_[key]));
    }
    return has(key) && record_[key].type == type;
  }

 private:
  unsigned position(Key key, const Value& word, std::span<const std::string_view> names) {
    const auto found = word.type == Type::text ? std::ranges::find(names, word.text) : names.end();
    if (found != names.end()) {
      return static_cast<unsigned>(found - names.begin());
    }
    if (!problem_) {
      complain(key, "{} is not known here; {}", describe(word), suggest(word.text, names));
    }
    return 0;
  }

  const Record& record_;
  std::optional<Problem>& problem_;
};

}  // namespace weft::inspect
