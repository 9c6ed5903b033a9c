#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "base/numbers.hpp"
#include "pipeline/library.hpp"

// What passes do, as bytes. Everything that a pass given as data records follows from its plan, its imports and these
// bytes, so equal bytes mean that kept commands are still right. For that, records start as zeros, hold handles
// without their frame's stamp, and name each object by its id as well as its address.

namespace weft::detail {

/// The second word of a `Use` or a `UseDecl`: its range, its access and its detail.
struct UseTail {
  static_assert(std::endian::native == std::endian::little && sizeof(Range) == 6 &&
                offsetof(Use, stages) - offsetof(Use, range) == 7 &&
                offsetof(UseDecl, detail) - offsetof(UseDecl, range) == 7);

  explicit UseTail(const Use& use) {
    std::memcpy(&bits, reinterpret_cast<const std::byte*>(&use) + offsetof(Use, range), sizeof(bits));
  }
  explicit UseTail(std::uint64_t word) : bits(word) {}
  UseTail(std::uint64_t range_bits, Access access, std::uint8_t detail)
      : bits(range_bits | (index_of(access) | std::uint64_t{detail} << 8U) << 48U) {}
  UseTail(Range range, Access access, std::uint8_t detail)
      : UseTail(range.first_mip | std::uint64_t{range.mip_count} << 8U | std::uint64_t{range.first_layer} << 16U |
                    std::uint64_t{range.layer_count} << 32U,
                access, detail) {}

  [[nodiscard]] std::uint64_t range_bits() const { return bits << 16U >> 16U; }
  [[nodiscard]] Access access() const { return static_cast<Access>(static_cast<std::uint8_t>(bits >> 48U)); }

  std::uint64_t bits = 0;
};

/// What one element of one slot is bound to.
struct Entry {
  enum class Kind : std::uint32_t {
    none,      ///< Nothing; or for a uniform block, the values bound to its members.
    use,       ///< What use `index` of the frame names.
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

/// A `DrawCall`. After it come the buffers that it has, in this order.
struct DrawArguments {
  IndirectIndexedDraw numbers{};
  Extent groups{};
  std::uint32_t draws = 0;
  IndexType index_type{};
  bool indices = false;
  bool indirect = false;
  bool draw_count = false;
  // Then one for each of the pipeline's streams.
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

/// Which entry a use is bound to: its number plus one.
using Tag = std::uint8_t;
static_assert(SlotTable::max_entries < 0xFF);

/// The head of a pass's record. After it come its push constants, its arguments, its clear values and its bindings.
/// Those are a `Tag` for each of the pass's last uses, and zeros. If it binds more than resources and values by
/// name, its entries follow, and say it all.
struct Command {
  enum class Kind : std::uint8_t {
    targets,            ///< Nothing but clear values.
    callback,           ///< The arguments are a span of the named `Binding`s of a raster pass.
    dispatch,           ///< The arguments are an `Extent` of groups.
    dispatch_indirect,  ///< The arguments are a `StoredRef`.
    fullscreen,
    draw,
    transfer,
  };

  const Build* build = nullptr;
  std::uint64_t build_id = 0;
  std::uint32_t uniforms = 0;  ///< Where its uniform blocks start among the frame's.
  std::uint32_t bytes = 0;
  Kind kind = Kind::targets;
  bool has_entries = false;
  /// Offsets from the head's start.
  std::uint16_t arguments_at = 0;
  std::uint16_t clears_at = 0;
  std::uint16_t bindings_at = 0;

  template <class T>
  [[nodiscard]] T* at(std::size_t offset) {
    return reinterpret_cast<T*>(reinterpret_cast<std::byte*>(this) + offset);
  }
  template <class T>
  [[nodiscard]] const T* at(std::size_t offset) const {
    return reinterpret_cast<const T*>(reinterpret_cast<const std::byte*>(this) + offset);
  }
  [[nodiscard]] std::byte* constants() { return at<std::byte>(sizeof(Command)); }
  [[nodiscard]] const std::byte* constants() const { return at<std::byte>(sizeof(Command)); }
  /// Of a record without entries: points `entries` at its pass's last uses, which end at `uses_end`.
  void apply_tags(std::uint32_t uses_end, Entry* entries) const;
  /// Of any record with a build: makes `entries` what it binds.
  void find_entries(std::uint32_t uses_end, std::vector<Entry>& entries) const;
  [[nodiscard]] std::size_t entry_bytes() const { return build->slots.elements.size() * sizeof(Entry); }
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
