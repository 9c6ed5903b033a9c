#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "base/numbers.hpp"

// Memory that a frame appends to and the next frame rewinds, so that a warm frame allocates nothing.

namespace weft::detail {

using Block = std::unique_ptr<std::byte[]>;  // NOLINT(*-avoid-c-arrays)

inline Block make_block(std::size_t bytes) {
  return std::make_unique_for_overwrite<std::byte[]>(bytes);  // NOLINT(*-avoid-c-arrays)
}

/// A growing array whose new elements are not initialised. A span of it stays readable until `clear`, even after it
/// has grown.
template <class T>
class Stream {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  T* append(std::size_t count) {
    if (static_cast<std::size_t>(limit_ - end_) < count) [[unlikely]] {
      grow(count);
    }
    T* first = end_;
    end_ += count;
    return first;
  }
  T& append() {
    if (end_ == limit_) [[unlikely]] {
      grow(1);
    }
    return *end_++;
  }
  void clear() {
    end_ = begin_;
    if (blocks_.size() > 1) [[unlikely]] {
      blocks_.erase(blocks_.begin(), blocks_.end() - 1);
    }
  }

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(end_ - begin_); }
  [[nodiscard]] bool empty() const { return end_ == begin_; }
  [[nodiscard]] std::span<T> items() const { return {begin_, end_}; }
  T& operator[](std::size_t index) const { return begin_[index]; }

 private:
  [[gnu::noinline]] void grow(std::size_t count) {
    const auto used = static_cast<std::size_t>(end_ - begin_);
    const std::size_t capacity = std::max<std::size_t>(2 * (used + count), 64);
    T* moved = reinterpret_cast<T*>(blocks_.emplace_back(make_block(capacity * sizeof(T))).get());
    std::copy(begin_, end_, moved);
    begin_ = moved;
    end_ = moved + used;
    limit_ = moved + capacity;
  }

  T* begin_ = nullptr;
  T* end_ = nullptr;
  T* limit_ = nullptr;
  std::vector<Block> blocks_;
};

/// Hands out memory that never moves.
class Arena {
 public:
  void* allocate(std::size_t bytes, std::size_t alignment) {
    std::uintptr_t start = align_up(next_, alignment);
    if (start + bytes > limit_) [[unlikely]] {
      open_chunk(bytes + alignment);
      start = align_up(next_, alignment);
    }
    next_ = start + bytes;
    return reinterpret_cast<void*>(start);
  }
  void* copy(const void* source, std::size_t bytes, std::size_t alignment) {
    void* room = allocate(bytes, alignment);
    return bytes == 0 ? room : std::memcpy(room, source, bytes);
  }
  void clear() {
    opened_ = 0;
    open_chunk(0);
  }

 private:
  struct Chunk {
    Block memory;
    std::size_t bytes = 0;
  };

  [[gnu::noinline]] void open_chunk(std::size_t bytes) {
    while (opened_ < chunks_.size() && chunks_[opened_].bytes < bytes) {
      ++opened_;
    }
    if (opened_ == chunks_.size()) {
      const std::size_t size = std::max(bytes, chunks_.empty() ? 16'384 : 2 * chunks_.back().bytes);
      chunks_.push_back({make_block(size), size});
    }
    const Chunk& chunk = chunks_[opened_++];
    next_ = reinterpret_cast<std::uintptr_t>(chunk.memory.get());
    limit_ = next_ + chunk.bytes;
  }

  std::uintptr_t next_ = 0;
  std::uintptr_t limit_ = 0;
  std::size_t opened_ = 0;
  std::vector<Chunk> chunks_;
};

/// Whether two arrays of records without padding are equal.
template <class A, class B>
bool same_bytes(const A& a, const B& b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(*a.data())) == 0);
}

}  // namespace weft::detail
