#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "weft/binding.hpp"

// Not part of the API. It is in a header so that changing a push constant between draws compiles, where it is written,
// to a comparison and a copy.

namespace weft::detail {

/// Where some of the push constants lie that a callback has bound to its pipeline.
class ConstantPlaces {
 public:
  /// Takes a value of the name and the type of one that is remembered, and nothing else.
  bool bind_again(const Binding& binding) {
    const Place& place = places_[binding.slot.hash % places_.size()];
    if (place.hash != binding.slot.hash || place.type != type_of(binding)) {
      return false;
    }
    std::memcpy(place.bytes, binding.value(), binding.size);
    stale = true;
    return true;
  }
  /// `bytes` has room for all of the value.
  void remember(const Binding& binding, std::byte* bytes) {
    places_[binding.slot.hash % places_.size()] = {binding.slot.hash, type_of(binding), bytes};
  }
  void forget() {
    for (Place& place : places_) {
      place.type = no_type;
    }
  }

  /// Whether the constants have changed since they were last recorded.
  bool stale = false;

 private:
  static constexpr std::uint64_t no_type = ~std::uint64_t{0};

  struct Place {
    std::uint64_t hash = 0;
    std::uint64_t type = no_type;
    std::byte* bytes = nullptr;
  };

  static std::uint64_t type_of(const Binding& binding) {
    return std::uint64_t{binding.size} << 8U | static_cast<std::uint8_t>(binding.numbers);
  }

  std::array<Place, 4> places_{};
};

}  // namespace weft::detail
