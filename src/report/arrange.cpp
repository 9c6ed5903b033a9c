#include "report/arrange.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "base/numbers.hpp"
#include "weft/plan.hpp"

namespace weft::report {
namespace {

constexpr int ordering_sweeps = 9;
constexpr int placing_sweeps = 16;

/// Boxes are joined into columns, which stand upright and move as one.
class Arranger {
 public:
  Arranger(std::vector<Box>& boxes, std::vector<Indices>& rows)
      : boxes_(boxes), rows_(rows), rank_(boxes.size()), column_of_(boxes.size(), no_index) {}

  void order_rows() {
    for (const Indices& row : rows_) {
      number(row);
    }
    for (int sweep = 0; sweep < ordering_sweeps; ++sweep) {
      const bool down = sweep % 2 == 0;
      for (std::size_t i = 0; i < rows_.size(); ++i) {
        order(rows_[down ? i : rows_.size() - 1 - i], down ? &Box::above : &Box::below);
      }
    }
  }

  void form_columns() {
    const Indices depths = passes_along(&Box::above);
    const Indices heights = passes_along(&Box::below);
    for (const Indices& row : rows_) {
      join(row, depths, heights);
      for (std::size_t i = 0; i < row.size(); ++i) {
        if (column_of_[row[i]] == no_index) {
          column_of_[row[i]] = count_of(columns_);
          columns_.emplace_back();
        }
        if (i > 0) {
          const double gap = (boxes_[row[i - 1]].width + boxes_[row[i]].width) / 2;
          columns_[column_of_[row[i]]].left.push_back({column_of_[row[i - 1]], gap});
          columns_[column_of_[row[i - 1]]].right.push_back({column_of_[row[i]], gap});
        }
        for (const std::uint32_t upper : boxes_[row[i]].above) {
          if (column_of_[upper] != column_of_[row[i]]) {
            columns_[column_of_[upper]].linked.push_back(column_of_[row[i]]);
            columns_[column_of_[row[i]]].linked.push_back(column_of_[upper]);
          }
        }
      }
    }
  }

  /// Packs the columns to the left, and then lets each move towards those it is linked to, as far as there is room.
  void place_columns() {
    Indices order = pack();
    for (int sweep = 0; sweep < placing_sweeps; ++sweep) {
      std::ranges::reverse(order);
      for (const std::uint32_t index : order) {
        relax(columns_[index]);
      }
    }
    for (std::uint32_t box = 0; box < boxes_.size(); ++box) {
      boxes_[box].x = columns_[column_of_[box]].x;
    }
  }

 private:
  struct Neighbour {
    std::uint32_t column;
    double gap;
  };
  struct Column {
    double x = 0;
    std::vector<Neighbour> left;
    std::vector<Neighbour> right;
    Indices linked;
  };

  void number(const Indices& row) {
    for (std::uint32_t i = 0; i < row.size(); ++i) {
      rank_[row[i]] = i;
    }
  }

  [[nodiscard]] double mean_rank(const Indices& boxes) const {
    const auto add = [&](double sum, std::uint32_t box) { return sum + rank_[box]; };
    return std::accumulate(boxes.begin(), boxes.end(), 0.0, add) / static_cast<double>(boxes.size());
  }

  /// Sorts a row by its links to one side. A box that has none keeps its place.
  void order(Indices& row, Indices Box::* side) {
    std::vector<std::tuple<double, std::uint32_t, std::uint32_t>> linked;
    for (const std::uint32_t box : row) {
      if (!(boxes_[box].*side).empty()) {
        linked.emplace_back(mean_rank(boxes_[box].*side), rank_[box], box);
      }
    }
    std::ranges::sort(linked);
    auto next = linked.begin();
    for (std::uint32_t& box : row) {
      box = (boxes_[box].*side).empty() ? box : std::get<2>(*next++);
    }
    number(row);
  }

  /// For each box, the most passes on a path from it to one side.
  [[nodiscard]] Indices passes_along(Indices Box::* side) const {
    Indices counts(boxes_.size());
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      for (const std::uint32_t box : rows_[side == &Box::above ? i : rows_.size() - 1 - i]) {
        for (const std::uint32_t other : boxes_[box].*side) {
          counts[box] = std::max(counts[box], counts[other]);
        }
        counts[box] += boxes_[box].lane ? 0 : 1;
      }
    }
    return counts;
  }

  /// Continues columns into a row, along links that do not cross each other. Lanes come first, then the links on the
  /// longest paths, and of those the ones in the middle of their fans.
  void join(const Indices& row, const Indices& depths, const Indices& heights) {
    std::vector<double> middles(row.empty() || boxes_[row[0]].row == 0 ? 0 : rows_[boxes_[row[0]].row - 1].size(), -1);
    std::vector<std::tuple<bool, std::uint32_t, double, std::uint32_t, std::uint32_t>> links;
    for (const std::uint32_t lower : row) {
      const double middle_above = boxes_[lower].above.empty() ? 0 : mean_rank(boxes_[lower].above);
      for (const std::uint32_t upper : boxes_[lower].above) {
        double& middle_below = middles[rank_[upper]];
        middle_below = middle_below < 0 ? mean_rank(boxes_[upper].below) : middle_below;
        links.emplace_back(!(boxes_[upper].lane && boxes_[lower].lane), ~(depths[upper] + heights[lower]),
                           std::abs(rank_[upper] - middle_above) + std::abs(rank_[lower] - middle_below), upper, lower);
      }
    }
    std::ranges::sort(links);
    std::map<std::uint32_t, std::uint32_t> taken;
    for (const auto& [is_pass, shortness, offset, upper, lower] : links) {
      const auto next = taken.lower_bound(rank_[upper]);
      if ((next == taken.end() || (next->first > rank_[upper] && next->second > rank_[lower])) &&
          (next == taken.begin() || std::prev(next)->second < rank_[lower])) {
        taken.emplace_hint(next, rank_[upper], rank_[lower]);
        column_of_[lower] = column_of_[upper];
      }
    }
  }

  /// Gives the columns from left to right.
  Indices pack() {
    Indices order;
    Indices waiting;
    for (const Column& column : columns_) {
      if (column.left.empty()) {
        order.push_back(count_of(waiting));
      }
      waiting.push_back(count_of(column.left));
    }
    for (std::size_t done = 0; done < order.size(); ++done) {
      const Column& column = columns_[order[done]];
      for (const auto& [other, gap] : column.right) {
        columns_[other].x = std::max(columns_[other].x, column.x + gap);
        if (--waiting[other] == 0) {
          order.push_back(other);
        }
      }
    }
    return order;
  }

  void relax(Column& column) {
    double wish = column.linked.empty() ? column.x : 0;
    for (const std::uint32_t other : column.linked) {
      wish += columns_[other].x / static_cast<double>(column.linked.size());
    }
    for (const auto& [other, gap] : column.left) {
      wish = std::max(wish, columns_[other].x + gap);
    }
    for (const auto& [other, gap] : column.right) {
      wish = std::min(wish, columns_[other].x - gap);
    }
    column.x = wish;
  }

  std::vector<Box>& boxes_;
  std::vector<Indices>& rows_;
  Indices rank_;  ///< Each box's place in its row.
  Indices column_of_;
  std::vector<Column> columns_;
};

}  // namespace

void arrange(std::vector<Box>& boxes, std::vector<Indices>& rows) {
  Arranger arranger(boxes, rows);
  arranger.order_rows();
  arranger.form_columns();
  arranger.place_columns();
}

}  // namespace weft::report
