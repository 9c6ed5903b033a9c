#include "allocations.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "base/numbers.hpp"

// The standard library's other forms of new and delete call these.

namespace {

thread_local std::uint64_t allocations = 0;

void* counted(void* memory) {
  if (memory == nullptr) {
    throw std::bad_alloc();
  }
  ++allocations;
  return memory;
}

// Windows has no `std::aligned_alloc`, since its `free` cannot take aligned blocks.
#ifdef _WIN32
void* allocate_aligned(std::size_t bytes, std::size_t unit) { return _aligned_malloc(bytes, unit); }
void free_aligned(void* memory) { _aligned_free(memory); }
#else
void* allocate_aligned(std::size_t bytes, std::size_t unit) { return std::aligned_alloc(unit, bytes); }
void free_aligned(void* memory) { std::free(memory); }
#endif

}  // namespace

std::uint64_t weft::cli::allocation_count() { return allocations; }

void* operator new(std::size_t bytes) { return counted(std::malloc(std::max<std::size_t>(bytes, 1))); }

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  const auto unit = static_cast<std::size_t>(alignment);
  return counted(allocate_aligned(weft::align_up(std::max(bytes, unit), unit), unit));
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { free_aligned(memory); }
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  free_aligned(memory);
}
