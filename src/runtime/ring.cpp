#include "runtime/ring.hpp"

#include <algorithm>
#include <bit>

#include "base/failure.hpp"

namespace weft::detail {
namespace {

constexpr std::uint64_t least_block = std::uint64_t{64} << 10U;
/// Blocks double in size up to this; a larger request gets a block to itself.
constexpr std::uint64_t usual_block = std::uint64_t{16} << 20U;
constexpr std::uint32_t rounds_kept_idle = 64;

}  // namespace

Ring::Ring(rhi::Device& device)
    : device_(&device), alignment_(std::max(device.traits().binding_alignment, device.info().limits.copy_alignment)) {}

Result<Ring::Piece> Ring::allocate(std::uint64_t bytes) {
  if (bytes > max_bytes) {
    return fail(ErrorCode::limit_exceeded, "{} bytes of data at once are more than the limit of {}", bytes, max_bytes);
  }
  bytes = align_up(std::max<std::uint64_t>(bytes, 1), alignment_);
  const auto fits = [bytes](const Block& block) { return bytes <= block.buffer->desc().bytes - block.used; };
  if (current_ == blocks_.size() || !fits(blocks_[current_])) {
    current_ = static_cast<std::size_t>(std::ranges::find_if(blocks_, fits) - blocks_.begin());
  }
  if (current_ == blocks_.size()) {
    const std::uint64_t grown = std::min(least_block << std::min<std::size_t>(blocks_.size(), 8), usual_block);
    const std::uint64_t size = std::max(grown, std::min(std::bit_ceil(bytes), align_up(bytes, usual_block)));
    Block block;
    WEFT_TRY_SET(block.buffer, device_->create_buffer({size, buffer_reads, true, rhi::Host::upload}, {}));
    WEFT_TRY_SET(block.memory, block.buffer->map());
    blocks_.push_back(std::move(block));
  }
  Block& block = blocks_[current_];
  const Piece piece{block.buffer.get(), block.used, block.memory + block.used};
  block.used += bytes;
  touched_ = true;
  return piece;
}

Status Ring::flush_blocks() {
  for (const Block& block : blocks_) {
    if (block.used != 0) {
      WEFT_TRY(block.buffer->flush(block.used));
    }
  }
  return {};
}

void Ring::rewind_blocks() {
  for (Block& block : blocks_) {
    block.idle_rounds = block.used == 0 ? block.idle_rounds + 1 : 0;
    block.used = 0;
  }
  std::erase_if(blocks_, [](const Block& block) { return block.idle_rounds > rounds_kept_idle; });
  current_ = 0;
  touched_ = false;
}

void Ring::release() {
  blocks_.clear();
  rewind_blocks();
}

}  // namespace weft::detail
