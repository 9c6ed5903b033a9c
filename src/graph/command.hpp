#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "pipeline/library.hpp"

// What passes do, as bytes. Everything that a pass given as data records follows from its plan, its imports and these
// bytes, so equal bytes mean that kept commands are still right. For that, records start as zeros, hold handles
// without their frame's stamp, and name each object by its id as well as its address.

namespace weft::detail {

/// What one element of one slot is bound to.
struct Entry {
  enum class Kind : std::uint32_t {
    none,      ///< Nothing; or for a uniform block, the values bound to its members.
    declared,  ///< Resource `index` of the frame. `id` holds the `Range`.
    fixed,     ///< A texture, a static buffer or a table.
    data,      ///< `extra` bytes at offset `index` of the frame's data.
  };

  rhi::Object* object = nullptr;
  std::uint64_t id = 0;
  /// For a slot with a sampler, its bits as they differ from the default's.
  std::uint64_t extra = 0;
  std::uint32_t index = 0;
  Kind kind = Kind::none;

  friend bool operator==(const Entry&, const Entry&) = default;
};

/// A clear value before it meets its target's format.
struct StoredClear {
  rhi::ClearValue bits{};
  std::uint64_t scalar = 0;
};

/// A `BufferRef`.
struct StoredRef {
  std::uint64_t kind = 0;
  std::uint64_t bits = 0;
  const void* object = nullptr;
  std::uint64_t id = 0;
  std::uint64_t offset = 0;
};

/// A `Region`.
struct StoredRegion {
  Range range{};
  std::uint16_t unused = 0;
  Offset offset{};
  Extent size{};

  StoredRegion() = default;
  explicit StoredRegion(const Region& region) : range(region.range), offset(region.offset), size(region.size) {}
  [[nodiscard]] Region region() const { return {range, offset, size}; }
};

struct DrawArguments {
  IndirectIndexedDraw numbers{};
  Extent groups{};
  std::uint32_t draws = 0;
  std::uint32_t index_type = 0;
  std::array<StoredRef, max_vertex_streams> vertices{};
  StoredRef indices{};
  StoredRef indirect{};
  StoredRef draw_count{};
};

struct TransferArguments {
  enum class Kind : std::uint32_t {
    copy_buffer,
    copy_image,
    copy_all_mips,
    copy_to_image,
    copy_to_buffer,
    clear_buffer,
    clear_color,
    clear_depth,
  };

  Kind kind = Kind::copy_buffer;
  std::uint32_t unused = 0;
  StoredRef source{};
  Version target{};
  StoredRegion from{};
  StoredRegion to{};
  BufferCopy part{};
  StoredClear value{};
};

/// The head of a pass's record. After it come its entries, its push constants, its arguments and its clear values.
struct Command {
  enum class Kind : std::uint16_t {
    targets,            ///< Nothing but clear values.
    dispatch,           ///< The arguments are an `Extent` of groups.
    dispatch_indirect,  ///< The arguments are a `StoredRef`.
    fullscreen,
    draw,
    transfer,
  };

  const Build* build = nullptr;
  std::uint64_t build_id = 0;
  std::uint32_t uniforms = 0;  ///< Where its uniform blocks start among the frame's.
  Kind kind = Kind::targets;
  /// Offsets from the head's start.
  std::uint16_t constants_at = 0;
  std::uint16_t arguments_at = 0;
  std::uint16_t clears_at = 0;
  std::uint32_t bytes = 0;

  template <class T>
  [[nodiscard]] T* at(std::size_t offset) {
    return reinterpret_cast<T*>(reinterpret_cast<std::byte*>(this) + offset);
  }
  template <class T>
  [[nodiscard]] const T* at(std::size_t offset) const {
    return reinterpret_cast<const T*>(reinterpret_cast<const std::byte*>(this) + offset);
  }
  [[nodiscard]] const Entry* entries() const { return at<Entry>(sizeof(Command)); }
  template <class T>
  [[nodiscard]] const T& arguments() const {
    return *at<T>(arguments_at);
  }
};

static_assert(std::has_unique_object_representations_v<Entry> && std::has_unique_object_representations_v<Command> &&
              std::has_unique_object_representations_v<DrawArguments> &&
              std::has_unique_object_representations_v<TransferArguments>);

/// `reference` in the frame with this stamp, as it is stored; and back.
StoredRef store(const BufferRef& reference, std::uint64_t stamp);
BufferRef restore(const StoredRef& stored, std::uint64_t stamp);

}  // namespace weft::detail
