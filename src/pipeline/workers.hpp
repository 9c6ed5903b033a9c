#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace weft::detail {

/// Work that runs at most once, on whichever thread gets to it first.
class Task {
 public:
  explicit Task(std::function<void()> work) : work_(std::move(work)) {}

  /// Runs it here unless it has started; then waits for it.
  void finish();
  /// Makes sure that it never starts; waits for it if it has.
  void cancel();
  /// Runs it here unless it has started, and never waits for another thread.
  void try_run();
  [[nodiscard]] bool done() const { return done_; }

 private:
  void end(bool run);

  std::mutex mutex_;
  std::function<void()> work_;
  std::atomic<bool> claimed_ = false;
  std::atomic<bool> done_ = false;
};

/// A few threads, each started only when there is work that no other is free for. Destroying it drops what is queued.
class Workers {
 public:
  Workers() = default;
  Workers(const Workers&) = delete;
  Workers(Workers&&) = delete;
  Workers& operator=(const Workers&) = delete;
  Workers& operator=(Workers&&) = delete;
  ~Workers();

  void submit(std::shared_ptr<Task> task);

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::shared_ptr<Task>> queue_;
  std::vector<std::thread> threads_;
  std::size_t idle_ = 0;
  bool stopping_ = false;
};

}  // namespace weft::detail
