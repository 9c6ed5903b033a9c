#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/resource_state.hpp"

namespace weft::detail {

/// Gives new resources their first contents. It gathers that work in one frame of a graph of its own, which is
/// submitted ahead of the next frame of any other graph. Any thread may use it.
class Uploader {
 public:
  /// Declares the passes that fill the resource with this handle.
  using Fill = std::function<void(Frame& frame, std::uint64_t handle)>;

  explicit Uploader(DeviceState& device);
  Uploader(const Uploader&) = delete;
  Uploader(Uploader&&) = delete;
  Uploader& operator=(const Uploader&) = delete;
  Uploader& operator=(Uploader&&) = delete;
  ~Uploader();

  /// Queues the filling of `resource`, which stages about `bytes`. If that fails, now or later, so does the resource.
  void fill(const std::shared_ptr<ResourceState>& resource, const ImportOptions& options, std::uint64_t bytes,
            const Fill& declare);

  /// Submits what is queued. Staging memory that several calls in a row have not needed is released.
  Status flush() {
    const State state = state_.load();
    const bool due = state == State::queued || (state == State::staged && ++idle_flushes_ > flushes_kept_idle);
    return due ? flush_now() : Status{};
  }
  /// Releases the staging memory, if the GPU has finished with it.
  void release_staging();

 private:
  /// Resources may lose their last owner here, and with them the device, so this must outlive the lock.
  using Owners = std::vector<std::shared_ptr<ResourceState>>;

  enum class State : std::uint8_t { empty, queued, staged };
  static constexpr std::uint32_t flushes_kept_idle = 32;

  Status flush_now();
  Status submit(Owners& failed);
  void release_if_idle();

  DeviceState* device_;
  std::mutex mutex_;
  std::atomic<State> state_ = State::empty;
  std::unique_ptr<GraphState> graph_;
  std::optional<Frame> frame_;
  std::vector<std::weak_ptr<ResourceState>> queued_;
  std::uint64_t queued_bytes_ = 0;
  std::atomic<std::uint32_t> idle_flushes_ = 0;
};

}  // namespace weft::detail
