#include "runtime/uploader.hpp"

#include <algorithm>

#include "graph/imports.hpp"
#include "graph/regions.hpp"
#include "runtime/graph_state.hpp"

namespace weft::detail {
namespace {

/// Beyond these, loading submits as it goes, which bounds its staging memory.
constexpr std::uint64_t batch_bytes = std::uint64_t{32} << 20U;
constexpr std::uint32_t batch_passes = 4096;
/// A buffer may be larger than what can be staged in one place.
constexpr std::uint32_t piece_bytes = 256U << 20U;

Error fail_to_fill(ResourceState& resource, Error error) {
  error.message = fmt::format("'{}' could not be filled: {}", resource.name, error.message);
  error.resource = resource.name;
  resource.fail(error);
  return error;
}

}  // namespace

Uploader::Uploader(DeviceState& device) : device_(&device) {}

Uploader::~Uploader() = default;

void Uploader::fill(const std::shared_ptr<ResourceState>& resource, Bytes contents, Finish finish,
                    const ImportOptions& options) {
  Owners owners;
  const std::lock_guard lock(mutex_);
  if (!graph_) {
    graph_ = std::make_unique<GraphState>(*device_, nullptr, GraphOptions{.frames_in_flight = 3, .cached_plans = 0});
  }
  if (!frame_) {
    frame_.emplace(graph_->begin_frame());
  }
  state_ = State::queued;
  // A frame that could not begin has no memory to stage in.
  Result<std::vector<Data>> staged =
      graph_->declaration.failed() ? Failure(*graph_->declaration.error) : stage(resource->decl, contents);
  if (staged) {
    declare(*frame_, *resource, queued_.emplace_back(Job{resource, std::move(*staged), std::move(finish), options}));
    queued_bytes_ += contents.size();
  } else {
    fail_to_fill(*resource, std::move(staged.error()));
  }
  if (graph_->declaration.failed() || queued_bytes_ > batch_bytes || graph_->declaration.passes.size() > batch_passes) {
    // The resources keep their errors.
    static_cast<void>(submit(owners));
  }
}

void Uploader::fail_together(const std::shared_ptr<ResourceState>& resource, std::weak_ptr<ObjectState> dependent) {
  const std::lock_guard lock(mutex_);
  const auto job = std::find_if(queued_.rbegin(), queued_.rend(), [&](const Job& each) {
    return !each.resource.owner_before(resource) && !resource.owner_before(each.resource);
  });
  if (job != queued_.rend()) {
    job->dependents.push_back(std::move(dependent));
  }
}

Result<std::vector<Data>> Uploader::stage(const ResourceDecl& decl, Bytes contents) {
  std::vector<Data> staged;
  for (std::span<const std::byte> rest(contents.data(), contents.size()); !rest.empty();) {
    const Rows rows = decl.kind == ResourceKind::image
                          ? mip_rows(decl.shape, count_of(staged), device_->rhi().info().limits.row_alignment)
                          : Rows(static_cast<std::uint32_t>(std::min<std::uint64_t>(rest.size(), piece_bytes)));
    WEFT_TRY_SET(const Ring::Piece piece, graph_->slot().data.allocate(rows.buffer_bytes()));
    rows.spread(rest.data(), piece.memory);
    staged.push_back({{piece.memory, rows.buffer_bytes()}, piece.buffer, piece.offset});
    rest = rest.subspan(rows.packed_bytes());
  }
  return staged;
}

void Uploader::declare(Frame& frame, ResourceState& resource, const Job& job) {
  const bool image = resource.decl.kind == ResourceKind::image;
  // Only its bits matter, and they advance with the write.
  Buffer target{import(*graph_, &resource, job.options, {})};
  if (!job.staged.empty()) {
    const auto copy = [image, target, staged = job.staged, stamp = Internals::stamp(frame)](Commands& commands) {
      for (std::uint32_t i = 0; i < staged.size(); ++i) {
        Data data = staged[i];
        data.stamp = stamp;
        if (image) {
          commands.copy(data, Image{target.bits}, {mip(i)}, 0, {});
        } else {
          commands.copy(data, target, {.to = std::uint64_t{i} * piece_bytes}, {});
        }
      }
    };
    const Range range = image ? Range{}.mips(0, count_of(job.staged)) : Range{};
    frame.pass("upload", {.kind = PassKind::copy}, {{target, Access::copy_dst, range}}, copy, {});
  }
  if (job.finish) {
    job.finish(frame, target.bits);
  }
}

Status Uploader::flush_now() {
  Owners owners;
  const std::lock_guard lock(mutex_);
  if (frame_) {
    return submit(owners);
  }
  release_if_idle();
  return {};
}

Status Uploader::submit(Owners& owners) {
  Status status = queued_.empty() ? Status{} : frame_->submit({});
  frame_.reset();
  if (!status) {
    status = submit_apart(status.error(), owners);
  }
  if (!status) {
    last_failure_ = status;
    ++failures_;
  }
  queued_.clear();
  queued_bytes_ = 0;
  idle_flushes_ = 0;
  state_ = State::staged;
  return status;
}

Status Uploader::submit_apart(const Error& cause, Owners& owners) {
  // The next frame would rewind this.
  auto staging = std::make_unique<Ring>(std::exchange(graph_->slot().data, Ring(device_->rhi())));
  const Status flushed = staging->flush();
  Status status;
  for (const Job& job : queued_) {
    const std::shared_ptr<ResourceState> resource = job.resource.lock();
    owners.push_back(resource);
    if (!resource) {
      // It was let go and may be gone by now, unless a frame that is still being declared uses it.
      status = Failure(cause);
      continue;
    }
    Frame frame = graph_->begin_frame();
    declare(frame, *resource, job);
    if (Status alone = flushed ? frame.submit({}) : flushed; !alone) {
      status = Failure(fail_to_fill(*resource, std::move(alone.error())));
      for (const std::weak_ptr<ObjectState>& weak : job.dependents) {
        if (ObjectState* dependent = owners.emplace_back(weak.lock()).get(); usable(dependent)) {
          dependent->fail(status.error());
        }
      }
    }
  }
  device_->graveyard().bury(as_retirable(std::move(staging)));
  return status;
}

Status Uploader::last_failure() {
  const std::lock_guard lock(mutex_);
  return last_failure_;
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
