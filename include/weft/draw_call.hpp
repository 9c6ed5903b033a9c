#pragma once

#include <array>
#include <cstdint>

#include "weft/binding.hpp"

namespace weft {

/// How many vertex buffers a draw can have.
inline constexpr std::uint32_t max_vertex_streams = 4;

/// The size of an index.
enum class IndexType : std::uint8_t { u32, u16 };

/// One draw. It is indexed if it has `indices`, and indirect if it has `indirect`.
struct DrawCall {
  std::uint32_t count = 0;  ///< Of vertices, or of indices.
  std::uint32_t instances = 1;
  std::uint32_t first = 0;  ///< The first vertex, or the first index.
  std::uint32_t first_instance = 0;
  std::int32_t vertex_offset = 0;  ///< Added to each index.
  /// One for each of the pipeline's streams.
  std::array<BufferRef, max_vertex_streams> vertices{};
  BufferRef indices{};
  IndexType index_type = IndexType::u32;
  /// The work groups of a pipeline with a mesh shader.
  Extent groups{};
  /// Tightly packed records, which replace the numbers above: `IndirectDraw`, `IndirectIndexedDraw` with indices,
  /// or `Extent` with a mesh shader.
  BufferRef indirect{};
  /// How many records there are; or at most, if `draw_count` holds the number (`Features::indirect_count`).
  std::uint32_t draws = 1;
  BufferRef draw_count{};
};

/// The arguments of one indirect draw without indices.
struct IndirectDraw {
  std::uint32_t count = 0;
  std::uint32_t instances = 0;
  std::uint32_t first = 0;
  std::uint32_t first_instance = 0;
};

/// The arguments of one indirect draw with indices.
struct IndirectIndexedDraw {
  std::uint32_t count = 0;
  std::uint32_t instances = 0;
  std::uint32_t first = 0;
  std::int32_t vertex_offset = 0;
  std::uint32_t first_instance = 0;
};

}  // namespace weft
