#pragma once

#include <cstdint>
#include <type_traits>

namespace weft {

/// `value / divisor`, rounded up.
template <class T>
constexpr T divide_up(T value, std::type_identity_t<T> divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

/// The least multiple of `alignment`, a power of two, that is at least `value`.
template <class T>
constexpr T align_up(T value, std::type_identity_t<T> alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

/// A container's size, where limits keep it within 32 bits.
template <class Container>
constexpr std::uint32_t count_of(const Container& items) {
  return static_cast<std::uint32_t>(items.size());
}

/// An enumerator as an index.
template <class E>
constexpr unsigned index_of(E value) {
  return static_cast<unsigned>(value);
}

}  // namespace weft
