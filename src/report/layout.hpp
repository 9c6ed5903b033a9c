#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "report/flow.hpp"

// Draws a graph of passes in rows, so that every edge points down.

namespace weft::report {

struct Drawing {
  struct Node {
    std::uint32_t row = 0;
    double x = 0;  ///< Of its middle.
  };
  struct Edge {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    bool order_only = false;
    /// A longer path links the same passes, so the drawing says as much without this edge.
    bool implied = false;
    /// Where it crosses each row between its ends. An edge that is implied, or very long, has no way kept clear.
    std::vector<double> way{};
  };

  std::vector<Node> nodes;
  std::vector<Edge> edges;  ///< One for each pair of passes that depend on each other.
  double width = 0;
  std::uint32_t rows = 0;
};

/// `widths` has one for each pass; `dependencies` are sorted and have no cycle. The cost grows as n log n.
Drawing draw_graph(std::span<const double> widths, std::span<const Dependency> dependencies);

}  // namespace weft::report
