#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace weft::inspect {

/// The middle value, or the lower of the two in the middle; 0 if there are none.
inline double median(std::vector<double> values) {
  if (values.empty()) {
    return 0;
  }
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// Measures the time since it was made.
class Stopwatch {
 public:
  [[nodiscard]] double micros() const {
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace weft::inspect
