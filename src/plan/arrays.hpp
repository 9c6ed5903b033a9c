#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <span>
#include <type_traits>
#include <vector>

namespace weft::planning {

template <class T>
[[gnu::noinline]] void grow(std::vector<T>& storage, std::size_t count) {
  storage.resize(count);
}

/// The first `count` elements of `storage`, which grows if it must and never shrinks. Their values are stale.
template <class T>
inline std::span<T> room(std::vector<T>& storage, std::size_t count) {
  if (storage.size() < count) [[unlikely]] {
    grow(storage, count);
  }
  return {storage.data(), count};
}

/// Assigns padding and all. That takes one or two moves where GCC would make one for each field.
template <class T>
  requires std::is_trivially_copyable_v<T>
void copy_whole(T& to, const T& from) {
  std::memcpy(&to, &from, sizeof(T));
}

/// Like `room`, with every element set to `value`.
template <class T>
std::span<T> filled(std::vector<T>& storage, std::size_t count, const std::type_identity_t<T>& value) {
  const std::span<T> items = room(storage, count);
#pragma GCC unroll 4
  for (T& item : items) {
    copy_whole(item, value);
  }
  return items;
}

/// Sorts indices by small keys, in linear time.
class CountingSort {
 public:
  /// Copies `from` to `to` by rising `key(index)`, each below `key_count`. Equal keys keep their order.
  template <class Indices, class Key>
  void sort(const Indices& from, std::span<std::uint32_t> to, std::uint32_t key_count, Key key) {
    const std::span<std::uint32_t> next = filled(ends_, key_count, 0);
    for (const std::uint32_t index : from) {
      ++next[key(index)];
    }
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (const std::uint32_t index : from) {
      to[next[key(index)]++] = index;
    }
  }

  /// Where the run with this key begins and ends in the last result.
  [[nodiscard]] std::uint32_t first(std::uint32_t key) const { return key == 0 ? 0 : ends_[key - 1]; }
  [[nodiscard]] std::uint32_t end(std::uint32_t key) const { return ends_[key]; }
  [[nodiscard]] std::span<const std::uint32_t> ends(std::uint32_t keys) const { return {ends_.data(), keys}; }

 private:
  std::vector<std::uint32_t> ends_;
};

/// The numbers from `first` up to `last`, for a loop.
class Indices {
 public:
  struct Iterator {
    std::uint32_t value;

    std::uint32_t operator*() const { return value; }
    void operator++() { ++value; }
    friend bool operator==(Iterator, Iterator) = default;
  };

  Indices(std::uint32_t first, std::uint32_t last) : first_(first), last_(last) {}
  [[nodiscard]] Iterator begin() const { return {first_}; }
  [[nodiscard]] Iterator end() const { return {last_}; }

 private:
  std::uint32_t first_;
  std::uint32_t last_;
};

/// A span's elements from the last to the first, for a loop.
template <class T>
struct Backwards {
  std::span<T> items;

  [[nodiscard]] auto begin() const { return items.rbegin(); }
  [[nodiscard]] auto end() const { return items.rend(); }
};

inline Backwards<const std::uint32_t> backwards(std::span<const std::uint32_t> indices) { return {indices}; }

}  // namespace weft::planning
