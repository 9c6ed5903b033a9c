#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/numbers.hpp"
#include "base/success.hpp"
#include "rhi/device.hpp"

namespace weft::detail {

/// Every way in which a pass can read a buffer.
inline constexpr Usage buffer_reads =
    Usage::uniform | Usage::storage | Usage::vertex | Usage::index | Usage::indirect | Usage::copy_src;

/// Memory that the CPU writes and one frame reads. The same requests get the same places after each `rewind`.
class Ring {
 public:
  static constexpr std::uint64_t max_bytes = std::uint64_t{1} << 31U;

  struct Piece {
    rhi::Buffer* buffer = nullptr;
    std::uint64_t offset = 0;
    std::byte* memory = nullptr;
  };

  explicit Ring(rhi::Device& device);

  /// Aligned for any binding or copy.
  Result<Piece> allocate(std::uint64_t bytes);
  /// Makes what was written visible to the GPU.
  Status flush() { return touched_ ? flush_blocks() : success(); }
  /// Starts again, once the GPU has finished with it. Blocks that have long been idle are released.
  void rewind() {
    if (!blocks_.empty()) {
      rewind_blocks();
    }
  }
  /// The same, and releases every block.
  void release();

 private:
  struct Block {
    std::unique_ptr<rhi::Buffer> buffer;
    std::byte* memory = nullptr;
    std::uint64_t used = 0;
    std::uint32_t idle_rounds = 0;
  };

  Status flush_blocks();
  void rewind_blocks();

  rhi::Device* device_;
  std::uint64_t alignment_;
  std::vector<Block> blocks_;
  std::size_t current_ = 0;
  bool touched_ = false;
};

}  // namespace weft::detail
