// A layered drawing: drop the edges that others imply, choose rows, give long edges a lane in each row that they
// cross, order each row by its neighbours, and then pull neighbours together as far as their widths allow.

#include "report/layout.hpp"

#include <algorithm>
#include <bitset>
#include <functional>
#include <queue>

#include "base/numbers.hpp"

namespace weft::report {
namespace {

/// How far back in the order of passes an edge can be found to be implied.
constexpr std::size_t reach_window = 512;
/// An edge across more rows than this gets no lane.
constexpr std::uint32_t longest_lane = 64;
constexpr int ordering_sweeps = 8;
constexpr int placing_sweeps = 24;
constexpr double node_gap = 18;
constexpr double lane_width = 4;

using Indices = std::vector<std::uint32_t>;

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
    for (int sweep = 0; sweep < ordering_sweeps; ++sweep) {
      each_row(sweep, [&](Indices& row, bool down) { order(row, down); });
    }
    for (int sweep = 0; sweep < placing_sweeps; ++sweep) {
      each_row(sweep, [&](Indices& row, bool /*down*/) { place(row, true, true); });
    }
    return finish();
  }

 private:
  /// A pass, or the lane that one pass's edges share in a row.
  struct Box {
    double width = lane_width + node_gap / 2;
    std::uint32_t row = 0;
    double x = 0;
    double wish = 0;
    Indices above{};
    Indices below{};
  };

  /// The order of declaration as far as the edges allow, which keeps a module's passes together.
  void sort_passes() {
    std::vector<std::size_t> waiting(passes_);
    std::priority_queue<std::uint32_t, Indices, std::greater<>> ready;
    for (std::uint32_t pass = 0; pass < passes_; ++pass) {
      if ((waiting[pass] = into_[pass].size()) == 0) {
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
            rows_[boxes_.emplace_back(Box{.row = row + count_of(lane)}).row].push_back(box);
            link(lane.back(), box);
            lane.push_back(box);
          }
          link(lane[length - 1], to);
        }
      }
    }
    for (const Indices& row : rows_) {
      place(row, false, false);
    }
  }

  template <class Visit>
  void each_row(int sweep, const Visit& visit) {
    const bool down = sweep % 2 == 0;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      visit(rows_[down ? i : rows_.size() - 1 - i], down);
    }
  }

  /// Sets a box's wish to the mean of its neighbours, and gives how hard they pull. Lanes pull hardest on lanes, which
  /// keeps long edges straight.
  double aim(std::uint32_t index, bool by_above, bool by_below) {
    Box& box = boxes_[index];
    double weight = 1e-3;
    double sum = box.x * weight;
    for (const Indices* side : {by_above ? &box.above : nullptr, by_below ? &box.below : nullptr}) {
      for (std::size_t i = 0; side != nullptr && i < side->size(); ++i) {
        const double pull = index >= passes_ && (*side)[i] >= passes_ ? 4 : 1;
        sum += pull * boxes_[(*side)[i]].x;
        weight += pull;
      }
    }
    box.wish = sum / weight;
    return weight;
  }

  void order(Indices& row, bool down) {
    for (const std::uint32_t box : row) {
      aim(box, down, !down);
    }
    std::ranges::stable_sort(row, {}, [&](std::uint32_t box) { return boxes_[box].wish; });
    place(row, down, !down);
  }

  /// Moves a row's boxes as near to their wishes as they can be without overlapping. Boxes that press on each other
  /// move as one block, to the weighted mean of their wishes.
  void place(const Indices& row, bool by_above, bool by_below) {
    struct Block {
      std::size_t end;
      double shift;
      double weight;
    };
    std::vector<Block> blocks;
    std::vector<double> packed;
    double edge = 0;
    for (const std::uint32_t index : row) {
      const double weight = aim(index, by_above, by_below);
      packed.push_back(edge + boxes_[index].width / 2);
      edge += boxes_[index].width;
      Block block{packed.size(), boxes_[index].wish - packed.back(), weight};
      for (; !blocks.empty() && blocks.back().shift >= block.shift; blocks.pop_back()) {
        const double sum = block.shift * block.weight + blocks.back().shift * blocks.back().weight;
        block.weight += blocks.back().weight;
        block.shift = sum / block.weight;
      }
      blocks.push_back(block);
    }
    std::size_t at = 0;
    for (const Block& block : blocks) {
      for (; at < block.end; ++at) {
        boxes_[row[at]].x = packed[at] + block.shift;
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
