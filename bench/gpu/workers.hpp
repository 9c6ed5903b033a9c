#pragma once

#include <atomic>
#include <thread>

#include "bench.hpp"

namespace weft::bench {

/// The least that a job system can be: the caller and some threads that, as an engine's do, look for work for a
/// while before they sleep.
class Workers final : public Jobs {
 public:
  explicit Workers(std::uint32_t threads) {
    for (std::uint32_t i = 1; i < threads; ++i) {
      threads_.emplace_back([this, i] { serve(i); });
    }
  }
  Workers(const Workers&) = delete;
  Workers(Workers&&) = delete;
  Workers& operator=(const Workers&) = delete;
  Workers& operator=(Workers&&) = delete;
  ~Workers() override {
    job_ = nullptr;
    ++batch_;
    batch_.notify_all();
  }

  [[nodiscard]] std::uint32_t threads() const override { return static_cast<std::uint32_t>(threads_.size()) + 1; }

  void run(std::uint32_t count, void (*job)(void*, std::uint32_t), void* context) override {
    job_ = job;
    context_ = context;
    count_ = count;
    busy_ = threads() - 1;
    ++batch_;
    batch_.notify_all();
    work(0);
    while (busy_ != 0) {
      std::this_thread::yield();
    }
  }

  /// Stands for the jobs that come before recording in an engine's frame.
  void wake() {
    run(0, [](void* /*context*/, std::uint32_t /*job*/) {}, nullptr);
  }

 private:
  static constexpr double looking_micros = 200;
  void work(std::uint32_t first) const {
    for (std::uint32_t i = first; i < count_; i += threads()) {
      job_(context_, i);
    }
  }

  void serve(std::uint32_t index) {
    for (std::uint32_t seen = 0;; ++seen) {
      for (const Stopwatch watch; batch_ == seen && watch.micros() < looking_micros;) {
        std::this_thread::yield();
      }
      batch_.wait(seen);
      if (job_ == nullptr) {
        return;
      }
      work(index);
      --busy_;
    }
  }

  void (*job_)(void*, std::uint32_t) = nullptr;
  void* context_ = nullptr;
  std::uint32_t count_ = 0;
  std::atomic<std::uint32_t> batch_ = 0;
  std::atomic<std::uint32_t> busy_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace weft::bench
