#include "d3d12/queues.hpp"

#include <algorithm>
#include <cstring>

#include "d3d12/command_list.hpp"

namespace weft::d3d12 {
namespace {

Status wait_for(ID3D12Fence& fence, std::uint64_t value) {
  return fence.GetCompletedValue() >= value
             ? Status{}
             : outcome(fence.SetEventOnCompletion(value, nullptr), "SetEventOnCompletion");
}

/// Once the device is removed, every fence reads as all ones.
Result<std::uint64_t> completed(Device& device, ID3D12Fence& fence) {
  const std::uint64_t value = fence.GetCompletedValue();
  if (value == ~std::uint64_t{0}) [[unlikely]] {
    Failure lost = failure(device.native().GetDeviceRemovedReason(), "GetDeviceRemovedReason");
    lost.value().code = ErrorCode::device_lost;
    return lost;
  }
  return value;
}

/// A queue's time at one moment of the host's.
struct Moment {
  UINT64 queue = 0;
  UINT64 host = 0;
};

double difference(std::uint64_t later, std::uint64_t earlier) {
  return static_cast<double>(static_cast<std::int64_t>(later - earlier));
}

/// What the graphics queue's clock shows as another's shows `Moment::queue`. The graphics queue is asked before and
/// after the other, which saves knowing the host's frequency. If the runtime cannot tell, the clocks count as one.
std::pair<std::uint64_t, std::uint64_t> match_clocks(ID3D12CommandQueue& graphics, ID3D12CommandQueue& other) {
  Moment before;
  Moment between;
  Moment after;
  if (&graphics == &other || FAILED(graphics.GetClockCalibration(&before.queue, &before.host)) ||
      FAILED(other.GetClockCalibration(&between.queue, &between.host)) ||
      FAILED(graphics.GetClockCalibration(&after.queue, &after.host))) {
    return {0, 0};
  }
  const double share = difference(between.host, before.host) / std::max(difference(after.host, before.host), 1.0);
  return {before.queue + static_cast<std::int64_t>(share * difference(after.queue, before.queue)), between.queue};
}

}  // namespace

Fence::~Fence() {
  if (check::Checker* checker = device_of(*this).checker()) {
    checker->remove(id());
  }
}

Result<std::uint64_t> Fence::reached() {
  Device& device = device_of(*this);
  Result<std::uint64_t> value = completed(device, *handle_);
  if (check::Checker* checker = device.checker()) [[unlikely]] {
    value ? checker->reached(id(), *value) : checker->idle();
  }
  return value;
}

Status Fence::wait(std::uint64_t value) {
  WEFT_TRY(wait_for(*handle_, value));
  WEFT_TRY(reached());
  device_of(*this).pass_messages();
  return {};
}

Result<std::unique_ptr<rhi::Timeline>> Device::create_timeline() {
  WEFT_TRY_SET(Com<ID3D12Fence> fence, create_fence(*native_));
  return std::make_unique<Fence>(*this, std::move(fence));
}

Status Device::submit(const rhi::Submission& submission) {
  OwnQueue& queue = queues_[index_of(submission.queue)];
  const std::lock_guard lock(queue_mutex_);
  if (checker_) [[unlikely]] {
    follow(submission);
  }
  for (const rhi::TimelinePoint& wait : submission.waits) {
    if (wait.timeline != nullptr) {
      WEFT_TRY(outcome(queue.handle->Wait(fence_value(wait).fence, wait.value), "Wait"));
    }
  }
  WEFT_TRY(prepare(submission.queue));
  // All in one call, since buffers decay after each.
  submitted_.clear();
  bool binds_views = false;
  for (const rhi::CommandList* list : submission.lists) {
    const auto& own = static_cast<const CommandList&>(*list);
    own.commit();
    binds_views |= own.binds_views();
    submitted_.push_back(own.handle());
  }
  if (binds_views) {
    quirks_.meet_tables();
  }
  if (!submitted_.empty()) {
    queue.handle->ExecuteCommandLists(count_of(submitted_), submitted_.data());
  }
  const HRESULT signalled = queue.handle->Signal(fence_value(submission.signal).fence, submission.signal.value);
  pass_messages();
  return outcome(signalled, "Signal");
}

void Device::follow(const rhi::Submission& submission) {
  for (const rhi::TimelinePoint& wait : submission.waits) {
    if (wait.timeline != nullptr) {
      checker_->wait(submission.queue, wait.timeline->id(), wait.value);
    }
  }
  std::vector<const check::Commands*> traces;
  for (const rhi::CommandList* list : submission.lists) {
    traces.push_back(&static_cast<const CommandList*>(list)->trace());
  }
  checker_->execute(submission.queue, traces);
  checker_->signal(submission.queue, submission.signal.timeline->id(), submission.signal.value);
}

Status Device::wait_idle() {
  const std::lock_guard lock(queue_mutex_);
  Status status;
  for (OwnQueue& queue : queues_) {
    if (queue.handle && status) {
      status = outcome(queue.handle->Signal(queue.progress.get(), ++queue.signalled), "Signal")
                   .and_then([&] { return wait_for(*queue.progress, queue.signalled); })
                   .and_then([&] { return completed(*this, *queue.progress).map([](std::uint64_t) {}); });
    }
  }
  if (checker_) {
    checker_->idle();
  }
  pass_messages();
  return status;
}

Result<std::unique_ptr<rhi::Timestamps>> Device::create_timestamps(std::uint32_t count) {
  auto queries = std::make_unique<QueryHeaps>(*this);
  WEFT_TRY(queries->create(count));
  return queries;
}

Status QueryHeaps::create(std::uint32_t count) {
  Device& device = device_of(*this);
  for (const Queue queue : {Queue::graphics, Queue::compute, Queue::transfer}) {
    if (device.queue(queue) == nullptr || !device.has_timestamps(queue)) {
      continue;
    }
    OfQueue& own = queues_[index_of(queue)];
    UINT64 frequency = 0;
    WEFT_TRY(outcome(device.queue(queue)->GetTimestampFrequency(&frequency), "GetTimestampFrequency"));
    own.micros_per_tick = 1e6 / static_cast<double>(frequency);
    const D3D12_QUERY_HEAP_DESC desc{
        queue == Queue::transfer ? Quirks::copy_queue_timestamps : D3D12_QUERY_HEAP_TYPE_TIMESTAMP, count};
    WEFT_TRY_SET(own.heap, make<ID3D12QueryHeap>("CreateQueryHeap", [&](auto&&... made) {
                   return device.native().CreateQueryHeap(&desc, made...);
                 }));
    const std::uint64_t bytes = count * sizeof(std::uint64_t);
    WEFT_TRY_SET(own.results, device.create_buffer({bytes, Usage::copy_dst, true, rhi::Host::readback}, {}));
    WEFT_TRY_SET(const std::byte* memory, own.results->map());
    own.seen.resize(count);
    std::memcpy(own.seen.data(), memory, bytes);
    own.results->unmap();
  }
  return {};
}

void QueryHeaps::write(ID3D12GraphicsCommandList& list, Queue queue, std::uint32_t index) const {
  list.EndQuery(queues_[index_of(queue)].heap.get(), D3D12_QUERY_TYPE_TIMESTAMP, index);
}

void QueryHeaps::resolve(ID3D12GraphicsCommandList& list, Queue queue, Slice indices) const {
  const OfQueue& own = queues_[index_of(queue)];
  list.ResolveQueryData(own.heap.get(), D3D12_QUERY_TYPE_TIMESTAMP, indices.first, indices.count,
                        native(*own.results).handle(), indices.first * sizeof(std::uint64_t));
}

Status QueryHeaps::read(std::span<double> micros) {
  std::ranges::fill(micros, -1);
  Device& device = device_of(*this);
  const OfQueue& graphics = queues_[index_of(Queue::graphics)];
  for (unsigned q = 0; q < queue_count; ++q) {
    OfQueue& own = queues_[q];
    if (!own.heap) {
      continue;
    }
    WEFT_TRY_SET(const std::byte* memory, own.results->map());
    std::optional<std::pair<std::uint64_t, std::uint64_t>> clocks;
    for (std::size_t i = 0; i < micros.size(); ++i) {
      std::uint64_t time = 0;
      std::memcpy(&time, memory + i * sizeof(time), sizeof(time));
      if (std::exchange(own.seen[i], time) == time) {
        continue;
      }
      if (!clocks) {
        clocks = match_clocks(*device.queue(Queue::graphics), *device.queue(static_cast<Queue>(q)));
      }
      const auto [on_graphics, on_own] = clocks->first != 0 ? *clocks : std::pair(graphics.seen[0], graphics.seen[0]);
      micros[i] = difference(time, on_own) * own.micros_per_tick +
                  difference(on_graphics, graphics.seen[0]) * graphics.micros_per_tick;
    }
    own.results->unmap();
  }
  return {};
}

}  // namespace weft::d3d12
