#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

// Not part of the API. Memory that a frame appends to and the next frame rewinds, so that a warm frame allocates
// nothing.

namespace weft::detail {

/// What every `Stream` has.
class StreamBytes {
 public:
  void clear() {
    end_ = begin_;
    if (blocks_.size() > 1) [[unlikely]] {
      drop_outgrown();
    }
  }
  [[nodiscard]] bool empty() const { return end_ == begin_; }
  [[nodiscard]] bool full() const { return end_ == limit_; }

 protected:
  /// Makes room for `count` more elements of `size` bytes.
  void grow(std::size_t count, std::size_t size);

  std::byte* begin_ = nullptr;
  std::byte* end_ = nullptr;
  std::byte* limit_ = nullptr;

 private:
  void drop_outgrown();

  std::vector<std::vector<std::byte>> blocks_;
};

/// A growing array. New elements hold what was last there, which at first is zeros. A span of it stays readable until
/// `clear`, even after it has grown.
template <class T>
class Stream : public StreamBytes {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  [[nodiscard]] bool has_room(std::size_t count) const {
    return count * sizeof(T) <= static_cast<std::size_t>(limit_ - end_);
  }
  void reserve(std::size_t count) {
    if (!has_room(count)) [[unlikely]] {
      grow(count, sizeof(T));
    }
  }
  /// Adds elements that there is room for.
  T* take(std::size_t count) { return reinterpret_cast<T*>(std::exchange(end_, end_ + count * sizeof(T))); }
  T* append(std::size_t count) {
    reserve(count);
    return take(count);
  }
  T& append() {
    if (full()) [[unlikely]] {
      grow(1, sizeof(T));
    }
    return *take(1);
  }
  /// A loop can write to the room from `end()` on, and then say how far it came.
  [[nodiscard]] T* end() const { return reinterpret_cast<T*>(end_); }
  void end_at(T* end) { end_ = reinterpret_cast<std::byte*>(end); }

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(items().size()); }
  [[nodiscard]] std::span<T> items() const { return {reinterpret_cast<T*>(begin_), end()}; }
  T& operator[](std::size_t index) const { return reinterpret_cast<T*>(begin_)[index]; }
};

/// Hands out memory that never moves.
class Arena {
 public:
  /// Every allocation is aligned to at least this.
  static constexpr std::size_t grain = 16;

  void* allocate(std::size_t bytes, std::size_t alignment = grain) {
    const std::size_t slack = alignment > grain ? alignment : 0;
    const std::size_t taken = (bytes + slack + grain - 1) & ~(grain - 1);
    if (next_ + taken >= limit_) [[unlikely]] {
      open_chunk(taken);
    }
    const std::uintptr_t start = std::exchange(next_, next_ + taken);
    return reinterpret_cast<void*>(slack == 0 ? start : (start + slack - 1) & ~(slack - 1));
  }
  void* copy(const void* source, std::size_t bytes) {
    void* room = allocate(bytes);
    return bytes == 0 ? room : std::memcpy(room, source, bytes);
  }
  void clear() {
    opened_ = 0;
    next_ = 0;
    limit_ = 0;
  }

 private:
  void open_chunk(std::size_t bytes);

  std::uintptr_t next_ = 0;
  std::uintptr_t limit_ = 0;
  std::size_t opened_ = 0;
  std::vector<std::vector<std::byte>> chunks_;
};

}  // namespace weft::detail
