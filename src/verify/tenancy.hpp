#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "verify/cell.hpp"

// Which transient holds which bytes of each heap, and what a new tenant must wait for.

namespace weft::verifier {

/// The accesses to one or more resources that may still be running.
struct Remains {
  Times reads{};
  /// The last write in each lane that no barrier on its resource made available.
  Times writes{};
  /// The writes that one did, and that nothing read.
  std::vector<Write> unread{};

  /// Whether they are over at a point with this clock, where a barrier also covers the writes of `covered`.
  [[nodiscard]] bool are_over(const Clock& clock, Lanes covered) const;
  void add(const Remains& others);
};

/// The layout of an image in memory is opaque, so a resource holds all of its bytes from the first touch of any cell.
class Tenancy {
 public:
  Tenancy(Model& model, std::span<Cell> cells);

  /// Lets every transient move in again.
  void next_frame() { ++frame_; }

  /// `pass`, or a barrier before it, accesses one cell of a transient at a point with this clock. Reports earlier
  /// tenants that may still be running, and a later tenant that has already moved in.
  void touch(std::uint32_t pass, std::uint32_t resource, const Cell& cell, const Clock& clock, Lanes covered);

  /// Notes that any work on the graphics queue up to `now` may be using any bytes.
  void follow_strangers(Time now);

  /// Gives a transient its bytes, for work on `queue`, unless it has had them in this frame.
  void move_in(std::uint32_t resource, Queue queue);

 private:
  struct Tenant {
    std::uint32_t frame = 0;
    /// The first resource to take some of its bytes.
    std::uint32_t evicted_by = no_index;
    Remains left{};
    Remains inherited{};
    std::vector<std::uint32_t> predecessors{};
  };
  struct Lease {
    std::uint64_t end = 0;
    std::uint32_t resource = 0;
  };
  /// By the offset at which they start.
  using Leases = std::map<std::uint64_t, Lease>;

  static std::vector<std::uint32_t> take(Leases& leases, std::uint64_t start, Lease lease);
  void evict(std::uint32_t resource, std::uint32_t by);
  [[nodiscard]] Layout layout_left_for(std::uint32_t resource, Queue queue) const;

  Model& model_;
  std::span<Cell> cells_;
  std::uint32_t frame_ = 0;
  Remains strangers_;
  std::vector<Tenant> tenants_;
  std::vector<Leases> heaps_;
};

}  // namespace weft::verifier
