#pragma once

#include <cstdint>
#include <thread>
#include <vector>

#include "weft/graph.hpp"

namespace weft::test {

/// Starts a thread for each job.
class ThreadPerJob : public Jobs {
 public:
  [[nodiscard]] std::uint32_t threads() const override { return 3; }
  void run(std::uint32_t count, void (*job)(void*, std::uint32_t), void* context) override {
    std::vector<std::jthread> running;
    running.reserve(count);
    for (std::uint32_t i = 0; i < count; ++i) {
      running.emplace_back(job, context, i);
    }
  }
};

}  // namespace weft::test
