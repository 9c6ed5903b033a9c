#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/success.hpp"
#include "runtime/resource_state.hpp"

namespace weft::detail {

/// Gives new resources their first contents. It gathers that work in one frame of a graph of its own, which is
/// submitted ahead of the next frame of any other graph. If that frame fails, each resource gets one to itself, so
/// that none fails with another. Any thread may use it.
class Uploader {
 public:
  /// Declares passes on the resource with this handle. It may be called again, until the resource is filled.
  using Finish = std::function<void(Frame& frame, std::uint64_t handle)>;

  explicit Uploader(DeviceState& device);
  Uploader(const Uploader&) = delete;
  Uploader(Uploader&&) = delete;
  Uploader& operator=(const Uploader&) = delete;
  Uploader& operator=(Uploader&&) = delete;
  ~Uploader();

  /// Queues a copy of `contents`, which are nothing, all of a buffer or an image's first mips, and then `finish`.
  /// If that fails, now or later, so does the resource.
  void fill(const std::shared_ptr<ResourceState>& resource, Bytes contents, Finish finish = {},
            const ImportOptions& options = {});

  /// Makes `dependent` fail if `resource` is still queued, and then cannot be filled.
  void fail_together(const std::shared_ptr<ResourceState>& resource, std::weak_ptr<ObjectState> dependent);

  /// Submits what is queued. Staging memory that several calls in a row have not needed is released.
  Status flush() {
    const State state = state_.load();
    const bool due = state == State::queued || (state == State::staged && ++idle_flushes_ > flushes_kept_idle);
    return due ? flush_now() : success();
  }
  /// How often a resource that the user already had could not be filled. A frame that was being declared at such a
  /// time may use it, so it must fail with `last_failure`.
  [[nodiscard]] std::uint64_t failures() const { return failures_.load(); }
  [[gnu::cold]] Status last_failure();
  /// Releases the staging memory, if the GPU has finished with it.
  void release_staging();

 private:
  /// Resources may lose their last owner here, and with them the device, so this must outlive the lock.
  using Owners = std::vector<std::shared_ptr<ObjectState>>;

  struct Job {
    std::weak_ptr<ResourceState> resource;
    std::vector<Data> staged;  ///< One for each mip, or for each piece of a buffer.
    Finish finish;
    ImportOptions options;
    std::vector<std::weak_ptr<ObjectState>> dependents{};
  };

  enum class State : std::uint8_t { empty, queued, staged };
  static constexpr std::uint32_t flushes_kept_idle = 32;

  Status flush_now();
  Result<std::vector<Data>> stage(const ResourceDecl& decl, Bytes contents);
  void declare(Frame& frame, ResourceState& resource, const Job& job);
  Status submit(Owners& owners);
  Status submit_apart(const Error& cause, Owners& owners);
  void release_if_idle();

  DeviceState* device_;
  std::mutex mutex_;
  std::atomic<State> state_ = State::empty;
  std::unique_ptr<GraphState> graph_;
  std::optional<Frame> frame_;
  std::vector<Job> queued_;
  std::uint64_t queued_bytes_ = 0;
  std::atomic<std::uint32_t> idle_flushes_ = 0;
  std::atomic<std::uint64_t> failures_ = 0;
  Status last_failure_;
};

}  // namespace weft::detail
