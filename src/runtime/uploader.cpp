#include "runtime/uploader.hpp"

#include "graph/imports.hpp"
#include "runtime/graph_state.hpp"

namespace weft::detail {
namespace {

/// Beyond these, loading submits as it goes, which bounds its staging memory.
constexpr std::uint64_t batch_bytes = std::uint64_t{32} << 20U;
constexpr std::uint32_t batch_passes = 4096;

}  // namespace

Uploader::Uploader(DeviceState& device) : device_(&device) {}

Uploader::~Uploader() = default;

void Uploader::fill(const std::shared_ptr<ResourceState>& resource, const ImportOptions& options, std::uint64_t bytes,
                    const Fill& declare) {
  Owners failed;
  const std::lock_guard lock(mutex_);
  if (!graph_) {
    graph_ = std::make_unique<GraphState>(*device_, nullptr, GraphOptions{.frames_in_flight = 3, .cached_plans = 0});
  }
  if (frame_ && queued_bytes_ + bytes > batch_bytes) {
    // A large resource goes alone, so that others do not fail with it if there is no room to stage it.
    static_cast<void>(submit(failed));
  }
  if (!frame_) {
    frame_.emplace(graph_->begin_frame());
  }
  state_ = State::queued;
  queued_.push_back(resource);
  queued_bytes_ += bytes;
  declare(*frame_, import(*graph_, resource.get(), options, {}));
  if (graph_->declaration.failed() || queued_bytes_ > batch_bytes || graph_->declaration.passes.size() > batch_passes) {
    // The resources keep the error.
    static_cast<void>(submit(failed));
  }
}

Status Uploader::flush_now() {
  Owners failed;
  const std::lock_guard lock(mutex_);
  if (frame_) {
    return submit(failed);
  }
  release_if_idle();
  return {};
}

Status Uploader::submit(Owners& failed) {
  Status status = frame_->submit({});
  frame_.reset();
  if (!status) {
    for (const std::weak_ptr<ResourceState>& weak : queued_) {
      if (std::shared_ptr<ResourceState> resource = weak.lock()) {
        Error error = status.error();
        error.message = fmt::format("'{}' could not be filled: {}", resource->name, error.message);
        error.resource = resource->name;
        resource->fail(std::move(error));
        failed.push_back(std::move(resource));
      }
    }
  }
  queued_.clear();
  queued_bytes_ = 0;
  idle_flushes_ = 0;
  state_ = State::staged;
  return status;
}

void Uploader::release_staging() {
  const std::lock_guard lock(mutex_);
  release_if_idle();
}

void Uploader::release_if_idle() {
  if (graph_ && !frame_ && graph_->idle()) {
    graph_.reset();
    state_ = State::empty;
  }
}

}  // namespace weft::detail
