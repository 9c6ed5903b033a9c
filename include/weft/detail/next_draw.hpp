#pragma once

#include <array>
#include <cstdint>

#include "weft/draw_call.hpp"

// Not part of the API. It is in a header so that a `DrawCall` compiles, where it is written, to a comparison of the
// buffers that it names with the last draw's, and is never built in memory.

#ifdef _MSC_VER
#define WEFT_DETAIL_INLINE __forceinline
#else
#define WEFT_DETAIL_INLINE [[gnu::always_inline]]
#endif

namespace weft::detail {

/// A callback's next draw, and how its buffers differ from those of the last.
class NextDraw {
 public:
  /// The places in `buffers` after those of the streams.
  static constexpr std::uint32_t index_place = max_vertex_streams;
  static constexpr std::uint32_t indirect_place = index_place + 1;
  static constexpr std::uint32_t count_place = index_place + 2;
  /// In `places`: it has `groups` or is indirect.
  static constexpr std::uint32_t unusual = 1U << 31U;
  /// In `stale`: nothing is known, so all must be checked.
  static constexpr std::uint32_t everything = 1U << 31U;

  WEFT_DETAIL_INLINE void take(const DrawCall& call) {
    static_assert(max_vertex_streams == 4);
    std::uint32_t given = take_buffer(0, call.vertices[0]) | take_buffer(1, call.vertices[1]) |
                          take_buffer(2, call.vertices[2]) | take_buffer(3, call.vertices[3]) |
                          take_buffer(index_place, call.indices);
    if (call.indirect || call.groups.width != 1 || call.groups.height != 1 || call.groups.depth != 1) {
      given |= unusual | take_buffer(indirect_place, call.indirect) | take_buffer(count_place, call.draw_count);
      groups = {call.groups.width, call.groups.height, call.groups.depth};
      draws = call.draws;
      stale = everything;
    }
    take_places(given);
    if (!call.indices) {
      plain = {call.count, call.instances, call.first, call.first_instance};
      return;
    }
    indexed = {call.count, call.instances, call.first, call.vertex_offset, call.first_instance};
    if (index_type != call.index_type) {
      index_type = call.index_type;
      stale |= 1U << index_place;
    }
  }
  void take_bare(std::uint32_t vertices, std::uint32_t instances) {
    take_places(0);
    plain = {vertices, instances};
  }

  /// These two have a bit for each place in `buffers`: whether the draw has that one, and whether it has changed.
  std::uint32_t places = 0;
  std::uint32_t stale = everything;
  IndirectDraw plain{};
  IndirectIndexedDraw indexed{};
  IndexType index_type{};
  Extent groups{};
  std::uint32_t draws = 0;
  std::array<BufferRef, count_place + 1> buffers{};

 private:
  WEFT_DETAIL_INLINE std::uint32_t take_buffer(std::uint32_t place, const BufferRef& given) {
    if (!given) {
      return 0;
    }
    BufferRef& known = buffers[place];
    if (known.object != given.object || known.offset != given.offset || known.kind != given.kind ||
        (given.kind != BufferRef::Kind::fixed && known.bits != given.bits)) {
      // Copying it as a whole would make compilers put the `DrawCall` in memory.
      known.kind = given.kind;
      known.bits = given.bits;
      known.object = given.object;
      known.offset = given.offset;
      stale |= 1U << place;
    }
    return 1U << place;
  }
  void take_places(std::uint32_t given) {
    if (places != given) [[unlikely]] {
      places = given;
      stale = everything;
    }
  }
};

}  // namespace weft::detail
