#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "inspect/text.hpp"
#include "weft/plan.hpp"

// Text for the terminal.

namespace weft::cli {

using inspect::printable;

/// A number of bytes in MiB, such as "103.6".
std::string mib(std::uint64_t bytes);

/// Rows of text in aligned columns.
class Table {
 public:
  /// A heading that begins with '>' makes a column that is aligned to the right.
  explicit Table(std::vector<std::string> headings);

  void add(std::vector<std::string> cells);
  [[nodiscard]] std::string text() const;

 private:
  std::vector<bool> to_right_;
  std::vector<std::vector<std::string>> rows_;
};

/// A plan's passes, its transients and a summary.
std::string plan_tables(const Structure& frame, const Plan& plan);

}  // namespace weft::cli
