#include "pipeline/workers.hpp"

#include <algorithm>
#include <utility>

namespace weft::detail {
namespace {

constexpr unsigned max_threads = 8;

}  // namespace

void Task::end(bool run) {
  claimed_ = true;
  const std::lock_guard lock(mutex_);
  if (const std::function<void()> work = std::exchange(work_, nullptr); work && run) {
    work();
  }
  done_ = true;
}

void Task::finish() { end(true); }

void Task::cancel() { end(false); }

void Task::try_run() {
  if (!claimed_) {
    finish();
  }
}

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) {
    thread.join();
  }
}

void Workers::submit(std::shared_ptr<Task> task) {
  const std::lock_guard lock(mutex_);
  queue_.push_back(std::move(task));
  // One core is left to the thread that draws.
  if (queue_.size() > idle_ &&
      threads_.size() < std::clamp(std::thread::hardware_concurrency(), 2U, max_threads + 1) - 1) {
    threads_.emplace_back([this] { work(); });
  }
  wake_.notify_one();
}

void Workers::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    wake_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    --idle_;
    if (stopping_) {
      return;
    }
    const std::shared_ptr<Task> task = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    task->try_run();
    lock.lock();
  }
}

}  // namespace weft::detail
