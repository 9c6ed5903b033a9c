#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "weft/plan.hpp"

namespace weft::detail {

/// Everything that fixes a transient's native object, as words to compare and hash.
struct ResourceKey {
  std::array<std::uint64_t, 4> words{};

  ResourceKey() = default;
  ResourceKey(const ResourceDecl& resource, Usage usage, bool shared);

  [[nodiscard]] std::uint64_t hash() const {
    return (words[0] * 0x9E3779B97F4A7C15U + words[1] * 0xC2B2AE3D27D4EB4FU + words[2] * 0x165667B19E3779F9U +
            words[3] * 0xD6E8FEB86659FD93U) >>
           40U;
  }
  friend bool operator==(const ResourceKey& a, const ResourceKey& b) {
    return ((a.words[0] ^ b.words[0]) | (a.words[1] ^ b.words[1]) | (a.words[2] ^ b.words[2]) |
            (a.words[3] ^ b.words[3])) == 0;
  }
};

/// An executor's model of its device, with the answers remembered, since asking a driver is slow.
class CachedModel final : public DeviceModel {
 public:
  explicit CachedModel(std::unique_ptr<DeviceModel> model);

  Footprint footprint(const ResourceDecl& resource, Usage usage, bool shared) override;

 private:
  struct Known {
    ResourceKey key;
    Footprint footprint;
  };

  Footprint ask(const ResourceDecl& resource, Usage usage, bool shared);
  [[nodiscard]] Known& place_of(const ResourceKey& key);

  std::unique_ptr<DeviceModel> model_;
  std::vector<Known> table_;
  std::size_t mask_ = 0;
  std::size_t count_ = 0;
};

}  // namespace weft::detail
