// A layered drawing: drop the edges that others imply, choose rows, give long edges a lane in each row that they
// cross, and arrange the rows.

#include "report/layout.hpp"

#include <algorithm>
#include <bitset>
#include <functional>
#include <queue>

#include "base/numbers.hpp"
#include "report/arrange.hpp"

namespace weft::report {
namespace {

/// How far back in the order of passes an edge can be found to be implied.
constexpr std::size_t reach_window = 512;
/// An edge across more rows than this gets no lane.
constexpr std::uint32_t longest_lane = 64;
constexpr double node_gap = 18;
constexpr double lane_width = 13;

class Drafter {
 public:
  Drafter(std::span<const double> widths, std::span<const Dependency> dependencies)
      : passes_(count_of(widths)), into_(passes_), out_of_(passes_) {
    for (const double width : widths) {
      boxes_.push_back({.width = width + node_gap});
    }
    for (const std::span<const Dependency> group : by_pair(dependencies)) {
      into_[group[0].to].push_back(count_of(drawing_.edges));
      out_of_[group[0].from].push_back(count_of(drawing_.edges));
      drawing_.edges.push_back({group[0].from, group[0].to, std::ranges::all_of(group, &Dependency::order_only)});
    }
  }

  Drawing draw() && {
    sort_passes();
    find_implied();
    choose_rows();
    add_lanes();
    arrange(boxes_, rows_);
    return finish();
  }

 private:
  /// The order of declaration as far as the edges allow, which keeps a module's passes together.
  void sort_passes() {
    std::vector<std::size_t> waiting(passes_);
    std::priority_queue<std::uint32_t, Indices, std::greater<>> ready;
    for (std::uint32_t pass = 0; pass < passes_; ++pass) {
      waiting[pass] = into_[pass].size();
      if (waiting[pass] == 0) {
        ready.push(pass);
      }
    }
    while (!ready.empty()) {
      const std::uint32_t pass = order_.emplace_back(ready.top());
      ready.pop();
      for (const std::uint32_t edge : out_of_[pass]) {
        if (--waiting[drawing_.edges[edge].to] == 0) {
          ready.push(drawing_.edges[edge].to);
        }
      }
    }
  }

  void find_implied() {
    // Bit n says that the pass n places earlier leads here.
    std::vector<std::bitset<reach_window>> reached_from(passes_);
    Indices place(passes_);
    for (std::uint32_t at = 0; at < order_.size(); ++at) {
      const std::uint32_t pass = order_[at];
      place[pass] = at;
      std::ranges::sort(into_[pass], std::greater{},
                        [&](std::uint32_t edge) { return place[drawing_.edges[edge].from]; });
      for (const std::uint32_t index : into_[pass]) {
        Drawing::Edge& edge = drawing_.edges[index];
        const std::size_t distance = at - place[edge.from];
        edge.implied = distance < reach_window && reached_from[pass][distance];
        reached_from[pass] |= reached_from[edge.from] << distance;
      }
      reached_from[pass][0] = true;
    }
    for (std::vector<Indices>* lists : {&into_, &out_of_}) {
      for (Indices& edges : *lists) {
        std::erase_if(edges, [&](std::uint32_t edge) { return drawing_.edges[edge].implied; });
      }
    }
  }

  /// Each pass goes as high as it can, and then down to its readers if that makes its edges shorter in sum.
  void choose_rows() {
    for (const std::uint32_t pass : order_) {
      for (const std::uint32_t edge : into_[pass]) {
        boxes_[pass].row = std::max(boxes_[pass].row, boxes_[drawing_.edges[edge].from].row + 1);
      }
      drawing_.rows = std::max(drawing_.rows, boxes_[pass].row + 1);
    }
    for (auto pass = order_.rbegin(); pass != order_.rend(); ++pass) {
      std::uint32_t lowest = no_index;
      for (const std::uint32_t edge : out_of_[*pass]) {
        lowest = std::min(lowest, boxes_[drawing_.edges[edge].to].row - 1);
      }
      if (lowest != no_index && hangs_free(*pass)) {
        boxes_[*pass].row = lowest;
      }
    }
  }

  /// Whether a pass has more edges below than above, or ends a short chain from nowhere that can follow it down.
  [[nodiscard]] bool hangs_free(std::uint32_t pass) const {
    for (std::uint32_t steps = 0; steps < longest_lane && into_[pass].size() == 1; ++steps) {
      const std::uint32_t earlier = drawing_.edges[into_[pass][0]].from;
      if (out_of_[earlier].size() != 1) {
        break;
      }
      pass = earlier;
    }
    return into_[pass].size() < out_of_[pass].size();
  }

  void link(std::uint32_t upper, std::uint32_t lower) {
    boxes_[upper].below.push_back(lower);
    boxes_[lower].above.push_back(upper);
  }

  void add_lanes() {
    rows_.resize(drawing_.rows);
    lanes_.resize(passes_);
    for (const std::uint32_t pass : order_) {
      const std::uint32_t row = boxes_[pass].row;
      rows_[row].push_back(pass);
      Indices& lane = lanes_[pass] = {pass};
      for (const std::uint32_t edge : out_of_[pass]) {
        const std::uint32_t to = drawing_.edges[edge].to;
        if (const std::uint32_t length = boxes_[to].row - row; length <= longest_lane) {
          while (lane.size() < length) {
            const std::uint32_t box = count_of(boxes_);
            rows_[boxes_.emplace_back(Box{lane_width, true, row + count_of(lane)}).row].push_back(box);
            link(lane.back(), box);
            lane.push_back(box);
          }
          link(lane[length - 1], to);
        }
      }
    }
  }

  Drawing finish() {
    double left = boxes_.empty() ? 0 : boxes_[0].x;
    for (const Box& box : boxes_) {
      left = std::min(left, box.x - box.width / 2);
    }
    for (Box& box : boxes_) {
      box.x -= left;
      drawing_.width = std::max(drawing_.width, box.x + box.width / 2);
    }
    for (std::uint32_t pass = 0; pass < passes_; ++pass) {
      drawing_.nodes.push_back({boxes_[pass].row, boxes_[pass].x});
    }
    for (Drawing::Edge& edge : drawing_.edges) {
      const std::uint32_t length = boxes_[edge.to].row - boxes_[edge.from].row;
      for (std::uint32_t i = 1; !edge.implied && length <= longest_lane && i < length; ++i) {
        edge.way.push_back(boxes_[lanes_[edge.from][i]].x);
      }
    }
    return std::move(drawing_);
  }

  std::uint32_t passes_;
  Drawing drawing_;
  /// Each pass's edges.
  std::vector<Indices> into_;
  std::vector<Indices> out_of_;
  Indices order_;
  std::vector<Box> boxes_;  ///< The passes come first.
  std::vector<Indices> rows_;
  /// For each pass, its own box and then those of its lane.
  std::vector<Indices> lanes_;
};

}  // namespace

Drawing draw_graph(std::span<const double> widths, std::span<const Dependency> dependencies) {
  return Drafter(widths, dependencies).draw();
}

}  // namespace weft::report
