#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "weft/binding.hpp"

// Not part of the API. It is in a header so that changing a push constant between draws compiles, where it is written,
// to a comparison and a copy, and binding the same texture again to a comparison.

namespace weft::detail {

/// Some of the push constants and textures that a callback has bound to its pipeline, by name.
class KnownSlots {
 public:
  /// Takes a value of the name and the type of one that is remembered, and nothing else.
  bool bind_value(const Binding& value) {
    const Place& place = places_[value.slot.hash % places_.size()];
    if (place.hash != value.slot.hash || place.type != type_of(value)) {
      return false;
    }
    std::memcpy(place.where, value.value(), value.size);
    constants_stale = true;
    return true;
  }
  [[nodiscard]] bool has_texture(const Binding& texture) const {
    const Place& place = places_[texture.slot.hash % places_.size()];
    return place.hash == texture.slot.hash && place.type == texture_type &&
           *static_cast<const void* const*>(place.where) == texture.object;
  }

  /// `bytes` has room for all of the value.
  void remember_value(const Binding& value, std::byte* bytes) { remember({value.slot.hash, type_of(value), bytes}); }
  /// `bound` goes on telling which texture the slot has, if any.
  void remember_texture(const Binding& texture, const void** bound) {
    remember({texture.slot.hash, texture_type, static_cast<void*>(bound)});
  }
  void forget() {
    for (Place& place : places_) {
      place.type = no_type;
    }
  }

  /// Whether the constants have changed since they were last recorded.
  bool constants_stale = false;

 private:
  static constexpr std::uint64_t no_type = ~std::uint64_t{0};
  static constexpr std::uint64_t texture_type = no_type - 1;

  struct Place {
    std::uint64_t hash = 0;
    std::uint64_t type = no_type;
    void* where = nullptr;
  };

  static std::uint64_t type_of(const Binding& binding) {
    return std::uint64_t{binding.size} << 8U | static_cast<std::uint8_t>(binding.numbers);
  }
  /// Of two names for one place the first keeps it, or else neither would ever be found.
  void remember(const Place& known) {
    if (Place& place = places_[known.hash % places_.size()]; place.type == no_type || place.hash == known.hash) {
      place = known;
    }
  }

  std::array<Place, 8> places_{};
};

}  // namespace weft::detail
