#include "webgpu/queue.hpp"

#include <algorithm>
#include <cstring>
#include <thread>

#include "webgpu/command_list.hpp"
#include "webgpu/surface.hpp"

// Submitting, and waiting for results.

namespace weft::webgpu {

namespace {

CommandList& native(rhi::CommandList* list) { return *static_cast<CommandList*>(list); }

void raise_to(std::atomic<std::uint64_t>& counter, std::uint64_t value) {
  std::uint64_t known = counter;
  while (known < value && !counter.compare_exchange_weak(known, value)) {
  }
}

bool uses(const rhi::Submission& submission, const Tracked& guest) {
  return std::ranges::any_of(submission.lists, [&](rhi::CommandList* list) {
    return std::ranges::binary_search(native(list).guests(), &guest);
  });
}

}  // namespace

// wgpu reports a destroyed resource only in the submission, where that aborts.
Status Device::check_guests(const rhi::Submission& submission) const {
  for (rhi::CommandList* list : submission.lists) {
    for (const Tracked* guest : native(list).guests()) {
      const Status status = guest->origin() == Origin::user ? checked([guest] { guest->probe(); }) : Status();
      if (!status && status.error().message.find("destroyed") != std::string::npos) {
        return fail(ErrorCode::invalid_handle, "the frame uses a texture or a buffer that its user has destroyed");
      }
    }
  }
  return {};
}

Status Device::submit(const rhi::Submission& submission) {
  const std::lock_guard lock(queue_mutex_);
  submitting_.clear();
  for (rhi::CommandList* list : submission.lists) {
    if (!native(list).ended()) {
      return fail(ErrorCode::invalid_call, "a list was submitted that has not ended well");
    }
    if (WGPUCommandBuffer commands = native(list).commands()) {
      submitting_.push_back(commands);
    }
  }
  WEFT_TRY(check_guests(submission));
  std::vector<Owned<WGPUCommandBuffer>> clears;
  for (rhi::Swapchain* presented : submission.presents) {
    // With one queue, a frame is one submission.
    if (auto& swapchain = *static_cast<Swapchain*>(presented); !uses(submission, swapchain.image())) {
      WEFT_TRY_SET(clears.emplace_back(), swapchain.clear());
      submitting_.push_back(clears.back().get());
    }
  }
  // wgpu-native aborts if a submission fails. Finishing any commands has just shown that the device is there.
  WEFT_TRY(submitting_.empty() ? confirm_alive() : alive());
  const std::uint64_t ticket = extensions::submit(queue(), submitting_);
  for (rhi::CommandList* list : submission.lists) {
    native(list).submitted();
  }
  const std::uint64_t number = ++submitted_;
  const auto on_done = [](WGPUQueueWorkDoneStatus, void* finished, void* done) {
    raise_to(*static_cast<std::atomic<std::uint64_t>*>(finished), reinterpret_cast<std::uintptr_t>(done));
  };
  wgpuQueueOnSubmittedWorkDone(queue(), {.mode = WGPUCallbackMode_AllowSpontaneous,
                                         .callback = on_done,
                                         .userdata1 = finished_.get(),
                                         .userdata2 = reinterpret_cast<void*>(static_cast<std::uintptr_t>(number))});
  if (submission.signal.timeline != nullptr) {
    static_cast<Timeline*>(submission.signal.timeline)->add({submission.signal.value, number, ticket});
  }
  return {};
}

Result<std::uint64_t> Device::poll() {
  const bool running = *finished_ < submitted_;
  WEFT_TRY(running ? confirm_alive() : alive());
  if (running) {
    extensions::poll(handle());
  }
  return finished_->load();
}

Status Device::wait(std::uint64_t number, std::uint64_t ticket) {
  const bool running = *finished_ < number;
  WEFT_TRY(running ? confirm_alive() : alive());
  if (running) {
    extensions::wait(handle(), ticket);
    raise_to(*finished_, number);
  }
  return {};
}

Status Device::wait_idle() {
  WEFT_TRY(confirm_alive());
  const std::uint64_t number = submitted_;
  extensions::wait(handle());
  raise_to(*finished_, number);
  return {};
}

Result<const std::byte*> Device::map(WGPUBuffer buffer) {
  WEFT_TRY(alive());
  std::atomic<WGPUMapAsyncStatus> answer{};
  const auto on_mapped = [](WGPUMapAsyncStatus status, WGPUStringView, void* to, void*) {
    static_cast<std::atomic<WGPUMapAsyncStatus>*>(to)->store(status);
  };
  const std::uint64_t size = wgpuBufferGetSize(buffer);
  // A refusal answers at once. Otherwise the answer comes from a poll, which may be another thread's.
  WEFT_TRY(checked([&] {
    wgpuBufferMapAsync(buffer, WGPUMapMode_Read, 0, size,
                       {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_mapped, .userdata1 = &answer});
  }));
  for (extensions::poll(handle()); answer == WGPUMapAsyncStatus{}; extensions::poll(handle())) {
    std::this_thread::yield();
  }
  // A poll destroys the buffers of a lost device, and asking for the bytes of such a one aborts.
  WEFT_TRY(confirm_alive());
  if (answer != WGPUMapAsyncStatus_Success) {
    return fail(ErrorCode::driver_error, "WebGPU could not map a buffer");
  }
  return static_cast<const std::byte*>(wgpuBufferGetConstMappedRange(buffer, 0, size));
}

void Timeline::add(Signal signal) {
  const std::lock_guard lock(mutex_);
  pending_.push_back(signal);
}

Result<std::uint64_t> Timeline::reached() {
  WEFT_TRY_SET(const std::uint64_t finished, device_of(*this).poll());
  const std::lock_guard lock(mutex_);
  const auto first_running = std::ranges::upper_bound(pending_, finished, {}, &Signal::submission);
  if (first_running != pending_.begin()) {
    reached_ = std::prev(first_running)->value;
    pending_.erase(pending_.begin(), first_running);
  }
  return reached_;
}

Status Timeline::wait(std::uint64_t value) {
  std::unique_lock lock(mutex_);
  if (value <= reached_) {
    return {};
  }
  const auto signal = std::ranges::lower_bound(pending_, value, {}, &Signal::value);
  if (signal == pending_.end()) {
    return fail(ErrorCode::invalid_call, "nothing that was submitted reaches the awaited value");
  }
  const Signal awaited = *signal;
  lock.unlock();
  WEFT_TRY(device_of(*this).wait(awaited.submission, awaited.ticket));
  lock.lock();
  reached_ = std::max(reached_, awaited.value);
  std::erase_if(pending_, [&](const Signal& other) { return other.value <= reached_; });
  return {};
}

Result<std::unique_ptr<rhi::Timeline>> Device::create_timeline() { return std::make_unique<Timeline>(*this); }

Status Timestamps::create(std::uint32_t count) {
  const Device& device = device_of(*this);
  written_.resize(count);
  for (std::uint32_t first = 0; first < count; first += set_size) {
    const WGPUQuerySetDescriptor queries{.type = WGPUQueryType_Timestamp, .count = std::min(count - first, set_size)};
    WEFT_TRY_SET(sets_.emplace_back(),
                 device.create([&] { return wgpuDeviceCreateQuerySet(device.handle(), &queries); }));
  }
  const auto buffer = [&](WGPUBufferUsage usage, std::uint64_t times) {
    const WGPUBufferDescriptor descriptor{.usage = usage, .size = times * sizeof(std::uint64_t)};
    return device.create([&] { return wgpuDeviceCreateBuffer(device.handle(), &descriptor); });
  };
  WEFT_TRY_SET(resolved_, buffer(WGPUBufferUsage_QueryResolve | WGPUBufferUsage_CopySrc, std::min(count, set_size)));
  WEFT_TRY_SET(readable_, buffer(WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, count));
  return {};
}

void Timestamps::resolve(WGPUCommandEncoder encoder, Slice run) const {
  constexpr std::uint64_t bytes = sizeof(std::uint64_t);
  for (std::uint32_t first = run.first, count = 0; first < run.end(); first += count) {
    count = std::min(run.end() - first, set_size - first % set_size);
    wgpuCommandEncoderResolveQuerySet(encoder, set_of(first), first % set_size, count, resolved_.get(), 0);
    wgpuCommandEncoderCopyBufferToBuffer(encoder, resolved_.get(), 0, readable_.get(), first * bytes, count * bytes);
  }
  std::fill_n(written_.begin() + run.first, run.count, true);
}

Status Timestamps::read(std::span<double> micros) {
  Device& device = device_of(*this);
  WEFT_TRY_SET(const std::byte* bytes, device.map(readable_.get()));
  const auto ticks = [bytes](std::size_t index) {
    std::uint64_t value = 0;
    std::memcpy(&value, bytes + index * sizeof(value), sizeof(value));
    return value;
  };
  const double micros_per_tick = extensions::timestamp_period(device.queue()) / 1000;
  for (std::size_t i = 0; i < micros.size(); ++i) {
    micros[i] = written_[i] ? static_cast<double>(std::max(ticks(i), ticks(0)) - ticks(0)) * micros_per_tick : -1;
  }
  written_.assign(written_.size(), false);
  return device.checked([&] { wgpuBufferUnmap(readable_.get()); });
}

Result<std::unique_ptr<rhi::Timestamps>> Device::create_timestamps(std::uint32_t count) {
  auto timestamps = std::make_unique<Timestamps>(*this);
  WEFT_TRY(timestamps->create(count));
  return timestamps;
}

}  // namespace weft::webgpu
