#include "weft/detail/storage.hpp"

#include <algorithm>

namespace weft::detail {

void StreamBytes::grow(std::size_t count, std::size_t size) {
  const auto used = static_cast<std::size_t>(end_ - begin_);
  std::vector<std::byte>& block = blocks_.emplace_back(std::max(2 * (used + count * size), 64 * size));
  end_ = std::copy(begin_, end_, block.data());
  begin_ = block.data();
  limit_ = begin_ + block.size();
}

void StreamBytes::drop_outgrown() { blocks_.erase(blocks_.begin(), blocks_.end() - 1); }

void Arena::open_chunk(std::size_t bytes) {
  while (opened_ < chunks_.size() && chunks_[opened_].size() < bytes) {
    ++opened_;
  }
  if (opened_ == chunks_.size()) {
    chunks_.emplace_back(std::max<std::size_t>(bytes, chunks_.empty() ? 16'384 : 2 * chunks_.back().size()));
  }
  std::vector<std::byte>& chunk = chunks_[opened_++];
  next_ = reinterpret_cast<std::uintptr_t>(chunk.data());
  limit_ = next_ + chunk.size();
}

}  // namespace weft::detail
