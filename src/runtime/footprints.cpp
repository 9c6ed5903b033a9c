#include "runtime/footprints.hpp"

#include <cstring>
#include <utility>

#include "base/numbers.hpp"

namespace weft::detail {
namespace {

constexpr std::size_t least_table = 64;
/// A full table of this size starts again, so that ever new sizes take bounded memory.
constexpr std::size_t most_table = 8192;

}  // namespace

ResourceKey::ResourceKey(const ResourceDecl& resource, Usage usage, bool shared) {
  static_assert(sizeof(ImageShape) == 3 * sizeof(std::uint64_t));
  std::memcpy(words.data(), &resource.shape, sizeof(ImageShape));
  // Sizes take 41 bits. The lowest bit is set, so that no key is the empty one.
  words[3] = resource.bytes << 20U | index_of(usage) << 3U | index_of(resource.kind) << 2U | (shared ? 3U : 1U);
}

CachedModel::CachedModel(std::unique_ptr<DeviceModel> model)
    : DeviceModel(*model), model_(std::move(model)), table_(least_table), mask_(least_table - 1) {}

CachedModel::Known& CachedModel::place_of(const ResourceKey& key) {
  for (std::uint64_t i = key.hash();; ++i) {
    Known& known = table_[i & mask_];
    if (known.key == key || known.key.words[3] == 0) {
      return known;
    }
  }
}

Footprint CachedModel::footprint(const ResourceDecl& resource, Usage usage, bool shared) {
  const Known& known = place_of({resource, usage, shared});
  return known.key.words[3] != 0 ? known.footprint : ask(resource, usage, shared);
}

[[gnu::noinline]] Footprint CachedModel::ask(const ResourceDecl& resource, Usage usage, bool shared) {
  if (4 * ++count_ > table_.size()) {
    const bool grows = table_.size() < most_table;
    const std::vector<Known> old = std::exchange(table_, std::vector<Known>(table_.size() * (grows ? 2 : 1)));
    mask_ = table_.size() - 1;
    count_ = grows ? count_ : 1;
    for (const Known& known : old) {
      if (grows && known.key.words[3] != 0) {
        place_of(known.key) = known;
      }
    }
  }
  ResourceDecl padded = resource;
  padded.bytes = align_up<std::uint64_t>(resource.bytes, 4);
  const ResourceKey key(resource, usage, shared);
  return (place_of(key) = {key, model_->footprint(padded, usage, shared)}).footprint;
}

}  // namespace weft::detail
