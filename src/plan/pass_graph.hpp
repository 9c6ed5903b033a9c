#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plan/arrays.hpp"
#include "weft/plan.hpp"

namespace weft::planning {

/// For each pass, the passes that it waits for. The same pair may appear more than once.
class PassGraph {
 public:
  struct Edge {
    std::uint32_t from = 0;
    /// The least number of steps between the two: 1 if a barrier must separate them, or else 0.
    std::uint32_t gap = 1;
    std::uint32_t next = no_index;
  };

  class Edges {
   public:
    struct End {};

    Edges(const Edge* edges, std::uint32_t at) : edges_(edges), at_(at) {}
    [[nodiscard]] Edges begin() const { return *this; }
    [[nodiscard]] static End end() { return {}; }
    const Edge& operator*() const { return edges_[at_]; }
    void operator++() { at_ = edges_[at_].next; }
    bool operator==(End /*end*/) const { return at_ == no_index; }

   private:
    const Edge* edges_;
    std::uint32_t at_;
  };

  /// Removes all edges, and makes room for `edges` new ones.
  void reset(std::uint32_t passes, std::size_t edges);
  void make_room(std::size_t more_edges) { room(edges_, edge_count_ + more_edges); }

  /// Makes `to` wait for `from`. There must be room.
  void add(std::uint32_t from, std::uint32_t to, std::uint32_t gap = 1) {
    const auto index = static_cast<std::uint32_t>(edge_count_++);
    edges_[index] = {from, gap, heads_[to]};
    heads_[to] = index;
  }

  /// One of some passes that cannot all run together.
  struct Turn {
    std::uint64_t key;
    std::uint32_t pass;
    std::uint32_t need;  ///< Those with the same need can.
  };

  /// Splits the passes into runs with one need each, and makes each run wait for the one before.
  void take_turns(std::span<const Turn> turns);

  [[nodiscard]] std::size_t edge_count() const { return edge_count_; }
  /// Removes the edges that were added since there were `count`.
  void truncate(std::size_t count);

  /// The edges that end at `pass`, the latest first.
  [[nodiscard]] Edges into(std::uint32_t pass) const { return {edges_.data(), heads_[pass]}; }

  /// Reorders `order` so that each pass follows those it waits for; one that came too late moves up to just before
  /// its first dependent. If there is a cycle, gives the passes on it, each waiting for the next, and spoils `order`.
  /// Only `suspects` may wait for passes that come after them.
  std::span<const std::uint32_t> sort(std::span<std::uint32_t> order, std::span<const std::uint32_t> suspects);

 private:
  enum class Mark : std::uint8_t { unseen, suspect, on_path, done };

  std::size_t edge_count_ = 0;
  std::vector<Edge> edges_;
  std::vector<std::uint32_t> heads_;
  std::vector<Mark> marks_;
  std::vector<std::uint32_t> roots_;
  std::vector<std::uint32_t> path_;
  std::vector<std::uint32_t> path_edges_;
};

}  // namespace weft::planning
